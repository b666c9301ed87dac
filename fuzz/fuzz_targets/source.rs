//! Any text, in the syntax that its first byte picks, gives a report or a schema that prints and reads back.
#![no_main]

use avrel::Compiler;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((first, Ok(text))) = bytes.split_first().map(|(first, rest)| (first, std::str::from_utf8(rest)))
    else {
        return;
    };
    let name = ["s.avsc", "s.exavsc", "s.yexavsc", "s.avdl"][usize::from(first % 4)];
    match Compiler::new().compile_source(name, text) {
        Err(report) => {
            assert!(report.has_errors() && !report.to_text(false).is_empty() && !report.to_json().is_empty())
        }
        Ok(compiled) => {
            let json = compiled.contents.to_json_pretty();
            for (name, text) in [("s.avsc", json.clone()), ("s.yexavsc", compiled.contents.to_yaml())] {
                assert_eq!(
                    Compiler::new().compile_source(name, text).unwrap().contents.to_json_pretty(),
                    json
                );
            }
            Compiler::new().compile_source("s.avdl", compiled.contents.to_idl()).unwrap();
        }
    }
});
