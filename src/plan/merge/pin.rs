//! Says what one side of a merge has locked for one package of one kit.

use std::collections::BTreeMap;

use super::{MergeSide, Wanted};
use crate::error::{Error, join};
use crate::model::{Digest, Library, Platform, Recipe, Request, VersionReq};
use crate::plan::lock::{LockedKit, MergedPin, conditions_hash};

#[derive(Clone)]
pub(super) struct Pin<'a> {
    side: &'a str,
    kit: &'a LockedKit,
    pub request: Option<&'a Request>,
    /// This gives each host's label and recipe. It is never empty.
    recipes: BTreeMap<Platform, (&'a String, &'a Recipe)>,
    /// This is false if a merge has put the recipes under other settings than they were chosen for.
    fits_its_kit: bool,
}

impl<'a> Pin<'a> {
    /// Returns `None` if the side has no whole recipe for the package.
    pub fn of(side: &'a MergeSide, wanted: Wanted) -> Option<Self> {
        let kit = side.lock.kits.get(wanted.kit)?;
        let request = kit.packages.get(wanted.name);
        let mut recipes = BTreeMap::new();
        for (host, labels) in &kit.hosts {
            if let Some(label) = labels.get(wanted.name)
                && let Some(recipe) = side.lock.recipes.get(label)
                && recipe.name == *wanted.name
                && belongs_to(recipe, request)
            {
                recipes.insert(*host, (label, recipe));
            }
        }
        let fits = |(host, (_, recipe)): (&Platform, &(_, &Recipe))| kit.fits(*host, recipe);
        (!recipes.is_empty()).then(|| Self {
            side: &side.name,
            kit,
            request,
            fits_its_kit: recipes.iter().all(fits),
            recipes,
        })
    }

    pub fn first(&self) -> &'a Recipe {
        let first = self.recipes.values().next();
        first.expect("a pin has a recipe").1
    }

    /// Tells whether this is a library with other sources on one host than on another, which only a merge can give.
    pub fn is_mixed(&self) -> bool {
        let sources = sources_of(self.first());
        let mut recipes = self.recipes.values();
        self.library().is_some() && recipes.any(|(_, recipe)| sources_of(recipe) != sources)
    }

    /// Keeps the recipes that `kitpin.toml` allows, and returns `None` if there are none.
    pub fn answering(mut self, wanted: Wanted) -> Option<Self> {
        let locked = self.library();
        self.recipes.retain(
            |_, (_, recipe)| match (locked, library_of(wanted.request)) {
                (Some(old), Some(new)) => has_sources_of(recipe, old, new),
                (None, None) => wanted
                    .request
                    .is_none_or(|own| recipe.answers(&own.version)),
                _ => false,
            },
        );
        Some(self).filter(|pin| !pin.recipes.is_empty())
    }

    /// Tells whether its archives were chosen for what `kitpin.toml` says now.
    pub fn was_chosen_for(&self, wanted: Wanted) -> bool {
        match self.library().zip(library_of(wanted.request)) {
            Some((old, new)) => old.origin == new.origin,
            None => self.conditions() == Some(conditions_hash(wanted.settings, wanted.request)),
        }
    }

    /// Adds the hosts that only another side has, if that has the same release for the same settings.
    pub fn with_hosts_of(&self, others: &[Self], wanted: Wanted) -> Self {
        let mut pin = self.clone();
        for other in others {
            let is_alike = match self.library() {
                Some(_) => has_same_content(self, other) && other.was_chosen_for(wanted),
                None => self.conditions() == other.conditions(),
            };
            for (host, recipe) in other.recipes.iter().filter(|_| is_alike) {
                pin.recipes.entry(*host).or_insert(*recipe);
            }
        }
        pin
    }

    /// Puts the pin into the joined kit, with the settings of its own side, by which the planner judges whether it still fits.
    pub fn add_to(
        &self,
        joined: &mut LockedKit,
        recipes: &mut BTreeMap<String, Recipe>,
        wanted: Wanted,
    ) {
        let name = wanted.name;
        let mut own = LockedKit {
            settings: self.kit.settings.clone(),
            chosen_for: (!self.fits_its_kit).then(BTreeMap::new),
            ..LockedKit::default()
        };
        for kit in [&mut own, &mut *joined] {
            for (host, (label, _)) in &self.recipes {
                let labels = kit.hosts.entry(*host).or_default();
                labels.insert(name.clone(), (*label).clone());
            }
            let request = self.request_as_now(wanted);
            kit.packages.extend(request.map(|own| (name.clone(), own)));
        }
        for (label, recipe) in self.recipes.values() {
            recipes.insert((*label).clone(), (*recipe).clone());
        }
        joined
            .merged
            .insert(name.clone(), MergedPin::Kept(Box::new(own)));
    }

    /// The planner moves a package whose line has changed. A line that chooses between the sides must not move it.
    fn request_as_now(&self, wanted: Wanted) -> Option<Request> {
        let mut request = self.request?.clone();
        if let Some(now) = wanted.request {
            request.version = now.version.clone();
            if let Some((old, new)) = request.library.as_mut().zip(now.library.as_ref())
                && old.origin.sha256.is_none()
            {
                old.origin.address = new.origin.address.clone();
            }
        }
        Some(request)
    }

    /// Names what each side has, and says how to choose.
    pub fn dispute_with(&self, other: &Self, wanted: Wanted) -> Error {
        let name = wanted.name;
        let common = self.recipes.iter().find_map(|(host, own)| {
            let theirs = other.recipes.get(host).filter(|theirs| *theirs != own)?;
            Some([own.1, theirs.1])
        });
        let [ours, theirs] = common.unwrap_or([self.first(), other.first()]);
        let [own_commit, other_commit] = [ours, theirs].map(|recipe| sources_of(recipe).0);
        let (key, [own, others]) = match own_commit.zip(other_commit) {
            Some(commits) if own_commit != other_commit => {
                (Some("rev"), <[_; 2]>::from(commits).map(String::clone))
            }
            _ if ours.library.is_some() => (
                Some("sha256"),
                [ours, theirs].map(|own| join(own.known_digests())),
            ),
            _ if ours.version != theirs.version => (
                Some(&**name),
                [ours, theirs].map(|own| own.version.to_string()),
            ),
            _ => (
                None,
                [ours, theirs].map(|own| {
                    format!(
                        "{} with the recipe {}",
                        own.version,
                        Digest::of(own).short(8)
                    )
                }),
            ),
        };
        let mut error = Error::new(format!(
            "the two sides of the merge disagree about `{name}`"
        ))
        .cause(format!("{} has {own}", self.side))
        .cause(format!("{} has {others}", other.side))
        .about(name);
        if let Some(key) = key {
            let place = if ours.library.is_some() {
                "its line of "
            } else {
                ""
            };
            error = error.hint(format!(
                "to keep one, write `{key} = \"{own}\"` or `{key} = \"{others}\"` in {place}`kitpin.toml`, and run `kitpin lock`"
            ));
        }
        error.hint(format!(
            "`kitpin lock --update {name}` pins it at the newest version that `kitpin.toml` allows, and keeps the other pins"
        ))
    }

    fn library(&self) -> Option<&'a Library> {
        library_of(self.request)
    }

    /// Returns `None` if it is not known what the recipes were chosen for.
    fn conditions(&self) -> Option<String> {
        self.fits_its_kit
            .then(|| conditions_hash(&self.kit.settings, self.request))
    }
}

/// Tells whether two pins have the same version, or for a library the same commit or archive.
pub(super) fn is_same_release(one: &Pin, other: &Pin) -> bool {
    pairs(one, other).all(|(one, other)| match (sources_of(one), sources_of(other)) {
        _ if one.library.is_none() => other.library.is_none() && one.version == other.version,
        ((Some(own), _), (Some(others), _)) => own == others,
        (own, others) => own == others,
    })
}

/// A library's recipe is made anew from its line anyway, so only its sources count.
pub(super) fn has_same_content(one: &Pin, other: &Pin) -> bool {
    let shares_a_host = one
        .recipes
        .keys()
        .any(|host| other.recipes.contains_key(host));
    pairs(one, other).all(|(one, other)| match one.library {
        Some(_) => sources_of(one) == sources_of(other),
        None => one == other || !shares_a_host,
    })
}

/// Pairs the recipes of each host that both pins have, or else their first ones.
fn pairs<'a>(
    one: &Pin<'a>,
    other: &Pin<'a>,
) -> impl Iterator<Item = (&'a Recipe, &'a Recipe)> + use<'a> {
    let mut pairs = Vec::new();
    for (host, (_, recipe)) in &one.recipes {
        pairs.extend(
            other
                .recipes
                .get(host)
                .map(|(_, theirs)| (*recipe, *theirs)),
        );
    }
    if pairs.is_empty() {
        pairs.push((one.first(), other.first()));
    }
    pairs.into_iter()
}

fn library_of(request: Option<&Request>) -> Option<&Library> {
    request?.library.as_ref()
}

/// Returns a library's commit and the digest of its archive.
fn sources_of(recipe: &Recipe) -> (Option<&String>, Option<Digest>) {
    let commit = recipe.library.as_ref().and_then(|own| own.commit.as_ref());
    (commit, recipe.known_digests().next())
}

/// Tells whether a recipe can have been locked for this line. In a merged text, the line may be the other side's.
fn belongs_to(recipe: &Recipe, request: Option<&Request>) -> bool {
    let Some((request, library)) = request.zip(library_of(request)) else {
        return recipe.library.is_none();
    };
    let commit = sources_of(recipe).0.map(String::as_str);
    let version = library.origin.address.version(commit);
    recipe.library.is_some()
        && (request.version != VersionReq::Any || version.is_ok_and(|own| own == recipe.version))
}

/// Tells whether the recipe that was locked for the line `old` has sources that the line `new` allows.
fn has_sources_of(recipe: &Recipe, old: &Library, new: &Library) -> bool {
    let (commit, digest) = sources_of(recipe);
    let (old_address, address) = (&old.origin.address, &new.origin.address);
    let names_the_commit = commit.is_some_and(|commit| address.spells_commit(commit))
        && address.in_git().is_some_and(|(_, rev)| {
            old_address
                .at_rev(rev)
                .is_some_and(|moved| moved.is_ok_and(|moved| moved == *address))
        });
    (old_address == address || names_the_commit)
        && (new.origin.sha256.is_none() || new.origin.sha256 == digest)
}
