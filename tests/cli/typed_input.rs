//! What people type means what they meant, or is refused with the cause.

use crate::support::archive::Tar;
use crate::support::{Sandbox, listing};

#[test]
fn a_schema_in_quotes_is_read() {
    let sandbox = Sandbox::new();
    sandbox.tool("demo", "1");
    sandbox.write("kitpin.toml", "schema = \"1\"\n");
    sandbox.write("../home/config.toml", "schema = '1'\n");
    sandbox.ok("sed -i 's/^schema = 1/schema = \"1\"/' ../manifests/demo/1.toml && kitpin install demo --yes");
    sandbox.write("kitpin.toml", "schema = \"9\"\n");
    sandbox.refused("kitpin lock").says("it has schema 9");
}

#[test]
fn remove_heeds_the_version_and_the_package_that_it_is_given() {
    let sandbox = Sandbox::new();
    sandbox.tool("aa", "1.0");
    let parts = ["core", "more"]
        .map(|name| sandbox.artifact(&format!("{name}.tar"), &Tar::new().file(name, "").done()));
    sandbox.manifest(
        "bb",
        "1",
        &format!(
            "[components]\nmore = {{}}\n{}{}component = 'more'",
            parts[0], parts[1]
        ),
    );
    sandbox.ok("kitpin install aa bb --component more --yes");
    sandbox
        .refused("kitpin remove aa@9")
        .says("the project has `aa` 1.0, not 9");
    sandbox
        .refused("kitpin remove aa --component more")
        .says("`aa` does not ask for a component `more`");
    sandbox.ok("kitpin remove bb --component more && kitpin remove aa@1");
}

#[test]
fn each_kit_is_described_and_bundled_for_its_own_hosts() {
    let sandbox = Sandbox::new();
    sandbox.tool("demo", "1");
    sandbox.write(
        "kitpin.toml",
        "[packages]\ndemo = '1'\n[kits.a]\nhosts = ['windows-x86_64']\n",
    );
    sandbox
        .ok("kitpin lock && kitpin sbom && kitpin bundle ../out --all-hosts")
        .says("\"name\": \"demo\"");
}

#[test]
fn what_a_mac_packs_beside_the_wrapper_folder_is_left_out() {
    for names in [["._top", "top/bin/a"], ["top/bin/a", "__MACOSX/top/._bin"]] {
        let sandbox = Sandbox::new();
        let bytes = Tar::new().file(names[0], "").file(names[1], "").done();
        sandbox.manifest(
            "demo",
            "1",
            &(sandbox.artifact("a.tar", &bytes) + "strip = 'auto'"),
        );
        sandbox.ok("kitpin install demo --yes");
        assert_eq!(listing(&sandbox.prefix("demo")), ["bin/a"]);
    }
}

#[test]
fn a_path_that_no_shell_has_seen_means_what_a_shell_would_make_of_it() {
    let mut sandbox = Sandbox::new();
    sandbox.tool("demo", "1");
    sandbox.set("WHO", "user");
    sandbox.set("KITPIN_MIRROR", "~/../mirror");
    sandbox.set("KITPIN_MANIFESTS", "\"$HOME/../manifests\"");
    for home in [
        "~/store",
        "$HOME/store",
        "${HOME}/store",
        "%HOME%/store",
        "../$WHO/store",
        "'../user/store'",
    ] {
        sandbox.home = home.into();
        sandbox.ok("kitpin install demo --yes && rm -r ../user/store/prefixes/demo-* && test $(ls | wc -l) = 3");
    }
    for home in ["$UNSET/store", "../${UNSET}", "~nobody/store"] {
        sandbox.home = home.into();
        sandbox
            .refused("kitpin install --yes")
            .says("cannot tell which path");
    }
}

#[test]
fn a_store_that_cmake_could_not_use_is_refused_before_any_download() {
    for (folder, package, flaw) in [
        ("a[x]", "cmake", "a bracket"),
        ("a,b", "protobuf", "a comma"),
    ] {
        let mut sandbox = Sandbox::new();
        sandbox.home = sandbox.root.join(folder);
        sandbox
            .refused(&format!("kitpin install {package} --yes"))
            .says(flaw);
        sandbox.tool("demo", "1");
        sandbox.ok("kitpin install demo --yes");
    }
}

#[test]
fn a_licence_is_accepted_by_name_and_address() {
    let sandbox = Sandbox::new();
    for (package, terms) in [("one", "first"), ("same", "first"), ("other", "second")] {
        let artifact = sandbox.artifact(
            &format!("{package}.tar"),
            &Tar::new().file(package, "").done(),
        );
        let licence = format!(
            "[[accept]]\nname = 'eula'\ntitle = 'Terms'\nurl = 'https://example.org/{terms}'"
        );
        sandbox.manifest(package, "1", &(artifact + &licence));
    }
    sandbox.ok("kitpin install one --yes --accept-license eula && kitpin install same --yes");
    sandbox
        .refused("kitpin install other --yes")
        .says("example.org/second");

    // As the first release wrote it.
    sandbox.write("../home/licenses/msvc", "schema = 1\naccepted = \"msvc\"\n");
    sandbox
        .refused("kitpin install msvc clang-cl --target x86_64-pc-windows-msvc --yes")
        .says("cannot get");
}
