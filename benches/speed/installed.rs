//! The everyday commands, with everything installed.

use crate::packages::package;
use crate::rig::{ROCM, Rig, row};
use crate::rocm::PIXI;

pub fn all_installed(rig: &Rig) {
    rig.reset();
    rig.time(&format!("{ROCM} && {PIXI}"));
    with_nothing_to_do(rig, "`rocm`");
    let [start, pixi] = rig.compare(15, || (), ["kitpin --version", "pixi shell-hook --frozen"]);
    row(
        "`--version`, which only starts",
        start,
        &[("pixi's `env`", pixi)],
        0.0,
    );
    let fresh = || _ = rig.time("rm -rf two && mkdir two && cp kitpin.* pixi.* two && sync");
    let lines = [
        "kitpin -C two install --yes",
        "kitpin -C two install --gpu gfx1100 --yes",
        "pixi install --frozen --manifest-path two",
    ];
    let [second, targets, pixi] = rig.compare(2, fresh, lines);
    row("a second project", second, &[("pixi", pixi)], 0.1);
    row(
        "the same, other GPU targets",
        targets,
        &[("pixi", pixi)],
        0.1,
    );
    let [own, peer] = rig.compare(
        1,
        || (),
        [
            "kitpin verify",
            "find store/prefixes -type f -print0 | xargs -0 sha256sum",
        ],
    );
    row("`verify` of `rocm`", own, &[("sha256sum", peer)], 0.25);
}

/// `rocm`, `protobuf`, `cmake`, `ninja` and small packages, beside pixi with about as many.
pub fn many_packages(rig: &Rig) {
    rig.reset();
    rig.time(PIXI);
    let mut names = String::new();
    for number in 0..26 {
        package(
            rig,
            &format!("small{number}"),
            "bench",
            "amd/pool/sysdeps_10.0.0-1_amd64.deb",
        );
        names += &format!(" small{number}");
    }
    rig.time(&format!(
        "kitpin install{names} --yes --mirror {}/bench/amd/pool",
        rig.url
    ));
    rig.time(&format!("{ROCM} protobuf@31.1 cmake ninja"));
    with_nothing_to_do(rig, "30 packages");
}

fn with_nothing_to_do(rig: &Rig, kit: &str) {
    for (own, theirs) in [
        ("install", "install --frozen"),
        ("env", "shell-hook --frozen"),
        ("run -- true", "run --frozen true"),
    ] {
        let [time, pixi] = rig.compare(
            15,
            || (),
            [&format!("kitpin {own}"), &format!("pixi {theirs}")],
        );
        row(
            &format!("`{own}`, with {kit} installed"),
            time,
            &[("pixi", pixi)],
            0.15,
        );
    }
}
