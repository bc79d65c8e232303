//! The catalog's Meson, Make, pkgconf, ccache and autotools, as a project uses them.

use std::path::Path;

use crate::sealed_builds::workshop;
use crate::support::Sandbox;
use crate::support::archive::Tar;
use crate::{kit, real};

impl Sandbox {
    /// Puts the program of a package such as `meson@1.9` on the sandbox's `PATH`, as if the machine had it.
    pub fn give_machine(&self, package: &str) {
        let tool = package.split('@').next().unwrap();
        let program = kit(package).prefix(tool).join("bin").join(tool);
        // The tests share Meson's bytecode, which takes seconds to make.
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("bytecode");
        let setting = match tool {
            "meson" => format!("XDG_CACHE_HOME='{}' ", cache.display()),
            _ => String::new(),
        };
        self.script(
            self.root.join("bin").join(tool),
            &format!("{setting}exec '{}' \"$@\"", program.display()),
        );
    }
}

/// Writes the manifest of a package that has a header and a `.pc` file.
fn write_answer(sandbox: &Sandbox) {
    let short =
        |rest| format!("Name: short\nDescription: a name of one letter\nVersion: 1\n{rest}\n");
    let tar = Tar::new()
        .file("lib/pkgconfig/a.pc", short("Libs: -la\nRequires: b"))
        .file("lib/pkgconfig/b.pc", short("Libs: -lb"));
    let tar = tar.file("include/answer.h", "#define ANSWER 42\n").file(
        "lib/pkgconfig/answer.pc",
        "Name: answer\nDescription: a number\nVersion: 1\nCflags: -I${pcfiledir}/../../include\n",
    );
    let artifact = sandbox.artifact("answer.tar", &tar.done());
    sandbox.manifest("answer", "1", &artifact);
}

#[test]
fn meson_builds_with_its_own_python_and_leaves_the_users_and_the_store_alone() {
    let mut sandbox = workshop();
    write_answer(&sandbox);
    sandbox.ok("kitpin install meson@1.9 pkgconf answer --yes");
    sandbox.script("../bin/python3", "echo the user has $PYTHONPATH");
    sandbox.write(
        "../modules/configparser.py",
        "raise SystemExit('disturbed')\n",
    );
    sandbox.set("PYTHONPATH", sandbox.root.join("modules"));
    sandbox.set("PYTHONHOME", "/nowhere");
    sandbox.write(
        "helper.py",
        "TEXT = 'int main(void) { return ANSWER - 42; }'\n",
    );
    sandbox.write(
        "generate.py",
        "import ctypes, hashlib, helper, lzma\nprint('#include <answer.h>\\n' + helper.TEXT)\n",
    );
    sandbox.write(
        "meson.build",
        "project('p', 'c')
message(run_command('python3', check: true).stdout())
python = import('python').find_installation()
main = custom_target(output: 'main.c', input: 'generate.py', command: [python, '@INPUT@'], capture: true)
executable('app', main, dependencies: dependency('answer', method: 'pkg-config'))\n",
    );
    sandbox
        .ok("kitpin run -- meson setup build --native-file .kitpin/meson.ini")
        .says("Version: 1.9.1")
        .says("/bin/pkg-config) 2.5.1")
        .says("the user has")
        .says("/modules");
    sandbox.ok("kitpin run -- ninja -C build && build/app");
    assert_eq!(
        sandbox
            .ok("find \"$(kitpin path meson)\" -name '*.pyc'")
            .stdout,
        ""
    );
    sandbox.ok("find ../user/.cache/kitpin-python -name 'mesonmain*.pyc' | grep -q .");
}

#[test]
fn pkgconf_finds_the_kits_files_and_all_that_the_machines_pkg_config_did() {
    let sandbox = workshop();
    write_answer(&sandbox);
    sandbox.ok("kitpin install pkgconf answer --yes");
    let answer = |arguments: &str| sandbox.ok(&format!("kitpin run -- {arguments}")).stdout;
    assert_eq!(answer("pkgconf --version"), "2.5.1\n");
    assert!(answer("pkg-config --cflags answer").contains("/the\\ störe/prefixes/answer-1-"));
    assert_eq!(answer("pkg-config --cflags --libs zlib").trim(), "-lz");
    let flags = answer("pkg-config --libs-only-l a");
    assert_eq!(flags.trim(), "-la -lb");

    sandbox.write(
        "../elsewhere/rare.pc",
        "Name: rare\nDescription: rare\nVersion: 7\n",
    );
    sandbox.fails("kitpin run -- pkg-config --exists rare");
    sandbox.script(
        "../bin/pkg-config",
        &format!("echo {}/elsewhere", sandbox.root.display()),
    );
    assert_eq!(answer("pkg-config --modversion rare"), "7\n");
    sandbox.fails("PKG_CONFIG_LIBDIR= kitpin run -- pkg-config --exists zlib");
}

#[test]
fn make_and_ccache_are_on_the_kits_path() {
    let sandbox = kit("make ccache");
    sandbox.write("one.c", "int one;\n");
    sandbox.write(
        "Makefile",
        "all:\n\t@echo made by $(MAKE_VERSION)\n\tccache cc -c one.c\n\tccache cc -c one.c\n",
    );
    sandbox
        .ok("kitpin run -- sh -c 'make && ccache --version && ccache --print-stats'")
        .says("made by 4.4.1")
        .says("ccache version 4.14")
        .says("direct_cache_hit 1");
}

#[test]
fn autoreconf_works_from_a_store_with_any_path_and_knows_pkg_config() {
    let mut sandbox = real();
    sandbox.home = sandbox.root.join("it's (à) $store");
    sandbox.ok("kitpin install autotools pkgconf --yes");
    sandbox.write(
        "configure.ac",
        "AC_INIT([p], [1])\nAM_INIT_AUTOMAKE([foreign])\nPKG_CHECK_MODULES([Z], [zlib])\necho \"found $Z_LIBS\"\nexit
        LT_INIT\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
    );
    sandbox.write("Makefile.am", "");
    for name in ["perl", "m4"] {
        sandbox.script(format!("../bin/{name}"), "echo of the user; exit 1");
    }
    sandbox
        .ok("PERL5OPT=-Mnothing kitpin run -- sh -c 'autoreconf -fi && ls ltmain.sh Makefile.in && ./configure'")
        .says("found -lz");
    sandbox.fails("kitpin run -- perl").says("of the user");
}
