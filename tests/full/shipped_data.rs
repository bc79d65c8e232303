//! `kitpin_install_runtime` on stand-ins for AMD's libraries, which open plug-ins and kernels by name.

use std::collections::BTreeSet;

use crate::support::Sandbox;
use crate::{cached, cached_rocm, kit};

/// These are named as in AMD's tarball. `*` stands for each of three targets.
const DATA: &str = ".kpack/blas_lib_*.kpack .kpack/blas_lib_gfx90a:xnack+.kpack .kpack/blas_test_*.kpack .kpack/fft_lib_*.kpack
    .kpack/hiptensor_lib_*.kpack .kpack/miopen_lib_*.kpack .kpack/rand_lib_*.kpack .kpack/rocalution_lib_*.kpack
    lib/hipsparselt/library/*/kernels.co lib/rocblas/library/TensileLibrary_*.dat lib/rocblas/library/fallback.dat
    lib/rocblas/library/TensileLibrary_gfx803.dat lib/rocblas/library/gfx110X.dat lib/rocblas/library/gfx10-3-generic.dat
    lib/hipsparselt/library/gfx110X.dat lib/hipsparselt/library/gfx11-generic.dat .kpack/sparse_lib_*.kpack
    share/miopen/db/*68.db.txt";

/// Makes a tree with the tarball's layout. The folder's name has brackets and a target, which must not count as a pattern or a GPU.
fn amds_tree(sandbox: &Sandbox) -> &'static str {
    let tree = "../tree [gfx908]";
    for target in ["gfx90a", "gfx942", "gfx1100"] {
        for path in DATA.split_whitespace() {
            sandbox.write(format!("{tree}/{}", path.replace('*', target)), "data");
        }
    }
    let compact = cached_rocm().display();
    for tool in ["clang", "clang++", "lld"] {
        let script = format!("exec '{compact}/bin/{tool}' \"$@\"");
        sandbox.script(format!("{tree}/lib/llvm/bin/{tool}"), &script);
    }
    sandbox.ok(&format!(
        "cd '{tree}' && mkdir -p .info lib/cmake/hip lib/cmake/hip-lang lib/hipdnn_plugins/engines lib/rocfft/1.0 lib/llvm/amdgcn &&
        echo 7.99.0 >.info/version && cp -rL '{compact}/amdgcn/bitcode' lib/llvm/amdgcn && cd lib && cp /bin/true rocfft/1.0/rocfft_rtc_helper &&
        library() {{ cc -shared -xc /dev/null -xnone -Wl,--no-as-needed,-soname,${{1##*/}},-rpath,'$ORIGIN:$ORIGIN/../..' -o \"$@\"; }} &&
        for name in rocblas rocfft rocrand rocsparse rocalution hiptensor hipsparselt hipdnn_backend; do library lib$name.so.1; done &&
        library libMIOpen.so.1 librocblas.so.1 && library hipdnn_plugins/engines/libmiopen_plugin.so libMIOpen.so.1 &&
        for target in gfx90a gfx942 gfx1100; do library libMIOpenCKGroupedConv_$target.so; done &&
        kernels() {{ '{compact}/bin/clang++' -xhip /dev/null -nogpuinc -nogpulib --offload-device-only --offload-arch=$1 -o $2; }} &&
        kernels gfx90a:xnack- rocblas/library/Kernels_gfx90a-xnack-.co && kernels gfx908,gfx90a:xnack+ ../code &&
        objcopy --add-section .hip_fatbin=../code librocblas.so.1 &&
        printf '\\202\\262kpack_search_paths\\221\\331\\044../.kpack/sparse_lib_@GFXARCH@.kpack\\253kernel_name\\241a' >../reference &&
        objcopy --add-section .rocm_kpack_ref=../reference librocsparse.so.1 &&
        for file in lib*.so.1 libMIOpenCK*; do mv $file $file.2.3 && ln -s $file.2.3 $file; done &&
        ln -s fallback.dat rocblas/library/other-name.dat"
    ));
    tree
}

/// Links a program with these libraries, and returns the files that ship with it.
fn shipped(sandbox: &Sandbox, libraries: &str, arguments: &str) -> BTreeSet<String> {
    sandbox.write("main.c", "int main(void) { return 0; }\n");
    sandbox.lists(&format!(
        "project(p C)\nadd_executable(app main.c)\ntarget_link_options(app PRIVATE -Wl,--no-as-needed)
        foreach(name {libraries})\ntarget_link_libraries(app \"${{KITPIN_ROCM_PREFIX}}/lib/lib${{name}}.so.1\")\nendforeach()
        install(TARGETS app)\nkitpin_install_runtime(TARGETS app)"
    ));
    sandbox.build(arguments);
    let listed = sandbox.ok(
        "rm -rf out && kitpin run -- cmake --install build --prefix out >&2 && cd out && env -i bin/app && find . ! -type d ! -name app -printf '%P\\n'",
    );
    listed.stdout.lines().map(str::to_owned).collect()
}

fn set_of(paths: &str) -> BTreeSet<String> {
    paths.split_whitespace().map(str::to_owned).collect()
}

/// Nothing links MIOpen or rocBLAS but hipDNN's plug-in.
const WITH_HIPDNN: &str = "lib/libhipdnn_backend.so.1 lib/hipdnn_plugins/engines/libmiopen_plugin.so
    lib/libMIOpen.so.1 lib/libMIOpenCKGroupedConv_gfx90a.so share/miopen/db/gfx90a68.db.txt .kpack/miopen_lib_gfx90a.kpack
    lib/librocblas.so.1 lib/rocblas/library/TensileLibrary_gfx90a.dat lib/rocblas/library/fallback.dat
    lib/rocblas/library/other-name.dat lib/rocblas/library/Kernels_gfx90a-xnack-.co .kpack/blas_lib_gfx90a.kpack .kpack/blas_lib_gfx90a:xnack+.kpack";

#[test]
fn what_libraries_open_by_name_ships_for_the_builds_targets_alone() {
    let sandbox = kit("cmake@4.4 ninja");
    let tree = amds_tree(&sandbox);
    sandbox.ok(&format!("tar -cf ../rocm.tar -C '{tree}' ."));
    sandbox.manifest(
        "rocm",
        "7.99.0",
        &format!(
            "fragments = ['rocm/tarball', 'rocm/gpus-7-14']\n[[artifact]]\nhost = 'linux-x86_64'\nurl = 'file://{}/rocm.tar'",
            sandbox.root.display()
        ),
    );
    sandbox.ok("export KITPIN_MIRROR=..; kitpin manifest pin ../manifests && kitpin install rocm@7.99 --gpu gfx90a --yes");
    assert_eq!(shipped(&sandbox, "hipdnn_backend", ""), set_of(WITH_HIPDNN));
    let links = sandbox.ok("find out -type l -printf '%P %l\\n'").stdout;
    assert_eq!(links, "lib/rocblas/library/other-name.dat fallback.dat\n");
    sandbox.ok(&format!(
        "kitpin audit --portable out/lib && {} -m zipfile -c demo.whl out/lib && kitpin audit --portable demo.whl",
        cached("tools/bin/python").display()
    ));
    sandbox.ok(
        "DESTDIR=stage kitpin run -- cmake --install build --prefix /usr --strip && kitpin audit --portable stage/usr/lib &&
        grep -x /usr/lib/libMIOpen.so.1 build/install_manifest.txt && stage/usr/bin/app &&
        test $(wc -c <stage/usr/lib/libMIOpen.so.1) -lt $(wc -c <out/lib/libMIOpen.so.1)",
    );
    sandbox
        .fails("echo >>out/lib/librocblas.so.1 && kitpin audit --portable out/lib")
        .says("extra gfx908");

    assert_eq!(
        shipped(&sandbox, "hipsparselt hiptensor rocalution rocfft", "-DGPU_TARGETS=gfx11-generic"),
        set_of(
            "lib/libhipsparselt.so.1 lib/hipsparselt/library/gfx1100/kernels.co .kpack/blas_lib_gfx1100.kpack
            .kpack/sparse_lib_gfx1100.kpack lib/hipsparselt/library/gfx110X.dat lib/hipsparselt/library/gfx11-generic.dat
            lib/libhiptensor.so.1 .kpack/hiptensor_lib_gfx1100.kpack lib/librocalution.so.1 .kpack/rocalution_lib_gfx1100.kpack
            lib/librocfft.so.1 lib/rocfft/1.0/rocfft_rtc_helper .kpack/fft_lib_gfx1100.kpack"
        )
    );
    sandbox.ok("out/lib/rocfft/1.0/rocfft_rtc_helper");

    let without_xnack = shipped(&sandbox, "hipdnn_backend", "-DGPU_TARGETS=gfx90a:xnack-");
    let for_xnack = ".kpack/blas_lib_gfx90a:xnack+.kpack";
    assert_eq!(without_xnack, set_of(&WITH_HIPDNN.replace(for_xnack, "")));

    // The manifest has `blas_lib` for rocSPARSE too, but this one names its archives itself.
    assert_eq!(
        shipped(&sandbox, "rocsparse", "-DGPU_TARGETS=gfx942"),
        set_of("lib/librocsparse.so.1 .kpack/sparse_lib_gfx942.kpack")
    );
}

#[test]
fn an_external_rocm_ships_the_same_files_with_the_oldest_cmake_too() {
    let sandbox = kit("cmake@4.4 ninja");
    let tree = amds_tree(&sandbox);
    sandbox.ok(&format!(
        "kitpin install --rocm-path '{tree}' --gpu gfx90a --yes"
    ));
    assert_eq!(shipped(&sandbox, "hipdnn_backend", ""), set_of(WITH_HIPDNN));

    let [oldest, _] = sandbox.cmakes();
    sandbox.ok(&format!(
        "{oldest} --install build --prefix again && diff -r out again"
    ));

    let state = format!("find '{tree}/lib' -printf '%p %y %s\\n' | sort");
    let before = sandbox.ok(&state).stdout;
    sandbox.ok(&format!(
        "{oldest} --install build --strip --prefix '{tree}'"
    ));
    assert_eq!(sandbox.ok(&state).stdout, before);
}
