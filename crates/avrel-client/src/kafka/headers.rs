//! Headers and other bytes as JSON: a string if they are UTF-8, and otherwise `{"base64": ...}`.

use avrel_codec::json::tokens::Scanner;
use avrel_codec::{Error, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

pub(super) type Header = (String, Option<Vec<u8>>);

pub(super) fn write_bytes(bytes: Option<&[u8]>, out: &mut Vec<u8>) {
    match bytes.map(|bytes| std::str::from_utf8(bytes).map_err(|_| bytes)).transpose() {
        Ok(text) => _ = serde_json::to_writer(out, &text),
        Err(bytes) => out.extend(format!(r#"{{"base64":"{}"}}"#, BASE64_STANDARD.encode(bytes)).bytes()),
    }
}

/// Any other value stands for its own JSON text.
pub(super) fn read_bytes(input: &mut Scanner, max_depth: u32) -> Result<Option<Vec<u8>>> {
    let (first, start) = (input.peek(), input.clone());
    if first == b'"' {
        return Ok(Some(input.string()?.into_owned()));
    }
    input.skip(max_depth)?;
    if let (b'{', Ok([Some(mut encoded)])) = (first, start.clone().members(["base64"], max_depth)) {
        return BASE64_STANDARD
            .decode(encoded.text()?)
            .map(Some)
            .map_err(|error| Error::invalid(error).in_field("base64"));
    }
    Ok((first != b'n').then(|| start.rest()[..start.rest().len() - input.rest().len()].to_vec()))
}

/// An object, in which a name that is repeated has a list.
pub(super) fn write<'h>(headers: impl Iterator<Item = (&'h str, Option<&'h [u8]>)>, out: &mut Vec<u8>) {
    let mut headers: Vec<_> = headers.collect();
    headers.sort_by_key(|(name, _)| *name);
    out.push(b'{');
    for (at, named) in headers.chunk_by(|a, b| a.0 == b.0).enumerate() {
        out.extend((at > 0).then_some(b','));
        write_bytes(Some(named[0].0.as_bytes()), out);
        out.push(b':');
        for (at, (_, value)) in named.iter().enumerate() {
            out.extend((named.len() > 1).then_some(if at == 0 { b'[' } else { b',' }));
            write_bytes(*value, out);
        }
        out.extend((named.len() > 1).then_some(b']'));
    }
    out.push(b'}');
}

pub(super) fn read(input: &mut Scanner, max_depth: u32, headers: &mut Vec<Header>) -> Result<()> {
    if input.eat_word(b"null") {
        return Ok(());
    }
    if !input.eat(b'{') {
        return Err(input.mismatch("an object"));
    }
    for count in 0.. {
        if !input.has_next(b'}', count)? {
            break;
        }
        let name = String::from_utf8_lossy(&input.key()?).into_owned();
        let (is_list, mut values) = (input.eat(b'['), 0);
        while if is_list { input.has_next(b']', values)? } else { values == 0 } {
            headers.push((name.clone(), read_bytes(input, max_depth)?));
            values += 1;
        }
    }
    Ok(())
}
