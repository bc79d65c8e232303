//! Defines what `--json` prints. Every field here is promised: one may be added, but none renamed or taken away.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};

use crate::authoring::check::Checked;
use crate::error::Result;
use crate::fetch::upstream_address;
use crate::inspect::audit::Finding;
use crate::inspect::doctor::Checks;
use crate::inspect::licences::PackageLicence;
use crate::inspect::outdated::PackageVersions;
use crate::inspect::verify::Verdict;
use crate::install::{Bundled, Cost, InstallPlan, Installer, Transaction};
use crate::kit::{Kit, Member, TOOLCHAIN_FILE};
use crate::manifest::Manifest;
use crate::model::{Artifact, Name, Platform, Target, Version};
use crate::plan::{KitRequest, Plan};
use crate::scan::Unit;
use crate::store::{Damage, Header, Item, Kept};

/// `kit` is the outcome of the install plan, so it has the digests that were pending there.
pub fn install(
    installer: &Installer,
    transaction: &Transaction,
    install_plan: &InstallPlan,
    kit: &Kit,
    cost: &Cost,
) -> Result<Value> {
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
            artifacts.push(json!({
                "file": artifact.file_name(),
                // This is null in a dry run if only a download can give it.
                "sha256": artifact.known_digest(),
                "digest-from": artifact.digest_from,
                "url": upstream_address(&installer.config, artifact)?,
                "size": artifact.size,
                "source": artifact.sources().first().map(ToString::to_string),
                "package": recipe.name,
                "cached": installer.store.has_archive(artifact),
            }));
        }
    }
    let package = |member| install_package(kit, member, install_plan.is_ready(member));
    let kit_folder = transaction.project.kit_folder(&plan.kit);
    Ok(json!({
        "kit": plan.kit,
        "kit-id": kit.id(),
        "host": plan.host,
        "target": Target(plan.target()),
        "gpu-targets": plan.settings.gpus(),
        "toolchain": kit_folder.join(TOOLCHAIN_FILE).to_string_lossy(),
        "packages": Value::from_iter(kit.members.iter().map(package)),
        // Source builds take these programs from the machine. Each has a `path` and a `version`.
        "unpinned-tools": kit.local.tools,
        "artifacts": artifacts,
        // These are the preview's figures.
        "cost": {
            "download-bytes": cost.download.bytes(),
            "disk-bytes": cost.disk.bytes(),
            "is-estimate": cost.total().is_estimate(),
            "is-lower-bound": cost.disk_is_lower_bound() || cost.unknown_downloads > 0,
        },
        // These lines say what has changed in the lock.
        "changes": transaction.lock_changes(),
    }))
}

/// This is the output of `install --all-kits`. Each kit is shown as `install` shows it.
pub fn all_kits(kits: Vec<Value>) -> Value {
    json!({ "kits": kits })
}

fn install_package(kit: &Kit, member: &Member, was_installed: bool) -> Value {
    let recipe = &member.recipe;
    let folder = kit.plan.folders.get(&recipe.name);
    json!({
        "name": recipe.name,
        "version": recipe.version,
        // This is null in a dry run while a digest is pending.
        "prefix": recipe.unhashed().next().is_none().then(|| member.path.to_string_lossy()),
        "pinned": member.pinned,
        "was-installed": was_installed,
        "from-source": recipe.is_source_build(),
        // This is null unless it is built from a `path` or a working copy.
        "folder": folder.map(|own| own.path.to_string_lossy()),
        "developed": folder.is_some_and(|own| own.is_developed),
        "family": recipe.family,
        "components": recipe.components,
        "needs": recipe.needs,
    })
}

/// This is the output of `remove`, and of the other commands that change the lock and install nothing.
pub fn changes(changes: &[String]) -> Value {
    json!({ "changes": changes })
}

pub fn lock(hosts: &BTreeSet<Platform>, changes: &[String], was_up_to_date: bool) -> Value {
    json!({ "hosts": hosts, "changes": changes, "was-up-to-date": was_up_to_date })
}

pub fn licenses(plan: &Plan, packages: &[PackageLicence]) -> Value {
    json!({ "kit": plan.kit, "host": plan.host, "packages": packages })
}

pub fn outdated(packages: &[PackageVersions]) -> Value {
    json!({ "packages": packages })
}

/// This is the output of `kit list`. A kit is shown as `kitpin.toml` has it, with what it inherits.
pub fn kits(kits: &BTreeMap<Name, KitRequest>) -> Value {
    let kit = |(name, request): (&Name, &KitRequest)| {
        json!({
            "name": name,
            "packages": request.packages,
            "settings": request.settings,
        })
    };
    json!({ "kits": Value::from_iter(kits.iter().map(kit)) })
}

/// This is the output of `list`.
pub fn catalog(packages: impl Iterator<Item = Value>) -> Value {
    json!({ "packages": Value::from_iter(packages) })
}

/// With `--upstream`, `upstream` lists the releases that the catalog lacks.
pub fn catalog_package(
    name: &Name,
    releases: &[Manifest],
    upstream: Option<&[Version]>,
    host: Platform,
) -> Value {
    let release = |manifest: &Manifest| {
        json!({
            "version": manifest.version,
            "hosts": manifest.served_hosts(),
            "evidence": manifest.evidence(host),
        })
    };
    let mut package = json!({
        "name": name,
        "description": releases.first().map_or("", |newest| &newest.description),
        "releases": Value::from_iter(releases.iter().map(release)),
    });
    if let Some(versions) = upstream {
        package["upstream"] = json!(versions);
    }
    package
}

/// This is the output of `list --installed`.
pub fn prefixes(prefixes: &[(PathBuf, Header)], shared_bytes: impl Fn(&Path) -> u64) -> Value {
    let prefix = |(path, header): &(PathBuf, Header)| {
        json!({
            "name": header.name,
            "version": header.version,
            // Shared bytes are left out, so that the sum over all prefixes is what the disk holds.
            "bytes": header.bytes.saturating_sub(shared_bytes(path)),
            // These bytes are in files that an older prefix has too.
            "shared-bytes": shared_bytes(path),
            "files": header.entries,
            "prefix": path.to_string_lossy(),
        })
    };
    json!({ "installed": Value::from_iter(prefixes.iter().map(prefix)) })
}

pub fn info(manifest: &Manifest, releases: &[Manifest]) -> Value {
    json!({
        "name": manifest.name,
        "version": manifest.version,
        "aliases": manifest.aliases,
        "versions": Vec::from_iter(releases.iter().map(|other| &other.version)),
        "description": manifest.description,
        "homepage": manifest.homepage,
        "license": manifest.license,
        "accept": manifest.accept,
        "notes": manifest.notes,
        "hosts": manifest.served_hosts(),
        "gpu": manifest.gpu,
        "families": manifest.families,
        "components": Vec::from_iter(manifest.components.keys()),
        "includes": manifest.includes,
        "lacks": manifest.lacks,
        "needs": manifest.needs,
        "rules": manifest.rule,
        "artifacts": Value::from_iter(manifest.artifact.iter().map(info_artifact)),
    })
}

fn info_artifact(artifact: &Artifact) -> Value {
    json!({
        "file": artifact.file_name(),
        // This is null if only a download can give it.
        "sha256": artifact.known_digest(),
        "digest-from": artifact.digest_from,
        "size": artifact.size,
        "sources": Value::from_iter(artifact.sources().iter().map(ToString::to_string)),
        "hosts": artifact.host,
        "stage": artifact.stage,
        "family": artifact.family,
        "components": artifact.component,
        "evidence": artifact.evidence,
    })
}

pub fn path(path: &Path) -> Value {
    json!({ "path": path.to_string_lossy() })
}

/// `proxy` says what is wrong with the compiler proxy, if anything is.
pub fn verify(verdicts: &[Verdict], proxy: Option<&Damage>, repaired: bool) -> Value {
    let package = |verdict: &Verdict| {
        json!({
            "name": verdict.member.recipe.name,
            "version": verdict.member.recipe.version,
            "prefix": verdict.member.path.to_string_lossy(),
            "ok": verdict.is_whole(),
            "damage": verdict.damage,
        })
    };
    let mut output = json!({
        "ok": proxy.is_none() && verdicts.iter().all(Verdict::is_whole),
        "repaired": repaired,
        "packages": Value::from_iter(verdicts.iter().map(package)),
    });
    if let Some(damage) = proxy {
        output["proxy"] = json!(damage);
    }
    output
}

pub fn audit(findings: &[Finding], notes: &[Finding], files: &[Unit]) -> Value {
    json!({ "ok": findings.is_empty(), "findings": findings, "notes": notes, "files": files })
}

pub fn doctor(checks: &Checks) -> Value {
    json!({ "ok": checks.problems() == 0, "checks": checks.all() })
}

pub fn bundle(bundled: &Bundled) -> Value {
    let artifact = |(artifact, size): &(Artifact, u64)| {
        json!({
            "file": artifact.file_name(),
            "sha256": artifact.sha256,
            "size": size,
        })
    };
    json!({
        "hosts": bundled.hosts,
        "artifacts": Value::from_iter(bundled.artifacts.iter().map(artifact)),
    })
}

/// This one is a struct, because `json!` would panic at a path that is not Unicode.
#[derive(Serialize)]
pub struct Gc<'a> {
    pub bytes: u64,
    pub removed: bool,
    pub items: &'a [Item],
    pub kept: &'a [Kept],
}

pub fn manifest_check(ok: bool, results: &[Checked]) -> Value {
    let manifest = |checked: &Checked| {
        json!({
            "file": checked.path.to_string_lossy(),
            "ok": checked.problems.is_empty(),
            "problems": checked.problems,
            "unpacked": checked.unpacked,
            "not-tried": checked.not_tried,
        })
    };
    json!({ "ok": ok, "manifests": Value::from_iter(results.iter().map(manifest)) })
}
