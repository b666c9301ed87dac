//! Carries out `extends`: the fields of the bases come first, each once.
//!
//! This works on the graph, where a field's type is an id, so a field keeps its meaning
//! when it moves into another namespace.

use foldhash::{HashMap, HashSet};

use super::keys::wrong_value;
use super::{Linker, Scope};
use crate::equal::Comparison;
use crate::json::Json;
use crate::limits::MAX_INHERITED_FIELDS;
use crate::source::Span;
use crate::{Code, Diagnostic, Field, Kind, Order, TypeId};

pub(super) struct Extension {
    pub record: TypeId,
    pub bases: Vec<(TypeId, Span)>,
}

/// The fields of one record as they are gathered.
#[derive(Default)]
struct Gathered {
    fields: Vec<Field>,
    positions: HashMap<String, usize>,
    /// Disagreements between bases, which the record may settle by restating the field.
    disputes: Vec<(usize, Diagnostic)>,
}

impl Linker<'_> {
    pub(super) fn bases(&mut self, extends: &Json, scope: Scope) -> Vec<(TypeId, Span)> {
        let mut bases = Vec::new();
        for base in extends.as_array().unwrap_or(std::slice::from_ref(extends)) {
            match base.as_str() {
                Some(name) => {
                    bases.push((self.reference(name, base.span, Scope { item: None, ..scope }), base.span))
                }
                None => {
                    self.report(wrong_value(base, "`extends`", "the name of a record, or a list of names"))
                }
            }
        }
        bases
    }

    pub(super) fn inherit(&mut self) {
        let extensions = std::mem::take(&mut self.extensions);
        let mut waiting: HashMap<TypeId, &Extension> = extensions.iter().map(|it| (it.record, it)).collect();
        let mut inherited = 0;
        for start in &extensions {
            // Each entry is a record and how many of its bases have been visited.
            let mut path: Vec<(&Extension, usize)> =
                Vec::from_iter(waiting.remove(&start.record).map(|it| (it, 0)));
            let mut on_path = HashSet::from_iter([start.record]);
            while let Some((extension, visited)) = path.pop() {
                let Some(&(base, span)) = extension.bases.get(visited) else {
                    on_path.remove(&extension.record);
                    inherited += self.extend(extension);
                    if inherited > MAX_INHERITED_FIELDS {
                        let message = format!("records inherit over {MAX_INHERITED_FIELDS} fields in all");
                        return self.report(
                            Diagnostic::error(Code::Limit, message).at(self.graph[extension.record].span),
                        );
                    }
                    continue;
                };
                path.push((extension, visited + 1));
                if on_path.contains(&base) {
                    let cycle = path.iter().map(|(it, _)| it.record).skip_while(|&record| record != base);
                    self.report_cycle(&cycle.chain([base]).collect::<Vec<_>>(), span);
                } else if let Some(next) = waiting.remove(&base) {
                    on_path.insert(base);
                    path.push((next, 0));
                }
            }
        }
    }

    fn report_cycle(&mut self, cycle: &[TypeId], span: Span) {
        let names: Vec<&str> = cycle.iter().map(|&id| self.graph[id].label()).collect();
        let mistake = Diagnostic::error(Code::InvalidExtends, format!("`{}` extends itself", names[0]))
            .label(span, format!("the cycle is {}", names.join(" -> ")))
            .help("move the shared fields into a record that extends none of these");
        self.report(mistake);
        self.damaged.extend(cycle);
    }

    /// Rewrites a record whose bases are complete, and returns how many fields it inherited.
    fn extend(&mut self, extension: &Extension) -> usize {
        let mut gathered = Gathered::default();
        let mut inherited = 0;
        for &(base, span) in &extension.bases {
            if self.damaged.contains(&base) {
                self.damaged.insert(extension.record);
            } else if let Some(record) = self.graph[base].as_record() {
                inherited += record.fields.len();
                for field in &record.fields {
                    let field =
                        Field { inherited_from: field.inherited_from.or(Some(base)), ..field.clone() };
                    self.gather(field, span, &mut gathered);
                }
            } else {
                let message = format!("`{}` is not a record", self.graph[base].label());
                let mistake = Diagnostic::error(Code::InvalidExtends, message).at(span);
                self.report(
                    mistake.help("only records can be extended; to hold a value of this type, add a field"),
                );
            }
        }
        let own =
            self.graph[extension.record].as_record().map(|record| record.fields.clone()).unwrap_or_default();
        own.into_iter().for_each(|field| self.restate(field, &mut gathered));
        self.diagnostics.extend(gathered.disputes.into_iter().map(|(_, dispute)| dispute));
        if let Kind::Record(record) = &mut self.graph.types[extension.record.index()].kind {
            record.set_fields(gathered.fields);
            record.bases = extension.bases.iter().map(|&(base, _)| base).collect();
        }
        inherited
    }

    fn gather(&self, field: Field, through: Span, gathered: &mut Gathered) {
        let at = *gathered.positions.entry(field.name.clone()).or_insert(gathered.fields.len());
        let Some(earlier) = gathered.fields.get_mut(at) else { return gathered.fields.push(field) };
        let Some(what) = Comparison(&self.graph, &self.graph).in_field(earlier, &field) else { return };
        if self.descends(field.inherited_from, earlier.inherited_from) {
            *earlier = field;
        } else if what != "doc" && !self.descends(earlier.inherited_from, field.inherited_from) {
            let is_type = what == "type";
            let message = format!("two bases disagree on the {what} of field `{}`", field.name);
            let dispute = Diagnostic::error(Code::FieldClash, message)
                .at(through)
                .label(earlier.span, "one is here")
                .label(field.span, "the other is here")
                .help(if is_type {
                    "rename one, or give both one type"
                } else {
                    "restate the field to choose"
                });
            gathered.disputes.push((if is_type { usize::MAX } else { at }, dispute));
        }
    }

    /// Adds a record's own field. What it leaves unsaid of an inherited one stays as it was.
    fn restate(&mut self, own: Field, gathered: &mut Gathered) {
        let Some(&at) = gathered.positions.get(&own.name) else { return gathered.fields.push(own) };
        gathered.disputes.retain(|&(disputed, _)| disputed != at);
        let field = &mut gathered.fields[at];
        if own.ty != self.invalid && !Comparison(&self.graph, &self.graph).same_use(field.ty, own.ty) {
            let message = format!("field `{}` is inherited with another type", own.name);
            let mistake = Diagnostic::error(Code::FieldClash, message)
                .label(own.span, format!("`{}` here", self.graph.describe(own.ty)))
                .label(field.span, format!("`{}` in the base", self.graph.describe(field.ty)))
                .help("a restated field may change its doc or default, not its type");
            return self.report(mistake);
        }
        field.doc = own.doc.or(field.doc.take());
        field.default = own.default.or(field.default.take());
        if own.order != Order::Ascending {
            field.order = own.order;
        }
        field.aliases.retain(|alias| !own.aliases.contains(alias));
        field.aliases.extend(own.aliases);
        field.attributes.0.retain(|member| own.attributes.get(&member.key).is_none());
        field.attributes.0.extend(own.attributes.0);
        (field.inherited_from, field.span) = (None, own.span);
    }

    /// Whether `record` extends `ancestor`, directly or not.
    fn descends(&self, record: Option<TypeId>, ancestor: Option<TypeId>) -> bool {
        let (mut pending, mut seen) = (Vec::from_iter(record), HashSet::default());
        while let Some(id) = pending.pop() {
            let bases = self.graph[id].as_record().map_or(&[][..], |record| &record.bases);
            pending.extend(bases.iter().filter(|&&base| seen.insert(base)));
        }
        ancestor.is_some_and(|ancestor| seen.contains(&ancestor))
    }
}
