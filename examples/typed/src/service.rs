//! Both sides of a protocol, through its generated trait.

use std::assert_matches;

use avrel::rpc::{Client, Fault, ServerOptions, serve};

use crate::schemas::shop::orders::*;

struct Shop(OrderPlaced);

impl OrderService for Shop {
    fn find(&self, request: OrderServiceFindRequest) -> Result<OrderPlaced, Fault<OrderServiceFindError>> {
        match request.order_id {
            order_id if order_id == self.0.order_id => Ok(self.0.clone()),
            order_id => {
                Err(Fault::Declared(OrderServiceFindError::OrderNotFound(OrderNotFound { order_id })))
            }
        }
    }

    fn cancel(&self, request: OrderServiceCancelRequest) -> Result<(), Fault> {
        println!("cancelling order {}", request.order_id);
        Ok(())
    }
}

pub fn serve_and_call(order: OrderPlaced) -> Result<(), Box<dyn std::error::Error>> {
    let server = serve(OrderServiceServer(Shop(order.clone())), ServerOptions::new("127.0.0.1:0".parse()?))?;
    let shop = OrderServiceClient(Client::new(server.url(), OrderServiceClient::protocol())?);
    assert_eq!(shop.find(OrderServiceFindRequest { order_id: order.order_id })?, order);
    assert_matches!(shop.find(OrderServiceFindRequest { order_id: 0 }), Err(Fault::Declared(_)));
    Ok(shop.cancel(OrderServiceCancelRequest::builder().order_id(order.order_id).build()?)?)
}
