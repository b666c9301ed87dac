//! Java: classes with the public members of those that avro-tools generates.

mod attributes;
mod names;
mod types;

use std::collections::BTreeSet;
use std::path::PathBuf;

use avrel_schema::json::Object;
use avrel_schema::{Field, Kind, Message, Name, Protocol, Record, Schema, TypeId};
use foldhash::{HashMap, HashSet};
use minijinja::{Value, context};
use types::Types;

use crate::templates::{Templates, load};
use crate::text::{Notes, Scope, joined, quoted};
use crate::{File, Member, Result, refuse};

/// A string constant may take 65,535 bytes.
const CHARACTERS_PER_PIECE: usize = 8192;
/// With `this`, the most that a method may have.
const MOST_PARAMETERS: usize = 254;

/// The choices that avro-tools also offers, with its defaults.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct JavaOptions {
    /// The class of strings.
    pub string_type: StringType,
    /// Whether a decimal is a `BigDecimal`, rather than its bytes.
    pub big_decimal: bool,
    /// Whether to leave out the setters of records.
    pub no_setters: bool,
    /// Which getters return an `Optional`.
    pub optional_getters: Option<OptionalGetters>,
}

/// The class of strings.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum StringType {
    /// `CharSequence`.
    #[default]
    CharSequence,
    /// `String`. The runtime needs `avro.java.string` for this, so it is added to the embedded schema.
    String,
    /// Avro's `Utf8`.
    Utf8,
}

/// Which getters return an `Optional`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OptionalGetters {
    /// An added `getOptionalX` for each field.
    Extra,
    /// Those of nullable fields.
    Nullable,
    /// Every one.
    All,
}

pub(crate) fn generate<'a>(
    types: &'a [Schema],
    protocols: &'a [Protocol],
    options: &JavaOptions,
) -> Result<Vec<File>> {
    let templates = load!(
        "java/file",
        "java/record",
        "java/builder",
        "java/enum",
        "java/fixed",
        "java/external",
        "java/protocol",
        "java/schema"
    )?;
    let packages = packages(types, protocols)?;
    let class = |graph, name: &'a Name| Class {
        name,
        templates: &templates,
        types: Types::new(graph, name, &packages[name.namespace()], options),
    };
    let mut files = Vec::new();
    for schema in types {
        let Some(named) = schema.root().named() else { continue };
        files.push(class(schema.graph(), &named.name).of_type(schema)?);
    }
    let is_type = |name: &Name| types.iter().any(|schema| schema.root().label() == name.full());
    for protocol in
        crate::distinct(protocols).into_iter().filter(|it| !it.messages.is_empty() || !is_type(&it.name))
    {
        files.push(class(protocol.graph(), &protocol.name).of_protocol(protocol)?);
    }
    Ok(files)
}

pub(crate) fn declarations(
    types: &[Schema],
    options: &JavaOptions,
) -> Result<Vec<(TypeId, crate::Declaration)>> {
    let (packages, mut declared) = (packages(types, &[])?, Vec::new());
    for schema in types {
        let Some(name) = schema.root().named().map(|named| &named.name) else { continue };
        let types = Types::new(schema.graph(), name, &packages[name.namespace()], options);
        let members = match schema.kind() {
            Kind::Record(record) => {
                let fields = names::accessors(record, |field| types.has_builder(field.ty))
                    .into_iter()
                    .zip(&record.fields);
                fields
                    .map(|(it, field)| {
                        Member::new(format!("get{}", it.field), types.unboxed(field.ty).unwrap_or_default())
                    })
                    .collect()
            }
            Kind::Enum(it) => Member::symbols(it.symbols.iter().map(|symbol| names::plain(symbol))),
            _ => Vec::new(),
        };
        let path = Name::new(&names::class(name.short()), &names::package(name.namespace())).to_string();
        declared.push((schema.id(), crate::Declaration { path, members }));
    }
    Ok(declared)
}

/// The classes of each package. No package may be inside a class.
fn packages<'a>(
    types: &'a [Schema],
    protocols: &'a [Protocol],
) -> Result<HashMap<&'a str, HashSet<&'a str>>> {
    let mut packages: HashMap<&str, HashSet<&str>> = HashMap::default();
    let names = types.iter().filter_map(|schema| Some(&schema.root().named()?.name));
    for name in names.chain(protocols.iter().map(|protocol| &protocol.name)) {
        packages.entry(name.namespace()).or_default().insert(name.short());
    }
    let is_class = |prefix: &&str| {
        prefix
            .rsplit_once('.')
            .is_some_and(|(outer, name)| packages.get(outer).is_some_and(|it| it.contains(name)))
    };
    for package in packages.keys().collect::<BTreeSet<_>>() {
        let mut prefixes = package.match_indices('.').map(|(at, _)| &package[..at]).chain([*package]);
        if let Some(name) = prefixes.find(is_class) {
            return Err(refuse(format!(
                "`{name}` is both a type and a namespace, which Java does not allow"
            )));
        }
    }
    Ok(packages)
}

struct Class<'a> {
    name: &'a Name,
    templates: &'a Templates,
    types: Types<'a>,
}

impl Class<'_> {
    fn of_type(&self, schema: &Schema) -> Result<File> {
        let (template, own) = match schema.kind() {
            Kind::Record(record) => ("java/record", self.record(schema, record)?),
            Kind::Enum(symbols) => {
                let symbols = symbols.symbols.iter().map(|symbol| {
                    Ok(context! { name => names::plain(symbol), header => self.header(&Notes::of_symbol(schema.root(), symbol), &Object::default())? })
                });
                ("java/enum", context! { symbols => symbols.collect::<Result<Vec<_>>>()? })
            }
            Kind::Fixed(fixed) => ("java/fixed", context! { size => fixed.size }),
            _ => ("java/fixed", context! {}),
        };
        let context = context! {
            header => self.header(&Notes::of_type(schema.root()), &schema.root().attributes)?,
            schema => self.embedded(schema.to_string()),
            fingerprint => schema.fingerprint().cast_signed(),
            ..own
        };
        self.file(template, context)
    }

    fn record(&self, schema: &Schema, record: &Record) -> Result<Value> {
        // A variable hides a class or package of the same name from expressions.
        let used = schema
            .graph()
            .named_children(schema.id())
            .into_iter()
            .filter_map(|id| schema.graph()[id].named());
        let hidden = joined(
            used.map(|named| {
                format!("{} {}", named.name.short(), named.name.full().split('.').next().unwrap_or_default())
            }),
            " ",
        );
        let mut variables = Scope::without(&[
            names::KEYWORDS,
            "java org serialVersionUID SpecificData ChronoUnit Instant LocalDateTime Optional",
            &hidden,
        ]);
        let accessors = names::accessors(record, |field| self.types.has_builder(field.ty));
        let fields = record.fields.iter().zip(accessors).map(|(field, accessor)| {
            let name = variables.claim_with(field.name.clone(), '$');
            Ok(context! { name, accessor => accessor.field, builder => accessor.builder, ..self.field(field)? })
        });
        Ok(context! {
            fields => fields.collect::<Result<Vec<_>>>()?,
            is_error => record.is_error,
            has_constructor => (1..=MOST_PARAMETERS).contains(&record.fields.len()),
            has_setters => !self.types.options.no_setters,
            has_extra_getters => self.types.options.optional_getters == Some(OptionalGetters::Extra),
            conversions => self.types.conversions_within(schema.id()),
            converts_fields => record.fields.iter().any(|field| self.types.conversion(field.ty).is_some())
        })
    }

    fn field(&self, field: &Field) -> Result<Value> {
        let (types, notes) = (&self.types, Notes::of_field(field));
        let (boxed, ty) = (types.boxed(field.ty)?, types.unboxed(field.ty)?);
        let is_null = |id: TypeId| matches!(types.graph[id].kind, Kind::Null);
        let is_nullable = is_null(field.ty)
            || matches!(&types.graph[field.ty].kind, Kind::Union(branches) if branches.iter().copied().any(is_null));
        let returns_optional = match types.options.optional_getters {
            Some(OptionalGetters::All) => true,
            Some(OptionalGetters::Nullable) => is_nullable,
            _ => false,
        };
        Ok(context! {
            returns_optional,
            header => self.header(&notes, &Object::default())?,
            annotations => attributes::annotations(&field.attributes, self.name)?,
            conversion => types.conversion(field.ty).map(|it| types.new_conversion(it)),
            truncation => types.truncation(field.ty),
            is_primitive => ty != boxed,
            is_string => boxed == types.class("String"),
            cast => if boxed == types.class("Object") { String::new() } else { format!("({boxed}) ") },
            ty, boxed
        })
    }

    fn of_protocol(&self, protocol: &Protocol) -> Result<File> {
        let context = context! {
            header => self.header(&Notes::new(protocol.doc.as_deref(), &protocol.attributes), &protocol.attributes)?,
            schema => self.embedded(protocol.to_string()),
            messages => protocol.messages.iter().map(|message| self.message(message)).collect::<Result<Vec<_>>>()?
        };
        self.file("java/protocol", context)
    }

    fn message(&self, message: &Message) -> Result<Value> {
        if !avrel_schema::is_identifier(&message.name) {
            return Err(refuse(format!(
                "the message {:?} of `{}` cannot be a Java method",
                message.name, self.name
            )));
        }
        let (types, mut scope) = (&self.types, Scope::without(&[names::KEYWORDS]));
        let fields = types.graph[message.request].fields().iter();
        let parameters = fields.map(|field| {
            Ok(format!("{} {}", types.unboxed(field.ty)?, scope.claim_with(field.name.clone(), '$')))
        });
        let parameters = parameters.collect::<Result<Vec<_>>>()?;
        let name = names::method(&message.name, parameters.is_empty());
        let is_void = matches!(types.graph[message.response].kind, Kind::Null);
        let notes = Notes::new(message.doc.as_deref(), &message.attributes);
        Ok(context! {
            parameters,
            name,
            header => self.header(&notes, &message.attributes)?,
            returns => if is_void { "void".into() } else { types.unboxed(message.response)? },
            boxed => types.boxed(message.response)?,
            errors => message.errors.iter().map(|&id| types.boxed(id)).collect::<Result<Vec<_>>>()?,
            is_one_way => message.one_way,
            callback => scope.claim_with("callback".into(), '$')
        })
    }

    /// The Javadoc and annotations that come before a declaration.
    fn header(&self, notes: &Notes, attributes: &Object) -> Result<Vec<String>> {
        let (mut lines, annotations) =
            (notes.block_comment(javadoc), attributes::annotations(attributes, self.name)?);
        if notes.deprecated.is_some() && !annotations.iter().any(|it| it.contains("Deprecated")) {
            lines.push(format!("@{}", self.types.class("Deprecated")));
        }
        lines.extend(annotations);
        Ok(lines)
    }

    fn embedded(&self, mut json: String) -> Vec<String> {
        if self.types.options.string_type == StringType::String {
            json = attributes::with_java_strings(&json);
        }
        let characters: Vec<char> = json.chars().collect();
        characters.chunks(CHARACTERS_PER_PIECE).map(|piece| quoted(&String::from_iter(piece), '"')).collect()
    }

    fn file(&self, template: &str, context: Value) -> Result<File> {
        let (package, name) = (names::package(self.name.namespace()), names::class(self.name.short()));
        let body = self
            .templates
            .render(template, context! { name => &name, j => self.types.classes(), ..context })?;
        let path: PathBuf = package.split('.').chain([format!("{name}.java").as_str()]).collect();
        self.templates.file(
            path,
            "java/file",
            context! { package, imports => self.types.imports(&body), body },
        )
    }
}

/// Java reads `\u` as an escape even in a comment, and the rest as HTML with tags.
fn javadoc(line: &str) -> String {
    let escapes =
        [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("@", "&#64;"), ("\\", "&#92;"), ("*/", "*&#47;")];
    escapes.iter().fold(line.to_owned(), |line, (from, to)| line.replace(from, to))
}
