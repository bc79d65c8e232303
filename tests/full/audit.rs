//! Each finding, on a real file that was built wrongly on purpose.

mod advice;
mod gpu_code;
mod kpack;
mod linking;

use crate::support::Sandbox;
use crate::windows::windows_kit;
use crate::{KERNEL, cached, hip_kit, kit};

/// This compiles `bare.hip`, which takes no time without HIP's headers.
const BARE: &str = "clang++ -nogpuinc -nogpulib bare.hip";

fn compiled(sandbox: &Sandbox, commands: &str) {
    sandbox.write("bare.hip", "__attribute__((device)) int value;\n");
    sandbox.write("k.hip", KERNEL);
    sandbox.write(
        "other.hip",
        "#include <hip/hip_runtime.h>\n__global__ void other() {}\n",
    );
    sandbox.ok(&format!("kitpin run -- sh -ec '{commands}'"));
}

#[test]
fn gpu_targets_are_read_from_every_kind_of_file() {
    let sandbox = hip_kit("--gpu gfx1100");
    compiled(
        &sandbox,
        "hipcc -fPIC -c k.hip -o right.o
        hipcc -fPIC -c other.hip --offload-arch=gfx90a,gfx908 --offload-compress -o packed.o
        hipcc -fPIC -c other.hip --offload-arch=gfx90a -fgpu-rdc -o rdc.o
        hipcc -fPIC -c other.hip --offload-arch=gfx90a -fgpu-rdc --offload-new-driver -o new.o
        hipcc --genco other.hip --offload-arch=gfx90a:xnack+ -o alone.co
        hipcc --genco other.hip --offload-arch=gfx908 --no-gpu-bundle-output -o code.hsaco
        hipcc right.o -o right && hipcc -shared right.o packed.o -o both.so && llvm-ar rc both.a right.o packed.o
        mkdir lib && llvm-ar rc --thin lib/thin.a right.o packed.o",
    );
    sandbox
        .ok("kitpin audit right right.o k.hip")
        .says("no findings");
    sandbox
        .fails("kitpin audit packed.o")
        .says("missing gfx1100; extra gfx908")
        .says("wants: gfx90a, gfx1100")
        .says("fix:");
    sandbox
        .fails("kitpin audit both.so")
        .says("missing gfx1100 in some of its bundles; extra gfx908");
    sandbox
        .fails("kitpin audit both.a")
        .says("both.a(packed.o) has:")
        .omits("(right.o) has:");
    sandbox
        .fails("kitpin audit lib/thin.a")
        .says("thin.a(../packed.o) has:")
        .says("1 finding");
    sandbox
        .fails("cp lib/thin.a moved.a && kitpin audit moved.a")
        .says("../right.o");
    sandbox
        .fails("kitpin audit rdc.o new.o")
        .says("2 findings")
        .says("missing gfx1100");
    sandbox
        .fails("kitpin audit alone.co")
        .says("extra gfx90a:xnack+");
    sandbox
        .fails("kitpin audit code.hsaco")
        .says("(extra gfx908)");
    for file in ["right", "packed.o"] {
        let described = sandbox
            .ok(&format!("cd .. && kitpin audit --json \"$OLDPWD/{file}\""))
            .json();
        assert_eq!(
            described["files"][0]["gpu-targets"],
            serde_json::json!(sandbox.gpus_in(file))
        );
    }
    sandbox
        .fails("touch empty.o empty.txt && kitpin audit empty.o empty.txt")
        .says("it is empty")
        .says("1 finding");
    sandbox
        .fails("kitpin audit empty.txt")
        .says("there is nothing to audit")
        .omits("no findings");
    sandbox
        .fails("head -c 3000 right >cut && kitpin audit cut")
        .says("truncated");
    sandbox
        .fails("head -c 9000 both.a >cut.a && kitpin audit cut.a")
        .says("truncated");
}

#[test]
fn gpu_targets_are_read_from_objects_for_link_time_optimisation() {
    let sandbox = hip_kit("");
    let ways = [
        "-flto",
        "-flto=thin -g --offload-compress",
        "-flto -fgpu-rdc",
        "-flto -fgpu-rdc --offload-new-driver",
    ];
    for flags in ways {
        compiled(
            &sandbox,
            &format!("{BARE} -c {flags} --offload-arch=gfx908,gfx90a -o wrong.o"),
        );
        sandbox
            .fails("kitpin audit wrong.o")
            .says("GPU code for gfx908, gfx90a (extra gfx908)");
    }
    compiled(&sandbox, "hipcc -flto -c other.hip -o right.o");
    sandbox
        .ok("kitpin audit right.o")
        .says("right.o: GPU code for gfx90a Audited 1 file: no findings");
}

#[test]
fn a_build_folder_is_compared_with_the_kit_that_configured_it() {
    let sandbox = hip_kit("");
    sandbox.ok("kitpin install --kit other --gpu gfx1100 --yes");
    sandbox.lists("project(p HIP)\nadd_library(kernel kernel.hip)");
    sandbox.ok("kitpin run -- sh -ec 'cmake --preset kitpin; cmake --preset kitpin-other; cmake --build build-other'");
    for path in ["build-other", "build-other/libkernel.a"] {
        sandbox
            .ok(&format!("kitpin audit {path}"))
            .says("no findings");
    }
    sandbox
        .fails("kitpin audit --kit default build-other")
        .says("extra gfx1100");
    sandbox
        .refused("kitpin audit build build-other")
        .says("their build folders use default, other");
}

fn windows_objects(sandbox: &Sandbox) {
    sandbox.write(
        "a.cpp",
        "#include <string>\nint main() { return std::string().size(); }\n",
    );
    sandbox.write("b.c", "int b;\n");
    let cl = format!(
        "clang-cl --target=x86_64-pc-windows-msvc /winsysroot {} /EHsc",
        cached("winsysroot").display()
    );
    compiled(
        sandbox,
        &format!(
            "{cl} /c /MT a.cpp /Fomt.obj; {cl} /c /MD b.c /Fomd.obj; {cl} /c /MTd b.c /Fomtd.obj; {cl} /c /Zl b.c /Fonone.obj
            {cl} /c /MT -D_ITERATOR_DEBUG_LEVEL=1 a.cpp /Folevel.obj; {cl} /c /MD -flto a.cpp /Folto.obj
            {cl} -fuse-ld=lld /MDd a.cpp /Femdd.exe; {cl} -fuse-ld=lld mt.obj /Femt.exe
            llvm-lib /out:other.lib mt.obj md.obj none.obj; llvm-lib /out:mixed.lib mt.obj mtd.obj"
        ),
    );
}

#[test]
fn the_msvc_runtime_is_read_down_to_the_archive_member() {
    let sandbox = windows_kit("--msvc-runtime static");
    windows_objects(&sandbox);
    sandbox.ok(&format!(
        "kitpin audit mt.obj none.obj mt.exe '{}'",
        cached("winsysroot/Windows Kits/10/Lib/10.0.26100.0/um").display()
    ));
    assert_eq!(sandbox.runtimes_in("other.lib"), ["libcmt", "msvcrt"]);
    sandbox
        .fails("kitpin audit other.lib")
        .says("other.lib(md.obj) has: the MSVC runtime /MD (dynamic, release) wants: /MT (static, release)")
        .says("1 finding");
    sandbox
        .fails("kitpin audit mixed.lib")
        .says("mixed.lib(mtd.obj) has: the MSVC runtime /MTd (static, debug), mixed");
    sandbox
        .fails("kitpin audit level.obj")
        .says("has: _ITERATOR_DEBUG_LEVEL=1");
    sandbox
        .fails("kitpin audit lto.obj")
        .says("/MD (dynamic, release)");
    assert_eq!(
        sandbox.fails("kitpin audit mdd.exe --json").json()["findings"][0]["check"],
        "msvc-runtime"
    );
    sandbox.ok("mkdir Debug Release && cp mtd.obj Debug && cp mt.obj Release && kitpin audit Debug Release");
    sandbox
        .fails("head -c 1500 mt.exe >cut.exe && kitpin audit cut.exe")
        .says("truncated");
}

#[test]
fn protobuf_code_libraries_and_caches_from_outside_the_kit_are_found() {
    let sandbox = hip_kit("protobuf@31.1");
    sandbox.write("a.proto", "syntax = \"proto3\";\nmessage A {}\n");
    for (release, words) in [
        ("21.12", "protobuf 3.21.12 (release 21.12)"),
        ("33.5", "protobuf 6.33.5"),
    ] {
        sandbox
            .fails(&format!(
                "mkdir {release} && '{}/bin/protoc' --cpp_out={release} a.proto && kitpin audit {release}",
                kit(&format!("protobuf@{release}")).prefix("protobuf").display()
            ))
            .says(words);
    }
    sandbox.ok("mkdir right && kitpin run -- protoc --cpp_out=right a.proto && kitpin audit right");

    compiled(&sandbox, "mkdir lib && cp \"$ROCM_PATH/lib/libamdhip64.so.6\" lib && hipcc -c k.hip && hipcc k.o -o fine && hipcc k.o -Wl,-rpath,\\$ORIGIN/lib -o ours
        PATH=$ROCM_PATH/bin:$PATH && clang++ --hip-link k.o -o bare && clang++ --hip-link k.o -Wl,-rpath,\\$ORIGIN/lib -o beside");
    sandbox.ok("kitpin audit fine && kitpin audit --portable beside bare");
    sandbox
        .fails("kitpin audit beside")
        .says("`libamdhip64.so.6` would load from")
        .says("prøject/lib");
    sandbox
        .fails("kitpin audit bare")
        .says("would load from the system");
    sandbox
        .fails("LD_LIBRARY_PATH=lib kitpin audit fine")
        .says("LD_LIBRARY_PATH");
    sandbox
        .fails("kitpin audit --portable fine")
        .says("a search path into the store");

    sandbox.lists("project(p CXX)");
    sandbox
        .fails("\"$(kitpin path cmake)/bin/cmake\" -B build >&2 && kitpin audit build")
        .says("CMAKE_CXX_COMPILER pointing outside the kit")
        .says("--fresh");
}

#[test]
fn mutated_binaries_never_crash_the_readers() {
    let (linux, windows) = (hip_kit(""), windows_kit(""));
    compiled(
        &linux,
        "hipcc k.hip -o a && hipcc -c other.hip --offload-compress -o b && hipcc -c other.hip -fgpu-rdc --offload-new-driver -o c && hipcc --genco other.hip -o d && llvm-ar rc e b c && hipcc -c other.hip -flto -o f",
    );
    windows_objects(&windows);
    let samples = ["a", "b", "c", "d", "e", "f"]
        .map(|name| linux.project.join(name))
        .into_iter()
        .chain(["mt.obj", "mdd.exe", "other.lib"].map(|name| windows.project.join(name)));
    let mut random = fastrand::Rng::with_seed(3);
    for (sample, path) in samples.enumerate() {
        let whole = std::fs::read(&path).unwrap();
        let bundle = memchr::memmem::find(&whole, b"CCOB")
            .or(memchr::memmem::find(&whole, b"__CLANG_OFFLOAD"))
            .unwrap_or(0);
        for round in 0..250 {
            let mut bytes = whole.clone();
            for _ in 0..random.usize(1..6) {
                // Headers lie at the start, at the end, and where a bundle begins.
                let at = [
                    random.usize(..600),
                    bytes.len() - 1 - random.usize(..1500.min(bytes.len())),
                    bundle + random.usize(..200),
                ][random.usize(..3)];
                let (end, filler) = (
                    (at + random.usize(1..9)).min(bytes.len()),
                    [0, 0xff, random.u8(..)][random.usize(..3)],
                );
                bytes[at.min(end)..end].fill(filler);
            }
            bytes.truncate(if round % 10 == 0 {
                random.usize(..bytes.len())
            } else {
                bytes.len()
            });
            linux.write(
                format!(
                    "mutants/{sample}-{round}.{}",
                    path.extension().map_or("o", |kind| kind.to_str().unwrap())
                ),
                bytes,
            );
        }
    }
    assert!(
        linux.fails("kitpin audit mutants --json").json()["files"]
            .as_array()
            .unwrap()
            .len()
            > 1000
    );
}

#[test]
fn the_users_own_build_of_a_rocm_library_is_accepted_where_the_build_folder_chose_it() {
    let sandbox = hip_kit("");
    sandbox.write(
        "../own/include/rocblas/rocblas.h",
        "int rocblas_one(void);\n",
    );
    sandbox.write(
        "../own/lib/cmake/rocblas/rocblas-config.cmake",
        "get_filename_component(own ${CMAKE_CURRENT_LIST_DIR}/../../.. ABSOLUTE)
        add_library(roc::rocblas SHARED IMPORTED)
        set_target_properties(roc::rocblas PROPERTIES IMPORTED_LOCATION ${own}/lib/librocblas.so.4 INTERFACE_INCLUDE_DIRECTORIES ${own}/include)",
    );
    sandbox.ok("echo 'int rocblas_one(void) { return 1; }' | cc -xc -shared -Wl,-soname,librocblas.so.4 -o ../own/lib/librocblas.so.4 -");
    sandbox.write(
        "main.c",
        "#include <rocblas/rocblas.h>\nint main(void) { return !rocblas_one(); }\n",
    );
    sandbox.lists("project(p C)\nfind_package(rocblas REQUIRED)\nadd_executable(app main.c)\ntarget_link_libraries(app roc::rocblas)");
    sandbox.build("-DCMAKE_PREFIX_PATH=\"$PWD/../own\"");
    sandbox.ok("build/app && kitpin audit build && kitpin audit build/app");

    sandbox
        .fails("cp -r ../own ../second && LD_LIBRARY_PATH=../second/lib kitpin audit build")
        .says("`librocblas.so.4` would load from `../second/lib`")
        .says("own`, which the build folder chose");
    sandbox
        .fails("cp build/app . && kitpin audit app")
        .says("`librocblas.so.4` would load from");
    // With HIP beside it, it is a part of another ROCm.
    sandbox
        .fails("mkdir ../own/lib/cmake/hip && kitpin audit build")
        .says("rocblas_DIR pointing outside the kit")
        .says("`librocblas.so.4` would load from");
}

#[test]
fn a_wheel_is_read_as_a_file_and_in_a_folder() {
    let sandbox = hip_kit("");
    sandbox.write("tree/demo/__init__.py", "MZ = 1\n");
    compiled(
        &sandbox,
        "mkdir dist tree/demo.libs && cp \"$ROCM_PATH/lib/libhiprtc.so.6\" tree/demo.libs/libamdhip64.so.6
        hipcc -fPIC -c other.hip --offload-arch=gfx908 && llvm-ar rc tree/demo/kernels.a other.o
        \"$ROCM_PATH/bin/clang++\" -shared --hip-link other.o -Wl,-rpath,\\$ORIGIN/../demo.libs -o tree/demo/core.so",
    );
    let python = cached("tools/bin/python");
    sandbox.ok(&format!(
        "cd tree && {} -m zipfile -c ../dist/demo.whl *",
        python.display()
    ));
    for path in ["dist", "dist/demo.whl"] {
        sandbox
            .fails(&format!("kitpin audit --portable {path}"))
            .says("demo.whl(demo/core.so) has: GPU code for gfx908 (missing gfx90a")
            .says("demo.whl(demo/kernels.a(other.o)) has:")
            .says("Audited 1 file: 2 findings");
    }
    sandbox
        .fails("kitpin audit dist")
        .says("demo.whl/demo/../demo.libs`");
    sandbox
        .fails("head -c 3000 dist/demo.whl >cut.whl && kitpin audit cut.whl")
        .says("cut.whl has: a truncated or damaged");
    sandbox
        .fails("cp dist/demo.whl hit.whl && printf xxxxxxxx | dd of=hit.whl bs=1 seek=1500 conv=notrunc && kitpin audit hit.whl")
        .says("hit.whl(demo/core.so) has: a truncated or damaged");
}

#[test]
fn a_python_extension_is_told_its_libstdcxx_floor_and_a_way_out_that_works() {
    let sandbox = hip_kit("");
    sandbox.write(
        "core.c",
        "#include <Python.h>
        void __cxa_call_terminate(void *), (*from_gcc_14)(void *) = __cxa_call_terminate;
        static PyModuleDef module = {PyModuleDef_HEAD_INIT, \"core\"};
        PyMODINIT_FUNC PyInit_core(void) { return PyModule_Create(&module); }\n",
    );
    compiled(
        &sandbox,
        &format!(
            "clang -shared -fPIC -I{} core.c -L\"$ROCM_PATH/lib\" -lamdhip64 -lstdc++ -Wl,-rpath,\"$ROCM_PATH/lib\" -o core.so && cp core.so libplain.so",
            cached("tools/include/python3.11").display()
        ),
    );
    sandbox.ok("kitpin audit libplain.so").omits("note");
    sandbox
        .ok("kitpin audit core.so")
        .says("note: core.so")
        .says("wants: a libstdc++ with CXXABI_1.3.15 (for the extension), GLIBCXX_3.4.30 (for `")
        .says("no findings");

    let report = sandbox.ok("kitpin audit --json core.so").json();
    let way_out = report["notes"][0]["fix"]
        .as_str()
        .unwrap()
        .split('`')
        .nth(1)
        .unwrap();
    // numpy's wheel loads the system's, which on Debian 12 is GCC 12's.
    let system = sandbox.ok("c++ -print-file-name=libstdc++.so.6").stdout;
    let older = &format!("ctypes.CDLL('{}')", system.trim());
    let python = |lines: &[&str]| {
        sandbox.write("main.py", format!("import ctypes\n{}\n", lines.join("\n")));
        format!("{} main.py", cached("tools/bin/python").display())
    };
    sandbox
        .fails(&python(&[older, "import core"]))
        .says("ImportError")
        .says("CXXABI_1.3.15");
    sandbox.ok(&python(&["import core", older]));
    sandbox.ok(&python(&[way_out, older, "import core"]));
}
