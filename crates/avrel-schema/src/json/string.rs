//! String literals of JSON, JSON5 and IDL, which differ only in their escapes.

use crate::source::{SourceId, Span};
use crate::{Code, Diagnostic};

/// Which escapes a string literal may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Escapes {
    /// Those of RFC 8259.
    Json,
    /// Also `\x41`, `\v`, `\0`, an escaped line break, and any other character standing for itself.
    Json5,
    /// Those of JSON, `\'` and octal ones.
    Idl,
}

/// Reads the literal whose opening quote is at `start`, and returns its text and its end.
///
/// Returns `None`, with a diagnostic, if the line ends before the literal does.
#[doc(hidden)]
pub fn parse_string(
    text: &str,
    start: usize,
    escapes: Escapes,
    source: SourceId,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<(String, usize)> {
    let bytes = text.as_bytes();
    let quote = bytes[start];
    let (mut at, mut out) = (start + 1, String::new());
    loop {
        let plain =
            bytes[at..].iter().take_while(|&&byte| byte != quote && byte != b'\\' && byte >= b' ').count();
        out.push_str(&text[at..at + plain]);
        at += plain;
        match bytes.get(at) {
            Some(&byte) if byte == quote => return Some((out, at + 1)),
            Some(b'\\') => {
                let (len, mistake) = unescape(&text[at + 1..], escapes, &mut out);
                let span = Span::new(source, at..at + 1 + len);
                diagnostics.extend(mistake.map(|mistake| mistake.at(span)));
                at += 1 + len;
            }
            None | Some(b'\n' | b'\r') => {
                diagnostics.push(
                    Diagnostic::error(Code::Syntax, "this string is not closed on its line")
                        .at(Span::new(source, start..at))
                        .help("add the closing quote, and write a line break inside a string as `\\n`"),
                );
                return None;
            }
            Some(&control) => {
                if escapes != Escapes::Json5 {
                    let span = Span::new(source, at..at + 1);
                    let escaped = if control == b'\t' { "\\t".into() } else { format!("\\u{control:04x}") };
                    diagnostics.push(
                        Diagnostic::error(Code::Syntax, "a string cannot hold a tab or control character")
                            .at(span)
                            .fix("write it as an escape", span, escaped),
                    );
                }
                out.push(control.into());
                at += 1;
            }
        }
    }
}

/// Decodes the escape whose backslash comes just before `rest`, and returns how much of `rest` it took.
fn unescape(rest: &str, escapes: Escapes, out: &mut String) -> (usize, Option<Diagnostic>) {
    let Some(first) = rest.chars().next() else { return (0, None) };
    let (character, len) = match (first, escapes) {
        ('"' | '\\' | '/', _) | ('\'', Escapes::Idl) => (first, 1),
        ('b', _) => ('\u{8}', 1),
        ('f', _) => ('\u{c}', 1),
        ('n', _) => ('\n', 1),
        ('r', _) => ('\r', 1),
        ('t', _) => ('\t', 1),
        ('u', _) if let Some(unit) = hex(rest, 4) => {
            let low = rest[5..]
                .strip_prefix('\\')
                .filter(|next| next.starts_with('u'))
                .and_then(|next| hex(next, 4));
            match char::decode_utf16([unit, low.unwrap_or(0)]).next() {
                Some(Ok(character)) => (character, if character.len_utf16() == 2 { 11 } else { 5 }),
                _ => {
                    out.push(char::REPLACEMENT_CHARACTER);
                    let mistake =
                        Diagnostic::error(Code::LoneSurrogate, "this escape is half of a character");
                    return (5, Some(mistake.help("write both halves of the pair, or the character itself")));
                }
            }
        }
        ('0'..='7', Escapes::Idl) => {
            let most = if first <= '3' { 3 } else { 2 };
            let len = rest.bytes().take(most).take_while(|digit| (b'0'..=b'7').contains(digit)).count();
            (rest.bytes().take(len).fold(0, |code, digit| code * 8 + (digit - b'0')).into(), len)
        }
        ('x', Escapes::Json5) if let Some(code) = hex(rest, 2) => ((code as u8).into(), 3),
        ('0', Escapes::Json5) => ('\0', 1),
        ('v', Escapes::Json5) => ('\u{b}', 1),
        ('\r', Escapes::Json5) if rest.starts_with("\r\n") => return (2, None),
        ('\n' | '\r' | '\u{2028}' | '\u{2029}', Escapes::Json5) => return (first.len_utf8(), None),
        (_, Escapes::Json5) if !matches!(first, 'u' | 'x' | '1'..='9') => (first, first.len_utf8()),
        _ => {
            let mistake = Diagnostic::error(Code::Syntax, "this is not a valid escape");
            return (
                0,
                Some(
                    mistake.help("write a backslash as `\\\\`, or a character as `\\u` and four hex digits"),
                ),
            );
        }
    };
    out.push(character);
    (len, None)
}

/// The number in the `len` hex digits that follow the first character.
fn hex(escape: &str, len: usize) -> Option<u16> {
    let digits =
        escape.get(1..=len).filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()))?;
    u16::from_str_radix(digits, 16).ok()
}
