//! Times avrel's library beside its Rust peers: `peers DIR DATASET [JOB...]`.
//!
//! Input and output are in memory, on one thread. Each line of output is a job, a contender and its best seconds.

mod generic;
mod json;
mod race;
mod typed;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

struct Dataset {
    name: String,
    avro: Vec<u8>,
    jsonl: String,
    schema_text: String,
    schema: avrel::Schema,
    evolved: avrel::Schema,
    jobs: Vec<String>,
}

fn main() -> Result<()> {
    let mut args = std::env::args().skip(1);
    let (folder, name) = args.next().zip(args.next()).ok_or("usage: peers DIR DATASET [JOB...]")?;
    let text = |ending: &str| std::fs::read_to_string(format!("{folder}/{name}.{ending}"));
    let data = Dataset {
        avro: std::fs::read(format!("{folder}/{name}.avro"))?,
        jsonl: text("jsonl")?,
        schema_text: text("avsc")?,
        schema: text("avsc")?.parse()?,
        evolved: text("v2.avsc")?.parse()?,
        jobs: args.collect(),
        name,
    };
    generic::run(&data)?;
    json::run(&data)?;
    typed::run(&data)
}
