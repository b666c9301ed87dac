//! Work on any compatible registry through its API: publishing a project, and copying a registry.

mod backup;
mod plan;
mod subjects;

pub use backup::{Imported, Snapshot};
pub use plan::{Action, Plan, Step};
pub use subjects::{Publication, publications};
