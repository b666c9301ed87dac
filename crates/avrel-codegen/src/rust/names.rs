//! Names everything that Rust code declares, and finds the type of each field and branch.

use avrel_schema::{Graph, Kind, Name, Protocol, Record, Schema, TypeId};
use foldhash::HashMap;
use heck::{ToSnakeCase, ToUpperCamelCase};

use super::shape::{Shapes, Through};
use super::types::{Declared, RustType};
use crate::modules::{Modules, Spelling};
use crate::text::{Scope, is_one_of, starting_with_letter};

const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum extern false final fn \
    for gen if impl in let loop macro match mod move mut override priv pub ref return static struct trait true try type \
    typeof unsafe unsized use virtual where while yield";
/// These cannot be raw identifiers.
const PATH_WORDS: &str = "crate self super Self";
/// What generated code uses without a path.
const IN_USE: &str = "rt avrel Box Default Into None Ok Option Some String Vec f32 f64";
const SPELLING: Spelling = Spelling { module, ty: camel, reserved: &[PATH_WORDS, IN_USE] };

pub(super) struct Names<'g> {
    pub graph: &'g Graph,
    pub modules: Modules,
    pub shapes: Shapes<'g>,
    /// For each record, the unions in its fields that need an enum.
    pub unions: HashMap<TypeId, Vec<TypeId>>,
    /// By record and union, since records that inherit a field share its type.
    union_names: HashMap<(TypeId, TypeId), String>,
    /// By record, and the record itself or one of its unions.
    borrowed_names: HashMap<(TypeId, TypeId), String>,
    pub builders: HashMap<TypeId, String>,
}

/// What a protocol declares.
pub(super) struct Service {
    pub module: usize,
    /// The trait, the client and the server.
    pub names: [String; 3],
    /// For each message, the enum of its errors.
    pub errors: Vec<String>,
}

/// A place inside a record, as seen from some module.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub record: TypeId,
    pub module: usize,
}

impl<'g> Names<'g> {
    pub(super) fn new(graph: &'g Graph, types: &[Schema]) -> Self {
        let (unions, union_names, borrowed_names, builders) = Default::default();
        let (modules, shapes) = (Modules::new(types, &SPELLING), Shapes::new(graph));
        let mut names = Names { graph, modules, shapes, unions, union_names, borrowed_names, builders };
        types.iter().for_each(|schema| names.name_parts(schema.id()));
        names
    }

    fn name_parts(&mut self, id: TypeId) {
        let Some(record) = self.graph[id].as_record() else { return };
        let stem = self.modules.name(id).trim_end_matches('_').to_owned();
        let builder = self.claim(id, format!("{stem}Builder"));
        self.builders.insert(id, builder);
        self.name_borrowed(id, id, &stem);
        for field in &record.fields {
            self.name_unions(id, field.ty, format!("{stem}{}", field.name.to_upper_camel_case()));
        }
    }

    /// A protocol chooses its names after every type. It must have a message.
    pub(super) fn add_service(&mut self, protocol: &Protocol) -> Service {
        let (stem, mut errors) = (camel(protocol.name.short()), Vec::new());
        for message in &protocol.messages {
            let (call, request) = (format!("{stem}{}", camel(&message.name)), message.request);
            self.modules.add(
                &protocol.schema(request),
                &Name::new(&format!("{call}Request"), protocol.name.namespace()),
                &SPELLING,
            );
            self.name_parts(request);
            self.name_unions(request, message.response, format!("{call}Response"));
            errors.push(self.claim(request, format!("{call}Error")));
        }
        let beside = protocol.messages[0].request;
        let names = ["", "Client", "Server"].map(|role| self.claim(beside, format!("{stem}{role}")));
        Service { module: self.modules.home(beside), names, errors }
    }

    /// The type of a field of the site's record.
    pub(super) fn field(&self, site: Site, id: TypeId) -> RustType {
        self.boxed_if_needed(site, id, Through::Records)
    }

    /// The type of a branch of a union. Only a union that is the type of a field lies inside the record.
    pub(super) fn branch(&self, site: Site, union: TypeId, id: TypeId) -> RustType {
        if self.graph[site.record].children().any(|field| field == union) {
            self.boxed_if_needed(site, id, Through::RecordsAndUnions)
        } else {
            self.rust_type(site, id)
        }
    }

    pub(super) fn declared(&self, site: Site, id: TypeId) -> Declared {
        let owner = if self.graph[id].named().is_some() { id } else { site.record };
        let (from, to) =
            (&self.modules.all[site.module].path, &self.modules.all[self.modules.home(owner)].path);
        let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
        let down = to[shared..].iter().map(|part| format!("{part}::"));
        let prefix = "super::".repeat(from.len() - shared) + &down.collect::<String>();
        let name = self.union_names.get(&(owner, id)).map_or_else(|| self.modules.name(id), String::as_str);
        let borrowed = self.borrowed_names.get(&(owner, id)).map(|name| format!("{prefix}{name}"));
        Declared { id, path: prefix + name, borrowed }
    }

    /// The variants of an enum or union.
    pub(super) fn variants(&self, id: TypeId) -> Vec<String> {
        let label = |id: TypeId| match (self.graph[id].named(), self.graph[id].logical) {
            (Some(named), _) => named.name.short(),
            (None, logical) => logical.map_or(self.graph[id].label(), |logical| logical.name()),
        };
        let words: Vec<&str> = match &self.graph[id].kind {
            Kind::Enum(symbols) => symbols.symbols.iter().map(String::as_str).collect(),
            _ => self.graph[id].children().map(label).collect(),
        };
        let mut scope = Scope::without(&[PATH_WORDS, "ALL"]);
        words.into_iter().map(|word| scope.claim(camel(word))).collect()
    }

    /// The variants of the enums that stand for the unions in a field's type.
    pub(super) fn variants_within(&self, id: TypeId) -> Vec<String> {
        let ty = &self.graph[id];
        let is_enum = matches!(ty.kind, Kind::Union(_)) && self.graph.nullable(id).is_none();
        let inner =
            ty.children().filter(|_| ty.named().is_none()).flat_map(|child| self.variants_within(child));
        is_enum.then(|| self.variants(id)).into_iter().flatten().chain(inner).collect()
    }

    fn boxed_if_needed(&self, site: Site, id: TypeId, through: Through) -> RustType {
        let inner = self.rust_type(site, id);
        if self.shapes.holds(id, site.record, through) { RustType::Boxed(Box::new(inner)) } else { inner }
    }

    fn rust_type(&self, site: Site, id: TypeId) -> RustType {
        if let Some((null, other)) = self.graph.nullable(id) {
            return RustType::Optional(null, Box::new(self.branch(site, id, other)));
        }
        match self.graph[id].kind {
            Kind::Array(item) => RustType::Array {
                item: Box::new(self.rust_type(site, item)),
                is_empty: self.graph.takes_no_bytes(item),
            },
            Kind::Map(value) => RustType::Map(Box::new(self.rust_type(site, value))),
            Kind::Union(_) | Kind::Record(_) | Kind::Enum(_) | Kind::Fixed(_) => {
                RustType::Declared(self.declared(site, id))
            }
            _ => RustType::scalar(&self.graph[id]),
        }
    }

    fn name_unions(&mut self, record: TypeId, id: TypeId, mut wanted: String) {
        let graph = self.graph;
        if graph[id].named().is_some() {
            return;
        }
        if matches!(graph[id].kind, Kind::Union(_)) && graph.nullable(id).is_none() {
            let name = self.claim(record, wanted.clone());
            self.union_names.insert((record, id), name);
            self.unions.entry(record).or_default().push(id);
            self.name_borrowed(record, id, &wanted);
            wanted += "Item";
        }
        graph[id].children().for_each(|child| self.name_unions(record, child, wanted.clone()));
    }

    fn name_borrowed(&mut self, record: TypeId, id: TypeId, stem: &str) {
        if self.shapes.borrows(id) {
            let name = self.claim(record, format!("{stem}Ref"));
            self.borrowed_names.insert((record, id), name);
        }
    }

    fn claim(&mut self, beside: TypeId, wanted: String) -> String {
        let home = self.modules.home(beside);
        self.modules.all[home].scope.claim(wanted)
    }
}

pub(super) fn fields(record: &Record) -> Vec<String> {
    let mut scope = Scope::without(&[PATH_WORDS]);
    record.fields.iter().map(|field| scope.claim(snake(&field.name))).collect()
}

/// A folder named `mod` would be confused with the `mod.rs` beside it.
fn module(name: &str) -> String {
    Some(snake(name)).filter(|name| name != "r#mod").unwrap_or("mod_".into())
}

pub(super) fn snake(name: &str) -> String {
    let name = starting_with_letter(name.to_snake_case(), 'x');
    if is_one_of(KEYWORDS, &name) { format!("r#{name}") } else { name }
}

fn camel(name: &str) -> String {
    starting_with_letter(name.to_upper_camel_case(), 'X')
}
