"""The command line on files: how it gains from a second thread, and its memory on a large input."""

import tempfile
from pathlib import Path

import datasets
from measure import AVREL, heading, row, run_once, side_by_side

CODECS = ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"]
# The slow codecs get less data, so that every run takes about as long.
COPIES = {"null": 8, "snappy": 8, "zstandard": 6, "deflate": 2}


def gain(*command: object) -> str:
    one, two = side_by_side([[AVREL, *command, "--threads", threads] for threads in (1, 2)], 3)
    return f"{one.seconds / two.seconds:.2f}x"


def threads(data: Path, folder: Path) -> None:
    heading("Codec", "`cat`", "`convert` from JSON", "`convert` from Avro")
    text = (data / "orders.jsonl").read_bytes()
    for codec in CODECS:
        lines = text * COPIES[codec] if codec in COPIES else text[: text.index(b"\n", len(text) // 4)]
        source, plain, packed = folder / "in.jsonl", folder / "plain.avro", folder / "packed.avro"
        source.write_bytes(lines)
        run_once([AVREL, "convert", source, plain, "--schema", data / "orders.avsc"])
        run_once([AVREL, "convert", plain, packed, "--codec", codec])
        out = ["-", "--to", "avro", "--codec", codec]
        row(
            codec,
            gain("cat", packed),
            gain("convert", source, *out, "--schema", plain),
            gain("convert", plain, *out),
        )


def memory(data: Path, folder: Path) -> None:
    heading("On a file of 2 GB", "Seconds", "Peak MiB")
    large = folder / "large.avro"
    run_once([AVREL, "concat", *[data / "clicks.avro"] * 68, "-o", large])
    run_once([AVREL, "convert", large, folder / "large.jsonl"])
    for name, *command in [
        ("cat", "cat", large),
        ("convert to zstandard", "convert", large, folder / "packed.avro", "--codec", "zstandard"),
        ("convert from its JSON", "convert", folder / "large.jsonl", "-", "--schema", large),
    ]:
        cost = run_once([AVREL, *command])
        row(name, f"{cost.seconds:.1f}", f"{cost.mebibytes:.0f}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        # First, since a child's peak memory counts from this process's.
        memory(datasets.make(), Path(folder))
        threads(datasets.make(), Path(folder))


if __name__ == "__main__":
    main()
