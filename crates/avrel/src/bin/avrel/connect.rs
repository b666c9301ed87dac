//! The flags for reaching a registry. Secrets come from the environment, which other users cannot list.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use avrel::client::{Client, Options, Strategy};
use avrel::compiler::Config;
use avrel::publishing::Naming;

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
    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout)
    }

    pub fn client(&self, url: &str) -> Outcome<Client> {
        let secret = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let mut options = Options::default();
        (options.basic, options.token) = (secret("AVREL_REGISTRY_USER"), secret("AVREL_REGISTRY_TOKEN"));
        (options.ca_file, options.identity_file) = (self.ca_file.clone(), self.identity_file.clone());
        options.timeout = self.timeout();
        Ok(Client::with_options(url, &options)?)
    }
}

#[derive(clap::Args)]
pub struct Target {
    /// The registry; several URLs of one registry take commas
    #[arg(
        long,
        visible_alias = "registry",
        value_name = "URL",
        env = "AVREL_REGISTRY_URL",
        hide_env_values = true
    )]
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

#[derive(clap::Args)]
pub struct NamingArgs {
    /// How subjects are named: topic, record or topic-record [default: as in avrel.toml]
    #[arg(long)]
    strategy: Option<Strategy>,
    /// A type that a topic's values have; may be repeated [default: the topics in avrel.toml]
    #[arg(long, value_name = "NAME=TYPE")]
    topic: Vec<String>,
}

impl NamingArgs {
    pub fn naming(&self, config: Option<&Config>) -> Outcome<Naming> {
        let naming = self.as_given(config)?;
        if naming.strategy.is_none() && naming.subjects.is_empty() {
            return Err(Failure::Usage("say how subjects are named: --strategy topic, record or topic-record, or `strategy` under [registry] in avrel.toml".into()));
        }
        Ok(naming)
    }

    /// It may have no strategy.
    pub fn as_given(&self, config: Option<&Config>) -> Outcome<Naming> {
        let mut naming = config.map(Naming::of).transpose()?.unwrap_or_default();
        naming.strategy = self.strategy.or(naming.strategy);
        if !self.topic.is_empty() {
            naming.topics.clear();
        }
        for pair in &self.topic {
            let (topic, ty) =
                pair.split_once('=').ok_or_else(|| Failure::Usage("--topic takes NAME=TYPE".into()))?;
            naming.topics.entry(topic.into()).or_default().value.push(ty.into());
        }
        Ok(naming)
    }
}

pub fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let addresses =
        text.to_socket_addrs().ok().and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    addresses.ok_or("expected a host and a port, such as 127.0.0.1:8081")
}
