//! Which branch of a union a bare JSON value stands for, and so which branches must be wrapped.
//!
//! Reading and writing share this table. A branch is written bare exactly when reading that text
//! back would choose it.

use avrel_schema::{Graph, Kind, Logical, Record, Type, TypeId};
use foldhash::HashMap;

/// When a branch is written as `{"label": value}`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Wrap {
    #[default]
    Never,
    Always,
    /// For NaN and the infinities.
    IfString,
    /// For a date or time that is out of range.
    IfNumber,
    /// For a map whose only key is a label.
    IfLikeWrapper,
}

/// What plain JSON makes of a branch. Numbers are in order of preference for an integer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Class {
    Long,
    Int,
    Decimal,
    Double,
    Float,
    Temporal,
    Null,
    Boolean,
    String,
    Uuid,
    Duration,
    Enum,
    Binary,
    Array,
    Map,
    Record,
}

/// Branches are given by position. The lists are in the order in which to try them.
#[derive(Debug, Default)]
pub(super) struct UnionTable {
    pub wraps: Vec<Wrap>,
    pub null: Option<usize>,
    pub boolean: Option<usize>,
    pub array: Option<usize>,
    pub map: Option<usize>,
    pub records: Vec<usize>,
    pub integers: Vec<usize>,
    /// Whether the one `float` or `double` takes an integer that it cannot hold exactly.
    pub rounds_integers: bool,
    /// How many of `integers`, at the end, are dates or times that an integer cannot tell apart.
    pub rival_times: usize,
    pub fractions: Vec<usize>,
    /// Those whose values are strings. Exactly one must fit.
    pub strings: Vec<usize>,
    /// Those that also accept strings, if none of the above fits.
    pub quoted_numbers: Vec<usize>,
    pub labels: HashMap<Box<[u8]>, usize>,
}

fn class(ty: &Type) -> Class {
    match (ty.logical, &ty.kind) {
        (Some(Logical::Decimal { .. } | Logical::BigDecimal), _) => Class::Decimal,
        (Some(Logical::Uuid), _) => Class::Uuid,
        (Some(Logical::Duration), _) => Class::Duration,
        (Some(_), _) => Class::Temporal,
        (_, Kind::Null | Kind::Union(_)) => Class::Null,
        (_, Kind::Boolean) => Class::Boolean,
        (_, Kind::Int) => Class::Int,
        (_, Kind::Long) => Class::Long,
        (_, Kind::Float) => Class::Float,
        (_, Kind::Double) => Class::Double,
        (_, Kind::Bytes | Kind::Fixed(_)) => Class::Binary,
        (_, Kind::String) => Class::String,
        (_, Kind::Enum(_)) => Class::Enum,
        (_, Kind::Array(_)) => Class::Array,
        (_, Kind::Map(_)) => Class::Map,
        (_, Kind::Record(_)) => Class::Record,
    }
}

impl UnionTable {
    pub(super) fn new(graph: &Graph, branches: &[TypeId]) -> UnionTable {
        use Class::*;
        let types: Vec<&Type> = branches.iter().map(|&id| &graph[id]).collect();
        let classes: Vec<Class> = types.iter().map(|ty| class(ty)).collect();
        let of = |wanted: &[Class]| -> Vec<usize> {
            wanted.iter().flat_map(|class| (0..classes.len()).filter(|&at| classes[at] == *class)).collect()
        };
        let has_string = classes.contains(&String);
        let mut table = UnionTable {
            wraps: Vec::new(),
            null: of(&[Null]).pop(),
            boolean: of(&[Boolean]).pop(),
            array: of(&[Array]).pop(),
            map: of(&[Map]).pop(),
            records: of(&[Record]),
            integers: of(&[Long, Int, Decimal, Double, Float, Temporal]),
            rounds_integers: of(&[Long, Int]).is_empty() && of(&[Double, Float]).len() == 1,
            rival_times: Some(of(&[Temporal]).len()).filter(|&count| count > 1).unwrap_or(0),
            fractions: of(&[Decimal, Double, Float, Long, Int]),
            strings: of(if has_string { &[String] } else { &[Temporal, Uuid, Duration, Enum, Binary] }),
            quoted_numbers: of(&[Decimal, Double, Float]),
            labels: types.iter().enumerate().map(|(at, ty)| (ty.label().as_bytes().into(), at)).collect(),
        };
        let census = Census::of(&types);
        table.wraps = types.iter().enumerate().map(|(at, ty)| table.wrap(at, ty, &census)).collect();
        if let Some(map) = table.map.filter(|_| table.wraps.iter().any(|&wrap| wrap != Wrap::Never)) {
            table.wraps[map] = if table.records.is_empty() { Wrap::IfLikeWrapper } else { Wrap::Always };
        }
        table
    }

    fn wrap(&self, at: usize, ty: &Type, census: &Census) -> Wrap {
        use Class::*;
        let has = |class| census.count(class) > 0;
        let owns_integers = self.integers.first() == Some(&at);
        let is_bare = match (class(ty), &ty.kind) {
            (Long | Int, _) => owns_integers,
            (Decimal, _) if matches!(ty.logical, Some(Logical::Decimal { scale: 1.., .. })) => {
                self.fractions[0] == at
            }
            (Decimal, _) => owns_integers,
            (Double | Float, _) if self.fractions[0] != at => false,
            (Double | Float, _) => return if self.strings.is_empty() { Wrap::Never } else { Wrap::IfString },
            (Temporal | Uuid | Duration | Enum | Binary, _) if has(String) => false,
            (Temporal, _) if census.times > 1 => false,
            (Temporal, _) => return if self.integers.len() == 1 { Wrap::Never } else { Wrap::IfNumber },
            (Uuid, _) => census.count(Uuid) == 1,
            (Duration, _) => census.count(Duration) == 1 && !has(Enum),
            (_, Kind::Enum(it)) => {
                !has(Binary) && !has(Duration) && it.symbols.iter().all(|it| census.symbols[it.as_str()] == 1)
            }
            (Binary, _) => census.count(Binary) == 1 && !has(Enum) && !has(Duration),
            (_, Kind::Record(record)) => {
                let is_like_wrapper = matches!(&record.fields[..], [only] if self.labels.contains_key(only.json_name().as_bytes()));
                !is_like_wrapper && census.shapes[&shape(record)] == 1
            }
            (Map, _) => self.records.is_empty(),
            _ => true,
        };
        if is_bare { Wrap::Never } else { Wrap::Always }
    }

    /// The branch that an object with only this key must be taken to wrap.
    pub(super) fn wrapped_by(&self, key: &[u8]) -> Option<usize> {
        self.labels.get(key).copied().filter(|&at| self.wraps[at] != Wrap::Never)
    }
}

/// How many branches share each thing that could confuse them.
#[derive(Default)]
struct Census<'a> {
    classes: HashMap<Class, usize>,
    symbols: HashMap<&'a str, usize>,
    shapes: HashMap<Vec<&'a str>, usize>,
    times: usize,
}

impl<'a> Census<'a> {
    fn of(types: &[&'a Type]) -> Census<'a> {
        let mut census = Census::default();
        for ty in types {
            *census.classes.entry(class(ty)).or_default() += 1;
            census.times += usize::from(matches!(ty.logical, Some(Logical::Time(_))));
            match &ty.kind {
                Kind::Enum(it) => {
                    it.symbols.iter().for_each(|symbol| *census.symbols.entry(symbol).or_default() += 1)
                }
                Kind::Record(record) => *census.shapes.entry(shape(record)).or_default() += 1,
                _ => {}
            }
        }
        census
    }

    fn count(&self, class: Class) -> usize {
        self.classes.get(&class).copied().unwrap_or(0)
    }
}

fn shape(record: &Record) -> Vec<&str> {
    let mut names: Vec<&str> = record.fields.iter().map(|field| field.json_name()).collect();
    names.sort_unstable();
    names
}
