"""The library beside Java and the Rust peers, on one thread: bench/run data [JOB...]."""

import math
import shutil
import subprocess
import sys
from collections import defaultdict

import datasets
from measure import JAVA, TARGET, build_peer, heading, row

JAVA_JOBS = ["decode", "decode evolved", "encode", "message decode"]


def main() -> None:
    jobs, folder, names = sys.argv[1:], datasets.make(), [*datasets.USUAL, *datasets.SHAPES]
    (folder / "schemas").mkdir(exist_ok=True)
    for name in datasets.USUAL:
        shutil.copy2(folder / f"{name}.avsc", folder / "schemas")
    build_peer("peers", BENCH_SCHEMAS=str(folder / "schemas"))
    seconds: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for name in names:
        commands: list[list[object]] = [[TARGET / "peers/release/peers", folder, name, *jobs]]
        if not jobs or any(job in JAVA_JOBS for job in jobs):
            commands.append([*JAVA, "-XX:+UseSerialGC", "-Xms3g", "Data", folder, name])
        for command in commands:
            for line in subprocess.check_output([str(word) for word in command], text=True).splitlines():
                job, contender, time = line.split("\t")
                seconds[job, contender][name] = min(float(time), seconds[job, contender].get(name, math.inf))

    heading("Job", "", *names)
    for job in [job for job, contender in seconds if contender == "avrel"]:
        ours = seconds[job, "avrel"]
        rates = (
            f"{(folder / f'{it}.avro').stat().st_size / ours[it] / 1e6:.0f}" if it in ours else ""
            for it in names
        )
        row(job, "avrel, MB/s", *rates)
        for (other, peer), theirs in seconds.items():
            if other == job and peer != "avrel":
                row("", peer, *(f"{theirs[it] / ours[it]:.1f}x" if it in theirs else "" for it in names))


if __name__ == "__main__":
    main()
