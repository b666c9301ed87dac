//! Avro RPC over HTTP. `avrel gen rust` gives a typed trait for both sides.
//!
//! ```
//! use avrel_client::rpc::{Client, Examples, ServerOptions, Service, serve};
//! use avrel_schema::Protocol;
//!
//! let protocol = Protocol::parse(r#"{"protocol": "Clock", "messages": {"hour": {"request": [], "response": "int"}}}"#)?;
//! let mut examples = Examples::new(&protocol, 0);
//! examples.add(&br#"{"message": "hour", "response": 3}"#[..])?;
//! let server = serve(examples, ServerOptions::new("127.0.0.1:0".parse()?))?;
//! assert_eq!(Client::new(server.url(), &protocol)?.call("hour", &[])?, [6]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod client;
mod examples;
mod peer;
mod server;
mod wire;

pub use avrel_codec::typed::{Fault, Service, Thrown};
pub use client::Client;
pub use examples::Examples;
pub use server::{ServerOptions, serve};

pub use crate::http::Options;
pub use crate::serving::Listener as Server;

const CONTENT_TYPE: &str = "avro/binary";
