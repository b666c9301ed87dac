use std::io::Write;
use std::path::PathBuf;

use avrel::compiler::Config;
use avrel::evolution::{Comparison, Grade};
use avrel::schema::json::Json;
use clap::ValueEnum;

use crate::against::Against;
use crate::failure::{Failure, Outcome, note, print};
use crate::files::{read_text, replace};
use crate::findings::counted;
use crate::tables::DialectArg;

/// Fail on the changes that would hurt a consumer, and prove them
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  avrel breaking --against git:main\n  avrel breaking --against git:main --level full-transitive --grades wire,meaning,table\n  avrel breaking --against http://localhost:8081 --format markdown"
)]
pub struct Args {
    /// The kinds of harm to look for: wire, meaning, json, code, table [default: as in avrel.toml, or wire,meaning]
    #[arg(long, value_name = "GRADES", value_delimiter = ',')]
    grades: Vec<Grade>,
    /// Record in avrel.toml that the present findings are meant, for this reason
    #[arg(long, value_name = "REASON", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    accept: Option<String>,
    /// How to show the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    against: Against,
}

/// List every change, harmless ones too, with what each one breaks
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  avrel diff --against git:HEAD\n  avrel diff --against git:v1.2 --sql > migration.sql"
)]
pub struct DiffArgs {
    /// Print the statements that migrate the tables of `avrel flatten`
    #[arg(long, conflicts_with = "format")]
    sql: bool,
    /// The database that they are for
    #[arg(long, value_enum, default_value_t, requires = "sql")]
    dialect: DialectArg,
    /// How to show the changes
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    against: Against,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    /// For people
    #[default]
    Text,
    /// One JSON document
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// A comment for a pull request
    Markdown,
}

impl Format {
    fn show(self, comparison: &Comparison, text: impl FnOnce() -> String) -> Outcome {
        match self {
            Format::Text => Ok(anstream::stdout().write_all(text().as_bytes())?),
            Format::Json => print(&comparison.to_json()),
            Format::Github => print(&comparison.to_github()),
            Format::Markdown => print(&comparison.to_markdown()),
        }
    }
}

pub fn run(args: Args) -> Outcome {
    let (comparison, folder) = args.against.compare(|options| {
        if !args.grades.is_empty() {
            options.grades = args.grades;
        }
    })?;
    let shown = args.format.show(&comparison, || comparison.to_text(true));
    match args.accept {
        Some(reason) => accept(&comparison, folder, &reason),
        None if comparison.fails() => Err(Failure::Findings),
        None => shown,
    }
}

fn accept(comparison: &Comparison, folder: Option<PathBuf>, reason: &str) -> Outcome {
    let no_project = || Failure::Usage("accepted findings are kept in avrel.toml, and there is none".into());
    let path = folder.ok_or_else(no_project)?.join(Config::FILE_NAME);
    let before = read_text(&path)?;
    let (findings, mut text) =
        (comparison.findings().into_iter().filter(|it| it.fails()).collect::<Vec<_>>(), before.clone());
    for finding in &findings {
        // TOML reads JSON's strings.
        let [id, reason] = [&finding.id(), reason].map(Json::from);
        let table = format!("\n[[breaking.accept]]\nid = {id}\nreason = {reason}\n");
        text += &if before.contains("\r\n") { table.replace('\n', "\r\n") } else { table };
    }
    replace(&path, &text)?;
    if let Err(report) = Config::load(&path) {
        replace(&path, &before)?;
        return Err(Failure::Message(format!(
            "cannot add [[breaking.accept]] to {}: {}",
            path.display(),
            report.to_line()
        )));
    }
    note(&format!("Accepted {} in {}", counted(findings.len(), "finding"), path.display()));
    Ok(())
}

pub fn diff(args: DiffArgs) -> Outcome {
    let (comparison, _) = args.against.compare(|options| {
        options.grades = if args.sql { vec![Grade::Table] } else { Grade::ALL.into() };
        (options.lists_changes, options.dialect) = (true, args.dialect.into());
    })?;
    if args.sql { print(comparison.sql()) } else { args.format.show(&comparison, || comparison.to_list()) }
}
