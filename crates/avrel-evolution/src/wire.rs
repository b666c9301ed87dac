//! What a plan cannot read, or reads with loss. All pairs share one plan, so a shared type is looked at once.

mod wording;

use std::collections::VecDeque;

use avrel_schema::plan::{Action, Direction, Mismatch, Source, Step};
use avrel_schema::{Depths, Plan, Schema};

use crate::comparison::{Group, Site};
use crate::reach::Reach;
use crate::rules::LOGICAL_TYPE_CHANGED;
use crate::{Comparison, Grade, proof};

/// A step that fails or loses something.
struct Spot<'p> {
    step: &'p Step,
    /// The record that it is in, or after all records, the pair.
    node: usize,
    /// The writer's and the reader's.
    sites: [Site; 2],
    route: Route,
}

/// The field, branch or symbol to take at each of the writer's types on the way to a value. An item counts as 0.
pub(crate) type Route = Vec<usize>;

struct Survey<'p> {
    plan: &'p Plan,
    depths: Depths,
    reach: Reach,
    spots: Vec<Spot<'p>>,
    /// For each node, the records that some value of it holds, and where.
    inner: Vec<Vec<(usize, Route)>>,
}

pub(crate) fn check(comparison: &mut Comparison, group: &Group, is_latest: bool) {
    let (touched, mut failing) = (group.touched(), [Vec::new(), Vec::new()]);
    for direction in [Direction::Backward, Direction::Forward].into_iter().filter(|_| !touched.is_empty()) {
        let is_checked = |at: &usize| group.pairs[*at].level.directions().contains(&direction);
        let roots = touched.iter().map(|&at| writer_first(direction, group.roots[at].into()).into());
        let [writer, reader] = writer_first(direction, group.schemas);
        let plan = Plan::of_pairs(writer, reader, &roots.collect::<Vec<_>>());
        let survey = Survey::new(&plan, &touched);
        let fails = |spot: &&Spot| matches!(spot.step.action, Action::Fail(_) | Action::Enum(_));
        failing[direction as usize] =
            survey.reach.pairs_over(survey.spots.iter().filter(fails).map(|it| it.node));

        let mut starts: Vec<usize> = (0..touched.len()).filter(|&at| is_checked(&touched[at])).collect();
        starts.sort_by_key(|&at| !group.pairs[touched[at]].is_message);
        let ways = survey.ways(&starts, |at| group.pairs[touched[at]].is_message);
        for spot in &survey.spots {
            let draft = wording::draft(&plan, direction, spot.step, spot.sites);
            let needs_proof = draft.rule.grade == Some(Grade::Wire) || *draft.rule == LOGICAL_TYPE_CHANGED;
            if !(needs_proof || is_latest) || !comparison.wants_rule(draft.rule) {
                continue;
            }
            let reached: Vec<usize> =
                survey.reach.pairs_over([spot.node]).into_iter().filter(is_checked).collect();
            let Some(finding) = comparison.report_in(group, draft, &reached) else { continue };
            finding.direction = Some(direction);
            if needs_proof && !matches!(finding.proof, Some(Ok(_))) {
                finding.proof = Some(survey.route(&ways, spot).and_then(|(start, route)| {
                    let [from, to] = writer_first(direction, group.roots[touched[start]].into());
                    proof::prove(&writer.at(from), &reader.at(to), &survey.depths, &route)
                }));
            }
        }
    }
    for &at in &touched {
        let counts = |direction| is_latest || group.pairs[at].level.directions().contains(&direction);
        let fails = |it: Direction| counts(it) && failing[it as usize].binary_search(&at).is_ok();
        if is_latest || fails(Direction::Backward) || fails(Direction::Forward) {
            comparison.note_order(group.pairs[at], fails);
        }
    }
}

/// Turns an old and a new thing into the writer's and the reader's, and back.
fn writer_first<T>(direction: Direction, [old, new]: [T; 2]) -> [T; 2] {
    if direction == Direction::Backward { [old, new] } else { [new, old] }
}

/// How a node is first reached: from which holder, by which of its ways inward. A pair has none.
type Way = Option<(usize, usize)>;

impl<'p> Survey<'p> {
    /// `pairs` gives the numbers by which the plan's roots are known outside.
    fn new(plan: &'p Plan, pairs: &[usize]) -> Survey<'p> {
        let Action::Union(roots) = &plan.root().action else {
            unreachable!("a plan of pairs starts with a union")
        };
        let (graphs, records) = ([plan.writer(), plan.reader()].map(Schema::graph), plan.records());
        let nodes = records.len() + roots.len();
        let depths = Depths::of(graphs[0], &roots.iter().map(|root| root.writer).collect::<Vec<_>>());
        let mut survey = Survey {
            plan,
            depths,
            reach: Reach::new(nodes),
            spots: Vec::new(),
            inner: vec![Vec::new(); nodes],
        };
        for (at, root) in roots.iter().enumerate() {
            let sites = [(root.writer, None), (root.branch.map_or(root.reader, |it| it.union), None)];
            survey.reach.start(pairs[at], records.len() + at);
            survey.visit(root, records.len() + at, sites, &mut Vec::new());
        }
        for (node, record) in records.iter().enumerate() {
            let Some((writer, reader)) = record.resolves else { continue };
            let sources = graphs[1][reader].fields_from(&graphs[0][writer]);
            for field in
                record.fields.iter().filter(|it| matches!(it.source, Source::Next | Source::Marked(_)))
            {
                let written = sources.get(field.position).copied().flatten();
                let read = Some(field.position).filter(|&at| at < sources.len());
                survey.visit(
                    &field.step,
                    node,
                    [(writer, written), (reader, read)],
                    &mut Vec::from_iter(written),
                );
            }
        }
        survey
    }

    fn visit(&mut self, step: &'p Step, node: usize, sites: [Site; 2], route: &mut Route) {
        let mut enter = |survey: &mut Self, choice: usize, inner: &'p Step| {
            route.push(choice);
            survey.visit(inner, node, sites, route);
            route.pop();
        };
        match &step.action {
            Action::Array(inner) | Action::Map(inner) => enter(self, 0, inner),
            Action::Union(branches) => branches.iter().enumerate().for_each(|(at, it)| enter(self, at, it)),
            &Action::Record(record) => {
                self.reach.hold(node, record);
                if self.has_values(step) {
                    self.inner[node].push((record, route.clone()));
                }
            }
            Action::Enum(symbols) => {
                let route = symbols.iter().position(Option::is_none).map(|at| [route, &[at][..]].concat());
                self.spots.extend(route.map(|route| Spot { step, node, sites, route }));
            }
            Action::Fail(mismatch) => {
                self.spots.push(Spot { step, node, sites, route: route.clone() });
                if let Mismatch::Name(inner) = mismatch {
                    self.visit(inner, node, sites, route);
                }
            }
            _ if wording::loss(self.plan, step).is_some() => {
                self.spots.push(Spot { step, node, sites, route: Vec::new() })
            }
            _ => {}
        }
    }

    fn has_values(&self, step: &Step) -> bool {
        self.depths.get(self.plan.writer().graph(), step.writer).is_some()
    }

    /// The shortest way to each node that a value can get to: from a message if there is one.
    fn ways(&self, starts: &[usize], is_message: impl Fn(usize) -> bool) -> Vec<Option<Way>> {
        let mut ways = vec![None; self.inner.len()];
        for starts in
            starts.chunk_by(|&a, &b| is_message(a) == is_message(b)).filter(|_| !self.spots.is_empty())
        {
            let mut pending: VecDeque<usize> =
                starts.iter().map(|at| self.plan.records().len() + at).collect();
            pending.iter().for_each(|&node| ways[node] = Some(None));
            while let Some(node) = pending.pop_front() {
                for (at, &(record, _)) in self.inner[node].iter().enumerate() {
                    if ways[record].is_none() {
                        ways[record] = Some(Some((node, at)));
                        pending.push_back(record);
                    }
                }
            }
        }
        ways
    }

    /// The root that a spot is nearest to, and the route from there.
    fn route(&self, ways: &[Option<Way>], spot: &Spot) -> Result<(usize, Route), String> {
        let none = || "the writer's schema has no value that gets here, so no record can show it".to_owned();
        let (mut node, mut legs) = (spot.node, vec![&spot.route]);
        while let Some((holder, at)) = ways[node].filter(|_| self.has_values(spot.step)).ok_or_else(none)? {
            legs.push(&self.inner[holder][at].1);
            node = holder;
        }
        Ok((node - self.plan.records().len(), legs.into_iter().rev().flatten().copied().collect()))
    }
}
