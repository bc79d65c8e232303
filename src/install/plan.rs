//! Says what an install will do with each package. The preview, the cost, the JSON, the summary and the execution all
//! read this one value.

use super::build_cache::may_take_from_cache;
use super::edits::{BOTH_TYPES, Edits};
use super::installer::Installer;
use super::reuse::ReusePlan;
use crate::error::Result;
use crate::kit::{Kit, Member};
use crate::model::{Artifact, BuildType, Digest};
use crate::store::{PrefixId, Presence, Store};

pub struct InstallPlan {
    pub kit: Kit,
    /// There is one action for each of the kit's members and their reduced forms, in their order.
    actions: Vec<Action>,
    /// These prefixes are installed again although they are present.
    pub(super) damaged: Vec<PrefixId>,
    /// The live builds are brought up to date with these edits, for these build types.
    pub(super) edits: Edits,
    pub(super) types: Vec<BuildType>,
}

#[derive(Clone)]
pub enum Action {
    Ready,
    /// The store has moved, and some of the prefix's files still name its old path.
    Relocate,
    /// The prefix is made of files that other prefixes have, and of the archives of its remaining artifacts.
    Unpack {
        reuse: Box<ReusePlan>,
        download: Vec<Download>,
    },
    /// The build cache is asked first. The downloads and the build follow only if it lacks the package.
    FromCache {
        download: Vec<Download>,
    },
    Build {
        download: Vec<Download>,
    },
}

/// An archive that is needed and that the store's cache lacks.
#[derive(Clone)]
pub struct Download {
    pub key: Digest,
    /// An earlier run has fetched this much of it.
    pub fetched_bytes: u64,
}

impl InstallPlan {
    /// Plans to install what the kit lacks, and to install its `damaged` members again. This only reads the store.
    pub fn new(installer: &Installer, kit: Kit, damaged: Vec<PrefixId>) -> Result<Self> {
        Self::for_types(installer, kit, damaged, &BOTH_TYPES)
    }

    /// Does the same, but lets the live builds stay behind their folders for the other build type.
    pub(super) fn for_types(
        installer: &Installer,
        kit: Kit,
        damaged: Vec<PrefixId>,
        types: &[BuildType],
    ) -> Result<Self> {
        let edits = Edits::of(&installer.store, &kit)?;
        let action_for = |member: &Member| {
            if damaged.contains(&member.id) || !edits.behind(member, types)?.is_empty() {
                Action::install(installer, &kit, member)
            } else {
                Action::for_presence(installer, &kit, member)
            }
        };
        let actions = kit.with_reduced().map(action_for).collect::<Result<_>>()?;
        Ok(Self {
            kit,
            actions,
            damaged,
            edits,
            types: types.to_vec(),
        })
    }

    /// Carries the plan over to a later view of its kit. Only a member whose key or presence has changed is planned
    /// again, as happens when a pending digest has become known.
    pub(super) fn updated(&self, installer: &Installer, kit: Kit) -> Result<Self> {
        if kit.live().next().is_some() {
            return Self::for_types(installer, kit, self.damaged.clone(), &self.types);
        }
        let action_for = |member: &Member| {
            let mut packages = self.packages();
            match packages.find(|(old, _)| old.id == member.id && old.presence == member.presence) {
                Some((_, action)) => Ok(action.clone()),
                None => Action::for_presence(installer, &kit, member),
            }
        };
        let actions = kit.with_reduced().map(action_for).collect::<Result<_>>()?;
        Ok(Self {
            kit,
            actions,
            damaged: self.damaged.clone(),
            edits: Edits::default(),
            types: self.types.clone(),
        })
    }

    /// Returns the plan as it stands once all digests are known, and the sources of new libraries have told which tools they
    /// need. A package that is still to be installed keeps its action, so that what was downloaded meanwhile counts as a download.
    pub(super) fn with_tools_of(&self, installer: &Installer, kit: Kit) -> Result<Self> {
        let mut revised = Self::for_types(installer, kit, self.damaged.clone(), &self.types)?;
        for (member, action) in revised.kit.with_reduced().zip(&mut revised.actions) {
            let is_same = |(old, _): &(&Member, &Action)| {
                old.recipe.name == member.recipe.name
                    && self.kit.is_reduced(old) == revised.kit.is_reduced(member)
            };
            if let Some((_, old)) = self.packages().find(is_same)
                && !matches!(action, Action::Ready)
            {
                action.clone_from(old);
            }
        }
        Ok(revised)
    }

    pub fn packages(&self) -> impl Iterator<Item = (&Member, &Action)> {
        self.kit.with_reduced().zip(&self.actions)
    }

    /// Lists the packages that get a new prefix. A reduced member is none, since it only links the files of the whole one.
    pub fn additions(&self) -> impl Iterator<Item = (&Member, &Action)> {
        self.packages()
            .filter(|(_, action)| !matches!(action, Action::Ready | Action::Relocate))
            .filter(|(member, _)| !self.kit.is_reduced(member))
    }

    /// Lists the additions of several plans. One that they share comes once, with the first kit that has it.
    pub fn joint_additions<'a>(plans: &[&'a Self]) -> Vec<(&'a Kit, &'a Member, &'a Action)> {
        let mut joint: Vec<(&Kit, &Member, &Action)> = Vec::new();
        for plan in plans {
            for (member, action) in plan.additions() {
                if joint.iter().all(|(_, other, _)| other.id != member.id) {
                    joint.push((&plan.kit, member, action));
                }
            }
        }
        joint
    }

    pub fn has_additions(&self) -> bool {
        self.additions().next().is_some()
    }

    /// Tells whether all that there is to do is to build installed packages again for an edit, with nothing to download.
    pub fn only_follows_edits(&self) -> bool {
        self.additions().all(|(member, action)| {
            member.presence == Presence::Ready && action.downloads().is_empty()
        })
    }

    pub fn is_ready(&self, member: &Member) -> bool {
        self.packages().any(|(own, action)| {
            own.recipe.name == member.recipe.name
                && !self.kit.is_reduced(own)
                && matches!(action, Action::Ready)
        })
    }

    /// Tells whether installed files are enough to make the kit whole, without any archive or build.
    pub(super) fn needs_only_installed_files(&self) -> bool {
        self.packages().all(|(member, action)| match action {
            Action::Ready => true,
            Action::Relocate => !member.recipe.is_source_build(),
            Action::Unpack { reuse, .. } => reuse.reused.len() == member.recipe.artifact.len(),
            Action::FromCache { .. } | Action::Build { .. } => false,
        })
    }
}

impl Action {
    pub fn downloads(&self) -> &[Download] {
        match self {
            Self::Ready | Self::Relocate => &[],
            Self::Unpack { download, .. }
            | Self::FromCache { download }
            | Self::Build { download } => download,
        }
    }

    fn for_presence(installer: &Installer, kit: &Kit, member: &Member) -> Result<Self> {
        match member.presence {
            Presence::Ready => Ok(Self::Ready),
            Presence::Moved(_) => Ok(Self::Relocate),
            Presence::Absent => Self::install(installer, kit, member),
        }
    }

    /// Chooses how to make the member's prefix, whether or not it is present.
    pub(super) fn install(installer: &Installer, kit: &Kit, member: &Member) -> Result<Self> {
        let (store, recipe) = (&installer.store, &member.recipe);
        if !recipe.is_source_build() {
            let reuse = Box::new(ReusePlan::new(store, kit.plan.host, recipe)?);
            let download = downloads(store, &recipe.artifact, &reuse);
            return Ok(Self::Unpack { reuse, download });
        }
        let download = downloads(store, &recipe.artifact, &ReusePlan::default());
        if may_take_from_cache(installer, kit, member) {
            Ok(Self::FromCache { download })
        } else {
            Ok(Self::Build { download })
        }
    }
}

pub(super) fn downloads(store: &Store, artifacts: &[Artifact], reuse: &ReusePlan) -> Vec<Download> {
    let mut downloads = Vec::new();
    for (index, artifact) in artifacts.iter().enumerate() {
        if reuse.get(index).is_none() && !store.has_archive(artifact) {
            let key = artifact.download_key();
            let partial = store.cached(&key).with_extension("part").metadata();
            let fetched_bytes = partial.map_or(0, |found| found.len());
            downloads.push(Download { key, fetched_bytes });
        }
    }
    downloads
}
