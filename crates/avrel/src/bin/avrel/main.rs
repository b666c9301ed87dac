//! The `avrel` command line. Each command parses its flags, calls the library and prints.

mod commands;
mod failure;
mod findings;
mod sources;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::commands::{build, check, completions, idl, init, schema};
use crate::failure::Outcome;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The whole Apache Avro workflow in one tool.
#[derive(Parser)]
#[command(
    name = "avrel",
    version,
    after_help = "Exit status: 0 success, 1 a finding or bad input, 2 bad usage."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Args),
    Build(build::Args),
    Check(check::Args),
    Idl(idl::Args),
    #[command(subcommand)]
    Schema(schema::Command),
    Completions(completions::Args),
}

fn main() -> ExitCode {
    match run(Cli::parse().command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}

fn run(command: Command) -> Outcome {
    match command {
        Command::Init(args) => init::run(args),
        Command::Build(args) => build::run(args),
        Command::Check(args) => check::run(args),
        Command::Idl(args) => idl::run(args),
        Command::Schema(command) => schema::run(command),
        Command::Completions(args) => completions::run(args),
    }
}
