//! Warns of a default that fits the underlying type, but not the logical one. Java accepts these.

use crate::default::code_points;
use crate::json::Json;
use crate::{Code, Diagnostic, Kind, Logical};

const BYTES_NOT_DIGITS: &str = "the default is bytes, not digits";

pub(crate) fn warning(logical: Logical, kind: &Kind, json: &Json) -> Option<Diagnostic> {
    let invalid = || format!("this default is not a valid `{logical}`");
    let (message, help) = match logical {
        Logical::Decimal { precision, scale } => {
            let text = json.as_str()?;
            let bytes = code_points(text)?;
            let unscaled = unscaled(&bytes);
            let message = match unscaled {
                _ if bytes.is_empty() => invalid(),
                Ok(number) if number.unsigned_abs().checked_ilog10().unwrap_or(0) >= precision => {
                    format!("{}: it means {}", invalid(), with_point(number, scale))
                }
                Err(least_digits) if least_digits > precision => invalid(),
                Ok(number) if looks_like_number(text) => {
                    format!("this default means {}, not {text}", with_point(number, scale))
                }
                _ => return None,
            };
            let zero = if matches!(kind, Kind::Bytes) { r#""\u0000""# } else { r"\u0000 for each byte" };
            (message, format!("{BYTES_NOT_DIGITS}: the unscaled integer, big-endian; zero is {zero}"))
        }
        Logical::BigDecimal if !is_big_decimal(&code_points(json.as_str()?)?) => (
            invalid(),
            format!(
                r#"{BYTES_NOT_DIGITS}: a length, the unscaled integer and the scale; zero is "\u0002\u0000\u0000""#
            ),
        ),
        Logical::Uuid if matches!(kind, Kind::String) && !is_uuid(json.as_str()?) => {
            (invalid(), r#"write one such as "00000000-0000-0000-0000-000000000000", or allow null"#.into())
        }
        Logical::Time(unit) if !(0..86_400 * unit.per_second()).contains(&json.as_i64()?) => {
            (invalid(), format!("a time of day is from 0 to {}", 86_400 * unit.per_second() - 1))
        }
        _ => return None,
    };
    Some(Diagnostic::warning(Code::InvalidDefault, message).at(json.span).help(help))
}

/// The two's complement integer, or how many digits it has at least if it is too large.
fn unscaled(bytes: &[u8]) -> Result<i128, u32> {
    let sign = bytes.first().map_or(0, |first| first.cast_signed() >> 7);
    let significant = bytes.iter().skip_while(|byte| byte.cast_signed() == sign);
    (significant.clone())
        .try_fold(i128::from(sign), |sum, &byte| Some(sum.checked_mul(256)? | i128::from(byte)))
        .ok_or_else(|| (8.0 * (significant.count() - 1) as f64 * std::f64::consts::LOG10_2) as u32 + 1)
}

fn with_point(unscaled: i128, scale: u32) -> String {
    match (10_u128.checked_pow(scale), unscaled.unsigned_abs()) {
        (Some(1), _) => unscaled.to_string(),
        (Some(unit), digits) => {
            let sign = if unscaled < 0 { "-" } else { "" };
            format!("{sign}{}.{:02$}", digits / unit, digits % unit, scale as usize)
        }
        (None, _) => format!("{unscaled}e-{scale}"),
    }
}

/// Other digits with no point may well be meant as bytes.
fn looks_like_number(text: &str) -> bool {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|digit| digit.is_ascii_digit());
    let parts = text.strip_prefix('-').unwrap_or(text).split_once('.');
    text == "0" || parts.is_some_and(|(whole, fraction)| is_digits(whole) && is_digits(fraction))
}

fn is_big_decimal(bytes: &[u8]) -> bool {
    let scale = split_int(bytes).and_then(|(len, rest)| rest.get(usize::try_from(len).ok()?..));
    scale.and_then(split_int).is_some_and(|(_, rest)| rest.is_empty())
}

fn split_int(bytes: &[u8]) -> Option<(i64, &[u8])> {
    let (digits, rest) = bytes.split_at(1 + bytes.iter().take(5).position(|&byte| byte < 0x80)?);
    let raw = digits.iter().rfold(0, |sum, &byte| sum << 7 | i64::from(byte & 0x7f));
    Some(((raw >> 1) ^ -(raw & 1), rest))
}

fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}
