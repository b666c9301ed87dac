//! Times each entry point of the library once, on the files of the current folder: `library-bench REGISTRY_URL`.
//!
//! Each line of output is a name and its seconds.

use std::hint::black_box;
use std::time::Instant;

use avrel::client::{Client, Deserializer, Serializer};
use avrel::codec::json::{Encoding, FromJson, ToJson};
use avrel::schema::Plan;
use avrel::tables::arrow::Export;
use avrel::tables::{Inference, Input, Layout, Load, Mapping, Options, Target};
use avrel::{DatumReader, DatumWriter, Reader, Record, Schema, Value, Writer};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn time<T>(name: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let start = Instant::now();
    let result = work().map_err(|error| format!("{name}: {error}"))?;
    println!("{name}\t{}", start.elapsed().as_secs_f64());
    Ok(result)
}

fn each<I: IntoIterator, T, E: Into<Box<dyn std::error::Error>>>(
    name: &str,
    items: I,
    work: impl FnMut(I::Item) -> std::result::Result<T, E>,
) -> Result<Vec<T>> {
    time(name, || items.into_iter().map(work).collect::<std::result::Result<_, _>>().map_err(Into::into))
}

fn main() -> Result {
    let schema = schemas()?;
    let (file, text) = (std::fs::read("data.avro")?, std::fs::read_to_string("data.jsonl")?);
    let values = files(&schema, &file)?;
    datums(&schema, &values, &text)?;
    tables(&schema, &file, &text)?;
    let client = Client::new(&std::env::args().nth(1).ok_or("name the registry")?)?;
    let serializer = time("Serializer::register", || Ok(Serializer::register(&client, "library", &schema)?))?;
    let (messages, deserializer) =
        (each("Serializer::write", &values, |it| serializer.write(it))?, Deserializer::new(&client));
    each("Deserializer::value", &messages, |it| deserializer.value(None, it).map(drop)).map(drop)
}

fn schemas() -> Result<Schema> {
    let (project, text) =
        (time("compile", || Ok(avrel::compile(["s"])?))?, std::fs::read_to_string("top.avsc")?);
    let types: Vec<Schema> = project.schemas().collect();
    time("codegen::generate", || {
        Ok(avrel::codegen::generate(&avrel::codegen::Language::Rust, &types, &[])?)
    })?;
    let (schema, same) = (time("Schema::parse", || Ok(Schema::parse(&text)?))?, Schema::parse(&text)?);
    time("Schema::to_string", || Ok(schema.to_string()))?;
    time("Schema::fingerprint", || Ok(schema.fingerprint()))?;
    time("Schema::eq", || Ok(schema == same))?;
    time("Plan::problems", || Ok(Plan::new(&schema, &same).problems()))?;
    Ok(schema)
}

fn files(schema: &Schema, file: &[u8]) -> Result<Vec<Value>> {
    time("Block::next_value", || {
        let mut reader = Reader::new(file)?;
        while let Some(mut block) = reader.next_block()? {
            while black_box(block.next_value()?).is_some() {}
        }
        Ok(())
    })?;
    let values = each("Reader::values", Reader::new(file)?.values(), |it| it)?;
    let mut writer = Writer::new(Vec::new(), schema)?;
    each("Writer::write", &values, |it| writer.write(it))?;
    each("Reader::deserialize", Reader::new(file)?.deserialize::<serde_json::Value>(), |it| it.map(drop))?;
    each("Record::builder", values.iter().filter_map(Value::as_record), |record| {
        record
            .fields()
            .fold(Record::builder(schema), |new, (name, it)| new.set(name, it.clone()))
            .build()
            .map(drop)
    })?;
    Ok(values)
}

fn datums(schema: &Schema, values: &[Value], text: &str) -> Result {
    let (writer, reader) = (DatumWriter::new(schema), DatumReader::new(schema));
    let datums = each("DatumWriter::write", values, |value| {
        let mut datum = Vec::new();
        writer.write(value, &mut datum).map(|()| datum)
    })?;
    each("DatumReader::view", &datums, |it| reader.view(it).map(drop))?;
    each("DatumReader::compare", &datums, |it| reader.compare(it, it))?;
    let (to_json, from_json) =
        (ToJson::new(&reader, Encoding::Plain), FromJson::new(schema, Encoding::Plain));
    each("ToJson::decode", &datums, |it| to_json.decode(it).map(drop))?;
    each("FromJson::encode", text.lines(), |it| from_json.encode(it).map(drop)).map(drop)
}

fn tables(schema: &Schema, file: &[u8], text: &str) -> Result {
    let json = || Input::JsonLines(Box::new(text.as_bytes()));
    time("Inference", || {
        let mut inference = Inference::new("Top");
        Ok(inference.add(json()).and_then(|()| inference.schema(None))?)
    })?;
    let mapping = Mapping::of(std::slice::from_ref(schema), "data");
    let layout = time("Layout::new", || Ok(Layout::new(&mapping, &Default::default())?))?;
    time("Load", || {
        let (mut target, options) = (Target::batches(|_, _| Ok(())), Options::default());
        let mut load = Load::begin(&mut target, &layout, &options)?;
        load.add(json(), |_| Ok(()))?;
        Ok(load.commit()?)
    })?;
    let input = Input::Avro(Box::new(Reader::new(Box::new(file) as _)?));
    time("Export::batches", || Ok(Export::new(schema).batches(input, |_| Ok(()))?)).map(drop)
}
