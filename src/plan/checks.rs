//! Checks what a kit's settings and packages must agree on.

use super::build_tools;
use super::external;
use super::host_flags;
use super::kit_plan::{Plan, source_builds};
use super::request::KitRequest;
use crate::error::{Error, Result, join};
use crate::model::gpu::{Chip, unknown_target};
use crate::model::{HostCompiler, Name, Os, Platform, Recipe, Role, Rule, Target, Use, Version};

impl KitRequest {
    /// Refuses what no choice of versions could fix.
    pub(super) fn check(&self, host: Platform) -> Result<()> {
        let target = self.settings.target_on(host);
        if target != host && !target.is_windows() {
            return Err(Error::new(format!("kitpin cannot build for `{}` on `{host}`", Target(target)))
                .about("target")
                .hint("it cross-compiles only for Windows; leave `target` out to build for each host itself"));
        }
        if self
            .settings
            .build_types
            .as_ref()
            .is_some_and(|types| types.is_empty())
        {
            return Err(Error::new("`build-types` is empty")
                .about("build-types")
                .hint("name `Debug` or `Release`, or leave it out to build both"));
        }
        host_flags::check_request(&self.settings, target)?;
        let hip = Role::Hip.usual_package();
        for (name, request) in self.packages.iter().filter(|(_, request)| request.external) {
            if name != hip {
                return Err(Error::new(format!("`{name}` cannot be `external`"))
                    .about("external")
                    .hint(format!("only `{hip}` can come from the machine")));
            }
            if !request.components.is_empty() {
                return Err(Error::new("kitpin cannot add components to an external ROCm")
                    .about("components")
                    .hint("install them the way that ROCm was installed, and leave `components` out"));
            }
        }
        for name in Role::all().map(Role::usual_package) {
            let request = self.packages.get(name);
            if request.is_some_and(|request| request.library.is_some()) {
                return Err(Error::new(format!("a library cannot be named `{name}`"))
                    .cause("that package has a special job in a kit, which only a manifest can describe")
                    .about(name)
                    .hint(format!(
                        "write `{name} = \"VERSION\"` for the catalog's package, or give the library another name"
                    )));
            }
        }
        Ok(())
    }
}

impl Plan {
    pub(super) fn check(&self) -> Result<()> {
        self.check_compiler()?;
        host_flags::check_plan(self, &self.command_to_add(Role::WindowsCompiler))?;
        self.check_sysroot()?;
        self.check_gpus()?;
        self.check_build_tools()?;
        self.check_builders()?;
        self.check_bundled_names()?;
        self.check_rules()
    }

    /// Returns the plan once the release of its external ROCm is known, which may bring more rules.
    pub fn with_external_release(&self, release: &Version) -> Result<Self> {
        let mut plan = self.clone();
        plan.external_release = Some(release.clone());
        plan.check_rules()?;
        Ok(plan)
    }

    fn check_rules(&self) -> Result<()> {
        for recipe in &self.recipes {
            self.check_version(&recipe.name, &recipe.version, &recipe.to_string())?;
            self.check_prebuilt(recipe)?;
        }
        Ok(())
    }

    fn check_prebuilt(&self, recipe: &Recipe) -> Result<()> {
        for (owner, rule) in self.rules_on(&recipe.name) {
            if rule.prebuilt && recipe.is_source_build() {
                let name = &recipe.name;
                return Err(Error::new(format!(
                    "{owner} does not work with {recipe} built from source"
                ))
                .cause(&rule.reason)
                .about("from-source")
                .hint(format!(
                    "take `{name}` out of `from-source`, or give it a named kit"
                )));
            }
        }
        Ok(())
    }

    fn check_compiler(&self) -> Result<()> {
        let is_the_systems = self.settings.host_compiler == Some(HostCompiler::System);
        if is_the_systems && self.target().is_windows() && self.has(Role::Hip) {
            return Err(Error::new(
                "`host-compiler = \"system\"` does not work for HIP on Windows",
            )
            .cause("CMake does not mix `cl.exe` with clang in one project")
            .about("host-compiler")
            .hint("leave `host-compiler` out"));
        }
        if let Some(recipe) = source_builds(&self.recipes).next()
            && self.lacks_cross_compiler()
        {
            let target = Target(self.target());
            return Err(Error::new(format!(
                "{recipe} is built from source for `{target}`, and the kit has no compiler for that"
            ))
            .hint(format!(
                "add one: {}",
                self.command_to_add(Role::WindowsCompiler)
            )));
        }
        Ok(())
    }

    /// The usual sysroot holds a C library alone, so the compiler must bring the C++ library.
    fn check_sysroot(&self) -> Result<()> {
        let (sysroot, hip) = (Role::Sysroot.usual_package(), Role::Hip.usual_package());
        if self.settings.glibc.is_some()
            && self.target().os == Os::Linux
            && !self.has_own_compiler()
        {
            return Err(
                Error::new(format!("`{sysroot}` works only with ROCm's compiler"))
                    .cause("the system's compiler and C++ library need the system's glibc")
                    .about(sysroot)
                    .hint(format!(
                        "add `{hip}` and leave `host-compiler` out, or leave `{sysroot}` out"
                    )),
            );
        }
        let hip_recipe = self
            .roles
            .holder(Role::Hip)
            .and_then(|name| self.recipe(name));
        if self.recipe(sysroot).is_some()
            && hip_recipe.is_some_and(|recipe| recipe.layout.link_dirs.is_empty())
        {
            return Err(Error::new(format!("`{sysroot}` needs a ROCm that brings its own C++ library"))
                .cause("this release uses the host's C++ library, which needs the host's glibc")
                .about(sysroot)
                .hint(format!("use `{hip}@6.3`, or leave `{sysroot}` out and build on the oldest system that you support")));
        }
        Ok(())
    }

    fn check_gpus(&self) -> Result<()> {
        let gpus = self.settings.gpus();
        let with_gpu_list = self.recipes.iter().find(|recipe| recipe.gpu.is_some());
        let external = self.external().map(|_| Role::Hip.usual_package());
        match external.or(with_gpu_list.map(|recipe| &recipe.name)) {
            Some(name) if gpus.is_empty() => Err(Error::new(format!("`{name}` needs GPU targets, and there is no default"))
                .hint("name them with `--gpu`, as in `--gpu gfx90a,gfx1100` or `--gpu mi300x`; `--gpu auto` takes this machine's")),
            // A compiler has the last word on which targets there are.
            Some(_) => Ok(()),
            None => match gpus.iter().find(|gpu| Chip::named(gpu.processor()).is_none()) {
                Some(gpu) => Err(unknown_target(&gpu.to_string())),
                None => Ok(()),
            },
        }
    }

    fn check_build_tools(&self) -> Result<()> {
        for build in source_builds(&self.recipes) {
            for role in Role::BUILD_TOOLS {
                if let Some(holder) = self.roles.holder(role)
                    && build_tools::is_required_by(role, build)
                    && !self.is_seen_by(role, &build.name)
                {
                    return Err(Error::new(format!(
                        "{build} is built from source, which needs `{}`",
                        role.tool()
                    ))
                    .cause(format!(
                        "that program comes from `{holder}`, which cannot be installed before this build"
                    ))
                    .hint(format!(
                        "give `{holder}` prebuilt artifacts, and no dependency that is built from source"
                    )));
                }
            }
        }
        Ok(())
    }

    /// Makefiles and `configure` scripts are written for a POSIX shell and for compilers that work as GCC does.
    fn check_builders(&self) -> Result<()> {
        for build in source_builds(&self.recipes).filter(|_| self.target().is_windows()) {
            let uses = |used| self.uses(&build.name, used);
            if uses(Use::Make) && !uses(Use::Cmake) && !uses(Use::Meson) {
                return Err(Error::new(format!("`{}` cannot be built for Windows", build.name))
                    .cause("it is built by autotools or Make, which do not know Microsoft's runtime and libraries")
                    .about(&build.name)
                    .hint("if its sources also have CMake or Meson files, name those with `dir` or `builder`")
                    .hint("otherwise write a CMake file for it, and name that under `cmakelists`"));
            }
        }
        Ok(())
    }

    fn lacks_cross_compiler(&self) -> bool {
        self.target() != self.host && !self.host.is_windows() && !self.compiles_for_windows()
    }

    /// Returns the command in backticks, for a hint.
    pub fn command_to_add(&self, role: Role) -> String {
        format!(
            "`kitpin install{} {}`",
            self.kit_flag(),
            role.usual_package()
        )
    }

    /// Lists the rules that hold for this kit and are about `package`, each with the name of what states it.
    fn rules_on(&self, package: &Name) -> Vec<(String, &Rule)> {
        let holds =
            |rule: &&Rule| rule.package == *package && rule.applies(self.target(), self.driver());
        let mut rules = Vec::new();
        for recipe in &self.recipes {
            for rule in recipe.rule.iter().filter(holds) {
                rules.push((recipe.to_string(), rule));
            }
        }
        if self.external().is_some() {
            let release = self.external_release.as_ref();
            let owner = match release {
                Some(release) => format!("the installed ROCm {release}"),
                None => "an installed ROCm".to_owned(),
            };
            for rule in external::rules(release).into_iter().filter(holds) {
                rules.push((owner.clone(), rule));
            }
        }
        rules
    }

    /// Returns the oldest CMake that the packages' rules allow, wherever it comes from.
    pub fn oldest_cmake(&self) -> Option<&Version> {
        let rules = self.rules_on(Role::Cmake.usual_package());
        rules
            .iter()
            .filter_map(|(_, rule)| rule.at_least.as_ref())
            .max()
    }

    /// Refuses a version that a package of the kit does not work with. `what` names the thing that has this version.
    pub fn check_version(&self, package: &Name, version: &Version, what: &str) -> Result<()> {
        for (owner, rule) in self.rules_on(package) {
            if !rule.allows(version) {
                return Err(Error::new(format!("{owner} does not work with {what}"))
                    .cause(&rule.reason)
                    .about(package)
                    .hint(rule.remedy()));
            }
        }
        Ok(())
    }

    /// Refuses a release that is on the machine, if a package of the kit needs another.
    pub fn check_needs_on(&self, package: &Name, version: &Version, what: &str) -> Result<()> {
        for owner in self.dependents(package) {
            let need = &owner.needs[package];
            if !need.matches(version) {
                return Err(Error::new(format!(
                    "{owner} needs `{package}` {need}, and the kit has {what}"
                ))
                .about(package)
                .hint(format!(
                    "use `{package}` {need}, or another version of `{}`",
                    owner.name
                )));
            }
        }
        Ok(())
    }

    /// Lists what is allowed but probably not meant.
    pub fn warnings(&self) -> Vec<String> {
        let settings = &self.settings;
        let mut warnings = Vec::new();
        for recipe in &self.recipes {
            let Some(support) = &recipe.gpu else { continue };
            let mut unknown = settings.gpus().to_vec();
            unknown
                .retain(|gpu| support.targets.is_empty() && Chip::named(gpu.processor()).is_none());
            if !unknown.is_empty() {
                warnings.push(format!(
                    "kitpin knows no GPU target {}; the compiler of {recipe} is asked whether it supports that, once it \
                     is installed",
                    join(unknown)
                ));
            }
            let mut unsupported = settings.gpus().to_vec();
            unsupported.retain(|gpu| !support.supported.admits(&gpu.processor().to_owned()));
            if !unsupported.is_empty() {
                warnings.push(format!(
                    "{recipe} compiles for {}, but AMD does not support that in this release, as far as kitpin knows",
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
        for name in settings.from_source.iter().flat_map(|names| names.iter()) {
            if !self.is_active(name) {
                warnings.push(format!(
                    "`from-source` names `{name}`, which is not in this kit"
                ));
            }
        }
        warnings.extend(host_flags::warning(self));
        for overlap in &self.roles.overlaps {
            warnings.push(format!(
                "`{0}` and `{1}` both offer `{2}`; the kit uses the one of `{0}`",
                overlap.chosen, overlap.passed_over, overlap.tool
            ));
        }
        if self.lacks_cross_compiler() {
            let (target, command) = (
                Target(self.target()),
                self.command_to_add(Role::WindowsCompiler),
            );
            warnings.push(format!(
                "the kit has no compiler for `{target}`; {command} adds one"
            ));
        }
        let for_windows = Role::WindowsCompiler.usual_package();
        if self.is_active(for_windows) && !self.target().is_windows() && settings.hosts.is_none() {
            warnings.push(format!(
                "`{for_windows}` is the compiler only for Windows; to cross-compile, run `kitpin install{} --target x86_64-pc-windows-msvc`",
                self.kit_flag()
            ));
        }
        warnings
    }
}
