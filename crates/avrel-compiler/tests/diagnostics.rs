//! Each file or folder in `tests/ui` is compiled, and its report compared with the `.txt` beside it.
//!
//! `SNAPSHOTS=overwrite cargo test` rewrites the expected reports.

use std::fs;
use std::path::{Path, PathBuf};

use libtest_mimic::{Arguments, Trial};
use snapbox::Data;

fn main() {
    let entries = fs::read_dir("tests/ui").unwrap().map(|entry| entry.unwrap().path());
    let cases = entries.filter(|path| path.extension().is_none_or(|extension| extension != "txt"));
    libtest_mimic::run(&Arguments::from_args(), cases.map(trial).collect()).exit();
}

fn trial(case: PathBuf) -> Trial {
    let name = case.file_prefix().unwrap().to_str().unwrap().to_owned();
    let expected = Path::new("tests/ui").join(format!("{name}.txt"));
    Trial::test(name, move || {
        let report = avrel_compiler::compile([case])
            .map_or_else(|errors| errors, |project| project.warnings().clone());
        assert!(!report.diagnostics().is_empty());
        snapbox::assert_data_eq!(format!("{report}\n"), Data::read_from(&expected, None).raw());
        Ok(())
    })
}
