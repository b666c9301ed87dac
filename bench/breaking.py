"""`avrel breaking` against git, beside `avrel check` and git's own reading of the tree."""

import json
import os
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from build import make_tree
from measure import AVREL, heading, row, side_by_side


def compare(folder: Path, count: int) -> None:
    os.chdir(make_tree(folder, count))
    for command in ("init", "add -A", "-c user.name=bench -c user.email=bench@example.com commit -m tree"):
        subprocess.run(["git", *command.split()], check=True, capture_output=True)
    records = {path: json.loads(path.read_text()) for path in Path().rglob("*.avsc")}
    uses = Counter(str(field["type"]) for it in records.values() for field in it.get("fields", []))
    path = max(
        (path for path, it in records.items() if "fields" in it),
        key=lambda path: uses[f"{records[path].get('namespace')}.{records[path]['name']}"],
    )
    records[path]["fields"].append({"name": "added", "type": "long"})
    path.write_text(json.dumps(records[path]))
    breaking = [AVREL, "breaking", "--against", "git:HEAD"]
    (finding,) = json.loads(subprocess.run([*breaking, "--format", "json"], capture_output=True).stdout)[
        "findings"
    ]
    read = "git ls-tree -r --object-only HEAD | git cat-file --batch --buffer"
    commands = [["sh", "-c", '! "$@"', "-", *breaking], [AVREL, "check"], ["sh", "-c", read]]
    ours, check, git = (cost.seconds for cost in side_by_side(commands, 10))
    times = (f"{seconds * 1000:.0f} ms" for seconds in (ours, check, git))
    row(count, len(finding["messages"]), *times, f"{ours / (2 * check + git):.2f}")


if __name__ == "__main__":
    heading("Schemas", "Messages reached", "`breaking`", "`check`", "git", "Share of two checks and git")
    with tempfile.TemporaryDirectory() as scratch:
        for size in (500, 5000):
            compare(Path(scratch) / str(size), size)
