//! Boxes in columns, with curves between them, as inline SVG.

use maud::{Markup, html};

/// Text is in a fixed-width font, so its width is known.
const CHARACTER: usize = 8;
const LINE: usize = 18;
const HEAD: usize = 28;
const GAP: usize = 10;
const BETWEEN_COLUMNS: usize = 56;
const MOST_CHARACTERS: usize = 36;

#[derive(Default)]
pub(crate) struct Node {
    pub title: String,
    pub href: Option<String>,
    pub lines: Vec<String>,
    pub column: usize,
    pub is_current: bool,
}

#[derive(Default)]
pub(crate) struct Diagram {
    pub nodes: Vec<Node>,
    /// Each from a node to one in a later column.
    pub edges: Vec<(usize, usize)>,
}

fn fitted(text: &str) -> String {
    text.char_indices().nth(MOST_CHARACTERS - 1).map_or(text.into(), |(cut, _)| format!("{}…", &text[..cut]))
}

impl Node {
    fn width(&self) -> usize {
        let longest = self.lines.iter().chain([&self.title]).map(|it| it.chars().count()).max();
        longest.unwrap_or(0).min(MOST_CHARACTERS) * CHARACTER + 20
    }

    fn height(&self) -> usize {
        HEAD + self.lines.len() * LINE + if self.lines.is_empty() { 0 } else { 8 }
    }
}

impl Diagram {
    pub(crate) fn add(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub(crate) fn render(&self, label: &str) -> Markup {
        let count = self.nodes.iter().map(|node| node.column + 1).max().unwrap_or(0);
        let (mut widths, mut heights, mut tops) = (vec![0; count], vec![0; count], Vec::new());
        for node in &self.nodes {
            tops.push(heights[node.column]);
            widths[node.column] = node.width().max(widths[node.column]);
            heights[node.column] += node.height() + GAP;
        }
        let left = |column: usize| {
            1 + widths[..column].iter().filter(|&&it| it > 0).map(|it| it + BETWEEN_COLUMNS).sum::<usize>()
        };
        let height = heights.iter().copied().max().unwrap_or(0);
        let corner = |at: usize| {
            (left(self.nodes[at].column), 1 + tops[at] + (height - heights[self.nodes[at].column]) / 2)
        };
        let curve = |&(from, to): &(usize, usize)| {
            let ((x, y), (end_x, end_y)) = (corner(from), corner(to));
            let (x, y, end_y) = (x + widths[self.nodes[from].column], y + HEAD / 2, end_y + HEAD / 2);
            format!("M{x} {y}C{0} {y} {0} {end_y} {end_x} {end_y}l-6-4m6 4l-6 4", (x + end_x) / 2)
        };
        let shape = |at: usize, node: &Node| {
            let (x, y) = corner(at);
            html! {
                rect.current[node.is_current] x=(x) y=(y) width=(widths[node.column]) height=(node.height()) rx="6" {}
                text x=(x + 10) y=(y + 19) { (fitted(&node.title)) }
                @for (row, line) in node.lines.iter().enumerate() {
                    text.line x=(x + 10) y=(y + HEAD + 12 + row * LINE) { (fitted(line)) }
                }
            }
        };
        html! {
            div.scroll tabindex="0" {
                svg.diagram width=((left(count) + 1).saturating_sub(BETWEEN_COLUMNS)) height=(height) role="group" aria-label=(label) {
                    path d=(self.edges.iter().map(curve).collect::<String>()) {}
                    @for (at, node) in self.nodes.iter().enumerate() {
                        @if let Some(href) = &node.href { a href=(href) { (shape(at, node)) } } @else { (shape(at, node)) }
                    }
                }
            }
        }
    }
}
