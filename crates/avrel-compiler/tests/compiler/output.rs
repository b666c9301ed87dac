use std::fs;
use std::path::Path;

use avrel_compiler::{OutputFolder, Written};
use avrel_schema::{Code, Report};

use crate::{codes, compile, folder};

fn build(idl: &str, out: &Path) -> Result<Written, Report> {
    compile(&[("a.avdl", idl)])?.build(&OutputFolder::new(out))
}

#[test]
fn only_untouched_stale_outputs_are_removed() {
    let out = folder(&[("a/Mine.avsc", "mine")]);
    build("fixed a.Kept(1); fixed b.c.Gone(1); fixed a.Edited(1);", out.path()).unwrap();
    fs::write(out.path().join("a/Edited.avsc"), "edited").unwrap();
    let written = build("fixed a.Kept(1); fixed a.New(1);", out.path()).unwrap();
    assert_eq!((written.changed, written.unchanged, written.removed), (1, 1, 1));
    assert_eq!(written.warnings.diagnostics().len(), 1);
    assert!(!out.path().join("b").exists());
    assert!(
        ["Mine", "Kept", "Edited", "New"]
            .iter()
            .all(|name| out.path().join(format!("a/{name}.avsc")).exists())
    );
}

#[test]
fn a_foreign_file_stops_the_build_before_anything_changes() {
    let out = folder(&[("B.avsc", "mine")]);
    build("fixed A(1);", out.path()).unwrap();
    let before = fs::read(out.path().join("A.avsc")).unwrap();
    assert_eq!(codes(build("fixed A(2); fixed B(1);", out.path())), [Code::OutputClash]);
    assert_eq!(fs::read(out.path().join("A.avsc")).unwrap(), before);
    assert_eq!(fs::read_dir(out.path()).unwrap().count(), 3);
    compile(&[("a.avdl", "fixed B(1);")])
        .unwrap()
        .build(&OutputFolder::new(out.path()).overwrite(true))
        .unwrap();
    assert!(fs::read_to_string(out.path().join("B.avsc")).unwrap().contains("fixed"));
}

#[test]
fn nothing_outside_the_folder_is_written_or_removed() {
    let root = folder(&[("victim", ""), ("out/.avrel-output-build", "00000000 ../victim\n")]);
    let out = root.path().join("out");
    assert_eq!(codes(build("fixed `../../x`(1);", &out)), [Code::InvalidName]);
    compile(&[("../../p.avdl", "protocol P {}")]).unwrap().build(&OutputFolder::new(&out)).unwrap();
    assert!(out.join("p.avpr").exists() && root.path().join("victim").exists());
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(root.path(), out.join("a")).unwrap();
        assert_eq!(codes(build("fixed a.A(1);", &out)), [Code::OutputClash]);
    }
    assert_eq!(fs::read_dir(root.path()).unwrap().count(), 2);
}

#[test]
fn paths_that_differ_in_case_get_a_warning_or_an_error() {
    let out = folder(&[("probe", "")]);
    let result = build("fixed Id(1); fixed ID(2);", out.path());
    if out.path().join("PROBE").exists() {
        assert_eq!(codes(result), [Code::OutputClash]);
    } else {
        assert!(result.unwrap().warnings.to_string().contains("differ only in case"));
    }
}

#[test]
fn outputs_are_never_taken_for_sources() {
    let root = folder(&[("a.avdl", "fixed A(1);")]);
    let project = avrel_compiler::compile([root.path()]).unwrap();
    assert_eq!(codes(project.build(&OutputFolder::new(root.path()))), [Code::OutputClash]);
    project.build(&OutputFolder::new(root.path().join("out"))).unwrap();
    fs::write(root.path().join("a.avdl"), "fixed A(2);").unwrap();
    assert_eq!(avrel_compiler::compile([root.path()]).unwrap().inputs().len(), 1);
}
