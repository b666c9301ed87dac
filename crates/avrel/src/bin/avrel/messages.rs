//! Single messages on standard input and output, as bytes in a row or as lines of hex.

use std::io::{self, BufRead, BufReader, Read, Write};

use avrel::Error;
use avrel::codec::{ErrorKind, Result};
use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Framing {
    /// The bare datum
    Raw,
    /// c3 01 and the schema's fingerprint first
    Single,
    /// 00 and a registry's schema id first
    Confluent,
}

#[derive(clap::Args)]
pub struct MessageArgs {
    /// What comes before each datum
    #[arg(long, value_enum, default_value = "raw")]
    pub framing: Framing,
    /// Each message is one line of hex; an empty line is a message of no bytes
    #[arg(long)]
    pub hex: bool,
}

impl MessageArgs {
    pub fn write(&self, parts: [&[u8]; 2], out: &mut Vec<u8>) {
        for part in parts {
            if self.hex {
                out.extend(
                    part.iter()
                        .flat_map(|byte| [byte >> 4, byte & 15])
                        .map(|digit| b"0123456789abcdef"[usize::from(digit)]),
                );
            } else {
                out.extend_from_slice(part);
            }
        }
        out.extend(self.hex.then_some(b'\n'));
    }

    /// Hands each message of standard input to `read`, and prints what that appends.
    ///
    /// `read` gets the bytes from the start of a message on, and whether nothing follows them. It
    /// returns how many it took, or a truncation error to ask for more.
    pub fn read_all(
        &self,
        max_bytes: usize,
        mut read: impl FnMut(&[u8], bool, &mut Vec<u8>) -> Result<usize>,
    ) -> Result<()> {
        let (mut input, mut out) = (BufReader::with_capacity(256 << 10, io::stdin().lock()), Vec::new());
        let result = if self.hex {
            lines(&mut input, max_bytes, &mut read, &mut out)
        } else {
            in_a_row(&mut input, max_bytes, &mut read, &mut out)
        };
        send(&mut out)?;
        result.map_err(|error| error.in_file("standard input"))
    }
}

pub fn send(out: &mut Vec<u8>) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    let sent = stdout.write_all(out).and_then(|()| stdout.flush());
    out.clear();
    sent
}

type ReadMessage<'r> = dyn FnMut(&[u8], bool, &mut Vec<u8>) -> Result<usize> + 'r;

fn lines(
    input: &mut BufReader<impl Read>,
    max_bytes: usize,
    read: &mut ReadMessage,
    out: &mut Vec<u8>,
) -> Result<()> {
    let (mut line, mut message) = (Vec::new(), Vec::new());
    for number in 1.. {
        line.clear();
        if input.buffer().is_empty() || out.len() > 256 << 10 {
            send(out)?;
        }
        if input.by_ref().take(3 * max_bytes as u64 + 8).read_until(b'\n', &mut line)? == 0 {
            break;
        }
        let start = out.len();
        let taken = from_hex(&line, max_bytes, &mut message).and_then(|()| read(&message, true, out));
        let left = message.len() - taken.map_err(|error| error.in_record(number))?;
        if left > 0 {
            out.truncate(start);
            let message = format!("{left} bytes are left after the datum; is this the schema that wrote it?");
            return Err(Error::malformed(message).in_record(number));
        }
    }
    Ok(())
}

fn from_hex(line: &[u8], max_bytes: usize, bytes: &mut Vec<u8>) -> Result<()> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let mut digits =
        line.iter().filter(|byte| !byte.is_ascii_whitespace()).map(|&digit| char::from(digit).to_digit(16));
    bytes.clear();
    while let Some(high) = digits.next() {
        let (high, low) = high
            .zip(digits.next().flatten())
            .ok_or_else(|| Error::malformed("the line is not pairs of hex digits"))?;
        bytes.push((high << 4 | low) as u8);
    }
    if bytes.len() > max_bytes { Err(too_large()) } else { Ok(()) }
}

fn in_a_row(
    input: &mut impl BufRead,
    max_bytes: usize,
    read: &mut ReadMessage,
    out: &mut Vec<u8>,
) -> Result<()> {
    let (mut pending, mut offset, mut number) = (Vec::new(), 0, 1);
    loop {
        send(out)?;
        let has_ended = take_more(input, &mut pending)?;
        let mut start = 0;
        // With no input at all, a schema whose datum has no bytes still has one.
        while start < pending.len() || (has_ended && number == 1) {
            let place = |error: Error| {
                let within = error.offset().unwrap_or(0);
                error.in_record(number).at_offset(offset + start as u64 + within)
            };
            match read(&pending[start..], has_ended, out) {
                Ok(0) if !pending.is_empty() => {
                    return Err(place(Error::malformed(
                        "a datum of this schema has no bytes, but there is input",
                    )));
                }
                Ok(taken) => (start, number) = (start + taken, number + 1),
                Err(error) if error.kind() == ErrorKind::Truncated && (!has_ended || pending.is_empty()) => {
                    break;
                }
                Err(error) => return Err(place(error)),
            }
            if out.len() > 256 << 10 {
                send(out)?;
            }
        }
        pending.drain(..start);
        offset += start as u64;
        match pending.len() {
            _ if has_ended => return Ok(()),
            len if len > max_bytes => return Err(too_large().in_record(number).at_offset(offset)),
            _ => {}
        }
    }
}

/// Says whether the input has ended. A long message doubles each time, so that it is not tried too often.
fn take_more(input: &mut impl BufRead, pending: &mut Vec<u8>) -> io::Result<bool> {
    let wanted = if pending.len() > 1 << 20 { 2 * pending.len() } else { pending.len() + 1 };
    while pending.len() < wanted {
        let more = input.fill_buf()?;
        if more.is_empty() {
            return Ok(true);
        }
        pending.extend_from_slice(more);
        let len = more.len();
        input.consume(len);
    }
    Ok(false)
}

fn too_large() -> Error {
    Error::new(ErrorKind::Limit, "the message is larger than the limit (max-block-bytes)")
}
