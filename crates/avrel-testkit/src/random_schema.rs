use fastrand::Rng;

use crate::{Json, array, decimal, enumeration, field, fixed, json, logical, map, record, with};

/// How far a generated schema goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Flavour {
    /// What Java and fastavro both handle.
    Portable,
    /// Also the null namespace inside others, keywords as names, odd docs and odd attribute keys.
    Awkward,
}

/// A valid, self-contained schema. The same seed gives the same schema.
pub fn random_schema(seed: u64, flavour: Flavour) -> Json {
    let mut generator =
        Generator { rng: Rng::with_seed(seed), flavour, defined: Vec::new(), open: Vec::new(), count: 0 };
    if seed.is_multiple_of(4) { generator.any(0, "") } else { generator.record(0, "") }.schema
}

struct Generator {
    rng: Rng,
    flavour: Flavour,
    defined: Vec<String>,
    /// The records being defined. They may be used only where a value can do without them.
    open: Vec<String>,
    count: usize,
}

struct Generated {
    schema: Json,
    /// What must differ between the branches of a union.
    label: String,
    default: Option<Json>,
}

const TEXTS: [&str; 11] = [
    "Plain.",
    "Two\nlines",
    "é 日本 😀",
    "a \"quote\" and a \\",
    "ends */ early",
    " padded ",
    "",
    "* starred\n* list",
    "indented\n    code\n",
    "no: #yes",
    "\t\r\u{1}\u{85}\u{2028}",
];

impl Generator {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn chance(&mut self, one_in: usize) -> bool {
        self.rng.usize(..one_in) == 0
    }

    fn any(&mut self, depth: usize, namespace: &str) -> Generated {
        if depth < 4 && self.chance(4) { self.union(depth, namespace) } else { self.branch(depth, namespace) }
    }

    fn branch(&mut self, depth: usize, namespace: &str) -> Generated {
        let unnamed =
            |schema, label: &str, default| Generated { schema, label: label.into(), default: Some(default) };
        match self.rng.u8(..if depth < 4 { 16 } else { 10 }) {
            0 => self.enumeration(namespace),
            1 => self.fixed(namespace),
            2 if let Some(name) = self.reference(false, namespace) => name,
            10 | 11 => unnamed(array(self.optional(depth, namespace)), "array", json!([])),
            12 => unnamed(map(self.optional(depth, namespace)), "map", json!({})),
            13.. => self.record(depth, namespace),
            _ => self.primitive(),
        }
    }

    fn optional(&mut self, depth: usize, namespace: &str) -> Json {
        let recursion = if self.chance(6) { self.reference(true, namespace) } else { None };
        recursion.unwrap_or_else(|| self.any(depth + 1, namespace)).schema
    }

    fn reference(&mut self, may_recurse: bool, namespace: &str) -> Option<Generated> {
        let names = if may_recurse { &self.open } else { &self.defined };
        let name = self.rng.choice(names)?.clone();
        let is_reachable = name.contains('.') || namespace.is_empty() || self.flavour == Flavour::Awkward;
        is_reachable.then(|| Generated { schema: json!(name), label: name, default: None })
    }

    fn primitive(&mut self) -> Generated {
        let text = self.pick(&TEXTS);
        let (base, default) = self.pick(&[
            ("null", json!(null)),
            ("boolean", json!(true)),
            ("int", json!(-7)),
            ("long", json!(9_007_199_254_740_993_i64)),
            ("float", json!(1.5)),
            ("double", json!(-2.5e-9)),
            ("bytes", json!("\u{0}\u{e9}")),
            ("string", json!(text)),
        ]);
        let plain = Generated { schema: json!(base), label: base.into(), default: Some(default) };
        let schema = match base {
            _ if self.chance(2) => return plain,
            "int" => logical(base, self.pick(&["date", "time-millis"])),
            "long" => {
                let unit = self.pick(&["millis", "micros", "nanos"]);
                let names =
                    ["time-micros".into(), format!("timestamp-{unit}"), format!("local-timestamp-{unit}")];
                logical(base, &self.pick(&names))
            }
            "bytes" if self.chance(4) => logical(base, "big-decimal"),
            "bytes" => decimal(self.pick(&[4, 18, 38, 60]), self.pick(&[0, 2, 4])),
            "string" => logical(base, "uuid"),
            _ => return Generated { schema: self.annotate(json!({"type": base})), ..plain },
        };
        Generated { schema, default: None, ..plain }
    }

    fn union(&mut self, depth: usize, namespace: &str) -> Generated {
        let mut branches: Vec<Generated> = Vec::new();
        for _ in 0..self.rng.usize(1..5) {
            let known = self.defined.len();
            let branch = self.branch(depth + 1, namespace);
            if branches.iter().all(|other| other.label != branch.label) {
                branches.push(branch);
            } else {
                self.defined.truncate(known);
            }
        }
        if self.chance(2) && branches.iter().all(|branch| branch.label != "null") {
            let at = if self.chance(4) { branches.len() } else { 0 };
            branches.insert(
                at,
                Generated { schema: json!("null"), label: "null".into(), default: Some(json!(null)) },
            );
            branches.extend(if self.chance(3) { self.reference(true, namespace) } else { None });
        }
        let default = branches[0].default.clone();
        Generated {
            schema: branches.into_iter().map(|branch| branch.schema).collect(),
            label: "union".into(),
            default,
        }
    }

    fn enumeration(&mut self, enclosing: &str) -> Generated {
        let symbols = &["A", "ON", "null", "b_2", "record"][..self.rng.usize(1..6)];
        let schema = enumeration("", symbols);
        let schema = if self.chance(3) { with(schema, "default", "A") } else { schema };
        let name = self.name(enclosing);
        self.named(schema, name, Some(json!("A")))
    }

    fn fixed(&mut self, enclosing: &str) -> Generated {
        let smallest = usize::from(self.flavour == Flavour::Portable);
        let (schema, default) = self.pick(&[
            (fixed("", 2), Some(json!("a\u{ff}"))),
            (fixed("", smallest), Some(json!("z".repeat(smallest)))),
            (with(fixed("", 16), "logicalType", "uuid"), None),
            (with(fixed("", 12), "logicalType", "duration"), None),
            (with(with(with(fixed("", 9), "logicalType", "decimal"), "precision", 20), "scale", 3), None),
        ]);
        let name = self.name(enclosing);
        self.named(schema, name, default)
    }

    fn record(&mut self, depth: usize, enclosing: &str) -> Generated {
        let (namespace, short) = self.name(enclosing);
        self.open.push(full_name(&namespace, &short));
        let mut names = vec!["id", "name", "type", "date", "value", "string", "at_2", "import"];
        self.rng.shuffle(&mut names);
        names.truncate(self.rng.usize(if depth == 0 { 1..9 } else { 0..4 }));
        let fields: Vec<Json> = names.iter().map(|name| self.field(name, depth, &namespace)).collect();
        self.open.pop();
        self.named(record("", &fields), (namespace, short), None)
    }

    fn field(&mut self, name: &str, depth: usize, namespace: &str) -> Json {
        let ty = self.any(depth + 1, namespace);
        let mut field = self.annotate(field(name, ty.schema));
        if let Some(default) = ty.default.filter(|_| self.rng.bool()) {
            field["default"] = default;
        }
        if self.chance(8) {
            field["order"] = json!(self.pick(&["descending", "ignore"]));
        }
        self.describe(field, &format!("old_{name}"))
    }

    fn name(&mut self, enclosing: &str) -> (String, String) {
        self.count += 1;
        let others: &[&str] =
            if self.flavour == Flavour::Awkward { &["a", "a.b", "", "enum.x"] } else { &["a", "a.b"] };
        let namespace = if self.chance(3) { self.pick(others) } else { enclosing };
        let short = match (self.flavour, self.count) {
            (Flavour::Awkward, 2) => self.pick(&["date", "map", "void", "T2"]).to_owned(),
            (_, count) => format!("T{count}"),
        };
        // In the null namespace, a type named `map` could not share a union with a map.
        (if short == "map" { "a" } else { namespace }.to_owned(), short)
    }

    fn named(
        &mut self,
        schema: Json,
        (namespace, short): (String, String),
        default: Option<Json>,
    ) -> Generated {
        let label = full_name(&namespace, &short);
        self.defined.push(label.clone());
        let alias = format!("{}Old{short}", self.pick(&["", "q."]));
        let schema = self.annotate(with(with(schema, "name", short), "namespace", namespace));
        Generated { schema: self.describe(schema, &alias), label, default }
    }

    fn describe(&mut self, mut object: Json, alias: &str) -> Json {
        if self.chance(3) {
            object["doc"] = json!(self.pick(&TEXTS));
        }
        if self.chance(8) {
            object["aliases"] = json!([alias]);
        }
        object
    }

    fn annotate(&mut self, object: Json) -> Json {
        if !self.chance(5) {
            return object;
        }
        let keys: &[&str] = if self.flavour == Flavour::Awkward {
            &["x.y-z", "$id", "two words", "", "<<"]
        } else {
            &["x-y"]
        };
        let values = [json!("1"), json!(1e21), json!({"k": [1, [], {}, -0.5]}), json!(null), json!(u64::MAX)];
        // Java's fast reader fails on an array that has one of the last two as an attribute.
        let value = self.pick(&values[..if self.flavour == Flavour::Awkward { 5 } else { 3 }]);
        with(object, self.pick(keys), value)
    }
}

fn full_name(namespace: &str, short: &str) -> String {
    if namespace.is_empty() { short.to_owned() } else { format!("{namespace}.{short}") }
}
