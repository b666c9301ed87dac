//! Writes an order to a container file in memory, and reads it back without copying its text, and serves it over RPC.

use std::time::SystemTime;

use avrel::{Reader, Typed, Writer};

use crate::schemas::shop::common::{Address, Currency, Money};
use crate::schemas::shop::orders::{OrderLine, OrderPlaced, OrderPlacedRef};

mod service;
mod schemas {
    avrel::include_types!();
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let price = Money { amount: "12.50".parse()?, currency: Currency::Eur };
    let address = Address::builder().lines(vec!["1 High Street".into()]).city("Leeds").country("GB");
    let order = OrderPlaced::builder()
        .event_id("123e4567-e89b-12d3-a456-426614174000".parse()?)
        .occurred_at(SystemTime::now().try_into()?)
        .order_id(1)
        .customer_id(7)
        .lines(vec![OrderLine::builder().sku("tea").unit_price(price.clone()).build()?])
        .total(price)
        .ship_to(address.build()?)
        .build()?;

    let mut writer = Writer::new(Vec::new(), OrderPlaced::schema())?;
    writer.encode(&order)?;
    let file = writer.finish()?;

    // With `read_as`, the file may have been written with an older or newer schema.
    let mut reader = Reader::new(file.as_slice())?.read_as(OrderPlaced::schema());
    while let Some(block) = reader.next_block()? {
        for order in block.decode::<OrderPlacedRef>() {
            let order = order?;
            println!("{}: {} to {}", order.occurred_at, order.total.amount, order.ship_to.city);
        }
    }
    service::serve_and_call(order)
}
