//! Says under which licences a kit's packages stand, and finds their texts in the prefixes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::purl::Identity;
use crate::error::Result;
use crate::host::{files, slashed_in};
use crate::kit::{Kit, Member};
use crate::model::{Name, RelPath, Role, Stage, Version};
use crate::store::Presence;

/// `licenses --json` prints this, so every field is a part of the public interface.
#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct PackageLicence {
    pub name: Name,
    pub version: Version,
    /// This is what its manifest or its line says. It is null where nobody has said, since kitpin does not guess.
    pub license: Option<String>,
    /// This is false for a build tool, of which nothing gets into the project's programs.
    pub ships: bool,
    /// These of its archives have another licence than the package.
    pub parts: BTreeSet<Part>,
    /// This is null while the package is not installed.
    pub files: Option<Vec<LicenceFile>>,
    #[serde(skip)]
    pub is_library: bool,
}

#[derive(Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Part {
    pub license: String,
    pub name: String,
}

#[derive(Serialize)]
pub struct LicenceFile {
    /// It counts from the package's prefix.
    pub path: String,
    /// This is there only with `--texts`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// Lists the packages that ship, and then the build tools, each by name.
pub fn licences(kit: &Kit, with_texts: bool) -> Result<Vec<PackageLicence>> {
    let mut packages = Vec::new();
    for member in &kit.members {
        let recipe = &member.recipe;
        let mut parts = BTreeSet::new();
        for artifact in recipe
            .artifact
            .iter()
            .filter(|own| own.stage != Stage::Tool)
        {
            if let Some(license) = &artifact.license
                && artifact.license != recipe.license
            {
                parts.insert(Part {
                    license: license.clone(),
                    name: Identity::of(recipe, artifact).part_name(recipe, artifact),
                });
            }
        }
        let is_installed = member.presence == Presence::Ready;
        packages.push(PackageLicence {
            name: recipe.name.clone(),
            version: recipe.version.clone(),
            license: recipe.license.clone(),
            ships: ships(kit, member),
            parts,
            files: is_installed
                .then(|| licence_files(member, with_texts))
                .transpose()?,
            is_library: recipe.library.is_some(),
        });
    }
    packages.sort_by_key(|own| (!own.ships, own.name.clone()));
    Ok(packages)
}

/// A C runtime is kept out of CMake's searches as a tool is, but every program has its start-up code.
fn ships(kit: &Kit, member: &Member) -> bool {
    let name = &member.recipe.name;
    let roles = kit.plan.roles.held_by(name);
    let is_runtime = roles.contains(&Role::Sysroot) || roles.contains(&Role::MsvcLibraries);
    kit.plan.is_active(name) && (is_runtime || !member.recipe.layout.tool_only)
}

fn licence_files(member: &Member, with_texts: bool) -> Result<Vec<LicenceFile>> {
    let mut paths = BTreeSet::new();
    for pattern in member.recipe.layout.licenses.iter() {
        for found in matches(&member.path, pattern) {
            let items = walkdir::WalkDir::new(found).into_iter().flatten();
            paths.extend(
                items
                    .map(walkdir::DirEntry::into_path)
                    .filter(|path| path.is_file()),
            );
        }
    }
    let mut found = Vec::new();
    for path in paths {
        // Debian keeps compressed change logs beside a licence.
        if let Some(text) = as_text(&fs_err::read(&path)?) {
            found.push(LicenceFile {
                path: slashed_in(&member.path, &path),
                text: with_texts.then_some(text),
            });
        }
    }
    Ok(found)
}

/// Lists the files and folders that a path with wildcards names.
fn matches(prefix: &Path, pattern: &RelPath) -> Vec<PathBuf> {
    let mut found = vec![prefix.to_owned()];
    for part in pattern.parts() {
        let glob = globset::Glob::new(part).map(|glob| glob.compile_matcher());
        let children = found
            .iter()
            .flat_map(|folder| files::children(folder).unwrap_or_default());
        let is_meant = |path: &PathBuf| {
            glob.as_ref()
                .is_ok_and(|glob| glob.is_match(files::name_of(path)))
        };
        found = children.filter(is_meant).collect();
    }
    found
}

/// Returns the text with LF line ends, or `None` for a binary file. Old licences name their authors in Latin-1.
fn as_text(bytes: &[u8]) -> Option<String> {
    let text = match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => text,
        _ => encoding_rs::WINDOWS_1252.decode(bytes).0,
    };
    (!text.contains('\0')).then(|| text.replace("\r\n", "\n"))
}
