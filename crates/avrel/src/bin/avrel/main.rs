//! The `avrel` command line. Each command parses its flags, calls the library and prints.

mod against;
mod commands;
mod connect;
mod data;
mod failure;
mod files;
mod findings;
mod inputs;
mod messages;
mod serving;
mod sources;
mod tables;
mod topics;

use std::process::ExitCode;

use avrel::schema::Limits;
use clap::{Parser, Subcommand};

use crate::commands::*;
use crate::failure::{Failure, Outcome};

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
    Fmt(fmt::Args),
    Preprocess(Box<preprocess::Args>),
    Idl(idl::Args),
    #[command(subcommand)]
    Schema(schema::Command),
    Compat(compat::Args),
    Breaking(Box<breaking::Args>),
    Diff(Box<breaking::DiffArgs>),
    #[command(subcommand)]
    Gen(generate::Command),
    Doc(doc::Args),
    Cat(cat::Args),
    Convert(convert::Args),
    Encode(encode::Args),
    Decode(decode::Args),
    Info(info::Args),
    Count(count::Args),
    Validate(validate::Args),
    Concat(concat::Args),
    Repair(repair::Args),
    Random(random::Args),
    Infer(infer::Args),
    Extract(extract::Args),
    Flatten(Box<flatten::Args>),
    #[command(subcommand)]
    Registry(registry::Command),
    #[command(subcommand)]
    Kafka(kafka::Command),
    #[command(subcommand)]
    Rpc(rpc::Command),
    Completions(completions::Args),
}

fn main() -> ExitCode {
    // Huge pages speed up bulk work, but only add megabytes to a server. Parsing the flags would already take some.
    #[cfg(target_os = "linux")]
    if std::env::args_os().nth(2).is_some_and(|word| word == "serve") {
        let _ = rustix::thread::disable_transparent_huge_pages(true);
    }
    // Two commands take the flags of the tools that they replace, which clap cannot express.
    let respell = match std::env::args_os().nth(1).as_ref().and_then(|name| name.to_str()) {
        Some("preprocess") => preprocess::long_form,
        Some("extract") => extract::long_form,
        _ => std::convert::identity,
    };
    let command = Cli::parse_from(std::env::args_os().map(respell)).command;
    // The main thread's stack cannot be sized, and is too small for the highest `--max-depth`.
    let stack = Limits { max_depth: data::HIGHEST_DEPTH, ..Limits::DEFAULT }.stack_bytes();
    match std::thread::Builder::new().stack_size(stack).spawn(|| run(command)).map(|thread| thread.join()) {
        Ok(Ok(Ok(()))) => ExitCode::SUCCESS,
        Ok(Ok(Err(failure))) => failure.report(),
        Ok(Err(panic)) => std::panic::resume_unwind(panic),
        Err(error) => Failure::from(error).report(),
    }
}

fn run(command: Command) -> Outcome {
    match command {
        Command::Init(args) => init::run(args),
        Command::Build(args) => build::run(args),
        Command::Gen(command) => generate::run(command),
        Command::Check(args) => check::run(args),
        Command::Fmt(args) => fmt::run(args),
        Command::Preprocess(args) => preprocess::run(*args),
        Command::Idl(args) => idl::run(args),
        Command::Schema(command) => schema::run(command),
        Command::Compat(args) => compat::run(args),
        Command::Breaking(args) => breaking::run(*args),
        Command::Diff(args) => breaking::diff(*args),
        Command::Doc(args) => doc::run(args),
        Command::Cat(args) => cat::run(args),
        Command::Convert(args) => convert::run(args),
        Command::Encode(args) => encode::run(args),
        Command::Decode(args) => decode::run(args),
        Command::Info(args) => info::run(args),
        Command::Count(args) => count::run(args),
        Command::Validate(args) => validate::run(args),
        Command::Concat(args) => concat::run(args),
        Command::Repair(args) => repair::run(args),
        Command::Random(args) => random::run(args),
        Command::Infer(args) => infer::run(args),
        Command::Extract(args) => extract::run(args),
        Command::Flatten(args) => flatten::run(*args),
        Command::Registry(command) => registry::run(command),
        Command::Kafka(command) => kafka::run(command),
        Command::Rpc(command) => rpc::run(command),
        Command::Completions(args) => completions::run(args),
    }
}

#[test]
fn every_command_has_an_example_and_every_flag_a_description() {
    let mut pending = vec![<Cli as clap::CommandFactory>::command()];
    while let Some(command) = pending.pop() {
        let has_example = command.get_after_help().is_some_and(|it| it.to_string().contains("Example"));
        assert!(has_example || command.has_subcommands(), "{command}");
        for flag in command.get_arguments().filter(|it| !it.is_hide_set()) {
            assert!(
                flag.get_help().is_some_and(|it| !it.to_string().starts_with('[')),
                "{command} {}",
                flag.get_id()
            );
        }
        pending.extend(command.get_subcommands().cloned());
    }
}
