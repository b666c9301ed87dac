use avrel_codec::container::{Codec, Header, Reader, Writer, repair};
use avrel_codec::convert::{Conversion, Format};
use avrel_codec::json::Encoding::{Avro, Plain};
use avrel_codec::json::{FromJson, ToJson};
use avrel_codec::{DatumReader, DatumWriter, Random};
use avrel_schema::{Limits, Plan, Schema};
use avrel_testkit::*;
use fastrand::Rng;

use crate::{fails_with, parse};

fn data(schema: &Schema, seed: u64, count: usize) -> Vec<Vec<u8>> {
    let (mut random, mut data) = (Random::new(schema, seed).unwrap(), vec![Vec::new(); count]);
    data.iter_mut().for_each(|datum| random.write(datum).unwrap());
    data
}

#[track_caller]
fn round_trip_json(schema: &Schema, data: &[Vec<u8>]) {
    for encoding in [Plain, Avro] {
        let (to_json, from_json) =
            (ToJson::new(&DatumReader::new(schema), encoding), FromJson::new(schema, encoding));
        for datum in data {
            let text = to_json.decode(datum).unwrap();
            serde_json::from_str::<serde::de::IgnoredAny>(&text).unwrap();
            assert_eq!(
                from_json.encode(&text).as_ref().map_err(ToString::to_string),
                Ok(datum),
                "{schema}\n{text}"
            );
        }
    }
}

#[test]
fn json_and_values_keep_every_value_and_branch() {
    for seed in 0..1000 {
        let schema = parse(random_schema(seed, Flavour::Awkward));
        let data = data(&schema, seed, 10);
        round_trip_json(&schema, &data);
        for (datum, writer) in
            data.iter().zip([schema.clone(), schema.to_string().parse().unwrap()].iter().cycle())
        {
            let mut again = Vec::new();
            DatumWriter::new(writer)
                .write(&DatumReader::new(&schema).value(datum).unwrap(), &mut again)
                .unwrap();
            assert_eq!(&again, datum, "seed {seed}");
        }
    }
}

#[test]
fn plain_json_keeps_the_branch_in_crowded_unions() {
    let fixed_as = |name, size, logical| with(fixed(name, size), "logicalType", logical);
    let choices = [
        vec![json!("null")],
        vec![json!("int"), logical("int", "date"), logical("int", "time-millis")],
        vec![json!("long"), logical("long", "time-micros"), logical("long", "timestamp-nanos")],
        vec![json!("float")],
        vec![json!("double")],
        vec![json!("bytes"), decimal(30, 0), decimal(4, 2), logical("bytes", "big-decimal")],
        vec![json!("string"), logical("string", "uuid")],
        vec![
            fixed("F", 3),
            fixed_as("F", 16, "uuid"),
            fixed_as("F", 12, "duration"),
            with(fixed_as("F", 4, "decimal"), "precision", 9),
        ],
        vec![enumeration("E", &["NaN", "AAAA", "P1D"])],
        vec![enumeration("G", &["AAAA"]), enumeration("G", &["B"])],
        vec![map("int")],
        vec![record("A", &[field("x", "int")]), record("A", &[field("float", "float")]), record("A", &[])],
        vec![
            record("B", &[field("x", "long")]),
            record("B", &[field("x", "int"), field("y", json!(["null", "int"]))]),
        ],
    ];
    for seed in 0..3000 {
        let mut rng = Rng::with_seed(seed);
        let share = rng.u8(2..6);
        let mut branches: Vec<Json> =
            choices.iter().flat_map(|it| rng.choice(it).cloned().filter(|_| rng.u8(..share) == 0)).collect();
        branches.push(json!("boolean"));
        rng.shuffle(&mut branches);
        let schema = parse(branches.clone());
        let mut data = data(&schema, seed, 20);
        // The values that random data never has, and that are written differently.
        for (at, branch) in branches.iter().enumerate() {
            let special = match branch.get("type").unwrap_or(branch).as_str().unwrap() {
                "int" => "ffffffff0f",
                "float" => "0000c07f",
                "double" => "000000000000f0ff",
                "map" => "02 0a666c6f6174 02 00",
                _ => continue,
            };
            data.push([vec![2 * at as u8], bytes(special)].concat());
        }
        round_trip_json(&schema, &data);
    }
}

/// Makes a change that may or may not be compatible.
fn evolve(schema: &mut Json, rng: &mut Rng) {
    match schema {
        Json::String(name)
            if rng.u8(..6) == 0 && ["int", "long", "float", "string", "null"].contains(&name.as_str()) =>
        {
            *schema = rng
                .choice([json!("long"), json!("double"), json!("bytes"), json!(["double", "null", "string"])])
                .unwrap();
        }
        Json::Array(branches) => {
            branches.iter_mut().for_each(|branch| evolve(branch, rng));
            if rng.u8(..4) == 0 {
                branches.reverse();
            }
        }
        Json::Object(object) => {
            for (key, value) in object {
                match (key.as_str(), value) {
                    ("items" | "values", inner) => evolve(inner, rng),
                    ("symbols", Json::Array(symbols)) if rng.bool() => {
                        drop(symbols.remove(symbols.len() - 1))
                    }
                    ("fields", Json::Array(fields)) => {
                        fields.iter_mut().for_each(|field| evolve(&mut field["type"], rng));
                        fields.retain(|_| rng.u8(..8) > 0);
                        fields.extend(
                            rng.bool().then(|| with(field("added", array("int")), "default", json!([1]))),
                        );
                        if rng.bool() {
                            rng.shuffle(fields);
                        }
                    }
                    _ => {}
                }
            }
        }
        _ => {}
    }
}

#[test]
fn a_compatible_pair_always_decodes_and_every_decoder_agrees() {
    let mut compatible = 0;
    for seed in 0..3000 {
        let mut source = random_schema(seed, Flavour::Portable);
        let writer = parse(source.clone());
        evolve(&mut source, &mut Rng::with_seed(seed));
        let Ok(reader) = Schema::parse(&source.to_string()) else { continue };
        let is_compatible = Plan::new(&writer, &reader).problems().is_empty();
        compatible += usize::from(is_compatible && reader != writer);
        let (resolving, plain) = (DatumReader::resolving(&writer, &reader), DatumReader::new(&reader));
        for datum in data(&writer, seed, 5) {
            let mut rewritten = Vec::new();
            if let Err(error) = resolving.resolve(&datum, &mut rewritten) {
                assert!(!is_compatible || error.message().contains("UTF-8"), "seed {seed}: {error}");
                continue;
            }
            assert!(!resolving.plan().is_identity() || rewritten == datum, "seed {seed}");
            assert_eq!(resolving.value(&datum).unwrap(), plain.value(&rewritten).unwrap(), "seed {seed}");
            assert_eq!(
                ToJson::new(&resolving, Avro).decode(&datum).unwrap(),
                ToJson::new(&plain, Avro).decode(&rewritten).unwrap()
            );
            assert_eq!(
                resolving.deserialize::<Json>(&datum).ok(),
                plain.deserialize::<Json>(&rewritten).ok(),
                "seed {seed}"
            );
        }
    }
    assert!(compatible > 300, "only {compatible} pairs were compatible");
}

#[test]
fn mutated_input_is_read_or_refused_by_every_decoder_alike() {
    let mut rng = Rng::with_seed(1);
    for seed in 0..500 {
        let schema = parse(random_schema(seed, Flavour::Awkward));
        let reader =
            DatumReader::new(&schema).with_limits(Limits { max_empty_items: 1000, ..Limits::DEFAULT });
        let (to_json, from_json) = (ToJson::new(&reader, Plain), FromJson::new(&schema, Plain));
        for datum in data(&schema, seed, 20) {
            let mutated = mutate(&datum, &mut rng);
            let is_valid = reader.validate(&mutated).is_ok();
            assert_eq!(reader.value(&mutated).is_ok(), is_valid);
            assert_eq!(reader.deserialize::<serde::de::IgnoredAny>(&mutated).is_ok(), is_valid);
            assert!(
                is_valid
                    || (to_json.decode(&mutated).is_err() && reader.deserialize::<Json>(&mutated).is_err())
            );
            let text = mutate(to_json.decode(&datum).unwrap().as_bytes(), &mut rng);
            if let Ok(encoded) = from_json.encode(&String::from_utf8_lossy(&text)) {
                reader.validate(&encoded).unwrap();
            }
        }
    }
}

#[test]
fn whatever_repair_saves_from_a_mutated_file_is_readable() {
    let (mut rng, limits) = (Rng::with_seed(1), Limits { max_empty_items: 10_000, ..Limits::DEFAULT });
    let mut repairs = 0;
    for seed in 0..300 {
        let schema = parse(random_schema(seed, Flavour::Portable));
        let mut header = Header::new(&schema).with_codec(Codec::ALL[seed as usize % 6]);
        header.sync = *b"0123456789abcdef";
        let mut writer = Writer::with_header(Vec::new(), &header).unwrap();
        data(&schema, seed, 12)
            .iter()
            .for_each(|datum| writer.write_datum(datum).and_then(|()| writer.flush()).unwrap());
        let file = writer.finish().unwrap();
        for _ in 0..5 {
            let mut saved = Vec::new();
            if let Ok(repaired) = repair(std::io::Cursor::new(mutate(&file, &mut rng)), &mut saved, limits) {
                let count = Conversion::new(Vec::new(), Format::nothing())
                    .add_container(Reader::new(&saved[..]).unwrap());
                assert_eq!(count.unwrap(), repaired.records);
                repairs += 1;
            }
        }
    }
    assert!(repairs > 300, "{repairs}");
}

#[test]
fn random_data_ends_for_any_schema_that_has_values() {
    let tree = record("Tree", &["a", "b", "c", "d"].map(|name| field(name, json!(["Tree", array("Tree")]))));
    assert!(data(&parse(tree), 1, 20).iter().all(|datum| datum.len() < 20_000));
    fails_with(Random::new(&parse(record("Loop", &[field("next", "Loop")])), 1), "has no values");
    assert_eq!(data(&parse(json!([enumeration("Never", &[]), "null"])), 1, 3), [[2]; 3]);
}
