use std::sync::Arc;

use avrel_tables::{AesGcm, Ciphertext, Decryptor, FileFormat, Input, Layout, Load, Options, Target};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::{batches, json, listing, load, mapping, tables, tables_with};

const KEYED: &str = "{path: 'R.id', isKey: true}";

#[test]
fn csv_cells_cannot_run_and_keep_null_apart_from_empty() {
    let text = r#"{"a":"=1+1","n":-1} {"a":"'x,\"y\"","n":2} {"a":"","n":3} {"n":4}"#;
    assert_eq!(tables(text, ""), [r#"R: _row,a,n|1,'=1+1,-1|2,"''x,""y""",2|3,"",3|4,,4"#]);
}

#[test]
fn later_loads_add_rows_columns_and_tables_or_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let mut target = Target::folder(folder.path(), FileFormat::Csv);
    let mut add = |text| load(&mut target, &mapping(text, ""), &Options::default(), json(text));
    add(r#"{"a":{"b":1},"z":null}"#).unwrap();
    add(r#"{"c":"x\ny","a":{"b":2},"xs":[7],"z":true}"#).unwrap();
    let expected = ["R: _row,a_b,z,c|1,1,,|2,2,true,\"x|y\"", "R_xs: R_row,_idx,value|2,0,7"];
    for (text, why) in [
        (r#"{"a_b":1}"#, "holds `a.b`, and would hold `a_b`"),
        (r#"{"a":{"b":"s"}}"#, "was long, and would be text"),
        (r#"{"c":""}"#, "is dropped"),
    ] {
        assert!(add(text).unwrap_err().to_string().contains(why), "{why}");
    }
    assert_eq!(listing(folder.path()), expected);
}

#[test]
fn merging_replaces_rows_with_all_their_children_across_loads() {
    let folder = tempfile::tempdir().unwrap();
    let mut target = Target::folder(folder.path(), FileFormat::Csv);
    let first = r#"{"id":"=a","xs":[1],"ys":[1]} {"id":"b,","xs":[2],"ys":[2]} {"id":"c","xs":[3],"ys":[3]} {"id":"c","xs":[4],"ys":[]}"#;
    for text in [first, r#"{"id":"=a","xs":[5]} {"id":"b,","xs":[]}"#] {
        load(&mut target, &mapping(text, KEYED), &Options::default(), json(text)).unwrap();
    }
    assert_eq!(
        listing(folder.path()),
        ["R: id|'=a|\"b,\"|c", "R_xs: R_id,_idx,value|'=a,0,5|c,0,4", "R_ys: R_id,_idx,value"]
    );
}

#[test]
fn a_large_merge_keeps_the_last_of_each_key() {
    let text: String =
        (0..300_000).map(|at| format!("{{\"id\":{},\"xs\":[{at}]}}\n", at % 100_000)).collect();
    let loaded = tables_with(
        &mapping(r#"{"id":1,"xs":[1]}"#, KEYED),
        &Options { threads: 2, ..Options::default() },
        &text,
    )
    .unwrap();
    assert!(loaded[1].split('|').skip(1).eq((0..100_000).map(|id| format!("{id},0,{}", id + 200_000))));
}

#[test]
fn rejects_name_their_lines_and_leave_no_rows() {
    let folder = tempfile::tempdir().unwrap();
    let mapping = mapping(r#"{"xs":[{"k":1},{}],"n":1}"#, "{path: 'R.xs.k', isKey: true}");
    let lines: [&[u8]; 8] = [
        br#"{"xs":[{"k":1},{"k":1}],"n":1}"#,
        br#"{"xs":[{}],"n":1}"#,
        br#"{"xs":["#,
        br#"{"xs":[{"k":2}],"n":4}"#,
        b"\"\xff\"",
        br#"{"xs":[],"n":1,"x":1}"#,
        b"oops",
        br#"{"xs":[],"n":8}"#,
    ];
    let (layout, options) = (
        Layout::new(&mapping, &Default::default()).unwrap(),
        Options { keeps_rejects: true, ..Options::default() },
    );
    let (mut target, mut rejects, text) =
        (Target::folder(folder.path(), FileFormat::Csv), Vec::new(), lines.join(&b'\n'));
    let mut load = Load::begin(&mut target, &layout, &options).unwrap();
    let keep = |it: avrel_tables::Reject| {
        rejects.push((it.error.line().unwrap(), it.error.path()));
        Ok(())
    };
    load.add(avrel_tables::Input::JsonLines(Box::new(&text[..])), keep).unwrap();
    let summary = load.commit().unwrap();
    assert_eq!((summary.messages, summary.rejected), (8, 6));
    assert_eq!(rejects.iter().map(|it| it.0).collect::<Vec<_>>(), [1, 2, 3, 5, 6, 7]);
    assert_eq!([&rejects[0].1, &rejects[1].1], ["xs[1]", "xs[0].k"]);
    assert_eq!(listing(folder.path()), ["R: _row,n|4,4|8,8", "R_xs: R_row,_idx,k|4,0,2"]);
}

#[test]
fn fields_are_decrypted_before_they_are_keys() {
    struct Reversed;
    impl Decryptor for Reversed {
        fn decrypt(&self, value: Ciphertext) -> Option<Vec<u8>> {
            if let Ciphertext::Text(text) = value { Some(text.bytes().rev().collect()) } else { None }
        }
    }
    let mapping = mapping(
        r#"{"id":"","s":""}"#,
        "{path: 'R.id', isKey: true, isEncrypted: true, encryptionName: 'own'}, {path: 'R.s', isEncrypted: true}",
    );
    let mut options = Options::default();
    assert!(tables_with(&mapping, &options, "").unwrap_err().to_string().contains("`own`"));
    options.decryptors.insert("own".into(), Arc::new(Reversed));
    options
        .decryptors
        .insert("default".into(), Arc::new(AesGcm::new(&BASE64_STANDARD.encode([0; 32])).unwrap()));
    // Test case 14 of the GCM specification: a zero key and nonce, and sixteen zero bytes.
    let sealed = BASE64_STANDARD.encode(
        [
            vec![0; 12],
            avrel_testkit::bytes("cea7403d4d606b6e074ec5d3baf39d18d0d1c8a799996bf0265b98b5d48ab919"),
        ]
        .concat(),
    );
    assert_eq!(
        tables_with(&mapping, &options, &format!(r#"{{"id":"ab","s":"{sealed}"}}"#)).unwrap(),
        [format!("R: id,s|ba,{}", "\0".repeat(16))]
    );
    let error = tables_with(&mapping, &options, r#"{"id":"ab","s":"secret"}"#).unwrap_err().to_string();
    assert!(error.contains("field s") && !error.contains("secret"), "{error}");
}

#[test]
fn a_batch_of_many_columns_has_enough_rows_and_a_bounded_size() {
    const COLUMNS: usize = 1_000;
    let full = format!("{{{}}}", Vec::from_iter((0..COLUMNS).map(|at| format!(r#""f{at}":{at}"#))).join(","));
    let mapping = mapping(&format!("{full}\n{{}}"), "");
    let rows = |text: String| {
        let batches = batches(&mapping, Input::Json(Box::new(text.as_bytes())));
        Vec::from_iter(batches.iter().map(|it| it.1.num_rows()))
    };
    assert_eq!(rows(format!("{full}\n").repeat(40)), [40]);
    assert_eq!(rows(format!("[{}]", [full.as_str(); 40].join(","))), [40]);
    let sparse = rows("{}\n".repeat(25_000));
    assert!(sparse.iter().sum::<usize>() == 25_000 && sparse.iter().all(|&it| it < 12_000), "{sparse:?}");
}
