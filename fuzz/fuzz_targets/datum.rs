//! Any bytes, under the schemas that their first two pick, are read or refused by every decoder alike.
#![no_main]

use std::sync::LazyLock;

use avrel::codec::json::{Encoding, FromJson, ToJson};
use avrel::schema::Limits;
use avrel::{DatumReader, Schema};
use avrel_testkit::{Flavour, random_schema};

const LIMITS: Limits = Limits { max_empty_items: 1_000, ..Limits::DEFAULT };
static SCHEMAS: LazyLock<Vec<Schema>> = LazyLock::new(|| {
    (0..256).map(|seed| random_schema(seed, Flavour::Awkward).to_string().parse().unwrap()).collect()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [writer, reader, datum @ ..] = bytes else { return };
    let [writer, reader] = [writer, reader].map(|at| &SCHEMAS[usize::from(*at)]);
    let (datums, mut rewritten) = (DatumReader::resolving(writer, reader).with_limits(LIMITS), Vec::new());
    let is_valid = datums.resolve(datum, &mut rewritten).is_ok();
    assert_eq!(datums.value(datum).is_ok(), is_valid);
    _ = (
        datums.compare(datum, datum),
        datums.deserialize::<avrel_testkit::Json>(datum),
        ToJson::new(&datums, Encoding::Plain).decode(datum),
    );
    if is_valid {
        let text = ToJson::new(&datums, Encoding::Avro).decode(datum).unwrap();
        let again = FromJson::new(reader, Encoding::Avro).encode(&text).unwrap();
        assert_eq!(ToJson::new(&DatumReader::new(reader), Encoding::Avro).decode(&again).unwrap(), text);
    }
});
