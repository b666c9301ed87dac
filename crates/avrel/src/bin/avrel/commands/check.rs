use avrel::compiler::lint::{self, Baseline, Level, LintConfig, RULES, Rule};
use avrel::schema::{Code, Severity};
use avrel::{Compiler, Project, Report};

use crate::failure::{Failure, Outcome, note, print};
use crate::files::{replace, replace_all};
use crate::findings::{Format, counted};
use crate::sources::ProjectArgs;

/// Report every mistake in the schemas, and what the lint rules find
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  avrel check schemas\n  avrel check --rule evolution=warn --fix\n  avrel check --explain enum-no-default"
)]
pub struct Args {
    #[command(flatten)]
    project: ProjectArgs,
    /// Set a rule or a group of rules to off, warn or error; may be repeated
    #[arg(long, value_name = "ID=LEVEL")]
    rule: Vec<String>,
    /// Make the safe fixes in the sources
    #[arg(long)]
    fix: bool,
    /// Accept the present findings, so that only new ones are reported from now on
    #[arg(long)]
    write_baseline: bool,
    /// Say what a rule is for, or list them all
    #[arg(long, value_name = "ID", num_args = 0..=1, default_missing_value = "", exclusive = true)]
    explain: Option<String>,
    /// How to show errors and warnings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// One fix can uncover or overlap another, but not without end.
const MOST_ROUNDS: usize = 10;

pub fn run(args: Args) -> Outcome {
    if let Some(id) = &args.explain {
        return explain(id);
    }
    let selection = match args.project.select() {
        Ok(selection) => selection,
        Err(report) => return args.format.show(&report),
    };
    let mut config = selection.lint();
    for setting in &args.rule {
        let (id, level) = setting.split_once('=').unwrap_or((setting, "warn"));
        level.parse().and_then(|level| config.set(id, level)).map_err(Failure::Usage)?;
    }
    let (mut project, mut report) = check(&selection.compiler, &config);
    for _ in 0..if args.fix { MOST_ROUNDS } else { 0 } {
        let fixes = lint::fixes(&report);
        if fixes.is_empty() {
            break;
        }
        replace_all(&fixes)?;
        fixes.iter().for_each(|it| note(&format!("Fixed {}", it.path.display())));
        (project, report) = check(&selection.compiler, &config);
    }
    let Some(project) = project else { return args.format.show(&report) };
    let path = config.baseline_path();
    let baseline = Baseline::load(&path)?;
    if args.write_baseline {
        if selection.config.is_some() && !selection.is_whole_project {
            return Err(Failure::Usage("a baseline is for the whole project, so name no paths".into()));
        }
        replace(&path, &baseline.accepting(&report))?;
        note(&format!("Accepted {} in {}", counted(report.diagnostics().len(), "finding"), path.display()));
        return Ok(());
    }
    let report = baseline.filter(report);
    args.format.show(&report)?;
    let warnings = counted(report.count(Severity::Warning), "warning");
    note(&format!("Checked {}: no errors, {warnings}", counted(project.inputs().len(), "file")));
    Ok(())
}

fn check(compiler: &Compiler, config: &LintConfig) -> (Option<Project>, Report) {
    match compiler.clone().compile() {
        Ok(project) => {
            let report = project.lint(config);
            (Some(project), report)
        }
        Err(report) => (None, report),
    }
}

fn explain(id: &str) -> Outcome {
    let line = |rule: &Rule| {
        format!("{:<21} {:<12} {:<6} {}\n", rule.id, rule.group.id(), rule.level.to_string(), rule.purpose)
    };
    if let Some(rule) = Rule::find(id) {
        let fix = if rule.has_fix { " `avrel check --fix` mends it." } else { "" };
        return print(&format!(
            "{}\n{}\n\nIt is in the group `{}`, and `{}` unless set.{fix}\n",
            rule.purpose,
            rule.reason,
            rule.group.id(),
            rule.level
        ));
    }
    if let Some(code) = Code::ALL.iter().find(|code| code.id() == id) {
        return print(&format!("{}\n", code.meaning()));
    }
    if !id.is_empty() {
        LintConfig::default().set(id, Level::Off).map_err(Failure::Usage)?;
    }
    print(&RULES.iter().filter(|rule| id.is_empty() || rule.group.id() == id).map(line).collect::<String>())
}
