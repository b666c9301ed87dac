use std::path::PathBuf;

use avrel::codegen::{JavaOptions, Language, OptionalGetters, StringType};
use avrel::compiler::OutputFolder;

use avrel::tables::{Layout, LayoutOptions, Mapping, create_sql};

use crate::failure::{Outcome, note, print};
use crate::findings::{Format, counted};
use crate::sources::ProjectArgs;
use crate::tables::{DialectArg, ModeArg, read_mapping, show_warnings};

/// Generate code for every type of a project
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  avrel gen java schemas -o src/main/java")]
pub enum Command {
    /// Structs and enums for the avrel crate
    #[command(after_help = "Example:\n  avrel gen rust -o src/schemas")]
    Rust(Args),
    /// Classes for Avro's runtime, as avro-tools generates them
    #[command(after_help = "Example:\n  avrel gen java schemas -o src/main/java --big-decimal")]
    Java(JavaArgs),
    /// Dataclasses for fastavro and confluent-kafka
    #[command(after_help = "Example:\n  avrel gen python -o events")]
    Python(Args),
    /// Types for avsc
    #[command(after_help = "Example:\n  avrel gen typescript -o src/events")]
    Typescript(Args),
    /// The tables that `avrel flatten` fills
    #[command(after_help = "Example:\n  avrel gen sql --dialect sqlite")]
    Sql(SqlArgs),
}

#[derive(clap::Args)]
pub struct SqlArgs {
    #[command(flatten)]
    project: ProjectArgs,
    /// A mapping file to use in place of a project's messages
    #[arg(long, value_name = "FILE", conflicts_with = "paths")]
    mapping: Option<PathBuf>,
    /// The database that they are for
    #[arg(long, value_enum, default_value_t)]
    dialect: DialectArg,
    /// The mode that they will be loaded in, which decides their keys
    #[arg(long, value_enum)]
    mode: Option<ModeArg>,
    /// The folder to write tables.sql to [default: print it]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Replace a tables.sql that avrel did not write
    #[arg(long, requires = "output")]
    force: bool,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    project: ProjectArgs,
    /// The folder to write to
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Replace files in the output folder that avrel did not write
    #[arg(long)]
    force: bool,
    /// How to show errors and warnings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(clap::Args)]
pub struct JavaArgs {
    #[command(flatten)]
    common: Args,
    /// The class of strings. String adds avro.java.string to the embedded schema
    #[arg(long, value_name = "CLASS", value_parser = ["CharSequence", "String", "Utf8"], default_value = "CharSequence")]
    string_type: String,
    /// Make decimals BigDecimal, rather than their bytes
    #[arg(long)]
    big_decimal: bool,
    /// Leave out the setters of records
    #[arg(long)]
    no_setters: bool,
    /// Return Optional from an extra getter, from those of nullable fields, or from all
    #[arg(long, value_name = "WHICH", value_parser = ["extra", "nullable", "all"])]
    optional_getters: Option<String>,
}

pub fn run(command: Command) -> Outcome {
    let (language, args) = match command {
        Command::Sql(args) => return sql(args),
        Command::Rust(args) => (Language::Rust, args),
        Command::Java(args) => (Language::Java(args.options()), args.common),
        Command::Python(args) => (Language::Python, args),
        Command::Typescript(args) => (Language::TypeScript, args),
    };
    let folder = OutputFolder::new(&args.output).overwrite(args.force);
    let project = args.project.select().and_then(|selection| selection.compiler.compile());
    let (written, project) =
        match project.and_then(|project| Ok((avrel::generate(&project, &language, &folder)?, project))) {
            Ok(done) => done,
            Err(report) => return args.format.show(&report),
        };
    let changes = args.format.show_written(&project, &written)?;
    note(&format!(
        "Generated {} in {} ({changes})",
        counted(written.changed + written.unchanged, "file"),
        args.output.display()
    ));
    Ok(())
}

fn sql(args: SqlArgs) -> Outcome {
    let mapping = match &args.mapping {
        Some(path) => read_mapping(path)?,
        None => Mapping::of(&args.project.select()?.compiler.compile()?.messages(), "data"),
    };
    let layout = Layout::new(
        &mapping,
        &LayoutOptions {
            mode: args.mode.map(Into::into),
            dialect: args.dialect.into(),
            ..Default::default()
        },
    )?;
    show_warnings(&layout);
    let text = create_sql(layout.tables(), args.dialect.into());
    let Some(folder) = args.output else { return print(&text) };
    OutputFolder::new(&folder)
        .overwrite(args.force)
        .write("sql", &["tables.sql".into()], |_| text.clone())?;
    note(&format!(
        "Generated {} in {}",
        counted(layout.tables().len(), "table"),
        folder.join("tables.sql").display()
    ));
    Ok(())
}

impl JavaArgs {
    fn options(&self) -> JavaOptions {
        let mut options = JavaOptions::default();
        (options.big_decimal, options.no_setters) = (self.big_decimal, self.no_setters);
        options.string_type = match self.string_type.as_str() {
            "String" => StringType::String,
            "Utf8" => StringType::Utf8,
            _ => StringType::CharSequence,
        };
        options.optional_getters = self.optional_getters.as_deref().map(|which| match which {
            "extra" => OptionalGetters::Extra,
            "nullable" => OptionalGetters::Nullable,
            _ => OptionalGetters::All,
        });
        options
    }
}
