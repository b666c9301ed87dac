//! What reading a writer's data as a root's schema would lose or mix up, though Avro allows it.

use avrel_schema::plan::{Action, Source, Step};
use avrel_schema::{Field, Plan, Record};

use crate::arrow::duration_unit;
use crate::names::is_named_after_key;

#[derive(Default)]
pub(super) struct Fit {
    /// The writer's fields that would be passed over.
    pub unmapped: Vec<String>,
    /// Why some values would be taken for others.
    pub mistaken: Option<String>,
}

impl Fit {
    pub(super) fn of(plan: &Plan) -> Fit {
        let mut fit = Fit::default();
        fit.visit(plan, plan.root(), "", &mut Vec::new());
        fit
    }

    fn visit(&mut self, plan: &Plan, step: &Step, field: &str, seen: &mut Vec<usize>) {
        let (writer, reader) = (&plan.writer().graph()[step.writer], &plan.reader().graph()[step.reader]);
        match &step.action {
            Action::Array(inner) | Action::Map(inner) => self.visit(plan, inner, field, seen),
            Action::Union(branches) => {
                branches.iter().for_each(|branch| self.visit(plan, branch, field, seen))
            }
            Action::Record(index) if !seen.contains(index) => {
                seen.push(*index);
                let Some((from, to)) = writer.as_record().zip(reader.as_record()) else { return };
                let ignored = reader.ignored_fields();
                for it in &plan.records()[*index].fields {
                    match it.source {
                        Source::Drop if !ignored.contains(&from.fields[it.position].json_name()) => self
                            .unmapped
                            .push(format!("{}.{}", writer.label(), from.fields[it.position].name)),
                        Source::Next | Source::Marked(_) => {
                            let field = &to.fields[it.position];
                            self.mistaken = self.mistaken.take().or_else(|| other_key(field, from, to));
                            self.visit(plan, &it.step, &field.name, seen);
                        }
                        _ => {}
                    }
                }
            }
            _ if let Some((from, to)) = duration_unit(writer).zip(duration_unit(reader))
                && from != to =>
            {
                self.mistaken = Some(format!("`{field}` is in {from}, but its column is in {to}"));
            }
            _ => {}
        }
    }
}

/// Fields are paired by name, and two keys may have been cleaned to one name.
fn other_key(wanted: &Field, writer: &Record, reader: &Record) -> Option<String> {
    let written = &writer.fields[writer.position(&wanted.name)?];
    let (from, to) = (written.json_name(), wanted.json_name());
    let has = |record: &Record, key: &str| record.fields.iter().any(|it| it.json_name() == key);
    let is_other = from != to
        && match [written, wanted].map(is_named_after_key) {
            [true, true] => true,
            [false, false] => false,
            _ => has(reader, from) || has(writer, to),
        };
    is_other
        .then(|| format!("`{from}` and `{to}` would share the column `{}`; rename one of them", wanted.name))
}
