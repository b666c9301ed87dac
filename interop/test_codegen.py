"""Generated code compiles without warnings, and copies random data unchanged with its usual runtime."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from peers import AVREL, CORPUS, JARS, ROOT, avrel

HERE, NODE = ROOT / "interop/codegen", ROOT / "interop/node"
TREES = {
    "pitfalls": HERE / "schemas",
    "shop": ROOT / "examples/shop",
    "radar": CORPUS / "trees/radar",
    "sysflow": CORPUS / "trees/sysflow",
    "ga4gh": CORPUS / "trees/ga4gh/avdl",
    "inheritance": CORPUS / "inheritance",
    "interop": CORPUS / "apache-avro/schemas/interop.avsc",
    "reserved": CORPUS / "apache-avro/schemas/reserved.avsc",
}


@dataclass
class Job:
    """Datums as hex, as written and as they should come back. "default" asks for a record of defaults."""

    built: Path
    name: str
    writer: str
    reader: str
    datums: list[str]
    expected: list[str]


@dataclass
class Tree:
    name: str
    jobs: list[Job]


def run(*command: object, stdin: str = "", cwd: Path | None = None, **env: object) -> str:
    words, settings = [str(word) for word in command], os.environ | {key: str(env[key]) for key in env}
    done = subprocess.run(words, input=stdin, capture_output=True, text=True, cwd=cwd, env=settings)
    assert done.returncode == 0, (done.stderr + done.stdout)[:4000]
    return done.stdout


def lines(text: str) -> list[str]:
    return text.split("\n")[:-1]


def encode(schema: Path, values: str) -> list[str]:
    return lines(run(AVREL, "encode", "--schema", schema, "--hex", stdin=values))


def decode(schema: Path, datums: list[str], *flags: object) -> str:
    return run(AVREL, "decode", "--schema", schema, "--hex", *flags, stdin="\n".join(datums) + "\n")


def job(built: Path, writer: Path) -> Job:
    written, read = (run(AVREL, "schema", "show", it, "--as", "compact")[:-1] for it in (writer, built))
    datums = encode(writer, run(AVREL, "random", "--schema", writer, "--seed", 5, "--count", 20))
    expected = datums if built == writer else encode(built, decode(writer, datums, "--reader", built))
    schema = json.loads(read)
    name = ".".join(filter(None, [schema.get("namespace"), schema["name"]]))
    if name == "shapes.Defaults":
        datums, expected = [*datums, "default"], expected + encode(built, "{}")
    return Job(built, name, written, read, datums, expected)


@pytest.fixture(scope="module", params=TREES)
def tree(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Tree:
    folder = tmp_path_factory.mktemp("built")
    avrel("build", TREES[request.param], "-o", folder)
    jobs = [job(path, path) for path in sorted(folder.rglob("*.avsc"))]
    if request.param == "pitfalls":
        jobs.append(job(folder / "shapes/Evolved.avsc", HERE / "old.avsc"))
    assert jobs
    return Tree(request.param, jobs)


def assert_copies(tree: Tree, *command: object, embeds: bool = True, **env: object) -> None:
    requests = "".join(f"{it.name}\t{it.writer}\t{','.join(it.datums)}\n" for it in tree.jobs)
    for it, answer in zip(tree.jobs, lines(run(*command, stdin=requests, **env)), strict=True):
        embedded, copies = answer.split("\t")
        assert embedded == it.reader or not embeds
        # Maps may come back in another order.
        if copies.split(",") != it.expected:
            got, wanted = (decode(it.built, x, "--json", "avro") for x in (copies.split(","), it.expected))
            assert list(map(json.loads, lines(got))) == list(map(json.loads, lines(wanted))), it.name


def library_flags() -> list[str]:
    """Where Cargo put the library and what it depends on."""
    build = ["cargo", "build", "--locked", "--workspace", "--bins", "--lib", "--message-format", "json"]
    flags = set()
    for message in map(json.loads, lines(run(*build, cwd=ROOT))):
        for file in map(Path, message.get("filenames", [])):
            flags.add(f"-Ldependency={file.parent}")
            # The example's build script has another copy, with fewer features.
            if "cli" in message["features"] and file.match("libavrel*.r*"):
                flags.add(f"--extern=avrel={file}")
    return sorted(flags)


@pytest.fixture(scope="module")
def rust_program(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder, modules, arms = tmp_path_factory.mktemp("rust"), "", ""
    for name, source in TREES.items():
        avrel("gen", "rust", source, "-o", folder / name)
        entries = ""
        for path in (folder / name).rglob("mod.rs"):
            module, text = (
                "::".join(f"r#{it}" for it in path.relative_to(folder).parts[:-1]),
                path.read_text(),
            )
            borrowed = dict(re.findall(r"/// \[`(\w+)`\], with its text.*\n.*\npub struct (\w+)", text))
            for owned in re.findall(
                r"impl rt::Typed for (\w+) \{\n.*\n.*\n.*TEXT: &str = (?:r#+)?\"\{", text
            ):
                forms = [f"{module}::{it}" for it in (owned, borrowed.get(owned)) if it]
                entries += f"entry!({', '.join(forms)}),\n"
        modules += f'mod {name} {{ include!("{name}/mod.rs"); }}\n'
        arms += f'"{name}" => vec![{entries}],\n'
    listing = (
        f"#[allow(deprecated)] fn types(tree: &str) -> Vec<Entry> {{ match tree {{ {arms} _ => vec![] }} }}"
    )
    (folder / "types.rs").write_text(modules + listing)
    flags = ["--edition", "2024", "-D", "warnings", "-o", folder / "copy"]
    run("clippy-driver", HERE / "drivers/copy.rs", *library_flags(), *flags, GENERATED=folder, cwd=ROOT)
    return folder / "copy"


def test_rust(tree: Tree, rust_program: Path) -> None:
    assert_copies(tree, rust_program, tree.name)


@pytest.mark.parametrize("options", ["", "--string-type String --big-decimal --optional-getters extra"])
def test_java(tree: Tree, options: str, tmp_path: Path) -> None:
    avrel("gen", "java", TREES[tree.name], "-o", tmp_path / "source", *options.split())
    sources = [*tmp_path.rglob("*.java"), HERE / "drivers/Copy.java"]
    run("javac", "-encoding", "UTF-8", "-Xlint:all,-path", "-Werror", "-cp", JARS, "-d", tmp_path, *sources)
    assert_copies(tree, "java", "-cp", f"{JARS}:{tmp_path}", "Copy", embeds=not options)


def test_python(tree: Tree, tmp_path: Path, tmp_path_factory: pytest.TempPathFactory) -> None:
    avrel("gen", "python", TREES[tree.name], "-o", tmp_path / "generated")
    cache = tmp_path_factory.getbasetemp() / "mypy"
    run("mypy", "--strict", "--cache-dir", cache, "-p", "generated", cwd=tmp_path)
    assert_copies(tree, sys.executable, "-W", "error", HERE / "drivers/copy_datums.py", PYTHONPATH=tmp_path)


def test_typescript(tree: Tree, tmp_path: Path) -> None:
    avrel("gen", "typescript", TREES[tree.name], "-o", tmp_path / "generated")
    (tmp_path / "node_modules").symlink_to(NODE / "node_modules")
    (tmp_path / "package.json").write_text('{"type": "module"}')
    flags = "--strict --noUnusedLocals --module nodenext --target es2022 --types node"
    tsc = [NODE / "node_modules/.bin/tsc", *flags.split()]
    run(*tsc, "generated/index.ts", cwd=tmp_path)
    assert_copies(tree, "node", NODE / "copy.js", tmp_path)
    run(*tsc, "--noEmit", "values.ts", cwd=tmp_path)
