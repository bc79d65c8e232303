//! Takes a package of a list from kitpin's catalog.

use std::collections::BTreeSet;

use super::source::{Package, Source};
use crate::error::Result;
use crate::manifest::{Catalog, Conditions};
use crate::model::{Address, Name, Platform, Recipe, Request, Role, Version, VersionReq};
use crate::plan::KitRequest;

pub struct Choice {
    pub version: VersionReq,
    pub remarks: Vec<String>,
}

/// Every build sees such a package, and no library can have its name.
pub fn has_role(name: &Name) -> bool {
    Role::all().any(|role| role.usual_package() == name)
}

/// Tells whether a package is no library, so that it has no place in the order of the builds.
pub fn is_part_of_toolchain(name: &Name, request: &Request, catalog: &Catalog) -> Result<bool> {
    Ok(has_role(name) || request.library.is_none() && is_only_a_program(name, catalog)?)
}

/// Returns `None` for a package that is to become a library. One with a role never can, so it gets the nearest release if
/// the catalog lacks its own. So does a program such as ccache, whose version is no part of what is built.
pub fn choose(package: &Package, catalog: &Catalog) -> Result<Option<Choice>> {
    let name = &package.name;
    let wanted = match &package.source {
        Source::Word { rev: None, .. } => Some(VersionReq::Any),
        Source::Word { rev: Some(rev), .. } => rev.parse().ok(),
        Source::Address(address) if has_role(name) || is_its_own_repository(name, address) => {
            let version = address.version(None)?;
            (version != "0".parse()?).then_some(VersionReq::Series(version))
        }
        Source::Address(_) | Source::Folder(..) => None,
    };
    let mut remarks = Vec::new();
    let version = match wanted {
        Some(version) if has_release(name, &version, catalog)? => version,
        None if !has_role(name) => return Ok(None),
        Some(_) if !has_role(name) && !is_only_a_program(name, catalog)? => return Ok(None),
        wanted => {
            let Some(taken) = nearest_release(name, wanted.as_ref(), catalog)? else {
                return Ok(None);
            };
            let missing = wanted.map_or("these sources".into(), |version| version.to_string());
            remarks.push(format!(
                "kitpin takes `{name}` {taken} in place of {missing}, which its catalog does not have; the catalog's \
                 package has its own build options, and `kitpin info {name}` lists the releases"
            ));
            VersionReq::Series(taken)
        }
    };
    if remarks.is_empty() && (!package.define.is_empty() || package.hash.is_some()) {
        remarks.push(format!(
            "`{name}` comes from kitpin's catalog, with options and digests of its own"
        ));
    }
    Ok(Some(Choice { version, remarks }))
}

/// `grpc/grpc` is the catalog's `grpc`, but somebody's fork of it is not.
fn is_its_own_repository(name: &Name, address: &Address) -> bool {
    matches!(address, Address::Github { repository, .. } if repository.to_lowercase() == format!("{name}/{name}"))
}

fn is_only_a_program(name: &Name, catalog: &Catalog) -> Result<bool> {
    let releases = catalog.releases(name)?;
    let mut layouts = releases.iter().flat_map(|release| &release.layout);
    Ok(layouts.any(|layout| layout.tool_only))
}

fn has_release(name: &Name, version: &VersionReq, catalog: &Catalog) -> Result<bool> {
    let (releases, templates) = (catalog.releases(name)?, catalog.templates(name)?);
    Ok(releases.iter().any(|manifest| manifest.answers(version))
        || templates.iter().any(|own| own.may_answer(version)))
}

/// Returns the first release after the wanted one, or else the newest.
fn nearest_release(
    name: &Name,
    wanted: Option<&VersionReq>,
    catalog: &Catalog,
) -> Result<Option<Version>> {
    let releases = catalog.releases(name)?;
    let mut later = BTreeSet::new();
    if let Some(VersionReq::Series(wanted)) = wanted {
        for release in releases.iter() {
            let spellings = release.aliases.iter().chain([&release.version]);
            later.extend(
                spellings
                    .filter(|own| *own > wanted)
                    .map(|own| (own, &release.version)),
            );
        }
    }
    let newest = releases.iter().map(|release| &release.version).max();
    Ok(later
        .first()
        .map(|(_, version)| *version)
        .or(newest)
        .cloned())
}

/// Tells whether some release of the catalog meets both requests.
pub fn have_common_release(
    name: &Name,
    requests: [&VersionReq; 2],
    catalog: &Catalog,
) -> Result<bool> {
    let releases = catalog.releases(name)?;
    Ok(releases
        .iter()
        .any(|release| requests.iter().all(|own| release.answers(own))))
}

/// Returns a recipe for each of the kit's packages from the catalog and for their needs, as far as that takes no plan.
pub fn likely_recipes(kit: &KitRequest, catalog: &Catalog, host: Platform) -> Result<Vec<Recipe>> {
    let mut ahead = Vec::new();
    for (name, request) in kit.packages.iter().filter(|(_, own)| own.library.is_none()) {
        ahead.push((name.clone(), request.version.clone()));
    }
    let (mut recipes, conditions) = (Vec::<Recipe>::new(), Conditions::plain(host, host));
    while let Some((name, version)) = ahead.pop() {
        let (releases, templates) = (catalog.releases(&name)?, catalog.templates(&name)?);
        let of_templates = templates.iter().filter(|own| own.may_answer(&version));
        let mut manifests = releases
            .iter()
            .filter(|release| release.answers(&version))
            .chain(of_templates.map(|template| &template.first));
        if let Some(recipe) = manifests.find_map(|manifest| manifest.recipe(&conditions).ok()) {
            let is_new = |need: &Name| {
                !kit.packages.contains_key(need) && recipes.iter().all(|own| own.name != *need)
            };
            ahead.extend(
                recipe
                    .needs
                    .clone()
                    .into_iter()
                    .filter(|(need, _)| is_new(need)),
            );
            recipes.push(recipe);
        }
    }
    Ok(recipes)
}
