//! TypeScript: types for the values that avsc reads and writes.

use avrel_schema::{Graph, Kind, Schema, TypeId};
use minijinja::{Value, context};

use crate::modules::{Modules, Spelling, View};
use crate::templates::load;
use crate::text::{Notes, joined, names_in, quoted};
use crate::{Declaration, File, Member, Result, refuse, without_null};

const RESERVED: &str = "abstract any arguments as asserts await bigint boolean break case catch class const continue \
    debugger declare default delete do else enum eval export exports extends false finally for function globalThis if \
    implements import in infer instanceof interface intrinsic keyof let never new null number object package private \
    protected public readonly require return static string super switch symbol this throw true try type typeof undefined \
    unique unknown var void while with yield Buffer Object";
const SPELLING: Spelling = Spelling { module: str::to_owned, ty: str::to_owned, reserved: &[RESERVED] };

pub(crate) fn generate(types: &[Schema]) -> Result<Vec<File>> {
    if let Some(schema) = types.iter().find(|schema| names_in(schema).contains(&"__proto__")) {
        return Err(refuse(format!(
            "`{}` has a type, field or symbol named `__proto__`, which JavaScript keeps for itself",
            schema.root().label()
        )));
    }
    let (templates, modules) = (load!("typescript")?, Modules::new(types, &SPELLING));
    // No namespace can have a hyphen in it.
    let mut files =
        vec![File { path: "avro-codec.ts".into(), text: include_str!("../runtime/avro-codec.ts").into() }];
    for (at, module) in modules.all.iter().enumerate() {
        let (view, root) = (modules.view(at, "$"), "../".repeat(module.path.len()));
        let imported = view.imports().map(|(other, name)| context! { name, path => other.path.join("/") });
        let items =
            module.types.iter().map(|schema| Namer { graph: schema.graph(), view: &view }.item(schema));
        let context = context! {
            root,
            imports => Value::from_iter(imported),
            children => module.children.clone(),
            unnamed => modules.reexported_by(at).map(|it| &it.path[0]),
            items => Value::from_iter(items)
        };
        files.push(templates.file(module.file("index.ts"), "typescript", context)?);
    }
    Ok(files)
}

pub(crate) fn declarations(types: &[Schema]) -> Vec<(TypeId, Declaration)> {
    Modules::new(types, &SPELLING).declarations(|view, schema| {
        let namer = Namer { graph: schema.graph(), view };
        match schema.kind() {
            Kind::Enum(it) => Member::symbols(it.symbols.clone()),
            _ => schema
                .root()
                .fields()
                .iter()
                .map(|it| Member::new(it.name.clone(), namer.ty(it.ty)))
                .collect(),
        }
    })
}

struct Namer<'a> {
    graph: &'a Graph,
    view: &'a View<'a>,
}

impl Namer<'_> {
    fn item(&self, schema: &Schema) -> Value {
        let own = match schema.kind() {
            Kind::Record(record) => {
                let fields = record.fields.iter().map(|field| {
                    context! { name => &field.name, ty => self.ty(field.ty), comment => self.comment(Notes::of_field(field), field.ty) }
                });
                context! { alias => (), fields => Value::from_iter(fields) }
            }
            Kind::Enum(symbols) => {
                context! { alias => either(symbols.symbols.iter().map(|it| quoted(it, '"'))) }
            }
            _ => context! { alias => "Buffer" },
        };
        context! {
            name => self.view.modules.name(schema.id()),
            comment => self.comment(Notes::of_type(schema.root()), schema.id()),
            schema => quoted(&schema.to_string(), '\''),
            ..own
        }
    }

    fn ty(&self, id: TypeId) -> String {
        match &self.graph[id].kind {
            Kind::Null | Kind::Boolean | Kind::String => self.graph[id].label().into(),
            Kind::Int | Kind::Float | Kind::Double => "number".into(),
            Kind::Long => "bigint".into(),
            Kind::Bytes => "Buffer".into(),
            Kind::Array(item) if matches!(self.graph[*item].kind, Kind::Union(_)) => {
                format!("({})[]", self.ty(*item))
            }
            Kind::Array(item) => format!("{}[]", self.ty(*item)),
            Kind::Map(value) => format!("{{ [key: string]: {} }}", self.ty(*value)),
            Kind::Union(branches) => {
                let is_wrapped = self.is_ambiguous(branches);
                either(branches.iter().map(|&branch| match self.graph[branch].label() {
                    label if is_wrapped && label != "null" => {
                        format!("{{ {}: {} }}", quoted(label, '"'), self.ty(branch))
                    }
                    _ => self.ty(branch),
                }))
            }
            _ => self.view.qualified(id),
        }
    }

    /// avsc wraps the values of a union if two branches are the same sort of JavaScript value.
    fn is_ambiguous(&self, branches: &[TypeId]) -> bool {
        let mut seen = foldhash::HashSet::default();
        !branches.iter().all(|&branch| {
            seen.insert(match &self.graph[branch].kind {
                Kind::Int | Kind::Float | Kind::Double => "number",
                Kind::Bytes | Kind::Fixed(_) => "buffer",
                Kind::Enum(_) => "string",
                Kind::Map(_) | Kind::Record(_) => "object",
                other => other.keyword(),
            })
        })
    }

    /// The type does not show a logical type, so the comment does.
    fn comment(&self, mut notes: Notes, id: TypeId) -> Vec<String> {
        let logical = self.graph[without_null(self.graph, id)].logical;
        notes.doc.extend(logical.map(|logical| format!("The stored value of a `{logical}`.")));
        notes.block_comment(|line| line.replace("*/", "*\\/").replace('@', "\\@"))
    }
}

fn either(types: impl Iterator<Item = String>) -> String {
    Some(joined(types, " | ")).filter(|union| !union.is_empty()).unwrap_or("never".into())
}
