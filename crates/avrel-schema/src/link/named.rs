//! Lowers the definitions of records, enums and fixed types.

use foldhash::HashMap;

use super::inherit::Extension;
use super::keys::wrong_value;
use super::types::bare_keyword;
use super::{DOC_SUFFIX_KEY, Linker, Rules, Scope};
use crate::diagnostic::abridge;
use crate::graph::Positions;
use crate::json::{Json, Object, Value};
use crate::source::Span;
use crate::{Code, Diagnostic, Enum, Field, Fixed, Kind, Name, Named, Order, Record, Type, TypeId};

impl Linker<'_> {
    /// Fills the node that `activate` reserved.
    pub(super) fn define(&mut self, index: usize, node: TypeId) {
        let definition = &self.definitions.all[index];
        let (json, name, span) = (definition.json, definition.name.clone(), definition.span);
        let scope =
            Scope { namespace: name.namespace(), document: definition.document, item: Some(definition.item) };
        self.check_defined_once(index);
        self.check_declared_name(json, "name");
        let named =
            Named { name: name.clone(), doc: self.doc(json), aliases: self.type_aliases(json, &name) };
        let mut known = vec!["type", "name", "namespace", "doc", "aliases"];
        let kind = match json.get("type").and_then(Json::as_str) {
            Some("enum") => {
                known.extend(["symbols", "default"]);
                self.enumeration(json, named)
            }
            Some("fixed") => {
                known.push("size");
                self.fixed(json, named)
            }
            keyword => {
                known.push("fields");
                known.extend(["extends", DOC_SUFFIX_KEY].iter().filter(|_| self.rules == Rules::Project));
                self.record(
                    json,
                    Record { named, is_error: keyword == Some("error"), ..Record::default() },
                    node,
                    scope,
                )
            }
        };
        if self.rules == Rules::Project
            && !known.contains(&"extends")
            && let Some(extends) = json.get("extends")
        {
            let mistake = Diagnostic::error(Code::InvalidExtends, "only a record can extend another type");
            self.report(mistake.at(extends.span).help("remove `extends`"));
        }
        match kind {
            Some(kind) => {
                let mut ty = Type::new(kind, span);
                self.set_attributes(&mut ty, json, &known);
                self.graph.types[node.index()] = ty;
            }
            None => _ = self.damaged.insert(node),
        }
    }

    fn type_aliases(&mut self, json: &Json, name: &Name) -> Vec<Name> {
        let mut aliases: Vec<Name> =
            self.aliases(json).iter().map(|alias| Name::new(alias, name.namespace())).collect();
        let mut seen = foldhash::HashSet::default();
        aliases.retain(|alias| seen.insert(alias.clone()));
        if let Some(list) = json.get("aliases").filter(|_| aliases.contains(name)) {
            let mistake = Diagnostic::warning(Code::UselessAlias, format!("`{name}` is an alias of itself"));
            self.report_if_strict(
                mistake.at(list.span).help("remove it; an alias is a name that the type had before"),
            );
        }
        aliases
    }

    fn record(&mut self, json: &Json, mut record: Record, node: TypeId, scope: Scope) -> Option<Kind> {
        let extends = json.get("extends").filter(|_| self.rules == Rules::Project);
        let fields = match json.get("fields") {
            None if extends.is_some() => &[],
            _ => self.required_list(json, "fields", "a record")?,
        };
        record.set_fields(self.fields(fields, scope));
        let suffix = json.get(DOC_SUFFIX_KEY).filter(|_| self.rules == Rules::Project);
        record.doc_suffix = suffix.and_then(Json::as_str).map(str::to_owned);
        if record.fields.len() < fields.len() {
            self.damaged.insert(node);
        }
        if let Some(extends) = extends {
            let bases = self.bases(extends, scope);
            self.extensions.push(Extension { record: node, bases });
        }
        Some(Kind::Record(Box::new(record)))
    }

    pub(super) fn fields(&mut self, fields: &[Json], scope: Scope) -> Vec<Field> {
        let fields: Vec<Field> = fields.iter().filter_map(|field| self.field(field, scope)).collect();
        self.check_distinct(fields.iter().map(|field| (field.name.as_str(), field.span)), "field");
        fields
    }

    fn field(&mut self, json: &Json, scope: Scope) -> Option<Field> {
        let Some(object) = json.as_object() else {
            let help = "write it as {\"name\": \"id\", \"type\": \"long\"}";
            self.report(wrong_value(json, "a field", "an object").help(help));
            return None;
        };
        let name = self.required_text(json, "name", "a field");
        let ty = self
            .required(json, "type", "a field")
            .map_or(self.invalid, |ty| self.field_type(object, ty, scope));
        let (name, span) = (name?, json.get("name")?.span);
        self.check_identifier(name, span, "field name");
        Some(Field {
            name: name.to_owned(),
            ty,
            doc: self.doc(json),
            default: json.get("default").cloned(),
            encoded_default: None,
            has_mistaken_default: false,
            order: self.order(json),
            aliases: self.aliases(json).into_iter().map(str::to_owned).collect(),
            attributes: self.attributes(json, &["name", "type", "doc", "default", "order", "aliases"]),
            inherited_from: None,
            span,
        })
    }

    /// Also catches the keys of a type that were written beside it, on the field.
    fn field_type(&mut self, field: &Object, json: &Json, scope: Scope) -> TypeId {
        if let Some(keyword) = json.as_str()
            && let Some(nested) = nested_type(field, keyword)
            && self.try_reference(keyword, json.span, scope).is_none()
        {
            let help = format!("a field's type is an object of its own: \"type\": {nested}");
            self.report(bare_keyword(keyword, json.span).help(help));
            return self.invalid;
        }
        let ty = self.type_of(json, scope);
        if let Some(member) = field.member("logicalType").filter(|_| self.graph[ty].logical.is_none()) {
            let base = self.graph[ty].children().find(|&branch| branch != TypeId::NULL).unwrap_or(ty);
            let example =
                format!("{{\"type\": \"{}\", \"logicalType\": {}}}", self.graph[base].label(), member.value);
            let mistake = Diagnostic::warning(Code::MisplacedKey, "`logicalType` has no effect on a field");
            self.report_if_strict(mistake.at(member.key_span).help(format!("put it on the type: {example}")));
        }
        ty
    }

    fn order(&mut self, field: &Json) -> Order {
        let Some(json) = field.get("order") else { return Order::Ascending };
        let written = json.as_str().unwrap_or_default();
        let orders = [Order::Ascending, Order::Descending, Order::Ignore];
        let order = orders.into_iter().find(|order| order.as_str().eq_ignore_ascii_case(written));
        if order.is_none_or(|order| order.as_str() != written) {
            let mistake = Diagnostic::error(
                Code::WrongValue,
                format!("{} is not an order", abridge(&json.to_string())),
            );
            self.report_if_strict(
                mistake.at(json.span).help("use \"ascending\", \"descending\" or \"ignore\""),
            );
        }
        order.unwrap_or_default()
    }

    fn enumeration(&mut self, json: &Json, named: Named) -> Option<Kind> {
        let list = self.required_list(json, "symbols", "an enum")?;
        let mut written = Vec::new();
        for item in list {
            match item.as_str() {
                Some(symbol) => written.push((symbol, item.span)),
                None => self.report(wrong_value(item, "a symbol", "a string")),
            }
        }
        written.iter().for_each(|&(symbol, span)| self.check_identifier(symbol, span, "symbol"));
        self.check_distinct(written.iter().copied(), "symbol");
        let mut enumeration = Enum {
            named,
            symbols: written.iter().map(|&(symbol, _)| symbol.to_owned()).collect(),
            default: None,
            positions: Positions::of(written.iter().map(|&(symbol, _)| symbol)),
        };
        if let Some(default) = json.get("default").filter(|default| default.value != Value::Null) {
            enumeration.default = default.as_str().and_then(|symbol| enumeration.position(symbol));
            if enumeration.default.is_none() {
                let message =
                    format!("the default {} is not a symbol of the enum", abridge(&default.to_string()));
                let help = format!("use one of: {}", abridge(&enumeration.symbols.join(", ")));
                self.report_if_strict(
                    Diagnostic::error(Code::InvalidDefault, message).at(default.span).help(help),
                );
            }
        }
        Some(Kind::Enum(Box::new(enumeration)))
    }

    fn fixed(&mut self, json: &Json, named: Named) -> Option<Kind> {
        let written = self.required(json, "size", "a fixed")?;
        let Some(size) = written.as_i64().filter(|size| (0..=i32::MAX.into()).contains(size)) else {
            self.report(wrong_value(written, "`size`", "a whole number from 0 to 2147483647"));
            return None;
        };
        if size == 0 {
            let mistake = Diagnostic::warning(Code::NotPortable, "fastavro refuses a `fixed` of size 0");
            self.report_if_strict(mistake.at(written.span).help("use null, or a record with no fields"));
        }
        Some(Kind::Fixed(Box::new(Fixed { named, size: size as usize })))
    }

    fn check_distinct<'n>(&mut self, names: impl Iterator<Item = (&'n str, Span)>, what: &str) {
        let mut seen = HashMap::default();
        for (name, span) in names {
            if let Some(first) = seen.insert(name, span) {
                let mistake =
                    Diagnostic::error(Code::DuplicateName, format!("there are two {what}s named `{name}`"));
                self.report(
                    mistake.at(span).label(first, "the first one").help("rename or remove one of them"),
                );
            }
        }
    }
}

/// The type that was meant by a field such as `{"name": "a", "type": "array", "items": "int"}`.
fn nested_type(field: &Object, keyword: &str) -> Option<String> {
    let (key, is_named) = match keyword {
        "array" => ("items", false),
        "map" => ("values", false),
        "enum" => ("symbols", true),
        "fixed" => ("size", true),
        "record" => ("fields", true),
        _ => return None,
    };
    let mut name = field.get("name").and_then(Json::as_str).unwrap_or("Example").to_owned();
    if let Some(first) = name.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    let name = if is_named { format!("\"name\": \"{name}\", ") } else { String::new() };
    Some(format!("{{\"type\": \"{keyword}\", {name}\"{key}\": {}}}", abridge(&field.get(key)?.to_string())))
}
