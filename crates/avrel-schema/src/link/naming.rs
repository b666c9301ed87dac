//! Checks the names that are declared, and resolves the names that are used.

use super::{Linker, Rules, Scope};
use crate::diagnostic::{abridge, closest};
use crate::graph::{PRIMITIVES, primitive};
use crate::json::Json;
use crate::name::{is_identifier, to_identifier};
use crate::source::Span;
use crate::{Code, Diagnostic, Name, TypeId};

/// What other languages call Avro's types.
const SYNONYMS: [(&str, &str); 11] = [
    ("integer", "int"),
    ("short", "int"),
    ("int32", "int"),
    ("int64", "long"),
    ("bigint", "long"),
    ("number", "double"),
    ("bool", "boolean"),
    ("str", "string"),
    ("text", "string"),
    ("varchar", "string"),
    ("binary", "bytes"),
];

impl Linker<'_> {
    /// Checks one undotted name. `what` is as in "field name".
    pub(super) fn check_identifier(&mut self, name: &str, span: Span, what: &str) {
        self.check_parts(name, &[name], span, what);
    }

    /// Checks the `name` (or `protocol`) and `namespace` of a definition.
    pub(super) fn check_declared_name(&mut self, json: &Json, key: &str) {
        let namespace = self.optional_text(json, "namespace");
        let Some((name, span)) = json.get(key).and_then(|name| Some((name.as_str()?, name.span))) else {
            return;
        };
        self.check_parts(name, &name.split('.').collect::<Vec<_>>(), span, "name");
        if key == "name" && primitive(Name::new(name, "").short()).is_some() {
            let mistake =
                Diagnostic::error(Code::InvalidName, format!("`{name}` is the name of a primitive type"));
            self.report_if_strict(mistake.at(span).help("choose another name"));
        }
        // A dotted name overrides the namespace, which the specification then ignores.
        if let Some(namespace) = namespace.filter(|namespace| !namespace.is_empty() && !name.contains('.')) {
            let span = json.get("namespace").map_or(span, |namespace| namespace.span);
            self.check_parts(namespace, &namespace.split('.').collect::<Vec<_>>(), span, "namespace");
        }
    }

    fn check_parts(&mut self, whole: &str, parts: &[&str], span: Span, what: &str) {
        if self.rules == Rules::Lenient {
            return;
        }
        if !parts.iter().all(|part| is_identifier(part)) {
            let kept = parts.iter().filter(|part| !part.is_empty() || whole.is_empty());
            let valid = kept.map(|part| to_identifier(part)).collect::<Vec<_>>().join(".");
            let mistake =
                Diagnostic::error(Code::InvalidName, format!("`{}` is not a valid {what}", abridge(whole)))
                    .label(span, "names hold letters, digits and `_`, and do not start with a digit");
            self.report(self.with_replacement(mistake, format!("use `{}`", abridge(&valid)), span, &valid));
        } else if !whole.is_ascii() {
            let message = format!("the {what} `{whole}` has characters beyond ASCII");
            let help = "Java reads such names, but the specification allows only A-Z, a-z, 0-9 and `_`";
            self.report(Diagnostic::warning(Code::NotPortable, message).at(span).help(help));
        }
    }

    /// Offers `name` in place of the text at `span`, in the same quotes.
    pub(super) fn with_replacement(
        &self,
        mistake: Diagnostic,
        help: String,
        span: Span,
        name: &str,
    ) -> Diagnostic {
        let written = self.sources.get(span.source).text().get(span.range()).unwrap_or_default();
        let quote = written.get(..1).filter(|first| matches!(*first, "\"" | "'")).unwrap_or_default();
        mistake.fix(help, span, format!("{quote}{name}{quote}"))
    }

    /// The type that a name stands for, or the invalid type after a report.
    pub(super) fn reference(&mut self, written: &str, span: Span, scope: Scope) -> TypeId {
        self.try_reference(written, span, scope).unwrap_or_else(|| {
            self.report_unknown(written, span, scope);
            self.invalid
        })
    }

    pub(super) fn try_reference(&mut self, written: &str, span: Span, scope: Scope) -> Option<TypeId> {
        if let Some(id) = primitive(written) {
            return Some(id);
        }
        let name = Name::new(written, scope.namespace);
        if let Some(id) = self.find(name.full()) {
            self.check_order(&name, span, scope);
            return Some(id);
        }
        let id = self.find(written)?;
        let message = format!("`{written}` has no namespace, but is named from inside `{}`", scope.namespace);
        let help = format!("Java finds it, but others look for `{name}`; give `{written}` a namespace");
        self.report_if_strict(Diagnostic::warning(Code::NotPortable, message).at(span).help(help));
        Some(id)
    }

    fn find(&mut self, full_name: &str) -> Option<TypeId> {
        if let Some(id) = self.graph.find(full_name) {
            return Some(id);
        }
        // Only libraries are left. Linking all the nearest copies shows whether they agree.
        let rank = |copy: &usize| self.documents[self.definitions.all[*copy].document].rank;
        let nearest = self.definitions.named(full_name).chunk_by(|a, b| rank(a) == rank(b)).next()?.to_vec();
        nearest.into_iter().map(|copy| self.activate(copy)).reduce(|first, _| first)
    }

    fn check_order(&mut self, name: &Name, span: Span, scope: Scope) {
        let &[only] = self.definitions.named(name.full()) else { return };
        let definition = &self.definitions.all[only];
        if Some(definition.item) == scope.item && definition.json.span > span {
            let mistake =
                Diagnostic::error(Code::UsedBeforeDefined, format!("`{name}` is used before it is defined"))
                    .at(span)
                    .label(definition.span, "defined here")
                    .help("define it at its first use, or in a file of its own");
            self.report_if_strict(mistake);
        }
    }

    pub(super) fn report_unknown(&mut self, written: &str, span: Span, scope: Scope) {
        let name = Name::new(written, scope.namespace);
        let mistake =
            Diagnostic::error(Code::UnknownType, format!("cannot find type `{}`", abridge(written)));
        let mistake = if name.full() == written || written.is_empty() {
            mistake.at(span)
        } else {
            mistake.label(span, format!("looked for `{}`", abridge(name.full())))
        };
        if self.suggestions_left == 0 {
            return self.report(mistake);
        }
        self.suggestions_left -= 1;
        if self.may_be_in_broken_source(name.short()) {
            return;
        }
        let mistake = match (self.similar_type(&name), logical_type_advice(written)) {
            (_, Some(advice)) => mistake.help(advice),
            (Some(meant), _) => {
                self.with_replacement(mistake, format!("did you mean `{meant}`?"), span, &meant)
            }
            _ if self.rules == Rules::Project => {
                mistake.help("define it, or name the folder that holds it with -I")
            }
            _ => mistake.help("a self-contained schema defines each type at its first use"),
        };
        self.report(mistake);
    }

    /// Such a source already has an error, and its types are expected to be missing.
    fn may_be_in_broken_source(&self, short_name: &str) -> bool {
        let mut broken =
            self.documents.iter().filter(|document| !document.is_library).filter_map(|it| it.broken);
        broken.any(|source| self.sources.get(source).text().contains(short_name))
    }

    fn similar_type(&self, wanted: &Name) -> Option<String> {
        let names = || self.definitions.all.iter().map(|definition| &definition.name);
        let lower = wanted.short().to_lowercase();
        let short = if names().any(|name| name.short() == wanted.short()) {
            wanted.short()
        } else if let Some(&(_, meant)) = SYNONYMS.iter().find(|&&(synonym, _)| synonym == lower) {
            meant
        } else {
            closest(wanted.short(), names().map(Name::short).chain(PRIMITIVES))?
        };
        let shared =
            |name: &Name| name.full().bytes().zip(wanted.full().bytes()).take_while(|(a, b)| a == b).count();
        let nearest = names()
            .filter(|name| name.short() == short)
            .min_by_key(|name| (usize::MAX - shared(name), *name));
        Some(nearest.map_or(short, Name::full).to_owned())
    }
}

fn logical_type_advice(written: &str) -> Option<String> {
    let (base, logical) = match written {
        "date" => ("int", "\"date\""),
        "time" | "time-millis" => ("int", "\"time-millis\""),
        "timestamp" | "datetime" | "timestamp-millis" => ("long", "\"timestamp-millis\""),
        "timestamp-micros" => ("long", "\"timestamp-micros\""),
        "uuid" => ("string", "\"uuid\""),
        "decimal" => ("bytes", "\"decimal\", \"precision\": 9, \"scale\": 2"),
        _ => return None,
    };
    Some(format!("this is a logical type: {{\"type\": \"{base}\", \"logicalType\": {logical}}}"))
}
