//! Real libraries, from Debian's copies of their sources. Four of those are upstream's own bytes, which the example names.

use crate::cached;
use crate::sealed_builds::workshop;
use crate::support::{CHECKOUT, Outcome, Sandbox};
use crate::windows::{TARGET, with_wine};

/// The example, with a mirror that has its archives under their digests, as a bundle does.
fn example() -> Sandbox {
    let sandbox = workshop();
    sandbox.serve_from("https://example.org/", "mirror");
    sandbox.ok(&format!(
        "cd '{CHECKOUT}/examples/libraries' && cp kitpin.toml CMakeLists.txt *.cpp *.h *.hip *.diff \"$OLDPWD\" && cd \"$OLDPWD/../mirror\" &&
        for name in cjson cxxopts osmpbf rocprim; do ln -s ${{name}}_* \"$(sha256sum ${{name}}_* | cut -c 1-64)\"; done"
    ));
    sandbox
}

/// Builds the project's libraries, and goes on in a second store that has no sources and takes them from the cache.
#[track_caller]
fn through_the_cache(mut sandbox: Sandbox, install: &str, builds: usize) -> Sandbox {
    sandbox.ok("mkdir ../cache");
    sandbox.set("KITPIN_BUILD_CACHE", "../cache");
    sandbox
        .ok(&format!("{install} && kitpin install --push"))
        .says(&format!("Pushed {builds} builds"))
        .omits("warning");

    sandbox.ok("rm ../mirror/*.orig.tar.*");
    sandbox.home = sandbox.root.join("second store");
    sandbox.ok("kitpin install --locked --yes && kitpin verify");
    assert!(!sandbox.has_built());
    sandbox
}

/// Builds the example in Debug and runs it. Returns what the build and the program printed.
#[track_caller]
fn build_and_run(sandbox: &Sandbox) -> [Outcome; 2] {
    let built = sandbox.build("-DCMAKE_BUILD_TYPE=Debug");
    built.omits("the störe");
    let ran = sandbox.ok("env -i build/ways --steps 1,2 && kitpin audit build");
    ran.says("{\"bytes\":6");
    assert_eq!(sandbox.gpus_in("build/ways"), ["gfx90a"]);
    [built, ran]
}

#[test]
fn the_example_links_four_and_a_second_store_takes_them_from_the_cache() {
    let sandbox = through_the_cache(example(), "kitpin install --yes", 4);
    build_and_run(&sandbox);
}

const WITH_EACH_BUILDER: &str = r#"#include <bzlib.h>
#include <cjson/cJSON.h>
#include <hip/hip_runtime.h>
#include <INIReader.h>
#include <cxxopts.hpp>
#include <numa.h>
__global__ void kernel(float *out) { out[threadIdx.x] = 1; }
int main() {
  INIReader settings("[a]\nb = 7", 9);
  printf("%.5s %s %ld %u %d", BZ2_bzlibVersion(), cJSON_Version(), settings.GetInteger("a", "b", 0),
         numa_bitmask_weight(numa_bitmask_setbit(numa_bitmask_alloc(8), 3)), cxxopts::version.major);
}
"#;

fn a_real_library_of_each_builder_links_into_one_program_with_a_kernel() {
    let sandbox = workshop();
    sandbox.serve_from("https://example.org/", "mirror");
    sandbox.packages(
        "rocm = '6.3'
        bzip2.url = 'https://example.org/bzip2_1.0.8.orig.tar.gz'
        cjson = { url = 'https://example.org/cjson_1.7.18.orig.tar.gz', options.ENABLE_CJSON_TEST = false }
        cxxopts = { url = 'https://example.org/cxxopts_3.2.1.orig.tar.gz', builder = 'headers' }
        inih = { url = 'https://example.org/libinih_59.orig.tar.gz', options.with_INIReader = true }
        numa.url = 'https://example.org/numactl_2.0.19.orig.tar.gz'
        [settings]\ngpu-targets = 'gfx90a'\nbuild-types = ['Release']",
    );
    sandbox.ok("kitpin install --yes").omits("warning");
    sandbox.write("all.hip", WITH_EACH_BUILDER);
    sandbox.lists(
        "project(p CXX HIP)\nforeach(name BZip2 cJSON cxxopts inih numa)\nfind_package(${name} REQUIRED)\nendforeach()
        add_executable(app all.hip)\ntarget_link_libraries(app BZip2::BZip2 cjson cxxopts::cxxopts inih::inih numa::numa)",
    );
    sandbox.build("");
    assert_eq!(sandbox.ok("env -i build/app").stdout, "1.0.8 1.7.18 7 1 3");
    assert_eq!(sandbox.gpus_in("build/app"), ["gfx90a"]);

    let version = sandbox.ok(".kitpin/_tools/bin/clang --version").stdout;
    for name in ["bzip2", "cjson", "inih", "numa"] {
        let audit = format!("kitpin audit --json \"$(kitpin path {name})\"/lib/*.a");
        let audit = sandbox.ok(&audit).json();
        let objects = audit["files"].as_array().unwrap();
        assert!(!objects.is_empty(), "{name}");
        for object in objects {
            assert_eq!(
                object["compilers"],
                serde_json::json!([version.lines().next()]),
                "{name}"
            );
        }
    }
}

/// Only `scripts/test --all` runs this module, because spdlog takes minutes to compile.
mod only_with_all {
    use super::{build_and_run, example, through_the_cache};

    /// Debian has packed these two anew. spdlog lacks its own copy of fmt, so it builds only with its need.
    const LOGGING: &str = "kitpin install --yes 'fmt=https://example.org/fmtlib_10.1.1+ds1.orig.tar.gz' -D FMT_TEST=OFF -D FMT_DOC=OFF &&
    kitpin install --yes 'https://example.org/spdlog_1.15.2+ds.orig.tar.xz' --needs fmt -D SPDLOG_FMT_EXTERNAL=ON -D SPDLOG_BUILD_EXAMPLE=OFF";

    #[test]
    fn spdlog_is_built_with_the_projects_fmt_and_links_beside_the_other_four() {
        let sandbox = through_the_cache(example(), LOGGING, 6);
        sandbox.write(
            "log.cpp",
            "#include <spdlog/spdlog.h>\nstatic int logged = (spdlog::info(\"{:#x}\", 255), 0);\n",
        );
        let lists = sandbox.read("CMakeLists.txt");
        sandbox.write(
        "CMakeLists.txt",
        lists + "find_package(spdlog REQUIRED)\ntarget_sources(ways PRIVATE log.cpp)\ntarget_link_libraries(ways PRIVATE spdlog::spdlog)",
    );

        let [built, ran] = build_and_run(&sandbox);
        built.says("debug/lib/libspdlogd.a");
        ran.says("[info] 0xff");
    }

    #[test]
    fn a_real_library_of_each_builder_links_into_one_program_with_a_kernel() {
        super::a_real_library_of_each_builder_links_into_one_program_with_a_kernel();
    }
}

#[test]
fn for_windows_they_carry_one_runtime() {
    let sandbox = with_wine(example());
    sandbox.ok(&format!(
        "sed -i -E '/^(protobuf|rocm|rocprim|gpu-targets) =/d; /packages.osmpbf/,/^$/d' kitpin.toml &&
        kitpin install --yes clang-cl@21 {TARGET} --msvc-runtime static --winsysroot '{}'",
        cached("winsysroot").display()
    ));
    sandbox.write(
        "main.c",
        "#include <cjson/cJSON.h>\n#include <stdio.h>\nint main(void) { puts(cJSON_PrintUnformatted(cJSON_Parse(\"[1, 2]\"))); }\n",
    );
    sandbox.lists(
        "project(p C CXX)\nfind_package(cJSON REQUIRED)\nfind_package(cxxopts REQUIRED)
        add_executable(app main.c)\ntarget_link_libraries(app cjson cxxopts::cxxopts)",
    );
    for build_type in ["Debug", "Release"] {
        sandbox.build(&format!("-DCMAKE_BUILD_TYPE={build_type}"));
        sandbox
            .ok("wine build/app.exe && kitpin audit build")
            .says("[1,2]");
    }
    assert_eq!(
        sandbox.runtimes_in("\"$(kitpin path cjson)\"/lib/cjson.lib"),
        ["libcmt"]
    );
}
