//! A build folder never goes on with another kit than the one asked for.

use crate::hip_kit;
use crate::sealed_builds::workshop;

const ONE_FILE: &str = "project(p C)\nadd_executable(app main.c)";

#[test]
fn the_folder_for_other_package_managers_changes_with_the_gpu_targets() {
    let sandbox = hip_kit("");
    let id = |gpu: &str| {
        sandbox
            .ok(&format!(
                "kitpin install --gpu {gpu} && kitpin run -- printenv KITPIN_CODE_ID"
            ))
            .stdout
    };
    let first = id("gfx90a");
    assert_ne!(id("gfx1100"), first);
    assert_eq!(id("gfx90a"), first);
}

#[test]
fn make_runs_a_custom_command_again_for_other_gpu_targets() {
    let sandbox = hip_kit("");
    sandbox.lists(
        "project(p NONE)
        add_custom_command(OUTPUT targets COMMAND rocm_agent_enumerator -name >targets)
        add_custom_target(kernels ALL DEPENDS targets)",
    );
    for (index, cmake) in sandbox.cmakes().iter().enumerate() {
        let cmake = cmake.replace("env -i", "env -i PATH=/usr/bin:/bin");
        sandbox.ok(&format!(
            "{cmake} -B build-{index} -G 'Unix Makefiles' --toolchain .kitpin/toolchain.cmake"
        ));
        for gpu in ["gfx1100", "gfx90a"] {
            sandbox.ok(&format!(
                "kitpin install --gpu {gpu} && {cmake} --build build-{index}"
            ));
            assert_eq!(sandbox.read(format!("build-{index}/targets")).trim(), gpu);
        }
    }
}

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
            .ok(&format!(
                "sed -i s/gfx90a/gfx908/ kitpin.toml && kitpin lock && ! {build}"
            ))
            .says("Run `kitpin install`, then build again");
        sandbox.ok(&format!("! {build}")).says("`kitpin install`");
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

#[test]
fn an_edited_patch_stops_the_build_even_after_it_has_been_renamed() {
    let sandbox = workshop();
    let url = sandbox.library("value", &[("value.h", "#define VALUE 1\n")]);
    let patch = |value: u32| {
        format!(
            "--- a/value.h\n+++ b/value.h\n@@ -1 +1 @@\n-#define VALUE 1\n+#define VALUE {value}\n"
        )
    };
    let name_patch = |file: &str| {
        sandbox.packages(&format!(
            "value = {{ url = '{url}', patches = ['{file}'] }}"
        ))
    };
    sandbox.lists("project(p NONE)");
    let oldest = crate::cached("cmake-3.25/bin/cmake").display().to_string();
    for is_oldest in [true, false] {
        sandbox.write("my fixes/first.diff", patch(2));
        name_patch("my fixes/first.diff");
        sandbox.ok("kitpin install --yes");
        let (cmake, generator) = if is_oldest {
            (oldest.clone(), "Unix Makefiles")
        } else {
            (
                sandbox
                    .prefix("cmake")
                    .join("bin/cmake")
                    .display()
                    .to_string(),
                "Ninja",
            )
        };
        let build = format!("'{cmake}' --build build");
        sandbox.ok(&format!("rm -rf build && '{cmake}' -B build -G '{generator}' --toolchain .kitpin/toolchain.cmake && {build}"));
        let stops = |words: &str| {
            sandbox.ok(&format!("! {build}")).says(words);
        };
        sandbox.write("my fixes/first.diff", patch(3));
        stops("Run `kitpin install`, then build again");
        sandbox.write("my fixes/first.diff", patch(2));
        sandbox.ok(&build);

        sandbox.ok("mv 'my fixes/first.diff' second.diff");
        // The lock has the text of the patch that is gone.
        sandbox.ok(&build);
        sandbox.ok(&build).omits("Configuring");
        sandbox.write("my fixes/first.diff", patch(3));
        stops("Run `kitpin install`, then build again");
        name_patch("second.diff");
        sandbox.ok(&build);
        sandbox.ok(&build).omits("Configuring");
        sandbox.write("second.diff", patch(3));
        stops("Run `kitpin install`, then build again");
    }
}

#[test]
fn a_build_folder_of_another_kit_or_of_none_stops_by_name() {
    let sandbox = hip_kit("");
    sandbox.settings("[kits.other]\ngpu-targets = \"gfx908\"");
    sandbox.ok("kitpin install --kit other");
    sandbox.lists("project(p NONE)");
    let oldest = crate::cached("cmake-3.25/bin/cmake").display().to_string();
    for cmake in [&oldest, "cmake"] {
        let run = |kit: &str, arguments: &str| format!("kitpin run {kit} -- {cmake} {arguments}");
        sandbox.ok(&format!(
            "rm -rf build* && {}",
            run("", "-B build -G Ninja")
        ));
        sandbox
            .fails(&run("--kit other", "-B build"))
            .says(".kitpin/other")
            .says("`cmake --fresh`");
        sandbox
            .fails(&run("", "--preset kitpin-other -B build"))
            .says(".kitpin/other");
        sandbox.ok(&run("", "-B build"));
        // One kit may lend its CMake to another's folder.
        sandbox.ok(&run("", "--preset kitpin-other"));
        sandbox.ok(&run("", "build-other"));
        sandbox.ok(&format!(
            "touch CMakeLists.txt && {}",
            run("--kit other", "--build build")
        ));

        let without_kit = format!("env -u CMAKE_TOOLCHAIN_FILE {cmake} -B build -G Ninja");
        sandbox.ok(&format!("rm -rf build && kitpin run -- {without_kit}"));
        sandbox.fails(&run("", "-B build")).says("without the kit");
        sandbox
            .fails(&run("", "--preset kitpin"))
            .says("without the kit");
        sandbox.ok(&run("", "--preset kitpin --fresh"));
    }
}

#[test]
fn an_added_package_does_not_leave_the_systems_copy_in_the_cache() {
    let sandbox = hip_kit("");
    sandbox.write("system/lib/libprotobuf.so", "");
    sandbox.lists("project(p C)\nfind_library(WIRE protobuf PATHS ${CMAKE_SOURCE_DIR}/system/lib)");
    sandbox.ok("kitpin run -- cmake -B build && kitpin install protobuf@31.1 --yes");
    sandbox
        .fails("kitpin run -- cmake build")
        .says("with WIRE=")
        .says("`cmake --fresh`");
}

#[test]
fn status_judges_a_build_folder_as_cmake_will_and_its_command_mends_it() {
    let sandbox = hip_kit("");
    sandbox.lists("project(p NONE)");
    let cmake = "kitpin run -- cmake";
    sandbox.ok(&format!(
        "\"$(kitpin path cmake)/bin/cmake\" -B build && \
         {cmake} --preset kitpin-debug && {cmake} -B 'out/my build' -G Ninja -DCMAKE_BUILD_TYPE=Release"
    ));
    let mend = |folder: &str, words: &str| {
        sandbox
            .ok("kitpin status")
            .says(&format!("!! build `{folder}`: {words}"));
        let status = sandbox.fails("kitpin status --check --json").json();
        sandbox.fails(&format!("{cmake} -B '{folder}'"));
        sandbox.ok(status["kits"][0]["next"].as_str().unwrap());
        sandbox
            .ok("kitpin status")
            .says(&format!("ok build `{folder}`: up to date"));
    };
    mend("build", "it was configured without the kit");

    sandbox
        .ok("kitpin install --gpu gfx1100 && kitpin status --check")
        .says("configures it again");
    sandbox.settings("host-compiler = 'system'");
    for folder in ["build", "build-debug", "out/my build"] {
        mend(folder, "it was configured for another compiler");
    }
    assert!(
        sandbox
            .read("out/my build/CMakeCache.txt")
            .contains("CMAKE_BUILD_TYPE:UNINITIALIZED=Release")
    );
    sandbox.ok("kitpin status --check && kitpin remove ninja");
    mend("build", "it was configured with `ninja-");
}
