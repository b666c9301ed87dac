mod add_user;
mod copy;
mod publish;
mod serve;

use crate::failure::Outcome;

/// Run a schema registry, or publish to and copy any Confluent-compatible one
#[derive(clap::Subcommand)]
pub enum Command {
    Serve(serve::Args),
    AddUser(add_user::Args),
    /// Show what publishing the project would change, and whether it would succeed
    #[command(
        after_help = "Example:\n  avrel registry plan --url http://localhost:8081 --strategy topic --topic orders=shop.Order"
    )]
    Plan(publish::Args),
    /// Register the project's new schemas, if all of them can be
    #[command(
        after_help = "Example:\n  avrel registry apply schemas --url http://localhost:8081 --strategy record"
    )]
    Apply(publish::Args),
    Pull(copy::Pull),
    Export(copy::Export),
    Import(copy::Import),
}

pub fn run(command: Command) -> Outcome {
    match command {
        Command::Serve(args) => serve::run(args),
        Command::AddUser(args) => add_user::run(args),
        Command::Plan(args) => publish::plan(&args).map(drop),
        Command::Apply(args) => publish::apply(&args),
        Command::Pull(args) => copy::pull(args),
        Command::Export(args) => copy::export(args),
        Command::Import(args) => copy::import(args),
    }
}
