mod topic;

use std::collections::BTreeMap;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use avrel::Schema;
use avrel::schema::json::{Json, Value};
use avrel::tables::{
    Envelope, Inference, Layout, LayoutOptions, Load, Mapping, Options, Reject, Summary, Turn,
};

use crate::data::{JsonInput, LimitArgs, Threads};
use crate::failure::{Failure, Outcome, note, print};
use crate::files::{self, FileFormat, Output};
use crate::findings::counted;
use crate::inputs::{InferArgs, Source};
use crate::sources::Include;
use crate::tables::{KeyArgs, ModeArg, TargetArgs, read_mapping, show_warnings};
use crate::topics::TopicInput;

/// Turn nested JSON or Avro into related tables
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  avrel flatten orders.jsonl -o tables\n  avrel flatten orders.avro -o postgres://localhost/shop\n  avrel flatten messages.json --mapping shop.json --message-type entity -o shop.sqlite"
)]
pub struct Args {
    /// JSON, Avro or Parquet files, folders of them, or - for standard input
    #[arg(value_name = "FILE", conflicts_with = "topic")]
    paths: Vec<PathBuf>,
    /// The input's format [default: by extension, or by its first bytes]
    #[arg(long, value_name = "FORMAT", value_parser = FileFormat::among(FileFormat::READABLE))]
    from: Option<FileFormat>,
    /// The records and their annotations, as `avrel extract` writes them
    #[arg(long, value_name = "FILE", conflicts_with = "schema")]
    mapping: Option<PathBuf>,
    /// The schema of the messages [default: that of Avro input, or one inferred from JSON]
    #[arg(long, alias = "reader", value_name = "FILE")]
    schema: Option<PathBuf>,
    #[command(flatten)]
    include: Include,
    /// The key whose value names each JSON message's type; its content is then under `data`
    #[arg(long, value_name = "KEY")]
    message_type: Option<String>,
    /// Cut that value at its first dash
    #[arg(long, requires = "message_type")]
    trim_after_dash: bool,
    /// Other keys beside `data` to keep, as text columns of each root table
    #[arg(long, value_name = "KEYS", value_delimiter = ',', requires = "message_type")]
    keep_envelope: Vec<String>,
    #[command(flatten)]
    target: TargetArgs,
    /// What to do with a key that comes again [default: merge if every root has a key, otherwise append]
    #[arg(long, value_enum)]
    mode: Option<ModeArg>,
    /// Add bad messages to this file with their reasons and go on, rather than fail
    #[arg(long, value_name = "FILE")]
    rejects: Option<PathBuf>,
    /// Show the tables, their keys and where each column comes from, and load nothing
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    keys: KeyArgs,
    #[command(flatten)]
    json: JsonInput,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    infer: InferArgs,
    #[command(flatten)]
    topic: TopicInput,
    #[command(flatten)]
    loading: topic::TopicArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

type Notes = BTreeMap<String, String>;

/// Starts the notes in which a target keeps the schemas that were inferred for it.
const SCHEMA_NOTE: &str = "inferred schema ";
/// Starts the notes in which a target keeps the fullest schema of each type of Avro message.
const WRITER_NOTE: &str = "written schema ";

fn schema_notes(notes: &Notes) -> impl Iterator<Item = (&String, &String)> {
    notes.iter().filter(|(key, _)| key.starts_with(SCHEMA_NOTE) || key.starts_with(WRITER_NOTE))
}

pub fn run(args: Args) -> Outcome {
    let given = args.given_mapping()?;
    if args.paths.is_empty() && args.topic.topic.is_none() && !(args.explain && given.is_some()) {
        return Err(Failure::Usage("name the files to read, or a --topic".into()));
    }
    let sources = args.sources(given.is_none())?;
    if let Some(rejects) = &args.rejects {
        let others = sources.iter().map(|it| it.path.as_path()).chain(args.target.path());
        files::check_apart(
            "--rejects",
            rejects,
            others.chain(args.mapping.as_deref()).chain(args.schema.as_deref()),
        )?;
    }
    if let Some(name) = args.topic.topic.as_ref().filter(|_| !args.explain) {
        return topic::run(&args, name, given);
    }
    let (mut target, mut warnings) = ((!args.explain).then(|| args.target.open()).transpose()?, Vec::new());
    loop {
        let known =
            target.as_mut().filter(|_| given.is_none()).map(|it| it.notes()).transpose()?.unwrap_or_default();
        let (mapping, notes) = match &given {
            Some(mapping) => (mapping.clone(), Notes::new()),
            None => args.found_mapping(&sources, &known)?,
        };
        let layout = args.layout(&mapping, &mut warnings)?;
        let Some(target) = &mut target else { return print(&layout.to_string()) };
        let options = args.options(&layout)?;
        let turn = Turn::take(target)?;
        // Otherwise another load widened the schemas in between.
        if notes.is_empty() || schema_notes(&known).eq(schema_notes(turn.notes())) {
            let mut load = Load::in_turn(turn, &layout, &options)?;
            notes.into_iter().for_each(|(key, schema)| load.note(key, schema));
            return load_files(&args, &sources, &mapping, load);
        }
    }
}

fn load_files(args: &Args, sources: &[Source], mapping: &Mapping, mut load: Load) -> Outcome {
    let (schemas, limits) = (mapping.schemas(), args.limits.get());
    let mut rejects = args.rejects.as_deref().map(Output::extend).transpose()?.map(BufWriter::new);
    for source in sources {
        let reject = |reject: Reject| {
            let line = reject_line(
                [("file", files::name(&source.path).as_str().into())],
                &reject.error,
                &reject.message,
            );
            Ok(rejects.iter_mut().try_for_each(|out| out.write_all(line.as_bytes()))?)
        };
        source.named(load.add(source.open(schemas.first(), limits)?, reject))?;
    }
    rejects.map_or(Ok(()), |out| out.into_inner().map_err(|error| error.into_error())?.commit())?;
    show_summary(&load.commit()?)
}

impl Args {
    /// The files of a folder are parts of one table, and named after it.
    fn sources(&self, are_read_twice: bool) -> Outcome<Vec<Source>> {
        use FileFormat::*;
        // `extract` puts a mapping named DATA.json.avro beside its input.
        let is_mapping = |path: &PathBuf| {
            FileFormat::of(path) == Some(Avro)
                && path.with_extension("").is_file()
                && read_mapping(path).is_ok()
        };
        let mut sources = Vec::new();
        for given in &self.paths {
            let paths = files::expand(std::slice::from_ref(given), &[Avro, Json, Jsonl, Parquet, Arrow])?;
            for path in paths.iter().filter(|path| !given.is_dir() || !is_mapping(path)) {
                let source = Source::new(path, self.from, are_read_twice)?;
                sources.push(source.with_record_name(self.infer.name(given)).found_in(given));
            }
        }
        Ok(sources)
    }

    fn given_mapping(&self) -> Outcome<Option<Mapping>> {
        // Nothing there names a message's type, so a union is one table with a column for each branch.
        let is_bare_json = self.message_type.is_none()
            && self.paths.iter().any(|it| FileFormat::of(it).is_some_and(FileFormat::is_json));
        match (&self.mapping, self.include.optional(&self.schema)?) {
            (Some(path), _) => read_mapping(path).map(Some),
            (_, Some(schema)) if is_bare_json && schema.root().as_record().is_none() => {
                Ok(Some(Mapping::of_named(vec![(self.root_name(), schema)])))
            }
            (_, schema) => Ok(schema.map(|schema| Mapping::of(&[schema], &self.root_name()))),
        }
    }

    fn first_input(&self) -> PathBuf {
        self.topic.name_or(&self.paths)
    }

    fn root_name(&self) -> String {
        let name = self.infer.name(&self.first_input());
        name.rsplit('.').next().unwrap_or_default().to_owned()
    }

    fn envelope(&self) -> Option<Envelope> {
        self.message_type
            .clone()
            .map(|type_key| Envelope { type_key, trims_after_dash: self.trim_after_dash })
    }

    /// The versions of each type in Avro input are merged. JSON widens what was inferred for the target before.
    fn found_mapping(&self, sources: &[Source], notes: &Notes) -> Outcome<(Mapping, Notes)> {
        let (mut written, mut inference) = (Vec::new(), self.inference(notes));
        written
            .extend(self.topic.survey(&mut inference, self.from.is_some_and(|it| it != FileFormat::Avro))?);
        for source in sources {
            let input = source.open(None, inference.limits)?;
            match input.schema() {
                Some(schema) => written.push(schema.clone()),
                None => source.named(inference.add(input))?,
            }
        }
        if !written.is_empty() {
            return Ok((Mapping::of(&avrel::tables::fullest(written), &self.root_name()), BTreeMap::new()));
        }
        self.inferred_mapping(inference, notes)
    }

    fn inference(&self, notes: &Notes) -> Inference {
        let mut inference = self.infer.inference(&self.first_input(), self.threads.get(), self.limits.get());
        inference.widens = notes.keys().any(|key| key.starts_with(SCHEMA_NOTE));
        inference.times_were_text = true;
        (inference.envelope, inference.skips_invalid) = (self.envelope(), self.rejects.is_some());
        inference
    }

    fn inferred_mapping(&self, mut inference: Inference, notes: &Notes) -> Outcome<(Mapping, Notes)> {
        let earlier = |name: &str| {
            notes.get(&format!("{SCHEMA_NOTE}{name}")).map(|text| Schema::parse(text)).transpose()
        };
        let mut roots = Vec::new();
        for name in if self.message_type.is_some() { inference.type_names() } else { vec![self.root_name()] }
        {
            roots.push((earlier(&name)?, name));
        }
        let schemas = match &roots[..] {
            [(earlier, _)] if self.message_type.is_none() => vec![inference.schema(earlier.as_ref())?],
            _ => {
                inference.schemas(&Vec::from_iter(roots.iter().filter_map(|(earlier, _)| earlier.clone())))?
            }
        };
        let named: Vec<(String, Schema)> = roots.into_iter().map(|(_, name)| name).zip(schemas).collect();
        let notes =
            named.iter().map(|(name, schema)| (format!("{SCHEMA_NOTE}{name}"), schema.to_string())).collect();
        Ok((Mapping::of_named(named), notes))
    }

    /// `shown` has the warnings of the last layout, which are not repeated.
    fn layout(&self, mapping: &Mapping, shown: &mut Vec<String>) -> Outcome<Layout> {
        let (mode, dialect, envelope_columns) =
            (self.mode.map(Into::into), self.target.dialect(), self.keep_envelope.clone());
        let layout =
            Layout::new(mapping, &LayoutOptions { mode, dialect, envelope_columns, is_one_table: false })?;
        if std::mem::replace(shown, layout.warnings().into()) != *shown {
            show_warnings(&layout);
        }
        Ok(layout)
    }

    fn options(&self, layout: &Layout) -> Outcome<Options> {
        Ok(Options {
            envelope: self.envelope(),
            encoding: self.json.encoding.get(),
            drops_unknown: self.json.drop_unknown,
            keeps_rejects: self.rejects.is_some(),
            decryptors: self.keys.decryptors(layout)?,
            is_migrated: self.target.migrated,
            keeps_ciphertext: self.keys.keep_ciphertext,
            threads: self.threads.get(),
            limits: self.limits.get(),
        })
    }
}

/// One line of a rejects file. `place` says which input the message is from.
fn reject_line<'k>(
    place: impl IntoIterator<Item = (&'k str, Json)>,
    error: &avrel::Error,
    message: &str,
) -> String {
    let numbers = [("line", error.line()), ("record", error.record())].into_iter();
    let numbers =
        numbers.filter_map(|(key, number)| Some((key, Value::Integer(number?.cast_signed()).into())));
    let texts = [
        ("path", error.path().as_str().into()),
        ("reason", error.message().into()),
        ("message", message.into()),
    ];
    format!("{}\n", Json::object(place.into_iter().chain(numbers).chain(texts)))
}

fn show_summary(summary: &Summary) -> Outcome {
    let listed = |counts: &BTreeMap<String, u64>| {
        counts.iter().map(|(name, count)| format!("{name} ({count})")).collect::<Vec<_>>().join(", ")
    };
    note(&format!("Read {}, and rejected {}", counted(summary.messages, "message"), summary.rejected));
    if summary.deletions > 0 {
        note(&format!("Deleted the rows of {}", counted(summary.deletions, "tombstone")));
    }
    if summary.unmatched_deletions > 0 {
        let count = counted(summary.unmatched_deletions, "tombstone");
        note(&format!("Passed over {count} whose key is not that of a merged table (see --key-field)"));
    }
    if !summary.dropped.is_empty() {
        note(&format!("Dropped these fields: {}", listed(&summary.dropped)));
    }
    if !summary.envelope_keys.is_empty() {
        note(&format!(
            "These keys beside `data` gave no column (see --keep-envelope): {}",
            listed(&summary.envelope_keys)
        ));
    }
    note_guarded(summary.guarded_cells);
    let width = summary.rows.iter().map(|(table, _)| table.len()).max().unwrap_or(0);
    print(
        &summary
            .rows
            .iter()
            .map(|(table, rows)| format!("{table:width$}  {}\n", counted(*rows, "row")))
            .collect::<String>(),
    )
}

pub fn note_guarded(cells: u64) {
    if cells > 0 {
        note(&format!(
            "Put ' before {} that a spreadsheet could run (see --raw-csv)",
            counted(cells, "cell")
        ));
    }
}
