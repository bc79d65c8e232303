//! What `--json` prints. Every field here is promised: one may be added, but none renamed or taken away.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::authoring::check::Checked;
use crate::error::Result;
use crate::fetch::upstream_address;
use crate::inspect::doctor::Check;
use crate::inspect::verify::Verdict;
use crate::install::{Bundled, Installer};
use crate::kit::{Kit, Member, TOOLCHAIN_FILE};
use crate::model::{Artifact, Digest, GpuTarget, Name, Platform, Target, Version, VersionReq};
use crate::project::Project;
use crate::store::{Damage, Presence};

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Install<'a> {
    kit: &'a Name,
    kit_id: String,
    host: Platform,
    target: Target,
    gpu_targets: &'a [GpuTarget],
    toolchain: String,
    packages: Vec<InstallPackage<'a>>,
    artifacts: Vec<InstallArtifact<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct InstallPackage<'a> {
    name: &'a Name,
    version: &'a Version,
    prefix: Cow<'a, str>,
    pinned: bool,
    was_installed: bool,
    from_source: bool,
    family: Option<&'a str>,
    components: &'a [Name],
    needs: &'a BTreeMap<Name, VersionReq>,
}

#[derive(Serialize)]
struct InstallArtifact<'a> {
    file: String,
    sha256: Digest,
    url: String,
    size: Option<u64>,
    source: Option<String>,
    package: &'a Name,
    cached: bool,
}

#[derive(Serialize)]
pub struct Remove {
    pub changes: Vec<String>,
}

#[derive(Serialize)]
pub struct Lock<'a> {
    pub hosts: &'a BTreeSet<Platform>,
    pub changes: Vec<String>,
}

#[derive(Serialize)]
pub struct Verify<'a> {
    ok: bool,
    repaired: bool,
    packages: Vec<VerifyPackage<'a>>,
}

#[derive(Serialize)]
struct VerifyPackage<'a> {
    name: &'a Name,
    version: &'a Version,
    prefix: Cow<'a, str>,
    ok: bool,
    damage: &'a [Damage],
}

#[derive(Serialize)]
pub struct Doctor<'a> {
    pub ok: bool,
    pub checks: &'a [Check],
}

#[derive(Serialize)]
pub struct Bundle<'a> {
    hosts: &'a [Platform],
    artifacts: Vec<BundleArtifact>,
}

#[derive(Serialize)]
struct BundleArtifact {
    file: String,
    sha256: Digest,
    size: u64,
}

/// `manifest check`
#[derive(Serialize)]
pub struct ManifestCheck<'a> {
    pub ok: bool,
    pub manifests: Vec<CheckedManifest<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct CheckedManifest<'a> {
    file: Cow<'a, str>,
    ok: bool,
    problems: &'a [String],
    unpacked: usize,
    not_tried: usize,
}

impl<'a> Install<'a> {
    pub fn of(installer: &Installer, project: &Project, kit: &'a Kit) -> Result<Self> {
        let plan = &kit.plan;
        let mut recipes: Vec<_> = plan.recipes.iter().collect();
        recipes.sort_by_key(|recipe| &recipe.name);
        let mut artifacts = Vec::new();
        let mut seen = BTreeSet::new();
        for recipe in recipes {
            for artifact in recipe
                .artifact
                .iter()
                .filter(|artifact| seen.insert(artifact.sha256))
            {
                artifacts.push(InstallArtifact {
                    file: artifact.file_name(),
                    sha256: artifact.sha256,
                    url: upstream_address(&installer.config, artifact)?,
                    size: artifact.size,
                    source: artifact.sources().first().map(ToString::to_string),
                    package: &recipe.name,
                    cached: installer.is_cached(artifact),
                });
            }
        }
        Ok(Self {
            kit: &plan.kit,
            kit_id: kit.id(),
            host: plan.host,
            target: Target(plan.target()),
            gpu_targets: plan.settings.gpus(),
            toolchain: project
                .kit_folder(&plan.kit)
                .join(TOOLCHAIN_FILE)
                .to_string_lossy()
                .into_owned(),
            packages: kit.members.iter().map(InstallPackage::of).collect(),
            artifacts,
        })
    }
}

impl<'a> InstallPackage<'a> {
    fn of(member: &'a Member) -> Self {
        let recipe = &member.recipe;
        Self {
            name: &recipe.name,
            version: &recipe.version,
            prefix: member.path.to_string_lossy(),
            pinned: member.pinned,
            was_installed: member.presence == Presence::Ready,
            from_source: recipe.is_source_build(),
            family: recipe.family.as_deref(),
            components: &recipe.components,
            needs: &recipe.needs,
        }
    }
}

impl<'a> Verify<'a> {
    pub fn of(verdicts: &'a [Verdict], repaired: bool) -> Self {
        let package = |verdict: &'a Verdict| VerifyPackage {
            name: &verdict.member.recipe.name,
            version: &verdict.member.recipe.version,
            prefix: verdict.member.path.to_string_lossy(),
            ok: verdict.is_whole(),
            damage: &verdict.damage,
        };
        Self {
            ok: verdicts.iter().all(Verdict::is_whole),
            repaired,
            packages: verdicts.iter().map(package).collect(),
        }
    }
}

impl<'a> Bundle<'a> {
    pub fn of(bundled: &'a Bundled) -> Self {
        let artifact = |(artifact, size): &(Artifact, u64)| BundleArtifact {
            file: artifact.file_name(),
            sha256: artifact.sha256,
            size: *size,
        };
        Self {
            hosts: &bundled.hosts,
            artifacts: bundled.artifacts.iter().map(artifact).collect(),
        }
    }
}

impl<'a> CheckedManifest<'a> {
    pub fn of(checked: &'a Checked) -> Self {
        Self {
            file: checked.path.to_string_lossy(),
            ok: checked.problems.is_empty(),
            problems: &checked.problems,
            unpacked: checked.unpacked,
            not_tried: checked.not_tried,
        }
    }
}
