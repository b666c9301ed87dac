//! Turns one file into one output: runs the selected passes on its tree, checks the result and prints it.

use avrel_schema::json::{Json, Member, Value};
use avrel_schema::limits::MAX_SCHEMA_NESTING;
use avrel_schema::link::{self, Body, Document, Rules};
use avrel_schema::source::{Sources, Span};
use avrel_schema::{Code, Diagnostic, Name, Severity, primitive};
use foldhash::HashMap;

use super::outputs::Output;
use super::{Format, Module, Options};
use crate::Conventions;
use crate::conventions::{Entry, EntryKind, Facts, OPTIONAL_KEY, Wrappers, add_metadata, is_under_any};
use crate::format::{Comments, JsonLayout};
use crate::lint::sort_keys;
use crate::syntax::Syntax;
use crate::tree::{self, Definitions, File, Part, defined_name, doc_text, text};

pub(super) struct Bundled {
    pub output: Output,
    pub facts: Facts,
    pub found: Vec<Diagnostic>,
}

pub(super) struct Bundler<'a> {
    options: &'a Options,
    conventions: &'a Conventions,
    files: &'a [File<'a>],
    sources: &'a Sources,
    by_path_name: HashMap<Name, &'a Json>,
    definitions: Definitions<'a>,
    is_in_place: bool,
}

impl<'a> Bundler<'a> {
    pub(super) fn new(
        options: &'a Options,
        conventions: &'a Conventions,
        files: &'a [File<'a>],
        sources: &'a Sources,
    ) -> Self {
        let schemas = files.iter().filter_map(|file| match &file.document.body {
            Body::Schema(json) => Some((file.path_name(), json)),
            _ => None,
        });
        let [input, output] =
            [&options.input, &options.output].map(|folder| std::fs::canonicalize(folder).ok());
        let (by_path_name, definitions) = (schemas.collect(), Definitions::of(files));
        Bundler {
            options,
            conventions,
            files,
            sources,
            by_path_name,
            definitions,
            is_in_place: input == output,
        }
    }

    pub(super) fn bundle_file(&self, entry: &Entry) -> Bundled {
        let (file, runs, mut found) =
            (&self.files[entry.file], |module| self.options.runs(module), Vec::new());
        let (part, written) = tree::roots(file.document)[0];
        let with_metadata = |found: &mut Vec<Diagnostic>| {
            let mut tree = written.clone();
            if let Some(name) =
                self.conventions.metadata.as_ref().filter(|_| self.conventions.gets_metadata(entry))
            {
                let definition = self.definition(&Name::new(name, ""), &file.folder);
                found.extend(definition.and_then(|it| add_metadata(&mut tree, &file.folder, name, Some(it))));
            }
            tree
        };
        // What is checked is always whole, whichever modules run.
        let mut whole = with_metadata(&mut found);
        give_namespace(&mut whole, part, &file.folder, "");
        let defined = self.expand(part, &mut whole, &mut found);
        if self.conventions.nullable_optional {
            Wrappers::for_output(defined.into_keys().collect()).wrap(part, &mut whole, &mut found);
        }
        let is_complete =
            [Module::DocumentationCondenser, Module::ReferencesExpander, Module::NullableOptionalExpander]
                .map(runs)
                == [true; 3];
        let partial = (!is_complete).then(|| {
            if runs(Module::ReferencesExpander) { whole.clone() } else { with_metadata(&mut Vec::new()) }
        });
        let (whole, facts) = self.check(part, whole, &mut found);
        let mut tree = partial.unwrap_or(whole);
        if self.conventions.nullable_optional && !runs(Module::ReferencesExpander) {
            Wrappers::for_output(Default::default()).wrap(part, &mut tree, &mut Vec::new());
        }
        let keeps_marks = is_under_any(&entry.path_name, &self.conventions.schema_mapping_exclude)
            || entry.kind == EntryKind::Key;
        self.finish(part, &mut tree, keeps_marks);
        let keeps_comments = self.is_in_place
            || (file.unit.syntax == Syntax::Yaml && self.options.output_format == Format::Yaml);
        let is_same_syntax =
            (file.unit.syntax == Syntax::Yaml) == (self.options.output_format == Format::Yaml);
        let comments = (keeps_comments && is_same_syntax && self.is_source_extension())
            .then(|| Comments::of(file.source.text(), file.unit.syntax, &tree, tree.span.source));
        Bundled { output: self.print(entry.name.clone(), &tree, comments.unwrap_or_default()), facts, found }
    }

    /// Java refuses some comments in the files that it reads.
    fn is_source_extension(&self) -> bool {
        self.options.output_format == Format::Yaml
            || self.options.input_extensions.contains(&self.options.output_extension)
    }

    pub(super) fn bundle_key(&self, mut key: Json, name: Name, keeps_marks: bool) -> Output {
        if self.conventions.nullable_optional {
            Wrappers::for_output(Default::default()).wrap(Part::Type, &mut key, &mut Vec::new());
        }
        self.finish(Part::Type, &mut key, keeps_marks);
        self.print(name, &key, Comments::default())
    }

    /// A copy of a type's definition that keeps its name inside `enclosing`.
    fn definition(&self, name: &Name, enclosing: &str) -> Option<Json> {
        let nested = || self.definitions.get(name).first().map(|(_, node)| node.json);
        let mut copy = self
            .by_path_name
            .get(name)
            .copied()
            .filter(|it| it.as_object().is_some())
            .or_else(nested)?
            .clone();
        give_namespace(
            &mut copy,
            Part::Type,
            name.namespace(),
            if self.by_path_name.contains_key(name) { "" } else { enclosing },
        );
        Some(copy)
    }

    /// Defines each type at its first use, and names it afterwards. Returns where each was written.
    fn expand(&self, part: Part, root: &mut Json, found: &mut Vec<Diagnostic>) -> HashMap<Name, Span> {
        let mut defined: HashMap<Name, Span> = HashMap::default();
        tree::change(part, root, "", &mut |place, json| {
            if let Some(written) =
                json.as_str().filter(|name| place.part == Part::Type && primitive(name).is_none())
            {
                let name = Name::new(written, place.namespace);
                if place.depth > MAX_SCHEMA_NESTING {
                    let message =
                        format!("written out whole, this nests deeper than {MAX_SCHEMA_NESTING} levels");
                    return found.push(Diagnostic::error(Code::Limit, message).at(json.span));
                }
                match (!defined.contains_key(&name))
                    .then(|| self.definition(&name, place.namespace))
                    .flatten()
                {
                    Some(definition) => *json = definition,
                    None => return,
                }
            }
            let Some(name) =
                defined_name(place.part, json, place.namespace).filter(|_| place.part == Part::Type)
            else {
                return;
            };
            match defined.get(&name) {
                Some(&first) if self.are_copies(&name, first, json.span) => {
                    *json = text(name.full(), json.span)
                }
                Some(_) => {}
                None => _ = defined.insert(name, json.span),
            }
        });
        defined
    }

    fn are_copies(&self, name: &Name, first: Span, second: Span) -> bool {
        let content = |span: Span| {
            let (_, node) = self.definitions.get(name).iter().find(|(_, node)| node.json.span == span)?;
            let mut members = node.json.as_object()?.clone();
            members.0.retain(|member| !matches!(member.key.as_str(), "name" | "namespace"));
            Some(members)
        };
        first == second || content(first).is_some_and(|it| Some(it) == content(second))
    }

    /// Links a whole tree by itself, and hands it back with its docs joined.
    fn check(&self, part: Part, mut tree: Json, found: &mut Vec<Diagnostic>) -> (Json, Facts) {
        tree::change(part, &mut tree, "", &mut |_, json| {
            join_doc(json);
            // Its default is that of the wrapper, which a later run will add.
            if json.get(OPTIONAL_KEY).is_some_and(|flag| flag.value == Value::Boolean(true)) {
                json.as_object_mut().and_then(|field| field.remove("default"));
            }
        });
        let documents =
            [Document::new(if part == Part::Protocol { Body::Protocol(tree) } else { Body::Schema(tree) })];
        let mut mistakes = Vec::new();
        let linked = link::link(&documents, Rules::Strict, &[], self.sources, &mut mistakes);
        // Spans of different files say nothing about order, and `expand` has seen to it.
        mistakes.retain(|it| it.code != Code::UsedBeforeDefined);
        let is_misfit = |it: &&mut Diagnostic| it.code == Code::InvalidLogicalType && it.edit.is_none();
        if self.options.runs(Module::LogicalTypeChecker) {
            mistakes.iter_mut().filter(is_misfit).for_each(|it| it.severity = Severity::Error);
        }
        let document = &linked.documents[0];
        let facts = match &document.protocol {
            _ if mistakes.iter().any(Diagnostic::is_error) => Facts::default(),
            Some(protocol) => Facts::of_protocol(protocol, self.conventions, found),
            None => Facts::of(&linked.graph, document.root.as_slice(), self.conventions, found),
        };
        found.append(&mut mistakes);
        let [document] = documents;
        let (Body::Protocol(tree) | Body::Schema(tree)) = document.body else {
            unreachable!("it was made above")
        };
        (tree, facts)
    }

    fn finish(&self, part: Part, tree: &mut Json, keeps_marks: bool) {
        let is_stripped = |member: &Member| {
            self.conventions.strip.contains(&member.key) && !(keeps_marks && member.key == "partition-field")
        };
        tree::change(part, tree, "", &mut |_, json| {
            if self.options.runs(Module::DocumentationCondenser) {
                join_doc(json);
            }
            json.as_object_mut()
                .into_iter()
                .for_each(|object| object.0.retain(|member| !is_stripped(member)));
        });
        if self.options.runs(Module::AvroSorter) {
            sort_keys(part, tree);
        }
    }

    fn print(&self, name: Name, tree: &Json, comments: Comments) -> Output {
        let options = self.options;
        let text = match options.output_format {
            Format::Json => {
                JsonLayout::python(options.json_indent, options.trailing_commas).write_with(tree, comments)
            }
            Format::Yaml => options.yaml_indent.write(tree, comments),
        };
        let is_needed = [Module::JavaClassesCreator, Module::SchemaRegistryChecker, Module::SchemaRegistrar]
            .iter()
            .any(|it| options.runs(*it));
        Output {
            name,
            text,
            json: if is_needed { JsonLayout::python(None, false).write(tree) } else { String::new() },
        }
    }
}

fn join_doc(json: &mut Json) {
    if let Some(doc) = json.get_mut("doc").filter(|doc| doc.as_array().is_some())
        && let Some(joined) = doc_text(doc)
    {
        doc.value = Value::String(joined);
    }
}

/// States the namespace of a definition that has none of its own, unless it would inherit the same.
fn give_namespace(json: &mut Json, part: Part, namespace: &str, inherited: &str) {
    let is_bare = json.get("namespace").is_none()
        && defined_name(part, json, "").is_some_and(|it| it.namespace().is_empty());
    let span = json.span.opening();
    if let Some(object) = json.as_object_mut().filter(|_| is_bare && namespace != inherited) {
        object.0.insert(0, Member { key: "namespace".into(), key_span: span, value: text(namespace, span) });
    }
}
