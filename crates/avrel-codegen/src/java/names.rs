//! Java's names for classes and accessors. Programs and the runtime rely on the rules of avro-tools.

use avrel_schema::{Field, Record};

use crate::text::{Scope, is_one_of, joined};

pub(super) const KEYWORDS: &str = "_ abstract assert boolean break byte case catch char class const continue default do \
    double else enum extends false final finally float for goto if implements import instanceof int interface long native \
    new null package private protected public return short static strictfp super switch synchronized this throw throws \
    transient true try void volatile while Builder";

/// For a symbol, method or part of a package.
pub(super) fn plain(name: &str) -> String {
    if is_one_of(KEYWORDS, name) { format!("{name}$") } else { name.into() }
}

pub(super) fn method(name: &str, has_no_parameters: bool) -> String {
    let is_inherited = has_no_parameters
        && is_one_of("clone finalize getClass hashCode notify notifyAll toString wait", name);
    if is_inherited { format!("{name}$") } else { plain(name) }
}

pub(super) fn package(namespace: &str) -> String {
    joined(namespace.split('.').map(plain), ".")
}

pub(super) fn class(name: &str) -> String {
    if is_one_of("record var yield", name) { format!("{name}$") } else { plain(name) }
}

/// What follows `get`, `set`, `has` or `clear`.
pub(super) struct Accessor {
    pub field: String,
    /// For the nested builder of a field that holds a record.
    pub builder: Option<String>,
}

pub(super) fn accessors(record: &Record, has_builder: impl Fn(&Field) -> bool) -> Vec<Accessor> {
    // avro-tools lets these clash with inherited methods, and two fields with each other. Its code then does not compile.
    let inherited = if record.is_error {
        "Value Cause Message LocalizedMessage StackTrace Suppressed"
    } else {
        "Encoder Decoder"
    };
    let mut scope = Scope::without(&["Class Schema ClassSchema SpecificData", inherited]);
    let mut claim = |field: &Field, suffix: &str| {
        let mut name =
            capitalized(&field.name) + if is_reserved(record, &field.name) { "$" } else { "" } + suffix;
        if let Some(rank) = similar_fields(record, &field.name).checked_sub(1) {
            name = format!("{}${rank}", name.trim_end_matches('$'));
        }
        scope.claim_with(name, '$')
    };
    let names: Vec<String> = record.fields.iter().map(|field| claim(field, "")).collect();
    let fields = record.fields.iter().zip(names);
    fields
        .map(|(it, field)| Accessor { field, builder: has_builder(it).then(|| claim(it, "Builder")) })
        .collect()
}

fn is_reserved(record: &Record, name: &str) -> bool {
    let is_listed = |name: &str| {
        is_one_of(KEYWORDS, name)
            || is_one_of("schema classSchema", name)
            || (record.is_error && is_one_of("message cause", name))
    };
    is_listed(name) || (name.starts_with(char::is_uppercase) && is_listed(&with_other_case(name)))
}

fn capitalized(name: &str) -> String {
    let word = |word: &str| {
        let mut characters = word.chars();
        characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect::<String>()
    };
    name.split('_').map(word).collect()
}

/// How many fields come before this one among those that differ only in leading underscores or their first letter's case.
fn similar_fields(record: &Record, name: &str) -> usize {
    let (count, bare) =
        (|name: &str| usize::from(record.field(name).is_some()), name.trim_start_matches('_'));
    let shorter =
        (1..=name.len() - bare.len()).map(|cut| count(&name[cut..]) + count(&with_other_case(&name[cut..])));
    shorter.sum::<usize>()
        + if bare.starts_with(char::is_uppercase) { count(&with_other_case(name)) } else { 0 }
}

fn with_other_case(name: &str) -> String {
    let (underscores, bare) = name.split_at(name.len() - name.trim_start_matches('_').len());
    let (first, rest) = bare.split_at(bare.chars().next().map_or(0, char::len_utf8));
    let first =
        if first.starts_with(char::is_lowercase) { first.to_uppercase() } else { first.to_lowercase() };
    [underscores, &first, rest].concat()
}
