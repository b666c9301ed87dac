"""Topics, beside Confluent's Python client and Kafka's own partitioner."""

import json
import random
import signal
import sqlite3
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import psycopg
import pytest
from confluent_kafka import Consumer, Message, Producer, TopicPartition
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from confluent_kafka.schema_registry import header_schema_id_serializer as in_header
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from peers import AVREL, avrel
from servers import Kafka, Postgres, Registry, wait_until

MONEY = {"type": "record", "name": "Money", "fields": [{"name": "cents", "type": "long"}]}
KEY = {"type": "record", "name": "Key", "fields": [{"name": "id", "type": "long"}]}
FIELDS = [{"name": "id", "type": "long", "partition-field": True}, {"name": "price", "type": "Money"}]
ORDER = {"type": "record", "name": "Order", "fields": FIELDS}
# Python's deserializer refuses a datum of under six bytes, even with its id in a header.
ORDERS = [{"id": 2**40 + at, "price": {"cents": -at}} for at in range(40)]
# The mock makes a group wait for nearly a whole session at each rebalance.
QUICK_GROUP = ["-X", "session.timeout.ms=6000", "-X", "heartbeat.interval.ms=300"]


@pytest.fixture(scope="module")
def kafka() -> Iterator[Kafka]:
    with Kafka() as cluster:
        yield cluster


class Topic:
    def __init__(self, kafka: Kafka, registry: Registry) -> None:
        self.name, self.settings = kafka.new_topic(), {"bootstrap.servers": kafka.brokers}
        self.flags = ["-b", kafka.brokers, "--registry", registry.url]
        self.client = SchemaRegistryClient({"url": registry.url})

    def produce(self, values: list[Any], *flags: object) -> None:
        lines = "\n".join(map(json.dumps, values)).encode()
        avrel("kafka", "produce", self.name, *flags, *self.flags, stdin=lines)

    def consume(self, *flags: object) -> list[Any]:
        return list(map(json.loads, avrel("kafka", "consume", self.name, *flags, *self.flags).splitlines()))

    def read(self, count: int) -> list[Message]:
        with closing(Consumer(self.settings | {"group.id": "peer", "enable.auto.commit": False})) as consumer:
            consumer.assign([TopicPartition(self.name, partition, 0) for partition in range(4)])
            return consumer.consume(count, 20)

    def context(self, field: MessageField, headers: Any) -> SerializationContext:
        return SerializationContext(self.name, field, headers)

    def order_schema(self) -> Schema:
        self.client.register_schema("money", Schema(json.dumps(MONEY)))
        return Schema(json.dumps(ORDER), references=[SchemaReference("Money", "money", 1)])


@pytest.fixture
def topic(kafka: Kafka, registry: Registry) -> Topic:
    return Topic(kafka, registry)


def javas_partition(key: bytes) -> int:
    """MurmurHash2 with Kafka's seed, for four partitions."""
    factor, mask, whole = 0x5BD1E995, 0xFFFFFFFF, len(key) // 4 * 4
    state = 0x9747B28C ^ len(key)
    for at in range(0, whole, 4):
        word = int.from_bytes(key[at : at + 4], "little") * factor & mask
        state = (state * factor ^ (word ^ word >> 24) * factor) & mask
    if key[whole:]:
        state = (state ^ int.from_bytes(key[whole:], "little")) * factor & mask
    state = (state ^ state >> 13) * factor & mask
    return ((state ^ state >> 15) & 0x7FFFFFFF) % 4


@pytest.mark.parametrize("settings", [{}, {"schema.id.serializer": in_header}], ids=["prefix", "header"])
def test_we_read_confluents_messages(topic: Topic, settings: dict[str, Any]) -> None:
    keys = AvroSerializer(topic.client, json.dumps(KEY), conf=settings)
    values, producer = (
        AvroSerializer(topic.client, topic.order_schema(), conf=settings),
        Producer(topic.settings),
    )
    for order in ORDERS:
        headers = [("trace", b"t")]
        key = keys({"id": order["id"]}, topic.context(MessageField.KEY, headers))
        producer.produce(
            topic.name, values(order, topic.context(MessageField.VALUE, headers)), key, headers=headers
        )
    assert producer.flush(20) == 0
    found = sorted(topic.consume("--until-end", "--with", "key,headers"), key=lambda it: it["key"]["id"])
    assert found == [{"key": {"id": it["id"]}, "headers": {"trace": "t"}, "value": it} for it in ORDERS]


@pytest.mark.parametrize("flags", [[], ["--id-in-header"]], ids=["prefix", "header"])
def test_confluent_reads_our_messages(topic: Topic, flags: list[str]) -> None:
    topic.client.register_schema(f"{topic.name}-value", topic.order_schema())
    topic.client.register_schema(f"{topic.name}-key", Schema(json.dumps(KEY)))
    topic.produce(ORDERS, *flags)
    read, found = AvroDeserializer(topic.client), {}
    for message in topic.read(len(ORDERS)):
        assert message.partition() == javas_partition(message.key())
        assert bool(message.headers()) == bool(flags)
        key = read(message.key(), topic.context(MessageField.KEY, message.headers()))
        found[key["id"]] = read(message.value(), topic.context(MessageField.VALUE, message.headers()))
    assert found == {it["id"]: it for it in ORDERS}


def fill(topic: Topic, folder: Path, numbers: range) -> None:
    (folder / "t.avdl").write_text("record T { long n; array<long> xs; }")
    values = [{"n": number, "xs": [number, number]} for number in numbers]
    topic.produce(values, "--schema", folder / "t.avdl", "--register", "--key-field", "n")


def test_only_a_group_commits_and_only_what_was_printed(topic: Topic, tmp_path: Path) -> None:
    fill(topic, tmp_path, range(50))
    assert len(topic.consume("--until-end", "-X", f"group.id={topic.name}")) == 50
    group = ["--group", topic.name, *QUICK_GROUP]
    parts = topic.consume("--from-beginning", "--count", 20, *group), topic.consume("--until-end", *group)
    assert len(parts[0]) == 20
    assert sorted(it["n"] for part in parts for it in part) == list(range(50))


class Database:
    def __init__(self, place: str) -> None:
        self.place = place

    def ask(self, query: str) -> list[Any]:
        # Without `mode`, asking would create the file that a first load is about to put there.
        open_file = partial(sqlite3.connect, f"file:{self.place}?mode=rw", uri=True)
        try:
            with closing(psycopg.connect(self.place) if "://" in self.place else open_file()) as database:
                return list(database.execute(query))
        except (psycopg.errors.UndefinedTable, sqlite3.OperationalError):
            return [(0,)]

    def count(self) -> int:
        return self.ask('select count(*) from "T"')[0][0]

    def assert_holds(self, count: int) -> None:
        assert self.ask('select n from "T" order by n') == [(number,) for number in range(count)]
        joined = 'select count(*) from "T_xs" join "T" on "T_row" = _row and value = n'
        assert self.ask(joined) == self.ask('select count(*) from "T_xs"') == [(2 * count,)]


@pytest.fixture(params=["sqlite", "postgres"])
def database(request: pytest.FixtureRequest, tmp_path: Path, postgres: Postgres) -> Database:
    return Database(str(tmp_path / "t.sqlite") if request.param == "sqlite" else postgres.new_database())


def test_a_loader_that_is_killed_20_times_leaves_each_row_once(
    topic: Topic, database: Database, tmp_path: Path
) -> None:
    total, rng = 40_000, random.Random(1)
    fill(topic, tmp_path, range(total))
    load = ["flatten", "--topic", topic.name, "-o", database.place, *topic.flags]
    for _ in range(20):
        before = database.count()
        with subprocess.Popen([AVREL, *load, "--batch", "20"]) as loader:
            wait_until(lambda before=before: database.count() > before)
            time.sleep(rng.random() / 100)
            loader.kill()
    assert database.count() < total
    avrel(*load, "--until-end")
    database.assert_holds(total)


def test_two_loaders_leave_each_row_once_through_rebalances(
    topic: Topic, database: Database, tmp_path: Path
) -> None:
    load = [AVREL, "flatten", "--topic", topic.name, "--group", topic.name, "-o", database.place]
    loaders, sent = [], 0

    def feed(seconds: float) -> None:
        nonlocal sent
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            fill(topic, tmp_path, range(sent, sent := sent + 100))
            time.sleep(0.1)
        wait_until(lambda: database.count() >= sent)

    try:
        for seconds in (4, 9):
            loaders.append(subprocess.Popen([*load, *QUICK_GROUP, *topic.flags], stdout=subprocess.PIPE))
            feed(seconds)
        loaders[0].send_signal(signal.SIGTERM)
        assert loaders[0].wait(60) == 0
        # The second has loaded some by now, or else there was no rebalance.
        assert 0 < int(loaders[0].communicate()[0].split()[1]) < sent
        feed(1)
        loaders[1].send_signal(signal.SIGTERM)
        assert loaders[1].wait(60) == 0
    finally:
        for loader in loaders:
            loader.kill()
    database.assert_holds(sent)


@pytest.mark.parametrize("batch", [7, 1000])
def test_tombstones_leave_the_last_state_of_each_key(
    topic: Topic, database: Database, batch: int, tmp_path: Path
) -> None:
    key, items = {"name": "n", "type": "long"}, {"name": "xs", "type": {"type": "array", "items": "long"}}
    value = {"type": "record", "name": "T", "fields": [key, items]}
    (tmp_path / "t.avsc").write_text(json.dumps(value))
    (tmp_path / "key.avsc").write_text(json.dumps({"type": "record", "name": "K", "fields": [key]}))
    mapping = {"avroSchema": [value], "annotations": [{"path": "T.n", "isKey": True}]}
    (tmp_path / "mapping.json").write_text(json.dumps(mapping))
    schemas = ["--schema", tmp_path / "t.avsc", "--key-schema", tmp_path / "key.avsc", "--register"]
    load = ["--topic", topic.name, "--until-end", "--batch", batch, "--mapping", tmp_path / "mapping.json"]
    rng, latest = random.Random(batch), {}
    for _ in range(3):
        changes = [(rng.randrange(30), rng.choice([None, rng.randrange(99)])) for _ in range(60)]
        lines = [{"key": {"n": n}, "value": None if x is None else {"n": n, "xs": [x]}} for n, x in changes]
        topic.produce(lines, "--envelope", *schemas)
        avrel("flatten", *load, "-o", database.place, *topic.flags)
        latest |= dict(changes)
        standing = sorted((n, x) for n, x in latest.items() if x is not None)
        assert database.ask('select "T_n", value from "T_xs" order by 1') == standing
        assert database.count() == len(standing)


def test_a_signal_ends_produce_with_all_that_it_read_delivered(topic: Topic, tmp_path: Path) -> None:
    fill(topic, tmp_path, range(1))
    command = [AVREL, "kafka", "produce", topic.name, "-X", "linger.ms=60000", *topic.flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as producer:
        assert producer.stdin and producer.stderr
        # A pipe holds little, so the write ends only once the producer is reading.
        producer.stdin.write(b'{"n": 1, "xs": []}\n' * 10_000)
        producer.stdin.flush()
        producer.send_signal(signal.SIGTERM)
        assert producer.wait(60) == 1
        sent = int(producer.stderr.read().split()[1])
    assert len(topic.consume("--until-end")) == sent + 1 > 1


def test_a_group_member_whose_brokers_are_gone_ends_on_a_signal() -> None:
    with Kafka(is_mock=True) as cluster:
        name, producer = cluster.new_topic(), Producer({"bootstrap.servers": cluster.brokers})
        producer.produce(name, b"1")
        assert producer.flush(20) == 0
        command = [
            AVREL,
            "kafka",
            "consume",
            name,
            "--group",
            name,
            "--from-beginning",
            "-b",
            cluster.brokers,
        ]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as consumer:
            assert consumer.stdout and consumer.stderr and consumer.stdout.readline() == b"1\n"
            assert cluster.mock
            cluster.mock.kill()
            consumer.stderr.readline()
            consumer.send_signal(signal.SIGTERM)
            assert consumer.wait(120) == 1
            assert b"cannot commit the offsets" in consumer.stderr.read()
