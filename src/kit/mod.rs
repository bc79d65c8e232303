//! A plan and its prefixes, and what is made of them: the toolchain file, presets and the environment.

mod cmake;
mod environment;
pub mod external;
mod local;
mod overlay;
pub mod presets;
mod shell;

use std::path::{Path, PathBuf};

pub use cmake::{BOOTSTRAP, check_path};
pub use environment::Environment;
pub use local::{Local, Overrides, builds_own_tools};
use serde_json::json;
pub use shell::Shell;

use crate::error::{Error, Result};
use crate::host::msvc::Sysroot;
use crate::model::{Digest, HostCompiler, Recipe, package};
use crate::plan::Plan;
use crate::store::{self, PrefixId, Presence, Store, Uses};

pub const TOOLCHAIN_FILE: &str = "toolchain.cmake";

#[derive(Clone, Debug)]
pub struct Kit {
    pub plan: Plan,
    pub local: Local,
    /// Source builds come last.
    pub members: Vec<Member>,
    /// `KITPIN_HOME`
    store: PathBuf,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub recipe: Recipe,
    pub id: PrefixId,
    pub path: PathBuf,
    pub presence: Presence,
    /// False for an installation that was on the machine already.
    pub pinned: bool,
}

impl Member {
    pub fn tool(&self, role: &str) -> Option<PathBuf> {
        self.recipe
            .layout
            .tools
            .get(role)
            .map(|path| path.under(&self.path))
    }

    pub fn path_folders(&self) -> Vec<PathBuf> {
        match &self.recipe.layout.path {
            Some(folders) => folders
                .iter()
                .map(|folder| folder.under(&self.path))
                .collect(),
            None => vec![self.path.join("bin")],
        }
    }

    /// Replaces `{prefix}` in a manifest's value.
    fn expand(&self, value: &str) -> String {
        value.replace("{prefix}", &crate::host::slashed(&self.path))
    }
}

/// A file that should have this content, or not exist.
pub type Output = (PathBuf, Option<String>);

impl Kit {
    /// Computes each prefix's key and looks it up. Nothing is written.
    pub fn new(plan: Plan, local: Local, store: &Store) -> Result<Self> {
        let mut kit = Self {
            members: local.rocm.iter().map(external::Rocm::member).collect(),
            plan,
            local,
            store: store.root().to_owned(),
        };
        let (built, prebuilt): (Vec<_>, Vec<_>) = kit
            .plan
            .recipes
            .iter()
            .cloned()
            .partition(Recipe::is_source_build);
        for recipe in prebuilt.into_iter().chain(built) {
            let inputs = recipe.is_source_build().then(|| {
                let tools = [package::CMAKE, package::NINJA]
                    .map(|name| kit.member(name).map(|member| member.id.key));
                json!([kit.abi(), tools, kit.local.compiler])
            });
            let key = Digest::of(&(store::SCHEMA, kit.plan.host, recipe.content(), inputs));
            let id = PrefixId {
                name: recipe.name.clone(),
                version: recipe.version.clone(),
                key,
            };
            let (path, presence) = store.locate(&id)?;
            kit.members.push(Member {
                recipe,
                id,
                path,
                presence,
                pinned: true,
            });
        }
        Ok(kit)
    }

    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members
            .iter()
            .find(|member| member.recipe.name == *name)
    }

    /// The members that the project asked for, ROCm first. The others only serve source builds.
    pub fn active(&self) -> Vec<&Member> {
        let mut active: Vec<&Member> = self
            .members
            .iter()
            .filter(|member| self.plan.has(&member.recipe.name))
            .collect();
        active.sort_by_key(|member| (member.recipe.name != *package::ROCM, &member.recipe.name));
        active
    }

    pub fn stored(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.pinned)
    }

    pub fn unready(&self) -> impl Iterator<Item = &Member> {
        self.members
            .iter()
            .filter(|member| member.presence != Presence::Ready)
    }

    /// The members whose tools the kit uses. `clang-cl` is only for Windows.
    fn providers(&self) -> impl Iterator<Item = &Member> {
        self.active().into_iter().filter(|member| {
            member.recipe.name != *package::CLANG_CL || self.plan.target().is_windows()
        })
    }

    pub fn tool(&self, role: &str) -> Option<PathBuf> {
        self.providers().find_map(|member| member.tool(role))
    }

    /// The package that compiles HIP.
    pub fn rocm(&self) -> Option<&Member> {
        self.member(package::ROCM)
            .filter(|member| member.recipe.layout.tools.contains_key("clang"))
    }

    /// The package that compiles C and C++, unless that is left to CMake.
    pub fn compiler(&self) -> Option<&Member> {
        let own = self.plan.settings.host_compiler != Some(HostCompiler::System);
        self.providers()
            .find(|member| own && member.recipe.layout.tools.contains_key("clang"))
    }

    /// Microsoft's headers and libraries. A package's can be told only once it is installed.
    pub fn sysroot(&self) -> Result<Option<Sysroot>> {
        match self.member(package::MSVC) {
            Some(msvc) => Ok(Sysroot::in_folder(&msvc.path)?.into_iter().next()),
            None => Ok(self.local.sysroot.clone()),
        }
    }

    /// All that decides whether two builds' libraries link together.
    fn abi(&self) -> serde_json::Value {
        let (plan, key) = (&self.plan, |member: Option<&Member>| {
            member.map(|member| member.id.key)
        });
        let windows = plan.target().is_windows().then(|| {
            let sysroot = json!([key(self.member(package::MSVC)), self.local.sysroot]);
            json!([
                plan.settings.msvc_runtime.unwrap_or_default(),
                plan.driver(),
                sysroot,
                key(self.member(package::CLANG_CL))
            ])
        });
        json!([
            key(self.compiler()),
            plan.target(),
            windows,
            key(self.member(package::GLIBC))
        ])
    }

    /// `KITPIN_KIT_ID`
    pub fn id(&self) -> String {
        Digest::of(&(self.abi(), self.rocm().map(|rocm| rocm.id.key))).short(10)
    }

    /// What the store must keep for this kit.
    pub fn uses(&self) -> Uses {
        Uses {
            prefixes: self.stored().map(|member| member.id.to_string()).collect(),
            archives: self
                .stored()
                .flat_map(|member| &member.recipe.artifact)
                .map(|artifact| artifact.sha256)
                .collect(),
        }
    }

    /// The kit with which a source build runs: nothing in it that is not part of that build's key.
    pub fn for_building(&self) -> Self {
        let mut kit = self.clone();
        let needed = [package::CLANG_CL, package::MSVC, package::GLIBC];
        let compiler = self.compiler().map(|member| &member.recipe.name);
        kit.members.retain(|member| {
            needed.contains(&&*member.recipe.name) || Some(&member.recipe.name) == compiler
        });
        let settings = &mut kit.plan.settings;
        (
            settings.chain_toolchain,
            settings.device_flags,
            settings.rpath,
        ) = (None, None, None);
        kit
    }

    /// The files of the kit's folder. The toolchain file comes last, so that it never names one that is not there yet.
    pub fn outputs(&self, folder: &Path) -> Result<Vec<Output>> {
        let sysroot = self.sysroot()?;
        let overlay = sysroot
            .as_ref()
            .filter(|_| !self.plan.host.is_windows())
            .map(|found| overlay::render(found, self.plan.target()));
        let bazelrc = self
            .rocm()
            .map(|_| Environment::of(self, folder).bazelrc())
            .transpose()?;
        let toolchain = cmake::toolchain(self, sysroot.as_ref())?;
        let mut outputs: Vec<Output> = cmake::modules(folder).collect();
        outputs.extend([
            (Self::overlay_file(folder), overlay.transpose()?),
            (folder.join("bazelrc"), bazelrc),
            (folder.join(TOOLCHAIN_FILE), Some(toolchain)),
        ]);
        Ok(outputs)
    }

    pub fn overlay_file(folder: &Path) -> PathBuf {
        folder.join(cmake::MODULES_FOLDER).join("any-case.json")
    }

    /// Refuses a value that the toolchain file cannot hold, before anything is downloaded.
    pub fn check_values(&self) -> Result<()> {
        cmake::toolchain(self, None).map(drop)
    }

    /// Where CMake's `kitpin_add_audit_test` looks for kitpin, if it is not on `PATH`.
    pub fn program_note(folder: &Path) -> Output {
        let program = std::env::current_exe()
            .ok()
            .map(|path| crate::host::slashed(&path));
        (
            folder.join(cmake::MODULES_FOLDER).join("program.txt"),
            program,
        )
    }

    /// Fails unless the kit's folder was written for exactly these settings and prefixes, and all are there.
    pub fn check_installed(&self, folder: &Path) -> Result<()> {
        let why = match self.unready().next() {
            Some(Member {
                recipe,
                presence: Presence::Moved(old),
                ..
            }) => {
                format!("{recipe} was installed in `{old}`, and its store has moved")
            }
            Some(member) => match self
                .local
                .prefixes
                .get(&member.recipe.name)
                .filter(|path| !path.exists())
            {
                Some(path) => format!(
                    "the prefix of {}, `{}`, has gone",
                    member.recipe,
                    path.display()
                ),
                None => format!("{} is not in the store", member.recipe),
            },
            None if !folder.join(TOOLCHAIN_FILE).exists() => "it has no toolchain file".into(),
            None if self.local != self.local.written_for(self) => {
                "its toolchain file is for other packages or settings".into()
            }
            None => return Ok(()),
        };
        Err(Error::new("the kit is not installed")
            .cause(why)
            .hint(format!("run `kitpin install{}`", self.plan.kit_flag())))
    }
}
