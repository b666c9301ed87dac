//! Takes shredded rows to a target, in the form of the tables that it has.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, Int64Array, RecordBatch, RecordBatchOptions, new_null_array};
use arrow_schema::SchemaRef;
use avrel_codec::{Error, ErrorKind, Result};

use super::deletions::Deletions;
use super::merge::Merge;
use super::messages::{Reject, add_counts};
use super::{Outcome, Summary};
use crate::layout::evolve;
use crate::target::{Plan, State, Target};
use crate::{Layout, Mode, Scalar, failed};

pub(super) struct Writing<'l, 't> {
    target: Session<'l, 't>,
    layout: &'l Layout,
    pub state: State,
    /// For each of the layout's tables.
    places: Vec<Place>,
    merge: Option<Merge>,
    pub summary: Summary,
}

/// Rolls back unless the load was committed first.
struct Session<'l, 't>(&'l mut Target<'t>);

impl Drop for Session<'_, '_> {
    fn drop(&mut self) {
        self.0.store.roll_back();
    }
}

/// Holds a target, so that a layout can be chosen by notes that no other load can change.
#[doc(hidden)]
pub struct Turn<'l, 't> {
    target: Session<'l, 't>,
    stored: State,
}

impl<'l, 't> Turn<'l, 't> {
    /// Waits for other loads into the target.
    pub fn take(target: &'l mut Target<'t>) -> Result<Self> {
        let target = Session(target);
        Ok(Turn { stored: target.0.store.begin()?, target })
    }

    /// As the last load left them.
    pub fn notes(&self) -> &BTreeMap<String, String> {
        &self.stored.notes
    }
}

/// Where a table of the layout is among the target's.
struct Place {
    table: usize,
    schema: SchemaRef,
    /// For each of the target's columns, the layout's.
    columns: Vec<Option<usize>>,
    is_numbered: bool,
}

impl<'l, 't> Writing<'l, 't> {
    pub(super) fn begin(turn: Turn<'l, 't>, layout: &'l Layout, is_migrated: bool) -> Result<Self> {
        let Turn { target, mut stored } = turn;
        if is_migrated {
            let is_altered = |top: &crate::Table| layout.tables().iter().any(|it| it.name == top.name);
            let others =
                stored.tables.iter().filter(|it| !is_altered(&stored.tables[it.top(&stored.tables)]));
            stored.tables = others.chain(layout.tables()).cloned().collect();
        }
        let tables = evolve(&stored.tables, layout.tables()).map_err(|refused| {
            let message = format!(
                "the target's tables cannot take this load, so nothing was written:\n  {}\n\
                 Use a new target, or migrate a database's tables",
                refused.join("\n  ")
            );
            Error::new(ErrorKind::Incompatible, message)
        })?;
        let place = |own: &crate::Table| {
            let table = tables.iter().position(|it| it.name == own.name).unwrap_or_default();
            let positions: foldhash::HashMap<&str, usize> = own
                .columns
                .iter()
                .enumerate()
                .filter(|(_, it)| it.scalar != Scalar::Null)
                .map(|(at, it)| (it.name.as_str(), at))
                .collect();
            let columns = tables[table]
                .columns
                .iter()
                .map(|column| positions.get(column.name.as_str()).copied())
                .collect();
            Place {
                table,
                schema: tables[table].arrow_schema(),
                columns,
                is_numbered: layout.tables()[own.top(layout.tables())].is_numbered(),
            }
        };
        let places: Vec<Place> = layout.tables().iter().map(place).collect();
        let plan = Plan {
            stored: stored.tables,
            tables: tables.clone(),
            used: places.iter().map(|it| it.table).collect(),
            mode: layout.mode(),
        };
        let last_row = target.0.store.prepare(plan)?.max(stored.last_row);
        let merge = (layout.mode() == Mode::Merge).then(|| Merge::new(layout.tables())).transpose()?;
        let summary = Summary {
            rows: layout.tables().iter().map(|table| (table.name.clone(), 0)).collect(),
            ..Summary::default()
        };
        Ok(Writing { target, layout, state: State { tables, last_row, ..stored }, places, merge, summary })
    }

    /// In merge mode no row is written before the commit, so earlier loads' rows can go at once.
    pub(super) fn add_with(&mut self, outcome: Outcome, deletions: Vec<Deletions>) -> Result<()> {
        for mut it in deletions.into_iter().filter(|it| !it.positions.is_empty()) {
            let keys = it.take_keys()?;
            self.target.0.store.delete(self.places[it.table].table, &keys)?;
            self.merge.iter_mut().for_each(|merge| merge.expect_deletions(it.table, &it.positions, &keys));
        }
        self.add(vec![outcome], &mut |_| Ok(()))
    }

    pub(super) fn add(
        &mut self,
        round: Vec<Outcome>,
        reject: &mut impl FnMut(Reject) -> Result<()>,
    ) -> Result<()> {
        let mut batches = vec![Vec::new(); self.places.len()];
        for (tables, messages, notes) in round {
            self.summary.rejected += notes.rejects.len() as u64;
            notes.rejects.into_iter().try_for_each(&mut *reject)?;
            add_counts(&mut self.summary.dropped, notes.dropped);
            add_counts(&mut self.summary.envelope_keys, notes.envelope_keys);
            match &mut self.merge {
                Some(merge) => merge.add(self.layout.tables(), tables)?,
                None => {
                    for (at, shredded) in tables.into_iter().enumerate() {
                        batches[at].push(self.conform(at, &shredded.batch)?);
                    }
                }
            }
            self.summary.messages += u64::from(messages);
            self.state.last_row += i64::from(messages);
        }
        self.write(batches.into_iter().enumerate().collect())
    }

    /// Puts a batch's columns in the target's order, with nulls for those it lacks, and moves `_row` past the earlier rows.
    fn conform(&self, table: usize, batch: &RecordBatch) -> Result<RecordBatch> {
        let place = &self.places[table];
        let column = |(at, field): (&Option<usize>, &Arc<arrow_schema::Field>)| match at {
            Some(0) if place.is_numbered => {
                Arc::new(batch.column(0).as_primitive::<Int64Type>().unary(|row| row + self.state.last_row)
                    as Int64Array) as ArrayRef
            }
            Some(at) => batch.column(*at).clone(),
            None => new_null_array(field.data_type(), batch.num_rows()),
        };
        let columns = place.columns.iter().zip(place.schema.fields()).map(column).collect();
        RecordBatch::try_new_with_options(
            place.schema.clone(),
            columns,
            &RecordBatchOptions::new().with_row_count(Some(batch.num_rows())),
        )
        .map_err(failed)
    }

    fn write(&mut self, mut round: Vec<(usize, Vec<RecordBatch>)>) -> Result<()> {
        for (table, batches) in &mut round {
            batches.retain(|batch| batch.num_rows() > 0);
            self.summary.rows[*table].1 += batches.iter().map(|batch| batch.num_rows() as u64).sum::<u64>();
            *table = self.places[*table].table;
        }
        round.retain(|(_, batches)| !batches.is_empty());
        self.target.0.store.write(&round)
    }

    pub(super) fn commit(mut self) -> Result<Summary> {
        if let Some(merge) = self.merge.take() {
            merge.replay(|table, batches| {
                let batches =
                    batches.iter().map(|batch| self.conform(table, batch)).collect::<Result<_>>()?;
                self.write(vec![(table, batches)])
            })?;
        }
        self.summary.guarded_cells = self.target.0.store.commit(&self.state)?;
        Ok(std::mem::take(&mut self.summary))
    }
}
