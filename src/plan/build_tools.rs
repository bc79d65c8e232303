//! Says which tools, such as CMake or Make, a source build takes from its kit.

use std::collections::BTreeSet;

use crate::model::{Recipe, Role, Use};

/// Lists the roles of the tools that a recipe's source build runs.
pub(super) fn used_by(build: &Recipe) -> BTreeSet<Role> {
    let mut roles = BTreeSet::new();
    for used in build.uses() {
        roles.extend(match used {
            Use::Cmake => &[Role::Cmake, Role::Ninja][..],
            // Meson finds a need that has no `.pc` file with CMake.
            Use::Meson => &[Role::Meson, Role::Ninja, Role::Cmake],
            Use::Make => &[Role::Make],
            Use::Autoreconf => &[Role::Autoreconf],
            Use::PkgConfig => &[Role::PkgConfig],
            _ => &[],
        });
    }
    // Locks that do not say what a library uses have these two even for a library of headers.
    if build.has_unread_sources() && build.library.iter().all(|own| own.builder.is_none()) {
        roles.extend([Role::Cmake, Role::Ninja]);
    }
    roles
}

/// Tells whether a source build cannot even start without a tool. A CMake or Meson project that only mentions Make may
/// never run it, and most projects look for pkg-config as one of several ways to find a package.
pub(super) fn is_required_by(role: Role, build: &Recipe) -> bool {
    let used = used_by(build);
    match role {
        Role::PkgConfig => false,
        Role::Make if used.contains(&Role::Ninja) => false,
        _ => used.contains(&role),
    }
}

/// Tells whether the machine's program does a tool's job on a host for which the catalog has no package.
pub(super) fn may_come_from_machine(role: Role) -> bool {
    !matches!(role, Role::Cmake | Role::Ninja)
}
