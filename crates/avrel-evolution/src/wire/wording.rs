//! Says what a failing step means for the new version, and how to mend that version.

use avrel_schema::diagnostic::abridge;
use avrel_schema::plan::{Action, Direction, Mismatch, Step};
use avrel_schema::{Kind, Plan, Schema, Type};

use super::writer_first;
use crate::comparison::{Draft, Site};
use crate::proof::smallest_default;
use crate::rules::*;

/// What a step that succeeds may lose.
pub(super) fn loss(plan: &Plan, step: &Step) -> Option<&'static str> {
    match step.action {
        Action::IntAsFloat | Action::LongAsFloat => Some("rounds numbers over 16,777,216"),
        Action::LongAsDouble => Some("rounds numbers over 2^53"),
        Action::String if matches!(plan.writer().graph()[step.writer].kind, Kind::Bytes) => {
            Some("takes only bytes that are UTF-8")
        }
        _ => None,
    }
}

pub(super) fn draft(plan: &Plan, direction: Direction, step: &Step, sites: [Site; 2]) -> Draft {
    let (graphs, is_backward) =
        ([plan.writer(), plan.reader()].map(Schema::graph), direction == Direction::Backward);
    let (writer, reader) = (&graphs[0][step.writer], &graphs[1][step.reader]);
    let (written, read) = (graphs[0].describe(step.writer), graphs[1].describe(step.reader));
    let [old, new] = writer_first(direction, [&written, &read]);
    let [data, readers] = writer_first(direction, ["old", "new"]);
    let cannot = format!("{readers} readers cannot read {data} data");
    let unreadable =
        format!("{data} data holds `{written}`, which {readers} readers cannot read as `{read}`");
    let own = [(step.writer, None), (step.reader, None)];
    let fix = |mismatch, forward: String| if is_backward { plan.explain(step, mismatch).2 } else { forward };
    let in_new_field = || format!("keep `{old}`, and use a new field for the other");

    let (rule, sites, message, fix) = match &step.action {
        &Action::Fail(Mismatch::Field(at)) => {
            let (what, fix) = missing_field(plan, is_backward, [writer, reader], at);
            (&FIELD_WITHOUT_DEFAULT, sites, format!("{what}, so {cannot}"), fix)
        }
        Action::Fail(mismatch @ Mismatch::Name(_)) => {
            let [old_graph, new_graph] = writer_first(direction, graphs);
            let [old_type, new_type] = writer_first(direction, [writer, reader]);
            let is_renamed =
                new_graph.find(old_type.label()).is_none() && old_graph.find(new_type.label()).is_none();
            if is_renamed {
                let fix = fix(mismatch, format!("keep the name `{old}`: only a reader's aliases count"));
                (&NAME_CHANGED, own, format!("`{old}` becomes `{new}`, so {cannot}"), fix)
            } else {
                let fix = format!("keep `{old}` here, in a union with `{new}` if both are needed");
                (&NAME_CHANGED, sites, unreadable, if is_backward { fix } else { in_new_field() })
            }
        }
        Action::Fail(mismatch @ Mismatch::Size) => {
            let size = |ty: &Type| if let Kind::Fixed(fixed) = &ty.kind { fixed.size } else { 0 };
            let [from, to] = writer_first(direction, [writer, reader]).map(size);
            let message = format!("the size of `{}` was {from} and is {to}, so {cannot}", reader.label());
            (
                &SIZE_CHANGED,
                own,
                message,
                fix(mismatch, format!("keep the size at {from}, and use a new field for the other")),
            )
        }
        Action::Fail(mismatch @ Mismatch::Logical) => {
            let message = format!(
                "`{old}` becomes `{new}`, so {data} values would mean something else to {readers} readers"
            );
            let sites = if writer.named().is_some() { own } else { sites };
            (&LOGICAL_TYPE_CHANGED, sites, message, fix(mismatch, in_new_field()))
        }
        Action::Fail(mismatch @ Mismatch::Branch) => {
            let message = format!("the {readers} union `{read}` has no branch for `{written}`, so {cannot}");
            (&BRANCH_MISSING, sites, message, fix(mismatch, format!("put `{written}` in a new field")))
        }
        Action::Fail(mismatch @ Mismatch::TooComplex) => {
            let (_, message, fix) = plan.explain(step, mismatch);
            (&TOO_COMPLEX, own, message, fix)
        }
        Action::Fail(mismatch) => (&TYPE_CHANGED, sites, unreadable, fix(mismatch, in_new_field())),
        Action::Enum(positions) => {
            let symbols = if let Kind::Enum(it) = &writer.kind { &it.symbols[..] } else { &[] };
            let missing = symbols.iter().zip(positions.iter()).filter(|(_, at)| at.is_none());
            let missing = abridge(&missing.map(|(it, _)| it.as_str()).collect::<Vec<_>>().join(", "));
            let (verb, fix) = match is_backward {
                true => ("loses", format!("keep {missing}, or give the enum a default symbol")),
                false => (
                    "gains",
                    "release the enum with a default symbol first, and add symbols after that".into(),
                ),
            };
            (&SYMBOL_MISSING, own, format!("`{new}` {verb} {missing}, so {cannot}"), fix)
        }
        _ => {
            let loss = loss(plan, step).unwrap_or_default();
            let message = format!("{readers} readers take `{written}` as `{read}`, which {loss}");
            (&LOSSY_PROMOTION, sites, message, in_new_field())
        }
    };
    Draft { rule, sites: writer_first(direction, sites).map(Some), message, fix: Some(fix) }
}

fn missing_field(
    plan: &Plan,
    is_backward: bool,
    [writer, reader]: [&Type; 2],
    at: usize,
) -> (String, String) {
    let (field, graphs) = (&reader.fields()[at], [plan.writer(), plan.reader()].map(Schema::graph));
    let name = &field.name;
    if !is_backward {
        return match writer.fields().iter().find(|it| it.aliases.contains(name)) {
            Some(renamed) => (
                format!("`{name}` is renamed to `{}`, and had no default", renamed.name),
                format!("keep the name `{name}`: only a reader's aliases count"),
            ),
            None => (
                format!("`{name}` is removed, and had no default"),
                "keep it: release it with a default first, and remove it after that".into(),
            ),
        };
    }
    let taken = reader.fields_from(writer);
    let dropped = writer.fields().iter().enumerate().filter(|(from, it)| {
        !taken.contains(&Some(*from)) && graphs[0].describe(it.ty) == graphs[1].describe(field.ty)
    });
    let default = smallest_default(graphs[1], field.ty, 0)
        .map_or("give it a default".into(), |it| format!("give it a default, such as `\"default\": {it}`"));
    let fix = match dropped.min_by_key(|(from, _)| from.abs_diff(at)) {
        Some((_, old)) => {
            format!("if it is `{0}` renamed, add `\"aliases\": [\"{0}\"]`; otherwise {default}", old.name)
        }
        None => default,
    };
    (format!("`{name}` is new and has no default"), fix)
}
