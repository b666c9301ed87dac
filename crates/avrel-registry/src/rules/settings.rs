//! Config and mode, by subject, context or for the whole registry.

use avrel_client::registry::api::{Config, Mode};
use avrel_client::registry::split_context;
use avrel_schema::plan::Level;
use serde_json::{Map, Value};

use super::Session;
use crate::access::Right;
use crate::change::Change;
use crate::errors::{ApiError, Result, no_subject, not_permitted};

/// The scope that every context falls back on.
const GLOBAL: &str = ":.__GLOBAL:";

/// The scopes that apply to a subject or context, nearest first.
fn scopes(scope: &str) -> [&str; 3] {
    [scope, split_context(scope).0, GLOBAL]
}

pub(crate) fn check_subject(subject: &str) -> Result<()> {
    let (context, name) = split_context(subject);
    if name.is_empty() || context == GLOBAL || subject.starts_with(":*:") {
        return Err(invalid_subject(subject));
    }
    check_scope(subject)
}

fn check_scope(scope: &str) -> Result<()> {
    let name = split_context(scope).1;
    let is_valid = !scope.contains(char::is_control)
        && !matches!(name, "__GLOBAL" | "__EMPTY")
        && !name.starts_with(":.");
    if is_valid { Ok(()) } else { Err(invalid_subject(scope)) }
}

fn invalid_subject(subject: &str) -> ApiError {
    ApiError::new(42208, format!("The specified subject {subject:?} is not valid."))
}

impl Session<'_> {
    /// The settings in force. Each one comes from the nearest scope that sets it.
    pub(crate) fn config(self, scope: &str) -> Config {
        let mut config = Config::default();
        for stored in scopes(scope).into_iter().filter_map(|scope| self.state.configs.get(scope)) {
            macro_rules! inherit {
                ($($field:ident)*) => { $(config.$field = config.$field.take().or_else(|| stored.$field.clone());)* };
            }
            inherit!(compatibility normalize validate_fields validate_new_schemas validate_rules compatibility_group);
            inherit!(compatibility_policy default_metadata override_metadata default_rule_set override_rule_set);
        }
        let own = self.state.configs.get(scope);
        (config.alias, config.alias_for_deks) =
            own.map(|own| (own.alias.clone(), own.alias_for_deks.clone())).unwrap_or_default();
        config.compatibility.get_or_insert_with(|| Level::default().to_string());
        config
    }

    /// The subject that a name stands for. An alias is followed once.
    pub(crate) fn unaliased(self, subject: String) -> String {
        match self
            .state
            .configs
            .get(&subject)
            .and_then(|config| config.alias.as_deref())
            .filter(|alias| !alias.is_empty())
        {
            Some(alias) if alias.starts_with(":.") => <[&str; 2]>::from(split_context(alias)).concat(),
            Some(alias) => [split_context(&subject).0, alias].concat(),
            None => subject,
        }
    }

    pub(crate) fn get_config(self, scope: &str, with_defaults: bool) -> Result<Config> {
        self.may_see(scope)?;
        let missing = || {
            ApiError::new(
                40408,
                format!("Subject '{scope}' does not have subject-level compatibility configured"),
            )
        };
        let own = if with_defaults || scope.is_empty() {
            None
        } else {
            Some(self.state.configs.get(scope).ok_or_else(missing)?)
        };
        Ok(own.cloned().unwrap_or_else(|| self.config(scope)))
    }

    /// Members that are absent stay, and those that are null are cleared.
    pub(crate) fn patch_config(
        self,
        scope: &str,
        patch: Map<String, Value>,
        changes: &mut Vec<Change>,
    ) -> Result<Config> {
        self.may_set(scope)?;
        self.writable_mode(scope)?;
        let invalid = |error: serde_json::Error| ApiError::new(422, format!("Invalid config: {error}"));
        let mut merged = serde_json::to_value(self.state.configs.get(scope).cloned().unwrap_or_default())
            .map_err(invalid)?;
        for (key, value) in patch {
            merged[if key == "compatibilityLevel" { "compatibility" } else { &key }] = value;
        }
        let mut config: Config = serde_json::from_value(merged).map_err(invalid)?;
        if let Some(name) = &mut config.compatibility {
            let level: Level = name
                .parse()
                .map_err(|advice| ApiError::new(42203, format!("Invalid compatibility level: {advice}")))?;
            *name = level.to_string();
        }
        config
            .default_rule_set
            .iter()
            .chain(&config.override_rule_set)
            .try_for_each(super::register::check_rules)?;
        if self.state.configs.get(scope) != Some(&config) {
            changes.push(Change::Config { scope: scope.into(), config: Some(Box::new(config.clone())) });
        }
        Ok(config)
    }

    pub(crate) fn delete_config(self, scope: &str, changes: &mut Vec<Change>) -> Result<Config> {
        self.may_set(scope)?;
        self.writable_mode(scope)?;
        let stored = self.state.configs.get(scope).cloned();
        changes.extend(stored.is_some().then(|| Change::Config { scope: scope.into(), config: None }));
        stored.or_else(|| scope.is_empty().then(|| self.config(scope))).ok_or_else(|| no_subject(scope))
    }

    /// The override beats the modes of subjects; otherwise the nearest scope wins.
    pub(crate) fn mode(self, scope: &str) -> Mode {
        let stored = || scopes(scope).into_iter().filter_map(|scope| self.state.modes.get(scope).copied());
        stored().find(|&mode| mode == Mode::ReadOnlyOverride).or(stored().next()).unwrap_or_default()
    }

    pub(super) fn writable_mode(self, scope: &str) -> Result<Mode> {
        match self.mode(scope) {
            Mode::ReadOnly | Mode::ReadOnlyOverride => {
                Err(not_permitted(format!("Subject {scope} is in read-only mode")))
            }
            mode => Ok(mode),
        }
    }

    pub(crate) fn get_mode(self, scope: &str, with_defaults: bool) -> Result<Mode> {
        self.may_see(scope)?;
        let missing =
            || ApiError::new(40409, format!("Subject '{scope}' does not have subject-level mode configured"));
        if with_defaults || scope.is_empty() {
            Ok(self.mode(scope))
        } else {
            self.state.modes.get(scope).copied().ok_or_else(missing)
        }
    }

    /// Entering IMPORT keeps soft-deleted versions, whose ids old messages may still carry.
    pub(crate) fn set_mode(
        self,
        scope: &str,
        mode: Mode,
        force: bool,
        changes: &mut Vec<Change>,
    ) -> Result<()> {
        self.may_set(scope)?;
        let is_inside = |subject: &str| scopes(subject).contains(&scope);
        let mut inside = self
            .state
            .subjects
            .iter()
            .filter(|(subject, _)| is_inside(subject))
            .flat_map(|(_, versions)| versions);
        if mode == Mode::Import
            && !force
            && self.mode(scope) != Mode::Import
            && inside.any(|version| !version.is_deleted)
        {
            return Err(not_permitted("Cannot import since found existing subjects"));
        }
        changes.extend(
            (self.state.modes.get(scope) != Some(&mode))
                .then(|| Change::Mode { scope: scope.into(), mode: Some(mode) }),
        );
        Ok(())
    }

    /// With `is_recursive`, the modes of a context's subjects go too.
    pub(crate) fn delete_mode(
        self,
        scope: &str,
        is_recursive: bool,
        changes: &mut Vec<Change>,
    ) -> Result<Mode> {
        self.may_set(scope)?;
        let removed = self
            .state
            .modes
            .keys()
            .filter(|other| *other == scope || (is_recursive && split_context(other).0 == scope));
        changes.extend(removed.map(|scope| Change::Mode { scope: scope.clone(), mode: None }));
        self.state
            .modes
            .get(scope)
            .copied()
            .or((scope.is_empty() || !changes.is_empty()).then(|| self.mode(scope)))
            .ok_or_else(|| no_subject(scope))
    }

    /// Every user may see the settings of a context, since they apply to that user's subjects.
    fn may_see(self, scope: &str) -> Result<()> {
        if split_context(scope).1.is_empty() { Ok(()) } else { self.actor.needs(Right::Read, scope) }
    }

    fn may_set(self, scope: &str) -> Result<()> {
        self.actor.needs(Right::Admin, if scope == GLOBAL { "" } else { scope })?;
        check_scope(scope)
    }
}
