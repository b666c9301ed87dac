use avrel::schema::Code;

#[test]
fn every_diagnostic_code_is_documented() {
    let page = std::fs::read_to_string("../../docs/diagnostics.md").unwrap();
    for code in Code::ALL {
        let row = format!("| `{}` | {} |", code.id(), code.meaning());
        assert!(page.contains(&row), "docs/diagnostics.md lacks: {row}");
    }
}

#[test]
fn the_manual_lists_the_table_of_rules() {
    let rows: String = avrel::compiler::lint::RULES.iter().map(|rule| rule.to_markdown() + "\n").collect();
    assert!(
        std::fs::read_to_string("../../docs/lint.md").unwrap().contains(&rows),
        "docs/lint.md lacks:\n{rows}"
    );
}

#[test]
fn the_manual_lists_the_rules_on_breaking_changes() {
    let row = |rule: &&avrel::evolution::Rule| {
        format!("| {} | `{}` | {} |\n", rule.grade.unwrap(), rule.id, rule.purpose)
    };
    let rows: String = avrel::evolution::RULES.iter().map(row).collect();
    assert!(
        std::fs::read_to_string("../../docs/breaking.md").unwrap().contains(&rows),
        "docs/breaking.md lacks:\n{rows}"
    );
}
