mod consume;
mod containers;
mod produce;

use crate::failure::Outcome;

/// Write and read Kafka topics in Confluent's framing
#[derive(clap::Subcommand)]
pub enum Command {
    Produce(Box<produce::Args>),
    Consume(Box<consume::Args>),
}

pub fn run(command: Command) -> Outcome {
    match command {
        Command::Produce(args) => produce::run(*args),
        Command::Consume(args) => consume::run(*args),
    }
}
