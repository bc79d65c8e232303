//! Settles which package does which job in a kit.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::{Error, Result};
use crate::model::{Name, Platform, Recipe, Role};

/// Says why a package is in a kit. The weakest reason comes first.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Reason {
    /// Only source builds use it.
    BuildTool,
    Needed,
    Requested,
}

/// Describes a package as far as its roles go.
pub struct RoleCandidate<'a> {
    pub recipe: &'a Recipe,
    pub reason: Reason,
}

#[derive(Clone, Debug, Default)]
pub struct Roles {
    holders: BTreeMap<Role, Name>,
    /// This names the package from which the kit takes each tool.
    suppliers: BTreeMap<Name, Name>,
    pub overlaps: Vec<Overlap>,
}

/// Names the first tool that two packages both offer.
#[derive(Clone, Debug, PartialEq)]
pub struct Overlap {
    pub tool: Name,
    pub chosen: Name,
    pub passed_over: Name,
}

impl Roles {
    /// `external` is a HIP package that comes from the machine, and so has no recipe.
    pub fn settle(
        candidates: &[RoleCandidate],
        external: Option<&Name>,
        target: Platform,
    ) -> Result<Self> {
        let candidates: Vec<&RoleCandidate> = candidates
            .iter()
            .filter(|candidate| works_for(candidate.recipe, target))
            .collect();
        let mut roles = Self::default();
        if let Some(name) = external {
            roles.holders.insert(Role::Hip, name.clone());
        }
        roles.give(Role::Hip, &candidates)?;
        if target.is_windows() {
            roles.give(Role::WindowsCompiler, &candidates)?;
        }
        // C, C++ and HIP must be compiled by one clang.
        let paired = roles
            .holder(Role::Hip)
            .or(roles.holder(Role::WindowsCompiler))
            .cloned();
        let has_clang = |name: &Name| {
            candidates
                .iter()
                .any(|other| other.recipe.name == *name && other.recipe.claims(Role::Compiler))
        };
        if let Some(name) = paired.filter(|name| Some(name) == external || has_clang(name)) {
            roles.holders.insert(Role::Compiler, name);
        }
        for role in [
            Role::Compiler,
            Role::Sysroot,
            Role::MsvcLibraries,
            Role::Protoc,
        ]
        .into_iter()
        .chain(Role::BUILD_TOOLS)
        {
            roles.give(role, &candidates)?;
        }
        roles.share_out_tools(candidates);
        Ok(roles)
    }

    pub fn holder(&self, role: Role) -> Option<&Name> {
        self.holders.get(&role)
    }

    pub fn held_by(&self, package: &Name) -> BTreeSet<Role> {
        Role::all()
            .filter(|role| self.holder(*role) == Some(package))
            .collect()
    }

    pub fn supplies(&self, package: &Name, tool: &Name) -> bool {
        self.suppliers.get(tool) == Some(package)
    }

    pub fn is_passed_over(&self, package: &Name) -> bool {
        self.overlaps
            .iter()
            .any(|overlap| overlap.passed_over == *package)
    }

    /// A role that is still open goes to what the project asks for, ahead of what is only needed, and then to its
    /// usual package. Between equals kitpin does not guess.
    fn give(&mut self, role: Role, candidates: &[&RoleCandidate]) -> Result<()> {
        if self.holders.contains_key(&role) {
            return Ok(());
        }
        let priority = |candidate: &RoleCandidate| {
            (
                candidate.reason,
                candidate.recipe.name == *role.usual_package(),
            )
        };
        let mut claimants: Vec<&RoleCandidate> = candidates
            .iter()
            .copied()
            .filter(|candidate| candidate.recipe.claims(role))
            .collect();
        claimants.sort_by_key(|candidate| std::cmp::Reverse(priority(candidate)));
        match claimants[..] {
            [first, second, ..] if priority(first) == priority(second) => {
                return Err(clash(role, first, second));
            }
            [first, ..] => self.holders.insert(role, first.recipe.name.clone()),
            [] => None,
        };
        Ok(())
    }

    /// The tool that claims a role is its holder's. The others come from the first holder that has them, so ROCm's
    /// go ahead of a Windows compiler's.
    fn share_out_tools(&mut self, mut candidates: Vec<&RoleCandidate>) {
        candidates.sort_by_key(|candidate| {
            let first_role = self.held_by(&candidate.recipe.name).pop_first();
            (
                first_role.is_none(),
                first_role,
                std::cmp::Reverse(candidate.reason),
            )
        });
        for role in [Role::Sysroot, Role::MsvcLibraries, Role::Protoc]
            .into_iter()
            .chain(Role::BUILD_TOOLS)
        {
            if let Some(holder) = self.holders.get(&role) {
                self.suppliers
                    .insert(Name::known(role.tool()), holder.clone());
            }
        }
        for RoleCandidate { recipe, reason } in candidates {
            let is_expected = *reason == Reason::BuildTool
                || self.holder(Role::WindowsCompiler) == Some(&recipe.name);
            for tool in recipe.layout.tools.keys() {
                let chosen = self
                    .suppliers
                    .entry(tool.clone())
                    .or_insert_with(|| recipe.name.clone());
                let is_known = self
                    .overlaps
                    .iter()
                    .any(|overlap| overlap.chosen == *chosen && overlap.passed_over == recipe.name);
                if *chosen != recipe.name && !is_expected && !is_known {
                    self.overlaps.push(Overlap {
                        tool: tool.clone(),
                        chosen: chosen.clone(),
                        passed_over: recipe.name.clone(),
                    });
                }
            }
        }
    }
}

/// The usual Windows compiler brings no C library or linker for any other target.
fn works_for(recipe: &Recipe, target: Platform) -> bool {
    target.is_windows() || recipe.name != *Role::WindowsCompiler.usual_package()
}

fn clash(role: Role, first: &RoleCandidate, second: &RoleCandidate) -> Error {
    let (one, other) = (&first.recipe.name, &second.recipe.name);
    let hint = match first.reason {
        Reason::Requested => {
            format!("take one of them out, as with `kitpin remove {other}`, or give it a named kit")
        }
        _ => format!(
            "add the package that the kit should use to the project, as with `kitpin install {one}`"
        ),
    };
    Error::new(format!(
        "`{one}` and `{other}` both offer `{}`, and a kit has only one",
        role.tool()
    ))
    .about(other)
    .hint(hint)
}
