//! Tests on text that look at sixteen bytes at a time.
//!
//! Most strings are short, and a loop over their bytes mostly pays for guessing where it ends. These
//! functions read a fixed amount, past the end of the text where the input allows, and mask the rest away.

use std::fmt::NumBuffer;

use wide::u8x16;

/// The first `len` bytes of `ahead` as text, if they are UTF-8.
#[inline(always)]
pub(crate) fn leading_str(ahead: &[u8], len: usize) -> Option<&str> {
    let bytes = ahead.get(..len)?;
    let is_ascii = match ahead.first_chunk::<64>() {
        Some(window) if len < 64 => {
            let lanes = window.as_chunks::<16>().0.iter().rev();
            let high_bits =
                lanes.fold(0, |bits, lane| bits << 16 | u64::from(u8x16::from_array(*lane).to_bitmask()));
            high_bits.trailing_zeros() as usize >= len
        }
        _ => is_ascii(bytes),
    };
    if is_ascii {
        // SAFETY: no byte of `bytes` has its high bit set, and ASCII is UTF-8. See docs/speed.md for the gain.
        #[allow(unsafe_code)]
        return Some(unsafe { std::str::from_utf8_unchecked(bytes) });
    }
    simdutf8::basic::from_utf8(bytes).ok()
}

#[inline]
fn is_ascii(bytes: &[u8]) -> bool {
    let Some(last) = bytes.last_chunk::<16>() else { return bytes.is_ascii() };
    let all = bytes
        .as_chunks::<16>()
        .0
        .iter()
        .fold(u8x16::from_array(*last), |all, lane| all | u8x16::from_array(*lane));
    all.to_bitmask() == 0
}

/// One bit for each byte that JSON must escape, and one for each that is not ASCII.
#[inline(always)]
pub(crate) fn special_bits(window: &[u8; 32]) -> (u32, u32) {
    window.as_chunks::<16>().0.iter().rev().fold((0, 0), |(special, high), lane| {
        let lane = u8x16::from_array(*lane);
        let is_control = lane.min(u8x16::splat(0x1f)).simd_eq(lane);
        let is_special = is_control | lane.simd_eq(u8x16::splat(b'"')) | lane.simd_eq(u8x16::splat(b'\\'));
        (special << 16 | is_special.to_bitmask(), high << 16 | lane.to_bitmask())
    })
}

fn is_special(byte: u8) -> bool {
    byte < b' ' || byte == b'"' || byte == b'\\'
}

/// The position of the first byte that JSON must escape, or the length.
#[inline(always)]
pub(crate) fn find_special(bytes: &[u8]) -> usize {
    let mut at = 0;
    while let Some(window) = bytes[at..].first_chunk() {
        match special_bits(window).0 {
            0 => at += 32,
            bits => return at + bits.trailing_zeros() as usize,
        }
    }
    at + bytes[at..].iter().take_while(|&&byte| !is_special(byte)).count()
}

/// Appends the first `len` bytes of `ahead`. A copy of a fixed size needs no call and no loop.
#[inline(always)]
pub(crate) fn append_leading(out: &mut Vec<u8>, ahead: &[u8], len: usize) {
    match ahead.first_chunk::<32>() {
        Some(window) if len <= 32 => {
            let end = out.len() + len;
            out.extend_from_slice(window);
            out.truncate(end);
        }
        _ => out.extend_from_slice(&ahead[..len]),
    }
}

/// Appends the digits of an integer. Formatting it in a buffer and copying that costs twice as much.
#[inline(always)]
pub(crate) fn append_integer(out: &mut Vec<u8>, number: i64) {
    const EIGHT: u64 = 100_000_000;
    let mut append = |digits: u64, is_first: bool| {
        let zeros = if is_first { (digits.trailing_zeros() / 8).min(7) } else { 0 };
        let end = out.len() + 8 - zeros as usize;
        out.extend_from_slice(&((digits | 0x3030_3030_3030_3030) >> (8 * zeros)).to_le_bytes());
        out.truncate(end);
    };
    match u64::try_from(number) {
        Ok(number) if number < EIGHT => append(eight_digits(number), true),
        Ok(number) if number < EIGHT * EIGHT => {
            append(eight_digits(number / EIGHT), true);
            append(eight_digits(number % EIGHT), false);
        }
        _ => out.extend_from_slice(number.format_into(&mut NumBuffer::new()).as_bytes()),
    }
}

/// One digit in each byte, the most significant in the lowest. Each step halves every lane by a multiplication.
#[inline(always)]
fn eight_digits(number: u64) -> u64 {
    let fours = (number / 10_000) | ((number % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let twos = hundreds | ((fours - 100 * hundreds) << 16);
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | ((twos - 10 * tens) << 8)
}

/// A short text that is padded, so that it can be copied and compared in one go.
#[derive(Clone, Debug, Default)]
pub(crate) struct Padded {
    head: [u8; 32],
    whole: Box<[u8]>,
}

impl Padded {
    pub(crate) fn new(text: Vec<u8>) -> Padded {
        Padded { head: std::array::from_fn(|at| text.get(at).copied().unwrap_or(0)), whole: text.into() }
    }

    pub(crate) fn len(&self) -> usize {
        self.whole.len()
    }

    #[inline(always)]
    pub(crate) fn append_to(&self, out: &mut Vec<u8>) {
        if self.len() <= 32 {
            append_leading(out, &self.head, self.len())
        } else {
            out.extend_from_slice(&self.whole)
        }
    }

    #[inline(always)]
    pub(crate) fn is_start_of(&self, bytes: &[u8]) -> bool {
        match bytes.first_chunk::<32>() {
            Some(window) if self.len() <= 32 => {
                let lanes = window.as_chunks::<16>().0.iter().zip(self.head.as_chunks::<16>().0).rev();
                let equal = lanes.fold(0, |bits, (a, b)| {
                    bits << 16 | u8x16::from_array(*a).simd_eq(u8x16::from_array(*b)).to_bitmask()
                });
                equal.trailing_ones() as usize >= self.len()
            }
            _ => bytes.starts_with(&self.whole),
        }
    }
}
