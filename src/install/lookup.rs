//! Finds the release that a name and a version mean, for commands that only show it.

use super::installer::Installer;
use crate::error::{Error, Result, join};
use crate::manifest::{Catalog, Conditions, Manifest};
use crate::model::{Name, Profile, Recipe, Request, VersionReq};
use crate::plan::{Templates, WithUpstream};
use crate::project::Project;

/// A release that the kit has locked from upstream comes first, then the catalog's, and only then is upstream asked.
pub fn find_release(
    installer: &Installer,
    project: Option<&Project>,
    kit: &Name,
    name: &Name,
    version: Option<&VersionReq>,
    profile: Option<Profile>,
) -> Result<Manifest> {
    let catalog = installer.catalog(project);
    let releases = catalog.package(name)?;
    let request = Request {
        version: version.cloned().unwrap_or_default(),
        profile: profile.unwrap_or_default(),
        ..Request::default()
    };
    if let Some(project) = project
        && profile.is_none()
        && let Some(locked) = locked_release(installer, project, kit, name, &request, &catalog)?
    {
        return Ok(locked);
    }
    let is_meant = |manifest: &&Manifest| version.is_none_or(|wanted| manifest.answers(wanted));
    if let Some(manifest) = releases.iter().find(is_meant)
        && request.profile == Profile::default()
    {
        return Ok(manifest.clone());
    }

    let upstream = installer.upstream(project)?;
    let everything = WithUpstream(&catalog, &upstream);
    let templates = Templates::new(&everything, name, &request)?;
    let conditions = Conditions::plain(installer.host, installer.host);
    if templates.profile(&conditions) != request.profile {
        let (profile, host) = (request.profile, installer.host);
        return Err(
            Error::new(format!("`{name}` has no profile `{profile}` on {host}"))
                .hint("leave `--profile` out"),
        );
    }
    let mut missing = format!("`{name}` has no version `{}`", request.version);
    if request.profile != Profile::default() {
        missing += &format!(" with the profile `{}`", request.profile);
    }
    let known = format!(
        "its versions are {}",
        join(releases.iter().map(|other| &other.version))
    );
    match templates.newest(&conditions) {
        Ok(Some(found)) => Ok(narrowed(found.manifest, &found.recipe)),
        Ok(None) => Err(templates.with_nearest(Error::new(missing).hint(known), &conditions)),
        Err(error) if profile.is_some() => Err(error),
        Err(error) => Err(error
            .context(format!("in the catalog, {missing}"))
            .hint(known)),
    }
}

/// Returns the template of a release that was locked from upstream, with the lock's artifacts for this host.
fn locked_release(
    installer: &Installer,
    project: &Project,
    kit: &Name,
    name: &Name,
    wanted: &Request,
    catalog: &Catalog,
) -> Result<Option<Manifest>> {
    let Some(plan) = project.locked_plan(kit, installer.host) else {
        return Ok(None);
    };
    let (Some(recipe), Some(request)) = (plan.recipe(name), plan.packages.get(name)) else {
        return Ok(None);
    };
    if !recipe.is_from_upstream() || !recipe.answers(&wanted.version) {
        return Ok(None);
    }
    let templates = Templates::new(catalog, name, request)?;
    let fitting = templates.fitting(&Conditions::plain(installer.host, plan.target()));
    let Some(template) = fitting
        .iter()
        .find(|template| template.covers(&recipe.version))
    else {
        return Ok(None);
    };
    Ok(Some(narrowed(template.at(&recipe.version)?, recipe)))
}

/// Keeps only the recipe's artifacts, since nobody has checked that the template's others exist.
fn narrowed(mut manifest: Manifest, recipe: &Recipe) -> Manifest {
    manifest.artifact.clone_from(&recipe.artifact);
    manifest.gpu.clone_from(&recipe.gpu);
    manifest
}
