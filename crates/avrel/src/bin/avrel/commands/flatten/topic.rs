//! Loads a topic, batch by batch.

use avrel::Schema;
use avrel::kafka::{Reading, Start};
use avrel::loading::{Added, Batch};
use avrel::tables::{Dialect, Load, Mapping, Summary, Turn, fullest};

use super::{Args, Notes, SCHEMA_NOTE, WRITER_NOTE, schema_notes, show_summary};
use crate::failure::{Failure, Outcome};
use crate::files::FileFormat;
use crate::topics::{Rejects, stop_flag};

#[derive(clap::Args)]
#[command(next_help_heading = "Kafka")]
pub struct TopicArgs {
    /// Share the topic's partitions with the other loaders of this group
    #[arg(long, value_name = "NAME", requires = "topic")]
    group: Option<String>,
    /// Stop at the present end of the topic, rather than wait for more
    #[arg(long, requires = "topic")]
    until_end: bool,
    /// The field whose text the topic's keys are, so that a tombstone deletes the row with that key
    #[arg(long, value_name = "PATH", requires = "topic")]
    key_field: Option<String>,
    /// The most messages in one transaction
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(1..))]
    batch: u32,
}

pub fn run(args: &Args, topic: &str, given: Option<Mapping>) -> Outcome {
    let (TopicArgs { group, until_end, key_field, batch }, is_folder) =
        (&args.loading, args.target.dialect() == Dialect::Files);
    if is_folder && (!until_end || group.is_some()) {
        return Err(Failure::Usage(
            "a folder is written anew by each load, so it needs --until-end and no --group".into(),
        ));
    }
    let (mut target, mut rejects, stop) =
        (args.target.open()?, Rejects::open(args.rejects.as_deref())?, stop_flag()?);
    let reading =
        Reading { start: Start::Kept, group: group.clone(), stops_at_end: *until_end, ..Reading::default() };
    let mut loader = args.topic.loader(
        topic,
        reading,
        args.from.is_some_and(|it| it != FileFormat::Avro),
        args.limits.get(),
    )?;
    (loader.batch_size, loader.key_field) = (*batch as usize, key_field.clone());
    let (mut total, mut waiting, mut warnings) = (Summary::default(), None, Vec::new());
    let mut tally = |added: Added, total: &mut Summary| {
        (total.messages, total.rejected) = (total.messages + added.unopened, total.rejected + added.unopened);
        total.messages += added.tombstones;
        total.unmatched_deletions += added.tombstones;
        rejects.keep(topic, &added.rejected)
    };
    while let Some(first) =
        waiting.take().map_or_else(|| loader.next_batch(&stop, || target.notes()), |it| Ok(Some(it)))?
    {
        let known = if given.is_some() { Notes::new() } else { target.notes()? };
        let (mapping, notes) =
            given.clone().map_or_else(|| mapping_for(args, &first, &known), |it| Ok((it, Notes::new())))?;
        if mapping.schemas().is_empty() {
            tally(first.without_rows(), &mut total)?;
            continue;
        }
        let layout = args.layout(&mapping, &mut warnings)?;
        let (options, mut batch) = (args.options(&layout)?, Some(first));
        let turn = Turn::take(&mut target)?;
        // Another loader widened the schemas in between.
        if given.is_none() && !schema_notes(&known).eq(schema_notes(turn.notes())) {
            waiting = batch;
            continue;
        }
        let mut load = Load::in_turn(turn, &layout, &options)?;
        // Where JSON messages name their own tables, a batch may have only new ones.
        loader.claim_tables(
            &layout,
            &mut load,
            args.target.migrated || (given.is_none() && args.message_type.is_some()),
        )?;
        notes.clone().into_iter().for_each(|(key, schema)| load.note(key, schema));
        while let Some(messages) = batch.take() {
            tally(loader.add(messages, &mut load)?, &mut total)?;
            // A folder takes all that fits its tables in one load.
            waiting = if is_folder { loader.next_batch(&stop, || Ok(load.notes().clone()))? } else { None };
            let fits = |next: &Batch| {
                mapping_for(args, next, load.notes())
                    .is_ok_and(|(_, needed)| needed.iter().all(|(key, it)| notes.get(key) == Some(it)))
            };
            batch = waiting.take_if(|next| given.is_some() || fits(next));
        }
        let progress = load.notes().clone();
        total.add(load.commit()?);
        loader.publish_progress(&progress);
    }
    show_summary(&total)
}

/// That of the schemas so far, made wide enough for a batch, and the notes that keep those schemas.
fn mapping_for(args: &Args, batch: &Batch, notes: &Notes) -> Outcome<(Mapping, Notes)> {
    let earlier = notes
        .iter()
        .filter(|(key, _)| key.starts_with(WRITER_NOTE))
        .map(|(_, text)| Schema::parse_lenient(text));
    let written = fullest(batch.writers().iter().cloned().chain(earlier.collect::<Result<Vec<_>, _>>()?));
    if !written.is_empty() {
        let notes = written
            .iter()
            .map(|it| (format!("{WRITER_NOTE}{}", it.root().label()), it.to_string()))
            .collect();
        return Ok((Mapping::of(&written, &args.root_name()), notes));
    }
    let mut inference = args.inference(notes);
    inference.skips_invalid = true;
    inference.add(batch.json())?;
    if inference.type_names().is_empty() {
        // Any tables will do to store the offsets.
        let known = notes.iter().filter_map(|(key, text)| Some((key.strip_prefix(SCHEMA_NOTE)?, text)));
        let known = known.filter(|(name, _)| args.message_type.is_some() || *name == args.root_name());
        let roots = known.map(|(name, text)| Ok((name.to_owned(), Schema::parse(text)?)));
        return Ok((Mapping::of_named(roots.collect::<Outcome<_>>()?), Notes::new()));
    }
    args.inferred_mapping(inference, notes)
}
