//! Which other types some strings would all fit.

use std::collections::BTreeSet;

use avrel_codec::json::tokens::Scanner;
use avrel_codec::logical::{Uuid, parse_temporal};
use avrel_schema::{Logical, TimeUnit};
use base64::Engine;

use super::Detect;
use super::numbers::Numbers;

/// In the order in which they are preferred.
const LOGICAL: [Logical; 10] = [
    Logical::Uuid,
    Logical::Date,
    Logical::Timestamp(TimeUnit::Micros),
    Logical::Timestamp(TimeUnit::Nanos),
    Logical::LocalTimestamp(TimeUnit::Micros),
    Logical::LocalTimestamp(TimeUnit::Nanos),
    Logical::Timestamp(TimeUnit::Millis),
    Logical::LocalTimestamp(TimeUnit::Millis),
    Logical::Time(TimeUnit::Millis),
    Logical::Time(TimeUnit::Micros),
];
const SYMBOL: u16 = 1 << 10;
const NUMBER: u16 = 1 << 11;
const BASE64: u16 = 1 << 12;

/// An enum is detected with at most this many symbols, each used this often on average.
const FEW_SYMBOLS: usize = 32;
const USES_EACH: u64 = 10;
/// More strings than this are not tracked as symbols.
const MOST_SYMBOLS: usize = 1_000;

/// A bit for each thing to try.
pub(super) struct Tests(u16);

impl Tests {
    pub(super) fn new(detect: Detect, tries_all: bool) -> Tests {
        let wanted = LOGICAL.iter().enumerate().filter(|&(_, &logical)| is_detected(logical, detect));
        Tests(if tries_all {
            2 * BASE64 - 1
        } else {
            wanted.fold(if detect.enums { SYMBOL } else { 0 }, |bits, (at, _)| bits | 1 << at)
        })
    }
}

fn is_detected(logical: Logical, detect: Detect) -> bool {
    match logical {
        Logical::Uuid => detect.uuids,
        Logical::Date => detect.dates,
        Logical::Timestamp(unit) | Logical::LocalTimestamp(unit) => {
            detect.timestamps && unit != TimeUnit::Millis
        }
        _ => false,
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Strings {
    pub count: u64,
    /// The tests that some string has failed.
    failed: u16,
    symbols: BTreeSet<String>,
    numbers: Numbers,
}

impl Strings {
    #[inline(always)]
    pub(super) fn add(&mut self, text: &[u8], tests: &Tests) {
        self.count += 1;
        if tests.0 & !self.failed != 0 {
            self.test(text, tests.0 & !self.failed);
        }
    }

    #[inline(never)]
    fn test(&mut self, text: &[u8], mut open: u16) {
        while open != 0 {
            let bit = 1 << open.trailing_zeros();
            let passes = match (bit, LOGICAL.get(open.trailing_zeros() as usize)) {
                (_, Some(Logical::Uuid)) => Uuid::parse(text).is_ok(),
                (_, Some(&logical)) => parse_temporal(logical, text).is_ok(),
                (BASE64, _) => base64::prelude::BASE64_STANDARD.decode(text).is_ok(),
                (NUMBER, _) => std::str::from_utf8(text).is_ok_and(|text| self.add_number(text)),
                _ => std::str::from_utf8(text).is_ok_and(|text| self.add_symbol(text)),
            };
            self.failed |= if passes { 0 } else { bit };
            open &= !bit;
        }
    }

    fn add_number(&mut self, text: &str) -> bool {
        Scanner::new(text)
            .number()
            .filter(|number| number.text().len() == text.len())
            .map(|number| self.numbers.add(&number))
            .is_some()
    }

    fn add_symbol(&mut self, text: &str) -> bool {
        self.symbols.contains(text)
            || (crate::names::clean(text) == text
                && self.symbols.insert(text.to_owned())
                && self.symbols.len() <= MOST_SYMBOLS)
    }

    pub(super) fn merge(&mut self, other: Strings) {
        (self.count, self.failed) = (self.count + other.count, self.failed | other.failed);
        self.numbers.merge(other.numbers);
        self.symbols.extend(other.symbols);
        if self.failed & SYMBOL != 0 || self.symbols.len() > MOST_SYMBOLS {
            (self.failed, self.symbols) = (self.failed | SYMBOL, BTreeSet::new());
        }
    }

    pub(super) fn fit(&self, logical: Logical) -> bool {
        LOGICAL.iter().position(|&it| it == logical).is_some_and(|at| self.failed & 1 << at == 0)
    }

    pub(super) fn detected(&self, detect: Detect) -> Option<Logical> {
        LOGICAL.into_iter().find(|&logical| is_detected(logical, detect) && self.fit(logical))
    }

    pub(super) fn as_symbols(&self) -> Option<&BTreeSet<String>> {
        (self.failed & SYMBOL == 0).then_some(&self.symbols)
    }

    pub(super) fn as_enum(&self, detect: Detect) -> Option<&BTreeSet<String>> {
        self.as_symbols()
            .filter(|it| detect.enums && it.len() <= FEW_SYMBOLS && self.count >= USES_EACH * it.len() as u64)
    }

    pub(super) fn as_numbers(&self) -> Option<Numbers> {
        (self.failed & NUMBER == 0).then_some(self.numbers)
    }

    pub(super) fn are_base64(&self) -> bool {
        self.failed & BASE64 == 0
    }
}
