use std::ffi::OsString;
use std::path::PathBuf;

use avrel::tables::{Envelope, Layout, LayoutOptions, Mapping};

use crate::data::{LimitArgs, Threads};
use crate::failure::{Failure, Outcome, print};
use crate::files::{self, FileFormat};
use crate::inputs::{InferArgs, Source, warn_of_unknown_types};
use crate::tables::read_mapping;
use crate::topics::TopicInput;

/// Make or update a mapping file for `flatten` from sample messages
#[derive(clap::Args)]
#[command(
    after_help = "The Avro Extractor's spelling, with one dash, works too. A mapping that exists is widened, and keeps its annotations.\n\nExamples:\n  avrel extract --input orders.jsonl -o orders.json\n  avrel extract -input sample.json -messageType entity -trimAfterDash true"
)]
pub struct Args {
    /// JSON files with any number of messages, folders of them, or - for standard input
    #[arg(long, value_name = "FILE", required_unless_present = "topic", num_args = 1..)]
    input: Vec<PathBuf>,
    /// The input's format, for a topic of JSON when there is a registry
    #[arg(long, value_name = "FORMAT", value_parser = ["json"])]
    from: Option<String>,
    /// The mapping file [default: the first input's path with .avro added]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The key whose value names each message's type; its content is then under `data`
    #[arg(long, alias = "messageType", value_name = "KEY")]
    message_type: Option<String>,
    /// Cut that value at its first dash
    #[arg(long, alias = "trimAfterDash", value_name = "BOOL", num_args = 0..=1, default_value = "false", default_missing_value = "true", value_parser = clap::builder::BoolishValueParser::new(), action = clap::ArgAction::Set)]
    trim_after_dash: bool,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    infer: InferArgs,
    #[command(flatten)]
    topic: TopicInput,
    #[command(flatten)]
    limits: LimitArgs,
}

/// Gives the extractor's flags the second dash that clap needs.
pub fn long_form(word: OsString) -> OsString {
    let flag =
        word.to_str().filter(|word| ["-input", "-output", "-messageType", "-trimAfterDash"].contains(word));
    flag.map(|flag| format!("-{flag}").into()).unwrap_or(word)
}

pub fn run(args: Args) -> Outcome {
    let first = &args.topic.name_or(&args.input);
    let output = args
        .output
        .clone()
        .unwrap_or_else(|| if first == "-" { first.clone() } else { first.with_added_extension("avro") });
    let has_content = output.metadata().is_ok_and(|it| it.is_file() && it.len() > 0);
    let earlier = has_content.then(|| read_mapping(&output)).transpose()?;
    let mut inference = args.infer.inference(first, args.threads.get(), args.limits.get());
    inference.envelope = args
        .message_type
        .clone()
        .map(|type_key| Envelope { type_key, trims_after_dash: args.trim_after_dash });
    inference.widens = earlier.is_some();
    for path in files::expand(&args.input, &[FileFormat::Json, FileFormat::Jsonl])? {
        Source::new(&path, None, false)?.add_to(&mut inference)?;
    }
    let written = args.topic.survey(&mut inference, args.message_type.is_some() || args.from.is_some())?;
    let mapping = match earlier {
        Some(earlier) if !written.is_empty() => {
            earlier.with_schemas(&avrel::tables::fullest(earlier.schemas().into_iter().chain(written)))
        }
        None if !written.is_empty() => Mapping::of(&written, "data"),
        Some(earlier) => {
            let schemas = Layout::new(&earlier, &LayoutOptions::default())?.schemas_with_maps();
            let wider = if let ([only], None) = (&schemas[..], &args.message_type) {
                vec![inference.schema(Some(only))?]
            } else {
                inference.schemas(&schemas)?
            };
            earlier.with_schemas(&wider)
        }
        None => {
            warn_of_unknown_types(&inference);
            Mapping::of(&inference.schemas(&[])?, "data")
        }
    };
    if let Some(other) = mapping.schemas().iter().find(|it| it.root().as_record().is_none()) {
        return Err(Failure::Message(format!(
            "a mapping is for objects with fixed keys, and these messages have the type `{}`; `avrel flatten` takes them without a mapping",
            other.root().label()
        )));
    }
    let text = mapping.to_json();
    // What is written must load, with the annotations that it kept.
    Layout::new(
        &Mapping::parse(&format!("the new {}", output.display()), &text)?,
        &LayoutOptions::default(),
    )?;
    if output == *"-" {
        return print(&text);
    }
    files::replace(&output, &text)?;
    let inputs: Vec<String> =
        args.input.iter().map(|path| files::name(path)).chain(args.topic.topic.clone()).collect();
    print(&format!(
        "Input: {}\nOutput: {}\nMessage type key: {}\nTrim after dash: {}\n",
        inputs.join(", "),
        output.display(),
        args.message_type.as_deref().unwrap_or("none"),
        args.trim_after_dash
    ))
}
