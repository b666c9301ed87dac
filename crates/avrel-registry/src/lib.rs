//! A schema registry with Confluent's API, and publishing to any such registry.
//!
//! The store holds one log of changes. Every node folds that log into memory and answers from there;
//! a write takes the store's lock, catches up, decides, and appends. So the rules are written once,
//! no node is a leader, and the log is also the history of who did what.
//!
//! ```
//! use avrel_client::registry::{Client, api::SchemaBody};
//! use avrel_registry::{Registry, server};
//!
//! let server = server::start(Registry::in_memory(), server::Options::new("127.0.0.1:0".parse()?))?;
//! let client = Client::new(&server.url())?;
//! assert_eq!(client.register("a-value", &SchemaBody::avro(r#""string""#, vec![]))?.id, Some(1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod access;
mod api;
mod change;
mod content;
mod credentials;
mod errors;
pub mod publish;
mod registry;
mod rules;
pub mod server;
mod state;
mod store;
mod ui;

pub use access::Rights;
pub use credentials::{Credentials, Secret};
pub use registry::Registry;

/// The registry could not be opened, started or set up. The text holds no secret.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);
