//! Object container files.
//!
//! Damage is always an error, with the byte offset and the record number. The records before it
//! are still given.

mod blocks;
mod compression;
mod header;
mod reader;
mod records;
mod repair;
mod stored;
mod writer;

pub(crate) use blocks::{Blocks, RawBlock};
pub use compression::Codec;
pub(crate) use compression::Decompressor;
pub use header::{Header, MAGIC};
pub use reader::{Layout, Reader};
pub use records::Block;
pub(crate) use records::Records;
pub use repair::{Loss, Repaired, repair};
pub use stored::StoredBlock;
pub(crate) use writer::BlockBuilder;
pub use writer::Writer;
