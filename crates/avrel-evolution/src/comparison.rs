//! Compares versions, and gathers each finding once.

use std::collections::{BTreeMap, BTreeSet};

use avrel_codegen::Language;
use avrel_schema::diff::{Change, Counterparts, Diff};
use avrel_schema::plan::{Direction, Level};
use avrel_schema::{Graph, Schema, TypeId};
use avrel_tables::Dialect;
use foldhash::HashMap;

use crate::reach::Reach;
use crate::rules::{
    CHANGE, CODE_TYPE, KEY_CHANGED, LOGICAL_TYPE_CHANGED, MESSAGE_REMOVED, TABLE_CHANGED, UNIT_CHANGED,
};
use crate::{Finding, Grade, Origin, Rule, code, json, meaning, tables, wire};

/// What to look for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Wire and meaning, by default.
    pub grades: Vec<Grade>,
    /// Whether every change is listed too, as a finding with no grade.
    pub lists_changes: bool,
    /// Those that the grade `code` is about; all four, by default.
    pub languages: Vec<Language>,
    /// Where the tables are.
    pub dialect: Dialect,
    /// Reasons, by the [id](Finding::id) of the finding that they accept.
    pub accepted: BTreeMap<String, String>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            grades: vec![Grade::Wire, Grade::Meaning],
            lists_changes: false,
            languages: Language::all().into(),
            dialect: Dialect::Postgres,
            accepted: BTreeMap::new(),
        }
    }
}

/// Two versions of one top-level type or subject.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pair {
    /// What findings call it.
    pub name: String,
    /// The earlier version; none if it is new.
    pub old: Option<Schema>,
    /// The present one; none if it was removed.
    pub new: Option<Schema>,
    /// Which of them must read the other's data. With `NONE`, nothing is found.
    pub level: Level,
    /// Whether data is written with it by itself, and not only inside other types.
    pub is_message: bool,
    /// Whether it is the key of its topics.
    pub is_key: bool,
    /// Whether it is flattened into tables, if it is a message.
    pub has_tables: bool,
    /// The topics that carry it.
    pub topics: Vec<String>,
}

impl Pair {
    /// A message with no topics, at the level `BACKWARD`.
    pub fn new<'s>(
        name: &str,
        old: impl Into<Option<&'s Schema>>,
        new: impl Into<Option<&'s Schema>>,
    ) -> Pair {
        let (old, new, level) = (old.into().cloned(), new.into().cloned(), Level::default());
        Pair {
            name: name.into(),
            old,
            new,
            level,
            is_message: true,
            is_key: false,
            has_tables: true,
            topics: vec![],
        }
    }
}

/// Who must upgrade first for a message to stay readable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    /// Each version reads the other's data.
    Any,
    /// Only the new version reads both.
    ConsumersFirst,
    /// Only the old version reads both.
    ProducersFirst,
    /// Neither reads the other's.
    Neither,
}

/// The findings of any number of pairs and earlier versions.
#[derive(Debug)]
pub struct Comparison {
    pub(crate) options: Options,
    findings: BTreeMap<(String, Option<Grade>, &'static str, String), Finding>,
    pub(crate) orders: BTreeMap<String, Order>,
    pub(crate) added: BTreeSet<String>,
    pub(crate) removed: BTreeSet<String>,
    pub(crate) sql: String,
}

/// A type, and perhaps one of its fields by position.
pub(crate) type Site = (TypeId, Option<usize>);

/// A finding before it is placed.
pub(crate) struct Draft {
    pub rule: &'static Rule,
    pub sites: [Option<Site>; 2],
    pub message: String,
    pub fix: Option<String>,
}

/// Pairs whose old versions share a graph, as their new ones do.
pub(crate) struct Group<'a> {
    pub pairs: Vec<&'a Pair>,
    /// Of each pair.
    pub roots: Vec<(TypeId, TypeId)>,
    /// Any schema of each graph, the old one first.
    pub schemas: [&'a Schema; 2],
    pub origins: [&'a Origin; 2],
    pub diff: Diff,
    pub reach: Reach,
}

impl Comparison {
    /// Starts with no findings.
    pub fn new(options: Options) -> Comparison {
        let (findings, orders, added, removed, sql) = Default::default();
        Comparison { options, findings, orders, added, removed, sql }
    }

    /// Compares each pair with the version just before it.
    pub fn add(&mut self, old: &Origin, new: &Origin, pairs: &[Pair]) {
        for pair in pairs.iter().filter(|pair| pair.old.is_none() || pair.new.is_none()) {
            self.add_unpaired([old, new], pair);
        }
        for group in groups([old, new], pairs.iter()) {
            wire::check(self, &group, true);
            for (node, types) in group.changed() {
                let mut drafts = Vec::new();
                for change in &types.changes {
                    drafts.push(Draft::of(&CHANGE, types, change, change.text.clone()));
                    drafts.extend(meaning::of_change(&group, types, change));
                    drafts.extend(json::of_change(&group, types, change));
                }
                self.report_all(&group, node, drafts);
            }
            meaning::check_keys(self, &group);
            if self.wants(Grade::Code) {
                code::check(self, &group);
            }
            if self.wants(Grade::Table) {
                tables::check(self, &group);
            }
        }
    }

    /// Checks that data keeps its values when it is exchanged with a version before that one, for the pairs whose level is transitive.
    pub fn add_earlier(&mut self, old: &Origin, new: &Origin, pairs: &[Pair]) {
        for group in groups([old, new], pairs.iter().filter(|pair| pair.level.is_transitive())) {
            wire::check(self, &group, false);
            for (node, types) in group.changed() {
                let drafts = types.changes.iter().flat_map(|it| meaning::of_change(&group, types, it));
                let of_values = |it: &Draft| [&UNIT_CHANGED, &LOGICAL_TYPE_CHANGED].contains(&it.rule);
                self.report_all(&group, node, drafts.filter(of_values).collect());
            }
        }
    }

    /// Sorted by place, then by grade.
    pub fn findings(&self) -> Vec<&Finding> {
        self.findings.values().collect()
    }

    /// Whether any finding should stop the change.
    pub fn fails(&self) -> bool {
        self.findings.values().any(Finding::fails)
    }

    /// For each message that changed, who must upgrade first.
    pub fn orders(&self) -> &BTreeMap<String, Order> {
        &self.orders
    }

    /// The statements that migrate the messages' tables, if the grade `table` was asked for.
    pub fn sql(&self) -> &str {
        &self.sql
    }

    fn wants(&self, grade: Grade) -> bool {
        self.options.grades.contains(&grade)
    }

    pub(crate) fn wants_rule(&self, rule: &Rule) -> bool {
        rule.grade.map_or(self.options.lists_changes, |grade| self.wants(grade))
    }

    fn add_unpaired(&mut self, origins: [&Origin; 2], pair: &Pair) {
        let Some(schema) = pair.old.as_ref().or(pair.new.as_ref()) else { return };
        let (is_new, name) = (pair.old.is_none(), &pair.name);
        if is_new { &mut self.added } else { &mut self.removed }.insert(name.clone());
        if pair.is_message && pair.has_tables && self.wants(Grade::Table) && is_new {
            self.sql += &tables::create(schema, self.options.dialect);
        }
        let sites = [!is_new, is_new].map(|exists| exists.then_some((schema.id(), None)));
        let draft = |rule, message: String, fix: Option<&str>| Draft {
            rule,
            sites,
            message,
            fix: fix.map(Into::into),
        };
        let kept =
            Some("keep it and mark it deprecated; if it was renamed, give the new type its name as an alias");
        let drafts = [
            Some(draft(&CHANGE, if is_new { "added" } else { "removed" }.into(), None)),
            (!is_new && pair.is_message).then(|| {
                draft(&MESSAGE_REMOVED, format!("`{name}` is removed, so nothing reads its data"), kept)
            }),
            (!is_new && schema.root().label() == name)
                .then(|| draft(&CODE_TYPE, format!("the generated `{name}` is removed"), kept)),
            (!is_new && pair.is_message && pair.has_tables)
                .then(|| draft(&TABLE_CHANGED, format!("the tables of `{name}` get no more rows"), kept)),
        ];
        for draft in drafts.into_iter().flatten() {
            self.report(origins, [schema; 2], draft, [pair], Some(name));
        }
    }

    pub(crate) fn report_all(&mut self, group: &Group, node: usize, mut drafts: Vec<Draft>) {
        drafts.retain(|draft| self.wants_rule(draft.rule));
        let reached = if drafts.is_empty() { Vec::new() } else { group.reach.pairs_over([node]) };
        for draft in drafts {
            self.report_in(group, draft, &reached);
        }
    }

    pub(crate) fn report_in(
        &mut self,
        group: &Group,
        draft: Draft,
        reached: &[usize],
    ) -> Option<&mut Finding> {
        self.report(group.origins, group.schemas, draft, reached.iter().map(|&at| group.pairs[at]), None)
    }

    /// Returns the finding, unless it is not wanted or no pair that is checked reaches it.
    fn report<'p>(
        &mut self,
        origins: [&Origin; 2],
        schemas: [&Schema; 2],
        draft: Draft,
        reached: impl IntoIterator<Item = &'p Pair>,
        place: Option<&str>,
    ) -> Option<&mut Finding> {
        let Draft { rule, sites, message, fix } = draft;
        let mut reached =
            reached.into_iter().filter(|it| rule.grade.is_none() || it.level != Level::None).peekable();
        let first = reached.peek().filter(|_| self.wants_rule(rule))?;
        let name = |side: usize| {
            let (ty, field) = sites[side]?;
            let ty = &schemas[side].graph()[ty];
            Some((ty.named().map(|named| named.name.full()), field.map(|at| &ty.fields()[at].name)))
        };
        let (old, new) = (name(0).unwrap_or_default(), name(1).unwrap_or_default());
        let ty = place.or(changed_base(schemas, sites)).or(new.0).or(old.0).unwrap_or(&first.name);
        let place = new.1.or(old.1).map_or(ty.to_owned(), |field| format!("{ty}.{field}"));
        let finding =
            self.findings.entry((place.clone(), rule.grade, rule.id, message.clone())).or_insert_with(|| {
                let [old, new] = [0, 1].map(|side| {
                    sites[side].and_then(|(ty, field)| origins[side].locate(schemas[side], ty, field))
                });
                let (direction, messages, topics, proof, accepted) = Default::default();
                let against = origins[0].label.clone();
                let shape = match sites[1].map(|(ty, field)| (schemas[1].at(ty), field)) {
                    Some((ty, Some(at))) => ty.graph().describe(ty.root().fields()[at].ty),
                    Some((ty, None)) if *rule == KEY_CHANGED => ty.to_json_pretty(),
                    _ => String::new(),
                };
                let found = Finding {
                    shape,
                    rule,
                    place,
                    message,
                    fix,
                    direction,
                    against,
                    old,
                    new,
                    messages,
                    topics,
                    proof,
                    accepted,
                };
                Finding { accepted: self.options.accepted.get(&found.id()).cloned(), ..found }
            });
        for pair in reached.filter(|pair| pair.is_message) {
            finding.messages.insert(pair.name.clone());
            finding.topics.extend(pair.topics.iter().cloned());
        }
        Some(finding)
    }

    pub(crate) fn note_order(&mut self, pair: &Pair, fails: impl Fn(Direction) -> bool) {
        let known = self.orders.get(&pair.name).copied();
        let failed = |only: Order| known == Some(only) || known == Some(Order::Neither);
        let backward = fails(Direction::Backward) || failed(Order::ProducersFirst);
        let order = match (backward, fails(Direction::Forward) || failed(Order::ConsumersFirst)) {
            (false, false) => Order::Any,
            (false, true) => Order::ConsumersFirst,
            (true, false) => Order::ProducersFirst,
            (true, true) => Order::Neither,
        };
        if pair.is_message {
            self.orders.insert(pair.name.clone(), order);
        }
    }
}

/// The base in which an inherited field changed, so that all of its heirs give one finding.
fn changed_base(schemas: [&Schema; 2], sites: [Option<Site>; 2]) -> Option<&str> {
    let graphs = schemas.map(Schema::graph);
    let field = |side: usize| sites[side].and_then(|(ty, at)| Some(&graphs[side][ty].fields()[at?]));
    let base_of = |side: usize| Some(graphs[side][field(side)?.inherited_from?].label());
    let (base, name) = base_of(1).zip(field(1)).or(base_of(0).zip(field(0))).map(|it| (it.0, &it.1.name))?;
    let agrees = |side: usize| match field(side) {
        Some(_) => base_of(side) == Some(base),
        None => graphs[side]
            .find(base)
            .is_some_and(|id| graphs[side][id].fields().iter().all(|it| it.name != *name)),
    };
    (agrees(0) && agrees(1)).then_some(base)
}

fn groups<'a>(origins: [&'a Origin; 2], pairs: impl Iterator<Item = &'a Pair>) -> Vec<Group<'a>> {
    let (mut groups, mut positions) = (Vec::<Group>::new(), HashMap::default());
    for pair in pairs {
        let (Some(old), Some(new)) = (&pair.old, &pair.new) else { continue };
        let at = *positions.entry([old, new].map(|it| std::ptr::from_ref(it.graph()))).or_insert_with(|| {
            let (pairs, roots, diff, reach) = Default::default();
            groups.push(Group { pairs, roots, schemas: [old, new], origins, diff, reach });
            groups.len() - 1
        });
        groups[at].pairs.push(pair);
        groups[at].roots.push((old.id(), new.id()));
    }
    for group in &mut groups {
        let [old, new] = group.graphs();
        group.diff = Diff::of_pairs(old, new, &group.roots);
        group.reach = Reach::new(group.diff.types.len());
        for (holder, types) in group.diff.types.iter().enumerate() {
            types.held.iter().for_each(|&node| group.reach.hold(holder, node));
        }
        group.diff.roots.iter().enumerate().for_each(|(pair, &node)| group.reach.start(pair, node));
    }
    groups
}

impl<'a> Group<'a> {
    pub(crate) fn graphs(&self) -> [&'a Graph; 2] {
        self.schemas.map(Schema::graph)
    }

    pub(crate) fn changed(&self) -> impl Iterator<Item = (usize, &Counterparts)> {
        self.diff.types.iter().enumerate().filter(|(_, types)| !types.changes.is_empty())
    }

    /// The pairs that hold a change.
    pub(crate) fn touched(&self) -> Vec<usize> {
        self.reach.pairs_over(self.changed().map(|(node, _)| node))
    }
}

impl Draft {
    pub(crate) fn of(rule: &'static Rule, types: &Counterparts, change: &Change, message: String) -> Draft {
        let sites = [Some((types.old, change.old_field)), Some((types.new, change.new_field))];
        Draft { rule, sites, message, fix: None }
    }

    pub(crate) fn fix(self, fix: impl Into<String>) -> Draft {
        Draft { fix: Some(fix.into()), ..self }
    }
}
