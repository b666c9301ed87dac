"""Data that avrel writes is read by Java and fastavro, and the other way round."""

import json
import os
import subprocess
from decimal import Decimal
from pathlib import Path
from typing import Any

import fastavro
import pytest
from peers import CORPUS, Java, avrel

CODECS = ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"]
SCHEMAS = subprocess.check_output([os.environ["RANDOM_SCHEMA"], "120"], text=True).split("\n")[:-1]


def records(path: Path) -> list[Any]:
    return [json.loads(line) for line in avrel("cat", path, "--json", "avro").split(b"\n")[:-1]]


@pytest.fixture(params=range(len(SCHEMAS)))
def sample(request: pytest.FixtureRequest, tmp_path: Path) -> tuple[Path, str]:
    """A file of random data, and its codec."""
    seed, path = request.param, tmp_path / "ours.avro"
    (tmp_path / "schema.avsc").write_text(SCHEMAS[seed])
    codec = CODECS[seed % len(CODECS)]
    avrel(
        "random", "--schema", tmp_path / "schema.avsc", "--seed", seed, "--count", 200, "--codec", codec, path
    )
    return path, codec


def test_java_reads_and_writes_the_same_records(sample: tuple[Path, str], java: Java, tmp_path: Path) -> None:
    path, codec = sample
    assert java("copy", path, tmp_path / "theirs.avro", codec) == 200
    assert records(tmp_path / "theirs.avro") == records(path)
    text = java("toJson", path)
    # Java prints nothing for a value with no bytes at the top level.
    if text.strip():
        avrel(
            "convert", "-", tmp_path / "again.avro", "--schema", path, "--json", "avro", stdin=text.encode()
        )
        assert records(tmp_path / "again.avro") == records(path)


def test_fastavro_reads_and_writes_the_same_records(sample: tuple[Path, str], tmp_path: Path) -> None:
    path, codec = sample
    with path.open("rb") as ours, (tmp_path / "theirs.avro").open("wb") as out:
        reader = fastavro.reader(ours)
        values = list(reader)
        fastavro.writer(out, reader.writer_schema, values, codec=codec)
    assert len(values) == 200
    # fastavro chooses union branches afresh, so its own reading of our copy is what can be compared.
    avrel("convert", tmp_path / "theirs.avro", tmp_path / "theirs.jsonl")
    avrel("convert", tmp_path / "theirs.jsonl", tmp_path / "again.avro", "--schema", tmp_path / "theirs.avro")
    with (tmp_path / "theirs.avro").open("rb") as theirs, (tmp_path / "again.avro").open("rb") as again:
        assert list(fastavro.reader(again)) == list(fastavro.reader(theirs))


def test_logical_values_mean_the_same_to_fastavro(tmp_path: Path) -> None:
    (tmp_path / "s.avdl").write_text("""record R {
        date day; time_ms time; timestamp_ms at; uuid id; decimal(30, 4) amount;
        @logicalType("local-timestamp-micros") long local; }""")
    avrel("random", "--schema", tmp_path / "s.avdl", "--count", 500, tmp_path / "data.avro")
    lines = avrel("cat", tmp_path / "data.avro").splitlines()
    with (tmp_path / "data.avro").open("rb") as file:
        for line, theirs in zip(lines, fastavro.reader(file), strict=True):
            ours = json.loads(line, parse_float=Decimal)
            assert (ours["id"], ours["amount"]) == (str(theirs["id"]), theirs["amount"])
            for name in ("day", "time", "at", "local"):
                assert type(theirs[name]).fromisoformat(ours[name]) == theirs[name]


def test_single_object_messages_are_javas(java: Java) -> None:
    folder = CORPUS / "apache-avro/data/messageV1"
    flags = ["--schema", folder / "test_schema.avsc", "--framing", "single"]
    text = avrel("decode", *flags, stdin=(folder / "test_message.bin").read_bytes())
    assert json.loads(text) == {"id": 42, "name": "Bill", "tags": ["dog_lover", "cat_hater"]}
    message = avrel("encode", *flags, stdin=text).hex()
    assert java("singleObject", (folder / "test_schema.avsc").read_text(), message) == message
