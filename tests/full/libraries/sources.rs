//! Sources of unusual shapes.

use crate::sealed_builds::workshop;
use crate::support::listing;

#[test]
fn only_folders_with_the_whole_name_of_an_extra_are_left_out() {
    let sandbox = workshop();
    sandbox.packages("");
    let files = [
        "document/a.h",
        "sampler/b.h",
        "docs/c.h",
        "Tests/d.h",
        "test.h",
        "test_main.c",
    ];
    let url = sandbox.library("parts", &files.map(|file| (file, "")));
    sandbox.ok(&format!("kitpin install '{url}' --yes"));
    assert_eq!(
        listing(&sandbox.prefix("parts").join("include")),
        ["document/a.h", "sampler/b.h", "test.h"]
    );
}

#[test]
fn links_to_folders_that_fan_out_are_refused() {
    let sandbox = workshop();
    sandbox.packages("");
    let url = sandbox.library("fan", &[]);
    sandbox.ok(
        "mkdir -p ../top/f30 && cd ../top && touch f30/a.h && for level in $(seq 0 29); do
          mkdir f$level && ln -s ../f$((level + 1)) f$level/left && ln -s ../f$((level + 1)) f$level/right
        done && tar -czf ../mirror/fan-1.tar.gz -C .. top",
    );
    sandbox
        .refused(&format!("timeout 100 kitpin install '{url}' --yes"))
        .says("its links to folders lead to too many files");
}

#[test]
fn a_version_script_may_name_a_missing_symbol_as_with_gnu_ld() {
    let sandbox = workshop();
    sandbox.packages("[settings]\nbuild-types = ['Release']");
    let lists = "set(BUILD_SHARED_LIBS ON)
        file(WRITE ${CMAKE_BINARY_DIR}/symbols.map \"V1 { global: old; local: gone; };\")
        add_link_options(-Wl,--version-script,symbols.map)";
    let url = sandbox.c_library("old", lists, &[], "int old(void) { return 1; }\n");
    sandbox.ok(&format!(
        "kitpin install rocm@6.3 --gpu gfx90a '{url}' --yes"
    ));
    assert!(sandbox.prefix("old").join("lib/libold.so").exists());
}
