//! Avro to JSON and back. The peers are pipelines that build no values either.

use avrel::Reader;
use avrel::codec::container::Header;
use avrel::codec::convert::{Conversion, Format};
use avrel::codec::json::{Encoding, FromJson};
use serde::de::{DeserializeSeed, Deserializer, Error};
use serde_avro_fast::object_container_file_encoding as fast;
use serde_json::Value;

use crate::{Dataset, Result};

pub fn run(data: &Dataset) -> Result<()> {
    data.race(
        "to json",
        &[
            ("avrel", &|out| {
                let mut conversion = Conversion::new(out, Format::json_lines(Encoding::Plain));
                Ok(conversion.add_container(Reader::new(data.avro.as_slice())?)? as usize)
            }),
            ("serde_avro_fast into serde_json", &|out| {
                let (mut reader, mut count) = (fast::Reader::from_slice(&data.avro)?, 0);
                while reader.deserialize_seed_next(JsonLine(out))?.is_some() {
                    count += 1;
                }
                Ok(count)
            }),
        ],
    )?;
    from_json(data, "from json", &data.jsonl)?;
    if data.wants("from json shuffled") {
        let mut rng = fastrand::Rng::with_seed(1);
        let lines =
            data.jsonl.lines().map(|line| Ok(shuffled(&serde_json::from_str(line)?, &mut rng) + "\n"));
        from_json(data, "from json shuffled", &lines.collect::<Result<String>>()?)?;
    }
    Ok(())
}

fn from_json(data: &Dataset, job: &str, text: &str) -> Result<()> {
    let their_schema: serde_avro_fast::Schema = data.schema_text.parse()?;
    data.race(
        job,
        &[
            ("avrel", &|out| {
                let mut conversion = Conversion::new(out, Format::container(Header::new(&data.schema)));
                Ok(conversion.add_json(text.as_bytes(), &FromJson::new(&data.schema, Encoding::Plain))?
                    as usize)
            }),
            ("sonic-rs into serde_avro_fast", &|out| {
                let mut config = serde_avro_fast::ser::SerializerConfig::new(&their_schema);
                let (mut writer, mut count) = (fast::WriterBuilder::new(&mut config).build(out)?, 0);
                for line in text.lines() {
                    writer.serialize(serde_transcode::Transcoder::new(
                        &mut sonic_rs::Deserializer::from_str(line),
                    ))?;
                    count += 1;
                }
                Ok(writer.into_inner().map(|_| count)?)
            }),
        ],
    )
}

/// The keys of every object in a new order, with a space after each comma and colon.
fn shuffled(value: &Value, rng: &mut fastrand::Rng) -> String {
    match value {
        Value::Array(items) => {
            format!("[{}]", items.iter().map(|item| shuffled(item, rng)).collect::<Vec<_>>().join(", "))
        }
        Value::Object(object) => {
            let mut members: Vec<String> = object
                .iter()
                .map(|(key, value)| format!("{}: {}", Value::from(&**key), shuffled(value, rng)))
                .collect();
            rng.shuffle(&mut members);
            format!("{{{}}}", members.join(", "))
        }
        scalar => scalar.to_string(),
    }
}

struct JsonLine<'o>(&'o mut Vec<u8>);

impl<'de> DeserializeSeed<'de> for JsonLine<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, record: D) -> std::result::Result<(), D::Error> {
        serde_transcode::transcode(record, &mut serde_json::Serializer::new(&mut *self.0))
            .map_err(D::Error::custom)?;
        self.0.push(b'\n');
        Ok(())
    }
}
