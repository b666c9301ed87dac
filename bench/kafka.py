"""`avrel kafka` beside confluent-kafka's Avro serializers and kcat, as whole processes."""

import itertools
import sys
import tempfile
from pathlib import Path

import datasets
from measure import AVREL, heading, row, run_once, side_by_side
from servers import Kafka, Registry

# The mock cluster keeps 5 MB of each partition, and a topic has four.
TOPIC_BYTES = 16e6

PEER = """
import json, sys
from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

job, brokers, url, topic, source = sys.argv[1:]
client, context = SchemaRegistryClient({"url": url}), SerializationContext(topic, MessageField.VALUE)
if job == "produce":
    import fastavro
    records = fastavro.reader(open(source, "rb"))
    write = AvroSerializer(client, records.metadata["avro.schema"])
    producer = Producer({"bootstrap.servers": brokers})
    for record in records:
        producer.produce(topic, write(record, context))
    producer.flush()
else:
    read, left = AvroDeserializer(client), int(source)
    consumer = Consumer({"bootstrap.servers": brokers, "group.id": "peer", "fetch.wait.max.ms": 100})
    consumer.assign([TopicPartition(topic, partition, 0) for partition in range(4)])
    while left:
        for message in consumer.consume(min(left, 10_000), 1):
            print(json.dumps(read(message.value(), context), default=str))
            left -= 1
"""


def compare(name: str, kafka: Kafka, registry: Registry, folder: Path) -> None:
    data, source, container = datasets.make(), folder / "in.jsonl", folder / "in.avro"
    lines = (data / f"{name}.jsonl").read_bytes().splitlines(keepends=True)
    count = min(len(lines), int(len(lines) * TOPIC_BYTES / (data / f"{name}.avro").stat().st_size))
    source.write_bytes(b"".join(itertools.islice(lines, count)))
    schema = ["--schema", data / f"{name}.avsc"]
    run_once([AVREL, "convert", source, container, *schema])
    flags, scratch, topic = (
        ["-b", kafka.brokers, "--registry", registry.url],
        kafka.new_topic(),
        kafka.new_topic(),
    )
    produce = [source, *schema, "--register", "-X", "sticky.partitioning.linger.ms=0", *flags]
    peer = [sys.executable, "-c", PEER]
    ours, theirs = side_by_side(
        [
            [AVREL, "kafka", "produce", scratch, *produce],
            [*peer, "produce", kafka.brokers, registry.url, scratch, container],
        ],
        3,
    )
    row(name, count, "produce", f"{count / ours.seconds:,.0f}", f"{theirs.seconds / ours.seconds:.1f}x", "")
    run_once([AVREL, "kafka", "produce", topic, *produce])
    kcat = ["kcat", "-C", "-b", kafka.brokers, "-t", topic, "-o", "beginning", "-c", count]
    ours, theirs, raw = side_by_side(
        [
            [AVREL, "kafka", "consume", topic, "--from-beginning", "--count", count, *flags],
            [*peer, "consume", kafka.brokers, registry.url, topic, count],
            [*kcat, "-X", "fetch.wait.max.ms=100"],
        ],
        3,
    )
    ratios = f"{theirs.seconds / ours.seconds:.1f}x", f"{ours.seconds / raw.seconds:.2f}"
    row("", "", "consume", f"{count / ours.seconds:,.0f}", *ratios)


if __name__ == "__main__":
    heading("Data", "Messages", "Job", "avrel, a second", "confluent-kafka", "Share of kcat's time")
    with tempfile.TemporaryDirectory() as scratch, Kafka() as kafka:
        for dataset in datasets.USUAL:
            with Registry(Path(scratch) / f"{dataset}.sqlite") as node:
                compare(dataset, kafka, node, Path(scratch))
