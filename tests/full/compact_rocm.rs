//! The compact ROCm is made of several releases' archives, and must behave as AMD's 6.3.3.

use std::collections::BTreeSet;

use crate::support::Sandbox;
use crate::{cached, hip_kit};

/// Runs a script with the kit active, and returns what it prints.
#[track_caller]
fn in_kit(sandbox: &Sandbox, script: &str) -> String {
    sandbox.write("script", script);
    sandbox.ok("kitpin run -- sh -e script").stdout
}

#[test]
fn headers_files_tools_and_the_runtime_state_one_version() {
    let sandbox = hip_kit("");
    sandbox.write(
        "main.c",
        r#"#include <hip/hip_runtime_api.h>
        #include <rocm-core/rocm_version.h>
        int main(void) {
        #if HIP_VERSION >= 60400000
            hipEventRecordWithFlags(0, 0, 0);
        #endif
            int runtime;
            unsigned major, minor, patch;
            if (hipRuntimeGetVersion(&runtime) || getROCmVersion(&major, &minor, &patch)) return 1;
            printf("%d %d %u.%u.%u\n", HIP_VERSION, runtime, major, minor, patch);
        }"#,
    );
    sandbox.lists(
        "project(p CXX)
find_package(hip 6.3.42134 EXACT CONFIG REQUIRED)
find_package(hiprtc 6.3.42134 EXACT REQUIRED)
find_package(rocm-core 6.3.3 EXACT REQUIRED)
get_target_property(headers rocm-core INTERFACE_INCLUDE_DIRECTORIES)
find_file(header rocm-core/rocm_version.h PATHS \"${headers}\" NO_DEFAULT_PATH REQUIRED)",
    );
    let stated = in_kit(
        &sandbox,
        r#"cmake -B build -G Ninja >&2
        hipcc -Wall -Werror main.c -lrocm-core
        ./a.out
        cat "$ROCM_PATH/.info/version"
        hipcc --short-version
        clang -v 2>&1 | sed -n 's/^Found HIP installation.*, //p'"#,
    );
    assert_eq!(
        stated,
        "60342134 60342134 6.3.3\n6.3.3-0\n6.3.42134-9a63ab0\nversion 6.3.42134\n"
    );
    sandbox.fails("grep -rI 43484 \"$(kitpin path rocm)\"/include \"$(kitpin path rocm)\"/share \"$(kitpin path rocm)\"/lib/cmake");
}

#[test]
fn every_declared_function_is_in_the_runtime() {
    let sandbox = hip_kit("");
    sandbox.write(
        "all.c",
        "#include <hip/hip_runtime_api.h>\n#include <hip/hip_gl_interop.h>\n#include <hip/hiprtc.h>\n",
    );
    // GCC lists each prototype on a line, as `/* FILE:LINE:NC */ extern hipError_t hipInit (unsigned int);`.
    let exported = in_kit(
        &sandbox,
        r#"gcc -D__HIP_PLATFORM_AMD__ -I"$ROCM_PATH/include" -fsyntax-only -aux-info prototypes all.c
        nm -D --defined-only --without-symbol-versions "$ROCM_PATH/lib/libamdhip64.so" "$ROCM_PATH/lib/libhiprtc.so""#,
    );
    let exported = BTreeSet::from_iter(exported.split_whitespace());
    let prototypes = sandbox.read("prototypes");
    let declared = BTreeSet::from_iter(prototypes.lines().filter_map(|line| {
        let (place, declaration) = line.split_once("*/ extern ")?;
        let name = declaration.split(" (").next()?.rsplit([' ', '*']).next()?;
        place.contains("/include/hip/").then_some(name)
    }));
    assert_eq!(Vec::from_iter(declared.difference(&exported)), [&""; 0]);
    // No function has been cut out together with its neighbours.
    assert_eq!(declared.len(), 467);

    sandbox.write(
        "later.cpp",
        "#include <hip/hip_runtime_api.h>\nint main() { return hipLinkDestroy(0); }\n",
    );
    sandbox
        .fails("kitpin run -- c++ -D__HIP_PLATFORM_AMD__ -c later.cpp")
        .says("hipLinkDestroy")
        .says("not declared");
}

/// The numbers are those of HIP's sources at the tag `rocm-6.3.3`, and the table's size is the one in the runtime's code.
#[test]
fn enums_and_structs_are_those_of_the_runtime() {
    let sandbox = hip_kit("");
    sandbox.write(
        "main.cpp",
        r#"#include <cstdio>
        #include <hip/hip_runtime_api.h>
        #include <hip/hiprtc.h>
        #include <hip/hip_deprecated.h>
        #include <hip/hip_gl_interop.h>
        #include <hip/amd_detail/hip_api_trace.hpp>
        #include <hip/amd_detail/hip_prof_str.h>
        static_assert(hipGraphNodeTypeCount == 14 && hipJitOptionNumOptions == 17);
        static_assert(HIPRTC_JIT_NUM_OPTIONS == 25 && HIPRTC_JIT_IR_TO_ISA_OPT_COUNT_EXT == 10001);
        static_assert(HIPRTC_JIT_NUM_INPUT_TYPES == 9 && HIPRTC_JIT_INPUT_LLVM_ARCHIVES_OF_BUNDLED_BITCODE == 102);
        static_assert(sizeof(HipDispatchTable) == 3696 && HIP_RUNTIME_API_TABLE_STEP_VERSION == 4);
        // A project may define what came with 6.4.
        enum { hipErrorInvalidTexture, hipEventRecordExternal, hipJitInputSpirv, hipStreamMemOpBarrier, hipLinkState_t };
        int main() { std::printf("%s %s", hipApiName(HIP_API_ID_LAST), hipApiName(HIP_API_ID_LAST + 1)); }"#,
    );
    assert_eq!(
        in_kit(
            &sandbox,
            "clang++ -D__HIP_PLATFORM_AMD__ main.cpp -lamdhip64\n./a.out"
        ),
        "hipSetValidDevices unknown"
    );
}

#[test]
fn an_extension_that_links_hip_loads_after_the_systems_libstdcxx() {
    let sandbox = hip_kit("");
    sandbox.write(
        "core.cpp",
        r#"#include <Python.h>
        #include <hip/hip_runtime_api.h>
        #include <iostream>
        static PyModuleDef module = {PyModuleDef_HEAD_INIT, "core"};
        PyMODINIT_FUNC PyInit_core() {
            int version = 0;
            (void)hipRuntimeGetVersion(&version);
            std::string text = std::to_string(version);
            std::cout << text.replace(0, 1, text, 0, 2) << std::endl;
            return PyModule_Create(&module);
        }"#,
    );
    // numpy's wheel loads the system's, which on Debian 12 is GCC 12's.
    let system = sandbox.ok("c++ -print-file-name=libstdc++.so.6").stdout;
    let script = format!(
        "clang++ -std=c++20 -O2 -D__HIP_PLATFORM_AMD__ -shared -fPIC -I{} core.cpp -lamdhip64 -o core.so
        {} -c 'import ctypes; ctypes.CDLL(\"{}\"); import core' 2>&1",
        cached("tools/include/python3.11").display(),
        cached("tools/bin/python").display(),
        system.trim(),
    );
    assert_eq!(in_kit(&sandbox, &script), "600342134\n");
}

#[test]
fn the_programs_of_amds_base_packages_work_or_are_refused_by_name() {
    let sandbox = hip_kit("");
    sandbox.write("a.cu", "cudaMalloc(&p, 1);\n");
    sandbox.write(
        "b.c",
        "#include <stddef.h>\nint answer(void) { return __clang_major__; }\n",
    );
    let answers = in_kit(
        &sandbox,
        r#"hipify-perl a.cu
        cd "$ROCM_PATH"
        for cpp in clang-cpp bin/amdclang-cpp llvm/bin/clang-cpp; do $cpp "$OLDPWD/b.c" | tail -n 1; done
        cd "$OLDPWD"
        "$ROCM_PATH/lib/llvm/bin/clang" -emit-llvm -c b.c
        llvm-link b.bc | opt -O1 | llc | grep -c '^answer:'"#,
    );
    let preprocessed = "int answer(void) { return 19; }\n".repeat(3);
    assert_eq!(answers, format!("hipMalloc(&p, 1);\n{preprocessed}1\n"));
    // Its exit code depends on the machine's driver, about which it speaks first.
    sandbox.sh("kitpin run -- rocminfo").says("ROCk module");
    for name in ["roc-obj-ls", "amdflang"] {
        sandbox
            .fails(&format!("kitpin run -- {name}"))
            .says(&format!("{name}: the compact ROCm does not have"));
    }
}

#[test]
fn hipcc_and_hipconfig_take_the_options_and_variables_of_amds() {
    let sandbox = hip_kit("");
    let root = sandbox.prefix("rocm").display().to_string();
    assert_eq!(
        in_kit(
            &sandbox,
            "hipconfig -hipclangpath -n --P -n\nhipconfig | sed -n 's/^ROCM_PATH *://p'"
        ),
        format!("{root}/lib/llvm/bin\namd\n{root}\n")
    );
    // Makefiles strip each `=` from this answer, so a macro must have no value.
    assert_eq!(
        in_kit(&sandbox, "hipconfig -C"),
        format!(" -D__HIP_PLATFORM_HCC__= -D__HIP_PLATFORM_AMD__= -I{root}/include")
    );
    assert_eq!(
        in_kit(&sandbox, "hipcc --cxxflags\necho\nhipcc --ldflags"),
        " -O3\n--driver-mode=g++ -O3 --hip-link"
    );
    sandbox.write(
        "host.cpp",
        "#ifdef __HIP__\n#error compiled as HIP\n#endif\n",
    );
    sandbox.write(
        "k.hip",
        "#if defined __HIP_DEVICE_COMPILE__\n#include <missing.h>\n#endif\n",
    );
    sandbox.write("empty.hip", "");
    let said = in_kit(
        &sandbox,
        "HIP_COMPILE_CXX_AS_HIP=0 hipcc -Werror -c host.cpp
        hipcc -Werror -nogpuinc -M k.hip
        HIPCC_VERBOSE=1 hipcc -Werror -nogpuinc -use-staticlib --hipcc-func-supp --amdhsa-code-object-version=4 \\
            --offload-arch=gfx000 --offload-arch=gfx908 -c empty.hip",
    );
    assert!(
        said.starts_with("k.o: k.hip\nhipcc-cmd: ") && said.contains(" -mcode-object-version=4 "),
        "{said}"
    );
}

#[test]
fn a_program_can_be_debugged_although_the_cxx_library_has_no_debug_information() {
    let sandbox = hip_kit("");
    let library = sandbox.prefix("rocm").join("lib/libstdc++.so.6");
    let sections = in_kit(
        &sandbox,
        &format!("llvm-readelf -S '{}'", library.display()),
    );
    assert!(sections.contains(".dynsym") && !sections.contains(".debug_info"));

    sandbox.write("main.cpp", "int main() {\n  throw 1;\n}\n");
    for flags in ["", "-static-libstdc++ -static-libgcc"] {
        let script = format!(
            "clang++ -g main.cpp {flags}\ngdb -batch -ex 'catch throw' -ex run -ex backtrace a.out"
        );
        assert!(in_kit(&sandbox, &script).contains("main.cpp:2"), "{flags}");
    }
}
