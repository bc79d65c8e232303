//! The toolchain file and activation, with the compact ROCm.

use crate::support::CHECKOUT;
use crate::{BOTH_WAYS, cached, hip_kit, kit, matrix, real};

#[test]
fn the_main_job() {
    let mut sandbox = real();
    sandbox.home = sandbox.root.join("fresh store");
    sandbox.env.remove("KITPIN_NO_SYNC");
    sandbox
        .ok(&format!("cd '{CHECKOUT}/examples/hip-protobuf' && cp CMakeLists.txt *.proto *.h *.hip *.cpp \"$OLDPWD\""));
    sandbox
        .ok("kitpin install rocm@6.3 protobuf@31.1 cmake ninja --gpu gfx90a,gfx1100 --yes")
        .omits("warning")
        .omits("note");
    sandbox
        .ok("kitpin run -- cmake -S . -B build -G Ninja")
        .omits("Warning");
    sandbox
        .ok("kitpin run -- cmake --build build")
        .omits("warning");
    assert_eq!(sandbox.gpus_in("build/saxpy"), ["gfx1100", "gfx90a"]);
    sandbox
        .ok("env -i build/saxpy")
        .says("protobuf round trip: a = 2, 3 values");
    sandbox
        .ok("kitpin run -- ctest --test-dir build")
        .says("100% tests passed")
        .says("kitpin-audit");
    sandbox
        .ok("kitpin verify && kitpin doctor")
        .says("a HIP program for gfx90a, gfx1100 compiles and links")
        .says("a protobuf program compiles and links")
        .omits("dangling");

    // A store that CI restores to another path.
    sandbox.ok("mv '../fresh store' ../restored");
    sandbox.home = sandbox.root.join("restored");
    sandbox.ok("kitpin install --offline --mirror /nowhere && kitpin verify");
    sandbox.fails("grep -rl -e 'fresh store' -e _h_env_placehold ../restored/prefixes");
    sandbox.build("--fresh");
    sandbox.ok("build/saxpy");
}

#[test]
fn both_ways_work_with_every_cmake_and_generator_in_an_empty_environment() {
    let sandbox = hip_kit("--gpu gfx1100");
    sandbox.lists(BOTH_WAYS);
    let oldest_and_newest = [
        ("3.25", "Unix Makefiles", ""),
        ("4.4", "Ninja Multi-Config", "Debug/"),
    ];
    for (release, generator, folder) in matrix(oldest_and_newest, [("3", "Ninja", "")]) {
        let root = match release {
            "3.25" => cached("cmake-3.25"),
            _ => kit(&format!("cmake@{release}")).prefix("cmake"),
        };
        let cmake = format!("env -i '{}/bin/cmake'", root.display());
        sandbox.ok(&format!("rm -rf 'b ü' && {cmake} -B 'b ü' -G '{generator}' --toolchain .kitpin/toolchain.cmake && {cmake} --build 'b ü'")).omits("arning");
        for program in ["language", "device"].map(|name| format!("b ü/{folder}{name}")) {
            assert_eq!(
                sandbox.gpus_in(&program),
                ["gfx1100", "gfx90a"],
                "{generator}"
            );
            sandbox.ok(&format!("env -i '{program}'")).says("started");
        }
    }
}

#[test]
fn an_ordinary_project_keeps_its_own_ways() {
    let sandbox = hip_kit("");
    sandbox.write("own/lib/cmake/Own/OwnConfig.cmake", "");
    sandbox.write(
        "library.hip",
        "#include <hip/hip_runtime.h>\n__global__ void k() {}\nint library() { return 0; }\n",
    );
    let main = "#include <omp.h>\n#include <openssl/crypto.h>\n#include <zlib.h>\nint library();\n\
        int main() { return library() + OWN + !zlibVersion() + !OpenSSL_version_num() + !omp_get_max_threads(); }\n";
    sandbox.write("main.cpp", main);
    sandbox.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.5)
project(p C CXX)
include(CheckLanguage)
check_language(HIP)
enable_language(HIP)
find_package(Own REQUIRED)
find_package(ZLIB REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(OpenMP REQUIRED)
find_package(CURL QUIET)
find_package(zstd QUIET)
message(STATUS \"found: ${ZLIB_LIBRARIES} ${ZLIB_INCLUDE_DIRS} ${OPENSSL_CRYPTO_LIBRARY} ${CURL_LIBRARY} ${zstd_DIR}.\")
try_compile(works ${CMAKE_BINARY_DIR}/try ${CMAKE_SOURCE_DIR}/kernel.hip)
message(STATUS \"try_compile: ${works}\")
add_library(library SHARED library.hip)
add_executable(main main.cpp)
target_link_libraries(main library ZLIB::ZLIB OpenSSL::Crypto OpenMP::OpenMP_CXX)
add_executable(alone kernel.hip)
install(TARGETS alone)",
    );
    sandbox.write("kernel.hip", crate::KERNEL);
    let log = sandbox.build("-DCMAKE_PREFIX_PATH=\"$PWD/own\" -DCMAKE_CXX_FLAGS=-DOWN=0");
    assert!(
        !log.says("try_compile: TRUE")
            .stdout
            .lines()
            .find(|line| line.contains("found:"))
            .unwrap()
            .contains("prefixes")
    );
    assert_eq!(sandbox.gpus_in("build/liblibrary.so"), ["gfx90a"]);
    sandbox.ok(
        "build/main && kitpin run -- cmake --install build --prefix out && env -i out/bin/alone",
    );
    sandbox.build("-DCMAKE_INSTALL_RPATH=/their/own");
    sandbox
        .ok("kitpin run -- cmake --install build --prefix other && readelf -d other/bin/alone")
        .says("[/their/own]");
}

#[test]
fn modules_are_scanned_where_the_kit_has_a_scanner() {
    let sandbox = hip_kit("");
    sandbox.lists(&format!(
        "{}\nproject(p CXX)\nadd_executable(app main.cpp)\ntarget_sources(app PRIVATE FILE_SET CXX_MODULES FILES zero.cppm)",
        crate::SCANNED
    ));
    sandbox.write(
        "zero.cppm",
        "export module zero;\nexport int zero() { return 0; }\n",
    );
    sandbox.write("main.cpp", "import zero;\nint main() { return zero(); }\n");
    sandbox.build("");
    sandbox.ok("build/app");
}

#[test]
fn a_wrong_environment_and_hardening_flags_change_nothing() {
    let mut sandbox = hip_kit("protobuf@31.1");
    sandbox.lists(&format!(
        "{BOTH_WAYS}\nfind_package(Protobuf REQUIRED)\nmessage(STATUS \"protoc: ${{Protobuf_PROTOC_EXECUTABLE}}\")"
    ));
    sandbox.write("kernel.cpp", format!("{}#include <array>\n__global__ void indexes(std::array<int, 2> a, int *b) {{ *b = a[*b]; printf(\"%d\", *b); }}\n", crate::KERNEL));
    for name in ["clang", "clang++", "protoc", "hipcc", "hipconfig", "ld.lld"] {
        sandbox.script(format!("../bin/{name}"), "exit 1");
    }
    sandbox.write(
        "../other/lib/cmake/hip/hip-config.cmake",
        "message(FATAL_ERROR wrong)",
    );
    for name in [
        "ROCM_PATH",
        "HIP_PATH",
        "CMAKE_PREFIX_PATH",
        "HIP_DEVICE_LIB_PATH",
    ] {
        sandbox.set(name, sandbox.root.join("other"));
    }
    let hardening = "-O2 -flto=auto -ffat-lto-objects -Wall -Werror=format-security -Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=3 -Wp,-D_GLIBCXX_ASSERTIONS \
        -specs=/usr/lib/rpm/hardened-cc1 -fstack-protector-strong -m64 -march=x86-64 -fstack-clash-protection -fcf-protection -mtls-dialect=gnu2";
    for (name, value) in [
        ("HIP_PLATFORM", "nvidia"),
        ("HIPCXX", "hipcc"),
        ("CXX", "g++"),
        ("CFLAGS", hardening),
        ("CXXFLAGS", hardening),
        ("HIPFLAGS", hardening),
    ] {
        sandbox.set(name, value);
    }
    sandbox.set("LDFLAGS", "-Wl,-z,relro -specs=/usr/lib/rpm/hardened-ld");
    let cmake = format!("'{}/bin/cmake'", sandbox.prefix("cmake").display());
    let log = sandbox.ok(&format!(
        "{cmake} -B build -G Ninja --toolchain .kitpin/toolchain.cmake && {cmake} build && {cmake} --build build -v"
    ));
    log.says(&format!("protoc: {}", sandbox.prefix("protobuf").display()))
        .says("-Xarch_host -fcf-protection")
        .omits("-Xarch_host --start")
        .omits("warning");
    assert_eq!(
        [
            sandbox.gpus_in("build/language"),
            sandbox.gpus_in("build/device")
        ],
        [["gfx90a"]; 2]
    );
}

#[test]
fn other_hip_headers_on_the_compilers_search_path_are_not_read() {
    let mut sandbox = hip_kit("");
    sandbox.write("../other/hip/hip_runtime.h", "#error another HIP\n");
    sandbox.set("CPLUS_INCLUDE_PATH", sandbox.root.join("other"));
    sandbox.lists(BOTH_WAYS);
    sandbox.build("");
    sandbox.ok("build/language && build/device");
}

#[test]
fn a_foreign_compiler_or_an_old_cmake_stops_the_configure() {
    let sandbox = hip_kit("");
    sandbox.lists("project(p CXX)");
    sandbox
        .fails("kitpin run -- cmake -B build -DCMAKE_CXX_COMPILER=g++")
        .says("CMAKE_CXX_COMPILER is g++")
        .says("host-compiler = \"system\"");
    sandbox.build("--fresh -DCMAKE_CXX_COMPILER=\"$(kitpin path rocm)/llvm/bin/clang++\" -DCMAKE_C_COMPILER=clang");
    sandbox.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nproject(p CXX)",
    );
    let old = sandbox.fails(&format!(
        "{} -B old --toolchain .kitpin/toolchain.cmake",
        cached("cmake-3.22/bin/cmake").display()
    ));
    old.says("needs CMake 3.25 or later")
        .says("`kitpin install cmake`");
}

#[test]
fn changes_reach_an_existing_build_folder() {
    let sandbox = hip_kit("");
    sandbox.lists(BOTH_WAYS);
    let built = || {
        [
            sandbox.gpus_in("build/language"),
            sandbox.gpus_in("build/device"),
        ]
    };
    sandbox.build("");
    sandbox.ok("kitpin install --gpu gfx90a:xnack+ && kitpin run -- cmake --build build");
    assert_eq!(built(), [["gfx90a:xnack+"]; 2]);
    sandbox.build("-DAMDGPU_TARGETS=gfx1030");
    sandbox.ok("touch CMakeLists.txt && kitpin run -- cmake --build build");
    assert_eq!(built(), [["gfx1030"]; 2]);
    sandbox
        .ok("kitpin run -- cmake build -DCMAKE_HIP_ARCHITECTURES=gfx908 && grep GPU_TARGETS:S build/CMakeCache.txt")
        .says("AMDGPU_TARGETS:STRING=gfx908 GPU_TARGETS:STRING=gfx908");
    sandbox
        .fails("kitpin run -- cmake -B two -DGPU_TARGETS=gfx908 -DCMAKE_HIP_ARCHITECTURES=gfx1100")
        .says("is gfx1100, but GPU_TARGETS is gfx908");
    sandbox
        .fails("kitpin run -- cmake -B native -DCMAKE_HIP_ARCHITECTURES=native")
        .says("`native`");

    sandbox.ok("kitpin install protobuf@31.1 --yes && kitpin run -- cmake build");
    sandbox
        .fails("kitpin install protobuf@33.5 --yes && kitpin run -- cmake --build build")
        .says("cmake --fresh");
    sandbox.ok("kitpin run -- cmake -B build -G Ninja --fresh");
}

#[test]
fn device_flags_reach_both_ways_and_a_nested_build_gets_the_kit() {
    let sandbox = hip_kit("");
    sandbox.settings("device-flags = [\"-mllvm -amdgpu-early-inline-all=true\", \"-mllvm\", \"-amdgpu-function-calls=false\", '-DWORD=\"$<a>\"']");
    sandbox.lists(BOTH_WAYS);
    sandbox.write(
        "kernel.hip",
        format!("{}static_assert(sizeof(WORD) == 5);", crate::KERNEL),
    );
    sandbox.write("outer/CMakeLists.txt", "cmake_minimum_required(VERSION 3.25)\nproject(o NONE)\ninclude(ExternalProject)\nExternalProject_Add(inner SOURCE_DIR \"${CMAKE_SOURCE_DIR}/..\" BINARY_DIR inner INSTALL_COMMAND \"\")");
    let cmake = format!("env -i '{}/bin/cmake'", sandbox.prefix("cmake").display());
    sandbox.ok(&format!(
        "{cmake} -S outer -B build -G Ninja --toolchain \"$(kitpin path)\" && {cmake} --build build"
    ));
    assert_eq!(sandbox.gpus_in("build/inner/device"), ["gfx90a"]);
    assert_eq!(
        sandbox
            .read("build/inner/build.ninja")
            .matches("-mllvm -amdgpu-early-inline-all=true -mllvm -amdgpu-function-calls=false")
            .count(),
        2
    );
}

#[test]
fn hipcc_serves_makefiles_and_findhip() {
    let sandbox = hip_kit("--gpu gfx1100");
    sandbox.lists("project(p CXX)\nfind_package(HIP MODULE REQUIRED)\nset_source_files_properties(kernel.cpp PROPERTIES HIP_SOURCE_PROPERTY_FORMAT 1)\nhip_add_executable(old kernel.cpp)");
    sandbox.write("plain.c", "int class;\n");
    sandbox.write("Makefile", "made: kernel.o\n\t\"$$ROCM_PATH/bin/hipcc\" kernel.o -x c plain.c -lm -o $@\nkernel.o: kernel.cpp\n\thipcc -Werror -fcf-protection -specs=/hardened -c $< -o $@\n");
    sandbox
        .ok("kitpin run -- make && env -i ./made && kitpin run -- hipcc --offload-arch=gfx908 kernel.cpp -o own")
        .omits("warning");
    assert_eq!(
        [sandbox.gpus_in("made"), sandbox.gpus_in("own")].concat(),
        ["gfx1100", "gfx90a", "gfx908"]
    );
    sandbox
        .ok("kitpin run -- sh -c 'hipconfig --platform -n --version -n && hipcc --version && env'")
        .says("amd 6.3.")
        .says("clang version 19")
        .omits("LD_LIBRARY_PATH");
    sandbox
        .fails("\"$(kitpin path rocm)/bin/hipcc\" -c kernel.cpp")
        .says("no default");
    // The programs of the kit's own dependencies must not hide the host's.
    let environment = sandbox.ok("kitpin env --json").json();
    let folders = environment["prepend"]["PATH"].as_array().unwrap();
    assert!(folders.len() >= 3);
    for folder in folders {
        for program in ["curl", "zstd", "openssl"] {
            let path = std::path::Path::new(folder.as_str().unwrap()).join(program);
            assert!(!path.exists(), "{} is on PATH", path.display());
        }
    }

    let cmake = format!("'{}/bin/cmake'", sandbox.prefix("cmake").display());
    sandbox.ok(&format!(
        "{cmake} -B build -G Ninja --toolchain .kitpin/toolchain.cmake && {cmake} --build build && build/old"
    ));
    assert_eq!(sandbox.gpus_in("build/old"), ["gfx1100", "gfx90a"]);
}

#[test]
fn other_build_systems_get_the_same_prefix_and_targets() {
    let sandbox = hip_kit("--gpu gfx1100");
    let (set, rocm) = (
        sandbox.ok("kitpin env --json").json()["set"].clone(),
        sandbox.prefix("rocm").display().to_string(),
    );
    assert_eq!(
        [
            &set["TF_ROCM_AMDGPU_TARGETS"],
            &set["PYTORCH_ROCM_ARCH"],
            &set["TF_NEED_ROCM"]
        ],
        ["gfx90a,gfx1100", "gfx90a;gfx1100", "1"]
    );
    assert_eq!(
        [&set["ROCM_PATH"], &set["ROCM_HOME"], &set["HIP_PATH"]],
        [rocm.as_str(); 3]
    );
    let bazelrc = sandbox.read(".kitpin/bazelrc");
    assert!(
        bazelrc.contains(&format!("build --repo_env=ROCM_PATH=\"{rocm}\"\n"))
            && bazelrc.contains("=TF_ROCM_AMDGPU_TARGETS=gfx90a,gfx1100\n")
    );
}

#[test]
fn what_the_kit_lacks_names_the_command_that_adds_it() {
    let sandbox = hip_kit("");
    sandbox.write("../other/lib/cmake/hipcub/hipcub-config.cmake", "");
    sandbox.lists("project(p CXX HIP)\nfind_package(hipcub 3 REQUIRED HINTS ../other)\nadd_executable(sum sum.hip)\ntarget_link_libraries(sum hip::hipcub)\nfind_package(rocBLAS)");
    sandbox.write("sum.hip", "#include <hipcub/block/block_reduce.hpp>\n__global__ void k(int *a) { *a = hipcub::BlockReduce<int, 64>().Sum(*a); }\nint main() {}\n");
    sandbox.write(
        "bug.cpp",
        "int main(int count, char **) { return (new int[1])[count]; }\n",
    );
    sandbox
        .fails("kitpin run -- cmake -B build -G Ninja")
        .says("`kitpin install --component hipcub`");
    sandbox
        .fails("kitpin run -- clang++ -fsanitize=address bug.cpp")
        .says("`kitpin install --component sanitizers`");
    sandbox.ok("kitpin install --component hipcub,sanitizers --yes");
    sandbox
        .build("--fresh")
        .says("`kitpin install rocm@latest --component rocblas`");
    assert_eq!(sandbox.gpus_in("build/sum"), ["gfx90a"]);
    sandbox
        .fails("kitpin run -- clang++ -fsanitize=address bug.cpp -Wl,-rpath,\"$(kitpin path rocm)/lib\" && ./a.out")
        .says("heap-buffer-overflow");
}

#[test]
fn the_pinned_glibc_gives_programs_for_older_systems() {
    let sandbox = hip_kit("protobuf@31.1");
    sandbox.settings("glibc = \"2.28\"");
    sandbox.lists(&format!("{BOTH_WAYS}\nfind_package(OpenSSL)\nfind_package(Protobuf REQUIRED)\ntarget_link_libraries(device protobuf::libprotobuf)"));
    sandbox.build("").says("Could NOT find OpenSSL");
    sandbox.ok("build/language && kitpin run -- hipcc kernel.cpp && kitpin doctor");
    sandbox
        .ok("kitpin run -- ninja -C build -t deps | grep /features.h")
        .omits(" /usr/include");
    // Any program that is linked against glibc 2.34 or later needs that version.
    sandbox
        .ok("readelf -V build/language build/device a.out")
        .says("GLIBC_2.2.5")
        .omits("GLIBC_2.34");
}

#[test]
fn default_addresses_are_those_of_micromamba_and_apt() {
    let mut sandbox = real();
    sandbox.env.remove("CONDA_CHANNEL_ALIAS");
    let plan = sandbox
        .ok("kitpin install rocm@6.3 --gpu gfx90a --dry-run --json")
        .json();
    let url = |start: &str| {
        plan["artifacts"]
            .as_array()
            .unwrap()
            .iter()
            .map(|artifact| artifact["url"].as_str().unwrap())
            .find(|url| url.contains(start))
            .unwrap()
            .to_owned()
    };
    sandbox.set("PATH", std::env::var("PATH").unwrap());
    let conda = url("/lld-19");
    sandbox
        .ok("CONDA_CHANNELS=conda-forge micromamba info --json")
        .says(&format!("\"{}\"", conda.rsplit_once('/').unwrap().0));
    if sandbox.sh("grep -qx ID=debian /etc/os-release").code == 0 {
        sandbox.ok("apt-get update --print-uris").says(&format!(
            "'{}/dists/",
            url("/rocm-cmake_").split_once("/pool/").unwrap().0
        ));
    } else {
        assert!(url("/rocm-cmake_").contains("kernel.org/debian/pool/"));
    }
}

#[test]
fn a_projects_own_defaults_and_subdirectories_do_not_get_in_the_way() {
    let sandbox = hip_kit("");
    sandbox.settings("device-flags = \"-DFROM_KIT\"");
    sandbox.lists("set(AMDGPU_TARGETS \"gfx906;gfx908\" CACHE STRING \"\")\nset(CMAKE_HIP_ARCHITECTURES gfx906)\nproject(p CXX)\nadd_subdirectory(sub)");
    sandbox.write(
        "sub/CMakeLists.txt",
        format!("set(CMAKE_INSTALL_RPATH $ORIGIN/../lib)\n{BOTH_WAYS}\ninstall(TARGETS device)"),
    );
    for name in ["sub/kernel.hip", "sub/kernel.cpp"] {
        sandbox.write(name, format!("{}static_assert(FROM_KIT);", crate::KERNEL));
    }
    sandbox.build("");
    assert_eq!(
        [
            sandbox.gpus_in("build/sub/language"),
            sandbox.gpus_in("build/sub/device")
        ],
        [["gfx90a"]; 2]
    );
    sandbox
        .ok("kitpin run -- cmake --install build --prefix out && out/bin/device && readelf -d out/bin/device")
        .says("[$ORIGIN/../lib:");
}
