mod flags;

use avrel::client::Client;
use avrel::preprocess::{self, JavaClasses, Module, Options, Preprocessed};
use avrel::schema::json::Json;
pub use flags::{Args, long_form};

use crate::failure::{Failure, Outcome, note, print};
use crate::files::replace;
use crate::findings::{counted, show_text};

const REGISTRY_MODULES: [Module; 2] = [Module::SchemaRegistryChecker, Module::SchemaRegistrar];

pub fn run(args: Args) -> Outcome {
    let mut options = args.options()?;
    let client =
        (!args.schema_registry.is_empty()).then(|| args.access.client(&args.schema_registry)).transpose()?;
    if args.print_config {
        return print(&options.to_config(client.as_ref().map(Client::url))?);
    }
    if client.is_none() && REGISTRY_MODULES.iter().any(|&module| options.runs(module)) {
        if !args.modules.is_empty() {
            return Err(Failure::Usage("the registry modules need -s URL".into()));
        }
        note("There is no -s URL, so SchemaRegistryChecker and SchemaRegistrar are skipped.");
        options.modules.retain(|module| !REGISTRY_MODULES.contains(module));
    }

    let run = preprocess::run(&options)?;
    show_text(&run.warnings);
    run.inputs.iter().filter(|_| args.verbose).for_each(|path| note(&format!("Read {}", path.display())));
    let classes = options.runs(Module::JavaClassesCreator).then(|| JavaClasses::new(&run)).transpose()?;
    if let Some(client) = client.as_ref().filter(|_| options.runs(Module::SchemaRegistryChecker)) {
        check(&run, client)?;
    }

    show_text(&run.write(&options)?);
    run.mappings(&options).iter().try_for_each(|(path, text)| replace(path, text))?;
    if let Some(classes) = classes {
        show_text(&classes.write(args.java_output())?);
    }
    if let Some(client) = &client {
        register(&run, client, &args, &options)?;
    }
    note(&format!(
        "Wrote {} to {}",
        counted(run.catalog.entries().len(), "schema"),
        options.output.display()
    ));
    run.field_case.map_or(Ok(()), |case| print(&format!("Detected fields naming convention: {case}\n")))
}

fn check(run: &Preprocessed, client: &Client) -> Outcome {
    let refused = preprocess::incompatible(run, client)?;
    for (subject, reasons) in &refused {
        note(&format!(
            "error: {subject} is not compatible with its latest version\n  {}",
            reasons.join("\n  ")
        ));
    }
    if refused.is_empty() { Ok(()) } else { Err(Failure::Findings) }
}

fn register(run: &Preprocessed, client: &Client, args: &Args, options: &Options) -> Outcome {
    let (mut changes, shared_key) = (Vec::new(), options.conventions.shared_key.as_deref());
    let note_change = |subject: &str, before: Option<i32>, id| {
        if args.verbose {
            note(&format!("{subject} has id {id}"));
        }
        if before != Some(id) && Some(subject) != shared_key {
            let (subject, before) = (Json::from(subject), before.map_or("null".into(), |id| id.to_string()));
            changes.push(format!("{subject}: {{\"previousSchemaId\": {before}, \"newSchemaId\": {id}}}"));
        }
    };
    let summary = args
        .update_summary_path
        .as_ref()
        .filter(|_| REGISTRY_MODULES.iter().any(|&module| options.runs(module)));
    let registered = options
        .runs(Module::SchemaRegistrar)
        .then(|| preprocess::register(run, client, summary.is_some(), note_change));
    // What was registered before a failure is listed too.
    summary.map_or(Ok(()), |path| replace(path, &format!("{{{}}}", changes.join(", "))))?;
    Ok(registered.unwrap_or(Ok(()))?)
}
