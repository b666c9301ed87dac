//! The specification's sort order, on encoded data.

use std::cmp::Ordering;

use avrel_schema::plan::{Action, Step};
use avrel_schema::{Order, Plan};

use super::{Decoder, Skip, walk};
use crate::{Error, Result};

/// Compares the next datum of each input. `plan` must be that of a schema with itself.
pub(crate) fn compare<'a>(
    plan: &'a Plan,
    step: &'a Step,
    a: &mut Decoder<'a>,
    b: &mut Decoder<'a>,
) -> Result<Ordering> {
    Ok(match &step.action {
        Action::Null => Ordering::Equal,
        Action::Boolean => a.boolean()?.cmp(&b.boolean()?),
        Action::Int | Action::Long => a.long()?.cmp(&b.long()?),
        Action::Float => numeric(a.float()?.into(), b.float()?.into()),
        Action::Double => numeric(a.double()?, b.double()?),
        Action::Bytes | Action::String => a.bytes()?.cmp(b.bytes()?),
        Action::Fixed(size) => a.take(*size)?.cmp(b.take(*size)?),
        Action::Enum(symbols) => a.index(symbols.len())?.cmp(&b.index(symbols.len())?),
        Action::Union(branches) => match (a.index(branches.len())?, b.index(branches.len())?) {
            (left, right) if left == right => compare(plan, &branches[left], a, b)?,
            (left, right) => left.cmp(&right),
        },
        Action::Array(item) => a.nested(|a| arrays(plan, item, a, b))?,
        Action::Record(index) => a.nested(|a| records(plan, step, *index, a, b))?,
        _ => return Err(Error::invalid("maps have no sort order; give the field \"order\": \"ignore\"")),
    })
}

/// NaN sorts last, as in Java, so that the order is total.
fn numeric(a: f64, b: f64) -> Ordering {
    a.partial_cmp(&b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
}

fn arrays<'a>(plan: &'a Plan, item: &'a Step, a: &mut Decoder<'a>, b: &mut Decoder<'a>) -> Result<Ordering> {
    let (mut left, mut right) = (0, 0);
    loop {
        if left == 0 {
            left = a.block_len(item.is_empty)?;
        }
        if right == 0 {
            right = b.block_len(item.is_empty)?;
        }
        if left == 0 || right == 0 {
            return Ok(left.cmp(&right));
        }
        match compare(plan, item, a, b)? {
            Ordering::Equal => (left, right) = (left - 1, right - 1),
            order => return Ok(order),
        }
    }
}

fn records<'a>(
    plan: &'a Plan,
    step: &Step,
    index: usize,
    a: &mut Decoder<'a>,
    b: &mut Decoder<'a>,
) -> Result<Ordering> {
    let declared = plan.reader().graph()[step.reader].as_record().map_or(&[][..], |record| &record.fields);
    a.charge(if step.is_empty { declared.len() as u64 } else { 0 })?;
    for (field, planned) in declared.iter().zip(&plan.records()[index].fields) {
        let order = match field.order {
            Order::Ascending => compare(plan, &planned.step, a, b),
            Order::Descending => compare(plan, &planned.step, a, b).map(Ordering::reverse),
            Order::Ignore => [&mut *a, &mut *b]
                .into_iter()
                .try_for_each(|input| walk::any_value(plan, &planned.step, input, &mut Skip))
                .map(|()| Ordering::Equal),
        };
        match order.map_err(|error| error.in_field(&field.name))? {
            Ordering::Equal => {}
            order => return Ok(order),
        }
    }
    Ok(Ordering::Equal)
}
