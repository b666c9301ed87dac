use avrel_tables::{Dialect, Layout, LayoutOptions, Mapping, Options};

use crate::{mapping, tables, tables_with};

#[test]
fn every_value_gets_a_column_of_its_own() {
    assert_eq!(tables(r#"{"p$":1,"p%":2}"#, ""), ["R: _row,p_,p__2|1,1,2"]);
    let line = r#"{"a":{"b":1},"a_b":2,"a_b_2":3}"#;
    assert_eq!(tables(line, ""), ["R: _row,a_b_3,a_b,a_b_2|1,1,2,3"]);
    assert_eq!(Layout::new(&mapping(line, ""), &Default::default()).unwrap().warnings().len(), 1);
    assert_eq!(tables(r#"{"%%":1,"_ROW":2,"x":3,"X":4}"#, ""), ["R: _row,__,_ROW_2,x,X_2|1,1,2,3,4"]);
}

#[test]
fn arrays_become_tables() {
    assert_eq!(tables(r#"{"id":1,"xs":[]}"#, ""), ["R: _row,id|1,1", "R_xs: R_row,_idx,value"]);
    assert_eq!(
        tables(r#"{"g":[[5,6],[],[7]]}"#, "")[1..],
        ["R_g: R_row,_idx|1,0|1,1|1,2", "R_g_value: R_row,R_g_idx,_idx,value|1,0,0,5|1,0,1,6|1,2,0,7"]
    );
    assert_eq!(
        tables(r#"{"a":{"xs":[1]},"b":{"xs":["s"]}}"#, "")[1..],
        ["R_a_xs: R_row,_idx,value|1,0,1", "R_b_xs: R_row,_idx,value|1,0,s"]
    );
}

#[test]
fn null_can_be_told_from_empty_and_unions_name_their_branch() {
    let text = r#"{"xs":[1],"o":{"a":1},"u":1} {"xs":[],"o":{},"u":"s"} {"u":null}"#;
    assert_eq!(
        tables(text, "")[0],
        "R: _row,xs__present,o__present,o_a,u__type,u_long,u_string|1,true,true,1,long,1,|2,true,true,,string,,s|3,false,false,,,,"
    );
}

#[test]
fn a_sampled_record_can_be_a_map_and_ignored_values_are_not_read() {
    let mapping = mapping(
        r#"{"skip":1,"m":{"a":{"n":1},"b":{"n":2}}}"#,
        "{path: 'R.m', isMap: true}, {path: 'R.skip', isIgnored: 'true'}",
    );
    let loaded = tables_with(&mapping, &Options::default(), r#"{"skip":["any"],"m":{"new key":{"n":3}}}"#);
    assert_eq!(loaded.unwrap(), ["R: _row|1", "R_m: R_row,_key,n|1,new key,3"]);
}

#[test]
fn annotations_that_cannot_apply_are_errors() {
    let sample = r#"{"id":1,"f":1.5,"o":{"a":1,"b":"s"},"p":{"a":1},"xs":[{"a":1}]}"#;
    for (annotations, expected) in [
        ("{path: 'R.idd', isKey: true}", "did you mean `R.id`?"),
        ("{path: 'R.f', isKey: true}", "other than float"),
        ("{path: 'R.id', isTable: true}", "`isTable` does not apply"),
        ("{path: 'R.o', isTable: true, isParent: true}", "with an isKey field"),
        ("{path: 'R.o', isTable: true, isPersistent: false}", "false needs isTable and isParent"),
        ("{path: 'R.o', isOneToOne: true}", "needs isTable"),
        ("{path: 'R.o', isMap: true}", "one shape"),
        ("{path: 'R.o', tableName: 'T'}", "no table arises"),
        ("{path: 'R.o', isIgnored: true}, {path: 'R.o.a', isKey: true}", "is ignored, with all"),
        ("{path: 'R.o.<KEY>', isKey: true}", "matches nothing"),
        ("{path: 'R.o.a,b', isMap: true, tableName: 'T'}", "fields of one shape"),
        ("{path: 'R.id', isEncrypted: true}", "string or bytes"),
        ("{path: 'R.o.b', encryptionName: 'k'}", "needs isEncrypted"),
        (
            "{path: 'R.xs', tableName: 'T'}, {path: 'R.o', isTable: true, tableName: 't'}",
            "two tables are named",
        ),
        (
            "{path: 'R.o', isTable: true, isParent: true, tableName: 'T'}, {path: 'R.p', isTable: true, isParent: true, tableName: 'T'}, {path: 'R.o.a', isKey: true}, {path: 'R.p.a', isKey: true}",
            "but not its columns",
        ),
    ] {
        let report =
            Layout::new(&mapping(sample, annotations), &Default::default()).err().unwrap().to_string();
        assert!(report.contains(expected), "{report}");
    }
    let report = Mapping::parse("m", "{avroSchema: [], annotations: [{path: 'R', isKye: true}]}")
        .unwrap_err()
        .to_string();
    assert!(report.contains("did you mean `isKey`?") && report.contains("one or more records"));
}

#[test]
fn names_fit_postgresql() {
    let long = "x".repeat(70);
    let options = LayoutOptions { dialect: Dialect::Postgres, ..Default::default() };
    let layout =
        Layout::new(&mapping(&format!(r#"{{"xmin":1,"{long}a":1,"{long}b":1}}"#), ""), &options).unwrap();
    let names: Vec<&str> = layout.tables()[0].columns.iter().map(|column| column.name.as_str()).collect();
    assert!(
        names[1] == "xmin_2" && names[2].len() == 63 && names[3].len() == 63 && names[2] != names[3],
        "{names:?}"
    );
}
