"""The data that the benchmarks run on. It is made once, and kept under the target folder."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from measure import AVREL, TARGET, TOOLS

USUAL = ["clicks", "orders", "metrics"]
TYPES: list[Any] = ["long", "string", "double", ["null", "string"], "int", "boolean", ["null", "long"]]


def record(name: str, types: list[Any], prefix: str = "field") -> dict[str, Any]:
    return {
        "type": "record",
        "name": name,
        "fields": [{"name": f"{prefix}_{at}", "type": it} for at, it in enumerate(types)],
    }


# Other shapes, filled by `avrel random`: the schema and the number of records.
SHAPES = {
    "tiny": (record("Tiny", TYPES[:3]), 1_000_000),
    "wide": (record("Wide", [TYPES[at % len(TYPES)] for at in range(1000)]), 5_000),
    "union": (
        record(
            "Envelope", ["long", [record(f"Event{at}", TYPES[: 3 + at % 5], f"e{at}") for at in range(50)]]
        ),
        500_000,
    ),
}


def make() -> Path:
    folder = TARGET / "bench-data"
    if (folder / "complete").exists():
        return folder
    subprocess.run([sys.executable, TOOLS / "make_data.py", folder], check=True, stdout=sys.stderr)
    for name, (schema, count) in SHAPES.items():
        added = {"name": "added", "type": "string", "default": "none"}
        (folder / f"{name}.avsc").write_text(json.dumps(schema))
        (folder / f"{name}.v2.avsc").write_text(
            json.dumps(schema | {"fields": [*schema["fields"][1:], added]})
        )
        for ending in ("avro", "jsonl"):
            arguments = ["--schema", f"{name}.avsc", "--count", str(count), f"{name}.{ending}"]
            subprocess.run([AVREL, "random", *arguments], check=True, cwd=folder)
    (folder / "complete").touch()
    return folder
