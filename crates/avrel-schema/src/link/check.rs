//! Checks that compare definitions, or need the whole graph.

use super::{Linker, Rules};
use crate::default::DefaultEncoder;
use crate::equal::Comparison;
use crate::{Code, Diagnostic, Kind, TypeId};

impl Linker<'_> {
    /// Copies may stand in different schemas, but one schema defines a type once.
    pub(super) fn check_defined_once(&mut self, index: usize) {
        let this = &self.definitions.all[index];
        let same_name = self.definitions.named(this.name.full());
        let earlier = same_name[..same_name.partition_point(|&other| other < index)].last();
        let Some(earlier) = earlier.map(|&other| &self.definitions.all[other]) else { return };
        if earlier.item == this.item
            || (earlier.document == this.document && earlier.is_outermost && this.is_outermost)
        {
            let mistake = Diagnostic::error(Code::DuplicateType, format!("`{}` is defined twice", this.name))
                .at(this.span)
                .label(earlier.span, "first defined here")
                .help(format!("after its definition, use the type by name: \"{}\"", this.name));
            self.report_if_strict(mistake);
        }
    }

    pub(super) fn check_copies(&mut self) {
        for (copy, first) in std::mem::take(&mut self.copies) {
            let span = self.graph[copy].span;
            if self.rules == Rules::Lenient {
                self.take_docs(first, copy);
            }
            let Some(difference) = Comparison(&self.graph, &self.graph).difference(first, copy) else {
                continue;
            };
            let is_reported = |it: &Diagnostic| it.code == Code::DuplicateType && it.labels[0].span == span;
            if self.holds_damage(copy) || self.holds_damage(first) || self.diagnostics.iter().any(is_reported)
            {
                continue;
            }
            let message = format!("`{}` has two different definitions", self.graph[first].label());
            let mistake = Diagnostic::error(Code::ConflictingTypes, message)
                .label(span, format!("they differ in {difference}"))
                .label(self.graph[first].span, "the other definition")
                .help("keep one definition and use it by name, or rename one of them");
            self.report(mistake);
        }
    }

    /// Java ignores docs when it compares copies, so a file's header may hold copies that differ in them.
    fn take_docs(&mut self, from: TypeId, to: TypeId) {
        let Ok([from, to]) = self.graph.types.get_disjoint_mut([from.index(), to.index()]) else { return };
        match (&from.kind, &mut to.kind) {
            (Kind::Enum(from), Kind::Enum(to)) => to.named.doc.clone_from(&from.named.doc),
            (Kind::Fixed(from), Kind::Fixed(to)) => to.named.doc.clone_from(&from.named.doc),
            (Kind::Record(from), Kind::Record(to)) => {
                to.named.doc.clone_from(&from.named.doc);
                to.fields.iter_mut().zip(&from.fields).for_each(|(to, from)| to.doc.clone_from(&from.doc));
            }
            _ => {}
        }
    }

    pub(super) fn check_defaults(&mut self) {
        let is_lenient = self.rules == Rules::Lenient;
        for id in self.graph.ids() {
            let Some(record) = self.graph[id].as_record() else { continue };
            let mut encoded = Vec::new();
            for (at, field) in record.fields.iter().enumerate() {
                let Some(default) = &field.default else { continue };
                match DefaultEncoder::encode(&self.graph, field.ty, default, is_lenient) {
                    Ok((bytes, doubts)) => {
                        encoded.push((at, bytes, doubts.has_mistaken_decimal));
                        self.diagnostics.extend(doubts.warning.filter(|_| !is_lenient));
                    }
                    Err(misfit) => {
                        if !is_lenient && !self.holds_damage(field.ty) {
                            self.diagnostics.push(misfit.to_diagnostic(&self.graph, &field.name));
                        }
                        // Finding that out is slow, and more of the same may follow.
                        if misfit.is_endless() {
                            return;
                        }
                    }
                }
            }
            if let Kind::Record(record) = &mut self.graph.types[id.index()].kind {
                for (at, bytes, is_mistaken) in encoded {
                    let field = &mut record.fields[at];
                    (field.encoded_default, field.has_mistaken_default) = (Some(bytes), is_mistaken);
                }
            }
        }
    }

    fn holds_damage(&self, root: TypeId) -> bool {
        let (mut pending, mut seen) = (vec![root], foldhash::HashSet::default());
        while let Some(id) = pending.pop() {
            if self.damaged.contains(&id) {
                return true;
            }
            pending.extend(self.graph[id].children().filter(|&child| seen.insert(child)));
        }
        false
    }
}
