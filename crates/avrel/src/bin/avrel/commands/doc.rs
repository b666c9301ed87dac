use std::path::PathBuf;

use avrel::compiler::OutputFolder;
use avrel::pages::{self, Site};
use avrel::publishing::Naming;
use avrel::tables::{Layout, LayoutOptions, Table};

use crate::failure::{Outcome, note};
use crate::findings::Format;
use crate::sources::ProjectArgs;
use crate::tables::read_mapping;

/// Write a site for browsing and searching the schemas, which needs no server
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  avrel doc -o site\n  avrel doc schemas --mapping shop.json --title 'Shop events' -o site"
)]
pub struct Args {
    #[command(flatten)]
    project: ProjectArgs,
    /// The folder to write to
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The name of the site
    #[arg(long, value_name = "TEXT", default_value = "Schemas")]
    title: String,
    /// A mapping file, whose tables get a page with a diagram
    #[arg(long, value_name = "FILE")]
    mapping: Option<PathBuf>,
    /// Replace files in the output folder that avrel did not write
    #[arg(long)]
    force: bool,
    /// How to show errors and warnings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> Outcome {
    let compiled = args
        .project
        .select()
        .and_then(|it| Ok((it.config.as_ref().map(Naming::of).transpose()?, it.compiler.compile()?)));
    let (naming, project) = match compiled {
        Ok(compiled) => compiled,
        Err(report) => return args.format.show(&report),
    };
    let topics = naming.unwrap_or_default().topics(&project).into_iter();
    let topics =
        topics.map(|(name, topic)| pages::Topic { name, key: topic.key, values: topic.value }).collect();
    let layout = args
        .mapping
        .as_deref()
        .map(read_mapping)
        .transpose()?
        .map(|it| Layout::new(&it, &LayoutOptions::default()))
        .transpose()?;
    let tables = layout.iter().flat_map(Layout::tables).map(table).collect();
    let (schemas, protocols): (Vec<_>, Vec<_>) =
        (project.schemas().collect(), project.protocols().cloned().collect());
    let site = Site::new(&args.title, &schemas, &protocols, topics, tables);
    let written =
        OutputFolder::new(&args.output)
            .overwrite(args.force)
            .write("doc", &site.paths(), |at| site.render(at))?;
    let changes = args.format.show_written(&project, &written)?;
    note(&format!("Open {} ({changes})", args.output.join("index.html").display()));
    Ok(())
}

fn table(table: &Table) -> pages::Table {
    let columns = table.columns.iter().map(|it| pages::Column {
        name: it.name.clone(),
        ty: it.scalar.to_string(),
        source: it.source.clone(),
        is_key: it.is_key,
    });
    let parents = table.parents.iter().map(|parent| parent.table.clone()).collect();
    pages::Table {
        name: table.name.clone(),
        holder: table.holder.clone(),
        parents,
        columns: columns.collect(),
    }
}
