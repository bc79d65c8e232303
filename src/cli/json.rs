//! Defines what `--json` prints. Every field here is promised: one may be added, but none renamed or taken away.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;

use crate::authoring::check::Checked;
use crate::error::Result;
use crate::fetch::upstream_address;
use crate::inspect::audit::Finding;
use crate::inspect::doctor::Check;
use crate::inspect::outdated::PackageVersions;
use crate::inspect::verify::Verdict;
use crate::install::{Bundled, InstallPlan, Installer, Transaction};
use crate::kit::{Kit, Member, TOOLCHAIN_FILE};
use crate::manifest::Manifest;
use crate::model::{
    ArchiveDigest, Artifact, Digest, DigestFrom, Evidence, GpuSupport, GpuTarget, Licence, List,
    Name, Platform, Request, Rule, Settings, Stage, Target, Version, VersionReq,
};
use crate::scan::Unit;
use crate::store::{Damage, Header, Item, Kept};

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
    /// These lines say what has changed in the lock.
    changes: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct InstallPackage<'a> {
    name: &'a Name,
    version: &'a Version,
    /// This is null in a dry run while a digest is pending.
    prefix: Option<Cow<'a, str>>,
    pinned: bool,
    was_installed: bool,
    from_source: bool,
    family: Option<&'a str>,
    components: &'a [Name],
    needs: &'a BTreeMap<Name, VersionReq>,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct InstallArtifact<'a> {
    file: String,
    /// This is null in a dry run if only a download can give it.
    sha256: Option<Digest>,
    digest_from: Option<DigestFrom>,
    url: String,
    size: Option<u64>,
    source: Option<String>,
    package: &'a Name,
    cached: bool,
}

/// This is the output of `remove`, and of the other commands that change the lock and install nothing.
#[derive(Serialize)]
pub struct Changes {
    pub changes: Vec<String>,
}

#[derive(Serialize)]
pub struct Lock<'a> {
    pub hosts: &'a BTreeSet<Platform>,
    pub changes: Vec<String>,
}

#[derive(Serialize)]
pub struct Outdated {
    pub packages: Vec<PackageVersions>,
}

/// This is the output of `kit list`.
#[derive(Serialize)]
pub struct Kits<'a> {
    pub kits: Vec<KitRequest<'a>>,
}

/// A kit is shown as `kitpin.toml` has it, with what it inherits.
#[derive(Serialize)]
pub struct KitRequest<'a> {
    pub name: &'a Name,
    pub packages: &'a BTreeMap<Name, Request>,
    pub settings: &'a Settings,
}

/// This is the output of `list`.
#[derive(Serialize)]
pub struct Catalog {
    pub packages: Vec<CatalogPackage>,
}

#[derive(Serialize)]
pub struct CatalogPackage {
    name: Name,
    description: String,
    releases: Vec<CatalogRelease>,
    /// With `--upstream`, this lists the releases that the catalog lacks.
    #[serde(skip_serializing_if = "Option::is_none")]
    upstream: Option<Vec<Version>>,
}

#[derive(Serialize)]
struct CatalogRelease {
    version: Version,
    hosts: Vec<Platform>,
    evidence: Option<Evidence>,
}

/// This is the output of `list --installed`.
#[derive(Serialize)]
pub struct Prefixes<'a> {
    pub installed: Vec<Prefix<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Prefix<'a> {
    name: &'a Name,
    version: &'a Version,
    /// Shared bytes are left out, so that the sum over all prefixes is what the disk holds.
    bytes: u64,
    /// These bytes are in files that an older prefix has too.
    shared_bytes: u64,
    files: usize,
    prefix: Cow<'a, str>,
}

#[derive(Serialize)]
pub struct Info<'a> {
    name: &'a Name,
    version: &'a Version,
    aliases: &'a [Version],
    versions: Vec<&'a Version>,
    description: &'a str,
    homepage: Option<&'a str>,
    license: Option<&'a str>,
    accept: &'a [Licence],
    notes: &'a [String],
    hosts: Vec<Platform>,
    gpu: Option<&'a GpuSupport>,
    families: &'a BTreeMap<String, List<String>>,
    components: Vec<&'a Name>,
    includes: &'a [Name],
    lacks: &'a BTreeMap<Platform, List<Name>>,
    needs: &'a BTreeMap<Name, VersionReq>,
    rules: &'a [Rule],
    artifacts: Vec<InfoArtifact<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct InfoArtifact<'a> {
    file: String,
    /// This is null if only a download can give it.
    sha256: Option<Digest>,
    digest_from: Option<DigestFrom>,
    size: Option<u64>,
    sources: Vec<String>,
    hosts: &'a [Platform],
    stage: Stage,
    family: Option<&'a str>,
    components: &'a [Name],
    evidence: Option<Evidence>,
}

/// This is the output of `path`.
#[derive(Serialize)]
pub struct Location<'a> {
    pub path: Cow<'a, str>,
}

#[derive(Serialize)]
pub struct Verify<'a> {
    ok: bool,
    repaired: bool,
    packages: Vec<VerifyPackage<'a>>,
    /// What is wrong with the compiler proxy, if anything is.
    #[serde(skip_serializing_if = "Option::is_none")]
    proxy: Option<&'a Damage>,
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
pub struct Audit<'a> {
    pub ok: bool,
    pub findings: &'a [Finding],
    pub notes: &'a [Finding],
    pub files: &'a [Unit],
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
    sha256: ArchiveDigest,
    size: u64,
}

#[derive(Serialize)]
pub struct Gc<'a> {
    pub bytes: u64,
    pub removed: bool,
    pub items: &'a [Item],
    pub kept: &'a [Kept],
}

/// This is the output of `manifest check`.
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
    /// `kit` is the outcome of the install plan, so it has the digests that were pending there.
    pub fn of(
        installer: &Installer,
        transaction: &Transaction,
        install_plan: &InstallPlan,
        kit: &'a Kit,
    ) -> Result<Self> {
        let plan = &kit.plan;
        let mut recipes: Vec<_> = plan.recipes.iter().collect();
        recipes.sort_by_key(|recipe| &recipe.name);
        let mut artifacts = Vec::new();
        let mut seen = BTreeSet::new();
        for recipe in recipes {
            for artifact in recipe
                .artifact
                .iter()
                .filter(|artifact| seen.insert(artifact.download_key()))
            {
                artifacts.push(InstallArtifact {
                    file: artifact.file_name(),
                    sha256: artifact.known_digest(),
                    digest_from: artifact.digest_from,
                    url: upstream_address(&installer.config, artifact)?,
                    size: artifact.size,
                    source: artifact.sources().first().map(ToString::to_string),
                    package: &recipe.name,
                    cached: installer.store.has_archive(artifact),
                });
            }
        }
        let package = |member| InstallPackage::of(member, install_plan.is_ready(member));
        Ok(Self {
            kit: &plan.kit,
            kit_id: kit.id(),
            host: plan.host,
            target: Target(plan.target()),
            gpu_targets: plan.settings.gpus(),
            toolchain: transaction
                .project
                .kit_folder(&plan.kit)
                .join(TOOLCHAIN_FILE)
                .to_string_lossy()
                .into_owned(),
            packages: kit.members.iter().map(package).collect(),
            artifacts,
            changes: transaction.lock_changes(),
        })
    }
}

impl<'a> InstallPackage<'a> {
    fn of(member: &'a Member, was_installed: bool) -> Self {
        let recipe = &member.recipe;
        Self {
            name: &recipe.name,
            version: &recipe.version,
            prefix: (recipe.unhashed().next().is_none()).then(|| member.path.to_string_lossy()),
            pinned: member.pinned,
            was_installed,
            from_source: recipe.is_source_build(),
            family: recipe.family.as_deref(),
            components: &recipe.components,
            needs: &recipe.needs,
        }
    }
}

impl CatalogPackage {
    pub fn of(
        name: &Name,
        releases: &[Manifest],
        upstream: Option<Vec<Version>>,
        host: Platform,
    ) -> Self {
        let release = |manifest: &Manifest| CatalogRelease {
            version: manifest.version.clone(),
            hosts: manifest.served_hosts(),
            evidence: manifest.evidence(host),
        };
        Self {
            name: name.clone(),
            description: releases
                .first()
                .map(|newest| newest.description.clone())
                .unwrap_or_default(),
            releases: releases.iter().map(release).collect(),
            upstream,
        }
    }
}

impl<'a> Prefix<'a> {
    pub fn of(path: &'a Path, header: &'a Header, shared_bytes: u64) -> Self {
        Self {
            name: &header.name,
            version: &header.version,
            bytes: header.bytes.saturating_sub(shared_bytes),
            shared_bytes,
            files: header.entries,
            prefix: path.to_string_lossy(),
        }
    }
}

impl<'a> Info<'a> {
    pub fn of(manifest: &'a Manifest, releases: &'a [Manifest]) -> Self {
        Self {
            name: &manifest.name,
            version: &manifest.version,
            aliases: &manifest.aliases,
            versions: releases.iter().map(|other| &other.version).collect(),
            description: &manifest.description,
            homepage: manifest.homepage.as_deref(),
            license: manifest.license.as_deref(),
            accept: &manifest.accept,
            notes: &manifest.notes,
            hosts: manifest.served_hosts(),
            gpu: manifest.gpu.as_ref(),
            families: &manifest.families,
            components: manifest.components.keys().collect(),
            includes: &manifest.includes,
            lacks: &manifest.lacks,
            needs: &manifest.needs,
            rules: &manifest.rule,
            artifacts: manifest.artifact.iter().map(InfoArtifact::of).collect(),
        }
    }
}

impl<'a> InfoArtifact<'a> {
    fn of(artifact: &'a Artifact) -> Self {
        Self {
            file: artifact.file_name(),
            sha256: artifact.known_digest(),
            digest_from: artifact.digest_from,
            size: artifact.size,
            sources: artifact.sources().iter().map(ToString::to_string).collect(),
            hosts: &artifact.host,
            stage: artifact.stage,
            family: artifact.family.as_deref(),
            components: &artifact.component,
            evidence: artifact.evidence,
        }
    }
}

impl<'a> Verify<'a> {
    pub fn of(verdicts: &'a [Verdict], proxy: Option<&'a Damage>, repaired: bool) -> Self {
        let package = |verdict: &'a Verdict| VerifyPackage {
            name: &verdict.member.recipe.name,
            version: &verdict.member.recipe.version,
            prefix: verdict.member.path.to_string_lossy(),
            ok: verdict.is_whole(),
            damage: &verdict.damage,
        };
        Self {
            ok: proxy.is_none() && verdicts.iter().all(Verdict::is_whole),
            proxy,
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
