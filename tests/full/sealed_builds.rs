//! Small source packages, really built: what a build sees, and what makes it run again.

use std::collections::BTreeSet;

use crate::support::archive::Tar;
use crate::support::{CHECKOUT, Sandbox};
use crate::{cached, real};

/// A project in the shared store, whose mirror has the real archives beside those that the test makes.
pub fn workshop() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.ok(&format!(
        "ln -s '{}'/* ../mirror",
        cached("mirror").display()
    ));
    sandbox.home = real().home;
    sandbox.enter("my prøject");
    sandbox
}

impl Sandbox {
    /// `keys` go at the top of the manifest, and `lists` after `cmake_minimum_required`.
    pub fn source_package(&self, name: &str, keys: &str, lists: &str, files: &[(&str, &str)]) {
        let mut tar = Tar::new().file(
            "CMakeLists.txt",
            format!("cmake_minimum_required(VERSION 3.25)\n{lists}\n"),
        );
        for (path, text) in files {
            tar = tar.file(path, text);
        }
        let artifact = self.artifact(&format!("{name}.tar"), &tar.done());
        self.manifest(
            name,
            "1",
            &format!("{keys}\n{artifact}stage = \"source\"\n[[build]]\nname = \"{name}\""),
        );
    }

    /// The packages that `kitpin install` would have to install.
    pub fn missing(&self, arguments: &str) -> String {
        let plan = self
            .ok(&format!("kitpin install {arguments} --dry-run --json"))
            .json();
        let packages = plan["packages"].as_array().unwrap().iter();
        let names: BTreeSet<&str> = packages
            .filter(|package| package["was-installed"] == false)
            .map(|package| package["name"].as_str().unwrap())
            .collect();
        Vec::from_iter(names).join(" ")
    }
}

/// The lines that install a library with its CMake package.
pub fn export(name: &str, dependencies: &[&str]) -> String {
    let finds: String = dependencies
        .iter()
        .map(|dependency| format!("find_dependency({dependency})\\n"))
        .collect();
    format!(
        "install(TARGETS {name} EXPORT targets)
        install(EXPORT targets DESTINATION lib/cmake/{name})
        file(WRITE ${{CMAKE_BINARY_DIR}}/{name}-config.cmake
          \"include(CMakeFindDependencyMacro)\\n{finds}include(\\\"\\${{CMAKE_CURRENT_LIST_DIR}}/targets.cmake\\\")\")
        install(FILES ${{CMAKE_BINARY_DIR}}/{name}-config.cmake DESTINATION lib/cmake/{name})"
    )
}

fn write_chain(sandbox: &Sandbox) {
    let base = "int base(void) {\n#ifdef NDEBUG\nreturn 1;\n#else\nreturn 2;\n#endif\n}\n";
    sandbox.source_package(
        "base",
        "device-code = false",
        &format!(
            "project(base C)\nadd_library(base base.c)\n{}",
            export("base", &[])
        ),
        &[("base.c", base)],
    );
    sandbox.source_package(
        "middle",
        "device-code = false\nneeds = { base = \"1\" }",
        &format!(
            "project(middle C)\nfind_package(base REQUIRED)\nadd_library(middle middle.c)\ntarget_link_libraries(middle base)\n{}",
            export("middle", &["base"])
        ),
        &[("middle.c", "int base(void);\nint middle(void) { return base() + 10; }\n")],
    );
    let top = "#include <hip/hip_runtime.h>\n__global__ void fill(int *out) { *out = FILL; }\n\
        extern \"C\" int middle();\nint top() { return middle() + 100; }\n";
    sandbox.source_package(
        "top",
        "needs = { middle = \"1\" }",
        &format!(
            "project(top CXX HIP)\nfind_package(hip REQUIRED)\nfind_package(middle REQUIRED)\nadd_library(top top.hip)
            target_link_libraries(top middle hip::host)\n{}",
            export("top", &["hip", "middle"])
        ),
        &[("top.hip", top)],
    );
}

#[test]
fn a_chain_of_three_links_into_a_program_and_is_rebuilt_only_above_a_change() {
    let sandbox = workshop();
    write_chain(&sandbox);
    sandbox.write(
        "kitpin.toml",
        "[packages]\nrocm = \"6.3\"\ncmake = \"4.4\"\nninja = \"1.13\"\ntop = \"1\"\n[settings]\ndevice-flags = \"-DFILL=7\"\n",
    );
    sandbox.ok("kitpin install --gpu gfx90a --yes");
    sandbox.lists("project(p CXX HIP)\nfind_package(top REQUIRED)\nadd_executable(app main.cpp)\ntarget_link_libraries(app top)");
    sandbox.write(
        "main.cpp",
        "#include <cstdio>\nint top();\nint main() { std::printf(\"%d\", top()); }\n",
    );
    sandbox.build("-DCMAKE_BUILD_TYPE=Debug");
    assert_eq!(sandbox.ok("env -i build/app").stdout, "112");
    assert_eq!(sandbox.gpus_in("build/app"), ["gfx90a"]);

    for configuration in ["RelWithDebInfo", "MinSizeRel", ""] {
        sandbox.build(&format!("-DCMAKE_BUILD_TYPE={configuration}"));
        assert_eq!(sandbox.ok("build/app").stdout, "111", "{configuration}");
    }

    assert_eq!(sandbox.missing("--gpu gfx1100"), "top");
    sandbox.ok("kitpin install --gpu gfx1100 --yes");
    sandbox.build("--fresh -DCMAKE_BUILD_TYPE=Debug");
    assert_eq!(sandbox.gpus_in("build/app"), ["gfx1100"]);
    assert_eq!(sandbox.missing("--gpu gfx90a"), "");

    sandbox.tool("unrelated", "1");
    assert_eq!(sandbox.missing("unrelated"), "unrelated");
    sandbox.ok("sed -i s/FILL=7/FILL=8/ kitpin.toml");
    assert_eq!(sandbox.missing(""), "top");
    sandbox.ok("sed -i s/FILL=8/FILL=7/ kitpin.toml");
    for (changed, rebuilt) in [
        ("top", "top"),
        ("middle", "middle top"),
        ("base", "base middle top"),
    ] {
        let manifest = format!("../manifests/{changed}/1.toml");
        let before = sandbox.read(&manifest);
        sandbox.write(
            &manifest,
            format!("{before}options = {{ VALUE = \"2\" }}\n"),
        );
        sandbox.ok("kitpin lock --update top middle base");
        assert_eq!(sandbox.missing(""), rebuilt);
        sandbox.write(&manifest, before);
    }
}

#[test]
fn a_build_sees_its_needs_and_protobuf_and_nothing_of_the_callers() {
    let mut sandbox = workshop();
    sandbox.tool("needed", "1");
    sandbox.tool("unneeded", "1");
    sandbox.script("../bin/callers-program", "true");
    sandbox.write("../other/lib/cmake/callers/callers-config.cmake", "");
    for name in [
        "FLAVOUR",
        "CFLAGS",
        "PKG_CONFIG_PATH",
        "CMAKE_GENERATOR_TOOLSET",
    ] {
        sandbox.set(name, "-DLEAKED");
    }
    sandbox.set("CMAKE_PREFIX_PATH", sandbox.root.join("other"));
    sandbox.source_package(
        "probe",
        "needs = { needed = \"1\" }",
        "project(probe CXX)
        execute_process(COMMAND ${CMAKE_COMMAND} -E environment OUTPUT_VARIABLE seen)
        string(REGEX MATCHALL \"LEAKED\" seen \"${seen}\")
        foreach(name callers-program needed unneeded)
          find_program(${name}_path ${name})
          if(${name}_path)
            list(APPEND seen ${name})
          endif()
        endforeach()
        find_path(system lib NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH NO_SYSTEM_ENVIRONMENT_PATH)
        list(APPEND seen ${system})
        find_package(callers QUIET)
        find_package(Protobuf REQUIRED)
        file(WRITE ${CMAKE_BINARY_DIR}/seen \"${seen} ${callers_FOUND} ${Protobuf_VERSION}\")
        install(FILES ${CMAKE_BINARY_DIR}/seen DESTINATION share)
        add_executable(probe probe.cpp)
        target_link_libraries(probe protobuf::libprotobuf)
        install(TARGETS probe)",
        &[("probe.cpp", "#include <google/protobuf/stubs/common.h>\nint main() { google::protobuf::ShutdownProtobufLibrary(); }\n")],
    );
    sandbox.ok("kitpin install probe unneeded protobuf@21.12 --yes");
    let prefix = sandbox.prefix("probe");
    assert_eq!(
        sandbox.read(prefix.join("share/seen")),
        "needed;/usr 0 3.21.12"
    );
    sandbox
        .ok(&format!("ldd '{}/bin/probe'", prefix.display()))
        .says("protobuf-21.12-");
    sandbox.ok("kitpin run probe");
    assert!(sandbox.missing("protobuf@31.1").contains("probe"));

    sandbox.source_package(
        "careless",
        "",
        "project(p NONE)\nfind_package(unneeded REQUIRED)",
        &[],
    );
    sandbox
        .refused("kitpin install careless --yes")
        .says("lists that under `needs`")
        .says("the whole log is");
}

#[test]
fn the_machines_c_compiler_finds_its_helpers_and_counts_by_version() {
    let sandbox = workshop();
    sandbox.script("../wrappers/cc", "exec helper-of-cc \"$@\"");
    let helper = |version: &str| {
        let script =
            format!("[ \"$1\" != --version ] || exec echo {version}\nexec /usr/bin/cc \"$@\"");
        sandbox.script("../wrappers/helper-of-cc", &script);
    };
    sandbox.source_package(
        "wrapped",
        "",
        "project(p C)\nadd_library(wrapped wrapped.c)\ninstall(TARGETS wrapped)",
        &[("wrapped.c", "int wrapped;\n")],
    );
    let install = format!(
        "PATH='{}/wrappers':$PATH kitpin install wrapped --yes",
        sandbox.root.display()
    );
    helper("1");
    sandbox.ok(&install).says("building wrapped");
    sandbox.ok(&install).omits("building wrapped");
    helper("2");
    sandbox.ok(&install).says("building wrapped");
}

#[test]
fn device_code_in_a_package_that_denies_having_any_is_refused() {
    let sandbox = workshop();
    let lists = "project(p CXX)\nadd_library(denier k.cpp)\ntarget_compile_options(denier PRIVATE -xhip --offload-arch=gfx908)\ninstall(TARGETS denier)";
    sandbox.source_package(
        "denier",
        "device-code = false",
        lists,
        &[("k.cpp", crate::KERNEL.replace("#error", "//").as_str())],
    );
    sandbox
        .refused("kitpin install rocm@6.3 denier --gpu gfx90a --yes")
        .says("`lib/libdenier.a` holds GPU code for gfx908")
        .says("device-code = true");

    let source =
        "__attribute__((section(\".hip_fatbin\"))) char code[] = \"a container of the future\";";
    let lists = "project(p C)\nadd_library(future k.c)\ninstall(TARGETS future)";
    sandbox.source_package("future", "device-code = false", lists, &[("k.c", source)]);
    sandbox
        .refused("kitpin install future --yes")
        .says("`lib/libfuture.a` holds GPU code that cannot be read");
}

#[test]
fn protobuf_is_not_rebuilt_for_other_gpus() {
    let sandbox = workshop();
    let prefix = |gpu: &str| {
        let plan = sandbox.ok(&format!("kitpin install rocm@6.3 protobuf@21.12 --from-source protobuf --gpu {gpu} --dry-run --json")).json();
        let packages = plan["packages"].as_array().unwrap();
        packages
            .iter()
            .find(|package| package["from-source"] == true)
            .unwrap()["prefix"]
            .clone()
    };
    assert_eq!(prefix("gfx90a"), prefix("gfx1100"));
    sandbox.write(
        "kitpin.toml",
        "[packages]\nprotobuf = \"21.12\"\n[settings]\nfrom-source = \"protobuf\"\n",
    );
    sandbox.ok("kitpin lock");
    assert!(sandbox.read("kitpin.lock").contains("\nschema = 3\n"));
}

#[test]
fn what_a_build_writes_of_its_own_folders_names_the_prefix() {
    let mut sandbox = workshop();
    sandbox.home = sandbox.root.join("store");
    sandbox.tool("needed", "1");
    sandbox.source_package(
        "header",
        "needs = { needed = \"1\" }",
        "project(p NONE)\nconfigure_file(where.in where.h)\nconfigure_file(built.in built.h)
        install(FILES ${CMAKE_BINARY_DIR}/where.h ${CMAKE_BINARY_DIR}/built.h DESTINATION include PERMISSIONS OWNER_READ)",
        &[("where.in", "@CMAKE_INSTALL_PREFIX@/share @KITPIN_NEEDED_PREFIX@"), ("built.in", "@CMAKE_SOURCE_DIR@")],
    );
    sandbox.source_package(
        "program",
        "",
        "project(p CXX)\nadd_executable(program main.cpp)\ninstall(TARGETS program)\ninstall(FILES data DESTINATION share)
        target_compile_definitions(program PRIVATE \"DATA=\\\"${CMAKE_INSTALL_PREFIX}/share\\\"\")",
        &[
            ("data", "found"),
            (
                "main.cpp",
                "#include <fstream>\n#include <iostream>\nconst char *volatile data = DATA;\n\
                int main() { std::cout << std::ifstream(std::string(data, sizeof DATA - 1) + \"/data\").rdbuf(); }\n",
            ),
        ],
    );
    sandbox.source_package(
        "caller",
        "needs = { needed = \"1\" }",
        "project(p C)\nadd_executable(caller main.c)\ninstall(TARGETS caller)
        target_compile_definitions(caller PRIVATE \"NEEDED=\\\"${KITPIN_NEEDED_PREFIX}/bin/needed\\\"\")",
        &[("main.c", "#include <unistd.h>\nint main(void) { return execl(NEEDED, NEEDED, NULL); }\n")],
    );
    let check = |sandbox: &Sandbox| {
        assert_eq!(sandbox.ok("kitpin run caller").stdout, "needed 1\n");
        let (header, needed) = (sandbox.prefix("header"), sandbox.prefix("needed"));
        assert_eq!(
            sandbox.read(header.join("include/where.h")).trim(),
            format!("{}/share {}", header.display(), needed.display())
        );
        assert_eq!(
            sandbox.read(header.join("include/built.h")).trim(),
            header.to_str().unwrap()
        );
        assert_eq!(
            sandbox.ok("kitpin verify && kitpin run program").stdout,
            "found"
        );
    };
    sandbox
        .ok("kitpin install header program caller --yes")
        .says("header 1 wrote the path of its temporary build folder into `include/built.h`;");
    check(&sandbox);

    // Text follows a store that has moved. A compiled path takes another build.
    sandbox.ok("mv ../store '../a store with a much longer name'");
    sandbox.home = sandbox.root.join("a store with a much longer name");
    sandbox
        .ok("kitpin install --offline")
        .says("building program")
        .omits("building header");
    check(&sandbox);
}

#[test]
fn a_build_that_names_a_need_in_a_shared_store_is_used_only_with_that_store() {
    let mut sandbox = workshop();
    sandbox.tool("needed", "1");
    sandbox.source_package(
        "header",
        "needs = { needed = \"1\" }",
        "project(p NONE)\nconfigure_file(where.in where.h)\ninstall(FILES ${CMAKE_BINARY_DIR}/where.h DESTINATION include)",
        &[("where.in", "@KITPIN_NEEDED_PREFIX@")],
    );
    sandbox.home = sandbox.root.join("site");
    sandbox.ok("kitpin install needed --yes");
    sandbox.home = sandbox.root.join("store");
    for (config, is_shared) in [("shared-stores = \"../site\"", true), ("", false)] {
        sandbox.write("../store/config.toml", config);
        sandbox.ok("kitpin install header --yes");
        let needed = sandbox.prefix("needed");
        assert_eq!(needed.starts_with(sandbox.root.join("site")), is_shared);
        let named = sandbox.read(sandbox.prefix("header").join("include/where.h"));
        assert_eq!(named.trim(), needed.to_str().unwrap());
    }
}

#[test]
fn independent_builds_run_at_once_and_share_the_cores() {
    let mut sandbox = workshop();
    sandbox.next_store("store");
    // Each waits until the other has started, and notes how Ninja was called. The other may have ended already.
    for (name, other) in [("left", "right"), ("right", "left")] {
        let prefixes = sandbox.home.join("prefixes").display().to_string();
        let script = format!(
            "tr '\\0' ' ' </proc/$PPID/cmdline >called
            for _ in $(seq 600); do ls {prefixes}/.{other}-*/.D/.0/called || ls -d {prefixes}/{other}-* && exit; sleep 0.1; done; exit 1"
        );
        let lists =
            "project(p NONE)\nadd_custom_target(meet ALL exec sh ${CMAKE_SOURCE_DIR}/meet VERBATIM)
            install(FILES ${CMAKE_BINARY_DIR}/called DESTINATION share)";
        sandbox.source_package(name, "", lists, &[("meet", &script)]);
    }
    sandbox
        .refused("CMAKE_BUILD_PARALLEL_LEVEL=many kitpin install left right --yes")
        .says("not a number of jobs");
    sandbox.ok("CMAKE_BUILD_PARALLEL_LEVEL=6 kitpin install left right --yes");
    for name in ["left", "right"] {
        let called = sandbox.read(sandbox.prefix(name).join("share/called"));
        assert!(called.contains("/.0 -j3 "), "{called}");
    }
}

#[test]
fn one_failure_stops_the_other_builds_and_is_the_one_reported() {
    let mut sandbox = workshop();
    sandbox.next_store("store");
    // It prints nothing for two minutes, and holds a lock meanwhile. The other one fails once this one runs.
    let held = sandbox.write("../held", "").display().to_string();
    sandbox.source_package(
        "endless",
        "",
        "project(p NONE)\nadd_custom_target(endless ALL sh ${CMAKE_SOURCE_DIR}/wait VERBATIM)\ninstall(FILES wait DESTINATION share)",
        &[("wait", &format!("exec 9<'{held}' && flock 9 && exec sleep 120"))],
    );
    sandbox.source_package(
        "failing",
        "",
        "project(p NONE)\nexecute_process(COMMAND sh ${CMAKE_SOURCE_DIR}/wait)\nmessage(FATAL_ERROR \"it broke\")",
        &[("wait", &format!("while flock -n 9 9<'{held}'; do sleep 0.1; done"))],
    );
    sandbox.source_package(
        "above",
        "needs = { failing = \"1\" }",
        "project(p NONE)",
        &[],
    );
    sandbox
        .refused("CMAKE_BUILD_PARALLEL_LEVEL=2 timeout 100 kitpin install endless above --yes")
        .says("cannot install `failing` 1")
        .says("it broke")
        .omits("building above");
    sandbox.ok("flock -w 30 ../held true");
}

#[test]
fn a_compiler_and_a_protoc_under_other_names_work_as_the_built_in_ones() {
    let sandbox = workshop();
    for (built_in, version, name) in [("rocm", "6.3.3", "sdk"), ("protobuf", "31.1", "wire")] {
        let manifest = sandbox.read(format!("{CHECKOUT}/manifests/{built_in}/{version}.toml"));
        let renamed = manifest.replacen(
            &format!("name = \"{built_in}\""),
            &format!("name = \"{name}\""),
            1,
        );
        sandbox.write(format!("../manifests/{name}/{version}.toml"), renamed);
    }
    sandbox.ok(&format!(
        "cp '{CHECKOUT}'/examples/hip-protobuf/*.* . && rm -f kitpin.* CMakeUserPresets.json"
    ));
    sandbox
        .refused("kitpin install sdk@6.3 --yes")
        .says("`sdk` needs GPU targets");
    sandbox.ok("kitpin install sdk@6.3 wire cmake ninja --gpu gfx1100 --yes");
    sandbox.build("");
    sandbox.ok("env -i build/saxpy && kitpin audit build");
    assert_eq!(sandbox.gpus_in("build/saxpy"), ["gfx1100"]);
    sandbox
        .ok("kitpin doctor")
        .says("a HIP program for gfx1100 compiles")
        .says("a protobuf program compiles");
}
