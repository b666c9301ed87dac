//! Finds the changes between two versions of some schemas that would hurt a consumer.
//!
//! ```
//! use avrel_evolution::{Comparison, Options, Origin, Pair};
//!
//! let old = r#"{"type": "record", "name": "User", "fields": []}"#;
//! let new = r#"{"type": "record", "name": "User", "fields": [{"name": "age", "type": "int"}]}"#;
//! let (old, new) = (Origin::parse("v1", old)?, Origin::parse("v2", new)?);
//! let mut comparison = Comparison::new(Options::default());
//! comparison.add(&old, &new, &[Pair::new("users", old.schema(), new.schema())]);
//!
//! let finding = &comparison.findings()[0];
//! assert_eq!((finding.rule.id, finding.place.as_str()), ("field-without-default", "User.age"));
//! assert_eq!(finding.proof.as_ref().unwrap().as_ref().unwrap().json, "{}");
//! # Ok::<(), avrel_schema::Report>(())
//! ```
//!
//! No rule of decoding, naming or flattening is repeated here: the plan, the generator and the layout are asked.

mod code;
mod comparison;
mod finding;
mod json;
mod meaning;
mod origin;
mod proof;
mod reach;
mod render;
mod rules;
mod tables;
mod wire;

pub use comparison::{Comparison, Options, Order, Pair};
pub use finding::Finding;
pub use origin::{Location, Origin};
pub use proof::Proof;
pub use rules::{Grade, RULES, Rule};
