//! `manifest check`, `manifest pin` and the JSON Schema.

use crate::support::archive::{self, Tar};
use crate::support::server::{Response, Server};
use crate::support::{CHECKOUT, Sandbox, listing, sha256};

#[test]
fn pin_fills_in_digest_and_size_and_keeps_comments() {
    let sandbox = Sandbox::new();
    let bytes = Tar::new().file("a", "a").done();
    sandbox.artifact("a.tar", &bytes);
    sandbox.serve_from("http://127.0.0.1:9/", "mirror");
    let path = sandbox.manifest(
        "demo",
        "1",
        "# ours\n[[artifact]]\nurl = \"http://127.0.0.1:9/a.tar\" # upstream",
    );
    sandbox
        .refused("kitpin install demo --yes")
        .says("the key `sha256` is missing");
    sandbox.ok("kitpin manifest pin ../manifests && kitpin install demo --yes");
    let expected = format!(
        "# ours\n[[artifact]]\nurl = \"http://127.0.0.1:9/a.tar\" # upstream\nsha256 = \"{}\"\nsize = 2048\n",
        sha256(&bytes)
    );
    assert!(sandbox.read(&path).contains(&expected));
    sandbox.write("../mirror/a.tar", "changed");
    sandbox.ok("sed -i /^size/d ../manifests/demo/1.toml");
    sandbox
        .refused("kitpin manifest pin ../manifests")
        .says("--all");
}

#[test]
fn check_finds_what_parsing_does_not() {
    let sandbox = Sandbox::new();
    let artifact = sandbox.artifact("a.tar", &Tar::new().file("top/a", "a").done());
    sandbox.manifest("demo", "1", &artifact);
    sandbox
        .ok("kitpin manifest check")
        .says("1 recipe unpacked");
    for (rest, problem) in [
        (
            format!("{artifact}[[layout]]\nexpect = \"a\""),
            "lack what the manifest promises: `a`",
        ),
        (
            format!("{artifact}host = \"linux-x86_64\"\n[[layout]]\nhost = \"macos-aarch64\""),
            "layout 1 is unreachable",
        ),
        (
            format!("{artifact}[[rule]]\npackage = \"cmak\"\nbelow = \"2\"\nreason = \"\""),
            "no package has that name",
        ),
        (format!("{artifact}include = \"[\""), "unclosed"),
        (format!("{artifact}stripp = 1"), "did you mean `strip`?"),
        (format!("license = \"Ours\"\n{artifact}"), "not an SPDX"),
        (
            format!(
                "[[artifact]]\nurl = \"http://127.0.0.1:9/a.tar\"\nsha256 = \"{}\"",
                sha256("other")
            ),
            "wrong SHA-256",
        ),
    ] {
        sandbox
            .refused(&format!(
                "kitpin manifest check '{}'",
                sandbox.manifest("demo", "1", &rest).display()
            ))
            .says(problem);
    }
}

#[test]
fn check_can_ask_whether_each_source_still_answers() {
    let server = Server::new(|request| {
        if request.path == "/here.tar" {
            Response::whole(b"x")
        } else {
            Response::status(404)
        }
    });
    let sandbox = Sandbox::new();
    sandbox.manifest(
        "demo",
        "1",
        &format!(
            "[[artifact]]\nurl = [\"{0}/here.tar\", \"{0}/gone.tar\"]\nsha256 = \"{1}\"",
            server.url,
            sha256("x")
        ),
    );
    sandbox.ok("kitpin manifest check").says("not tried");
    assert!(server.requests().is_empty());
    sandbox
        .refused("kitpin manifest check --sources")
        .says("gone.tar: HTTP 404")
        .omits("here.tar: ");
}

#[test]
fn pin_takes_a_release_with_its_dependencies_from_an_apt_repository() {
    let mut files = std::collections::BTreeMap::new();
    let mut index = String::new();
    for (name, version, depends) in [
        ("hip-dev", "9.0-1", "core (>= 2.0),\n libc6, docs"),
        ("core", "1.0", ""),
        ("core", "2.0~rc1", ""),
        ("core", "2.10", ""),
        ("docs", "1", ""),
        ("hipblas-dev", "1", "missing | rocblas, core"),
        ("rocblas", "1", ""),
    ] {
        let data = Tar::new()
            .file(&format!("./opt/rocm-9.0.0/{name}-{version}"), "x")
            .file("./usr/share/doc/a/b", "x")
            .done();
        let (deb, file) = (
            archive::deb(".gz", &archive::gzip(&data)),
            format!("pool/{name}_{version}.deb"),
        );
        index += &format!(
            "Package: {name}\nVersion: {version}\nDepends: {depends}\nFilename: {file}\nSize: {}\nSHA256: {}\n\n",
            deb.len(),
            sha256(&deb)
        );
        files.insert(format!("/apt/{file}"), deb);
    }
    files.insert(
        "/apt/dists/jammy/main/binary-amd64/Packages.gz".into(),
        archive::gzip(index.as_bytes()),
    );
    let server = Server::new(move |request| {
        files
            .get(&request.path)
            .map_or(Response::status(404), |bytes| {
                Response::file(request, bytes)
            })
    });

    let mut sandbox = Sandbox::new();
    sandbox.env.remove("KITPIN_MIRROR");
    let apt = format!(
        "[components]\nhipblas = {{}}\n[apt]\nurl = \"{}/apt\"\nsuite = \"jammy\"\nroot = \"opt/rocm-9.0.0\"\npackages = \"hip-dev\"\nskip = \"docs\"\n",
        server.url
    );
    let path = sandbox.manifest("sdk", "9.0.0", &apt);
    sandbox
        .ok("kitpin manifest pin ../manifests")
        .says("left to the host: libc6");
    let once = sandbox.read(&path);
    sandbox.ok("kitpin manifest pin ../manifests && kitpin manifest check");
    assert_eq!(sandbox.read(&path), once);
    if cfg!(target_arch = "x86_64") {
        sandbox.ok("kitpin install sdk --yes");
        assert_eq!(
            listing(&sandbox.prefix("sdk")),
            ["core-2.10", "hip-dev-9.0-1"]
        );
        sandbox.ok("kitpin install --component hipblas --yes");
        assert_eq!(
            listing(&sandbox.prefix("sdk")),
            ["core-2.10", "hip-dev-9.0-1", "hipblas-dev-1", "rocblas-1"]
        );
        assert_eq!(
            sandbox
                .ok("kitpin remove --component hipblas && tail -n 1 kitpin.toml")
                .stdout,
            "sdk = \"9.0\"\n"
        );
    }

    let path = sandbox.manifest("rocm", "9.0.0", &format!("{apt}like = \"7.2.2\"\n"));
    sandbox
        .ok("kitpin manifest pin ../manifests/rocm && kitpin info rocm@9")
        .says("gfx950");
    assert!(sandbox.read(path).contains("lib/llvm/bin/clang++"));
}

#[test]
fn the_schema_that_is_printed_is_the_published_one() {
    let published =
        std::fs::read_to_string(format!("{CHECKOUT}/docs/manifest.schema.json")).unwrap();
    assert!(Sandbox::new().ok("kitpin manifest schema").stdout == published);
}

#[test]
fn a_project_can_bring_its_own_manifests() {
    let mut sandbox = Sandbox::new();
    sandbox.tool("demo", "1");
    sandbox.env.remove("KITPIN_MANIFESTS");
    sandbox.write("kitpin.toml", "manifests = \"own\"\n");
    assert_eq!(
        sandbox.ok("mv ../manifests own && mkdir sub && cd sub && kitpin install demo --yes && kitpin run demo").stdout,
        "demo 1\n"
    );
}

#[test]
fn releases_share_fragments_and_the_lock_stays_whole() {
    let sandbox = Sandbox::new();
    let shared = sandbox.artifact("runtime.tar", &Tar::new().file("lib/runtime", "r").done());
    let layout = "[[layout]]\nenv = { KEPT = \"shared\", REPLACED = \"shared\" }";
    sandbox.write(
        "../manifests/demo/fragments/common.toml",
        format!("schema = 1\ndescription = \"Shared words\"\n{shared}{layout}"),
    );
    let own = sandbox.artifact("demo.tar", &Tar::new().file("lib/demo", "d").done());
    sandbox.manifest(
        "demo",
        "1",
        &format!("fragments = \"demo/common\"\n{own}[[layout]]\nenv = {{ REPLACED = \"own\" }}"),
    );
    sandbox
        .ok("kitpin manifest check ../manifests/demo")
        .says("1 recipe unpacked")
        .omits("common");
    sandbox.ok("kitpin info demo").says("Shared words");
    sandbox.ok("kitpin install demo --yes && rm -r ../manifests/demo ../home .kitpin && kitpin install --locked --yes");
    assert_eq!(
        listing(&sandbox.prefix("demo")),
        ["lib/demo", "lib/runtime"]
    );
    sandbox
        .ok("kitpin run env")
        .says("KEPT=shared")
        .says("REPLACED=own");
}

#[test]
fn a_mistake_about_a_fragment_is_pointed_at() {
    let sandbox = Sandbox::new();
    let own = sandbox.artifact("demo.tar", &Tar::new().file("a", "a").done());
    sandbox.write(
        "../manifests/demo/fragments/named.toml",
        "schema = 1\nversion = \"2\"\n",
    );
    sandbox.write("../manifests/demo/fragments/newer.toml", "schema = 9\n");
    for (fragment, place, words) in [
        ("demo/gone", "1.toml:4:13", "demo/fragments/gone.toml"),
        ("../../etc", "1.toml:4:13", "write `PACKAGE/NAME`"),
        ("demo/named", "named.toml:2:1", "unknown key `version`"),
        ("demo/newer", "newer.toml", "upgrade kitpin"),
    ] {
        sandbox.manifest("demo", "1", &format!("fragments = \"{fragment}\"\n{own}"));
        sandbox
            .refused("kitpin install demo --yes")
            .says(place)
            .says(words);
    }
}
