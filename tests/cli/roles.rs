//! Which package does which job, whatever its name.

use crate::support::Sandbox;
use crate::support::archive::Tar;

/// A package whose one program prints the package's name.
fn offer(sandbox: &Sandbox, package: &str, tool: &str) {
    let tar = Tar::new().program(
        &format!("bin/{tool}"),
        &format!("#!/bin/sh\necho {package}\n"),
    );
    let artifact = sandbox.artifact(&format!("{package}.tar"), &tar.done());
    sandbox.manifest(
        package,
        "1",
        &format!("{artifact}[[layout]]\ntools = {{ {tool} = \"bin/{tool}\" }}"),
    );
}

#[test]
fn a_tool_goes_to_its_usual_package_and_the_other_is_named() {
    let sandbox = Sandbox::new();
    offer(&sandbox, "another", "protoc");
    offer(&sandbox, "protobuf", "protoc");
    sandbox
        .ok("kitpin install another protobuf@1 --yes")
        .says("`protobuf` and `another` both offer `protoc`; the kit uses the one of `protobuf`");
    let both_ways = "kitpin run -- sh -c 'protoc && \"$PROTOC\"'";
    assert_eq!(sandbox.ok(both_ways).stdout, "protobuf\nprotobuf\n");
    sandbox.ok("kitpin remove protobuf");
    assert_eq!(sandbox.ok(both_ways).stdout, "another\nanother\n");
}

#[test]
fn two_equal_claims_to_a_role_are_refused_by_name() {
    for tool in ["protoc", "clang", "cmake", "ninja", "sysroot"] {
        let sandbox = Sandbox::new();
        offer(&sandbox, "one", tool);
        offer(&sandbox, "two", tool);
        sandbox
            .refused("kitpin install two one --yes")
            .says(&format!("`one` and `two` both offer `{tool}`"))
            .says("kitpin remove two");
    }
}

#[test]
fn an_own_compiler_for_windows_counts_as_one() {
    let sandbox = Sandbox::new();
    let tar = Tar::new()
        .program("bin/clang", "")
        .program("bin/clang-cl", "")
        .done();
    let tools = "[[layout]]\ntools = { clang = \"bin/clang\", clang-cl = \"bin/clang-cl\" }";
    sandbox.manifest("llvm", "1", &(sandbox.artifact("llvm.tar", &tar) + tools));
    let install = "kitpin install llvm --target x86_64-pc-windows-msvc --yes";
    sandbox
        .refused(install)
        .says("needs Microsoft's headers")
        .omits("no compiler");

    let tar = Tar::new()
        .file("VC/Tools/MSVC/14.44.1/include/a.h", "")
        .file("Windows Kits/10/Include/10.0.1.0/um/b.h", "");
    let tools = "[[layout]]\ntools = { winsysroot = \".\" }";
    sandbox.manifest(
        "sdk",
        "1",
        &(sandbox.artifact("sdk.tar", &tar.done()) + tools),
    );
    sandbox.ok(&format!("{install} sdk")).omits("warning");
    let tools_folder = sandbox.prefix("sdk").join("VC/Tools/MSVC/14.44.1");
    assert!(
        sandbox
            .read(".kitpin/toolchain.cmake")
            .contains(tools_folder.to_str().unwrap())
    );
}
