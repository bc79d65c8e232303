//! Real archives, real CMake, real compilers, real shells and wine. `scripts/test` sets up what these need.

#[path = "../support/mod.rs"]
mod support;

mod amd_layouts;
mod audit;
mod audit_headers;
mod bucket;
mod build_cache;
mod cargo;
mod catalog_tools;
mod ccache;
mod compact_rocm;
mod components;
mod containers;
mod conventions;
mod doctor;
mod editors;
mod entry_points;
mod faults;
mod formats;
mod freshness;
mod grpc;
mod hip;
mod hip_projects;
mod holding;
mod host_flags;
mod installed_programs;
mod installers;
mod libraries;
mod manual;
mod nginx;
mod opt_rocm;
mod other_rocm;
mod package_managers;
mod parts;
mod pinned_libraries;
mod prebuilt_headers;
mod protobuf;
mod protobuf_routes;
mod proxy;
mod python;
mod relay;
mod reproducible;
mod routes;
mod s3_server;
mod sealed_builds;
mod setups;
mod shells;
mod shipped_data;
mod source_builds;
mod source_edits;
mod stamps;
mod team;
mod windows;
mod without_cmake;

use std::collections::BTreeSet;
use std::fs::{self, File};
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

/// The cases of a matrix. Every run takes those in `always`, and `scripts/test --all` takes those in `more` too.
fn matrix<T, const N: usize>(always: [T; N], more: impl IntoIterator<Item = T>) -> Vec<T> {
    const { assert!(N > 0, "every run must take at least one case") };
    let mut cases = Vec::from(always);
    if std::env::var_os("KITPIN_TEST_ALL").is_some() {
        cases.extend(more);
    }
    cases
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

/// The first test of a run empties it, so that no test passes on what an earlier kitpin installed.
fn shared_store() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let (store, run_file) = (folder.join("the störe"), folder.join("run"));
    // Under nextest each test is a process, and under `cargo test` the whole run is one.
    let run = std::env::var("NEXTEST_RUN_ID").unwrap_or_else(|_| std::process::id().to_string());
    let turn = File::create(folder.join("run.lock")).unwrap();
    turn.lock().unwrap();
    if !fs::read_to_string(&run_file).is_ok_and(|last| last == run) {
        if store.exists() {
            fs::remove_dir_all(&store).unwrap();
        }
        fs::write(run_file, run).unwrap();
    }
    store
}

fn real() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.home = shared_store();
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
