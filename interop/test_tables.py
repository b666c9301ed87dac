"""Our tables as DuckDB, pyarrow, SQLite and PostgreSQL see them."""

import base64
import csv
import datetime
import json
import os
import re
import signal
import sqlite3
import subprocess
import uuid
from collections.abc import Iterator
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import fastavro
import psycopg
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from peers import AVREL, CORPUS, avrel
from servers import Postgres

SPECIFICATION = (CORPUS.parent / "specs/flatten.md").read_text()


class Target:
    def __init__(self, kind: str, folder: Path, postgres: Postgres) -> None:
        self.kind = kind
        name = "out.sqlite" if kind == "sqlite" else "out"
        self.place = postgres.new_database() if kind == "postgres" else str(folder / name)
        self.flags = ["-o", self.place, *(["--to", "csv"] if kind == "csv" else [])]

    def connect(self) -> Any:
        connect = psycopg.connect if self.kind == "postgres" else sqlite3.connect
        return closing(connect(self.place))

    def read(self, table: str) -> tuple[list[str], list[tuple[Any, ...]]]:
        if self.kind == "csv":
            with open(f"{self.place}/{table}.csv", newline="") as file:
                header, *rows = csv.reader(file)
            return header, [tuple(cell or None for cell in row) for row in rows]
        if self.kind == "parquet":
            found = pq.read_table(f"{self.place}/{table}.parquet")
            return found.column_names, [tuple(row.values()) for row in found.to_pylist()]
        with self.connect() as database:
            cursor = database.execute(f'SELECT * FROM "{table}"')
            return [column[0] for column in cursor.description], cursor.fetchall()

    def rows(self, table: str) -> list[str]:
        return sorted(
            ", ".join("null" if it is None else str(it) for it in row) for row in self.read(table)[1]
        )


@pytest.fixture(params=["parquet", "csv", "sqlite", "postgres"])
def target(request: pytest.FixtureRequest, tmp_path: Path, postgres: Postgres) -> Target:
    return Target(request.param, tmp_path, postgres)


def test_the_extractors_example(tmp_path: Path) -> None:
    sample, expected = re.findall(r"\n\n((?:    .*\n)+)", SPECIFICATION)[:2]
    (tmp_path / "sample.json").write_text(sample)
    avrel("extract", "-input", tmp_path / "sample.json", "-messageType", "entity")
    assert json.loads((tmp_path / "sample.json.avro").read_text()) == json.loads(expected)


def worked_example(folder: Path) -> list[object]:
    """Its decryptor `demo` becomes AES-GCM, which the command line has."""
    mapping, messages = re.findall(r"```jsonl?\n(.*?)```", SPECIFICATION, re.DOTALL)
    key, nonce = os.urandom(32), os.urandom(12)
    sealed = base64.b64encode(nonce + AESGCM(key).encrypt(nonce, b"seal-42", None)).decode()
    (folder / "mapping.json").write_text(mapping)
    (folder / "messages.jsonl").write_text(messages.replace("c2VhbC00Mg==", sealed))
    (folder / "keys").write_text(f"demo={base64.b64encode(key).decode()}\n")
    files = {"--mapping": "mapping.json", "--keys": "keys", "--rejects": "rejects.jsonl"}
    flags = [word for flag, name in files.items() for word in (flag, folder / name)]
    return ["flatten", folder / "messages.jsonl", "--message-type", "entity", "--trim-after-dash", *flags]


def stated_tables() -> Iterator[tuple[str, list[str], list[str]]]:
    for name, columns, rows in re.findall(
        r"^\| (\w+) \| `(.*)` \| (\(.*\)) \|$", SPECIFICATION, re.MULTILINE
    ):
        yield name, columns.split(", "), sorted(rows[1:-1].split("); ("))


def test_the_worked_example(target: Target, tmp_path: Path) -> None:
    command = worked_example(tmp_path)
    assert len(list(stated_tables())) == 9
    # The second load replaces every row of the first.
    for _ in range(2):
        avrel(*command, *target.flags)
        for name, columns, rows in stated_tables():
            assert target.read(name)[0] == [column.rstrip("*") for column in columns]
            assert target.rows(name) == rows
    assert [json.loads(it)["line"] for it in (tmp_path / "rejects.jsonl").read_text().splitlines()] == [5, 5]
    if target.kind == "sqlite":
        with target.connect() as database:
            assert database.execute("PRAGMA foreign_key_check").fetchall() == []
            for name, columns, _ in stated_tables():
                keys = database.execute("SELECT name FROM pragma_table_info(?) WHERE pk", [name]).fetchall()
                assert [f"{key}*" for (key,) in keys] == [it for it in columns if it.endswith("*")]
    if target.kind == "postgres":
        with target.connect() as database:
            query = "SELECT count(*) FROM pg_constraint WHERE connamespace = 'public'::regnamespace"
            assert database.execute(query).fetchone() == (9 + 7,)


def test_the_worked_example_in_append_mode(target: Target, tmp_path: Path) -> None:
    avrel(*worked_example(tmp_path), *target.flags, "--mode", "append")
    assert [len(target.rows(name)) for name in ("Order", "Store")] == [3, 3]
    assert "2, 0, cap" in target.rows("Line") and "2, cap, 0, old" in target.rows("Line_tags")


def test_a_later_load_adds_columns_and_tables(target: Target, tmp_path: Path) -> None:
    for line in [b'{"a": 1, "z": null}', b'{"a": 2, "z": 5, "b": "x\\t\\\\", "xs": [7]}', b'{"a": 3}']:
        avrel("flatten", "-", "--name", "T", *target.flags, stdin=line)
    assert target.read("T")[0] == ["_row", "a", "z", "b", "xs__present"]
    assert [row.rsplit(", ", 1)[0] for row in target.rows("T")] == [
        "1, 1, null, null",
        "2, 2, 5, x\t\\",
        "3, 3, null, null",
    ]
    assert target.rows("T_xs") == ["2, 0, 7"]


def test_a_killed_load_leaves_the_target_as_it_was(target: Target, tmp_path: Path) -> None:
    (tmp_path / "t.avdl").write_text("record T { long a; array<string> xs; }")
    command = ["flatten", "-", "--schema", str(tmp_path / "t.avdl"), *target.flags]
    line = json.dumps({"a": 1, "xs": ["x" * 100] * 10}).encode() + b"\n"
    avrel(*command, stdin=line)
    before = target.rows("T"), target.rows("T_xs"), sorted(tmp_path.glob("out/*"))
    with subprocess.Popen([AVREL, *command], stdin=subprocess.PIPE) as loader:
        assert loader.stdin
        # A pipe holds little, so most of this has been written to the target by now.
        loader.stdin.write(line * 40_000)
        loader.send_signal(signal.SIGKILL)
    assert (target.rows("T"), target.rows("T_xs"), sorted(tmp_path.glob("out/*"))) == before
    avrel(*command, stdin=line)
    assert target.rows("T") == ["1, 1", "2, 1"]


def test_first_loads_take_turns_and_widen_the_tables(target: Target, tmp_path: Path) -> None:
    for key in "abcd":
        (tmp_path / f"{key}.jsonl").write_text(f'{{"{key}":1}}\n' * 5_000)
    commands = [[AVREL, "flatten", tmp_path / f"{key}.jsonl", "--name", "T", *target.flags] for key in "abcd"]
    assert [loader.wait() for loader in list(map(subprocess.Popen, commands))] == [0] * 4
    columns, rows = target.read("T")
    assert (sorted(columns), len({row[0] for row in rows})) == (["_row", *"abcd"], 20_000)


@pytest.mark.parametrize("other_table", [False, True])
def test_a_sqlite_file_that_appears_during_the_first_load(tmp_path: Path, other_table: bool) -> None:
    (tmp_path / "t.avdl").write_text("record T { long a; }")
    command = [AVREL, "flatten", "-", "--schema", tmp_path / "t.avdl", "-o", tmp_path / "out.sqlite"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as loader:
        assert loader.stdin
        # A pipe holds less, so the load has begun.
        loader.stdin.write(b'{"a":1}\n' * 500_000)
        with closing(sqlite3.connect(tmp_path / "out.sqlite")) as database:
            database.execute("CREATE TABLE theirs (a)" if other_table else "SELECT * FROM sqlite_schema")
            loader.stdin.close()
            assert loader.wait() == other_table
            counted = database.execute(f"SELECT count(*) FROM {'theirs' if other_table else 'T'}")
            assert counted.fetchall() == [(0 if other_table else 500_000,)]


@pytest.mark.parametrize("name", ["pg_user", "SQLite_log", "_avrel_state", "_avrel_stage"])
def test_a_table_keeps_clear_of_a_databases_own_names(target: Target, name: str) -> None:
    for _ in range(2):
        printed = avrel("flatten", "-", "--name", name, *target.flags, stdin=b'{"a":7}').split()[0].decode()
    assert printed in (name, f"_{name}")
    assert target.rows(printed) == ["1, 7", "2, 7"]


TYPED = """record T { decimal(9, 2) price; timestamp_ms at; uuid id; date day; time_ms time;
    local_timestamp_ms local; bytes raw; float ratio; }"""
TYPED_LINE = b"""{"price": -12.50, "at": "2024-05-01T10:00:00.5Z",
    "id": "00112233-4455-4677-8899-aabbccddeeff", "day": "0001-01-01", "time": "23:59:00",
    "local": "2024-05-01T10:00:00", "raw": "AFw=", "ratio": "-Infinity"}"""
TYPED_ROW = (
    1,
    Decimal("-12.50"),
    datetime.datetime(2024, 5, 1, 10, 0, 0, 500_000, datetime.UTC),
    uuid.UUID("00112233-4455-4677-8899-aabbccddeeff"),
    datetime.date(1, 1, 1),
    datetime.time(23, 59),
    datetime.datetime(2024, 5, 1, 10),
    b"\0\\",
    float("-inf"),
)


@pytest.mark.parametrize("kind", ["parquet", "postgres"])
def test_columns_have_real_types(kind: str, tmp_path: Path, postgres: Postgres) -> None:
    target = Target(kind, tmp_path, postgres)
    (tmp_path / "t.avdl").write_text(TYPED)
    if kind == "postgres":
        with target.connect() as database:
            database.execute(avrel("gen", "sql", tmp_path / "t.avdl").decode())
            database.commit()
    avrel("flatten", "-", "--schema", tmp_path / "t.avdl", *target.flags, stdin=TYPED_LINE)
    assert target.read("T")[1] == [TYPED_ROW]
    if kind == "parquet":
        types = ", ".join(map(str, duckdb.sql(f"FROM '{target.place}/T.parquet'").types))
        assert (
            types
            == "BIGINT, DECIMAL(9,2), TIMESTAMP WITH TIME ZONE, UUID, DATE, TIME, TIMESTAMP, BLOB, FLOAT"
        )


def test_postgres_rejects_only_the_message_that_it_cannot_hold(tmp_path: Path, postgres: Postgres) -> None:
    target = Target("postgres", tmp_path, postgres)
    lines = b'{"a": "x\\u0000"}\n{"a": "y"}'
    avrel("flatten", "-", "--rejects", tmp_path / "bad", *target.flags, stdin=lines)
    assert target.rows("Record") == ["2, y"]


def test_joining_the_earthquake_tables_gives_back_every_value(tmp_path: Path) -> None:
    source = CORPUS / "json/earthquakes/earthquakes.jsonl"
    avrel("flatten", source, "-o", tmp_path)
    joined = duckdb.sql(f"""
        SELECT any_value(e) AS root, list(c.value ORDER BY c._idx) AS coordinates
        FROM '{tmp_path}/earthquakes.parquet' e
        JOIN '{tmp_path}/earthquakes_geometry_coordinates.parquet' c ON c.earthquakes_row = e._row
        GROUP BY e._row ORDER BY e._row""")
    rebuilt = []
    for root, coordinates in joined.fetchall():
        message: dict[str, Any] = {"geometry": {"coordinates": coordinates}, "properties": {}}
        for column, value in list(root.items())[1:]:
            outer, _, inner = column.partition("_")
            (message[outer] if inner else message)[inner or outer] = value
        rebuilt.append(message)
    assert rebuilt == [json.loads(line) for line in source.read_text().splitlines()]


@pytest.mark.parametrize("path", sorted((CORPUS / "arrow-testing").glob("*.avro")), ids=lambda it: it.stem)
def test_avro_goes_through_parquet_that_others_read(path: Path, tmp_path: Path) -> None:
    avrel("convert", path, tmp_path / "a.parquet")
    expected = avrel("cat", path)
    assert avrel("convert", tmp_path / "a.parquet", "-") == expected
    assert pq.read_table(tmp_path / "a.parquet").num_rows == len(expected.splitlines())


def test_pyarrows_files_become_avro(tmp_path: Path) -> None:
    columns = {
        "small n": pa.array([1, None], pa.int8()),
        "big": pa.array([2**64 - 1, 0], pa.uint64()),
        "word": pa.array(["a", None]).dictionary_encode(),
        "at": pa.array([1, 2], pa.timestamp("ms", "Europe/Oslo")),
        "day": pa.array([datetime.date(1969, 7, 20), None], pa.date64()),
        "items": pa.array([[{"x": Decimal("1.5")}, None], None]),
        "pairs": pa.array([[("k", 1.5)], []], pa.map_(pa.string(), pa.float64())),
    }
    table = pa.table(columns)
    pq.write_table(table, tmp_path / "t.parquet")
    with pa.ipc.new_file(tmp_path / "t.arrow", table.schema) as writer:
        writer.write(table)
    expected = [
        {"small_n": row.pop("small n"), **row, "pairs": dict(row["pairs"])} for row in table.to_pylist()
    ]
    for name in ("t.parquet", "t.arrow"):
        avrel("convert", tmp_path / name, tmp_path / "t.avro")
        with (tmp_path / "t.avro").open("rb") as file:
            assert list(fastavro.reader(file)) == expected
        avrel("convert", tmp_path / "t.avro", tmp_path / "back.parquet")
        assert pq.read_table(tmp_path / "back.parquet").to_pylist() == table.to_pylist()


def test_a_partitioned_folder_keeps_its_partition_columns(target: Target, tmp_path: Path) -> None:
    table = pa.table({"id": [1, 2], "day": ["a/b ø", None], "shop": [7, 7]})
    pq.write_to_dataset(table, tmp_path / "k=v" / "T", partition_cols=["day", "shop"])
    avrel("flatten", tmp_path / "k=v" / "T", *target.flags)
    columns, rows = target.read("T")
    assert columns == ["_row", "id", "day", "shop"]
    assert {int(row[1]): (row[2] or None, row[3]) for row in rows} == {1: ("a/b ø", "7"), 2: (None, "7")}


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ({"price $": [1], "price €": [2]}, {"price €": [20]}, "price €"),
        ({"a_b": [1], "a b": [2]}, {"a b": [3], "c": [4], "d": [5]}, "a_b"),
        ({"c": pa.array([1], pa.duration("ms"))}, {"c": pa.array([1], pa.duration("us"))}, "micros"),
    ],
)
def test_values_never_land_in_a_column_of_others(
    tmp_path: Path, first: dict[str, object], second: dict[str, object], words: str
) -> None:
    files = [tmp_path / "1.parquet", tmp_path / "2.parquet"]
    for file, columns in zip(files, (first, second), strict=True):
        pq.write_table(pa.table(columns), file)
    avrel("flatten", files[0], "--name", "T", "-o", tmp_path / "later.sqlite")
    for inputs, output in [(files, "together.sqlite"), (files[1:], "later.sqlite")]:
        command = [AVREL, "flatten", *inputs, "--name", "T", "-o", tmp_path / output]
        done = subprocess.run(command, capture_output=True, text=True)
        assert (done.returncode, words in done.stderr) == (1, True), done.stderr


def test_files_as_spark_and_feather_write_them(tmp_path: Path) -> None:
    table = pa.table(
        {"until": [[datetime.datetime(9999, 12, 31)]], "fine": pa.array([1], pa.timestamp("ns"))}
    )
    pq.write_table(table, tmp_path / "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    for codec in ("lz4", "zstd"):
        options = pa.ipc.IpcWriteOptions(compression=codec)
        with pa.ipc.new_file(tmp_path / f"{codec}.arrow", table.schema, options=options) as file:
            file.write(table)
    for path in tmp_path.iterdir():
        row = json.loads(avrel("convert", path, "-", "--to", "jsonl"))
        assert (row["until"][0][:10], row["fine"][-10:]) == ("9999-12-31", ".000000001")


@pytest.mark.parametrize(
    ("old", "new", "value", "after"),
    [
        ("decimal(9,4)", "decimal(9,2)", "1.2345", None),
        ("long", "double", "9007199254740993", None),
        ("timestamp_ms", "date", '"2020-01-01T10:00:00Z"', None),
        ("decimal(9,2)", "decimal(11,4)", "1.23", "1.2300"),
        ("bytes", "string", '"aGk="', "hi"),
        ("string", "bytes", '"hi"', "\\x6869"),
    ],
)
def test_a_migration_keeps_every_value_and_is_checked(
    tmp_path: Path, postgres: Postgres, old: str, new: str, value: str, after: str | None
) -> None:
    url, schemas = postgres.new_database(), [tmp_path / "old.avdl", tmp_path / "new.avdl"]
    for path, ty in zip(schemas, (old, new), strict=True):
        path.write_text(f"record T {{ {ty} a; timestamp_ms at = 0; }}")
    avrel("flatten", "-", "--schema", schemas[0], "-o", url, stdin=f'{{"a": {value}}}'.encode())
    claim = [AVREL, "flatten", "-", "--schema", schemas[1], "-o", url, "--migrated"]
    assert b"has `a` as" in subprocess.run(claim, input=b"", capture_output=True).stderr
    with psycopg.connect(url, autocommit=True) as database:
        [(before,)] = database.execute('select a::text from "T"')
        database.execute(avrel("diff", schemas[1], "--against", schemas[0], "--sql"))
        assert list(database.execute('select a::text from "T"')) == [(after or before,)]
    assert subprocess.run(claim, input=b"").returncode == (after is None)


def test_a_key_that_postgres_cannot_index_is_rejected(tmp_path: Path, postgres: Postgres) -> None:
    (tmp_path / "t.avdl").write_text("record T { map<int> m; }")
    lines = "".join(json.dumps({"m": {os.urandom(size).hex(): 1}}) + "\n" for size in (1_300, 2_000))
    flags = ["--schema", tmp_path / "t.avdl", "-o", postgres.new_database(), "--rejects", tmp_path / "bad"]
    avrel("flatten", "-", *flags, stdin=lines.encode())
    [reject] = (tmp_path / "bad").read_text().splitlines()
    assert ("cannot index" in reject, json.loads(reject)["line"]) == (True, 2)


def test_a_migrated_database_takes_the_new_schema(tmp_path: Path, postgres: Postgres) -> None:
    url, old, new = postgres.new_database(), tmp_path / "old.avdl", tmp_path / "new.avdl"
    old.write_text("record T { int a; }")
    new.write_text('record T { long @aliases(["a"]) b; }')
    avrel("flatten", "-", "--schema", old, "-o", url, stdin=b'{"a": 1}')
    with psycopg.connect(url, autocommit=True) as database:
        database.execute(avrel("diff", new, "--against", old, "--sql"))
        for flags in (["--migrated"], []):
            avrel("flatten", "-", "--schema", new, "-o", url, *flags, stdin=b'{"b": 9000000000}')
        assert list(database.execute('select sum(b) from "T"')) == [(18000000001,)]
