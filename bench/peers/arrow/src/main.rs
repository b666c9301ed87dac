//! What a user of the Arrow crates would write: `arrow-peer IN.jsonl` infers, `arrow-peer IN.avro OUT` converts.

use std::fs::File;
use std::io::BufReader;

use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    let input = BufReader::with_capacity(1 << 20, File::open(args.next().ok_or("name the input")?)?);
    let Some(output) = args.next() else {
        println!("{}", arrow_json::reader::infer_json_schema(input, None)?.0);
        return Ok(());
    };
    let batches = arrow_avro::reader::ReaderBuilder::new().build(input)?;
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_dictionary_enabled(args.next().is_some_and(|word| word == "dictionary"));
    let mut writer = ArrowWriter::try_new(File::create(output)?, batches.schema(), Some(properties.build()))?;
    for batch in batches {
        writer.write(&batch?)?;
    }
    writer.close()?;
    Ok(())
}
