//! avro-preprocessor's flags.

use std::ffi::OsString;
use std::path::PathBuf;

use avrel::compiler::Conventions;
use avrel::preprocess::{Format, Module, Options, YamlIndent};
use avrel::schema::json::{self, Dialect};

use crate::connect::Access;
use crate::failure::{Failure, Outcome};

/// Do what avro-preprocessor does, with its command line
#[derive(clap::Args)]
#[command(
    args_override_self = true,
    infer_long_args = true,
    after_help = "Lists take commas, except that of -m.\n\nExample:\n  avrel preprocess -i schema -o build -t com.x.schema.type -d com.x.schema.type.Metadata"
)]
pub struct Args {
    /// The folder of sources
    #[arg(short, long, value_name = "DIR")]
    input_path: PathBuf,
    /// The folder to write schemas to
    #[arg(short, long, value_name = "DIR")]
    output_path: PathBuf,
    /// The namespace to read, which topics' names leave out [default: that above -t, or the one all files share]
    #[arg(short, long, value_name = "NAMESPACE")]
    base_namespace: Option<String>,
    /// (-en) Further namespaces to read
    #[arg(long, value_name = "LIST")]
    extra_namespaces: Option<String>,
    /// The namespace of shared types
    #[arg(short, long, value_name = "NAMESPACE")]
    types_namespace: Option<String>,
    /// There are no shared types
    #[arg(short, long, conflicts_with = "types_namespace")]
    no_types_namespace: bool,
    /// The namespace of protocols
    #[arg(short, long, value_name = "NAMESPACE")]
    rpc_namespace: Option<String>,
    /// There are no protocols
    #[arg(short = 'e', long, conflicts_with = "rpc_namespace")]
    no_rpc_namespace: bool,
    /// The modules to run [default: all]
    #[arg(short, long, value_name = "MODULE", num_args = 0.., action = clap::ArgAction::Set)]
    pub modules: Vec<String>,
    /// (-tp) Goes before every topic's name
    #[arg(long, value_name = "TEXT")]
    topic_prefix: Option<String>,
    /// The type of the metadata field of events
    #[arg(short = 'd', long, value_name = "FULL_NAME")]
    metadata_schema: Option<String>,
    /// (-de) The prefixes of events that get no metadata
    #[arg(long, value_name = "LIST")]
    metadata_exclude: Option<String>,
    /// One key for all topics
    #[arg(short, long, value_name = "FULL_NAME")]
    key_schema: Option<String>,
    /// (-ke) The prefixes of events that get no key
    #[arg(long, value_name = "LIST")]
    exclude_from_key_generation: Option<String>,
    /// (-ksns) How the subjects of -k are named
    #[arg(long, value_name = "STRATEGY", value_parser = ["TopicRecordNameStrategy", "RecordNameStrategy"])]
    key_subject_name_strategy: Option<String>,
    /// Where to list topics, subjects, partition fields and user ids
    #[arg(short = 'p', long, value_name = "FILE", default_value = "schema-mapping.json")]
    schema_mapping_path: PathBuf,
    /// (-pe) The prefixes of schemas to leave out of it
    #[arg(long, value_name = "LIST")]
    exclude_from_schema_mapping: Option<String>,
    /// (-pet) The containers, array or map, not to search for user ids
    #[arg(long, value_name = "LIST")]
    user_id_types_exclude_from_schema_mapping: Option<String>,
    /// (-dp) Where to list what is deprecated
    #[arg(long, value_name = "FILE", default_value = "deprecation-mapping.json")]
    deprecation_mapping_path: PathBuf,
    /// Where to list the subjects whose ids changed
    #[arg(short, long, value_name = "FILE")]
    pub update_summary_path: Option<PathBuf>,
    /// (-ie) The extensions of the files to read
    #[arg(long, value_name = "LIST", default_value = "exavsc")]
    input_schema_file_extension: String,
    /// (-oe) The extension of the schemas that are written
    #[arg(long, value_name = "EXTENSION", default_value = "avsc")]
    output_schema_file_extension: String,
    /// (-if) The format of all input [default: by extension]
    #[arg(long, value_name = "FORMAT", value_parser = ["json", "yaml"])]
    input_schema_file_format: Option<String>,
    /// (-of) The format of the output
    #[arg(long, value_name = "FORMAT", value_parser = ["json", "yaml"], default_value = "json")]
    output_schema_file_format: String,
    /// The indent of JSON
    #[arg(short, long = "json_indent", value_name = "SPACES", default_value_t = 4)]
    json_indent: u8,
    /// Write JSON on one line
    #[arg(short = 'c', long = "json_compact", conflicts_with = "json_indent")]
    json_compact: bool,
    /// (-tc) Write a comma after the last entry too
    #[arg(long)]
    json_trailing_commas: bool,
    /// The indents of YAML
    #[arg(short, long = "yaml_indent", value_name = "JSON", value_parser = yaml_indent, default_value = r#"{"mapping":2,"sequence":4,"offset":2}"#)]
    yaml_indent: YamlIndent,
    /// The registry
    #[arg(short, long, value_name = "URL", default_value = "", hide_default_value = true)]
    pub schema_registry: String,
    /// Ignored, since Java classes need no JVM
    #[arg(short, long, value_name = "JAR")]
    avro_tools: Option<OsString>,
    /// Where to write Java classes [default: java_classes, beside the input]
    #[arg(long, value_name = "DIR")]
    java_output: Option<PathBuf>,
    /// List the files that are read, and the subjects
    #[arg(short, long)]
    pub verbose: bool,
    /// Print the avrel.toml that does the same, and run nothing
    #[arg(long)]
    pub print_config: bool,
    #[command(flatten)]
    pub access: Access,
}

const SHORT_FORMS: [(&str, &str); 13] = [
    ("-en", "--extra-namespaces"),
    ("-tp", "--topic-prefix"),
    ("-de", "--metadata-exclude"),
    ("-ke", "--exclude-from-key-generation"),
    ("-ksns", "--key-subject-name-strategy"),
    ("-pe", "--exclude-from-schema-mapping"),
    ("-pet", "--user-id-types-exclude-from-schema-mapping"),
    ("-dp", "--deprecation-mapping-path"),
    ("-ie", "--input-schema-file-extension"),
    ("-oe", "--output-schema-file-extension"),
    ("-if", "--input-schema-file-format"),
    ("-of", "--output-schema-file-format"),
    ("-tc", "--json-trailing-commas"),
];

/// Spells out a short flag of several letters, which clap would take for several flags.
pub fn long_form(word: OsString) -> OsString {
    let text = word.to_str().unwrap_or_default();
    let (flag, value) = text.split_at(text.find('=').unwrap_or(text.len()));
    SHORT_FORMS
        .iter()
        .find(|(short, _)| *short == flag)
        .map(|(_, long)| format!("{long}{value}").into())
        .unwrap_or(word)
}

fn yaml_indent(text: &str) -> Result<YamlIndent, &'static str> {
    let settings = json::parse(text, Dialect::Json5, Default::default(), &mut Vec::new())
        .filter(|it| it.as_object().is_some());
    let width = |key, default| match settings.as_ref()?.get(key) {
        Some(width) => u8::try_from(width.as_i64()?).ok().map(usize::from),
        None => Some(default),
    };
    let indent = || {
        Some(YamlIndent {
            mapping: width("mapping", 2)?,
            sequence: width("sequence", 2)?,
            offset: width("offset", 0)?,
        })
    };
    indent().ok_or("it must be a JSON object with the widths `mapping`, `sequence` and `offset`")
}

fn list(text: Option<&str>) -> Vec<String> {
    text.unwrap_or_default()
        .split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .map(str::to_owned)
        .collect()
}

impl Args {
    pub fn options(&self) -> Outcome<Options> {
        let named = self
            .modules
            .iter()
            .map(|name| name.parse())
            .collect::<Result<Vec<Module>, _>>()
            .map_err(Failure::Message)?;
        let format = |name: &String| if name == "yaml" { Format::Yaml } else { Format::Json };
        let above_types = self
            .types_namespace
            .as_ref()
            .map(|types| types.rsplit_once('.').unwrap_or_default().0.to_owned());
        Ok(Options {
            input: self.input_path.clone(),
            output: self.output_path.clone(),
            base: self.base_namespace.clone().or(above_types),
            extra_namespaces: list(self.extra_namespaces.as_deref()),
            modules: if named.is_empty() { Module::ALL.to_vec() } else { named },
            conventions: self.conventions()?,
            input_extensions: list(Some(&self.input_schema_file_extension.replace('.', ""))),
            input_format: self.input_schema_file_format.as_ref().map(format),
            output_extension: self.output_schema_file_extension.replace('.', ""),
            output_format: format(&self.output_schema_file_format),
            json_indent: (!self.json_compact).then_some(self.json_indent.into()),
            trailing_commas: self.json_trailing_commas,
            yaml_indent: self.yaml_indent,
        })
    }

    fn conventions(&self) -> Outcome<Conventions> {
        if self.metadata_schema.is_some() && self.types_namespace.is_none() {
            crate::failure::note("warning: -d adds no metadata without -t");
        }
        let mut it = Conventions::default();
        (it.types, it.protocols) = (self.types_namespace.clone(), self.rpc_namespace.clone());
        (it.metadata, it.metadata_exclude) =
            (self.metadata_schema.clone(), list(self.metadata_exclude.as_deref()));
        (it.topic_prefix, it.shared_key) = (self.topic_prefix.clone(), self.key_schema.clone());
        it.keys_exclude = list(self.exclude_from_key_generation.as_deref());
        it.shared_key_by_name = self.key_subject_name_strategy.as_deref() == Some("RecordNameStrategy");
        it.schema_mapping = Some(self.schema_mapping_path.clone());
        it.schema_mapping_exclude = list(self.exclude_from_schema_mapping.as_deref());
        it.user_id_skip = list(self.user_id_types_exclude_from_schema_mapping.as_deref());
        it.deprecation_mapping = Some(self.deprecation_mapping_path.clone());
        match it.user_id_skip.iter().find(|name| !matches!(name.as_str(), "array" | "map")) {
            Some(other) => Err(Failure::Usage(format!("-pet takes array and map, not `{other}`"))),
            None => Ok(it),
        }
    }

    pub fn java_output(&self) -> PathBuf {
        let input = std::path::absolute(&self.input_path).unwrap_or_default();
        let beside = || {
            if input.file_name().is_some() {
                input.with_file_name("java_classes")
            } else {
                input.join("../java_classes")
            }
        };
        self.java_output.clone().unwrap_or_else(beside)
    }
}
