use std::path::PathBuf;

use avrel::registry::{Credentials, Rights, Secret};

use crate::failure::{Failure, Outcome, note, print};

/// Add a user to a credentials file, and print their token
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  avrel registry add-user checkout --credentials users.toml --read '' --write orders-"
)]
#[command(group = clap::ArgGroup::new("rights").required(true).multiple(true))]
pub struct Args {
    /// The user's name
    name: String,
    /// The file, which is created if need be; a running registry picks up the change
    #[arg(long, value_name = "FILE")]
    credentials: PathBuf,
    /// A prefix of the subjects that they may read; '' is all of them
    #[arg(long, value_name = "PREFIX", group = "rights")]
    read: Vec<String>,
    /// A prefix of those that they may also register under
    #[arg(long, value_name = "PREFIX", group = "rights")]
    write: Vec<String>,
    /// A prefix of those that they may also delete, import and configure
    #[arg(long, value_name = "PREFIX", group = "rights")]
    admin: Vec<String>,
    /// Read a password from standard input, rather than make a token
    #[arg(long)]
    password_stdin: bool,
}

pub fn run(args: Args) -> Outcome {
    let password = args
        .password_stdin
        .then(|| std::io::stdin().lines().next().unwrap_or(Ok(String::new())))
        .transpose()?;
    if password.as_deref() == Some("") {
        return Err(Failure::Message("the password is empty".into()));
    }
    let rights = Rights { read: args.read, write: args.write, admin: args.admin };
    let token = Credentials::add_user(
        &args.credentials,
        &args.name,
        password.map_or(Secret::Generated, Secret::Password),
        &rights,
    )?;
    note(&format!(
        "Added {} to {}, which keeps only a hash of the secret",
        args.name,
        args.credentials.display()
    ));
    token.map_or(Ok(()), |token| print(&format!("{token}\n")))
}
