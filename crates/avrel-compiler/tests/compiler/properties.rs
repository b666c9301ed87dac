use avrel_compiler::{Compiler, Contents};
use avrel_schema::Schema;
use avrel_testkit::{Flavour, mutate, random_schema};

fn spellings(seed: u64) -> (Schema, [(&'static str, String); 4]) {
    let schema = Schema::parse(&random_schema(seed, Flavour::Awkward).to_string()).unwrap();
    let (json, yaml) = (schema.to_json_pretty(), Contents::Schema(schema.clone()).to_yaml());
    let texts =
        [("s.avsc", json.clone()), ("s.exavsc", json), ("s.avdl", schema.to_idl()), ("s.yexavsc", yaml)];
    (schema, texts)
}

#[test]
fn printing_then_parsing_gives_the_same_schema_in_every_syntax() {
    for seed in 0..600 {
        let (schema, texts) = spellings(seed);
        for (name, text) in texts {
            let compiled = Compiler::new()
                .compile_source(name, &text)
                .unwrap_or_else(|report| panic!("seed {seed}: {report}"));
            assert_eq!(compiled.contents.to_json_pretty(), schema.to_json_pretty(), "seed {seed}:\n{text}");
        }
    }
}

#[test]
fn mutated_sources_give_a_valid_schema_or_a_report() {
    let mut rng = fastrand::Rng::with_seed(1);
    for (name, text) in (0..200).flat_map(|seed| spellings(seed).1) {
        for _ in 0..8 {
            let mutated = String::from_utf8_lossy_owned(mutate(text.as_bytes(), &mut rng));
            match Compiler::new().source(name, &mutated).compile() {
                Ok(project) => project
                    .schemas()
                    .for_each(|it| assert_eq!(Schema::parse(&it.to_json_pretty()).unwrap(), it)),
                Err(report) => {
                    assert!(report.to_text(true).contains("error"));
                    assert!(
                        report.to_json().contains("\"line\"") && report.to_github().contains("::error file=")
                    );
                }
            }
        }
    }
}
