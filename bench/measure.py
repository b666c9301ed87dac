"""Times whole processes, and prints Markdown tables."""

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

AVREL = os.environ["AVREL"]
TOOLS = Path(os.environ["AVREL_SHARED"]) / "tools"
TARGET = Path(os.environ["AVREL_TARGET"])
JAVA = ["java", "-Dslf4j.internal.verbosity=ERROR", "-cp", f"{os.environ['AVRO_JARS']}/*:{TARGET}/classes"]


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    cpu_seconds: float
    mebibytes: float


def build_peer(package: str, **variables: str) -> None:
    flags = ["--locked", "--release", "--quiet", f"--package={package}", f"--target-dir={TARGET}/peers"]
    subprocess.run(["cargo", "build", *flags], check=True, cwd="bench/peers", env=os.environ | variables)


def run_once(command: Sequence[object], source: str = "") -> Cost:
    """`source` is the file for standard input, if there is one."""
    words, start = [str(word) for word in command], time.perf_counter()
    with (
        open(source or os.devnull) as stdin,
        subprocess.Popen(words, stdin=stdin, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as child,
    ):
        assert child.stderr
        errors = child.stderr.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed: {errors.decode()}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def side_by_side(
    commands: Sequence[Sequence[object]], rounds: int, before: Callable[[], object] = lambda: None
) -> list[Cost]:
    """The best cost of each command. They take turns, so that a busy spell hits all of them."""
    costs: list[list[Cost]] = [[] for _ in commands]
    for _ in range(rounds):
        for command, results in zip(commands, costs, strict=True):
            before()
            results.append(run_once(command))
    return [min(results) for results in costs]


def heading(*names: str) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|")


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
