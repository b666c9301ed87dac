//! The inputs and outputs of commands on data.

mod folders;
mod format;
mod input;
mod output;

pub use folders::{Files, expand};
pub use format::FileFormat;
pub use input::{Input, is_gzip, name, open, open_container, open_with_progress, read_text};
pub use output::{Output, check_apart, replace, replace_all};
