//! Which type holds some numbers exactly.

use avrel_codec::Result;
use avrel_codec::json::tokens::{Number, Scanner};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Numbers {
    /// The most digits before and after the point.
    pub whole_digits: u32,
    pub scale: u32,
    /// Whether any has a point or an exponent.
    pub has_fraction: bool,
    /// Whether any is NaN or infinite.
    pub has_word: bool,
    pub exceeds_long: bool,
    /// Whether the nearest `double` of any would print as another number.
    pub exceeds_double: bool,
}

/// A `double` keeps any number of this many digits.
const DOUBLE_DIGITS: u32 = 15;

impl Numbers {
    pub(super) fn has_any(&self) -> bool {
        self.whole_digits > 0 || self.has_word
    }

    pub(super) fn fits_long(&self) -> bool {
        !(self.has_fraction || self.has_word || self.exceeds_long)
    }

    #[inline(always)]
    pub(super) fn add(&mut self, number: &Number) {
        match number.digits() {
            Some((whole, scale)) if whole + scale <= DOUBLE_DIGITS => self.add_short(whole, scale),
            _ => self.add_long(number.text()),
        }
    }

    #[inline(always)]
    fn add_short(&mut self, whole: u32, scale: u32) {
        (self.whole_digits, self.scale) = (self.whole_digits.max(whole), self.scale.max(scale));
        self.has_fraction |= scale > 0;
    }

    /// Takes the numbers that follow one in an array, and returns how many there were.
    #[inline(never)]
    pub(super) fn add_more(&mut self, input: &mut Scanner) -> usize {
        let (mut whole_digits, mut scale) = (0, 0);
        let count = input.more_numbers(|number| {
            let (whole, after) = number.digits().filter(|(whole, after)| whole + after <= DOUBLE_DIGITS)?;
            (whole_digits, scale) = (whole_digits.max(whole), scale.max(after));
            Some(())
        });
        self.add_short(whole_digits, scale);
        count
    }

    /// It takes the text, so that the usual path need not work out the value.
    #[inline(never)]
    fn add_long(&mut self, text: &[u8]) {
        let Some(number) = Number::read(text) else { return };
        let (whole, scale) = number.digits().unwrap_or_else(|| shifted_digits(text));
        self.add_short(whole, scale);
        self.has_fraction |= !number.is_integer();
        self.exceeds_long |= number.is_integer() && number.to_i64().is_none();
        self.exceeds_double = self.exceeds_double || !fits_double(&number);
    }

    /// Python writes NaN and the infinities without quotes.
    #[cold]
    pub(super) fn add_word(&mut self, input: &mut Scanner) -> Result<()> {
        self.has_word = true;
        if ["NaN", "Infinity", "-Infinity"].iter().any(|word| input.eat_word(word.as_bytes())) {
            Ok(())
        } else {
            Err(input.syntax("a value"))
        }
    }

    pub(super) fn merge(&mut self, other: Numbers) {
        *self = Numbers {
            whole_digits: self.whole_digits.max(other.whole_digits),
            scale: self.scale.max(other.scale),
            has_fraction: self.has_fraction | other.has_fraction,
            has_word: self.has_word | other.has_word,
            exceeds_long: self.exceeds_long | other.exceeds_long,
            exceeds_double: self.exceeds_double | other.exceeds_double,
        };
    }
}

/// How many digits come before and after the point, once the exponent is applied.
fn shifted_digits(text: &[u8]) -> (u32, u32) {
    let (mantissa, exponent) = split(text);
    let fraction =
        mantissa.iter().position(|&byte| byte == b'.').map_or(0, |point| mantissa.len() - point - 1) as i64;
    let whole = mantissa.iter().filter(|byte| byte.is_ascii_digit()).count() as i64 - fraction;
    let exponent =
        std::str::from_utf8(exponent).ok().and_then(|text| text.parse::<i32>().ok()).map_or(0, i64::from);
    let clamp = |digits: i64| digits.clamp(0, 1 << 20) as u32;
    (clamp(whole + exponent).max(1), clamp(fraction - exponent))
}

/// Whether the nearest `double` prints as the same number.
fn fits_double(number: &Number) -> bool {
    number.to_i64().is_some_and(|it| it.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS)
        || number.to_f64().is_some_and(|nearest| {
            let mut buffer = zmij::Buffer::new();
            let printed = buffer.format_finite(nearest).as_bytes();
            printed == number.text() || significant(split(printed).0).eq(significant(split(number.text()).0))
        })
}

fn split(text: &[u8]) -> (&[u8], &[u8]) {
    text.iter().position(|byte| byte | 0x20 == b'e').map_or((text, &[]), |at| (&text[..at], &text[at + 1..]))
}

/// The digits from the first to the last that is not zero.
fn significant(mantissa: &[u8]) -> impl Iterator<Item = &u8> {
    let is_significant = |byte: &u8| (b'1'..=b'9').contains(byte);
    let (start, end) = (mantissa.iter().position(is_significant), mantissa.iter().rposition(is_significant));
    start.zip(end).map_or(&[][..], |(start, end)| &mantissa[start..=end]).iter().filter(|&&byte| byte != b'.')
}
