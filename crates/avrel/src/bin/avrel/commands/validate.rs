use std::path::{Path, PathBuf};

use avrel::Schema;
use avrel::codec::convert::{Conversion, Format};
use avrel::codec::json::FromJson;
use avrel::schema::Severity;
use avrel::schema::diagnostic::github_command;
use avrel::schema::json::Writer;

use crate::data::{JsonInput, LimitArgs, ReaderArgs, Threads};
use crate::failure::{Failure, Outcome, note, print};
use crate::files::{self, FileFormat, Files};
use crate::findings::{self, counted};

/// Check that every record of container files, or of JSON with --schema, can be read
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  avrel validate exports/ --reader v2.avsc\n  avrel validate events.jsonl --schema event.avsc"
)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// The schema of JSON input
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    #[command(flatten)]
    reader: ReaderArgs,
    #[command(flatten)]
    json: JsonInput,
    /// How to show the results; `json` prints one line for each file
    #[arg(long, value_enum, default_value_t)]
    format: findings::Format,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    limits: LimitArgs,
}

struct Fault {
    message: String,
    /// The line and column, in JSON.
    place: Option<(u64, usize)>,
}

pub fn run(args: Args) -> Outcome {
    let reader = args.reader.get()?;
    let json =
        args.reader.include.optional(&args.schema)?.map(|schema| args.json.reader(&schema, &args.limits));
    let mut all_valid = true;
    let formats: &[_] =
        if json.is_some() { &[FileFormat::Json, FileFormat::Jsonl] } else { &[FileFormat::Avro] };
    for path in args.files.list_for(formats, None)? {
        let checked = match check(&args, &path, json.as_ref(), reader.as_ref()) {
            Ok(checked) => checked.map_err(|error| Fault {
                message: error.to_string(),
                place: error.line().zip(error.column()),
            }),
            Err(Failure::Message(message)) => Err(Fault { message, place: None }),
            Err(other) => return Err(other),
        };
        all_valid &= checked.is_ok();
        show(args.format, &files::name(&path), checked)?;
    }
    if all_valid { Ok(()) } else { Err(Failure::Findings) }
}

fn check(
    args: &Args,
    path: &Path,
    json: Option<&FromJson>,
    reader: Option<&Schema>,
) -> Outcome<Result<u64, avrel::Error>> {
    // Bytes are read as their logical type only on the way to JSON. What just came from JSON is sound.
    let format = if json.is_some() && reader.is_none() {
        Format::nothing()
    } else {
        Format::json_lines(args.json.encoding.get())
    };
    let mut conversion = Conversion::new(std::io::sink(), format.read_as(reader)).threads(args.threads.get());
    let count = match (FileFormat::of(path), json) {
        (Some(FileFormat::Avro), Some(_)) => {
            return Err(Failure::Usage(
                "an Avro file has its own schema; to check it with another, use --reader".into(),
            ));
        }
        (Some(FileFormat::Json), Some(json)) => {
            conversion.add_json_array(files::open_with_progress(path, false)?, json)
        }
        (_, Some(json)) => conversion.add_json(files::open_with_progress(path, false)?, json),
        (Some(FileFormat::Json | FileFormat::Jsonl), None) => {
            return Err(Failure::Usage("name the schema of the JSON with --schema FILE".into()));
        }
        (_, None) => conversion.add_container(files::open_container(path, &args.limits, false)?),
    };
    Ok(count.map_err(|error| error.in_file(files::name(path))))
}

fn show(format: findings::Format, name: &str, checked: Result<u64, Fault>) -> Outcome {
    match (format, checked) {
        (findings::Format::Json, checked) => {
            let mut out = Writer::compact();
            out.begin_object();
            out.key("file").string(name);
            out.key("valid").boolean(checked.is_ok());
            match checked {
                Ok(count) => out.key("records").integer(count.cast_signed()),
                Err(Fault { message, place }) => {
                    out.key("message").string(&message);
                    if let Some((line, column)) = place {
                        out.key("line").integer(line.cast_signed());
                        out.key("column").integer(column as i64);
                    }
                }
            }
            out.end_object();
            print(&(out.finish() + "\n"))
        }
        (_, Ok(count)) => print(&format!("{name}: {}, all valid\n", counted(count, "record"))),
        (findings::Format::Github, Err(Fault { message, place })) => {
            let mut properties = vec![("file", name.into())];
            if let Some((line, column)) = place {
                properties.extend([("line", line.to_string()), ("col", column.to_string())]);
            }
            print(&github_command(Severity::Error, &properties, &message))
        }
        (findings::Format::Text, Err(Fault { message, .. })) => {
            note(&format!("error: {message}"));
            Ok(())
        }
    }
}
