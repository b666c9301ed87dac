//! Clients for the services around Avro data.

mod http;
#[cfg(feature = "kafka")]
pub mod kafka;
#[cfg(feature = "postgres")]
#[doc(hidden)]
pub mod postgres;
pub mod registry;
mod resolver;
#[cfg(feature = "rpc")]
pub mod rpc;
#[cfg(feature = "serving")]
#[doc(hidden)]
pub mod serving;
mod threads;

/// The cryptography behind all of avrel's TLS, chosen in this one place.
// rustls deprecates ring for lacking post-quantum key exchange, but the alternative is a large C build.
#[allow(deprecated)]
#[doc(hidden)]
pub fn tls_provider() -> std::sync::Arc<rustls::crypto::CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}
