//! Docs as HTML. Markup in them stays text, a link must be to the web or a mailbox, and an image is only linked to.

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

pub(crate) fn render(doc: Option<&str>) -> Markup {
    let Some(doc) = doc.map(str::trim).filter(|doc| !doc.is_empty()) else { return html! {} };
    // Most docs are one plain sentence.
    if doc.starts_with(char::is_alphabetic) && !doc.contains(['\n', '*', '_', '`', '[', '<', '&', '~', '\\'])
    {
        return html! { p { (doc) } };
    }
    let mut open_links = Vec::new();
    let events =
        Parser::new_ext(doc, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).filter_map(|event| {
            Some(match event {
                Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
                Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
                Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
                // A doc's headings come below the page's own.
                Event::Start(Tag::Heading { .. }) => Event::Start(Tag::Heading {
                    level: HeadingLevel::H4,
                    id: None,
                    classes: vec![],
                    attrs: vec![],
                }),
                Event::End(TagEnd::Heading(_)) => Event::End(TagEnd::Heading(HeadingLevel::H4)),
                // Alignment is a style attribute, which the pages' policy forbids.
                Event::Start(Tag::Table(columns)) => {
                    Event::Start(Tag::Table(vec![pulldown_cmark::Alignment::None; columns.len()]))
                }
                Event::Start(
                    Tag::Link { link_type, dest_url, title, id }
                    | Tag::Image { link_type, dest_url, title, id },
                ) => {
                    let scheme =
                        dest_url.split_once(':').map_or("", |(scheme, _)| scheme).to_ascii_lowercase();
                    let is_safe = matches!(&*scheme, "http" | "https" | "mailto")
                        || link_type == pulldown_cmark::LinkType::Email;
                    open_links.push((!is_safe).then(|| dest_url.clone()));
                    is_safe.then_some(Event::Start(Tag::Link { link_type, dest_url, title, id }))?
                }
                Event::End(TagEnd::Link | TagEnd::Image) => match open_links.pop().flatten() {
                    Some(refused) => Event::Text(format!(" ({refused})").into()),
                    None => Event::End(TagEnd::Link),
                },
                other => other,
            })
        });
    let mut out = String::new();
    pulldown_cmark::html::push_html(&mut out, events);
    PreEscaped(out)
}

/// The start of a doc as plain text, for a list.
pub(crate) fn summary(doc: Option<&str>) -> String {
    let first = doc.unwrap_or_default().trim().split("\n\n").next().unwrap_or_default();
    let text = first.split_whitespace().collect::<Vec<_>>().join(" ").replace('`', "").replace("**", "");
    match text.char_indices().nth(160) {
        Some((cut, _)) => {
            format!("{}…", text[..cut].rsplit_once(' ').map_or(&text[..cut], |(words, _)| words))
        }
        None => text,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn markup_and_links_that_could_run_stay_text() {
        for (doc, html) in [
            (
                "**a** [b](https://example.com)",
                r#"<p><strong>a</strong> <a href="https://example.com">b</a></p>"#,
            ),
            ("<script>alert(1)</script>", "<p>&lt;script&gt;alert(1)&lt;/script&gt;</p>"),
            ("a <img src=x onerror=y>", "<p>a &lt;img src=x onerror=y&gt;</p>"),
            ("[a](JavaScript:alert(1))", "<p>a (JavaScript:alert(1))</p>"),
            ("[a](java&#x09;script:b) [c](//example.com)", "<p>a (java\tscript:b) c (//example.com)</p>"),
            ("![a](https://example.com/b.png)", r#"<p><a href="https://example.com/b.png">a</a></p>"#),
        ] {
            assert_eq!(super::render(Some(doc)).0.trim(), html);
        }
    }
}
