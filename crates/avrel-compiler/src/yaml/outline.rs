//! Where the scalars, keys and brackets of a YAML text are. The parser reports no comments, so they are found in between.

use std::ops::Range;

use avrel_schema::source::SourceId;
use saphyr_parser::{Event, ScalarStyle};

use super::parse::Reader;

#[derive(Default)]
pub(super) struct Outline {
    /// In order. That of a block scalar covers its lines, but not its header.
    pub scalars: Vec<Range<usize>>,
    /// The outermost `[...]` and `{...}`.
    pub brackets: Vec<Range<usize>>,
    /// The keys outside brackets.
    pub keys: Vec<Range<usize>>,
}

impl Outline {
    pub(super) fn of(text: &str) -> Outline {
        let (mut outline, mut ignored) = (Outline::default(), Vec::new());
        let mut reader = Reader::new(text, SourceId::default(), &mut ignored);
        // For each open mapping, whether a key comes next.
        let mut open: Vec<Option<bool>> = Vec::new();
        let mut outermost_bracket = None;
        while let Some((event, span)) = reader.next() {
            let mut range = span.range();
            let is_node = matches!(
                event,
                Event::Scalar(..) | Event::Alias(_) | Event::SequenceStart(..) | Event::MappingStart(..)
            );
            if let Some(Some(is_key)) = open.last_mut().filter(|_| is_node) {
                outline.keys.extend((*is_key && outermost_bracket.is_none()).then(|| range.clone()));
                *is_key = !*is_key;
            }
            match event {
                Event::Scalar(value, ScalarStyle::Literal | ScalarStyle::Folded, ..) if !value.is_empty() => {
                    // The line break before the first line, and any blank lines there, belong to it too.
                    let header = text[..range.start].trim_end().len();
                    range.start = text[header..].find('\n').map_or(range.start, |at| header + at);
                    outline.scalars.push(range);
                }
                Event::Scalar(value, style, ..)
                    if !value.is_empty()
                        || matches!(style, ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted) =>
                {
                    outline.scalars.push(range)
                }
                Event::SequenceStart(..) | Event::MappingStart(..) => {
                    // A block has an empty span, which may stand right before the bracket of its first item.
                    if text[range.clone()].starts_with(['[', '{']) {
                        outermost_bracket.get_or_insert((open.len(), range.start));
                    }
                    open.push(matches!(event, Event::MappingStart(..)).then_some(true));
                }
                Event::SequenceEnd | Event::MappingEnd => {
                    open.pop();
                    let closed = outermost_bracket.take_if(|(depth, _)| *depth == open.len());
                    outline.brackets.extend(closed.map(|(_, start)| start..range.start + 1));
                }
                _ => {}
            }
        }
        outline
    }
}

/// Whether one of the sorted ranges started before `at` and goes on there.
pub(super) fn is_inside(ranges: &[Range<usize>], at: usize) -> bool {
    ranges[..ranges.partition_point(|range| range.start < at)].last().is_some_and(|range| at < range.end)
}

pub(crate) fn comments(text: &str) -> Vec<Range<usize>> {
    let scalars = Outline::of(text).scalars;
    let mut found: Vec<Range<usize>> = Vec::new();
    for (at, _) in text.match_indices('#') {
        let follows_space = text[..at].chars().next_back().is_none_or(char::is_whitespace);
        if follows_space && !is_inside(&scalars, at) && found.last().is_none_or(|last| last.end <= at) {
            found.push(at..at + text[at..].lines().next().unwrap_or_default().trim_end().len());
        }
    }
    found
}
