use std::path::{Path, PathBuf};

use avrel::schema::diagnostic::github_command;
use avrel::schema::json::Writer;
use avrel::schema::plan::{Direction, Level, Problem};
use avrel::schema::{Plan, Severity};

use crate::failure::{Failure, Outcome, print};
use crate::findings::{Format, counted};
use crate::sources::Include;

/// Say whether data written with one schema can be read with another
#[derive(clap::Args)]
#[command(
    override_usage = "avrel compat --reader FILE --writer FILE\n       avrel compat [--level LEVEL] OLD... NEW",
    after_help = "Examples:\n  avrel compat --reader v2.avsc --writer events.avro\n  avrel compat --level full-transitive v1.avsc v2.avsc v3.avsc"
)]
pub struct Args {
    /// The schema that reads
    #[arg(long, value_name = "FILE", requires = "writer", conflicts_with_all = ["versions", "level"])]
    reader: Option<PathBuf>,
    /// The schema that wrote the data
    #[arg(long, value_name = "FILE", requires = "reader")]
    writer: Option<PathBuf>,
    /// The versions of one schema, oldest first; the last is checked against the others
    #[arg(value_name = "VERSION", num_args = 2.., required_unless_present = "reader")]
    versions: Vec<PathBuf>,
    /// BACKWARD, FORWARD, FULL, one of them with _TRANSITIVE, or NONE
    #[arg(long, default_value_t)]
    level: Level,
    /// How to show the problems
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    include: Include,
}

struct Pair<'a> {
    reader: &'a Path,
    writer: &'a Path,
    problems: Vec<Problem>,
}

pub fn run(args: Args) -> Outcome {
    let pairs = failing_pairs(&args)?;
    let printed = print(&match args.format {
        Format::Text => text(&pairs),
        Format::Json => json(&pairs),
        Format::Github => github(&pairs),
    });
    if pairs.is_empty() { printed } else { Err(Failure::Findings) }
}

fn failing_pairs(args: &Args) -> Outcome<Vec<Pair<'_>>> {
    if let (Some(reader), Some(writer)) = (&args.reader, &args.writer) {
        let problems = Plan::new(&args.include.schema(writer)?, &args.include.schema(reader)?).problems();
        return Ok(Vec::from_iter((!problems.is_empty()).then_some(Pair { reader, writer, problems })));
    }
    let schemas = args.versions.iter().map(|path| args.include.schema(path)).collect::<Outcome<Vec<_>>>()?;
    let last = schemas.len() - 1;
    let pairs = args.level.check(&schemas[last], &schemas[..last]).into_iter().map(|violation| {
        let (new, old) = (&args.versions[last], &args.versions[violation.earlier]);
        let (reader, writer) =
            if violation.direction == Direction::Backward { (new, old) } else { (old, new) };
        Pair { reader, writer, problems: violation.problems }
    });
    Ok(pairs.collect())
}

fn text(pairs: &[Pair]) -> String {
    let mut out = String::from(if pairs.is_empty() { "Compatible\n" } else { "" });
    for Pair { reader, writer, problems } in pairs {
        let count = counted(problems.len(), "problem");
        out += &format!("{} cannot read all data of {}: {count}\n", reader.display(), writer.display());
        for Problem { kind, path, field, message, fix, .. } in problems {
            let field = if field.is_empty() { String::new() } else { format!(" ({field})") };
            out += &format!("\n  {} at {path}{field}\n    {message}\n    fix: {fix}\n", kind.as_str());
        }
    }
    out.replace(|character: char| character.is_control() && character != '\n', "\u{fffd}")
}

fn json(pairs: &[Pair]) -> String {
    let mut out = Writer::pretty();
    out.begin_object();
    out.key("compatible").boolean(pairs.is_empty());
    out.key("problems").begin_array();
    for (pair, problem) in
        pairs.iter().flat_map(|pair| pair.problems.iter().map(move |problem| (pair, problem)))
    {
        out.begin_object();
        out.key("kind").string(problem.kind.as_str());
        out.key("path").string(&problem.path);
        out.key("field").string(&problem.field);
        out.key("message").string(&problem.message);
        out.key("fix").string(&problem.fix);
        out.key("reader").string(&pair.reader.to_string_lossy());
        out.key("writer").string(&pair.writer.to_string_lossy());
        out.end_object();
    }
    out.end_array();
    out.end_object();
    out.finish()
}

fn github(pairs: &[Pair]) -> String {
    let annotate = |pair: &Pair, problem: &Problem| {
        let properties =
            [("file", pair.reader.display().to_string()), ("title", problem.kind.as_str().into())];
        github_command(
            Severity::Error,
            &properties,
            &format!("cannot read {}: {problem}", pair.writer.display()),
        )
    };
    pairs.iter().flat_map(|pair| pair.problems.iter().map(move |problem| annotate(pair, problem))).collect()
}
