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
            Some((whole, scale)) if whole + scale <= DOUBLE_DIGITS => {
                (self.whole_digits, self.scale) = (self.whole_digits.max(whole), self.scale.max(scale));
                self.has_fraction |= scale > 0;
            }
            _ => *self = self.with_long_one(number.text()),
        }
    }

    /// Takes the numbers that an array starts with, and returns how many there were.
    #[inline(always)]
    pub(super) fn add_run(&mut self, input: &mut Scanner) -> usize {
        let (mut seen, mut ahead, mut count) = (*self, input.clone(), 0);
        while let Some(number) = ahead.number() {
            seen.add(&number);
            (*input, count) = (ahead.clone(), count + 1);
            if !ahead.eat_word(b",") {
                break;
            }
        }
        *self = seen;
        count
    }

    #[inline(never)]
    fn with_long_one(mut self, text: &[u8]) -> Numbers {
        let Some(number) = Scanner::new(std::str::from_utf8(text).unwrap_or_default()).number() else {
            return self;
        };
        let (mantissa, exponent) = split(number.text());
        let fraction =
            mantissa.iter().position(|&byte| byte == b'.').map_or(0, |point| mantissa.len() - point - 1)
                as i64;
        let whole = mantissa.iter().filter(|byte| byte.is_ascii_digit()).count() as i64 - fraction;
        let exponent =
            std::str::from_utf8(exponent).ok().and_then(|text| text.parse::<i32>().ok()).map_or(0, i64::from);
        let clamp = |digits: i64| digits.clamp(0, 1 << 20) as u32;
        self.whole_digits = self.whole_digits.max(clamp(whole + exponent)).max(1);
        self.scale = self.scale.max(clamp(fraction - exponent));
        self.has_fraction |= !number.is_integer();
        self.exceeds_long |= number.is_integer() && number.to_i64().is_none();
        self.exceeds_double = self.exceeds_double
            || number.to_f64().is_none_or(|nearest| {
                !significant(split(zmij::Buffer::new().format_finite(nearest).as_bytes()).0)
                    .eq(significant(mantissa))
            });
        self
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

fn split(text: &[u8]) -> (&[u8], &[u8]) {
    text.iter().position(|byte| byte | 0x20 == b'e').map_or((text, &[]), |at| (&text[..at], &text[at + 1..]))
}

/// The digits from the first to the last that is not zero.
fn significant(mantissa: &[u8]) -> impl Iterator<Item = &u8> {
    let is_significant = |byte: &u8| (b'1'..=b'9').contains(byte);
    let (start, end) = (mantissa.iter().position(is_significant), mantissa.iter().rposition(is_significant));
    start.zip(end).map_or(&[][..], |(start, end)| &mantissa[start..=end]).iter().filter(|&&byte| byte != b'.')
}
