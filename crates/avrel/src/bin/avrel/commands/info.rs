use avrel::codec::container::{Header, Layout};
use avrel::schema::diagnostic::abridge;
use avrel::schema::json::Writer;

use crate::data::LimitArgs;
use crate::failure::{Outcome, print};
use crate::files::{self, Files};

/// Show the codec, size, metadata and schema of container files
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  avrel info orders.avro\n  avrel schema show orders.avro    # the whole schema"
)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// `json` prints one line for each file, with the whole schema
    #[arg(long, value_parser = ["text", "json"], default_value = "text")]
    format: String,
    #[command(flatten)]
    limits: LimitArgs,
}

pub fn run(args: Args) -> Outcome {
    for (at, path) in args.files.list()?.iter().enumerate() {
        let (reader, name) = (files::open_container(path, &args.limits, false)?, files::name(path));
        let header = reader.header().clone();
        let layout = reader.layout().map_err(|error| error.in_file(&name))?;
        print(&match args.format.as_str() {
            "json" => json(&name, &header, layout),
            _ => format!("{}{}", if at == 0 { "" } else { "\n" }, text(&name, &header, layout)),
        })?;
    }
    Ok(())
}

fn text(name: &str, header: &Header, layout: Layout) -> String {
    let mut rows = vec![
        ("file", name.to_owned()),
        ("schema", header.schema.graph().describe(header.schema.id())),
        ("fingerprint", header.schema.fingerprint().cast_signed().to_string()),
        ("codec", header.codec.to_string()),
        ("records", layout.records.to_string()),
        ("blocks", layout.blocks.to_string()),
        ("bytes", layout.bytes.to_string()),
    ];
    rows.extend(
        header.metadata.iter().map(|(key, value)| {
            ("metadata", format!("{key} = {}", abridge(&String::from_utf8_lossy(value))))
        }),
    );
    rows.iter()
        .map(|(label, value)| format!("{label:<12} {}\n", value.replace(char::is_control, "\u{fffd}")))
        .collect()
}

fn json(name: &str, header: &Header, layout: Layout) -> String {
    let mut out = Writer::compact();
    out.begin_object();
    out.key("file").string(name);
    out.key("codec").string(header.codec.name());
    for (key, count) in [("records", layout.records), ("blocks", layout.blocks), ("bytes", layout.bytes)] {
        out.key(key).integer(count.try_into().unwrap_or(i64::MAX));
    }
    out.key("metadata").begin_object();
    header.metadata.iter().for_each(|(key, value)| out.key(key).string(&String::from_utf8_lossy(value)));
    out.end_object();
    out.key("schema").raw(&header.schema.to_string());
    out.end_object();
    out.finish() + "\n"
}
