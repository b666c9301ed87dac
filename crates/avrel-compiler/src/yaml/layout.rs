//! Formats YAML by moving its lines, so that anchors, quotes, block scalars and comments stay as they were written.

use std::fmt::Write;

use super::outline::{Outline, is_inside};

/// An open block mapping or sequence.
struct Level {
    written: usize,
    wanted: usize,
    is_sequence: bool,
}

/// A comment or blank line. It takes the indent of what follows it, unless it was written deeper than that.
#[derive(Default)]
struct Waiting<'t> {
    text: &'t str,
    written: usize,
    /// The indent of the collection that it was written in.
    wanted: usize,
}

struct Layout<'t> {
    text: &'t str,
    outline: Outline,
    levels: Vec<Level>,
    waiting: Vec<Waiting<'t>>,
    out: String,
}

pub(crate) fn lay_out(text: &str) -> String {
    let mut layout = Layout {
        text,
        outline: Outline::of(text),
        levels: Vec::new(),
        waiting: Vec::new(),
        out: String::new(),
    };
    let mut start = 0;
    for line in text.split_terminator('\n') {
        layout.line(start, line);
        start += line.len() + 1;
    }
    layout.waiting.pop_if(|last| last.text.is_empty());
    layout.flush(0, 0);
    // The last line break would become a part of a block scalar that the file ends in.
    if !text.ends_with('\n')
        && layout
            .outline
            .scalars
            .last()
            .is_some_and(|last| last.end == text.len() && text[last.clone()].starts_with('\n'))
    {
        layout.out.pop();
    }
    layout.out
}

impl<'t> Layout<'t> {
    fn line(&mut self, start: usize, line: &'t str) {
        let column = line.len() - line.trim_start_matches(' ').len();
        let is_text = |at| is_inside(&self.outline.scalars, at);
        let ends_in_text = is_text(start + line.len()) || is_text(start + line.len().saturating_sub(1));
        let content = if ends_in_text { &line[column..] } else { line[column..].trim_end() };
        if is_text(start + column) || is_inside(&self.outline.brackets, start + column) {
            let (written, wanted) = self.levels.last().map_or((0, 0), |level| (level.written, level.wanted));
            let indent = if content.is_empty() && column <= written {
                0
            } else {
                (column + wanted).saturating_sub(written)
            };
            _ = writeln!(self.out, "{:indent$}{content}", "");
        } else if content.is_empty() {
            let is_repeat = self.waiting.last().map_or(self.out.is_empty(), |last| last.text.is_empty());
            self.waiting.extend((!is_repeat).then(Waiting::default));
        } else if content.trim_start().starts_with('#') {
            let wanted = self.levels.iter().rfind(|it| it.written <= column).map_or(0, |it| it.wanted);
            self.waiting.push(Waiting { text: content.trim_start(), written: column, wanted });
        } else if column == 0
            && (content.starts_with('%')
                || ["---", "..."].contains(&content.split(' ').next().unwrap_or_default()))
        {
            self.levels.clear();
            self.flush(0, 0);
            _ = writeln!(self.out, "{content}");
        } else {
            self.entry(start, column, content);
        }
    }

    /// A line of dashes, the `?` or `:` of an explicit key, a key, a value, or several of those.
    fn entry(&mut self, start: usize, mut column: usize, mut content: &str) {
        let (written, mut indent, mut line) = (column, None, String::new());
        while let Some(rest) = content
            .strip_prefix(['-', '?', ':'])
            .filter(|rest| rest.is_empty() || rest.starts_with([' ', '\t']))
        {
            let wanted = self.enter(column, content.starts_with('-'));
            indent.get_or_insert(wanted);
            line.extend([&content[..1], if rest.is_empty() { "" } else { " " }]);
            column += content.len() - rest.trim_start().len();
            content = rest.trim_start();
        }
        let (keys, at) = (&self.outline.keys, start + column);
        let key =
            keys.get(keys.partition_point(|key| key.start < at)).filter(|key| key.end < at + content.len());
        let split = key.and_then(|key| {
            Some((key.end - at, self.text[key.end..at + content.len()].trim_start().strip_prefix(':')?))
        });
        match split {
            Some((len, value)) => {
                let wanted = self.enter(column, false);
                indent.get_or_insert(wanted);
                _ = write!(
                    line,
                    "{}:{}{}",
                    &content[..len],
                    if value.is_empty() { "" } else { " " },
                    value.trim_start()
                );
            }
            None => line += content,
        }
        let indent = indent.unwrap_or(self.levels.last().map_or(0, |level| level.wanted + 2));
        self.flush(written, indent);
        _ = writeln!(self.out, "{:indent$}{line}", "");
    }

    /// The indent for an entry of the collection that was written at `column`.
    fn enter(&mut self, column: usize, is_sequence: bool) -> usize {
        // A sequence may stand in the column of its own key.
        while self
            .levels
            .pop_if(|it| it.written > column || (it.written == column && it.is_sequence && !is_sequence))
            .is_some()
        {}
        match self.levels.last() {
            Some(level) if level.written == column && level.is_sequence == is_sequence => level.wanted,
            outer => {
                let wanted = outer.map_or(0, |outer| outer.wanted + 2);
                self.levels.push(Level { written: column, wanted, is_sequence });
                wanted
            }
        }
    }

    /// The next line was written at `column`, and gets `indent`.
    fn flush(&mut self, column: usize, indent: usize) {
        for Waiting { text, written, wanted } in self.waiting.drain(..) {
            let indent = if written > column { wanted.max(indent) } else { indent };
            _ = writeln!(self.out, "{:1$}{text}", "", if text.is_empty() { 0 } else { indent });
        }
    }
}
