//! What surrounds every page.

use maud::{DOCTYPE, Markup, html};

/// A file that pages refer to.
#[derive(Debug)]
#[allow(missing_docs)]
#[doc(hidden)]
pub struct Asset {
    pub name: &'static str,
    pub media_type: &'static str,
    pub text: &'static str,
}

/// All of them, which go beside the first page.
#[doc(hidden)]
pub static ASSETS: [Asset; 3] = [
    Asset {
        name: "style.css",
        media_type: "text/css; charset=utf-8",
        text: include_str!("../assets/style.css"),
    },
    Asset {
        name: "pages.js",
        media_type: "text/javascript; charset=utf-8",
        text: include_str!("../assets/pages.js"),
    },
    Asset { name: "icon.svg", media_type: "image/svg+xml", text: include_str!("../assets/icon.svg") },
];

/// For a server to send with every page.
#[doc(hidden)]
pub const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// Not every browser counts a page's neighbours on the disk as its own origin.
const POLICY_ON_DISK: &str = "default-src 'none'; script-src 'self' file:; style-src 'self' file:; img-src 'self' file:; base-uri 'none'";

pub(crate) struct Frame<'a> {
    pub site: &'a str,
    /// The way up to the first page's folder.
    pub root: &'a str,
    /// The first is the home page.
    pub menu: &'a [(&'a str, &'a str)],
    pub is_static: bool,
}

impl Frame<'_> {
    pub(crate) fn page(&self, title: &str, body: Markup) -> String {
        let root = self.root;
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    @if self.is_static { meta http-equiv="Content-Security-Policy" content=(POLICY_ON_DISK); }
                    title { (title) @if title != self.site { " · " (self.site) } }
                    link rel="icon" href={ (root) "icon.svg" };
                    link rel="stylesheet" href={ (root) "style.css" };
                    script defer src={ (root) "pages.js" } {}
                }
                body {
                    a.skip href="#main" { "Skip to the content" }
                    header {
                        a.site href={ (root) (self.menu[0].1) } { (self.site) }
                        nav aria-label="Site" { @for (name, href) in self.menu { a href={ (root) (href) } { (name) } } }
                        div.search data-root=(root) {}
                    }
                    main #main { (body) }
                }
            }
        };
        page.into_string()
    }
}
