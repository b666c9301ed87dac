//! What keys and mapping files need to know of a linked schema.

use avrel_schema::json::{Json, Object, Value};
use avrel_schema::source::Span;
use avrel_schema::{Code, Diagnostic, Graph, Kind, Protocol, TypeId};
use foldhash::{HashMap, HashSet};

use super::Conventions;
use crate::tree::{object, text};

/// Types that all hold each other have a number of paths that grows with the factorial of their count.
const MAX_USER_ID_STEPS: usize = 1_000_000;

#[derive(Debug, Default)]
pub(crate) struct Facts {
    /// Sorted by name.
    pub partition_fields: Vec<PartitionField>,
    /// Sorted.
    pub user_ids: Vec<String>,
    /// Full names, with their entries in the deprecation mapping.
    pub deprecations: Vec<(String, Json)>,
}

#[derive(Debug)]
pub(crate) struct PartitionField {
    pub name: String,
    pub ty: String,
    pub suits_a_key: bool,
    pub span: Span,
}

impl Facts {
    pub(crate) fn of_protocol(
        protocol: &Protocol,
        conventions: &Conventions,
        found: &mut Vec<Diagnostic>,
    ) -> Facts {
        let nested: HashSet<TypeId> =
            protocol.types.iter().flat_map(|&id| protocol.graph().held_by(id)).collect();
        let outermost = protocol.types.iter().copied().filter(|id| !nested.contains(id));
        let roots: Vec<TypeId> =
            outermost.chain(protocol.messages.iter().map(|message| message.request)).collect();
        let mut facts = Facts::of(protocol.graph(), &roots, conventions, found);
        let messages = protocol.messages.iter().map(|it| (&it.name, &it.attributes, it.span));
        let entry = conventions
            .deprecation_mapping
            .as_ref()
            .and_then(|_| deprecation(messages, &protocol.attributes, found));
        facts.deprecations.extend(entry.map(|entry| (protocol.name.to_string(), entry)));
        facts
    }

    pub(crate) fn of(
        graph: &Graph,
        roots: &[TypeId],
        conventions: &Conventions,
        found: &mut Vec<Diagnostic>,
    ) -> Facts {
        let types = graph.named_types(roots);
        let mut facts = Facts::default();
        for field in graph.partition_fields(roots) {
            let suits_a_key =
                matches!(graph[field.ty].kind, Kind::Int | Kind::Long | Kind::String | Kind::Bytes);
            let (name, ty) = (field.name.clone(), graph.describe(field.ty));
            facts.partition_fields.push(PartitionField { name, ty, suits_a_key, span: field.span });
        }
        facts.partition_fields.sort_by(|a, b| a.name.cmp(&b.name));
        facts.partition_fields.dedup_by_key(|field| field.span);
        if conventions.deprecation_mapping.is_some() {
            let entry = |&id: &TypeId| {
                let fields = graph[id].fields().iter().map(|it| (&it.name, &it.attributes, it.span));
                Some((graph[id].label().to_owned(), deprecation(fields, &graph[id].attributes, found)?))
            };
            facts.deprecations = types.iter().filter_map(entry).collect();
        }
        if conventions.schema_mapping.is_some() {
            let (holds, open, paths) = Default::default();
            let mut search =
                UserIds { graph, skipped: &conventions.user_id_skip, holds, open, paths, steps: 0 };
            roots.iter().for_each(|&root| search.visit(root, ""));
            if search.steps > MAX_USER_ID_STEPS {
                let message =
                    format!("listing the user ids of this type takes over {MAX_USER_ID_STEPS} steps");
                found.push(Diagnostic::error(Code::Limit, message).at(graph[roots[0]].span));
            }
            facts.user_ids = search.paths;
            facts.user_ids.sort();
            facts.user_ids.dedup();
        }
        facts
    }
}

/// The parts are the fields of a record, or the messages of a protocol.
fn deprecation<'a>(
    parts: impl Iterator<Item = (&'a String, &'a Object, Span)>,
    whole: &Object,
    found: &mut Vec<Diagnostic>,
) -> Option<Json> {
    let mut reason = |attributes: &Object| {
        let reason = attributes.get("deprecated")?;
        if reason.as_str().is_none() {
            let mistake =
                Diagnostic::error(Code::WrongValue, "`deprecated` must be a string").at(reason.span);
            found.push(mistake.help("say what to use instead"));
        }
        Some(reason.clone())
    };
    let part = |(name, attributes, span): (&String, _, _)| {
        Some(object([("name", text(name, span)), ("doc", reason(attributes)?)], span))
    };
    let fields: Vec<Json> = parts.filter_map(part).collect();
    let (symbols, own) = (whole.get("deprecated-symbols").cloned(), reason(whole));
    (!fields.is_empty() || symbols.is_some() || own.is_some()).then(|| {
        let fields = Some(Value::Array(fields).at(Span::default()));
        let members = [("deprecated-fields", fields), ("deprecated-symbols", symbols), ("deprecated", own)];
        object(members.into_iter().filter_map(|(key, value)| Some((key, value?))), Span::default())
    })
}

fn is_user_id(attributes: &Object) -> bool {
    attributes.get("logicalType").and_then(Json::as_str) == Some("user_id")
}

struct UserIds<'a> {
    graph: &'a Graph,
    skipped: &'a [String],
    /// Whether a type holds a user id at any depth. One in a cycle is taken to.
    holds: HashMap<TypeId, bool>,
    /// The records being listed. Recursion is cut where it comes round.
    open: Vec<TypeId>,
    paths: Vec<String>,
    steps: usize,
}

impl UserIds<'_> {
    fn holds(&mut self, id: TypeId) -> bool {
        let ty = &self.graph[id];
        if ty.children().next().is_none() {
            return is_user_id(&ty.attributes);
        }
        if let Some(&known) = self.holds.get(&id) {
            return known;
        }
        self.holds.insert(id, true);
        let holds = is_user_id(&ty.attributes)
            || ty.fields().iter().any(|field| is_user_id(&field.attributes))
            || ty.children().any(|child| self.holds(child));
        self.holds.insert(id, holds);
        holds
    }

    fn visit(&mut self, id: TypeId, path: &str) {
        let ty = &self.graph[id];
        self.steps += 1;
        let is_skipped = self.skipped.iter().any(|container| container == ty.kind.keyword());
        if is_skipped || self.steps > MAX_USER_ID_STEPS || self.open.contains(&id) || !self.holds(id) {
            return;
        }
        if is_user_id(&ty.attributes) && !path.is_empty() {
            self.paths.push(path.to_owned());
        }
        if ty.as_record().is_none() {
            return ty.children().for_each(|child| self.visit(child, path));
        }
        self.open.push(id);
        for field in ty.fields() {
            let path = if path.is_empty() { field.name.clone() } else { format!("{path}.{}", field.name) };
            self.visit(field.ty, &path);
            self.paths.extend(is_user_id(&field.attributes).then_some(path));
        }
        self.open.pop();
    }
}
