//! Holds the rules of a ROCm that comes from the machine, and so has no recipe to state them.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::model::{Rule, Version};

#[derive(Deserialize)]
struct Table {
    entry: Vec<ExternalRule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ExternalRule {
    before: Option<Version>,
    rule: Rule,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    toml::from_str(include_str!("../../data/external-rules.toml"))
        .expect("data/external-rules.toml is valid")
});

/// Lists the rules for a release. While the release is not known, only the rules that hold for all releases are listed.
pub fn rules(release: Option<&Version>) -> Vec<&'static Rule> {
    let mut rules = Vec::new();
    for entry in &TABLE.entry {
        let holds = match &entry.before {
            Some(end) => release.is_some_and(|release| release < end),
            None => true,
        };
        if holds {
            rules.push(&entry.rule);
        }
    }
    rules
}
