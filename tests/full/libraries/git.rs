//! A library from git is installed and used. `tests/cli/git` has the ways in which it is locked.

#[test]
fn a_library_with_nested_submodules_installs_from_its_server_and_from_a_bundle_without_git() {
    let mut sandbox = crate::kit("cmake@4.4 ninja");
    sandbox.ok("kitpin bundle ../bundle");
    sandbox.nested_repositories();
    let (daemon, web) = (sandbox.git_daemon(), sandbox.git_over_http());
    sandbox.ok("git config --global credential.helper store");
    let login = web.url.replace("//", "//me:hunter2@");
    sandbox.write("../user/.git-credentials", format!("{login}\n"));
    sandbox.ok(&format!(
        "kitpin add {daemon}/team/codec.git@v2.1 private={}/team/codec.git@v2.1",
        web.url
    ));
    let uses = "find_package(private REQUIRED)\ntarget_link_libraries(app private::private)";
    assert_eq!(
        sandbox.value_of("INNER", "#include <codec.h>", uses, ""),
        "3"
    );
    sandbox.ok("kitpin verify && kitpin status --check && kitpin bundle ../bundle && rm -rf ../repos .kitpin");

    sandbox.home = sandbox.root.join("second store");
    sandbox.lose_git();
    sandbox
        .ok("kitpin install --locked --yes --offline --mirror ../bundle")
        .says("+ codec 2.1 (built)");
    let header = sandbox
        .prefix("codec")
        .join("include/parts/middle/inner/inner.h");
    assert_eq!(sandbox.read(header), "#define INNER 3\n");
}
