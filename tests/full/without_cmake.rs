//! The example's HIP and protobuf program, built by Make and by Meson.

use std::collections::BTreeSet;

use crate::support::{CHECKOUT, Sandbox};
use crate::windows::windows_kit;
use crate::{hip_kit, real};

const ROUND_TRIP: &str = "protobuf round trip: a = 2, 3 values";

fn with_example(mut sandbox: Sandbox) -> Sandbox {
    sandbox.ok(&format!(
        "cd '{CHECKOUT}/examples/hip-protobuf' && cp *.cpp *.h *.hip *.proto Makefile meson.build \"$OLDPWD\""
    ));
    sandbox.set("ROCM_PATH", "/nowhere");
    sandbox
}

#[test]
fn make_builds_with_the_exported_compilers() {
    let sandbox = with_example(hip_kit("protobuf@31.1"));
    sandbox.ok("kitpin env").omits(" CXX");
    let lock = sandbox.read("kitpin.lock");
    sandbox.settings("export-compilers = true");
    assert_eq!(sandbox.read("kitpin.lock"), lock);
    sandbox
        .ok("eval \"$(kitpin env)\" && make && env -i ./saxpy && kitpin audit saxpy")
        .says(ROUND_TRIP);
    assert_eq!(sandbox.gpus_in("saxpy"), ["gfx90a"]);

    // CMake goes on with the real compiler.
    sandbox.lists("project(p CXX HIP)\nmessage(STATUS \"<${CMAKE_CXX_COMPILER}>\")");
    let real = sandbox.prefix("rocm").join("bin/clang++");
    sandbox.build("").says(&format!("<{}>", real.display()));
}

#[test]
fn a_kit_exports_only_the_compilers_that_it_has() {
    let mut sandbox = hip_kit("");
    sandbox.settings(
        "export-compilers = true\n[kits.own]\nhost-compiler = \"system\"\n[kits.quiet]\nexport-compilers = false",
    );
    let exported = |sandbox: &Sandbox, kit: &str| {
        let line = format!("kitpin install --kit {kit} >&2 && kitpin env --json --kit {kit}");
        let set = &sandbox.ok(&line).json()["set"];
        ["CC", "CXX", "HIPCXX"].map(|name| set[name].as_str().unwrap_or("").to_owned())
    };
    assert_eq!(
        exported(&sandbox, "default"),
        ["clang", "clang++", "hip-clang++"]
    );
    assert_eq!(exported(&sandbox, "own"), ["", "", "hip-clang++"]);
    assert_eq!(exported(&sandbox, "quiet"), ["", "", "hip-clang++"]);

    sandbox.ok("mkdir ../plain && cp kitpin.* ../plain");
    sandbox.enter("plain");
    let path = sandbox.project.join(".kitpin/_tools/bin/clang");
    assert_eq!(exported(&sandbox, "default")[0], path.to_str().unwrap());
}

#[test]
fn a_program_that_the_systems_compiler_links_with_pkg_config_starts() {
    let sandbox = crate::kit("protobuf@31.1");
    sandbox.write(
        "main.cpp",
        "#include <google/protobuf/empty.pb.h>\nint main() { return google::protobuf::Empty().ByteSizeLong(); }\n",
    );
    sandbox.write(
        "Makefile",
        "main: main.cpp\n\tg++ -std=c++17 main.cpp $(shell pkg-config --cflags --libs protobuf) -o main\n",
    );
    sandbox.ok("kitpin run -- make && env -i ./main");
    let flags = "kitpin run -- pkg-config --libs absl_base";
    sandbox.ok(flags).says("-rpath");
    sandbox.settings("[settings]\nrpath = \"none\"");
    sandbox.ok(flags).omits("-rpath");
    sandbox
        .ok("kitpin install ninja --yes && kitpin remove protobuf && test ! -e .kitpin/_pkgconfig");
}

#[test]
fn pkg_config_gives_the_same_libraries_from_fewer_requirements() {
    let sandbox = crate::kit("protobuf@31.1");
    let originals = "PKG_CONFIG_PATH=$(kitpin path protobuf)/lib/pkgconfig";
    let ask = |how: &str, question: &str| {
        let answer = sandbox.ok(&format!("{how} pkg-config {question}")).stdout;
        BTreeSet::from_iter(answer.split_whitespace().map(str::to_owned))
    };
    let requirements = "--print-requires protobuf";
    assert!(ask(originals, requirements).contains("absl_base"));
    assert!(!ask("kitpin run --", requirements).contains("absl_base"));
    let libraries = "--libs-only-l absl_statusor";
    assert!(ask(originals, libraries).contains("-labsl_base"));
    assert_eq!(ask("kitpin run --", libraries), ask(originals, libraries));
}

#[test]
fn meson_builds_with_the_machine_file_and_under_kitpin_run() {
    // Meson cannot read what pkg-config 1.8 makes of a letter beyond ASCII.
    let mut sandbox = real();
    sandbox.home = sandbox.root.join("own store");
    sandbox.enter("it's mine");
    sandbox.ok("kitpin install rocm@6.3 protobuf@31.1 ninja --gpu gfx90a --yes");
    let sandbox = with_example(sandbox);
    sandbox.give_machine("meson@1.9");
    let ninja = sandbox.prefix("ninja").join("bin").display().to_string();
    for command in [
        format!(
            "PATH='{ninja}':$PATH && meson setup build --native-file .kitpin/meson.ini && ninja -C build"
        ),
        "kitpin run -- meson setup build && kitpin run -- ninja -C build".to_owned(),
    ] {
        sandbox
            .ok(&format!("rm -rf build && {command} && env -i build/saxpy"))
            .says("clang 19")
            .says(ROUND_TRIP);
        assert_eq!(sandbox.gpus_in("build/saxpy"), ["gfx90a"]);
    }
}

#[test]
fn meson_cross_compiles_with_the_kits_runtime_and_tools() {
    let sandbox = windows_kit("--msvc-runtime static");
    sandbox.write("one.c", "int one(void) { return ONE; }\n");
    sandbox.write(
        "main.rc",
        "#include <WINDOWS.h>\n7 RCDATA { VS_VERSION_INFO }\n",
    );
    sandbox.write(
        "main.c",
        "#include <WINDOWS.h>\nint one(void);\nint main(void) { return one() - (FindResourceA(0, \"#7\", \"#10\") != 0); }\n",
    );
    sandbox.write(
        "own/one.pc",
        "Name: one\nDescription: one\nVersion: 1\nCflags: -DONE=1\n",
    );
    sandbox.write(
        "meson.build",
        "project('p', 'c')
assert(not dependency('zlib', method: 'pkg-config', required: false).found())
one = static_library('one', 'one.c', dependencies: dependency('one'))
executable('main', 'main.c', import('windows').compile_resources('main.rc'), link_with: one)\n",
    );
    sandbox.give_machine("meson@1.9");
    // A user's own linker flags take nothing away from the kit's.
    sandbox.ok(&format!(
        "kitpin run -- meson setup build --cross-file .kitpin/meson.ini -Dc_link_args=/opt:ref \"-Dpkg_config_path=$PWD/own\" &&
        '{}/bin/ninja' -C build && wine build/main.exe",
        sandbox.prefix("ninja").display()
    ));
    assert_eq!(sandbox.runtimes_in("build/main.exe.p/*.obj"), ["libcmtd"]);
}
