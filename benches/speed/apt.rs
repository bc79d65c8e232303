//! Packages and indexes of apt repositories.

use crate::packages::manifest;
use crate::rig::{Rig, row};

/// Five packages from an apt repository, of which one has most of the bytes. Each tool has its index already.
pub fn debs(rig: &Rig) {
    let url = format!("{}/bench/amd", rig.url);
    manifest(
        rig,
        "parts",
        &format!(
            "[upstream]\nversions = \"1\"\n[apt]\nurl = \"{url}\"\nsuite = \"stable\"\n\
             root = \"opt/rocm/core-10.0\"\npackages = \"runtime-dev\"\n[components]\nkernels = {{}}\n"
        ),
    );
    let kitpin = "env -u KITPIN_MIRROR kitpin";
    let prepare = || {
        prepare_apt(rig, "parts", &format!("{url} stable"));
        rig.time(&format!(
            "{kitpin} lock && APT_CONFIG=apt.conf apt-get update && sync"
        ));
    };
    let install = format!("{kitpin} install --yes");
    let by_hand = "APT_CONFIG=apt.conf apt-get download llvm runtime runtime-dev base sysdeps && \
        for deb in *.deb; do dpkg-deb -x $deb files; done";
    let decode = format!(
        "ls -S {}/bench/amd/pool/*.deb | grep -v kernels | xargs -P $(nproc) -I@ dpkg-deb --fsys-tarfile @ >/dev/null",
        rig.cache.display()
    );
    let [own, by_hand, floor] = rig.compare(1, prepare, [&install, by_hand, &decode]);
    let work = "debs of AMD's shape";
    row(
        work,
        own,
        &[("apt-get download + dpkg-deb -x", by_hand)],
        0.4,
    );
    row(
        "the same",
        own,
        &[("dpkg-deb's decoding alone", floor)],
        0.0,
    );

    let start = || {
        prepare();
        rig.time(&format!("{install} && rm store/cache/* && sync"));
    };
    let [added] = rig.compare(1, start, [&format!("{install} --component kernels")]);
    row("adding one of kernels", added, &[("cold", own)], 0.25);
}

/// Fetches Debian's whole index, and works out one large closure in it.
pub fn index(rig: &Rig) {
    let url = format!("{}/bench/debian", rig.url);
    manifest(
        rig,
        "office",
        &format!(
            "[upstream]\nversions = \"1\"\n[apt]\nurl = \"{url}\"\nsuite = \"full\"\nroot = \"usr\"\npackages = \"libreoffice\"\n"
        ),
    );
    let prepare = || prepare_apt(rig, "office", &format!("{url} full"));
    let apt = "export APT_CONFIG=apt.conf && apt-get update && apt-get install --print-uris --no-install-recommends libreoffice";
    let [own, apt] = rig.compare(3, prepare, ["env -u KITPIN_MIRROR kitpin lock", apt]);
    row("a closure in Debian's index", own, &[("apt-get", apt)], 0.0);
}

/// A project that asks for `package`, and an apt of its own with the same repository.
fn prepare_apt(rig: &Rig, package: &str, repository: &str) {
    rig.reset();
    rig.write(
        "run/kitpin.toml",
        format!("[packages]\n{package} = \"1\"\n"),
    );
    rig.write(
        "run/apt.conf",
        format!(
            "Dir \"{}/run\";\nAPT::Sandbox::User root;\n",
            rig.work.display()
        ),
    );
    rig.write(
        "run/etc/apt/sources.list",
        format!("deb [trusted=yes] {repository} main\n"),
    );
    rig.time("mkdir -p var/lib/apt/lists/partial var/cache/apt/archives/partial");
}
