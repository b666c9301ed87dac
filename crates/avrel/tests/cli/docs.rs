use avrel::schema::Code;

#[test]
fn every_diagnostic_code_is_documented() {
    let page = std::fs::read_to_string("../../docs/diagnostics.md").unwrap();
    for code in Code::ALL {
        let row = format!("| `{}` | {} |", code.id(), code.meaning());
        assert!(page.contains(&row), "docs/diagnostics.md lacks: {row}");
    }
}
