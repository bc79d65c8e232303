//! A library's `license`, its licence files, `kitpin licenses` and the SBOM. Libraries of headers need no compiler.

use cyclonedx_bom::prelude::{Bom, SpecVersion, Validate};
use serde_json::{Value, json};

use crate::support::archive::{Tar, gzip};
use crate::support::{Sandbox, listing, sha256};

#[track_caller]
fn valid_sbom(sandbox: &Sandbox) -> Vec<Value> {
    let sbom = sandbox.ok("kitpin sbom");
    let bom = Bom::parse_from_json_with_version(sbom.stdout.as_bytes(), SpecVersion::V1_5);
    let result = bom.unwrap().validate_version(SpecVersion::V1_5);
    assert!(result.passed(), "{result:?}");
    sbom.json()["components"].as_array().unwrap().clone()
}

#[test]
fn a_license_is_checked_and_a_change_of_it_builds_nothing() {
    let sandbox = Sandbox::new();
    sandbox.commit("codec", "echo 1 >codec.h; echo 'MIT License' >LICENSE");
    sandbox.ok("kitpin add ../repos/codec.git");
    let (prefix, stored) = (sandbox.prefix("codec"), sandbox.stored("prefixes"));
    sandbox
        .ok("kitpin licenses")
        .says("ships not stated")
        .says("kitpin add codec --license")
        .omits("MIT");
    assert_eq!(
        valid_sbom(&sandbox)[0]["licenses"][0]["license"]["name"],
        "NOASSERTION"
    );

    let wrong = sandbox.sh("kitpin add codec --license MIT/Apache-2.0");
    assert_eq!(
        wrong
            .says("is not an SPDX expression")
            .says("did you mean `MIT OR Apache-2.0`?")
            .code,
        2
    );
    sandbox
        .ok("mv ../repos ../away && rm -r ../home/cache && kitpin add codec --license 'mit or apache-2.0'")
        .says("its licence has changed");
    assert_eq!(
        (sandbox.prefix("codec"), sandbox.stored("prefixes")),
        (prefix, stored)
    );
    assert!(
        sandbox
            .read("kitpin.toml")
            .contains("license = \"MIT OR Apache-2.0\"")
    );
    assert_eq!(
        valid_sbom(&sandbox)[0]["licenses"],
        json!([{ "expression": "MIT OR Apache-2.0" }])
    );

    for (line, message) in [
        (
            "git = 'h:a', license = 'MIT AND'",
            "is not an SPDX expression",
        ),
        ("git = 'h:a', license = 'Ours'", "`LicenseRef-NAME`"),
        (
            "version = '1', license = 'MIT'",
            "only a library has `license`",
        ),
    ] {
        sandbox.write("kitpin.toml", format!("[packages]\ncodec = {{ {line} }}\n"));
        sandbox
            .refused("kitpin lock")
            .says(message)
            .says("kitpin.toml:2:");
    }
}

#[test]
fn licence_files_are_kept_from_all_of_the_sources() {
    let sandbox = Sandbox::new();
    let part = sandbox.commit("part", "echo part >COPYING.LESSER");
    let kept = "COPYRIGHT LICENSES/MIT.txt UNLICENSE cpp/LICENSE-APACHE docs/license.rst vendor/x/ThirdPartyNotices.txt";
    let others =
        "cpp/include/license.h tests/gtest/LICENSE .github/LICENSE tools/copyright.py README.md";
    sandbox.commit(
        "codec",
        &format!(
            "for file in {kept} {others}; do mkdir -p $(dirname $file); echo $file >$file; done
            echo '#!/bin/sh' >tools/add-license; ln -s ../UNLICENSE cpp/NOTICE; link third/part ../part.git {part}"
        ),
    );
    sandbox.ok("kitpin add ../repos/codec.git --dir cpp");
    let mut expected = Vec::from_iter(
        kept.split(' ')
            .chain(["cpp/NOTICE", "third/part/COPYING.LESSER"]),
    );
    expected.sort_unstable();
    assert_eq!(
        listing(&sandbox.prefix("codec").join("share/licenses/codec")),
        expected
    );
}

#[test]
fn the_notice_has_the_texts_of_what_ships_and_follows_a_folder() {
    let sandbox = Sandbox::new();
    let package = |name: &str, files: Tar, rest: &str| {
        let artifact = sandbox.artifact(&format!("{name}.tar.gz"), &gzip(&files.done()));
        sandbox.manifest(name, "1.0", &format!("license = 'Zlib'\n{artifact}{rest}"));
    };
    let texts = Tar::new()
        .file("doc/a/LICENSE", b"\xa9 Some One\r\n")
        .file("doc/b/LICENSE.txt", b"\xa9 Some One\n")
        .file("doc/b/LICENSE.gz", gzip(b"packed"))
        .file("doc/b/README", "other");
    package(
        "base",
        texts,
        "license = 'ISC'\n[[layout]]\nlicenses = 'doc/*/LICENSE*'",
    );
    package("bare", Tar::new().file("include/bare.h", ""), "");
    let tool = Tar::new().file("COPYING", "of the tool");
    package(
        "tool",
        tool,
        "[[layout]]\ntool-only = true\nlicenses = 'COPYING'",
    );
    sandbox.write("part/part.h", "");
    sandbox.write("part/LICENSE", "First terms.\n");
    sandbox.write(
        "kitpin.toml",
        "[packages]\nbase = '1'\nbare = '1'\ntool = '1'\npart = { path = 'part', builder = 'headers', license = 'LicenseRef-Ours' }\n",
    );
    sandbox.ok("kitpin lock");
    insta::assert_snapshot!(sandbox.ok("kitpin licenses"), @r"
    exit 0
    [stdout]
    package  version  use         licence
    bare     1.0      ships       Zlib
    base     1.0      ships       Zlib
    part     0        ships       LicenseRef-Ours
    tool     1.0      build tool  Zlib

    base has parts under other licences:
      ISC: base.tar.gz
    ");
    assert_eq!(
        sandbox.ok("kitpin licenses --json").json()["packages"][2]["files"],
        Value::Null
    );
    sandbox
        .refused("kitpin licenses --texts")
        .says("run `kitpin install`");
    assert_eq!(
        valid_sbom(&sandbox)[2]["licenses"][0]["expression"],
        "LicenseRef-Ours"
    );

    sandbox
        .ok("kitpin install --yes --quiet && kitpin licenses --texts")
        .says("--- doc/a/LICENSE --- © Some One --- doc/b/LICENSE.txt --- This has the same text as doc/a/LICENSE. ===")
        .says("part 0 Licence: LicenseRef-Ours")
        .says("--- part/LICENSE --- First terms.")
        .says("add their terms yourself: bare")
        .omits("of the tool");
    sandbox.ok("rm part/LICENSE && echo 'Second terms.' >part/COPYING && kitpin install");
    assert_eq!(
        sandbox.ok("kitpin licenses --texts --json").json()["packages"][2]["files"],
        json!([{ "path": "share/licenses/part/COPYING", "text": "Second terms.\n" }])
    );
}

#[test]
fn libraries_from_one_archive_give_it_all_their_licences() {
    let sandbox = Sandbox::new();
    let source = format!(
        "url = 'https://github.com/Some/Codec/archive/refs/tags/v1.2.tar.gz', sha256 = '{}', builder = 'headers'",
        sha256("codec")
    );
    sandbox.write(
        "kitpin.toml",
        format!("[packages]\na = {{ {source}, license = 'MIT OR ISC' }}\nb = {{ {source}, license = 'Zlib' }}\n"),
    );
    sandbox.ok("kitpin lock");
    let mut components = valid_sbom(&sandbox);
    components.retain(|own| own["bom-ref"] == format!("sha256:{}", sha256("codec")));
    let [component] = &components[..] else {
        panic!("one archive is one component");
    };
    assert_eq!(component["purl"], "pkg:github/some/codec@v1.2");
    assert_eq!(
        component["licenses"][0]["expression"],
        "(MIT OR ISC) AND (Zlib)"
    );
}
