//! The tools that a library's build gets: pinned ones, or the machine's on a host for which the catalog has none.

use super::MINIMUM;
use crate::sealed_builds::workshop;
use crate::support::Sandbox;

const RELEASE: &str = "[settings]\nbuild-types = ['Release']";
/// This script prints what a build finds of each tool.
const REPORT: &str = "for tool in cmake meson python3 autoreconf; do command -v $tool >/dev/null && echo has $tool; done
PKG_CONFIG_PATH=/usr/lib/x86_64-linux-gnu/pkgconfig pkg-config --exists zlib && echo has zlib
echo pkg-config $(pkg-config --version)\n";

/// Writes a Make project that installs the report, and the version of its Make.
fn made(sandbox: &Sandbox) -> String {
    let makefile = "all:\n\tsh report.sh >made.h\n\techo make $(MAKE_VERSION) >>made.h
install:\n\tinstall -D made.h $(DESTDIR)$(PREFIX)/include/made.h\n";
    sandbox.library("made", &[("Makefile", makefile), ("report.sh", REPORT)])
}

fn report_of(sandbox: &Sandbox, name: &str) -> String {
    sandbox.read(sandbox.prefix(name).join(format!("include/{name}.h")))
}

#[test]
fn a_machine_without_make_and_pkg_config_builds_and_pushes_and_each_build_sees_only_its_own_tools()
{
    let sandbox = workshop();
    let meson = "project('mesonic')
custom_target(output: 'mesonic.h', input: 'report.py', command: ['python3', '@INPUT@'], capture: true, install: true, install_dir: 'include')\n";
    let script = "import subprocess, sys\nprint(sys.version_info[:2], flush=True)\nsubprocess.run(['sh', sys.path[0] + '/report.sh'])\n";
    let mesonic = sandbox.library(
        "mesonic",
        &[
            ("meson.build", meson),
            ("report.py", script),
            ("report.sh", REPORT),
        ],
    );
    let lists = format!(
        "{MINIMUM}\nproject(top NONE)\nfind_package(PkgConfig REQUIRED)
        set(ENV{{PKG_CONFIG_PATH}} /usr/lib/x86_64-linux-gnu/pkgconfig)\npkg_check_modules(Z zlib)
        if(Z_FOUND)\nmessage(FATAL_ERROR \"it has found the machine's zlib\")\nendif()
        execute_process(COMMAND sh ${{CMAKE_SOURCE_DIR}}/report.sh OUTPUT_FILE ${{CMAKE_BINARY_DIR}}/top.h)
        install(FILES ${{CMAKE_BINARY_DIR}}/top.h TYPE INCLUDE)"
    );
    let top = sandbox.library("top", &[("CMakeLists.txt", &lists), ("report.sh", REPORT)]);
    sandbox.write(
        "kitpin.toml",
        format!(
            "[packages]\nmade = {{ url = '{}', needs = ['mesonic'] }}\nmesonic = {{ url = '{mesonic}' }}
            top = {{ url = '{top}', needs = ['made'] }}\n{RELEASE}\n",
            made(&sandbox)
        ),
    );
    sandbox
        .ok("unshare -rm sh -c 'mount --bind /dev/null /usr/bin/make && mount --bind /dev/null /usr/bin/pkg-config &&
            kitpin install --yes --push --build-cache ../cache'")
        .says("Pushed 3 builds")
        .omits("not pinned");
    for (name, expected) in [
        (
            "mesonic",
            "(3, 13)\nhas cmake\nhas meson\nhas python3\npkg-config 2.5.1\n",
        ),
        ("made", "pkg-config 2.5.1\nmake 4.4.1\n"),
        ("top", "has cmake\npkg-config 2.5.1\n"),
    ] {
        assert_eq!(report_of(&sandbox, name), expected, "{name}");
    }
    assert_eq!(
        sandbox.missing("meson@1.9").replace("meson ", ""),
        "made mesonic top"
    );
    sandbox
        .ok("kitpin run -- sh -c 'command -v make'")
        .says("/usr/bin/make");
}

#[test]
fn the_machines_make_is_named_counts_in_the_key_and_keeps_the_build_out_of_the_cache() {
    let sandbox = workshop();
    let elsewhere = sandbox.artifact("make.tar", b"") + "host = 'macos-aarch64'";
    sandbox.manifest("make", "4.4.1", &elsewhere);
    sandbox.write(
        "kitpin.toml",
        format!(
            "[packages]\nmade = {{ url = '{}' }}\n{RELEASE}\n",
            made(&sandbox)
        ),
    );
    sandbox
        .refused("unshare -rm sh -c 'mount --bind /dev/null /usr/bin/make && kitpin install --yes'")
        .says("made 1 is built with this machine's `make`")
        .says("`make` is not on `PATH`")
        .says("install `make` with this system's package manager");

    let give_make = |version: &str| {
        let body = format!(
            "[ \"$1\" != --version ] || exec echo GNU Make {version}\nexec /usr/bin/make MAKE_VERSION={version} \"$@\""
        );
        sandbox.script("../bin/make", &body);
    };
    give_make("3.81");
    sandbox
        .ok("kitpin install --yes --push --build-cache ../cache")
        .says("= make 3.81 in `")
        .says("/bin/make` (this machine's, not pinned)")
        .says("made 1 stays out of the build cache: `make` comes from this machine")
        .says("Pushed 0 builds");
    assert!(report_of(&sandbox, "made").ends_with("make 3.81\n"));
    sandbox.ok("kitpin status").says("make 3.81 not pinned");
    assert_eq!(sandbox.missing(""), "");
    give_make("3.82");
    assert_eq!(sandbox.missing(""), "made");
}
