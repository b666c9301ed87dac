//! The six codecs. Their contexts are kept from block to block, and no output may pass the limit.

use std::fmt;
use std::io::{Read, Write};
use std::str::FromStr;

use flate2::{FlushCompress, FlushDecompress, Status};

use crate::{Error, Result};

/// How the blocks of a file are compressed. The last three need the Cargo features of their names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Codec {
    #[default]
    Null,
    Deflate,
    Snappy,
    Zstandard,
    Bzip2,
    Xz,
}

impl Codec {
    /// Every codec.
    pub const ALL: [Codec; 6] =
        [Codec::Null, Codec::Deflate, Codec::Snappy, Codec::Zstandard, Codec::Bzip2, Codec::Xz];

    /// The name in the specification.
    pub fn name(self) -> &'static str {
        match self {
            Codec::Null => "null",
            Codec::Deflate => "deflate",
            Codec::Snappy => "snappy",
            Codec::Zstandard => "zstandard",
            Codec::Bzip2 => "bzip2",
            Codec::Xz => "xz",
        }
    }

    /// The compression levels that it takes, if any.
    pub fn levels(self) -> Option<std::ops::RangeInclusive<u32>> {
        match self {
            Codec::Null | Codec::Snappy => None,
            Codec::Deflate | Codec::Bzip2 | Codec::Xz => Some(1..=9),
            Codec::Zstandard => Some(1..=22),
        }
    }
}

impl FromStr for Codec {
    type Err = Error;

    fn from_str(name: &str) -> Result<Codec> {
        Codec::ALL.into_iter().find(|codec| codec.name() == name).ok_or_else(|| {
            let name = avrel_schema::diagnostic::abridge(name);
            Error::malformed(format!(
                "{name:?} is not a codec; they are {}",
                Codec::ALL.map(Codec::name).join(", ")
            ))
        })
    }
}

impl fmt::Display for Codec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Default)]
pub(crate) struct Decompressor {
    out: Vec<u8>,
    deflate: Option<flate2::Decompress>,
    #[cfg(feature = "zstandard")]
    zstandard: Option<zstd::zstd_safe::DCtx<'static>>,
}

impl Decompressor {
    /// The plain bytes of a block: `data` itself, or what [`plain`](Self::plain) then holds.
    pub(crate) fn run<'a>(&'a mut self, codec: Codec, data: &'a [u8], limit: usize) -> Result<&'a [u8]> {
        match codec {
            Codec::Null => return Ok(data),
            Codec::Deflate => self.inflate(data, limit),
            Codec::Snappy => self.unsnap(data, limit),
            #[cfg(feature = "zstandard")]
            Codec::Zstandard => self.unzstd(data, limit),
            #[cfg(feature = "bzip2")]
            Codec::Bzip2 => read_up_to(bzip2::bufread::MultiBzDecoder::new(data), limit, &mut self.out),
            #[cfg(feature = "xz")]
            Codec::Xz => {
                // The header states a dictionary size, which must not be taken on its word either.
                let stream = liblzma::stream::Stream::new_stream_decoder((limit as u64).max(80 << 20), 0)
                    .map_err(corrupt)?;
                read_up_to(liblzma::bufread::XzDecoder::new_stream(data, stream), limit, &mut self.out)
            }
            #[allow(unreachable_patterns)]
            _ => Err(not_built(codec)),
        }?;
        if self.out.len() > limit { Err(bomb(limit)) } else { Ok(&self.out) }
    }

    pub(crate) fn plain<'a>(&'a self, codec: Codec, data: &'a [u8]) -> &'a [u8] {
        if codec == Codec::Null { data } else { &self.out }
    }

    /// Bytes after the end of the stream are allowed, since Python leaves a part of zlib's checksum there.
    fn inflate(&mut self, data: &[u8], limit: usize) -> Result<()> {
        let inflater = self.deflate.get_or_insert_with(|| flate2::Decompress::new(false));
        inflater.reset(false);
        self.out.clear();
        while self.out.len() <= limit {
            self.out
                .reserve_exact((self.out.len().max(2 * data.len()) + 1024).min(limit + 1 - self.out.len()));
            let rest = &data[inflater.total_in() as usize..];
            match inflater.decompress_vec(rest, &mut self.out, FlushDecompress::None).map_err(corrupt)? {
                Status::StreamEnd => break,
                _ if self.out.len() < self.out.capacity() => return Err(corrupt("the stream ends early")),
                _ => {}
            }
        }
        Ok(())
    }

    fn unsnap(&mut self, data: &[u8], limit: usize) -> Result<()> {
        let (data, checksum) = data.split_last_chunk().ok_or_else(|| corrupt("its checksum is missing"))?;
        match snap::raw::decompress_len(data).map_err(corrupt)? {
            len if len > limit => return Err(bomb(limit)),
            // Snappy's longest copy gives 64 bytes for 3.
            len if len / 22 > data.len() => return Err(corrupt("it claims more bytes than it can hold")),
            len => self.out.resize(len, 0),
        }
        snap::raw::Decoder::new().decompress(data, &mut self.out).map_err(corrupt)?;
        if crc32fast::hash(&self.out) == u32::from_be_bytes(*checksum) {
            Ok(())
        } else {
            Err(corrupt("its checksum is wrong"))
        }
    }

    #[cfg(feature = "zstandard")]
    fn unzstd(&mut self, data: &[u8], limit: usize) -> Result<()> {
        let context = self.zstandard.get_or_insert_with(zstd::zstd_safe::DCtx::create);
        self.out.clear();
        self.out.reserve(256 << 10);
        // One call is fastest, and works whenever the block fits in the room that is there already.
        if context.decompress(&mut self.out, data).is_ok() {
            return Ok(());
        }
        _ = context.reset(zstd::zstd_safe::ResetDirective::SessionOnly);
        read_up_to(zstd::stream::read::Decoder::with_context(data, context), limit, &mut self.out)
    }
}

#[allow(dead_code)]
fn read_up_to(stream: impl Read, limit: usize, out: &mut Vec<u8>) -> Result<()> {
    out.clear();
    stream.take(limit as u64 + 1).read_to_end(out).map(drop).map_err(corrupt)
}

pub(crate) struct Compressor {
    pub codec: Codec,
    level: Option<u32>,
    out: Vec<u8>,
    deflate: Option<flate2::Compress>,
    snappy: Option<Box<snap::raw::Encoder>>,
    #[cfg(feature = "zstandard")]
    zstandard: Option<zstd::bulk::Compressor<'static>>,
}

impl Compressor {
    pub(crate) fn new(codec: Codec, level: Option<u32>) -> Compressor {
        Compressor {
            codec,
            level: level
                .zip(codec.levels())
                .map(|(level, levels)| level.clamp(*levels.start(), *levels.end())),
            out: Vec::new(),
            deflate: None,
            snappy: None,
            #[cfg(feature = "zstandard")]
            zstandard: None,
        }
    }

    /// The default levels are Java's.
    pub(crate) fn run<'a>(&'a mut self, data: &'a [u8]) -> Result<&'a [u8]> {
        self.out.clear();
        match self.codec {
            Codec::Null => return Ok(data),
            Codec::Deflate => {
                let level = flate2::Compression::new(self.level.unwrap_or(6));
                let deflater = self.deflate.get_or_insert_with(|| flate2::Compress::new(level, false));
                deflater.reset();
                loop {
                    self.out.reserve(data.len() / 2 + 1024);
                    let rest = &data[deflater.total_in() as usize..];
                    if deflater
                        .compress_vec(rest, &mut self.out, FlushCompress::Finish)
                        .map_err(Error::invalid)?
                        == Status::StreamEnd
                    {
                        break;
                    }
                }
            }
            Codec::Snappy => {
                self.out.resize(snap::raw::max_compress_len(data.len()), 0);
                let encoder = self.snappy.get_or_insert_with(|| Box::new(snap::raw::Encoder::new()));
                let len = encoder.compress(data, &mut self.out).map_err(Error::invalid)?;
                self.out.truncate(len);
                self.out.write_all(&crc32fast::hash(data).to_be_bytes())?;
            }
            #[cfg(feature = "zstandard")]
            Codec::Zstandard => {
                if self.zstandard.is_none() {
                    let compressor = self
                        .zstandard
                        .insert(zstd::bulk::Compressor::new(self.level.unwrap_or(3).cast_signed())?);
                    // Without it, damage inside a block can decode to wrong values.
                    compressor.include_checksum(true)?;
                }
                self.out.reserve(zstd::zstd_safe::compress_bound(data.len()));
                self.zstandard
                    .iter_mut()
                    .try_for_each(|it| it.compress_to_buffer(data, &mut self.out).map(drop))?;
            }
            #[cfg(feature = "bzip2")]
            Codec::Bzip2 => {
                // The level is the window in 100 kB, and one larger than the block only costs memory.
                let level = self.level.unwrap_or(9).min(data.len() as u32 / 99_000 + 1);
                bzip2::bufread::BzEncoder::new(data, bzip2::Compression::new(level))
                    .read_to_end(&mut self.out)?;
            }
            #[cfg(feature = "xz")]
            Codec::Xz => {
                _ = liblzma::bufread::XzEncoder::new_stream(
                    data,
                    xz_stream(self.level.unwrap_or(6), data.len())?,
                )
                .read_to_end(&mut self.out)?
            }
            #[allow(unreachable_patterns)]
            codec => return Err(not_built(codec)),
        }
        Ok(&self.out)
    }
}

/// The preset's own dictionary would take about 90 MB to compress a block of 64 kB.
#[cfg(feature = "xz")]
fn xz_stream(level: u32, len: usize) -> std::io::Result<liblzma::stream::Stream> {
    use liblzma::stream::{Check, Filters, LzmaOptions, Stream};
    let mut options = LzmaOptions::new_preset(level)?;
    options.dict_size(len.clamp(4 << 10, 8 << 20) as u32);
    Ok(Stream::new_stream_encoder(Filters::new().lzma2(&options), Check::Crc64)?)
}

#[cold]
fn corrupt(reason: impl fmt::Display) -> Error {
    Error::malformed(format!("the block cannot be decompressed: {reason}"))
}

#[cold]
fn bomb(limit: usize) -> Error {
    Error::too_large("the decompressed block", limit)
}

#[cold]
fn not_built(codec: Codec) -> Error {
    Error::new(
        crate::ErrorKind::Io(std::io::ErrorKind::Unsupported),
        format!("this build lacks the Cargo feature `{codec}`"),
    )
}
