//! Finds the live builds of a kit that are behind their folders. Nothing here writes.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::build::{Snapshot, snapshot_of, sources_key};
use crate::error::{Context, Result};
use crate::kit::{Kit, Member};
use crate::model::{BuildType, Digest, Name};
use crate::project::check_library_folder;
use crate::store::{Header, Store};

pub const BOTH_TYPES: [BuildType; 2] = [BuildType::Debug, BuildType::Release];

/// Holds what the kit's folders had in them at one moment. It is empty for a kit without any.
#[derive(Clone, Default)]
pub struct Edits {
    pub(super) snapshots: BTreeMap<Name, Snapshot>,
    /// A live build is current if it was built from sources with this key.
    keys: BTreeMap<Name, Digest>,
}

impl Edits {
    pub fn of(store: &Store, kit: &Kit) -> Result<Self> {
        let mut edits = Self::default();
        for member in kit.live() {
            let name = &member.recipe.name;
            if let Some(folder) = kit.plan.folders.get(name) {
                let snapshot = check_library_folder(&folder.path, &folder.project)
                    .and_then(|()| {
                        snapshot_of(&folder.path, &store.workspace(&member.id), store.root())
                    })
                    .map_err(|error| error.hint(folder.way_out(name, &kit.plan.kit)))
                    .context(|| format!("cannot read the sources of `{name}`"))?;
                edits.snapshots.insert(name.clone(), snapshot);
            }
            let needs =
                live_needs(kit, name).map(|need| edits.keys.get(&need.recipe.name).copied());
            let key = sources_key(edits.snapshots.get(name), &Vec::from_iter(needs));
            edits.keys.insert(name.clone(), key);
        }
        Ok(edits)
    }

    /// Lists those of these build types for which the member has to be built again.
    pub fn behind(&self, member: &Member, types: &[BuildType]) -> Result<Vec<BuildType>> {
        let Some(key) = self.keys.get(&member.recipe.name) else {
            return Ok(Vec::new());
        };
        let built = Header::read(&member.path)?.map(|header| header.build.built_from);
        let built = built.unwrap_or_default();
        let types = types.iter().copied();
        Ok(types.filter(|kind| built.get(kind) != Some(key)).collect())
    }
}

/// Lists the live builds that this one sees.
pub(super) fn live_needs<'a>(kit: &'a Kit, build: &Name) -> impl Iterator<Item = &'a Member> {
    let seen = kit.plan.seen_by(build);
    kit.live()
        .filter(move |own| seen.contains(&own.recipe.name))
}

pub(super) fn prefixes_of<'a>(members: impl Iterator<Item = &'a Member>) -> Vec<PathBuf> {
    members.map(|member| member.path.clone()).collect()
}
