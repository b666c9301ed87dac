use avrel::client::Client;
use avrel::registry::publish::{Action, Plan, Step, publications};
use avrel::schema::Severity;
use avrel::schema::diagnostic::github_command;
use avrel::schema::json::Writer;
use avrel::schema::plan::Level;

use crate::connect::{NamingArgs, RegistryArgs};
use crate::failure::{Failure, Outcome, note, print};
use crate::findings::{Format, counted, show_text};
use crate::sources::ProjectArgs;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    naming: NamingArgs,
    /// Give shared types subjects of their own, and refer to them
    #[arg(long)]
    references: bool,
    /// A level that every schema must pass, besides its subject's own [default: as in avrel.toml]
    #[arg(long, visible_alias = "level", value_name = "LEVEL")]
    compatibility: Option<Level>,
    /// How to show the plan
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    registry: RegistryArgs,
}

/// Shows the plan, and fails unless it is clean.
pub fn plan(args: &Args) -> Outcome<(Plan, Client)> {
    let selection = args.project.select()?;
    let settings = selection.config.as_ref().map(|config| config.registry.clone()).unwrap_or_default();
    let client = args.registry.client_for(settings.url.clone())?;
    let configured = settings.compatibility.as_deref().map(str::parse).transpose();
    let level = args
        .compatibility
        .or(configured.map_err(|advice| Failure::Message(format!("avrel.toml: {advice}")))?);
    let naming = args.naming.naming(selection.config.as_ref())?;
    let project = selection.compile_to_ship()?;
    show_text(project.warnings());

    let shared = (args.references || settings.references).then(|| project.schemas().collect::<Vec<_>>());
    let plan = Plan::new(&client, publications(&naming.subjects(&project)?, shared.as_deref())?, level)?;
    let printed = print(&match args.format {
        Format::Text => text(&plan),
        Format::Json => json(&plan),
        Format::Github => plan.steps.iter().flat_map(annotations).collect(),
    });
    match printed {
        _ if !plan.is_clean() => Err(Failure::Findings),
        // A reader that has seen enough must not keep `apply` from its work.
        Ok(()) | Err(Failure::ClosedPipe) => Ok((plan, client)),
        Err(failure) => Err(failure),
    }
}

pub fn apply(args: &Args) -> Outcome {
    let ((plan, client), mut count) = (plan(args)?, 0);
    plan.apply(&client, |step, id| {
        note(&format!("Registered {} with id {id}", step.publication.subject));
        count += 1;
    })?;
    note(&format!("Applied {} to {}", counted(count, "change"), client.url()));
    Ok(())
}

fn verb(action: &Action) -> &'static str {
    match action {
        Action::Unchanged(_) => "unchanged",
        Action::Superseded(_) => "superseded",
        Action::Create(_) => "new",
        Action::Update(_) => "update",
        Action::Refused(_) => "refused",
    }
}

fn text(plan: &Plan) -> String {
    let mut out = String::new();
    for Step { publication, action, .. } in &plan.steps {
        let detail = match action {
            Action::Unchanged(_) => continue,
            Action::Superseded(version) => {
                format!(": this is version {version}, and a later one stays the latest")
            }
            Action::Create(version) | Action::Update(version) => format!(": version {version}"),
            Action::Refused(reasons) => {
                reasons.iter().map(|reason| format!("\n           {reason}")).collect()
            }
        };
        out += &format!("{:<10} {}{detail}\n", verb(action), publication.subject);
    }
    let count =
        |name| format!("{} {name}", plan.steps.iter().filter(|step| verb(&step.action) == name).count());
    out + &["new", "update", "unchanged", "superseded", "refused"].map(count).join(", ") + "\n"
}

fn reasons(step: &Step) -> &[String] {
    if let Action::Refused(reasons) = &step.action { reasons } else { &[] }
}

fn json(plan: &Plan) -> String {
    let mut out = Writer::pretty();
    out.begin_object();
    out.key("clean").boolean(plan.is_clean());
    out.key("subjects").begin_array();
    for step in &plan.steps {
        out.begin_object();
        out.key("subject").string(&step.publication.subject);
        out.key("action").string(verb(&step.action));
        step.action.version().into_iter().for_each(|version| out.key("version").integer(version.into()));
        out.key("references").strings(&step.publication.references);
        out.key("reasons").strings(reasons(step));
        out.end_object();
    }
    out.end_array();
    out.end_object();
    out.finish()
}

fn annotations(step: &Step) -> impl Iterator<Item = String> {
    reasons(step)
        .iter()
        .map(|reason| github_command(Severity::Error, &[("title", step.publication.subject.clone())], reason))
}
