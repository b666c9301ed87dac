//! Chooses the branch of a union for a JSON value.

use std::collections::BTreeMap;

use avrel_schema::TypeId;
use avrel_schema::diagnostic::abridge;

use super::nodes::{Form, Node, UnionNode};
use super::number::Number;
use super::read::Reading;
use super::scan::Ends;
use super::{Encoding, Scanner};
use crate::binary::Encoder;
use crate::{Error, ErrorKind, Result};

/// What is known of the objects of one datum. Without it, unions inside one another would each read them again.
#[derive(Default)]
pub(super) struct Trials {
    /// By an object's distance from the end and its union: the branches that are left, and whether it fits them.
    branches: BTreeMap<(usize, TypeId), (Vec<usize>, bool)>,
    ends: Ends,
}

impl Reading<'_> {
    #[inline(never)]
    pub(super) fn union(
        &self,
        node: &Node,
        union: &UnionNode,
        input: &mut Scanner,
        out: &mut Encoder,
    ) -> Result<()> {
        let table = &union.table;
        let candidates = match (input.peek(), self.json.encoding) {
            (b'{', Encoding::Avro) => return self.wrapped(node, union, input, out),
            (_, Encoding::Avro) => {
                let example = union.branches.last().map_or("type", |branch| self.graph[branch.ty].label());
                return Err(input.mismatch(&format!("a union's value as in {{\"{example}\": ...}}")));
            }
            (b'{', _) => return self.object(node, union, input, out),
            (b'"', _) => return self.string_branch(node, union, input, out),
            (b'[', _) => table.array.as_slice(),
            (b't' | b'f', _) => table.boolean.as_slice(),
            _ if let Some(number) = input.clone().number().filter(Number::is_integer) => {
                return self.integer_branch(node, union, &number, input, out);
            }
            (b'-' | b'0'..=b'9' | b'N' | b'I', _) => &table.fractions,
            _ => &[],
        };
        self.first_fit(union, candidates, input, out).unwrap_or_else(|| Err(self.mismatch(node, input)))
    }

    fn branch(&self, union: &UnionNode, at: usize, input: &mut Scanner, out: &mut Encoder) -> Result<()> {
        out.index(at);
        self.any_value(&union.branches[at], input, out)
    }

    /// If none fits, gives the error of the first. `None` if there are no candidates.
    fn first_fit<'c>(
        &self,
        union: &UnionNode,
        candidates: impl IntoIterator<Item = &'c usize>,
        input: &mut Scanner,
        out: &mut Encoder,
    ) -> Option<Result<()>> {
        let (start, checkpoint) = (input.clone(), out.checkpoint());
        let mut first_failure = None;
        for &at in candidates {
            *input = start.clone();
            match self.branch(union, at, input, out) {
                Ok(()) => return Some(Ok(())),
                Err(error) => _ = first_failure.get_or_insert((error, input.clone())),
            }
            out.roll_back(checkpoint);
        }
        let (error, fault) = first_failure?;
        *input = fault;
        Some(Err(error))
    }

    /// Those candidates that the value fits.
    fn all_fits(
        &self,
        union: &UnionNode,
        candidates: &[usize],
        input: &Scanner,
        out: &mut Encoder,
    ) -> Result<Vec<usize>> {
        let (checkpoint, mut fits) = (out.checkpoint(), Vec::new());
        for &at in candidates {
            let tried = self.trial().branch(union, at, &mut input.clone(), out);
            out.roll_back(checkpoint);
            match tried {
                Ok(()) => fits.push(at),
                Err(error) if error.kind() == ErrorKind::Limit => return Err(error),
                Err(_) => {}
            }
        }
        Ok(fits)
    }

    fn trial(&self) -> Self {
        Reading { is_trial: true, ..*self }
    }

    fn integer_branch(
        &self,
        node: &Node,
        union: &UnionNode,
        number: &Number,
        input: &mut Scanner,
        out: &mut Encoder,
    ) -> Result<()> {
        let (table, start) = (&union.table, input.clone());
        let would_round = |at: usize| {
            let nearest = match union.branches[at].form {
                Form::Double if !table.rounds_integers => number.to_f64(),
                Form::Float if !table.rounds_integers => number.to_f32().map(f64::from),
                _ => None,
            };
            nearest.is_some_and(|nearest| !number.is_exactly(nearest))
        };
        let (ranked, times) = table.integers.split_at(table.integers.len() - table.rival_times);
        let failure = match self.first_fit(union, ranked.iter().filter(|&&at| !would_round(at)), input, out) {
            Some(Ok(())) => return Ok(()),
            failure => failure,
        };
        *input = start;
        let fits = self.all_fits(union, times, input, out)?;
        if !fits.is_empty() {
            return self.branch(union, self.sole(union, &fits)?, input, out);
        }
        let Some(&nearest) = ranked.iter().find(|&&at| would_round(at)) else {
            return failure.unwrap_or_else(|| Err(self.mismatch(node, input)));
        };
        Err(Error::invalid(format!(
            "no branch of `{}` holds {} exactly; write {{\"{}\": ...}} to round it",
            self.graph.describe(node.ty),
            abridge(&String::from_utf8_lossy(number.text)),
            self.graph[union.branches[nearest].ty].label()
        )))
    }

    fn string_branch(
        &self,
        node: &Node,
        union: &UnionNode,
        input: &mut Scanner,
        out: &mut Encoder,
    ) -> Result<()> {
        let table = &union.table;
        if let ([only], []) = (&table.strings[..], &table.quoted_numbers[..]) {
            return self.branch(union, *only, input, out);
        }
        let start = input.clone();
        let fits = if table.strings.len() > 1 {
            &self.all_fits(union, &table.strings, input, out)?
        } else {
            &table.strings
        };
        if fits.len() > 1 {
            return Err(self.ambiguous(union, fits));
        }
        for candidates in [fits, &table.quoted_numbers] {
            if let Some(Ok(())) = self.trial().first_fit(union, candidates, input, out) {
                return Ok(());
            }
            *input = start.clone();
        }
        Err(self.mismatch(node, input))
    }

    fn object(&self, node: &Node, union: &UnionNode, input: &mut Scanner, out: &mut Encoder) -> Result<()> {
        let table = &union.table;
        if table.records.is_empty() && table.map.is_none() {
            return self.wrapped(node, union, input, out);
        }
        let key = input.first_key();
        let owners = key.as_deref().and_then(|key| union.owners.get(key));
        if let Some(key) = key.as_deref() {
            // A wrapper that was not needed is accepted too, where it can be nothing else.
            let is_spare = || owners.is_none() && table.map.is_none() && self.labelled(union, key).is_some();
            if (table.wrapped_by(key).is_some() || is_spare())
                && input.has_one_member(self.json_depth(), Some(&mut self.trials.borrow_mut().ends))
            {
                return self.wrapped(node, union, input, out);
            }
        }
        let chosen = match (&table.records[..], table.map, owners.map(Vec::as_slice)) {
            (&[only], None, _) | (&[], Some(only), _) => only,
            (_, None, Some(&[(only, _)])) if !self.json.drops_unknown => only,
            _ => match self.by_keys(node, union, input, out)? {
                (_, true) if self.is_trial => return self.pass_over(input),
                (chosen, _) => chosen,
            },
        };
        self.branch(union, chosen, input, out)
    }

    fn pass_over(&self, input: &mut Scanner) -> Result<()> {
        input.skip_with(self.json_depth(), Some(&mut self.trials.borrow_mut().ends))
    }

    /// Each level may have a wrapper.
    fn json_depth(&self) -> u32 {
        self.json.limits.max_depth.saturating_mul(2)
    }

    /// Prefers a record with exactly the object's keys, then one that can do without the rest, then the map.
    /// Also says whether the object was tried, and fits.
    fn by_keys(
        &self,
        node: &Node,
        union: &UnionNode,
        input: &mut Scanner,
        out: &mut Encoder,
    ) -> Result<(usize, bool)> {
        let place = (input.rest.len(), node.ty);
        if let Some((known, fits)) = self.trials.borrow().branches.get(&place) {
            return Ok((self.sole(union, known)?, *fits));
        }
        let (mut ahead, mut key_count) = (input.clone(), 0);
        // For each branch, how many of the keys it requires, and has.
        let mut hits = vec![(0, 0); union.branches.len()];
        let scanned = (|| {
            ahead.eat(b'{');
            while ahead.has_next(b'}', key_count)? {
                for &(branch, is_required) in union.owners.get(&*ahead.key()?).into_iter().flatten() {
                    hits[branch] = (hits[branch].0 + usize::from(is_required), hits[branch].1 + 1);
                }
                self.pass_over(&mut ahead)?;
                key_count += 1;
            }
            Ok(())
        })();
        scanned.inspect_err(|_: &Error| *input = ahead)?;

        let table = &union.table;
        let mut candidates = table.records.clone();
        candidates.retain(|&at| hits[at].0 >= union.field_counts[at].0);
        let most_known = candidates.iter().map(|&at| hits[at].1).max().unwrap_or(0);
        let may_drop = self.json.drops_unknown && table.map.is_none();
        candidates.retain(|&at| hits[at].1 == if may_drop { most_known } else { key_count });
        if candidates.iter().any(|&at| union.field_counts[at].1 == hits[at].1) {
            candidates.retain(|&at| union.field_counts[at].1 == hits[at].1);
        }
        let mut is_fit = false;
        if candidates.len() > 1 {
            let fits = self.all_fits(union, &candidates, input, out)?;
            is_fit = !fits.is_empty();
            candidates = if is_fit { fits } else { vec![table.map.unwrap_or(candidates[0])] };
            if self.is_trial {
                self.trials.borrow_mut().branches.insert(place, (candidates.clone(), is_fit));
            }
        }
        if !candidates.is_empty() {
            return Ok((self.sole(union, &candidates)?, is_fit));
        }
        // The nearest record gives the most useful error.
        let nearest = table.map.or(table.records.iter().copied().rev().max_by_key(|&at| hits[at].1));
        Ok((nearest.ok_or_else(|| self.mismatch(node, input))?, false))
    }

    /// Reads `{"label": value}`.
    fn wrapped(&self, node: &Node, union: &UnionNode, input: &mut Scanner, out: &mut Encoder) -> Result<()> {
        let mut ahead = input.clone();
        ahead.eat(b'{');
        let Some(at) = ahead.key().ok().and_then(|label| self.labelled(union, &label)) else {
            let described = self.graph.describe(node.ty);
            return Err(Error::invalid(format!(
                "expected `{described}`, found an object whose key is not one of these"
            )));
        };
        *input = ahead;
        self.branch(union, at, input, out)?;
        if input.eat(b'}') { Ok(()) } else { Err(input.syntax("`}` after the union's value")) }
    }

    /// Plain JSON also takes a short name that only one branch has.
    #[inline]
    fn labelled(&self, union: &UnionNode, label: &[u8]) -> Option<usize> {
        union.table.labels.get(label).copied().or_else(|| {
            let has_name = |at: &usize| {
                self.graph[union.branches[*at].ty]
                    .named()
                    .is_some_and(|it| it.name.short().as_bytes() == label)
            };
            let mut named = (0..union.branches.len()).filter(has_name);
            named.next().filter(|_| named.next().is_none() && self.json.encoding == Encoding::Plain)
        })
    }

    /// The one of `fits`, which is not empty.
    fn sole(&self, union: &UnionNode, fits: &[usize]) -> Result<usize> {
        if let [only] = fits { Ok(*only) } else { Err(self.ambiguous(union, fits)) }
    }

    #[cold]
    fn ambiguous(&self, union: &UnionNode, fits: &[usize]) -> Error {
        let [first, second] = [0, 1].map(|at| self.graph[union.branches[fits[at]].ty].label());
        Error::invalid(format!(
            "the value is ambiguous: it fits `{first}` and `{second}`; write {{\"{first}\": ...}} to choose"
        ))
    }
}
