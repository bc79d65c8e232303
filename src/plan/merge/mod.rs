//! Joins the two sides of a merged lock into one old lock, from which the planner then makes a new one as usual.

mod pin;

use std::collections::{BTreeMap, BTreeSet};

use self::pin::Pin;
use super::lock::{Lock, LockedKit, MergedPin};
use super::request::KitRequest;
use crate::error::{Error, join};
use crate::model::{Name, Request, Settings, VersionReq};

/// Holds the locks that a merge has joined.
pub struct Merge {
    /// Both sides started from this lock. It tells which of them has moved a package.
    pub base: Option<MergeSide>,
    /// There is only one if the merged text is all that is left of them.
    pub sides: Vec<MergeSide>,
}

/// A side that is read from a merged text may name recipes that it lacks.
pub struct MergeSide {
    /// Messages call it by this, which is usually its branch.
    pub name: String,
    pub lock: Lock,
    /// These are the labels of the recipes that it lacks, although the other side has not replaced them.
    pub damaged: BTreeSet<String>,
}

/// This is one package of one kit, with what `kitpin.toml` now asks of it.
#[derive(Clone, Copy)]
struct Wanted<'a> {
    kit: &'a Name,
    name: &'a Name,
    /// This is `None` for a package that is only needed.
    request: Option<&'a Request>,
    settings: &'a Settings,
}

enum Choice<'a> {
    Keep(Pin<'a>),
    Disputed(Error),
    /// The recipe has left the text. Another kit may have the one that has replaced it.
    Gone,
    /// Neither side has what is asked for.
    Open,
}

impl Merge {
    /// Returns a lock with the pin that each package is to keep. It is only fit to be the planner's old lock.
    pub fn old_lock(&self, requests: &BTreeMap<Name, KitRequest>) -> Lock {
        let mut lock = Lock::EMPTY;
        let (mut gone, mut disputed) = (Vec::new(), BTreeSet::new());
        for (kit, request) in requests {
            let mut joined = LockedKit {
                settings: request.settings.clone(),
                ..LockedKit::default()
            };
            let mut asked = request.packages.clone();
            let mut names = BTreeSet::new();
            for side in self.sides.iter().filter_map(|own| own.lock.kits.get(kit)) {
                for (host, labels) in &side.hosts {
                    joined.hosts.entry(*host).or_default();
                    asked.extend(request.on(*host));
                    names.extend(labels.keys().chain(side.packages.keys()));
                }
            }
            // The requested packages come first, since their needs help to choose among the others.
            let (requested, needed): (Vec<_>, Vec<_>) = names
                .into_iter()
                .partition(|name| asked.contains_key(*name));
            let mut needs: BTreeMap<&Name, Vec<&VersionReq>> = BTreeMap::new();
            for name in requested.into_iter().chain(needed) {
                let wanted = Wanted {
                    kit,
                    name,
                    request: asked.get(name),
                    settings: &request.settings,
                };
                if let Some(external) = wanted.request.filter(|own| own.external) {
                    joined.packages.insert(name.clone(), external.clone());
                    continue;
                }
                match self.choose(wanted, needs.get(name).map_or(&[], Vec::as_slice)) {
                    Choice::Keep(pin) => {
                        for (needed, versions) in &pin.first().needs {
                            needs.entry(needed).or_default().push(versions);
                        }
                        pin.add_to(&mut joined, &mut lock.recipes, wanted);
                    }
                    Choice::Disputed(error) => {
                        disputed.extend(wanted.request.map(|_| name));
                        joined.merged.insert(name.clone(), MergedPin::Open(error));
                    }
                    Choice::Gone => gone.push((kit, name, wanted.request.cloned())),
                    Choice::Open => {}
                }
            }
            lock.kits.insert(kit.clone(), joined);
        }
        for (kit, name, request) in gone {
            let has_it = |(other, locked): (&Name, &LockedKit)| {
                lock.has(other, name) && is_same_line(locked.packages.get(name), request.as_ref())
            };
            if !lock.kits.iter().any(has_it)
                && let Some(joined) = lock.kits.get_mut(kit)
            {
                let error = MergedPin::Open(lost(name));
                joined.merged.insert(name.clone(), error);
            }
        }
        // The other side may know what a library uses with its own patches, which spares reading the sources again.
        for (label, recipe) in self.sides.iter().flat_map(|own| &own.lock.recipes) {
            let mut kept = lock.recipes.values();
            if recipe.library.is_some() && kept.any(|own| own.artifact == recipe.artifact) {
                lock.recipes.insert(label.clone(), recipe.clone());
            }
        }
        name_other_disputes(&mut lock, &disputed);
        lock
    }

    /// `kitpin.toml` decides first, and then a side that has moved the package goes ahead of one that has left it alone.
    fn choose<'a>(&'a self, wanted: Wanted<'a>, needs: &[&VersionReq]) -> Choice<'a> {
        let base = self.base.as_ref();
        let labels_of_base = base.map(|own| own.labels(wanted)).unwrap_or_default();
        let (mut pins, mut is_gone) = (Vec::new(), false);
        for side in &self.sides {
            let pin = Pin::of(side, wanted);
            let labels = side.labels(wanted);
            let is_damaged =
                |label: &&String| side.damaged.contains(*label) && !labels_of_base.contains(label);
            let line = side.request(wanted);
            if is_same_line(line, wanted.request) && (line.is_some() || !labels.is_empty()) {
                if labels.iter().any(is_damaged) || pin.as_ref().is_some_and(Pin::is_mixed) {
                    return Choice::Disputed(lost(wanted.name));
                }
                is_gone |= pin.is_none();
            }
            pins.extend(pin.and_then(|pin| pin.answering(wanted)));
        }

        let base = base.and_then(|base| Pin::of(base, wanted));
        let has_moved = |is_same: fn(&Pin, &Pin) -> bool, pin: &Pin| {
            base.as_ref().is_some_and(|base| !is_same(pin, base))
        };
        prefer(&mut pins, |pin| is_same_line(pin.request, wanted.request));
        prefer(&mut pins, |pin| {
            needs.iter().all(|versions| pin.first().answers(versions))
        });
        prefer(&mut pins, |pin| has_moved(pin::is_same_release, pin));
        if let [one, other] = &pins[..]
            && !pin::is_same_release(one, other)
        {
            return Choice::Disputed(one.dispute_with(other, wanted));
        }

        // One release still has other archives under other settings, or after a correction of its manifest.
        let of_this_release = pins.clone();
        prefer(&mut pins, |pin| has_moved(pin::has_same_content, pin));
        prefer(&mut pins, |pin| pin.was_chosen_for(wanted));
        if let [one, other] = &pins[..]
            && one.was_chosen_for(wanted)
            && !pin::has_same_content(one, other)
        {
            return Choice::Disputed(one.dispute_with(other, wanted));
        }
        prefer(&mut pins, |pin| pin.request == wanted.request);
        match &pins[..] {
            [first, ..] => Choice::Keep(first.with_hosts_of(&of_this_release, wanted)),
            [] if is_gone => Choice::Gone,
            [] => Choice::Open,
        }
    }
}

impl MergeSide {
    fn request(&self, wanted: Wanted) -> Option<&Request> {
        self.lock.kits.get(wanted.kit)?.packages.get(wanted.name)
    }

    fn labels(&self, wanted: Wanted) -> Vec<&String> {
        let kit = self.lock.kits.get(wanted.kit);
        let hosts = kit.into_iter().flat_map(|kit| kit.hosts.values());
        hosts.filter_map(|labels| labels.get(wanted.name)).collect()
    }
}

/// Keeps only the pins that pass the test, unless none does.
fn prefer(pins: &mut Vec<Pin>, passes: impl Fn(&Pin) -> bool) {
    if pins.iter().any(&passes) {
        pins.retain(passes);
    }
}

/// Tells whether two lines of `[packages]` ask for the same releases.
fn is_same_line(one: Option<&Request>, other: Option<&Request>) -> bool {
    let [one, other] = [one, other].map(|request| {
        let request = request?;
        Some(match &request.library {
            Some(library) => (None, Some(&library.origin.address)),
            None => (Some(&request.version), None),
        })
    });
    one == other
}

fn lost(name: &Name) -> Error {
    Error::new(format!(
        "`kitpin.lock` no longer says what `{name}` was pinned to"
    ))
    .cause("its entry is damaged, since the lock was cut, merged or edited")
    .hint("restore the lock from version control, and run `kitpin lock`")
    .hint(format!(
        "or run `kitpin lock --update {name}`, which chooses its version again and keeps the other pins"
    ))
}

/// The planner stops at the first open package, and the user should hear of all at once.
fn name_other_disputes(lock: &mut Lock, disputed: &BTreeSet<&Name>) {
    for (name, pin) in lock.kits.values_mut().flat_map(|kit| &mut kit.merged) {
        let others = join(disputed.iter().filter(|other| **other != name));
        if let MergedPin::Open(error) = pin
            && !others.is_empty()
        {
            *error = error.clone().hint(format!(
                "these packages need a choice too, and `--update` takes several names: {others}"
            ));
        }
    }
}
