//! Python extensions: the example with pip and auditwheel, and the kit's libraries after numpy.

use crate::manual::{commands_of, run};
use crate::support::{CHECKOUT, Sandbox};
use crate::{cached, kit, matrix, real};

/// Installs the wheel of this form into a new environment, and returns the command that tries it there.
fn installed(sandbox: &Sandbox, form: &str, tag: &str) -> String {
    sandbox.ok(&format!(
        "python3 -m venv --without-pip ../{form} &&
        .venv/bin/pip --python ../{form}/bin/python install wheelhouse/{form}/saxpy-1.0.0-*-{tag}_x86_64.whl"
    ));
    let left = sandbox.ok(&format!(
        "cd ../{form}/lib/*/site-packages/saxpy && {{ grep -rlF -e \"$KITPIN_HOME\" -e '{}' . || true; }}",
        sandbox.root.display()
    ));
    assert_eq!(left.stdout, "", "these hold a path of this machine");
    format!("../{form}/bin/python try_it.py")
}

#[test]
fn the_example_installs_with_pip_and_makes_both_wheels() {
    let mut sandbox = real();
    sandbox.ok(&format!(
        "cd '{CHECKOUT}/examples/python' && cp -r CMakeLists.txt kitpin.toml pyproject.toml src try_it.py \"$OLDPWD\""
    ));
    sandbox.set("PIP_NO_INDEX", "1");
    sandbox.set("PIP_FIND_LINKS", cached("wheels"));
    // These two only save time.
    sandbox.set("PIP_COMPILE", "0");
    sandbox.set("AUDITWHEEL_ZIP_COMPRESSION_LEVEL", "0");
    let works = "HIP runtime 60342134";
    run(&sandbox, &commands_of("docs/python.md")).says(works);
    sandbox
        .ok("kitpin audit --kit wheel --portable --verbose wheelhouse/small")
        .says("GPU code for gfx1100, gfx90a");

    let small = installed(&sandbox, "small", "manylinux_2_28");
    sandbox
        .ok(&format!("env -i ROCM_PATH=\"$(kitpin path rocm)\" {small}"))
        .says(works);
    sandbox
        .fails(&format!("env -i ROCM_PATH=/nowhere {small}"))
        .says("saxpy needs ROCm 6; set ROCM_PATH");

    let full = installed(&sandbox, "full", "manylinux_2_35");
    sandbox
        .ok(&format!("env -i LD_DEBUG=libs {full}"))
        .says(works)
        .says("saxpy/lib/libamdhip64.so.6")
        .omits("störe");
    let libraries = sandbox
        .ok("ls ../full/lib/*/site-packages/saxpy/lib")
        .stdout;
    for name in ["libamdhip64", "libamd_comgr", "libhsa-runtime64", "libLLVM"] {
        assert_eq!(libraries.matches(name).count(), 1, "{libraries}");
    }
    sandbox.ok("ls ../full/lib/*/site-packages/saxpy/licenses/*/hip-runtime-amd");
}

#[test]
fn the_prebuilt_grpc_and_protobuf_load_after_the_systems_libstdcxx() {
    let more = ["grpc@1.80", "grpc@1.83", "protobuf@29.3"];
    for request in matrix(["grpc@1.74"], more) {
        let sandbox = kit(request);
        // numpy's wheel loads the system's, which on Debian 12 is GCC 12's.
        sandbox
            .ok(&format!(
                "for package in {} protobuf; do
                  LD_PRELOAD=$(c++ -print-file-name=libstdc++.so.6) ldd -r \"$(kitpin path $package)\"/lib/lib[gpr]*.so.* || exit
                done",
                request.split_once('@').unwrap().0
            ))
            .says("libprotoc.so")
            .omits("not found")
            .omits("__cxa_call_terminate");
    }
}
