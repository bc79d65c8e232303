//! The same bytes for Windows, PDBs included.

use super::Twins;
use crate::support::CHECKOUT;
use crate::windows::{TARGET, with_wine};
use crate::{cached, matrix, real};

/// Each has the sysroot under another path.
fn windows_twins(arguments: &str) -> Twins {
    let twins = Twins::of(with_wine(real()), with_wine(real()));
    twins.ok(&format!(
        "cp '{CHECKOUT}/examples/windows-cross/main.cpp' . && cp -al '{0}' ../sysroot 2>/dev/null || cp -a '{0}/.' ../sysroot
        kitpin install --yes clang-cl@21 cmake@4.4 ninja {TARGET} --winsysroot ../sysroot {arguments}",
        cached("winsysroot").display()
    ));
    twins.write(
        "part.cpp",
        "#include <WINDOWS.h>\nnamespace { struct Hidden { virtual int get() { return GetTickCount(); } }; }
        __declspec(dllexport) void *part() { return new Hidden; }\n",
    );
    twins.write(
        "version.rc",
        "1 VERSIONINFO\nFILEVERSION 1,0,0,0\nBEGIN\nEND\n",
    );
    twins.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.25)\nproject(p CXX RC)\nset(CMAKE_COMPILE_WARNING_AS_ERROR ON)\nadd_library(part part.cpp)\nadd_library(shared SHARED part.cpp)
        add_executable(app main.cpp version.rc)\ntarget_link_libraries(app part AdvApi32.Lib)\ninstall(TARGETS app part shared)",
    );
    twins
}

#[test]
fn programs_libraries_and_pdbs_are_the_same_in_both_styles() {
    let with_make = "RelWithDebInfo -G 'Unix Makefiles'";
    for (driver, runtime, optimised) in [
        ("cl", "static", matrix(["Release"], [with_make])),
        ("gnu", "dynamic", matrix([with_make], ["Release"])),
    ] {
        let twins = windows_twins(&format!("--driver {driver} --msvc-runtime {runtime}"));
        if driver == "cl" {
            twins.build("-DCMAKE_BUILD_TYPE=Release");
            twins
                .compare("out")
                .says("an anonymous namespace")
                .says("a time");
        }
        twins.install("");
        for build_type in optimised.into_iter().chain(["Debug"]) {
            twins.build(&format!("-DCMAKE_BUILD_TYPE={build_type}"));
            twins.assert_same("\"$BUILD\"");
        }
        twins
            .first
            .ok("test -s build/app.pdb && wine out/bin/app.exe && kitpin audit build")
            .says(&format!("{runtime} debug runtime"));
    }
}

#[test]
fn compilers_called_by_hand_give_the_same_bytes() {
    let twins = windows_twins("");
    twins.install("");
    twins.ok("mkdir out && eval \"$(kitpin env)\" && clang-cl /Z7 /c part.cpp /Foout/part.obj && clang-cl /O2 /EHsc main.cpp part.cpp /Feout/app.exe");
    twins.assert_same("out");
}
