//! Inference, layouts and loads, through the library.

mod inference;
mod layouts;
mod loads;
mod properties;

use arrow_array::RecordBatch;
use avrel_codec::Result;
use avrel_schema::Schema;
use avrel_tables::{Inference, Input, Layout, LayoutOptions, Load, Mapping, Options, Summary, Table, Target};

fn json(text: &str) -> Input<'_> {
    Input::JsonLines(Box::new(text.as_bytes()))
}

fn infer_with(text: &str, set: impl FnOnce(&mut Inference)) -> Inference {
    let mut inference = Inference::new("R");
    set(&mut inference);
    inference.add(json(text)).unwrap();
    inference
}

fn infer(text: &str) -> Schema {
    infer_with(text, |_| {}).schema(None).unwrap()
}

/// A mapping of the records in some samples, with annotations in JSON5.
fn mapping(sample: &str, annotations: &str) -> Mapping {
    Mapping::parse("mapping", &format!("{{avroSchema: [{}], annotations: [{annotations}]}}", infer(sample)))
        .unwrap()
}

fn load(target: &mut Target, mapping: &Mapping, options: &Options, input: Input) -> Result<Summary> {
    let layout =
        Layout::new(mapping, &LayoutOptions { dialect: target.dialect(), ..Default::default() }).unwrap();
    let mut load = Load::begin(target, &layout, options)?;
    load.add(input, |_| Ok(()))?;
    load.commit()
}

fn batches(mapping: &Mapping, input: Input) -> Vec<(Table, RecordBatch)> {
    let mut found = Vec::new();
    let take = |table: &Table, batch: &RecordBatch| {
        found.push((table.clone(), batch.clone()));
        Ok(())
    };
    load(&mut Target::batches(take), mapping, &Options::default(), input).unwrap();
    found
}

/// Every table in a folder of CSV, with its lines joined by `|`.
fn listing(folder: &std::path::Path) -> Vec<String> {
    let files = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|it| it == "csv"));
    let show = |path: std::path::PathBuf| {
        format!(
            "{}: {}",
            path.file_stem().unwrap().display(),
            std::fs::read_to_string(&path).unwrap().trim_end().replace('\n', "|")
        )
    };
    let mut tables: Vec<String> = files.map(show).collect();
    tables.sort();
    tables
}

fn tables_with(mapping: &Mapping, options: &Options, text: &str) -> Result<Vec<String>> {
    let folder = tempfile::tempdir().unwrap();
    load(&mut Target::folder(folder.path(), avrel_tables::FileFormat::Csv), mapping, options, json(text))
        .map(|_| listing(folder.path()))
}

fn tables(text: &str, annotations: &str) -> Vec<String> {
    tables_with(&mapping(text, annotations), &Options::default(), text).unwrap()
}
