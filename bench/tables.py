"""Inference and tables beside DuckDB, the Arrow crates and psql."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import datasets
from measure import AVREL, TARGET, build_peer, heading, row, run_once, side_by_side
from servers import Postgres

ARROW = TARGET / "peers/release/arrow-peer"
ONE_THREAD = ["--threads", "1"]
CHILD_TABLES = """
create temp table o as from read_json('{source}'{columns});
create temp view lines as select order_id, generate_subscripts(items, 1) as line, unnest(items) as item
    from o;
copy (select * exclude (items, tags, customer, attributes), unnest(customer, recursive := true),
      unnest(attributes) from o) to '{out}/orders.parquet';
copy (select order_id, line, item.sku, item.title, item.quantity, item.unit_price from lines)
      to '{out}/items.parquet';
copy (select order_id, line, generate_subscripts(item.discounts, 1) as position,
      unnest(item.discounts, recursive := true) from lines) to '{out}/discounts.parquet';
copy (select order_id, generate_subscripts(tags, 1) as position, unnest(tags) as value from o)
      to '{out}/tags.parquet';
"""


def duckdb_seconds(sql: str) -> float:
    """Python's start-up is not counted."""
    import duckdb

    def once() -> float:
        with duckdb.connect(config={"threads": 1}) as database:
            start = time.perf_counter()
            database.execute(sql).fetchall()
            return time.perf_counter() - start

    return min(once() for _ in range(5))


def duckdb_columns(source: Path) -> str:
    """The argument that spares DuckDB its inference."""
    import duckdb

    described = duckdb.execute(f"describe from read_json('{source}')").fetchall()
    return f", columns = { {name: kind for name, kind, *_ in described} }"


def empty(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()


def memory(data: Path, folder: Path) -> None:
    heading("On 2 GB of `orders` JSON", "Seconds", "Peak MiB")
    large, keyed, out = folder / "large.jsonl", folder / "keyed.json", folder / "out"
    schema = json.loads((data / "orders.avsc").read_text())
    key = {"path": f"{schema['name']}.order_id", "isKey": True}
    keyed.write_text(json.dumps({"avroSchema": [schema], "annotations": [key]}))
    # Each copy gets keys of its own, so that merging must remember them all.
    with large.open("wb") as file:
        while file.tell() < 2e9:
            copy = b"%08x" % file.tell()
            with (data / "orders.jsonl").open("rb") as part:
                file.writelines(re.sub(rb'(?<="order_id":").{8}', copy, line, count=1) for line in part)
    for name, *command in [
        ("infer", "infer", large),
        ("flatten, append", "flatten", large, "--schema", data / "orders.avsc", "-o", out),
        ("flatten, merge", "flatten", large, "--mapping", keyed, "--mode", "merge", "-o", out),
        ("convert to Parquet", "convert", large, out / "all.parquet", "--schema", data / "orders.avsc"),
    ]:
        empty(out)
        cost = run_once([AVREL, *command])
        row(name, f"{cost.seconds:.1f}", f"{cost.mebibytes:.0f}")


def inference(data: Path, _: Path) -> None:
    heading("Inference", "avrel, MB/s", "arrow-json", "DuckDB", "Two threads")
    for name in datasets.USUAL:
        source = data / f"{name}.jsonl"
        ours = [AVREL, "infer", source, "--threads"]
        one, two, arrow = (it.seconds for it in side_by_side([[*ours, 1], [*ours, 2], [ARROW, source]], 5))
        duck = duckdb_seconds(f"describe from read_json('{source}', sample_size = -1)")
        ratios = (f"{ratio:.1f}x" for ratio in (arrow / one, duck / one, one / two))
        row(name, f"{source.stat().st_size / one / 1e6:.0f}", *ratios)


def children(data: Path, folder: Path) -> None:
    heading("`orders` JSON to Parquet tables", "avrel, MB/s", "DuckDB", "Two threads")
    source, out = data / "orders.jsonl", folder / "out"
    for name, flags in [("with its schema", ["--schema", data / "orders.avsc"]), ("inferred first", [])]:
        ours = [AVREL, "flatten", source, *flags, "-o", out, "--threads"]
        one, two = (it.seconds for it in side_by_side([[*ours, 1], [*ours, 2]], 5, lambda: empty(out)))
        columns = duckdb_columns(source) if flags else ""
        duck = duckdb_seconds(CHILD_TABLES.format(source=source, out=out, columns=columns))
        row(name, f"{source.stat().st_size / one / 1e6:.0f}", f"{duck / one:.1f}x", f"{one / two:.1f}x")


def parquet(data: Path, folder: Path) -> None:
    heading("Avro to Parquet", "avrel, MB/s", "arrow-avro", "Without dictionaries", "Two threads")
    for name in datasets.USUAL:
        files = [data / f"{name}.avro", folder / "out.parquet"]
        ours = [AVREL, "convert", *files, "--threads"]
        commands: list[list[object]] = [
            [*ours, 1],
            [*ours, 2],
            [ARROW, *files, "dictionary"],
            [ARROW, *files],
        ]
        one, two, *peers = (it.seconds for it in side_by_side(commands, 5))
        ratios = (f"{ratio:.2f}x" for ratio in (peers[0] / one, peers[1] / one, one / two))
        row(name, f"{files[0].stat().st_size / one / 1e6:.0f}", *ratios)


def postgres(data: Path, folder: Path) -> None:
    heading("`orders` into PostgreSQL", "avrel", "`psql \\copy` of the finished tables", "Ratio")
    out, script = folder / "csv", folder / "copy.sql"
    flatten = [AVREL, "flatten", data / "orders.jsonl", "--schema", data / "orders.avsc", *ONE_THREAD]
    run_once([*flatten, "-o", out, "--to", "csv", "--raw-csv"])
    ddl = subprocess.check_output([AVREL, "gen", "sql", data / "orders.avsc"], text=True)
    tables = sorted(out.glob("*.csv"), key=lambda path: len(path.name))
    script.write_text(ddl + "".join(f"\\copy \"{it.stem}\" from '{it}' csv header\n" for it in tables))
    with Postgres() as server:
        psql = ["psql", "-1", "-v", "ON_ERROR_STOP=1", "-f", script]
        rounds = [
            (run_once([*flatten, "-o", server.new_database()]), run_once([*psql, server.new_database()]))
            for _ in range(3)
        ]
    ours, theirs = (min(costs).seconds for costs in zip(*rounds, strict=True))
    row("append", f"{ours:.2f} s", f"{theirs:.2f} s", f"{ours / theirs:.2f}")


def main() -> None:
    build_peer("arrow-peer")
    # Memory is first, since a child's peak counts from this process's.
    for job in (memory, inference, children, parquet, postgres):
        if job.__name__ in (sys.argv[1:] or [job.__name__]):
            with tempfile.TemporaryDirectory() as folder:
                job(datasets.make(), Path(folder))


if __name__ == "__main__":
    main()
