use avrel_compiler::{Compiler, format_text};

#[track_caller]
fn check(name: &str, before: &str, after: &str) {
    assert_eq!(format_text(name, before).unwrap(), after);
    assert_eq!(format_text(name, after).unwrap(), after);
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(format_text(name, &saved(before)).unwrap(), saved(after));
}

#[test]
fn json_keeps_comments_and_spelling() {
    check(
        "a.exavsc",
        "// top\n\n{name:'A' /* a */, // b\n\n\n doc: /* c */ 'http://x', fields:[{name:'a',default:0x1F,},\n// d\n], e: [ // e\n]} // f\n",
        "// top\n\n{\n  name: 'A', /* a */ // b\n\n  /* c */\n  doc: 'http://x',\n  fields: [\n    {name: 'a', default: 0x1F}\n    // d\n  ],\n  e: [\n    // e\n  ]\n} // f\n",
    );
}

#[test]
fn yaml_keeps_anchors_styles_and_comments() {
    check(
        "a.yaml",
        "\n# top\nname:   A  # a\ndoc: |\n  # text\n\n    more\nfields:\n-   &f\n    name: 'a #'\n    doc: one\n        two\n\n\n# b\n-   <<: *f\n    type: [int, # c\n      long]\n",
        "# top\nname: A  # a\ndoc: |\n  # text\n\n    more\nfields:\n  - &f\n    name: 'a #'\n    doc: one\n        two\n\n  # b\n  - <<: *f\n    type: [int, # c\n      long]\n",
    );
}

#[test]
fn json_comments_stay_with_what_they_describe() {
    check(
        "a.avsc",
        "{/* a */ \"a\": 1, /* b */ \"b\": 2,\n\t\t/*\n\t\t * c\n\t\t */\n\"c\": 3}",
        "{\n  /* a */\n  \"a\": 1,\n  /* b */\n  \"b\": 2,\n  /*\n   * c\n   */\n  \"c\": 3\n}\n",
    );
}

#[test]
fn a_yaml_comment_stays_in_the_block_that_it_ends() {
    check(
        "a.yaml",
        "fields:\n    -   name: a\n        # default: 1\n    # b\n    -   name: b\n    # - name: c\n# end\n",
        "fields:\n  - name: a\n    # default: 1\n  # b\n  - name: b\n  # - name: c\n# end\n",
    );
}

#[test]
fn yaml_may_have_explicit_keys_and_tabs_after_dashes() {
    check(
        "a.yaml",
        "a:\n    ? b\n    :   - x\n        - y\nc:\n-\td\n",
        "a:\n  ? b\n  : - x\n    - y\nc:\n  - d\n",
    );
}

#[test]
fn an_unindented_yaml_list_may_start_with_a_bracket() {
    check("a.yaml", "  a:\n  - {b: 1}\n  -   c:   2\n  d: 3\n", "a:\n  - {b: 1}\n  - c: 2\nd: 3\n");
}

#[test]
fn idl_gets_a_line_for_each_statement() {
    check(
        "a.avdl",
        "@namespace( \"a\" )\nprotocol P\n{\n\n\t/** One\n\t * two */\n\tenum E{A,B}=A; record R{ map < int >m={ \"a\" :1 } ; // x\n\n\n union{null,R}/* y */r;}\nvoid f(int a,\nR ?b)\nthrows X;record Z{\n}}",
        "@namespace(\"a\")\nprotocol P {\n  /** One\n   * two */\n  enum E { A, B } = A;\n  record R {\n    map<int> m = {\"a\": 1}; // x\n\n    union { null, R } /* y */ r;\n  }\n  void f(int a,\n    R? b)\n    throws X;\n  record Z {}\n}\n",
    );
}

#[test]
fn comments_survive_between_any_two_tokens() {
    for seed in 0..60 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let contents = Compiler::new()
            .compile_source(
                "a",
                avrel_testkit::random_schema(seed, avrel_testkit::Flavour::Awkward).to_string(),
            )
            .unwrap()
            .contents;
        for (name, text) in [
            ("a.exavsc", contents.to_json_pretty()),
            ("a.avdl", contents.to_idl()),
            ("a.yaml", contents.to_yaml()),
        ] {
            let styles: &[&str] = if name == "a.yaml" {
                &[" # @\n", "\n\n# @\n"]
            } else {
                &[" // @\n", "/* @ */", "\n\n/* @\n */\n\n"]
            };
            let mut noisy = String::new();
            for line in text.lines() {
                let is_doc = line.trim_start().starts_with(['*', '/']);
                let noise = if is_doc || rng.bool() { "\n" } else { styles[rng.usize(..styles.len())] };
                noisy += &(line.to_owned() + &noise.replace('@', "NOTE"));
            }
            let formatted = format_text(name, &noisy).unwrap();
            assert_eq!(formatted.matches("NOTE").count(), noisy.matches("NOTE").count(), "{noisy}");
            assert_eq!(format_text(name, &formatted).unwrap(), formatted);
        }
    }
}
