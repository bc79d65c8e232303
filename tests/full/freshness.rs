//! A build folder never goes on with another kit than the one asked for.

use crate::hip_kit;

const ONE_FILE: &str = "project(p C)\nadd_executable(app main.c)";

#[test]
fn a_pull_that_changes_the_kit_stops_the_build_and_any_other_edit_does_not() {
    let sandbox = hip_kit("");
    sandbox.lists(ONE_FILE);
    sandbox.write("main.c", "int main(void) { return 0; }\n");
    for (cmake, generator) in sandbox.cmakes().iter().zip(["Unix Makefiles", "Ninja"]) {
        let build = format!("{cmake} --build build");
        sandbox.ok(&format!("rm -rf build && {cmake} -B build -G '{generator}' --toolchain .kitpin/toolchain.cmake && {build}"));
        sandbox
            .ok(&format!("echo '# A remark' >>kitpin.toml && {build}"))
            .omits("Building")
            .omits("Linking")
            .omits("arning");
        sandbox
            .fails(&format!(
                "sed -i s/gfx90a/gfx908/ kitpin.toml && kitpin lock && {build}"
            ))
            .says("Run `kitpin install`, then build again");
        sandbox.fails(&build).says("`kitpin install`");
        sandbox.ok(&format!(
            "kitpin install && {build} && grep GPU_TARGETS:STRING=gfx908 build/CMakeCache.txt"
        ));
        sandbox.ok("kitpin install --gpu gfx90a");
    }
    // Another kit is no concern of this folder's, even before it is locked.
    let [_, cmake] = sandbox.cmakes();
    sandbox
        .ok(&format!("printf '[kits.other]\\ngpu-targets = \"gfx908\"\\n' >>kitpin.toml && {cmake} --build build"))
        .omits("Building");
}
