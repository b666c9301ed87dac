use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use avrel::compiler::Config;

use crate::failure::{Failure, Outcome, note};

/// Start a project: write avrel.toml and a first schema
#[derive(clap::Args)]
#[command(after_help = "Example:\n  avrel init events && avrel build events")]
pub struct Args {
    /// The project's folder, which is created if need be
    #[arg(default_value = ".")]
    dir: PathBuf,
}

const CONFIG: &str = r#"# Paths are relative to this file.
sources = ["schemas"]
output = "build"

# Folders that supply types without being built.
# include = ["../shared-schemas"]
"#;

const FIRST_SCHEMA: &str = r#"namespace example;

/** Someone created an account. */
record UserSignedUp {
  uuid user_id;
  timestamp_ms signed_up_at;
  /** The campaign that brought them, if any. */
  string? campaign = null;
}
"#;

pub fn run(args: Args) -> Outcome {
    let (config, schemas) = (args.dir.join(Config::FILE_NAME), args.dir.join("schemas"));
    if config.exists() {
        return Err(Failure::Message(format!("{} already exists", config.display())));
    }
    fs::create_dir_all(&schemas).map_err(|error| Failure::file("create", &schemas, error))?;
    if fs::read_dir(&schemas).map_err(|error| Failure::file("read", &schemas, error))?.next().is_none() {
        create(&schemas.join("user_signed_up.avdl"), FIRST_SCHEMA)?;
    }
    create(&config, CONFIG)?;
    note("Run `avrel build` in that folder to compile it.");
    Ok(())
}

fn create(path: &Path, text: &str) -> Outcome {
    let written = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(|error| Failure::file("create", path, error))?;
    note(&format!("Created {}", path.display()));
    Ok(())
}
