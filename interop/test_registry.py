"""The registry and avrel's messages, as Confluent's clients see them."""

import json
import subprocess
from pathlib import Path

import pytest
from confluent_kafka.schema_registry import (
    Schema,
    SchemaReference,
    SchemaRegistryClient,
    SchemaRegistryError,
    header_schema_id_serializer,
)
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from peers import ROOT, Java, avrel, valid_schemas
from servers import Registry

SOURCE = """
namespace shop;
record Money { long cents; string currency; }
record Order { string id; Money total; array<Money> parts; string? note = null; }
"""
MONEY = {"cents": -1250, "currency": "€"}
ORDER = {"id": "o-1", "total": MONEY, "parts": [MONEY, MONEY], "note": None}


def record(*fields: dict[str, object]) -> Schema:
    return Schema(json.dumps({"type": "record", "name": "R", "fields": fields}), "AVRO")


def context() -> SerializationContext:
    return SerializationContext("orders", MessageField.VALUE, [])


def through(registry: Registry, command: str, *flags: str, stdin: str) -> str:
    framing = ["--framing", "confluent", "--hex", "--registry", registry.url]
    return avrel(command, *framing, *flags, stdin=stdin.encode()).decode().strip()


@pytest.fixture(params=[[], ["--references"]], ids=["whole", "references"])
def shop(request: pytest.FixtureRequest, registry: Registry, tmp_path: Path) -> Registry:
    (tmp_path / "shop.avdl").write_text(SOURCE)
    naming = ["--strategy", "topic", "--topic", "orders=shop.Order"]
    avrel("registry", "apply", tmp_path / "shop.avdl", "--url", registry.url, *naming, *request.param)
    return registry


def test_stored_text_is_what_java_prints(registry: Registry, java: Java) -> None:
    connection = registry.connect()
    for number, text in enumerate(valid_schemas()):
        status, answer = connection.register(f"s{number}", text)
        assert status == 200, (text, answer)
        assert connection.get(f"/schemas/ids/{answer['id']}")["schema"] == java("print", text)


def test_the_python_client_manages_a_subject(registry: Registry) -> None:
    client = SchemaRegistryClient({"url": registry.url})
    subject = "a subject/with €"
    first, second = record(), record({"name": "x", "type": "int", "default": 0})
    breaking = record({"name": "y", "type": "int"})
    assert [client.register_schema(subject, schema) for schema in (first, second, first)] == [1, 2, 1]
    assert (client.get_subjects(), client.get_versions(subject)) == ([subject], [1, 2])
    latest = SchemaRegistryClient({"url": registry.url}).lookup_schema(subject, second)
    assert (latest.version, latest.schema_id) == (2, 2)
    assert json.loads(client.get_schema_by_guid(latest.guid).schema_str) == json.loads(second.schema_str)
    assert not client.test_compatibility(subject, breaking)
    with pytest.raises(SchemaRegistryError) as refusal:
        client.register_schema(subject, breaking)
    assert (refusal.value.http_status_code, refusal.value.error_code) == (409, 409)
    client.set_compatibility(subject, "NONE")
    assert (client.get_compatibility(subject), client.get_compatibility()) == ("NONE", "BACKWARD")
    assert client.register_schema(subject, breaking) == 3
    assert client.delete_version(subject, 3) == 3
    assert client.get_latest_version(subject).version == 2
    assert client.delete_subject(subject) == [1, 2]
    assert client.get_subjects() == []


def test_python_and_avrel_read_each_other(shop: Registry) -> None:
    client = SchemaRegistryClient({"url": shop.url})
    serializer = AvroSerializer(client, conf={"auto.register.schemas": False, "use.latest.version": True})
    theirs = serializer(ORDER, context())
    assert json.loads(through(shop, "decode", stdin=theirs.hex())) == ORDER
    ours = bytes.fromhex(through(shop, "encode", "--subject", "orders-value", stdin=json.dumps(ORDER)))
    assert ours == theirs
    assert AvroDeserializer(SchemaRegistryClient({"url": shop.url}))(ours, context()) == ORDER


def test_python_registers_references_and_sends_guids_in_headers(registry: Registry, tmp_path: Path) -> None:
    (tmp_path / "shop.avdl").write_text(SOURCE)
    client = SchemaRegistryClient({"url": registry.url})
    client.register_schema("money", Schema(avrel("schema", "show", tmp_path / "shop.avdl#Money").decode()))
    text = record({"name": "total", "type": "shop.Money"}).schema_str
    schema = Schema(text, "AVRO", [SchemaReference("shop.Money", "money", 1)])
    serializer = AvroSerializer(client, schema, conf={"schema.id.serializer": header_schema_id_serializer})
    sent = context()
    datum = serializer({"total": MONEY}, sent)
    assert AvroDeserializer(SchemaRegistryClient({"url": registry.url}))(datum, sent) == {"total": MONEY}
    # The header's bytes are also a prefix that a message may have.
    header = dict(sent.headers)["__value_schema_id"]
    assert json.loads(through(registry, "decode", stdin=(header + datum).hex())) == {"total": MONEY}


def node(registry: Registry, topic: str, job: str, argument: str) -> str:
    command = ["node", ROOT / "interop/node/serde.js", registry.url, topic, job, argument]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=60).stdout


def test_javascript_and_avrel_read_each_other(shop: Registry) -> None:
    theirs = node(shop, "orders", "write", json.dumps(ORDER))
    assert json.loads(through(shop, "decode", stdin=theirs)) == ORDER
    ours = through(shop, "encode", "--subject", "orders-value", stdin=json.dumps(ORDER))
    assert json.loads(node(shop, "orders", "read", ours)) == ORDER
    id = node(shop, "counts", "register", record({"name": "n", "type": "int"}).schema_str)
    assert through(shop, "encode", "--id", id, stdin='{"n": 7}') == f"00{int(id):08x}0e"


def test_tls_and_credentials(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    certificate, key, users = tmp_path / "cert.pem", tmp_path / "key.pem", tmp_path / "users.toml"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    command = ["openssl", *request.split(), *extensions.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    token = avrel("registry", "add-user", "ci", "--credentials", users, "--write", "").decode().strip()
    flags = ["--credentials", users, "--tls-cert", certificate, "--tls-key", key]
    with Registry(tmp_path / "store.sqlite", *flags) as registry:
        settings = {"url": registry.url, "ssl.ca.location": str(certificate), "max.retries": 0}
        client = SchemaRegistryClient(settings | {"basic.auth.user.info": f"ci:{token}"})
        assert client.register_schema("s", record()) == 1
        with pytest.raises(SchemaRegistryError, match="Unauthorized"):
            SchemaRegistryClient(settings).get_subjects()
        monkeypatch.setenv("AVREL_REGISTRY_TOKEN", token)
        assert b'"subject":"s"' in avrel(
            "registry", "export", "--url", registry.url, "--ca-file", certificate
        )
        with pytest.raises(AssertionError, match="certificate"):
            avrel("registry", "export", "--url", registry.url)
        assert token not in registry.logged()
