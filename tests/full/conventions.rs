//! Presets, editors, bootstrap, other toolchain files, shells.

use crate::support::{CHECKOUT, Sandbox, archive::Tar, property_runner};
use crate::{BOTH_WAYS, cached, hip_kit, kit, real};

#[test]
fn the_preset_configures_and_clangd_understands_the_sources() {
    let sandbox = hip_kit("");
    sandbox.write(
        "CMakePresets.json",
        r#"{"version": 3, "configurePresets": [{"name": "theirs", "binaryDir": "theirs"}]}"#,
    );
    sandbox.lists(BOTH_WAYS);
    let cmake = format!("env -i {}", cached("cmake-3.25/bin/cmake").display());
    sandbox
        .ok(&format!(
            "{cmake} --list-presets && {cmake} --preset kitpin"
        ))
        .says("\"kitpin\"")
        .says("\"theirs\"");
    for source in ["kernel.hip", "kernel.cpp"] {
        sandbox
            .ok(&format!(
                "kitpin run -- clangd --check={source} --check-lines=5 --tweaks="
            ))
            .says("Compile command from CDB")
            .says("0 errors");
    }
}

#[test]
fn debug_and_release_presets_build_and_test_and_clangd_follows_the_last() {
    let sandbox = hip_kit("");
    sandbox.lists(
        "project(p C)\nadd_executable(app app.c)\nenable_testing()\nadd_test(NAME app COMMAND app)",
    );
    sandbox.write(
        "app.c",
        "#include <stdio.h>\nint main() {\n#ifdef NDEBUG\nputs(\"release\");\n#else\nputs(\"debug\");\n#endif\n}",
    );
    let clangd = "kitpin run -- clangd --check=app.c --tweaks=";
    for (kind, flag) in [("debug", " -g "), ("release", " -DNDEBUG ")] {
        let preset = format!("--preset kitpin-{kind}");
        sandbox
            .ok(&format!(
                "eval \"$(kitpin env)\"; cmake {preset} && cmake --build {preset} && ctest {preset}"
            ))
            .says("100% tests passed");
        assert_eq!(sandbox.ok(&format!("build-{kind}/app")).stdout.trim(), kind);
        sandbox
            .ok(clangd)
            .says("Compile command from CDB")
            .says(flag);
    }

    // A build in `build` takes the link's place, also without a preset.
    let release = sandbox.read("build-release/compile_commands.json");
    sandbox.build("-DCMAKE_C_FLAGS=-DIN_BUILD");
    sandbox.ok("kitpin run -- cmake --preset kitpin-debug");
    sandbox.ok(clangd).says("-DIN_BUILD");
    assert_eq!(sandbox.read("build-release/compile_commands.json"), release);
}

#[test]
fn a_users_own_link_for_clangd_stays() {
    let sandbox = crate::kit("cmake@4.4 ninja");
    sandbox.lists("project(p NONE)");
    let configure =
        "kitpin run -- cmake --preset kitpin-debug >&2 && readlink build/compile_commands.json";
    let theirs = "../build-release/compile_commands.json";
    for before in ["mkdir build", &format!("rm -r build && {configure} >&2")] {
        sandbox.ok(&format!(
            "{before} && ln -sf {theirs} build/compile_commands.json"
        ));
        assert_eq!(sandbox.ok(configure).stdout.trim(), theirs);
    }
}

#[test]
fn bootstrap_installs_first_chains_another_toolchain_and_ccache_works() {
    let mut sandbox = real();
    sandbox.write(
        "kitpin.toml",
        "[packages]\nrocm = \"6.3\"\n[settings]\ngpu-targets = \"gfx90a\"\nchain-toolchain = \"deps/conan.cmake\"\n",
    );
    sandbox.write(
        "deps/conan.cmake",
        "set(CMAKE_CXX_COMPILER g++)\nlist(PREPEND CMAKE_PREFIX_PATH \"${CMAKE_CURRENT_LIST_DIR}\")",
    );
    sandbox.write("deps/DepConfig.cmake", "");
    sandbox.write("../vcpkg.cmake", "set(FROM_VCPKG yes)");
    sandbox.lists(&format!(
        "include(bootstrap.cmake)\n{BOTH_WAYS}\nfind_package(Dep REQUIRED)\nmessage(STATUS \"vcpkg ${{FROM_VCPKG}}\")"
    ));
    sandbox.set(
        "PATH",
        format!(
            "{}:{}",
            sandbox.env["PATH"],
            cached("cmake-3.25/bin").display()
        ),
    );
    sandbox
        .fails("kitpin bootstrap && cmake -B build")
        .says("no lock");
    sandbox.give_machine("ccache");
    let launchers = "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_HIP_COMPILER_LAUNCHER=ccache";
    sandbox
        .ok(&format!(
            "kitpin lock && cmake -B build --toolchain \"$PWD/../vcpkg.cmake\" {launchers} && cmake --build build"
        ))
        .says("vcpkg yes");
    assert_eq!(sandbox.gpus_in("build/device"), ["gfx90a"]);
    sandbox
        .ok("cmake --build build --clean-first >&2 && ccache --print-stats")
        .says("local_storage_hit 2");
}

#[test]
fn any_value_stays_text_in_cmake_and_in_every_shell() {
    let shells = [
        ("dash -c", r#"eval "$(kitpin env --shell sh)""#.to_owned()),
        ("bash -c", r#"eval "$(kitpin env --shell bash)""#.into()),
        ("zsh -fc", r#"eval "$(kitpin env --shell zsh)""#.into()),
        ("fish -c", "kitpin env --shell fish | source".into()),
        (
            &format!("{} -NoProfile -Command", cached("tools/bin/pwsh").display()),
            "kitpin env --shell powershell | Invoke-Expression".into(),
        ),
    ]
    .map(|(shell, activate)| {
        format!("{shell} '{activate}; {activate}; /usr/bin/printenv -0 WORD PATH'")
    });
    let words = r#"(["$;\\'`%!@#&|<>(){}*?~ é’\n\r]|\$\{HOME\}|\$ENV\{HOME\}|\$\(id\)|a){1,12}"#;
    let outcome = property_runner(12).run(&words, |value| {
        let mut sandbox = Sandbox::new();
        sandbox.home = sandbox.root.join("a b$c'd`e é’");
        sandbox.set("LANG", "C.UTF-8");
        sandbox.set("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1");
        let layout = format!("[[layout]]\nenv = {{ WORD = {0} }}\ncmake = {{ WORD = {0} }}", serde_json::json!(value));
        sandbox.manifest("demo", "1", &(sandbox.artifact("a.tar", &Tar::new().file("bin/a", "a").done()) + &layout));
        sandbox.ok("kitpin install demo --yes");
        for shell in &shells {
            let shown = sandbox.ok(shell).stdout;
            let (word, path) = shown.split_once('\0').unwrap();
            let bin = format!("{}/bin:", sandbox.prefix("demo").display());
            assert!(
                word == value
                    && path.starts_with(&bin)
                    && path.matches(&bin).count() == 1
                    && path.contains(":/usr/bin"),
                "{shell}: {shown:?}"
            );
        }
        sandbox.lists("project(p NONE)\nfile(WRITE ${CMAKE_BINARY_DIR}/word \"${WORD}|${CMAKE_PREFIX_PATH}\")");
        sandbox
            .ok(&format!("{} -B build --toolchain .kitpin/toolchain.cmake", cached("cmake-3.25/bin/cmake").display()));
        assert_eq!(sandbox.read("build/word"), format!("{value}|{}", sandbox.prefix("demo").display()));
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn the_example_with_a_manifest_of_its_own_builds() {
    let sandbox = real();
    sandbox.ok(&format!(
        "cd '{CHECKOUT}/examples/own-manifest' && cp -r kitpin.toml CMakeLists.txt main.c manifests \"$OLDPWD\""
    ));
    sandbox
        .ok("kitpin manifest check manifests && kitpin install --yes")
        .says("zstd 1.5.7 is not from the built-in catalog");
    sandbox.build("");
    assert_eq!(sandbox.ok("build/version").stdout, "zstd 1.5.7\n");
}

#[test]
fn the_catalog_keeps_its_promises_on_the_real_archives() {
    let report = real()
        .ok("KITPIN_MANIFESTS= kitpin manifest check --json")
        .json();
    let unpacked = |file: &str| {
        report["manifests"]
            .as_array()
            .unwrap()
            .iter()
            .find(|manifest| manifest["file"] == format!("manifests/{file}.toml"))
            .unwrap()["unpacked"]
            .clone()
    };
    assert_eq!(
        ["rocm/6.3.3", "glibc/2.28", "clang-cl/21.1.8"].map(unpacked),
        [2, 1, 1]
    );
}

#[test]
fn conans_presets_are_listed_beside_kitpins() {
    let mut sandbox = kit("cmake ninja");
    sandbox.set("CONAN_HOME", sandbox.root.join("conan"));
    sandbox.lists("project(p NONE)");
    sandbox.write("conanfile.txt", "[generators]\nCMakeToolchain\n");
    let conan = cached("tools/bin/conan").display().to_string();
    sandbox.ok(&format!(
        "{conan} profile detect && {conan} install . --no-remote -of out && kitpin install"
    ));
    sandbox
        .ok("kitpin run -- cmake --list-presets")
        .says("\"kitpin\"")
        .says("\"conan-release\"");
}
