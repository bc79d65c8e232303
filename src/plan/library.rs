//! Makes a library's one candidate, which its line in `[packages]` describes.

use std::collections::BTreeMap;

use super::candidate::Candidate;
use super::lookup::Lookup;
use crate::error::{Context, Error, Result};
use crate::model::origin::SOURCES;
use crate::model::{
    Address, BuildStep, LICENCE_FOLDER, Layout, Library, List, LockedLibrary, Origin, Patch,
    Recipe, RelPath, SuppliedLists, Uses, VersionReq,
};
use crate::upstream::Pin;

/// `files` has the text of each file of the project that the library names.
pub fn candidate(
    lookup: &Lookup,
    library: &Library,
    files: &BTreeMap<String, String>,
    hashes_again: bool,
) -> Result<Candidate> {
    let name = lookup.name;
    let (mut artifacts, mut commit) = (Vec::new(), None);
    if library.folder().is_none() {
        let pin = pin(lookup, &library.origin, hashes_again)
            .context(|| format!("cannot lock `{name}`"))?;
        artifacts.push(pin.artifact);
        commit = pin.commit;
    }
    let version = match lookup.request.map(|request| &request.version) {
        Some(VersionReq::Series(stated)) => stated.clone(),
        _ => library.origin.address.version(commit.as_deref())?,
    };
    let text_of = |file: &String| files.get(file).cloned().unwrap_or_default();
    let mut patch = Vec::new();
    for file in library.patches.iter() {
        patch.push(Patch {
            file: file.clone(),
            text: text_of(file),
        });
    }
    let layout = Layout {
        licenses: List(vec![RelPath::known(LICENCE_FOLDER)]),
        ..Layout::default()
    };
    let mut recipe = Recipe {
        license: library.license.as_ref().map(ToString::to_string),
        needs: library.sees(),
        device_code: library.device_code,
        system: library.system,
        library: Some(LockedLibrary {
            commit,
            path: library.folder().cloned(),
            header_only: library.is_header_only(),
            builder: library.builder.filter(|_| !library.is_header_only()),
            uses: None,
            patch,
            cmakelists: library.cmakelists.as_ref().map(|file| SuppliedLists {
                file: file.clone(),
                text: text_of(file),
            }),
        }),
        build: vec![BuildStep {
            name: name.clone(),
            dir: RelPath::known(SOURCES).join(&library.dir),
            options: library.options.0.clone(),
            tool_options: BTreeMap::new(),
        }],
        artifact: artifacts,
        ..Recipe::of_layout(name.clone(), version, layout)
    };
    let uses = known_uses(lookup, &recipe);
    if let Some(library) = &mut recipe.library {
        library.uses = uses;
    }
    let recipes = lookup.hosts.iter().map(|host| (*host, recipe.clone()));
    Ok(Candidate {
        recipes: recipes.collect(),
    })
}

/// What a library uses follows from its sources, patches and options, so any recipe with the same ones can tell.
fn known_uses(lookup: &Lookup, recipe: &Recipe) -> Option<Uses> {
    let content = recipe.content();
    let mut locked = lookup.old_lock.recipes.values();
    // An archive that is hashed again most likely has the same bytes. If not, the next plan has its new digest.
    let same = locked.find(|old| {
        old.name == recipe.name && (old.content() == content || recipe.awaits_new_digest_of(old))
    });
    let in_lock = same.and_then(|old| old.library.as_ref()?.uses.clone());
    let read_now = || lookup.releases.upstream().ok()?.uses_of(content);
    if recipe.folder().is_none() {
        return in_lock.or_else(read_now);
    }
    // The lock says only which tools a folder needs, and keeps one until an update, so that hardly any edit changes it.
    match (in_lock, read_now()) {
        (Some(old), Some(new)) if !lookup.is_updated => Some(&old | &new),
        (old, new) => new.or(old),
    }
}

/// The lock's pin stands until the origin changes. An update follows a branch. An archive that the lock has already is
/// hashed again only if `hashes_again`, since other bytes at the same address need the user's word.
fn pin(lookup: &Lookup, origin: &Origin, hashes_again: bool) -> Result<Pin> {
    let upstream = || lookup.releases.upstream();
    let Some(locked) = locked_pin(lookup, |old| old == origin) else {
        return upstream()?.pin(&at_locked_commit(lookup, origin)?);
    };
    if !lookup.is_updated || origin.sha256.is_some() {
        return Ok(locked);
    }
    let address = &origin.address;
    if let Some((repository, rev)) = address.in_git()
        && !locked
            .commit
            .as_ref()
            .is_some_and(|commit| address.spells_commit(commit))
    {
        let fresh = upstream()?.commit_of(origin)?;
        if fresh != locked.commit {
            if let (Some(old), Some(new)) = (&locked.commit, &fresh)
                && upstream()?.is_tag(address)?
            {
                let repository: &str = match address {
                    Address::Github { repository, .. } => repository,
                    _ => &repository,
                };
                return Err(Error::new(format!(
                    "the tag `{rev}` of `{repository}` has moved since it was locked"
                ))
                .cause(format!("it was {old}, and is now {new}"))
                .hint("`kitpin install` keeps using the locked commit; write the commit that you trust as `rev`"));
            }
            return upstream()?.pin(origin);
        }
    }
    if hashes_again {
        upstream()?.pin_again(origin)
    } else {
        Ok(locked)
    }
}

/// A change of `exclude` alone takes another archive, but must not follow a branch or a tag that has moved.
fn at_locked_commit(lookup: &Lookup, origin: &Origin) -> Result<Origin> {
    let has_only_other_paths = |old: &Origin| {
        old.address == origin.address && origin.sha256.is_none() && old.exclude != origin.exclude
    };
    let locked = locked_pin(lookup, has_only_other_paths).filter(|_| !lookup.is_updated);
    let address = locked.and_then(|pin| origin.address.at_rev(&pin.commit?));
    Ok(Origin {
        address: address.transpose()?.unwrap_or(origin.address.clone()),
        ..origin.clone()
    })
}

/// Takes the pin from this kit, or else from any other that has the library.
fn locked_pin(lookup: &Lookup, is_meant: impl Fn(&Origin) -> bool) -> Option<Pin> {
    let mut kits = lookup
        .old_kit
        .into_iter()
        .chain(lookup.old_lock.kits.values());
    let kit = kits.find(|kit| {
        let request = kit.packages.get(lookup.name);
        let library = request.and_then(|request| request.library.as_ref());
        library.is_some_and(|library| is_meant(&library.origin))
    })?;
    let label = kit
        .hosts
        .values()
        .find_map(|labels| labels.get(lookup.name))?;
    let recipe = lookup.old_lock.recipes.get(label)?;
    Some(Pin {
        artifact: recipe.artifact.first()?.clone(),
        commit: recipe.library.as_ref()?.commit.clone(),
    })
}
