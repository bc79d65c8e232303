//! Lists what the setting cannot cover in one kit.

use std::path::Path;

use crate::host::slashed;
use crate::model::{Os, Role, Rpath};
use crate::toolchain::Facts;

/// Returns a sentence for the user about each gap, with its remedy. There are none without the setting.
pub fn gaps(facts: &Facts, project: &Path) -> Vec<String> {
    let mut gaps = Vec::new();
    if !facts.settings.is_reproducible() {
        return gaps;
    }
    let mut not_covered = |what: &str, remedy: &str| {
        gaps.push(format!("`reproducible` does not cover {what}; {remedy}"));
    };
    let is_for_linux = facts.target().os == Os::Linux;
    if !facts.has_own_compiler() {
        not_covered(
            "this machine's compiler and its libraries",
            "another machine needs the same ones",
        );
    } else if is_for_linux && facts.holder(Role::Sysroot).is_none() {
        not_covered("this machine's glibc", "`glibc = \"2.28\"` pins one");
    }
    if facts.holder(Role::Hip).is_some_and(|rocm| !rocm.pinned) {
        not_covered("an installed ROCm", "`--pinned-rocm` takes kitpin's own");
    }
    if facts.machine_sysroot.is_some() {
        not_covered(
            "this machine's copy of Microsoft's headers and libraries",
            "another machine needs the same ones",
        );
    }
    for folder in [project, &facts.store].map(slashed) {
        if folder.contains('=') {
            not_covered(
                &format!("the path `{folder}`"),
                "compilers cannot map a path with `=` in it, so use another folder",
            );
        }
    }
    if facts.settings.rpath != Some(Rpath::None) && !facts.rpath_folders().is_empty() {
        gaps.push(
            "installed programs name the store in their search path, so they differ between stores; \
            `rpath = \"none\"` leaves it out"
                .into(),
        );
    }
    gaps
}
