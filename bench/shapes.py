"""How the time of each command grows when an input of an awkward shape grows ten times."""

import json
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path

from measure import AVREL, heading, row, run_once

Files = dict[str, str]


def record(name: str, fields: list[str]) -> str:
    return f"record {name} {{ {' '.join(fields)} }}\n"


def wide(size: int) -> tuple[Files, int]:
    return {"a.avdl": record("Top", [f"long? f{at} = null;" for at in range(size)])}, 200


def deep(size: int) -> tuple[Files, int]:
    depth = size // 200 + 1
    levels = [record(f"L{at}", ["int n;", f"L{at + 1} inner;"]) for at in range(depth)]
    return {
        "a.avdl": record("Top", ["L0 inner;"]) + "".join(levels) + record(f"L{depth}", ["int n;"])
    }, 20_000


def union(size: int) -> tuple[Files, int]:
    names = [f"B{at}" for at in range(size // 5 + 2)]
    branches = "".join(record(name, [f"int in_{name};"]) for name in names)
    return {"a.avdl": record("Top", [f"union {{ {', '.join(names)} }} event;"]) + branches}, 2_000


def long_strings(size: int) -> tuple[Files, int]:
    text = "é text " * size * 10
    return {"a.avdl": f"/** {text} */" + record("Top", [f'string s = "{text}";'])}, 0


def many_files(size: int) -> tuple[Files, int]:
    files = {f"n{at % 50}/t{at}.avdl": record(f"n.T{at}", ["int a;", "string b;"]) for at in range(size)}
    return files | {"a.avdl": record("Top", ["n.T0 first;"])}, size * 100


def huge_idl(size: int) -> tuple[Files, int]:
    files, count = many_files(size)
    return {"a.avdl": "".join(files.values())}, count


def chain(size: int) -> tuple[Files, int]:
    length = size // 35 + 1
    links = [record(f"C{at}", [f"C{at + 1}? next = null;"]) for at in range(length)]
    return {"a.avdl": record("Top", ["C0 first;"]) + "".join(links) + record(f"C{length}", [])}, 20_000


SHAPES: list[Callable[[int], tuple[Files, int]]] = [
    wide,
    deep,
    union,
    long_strings,
    many_files,
    huge_idl,
    chain,
]
COMMANDS = {
    "check": "check s",
    "fmt": "fmt unformatted",
    "build": "build s -o out",
    "gen rust": "gen rust s -o out",
    "gen java": "gen java s -o out",
    "gen python": "gen python s -o out",
    "gen typescript": "gen typescript s -o out",
    "gen sql": "gen sql s --dialect sqlite",
    "doc": "doc s -o out",
    "diff": "diff s --against old",
    "schema show": "schema show top.avsc --as idl",
    "compat": "compat --reader top.avsc --writer top.avsc",
    "convert from JSON": "convert data.jsonl data.avro --schema top.avsc",
    "cat": "cat data.avro",
    "count": "count data.avro",
    "concat": "concat data.avro -o out.avro",
    "repair": "repair data.avro out.avro",
    "infer": "infer data.jsonl",
    "convert to Parquet": "convert data.avro out.parquet",
    "flatten": "flatten data.avro -o out",
}


def prepare(files: Files, count: int, size: int, folder: Path) -> None:
    for name, text in files.items():
        for root, version in (
            ("s", text),
            ("unformatted", text),
            ("old", text.replace("; }", "; int old; }", 1)),
        ):
            (folder / root / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / root / name).write_text(version)
    run_once([AVREL, "build", folder / "s", "-o", folder / "built"])
    shutil.copy(folder / "built/Top.avsc", folder / "top.avsc")
    if count:
        run_once([AVREL, "random", folder / "data.jsonl", "--schema", folder / "top.avsc", "-n", count])
    else:
        (folder / "data.jsonl").write_text((json.dumps({"s": 'é "text" ' * size * 10}) + "\n") * 50)


def measure(shape: Callable[[int], tuple[Files, int]], size: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        prepare(*shape(size), size, Path(scratch))
        times = {}
        for name, line in COMMANDS.items():
            times[name] = run_once([AVREL, *line.split()]).seconds * 1000
            shutil.rmtree("out", ignore_errors=True)
            Path("out.avro").unlink(missing_ok=True)
        return times


if __name__ == "__main__":
    shapes = [it for it in SHAPES if it.__name__ in sys.argv or len(sys.argv) == 1]
    results = [[measure(shape, size) for size in (1, 700, 7_000)] for shape in shapes]
    heading("Milliseconds: tiny, usual, ten times that", *(it.__name__.replace("_", " ") for it in shapes))
    for command in COMMANDS:
        row(command, *(", ".join(f"{times[command]:.0f}" for times in sizes) for sizes in results))
