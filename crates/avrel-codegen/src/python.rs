//! Python: dataclasses and enums. One small module turns them into fastavro's values and back.

use avrel_codec::logical::{Decimal, Uuid};
use avrel_schema::TimeUnit::{Micros, Millis};
use avrel_schema::{Enum, Graph, Kind, Logical, Schema, TypeId};
use minijinja::{Value, context};

use crate::datum::{Datum, default_of};
use crate::modules::{Modules, Spelling, View};
use crate::templates::load;
use crate::text::{Notes, Scope, joined, quoted, starting_with_letter};
use crate::{Declaration, File, Member, Result};

const KEYWORDS: &str = "False None True and as assert async await break class continue def del elif else except finally \
    for from global if import in is lambda nonlocal not or pass raise return try while with yield";
/// A module, class or field of such a name would hide it from the annotations.
const IN_USE: &str = "annotations bool bytes dict float int list str";
const SPELLING: Spelling = Spelling { module: public, ty: public, reserved: &[KEYWORDS, IN_USE] };

pub(crate) fn generate(types: &[Schema]) -> Result<Vec<File>> {
    let (templates, modules) = (load!("python")?, Modules::new(types, &SPELLING));
    let mut files = vec![File { path: "_avro.py".into(), text: include_str!("../runtime/_avro.py").into() }];
    for (at, module) in modules.all.iter().enumerate() {
        let (view, root) = (modules.view(at, "_ns_"), ".".repeat(module.path.len() + 1));
        // Modules are imported rather than their classes, since namespaces may use each other.
        let imported = view.imports().filter_map(|(other, alias)| {
            let (name, parents) = other.path.split_last()?;
            Some(context! { name, alias, package => format!("{root}{}", parents.join(".")) })
        });
        let exports = modules.reexported_by(at).into_iter().flat_map(|it| {
            it.types
                .iter()
                .map(|schema| context! { module => &it.path[0], name => modules.name(schema.id()) })
        });
        let items =
            module.types.iter().map(|schema| Namer { graph: schema.graph(), view: &view }.item(schema));
        let context = context! { root => &root, imports => Value::from_iter(imported), exports => Value::from_iter(exports), items => Value::from_iter(items) };
        files.push(templates.file(module.file("__init__.py"), "python", context)?);
    }
    Ok(files)
}

pub(crate) fn declarations(types: &[Schema]) -> Vec<(TypeId, Declaration)> {
    Modules::new(types, &SPELLING).declarations(|view, schema| {
        let namer = Namer { graph: schema.graph(), view };
        let fields = namer.fields(schema.id()).into_iter().zip(schema.root().fields());
        match schema.kind() {
            Kind::Enum(symbols) => Member::symbols(members(symbols)),
            _ => fields.map(|(name, field)| Member::new(name, namer.ty(field.ty))).collect(),
        }
    })
}

struct Namer<'a> {
    graph: &'a Graph,
    view: &'a View<'a>,
}

impl Namer<'_> {
    fn item(&self, schema: &Schema) -> Value {
        let (base, members) = match schema.kind() {
            Kind::Record(record) => {
                let fields = record.fields.iter().zip(self.fields(schema.id())).map(|(field, name)| {
                    let default =
                        default_of(self.graph, field).and_then(|datum| self.default(field.ty, &datum));
                    let line = format!(
                        "{name}: {}{}",
                        self.ty(field.ty),
                        default.map_or(String::new(), |it| format!(" = {it}"))
                    );
                    context! { line, doc => docstring(&Notes::of_field(field)) }
                });
                ("Record", Value::from_iter(fields))
            }
            Kind::Enum(symbols) => {
                let members = symbols.symbols.iter().zip(members(symbols)).map(|(symbol, name)| {
                    context! { line => format!("{name} = {}", quoted(symbol, '"')), doc => docstring(&Notes::of_symbol(schema.root(), symbol)) }
                });
                ("Enum", Value::from_iter(members))
            }
            _ if matches!(schema.root().logical, Some(Logical::Decimal { .. })) => {
                ("FixedDecimal", Value::from(Vec::<Value>::new()))
            }
            _ => ("Fixed", Value::from(Vec::<Value>::new())),
        };
        context! {
            base, members,
            name => self.view.modules.name(schema.id()),
            doc => docstring(&Notes::of_type(schema.root())),
            schema => quoted(&schema.to_string(), '\'')
        }
    }

    fn fields(&self, record: TypeId) -> Vec<String> {
        let classes = joined(
            self.graph.named_children(record).into_iter().map(|id| self.view.modules.name(id).to_owned()),
            " ",
        );
        let mut scope = Scope::without(&[KEYWORDS, IN_USE, "SCHEMA from_dict to_dict", &classes]);
        self.graph[record].fields().iter().map(|field| scope.claim(public(&field.name))).collect()
    }

    fn ty(&self, id: TypeId) -> String {
        let name = match (&self.graph[id].kind, self.graph[id].logical) {
            (Kind::Record(_) | Kind::Enum(_) | Kind::Fixed(_), _) => {
                return self.view.qualified(id);
            }
            (Kind::Array(item), _) => return format!("list[{}]", self.ty(*item)),
            (Kind::Map(value), _) => return format!("dict[str, {}]", self.ty(*value)),
            (Kind::Union(branches), _) if branches.is_empty() => "_avro.Never",
            (Kind::Union(branches), _) => {
                let (mut types, mut seen): (Vec<_>, foldhash::HashSet<_>) =
                    (branches.iter().map(|&it| self.ty(it)).collect(), Default::default());
                types.retain(|it| seen.insert(it.clone()));
                types.sort_by_key(|it| it == "None");
                return types.join(" | ");
            }
            (_, Some(Logical::Decimal { .. })) => "_avro.Decimal",
            (_, Some(Logical::Uuid)) => "_avro.UUID",
            (_, Some(Logical::Date)) => "_avro.date",
            (_, Some(Logical::Time(_))) => "_avro.time",
            (_, Some(Logical::Timestamp(Millis | Micros) | Logical::LocalTimestamp(Millis | Micros))) => {
                "_avro.datetime"
            }
            (Kind::Null, _) => "None",
            (Kind::Boolean, _) => "bool",
            (Kind::Int | Kind::Long, _) => "int",
            (Kind::Float | Kind::Double, _) => "float",
            (Kind::Bytes, _) => "bytes",
            (Kind::String, _) => "str",
        };
        name.into()
    }

    /// Anything but a constant is made anew for each record. It may also name a class that is defined later.
    fn default(&self, id: TypeId, datum: &Datum) -> Option<String> {
        let literal = self.literal(id, datum)?;
        let is_constant = literal
            .starts_with(|first: char| first.is_ascii_digit() || matches!(first, '"' | '-'))
            || ["None", "True", "False"].contains(&literal.as_str());
        let factory = match literal.as_str() {
            _ if is_constant => return Some(literal),
            "[]" if !matches!(datum, Datum::Branch(..)) => "list".into(),
            "{}" if !matches!(datum, Datum::Branch(..)) => "dict".into(),
            _ => format!("lambda: {literal}"),
        };
        Some(format!("_avro.field(default_factory={factory})"))
    }

    /// `None` if the default is no value of its logical type, such as an empty UUID.
    fn literal(&self, id: TypeId, datum: &Datum) -> Option<String> {
        let (ty, name) = (&self.graph[id], self.ty(id));
        Some(match (&ty.kind, datum) {
            (Kind::Union(branches), Datum::Branch(at, value)) => self.literal(branches[*at], value)?,
            (Kind::Enum(symbols), Datum::Symbol(at)) => format!("{name}.{}", members(symbols)[*at]),
            (Kind::Record(_), Datum::List(values)) => {
                let fields = self.fields(id).into_iter().zip(ty.children()).zip(values);
                let arguments =
                    fields.map(|((name, id), value)| Some(format!("{name}={}", self.literal(id, value)?)));
                format!("{name}({})", joined(arguments.collect::<Option<Vec<_>>>()?, ", "))
            }
            (Kind::Array(item), Datum::List(items)) => {
                format!(
                    "[{}]",
                    joined(items.iter().map(|it| self.literal(*item, it)).collect::<Option<Vec<_>>>()?, ", ")
                )
            }
            (Kind::Map(inner), Datum::Map(entries)) => {
                let entries = entries
                    .iter()
                    .map(|(key, it)| Some(format!("{}: {}", quoted(key, '"'), self.literal(*inner, it)?)));
                format!("{{{}}}", joined(entries.collect::<Option<Vec<_>>>()?, ", "))
            }
            (kind, Datum::Bytes(bytes)) => match (ty.logical, kind) {
                (Some(Logical::Decimal { scale, .. }), _) => {
                    format!("{name}(\"{}\")", Decimal::from_bytes(bytes, scale.cast_signed()).ok()?)
                }
                (_, Kind::Fixed(_)) => format!("{name}(b\"{}\")", bytes.escape_ascii()),
                _ => format!("b\"{}\"", bytes.escape_ascii()),
            },
            (_, Datum::Text(text)) if ty.logical.is_some() => {
                format!("{name}(\"{}\")", text.parse::<Uuid>().ok()?)
            }
            (_, Datum::Text(text)) => quoted(text, '"'),
            (_, Datum::Integer(number)) => match ty.logical.filter(|_| name != "int") {
                Some(logical) if !is_in_range(logical, *number) => return None,
                Some(logical) => format!(
                    "_avro.{}({number})",
                    logical.name().replace('-', "_").replace("date", "date_days")
                ),
                None => number.to_string(),
            },
            (_, Datum::Real(text)) if text.ends_with(char::is_alphabetic) => format!("float(\"{text}\")"),
            (_, Datum::Real(text)) => text.clone(),
            (_, Datum::Boolean(value)) => if *value { "True" } else { "False" }.into(),
            _ => "None".into(),
        })
    }
}

/// Python has the years 1 to 9999.
fn is_in_range(logical: Logical, number: i64) -> bool {
    let days = match logical {
        Logical::Time(unit) => return (0..86_400 * unit.per_second()).contains(&number),
        Logical::Timestamp(unit) | Logical::LocalTimestamp(unit) => {
            number.div_euclid(86_400 * unit.per_second())
        }
        _ => number,
    };
    (-719_162..=2_932_896).contains(&days)
}

fn members(symbols: &Enum) -> Vec<String> {
    let mut scope = Scope::without(&[KEYWORDS, "SCHEMA mro name value"]);
    symbols.symbols.iter().map(|symbol| scope.claim(public(symbol))).collect()
}

/// Leading underscores go to the end. Python gives them meanings, and the generated imports use them.
fn public(name: &str) -> String {
    let rest = name.trim_start_matches('_');
    starting_with_letter(rest.into(), 'x') + &name[..name.len() - rest.len()]
}

fn docstring(notes: &Notes) -> Vec<String> {
    let tag = if notes.deprecated.as_deref() == Some("") { "Deprecated." } else { "Deprecated:" };
    let mut lines = notes.lines(tag, |line| line.replace('\\', "\\\\").replace('"', "\\\""));
    match &mut lines[..] {
        [] => {}
        [only] => *only = format!(r#""""{only}""""#),
        [first, ..] => {
            first.insert_str(0, r#"""""#);
            lines.push(r#"""""#.into());
        }
    }
    lines
}
