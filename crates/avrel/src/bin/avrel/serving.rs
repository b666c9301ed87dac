//! The flags that servers share.

use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;

use avrel::schema::limits::MAX_REQUEST_BYTES;

#[derive(clap::Args)]
pub struct RequestArgs {
    /// The largest body of a request, such as 16MiB
    #[arg(long, value_name = "SIZE", default_value_t = MAX_REQUEST_BYTES, value_parser = crate::data::size)]
    max_request_bytes: usize,
    /// How long a slow or idle client may hold a connection
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    client_timeout: u64,
}

impl RequestArgs {
    pub fn size_and_time(&self) -> (usize, Duration) {
        (self.max_request_bytes, Duration::from_secs(self.client_timeout))
    }
}

pub fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let addresses =
        text.to_socket_addrs().ok().and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    addresses.ok_or("expected a host and a port, such as 127.0.0.1:8081")
}
