//! JSON's numbers.

use wide::u8x16;

const POWERS: [u64; 9] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

/// A number as it was written, with its value where that is quick to tell.
pub struct Number<'a> {
    pub(super) text: &'a [u8],
    /// The digits as an integer; meaningless if there are over 19.
    digits: u64,
    digit_count: usize,
    /// How many of the digits follow the point.
    scale: usize,
    has_exponent: bool,
}

impl<'a> Number<'a> {
    /// The number at the start of `bytes`. Most are short, and are read with no loop over their digits.
    #[inline(always)]
    pub fn read(bytes: &'a [u8]) -> Option<Number<'a>> {
        let Some(padded) = bytes.first_chunk::<33>() else { return Self::read_any(bytes) };
        let sign = usize::from(padded[0] == b'-');
        let window = &padded[sign..sign + 32];
        let others = !digit_bits(window.as_chunks().0[0]);
        let whole = (others.trailing_zeros() as usize).min(16);
        if (whole == 0) | ((window[0] == b'0') & (whole > 1)) {
            return None;
        }
        let (mut len, mut scale, mut digits) = (whole, 0, up_to_sixteen(window, whole));
        if window[whole] == b'.' {
            len = ((others & (others - 1)).trailing_zeros() as usize).min(17);
            scale = len - whole - 1;
            if !(1..=8).contains(&scale) || len >= 16 {
                return Self::read_any(bytes);
            }
            digits = digits * POWERS[scale] + up_to_eight(&window[whole + 1..], scale);
        }
        if (len >= 16) | (window[len] | 0x20 == b'e') {
            return Self::read_any(bytes);
        }
        Some(Number {
            text: &bytes[..sign + len],
            digits,
            digit_count: whole + scale,
            scale,
            has_exponent: false,
        })
    }

    /// Reads short numbers while each has a comma before it, and returns the rest and their count.
    ///
    /// One look at 64 bytes finds the ends of several, so that none waits for the one before it.
    #[inline(always)]
    pub(super) fn read_run(
        mut rest: &'a [u8],
        mut take: impl FnMut(Number<'a>) -> Option<()>,
    ) -> (&'a [u8], usize) {
        let mut count = 0;
        while let Some(block @ [b',', ..]) = rest.first_chunk::<80>() {
            let lanes = block[..64].as_chunks().0.iter().rev();
            let (mut others, mut end) =
                (!lanes.fold(0, |bits, lane| bits << 16 | u64::from(digit_bits(*lane))), 0);
            while block[end] == b',' {
                let (mut start, mut first) = (end + 1, end + 1);
                others &= others.wrapping_sub(1);
                if others >> end & 2 != 0 {
                    start += usize::from(block[start] == b' ');
                    first = start + usize::from(block[start] == b'-');
                    others &= (!1_u64).unbounded_shl(first as u32 - 1);
                }
                let point = others.trailing_zeros() as usize;
                let (whole, mut after, mut scale) = (point.wrapping_sub(first), point, 0);
                if block[point] == b'.' {
                    others &= others.wrapping_sub(1);
                    after = others.trailing_zeros() as usize;
                    scale = after.wrapping_sub(point + 1);
                    if !(1..=8).contains(&scale) {
                        break;
                    }
                }
                if after == 64 || !(1..=16).contains(&whole) || block[after] | 0x20 == b'e' {
                    break;
                }
                if (block[first] == b'0') & (whole > 1) {
                    break;
                }
                let mut digits = up_to_sixteen(&block[first..], whole);
                if scale > 0 {
                    digits = digits
                        .wrapping_mul(POWERS[scale])
                        .wrapping_add(up_to_eight(&block[point + 1..], scale));
                }
                let text = &block[start..after];
                if take(Number { text, digits, digit_count: whole + scale, scale, has_exponent: false })
                    .is_none()
                {
                    break;
                }
                (end, count) = (after, count + 1);
            }
            if end == 0 {
                break;
            }
            rest = &rest[end..];
        }
        (rest, count)
    }

    #[inline(always)]
    fn read_any(bytes: &'a [u8]) -> Option<Number<'a>> {
        let (unsigned, mut digits) = (bytes.strip_prefix(b"-").unwrap_or(bytes), 0);
        let mut rest = take_digits(unsigned, &mut digits);
        let whole = unsigned.len() - rest.len();
        if whole == 0 || (unsigned[0] == b'0' && whole > 1) {
            return None;
        }
        let mut scale = 0;
        if let [b'.', fraction @ ..] = rest {
            rest = take_digits(fraction, &mut digits);
            scale = Some(fraction.len() - rest.len()).filter(|&len| len > 0)?;
        }
        let has_exponent = matches!(rest, [b'e' | b'E', ..]);
        if has_exponent {
            let exponent = &rest[1 + usize::from(matches!(rest, [_, b'+' | b'-', ..]))..];
            rest = Some(take_digits(exponent, &mut 0)).filter(|rest| rest.len() < exponent.len())?;
        }
        Some(Number {
            text: &bytes[..bytes.len() - rest.len()],
            digits,
            digit_count: whole + scale,
            scale,
            has_exponent,
        })
    }

    /// As it was written.
    pub fn text(&self) -> &'a [u8] {
        self.text
    }

    /// How many digits come before and after the point, unless it has an exponent.
    #[inline(always)]
    pub fn digits(&self) -> Option<(u32, u32)> {
        (!self.has_exponent).then_some(((self.digit_count - self.scale) as u32, self.scale as u32))
    }

    /// Whether it has neither a point nor an exponent.
    #[inline(always)]
    pub fn is_integer(&self) -> bool {
        self.scale == 0 && !self.has_exponent
    }

    /// The value, if it is written as an integer and fits.
    #[inline(always)]
    pub fn to_i64(&self) -> Option<i64> {
        if !self.is_integer() || self.digit_count > 19 {
            return None;
        }
        if self.text[0] == b'-' {
            0_i64.checked_sub_unsigned(self.digits)
        } else {
            self.digits.try_into().ok()
        }
    }

    /// The nearest value, unless the number is out of range.
    #[inline(always)]
    pub fn to_f64(&self) -> Option<f64> {
        const POWERS: [f64; 19] = [
            1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17,
            1e18,
        ];
        if self.has_exponent || self.digit_count > 19 || self.digits > 1 << 53 {
            return self.parse().filter(|number: &f64| number.is_finite());
        }
        // Both sides are exact, so the one division rounds correctly.
        let magnitude = self.digits.cast_signed() as f64 / POWERS[self.scale];
        Some(if self.text[0] == b'-' { -magnitude } else { magnitude })
    }

    #[inline]
    pub(super) fn to_f32(&self) -> Option<f32> {
        // Going through a double would round twice, except where it is so much wider than both sides.
        if !self.has_exponent && self.digit_count <= 7 {
            return self.to_f64().map(|number| number as f32);
        }
        self.parse().filter(|number: &f32| number.is_finite())
    }

    /// Whether this integer is just its `nearest` value.
    #[inline]
    pub(super) fn is_exactly(&self, nearest: f64) -> bool {
        if self.digit_count > 19 {
            return format!("{nearest:.0}").as_bytes() == self.text;
        }
        nearest.abs() as u64 == self.digits
    }

    #[inline]
    fn parse<T: std::str::FromStr>(&self) -> Option<T> {
        crate::binary::text::leading_str(self.text, self.text.len())?.parse().ok()
    }
}

#[inline(always)]
fn digit_bits(lane: [u8; 16]) -> u32 {
    let values = u8x16::from_array(lane) ^ u8x16::splat(b'0');
    values.min(u8x16::splat(9)).simd_eq(values).to_bitmask()
}

/// The value of the first `len` bytes, which are one to eight digits. Each step joins neighbouring lanes.
#[inline(always)]
fn up_to_eight(bytes: &[u8], len: usize) -> u64 {
    let digits = (u64::from_le_bytes(bytes.as_chunks().0[0]) << (64 - 8 * len)) & 0x0f0f_0f0f_0f0f_0f0f;
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

#[inline(always)]
fn up_to_sixteen(bytes: &[u8], len: usize) -> u64 {
    if len <= 8 {
        return up_to_eight(bytes, len);
    }
    up_to_eight(bytes, len - 8) * POWERS[8] + up_to_eight(&bytes[len - 8..], 8)
}

/// Adds the leading digits to `sum`, and returns the rest.
#[inline(always)]
fn take_digits<'a>(mut bytes: &'a [u8], sum: &mut u64) -> &'a [u8] {
    while let [digit @ b'0'..=b'9', rest @ ..] = bytes {
        (*sum, bytes) = (sum.wrapping_mul(10).wrapping_add((digit - b'0').into()), rest);
    }
    bytes
}
