//! Builds that people already have: their ROCm, their compiler, their releases, their cluster.

use crate::support::{Sandbox, snapshot};
use crate::{BOTH_WAYS, cached, cached_rocm, hip_kit, real};

#[test]
fn an_external_rocm_is_used_and_never_written_to() {
    let mut sandbox = Sandbox::new();
    sandbox.ok(&format!(
        "cp -a '{}' '../site rocm' && rm '../site rocm/.kitpin-receipt' && echo 6.9.1-42 >'../site rocm/.info/version'",
        cached_rocm().display()
    ));
    let before = snapshot(&sandbox.root.join("site rocm"));
    sandbox
        .refused("kitpin install rocm@7.2 --rocm-path '../site rocm' --gpu gfx90a")
        .says("holds ROCm 6.9.1, and the project asks for 7.2");
    sandbox
        .refused("kitpin install --rocm-path '../site rocm' --gpu gfx950")
        .says("cannot build for the GPU target `gfx950`");
    sandbox
        .refused("kitpin install --rocm-path .. --gpu gfx90a")
        .says(".info/version");
    sandbox
        .ok("kitpin install --rocm-path '../site rocm' --gpu gfx90a")
        .says("not pinned");
    assert!(
        sandbox
            .read("kitpin.toml")
            .contains("rocm = { version = \"6.9\", external = true }")
            && sandbox
                .read("kitpin.lock")
                .contains("not-pinned = [\"rocm\"]")
    );

    sandbox.lists(BOTH_WAYS);
    sandbox.set(
        "PATH",
        format!(
            "{}:{}",
            sandbox.env["PATH"],
            cached("cmake-3.25/bin").display()
        ),
    );
    sandbox.ok("kitpin install --locked && kitpin run -- cmake -B build && kitpin run -- cmake --build build && build/device && kitpin audit build && kitpin doctor");
    assert_eq!(sandbox.gpus_in("build/language"), ["gfx90a"]);
    sandbox.compiles_hip_by_hand();
    assert!(
        snapshot(&sandbox.root.join("site rocm")) == before
            && sandbox.stored("prefixes").is_empty()
    );
    sandbox.ok("rm -r .kitpin");
    sandbox
        .refused("kitpin install --locked")
        .says("--rocm-path");

    // As AMD's newer packages lay out `/opt/rocm`.
    sandbox.ok("mkdir ../opt && mv '../site rocm' ../opt/core-6.9 && cd ../opt && ln -s core-6.9 core && ln -s core/bin core/lib core/include .");
    sandbox
        .ok("kitpin install --locked --rocm-path ../opt && kitpin path rocm")
        .says("/opt/core-6.9");
}

#[test]
fn gcc_builds_the_cxx_and_rocms_clang_the_kernels() {
    let sandbox = hip_kit("protobuf@31.1");
    sandbox.settings("host-compiler = \"system\"");
    let hip = "#include <hip/hip_runtime.h>\n#include <string>\n__global__ void k() {}\n\
        std::string library() { int n; (void)hipGetDeviceCount(&n); return std::to_string(_GLIBCXX_RELEASE); }\n";
    sandbox.write("library.hip", hip);
    sandbox.write("main.cpp", "#include <string>\n#ifdef __clang__\n#error\n#endif\nstd::string library();\nint main() { return library() != std::to_string(_GLIBCXX_RELEASE); }\n");
    let project = "project(p CXX HIP)\nfind_package(hip REQUIRED)\nfind_package(Protobuf REQUIRED)\nadd_library(library SHARED library.hip)
        add_executable(shared main.cpp)\ntarget_link_libraries(shared library hip::host protobuf::libprotobuf)\nadd_executable(mixed main.cpp library.hip)";
    sandbox.lists(project);
    sandbox
        .build("-DCMAKE_CXX_COMPILER=g++")
        .says("CXX compiler identification is GNU");
    sandbox.ok("env -i build/shared && env -i build/mixed && kitpin audit build");
    assert_eq!(sandbox.gpus_in("build/mixed"), ["gfx90a"]);
    sandbox.lists(&format!("{project}\nadd_library(between INTERFACE)\ntarget_link_libraries(between INTERFACE hip::device)\ntarget_link_libraries(shared between)"));
    sandbox
        .fails("kitpin run -- cmake build")
        .says("`shared` links hip::device, but")
        .says("cannot compile HIP");
}

#[test]
fn an_installed_folder_starts_after_the_store_is_gone() {
    let mut sandbox = real();
    sandbox.home = sandbox.root.join("own store");
    // A library with data of its own, as the BLAS libraries have.
    sandbox.ok("mkdir -p ../blas/lib/blas && cd ../blas && echo kernel >lib/blas/gfx90a.dat && echo 'int blas(void) { return 0; }' | cc -xc -shared -Wl,-soname,libblas.so.4 -o lib/libblas.so.4 - && tar -cf ../blas.tar lib");
    sandbox.manifest(
        "blas",
        "1",
        &format!(
            "[[artifact]]\nurl = \"file://{}/blas.tar\"\n[[layout]]\nruntime-data = {{ blas = \"lib/blas\" }}",
            sandbox.root.display()
        ),
    );
    sandbox.ok("export KITPIN_MIRROR=..; kitpin manifest pin ../manifests && kitpin install blas --yes && kitpin install --gpu gfx90a");
    sandbox.ok("kitpin install rocm@6.3 protobuf@31.1 cmake ninja --yes");
    sandbox.lists(
        "project(p CXX HIP)\nfind_package(Protobuf REQUIRED)\nadd_executable(app kernel.hip)
        target_link_libraries(app protobuf::libprotobuf \"${KITPIN_BLAS_PREFIX}/lib/libblas.so.4\")\ninstall(TARGETS app)\nkitpin_install_runtime(TARGETS app)",
    );
    sandbox.build("");
    sandbox
        .fails(
            "kitpin run -- cmake --install build --prefix first && kitpin audit --portable first",
        )
        .says("a search path into the store")
        .says("rpath = \"none\"");
    sandbox.settings("rpath = \"none\"");
    sandbox.build("");
    sandbox.ok("kitpin run -- cmake --install build --prefix out --strip && kitpin audit --portable out && mv out '../moved on' && rm -r '../own store' build");
    sandbox
        .ok("cd '../moved on' && env -i bin/app && ls lib/blas share/licenses/*")
        .says("started")
        .says("gfx90a.dat")
        .says("hip-runtime-amd")
        .says("libabseil");
    let shipped = sandbox.root.join("moved on/lib");
    assert!(shipped.join("libamdhip64.so.6").exists());
    let unwanted = sandbox.ok(
        "cd '../moved on/lib' && find . -type l -o -name 'libstdc++*' -size +5M -o -name 'libamdhip64.so.6.*' &&
        { grep -rl 'own store' . || true; }",
    );
    assert_eq!(unwanted.stdout, "");
    for library in ["libc.so.6", "libclang-cpp.so.19.1"] {
        assert!(!shipped.join(library).exists(), "`{library}` is shipped");
    }
}

#[test]
fn a_shipped_program_can_compile_a_kernel_when_it_runs() {
    let sandbox = hip_kit("");
    sandbox.settings("rpath = \"none\"");
    sandbox.lists(
        "project(p CXX)\nfind_package(hiprtc REQUIRED)\nadd_executable(app main.cpp)\ntarget_link_libraries(app hiprtc::hiprtc)
        install(TARGETS app)\nkitpin_install_runtime(TARGETS app)",
    );
    sandbox.write(
        "main.cpp",
        r#"#include <hip/hiprtc.h>
        int main() {
            hiprtcProgram program;
            const char *option = "--offload-arch=gfx90a";
            hiprtcCreateProgram(&program, "__global__ void k() {}", "k.hip", 0, nullptr, nullptr);
            return hiprtcCompileProgram(program, 1, &option);
        }"#,
    );
    sandbox.build("");
    sandbox.ok("kitpin run -- cmake --install build --prefix out && kitpin audit --portable out");
    sandbox
        .ok("env -i LD_DEBUG=files out/bin/app")
        .says("libamd_comgr.so.2")
        .omits("störe");
}

#[test]
fn a_second_user_builds_from_the_first_ones_store() {
    let mut sandbox = real();
    sandbox.home = sandbox.root.join("site store");
    sandbox.ok("kitpin install rocm@6.3 cmake --gpu gfx90a --yes");
    sandbox.home = sandbox.root.join("second/home");
    sandbox.enter("second/project");
    sandbox.write(
        sandbox.home.join("config.toml"),
        "shared-stores = \"../../site store\"\n",
    );
    sandbox.lists(BOTH_WAYS);
    sandbox.ok(&format!("cp --remove-destination '{}' ../../bin/kitpin && mkdir ../mirror && cp \"$KITPIN_MIRROR\"/ninja-*conda \"$KITPIN_MIRROR\"/lib*cc-1* \"$KITPIN_MIRROR\"/libstdcxx-1* ../mirror", crate::support::KITPIN));
    sandbox.set("KITPIN_MIRROR", sandbox.root.join("second/mirror"));
    // Root becomes nobody. Anyone else stays who they are, without the right to write to the first store.
    sandbox.ok("chmod -R a-w '../../site store' && chmod 755 ../.. && { [ $(id -u) != 0 ] || chown -R 65534 ..; }");
    let user = "$([ $(id -u) != 0 ] || echo setpriv --reuid 65534 --regid 65534 --clear-groups)";
    let steps = "kitpin install rocm@6.3 cmake ninja --gpu gfx1100 --yes && kitpin run -- cmake -B build -G Ninja && kitpin run -- cmake --build build && build/device";
    sandbox
        .ok(&format!(
            "{user} sh -c '{steps}'; status=$?; chmod -R u+w '../../site store'; exit $status"
        ))
        .says("Installed 1 package")
        .says("started");
    assert_eq!(sandbox.stored("prefixes").len(), 1);
}
