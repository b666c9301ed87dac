use std::path::PathBuf;

use avrel::compiler::Contents;
use clap::{Subcommand, ValueEnum};

use crate::failure::{Outcome, print};
use crate::sources::{Include, only_schema};

/// Print one schema's canonical form, fingerprint, or text in another syntax
#[derive(Subcommand)]
pub enum Command {
    /// Print the Parsing Canonical Form
    #[command(after_help = "Example:\n  avrel schema canonical order.avsc")]
    Canonical(Source),
    /// Print the fingerprint of the canonical form
    #[command(after_help = "Example:\n  avrel schema fingerprint orders.avdl#Order --algorithm sha256")]
    Fingerprint {
        #[command(flatten)]
        source: Source,
        /// The hash
        #[arg(short, long, value_enum, default_value = "crc64")]
        algorithm: Algorithm,
    },
    /// Print a schema or protocol, self-contained, as JSON, YAML or IDL
    #[command(after_help = "Example:\n  avrel schema show order.avsc --as idl > order.avdl")]
    Show {
        #[command(flatten)]
        source: Source,
        /// The syntax to print
        #[arg(long = "as", visible_alias = "format", value_enum, default_value = "json")]
        syntax: Syntax,
    },
}

#[derive(clap::Args)]
pub struct Source {
    /// A schema in any syntax or a container file, FILE#NAME for one type in it, or - for JSON on standard input
    file: PathBuf,
    #[command(flatten)]
    include: Include,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Algorithm {
    /// CRC-64-AVRO, as a signed decimal
    #[value(alias = "crc-64-avro")]
    Crc64,
    /// MD5, in hex
    Md5,
    /// SHA-256, in hex
    #[value(alias = "sha-256")]
    Sha256,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Syntax {
    /// Indented JSON
    Json,
    /// One line of JSON, exactly as Avro for Java prints it
    Compact,
    /// YAML
    Yaml,
    /// Avro IDL
    Idl,
}

pub fn run(command: Command) -> Outcome {
    let text = match command {
        Command::Canonical(source) => source.include.schema(&source.file)?.canonical_form() + "\n",
        Command::Fingerprint { source, algorithm } => {
            let schema = source.include.schema(&source.file)?;
            let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
            let fingerprint = match algorithm {
                Algorithm::Crc64 => schema.fingerprint().cast_signed().to_string(),
                Algorithm::Md5 => hex(&schema.fingerprint_md5()),
                Algorithm::Sha256 => hex(&schema.fingerprint_sha256()),
            };
            fingerprint + "\n"
        }
        Command::Show { source, syntax } => match (source.include.contents(&source.file, "stdin")?, syntax) {
            (Contents::Types(ref types), Syntax::Json | Syntax::Yaml) if let [only] = &types[..] => {
                let only = Contents::Schema(only.clone());
                if let Syntax::Json = syntax { only.to_json_pretty() } else { only.to_yaml() }
            }
            (contents, Syntax::Json) => contents.to_json_pretty(),
            (contents, Syntax::Yaml) => contents.to_yaml(),
            (contents, Syntax::Idl) => contents.to_idl(),
            (Contents::Protocol(protocol), Syntax::Compact) => format!("{protocol}\n"),
            (contents, Syntax::Compact) => format!("{}\n", only_schema(contents, &source.file)?),
        },
    };
    print(&text)
}
