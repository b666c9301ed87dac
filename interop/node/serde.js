// Runs Confluent's client: serde.js URL TOPIC register SCHEMA | write JSON | read HEX
import confluent from "@confluentinc/schemaregistry";
import { Buffer } from "node:buffer";
import { argv, stdout } from "node:process";

const { AvroDeserializer, AvroSerializer, SchemaRegistryClient, SerdeType } = confluent;
const [url, topic, job, input] = argv.slice(2);
const client = new SchemaRegistryClient({ baseURLs: [url] });

if (job === "register") {
  stdout.write(String(await client.register(`${topic}-value`, { schemaType: "AVRO", schema: input })));
} else if (job === "write") {
  const serializer = new AvroSerializer(client, SerdeType.VALUE, { useLatestVersion: true });
  stdout.write((await serializer.serialize(topic, JSON.parse(input))).toString("hex"));
} else {
  const deserializer = new AvroDeserializer(client, SerdeType.VALUE, {});
  stdout.write(JSON.stringify(await deserializer.deserialize(topic, Buffer.from(input, "hex"))));
}
