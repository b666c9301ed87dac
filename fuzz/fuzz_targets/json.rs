//! Any text, under the schema that its first byte picks, is refused or gives datums that go round unchanged.
#![no_main]

use std::sync::LazyLock;

use avrel::DatumReader;
use avrel::codec::json::{Encoding, FromJson, ToJson};
use avrel_testkit::{Flavour, random_schema};

static CODECS: LazyLock<Vec<(FromJson, ToJson)>> = LazyLock::new(|| {
    let both = |seed: u64| {
        let schema = random_schema(seed, Flavour::Awkward).to_string().parse().unwrap();
        let encoding = if seed.is_multiple_of(5) { Encoding::Avro } else { Encoding::Plain };
        (
            FromJson::new(&schema, encoding).drop_unknown(seed.is_multiple_of(3)),
            ToJson::new(&DatumReader::new(&schema), encoding),
        )
    };
    (0..256).map(both).collect()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [first, text @ ..] = bytes else { return };
    let (from_json, to_json) = &CODECS[usize::from(*first)];
    let mut stream = from_json.stream(text);
    let mut check = |datum: &[u8]| {
        assert_eq!(from_json.encode(&to_json.decode(datum).unwrap()).unwrap(), datum);
        Ok(())
    };
    while let Ok(true) = stream.next_batch(&mut check) {}
});
