"""`avrel preprocess` beside avro-preprocessor, and lint and format on real trees."""

import json
import subprocess
import sys
from pathlib import Path

import fastavro
import pytest
from peers import AVREL, CORPUS, JARS, Java
from servers import Registry


def files(folder: Path) -> dict[str, str]:
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def make_tree(folder: Path, count: int) -> list[str]:
    subprocess.run([sys.executable, CORPUS.parent / "tools/make_tree.py", folder, str(count)], check=True)
    return (folder / "args").read_text().split()


@pytest.mark.parametrize("count", [100, 1000])
def test_output_equals_the_real_tools(count: int, tmp_path: Path, java: Java) -> None:
    args = make_tree(tmp_path, count)
    subprocess.run(["avropreprocessor.py", *args], cwd=tmp_path, check=True, stdout=subprocess.DEVNULL)
    (tmp_path / "out").rename(tmp_path / "theirs")
    subprocess.run([AVREL, "preprocess", *args], cwd=tmp_path, check=True)
    ours, theirs = files(tmp_path / "out"), files(tmp_path / "theirs")
    assert ours.keys() == theirs.keys()
    assert [name for name in ours if ours[name] != theirs[name]] == []
    for text in [text for name, text in ours.items() if name.endswith(".avsc")][:100]:
        fastavro.parse_schema(json.loads(text))
        java("print", text)


def test_readme_command_lines(tmp_path: Path, registry: Registry) -> None:
    make_tree(tmp_path, 40)
    (tmp_path / "input").rename(tmp_path / "schema")
    types = "-v -t com.example.shop.type"
    publish = f"{types} -s {registry.url} -d com.example.shop.type.Metadata"
    everything = f"{publish} -p schema-mapping.json -a ./avro-tools.jar"
    offline = """DocumentationCondenser NamespaceChecker DocumentationChecker DefaultValueNullChecker
        NamesChecker AvroOrderChecker MetadataAdder SchemaDependenciesChecker NullableOptionalExpander
        ReferencesExpander AvroSorter SchemaMappingGenerator DeprecationMappingGenerator"""
    for line in [
        f"-i schema/ -o extended/ {everything} -ie exavsc",
        f"-i schema/ -o build/schema/ {publish} -p build/map.json -m {offline} SchemaRegistryChecker",
        f"-i build/schema/ -o scratch/ {publish} -ie avsc -u a.json -m SchemaRegistryChecker SchemaRegistrar",
        f"-i schema/ -o schema/ {types} -ie exavsc -oe exavsc -m AvroSorter",
        f"-i schema/ -o schema_yaml/ {types} -oe yexavsc -if json -of yaml -m DocumentationCondenser",
        f"-i schema_yaml/ -o from_yaml/ -ie yexavsc -if yaml {everything} -u b.json",
    ]:
        subprocess.run([AVREL, "preprocess", *line.split()], cwd=tmp_path, check=True)
    built = files(tmp_path / "extended")
    assert files(tmp_path / "from_yaml") == built
    assert files(tmp_path / "scratch") == files(tmp_path / "build/schema")
    assert (tmp_path / "a.json").read_text() == (tmp_path / "b.json").read_text() == "{}"
    assert len(registry.connect().get("/subjects")) == len(built)
    sources = list((tmp_path / "java_classes").rglob("*.java"))
    assert len(sources) > 40
    subprocess.run(["javac", "-nowarn", "-cp", JARS, "-d", tmp_path / "classes", *sources], check=True)
