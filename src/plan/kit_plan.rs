//! A plan is one kit on one host.

use std::collections::{BTreeMap, BTreeSet};

use super::build_tools;
use super::graph::Graph;
use super::library_folder::LibraryFolder;
use super::request::{self, KitRequest};
use super::roles::{Reason, RoleCandidate, Roles};
use crate::error::Result;
use crate::model::{
    Driver, HostCompiler, Name, Platform, Recipe, Request, Role, Settings, Use, Uses, Version,
};

#[derive(Clone, Debug)]
pub struct Plan {
    pub kit: Name,
    pub host: Platform,
    pub settings: Settings,
    pub packages: BTreeMap<Name, Request>,
    /// Each recipe comes after all that it needs. The tools that a source build takes are among them.
    pub recipes: Vec<Recipe>,
    pub roles: Roles,
    /// These libraries are built from folders. It is empty in a plan that comes straight from the lock.
    pub folders: BTreeMap<Name, LibraryFolder>,
    /// This is the release of a HIP package from the machine, once that has been looked at.
    pub(super) external_release: Option<Version>,
    reasons: BTreeMap<Name, Reason>,
    /// The edges are the needs, and lead from each source build to the holders of the roles that it uses, apart from its
    /// tools. A build sees all that lies below it here.
    graph: Graph,
    /// These packages are each source build's tools. The builds that need it do not see them.
    tools: BTreeMap<Name, BTreeSet<Name>>,
    /// This is what each source build takes from the kit, for itself or for one of its needs.
    uses: BTreeMap<Name, Uses>,
}

impl Plan {
    pub(super) fn new(
        kit: &Name,
        host: Platform,
        request: KitRequest,
        recipes: Vec<Recipe>,
    ) -> Result<Self> {
        let mut graph = Graph::default();
        for recipe in &recipes {
            graph.add_package(&recipe.name);
            for needed in recipe.needs.keys() {
                graph.add_edge(&recipe.name, needed);
            }
        }
        let reasons = reasons(request.on(host).into_keys().collect(), &recipes, &graph);
        let candidates: Vec<RoleCandidate> = recipes
            .iter()
            .map(|recipe| RoleCandidate {
                recipe,
                reason: reasons[&recipe.name],
            })
            .collect();
        let external = request.external().map(|(name, _)| name);
        let roles = Roles::settle(&candidates, external, request.settings.target_on(host))?;
        let mut plan = Self {
            kit: kit.clone(),
            host,
            uses: uses(&recipes, &graph, roles.holder(Role::Hip))?,
            roles,
            settings: request.settings,
            packages: request.packages,
            recipes,
            folders: BTreeMap::new(),
            external_release: None,
            reasons,
            graph,
            tools: BTreeMap::new(),
        };
        let with_tools = plan.show_roles_to_builds();
        let order = with_tools.in_order()?;
        plan.recipes
            .sort_by_cached_key(|recipe| order.iter().position(|name| **name == recipe.name));
        Ok(plan)
    }

    /// A source build uses the kit's roles without naming them, but not one whose holder is made from that build. The
    /// graph that this returns has the edges to the tools too.
    fn show_roles_to_builds(&mut self) -> Graph {
        use Role::{Compiler, Hip, MsvcLibraries, Protoc, Sysroot, WindowsCompiler};
        let mut with_tools = self.graph.clone();
        let others = [
            Sysroot,
            MsvcLibraries,
            WindowsCompiler,
            Compiler,
            Hip,
            Protoc,
        ];
        for role in Role::BUILD_TOOLS.into_iter().chain(others) {
            let Some(holder) = self.roles.holder(role) else {
                continue;
            };
            let is_tool = Role::BUILD_TOOLS.contains(&role);
            for build in source_builds(&self.recipes) {
                let is_used = match role {
                    Compiler => self.has_own_compiler(),
                    Hip => self.uses(&build.name, Use::Hip),
                    Protoc => self.uses(&build.name, Use::Protoc),
                    _ => !is_tool || build_tools::used_by(build).contains(&role),
                };
                if !is_used
                    || *holder == build.name
                    || with_tools.below(holder).contains(&build.name)
                {
                    continue;
                }
                with_tools.add_edge(&build.name, holder);
                if is_tool {
                    let tools = self.tools.entry(build.name.clone()).or_default();
                    tools.insert(holder.clone());
                } else {
                    self.graph.add_edge(&build.name, holder);
                }
            }
        }
        with_tools
    }

    /// Returns the packages that a source build sees. All of them are installed before it.
    pub fn seen_by(&self, build: &Name) -> BTreeSet<&Name> {
        let mut seen = self.graph.below(build);
        for tool in self.tools.get(build).into_iter().flatten() {
            seen.insert(tool);
            seen.extend(self.graph.below(tool));
        }
        seen
    }

    /// Tells whether a source build runs the tool that has a role.
    pub fn runs_tool(&self, build: &Name, role: Role) -> bool {
        self.recipe(build)
            .is_some_and(|recipe| build_tools::used_by(recipe).contains(&role))
    }

    /// Lists the roles of the tools that source builds take from the machine, because no package of the kit has them.
    pub fn unpinned_tools(&self) -> BTreeSet<Role> {
        let mut roles = BTreeSet::from_iter(self.recipes.iter().flat_map(build_tools::used_by));
        roles.retain(|role| {
            build_tools::may_come_from_machine(*role) && self.roles.holder(*role).is_none()
        });
        roles
    }

    /// Returns the first source build that cannot start without the tool that has a role.
    pub fn build_that_requires(&self, role: Role) -> Option<&Recipe> {
        source_builds(&self.recipes).find(|build| build_tools::is_required_by(role, build))
    }

    /// Lists the packages that one names under `needs`, and theirs, in the order in which a linker wants their libraries.
    pub fn named_needs(&self, package: &Name) -> impl Iterator<Item = &Name> {
        let mut wanted = BTreeSet::from([package]);
        let mut needs = Vec::new();
        for recipe in self.recipes.iter().rev() {
            if wanted.contains(&recipe.name) {
                wanted.extend(recipe.needs.keys());
                needs.push(&recipe.name);
            }
        }
        needs.into_iter().skip(1)
    }

    /// Tells whether a source build sees the holder of a role.
    pub fn is_seen_by(&self, role: Role, build: &Name) -> bool {
        self.roles
            .holder(role)
            .is_some_and(|holder| self.seen_by(build).contains(holder))
    }

    pub fn uses(&self, build: &Name, used: Use) -> bool {
        self.uses.get(build).is_some_and(|all| all.contains(&used))
    }

    /// This is false for a library whose headers are only copied.
    pub fn runs_build_system(&self, build: &Name) -> bool {
        let systems = [Use::Cmake, Use::Meson, Use::Make];
        systems.into_iter().any(|system| self.uses(build, system))
    }

    /// Tells whether a source build may use what the machine has. One that needs such a package may too, since that
    /// package's headers and CMake files lead there.
    pub fn sees_machine(&self, build: &Name) -> bool {
        let mut open = self.recipes.iter().filter(|recipe| recipe.system);
        open.any(|recipe| recipe.name == *build || self.seen_by(build).contains(&recipe.name))
    }

    /// Tells whether the kit's compiler, and not the machine's, compiles a source build.
    pub fn compiles(&self, build: &Name) -> bool {
        self.has_own_compiler() && self.is_seen_by(Role::Compiler, build)
    }

    /// Tells whether a source build also runs for the build machine, because no archive has its programs.
    pub fn builds_tools_apart(&self, build: &Recipe) -> bool {
        build.builds_own_tools() && self.target() != self.host
    }

    pub fn needs_system_compiler(&self) -> bool {
        source_builds(&self.recipes)
            .filter(|build| self.runs_build_system(&build.name))
            .any(|build| !self.compiles(&build.name) || self.builds_tools_apart(build))
    }

    /// Lists the packages that name this one under `needs`.
    pub fn dependents(&self, name: &Name) -> Vec<&Recipe> {
        self.recipes
            .iter()
            .filter(|recipe| recipe.needs.contains_key(name))
            .collect()
    }

    pub fn target(&self) -> Platform {
        self.settings.target_on(self.host)
    }

    pub fn driver(&self) -> Driver {
        self.settings.driver_on(self.host)
    }

    pub fn recipe(&self, name: &Name) -> Option<&Recipe> {
        self.recipes.iter().find(|recipe| recipe.name == *name)
    }

    /// Tells whether the project's own builds get this package. The others only serve source builds.
    pub fn is_active(&self, name: &Name) -> bool {
        self.reasons
            .get(name)
            .is_some_and(|reason| *reason != Reason::BuildTool)
    }

    /// Tells whether the project's own builds get a package in this role.
    pub fn has(&self, role: Role) -> bool {
        self.roles
            .holder(role)
            .is_some_and(|name| self.is_active(name))
    }

    /// Tells whether C and C++ are compiled by the kit, and not left to CMake.
    pub fn has_own_compiler(&self) -> bool {
        self.has(Role::Compiler) && self.settings.host_compiler != Some(HostCompiler::System)
    }

    /// Tells whether the kit has a compiler that needs Microsoft's headers and libraries.
    pub fn compiles_for_windows(&self) -> bool {
        self.target().is_windows() && (self.has(Role::Compiler) || self.has(Role::WindowsCompiler))
    }

    /// Visual Studio's generators would ignore the kit's compilers.
    pub fn uses_ninja(&self) -> bool {
        self.has(Role::Ninja) || self.host.is_windows() && self.has_own_compiler()
    }

    /// Returns the request for a HIP package that is on the machine already.
    pub fn external(&self) -> Option<&Request> {
        self.packages.values().find(|request| request.external)
    }

    /// Returns ` --kit NAME`, for the commands in hints.
    pub fn kit_flag(&self) -> String {
        request::kit_flag(&self.kit)
    }
}

pub(super) fn source_builds(recipes: &[Recipe]) -> impl Iterator<Item = &Recipe> {
    recipes.iter().filter(|recipe| recipe.is_source_build())
}

fn reasons(requested: Vec<Name>, recipes: &[Recipe], needs: &Graph) -> BTreeMap<Name, Reason> {
    let mut reasons = BTreeMap::new();
    for recipe in recipes {
        reasons.insert(recipe.name.clone(), Reason::BuildTool);
    }
    for needed in needs.below_any(requested.iter().collect()) {
        reasons.insert(needed.clone(), Reason::Needed);
    }
    for name in requested {
        reasons.insert(name, Reason::Requested);
    }
    reasons
}

/// A build that names the HIP package under `needs` gets all of it.
fn uses(recipes: &[Recipe], needs: &Graph, hip: Option<&Name>) -> Result<BTreeMap<Name, Uses>> {
    let mut own = BTreeMap::new();
    for build in source_builds(recipes) {
        let mut uses = build.uses();
        if hip.is_some_and(|hip| build.needs.contains_key(hip)) {
            uses.extend([Use::RocmLibraries, Use::RocmTools]);
            uses.extend((build.device_code != Some(false)).then_some(Use::Hip));
        }
        own.insert(&build.name, uses);
    }
    let mut all: BTreeMap<Name, Uses> = BTreeMap::new();
    for package in needs.in_order()? {
        let mut uses = own.remove(package).unwrap_or_default();
        let inherited = needs.needs_of(package).filter_map(|need| all.get(need));
        uses.extend(inherited.flatten().filter(|used| used.is_inherited()));
        all.insert(package.clone(), uses);
    }
    // A prebuilt package only passes on what its needs use.
    for recipe in recipes.iter().filter(|recipe| !recipe.is_source_build()) {
        all.remove(&recipe.name);
    }
    Ok(all)
}
