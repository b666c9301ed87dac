"""How the time of each command and library entry point grows with inputs of awkward shapes."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from measure import AVREL, heading, row, run_once
from servers import Kafka, Registry

Files = dict[str, str]


def record(name: str, fields: list[str]) -> str:
    return f"record {name} {{ {' '.join(fields)} }}\n"


def wide(size: int) -> tuple[Files, int]:
    fields = [
        f'Old @deprecated("no") f{at};' if at % 9 == 8 else f"long? f{at} = null;" for at in range(size)
    ]
    return {"a.avdl": '@deprecated("no") enum Old { A }' + record("Top", fields)}, 200


def deep(size: int) -> tuple[Files, int]:
    depth = size // 200 + 1
    levels = [record(f"L{at}", ["int n;", f"L{at + 1} inner;"]) for at in range(depth)]
    return {
        "a.avdl": record("Top", ["L0 inner;"]) + "".join(levels) + record(f"L{depth}", ["int n;"])
    }, 20_000


def union(size: int) -> tuple[Files, int]:
    names = [f"B{at}" for at in range(size // 5 + 2)]
    branches = "".join(record(name, [f"int in_{name};"]) for name in names)
    return {"a.avdl": record("Top", [f"union {{ {', '.join(names)} }} event;"]) + branches}, 2_000


def long_strings(size: int) -> tuple[Files, int]:
    text = "é text " * size * 10
    return {"a.avdl": f"/** {text} */" + record("Top", [f'string s = "{text}";'])}, 0


def many_files(size: int) -> tuple[Files, int]:
    files = {f"n{at % 50}/t{at}.avdl": record(f"n.T{at}", ["int a;", "string b;"]) for at in range(size)}
    return files | {"a.avdl": record("Top", ["n.T0 first;"])}, size * 100


def huge_idl(size: int) -> tuple[Files, int]:
    files, count = many_files(size)
    return {"a.avdl": "".join(files.values())}, count


def chain(size: int) -> tuple[Files, int]:
    length = size // 35 + 1
    links = [record(f"C{at}", [f"C{at + 1}? next = null;"]) for at in range(length)]
    return {"a.avdl": record("Top", ["C0 first;"]) + "".join(links) + record(f"C{length}", [])}, 20_000


def tagged(size: int) -> tuple[Files, int]:
    """Unions inside one another, whose records only an enum tells apart."""
    inner = "union { null, A, B } inner = null;"
    kinds = (f"enum Is{it} {{ {it} }}" + record(it, [inner, f"Is{it} kind;"]) for it in "AB")
    return {"a.avdl": record("Top", [inner]) + "".join(kinds)}, 0


def written_lines(shape: str, size: int) -> str:
    """For the shapes whose random records would be small."""
    if shape == "long_strings":
        return (json.dumps({"s": 'é "text" ' * size * 10}) + "\n") * 50
    depth = size // 70 + 1
    return ('{"inner":' * (depth + 1) + "null" + ',"kind":"B"}' * depth + "}\n") * 1_000


SHAPES: list[Callable[[int], tuple[Files, int]]] = [
    wide,
    deep,
    union,
    long_strings,
    many_files,
    huge_idl,
    chain,
    tagged,
]
COMMANDS = {
    "check": "check s",
    "fmt": "fmt unformatted",
    "build": "build s -o out",
    "gen rust": "gen rust s -o out",
    "gen java": "gen java s -o out",
    "gen python": "gen python s -o out",
    "gen typescript": "gen typescript s -o out",
    "gen sql": "gen sql s --dialect sqlite",
    "doc": "doc s -o out",
    "diff": "diff s --against old",
    "breaking": "breaking s --against old",
    "idl": "idl call.avdl",
    "preprocess": "preprocess -i bundle -o out -ie avsc -n -e -m ReferencesExpander AvroSorter",
    "schema show": "schema show top.avsc --as idl",
    "schema fingerprint": "schema fingerprint top.avsc",
    "compat": "compat --reader top.avsc --writer top.avsc",
    "convert from JSON": "convert data.jsonl data.avro --schema top.avsc",
    "cat": "cat data.avro",
    "count": "count data.avro",
    "info": "info data.avro",
    "validate": "validate data.avro",
    "concat": "concat data.avro -o out.avro",
    "repair": "repair data.avro out.avro",
    "random": "random --schema top.avsc -n 100",
    "encode": "encode --schema top.avsc <data.jsonl",
    "decode": "decode --schema top.avsc <datums",
    "infer": "infer data.jsonl",
    "infer --widen": "infer data.jsonl --widen inferred.avsc",
    "extract": "extract --input data.jsonl -o -",
    "convert to Parquet": "convert data.avro data.parquet",
    "convert from Parquet": "convert data.parquet out.avro",
    "convert to CSV": "convert data.avro out.csv",
    "flatten": "flatten data.avro -o out",
    "registry apply": "registry apply s --strategy record --url {registry}",
    "registry plan": "registry plan s --strategy record --url {registry}",
    "breaking, to a registry": "breaking s --strategy record --against {registry}",
    "registry pull": "registry pull --url {registry} -o out",
    "registry export": "registry export --url {registry} -o backup.jsonl",
    "registry import": "registry import backup.jsonl --url {spare}",
    "kafka produce": "kafka produce {topic} data.jsonl --schema top.avsc --register {kafka} {spread}",
    "kafka consume": "kafka consume {topic} --until-end {kafka}",
    "flatten --topic": "flatten --topic {topic} --until-end -o out {kafka}",
    "rpc call": "rpc call {rpc} call.avdl echo - <request.json",
}


def prepare(shape: Callable[[int], tuple[Files, int]], size: int) -> None:
    files, count = shape(size)
    for name, text in files.items():
        old = text.replace("; }", "; int old; }", 1)
        for root, version in ("s", text), ("unformatted", text), ("old", old):
            Path(root, name).parent.mkdir(parents=True, exist_ok=True)
            Path(root, name).write_text(version)
    run_once([AVREL, "build", "s", "-o", "built"])
    shutil.copy("built/Top.avsc", "top.avsc")
    Path("bundle/a").mkdir(parents=True)
    Path("bundle/a/Top.avsc").write_text(
        json.dumps(json.loads(Path("top.avsc").read_text()) | {"namespace": "a"})
    )
    Path("call.avdl").write_text('protocol P { import schema "top.avsc"; Top echo(Top top); }')
    if count:
        run_once([AVREL, "random", "data.jsonl", "--schema", "top.avsc", "-n", count])
    else:
        Path("data.jsonl").write_text(written_lines(shape.__name__, size))
    with open("data.jsonl") as lines:
        Path("request.json").write_text(f'{{"top": {lines.readline()}}}')
    for output, line in ("datums", "encode --schema top.avsc"), ("inferred.avsc", "infer -"):
        with open("data.jsonl") as lines, open(output, "w") as file:
            subprocess.run(
                [AVREL, *line.split()], stdin=lines, stdout=file, stderr=subprocess.PIPE, check=True
            )


@contextmanager
def rpc_server() -> Iterator[str]:
    command = [AVREL, "rpc", "serve", "call.avdl", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            yield next(line for line in server.stderr if line.startswith("Listening")).split()[-1]
        finally:
            server.kill()


def time_commands(places: dict[str, str]) -> dict[str, float]:
    seconds = {}
    for name, line in COMMANDS.items():
        if name == "extract" and json.loads(Path("inferred.avsc").read_text())["type"] == "map":
            continue  # Past 1,000 keys a message is a map, which has no mapping.
        words, _, source = line.format_map(places).partition("<")
        seconds[name] = run_once([AVREL, *words.split()], source).seconds
        shutil.rmtree("out", ignore_errors=True)
        Path("out.avro").unlink(missing_ok=True)
    return seconds


def measure(shape: Callable[[int], tuple[Files, int]], size: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        prepare(shape, size)
        with Registry("a.db") as node, Registry("b.db") as spare, Kafka() as kafka, rpc_server() as rpc:
            places = {"registry": node.url, "spare": spare.url, "rpc": rpc, "topic": kafka.new_topic()}
            places["kafka"] = f"-b {kafka.brokers} --registry {node.url}"
            seconds = time_commands(places | {"spread": "-X sticky.partitioning.linger.ms=0"})
            library = subprocess.check_output([Path(AVREL).with_name("library-bench"), node.url], text=True)
        return seconds | {name: float(it) for name, it in (line.split("\t") for line in library.splitlines())}


def best_of_three(shape: Callable[[int], tuple[Files, int]], size: int) -> dict[str, float]:
    rounds = [measure(shape, size) for _ in range(3)]
    return {name: min(seconds[name] for seconds in rounds) for name in rounds[0]}


def milliseconds(seconds: float | None) -> str:
    return "refused" if seconds is None else f"{1000 * seconds:.0f}"


if __name__ == "__main__":
    shapes = [it for it in SHAPES if it.__name__ in sys.argv or len(sys.argv) == 1]
    results = [[best_of_three(shape, size) for size in (1, 700, 7_000)] for shape in shapes]
    heading("Milliseconds: tiny, usual, ten times that", *(it.__name__.replace("_", " ") for it in shapes))
    for name in results[0][0]:
        row(name, *(", ".join(milliseconds(seconds.get(name)) for seconds in sizes) for sizes in results))
