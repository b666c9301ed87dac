//! Finds the comments of a JSON or YAML source, and ties each to a value so that it follows that value around.

use std::collections::VecDeque;
use std::ops::Range;

use avrel_schema::json::{Json, Member, Value};
use avrel_schema::source::{SourceId, Span};
use foldhash::HashMap;

use crate::syntax::Syntax;

#[derive(Default)]
pub(crate) struct Comments<'t> {
    /// By the span of a key, or of a value that has none. The uses of a YAML anchor share their value's span.
    by_entry: HashMap<Span, Attached<'t>>,
    /// Those after the whole tree.
    pub last: Vec<&'t str>,
}

/// An empty text stands for a blank line.
#[derive(Default)]
pub(crate) struct Attached<'t> {
    pub before: Vec<&'t str>,
    /// Before the closing bracket.
    pub inside: Vec<&'t str>,
    /// On the value's last line.
    pub beside: Vec<&'t str>,
}

/// The `//` and `/* */` comments in a range of text that holds no string.
pub(crate) fn slash_comments(text: &str, gap: Range<usize>) -> Vec<Range<usize>> {
    let (mut found, mut at) = (Vec::new(), gap.start);
    while let Some(start) = text[at..gap.end].find('/').map(|offset| at + offset) {
        let rest = &text[start..gap.end];
        let len = match rest.strip_prefix("/*") {
            Some(inside) => inside.find("*/").map_or(rest.len(), |len| len + 4),
            None => rest.lines().flat_map(|line| line.split('\r')).next().unwrap_or(rest).trim_end().len(),
        };
        at = start + len;
        found.push(start..at);
    }
    found
}

/// Each value of a container, with the place where its key or the value itself starts.
fn entries(json: &Json) -> Vec<(Span, &Json)> {
    match &json.value {
        Value::Array(items) => items.iter().map(|item| (item.span, item)).collect(),
        Value::Object(object) => object.iter().map(|member| (member.key_span, &member.value)).collect(),
        _ => Vec::new(),
    }
}

fn json_comments(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(start) = text[at..].find(['"', '\'', '/']).map(|offset| at + offset) {
        at = if text[start..].starts_with('/') {
            let end = text[start..]
                .strip_prefix("/*")
                .map_or_else(|| text[start..].find(['\n', '\r']), |it| Some(it.find("*/")? + 4));
            let end = end.map_or(text.len(), |len| start + len);
            found.extend(slash_comments(text, start..end));
            end
        } else {
            let escapes = avrel_schema::json::Escapes::Json5;
            avrel_schema::json::parse_string(text, start, escapes, SourceId::default(), &mut Vec::new())
                .map_or(text.len(), |it| it.1)
        };
    }
    found
}

impl<'t> Comments<'t> {
    /// `json` may have been reordered or added to since it was parsed from `text`.
    pub(crate) fn of(text: &'t str, syntax: Syntax, json: &Json, source: SourceId) -> Self {
        let has_brackets = syntax != Syntax::Yaml;
        let pending = if has_brackets { json_comments(text) } else { crate::yaml::comments(text) }.into();
        let mut tying = Tying { text, source, has_brackets, pending, at: 0, comments: Comments::default() };
        tying.entry(json.span, json, true, usize::MAX);
        let last = tying.take_before(text.len(), true);
        Comments { last, ..tying.comments }
    }

    pub(crate) fn take(&mut self, member: Option<&Member>, value: &Json) -> Attached<'t> {
        let entry = member.map_or(value.span, |member| member.key_span);
        if self.by_entry.is_empty() { None } else { self.by_entry.remove(&entry) }.unwrap_or_default()
    }

    /// Whether a comment or blank line stands anywhere between the value's brackets.
    pub(crate) fn are_within(&self, json: &Json) -> bool {
        !self.by_entry.is_empty()
            && entries(json)
                .iter()
                .any(|(entry, value)| self.by_entry.contains_key(entry) || self.are_within(value))
    }
}

struct Tying<'t> {
    text: &'t str,
    source: SourceId,
    has_brackets: bool,
    pending: VecDeque<Range<usize>>,
    /// The end of the last value or comment.
    at: usize,
    comments: Comments<'t>,
}

impl<'t> Tying<'t> {
    /// `limit` is where the next entry starts, or the container ends.
    fn entry(&mut self, entry: Span, json: &Json, is_first: bool, limit: usize) {
        let start = entry.range().start;
        // An alias or an inlined type was written elsewhere.
        let is_here = json.span.source == self.source && json.span.range().start >= start;
        let (end, mut children) =
            if is_here { (json.span.range().end, entries(json)) } else { (entry.range().end, Vec::new()) };
        children.retain(|(key, _)| key.source == self.source);
        children.sort_by_key(|&(key, _)| key);
        let mut before = self.take_before(start, !is_first);
        before.extend((!(is_first && before.is_empty()) && self.is_blank_before(start)).then_some(""));
        self.at = self.at.max(start);
        let is_container = matches!(json.value, Value::Array(_) | Value::Object(_));
        before.extend(self.take_before(if is_container { start } else { end }, false));
        for (at, &(key, value)) in children.iter().enumerate() {
            let next = children.get(at + 1).map(|(next, _)| next.range().start);
            self.entry(key, value, at == 0, next.unwrap_or(if self.has_brackets { end } else { limit }));
        }
        let inside = if self.has_brackets { self.take_before(end, !children.is_empty()) } else { Vec::new() };
        let mut beside = Vec::new();
        if self.has_brackets || children.is_empty() {
            self.at = self.at.max(end);
            while let Some(comment) = self.pending.pop_front_if(|it| {
                let leads_next = self.has_brackets
                    && self
                        .text
                        .get(it.end..limit)
                        .is_some_and(|gap| gap.trim_start_matches([' ', '\t']).is_empty());
                it.start < limit && !leads_next && !self.text[self.at.min(it.start)..it.start].contains('\n')
            }) {
                self.at = comment.end;
                beside.push(&self.text[comment]);
            }
        }
        if !(before.is_empty() && inside.is_empty() && beside.is_empty()) {
            let attached = self.comments.by_entry.entry(entry).or_default();
            attached.before.extend(before);
            attached.inside.extend(inside);
            attached.beside.extend(beside);
        }
    }

    fn take_before(&mut self, end: usize, may_start_blank: bool) -> Vec<&'t str> {
        let mut taken = Vec::new();
        while let Some(comment) = self.pending.pop_front_if(|comment| comment.start < end) {
            taken.extend(
                ((may_start_blank || !taken.is_empty()) && self.is_blank_before(comment.start)).then_some(""),
            );
            self.at = comment.end;
            taken.push(&self.text[comment]);
        }
        taken
    }

    fn is_blank_before(&self, start: usize) -> bool {
        let gap = self.text.get(self.at..start).unwrap_or_default();
        gap.split_inclusive('\n').skip(1).any(|line| line.ends_with('\n') && line.trim().is_empty())
    }
}
