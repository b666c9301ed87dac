//! Rust structs, through serde.

use std::collections::HashMap;

use avrel::{Reader, Writer};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_avro_fast::object_container_file_encoding as fast;

use crate::race::drain;
use crate::{Dataset, Result};

pub fn run(data: &Dataset) -> Result<()> {
    match data.name.as_str() {
        "clicks" => with_serde::<Click>(data),
        "orders" => with_serde::<Order>(data),
        "metrics" => with_serde::<Metric>(data),
        _ => Ok(()),
    }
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
        $(#[derive(Serialize, Deserialize)] struct $name { $($field: $type),* })*
    };
}

records! {
    Click {
        event_id: i64, ts: i64, event: Event, user_id: Option<i64>, visit_id: String, url: String,
        referrer: Option<String>, title: String, user_agent: String, ip: String, country: String,
        city: Option<String>, campaign: Option<String>, query: Option<String>, screen_w: i32, screen_h: i32,
        duration_ms: i32, bytes_sent: i64, scroll_depth: f64, is_bot: bool
    }
    Order {
        order_id: String, placed_at: i64, status: Status, store_id: i32, customer: Customer, items: Vec<Item>,
        total: String, currency: String, attributes: HashMap<String, String>, tags: Vec<String>, note: Option<String>
    }
    Customer { id: i64, name: String, email: Option<String>, address: Address }
    Address { street: String, city: String, postcode: String, country: String }
    Item { sku: String, title: String, quantity: i32, unit_price: String, discounts: Vec<Discount> }
    Discount { code: String, percent: i32 }
    Metric {
        ts: i64, host: String, series_id: i64, interval_s: i32, count: i32, min: f64, max: f64, sum: f64,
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
