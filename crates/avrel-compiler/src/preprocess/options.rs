//! What to run, on which files, and how to write the results.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use avrel_schema::Report;
use avrel_schema::diagnostic::closest;

use super::YamlIndent;
use crate::Conventions;

macro_rules! modules {
    ($($name:ident $($rule:literal)*,)*) => {
        /// One of avro-preprocessor's steps. They always run in this order.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(missing_docs)]
        pub enum Module { $($name,)* }

        impl Module {
            /// Every module.
            pub const ALL: &[Module] = &[$(Module::$name,)*];

            /// Its name on the command line.
            pub fn name(self) -> &'static str {
                match self { $(Module::$name => stringify!($name),)* }
            }

            /// The lint rules that it enforces.
            pub fn rules(self) -> &'static [&'static str] {
                match self { $(Module::$name => &[$($rule),*],)* }
            }
        }
    };
}

modules! {
    DocumentationCondenser,
    NamespaceChecker "namespace-path",
    DocumentationChecker "doc-missing",
    DefaultValueNullChecker "default-not-null",
    NamesChecker "type-case" "field-case",
    AvroOrderChecker "key-order",
    MetadataAdder,
    SchemaDependenciesChecker "file-cycle",
    ReferencesExpander,
    NullableOptionalExpander,
    LogicalTypeChecker,
    AvroSorter,
    KeysGenerator,
    SchemaMappingGenerator,
    DeprecationMappingGenerator "unknown-symbol",
    JavaClassesCreator,
    SchemaRegistryChecker,
    SchemaRegistrar,
}

impl FromStr for Module {
    type Err = String;

    fn from_str(name: &str) -> Result<Module, String> {
        let names = || Module::ALL.iter().map(|module| module.name());
        Module::ALL.iter().copied().find(|module| module.name() == name).ok_or_else(|| {
            match closest(name, names()) {
                Some(meant) => format!("there is no module `{name}`; did you mean `{meant}`?"),
                None => format!(
                    "there is no module `{name}`; they are {}",
                    names().collect::<Vec<_>>().join(", ")
                ),
            }
        })
    }
}

/// How files are read or written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// JSON5 on input.
    Json,
    /// YAML 1.2.
    Yaml,
}

/// One run.
#[derive(Clone, Debug)]
pub struct Options {
    /// The folder that path names count from.
    pub input: PathBuf,
    /// The folder to write to, which may be the same.
    pub output: PathBuf,
    /// Without one, the whole input is read and the base is the namespace that all its files share.
    pub base: Option<String>,
    /// Namespaces to read besides the base.
    pub extra_namespaces: Vec<String>,
    /// What to run.
    pub modules: Vec<Module>,
    /// The settings of all the modules. Those of one that does not run are ignored.
    pub conventions: Conventions,
    /// The extensions of the files to read, without dots.
    pub input_extensions: Vec<String>,
    /// Without one, each file's extension decides.
    pub input_format: Option<Format>,
    /// The extension of the schemas that are written.
    pub output_extension: String,
    /// Their format.
    pub output_format: Format,
    /// With none, JSON is one line.
    pub json_indent: Option<usize>,
    /// Whether the last entry of a JSON schema's lists and objects gets a comma too.
    pub trailing_commas: bool,
    /// For YAML output.
    pub yaml_indent: YamlIndent,
}

impl Options {
    /// Whether a module is selected.
    #[doc(hidden)]
    pub fn runs(&self, module: Module) -> bool {
        self.modules.contains(&module)
    }

    /// The conventions that the selected modules follow.
    pub(super) fn selected(&self, base: String) -> Conventions {
        let all = self.conventions.clone();
        let (is_mapped, lists_deprecations) =
            (self.runs(Module::SchemaMappingGenerator), self.runs(Module::DeprecationMappingGenerator));
        let strip = [
            ("partition-field", is_mapped),
            ("deprecated", lists_deprecations),
            ("deprecated-symbols", lists_deprecations),
        ];
        Conventions {
            base,
            topics: true,
            publish_types: true,
            nullable_optional: self.runs(Module::NullableOptionalExpander),
            strip: strip.into_iter().filter(|it| it.1).map(|it| it.0.to_owned()).collect(),
            metadata: all.metadata.filter(|_| self.runs(Module::MetadataAdder) && all.types.is_some()),
            keys: self.runs(Module::KeysGenerator),
            schema_mapping: all.schema_mapping.filter(|_| is_mapped),
            deprecation_mapping: all.deprecation_mapping.filter(|_| lists_deprecations),
            ..all
        }
    }

    /// An `avrel.toml`, for the current folder, with which `build`, `check` and `registry apply` do the same job.
    pub fn to_config(&self, registry_url: Option<&str>) -> Result<String, Report> {
        let (loader, mut conventions, found) = super::inputs::load(self);
        // The base and what to exclude come from the files.
        if loader.units.is_empty() {
            return Err(Report::new(loader.sources, found));
        }
        for path in conventions.schema_mapping.iter_mut().chain(&mut conventions.deprecation_mapping) {
            let (whole, output) = (crate::load::tidy(path), crate::load::tidy(&self.output));
            *path = whole
                .strip_prefix(output)
                .unwrap_or(Path::new(whole.file_name().unwrap_or_default()))
                .to_owned();
        }
        let table = |conventions: &Conventions| toml::to_string(conventions).unwrap_or_default();
        let unset = table(&Conventions::default());
        let set: String = table(&conventions)
            .lines()
            .filter(|line| !unset.lines().any(|it| it == *line))
            .map(|line| format!("{line}\n"))
            .collect();
        let quoted = |text: &str| toml::Value::from(text).to_string();
        let path = |path: &Path| quoted(&path.to_string_lossy());
        let unread: Vec<String> = super::inputs::unread(self, &loader).iter().map(|it| path(it)).collect();
        let exclude =
            if unread.is_empty() { String::new() } else { format!("exclude = [{}]\n", unread.join(", ")) };
        let url = registry_url.map(|url| format!("url = {}\n", quoted(url))).unwrap_or_default();
        let logical = self.runs(Module::LogicalTypeChecker).then_some(&"invalid-logical-type");
        let rules = self.modules.iter().flat_map(|module| module.rules()).chain(logical);
        let rules: String = rules.map(|rule| format!("{rule} = \"error\"\n")).collect();
        Ok(format!(
            "sources = [{}]\n{exclude}output = {}\n\n[conventions]\n{set}\n[registry]\n{url}strategy = \"topic-record\"\n\n[lint.rules]\n{rules}",
            path(&self.input),
            path(&self.output),
        ))
    }
}
