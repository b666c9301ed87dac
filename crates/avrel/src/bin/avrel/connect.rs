//! The flags for reaching a registry. Secrets come from the environment, which other users cannot list.

use std::path::PathBuf;
use std::time::Duration;

use avrel::client::{Client, Options};

use crate::failure::{Failure, Outcome};

#[derive(clap::Args)]
#[command(
    next_help_heading = "Registry access (credentials: AVREL_REGISTRY_USER as user:password, or AVREL_REGISTRY_TOKEN)"
)]
pub struct Access {
    /// A PEM file of the certificates to trust
    #[arg(long, value_name = "FILE", env = "AVREL_REGISTRY_CA_FILE")]
    ca_file: Option<PathBuf>,
    /// A PEM file with a client certificate and its key
    #[arg(long, value_name = "FILE", env = "AVREL_REGISTRY_IDENTITY_FILE")]
    identity_file: Option<PathBuf>,
    /// How long to wait for each answer
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
}

impl Access {
    pub fn client(&self, url: &str) -> Outcome<Client> {
        let secret = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let mut options = Options::default();
        (options.basic, options.token) = (secret("AVREL_REGISTRY_USER"), secret("AVREL_REGISTRY_TOKEN"));
        (options.ca_file, options.identity_file) = (self.ca_file.clone(), self.identity_file.clone());
        options.timeout = Duration::from_secs(self.timeout);
        Ok(Client::with_options(url, &options)?)
    }
}

#[derive(clap::Args)]
pub struct Target {
    /// The registry; several URLs of one registry take commas
    #[arg(long, value_name = "URL", env = "AVREL_REGISTRY_URL", hide_env_values = true)]
    url: Option<String>,
    #[command(flatten)]
    access: Access,
}

impl Target {
    /// `configured` is the project's own URL, if it has one.
    pub fn client(&self, configured: Option<&str>) -> Outcome<Client> {
        let url = self.url.as_deref().or(configured);
        self.access.client(url.ok_or_else(|| Failure::Usage("name the registry with --url".into()))?)
    }
}
