//! Turns what a command asks to change into a new `kitpin.toml` and a new lock, all in memory.

mod components;
mod editor;
mod removal;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::str::FromStr;

use self::editor::Editor;
use super::addition::{LibraryEdit, Spec};
use crate::error::{Error, Result, join};
use crate::host::gpu;
use crate::kit::Overrides;
use crate::kit::integration::external_rocm;
use crate::model::{
    Address, Driver, GpuList, List, Name, Platform, Profile, Request, Role, Runtime, Sanitizer,
    Settings, Target, VersionReq,
};
use crate::plan::{KitRequest, Lock, Moving, Releases, Update};
use crate::project::{Change, Project};

#[derive(Clone, Debug, Default)]
pub struct Edit {
    pub kit: KitEdit,
    pub remove: Vec<Name>,
    pub remove_components: Vec<Name>,
    /// The user named these packages in a removal. Each must be in the kit, and only they lose components.
    pub meant: Vec<Spec>,
    /// A name that is no package may be a component of one.
    pub add: Vec<Spec>,
    /// The versions in `add` are answers to questions that proposed them, so a kit that inherits one goes on inheriting it.
    pub has_proposed_versions: bool,
    pub libraries: Vec<LibraryEdit>,
    /// These are whole lines for `[packages]`, as an import gives them.
    pub requests: Vec<(Name, Request)>,
    /// These are the new files that those lines name, with their text.
    pub files: BTreeMap<String, String>,
    pub add_components: Vec<Name>,
    pub profile: Option<Profile>,
    /// These lists are as they were typed, perhaps with `auto`.
    pub gpus: Vec<String>,
    pub gpu_family: Option<String>,
    pub target: Option<TargetChoice>,
    pub msvc_runtime: Option<Runtime>,
    pub driver: Option<Driver>,
    pub reproducible: Option<bool>,
    /// An empty list takes the setting away, as it does for `flags`.
    pub sanitizers: Option<Vec<Sanitizer>>,
    pub flags: Option<String>,
    pub from_source: Vec<Name>,
    pub folders: Overrides,
    /// The kit returns from an installed ROCm to kitpin's own.
    pub pinned_rocm: bool,
    pub update: Update,
    /// The library gets this working copy, or loses the one that it has.
    pub develop: Option<(Name, Option<PathBuf>)>,
    /// The edit fails if the lock would change.
    pub locked: bool,
    /// The command installs the other kits too, so none is left behind.
    pub installs_all_kits: bool,
}

/// Says what becomes of the kit itself.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub enum KitEdit {
    #[default]
    Keep,
    /// The new kit starts with the project's packages and settings.
    Make,
    Remove,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum TargetChoice {
    /// Each host builds for itself.
    Host,
    Named(Target),
}

impl Edit {
    /// Edits the project and locks it.
    pub fn apply(
        &self,
        project: &mut Project,
        kit: &Name,
        releases: &dyn Releases,
        host: Platform,
    ) -> Result<Lock> {
        if let Some((name, folder)) = &self.develop {
            project.develop(name, folder.as_ref());
        }
        let mut editor = Editor {
            edit: self,
            project,
            kit,
            releases,
            host,
        };
        match self.kit {
            KitEdit::Keep => {}
            KitEdit::Make => editor.change(Change::Kit)?,
            KitEdit::Remove => editor.change(Change::RemoveKit)?,
        }
        for spec in &self.meant {
            editor.check_version(spec)?;
        }
        for name in BTreeSet::from_iter(&self.remove) {
            if editor.asks_for_component(name) {
                editor.remove_component(name, &[])?;
            } else {
                editor.remove_package(name)?;
            }
        }
        for component in &self.remove_components {
            editor.remove_component(component, &self.meant)?;
        }
        let libraries = self.libraries.iter().map(|library| &library.name);
        for name in self.add.iter().map(|spec| &spec.name).chain(libraries) {
            editor.change(Change::InheritPackage(name.clone()))?;
        }
        let (packages, components) = editor.packages_and_components()?;
        let unversioned = editor.add_packages(packages)?;
        for library in &self.libraries {
            editor.edit_library(library)?;
        }
        for (name, request) in &self.requests {
            editor.change(Change::Package(name.clone(), request.clone()))?;
        }
        for (path, text) in &self.files {
            editor.project.add_file(path, text);
        }
        editor.change_settings()?;
        if let Some(profile) = self.profile {
            editor.set_profile(profile)?;
        }
        for component in self.add_components.iter().chain(&components) {
            editor.add_component(component)?;
        }
        let lock = if unversioned.is_empty() {
            editor.relock(editor.project.lock.as_ref(), &self.update)?
        } else {
            editor.settle_versions(unversioned)?
        };
        if self.remove.is_empty() {
            return Ok(lock);
        }
        editor.forget_departed_needs(lock)
    }

    fn gpu_list(&self) -> Result<GpuList> {
        let words = self.gpus.iter().flat_map(|list| list.split([',', ';']));
        let (auto, named): (Vec<&str>, Vec<&str>) =
            words.partition(|word| word.trim().eq_ignore_ascii_case("auto"));
        let mut targets = Vec::new();
        if !auto.is_empty() {
            targets.extend_from_slice(&gpu::detect().targets()?);
        }
        targets.extend_from_slice(&named.join(",").parse::<GpuList>()?);
        GpuList::new(targets)
    }
}

impl Editor<'_> {
    /// Adds the packages, and returns those whose version is left to kitpin.
    fn add_packages(&mut self, named: Vec<Spec>) -> Result<Vec<Name>> {
        let edit = self.edit;
        let before = self.request();
        let mut unversioned = Vec::new();
        for Spec { name, version } in self.specs(named, &before)? {
            let old = before.packages.get(&name);
            if old.is_some_and(|old| old.library.is_some()) {
                if version.is_none() {
                    continue;
                }
                return Err(Error::new(format!(
                    "`{name}` is a library, so its address decides its version"
                ))
                .hint(format!(
                    "give the new address: `{name}=OWNER/REPOSITORY@REV` or `{name}=URL`"
                )));
            }
            let mut request = old.cloned().unwrap_or_default();
            if name == *Role::Hip.usual_package() {
                request.external =
                    edit.folders.rocm_path.is_some() || request.external && !edit.pinned_rocm;
            }
            // A package that is there already keeps its version, unless another is named.
            let moves = version.is_some() || old.is_none();
            let is_chosen = version.is_some() && !edit.has_proposed_versions;
            if let Some(version) = version {
                request.version = self.proper_version(&name, version)?;
                let has_changed = old.is_some_and(|old| old.version != request.version);
                if has_changed && !has_profile(self.releases, &name, &request)? {
                    request.profile = Profile::default();
                }
            }
            if moves && request.version == VersionReq::Any && !request.external {
                unversioned.push(name.clone());
            }
            self.change(if is_chosen {
                Change::OwnPackage(name, request)
            } else {
                Change::Package(name, request)
            })?;
        }
        Ok(unversioned)
    }

    fn edit_library(&mut self, edit: &LibraryEdit) -> Result<()> {
        let old = self
            .request()
            .packages
            .remove(&edit.name)
            .unwrap_or_default();
        let mut edit = edit.clone();
        if let (Some(old), Some(address)) = (&old.library, &mut edit.address) {
            self.settle_latest(&old.origin.address, address)?;
        }
        let library = edit.applied_to(old.library.as_ref())?;
        let has_moved = old
            .library
            .is_none_or(|old| old.origin.address != library.origin.address);
        let request = Request {
            version: if has_moved {
                VersionReq::Any
            } else {
                old.version
            },
            library: Some(library),
            ..Request::default()
        };
        self.change(Change::OwnPackage(edit.name.clone(), request))
    }

    /// `NAME@latest` means the newest tag in the series of the one that the library is at. For a library at any other
    /// revision, it is the name of a tag or branch.
    fn settle_latest(&self, old: &Address, new: &mut Address) -> Result<()> {
        if old.at_rev("latest").transpose()?.as_ref() == Some(new)
            && let Some(tag) = self.releases.upstream()?.newest_tag(old)?
            && let Some(newest) = old.at_rev(&tag.name)
        {
            *new = newest?;
        }
        Ok(())
    }

    /// Lists the packages that were named, and the one that `--rocm-path` and `--pinned-rocm` are about.
    fn specs(&self, mut specs: Vec<Spec>, before: &KitRequest) -> Result<Vec<Spec>> {
        let (hip, folder) = (Role::Hip.usual_package(), &self.edit.folders.rocm_path);
        let had_hip = before.packages.contains_key(hip);
        let is_meant = folder.is_some() || self.edit.pinned_rocm && had_hip;
        if is_meant && specs.iter().all(|spec| spec.name != *hip) {
            specs.push(Spec {
                name: hip.clone(),
                version: None,
            });
        }
        for spec in &mut specs {
            if let Some(folder) = folder
                && spec.name == *hip
                && spec.version.is_none()
                && !had_hip
            {
                spec.version = Some(external_rocm::release_in(folder)?.series());
            }
        }
        Ok(specs)
    }

    /// An alias is saved as the version proper, so that every spelling gives the same files.
    fn proper_version(&self, name: &Name, request: VersionReq) -> Result<VersionReq> {
        let VersionReq::Series(typed) = &request else {
            return Ok(request);
        };
        for manifest in self.releases.of(name)?.iter() {
            if manifest.aliases.contains(typed) && !request.matches(&manifest.version) {
                return Ok(VersionReq::Series(manifest.version.clone()));
            }
        }
        Ok(request)
    }

    fn change_settings(&mut self) -> Result<()> {
        let edit = self.edit;
        if !edit.gpus.is_empty() {
            self.change(Change::setting("gpu-targets", &edit.gpu_list()?)?)?;
        }
        if !edit.from_source.is_empty() {
            let mut names = self.request().settings.from_source.unwrap_or_default();
            names.extend_from_slice(&edit.from_source);
            self.change(Change::setting("from-source", &names.sorted())?)?;
        }
        if let Some(family) = &edit.gpu_family {
            self.change(Change::setting("gpu-family", family)?)?;
        }
        match edit.target {
            Some(TargetChoice::Named(target)) => {
                self.change(Change::setting("target", &target)?)?
            }
            Some(TargetChoice::Host) => self.remove_target()?,
            None => {}
        }
        if let Some(runtime) = &edit.msvc_runtime {
            self.change(Change::setting("msvc-runtime", runtime)?)?;
        }
        if let Some(reproducible) = &edit.reproducible {
            self.change(Change::setting("reproducible", reproducible)?)?;
        }
        if let Some(driver) = &edit.driver {
            self.change(Change::setting("driver", driver)?)?;
        }
        match edit.sanitizers.clone().map(List) {
            Some(list) if list.is_empty() => {
                self.clear_list("sanitizers", |own| own.sanitizers.is_some())?
            }
            Some(list) => self.change(Change::setting("sanitizers", &list.sorted())?)?,
            None => {}
        }
        match edit.flags.as_deref().map(str::trim) {
            Some("") => self.clear_list("flags", |own| own.flags.is_some())?,
            Some(flags) => self.change(Change::setting("flags", &flags)?)?,
            None => {}
        }
        Ok(())
    }

    /// A named kit that would inherit the setting gets an empty list.
    fn clear_list(&mut self, key: &'static str, is_set: fn(&Settings) -> bool) -> Result<()> {
        self.change(Change::RemoveSetting(key))?;
        if is_set(&self.request().settings) {
            self.change(Change::setting(key, &List::<String>::default())?)?;
        }
        Ok(())
    }

    fn remove_target(&mut self) -> Result<()> {
        self.change(Change::RemoveSetting("target"))?;
        if self.request().settings.target.is_some() {
            return Err(Error::new(format!(
                "the kit `{}` inherits its target from `[settings]`",
                self.kit
            ))
            .hint(format!(
                "name this machine's own: `--target {}`",
                Target(self.host)
            )));
        }
        Ok(())
    }

    /// Sets the profile of each of the kit's packages that has profiles.
    fn set_profile(&mut self, profile: Profile) -> Result<()> {
        let packages = self.request().packages;
        let mut has_effect = profile == Profile::default();
        for (name, request) in &packages {
            let templates = self.releases.templates(name)?;
            let has_it = templates
                .iter()
                .any(|template| template.upstream.profile == Some(profile));
            if has_it && !request.external || profile == Profile::default() {
                let request = Request {
                    profile,
                    ..request.clone()
                };
                self.change(Change::Package(name.clone(), request))?;
                has_effect = true;
            }
        }
        if has_effect {
            return Ok(());
        }
        Err(
            Error::new(format!("no package of this kit has a profile `{profile}`"))
                .cause(format!("its packages are {}", join(packages.keys())))
                .hint(format!(
                    "profiles are for the `{}` package that kitpin installs; leave `--profile` out",
                    Role::Hip.usual_package()
                )),
        )
    }

    /// Locks with the newest releases of these packages that fit, and saves the series of each as its request.
    fn settle_versions(&mut self, unversioned: Vec<Name>) -> Result<Lock> {
        let update = Update {
            kit: Some(self.kit.clone()),
            packages: Moving::Named(unversioned.clone()),
            ..Update::default()
        };
        let lock = self.relock(self.project.lock.as_ref(), &update)?;
        let mut packages = self.request().packages;
        for recipe in lock.plan(self.kit, self.host)?.recipes {
            if let Some(request) = packages.remove(&recipe.name)
                && unversioned.contains(&recipe.name)
            {
                let version = recipe.version.series();
                self.change(Change::Package(recipe.name, Request { version, ..request }))?;
            }
        }
        self.relock(Some(&lock), &Update::default())
    }
}

/// Tells whether the request's profile is one that its releases have. An older release may come in only one way.
pub fn has_profile(releases: &dyn Releases, name: &Name, request: &Request) -> Result<bool> {
    Ok(releases.templates(name)?.iter().any(|template| {
        template.upstream.profile == Some(request.profile) && template.may_answer(&request.version)
    }))
}

impl FromStr for TargetChoice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.eq_ignore_ascii_case("host") {
            Ok(Self::Host)
        } else {
            text.parse().map(Self::Named)
        }
    }
}
