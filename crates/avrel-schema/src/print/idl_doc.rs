//! The text of an IDL doc comment, and the comment for a text.

/// The documentation that `/**inside*/` stands for, by the rules of Avro for Java.
///
/// A margin of stars is dropped if every line has one; otherwise the indent that the lines share is.
#[doc(hidden)]
pub fn idl_doc_text(inside: &str) -> String {
    let trimmed = inside.trim_matches(|character| character <= ' ');
    let lines: Vec<&str> = trimmed.lines().flat_map(|line| line.split('\r')).collect();
    for stars in ["**", "*"] {
        let bare = lines.iter().map(|line| {
            let rest = line.trim_start_matches(is_blank).strip_prefix(stars)?;
            Some(rest.strip_prefix(is_blank).unwrap_or(rest))
        });
        if let Some(bare) = bare.collect::<Option<Vec<_>>>() {
            return bare.join("\n");
        }
    }
    let Some((first, later)) = lines.split_first() else { return String::new() };
    let mut shared =
        later.first().map_or("", |line| &line[..line.len() - line.trim_start_matches(is_blank).len()]);
    for line in later {
        shared = &shared[..shared.bytes().zip(line.bytes()).take_while(|(a, b)| a == b).count()];
    }
    std::iter::once(*first)
        .chain(later.iter().map(|line| &line[shared.len()..]))
        .collect::<Vec<_>>()
        .join("\n")
}

fn is_blank(character: char) -> bool {
    character == ' ' || character == '\t'
}

/// A comment that reads back as exactly `doc`, if there is one.
pub(super) fn doc_comment(doc: &str, indent: &str) -> Option<String> {
    let line = |line: &str| format!("{indent} *{}{line}\n", if line.is_empty() { "" } else { " " });
    let one_line = (!doc.contains('\n')).then(|| format!(" {doc} "));
    let with_margin = format!("\n{}{indent} ", doc.split('\n').map(line).collect::<String>());
    let inside = one_line.into_iter().chain([with_margin]).find(|inside| idl_doc_text(inside) == doc)?;
    (!inside.contains("*/")).then(|| format!("/**{inside}*/"))
}
