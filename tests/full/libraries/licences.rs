//! Licences ship with a program, although no library file does.

use super::MINIMUM;
use crate::sealed_builds::workshop;
use crate::support::{listing, sha256};

#[test]
fn those_of_static_libraries_headers_and_a_manifests_source_build_ship() {
    let sandbox = workshop();
    let lists =
        format!("{MINIMUM}\nproject(base C)\nadd_library(base ../base.c)\ninstall(TARGETS base)");
    let files = [
        ("cmake/CMakeLists.txt", &*lists),
        ("base.c", "int base(void) { return 3; }"),
        ("COPYING", "Base."),
    ];
    let base = sandbox.library("base", &files);
    let digest = sha256(std::fs::read(&base["file://".len()..]).unwrap());
    sandbox.manifest(
        "base",
        "1",
        &format!(
            "[[artifact]]\nstage = 'source'\nurl = '{base}'\nsha256 = '{digest}'\nstrip = 1\ninto = 'base'
            [[build]]\nname = 'base'\ndir = 'base/cmake'\n[[layout]]\nlicenses = 'share/licenses'"
        ),
    );
    let four = sandbox.library(
        "four",
        &[("four.h", "#define FOUR 4"), ("LICENSES/MIT.txt", "Four.")],
    );
    sandbox.packages(&format!(
        "base = '1'\nfour = {{ url = '{four}' }}\n[settings]\nbuild-types = 'Release'"
    ));
    sandbox.ok("kitpin install --yes");
    let lists = "find_package(four REQUIRED)\nfind_library(BASE base REQUIRED)\nadd_library(own STATIC main.c)
        target_link_libraries(app four::four ${BASE})\ntarget_link_libraries(own four::four)
        kitpin_install_runtime(TARGETS app)\nkitpin_install_runtime(TARGETS own LICENSES own)";
    assert_eq!(
        sandbox.value_of(
            "base() + FOUR",
            "#include <four.h>\nint base(void);",
            lists,
            ""
        ),
        "7"
    );
    sandbox.ok(
        "kitpin run -- cmake --install build --prefix out && diff -r out/own out/share/licenses",
    );
    assert_eq!(
        listing(&sandbox.project.join("out/share/licenses")),
        ["base-1/base/COPYING", "four-1/four/LICENSES/MIT.txt"]
    );
    sandbox
        .ok("kitpin licenses --texts")
        .says("Base.")
        .says("Four.")
        .omits("ninja");
}
