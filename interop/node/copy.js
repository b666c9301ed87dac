// Reads datums with generated codecs, and writes them back: copy.js FOLDER
// It also saves each value as TypeScript, so that tsc can check it against the generated type.
import { Buffer } from "node:buffer";
import { writeFileSync } from "node:fs";
import { argv, stdin, stdout } from "node:process";
import { text } from "node:stream/consumers";

function* codecs(module, path) {
  for (const [name, value] of Object.entries(module)) {
    if (value[Symbol.toStringTag] === "Module") {
      yield* codecs(value, `${path}.${name}`);
    } else {
      yield [value.type.name, { codec: value, path: `${path}.${name}` }];
    }
  }
}

function literal(value) {
  if (typeof value === "bigint") return `${value}n`;
  if (Buffer.isBuffer(value)) return "Buffer.alloc(0)";
  if (Array.isArray(value)) return `[${value.map(literal)}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  return `{${Object.entries(value).map(([key, inner]) => `${JSON.stringify(key)}: ${literal(inner)}`)}}`;
}

const known = new Map(codecs(await import(`${argv[2]}/generated/index.js`), "generated"));
let checks = 'import type * as generated from "./generated/index.js";\n';
for (const [number, line] of (await text(stdin)).split("\n").slice(0, -1).entries()) {
  const [name, writer, datums] = line.split("\t");
  const { codec, path } = known.get(name);
  const decode = writer === codec.schema ? (datum) => codec.decode(datum) : codec.decoderFrom(writer);
  const values = datums.split(",").map((hex) => decode(hex === "default" ? codec.encode({}) : Buffer.from(hex, "hex")));
  checks += `export const values${number}: ${path}[] = ${literal(values)};\n`;
  stdout.write(`${codec.schema}\t${values.map((value) => codec.encode(value).toString("hex"))}\n`);
}
writeFileSync(`${argv[2]}/values.ts`, checks);
