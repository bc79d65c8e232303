//! What a kit's settings and packages must agree on.

use super::kit_plan::Plan;
use crate::error::{Error, Result, join};
use crate::model::gpu::{Chip, unknown_target};
use crate::model::{HostCompiler, Os, Recipe, Rule, Target, Version, package};

impl Plan {
    pub(super) fn check_settings(&self) -> Result<()> {
        let (settings, target) = (&self.settings, self.target());
        if target != self.host && !target.is_windows() {
            return Err(Error::new(format!("kitpin cannot build for `{}` on `{}`", Target(target), self.host))
                .about("target")
                .hint("it cross-compiles only for Windows; leave `target` out to build for each host itself"));
        }
        if let Some((name, _)) = self
            .packages
            .iter()
            .find(|(name, request)| request.external && **name != *package::ROCM)
        {
            return Err(Error::new(format!("`{name}` cannot be `external`"))
                .about("external")
                .hint("only `rocm` can come from the machine"));
        }
        if self
            .external_rocm()
            .is_some_and(|request| !request.components.is_empty())
        {
            let error =
                Error::new("kitpin cannot add components to an external ROCm").about("components");
            return Err(error
                .hint("install them the way that ROCm was installed, and leave `components` out"));
        }
        if target.is_windows()
            && settings.host_compiler == Some(HostCompiler::System)
            && self.has(package::ROCM)
        {
            return Err(Error::new(
                "`host-compiler = \"system\"` does not work for HIP on Windows",
            )
            .cause("CMake does not mix `cl.exe` with clang in one project")
            .about("host-compiler")
            .hint("leave `host-compiler` out"));
        }
        if settings.glibc.is_some()
            && target.os == Os::Linux
            && (settings.host_compiler == Some(HostCompiler::System) || !self.has(package::ROCM))
        {
            return Err(Error::new("`glibc` works only with ROCm's compiler")
                .cause("the system's compiler and C++ library need the system's glibc")
                .about("glibc")
                .hint("add `rocm` and leave `host-compiler` out, or leave `glibc` out"));
        }
        Ok(())
    }

    pub(super) fn check_recipes(&self) -> Result<()> {
        let gpus = self.settings.gpus();
        if self.needs_gpus() && gpus.is_empty() {
            return Err(Error::new("`rocm` needs GPU targets, and there is no default")
                .hint("name them with `--gpu`, as in `--gpu gfx90a,gfx1100` or `--gpu mi300x`; `--gpu auto` takes this machine's"));
        }
        if let Some(gpu) = gpus
            .iter()
            .find(|gpu| !self.needs_gpus() && Chip::named(gpu.processor()).is_none())
        {
            return Err(unknown_target(&gpu.to_string()));
        }
        let own_cxx_library = self
            .recipe(package::ROCM)
            .is_none_or(|rocm| !rocm.layout.link_dirs.is_empty());
        if self.recipe(package::GLIBC).is_some() && !own_cxx_library {
            return Err(Error::new("`glibc` needs a ROCm that brings its own C++ library")
                .cause("this release uses the host's C++ library, which needs the host's glibc")
                .about("glibc")
                .hint("use `rocm@6.3`, or leave `glibc` out and build on the oldest system that you support"));
        }
        if let Some(recipe) = self.recipes.iter().find(|recipe| recipe.is_source_build())
            && self.lacks_cross_compiler()
        {
            return Err(Error::new(format!(
                "{recipe} is built from source for `{}`, and the kit has no compiler for that",
                Target(self.target())
            ))
            .hint(format!(
                "add one: `kitpin install{} clang-cl`",
                self.kit_flag()
            )));
        }
        self.recipes.iter().try_for_each(|recipe| {
            self.check_rules(&recipe.name, &recipe.version, &recipe.to_string())
        })
    }

    fn needs_gpus(&self) -> bool {
        self.external_rocm().is_some() || self.recipes.iter().any(|recipe| recipe.gpu.is_some())
    }

    fn lacks_cross_compiler(&self) -> bool {
        self.target() != self.host
            && !self.host.is_windows()
            && !self.has(package::CLANG_CL)
            && !self.has(package::ROCM)
    }

    /// The rules that hold for this kit and are about `package`, each with the recipe that states it.
    pub fn rules_on<'a>(
        &'a self,
        package: &'a str,
    ) -> impl Iterator<Item = (&'a Recipe, &'a Rule)> {
        let rules = self
            .recipes
            .iter()
            .flat_map(|recipe| recipe.rule.iter().map(move |rule| (recipe, rule)));
        rules.filter(move |(_, rule)| {
            rule.package == *package && rule.applies(self.target(), self.driver())
        })
    }

    /// Refuses a known-bad pair. `what` names the thing that has this version.
    pub fn check_rules(&self, package: &str, version: &Version, what: &str) -> Result<()> {
        match self
            .rules_on(package)
            .find(|(_, rule)| !rule.allows(version))
        {
            None => Ok(()),
            Some((owner, rule)) => Err(Error::new(format!("{owner} does not work with {what}"))
                .cause(&rule.reason)
                .about(package)
                .hint(format!(
                    "use `{package}` {}; `kitpin list` shows the versions",
                    rule.range()
                ))),
        }
    }

    /// What is allowed but probably not meant.
    pub fn warnings(&self) -> Vec<String> {
        let (mut warnings, settings, flag) = (Vec::new(), &self.settings, self.kit_flag());
        for recipe in &self.recipes {
            let supported = recipe.gpu.as_ref().map(|support| &support.supported);
            let unsupported: Vec<_> = settings
                .gpus()
                .iter()
                .filter(|gpu| {
                    supported.is_some_and(|list| !list.admits(&gpu.processor().to_owned()))
                })
                .collect();
            if !unsupported.is_empty() {
                warnings.push(format!(
                    "{recipe} compiles for {}, but AMD does not support that in this release",
                    join(unsupported)
                ));
            }
        }
        if settings.gpu_family.is_some()
            && self.recipes.iter().all(|recipe| recipe.family.is_none())
        {
            warnings.push(
                "`gpu-family` has no effect: no package of this kit comes in families".into(),
            );
        }
        for name in settings
            .from_source
            .iter()
            .flat_map(|names| names.iter())
            .filter(|name| !self.has(name))
        {
            warnings.push(format!(
                "`from-source` names `{name}`, which is not in this kit"
            ));
        }
        if self.lacks_cross_compiler() {
            warnings.push(format!(
                "the kit has no compiler for `{}`; `kitpin install{flag} clang-cl` adds one",
                Target(self.target())
            ));
        }
        if self.has(package::CLANG_CL) && !self.target().is_windows() && settings.hosts.is_none() {
            warnings.push(format!("`clang-cl` is the compiler only for Windows; to cross-compile, run `kitpin install{flag} --target x86_64-pc-windows-msvc`"));
        }
        warnings
    }
}
