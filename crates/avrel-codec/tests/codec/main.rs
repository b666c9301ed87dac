//! Data in every form.

mod binary;
mod containers;
mod conversions;
mod json;
mod logical;
mod properties;
mod resolution;
mod serde_types;
mod values;

use avrel_codec::container::{Header, Writer};
use avrel_codec::json::{Encoding, FromJson, ToJson};
use avrel_codec::{DatumReader, Result};
use avrel_schema::Schema;
use avrel_testkit::Json;

fn parse(schema: impl Into<Json>) -> Schema {
    Schema::parse(&schema.into().to_string()).unwrap()
}

fn encode(schema: &Schema, encoding: Encoding, text: &str) -> Result<Vec<u8>> {
    FromJson::new(schema, encoding).encode(text)
}

fn decode(schema: &Schema, encoding: Encoding, bytes: &[u8]) -> Result<String> {
    ToJson::new(&DatumReader::new(schema), encoding).decode(bytes)
}

/// Checks that plain JSON and these bytes turn into each other.
#[track_caller]
fn both_ways(schema: &Schema, text: &str, hex: &str) {
    assert_eq!(encode(schema, Encoding::Plain, text).unwrap(), avrel_testkit::bytes(hex), "{text}");
    assert_eq!(decode(schema, Encoding::Plain, &avrel_testkit::bytes(hex)).unwrap(), text);
}

#[track_caller]
fn fails_with<T: std::fmt::Debug>(result: Result<T>, message: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(message), "{error}");
}

/// A file of the longs from 0, in blocks of these sizes.
fn file_of_longs(header: &Header, blocks: &[i64]) -> Vec<u8> {
    let (mut writer, mut numbers) = (Writer::with_header(Vec::new(), header).unwrap(), 0_i64..);
    for &len in blocks {
        numbers.by_ref().take(len as usize).for_each(|number| writer.serialize(&number).unwrap());
        writer.flush().unwrap();
    }
    writer.finish().unwrap()
}
