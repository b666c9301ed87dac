use std::path::{Path, PathBuf};

use avrel::Schema;
use avrel::codec::AtomicFile;
use avrel::codec::container::Header;
use avrel::codec::convert::{Conversion, Format};
use avrel::codec::json::Encoding;
use avrel::schema::Plan;

use crate::data::{ContainerArgs, JsonInput, LimitArgs, ReaderArgs, Threads};
use crate::failure::{Failure, Outcome, note};
use crate::files::{self, FileFormat, Output};
use crate::findings::counted;

/// Convert between Avro files and JSON, or change a file's codec or schema
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  avrel convert orders.jsonl orders.avro --schema order.avsc --codec zstandard\n  avrel convert old.avro new.avro --reader v2.avsc\n  avrel convert today.jsonl all.avro --append"
)]
pub struct Args {
    /// An .avro, .jsonl or .json file, or - for standard input
    input: PathBuf,
    /// An .avro, .jsonl or .json file, or - for standard output
    output: PathBuf,
    /// The schema of JSON input
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    #[command(flatten)]
    reader: ReaderArgs,
    /// The input's format [default: by extension; for -, jsonl with --schema and avro without]
    #[arg(long, value_enum, value_name = "FORMAT")]
    from: Option<FileFormat>,
    /// The output's format [default: by extension; for -, avro from JSON and jsonl from Avro]
    #[arg(long, value_enum, value_name = "FORMAT")]
    to: Option<FileFormat>,
    #[command(flatten)]
    container: ContainerArgs,
    /// Add to an Avro output that exists, in its own schema and codec
    #[arg(long)]
    append: bool,
    #[command(flatten)]
    json: JsonInput,
    /// Indent JSON output
    #[arg(long)]
    pretty: bool,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    limits: LimitArgs,
}

pub fn run(args: Args) -> Outcome {
    let (from, to) = formats(&args)?;
    let (schema, reader) = (args.reader.include.optional(&args.schema)?, args.reader.get()?);
    let (file, existing) = args.append.then(|| open_for_append(&args)).transpose()?.unzip();
    let existing = existing.flatten();
    let container = (from == FileFormat::Avro)
        .then(|| files::open_container(&args.input, &args.limits, args.output == *"-"))
        .transpose()
        .map_err(|failure| match failure {
            Failure::Message(message) if args.append && args.from.is_none() && args.input == *"-" => {
                Failure::Message(format!("{message}; to add JSON, give --from jsonl"))
            }
            other => other,
        })?;
    let header = container.as_ref().map(|container| container.header());
    let written_with = schema.as_ref().or(header.or(existing.as_ref()).map(|header| &header.schema));
    let written_with = written_with
        .ok_or_else(|| Failure::Usage("name the schema of the JSON with --schema FILE".into()))?
        .clone();

    let wanted = reader.as_ref().unwrap_or(&written_with);
    let format = match existing {
        Some(header) => {
            check_fits(wanted, &header.schema, &args.input, &args.output)?;
            Format::more_blocks(header).level(args.container.level)
        }
        None => {
            new_format(to, wanted, header, &args.container, args.json.encoding.get())?.pretty(args.pretty)
        }
    };
    let output =
        file.map_or_else(|| Output::create(&args.output), |file| Ok(Output::of(file, &args.output)))?;
    let mut conversion = Conversion::new(output, format).threads(args.threads.get());
    let added = match container {
        Some(container) => conversion.add_container(container),
        None => {
            let input = files::open_with_progress(&args.input, args.output == *"-")?;
            let json = args.json.reader(&written_with, &args.limits);
            if from == FileFormat::Json {
                conversion.add_json_array(input, &json)
            } else {
                conversion.add_json(input, &json)
            }
        }
    };
    added.map_err(|error| error.in_file(files::name(&args.input)))?;
    finish(conversion, &args.output)
}

fn formats(args: &Args) -> Outcome<(FileFormat, FileFormat)> {
    let likely = if args.schema.is_some() { FileFormat::Jsonl } else { FileFormat::Avro };
    // Engines often write container files with no extension.
    let from = args.from.or(FileFormat::of(&args.input)).unwrap_or(likely);
    let opposite = if from == FileFormat::Avro { FileFormat::Jsonl } else { FileFormat::Avro };
    let to = FileFormat::choose(args.to, &args.output, opposite, "--to")?;
    let mistake = if from == FileFormat::Avro && args.schema.is_some() {
        "an Avro file has its own schema; to read it with another, use --reader"
    } else if args.append && (to != FileFormat::Avro || args.output == *"-") {
        "--append needs an Avro file as the output"
    } else if args.pretty && to == FileFormat::Jsonl && args.output != *"-" {
        "a JSON lines file has one record a line; for --pretty, write a .json file"
    } else {
        return Ok((from, to));
    };
    Err(Failure::Usage(mistake.into()))
}

/// There is no header if the file is new or has no bytes.
fn open_for_append(args: &Args) -> Outcome<(AtomicFile, Option<Header>)> {
    let mut file =
        AtomicFile::append(&args.output).map_err(|error| Failure::file("add to", &args.output, error))?;
    if file.file().metadata()?.len() == 0 {
        return Ok((file, None));
    }
    let header = Header::for_append(file.file()).map_err(|error| error.in_file(args.output.display()))?;
    let asked = args.container.header(&header.schema, Some(&header))?;
    if asked.codec != header.codec || !asked.metadata.iter().all(|entry| header.metadata.contains(entry)) {
        return Err(Failure::Usage(format!(
            "--append cannot change the codec or metadata of {}",
            args.output.display()
        )));
    }
    Ok((file, Some(header)))
}

/// Resolving to another schema can drop fields, so it happens only when `--reader` asks for it.
pub fn check_fits(schema: &Schema, target: &Schema, path: &Path, target_path: &Path) -> Outcome {
    let plan = Plan::new(schema, target);
    let difference = match (plan.is_identity(), plan.keeps_logical_types()) {
        (true, true) => return Ok(()),
        (true, false) => "other logical types",
        (false, _) => "another schema",
    };
    let (name, target) = (files::name(path), target_path.display());
    Err(Failure::Message(format!(
        "{name} has {difference} than {target}; to read it with that one, add --reader {target}"
    )))
}

pub fn new_format(
    to: FileFormat,
    schema: &Schema,
    input: Option<&Header>,
    container: &ContainerArgs,
    json: Encoding,
) -> Outcome<Format> {
    match to {
        FileFormat::Avro => Ok(Format::container(container.header(schema, input)?).level(container.level)),
        _ if container.changes_header() || container.level.is_some() => {
            Err(Failure::Usage("--codec, --level and --meta are for Avro output".into()))
        }
        FileFormat::Jsonl => Ok(Format::json_lines(json).read_as(Some(schema))),
        FileFormat::Json => Ok(Format::json_array(json).read_as(Some(schema))),
    }
}

pub fn finish(conversion: Conversion<Output>, path: &Path) -> Outcome {
    let (output, count) = conversion.finish()?;
    output.commit()?;
    if path != "-" {
        note(&format!("Wrote {} to {}", counted(count, "record"), path.display()));
    }
    Ok(())
}
