//! Exact decimal numbers, between text and bytes. No value goes through a float.

use std::fmt::{self, NumBuffer};
use std::str::FromStr;

use avrel_schema::Limits;
use avrel_schema::limits::MAX_DECIMAL_DIGITS;
use num_bigint::BigInt;

use crate::binary::{Decoder, Encoder};
use crate::{Error, ErrorKind, Result};

/// An exact number: an integer of any size, and how many of its digits follow the point.
///
/// As in Java, 1.5 and 1.50 are different values.
///
/// ```
/// use avrel_codec::logical::Decimal;
///
/// let price: Decimal = "12.50".parse()?;
/// assert_eq!((price.unscaled(), price.scale()), (Some(1250), 2));
/// assert_eq!(Decimal::new(-5, 3).to_string(), "-0.005");
/// # Ok::<(), avrel_codec::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Decimal {
    unscaled: Unscaled,
    scale: i32,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Unscaled {
    Small(i64),
    /// Only for what does not fit in `Small`.
    Big(Box<BigInt>),
}

impl From<BigInt> for Unscaled {
    fn from(number: BigInt) -> Unscaled {
        i64::try_from(&number).map_or_else(|_| Unscaled::Big(Box::new(number)), Unscaled::Small)
    }
}

impl Decimal {
    /// The number `unscaled` × 10<sup>-scale</sup>.
    #[inline]
    pub fn new(unscaled: i128, scale: i32) -> Decimal {
        Decimal {
            unscaled: i64::try_from(unscaled).map_or_else(|_| BigInt::from(unscaled).into(), Unscaled::Small),
            scale,
        }
    }

    /// From the big-endian two's complement of the unscaled integer. No bytes mean zero.
    #[inline]
    pub fn from_bytes(bytes: &[u8], scale: i32) -> Result<Decimal> {
        if bytes.len() > 8 {
            return Self::from_many_bytes(bytes, scale);
        }
        let sign = bytes.first().map_or(0, |first| i64::from(first.cast_signed() >> 7));
        Ok(Decimal {
            unscaled: Unscaled::Small(bytes.iter().fold(sign, |sum, &byte| sum << 8 | i64::from(byte))),
            scale,
        })
    }

    /// The unscaled integer, if it fits.
    pub fn unscaled(&self) -> Option<i128> {
        match &self.unscaled {
            Unscaled::Small(number) => Some((*number).into()),
            Unscaled::Big(number) => i128::try_from(&**number).ok(),
        }
    }

    /// How many digits follow the point.
    pub fn scale(&self) -> i32 {
        self.scale
    }

    /// The nearest `f64`.
    pub fn to_f64(&self) -> f64 {
        self.to_string().parse().unwrap_or(f64::NAN)
    }

    /// Writes it as a `decimal` on `bytes`, or on a `fixed` of `size`. It fails rather than round.
    #[inline]
    pub fn encode(&self, precision: u32, scale: u32, size: Option<usize>, out: &mut Encoder) -> Result<()> {
        match self.unscaled {
            Unscaled::Small(number)
                if i64::from(self.scale) == i64::from(scale) && digit_count(number) <= precision =>
            {
                write_small(number, size, out)
            }
            _ => write_unscaled(&self.rescaled(precision, scale)?, size, out),
        }
    }

    /// Writes it as a `big-decimal`.
    pub fn encode_big(&self, out: &mut Encoder) -> Result<()> {
        out.sized(|out| {
            write_unscaled(&self.unscaled, None, out)?;
            out.int(self.scale);
            Ok(())
        })
    }

    /// From the bytes of a `big-decimal`.
    pub fn from_big_decimal(bytes: &[u8]) -> Result<Decimal> {
        let mut input = Decoder::new(bytes, &Limits::DEFAULT);
        match input.bytes().and_then(|unscaled| Ok((unscaled, input.int()?))) {
            Ok((unscaled, scale)) if input.rest().is_empty() => Decimal::from_bytes(unscaled, scale),
            _ => Err(Error::malformed("the bytes are not a big-decimal")),
        }
    }

    /// The value as an integer, if it is one.
    pub(crate) fn to_integer(&self) -> Option<i64> {
        if let Unscaled::Small(number) = self.rescaled(19, 0).ok()? { Some(number) } else { None }
    }

    /// Reads a number as JSON writes it. A leading `+` or zeros are allowed too.
    #[inline]
    pub(crate) fn parse(text: &[u8]) -> Result<Decimal> {
        let digits = text.strip_prefix(b"-").unwrap_or(text);
        let (mut number, mut point) = (0_i64, None);
        for (at, &byte) in digits.iter().enumerate() {
            match byte {
                b'0'..=b'9' if at < 18 => number = number * 10 + i64::from(byte - b'0'),
                b'.' if point.is_none() && at > 0 => point = Some(at + 1),
                _ => return Self::parse_long(text),
            }
        }
        if digits.is_empty() {
            return Self::parse_long(text);
        }
        let unscaled = Unscaled::Small(if digits.len() < text.len() { -number } else { number });
        Ok(Decimal { unscaled, scale: point.map_or(0, |point| (digits.len() - point) as i32) })
    }

    #[inline]
    pub(crate) fn write_text(&self, out: &mut Vec<u8>) {
        match &self.unscaled {
            Unscaled::Small(number) => {
                write_digits(number.format_into(&mut NumBuffer::new()), self.scale, out)
            }
            Unscaled::Big(number) => write_digits(&number.to_string(), self.scale, out),
        }
    }

    #[inline(never)]
    fn from_many_bytes(bytes: &[u8], scale: i32) -> Result<Decimal> {
        let number = BigInt::from_signed_bytes_be(bytes);
        if number.bits() as f64 * std::f64::consts::LOG10_2 > (MAX_DECIMAL_DIGITS + 1) as f64 {
            return Err(too_many_digits());
        }
        Ok(Decimal { unscaled: number.into(), scale })
    }

    #[inline(never)]
    fn parse_long(text: &[u8]) -> Result<Decimal> {
        let mantissa = text.iter().take_while(|byte| **byte | 0x20 != b'e');
        let digits =
            mantissa.skip_while(|byte| !(b'1'..=b'9').contains(byte)).filter(|it| it.is_ascii_digit());
        if text.len() > MAX_DECIMAL_DIGITS + 20 || digits.count() > MAX_DECIMAL_DIGITS {
            return Err(too_many_digits());
        }
        let parsed = std::str::from_utf8(text).ok().and_then(|text| {
            let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
            let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
            let is_digits = |part: &str| part.bytes().all(|digit| digit.is_ascii_digit());
            (is_digits(whole.strip_prefix(['-', '+']).unwrap_or(whole)) && is_digits(fraction))
                .then_some(())?;
            let scale = (fraction.len() as i64).checked_sub(exponent.parse().ok()?)?.try_into().ok()?;
            Some(Decimal { unscaled: [whole, fraction].concat().parse::<BigInt>().ok()?.into(), scale })
        });
        parsed.ok_or_else(|| super::not_a("decimal", text, "write digits and a point, as in 1234.50"))
    }

    #[inline(never)]
    fn rescaled(&self, precision: u32, scale: u32) -> Result<Unscaled> {
        let shift = i64::from(scale) - i64::from(self.scale);
        let number = match &self.unscaled {
            Unscaled::Small(0) => return Ok(Unscaled::Small(0)),
            &Unscaled::Small(number) => {
                let shifted = u32::try_from(shift)
                    .ok()
                    .and_then(|shift| number.checked_mul(10_i64.checked_pow(shift)?));
                match shifted.filter(|&shifted| digit_count(shifted) <= precision) {
                    Some(shifted) => return Ok(Unscaled::Small(shifted)),
                    None => BigInt::from(number),
                }
            }
            Unscaled::Big(number) => (**number).clone(),
        };
        let unfit = |why: &str| {
            Error::invalid(format!("{self} does not fit decimal({precision},{scale}): it has too many {why}"))
        };
        let digits = number.magnitude().to_string();
        if -shift > (digits.len() - digits.trim_end_matches('0').len()) as i64 {
            return Err(unfit("digits after the point"));
        }
        match digits.len() as i64 + shift {
            len if len > precision.into() => Err(unfit("digits")),
            len if len > MAX_DECIMAL_DIGITS as i64 => Err(too_many_digits()),
            _ => {
                let power = BigInt::from(10).pow(shift.unsigned_abs() as u32);
                Ok(if shift < 0 { number / power } else { number * power }.into())
            }
        }
    }
}

#[inline]
fn digit_count(number: i64) -> u32 {
    (number.unsigned_abs() | 1).ilog10() + 1
}

fn write_unscaled(unscaled: &Unscaled, size: Option<usize>, out: &mut Encoder) -> Result<()> {
    match unscaled {
        Unscaled::Small(number) => write_small(*number, size, out),
        Unscaled::Big(number) => write_bytes(&number.to_signed_bytes_be(), size, out),
    }
}

#[inline]
fn write_small(number: i64, size: Option<usize>, out: &mut Encoder) -> Result<()> {
    let spare = ((number ^ (number >> 63)).leading_zeros() as usize - 1) / 8;
    if size.is_some() {
        return write_bytes(&number.to_be_bytes()[spare..], size, out);
    }
    out.index(8 - spare);
    let end = out.out.len() + 8 - spare;
    out.fixed(&(number << (8 * spare)).to_be_bytes());
    out.out.truncate(end);
    Ok(())
}

/// A `fixed` is padded with the sign.
fn write_bytes(shortest: &[u8], size: Option<usize>, out: &mut Encoder) -> Result<()> {
    let Some(size) = size else {
        out.bytes(shortest);
        return Ok(());
    };
    let padding = size
        .checked_sub(shortest.len())
        .filter(|_| size <= MAX_DECIMAL_DIGITS)
        .ok_or_else(too_many_digits)?;
    out.out.extend(std::iter::repeat_n(if shortest[0] < 0x80 { 0 } else { 0xff }, padding));
    out.fixed(shortest);
    Ok(())
}

#[inline]
fn write_digits(signed: &str, scale: i32, out: &mut Vec<u8>) {
    let digits = signed.strip_prefix('-').unwrap_or(signed).as_bytes();
    match usize::try_from(scale) {
        Ok(0) => out.extend_from_slice(signed.as_bytes()),
        Ok(scale) if scale < digits.len() => {
            let (whole, fraction) = signed.as_bytes().split_at(signed.len() - scale);
            out.extend(whole.iter().chain(b".").chain(fraction));
        }
        Ok(scale) if scale < digits.len() + 100 => {
            out.extend_from_slice(if digits.len() < signed.len() { b"-0." } else { b"0." });
            out.extend(std::iter::repeat_n(b'0', scale - digits.len()));
            out.extend_from_slice(digits);
        }
        // An exponent keeps a negative scale, and keeps a huge one short.
        _ => out.extend_from_slice(format!("{signed}e{}", -i64::from(scale)).as_bytes()),
    }
}

#[cold]
fn too_many_digits() -> Error {
    Error::new(ErrorKind::Limit, format!("a decimal has more than the limit of {MAX_DECIMAL_DIGITS} digits"))
}

impl Default for Decimal {
    fn default() -> Self {
        Decimal::new(0, 0)
    }
}

impl FromStr for Decimal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Decimal> {
        Decimal::parse(text.as_bytes())
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        self.write_text(&mut text);
        f.write_str(&String::from_utf8_lossy(&text))
    }
}

impl fmt::Debug for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
