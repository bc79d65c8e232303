//! One kit on one host.

use std::collections::BTreeMap;

use super::graph::Graph;
use super::request::{self, KitRequest};
use super::roles::{Applicant, Reason, Roles};
use crate::error::Result;
use crate::model::{Driver, HostCompiler, Name, Platform, Recipe, Request, Role, Settings};

#[derive(Clone, Debug)]
pub struct Plan {
    pub kit: Name,
    pub host: Platform,
    pub settings: Settings,
    pub packages: BTreeMap<Name, Request>,
    /// Each after all that it needs, with those of the tools that a source build takes.
    pub recipes: Vec<Recipe>,
    pub roles: Roles,
    reasons: BTreeMap<Name, Reason>,
}

impl Plan {
    pub(super) fn new(
        kit: &Name,
        host: Platform,
        request: KitRequest,
        mut recipes: Vec<Recipe>,
    ) -> Result<Self> {
        let mut graph = Graph::default();
        for recipe in &recipes {
            graph.add_package(&recipe.name);
            for needed in recipe.needs.keys() {
                graph.add_edge(&recipe.name, needed);
            }
        }
        let order = graph.in_order()?;
        recipes.sort_by_cached_key(|recipe| order.iter().position(|name| **name == recipe.name));

        let mut reasons: BTreeMap<Name, Reason> = recipes
            .iter()
            .map(|recipe| (recipe.name.clone(), Reason::BuildTool))
            .collect();
        let requested = request.on(host);
        for needed in requested.keys().flat_map(|name| graph.below(name)) {
            reasons.insert(needed.clone(), Reason::Needed);
        }
        for name in requested.into_keys() {
            reasons.insert(name, Reason::Requested);
        }
        let applicants: Vec<Applicant> = recipes
            .iter()
            .map(|recipe| Applicant {
                recipe,
                reason: reasons[&recipe.name],
            })
            .collect();
        let external = request.external().map(|(name, _)| name);
        let roles = Roles::settle(&applicants, external, request.settings.target_on(host))?;
        Ok(Self {
            kit: kit.clone(),
            host,
            settings: request.settings,
            packages: request.packages,
            recipes,
            roles,
            reasons,
        })
    }

    /// The packages that name this one under `needs`.
    pub fn needers(&self, name: &Name) -> Vec<&Recipe> {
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

    /// Whether the project's own builds get this package. The others only serve source builds.
    pub fn is_active(&self, name: &Name) -> bool {
        self.reasons
            .get(name)
            .is_some_and(|reason| *reason != Reason::BuildTool)
    }

    /// Whether the project's own builds get a package in this role.
    pub fn has(&self, role: Role) -> bool {
        self.roles
            .holder(role)
            .is_some_and(|name| self.is_active(name))
    }

    /// Whether C and C++ are compiled by the kit, and not left to CMake.
    pub fn has_own_compiler(&self) -> bool {
        self.has(Role::Compiler) && self.settings.host_compiler != Some(HostCompiler::System)
    }

    /// Whether the kit has a compiler that needs Microsoft's headers and libraries.
    pub fn compiles_for_windows(&self) -> bool {
        self.target().is_windows() && (self.has(Role::Compiler) || self.has(Role::WindowsCompiler))
    }

    pub fn needs_system_compiler(&self) -> bool {
        let needs_it = |recipe: &Recipe| {
            !self.has_own_compiler() || recipe.builds_own_tools() && self.target() != self.host
        };
        self.recipes
            .iter()
            .any(|recipe| recipe.is_source_build() && needs_it(recipe))
    }

    /// Visual Studio's generators would ignore the kit's compilers.
    pub fn uses_ninja(&self) -> bool {
        self.has(Role::Ninja) || self.host.is_windows() && self.has_own_compiler()
    }

    /// The request for a HIP package that is on the machine already.
    pub fn external(&self) -> Option<&Request> {
        self.packages.values().find(|request| request.external)
    }

    /// ` --kit NAME`, for the commands in hints.
    pub fn kit_flag(&self) -> String {
        request::kit_flag(&self.kit)
    }
}
