//! Java's types and conversions, as one class sees them.

use std::collections::{BTreeMap, BTreeSet};

use avrel_schema::{Graph, Kind, Logical, Name, TimeUnit, Type, TypeId};
use foldhash::HashSet;
use heck::ToUpperCamelCase;
use minijinja::Value;

use super::{JavaOptions, StringType, attributes, names};
use crate::{Result, refuse, without_null};

/// The library classes that generated code names, by package.
const CLASSES: [(&str, &str); 14] = [
    ("java.io", "IOException ObjectInput ObjectOutput"),
    (
        "java.lang",
        "Boolean CharSequence Deprecated Double Float IndexOutOfBoundsException Integer Long Object Override String SuppressWarnings Throwable Void",
    ),
    ("java.math", "BigDecimal"),
    ("java.nio", "ByteBuffer"),
    ("java.time", "Instant LocalDate LocalDateTime LocalTime"),
    ("java.time.temporal", "ChronoUnit"),
    ("java.util", "List Map Optional UUID"),
    (
        "org.apache.avro",
        "AvroMissingFieldException AvroRuntimeException Conversion Conversions LogicalType Protocol Schema",
    ),
    ("org.apache.avro.data", "ErrorBuilder RecordBuilder TimeConversions"),
    ("org.apache.avro.generic", "GenericEnumSymbol"),
    ("org.apache.avro.io", "DatumReader DatumWriter"),
    ("org.apache.avro.message", "BinaryMessageDecoder BinaryMessageEncoder SchemaStore"),
    (
        "org.apache.avro.specific",
        "AvroGenerated FixedSize SpecificData SpecificErrorBuilderBase SpecificExceptionBase SpecificFixed SpecificRecord SpecificRecordBase SpecificRecordBuilderBase",
    ),
    ("org.apache.avro.util", "Utf8"),
];

pub(super) struct Types<'a> {
    pub graph: &'a Graph,
    pub options: &'a JavaOptions,
    owner: &'a Name,
    /// The classes of the owner's package.
    neighbours: &'a HashSet<&'a str>,
    /// A library class is named in full if the package has a class of its name.
    classes: BTreeMap<&'static str, String>,
}

impl<'a> Types<'a> {
    pub(super) fn new(
        graph: &'a Graph,
        owner: &'a Name,
        neighbours: &'a HashSet<&'a str>,
        options: &'a JavaOptions,
    ) -> Self {
        let spelt = |(package, name)| {
            (name, if neighbours.contains(name) { format!("{package}.{name}") } else { String::from(name) })
        };
        Types { graph, options, owner, neighbours, classes: library().map(spelt).collect() }
    }

    pub(super) fn class(&self, name: &str) -> &str {
        &self.classes[name]
    }

    pub(super) fn classes(&self) -> Value {
        self.classes.clone().into()
    }

    pub(super) fn imports(&self, body: &str) -> Vec<String> {
        let code = body.lines().filter(|line| !line.trim_start().starts_with(['"', '*', '/']));
        let words: HashSet<&str> =
            code.flat_map(|line| line.split(|it: char| !it.is_alphanumeric())).collect();
        let used = library().filter(|&(package, name)| {
            package != "java.lang" && self.class(name) == name && words.contains(name)
        });
        used.map(|(package, name)| format!("{package}.{name}")).collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub(super) fn unboxed(&self, id: TypeId) -> Result<String> {
        match self.graph[id].kind {
            Kind::Boolean | Kind::Int | Kind::Long | Kind::Float | Kind::Double
                if self.conversion(id).is_none() =>
            {
                Ok(self.graph[id].label().into())
            }
            _ => self.boxed(id),
        }
    }

    pub(super) fn boxed(&self, id: TypeId) -> Result<String> {
        let id = without_null(self.graph, id);
        let ty = &self.graph[id];
        let class = match (self.conversion(id), &ty.kind) {
            (Some(Logical::Decimal { .. }), _) => "BigDecimal",
            (Some(Logical::Uuid), _) => "UUID",
            (Some(Logical::Date), _) => "LocalDate",
            (Some(Logical::Time(_)), _) => "LocalTime",
            (Some(Logical::Timestamp(_)), _) => "Instant",
            (Some(_), _) => "LocalDateTime",
            (None, Kind::Null) => "Void",
            (None, Kind::Boolean) => "Boolean",
            (None, Kind::Int) => "Integer",
            (None, Kind::Long) => "Long",
            (None, Kind::Float) => "Float",
            (None, Kind::Double) => "Double",
            (None, Kind::Bytes) => "ByteBuffer",
            (None, Kind::Union(branches)) => self.check_branches(branches).map(|()| "Object")?,
            (None, Kind::String) => return self.string(ty, "java-class"),
            (None, Kind::Array(item)) => {
                return Ok(format!("{}<{}>", self.class("List"), self.boxed(*item)?));
            }
            (None, Kind::Map(value)) => {
                return Ok(format!(
                    "{}<{}, {}>",
                    self.class("Map"),
                    self.string(ty, "java-key-class")?,
                    self.boxed(*value)?
                ));
            }
            (None, Kind::Record(_) | Kind::Enum(_) | Kind::Fixed(_)) => {
                return self.generated(&Name::new(ty.label(), ""));
            }
        };
        Ok(self.class(class).into())
    }

    pub(super) fn has_builder(&self, id: TypeId) -> bool {
        self.graph[without_null(self.graph, id)].as_record().is_some()
    }

    /// The logical type, if values are converted by it.
    pub(super) fn conversion(&self, id: TypeId) -> Option<Logical> {
        self.graph[id].logical.filter(|logical| match logical {
            Logical::Decimal { .. } => self.options.big_decimal,
            Logical::BigDecimal | Logical::Duration => false,
            _ => true,
        })
    }

    /// An expression that makes the conversion.
    pub(super) fn new_conversion(&self, logical: Logical) -> String {
        let class = match logical {
            Logical::Decimal { .. } => format!("{}.DecimalConversion", self.class("Conversions")),
            Logical::Uuid => format!("{}.UUIDConversion", self.class("Conversions")),
            time => {
                format!("{}.{}Conversion", self.class("TimeConversions"), time.name().to_upper_camel_case())
            }
        };
        // Avro 1.12.1 writes a wrong number of nanoseconds for a time before 1970.
        let (time, epoch) = match logical {
            Logical::Timestamp(TimeUnit::Nanos) => (self.class("Instant"), "EPOCH"),
            Logical::LocalTimestamp(TimeUnit::Nanos) => (self.class("LocalDateTime"), "of(1970, 1, 1, 0, 0)"),
            _ => return format!("new {class}()"),
        };
        let [long, schema, logical, unit] =
            ["Long", "Schema", "LogicalType", "ChronoUnit"].map(|it| self.class(it));
        format!(
            "new {class}() {{\n      public {long} toLong({time} time, {schema} schema, {logical} type) {{\n        \
             return {unit}.NANOS.between({time}.{epoch}, time);\n      }}\n    }}"
        )
    }

    /// The conversions that a type needs at any depth.
    pub(super) fn conversions_within(&self, root: TypeId) -> Vec<String> {
        let (mut classes, mut seen, mut pending) = (BTreeSet::new(), HashSet::default(), vec![root]);
        while let Some(id) = pending.pop() {
            classes.extend(self.conversion(id).map(|logical| self.new_conversion(logical)));
            pending.extend(self.graph[id].children().filter(|&child| seen.insert(child)));
        }
        classes.into_iter().collect()
    }

    /// What follows a value that is set, so that it equals the one that is read back.
    pub(super) fn truncation(&self, id: TypeId) -> String {
        let unit = match self.conversion(id) {
            Some(Logical::Time(TimeUnit::Millis) | Logical::Timestamp(TimeUnit::Millis)) => "MILLIS",
            Some(Logical::Time(TimeUnit::Micros) | Logical::Timestamp(TimeUnit::Micros)) => "MICROS",
            _ => return String::new(),
        };
        format!(".truncatedTo({}.{unit})", self.class("ChronoUnit"))
    }

    /// The runtime picks a branch by the value's class, so it would write microseconds as milliseconds.
    fn check_branches(&self, branches: &[TypeId]) -> Result<()> {
        let mut seen = HashSet::default();
        for &branch in
            branches.iter().filter(|&&it| self.conversion(it).is_some_and(|it| it != Logical::Uuid))
        {
            if let Some(class) = seen.replace(self.boxed(branch)?) {
                let message = format!(
                    "two branches of a union in `{}` are both a {class}, which Java cannot tell apart",
                    self.owner
                );
                return Err(refuse(message).help("wrap one of them in a record"));
            }
        }
        Ok(())
    }

    fn string(&self, ty: &Type, key: &str) -> Result<String> {
        let usual = match self.options.string_type {
            StringType::CharSequence => "CharSequence",
            StringType::String => "String",
            StringType::Utf8 => "Utf8",
        };
        Ok(attributes::class_name(&ty.attributes, key, self.owner)?.unwrap_or(self.class(usual)).into())
    }

    fn generated(&self, name: &Name) -> Result<String> {
        let (class, is_near) = (names::class(name.short()), name.namespace() == self.owner.namespace());
        match name.namespace() {
            "" if is_near => Ok(class),
            "" => Err(refuse(format!(
                "`{}` uses `{name}`, but Java cannot name a class of no package from inside one",
                self.owner
            ))
            .help(format!("give `{name}` a namespace"))),
            // A protocol has a nested interface of this name.
            _ if is_near && class != "Callback" => Ok(class),
            namespace if namespace.split('.').next().is_some_and(|first| self.neighbours.contains(first)) => {
                Err(refuse(format!("in Java, a type beside `{}` hides the package of `{name}`", self.owner)))
            }
            namespace => Ok(format!("{}.{class}", names::package(namespace))),
        }
    }
}

fn library() -> impl Iterator<Item = (&'static str, &'static str)> {
    CLASSES.into_iter().flat_map(|(package, names)| names.split(' ').map(move |name| (package, name)))
}
