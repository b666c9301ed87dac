use std::path::{Path, PathBuf};

use avrel::Schema;
use avrel::codec::AtomicFile;
use avrel::codec::container::Header;
use avrel::codec::convert::{Conversion, Format};
use avrel::codec::json::Encoding;
use avrel::schema::Plan;
use avrel::tables::Input;
use avrel::tables::arrow::Export;

use crate::data::{ContainerArgs, JsonInput, LimitArgs, ReaderArgs, Threads};
use crate::failure::{Failure, Outcome, note};
use crate::files::{self, FileFormat, Output};
use crate::findings::counted;
use crate::inputs::{InferArgs, Source, warn_of_unknown_types};

/// Convert between Avro, JSON, Parquet and Arrow, write CSV, or change a file's codec or schema
#[derive(clap::Args)]
#[command(
    after_help = "Parquet is compressed with snappy, unless --codec names null, deflate or zstandard.\n\nExamples:\n  avrel convert orders.jsonl orders.avro --schema order.avsc --codec zstandard\n  avrel convert old.avro new.avro --reader v2.avsc\n  avrel convert orders.avro orders.parquet\n  avrel convert today.jsonl all.avro --append"
)]
pub struct Args {
    /// An .avro, .jsonl, .json, .parquet or .arrow file, or - for standard input
    input: PathBuf,
    /// One of the same or a .csv file, or - for standard output
    output: PathBuf,
    /// The schema of JSON input [default: inferred from all of it]
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    #[command(flatten)]
    reader: ReaderArgs,
    /// The input's format [default: by extension; for -, jsonl with --schema and avro without]
    #[arg(long, value_name = "FORMAT", value_parser = FileFormat::among(FileFormat::READABLE))]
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
    /// Write CSV cells as they are, even if a spreadsheet would run them
    #[arg(long)]
    raw_csv: bool,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    infer: InferArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

pub fn run(args: Args) -> Outcome {
    let (from, to) = formats(&args)?;
    let (schema, reader) = (args.reader.include.optional(&args.schema)?, args.reader.get()?);
    let (file, existing) = args.append.then(|| open_for_append(&args)).transpose()?.unzip();
    let existing = existing.flatten();
    let is_json = from.is_json();
    let schema = schema.or(existing.as_ref().filter(|_| is_json).map(|header| header.schema.clone()));
    let source =
        Source::new(&args.input, Some(from), is_json && schema.is_none())?.printing(args.output == *"-");
    let schema = match schema {
        None if is_json => Some(inferred(&args, &source)?),
        given => given,
    };
    let input = source.open(schema.as_ref(), args.limits.get()).map_err(|failure| match failure {
        Failure::Message(message) if args.from.is_none() && args.input == *"-" => {
            Failure::Message(format!("{message}; for JSON, give --from jsonl"))
        }
        other => other,
    })?;
    let Some(written_with) = input.schema().cloned().or(schema) else {
        return Err(Failure::Usage("name the schema with --schema FILE".into()));
    };
    let wanted = reader.as_ref().unwrap_or(&written_with);
    if matches!(to, FileFormat::Parquet | FileFormat::Arrow | FileFormat::Csv) {
        return export(&args, &source, input, wanted, to);
    }

    let header = if let Input::Avro(container) = &input { Some(container.header()) } else { None };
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
    let json = || args.json.reader(&written_with, &args.limits);
    source.named(match input {
        Input::Avro(container) => conversion.add_container(*container),
        Input::Arrow(mut file) => conversion.add_datums(&written_with, |out| file.next_datum(out)),
        Input::Json(text) => conversion.add_json_array(text, &json()),
        Input::JsonLines(text) => conversion.add_json(text, &json()),
    })?;
    finish(conversion, &args.output)
}

fn inferred(args: &Args, source: &Source) -> Outcome<Schema> {
    let mut inference = args.infer.inference(&args.input, args.threads.get(), args.limits.get());
    source.add_to(&mut inference)?;
    warn_of_unknown_types(&inference);
    source.named(inference.schema(None))
}

fn export(args: &Args, source: &Source, input: Input, schema: &Schema, to: FileFormat) -> Outcome {
    if to != FileFormat::Parquet {
        args.container.check_unused()?;
    }
    if input.schema().is_none() && args.reader.is_given() {
        return Err(Failure::Usage("from JSON to this output, give the schema with --schema alone".into()));
    }
    let (encoding, drops_unknown, threads, limits) =
        (args.json.encoding.get(), args.json.drop_unknown, args.threads.get(), args.limits.get());
    let (export, mut output) = (
        Export { schema: schema.clone(), encoding, drops_unknown, threads, limits },
        Output::create(&args.output)?,
    );
    let count = source.named(match to {
        FileFormat::Parquet => export.to_parquet(input, &mut output, args.container.parquet_compression()?),
        FileFormat::Arrow => export.to_arrow(input, &mut output),
        _ => export.to_csv(input, &mut output, !args.raw_csv).map(|(count, guarded)| {
            super::flatten::note_guarded(guarded);
            count
        }),
    })?;
    commit(output, count, &args.output)
}

fn formats(args: &Args) -> Outcome<(FileFormat, FileFormat)> {
    let likely = if args.schema.is_some() { FileFormat::Jsonl } else { FileFormat::Avro };
    // Engines often write container files with no extension.
    let from = args.from.or(FileFormat::of(&args.input)).unwrap_or(likely);
    let is_json = from.is_json();
    let opposite = if is_json { FileFormat::Avro } else { FileFormat::Jsonl };
    let to = FileFormat::choose(args.to, &args.output, opposite, "--to")?;
    let mistake = if !is_json && args.schema.is_some() {
        "this input has its own schema; to read it with another, use --reader"
    } else if args.append && (to != FileFormat::Avro || args.output == *"-") {
        "--append needs an Avro file as the output"
    } else if args.pretty && to == FileFormat::Jsonl && args.output != *"-" {
        "a JSON lines file has one record a line; for --pretty, write a .json file"
    } else if (args.pretty && !to.is_json()) || (args.raw_csv && to != FileFormat::Csv) {
        "--pretty is for JSON output, and --raw-csv for CSV"
    } else if args.infer.is_tuned() && (!is_json || args.schema.is_some()) {
        "--detect, --map and --sample are for JSON input with no schema"
    } else if args.input.is_dir() {
        "the input is a folder; `avrel concat` joins its Avro files, and `avrel flatten` loads any"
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
    if to != FileFormat::Avro {
        container.check_unused()?;
    }
    match to {
        FileFormat::Avro => Ok(Format::container(container.header(schema, input)?).level(container.level)),
        FileFormat::Jsonl => Ok(Format::json_lines(json).read_as(Some(schema))),
        FileFormat::Json => Ok(Format::json_array(json).read_as(Some(schema))),
        _ => {
            Err(Failure::Usage("this command writes Avro or JSON; `avrel convert` writes the others".into()))
        }
    }
}

pub fn finish(conversion: Conversion<Output>, path: &Path) -> Outcome {
    let (output, count) = conversion.finish()?;
    commit(output, count, path)
}

fn commit(output: Output, count: u64, path: &Path) -> Outcome {
    output.commit()?;
    if path != "-" {
        note(&format!("Wrote {} to {}", counted(count, "record"), path.display()));
    }
    Ok(())
}
