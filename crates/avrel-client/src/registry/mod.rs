//! A client for any registry with Confluent's API, and serializers on top of it.
//!
//! ```no_run
//! use avrel_client::registry::{Client, Deserializer, Serializer};
//!
//! let client = Client::new("http://localhost:8081")?;
//! let serializer = Serializer::register(&client, "greetings-value", &r#""string""#.parse()?)?;
//! let message = serializer.serialize("hello")?;
//!
//! let text: String = Deserializer::new(&client).deserialize(None, &message)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod api;
mod client;
mod error;
mod serializers;
mod subject;
mod transport;

pub use client::Client;
pub use error::{ApiError, Error, Result};
pub use serializers::{Deserializer, Serializer, header_name};
pub use subject::{Part, Strategy, split_context};

pub use crate::http::Options;
