//! Reads datums into generated types, owned and borrowed, and writes them back. `types.rs` lists the types.

use std::collections::HashMap;

use avrel::{DatumReader, DatumWriter, Encode, Schema, Typed};

/// Decodes a datum and encodes it again.
type Copier = fn(&DatumReader, &[u8]) -> Vec<u8>;
type Entry = (&'static str, (&'static Schema, Copier));

fn encode<T: Encode>(value: &T) -> Vec<u8> {
    let mut out = Vec::new();
    DatumWriter::new(T::schema()).encode(value, &mut out).unwrap();
    out
}

macro_rules! entry {
    ($owned:ty $(, $borrowed:ty)?) => {{
        let copier: Copier = |reader, datum| {
            let value: $owned = reader.decode(datum, &mut Vec::new()).unwrap();
            $(
                let mut scratch = Vec::new();
                let borrowed: $borrowed = reader.decode(datum, &mut scratch).unwrap();
                let again = encode(&borrowed);
                assert_eq!(borrowed.into_owned(), value);
                assert_eq!(DatumReader::new(<$owned>::schema()).decode::<$owned>(&again, &mut scratch).unwrap(), value);
            )?
            encode(&value)
        };
        (<$owned>::schema().root().label(), (<$owned>::schema(), copier))
    }};
}

include!(concat!(env!("GENERATED"), "/types.rs"));

fn main() {
    let types: HashMap<_, _> = types(&std::env::args().nth(1).unwrap()).into_iter().collect();
    for line in std::io::stdin().lines() {
        let line = line.unwrap();
        let [name, writer, datums] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let (schema, copier) = types[name];
        let reader = DatumReader::resolving(&writer.parse().unwrap(), schema);
        let copy = |hex: &str| {
            let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
            let copy = match hex {
                "default" => defaults(),
                _ => copier(&reader, &(0..hex.len()).step_by(2).map(byte).collect::<Vec<_>>()),
            };
            copy.iter().map(|byte| format!("{byte:02x}")).collect::<String>()
        };
        println!("{schema}\t{}", datums.split(',').map(copy).collect::<Vec<_>>().join(","));
    }
}

fn defaults() -> Vec<u8> {
    use pitfalls::shapes::{Defaults, Node};

    let missing = Node::builder().label("a").kids(vec![]).build().unwrap_err();
    assert_eq!(missing.path(), "next");
    let next: Option<Box<Node>> = None;
    assert!(Node::builder().label("a").kids(vec![]).next(next).build().is_ok());
    assert_eq!(Defaults::builder().build().unwrap(), Defaults::default());
    encode(&Defaults::default())
}
