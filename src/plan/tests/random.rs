//! Checks random graphs against the answer that trying every combination gives.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use fastrand::Rng;

use super::{NoCatalog, TestCatalog, host, lock_with, request};
use crate::error::join;
use crate::model::Name;
use crate::plan::{DEFAULT_KIT, KitRequest, Lock, Moving};

const PACKAGES: usize = 5;
const VERSIONS: u64 = 3;
const SEEDS: u64 = 200;

/// A span is a range of versions of one package.
type Span = (usize, RangeInclusive<u64>);
/// An answer gives each present package's version.
type Answer = BTreeMap<usize, u64>;

#[derive(Debug, Default)]
struct Release {
    needs: Vec<Span>,
    rules: Vec<Span>,
}

#[derive(Debug)]
struct Case {
    releases: BTreeMap<(usize, u64), Release>,
    requests: Vec<Span>,
}

fn span(rng: &mut Rng, package: usize) -> Span {
    let (one, other) = (rng.u64(1..=VERSIONS), rng.u64(1..=VERSIONS));
    (package, one.min(other)..=one.max(other))
}

impl Case {
    fn random(rng: &mut Rng) -> Self {
        // Needs point along this order, so they form no circle. Rules point anywhere.
        let mut order: Vec<usize> = (0..PACKAGES).collect();
        rng.shuffle(&mut order);
        let mut releases = BTreeMap::new();
        for (position, &package) in order.iter().enumerate() {
            for version in 1..=VERSIONS {
                let mut release = Release::default();
                for (other_position, &other) in order.iter().enumerate() {
                    if other_position > position && rng.u8(..10) < 5 {
                        release.needs.push(span(rng, other));
                    }
                    if other != package && rng.u8(..10) < 2 {
                        release.rules.push(span(rng, other));
                    }
                }
                releases.insert((package, version), release);
            }
        }
        rng.shuffle(&mut order);
        let mut requests = Vec::new();
        for &package in &order[..rng.usize(2..=4)] {
            requests.push(if rng.bool() {
                span(rng, package)
            } else {
                (package, 1..=VERSIONS)
            });
        }
        Self { releases, requests }
    }

    /// Makes a catalog whose releases, needs and rules are in an order that `rng` picks.
    fn catalog(&self, rng: &mut Rng) -> TestCatalog {
        let mut lines = Vec::new();
        for ((package, version), release) in &self.releases {
            let need =
                |(other, span): &Span| format!("p{other} = '>={}, <={}'", span.start(), span.end());
            let rule = |(other, span): &Span| {
                format!(
                    "{{ package = 'p{other}', at-least = '{}', below = '{}', reason = '' }}",
                    span.start(),
                    span.end() + 1
                )
            };
            let mut needs: Vec<String> = release.needs.iter().map(need).collect();
            let mut rules: Vec<String> = release.rules.iter().map(rule).collect();
            rng.shuffle(&mut needs);
            rng.shuffle(&mut rules);
            lines.push(format!(
                "p{package} {version} needs = {{ {} }}, rule = [{}]",
                join(needs),
                join(rules)
            ));
        }
        rng.shuffle(&mut lines);
        TestCatalog::of(&lines.join("\n"))
    }

    /// Lists every combination that meets all requests, needs and rules, and holds nothing that they do not call for.
    fn answers(&self) -> Vec<Answer> {
        let mut answers = Vec::new();
        for number in 0..(VERSIONS + 1).pow(PACKAGES as u32) {
            let digit =
                |package: usize| number / (VERSIONS + 1).pow(package as u32) % (VERSIONS + 1);
            let answer: Answer = (0..PACKAGES)
                .map(|package| (package, digit(package)))
                .filter(|(_, version)| *version > 0)
                .collect();
            if self.accepts(&answer) {
                answers.push(answer);
            }
        }
        answers
    }

    fn accepts(&self, answer: &Answer) -> bool {
        let mut wanted: Vec<&Span> = self.requests.iter().collect();
        for (package, version) in answer {
            let release = &self.releases[&(*package, *version)];
            wanted.extend(&release.needs);
            wanted.extend(
                release
                    .rules
                    .iter()
                    .filter(|(other, _)| answer.contains_key(other)),
            );
        }
        let needs = answer
            .iter()
            .flat_map(|(package, version)| &self.releases[&(*package, *version)].needs);
        let called_for: BTreeSet<usize> = self
            .requests
            .iter()
            .chain(needs)
            .map(|(package, _)| *package)
            .collect();
        called_for.iter().eq(answer.keys())
            && wanted
                .iter()
                .all(|(package, span)| span.contains(&answer[package]))
    }
}

fn request_of(spans: &[Span]) -> KitRequest {
    let words = spans
        .iter()
        .map(|(package, span)| format!("p{package}@>={},<={} ", span.start(), span.end()));
    request(&words.collect::<String>())
}

fn answer_of(lock: &Lock) -> Answer {
    let plan = lock.plan(&Name::known(DEFAULT_KIT), host()).unwrap();
    let mut answer = Answer::new();
    for recipe in &plan.recipes {
        for needed in recipe.needs.keys() {
            assert!(
                answer.contains_key(&needed[1..].parse().unwrap()),
                "{recipe} comes before `{needed}`"
            );
        }
        answer.insert(recipe.name[1..].parse().unwrap(), recipe.version.number(0));
    }
    answer
}

/// Tells whether `other` has some of these packages newer, and none older.
fn is_newer(other: &Answer, answer: &Answer, packages: &[usize]) -> bool {
    packages
        .iter()
        .all(|package| other[package] >= answer[package])
        && packages
            .iter()
            .any(|package| other[package] > answer[package])
}

#[test]
fn the_planner_agrees_with_brute_force() {
    let mut solved = 0;
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let case = Case::random(rng);
        let (catalog, asked, answers) = (
            case.catalog(rng),
            request_of(&case.requests),
            case.answers(),
        );
        let Ok(lock) = catalog.lock(&asked, &Lock::EMPTY, Moving::Nothing) else {
            assert!(
                answers.is_empty(),
                "seed {seed}: refused, though {:?} fits",
                answers[0]
            );
            continue;
        };
        solved += 1;
        let answer = answer_of(&lock);
        assert!(
            answers.contains(&answer),
            "seed {seed}: {answer:?} does not fit {case:#?}"
        );

        let requested: Vec<usize> = case.requests.iter().map(|(package, _)| *package).collect();
        let present: Vec<usize> = answer.keys().copied().collect();
        for other in &answers {
            let is_better = is_newer(other, &answer, &requested)
                || other.keys().eq(&present) && is_newer(other, &answer, &present);
            assert!(
                !is_better,
                "seed {seed}: {other:?} is newer than {answer:?}"
            );
        }

        let reordered = case
            .catalog(rng)
            .lock(&asked, &Lock::EMPTY, Moving::Nothing)
            .unwrap();
        assert_eq!(
            answer_of(&reordered),
            answer,
            "seed {seed}: the order matters"
        );
        assert_eq!(
            lock_with(&NoCatalog, &asked, &lock, Moving::Nothing).unwrap(),
            lock,
            "seed {seed}"
        );
        assert_eq!(
            catalog.lock(&asked, &lock, Moving::Everything).unwrap(),
            lock,
            "seed {seed}"
        );
    }
    // Both outcomes must be common, or the test says little.
    assert!(
        (SEEDS / 4..SEEDS * 9 / 10).contains(&solved),
        "{solved} were solved"
    );
}

#[test]
fn a_new_request_moves_the_locked_ones_only_if_it_must() {
    let mut moved = 0;
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let case = Case::random(rng);
        let (catalog, earlier, answers) = (case.catalog(rng), &case.requests[1..], case.answers());
        let Ok(old) = catalog.lock(&request_of(earlier), &Lock::EMPTY, Moving::Nothing) else {
            continue;
        };
        let Ok(new) = catalog.lock(&request_of(&case.requests), &old, Moving::Nothing) else {
            assert!(
                answers.is_empty(),
                "seed {seed}: refused, though {:?} fits",
                answers[0]
            );
            continue;
        };
        let (old, new) = (answer_of(&old), answer_of(&new));
        assert!(answers.contains(&new), "seed {seed}");
        let keeps = |answer: &Answer| {
            earlier
                .iter()
                .all(|(package, _)| answer[package] == old[package])
        };
        assert_eq!(
            keeps(&new),
            answers.iter().any(keeps),
            "seed {seed}: from {old:?} to {new:?}"
        );
        moved += usize::from(!keeps(&new));
    }
    assert!(moved > 5, "only {moved} had to move");
}
