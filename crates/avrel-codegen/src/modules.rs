//! Lays namespaces out as a tree of modules, and names the types in them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use avrel_schema::{Name, Schema, TypeId};
use foldhash::HashMap;

use crate::text::Scope;
use crate::{Declaration, Member};

/// The types with no namespace get a module of their own, which others can import like any. The root re-exports them.
const NO_NAMESPACE: &str = "no_namespace";

/// How a language spells names.
pub(crate) struct Spelling {
    pub module: fn(&str) -> String,
    pub ty: fn(&str) -> String,
    pub reserved: &'static [&'static str],
}

pub(crate) struct Module {
    /// Empty for the root.
    pub path: Vec<String>,
    pub children: Vec<String>,
    pub types: Vec<Schema>,
    /// Holds its children and types.
    pub scope: Scope,
}

pub(crate) struct Modules {
    /// The root is first.
    pub all: Vec<Module>,
    /// By parent and part of a namespace.
    children: BTreeMap<(usize, String), usize>,
    places: HashMap<TypeId, (usize, String)>,
}

impl Modules {
    pub(crate) fn new(types: &[Schema], spelling: &Spelling) -> Modules {
        let root = Module {
            path: vec![],
            children: vec![],
            types: vec![],
            scope: Scope::without(spelling.reserved),
        };
        let mut modules = Modules { all: vec![root], children: BTreeMap::new(), places: HashMap::default() };
        for schema in types {
            let Some(name) = schema.root().named().map(|named| &named.name) else { continue };
            modules.add(schema, name, spelling);
        }
        modules
    }

    /// Names a type after all that are there.
    pub(crate) fn add(&mut self, schema: &Schema, name: &Name, spelling: &Spelling) {
        let (all, mut at) = (&mut self.all, 0);
        for part in name.namespace().split('.') {
            at = *self.children.entry((at, part.to_owned())).or_insert_with(|| {
                let child =
                    all[at].scope.claim((spelling.module)(if part.is_empty() { NO_NAMESPACE } else { part }));
                all[at].children.push(child.clone());
                let path = [&all[at].path[..], &[child]].concat();
                all.push(Module {
                    path,
                    children: vec![],
                    types: vec![],
                    scope: Scope::without(spelling.reserved),
                });
                all.len() - 1
            });
        }
        all[at].types.push(schema.clone());
        self.places.insert(schema.id(), (at, all[at].scope.claim((spelling.ty)(name.short()))));
    }

    /// The position of the module that holds a named type.
    pub(crate) fn home(&self, id: TypeId) -> usize {
        self.places[&id].0
    }

    pub(crate) fn name(&self, id: TypeId) -> &str {
        &self.places[&id].1
    }

    pub(crate) fn path(&self, id: TypeId, separator: &str) -> String {
        [&self.all[self.home(id)].path.join(separator), self.name(id)].join(separator)
    }

    /// For a language that imports whole modules: each type, with the members that it has as its module sees them.
    pub(crate) fn declarations(
        &self,
        members: impl Fn(&View, &Schema) -> Vec<Member>,
    ) -> Vec<(TypeId, Declaration)> {
        let mut declared = Vec::new();
        for (at, module) in self.all.iter().enumerate() {
            let view = self.view(at, "");
            declared.extend(module.types.iter().map(|it| {
                (it.id(), Declaration { path: self.path(it.id(), "."), members: members(&view, it) })
            }));
        }
        declared
    }

    /// The module whose types this one offers as its own.
    pub(crate) fn reexported_by(&self, at: usize) -> Option<&Module> {
        self.children.get(&(0, String::new())).filter(|_| at == 0).map(|&unnamed| &self.all[unnamed])
    }

    /// For a language that imports whole modules. Their aliases start with `prefix`.
    pub(crate) fn view(&self, at: usize, prefix: &str) -> View<'_> {
        let (mut aliases, mut scope) = (BTreeMap::new(), self.all[at].scope.clone());
        let used = self.all[at].types.iter().flat_map(|schema| schema.graph().named_children(schema.id()));
        for other in used.map(|id| self.home(id)).filter(|&other| other != at) {
            let wanted = || format!("{prefix}{}", self.all[other].path.join("_"));
            aliases.entry(other).or_insert_with(|| scope.claim(wanted()));
        }
        View { modules: self, aliases }
    }
}

/// The types as one module sees them.
pub(crate) struct View<'a> {
    pub modules: &'a Modules,
    aliases: BTreeMap<usize, String>,
}

impl View<'_> {
    /// The other modules whose types this one names, each with a free name to import it under.
    pub(crate) fn imports(&self) -> impl Iterator<Item = (&Module, &String)> {
        self.aliases.iter().map(|(&at, alias)| (&self.modules.all[at], alias))
    }

    /// The name of a type, after that of its module if it is imported.
    pub(crate) fn qualified(&self, id: TypeId) -> String {
        let name = self.modules.name(id);
        self.aliases.get(&self.modules.home(id)).map_or(name.into(), |alias| format!("{alias}.{name}"))
    }
}

impl Module {
    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.path.iter().map(|part| part.trim_start_matches("r#")).chain([name]).collect()
    }
}
