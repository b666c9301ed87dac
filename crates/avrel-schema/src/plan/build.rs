//! Works out the steps. Records are planned from a queue, so recursion in a schema needs no stack.

use std::sync::Arc;

use foldhash::HashMap;

use super::matching::{self, Branches};
use super::{Action, Branch, FieldStep, Mismatch, Plan, RecordPlan, Source, Step};
use crate::limits::MAX_PLAN_STEPS;
use crate::{Graph, Kind, Record, Schema, TypeId};

pub(super) fn plan(writer: &Schema, reader: &Schema, pairs: Option<&[(TypeId, TypeId)]>) -> Plan {
    let mut builder = Builder {
        graphs: [writer.graph(), reader.graph()],
        queue: Vec::new(),
        record_ids: HashMap::default(),
        symbol_maps: HashMap::default(),
        empty_records: HashMap::default(),
        step_count: 0,
        is_identity: true,
        keeps_logical_types: true,
    };
    let whole = Pair { sides: Sides::Resolve, writer: writer.id(), reader: reader.id() };
    let root = match pairs {
        None => builder.step(whole),
        Some(pairs) => {
            let steps =
                pairs.iter().map(|&(writer, reader)| builder.step(whole.of(writer, reader))).collect();
            builder.finish(Action::Union(steps), whole, None)
        }
    };
    let mut records = Vec::new();
    while let Some(&(pair, from, to)) = builder.queue.get(records.len()) {
        records.push(builder.record(pair, from, to));
    }
    let Builder { step_count, is_identity, keeps_logical_types, .. } = builder;
    Plan {
        writer: writer.clone(),
        reader: reader.clone(),
        root,
        records,
        step_count,
        is_identity,
        keeps_logical_types,
    }
}

/// Which graphs the two types of a pair are in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Sides {
    Resolve,
    /// For passing over a value of the writer's.
    Writer,
    /// For reading a default of the reader's.
    Reader,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Pair {
    sides: Sides,
    writer: TypeId,
    reader: TypeId,
}

impl Pair {
    fn of(self, writer: TypeId, reader: TypeId) -> Pair {
        Pair { writer, reader, ..self }
    }
}

struct Builder<'a> {
    graphs: [&'a Graph; 2],
    /// Every record pair met so far. A position here is its position in the plan.
    queue: Vec<(Pair, &'a Record, &'a Record)>,
    record_ids: HashMap<Pair, usize>,
    symbol_maps: HashMap<Pair, Arc<[Option<u32>]>>,
    empty_records: HashMap<(Sides, TypeId), bool>,
    step_count: usize,
    is_identity: bool,
    keeps_logical_types: bool,
}

impl<'a> Builder<'a> {
    fn graphs(&self, sides: Sides) -> (&'a Graph, &'a Graph) {
        let [writer, reader] = self.graphs;
        match sides {
            Sides::Resolve => (writer, reader),
            Sides::Writer => (writer, writer),
            Sides::Reader => (reader, reader),
        }
    }

    fn step(&mut self, pair: Pair) -> Step {
        let (writers, readers) = self.graphs(pair.sides);
        let choices = match &readers[pair.reader].kind {
            Kind::Union(branches) => Some(Branches::new(readers, branches)),
            _ => None,
        };
        let Kind::Union(branches) = &writers[pair.writer].kind else {
            self.is_identity &= choices.is_none();
            return self.branch_step(pair, choices.as_ref());
        };
        let steps: Box<[Step]> =
            branches.iter().map(|&it| self.branch_step(pair.of(it, pair.reader), choices.as_ref())).collect();
        self.is_identity &=
            steps.iter().zip(0..).all(|(step, at)| step.branch.is_some_and(|it| it.index == at));
        self.finish(Action::Union(steps), pair, None)
    }

    /// Plans a writer's type that is not a union.
    fn branch_step(&mut self, pair: Pair, choices: Option<&Branches>) -> Step {
        let writer = &self.graphs(pair.sides).0[pair.writer];
        let (action, pair, branch) = match choices.map(|choices| choices.choose(writer)) {
            None => (self.named_action(pair), pair, None),
            Some(None) => (Action::Fail(Mismatch::Branch), pair, None),
            Some(Some((index, chosen))) => {
                let inner = pair.of(pair.writer, chosen);
                (self.named_action(inner), inner, Some(Branch { union: pair.reader, index: index as u32 }))
            }
        };
        self.finish(action, pair, branch)
    }

    fn named_action(&mut self, pair: Pair) -> Action {
        let (writers, readers) = self.graphs(pair.sides);
        let (writer, reader) = (&writers[pair.writer], &readers[pair.reader]);
        self.keeps_logical_types &= writer.logical == reader.logical
            && writer.attributes.get("logicalType") == reader.attributes.get("logicalType");
        let action = self.action(pair);
        if matching::same_kind(writer, reader) && !matching::names_match(writer, reader) {
            return Action::Fail(Mismatch::Name(Box::new(self.finish(action, pair, None))));
        }
        match action {
            Action::Fail(_) => action,
            _ if !matching::keeps_meaning(writer, reader) => Action::Fail(Mismatch::Logical),
            _ => action,
        }
    }

    fn action(&mut self, pair: Pair) -> Action {
        if self.step_count > MAX_PLAN_STEPS {
            return Action::Fail(Mismatch::TooComplex);
        }
        let (writers, readers) = self.graphs(pair.sides);
        match (&writers[pair.writer].kind, &readers[pair.reader].kind) {
            (&Kind::Array(writer), &Kind::Array(reader)) => {
                Action::Array(Box::new(self.step(pair.of(writer, reader))))
            }
            (&Kind::Map(writer), &Kind::Map(reader)) => {
                Action::Map(Box::new(self.step(pair.of(writer, reader))))
            }
            (Kind::Fixed(writer), Kind::Fixed(reader)) if writer.size == reader.size => {
                Action::Fixed(writer.size)
            }
            (Kind::Fixed(_), Kind::Fixed(_)) => Action::Fail(Mismatch::Size),
            (Kind::Enum(writer), Kind::Enum(reader)) => {
                let symbols = self.symbol_maps.entry(pair).or_insert_with(|| {
                    self.is_identity &= reader.symbols.starts_with(&writer.symbols);
                    writer
                        .symbols
                        .iter()
                        .map(|it| reader.position(it).or(reader.default).map(|at| at as u32))
                        .collect()
                });
                Action::Enum(symbols.clone())
            }
            (Kind::Record(writer), Kind::Record(reader)) => {
                Action::Record(*self.record_ids.entry(pair).or_insert_with(|| {
                    self.queue.push((pair, writer, reader));
                    self.queue.len() - 1
                }))
            }
            (writer, reader) => matching::primitive(writer, reader).unwrap_or(Action::Fail(Mismatch::Type)),
        }
    }

    fn finish(&mut self, action: Action, pair: Pair, branch: Option<Branch>) -> Step {
        use Action::*;
        self.is_identity &= !matches!(
            action,
            IntAsFloat | IntAsDouble | LongAsFloat | LongAsDouble | FloatAsDouble | Fail(_)
        );
        self.step_count += 1;
        let (index, is_empty) = (self.step_count as u32 - 1, self.is_empty(pair.sides, pair.writer));
        Step { action, writer: pair.writer, reader: pair.reader, branch, index, is_empty }
    }

    fn record(&mut self, pair: Pair, writer: &Record, reader: &Record) -> RecordPlan {
        let resolves = (pair.sides == Sides::Resolve).then_some((pair.writer, pair.reader));
        if self.step_count > MAX_PLAN_STEPS {
            let step = self.finish(Action::Fail(Mismatch::TooComplex), pair, None);
            return RecordPlan {
                fields: vec![FieldStep { source: Source::Next, step, position: 0 }],
                is_in_order: true,
                resolves,
            };
        }
        let sources = matching::fields(writer, reader);
        let mut passed = Passed { next: 0, is_wanted: vec![false; writer.fields.len()], marks: Vec::new() };
        sources.iter().flatten().for_each(|&at| passed.is_wanted[at] = true);
        let mut fields = Vec::with_capacity(reader.fields.len());
        for (position, (field, source)) in reader.fields.iter().zip(sources).enumerate() {
            let (source, step) = match (source, &field.encoded_default) {
                (Some(at), _) => {
                    self.pass_over(writer, at, &mut passed, &mut fields);
                    passed.next = passed.next.max(at + 1);
                    let source = passed.marks.binary_search(&at).map_or(Source::Next, Source::Marked);
                    (source, self.step(pair.of(writer.fields[at].ty, field.ty)))
                }
                (None, Some(bytes)) => {
                    let own = Pair { sides: Sides::Reader, writer: field.ty, reader: field.ty };
                    (Source::Default([bytes, &[0; 64][..]].concat().into()), self.step(own))
                }
                (None, None) => {
                    (Source::Next, self.finish(Action::Fail(Mismatch::Field(position)), pair, None))
                }
            };
            fields.push(FieldStep { source, step, position });
        }
        self.pass_over(writer, writer.fields.len(), &mut passed, &mut fields);
        let is_in_order = fields.iter().all(|field| matches!(field.source, Source::Next));
        self.is_identity &= is_in_order;
        RecordPlan { fields, is_in_order, resolves }
    }

    /// Adds steps for the writer's fields that lie before `end`.
    fn pass_over(&mut self, writer: &Record, end: usize, passed: &mut Passed, fields: &mut Vec<FieldStep>) {
        for position in passed.next..end {
            let ty = writer.fields[position].ty;
            let source = if passed.is_wanted[position] { Source::Mark } else { Source::Drop };
            passed.marks.extend(passed.is_wanted[position].then_some(position));
            fields.push(FieldStep {
                source,
                step: self.step(Pair { sides: Sides::Writer, writer: ty, reader: ty }),
                position,
            });
        }
    }

    fn is_empty(&mut self, sides: Sides, ty: TypeId) -> bool {
        match &self.graphs(sides).0[ty].kind {
            Kind::Null => true,
            Kind::Fixed(fixed) => fixed.size == 0,
            Kind::Record(_) if let Some(&known) = self.empty_records.get(&(sides, ty)) => known,
            Kind::Record(record) => {
                // A record that holds itself has no values, so either answer will do.
                self.empty_records.insert((sides, ty), true);
                let is_empty = record.fields.iter().all(|field| self.is_empty(sides, field.ty));
                self.empty_records.insert((sides, ty), is_empty);
                is_empty
            }
            _ => false,
        }
    }
}

/// How far the input has been read within a writer's record.
struct Passed {
    next: usize,
    is_wanted: Vec<bool>,
    /// The writer's positions of the marked fields.
    marks: Vec<usize>,
}
