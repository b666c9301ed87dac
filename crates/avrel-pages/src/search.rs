//! The index that `pages.js` searches. It is a script, since a page on the disk may not fetch.

use avrel_schema::json::Writer;
use avrel_schema::{Kind, Type};

pub(crate) const FILE: &str = "search-index.js";

pub(crate) struct Index(Writer);

impl Index {
    pub(crate) fn new() -> Index {
        let mut out = Writer::compact();
        out.begin_array();
        Index(out)
    }

    /// Each entry is `[name, kind, href, doc, anchor]`, and then the name and doc of each member.
    pub(crate) fn add<'m>(
        &mut self,
        [name, kind, href, doc]: [&str; 4],
        anchor: &str,
        members: impl Iterator<Item = (&'m str, Option<&'m str>)>,
    ) {
        self.0.begin_array();
        [name, kind, href, doc, anchor].into_iter().for_each(|text| self.0.string(text));
        members.for_each(|(name, doc)| {
            [name, doc.unwrap_or_default()].into_iter().for_each(|text| self.0.string(text))
        });
        self.0.end_array();
    }

    /// `kind` is shown beside its name.
    pub(crate) fn add_type(&mut self, ty: &Type, kind: &str, href: &str) {
        let head =
            [ty.label(), kind, href, ty.named().and_then(|named| named.doc.as_deref()).unwrap_or_default()];
        match &ty.kind {
            Kind::Enum(it) => self.add(head, "", it.symbols.iter().map(|symbol| (&**symbol, None))),
            _ => {
                self.add(head, "field-", ty.fields().iter().map(|field| (&*field.name, field.doc.as_deref())))
            }
        }
    }

    pub(crate) fn finish(mut self) -> String {
        self.0.end_array();
        format!("avrelIndex({});\n", self.0.finish())
    }
}
