//! IDL's number literals, which are Java's.

use avrel_schema::json::Value;

pub(super) fn parse(written: &str) -> Option<Value> {
    let negative = written.starts_with('-');
    let unsigned = written.strip_prefix(['-', '+']).unwrap_or(written).to_ascii_lowercase();
    let integer = unsigned.strip_suffix('l').unwrap_or(&unsigned);
    if let Some(digits) = integer.strip_prefix("0x") {
        let sign = if negative { -1.0 } else { 1.0 };
        return Value::integer(negative, digits, 16)
            .or_else(|| Some(Value::float(sign * hex_float(digits)?)));
    }
    if integer.bytes().all(|digit| digit.is_ascii_digit()) {
        return Value::integer(negative, integer, if integer.starts_with('0') { 8 } else { 10 });
    }
    written.strip_suffix(['f', 'F', 'd', 'D']).unwrap_or(written).parse().ok().map(Value::float)
}

/// Reads what follows `0x` in a literal such as `0x1.8p1`.
fn hex_float(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once('p')?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = u128::from_str_radix(&[whole, fraction].concat(), 16).ok()?;
    let exponent: f64 = exponent.strip_suffix(['f', 'd']).unwrap_or(exponent).parse::<i32>().ok()?.into();
    Some(digits as f64 / (4.0 * fraction.len() as f64).exp2() * exponent.exp2())
}
