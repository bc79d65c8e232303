//! Which tools a library brings into the lock. `tests/full/libraries/tools.rs` builds with them.

use crate::support::Sandbox;
use crate::support::archive::Tar;

/// Writes a project of one library with these files. `more` follows its line.
fn project(files: &[(&str, &str)], more: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut tar = Tar::new();
    // Beside headers alone, a build system would not be run.
    let source = files.first().map_or("include/part.h", |_| "part.c");
    for (path, text) in files.iter().chain(&[(source, "")]) {
        tar = tar.file(&format!("part-1/{path}"), text);
    }
    let archive = sandbox.write("../mirror/part-1.tar", tar.done());
    sandbox.write(
        "kitpin.toml",
        format!(
            "[packages]\npart = {{ url = 'file://{}' }}\n{more}\n",
            archive.display()
        ),
    );
    sandbox
}

/// Lists what the lock has for a host beside the library.
fn tools(sandbox: &Sandbox, host: &str) -> String {
    let lock: toml::Table = sandbox.read("kitpin.lock").parse().unwrap();
    let packages = lock["kits"]["default"]["hosts"][host].as_table().unwrap();
    let names = packages.keys().filter(|name| *name != "part");
    Vec::from_iter(names.map(String::as_str)).join(" ")
}

const LINUX: &str = "linux-x86_64";
const ON_LINUX: &str = "[settings]\nhosts = 'linux-x86_64'";
const MAKEFILE: (&str, &str) = ("Makefile", "install:\n");

#[test]
fn a_library_brings_only_the_tools_that_its_build_uses() {
    let headers = project(&[], ON_LINUX);
    headers.ok("kitpin lock");
    assert_eq!(tools(&headers, LINUX), "");
    for (file, expected) in [
        (("CMakeLists.txt", "project(p)"), "cmake ninja"),
        (
            ("CMakeLists.txt", "find_package(PkgConfig)"),
            "cmake ninja pkgconf",
        ),
        (("meson.build", "project('p')"), "cmake meson ninja pkgconf"),
        (MAKEFILE, "make pkgconf"),
        (("configure.ac", "AC_INIT"), "autotools make pkgconf"),
    ] {
        let sandbox = project(&[file], ON_LINUX);
        sandbox.ok("kitpin lock");
        assert_eq!(tools(&sandbox, LINUX), expected, "{file:?}");
    }
}

#[test]
fn a_projects_own_tool_takes_the_place_of_the_catalogs() {
    let sandbox = project(&[MAKEFILE], &format!("remake = '1'\n{ON_LINUX}"));
    let artifact = sandbox.artifact("remake.tar", &Tar::new().program("bin/remake", "").done());
    let layout = "[[layout]]\ntools = { make = 'bin/remake' }";
    sandbox.manifest("remake", "1", &(artifact + layout));
    sandbox.ok("kitpin lock");
    assert_eq!(tools(&sandbox, LINUX), "pkgconf remake");
    sandbox.ok("kitpin remove remake");
    assert_eq!(tools(&sandbox, LINUX), "make pkgconf");
}

#[test]
fn a_host_without_a_package_gets_one_only_by_an_update() {
    let hosts = "[settings]\nhosts = ['linux-x86_64', 'macos-aarch64']";
    let sandbox = project(&[MAKEFILE], hosts);
    sandbox.ok("kitpin lock");
    assert_eq!(tools(&sandbox, LINUX), "make pkgconf");
    assert_eq!(tools(&sandbox, "macos-aarch64"), "");

    let artifact = sandbox.artifact("make.tar", &Tar::new().program("bin/make", "").done());
    sandbox.manifest("make", "9", &(artifact + "[[layout]]\ntool-only = true"));
    let lock = sandbox.read("kitpin.lock");
    sandbox.ok("kitpin lock");
    assert_eq!(sandbox.read("kitpin.lock"), lock);
    sandbox.ok("kitpin lock --update");
    assert_eq!(tools(&sandbox, "macos-aarch64"), "make");
}
