//! Says which needs, rules and requests contradict each other.

use std::collections::{BTreeMap, BTreeSet};

use super::candidate::{Limit, Terms};
use super::search::Table;
use crate::error::{Error, join};
use crate::model::{Name, Request, Version, VersionReq};

/// More causes than this would bury the first ones.
const MOST_CAUSES: usize = 12;

pub fn explain(limits: &[Limit], table: &Table, requests: &BTreeMap<Name, Request>) -> Error {
    let limited: BTreeSet<&Name> = limits.iter().map(|limit| limit.package).collect();
    let owners: BTreeSet<&Name> = limits.iter().map(|limit| &limit.owner.name).collect();
    let involved: BTreeSet<&Name> = limited.union(&owners).copied().collect();

    let mut error = match single_rule(limits, table) {
        Some(error) => error,
        None => {
            let names = join(involved.iter().map(|name| format!("`{name}`")));
            Error::new(format!("no versions of {names} fit together"))
        }
    };
    error = with_causes(error, limits);
    for name in involved {
        let Some(request) = requests.get(name) else {
            continue;
        };
        if limited.contains(name) {
            error = error.about(name);
        }
        if limited.contains(name) || request.version != VersionReq::Any {
            error = error.cause(format!("the project asks for `{name}` {}", request.version));
        }
    }
    error.or_hint("ask for another version of one of them, or give them named kits of their own; `kitpin info PKG` shows what each needs")
}

/// `refusal` says why no release meets `need`. The other limits say why its owner is wanted.
pub fn unmet_need(need: &Limit, refusal: Error, limits: &[Limit]) -> Error {
    let is_alike = |limit: &&Limit| limit.package == need.package && limit.terms == need.terms;
    let (alike, others): (Vec<Limit>, Vec<Limit>) = limits.iter().partition(is_alike);
    with_causes(refusal.context(sentences(&alike).join(", and ")), &others).about(&need.owner.name)
}

fn with_causes(mut error: Error, limits: &[Limit]) -> Error {
    let sentences = sentences(limits);
    for sentence in sentences.iter().take(MOST_CAUSES) {
        error = error.cause(sentence);
    }
    if sentences.len() > MOST_CAUSES {
        error = error.cause(format!(
            "and {} more like these",
            sentences.len() - MOST_CAUSES
        ));
    }
    error
}

/// Makes one sentence for each thing that some versions of a package say, as in "top 1.0, 1.1 needs `base` 1".
fn sentences(limits: &[Limit]) -> Vec<String> {
    let mut versions: BTreeMap<(&Name, String), BTreeSet<&Version>> = BTreeMap::new();
    for limit in limits {
        versions
            .entry((&limit.owner.name, limit.to_string()))
            .or_default()
            .insert(&limit.owner.version);
    }
    versions
        .iter()
        .map(|((owner, says), versions)| format!("{owner} {} {says}", join(versions)))
        .collect()
}

/// Explains the commonest conflict: one rule, which refuses every version that the project allows.
fn single_rule(limits: &[Limit], table: &Table) -> Option<Error> {
    let first = limits.first()?;
    let Terms::Rule(rule) = first.terms else {
        return None;
    };
    if limits.iter().any(|limit| limit.terms != first.terms) {
        return None;
    }
    let refused = table[first.package]
        .candidates
        .first()?
        .recipes
        .get(&first.host)?;
    let hint = rule.remedy();
    Some(Error::new(format!("{} does not work with {refused}", first.owner)).hint(hint))
}
