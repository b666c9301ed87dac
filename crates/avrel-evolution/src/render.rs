//! Prints a comparison for a terminal, a program, GitHub's log or a pull request's comment.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use avrel_schema::json::{Json, Value, Writer};
use avrel_schema::plan::Direction;
use avrel_schema::source::{Source, Sources, Span};
use avrel_schema::{Code, Diagnostic, Report};

use crate::{Comparison, Finding, Grade, Location, Order};

/// Longer lists are cut, except in JSON.
const MOST_NAMES: usize = 20;
const MOST_PROOF_CHARS: usize = 2_000;
/// GitHub refuses a comment of over 65,536 characters.
const MOST_COMMENT_BYTES: usize = 60_000;

fn listed<'n>(names: impl IntoIterator<Item = &'n String, IntoIter: ExactSizeIterator>) -> String {
    let names = names.into_iter();
    let more =
        names.len().checked_sub(MOST_NAMES).filter(|&more| more > 0).map(|more| format!(" and {more} more"));
    names.take(MOST_NAMES).map(String::as_str).collect::<Vec<_>>().join(", ") + &more.unwrap_or_default()
}

impl Finding {
    fn title(&self) -> String {
        format!("{}: {}: {}", self.rule.grade.map_or("change", Grade::as_str), self.place, self.message)
    }

    fn report(&self) -> Report {
        let (mut sources, code) = (Sources::default(), Code::Rule(self.rule.id));
        let mut shown =
            if self.fails() { Diagnostic::error } else { |code, title| Diagnostic::warning(code, title) }(
                code,
                self.title(),
            );
        for (location, label) in [(&self.new, "now".into()), (&self.old, format!("in {}", self.against))] {
            if let Some(location) = location {
                let source = sources.add(Source::new(&location.file, location.source().text()));
                shown = shown.label(Span::new(source, location.span.range()), label);
            }
        }
        for (name, names) in [("messages", &self.messages), ("topics", &self.topics)] {
            shown.notes.extend((!names.is_empty()).then(|| format!("{name}: {}", listed(names))));
        }
        shown.notes.extend(self.proof.as_ref().map(|proof| match proof {
            Ok(proof) => {
                let cut = proof
                    .json
                    .char_indices()
                    .nth(MOST_PROOF_CHARS)
                    .map(|(at, _)| format!("{}...", &proof.json[..at]));
                let side = if self.direction == Some(Direction::Forward) { "a new" } else { "an old" };
                let ty = proof.writer.graph().describe(proof.writer.id());
                format!("proof: {side} `{ty}` that fails is {}", cut.as_ref().unwrap_or(&proof.json))
            }
            Err(reason) => format!("no proof: {reason}"),
        }));
        shown.notes.extend(self.accepted.as_ref().map(|reason| format!("accepted: {reason}")));
        shown.help = self.fix.clone().filter(|_| self.accepted.is_none());
        Report::new(sources, vec![shown])
    }

    fn to_json(&self) -> Json {
        let text = |text: Option<&str>| text.map_or(Value::Null.into(), Json::from);
        let place = |location: &Option<Location>| match location {
            Some(it) => Json::object([
                ("file", it.file.as_str().into()),
                ("line", Value::Integer(it.line() as i64).into()),
            ]),
            None => Value::Null.into(),
        };
        let proof = self.proof.as_ref().and_then(|proof| proof.as_ref().ok()).map(|proof| {
            let hex: String = proof.bytes.iter().map(|byte| format!("{byte:02x}")).collect();
            let members = [
                ("type", proof.writer.root().label()),
                ("json", &proof.json),
                ("hex", &hex),
                ("error", &proof.error),
            ];
            Json::object(members.map(|(key, text)| (key, text.into())))
        });
        Json::object([
            ("id", self.id().as_str().into()),
            ("rule", self.rule.id.into()),
            ("grade", text(self.rule.grade.map(Grade::as_str))),
            ("place", self.place.as_str().into()),
            ("message", self.message.as_str().into()),
            ("fix", text(self.fix.as_deref())),
            ("direction", text(self.direction.map(|it| ["backward", "forward"][it as usize]))),
            ("against", self.against.as_str().into()),
            ("old", place(&self.old)),
            ("new", place(&self.new)),
            ("messages", names(&self.messages)),
            ("topics", names(&self.topics)),
            ("proof", proof.unwrap_or(Value::Null.into())),
            (
                "no_proof",
                text(self.proof.as_ref().and_then(|proof| proof.as_ref().err()).map(String::as_str)),
            ),
            ("accepted", text(self.accepted.as_deref())),
        ])
    }
}

fn names<'n>(names: impl IntoIterator<Item = &'n String>) -> Json {
    names.into_iter().map(|name| name.as_str().into()).collect()
}

impl Comparison {
    fn graded(&self) -> impl Iterator<Item = &Finding> {
        self.findings().into_iter().filter(|finding| finding.rule.grade.is_some())
    }

    fn by_order(&self) -> BTreeMap<Order, Vec<&String>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        self.orders.iter().for_each(|(name, &order)| groups.entry(order).or_default().push(name));
        groups
    }

    /// A few lines: the verdict, who must upgrade first, and what is new or gone.
    pub fn summary(&self) -> String {
        let (failing, accepted): (Vec<&Finding>, Vec<_>) = self.graded().partition(|finding| finding.fails());
        let grades: BTreeSet<Grade> = self.options.grades.iter().copied().collect();
        let count = |grade: Grade| {
            format!("{} {grade}", failing.iter().filter(|it| it.rule.grade == Some(grade)).count())
        };
        let verdict = if failing.is_empty() { "No breaking changes" } else { "Breaking changes" };
        let mut out = format!("{verdict}: {}", grades.into_iter().map(count).collect::<Vec<_>>().join(", "));
        out += &if accepted.is_empty() { "\n".into() } else { format!(" ({} accepted)\n", accepted.len()) };
        for (order, messages) in self.by_order() {
            let advice = [
                "Upgrade in any order",
                "Upgrade consumers first",
                "Upgrade producers first",
                "No order of upgrading is safe",
            ];
            _ = writeln!(out, "{}: {}", advice[order as usize], listed(messages));
        }
        for (heading, names) in
            [("New", &self.added), ("Removed", &self.removed)].into_iter().filter(|it| !it.1.is_empty())
        {
            _ = writeln!(out, "{heading}: {}", listed(names));
        }
        printable(&out)
    }

    /// Each finding with a grade, with excerpts of both versions, and then the summary.
    pub fn to_text(&self, colour: bool) -> String {
        self.graded().map(|finding| finding.report().to_text(colour)).collect::<String>() + &self.summary()
    }

    /// Each place with its changes and findings, a line each, and then the summary.
    pub fn to_list(&self) -> String {
        let mut out = String::new();
        for findings in self.findings().chunk_by(|a, b| a.place == b.place) {
            let location = findings[0].new.as_ref().or(findings[0].old.as_ref());
            _ = writeln!(
                out,
                "{}{}",
                findings[0].place,
                location.map_or(String::new(), |it| format!("  ({}:{})", it.file, it.line()))
            );
            for finding in findings {
                let grade = finding.rule.grade.map(|grade| format!("breaks {grade}: "));
                _ = writeln!(out, "  {}{}", grade.unwrap_or_default(), finding.message.replace('\n', " "));
            }
        }
        if out.is_empty() { "No changes\n".into() } else { printable(&out) + "\n" + &self.summary() }
    }

    /// `{"breaking", "findings": [...], "upgrade": {...}, "added", "removed"}`.
    pub fn to_json(&self) -> String {
        let keys = ["any_order", "consumers_first", "producers_first", "no_safe_order"];
        let upgrade =
            self.by_order().into_iter().map(|(order, messages)| (keys[order as usize], names(messages)));
        let mut out = Writer::pretty();
        out.json(&Json::object([
            ("breaking", Value::Boolean(self.fails()).into()),
            ("findings", self.findings().into_iter().map(Finding::to_json).collect()),
            ("upgrade", Json::object(upgrade)),
            ("added", names(&self.added)),
            ("removed", names(&self.removed)),
        ]));
        out.finish()
    }

    /// One workflow command for each finding with a grade.
    pub fn to_github(&self) -> String {
        let in_work_tree =
            |it: &Finding| Finding { old: it.old.clone().filter(|_| it.new.is_some()), ..it.clone() };
        self.graded().map(|finding| in_work_tree(finding).report().to_github()).collect()
    }

    /// A comment for a pull request. All of the users' text is in code blocks, where it can do nothing.
    pub fn to_markdown(&self) -> String {
        let verdict = if self.fails() { "Breaking schema changes" } else { "No breaking schema changes" };
        let first = if self.options.lists_changes { self.to_list() } else { self.summary() };
        let mut out =
            format!("### {verdict}\n\n{}", fenced(&first[..first.floor_char_boundary(MOST_COMMENT_BYTES)]));
        let findings: Vec<&Finding> = self.graded().filter(|_| !self.options.lists_changes).collect();
        for (at, finding) in findings.iter().enumerate() {
            let state = if finding.fails() { "" } else { ", accepted" };
            let grade = finding.rule.grade.map_or("", Grade::as_str);
            let part = format!(
                "\n**{}** ({grade}{state})\n\n{}",
                finding.rule.id,
                fenced(&finding.report().to_text(false))
            );
            if out.len() + part.len() > MOST_COMMENT_BYTES {
                return out + &format!("\nThere are {} more.\n", findings.len() - at);
            }
            out += &part;
        }
        out
    }
}

fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() && character != '\n', "\u{fffd}")
}

fn fenced(text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{}\n{fence}\n", text.trim_end())
}
