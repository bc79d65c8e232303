//! In a project, kitpin changes and deletes only what it has made.

use crate::support::archive::Tar;
use crate::support::{Sandbox, snapshot};

/// `compiler` gives a kit its entry points, and `library` a copy of a pkg-config file.
fn with_tools() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.tool("demo", "1");
    let compiler = Tar::new()
        .program("bin/clang", "")
        .program("bin/clang++", "");
    let tools = "[[layout]]\ntools = { clang = 'bin/clang', clang-cxx = 'bin/clang++' }";
    sandbox.manifest(
        "compiler",
        "1",
        &(sandbox.artifact("compiler.tar", &compiler.done()) + tools),
    );
    let library = Tar::new().file(
        "lib/pkgconfig/library.pc",
        "Name: library\nLibs: -llibrary\n",
    );
    sandbox.manifest(
        "library",
        "1",
        &sandbox.artifact("library.tar", &library.done()),
    );
    sandbox.ok("kitpin install demo compiler library --yes");
    sandbox
}

#[test]
fn no_kits_name_reaches_the_default_kits_files() {
    let sandbox = with_tools();
    sandbox.ok("kitpin install --reproducible");
    let before = snapshot(&sandbox.project);
    let listed = sandbox.ok("ls .kitpin | grep -v '[._]'").stdout;
    let names = Vec::from_iter(listed.lines().chain(["bazelrc"]));
    assert_eq!(
        names,
        [
            "conan-profile",
            "gdbinit",
            "lldbinit",
            "triplets",
            "bazelrc"
        ]
    );
    for name in names {
        for command in ["kit add", "install demo --yes --kit"] {
            sandbox
                .refused(&format!("kitpin {command} {name}"))
                .says(&format!("a kit cannot be named `{name}`"));
        }
        sandbox.refused(&format!("kitpin kit remove {name}"));
    }
    assert_eq!(snapshot(&sandbox.project), before);
}

#[test]
fn a_kit_that_was_locked_under_such_a_name_works_and_takes_only_its_own_files_along() {
    let sandbox = with_tools();
    let before = snapshot(&sandbox.project);
    sandbox.ok("echo '[kits.xxx]' >>kitpin.toml && kitpin lock && sed -i s/kits.xxx/kits.triplets/ kitpin.toml kitpin.lock");
    sandbox.ok("kitpin install --kit triplets --locked && kitpin kit remove triplets");
    assert_eq!(snapshot(&sandbox.project.join(".kitpin/triplets")).len(), 1);
    let triplet = ".kitpin/triplets/kitpin.cmake";
    assert_eq!(snapshot(&sandbox.project)[triplet], before[triplet]);
}

#[test]
fn a_users_files_in_a_kits_folder_stay() {
    let sandbox = with_tools();
    sandbox.ok("kitpin kit add more");
    let theirs = [
        "_pkgconfig/mine.pc",
        "_tools/bin/mine",
        "gdbinit",
        "more/notes.txt",
    ];
    for path in theirs {
        sandbox.write(format!(".kitpin/{path}"), "theirs");
    }
    sandbox.ok("kitpin install && kitpin status --check");
    sandbox.ok("kitpin kit remove more && kitpin remove compiler library && kitpin status --check");
    let mut left = snapshot(&sandbox.project.join(".kitpin"));
    left.retain(|path, _| {
        ["_pkgconfig/", "_tools/", "gdbinit", "more/"]
            .iter()
            .any(|start| path.starts_with(start))
    });
    assert_eq!(Vec::from_iter(left.keys()), theirs);
}

#[test]
fn a_kit_without_a_list_of_its_files_still_loses_the_entry_points_of_a_removed_compiler() {
    let sandbox = with_tools();
    sandbox.ok(
        "rm .kitpin/written.json && kitpin remove compiler library && test ! -e .kitpin/_tools",
    );
}

#[test]
fn nothing_is_written_through_a_link_in_a_kits_folder() {
    let sandbox = with_tools();
    sandbox.write("../user/.profile", "theirs");
    sandbox.ok("ln -sf ../../user/.profile .kitpin/meson.ini");
    sandbox
        .refused("kitpin install")
        .says("meson.ini` is in the way");
    assert_eq!(sandbox.read("../user/.profile"), "theirs");
}
