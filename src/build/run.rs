//! Runs CMake and Ninja on a recipe's steps.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use memchr::memmem;

use super::cmake_cache;
use super::configure::{KIT_FOLDER, cache_variables};
use super::cores::Cores;
use super::environment::{for_library, sealed};
use super::inputs::BuildInputs;
use super::log::Log;
use super::pass::Pass;
use crate::error::{Error, Result};
use crate::kit::{self, Environment};
use crate::model::{BuildStep, Role};
use crate::report::{Progress, Report};
use crate::scan::CmakeCache;
use crate::toolchain::{Facts, Package, Toolchain};
use crate::unpack::Tree;

/// Says where a build runs. None of this decides what it makes.
pub struct BuildSite<'a> {
    /// This folder beside the prefix holds the unpacked sources. Names that start with a dot are the builder's.
    pub scratch: &'a Path,
    /// The files will end up here.
    pub prefix: &'a Path,
    /// This tree receives the files.
    pub tree: &'a Tree,
    pub log: PathBuf,
    /// This is the compiler proxy in the store.
    pub proxy: PathBuf,
    pub cores: &'a Cores,
    pub report: &'a dyn Report,
}

/// A run is a build that is under way.
pub struct Run<'a> {
    pub site: &'a BuildSite<'a>,
    pub inputs: &'a BuildInputs,
    facts: Facts,
    toolchain: Toolchain,
    home: PathBuf,
    pub log: Log,
    /// The build has taken these libraries, headers and flags from this machine, outside the kit.
    pub used_from_machine: BTreeSet<String>,
    /// The build has found these CMake packages in the prefixes of the catalog's packages.
    pub found_packages: BTreeSet<String>,
}

impl<'a> Run<'a> {
    pub fn new(site: &'a BuildSite, inputs: &'a BuildInputs) -> Result<Self> {
        let home = site.scratch.join(".home");
        let package = Package {
            prefix: site.prefix.to_owned(),
            installed: Pass::Release.install_folder(site.scratch),
        };
        let facts = inputs.facts(home.clone(), site.proxy.clone(), package);
        fs_err::create_dir_all(&home)?;
        Ok(Self {
            site,
            inputs,
            toolchain: Toolchain::of(&facts)?,
            facts,
            home,
            log: Log::create(&site.log)?,
            used_from_machine: BTreeSet::new(),
            found_packages: BTreeSet::new(),
        })
    }

    /// `arguments` go to each configure.
    pub fn all_steps(&mut self, pass: Pass, arguments: &[String]) -> Result<()> {
        // The kit's files are written only now, since a library of headers alone never needs them.
        let kit_folder = self.site.scratch.join(KIT_FOLDER);
        if !kit_folder.exists() {
            for output in
                kit::folder::outputs_for_building(&self.facts, &self.toolchain, &kit_folder)?
            {
                output.apply()?;
            }
        }
        let (recipe, report) = (&self.inputs.recipe, self.site.report);
        for (index, step) in recipe.steps.iter().enumerate() {
            let label = format!("{}: building {} ({})", recipe.label, step.name, pass.name());
            let folder = pass.build_folder(self.site.scratch, index);
            report.progress(&label, Progress::Started);
            let outcome = self
                .configure(step, pass, &folder, arguments)
                .and_then(|()| self.install(pass, &folder, &label));
            report.progress(&label, Progress::Finished);
            outcome?;
        }
        Ok(())
    }

    fn configure(
        &mut self,
        step: &BuildStep,
        pass: Pass,
        folder: &Path,
        arguments: &[String],
    ) -> Result<()> {
        let mut cmake = self.command(Role::Cmake, pass)?;
        cmake.args(["-G", "Ninja"]).args(arguments);
        cmake
            .arg("-S")
            .arg(step.dir.under(self.site.scratch))
            .arg("-B")
            .arg(folder);
        // An earlier pass in this folder may have cached them.
        for name in step.tool_options.keys() {
            cmake.arg(format!("-U{name}"));
        }
        for (name, value) in
            cache_variables(self.inputs, &self.toolchain, step, pass, self.site.scratch)?
        {
            cmake.arg(format!("-D{name}={value}"));
        }
        self.log
            .run(cmake, &|_| {}, &|| self.site.cores.check_running())?;

        let cache = CmakeCache::read(folder)?;
        let catalog = self.inputs.seen().filter(|own| !own.is_projects_library);
        let catalog = Vec::from_iter(catalog.map(|prefix| prefix.path.as_path()));
        self.found_packages
            .extend(cmake_cache::packages_in(&cache, &catalog));

        let mut own = vec![self.site.scratch];
        own.extend(self.inputs.seen().map(|prefix| prefix.path.as_path()));
        let windows = self.inputs.abi.windows.as_ref();
        if windows.is_none_or(|windows| windows.machine_sysroot.is_none()) {
            self.used_from_machine
                .extend(cmake_cache::found_outside(&cache, &own));
        }
        Ok(())
    }

    fn install(&mut self, pass: Pass, folder: &Path, label: &str) -> Result<()> {
        let rules = fs_err::read(folder.join("build.ninja"))?;
        if memmem::find(&rules, b"\nbuild install:").is_none() {
            return Err(installs_nothing());
        }
        for flag in ["-march=native", "-mcpu=native"] {
            if memmem::find(&rules, flag.as_bytes()).is_some() {
                self.used_from_machine.insert(flag.into());
            }
        }
        let on_line = |line: &str| {
            if let Some(progress) = ninja_progress(line) {
                self.site.report.progress(label, progress);
            }
        };
        let mut ninja = self.command(Role::Ninja, pass)?;
        let cores = self.site.cores.reserve();
        ninja
            .arg("-C")
            .arg(folder)
            .arg("install")
            .args(cores.ninja_flag());
        self.log
            .run(ninja, &on_line, &|| self.site.cores.check_running())
    }

    fn command(&self, role: Role, pass: Pass) -> Result<Command> {
        let kit_folder = self.site.scratch.join(KIT_FOLDER);
        let kit = Environment::of(&self.facts, &self.toolchain, &kit_folder);
        let mut command = Command::new(self.inputs.program(role)?);
        command.current_dir(self.site.scratch).env_clear();
        command.envs(sealed(&kit, &self.inputs.abi, pass, &self.home)?);
        if self.inputs.recipe.library.is_some() {
            command.envs(for_library(self.site.scratch));
        }
        Ok(command)
    }
}

pub fn installs_nothing() -> Error {
    Error::new("it installs nothing")
        .cause("its CMake files have no `install()`, or none with these options")
        .hint("if it has an option to install, set that in `options`; for a library of headers alone, write `header-only = true`")
}

/// Reads the progress from a line that starts with `[done/total]`.
fn ninja_progress(line: &str) -> Option<Progress> {
    let (counts, _) = line.strip_prefix('[')?.split_once(']')?;
    let (done, total) = counts.split_once('/')?;
    Some(Progress::Steps {
        done: done.parse().ok()?,
        total: total.parse().ok()?,
    })
}
