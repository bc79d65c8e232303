//! Works out a command's last lines: how to configure and build with the kit's preset, as the manual does.

use std::path::{Path, PathBuf};

use super::session::{Session, kit_in_variable};
use crate::host::{self, Observed, slashed_in};
use crate::inspect::doctor::too_old_cmake;
use crate::inspect::status::stale_build_folders;
use crate::install::Transaction;
use crate::kit::integration::cmake_lists;
use crate::kit::presets::{self, Preset};
use crate::kit::{Kit, Shell};
use crate::model::{BuildType, Name, Role};
use crate::plan::{DEFAULT_KIT, KitRequest, kit_flag};
use crate::project::Project;

/// Holds commands to run one after the other. A dry run has none.
#[derive(Default)]
#[must_use]
pub struct NextStep(Vec<String>);

impl NextStep {
    /// Returns the step after a command that has installed this kit.
    pub fn after_install(session: &Session, transaction: &Transaction, kit: &Kit) -> Self {
        let project = &transaction.project;
        let route = Route::new(session, project, &kit.plan.kit);
        let build = route.sources.join(route.preset().build_folder);
        let path = Some(slashed_in(&project.dir, &build));
        let is_stale = build.observed().exists()
            && stale_build_folders(project, &transaction.lock, kit)
                .is_ok_and(|stale| stale.iter().any(|check| check.path == path));
        route.with_installed(kit, is_stale)
    }

    /// Returns the step after a command that has changed the project and installed nothing.
    pub fn after_edit(session: &Session, project: &Project) -> Self {
        Route::new(session, project, &session.kit).after("install")
    }

    pub fn say(self, session: &Session) {
        if !self.0.is_empty() {
            let commands = self.0.join("\n      ");
            session.console.status(format_args!("Next: {commands}"));
        }
    }
}

/// Leads from where the user's shell is to a build of one CMake project with one kit.
pub struct Route<'a> {
    session: &'a Session,
    project: &'a Project,
    kit: Name,
    /// This is the folder of the CMake project. CMake reads presets only where it is started.
    sources: PathBuf,
    /// An install writes presets into that folder.
    gets_presets: bool,
    /// The first command goes into that folder with `cd`. Otherwise each has `-C`, if it needs one.
    enters: bool,
}

impl<'a> Route<'a> {
    /// Leads to the CMake project that the command has worked in, or else to the first one.
    fn new(session: &'a Session, project: &'a Project, kit: &Name) -> Self {
        let folders = project.cmake_folders();
        let mut real = folders
            .iter()
            .filter(|own| own.join(cmake_lists::FILE).observed().exists());
        let around = |place: &Path| real.clone().rfind(|own| place.starts_with(own));
        let nearest = around(&session.cwd).or_else(|| around(&session.start));
        let sources = nearest.or_else(|| real.next()).unwrap_or(&project.dir);
        // A project may have only named kits.
        let mut kits = project.kit_requests().into_keys();
        let first = kits.next().unwrap_or_else(|| kit.clone());
        Self {
            session,
            project,
            kit: kits.find(|own| own == kit).unwrap_or(first),
            sources: sources.clone(),
            gets_presets: project.wants_presets(),
            enters: false,
        }
    }

    /// Leads into a folder that has just been set up.
    pub fn entering(session: &'a Session, project: &'a Project, folder: &Path) -> Self {
        Self {
            sources: folder.to_owned(),
            gets_presets: project.wants_presets()
                && project.cmake_folders().iter().any(|own| own == folder),
            enters: folder != session.start,
            ..Self::new(session, project, &session.kit)
        }
    }

    pub fn kit(&self) -> &Name {
        &self.kit
    }

    pub fn request(&self) -> KitRequest {
        self.project.kit_request(&self.kit)
    }

    /// Starts with a command of kitpin's that installs the kit. A comment may follow its arguments.
    pub fn after(&self, command: &str) -> NextStep {
        let (name, rest) = command.split_at(command.find(' ').unwrap_or(command.len()));
        let has_ninja = (self.request().packages).contains_key(Role::Ninja.usual_package());
        let mut commands = vec![self.kitpin(name) + rest];
        commands.extend(self.build(self.gets_presets, has_ninja, false));
        self.finish(commands)
    }

    /// `is_stale` says that the preset's build folder cannot go on as it is.
    pub fn with_installed(&self, kit: &Kit, is_stale: bool) -> NextStep {
        let mut commands = Vec::new();
        // A CMake that cannot read the presets cannot read the toolchain file either.
        if let Some((found, oldest)) = too_old_cmake(kit) {
            commands.push(format!(
                "{} {}@latest    # CMake {found} is too old; the kit needs {oldest}",
                self.kitpin("add"),
                Role::Cmake.usual_package()
            ));
        }
        let has_preset = self.gets_presets && presets::is_written(&self.sources, &self.preset());
        commands.extend(self.build(has_preset, kit.plan.uses_ninja(), is_stale && has_preset));
        self.finish(commands)
    }

    /// It is the one for Debug, unless the kit's libraries are built for Release alone.
    fn preset(&self) -> Preset {
        let build_type = self.request().settings.only_build_type();
        let requests = self.project.kit_requests();
        let kits = Vec::from_iter(requests.keys());
        Preset::of_type(&self.kit, &kits, build_type.unwrap_or(BuildType::Debug))
    }

    /// Returns the commands that configure and build.
    fn build(&self, has_preset: bool, has_ninja: bool, is_stale: bool) -> Vec<String> {
        let has = |file: &str| self.sources.join(file).observed().exists();
        if has("Cargo.toml") && !has(cmake_lists::FILE) {
            return vec![format!("{} -- cargo build", self.kitpin("run"))];
        }
        let cmake = format!("{} -- cmake", self.kitpin("run"));
        if has_preset {
            let (name, fresh) = (self.preset().name, if is_stale { " --fresh" } else { "" });
            return vec![
                format!("{cmake}{fresh} --preset {name}"),
                format!("{cmake} --build --preset {name}"),
            ];
        }
        let build = Preset::plain(&self.kit).build_folder;
        let generator = if has_ninja { " -G Ninja" } else { "" };
        vec![
            format!("{cmake} -S . -B {build}{generator}"),
            format!("{cmake} --build {build}"),
        ]
    }

    /// Returns a command of kitpin's, with the flags that choose the folder and the kit.
    fn kitpin(&self, command: &str) -> String {
        let mut words = self.own_name();
        if !self.enters && self.sources != self.session.start {
            words += &format!(" -C {}", self.sources_as_word());
        }
        let is_overridden = kit_in_variable().is_some_and(|name| name != DEFAULT_KIT);
        if self.kit == *DEFAULT_KIT && is_overridden {
            return format!("{words} {command} --kit {DEFAULT_KIT}");
        }
        format!("{words} {command}{}", kit_flag(&self.kit))
    }

    fn finish(&self, mut commands: Vec<String>) -> NextStep {
        if let Some(first) = commands.first_mut().filter(|_| self.enters) {
            *first = format!("cd {} && {first}", self.sources_as_word());
        }
        NextStep(commands)
    }

    fn sources_as_word(&self) -> String {
        let below = self.sources.strip_prefix(&self.session.start);
        Shell::word(&below.unwrap_or(&self.sources).to_string_lossy())
    }

    /// Returns the command by which the user started kitpin: its name, or its path if it is not on `PATH`.
    fn own_name(&self) -> String {
        let mut started_as = PathBuf::from(std::env::args_os().next().unwrap_or_default());
        if started_as.components().count() <= 1
            || host::process::find("kitpin").as_ref() == Some(&started_as)
        {
            return "kitpin".into();
        }
        if self.enters {
            started_as = self.session.start.join(started_as);
        }
        Shell::word(&started_as.to_string_lossy())
    }
}
