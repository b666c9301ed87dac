//! Values of any schema.

use std::hint::black_box;

use apache_avro::reader::datum::GenericDatumReader;
use avrel::{DatumReader, DatumWriter, Reader, Value, Writer};

use crate::race::drain;
use crate::{Dataset, Result};

pub fn run(data: &Dataset) -> Result<()> {
    let avro = data.avro.as_slice();
    data.race("decode", &[("avrel", &|_| borrowed(Reader::new(avro)?))])?;
    data.race("decode evolved", &[("avrel", &|_| borrowed(Reader::new(avro)?.read_as(&data.evolved)))])?;
    data.race(
        "decode owned",
        &[
            ("avrel", &|_| drain(Reader::new(avro)?.values())),
            ("apache-avro", &|_| drain(apache_avro::Reader::new(avro)?)),
        ],
    )?;
    if data.wants("encode") || data.wants("message") {
        let reader = Reader::new(avro)?;
        let schema = reader.schema().clone();
        let values: Vec<Value> = reader.values().collect::<std::result::Result<_, _>>()?;
        encode(data, &schema, &values)?;
        messages(data, &values)?;
    }
    Ok(())
}

fn borrowed(mut reader: Reader<&[u8]>) -> Result<usize> {
    let mut count = 0;
    while let Some(mut block) = reader.next_block()? {
        while let Some(value) = block.next_value()? {
            black_box(value);
            count += 1;
        }
    }
    Ok(count)
}

fn encode(data: &Dataset, schema: &avrel::Schema, values: &[Value]) -> Result<()> {
    let their_schema = apache_avro::Schema::parse_str(&data.schema_text)?;
    let theirs: Vec<_> =
        apache_avro::Reader::new(data.avro.as_slice())?.collect::<std::result::Result<_, _>>()?;
    data.race(
        "encode",
        &[
            ("avrel", &|out| {
                let mut writer = Writer::new(out, schema)?;
                values.iter().try_for_each(|value| writer.write(value))?;
                Ok(writer.finish().map(|_| values.len())?)
            }),
            ("apache-avro", &|out| {
                let mut writer = apache_avro::Writer::new(&their_schema, out)?;
                theirs.iter().try_for_each(|value| writer.unvalidated_append_value_ref(value).map(drop))?;
                Ok(writer.flush().map(|_| theirs.len())?)
            }),
        ],
    )
}

/// Each record in a buffer of its own, as Kafka hands them over.
fn messages(data: &Dataset, values: &[Value]) -> Result<()> {
    let (writer, mut messages) = (DatumWriter::new(&data.schema), vec![Vec::new(); values.len()]);
    values.iter().zip(&mut messages).try_for_each(|(value, out)| writer.write(value, out))?;
    let (reader, their_schema) =
        (DatumReader::new(&data.schema), apache_avro::Schema::parse_str(&data.schema_text)?);
    let theirs = GenericDatumReader::builder(&their_schema).build()?;
    data.race(
        "message decode",
        &[("avrel", &|_| drain(messages.iter().map(|message| reader.view(message))))],
    )?;
    data.race(
        "message decode owned",
        &[
            ("avrel", &|_| drain(messages.iter().map(|message| reader.value(message)))),
            ("apache-avro", &|_| {
                drain(messages.iter().map(|message| theirs.read_value(&mut message.as_slice())))
            }),
        ],
    )
}
