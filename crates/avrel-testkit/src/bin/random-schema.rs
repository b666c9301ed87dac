//! Prints the schemas of the first N seeds, one a line, for the interop tests.

use avrel_testkit::{Flavour, random_schema};

fn main() {
    let count = std::env::args().nth(1).and_then(|count| count.parse().ok()).expect("usage: random-schema N");
    (0..count).for_each(|seed| println!("{}", random_schema(seed, Flavour::Portable)));
}
