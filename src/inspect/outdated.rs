//! Finds the packages that have newer releases, and what holds each back. It asks the planner, as `update` would.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use crate::error::{Error, Kind, Result};
use crate::install::{Edit, Installer, Spec, has_profile};
use crate::manifest::{Catalog, Conditions};
use crate::model::{Address, Name, Profile, Recipe, Version, VersionReq};
use crate::plan::{
    DEFAULT_KIT, KitRequest, Lock, Moving, Plan, Planner, Releases, Templates, Update,
    WithUpstream, kit_flag,
};
use crate::project::{AbsentFiles, Project};
use crate::upstream::Upstream;

/// `outdated --json` prints this, so every field is a part of the public interface.
#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct PackageVersions {
    pub kit: Name,
    pub name: Name,
    pub locked: Version,
    /// `kitpin update` would lock this version. It is null if the package would leave the kit.
    pub allowed: Option<Version>,
    /// A library has this only if it is at the tag of a release, and its repository has been asked.
    pub newest: Option<Version>,
    /// This is the tag of a library's newest release.
    pub newest_tag: Option<String>,
    /// This is true if `kitpin update` would change it, even if only to a corrected recipe or a branch's new commit.
    pub moves: bool,
    /// This says why the newest version is not allowed.
    pub held_back_by: Option<String>,
    /// This command takes the newest version, if only `kitpin.toml` is in the way.
    pub command: Option<String>,
    /// This is false if its vendor or repository has not been asked, and for a library that is not at a tag or branch.
    pub checked: bool,
    /// This says why the package's vendor or repository could not be asked.
    #[serde(serialize_with = "on_one_line")]
    pub error: Option<Error>,
    #[serde(skip)]
    pub is_library: bool,
}

impl PackageVersions {
    /// Tells whether anything is newer, whether or not `kitpin.toml` allows it.
    pub fn is_behind(&self) -> bool {
        self.moves || self.held_back_by.is_some()
    }
}

fn on_one_line<S: Serializer>(error: &Option<Error>, serializer: S) -> Result<S::Ok, S::Error> {
    error.as_ref().map(Error::on_one_line).serialize(serializer)
}

/// This says what `update` would do with a kit.
struct Updated {
    /// These packages could be looked at.
    moving: Vec<Name>,
    plan: Plan,
    failures: BTreeMap<Name, Error>,
}

/// Covers one kit, or all. A vendor is asked about what is locked from it, and with `looks_upstream` about everything.
pub fn outdated(
    installer: &Installer,
    project: &Project,
    only: Option<&Name>,
    looks_upstream: bool,
) -> Result<Vec<PackageVersions>> {
    let lock = installer.current_lock(project)?;
    lock.selected_kits(only)?;
    let (catalog, upstream) = (
        installer.catalog(Some(project)),
        installer.upstream(Some(project))?,
    );
    let mut requests = project.kit_requests_with_files(AbsentFiles::Refuse)?;
    let mut packages = Vec::new();
    for (kit, locked) in &lock.kits {
        let mut hosts = locked.hosts.keys().copied();
        let host = hosts
            .clone()
            .find(|host| *host == installer.host)
            .or(hosts.next());
        if let Some(host) = host.filter(|_| only.is_none_or(|only| only == kit)) {
            let check = KitCheck {
                installer,
                project,
                catalog: &catalog,
                upstream: &upstream,
                looks_upstream,
                lock,
                request: requests.remove(kit).unwrap_or_default(),
                plan: lock.plan(kit, host)?,
            };
            packages.extend(check.packages()?);
        }
    }
    Ok(packages)
}

/// This checks one kit, for this host if the kit is locked for it.
struct KitCheck<'a> {
    installer: &'a Installer,
    project: &'a Project,
    catalog: &'a Catalog,
    upstream: &'a Upstream,
    looks_upstream: bool,
    lock: &'a Lock,
    request: KitRequest,
    plan: Plan,
}

impl KitCheck<'_> {
    fn packages(&self) -> Result<Vec<PackageVersions>> {
        let Updated {
            moving,
            plan,
            mut failures,
        } = self.update().map_err(|error| self.project.locate(error))?;
        let mut packages = Vec::new();
        for recipe in &self.plan.recipes {
            let allowed = plan.recipe(&recipe.name);
            let mut package = PackageVersions {
                kit: self.plan.kit.clone(),
                name: recipe.name.clone(),
                locked: recipe.version.clone(),
                allowed: allowed.map(|recipe| recipe.version.clone()),
                newest: None,
                newest_tag: None,
                moves: allowed != Some(recipe),
                held_back_by: None,
                command: None,
                checked: recipe.library.is_some() || moving.contains(&recipe.name),
                error: failures.remove(&recipe.name),
                is_library: recipe.library.is_some(),
            };
            let outcome = if package.is_library {
                self.look_at_tags(&mut package, recipe)
            } else {
                let is_asked = moving.contains(&recipe.name);
                self.newest(allowed.unwrap_or(recipe), is_asked)
                    .map(|newest| {
                        if allowed.is_some_and(|allowed| allowed.version < newest) {
                            self.explain(&mut package, &newest, &moving);
                        }
                        package.newest = Some(newest);
                    })
            };
            if let Err(error) = outcome {
                package.error.get_or_insert(unless_interrupted(error)?);
            }
            package.checked &= package.error.is_none();
            packages.push(package);
        }
        packages.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(packages)
    }

    fn update(&self) -> Result<Updated> {
        let names = |wanted: &dyn Fn(&Recipe) -> bool| {
            let recipes = self.plan.recipes.iter().filter(|recipe| wanted(recipe));
            Vec::from_iter(recipes.map(|recipe| recipe.name.clone()))
        };
        let mut moving = names(&|recipe| recipe.library.is_none() || self.looks_upstream);
        let from_catalog = names(&|recipe| recipe.library.is_none() && !recipe.is_from_upstream());
        let mut failures = BTreeMap::new();
        let plan = match self.plan_with(&moving, None) {
            Err(error) if self.looks_upstream => {
                unless_interrupted(error)?;
                // Upstream remembers its answers, so trying each package alone asks no server again.
                for name in &moving {
                    if let Err(error) = self.plan_with(std::slice::from_ref(name), None) {
                        failures.insert(name.clone(), unless_interrupted(error)?);
                    }
                }
                moving.retain(|name| !failures.contains_key(name));
                self.plan_with(&moving, None)?
            }
            Err(error) if from_catalog != moving => {
                let why = error.on_one_line();
                let warning = format!(
                    "the packages that are locked from upstream have not been checked: {why}"
                );
                self.installer.report.warn(&warning);
                moving = from_catalog;
                self.plan_with(&moving, None)?
            }
            outcome => outcome?,
        };
        Ok(Updated {
            moving,
            plan,
            failures,
        })
    }

    /// Finds the newest tag of a library. A branch's new commit has already shown in the update.
    fn look_at_tags(&self, package: &mut PackageVersions, recipe: &Recipe) -> Result<()> {
        let address = self.movable_address(recipe).filter(|_| self.looks_upstream);
        package.checked = address.is_some();
        let Some(address) = address else {
            return Ok(());
        };
        let (Some((_, rev)), Some(newest)) = (address.in_git(), self.upstream.newest_tag(address)?)
        else {
            return Ok(());
        };
        if rev.trim_start_matches("refs/tags/") != newest.name {
            let (name, flag) = (&recipe.name, kit_flag(&self.plan.kit));
            package.held_back_by = Some(format!("`kitpin.toml` asks for {rev}"));
            package.command = Some(format!("kitpin add{flag} {name}@{}", newest.name));
        }
        (package.newest, package.newest_tag) = (Some(newest.version), Some(newest.name));
        Ok(())
    }

    /// Returns the address of a library that is at a tag or branch.
    fn movable_address(&self, recipe: &Recipe) -> Option<&Address> {
        let library = self.plan.packages.get(&recipe.name)?.library.as_ref()?;
        let (address, commit) = (
            &library.origin.address,
            recipe.library.as_ref()?.commit.as_ref(),
        );
        let is_fixed = commit.is_some_and(|commit| address.spells_commit(commit));
        Some(address).filter(|address| address.in_git().is_some() && !is_fixed)
    }

    /// Plans the kit with these packages moving, and with the version that is `asked` for, as `kitpin add` would.
    fn plan_with(&self, moving: &[Name], asked: Option<Spec>) -> Result<Plan> {
        let (kit, host, releases) = (&self.plan.kit, self.plan.host, self.releases());
        let update = Update {
            kit: Some(kit.clone()),
            packages: Moving::Named(moving.to_vec()),
            looks_upstream: self.looks_upstream,
            keeps_hosts: true,
            only_compares_versions: true,
        };
        // The other kits inherit from the default one, so only a change to that has to be locked with all of them.
        if asked.is_some() && *kit == *DEFAULT_KIT {
            let edit = Edit {
                add: Vec::from_iter(asked),
                update,
                ..Edit::default()
            };
            let lock = edit.apply(&mut self.project.clone(), kit, &releases, host)?;
            return lock.plan(kit, host);
        }
        let mut request = self.request.clone();
        if let Some(Spec { name, version }) = asked {
            let own = request.packages.entry(name.clone()).or_default();
            own.version = version.unwrap_or_default();
            if !has_profile(&releases, &name, own)? {
                own.profile = Profile::default();
            }
        }
        let planner = Planner {
            releases: &releases,
            old: self.lock,
            update: &update,
            this_host: host,
        };
        let lock = planner.lock(&BTreeMap::from([(kit.clone(), request)]));
        lock?.plan(kit, host)
    }

    fn releases(&self) -> WithUpstream<'_> {
        WithUpstream(self.catalog, self.upstream)
    }

    /// Returns the newest version that is not a preview.
    fn newest(&self, known: &Recipe, is_asked: bool) -> Result<Version> {
        let (releases, host) = (self.releases(), self.plan.host);
        let mut versions = vec![known.version.clone()];
        for manifest in releases.of(&known.name)?.iter() {
            if manifest.answers(&VersionReq::Any) {
                versions.push(manifest.version.clone());
            }
        }
        if let Some(request) = self.plan.packages.get(&known.name)
            && is_asked
            && (self.looks_upstream || known.is_from_upstream())
        {
            let mut any = request.clone();
            any.version = VersionReq::Any;
            let templates = Templates::new(&releases, &known.name, &any)?;
            for template in templates.fitting(&Conditions::plain(host, self.plan.target())) {
                versions.extend(templates.versions(template)?);
            }
        }
        Ok(versions.into_iter().max().unwrap_or(known.version.clone()))
    }

    /// Finds out what holds the newest version back, by asking the planner for exactly that version.
    fn explain(&self, package: &mut PackageVersions, newest: &Version, moving: &[Name]) {
        let name = &package.name;
        let asked = Spec {
            name: name.clone(),
            version: Some(VersionReq::Series(newest.clone())),
        };
        let request = self.plan.packages.get(name).map(|request| &request.version);
        let too_narrow = request.filter(|request| !request.matches(newest));
        let by_request = too_narrow.map(|request| format!("`kitpin.toml` asks for {request}"));
        let mut reasons = Vec::from_iter(by_request);
        match self.plan_with(moving, Some(asked)) {
            Err(error) => reasons.push(without_hints(&error)),
            Ok(plan) if reasons.is_empty() => {
                let family = |plan: &Plan| plan.recipe(name).and_then(|own| own.family.clone());
                reasons.push(match (family(&self.plan), family(&plan)) {
                    (Some(own), Some(other)) if own != other => {
                        format!("the catalog has no archive of it for {own} alone")
                    }
                    _ => "another package would have to stay at an older version".into(),
                });
            }
            Ok(_) => {
                let flag = kit_flag(&self.plan.kit);
                package.command = Some(format!("kitpin add{flag} {name}@{}", newest.series()));
            }
        }
        package.held_back_by = Some(reasons.join("; and "));
    }
}

/// Hands back an error that concerns one package, so that the others can still be looked at.
fn unless_interrupted(error: Error) -> Result<Error> {
    match error.kind() {
        Kind::Interrupted => Err(error),
        _ => Ok(error),
    }
}

fn without_hints(error: &Error) -> String {
    let details = error.details();
    match details.causes.as_slice() {
        [] => details.message.clone(),
        causes => format!("{}: {}", details.message, causes.join("; ")),
    }
}
