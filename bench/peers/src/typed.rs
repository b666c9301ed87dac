//! Rust structs: generated ones, and others through serde.

use std::collections::HashMap;
use std::hash::Hash;

use avrel::{Decode, Encode, Reader, Writer};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_avro_fast::object_container_file_encoding as fast;

use crate::race::drain;
use crate::{Dataset, Result};

mod generated {
    avrel::include_types!();
}

macro_rules! race {
    ($data:ident, $name:ident, $borrowed:ident) => {{
        let avro = $data.avro.as_slice();
        with_serde::<$name<String>>($data)?;
        with_generated::<generated::bench::$name, $name<String>>($data)?;
        $data.race(
            "generated decode borrowed",
            &[
                ("avrel", &|_| {
                    let (mut reader, mut count) = (Reader::new(avro)?, 0);
                    while let Some(block) = reader.next_block()? {
                        count += drain(block.decode::<generated::bench::$borrowed>())?;
                    }
                    Ok(count)
                }),
                ("serde_avro_fast, owned", &|_| {
                    drain(fast::Reader::from_slice(avro)?.deserialize::<$name<String>>())
                }),
                ("serde_avro_fast, borrowed", &|_| {
                    drain(fast::Reader::from_slice(avro)?.deserialize_borrowed::<$name<&str>>())
                }),
            ],
        )
    }};
}

pub fn run(data: &Dataset) -> Result<()> {
    match data.name.as_str() {
        "clicks" => race!(data, Click, ClickRef),
        "orders" => race!(data, Order, OrderRef),
        "metrics" => race!(data, Metric, MetricRef),
        _ => Ok(()),
    }
}

fn with_generated<G: for<'a> Decode<'a> + Encode, T: DeserializeOwned + Serialize>(
    data: &Dataset,
) -> Result<()> {
    let avro = data.avro.as_slice();
    data.race(
        "generated decode",
        &[
            ("avrel", &|_| drain(Reader::new(avro)?.decode::<G>())),
            ("serde_avro_fast", &|_| drain(fast::Reader::from_slice(avro)?.deserialize::<T>())),
            ("apache-avro", &|_| drain(apache_avro::Reader::new(avro)?.into_deser_iter::<T>())),
        ],
    )?;
    if !data.wants("generated encode") {
        return Ok(());
    }
    let ours: Vec<G> = Reader::new(avro)?.decode().collect::<std::result::Result<_, _>>()?;
    let theirs: Vec<T> = Reader::new(avro)?.deserialize().collect::<std::result::Result<_, _>>()?;
    let (fast_schema, apache_schema) =
        (data.schema_text.parse()?, apache_avro::Schema::parse_str(&data.schema_text)?);
    data.race(
        "generated encode",
        &[
            ("avrel", &|out| {
                let mut writer = Writer::new(out, G::schema())?;
                ours.iter().try_for_each(|row| writer.encode(row))?;
                Ok(writer.finish().map(|_| ours.len())?)
            }),
            ("serde_avro_fast", &|out| {
                Ok(fast::write_all(&fast_schema, fast::Compression::Null, out, theirs.iter())
                    .map(|_| theirs.len())?)
            }),
            ("apache-avro", &|out| {
                let mut writer = apache_avro::Writer::new(&apache_schema, out)?;
                theirs.iter().try_for_each(|row| writer.append_ser(row).map(drop))?;
                Ok(writer.flush().map(|_| theirs.len())?)
            }),
        ],
    )
}

fn with_serde<T: DeserializeOwned + Serialize>(data: &Dataset) -> Result<()> {
    let avro = data.avro.as_slice();
    data.race(
        "serde decode",
        &[
            ("avrel", &|_| drain(Reader::new(avro)?.deserialize::<T>())),
            ("serde_avro_fast", &|_| drain(fast::Reader::from_slice(avro)?.deserialize::<T>())),
        ],
    )?;
    if !data.wants("serde encode") {
        return Ok(());
    }
    let rows: Vec<T> = Reader::new(avro)?.deserialize().collect::<std::result::Result<_, _>>()?;
    let their_schema: serde_avro_fast::Schema = data.schema_text.parse()?;
    data.race(
        "serde encode",
        &[
            ("avrel", &|out| {
                let mut writer = Writer::new(out, &data.schema)?;
                rows.iter().try_for_each(|row| writer.serialize(row))?;
                Ok(writer.finish().map(|_| rows.len())?)
            }),
            ("serde_avro_fast", &|out| {
                Ok(fast::write_all(&their_schema, fast::Compression::Null, out, rows.iter())
                    .map(|_| rows.len())?)
            }),
        ],
    )
}

macro_rules! records {
    ($($name:ident { $($field:ident: $type:ty),* })*) => {
        $(#[derive(Serialize, Deserialize)] struct $name<S: Eq + Hash> { $($field: $type),* })*
    };
}

// `S` is `String` or `&str`. serde_avro_fast gives a decimal only as text.
records! {
    Click {
        event_id: i64, ts: i64, event: Event, user_id: Option<i64>, visit_id: S, url: S,
        referrer: Option<S>, title: S, user_agent: S, ip: S, country: S,
        city: Option<S>, campaign: Option<S>, query: Option<S>, screen_w: i32, screen_h: i32,
        duration_ms: i32, bytes_sent: i64, scroll_depth: f64, is_bot: bool
    }
    Order {
        order_id: S, placed_at: i64, status: Status, store_id: i32, customer: Customer<S>, items: Vec<Item<S>>,
        total: String, currency: S, attributes: HashMap<S, S>, tags: Vec<S>, note: Option<S>
    }
    Customer { id: i64, name: S, email: Option<S>, address: Address<S> }
    Address { street: S, city: S, postcode: S, country: S }
    Item { sku: S, title: S, quantity: i32, unit_price: String, discounts: Vec<Discount<S>> }
    Discount { code: S, percent: i32 }
    Metric {
        ts: i64, host: S, series_id: i64, interval_s: i32, count: i32, min: f64, max: f64, sum: f64,
        p99: Option<f64>, load: f32, samples: Vec<f64>, offsets_us: Vec<i64>, buckets: Vec<i64>
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Event {
    View,
    Click,
    Scroll,
    Search,
    AddToCart,
    Purchase,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Status {
    Placed,
    Paid,
    Shipped,
    Delivered,
    Returned,
}
