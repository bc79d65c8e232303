//! The example's HIP and protobuf program, built by Make and by Meson.

use crate::hip_kit;
use crate::support::{CHECKOUT, Sandbox};

const ROUND_TRIP: &str = "protobuf round trip: a = 2, 3 values";

fn with_example(mut sandbox: Sandbox) -> Sandbox {
    sandbox.ok(&format!(
        "cd '{CHECKOUT}/examples/hip-protobuf' && cp *.cpp *.h *.hip *.proto Makefile \"$OLDPWD\""
    ));
    sandbox.set("ROCM_PATH", "/nowhere");
    sandbox
}

#[test]
fn make_builds_with_the_exported_compilers() {
    let sandbox = with_example(hip_kit("protobuf@31.1"));
    sandbox.ok("kitpin env").omits("CXX");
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
    assert_eq!(exported(&sandbox, "quiet"), ["", "", ""]);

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
