//! The everyday commands, with everything installed.

use crate::packages::{manifest, small_archive};
use crate::rig::{ROCM, Rig, row};
use crate::rocm::PIXI;

pub fn all_installed(rig: &Rig) {
    rig.reset();
    rig.time(&format!("{ROCM} && {PIXI}"));
    with_nothing_to_do(rig, "`rocm`", 0.15);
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

pub fn many_packages(rig: &Rig) {
    install_thirty(rig);
    rig.time(PIXI);
    with_nothing_to_do(rig, "30 packages", 0.2);
}

/// Libraries of headers, each of which needs the one before it.
pub fn chain(rig: &Rig) {
    install_thirty(rig);
    let mut text = String::from("[packages]\n");
    for number in 0..300 {
        let name = format!("link{number}");
        let needs = match number {
            0 => String::new(),
            _ => format!(", needs = 'link{}'", number - 1),
        };
        let (url, digest) = small_archive(rig, &name, &[format!("include/{name}.h")]);
        text += &format!(
            "{name} = {{ url = '{url}', sha256 = '{digest}', version = '1', header-only = true{needs} }}\n"
        );
    }
    rig.write("run/chain/kitpin.toml", text);
    rig.time("cd chain && kitpin install --yes --mirror ../../small");
    let lines = ["kitpin -C chain run -- true", "kitpin run -- true"];
    let [chain, thirty] = rig.compare(15, || (), lines);
    let work = "`run -- true`, with a chain of 300 libraries";
    row(work, chain, &[("the kit of 30", thirty)], 3.0);
}

/// Each kit is installed, and has an old `protobuf`, so that `outdated` has something to explain.
pub fn kits(rig: &Rig) {
    rig.reset();
    for (folder, count) in [("few", 5), ("many", 50)] {
        let mut text = String::from("[packages]\nrocm = '6.3.3'\nprotobuf = '31.1'\n");
        text += "[settings]\ngpu-targets = 'gfx90a'\n";
        let mut install = format!("cd {folder} && kitpin install --yes");
        for number in 1..count {
            text += &format!("[kits.kit{number}]\ngpu-targets = 'gfx1100'\n");
            install += &format!(" && kitpin install --yes --kit kit{number}");
        }
        rig.write(&format!("run/{folder}/kitpin.toml"), text);
        rig.time(&format!("export KITPIN_NO_SYNC=1 && {install}"));
    }
    for command in ["outdated", "status"] {
        let [few, many] = ["few", "many"].map(|folder| format!("kitpin -C {folder} {command}"));
        let [few, many] = rig.compare(1, || (), [&few, &many]);
        let work = format!("`{command}`, with ten times the kits (50)");
        row(&work, many, &[("itself", few)], 12.0);
    }
}

/// Installs `rocm`, `protobuf`, `cmake`, `ninja` and 26 small packages.
fn install_thirty(rig: &Rig) {
    rig.reset();
    let mut names = String::new();
    for number in 0..26 {
        let name = format!("small{number}");
        let files = [format!("include/{name}.h"), format!("lib/lib{name}.a")];
        let (url, digest) = small_archive(rig, &name, &files);
        let artifact = format!("[[artifact]]\nurl = '{url}'\nsha256 = '{digest}'\nstrip = 1\n");
        manifest(rig, &name, &artifact);
        names += &format!(" {name}");
    }
    rig.time(&format!("kitpin install{names} --yes --mirror ../small"));
    rig.time(&format!("{ROCM} protobuf@31.1 cmake ninja"));
}

fn with_nothing_to_do(rig: &Rig, kit: &str, goal: f64) {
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
            goal,
        );
    }
}
