//! Real archives, real CMake, real compilers, real shells and wine. `scripts/test` sets up what these need.

#[path = "../support/mod.rs"]
mod support;

mod amd_layouts;
mod audit;
mod audit_headers;
mod build_cache;
mod components;
mod conventions;
mod doctor;
mod entry_points;
mod faults;
mod formats;
mod freshness;
mod grpc;
mod hip;
mod hip_projects;
mod holding;
mod installed_programs;
mod installers;
mod libraries;
mod manual;
mod nginx;
mod package_managers;
mod parts;
mod protobuf;
mod protobuf_routes;
mod reproducible;
mod sealed_builds;
mod setups;
mod shells;
mod source_builds;
mod windows;
mod without_cmake;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use support::{Outcome, Sandbox};

/// A file that `scripts/test` has put into its cache.
fn cached(path: &str) -> PathBuf {
    let cache = std::env::var_os("KITPIN_TEST_CACHE").expect("run these tests with scripts/test");
    let path = Path::new(&cache).join(path);
    assert!(
        path.exists(),
        "{} is missing; run scripts/test",
        path.display()
    );
    path
}

/// A project with this kit. All share one store, and both paths have a space and a letter beyond ASCII.
fn kit(arguments: &str) -> Sandbox {
    let mut sandbox = real();
    if !arguments.is_empty() {
        sandbox.enter("my prøject");
        sandbox.ok(&format!("kitpin install --yes {arguments}"));
    }
    sandbox
}

/// Emptied once in each run, so that no test passes on what an earlier kitpin installed.
fn shared_store() -> &'static Path {
    static STORE: std::sync::OnceLock<PathBuf> = std::sync::OnceLock::new();
    STORE.get_or_init(|| {
        let store = Path::new(env!("CARGO_TARGET_TMPDIR")).join("the störe");
        if store.exists() {
            std::fs::remove_dir_all(&store).unwrap();
        }
        store
    })
}

fn real() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.home = shared_store().to_owned();
    sandbox.set("KITPIN_MIRROR", cached("mirror"));
    sandbox
}

/// The compact ROCm, with CMake 4.4 and Ninja.
fn hip_kit(more: &str) -> Sandbox {
    kit(&format!("rocm@6.3 cmake@4.4 ninja --gpu gfx90a {more}"))
}

const KERNEL: &str = "#include <hip/hip_runtime.h>
#ifndef __HIP_PLATFORM_AMD__
#error no platform
#endif
__global__ void kernel(float *out) { out[threadIdx.x] = sqrtf(out[0]); }
int main() { int count = 0; (void)hipGetDeviceCount(&count); printf(\"started\\n\"); }
";

/// With these lines CMake looks for modules in every C++ source.
const SCANNED: &str = "cmake_policy(VERSION 3.28)\nset(CMAKE_CXX_STANDARD 20)";

/// One program for each way of compiling HIP.
const BOTH_WAYS: &str = "project(p LANGUAGES CXX HIP)
find_package(hip REQUIRED)
add_executable(language kernel.hip)
add_executable(device kernel.cpp)
target_link_libraries(device hip::device)";

impl Sandbox {
    fn lists(&self, body: &str) {
        self.write(
            "CMakeLists.txt",
            format!("cmake_minimum_required(VERSION 3.25)\n{body}\n"),
        );
        for name in ["kernel.hip", "kernel.cpp"] {
            self.write(name, KERNEL);
        }
    }

    fn settings(&self, lines: &str) {
        self.write(
            "kitpin.toml",
            format!("{}{lines}\n", self.read("kitpin.toml")),
        );
        self.ok("kitpin install --yes");
    }

    /// The oldest CMake that kitpin supports, and the kit's, each in an empty environment.
    fn cmakes(&self) -> [String; 2] {
        [cached("cmake-3.25"), self.prefix("cmake")]
            .map(|root| format!("env -i '{}/bin/cmake'", root.display()))
    }

    /// Configures with the kit's CMake and Ninja, and builds.
    #[track_caller]
    fn build(&self, arguments: &str) -> Outcome {
        self.ok(&format!(
            "kitpin run -- cmake -B build -G Ninja {arguments} && kitpin run -- cmake --build build --verbose"
        ))
    }

    /// With the entry point alone, on `kernel.hip`.
    #[track_caller]
    fn compiles_hip_by_hand(&self) {
        self.ok("env -i ROCM_PATH=/nowhere .kitpin/_tools/bin/clang++ kernel.hip -o by-hand && env -i ./by-hand")
            .says("started");
        assert_eq!(self.gpus_in("by-hand"), ["gfx90a"]);
    }

    /// The GPU targets in a file, as LLVM's own tools see them.
    #[track_caller]
    fn gpus_in(&self, file: &str) -> Vec<String> {
        let tools = cached_rocm().join("bin");
        let listed = self.ok(&format!(
            "PATH='{}' && llvm-objcopy --dump-section .hip_fatbin=../fatbin '{file}' ../copy && clang-offload-bundler --list --type=o --input=../fatbin",
            tools.display()
        ));
        listed
            .stdout
            .lines()
            .filter_map(|line| Some(line[line.find("gfx")?..].to_owned()))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }
}

/// The compact ROCm's prefix in the shared store.
fn cached_rocm() -> &'static Path {
    static PREFIX: std::sync::OnceLock<PathBuf> = std::sync::OnceLock::new();
    PREFIX.get_or_init(|| hip_kit("").prefix("rocm"))
}
