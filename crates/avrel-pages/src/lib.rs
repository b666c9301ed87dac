//! HTML for schemas: a static site, and the pages of a registry. It renders what it is handed, and reads nothing.
//!
//! ```
//! let schema = r#"{"type": "enum", "name": "Size", "doc": "<script>", "symbols": ["S"]}"#.parse()?;
//! let site = avrel_pages::Site::new("Shop", &[schema], &[], Vec::new(), Vec::new());
//! let page = site.paths().iter().position(|path| path.ends_with("Size.html")).unwrap();
//! assert!(site.render(page).contains("&lt;script&gt;"));
//! # Ok::<(), avrel_schema::Report>(())
//! ```
//!
//! The templates escape all that is put into them. Only `markdown` makes HTML of users' text.

mod diagram;
mod frame;
mod markdown;
mod protocols;
#[doc(hidden)]
pub mod registry;
mod search;
mod site;
mod tables;
mod types;

pub use frame::{ASSETS, Asset, CONTENT_SECURITY_POLICY};
pub use site::{Site, Topic};
pub use tables::{Column, Table};

/// For one part of a URL.
fn encoded(text: &str) -> impl std::fmt::Display {
    const RESERVED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    percent_encoding::utf8_percent_encode(text, RESERVED)
}
