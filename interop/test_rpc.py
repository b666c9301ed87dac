"""Our RPC client and server, each with Java's avro-ipc, and our server with Python's client."""

import json
import subprocess
from collections.abc import Iterator
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import avro.ipc
import avro.protocol
import pytest
from peers import AVREL, CORPUS, JARS, ROOT, avrel

SIMPLE = CORPUS / "apache-avro/schemas/simple.avpr"
JAVA = ["java", "-Dslf4j.internal.verbosity=ERROR", "-cp", JARS, ROOT / "interop/java/Rpc.java"]
CASES = sorted((CORPUS / "apache-avro/rpc").glob("*/*"))


def record(case: Path, part: str, encoding: str) -> Any:
    return json.loads(avrel("cat", case / f"{part}.avro", "--json", encoding))


@pytest.fixture(params=["same", "evolved"])
def protocol(request: pytest.FixtureRequest, tmp_path: Path) -> Path:
    """The client's. The evolved one sends a parameter more, and reads a sum as a long."""
    tree = json.loads(SIMPLE.read_text())
    if request.param == "evolved":
        tree["messages"]["add"]["response"] = "long"
        tree["messages"]["echoBytes"]["request"].insert(0, {"name": "extra", "type": "int"})
    (tmp_path / "client.avpr").write_text(json.dumps(tree))
    return tmp_path / "client.avpr"


def bytes_request(protocol: Path) -> str:
    return json.dumps({"extra": 1, "data": "a"} if "extra" in protocol.read_text() else {"data": "a"})


def test_our_client_with_javas_server(protocol: Path) -> None:
    assert len(CASES) == 3
    with subprocess.Popen([*JAVA, SIMPLE], stdout=subprocess.PIPE, text=True) as server:
        try:
            call = ["rpc", "call", server.stdout.readline().strip(), protocol, "--json", "avro"]
            for case in CASES:
                answer = avrel(*call, case.parent.name, json.dumps(record(case, "request", "avro")))
                assert json.loads(answer) == record(case, "response", "avro")
            assert avrel(*call, "echoBytes", bytes_request(protocol)) == b'"a"\n'
            assert avrel(*call, "ack") == b""
            thrown = subprocess.run([AVREL, *call, "error"], capture_output=True)
            assert (thrown.returncode, thrown.stdout) == (1, b'{"message":"no"}\n')
        finally:
            server.kill()
        assert server.stdout.read().split() == ["add", "echo", "hello", "echoBytes", "ack", "error"]


@pytest.fixture
def ours(tmp_path: Path) -> Iterator[tuple[str, subprocess.Popen[str]]]:
    examples = [
        {"message": case.parent.name}
        | {part: record(case, part, "plain") for part in ("request", "response")}
        for case in CASES
    ]
    examples.append({"message": "error", "error": {"message": "no"}})
    (tmp_path / "examples.json").write_text(json.dumps(examples))
    command = [
        AVREL,
        "rpc",
        "serve",
        SIMPLE,
        "--listen",
        "127.0.0.1:0",
        "--examples",
        tmp_path / "examples.json",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        yield server.stderr.readline().split()[-1], server
        server.kill()


def test_javas_client_with_our_server(protocol: Path, ours: tuple[str, subprocess.Popen[str]]) -> None:
    url, server = ours
    calls = [
        word for case in CASES for word in (case.parent.name, json.dumps(record(case, "request", "avro")))
    ]
    calls += ["error", "{}", "ack", "{}", "echoBytes", bytes_request(protocol)]
    answers = subprocess.check_output([*JAVA, protocol, url, *calls], text=True).splitlines()
    echoed = json.dumps({"name": "Foo", "kind": "FOO", "hash": list(b"0123456789012345")})
    assert answers[:5] == ["2", echoed, "Hello World", 'thrown {"message": "no"}', "null"]
    server.terminate()
    seen = list(map(json.loads, server.stdout))
    assert seen[-2:] == [
        {"message": "ack", "request": {}},
        {"message": "echoBytes", "request": {"data": "YQ=="}},
    ]


def test_pythons_client_with_our_server(protocol: Path, ours: tuple[str, subprocess.Popen[str]]) -> None:
    host, port = ours[0].removeprefix("http://").split(":")
    client = avro.ipc.Requestor(
        avro.protocol.parse(protocol.read_text()), avro.ipc.HTTPTransceiver(host, port)
    )
    assert client.request("add", {"arg1": 1, "arg2": 1}) == 2
    assert client.request("hello", {"greeting": "Hello World!"}) == "Hello World"


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        (b"\x7f\xff\xff\xff", {}, 400),
        (b"\0\0\0\1x\0\0\0\0", {}, 400),
        (b"", {"Content-Length": str(9 << 20)}, 413),
        (b"\0\0\0\0", {"Origin": "http://example.com"}, 400),
    ],
)
def test_bad_requests_are_refused(
    ours: tuple[str, subprocess.Popen[str]], body: bytes, headers: dict[str, str], status: int
) -> None:
    connection = HTTPConnection(ours[0].removeprefix("http://"))
    connection.request("POST", "/", body, {"Content-Type": "avro/binary"} | headers)
    assert connection.getresponse().status == status
