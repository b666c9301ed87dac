//! Joins a project and a registry: which subjects a project has, and a registry written out as a project.

mod pull;
mod subjects;

pub use pull::{Pulled, pull};
pub use subjects::Naming;
