//! Any bytes are read as a file or refused, and what repair saves of them is readable.
#![no_main]

use avrel::Reader;
use avrel::codec::container::repair;
use avrel::codec::convert::{Conversion, Format};
use avrel::codec::json::Encoding;
use avrel::schema::Limits;

const LIMITS: Limits = Limits { max_block_bytes: 1 << 20, max_depth: 100, max_empty_items: 1_000 };

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(reader) = Reader::with_limits(bytes, LIMITS) else { return };
    _ = Conversion::new(std::io::sink(), Format::json_lines(Encoding::Plain)).add_container(reader);
    let mut saved = Vec::new();
    if let Ok(repaired) = repair(std::io::Cursor::new(bytes), &mut saved, LIMITS) {
        // The schema is printed anew, and may be longer than it was.
        let reader =
            Reader::with_limits(saved.as_slice(), Limits { max_block_bytes: 16 << 20, ..LIMITS }).unwrap();
        assert_eq!(reader.values().map(Result::unwrap).count() as u64, repaired.records);
    }
});
