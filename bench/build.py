"""`avrel build` beside Java's SchemaParser, as whole processes."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from measure import AVREL, JAVA, TOOLS, heading, row, run_once, side_by_side


def join_doc(node: dict[str, Any]) -> dict[str, Any]:
    return node | {"doc": " ".join(node["doc"])} if isinstance(node.get("doc"), list) else node


def make_tree(folder: Path, count: int) -> Path:
    """Writes a tree of plain Avro, which Java can read too."""
    subprocess.run([sys.executable, TOOLS / "make_tree.py", folder, str(count)], check=True)
    for path in list(folder.rglob("*.exavsc")):
        path.with_suffix(".avsc").write_text(
            json.dumps(json.loads(path.read_text(), object_hook=join_doc), indent=2)
        )
        path.unlink()
    return folder / "input"


def bundles(folder: Path) -> dict[Path, Any]:
    return {path.relative_to(folder): json.loads(path.read_text()) for path in folder.rglob("*.avsc")}


def compare(folder: Path, count: int) -> None:
    tree, out = make_tree(folder, count), folder / "out"
    ours, theirs = [AVREL, "build", tree, "-o"], [*JAVA, "BuildTree", tree]
    run_once([*ours, folder / "ours"])
    run_once([*theirs, folder / "theirs"])
    if bundles(folder / "ours") != bundles(folder / "theirs"):
        raise RuntimeError("the two builds differ")
    avrel, java = side_by_side(
        [[*ours, out], [*theirs, out]], 5, lambda: shutil.rmtree(out, ignore_errors=True)
    )
    (again,) = side_by_side([[*ours, folder / "ours"]], 5)
    size = sum(path.stat().st_size for path in (folder / "ours").rglob("*.avsc"))
    milliseconds = (f"{cost.seconds * 1000:.0f} ms" for cost in (again, avrel, java))
    ratios = (f"{java.seconds / avrel.seconds:.1f}x", f"{java.cpu_seconds / avrel.cpu_seconds:.1f}x")
    row(count, f"{size / 1e6:.1f} MB", *milliseconds, *ratios)


def main() -> None:
    heading("Schemas", "Output", "avrel, no change", "avrel", "Java", "Ratio", "In CPU time")
    with tempfile.TemporaryDirectory() as folder:
        for count in (500, 5000):
            compare(Path(folder) / str(count), count)
        (Path(folder) / "one.avsc").write_text('"int"')
        (start,) = side_by_side([[AVREL, "schema", "canonical", Path(folder) / "one.avsc"]], 50)
    print(f"\nStart-up: {start.seconds * 1000:.1f} ms")


if __name__ == "__main__":
    main()
