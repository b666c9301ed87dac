//! The flags for reaching a registry. Secrets come from the environment, which other users cannot list.

use std::path::{Path, PathBuf};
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
    /// How long to wait for each answer of a registry or broker
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
}

impl Access {
    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout)
    }

    pub fn client(&self, url: &str) -> Outcome<Client> {
        let mut options = Options::default();
        (options.basic, options.token) = (variable("AVREL_REGISTRY_USER"), variable("AVREL_REGISTRY_TOKEN"));
        (options.ca_file, options.identity_file) = (self.ca_file.clone(), self.identity_file.clone());
        options.timeout = self.timeout();
        Ok(Client::with_options(url, &options)?)
    }
}

#[derive(clap::Args)]
pub struct RegistryArgs {
    /// The registry; several URLs of one take commas [default: AVREL_REGISTRY_URL, or as in avrel.toml]
    #[arg(long, visible_alias = "url", value_name = "URL")]
    registry: Option<String>,
    #[command(flatten)]
    pub access: Access,
}

impl RegistryArgs {
    pub fn is_given(&self) -> bool {
        self.registry.is_some()
    }

    /// The project is the one around the current folder.
    pub fn find(&self) -> Outcome<Option<Client>> {
        self.find_with(|| Ok(Config::find(Path::new("."))?.and_then(|config| config.registry.url)))
    }

    pub fn client(&self) -> Outcome<Client> {
        self.find()?.ok_or_else(no_registry)
    }

    /// `configured` is the project's own URL, if it has one.
    pub fn client_for(&self, configured: Option<String>) -> Outcome<Client> {
        self.find_with(|| Ok(configured))?.ok_or_else(no_registry)
    }

    fn find_with(&self, configured: impl FnOnce() -> Outcome<Option<String>>) -> Outcome<Option<Client>> {
        let url = self.registry.clone().or_else(|| variable("AVREL_REGISTRY_URL"));
        url.map_or_else(configured, |url| Ok(Some(url)))?.map(|url| self.access.client(&url)).transpose()
    }
}

pub fn no_registry() -> Failure {
    Failure::Usage("name the registry with --registry URL".into())
}

pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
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
