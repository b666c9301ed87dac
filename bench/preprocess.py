"""`avrel preprocess` beside avro-preprocessor, as whole processes."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import AVREL, TOOLS, heading, row, side_by_side


def compare(folder: Path, count: int) -> None:
    subprocess.run([sys.executable, TOOLS / "make_tree.py", folder, str(count)], check=True)
    os.chdir(folder)
    args = Path("args").read_text().split()

    def clear() -> None:
        shutil.rmtree("out", ignore_errors=True)

    (ours,) = side_by_side([[AVREL, "preprocess", *args]], 5, clear)
    (theirs,) = side_by_side([["avropreprocessor.py", *args]], 1, clear)
    costs = (f"{cost.cpu_seconds:.2f} s, {cost.mebibytes:.0f} MiB" for cost in (ours, theirs))
    row(count, *costs, f"{theirs.cpu_seconds / ours.cpu_seconds:.0f}x")


if __name__ == "__main__":
    heading("Schemas", "avrel", "avro-preprocessor", "Ratio")
    with tempfile.TemporaryDirectory() as scratch:
        for size in (1000, 5000):
            compare(Path(scratch) / str(size), size)
