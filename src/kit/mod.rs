//! Turns a plan and its prefixes into facts, and those into a kit's files. Each output has a module of its own.

mod active_record;
mod bazel;
mod cmake;
pub mod compilers;
mod conan;
mod conflicts;
mod environment;
pub mod folder;
pub mod integration;
mod local;
mod machine_tool;
mod member;
pub mod meson;
mod output;
mod overlay;
pub mod pkg_config;
pub mod presets;
pub mod reproducible;
mod shadowing;
mod shell;
pub mod subshell;
mod system_compiler;
mod tools;
mod variables;
mod vcpkg;
pub mod written;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use crate::toolchain::TOOLCHAIN_FILE;
pub use cmake::{BOOTSTRAP, PathUse, check_path, compiler_id};
pub use conflicts::FOUND_PACKAGES_FILE;
pub use environment::Environment;
pub use local::{Local, Overrides};
pub use machine_tool::MachineTools;
pub use member::Member;
pub use output::Output;
pub use shell::Shell;
pub use system_compiler::SystemCompiler;

use crate::error::{Error, Result};
use crate::host::{Observed, files};
use crate::model::{Digest, Name, Role, Settings};
use crate::plan::{Plan, is_projects_library};
use crate::store::{Presence, Store, Uses};
use crate::toolchain::{Facts, Prefix, Toolchain};

#[derive(Clone, Debug)]
pub struct Kit {
    pub plan: Plan,
    pub local: Local,
    /// Source builds come last, each after those that it sees.
    pub members: Vec<Member>,
    /// These are members with fewer components, which only source builds see. Each stands with the names of those builds.
    pub reduced: Vec<(Member, BTreeSet<Name>)>,
    /// This is `KITPIN_HOME`.
    pub store: PathBuf,
}

impl Kit {
    pub fn member(&self, name: &Name) -> Option<&Member> {
        self.members
            .iter()
            .find(|member| member.recipe.name == *name)
    }

    /// Returns the member that has this role in the project's own builds.
    pub fn holder(&self, role: Role) -> Option<&Member> {
        self.member(self.plan.roles.holder(role)?)
            .filter(|_| self.plan.has(role))
    }

    /// Returns the member that compiles C and C++, unless that is left to CMake.
    pub fn compiler(&self) -> Option<&Member> {
        self.holder(Role::Compiler)
            .filter(|_| self.plan.has_own_compiler())
    }

    /// Lists the members that the project's own builds get, in the order of searching.
    pub fn active(&self) -> Vec<&Member> {
        self.in_search_order(|name| self.plan.is_active(name))
    }

    /// The project's own libraries come first, ahead of any copy inside another package. HIP is next. A package whose
    /// tool the kit takes from another comes last.
    pub fn in_search_order(&self, wanted: impl Fn(&Name) -> bool) -> Vec<&Member> {
        let roles = &self.plan.roles;
        let mut members: Vec<&Member> = self
            .members
            .iter()
            .filter(|member| wanted(&member.recipe.name))
            .collect();
        members.sort_by_key(|member| {
            let name = &member.recipe.name;
            (
                roles.is_passed_over(name) && roles.holder(Role::Hip) != Some(name),
                !is_projects_library(&member.recipe),
                roles.holder(Role::Hip) != Some(name),
                name,
            )
        });
        members
    }

    /// Returns a member as a source build sees it.
    pub fn member_for_build<'a>(&'a self, member: &'a Member, build: &Name) -> &'a Member {
        let mut reduced = self.reduced.iter();
        let found = reduced
            .find(|(own, builds)| own.recipe.name == member.recipe.name && builds.contains(build));
        found.map_or(member, |(reduced, _)| reduced)
    }

    /// Lists the members, and then their reduced forms.
    pub fn with_reduced(&self) -> impl Iterator<Item = &Member> {
        let reduced = self.reduced.iter().map(|(member, _)| member);
        self.members.iter().chain(reduced)
    }

    pub fn is_reduced(&self, member: &Member) -> bool {
        self.reduced.iter().any(|(own, _)| own.id == member.id)
    }

    pub fn stored(&self) -> impl Iterator<Item = &Member> {
        self.with_reduced().filter(|member| member.pinned)
    }

    /// Lists the members that are built again when a folder is edited, each after those that it sees.
    pub fn live(&self) -> impl Iterator<Item = &Member> {
        let members = self.members.iter();
        members.filter(|member| self.plan.is_live(&member.recipe.name))
    }

    pub fn unready(&self) -> impl Iterator<Item = &Member> {
        self.with_reduced()
            .filter(|member| member.presence != Presence::Ready)
    }

    pub fn is_ready(&self) -> bool {
        self.unready().next().is_none()
    }

    pub fn facts(&self) -> Facts {
        Facts {
            kit: self.plan.kit.clone(),
            id: self.id(),
            store: self.store.clone(),
            proxy: self.local.proxy.clone().unwrap_or_default(),
            host: self.plan.host,
            settings: self.plan.settings.clone(),
            prefixes: self
                .active()
                .into_iter()
                .map(|member| self.prefix(member))
                .collect(),
            machine_sysroot: self.local.sysroot.clone(),
            oldest_cmake: self.plan.oldest_cmake().cloned(),
            package: None,
        }
    }

    pub fn prefix(&self, member: &Member) -> Prefix {
        let (recipe, roles) = (&member.recipe, &self.plan.roles);
        let mut layout = recipe.layout.clone();
        if member.pinned {
            layout
                .tools
                .retain(|tool, _| roles.supplies(&recipe.name, tool));
        }
        Prefix {
            name: recipe.name.clone(),
            version: recipe.version.clone(),
            aliases: recipe.aliases.clone(),
            key: member.id.key,
            roles: roles.held_by(&recipe.name),
            layout,
            pinned: member.pinned,
            from_source: recipe.is_source_build(),
            is_projects_library: is_projects_library(recipe),
            path: member.path.clone(),
            is_live: self.plan.is_live(&recipe.name),
            folder: self
                .plan
                .folders
                .get(&recipe.name)
                .map(|own| own.path.clone()),
            offers: recipe.offers.clone(),
            known_gpus: recipe.gpu.clone().unwrap_or_default().targets,
        }
    }

    /// Returns `KITPIN_KIT_ID`, a hash of all that decides whether two builds' libraries link together.
    pub fn id(&self) -> String {
        let key_of = |role| self.holder(role).map(|member| member.id.key);
        let plan = &self.plan;
        let windows = plan.target().is_windows().then(|| {
            let runtime = plan.settings.msvc_runtime.unwrap_or_default();
            let sysroot = (key_of(Role::MsvcLibraries), self.local.sysroot.clone());
            (
                runtime,
                plan.driver(),
                sysroot,
                key_of(Role::WindowsCompiler),
            )
        });
        let compiler = self.compiler().map(|member| member.id.key);
        let abi = (compiler, plan.target(), windows, key_of(Role::Sysroot));
        let id = Digest::of(&(abi, key_of(Role::Hip)));
        match plan.settings.sanitizers() {
            [] => id.short(10),
            sanitizers => Digest::of(&(id, sanitizers)).short(10),
        }
    }

    /// Gives the kit the running kitpin as its compiler proxy, if it has entry points. All its prefixes must be there.
    pub fn take_proxy(&mut self, store: &Store) -> Result<()> {
        let has_entry_points = !Toolchain::of(&self.facts())?.entry_points.is_empty();
        self.local.proxy = has_entry_points.then(|| store.proxy()).transpose()?;
        Ok(())
    }

    /// Returns what the store must keep for this kit.
    pub fn uses(&self) -> Uses {
        let mut uses = Uses {
            proxy: self.local.proxy.as_deref().map(files::name_of),
            ..Uses::default()
        };
        for member in self.stored() {
            uses.prefixes.insert(member.id.to_string());
            uses.archives.extend(member.recipe.known_digests());
        }
        uses
    }

    /// Refuses a value that the toolchain file cannot hold, before anything is downloaded.
    pub fn check_values(&self) -> Result<()> {
        let facts = self.facts();
        cmake::toolchain_file(&facts, &Toolchain::of(&facts)?)?;
        Ok(())
    }

    /// Refuses installed libraries of the project that another package's copy would clash with, or has replaced.
    pub fn check_libraries(&self) -> Result<()> {
        conflicts::check(&self.plan, &self.members)
    }

    /// Returns what `local.toml` holds once this kit is written.
    pub fn local_file(&self, folder: &Path) -> Result<Output> {
        self.local_as_written().output(folder)
    }

    fn local_as_written(&self) -> Local {
        let mut local = self.local.clone();
        local.settings = Settings {
            hosts: None,
            ..self.plan.settings.clone()
        };
        local.prefixes.clear();
        for member in self.active() {
            local
                .prefixes
                .insert(member.recipe.name.clone(), member.path.clone());
        }
        local
    }

    /// Fails unless the kit's folder was written for exactly these settings and prefixes, and all are there.
    pub fn check_installed(&self, folder: &Path) -> Result<()> {
        match self.why_not_installed(folder) {
            Some(why) => Err(Error::new("the kit is not installed")
                .cause(why)
                .hint(format!("run `kitpin install{}`", self.plan.kit_flag()))),
            None => self.check_libraries(),
        }
    }

    /// Finds the proxy or an entry point if it is missing, empty or has lost its run bit. A shell would run an empty one
    /// without a word, and would pass over the others to the real compiler.
    pub fn program_that_cannot_start(&self, folder: &Path) -> Option<PathBuf> {
        let (proxy, toolchain) = (
            self.local.proxy.clone()?,
            Toolchain::of(&self.facts()).ok()?,
        );
        let mut entry_points = toolchain.entry_points_in(folder);
        // These are links, which not every file system has.
        entry_points.retain(|(path, kind)| !kind.hides_a_program() || path.observed().is_symlink());
        let mut programs =
            std::iter::once(proxy).chain(entry_points.into_iter().map(|(path, _)| path));
        programs
            .find(|path| files::size_of(path).is_none_or(|size| size == 0) || !files::may_run(path))
    }

    fn why_not_installed(&self, folder: &Path) -> Option<String> {
        if let Some(Member {
            recipe, presence, ..
        }) = self.unready().next()
        {
            let gone = self
                .local
                .prefixes
                .get(&recipe.name)
                .filter(|path| !path.observed().exists());
            return Some(match (presence, gone) {
                (Presence::Moved(old), _) => {
                    format!("{recipe} was installed in `{old}`, and its store has moved")
                }
                (_, Some(path)) => {
                    format!("the folder of {recipe}, `{}`, has gone", path.display())
                }
                (_, None) => format!("{recipe} is not in the store"),
            });
        }
        if !folder.join(TOOLCHAIN_FILE).observed().exists() {
            return Some("it has no toolchain file yet".into());
        }
        let wanted = self.local_as_written();
        for (name, written) in &self.local.prefixes {
            let store = written.parent().and_then(Path::parent);
            let here = wanted.prefixes.get(name).filter(|here| *here != written);
            if let Some(store) = store
                && here.is_some_and(|here| here.file_name() == written.file_name())
            {
                let store = store.display();
                return Some(format!(
                    "its files were written for another store, `{store}`"
                ));
            }
        }
        if self.local.settings != wanted.settings || self.local.prefixes != wanted.prefixes {
            return Some("its toolchain file is for other packages or settings".into());
        }
        if let Some(program) = self.program_that_cannot_start(folder) {
            return Some(format!(
                "`{}`, a part of its compiler proxy, is missing or damaged",
                program.display()
            ));
        }
        None
    }
}
