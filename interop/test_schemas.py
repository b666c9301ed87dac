"""What avrel builds and prints, as Java and fastavro see it."""

import json
from pathlib import Path

import fastavro
import pytest
from peers import CORPUS, ROOT, Java, avrel, valid_schemas

TREES = [
    ROOT / "examples/shop",
    CORPUS / "trees/radar",
    CORPUS / "trees/sysflow",
    CORPUS / "trees/ga4gh/avdl",
    CORPUS / "inheritance",
]


def compact(path: Path) -> str:
    return avrel("schema", "show", path, "--as", "compact").decode().removesuffix("\n")


@pytest.mark.parametrize("tree", TREES, ids=lambda tree: tree.name)
def test_peers_parse_every_built_file(tree: Path, java: Java, tmp_path: Path) -> None:
    avrel("build", tree, "-o", tmp_path)
    schemas = list(tmp_path.rglob("*.avsc"))
    assert schemas
    for path in schemas:
        text = path.read_text()
        fastavro.parse_schema(json.loads(text))
        assert java("print", text) == compact(path)
        assert java("fingerprint", text) == int(avrel("schema", "fingerprint", path))
    for path in tmp_path.rglob("*.avpr"):
        protocol = json.loads(path.read_text())
        assert json.loads(java("printProtocol", path.read_text()))["messages"] == protocol["messages"]
        # fastavro has no protocols, so it gets their types.
        known: dict[str, object] = {}
        for schema in protocol["types"]:
            fastavro.parse_schema({"namespace": protocol.get("namespace", "")} | schema, named_schemas=known)


def test_valid_schemas_print_as_in_java(java: Java, tmp_path: Path) -> None:
    for text in valid_schemas():
        (tmp_path / "case.avsc").write_text(text)
        assert compact(tmp_path / "case.avsc") == java("print", text)


@pytest.mark.parametrize("expected", sorted((CORPUS / "idl2schemata").glob("*/")), ids=lambda path: path.name)
def test_idl_builds_the_schemas_that_avro_tools_does(expected: Path, java: Java) -> None:
    idl = CORPUS / "apache-avro/idl"
    for path in expected.glob("*.avsc"):
        theirs = json.loads(java("print", path.read_text()))
        name = ".".join(filter(None, [theirs.get("namespace"), theirs["name"]]))
        source = f"{idl}/input/{expected.name}.avdl#{name}"
        assert json.loads(avrel("schema", "show", source, "-I", idl / "putOnClassPath")) == theirs
