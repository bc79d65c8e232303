//! Releases that the catalog lacks, by the addresses that their templates give.

#![cfg(target_arch = "x86_64")]

use serde_json::json;

use crate::parts::with_layout;
use crate::support::archive::{self, Tar};
use crate::support::vendor::Vendor;
use crate::support::{Sandbox, sha256};

const NINJA: &str = "github.com/ninja-build/ninja/releases/download/v1.99.0/ninja-linux.zip";

fn ninja(says: &str) -> Vec<u8> {
    archive::zip([("ninja", format!("#!/bin/sh\necho {says}\n"))])
}

/// With its checksum file. Returns the folder's address.
fn publish_cmake(vendor: &Vendor, version: &str) -> String {
    let folder = format!("github.com/Kitware/CMake/releases/download/v{version}");
    let program = format!("#!/bin/sh\necho cmake {version}\n");
    let bytes = archive::gzip(&Tar::new().program("top/bin/cmake", &program).done());
    let file = format!("cmake-{version}-linux-x86_64.tar.gz");
    let line = format!("{}  {file}\n", sha256(&bytes));
    vendor.publish(&format!("{folder}/cmake-{version}-SHA-256.txt"), line);
    vendor.publish(&format!("{folder}/{file}"), bytes);
    folder
}

fn publish_list(vendor: &Vendor, repository: &str, tags: &[&str]) {
    let releases: Vec<_> = tags.iter().map(|tag| json!({ "tag_name": tag })).collect();
    vendor.publish(
        &format!("api.github.com/repos/{repository}/releases"),
        json!(releases).to_string(),
    );
}

#[test]
fn a_digest_comes_from_the_vendors_checksum_file() {
    let mut sandbox = Sandbox::new();
    let vendor = Vendor::of(&mut sandbox);
    let folder = publish_cmake(&vendor, "4.9.1");
    sandbox
        .ok("kitpin info cmake@4.9.1")
        .says("digests from the vendor's checksum file");
    sandbox
        .ok("kitpin install cmake@4.9.1 --yes && kitpin run cmake")
        .says("cmake 4.9.1")
        .omits("first download");
    assert!(
        sandbox
            .read("kitpin.lock")
            .contains("digest-from = \"checksum-file\"")
    );

    sandbox.enter("other");
    sandbox.ok("rm -r ../home");
    vendor.publish(
        &format!("{folder}/cmake-4.9.1-linux-x86_64.tar.gz"),
        archive::gzip(b""),
    );
    sandbox
        .refused("kitpin install cmake@4.9.1 --yes")
        .says("wrong SHA-256");
    for (text, words) in [
        ("<html>", "a web page"),
        ("6f1e  cmake", "cannot read the checksum file"),
    ] {
        vendor.publish(&format!("{folder}/cmake-4.9.1-SHA-256.txt"), text);
        sandbox
            .refused("kitpin install cmake@4.9.1 --yes")
            .says(words);
    }
}

#[test]
fn without_a_record_the_first_download_is_hashed_once_and_then_held_to() {
    let mut sandbox = Sandbox::new();
    let vendor = Vendor::of(&mut sandbox);
    vendor.publish(NINJA, ninja("first"));
    let install = "kitpin install ninja@1.99.0";
    let planned = sandbox.ok(&format!("{install} --dry-run --json")).json();
    assert!(
        planned["artifacts"][0]["sha256"].is_null() && planned["packages"][0]["prefix"].is_null()
    );
    sandbox.refused(install).says("--yes");
    assert!(!vendor.asked().contains(&"ninja-linux.zip".into()));

    let outcome = sandbox.ok(&format!("{install} --yes --json"));
    let digest = sha256(ninja("first"));
    outcome.says("trusted on this first download").says(&digest);
    assert_eq!(outcome.json()["artifacts"][0]["sha256"], digest);
    assert_eq!(
        outcome.json()["packages"][0]["prefix"],
        sandbox.prefix("ninja").to_str().unwrap()
    );
    assert_eq!(
        vendor.asked(),
        ["HEAD ninja-linux.zip", "ninja-linux.zip", "releases"]
    );
    sandbox
        .ok("kitpin info ninja@1.99.0")
        .says("digest from the first download");
    let lock = sandbox.read("kitpin.lock");
    assert!(lock.contains(&digest) && lock.contains("digest-from = \"first-download\""));

    sandbox.enter("on the same machine");
    sandbox
        .ok(&format!("{install} --yes && kitpin run ninja"))
        .says("first")
        .omits("trusted");
    assert_eq!(vendor.asked(), ["HEAD ninja-linux.zip"]);

    vendor.publish(NINJA, ninja("other"));
    sandbox.enter("after the vendor has replaced the file");
    sandbox
        .ok(&format!("{install} --yes && kitpin run ninja"))
        .says("other")
        .says("has changed since this machine last downloaded it");
    sandbox.enter("on the same machine");
    sandbox.ok("rm -r ../home .kitpin && kitpin lock --update");
    assert_eq!(sandbox.read("kitpin.lock"), lock);
    sandbox
        .refused("kitpin install --yes")
        .says("wrong SHA-256")
        .says("has replaced or removed the file");
}

#[test]
fn a_first_download_that_cannot_be_installed_is_not_held_to() {
    let mut sandbox = Sandbox::new();
    let vendor = Vendor::of(&mut sandbox);
    vendor.publish(NINJA, "Access denied by policy");
    sandbox.write("kitpin.toml", "[packages]\nninja = \"1.99.0\"\n");
    sandbox
        .refused("kitpin lock")
        .says("is not a `zip` archive");

    vendor.publish(NINJA, archive::zip([("moved/ninja", "")]));
    let install = "kitpin install ninja@1.99.0 --yes";
    sandbox
        .refused(install)
        .says("lack what the manifest promises: `bin/ninja`");
    vendor.publish(NINJA, ninja("whole"));
    sandbox
        .ok(&format!("{install} && kitpin run ninja"))
        .says("whole");
}

#[test]
fn githubs_list_gives_a_digest_without_a_download() {
    let mut sandbox = Sandbox::new();
    let vendor = Vendor::of(&mut sandbox);
    vendor.publish(NINJA, ninja("listed"));
    let digest = format!("sha256:{}", sha256(ninja("listed")));
    let list = json!([
        { "tag_name": "v1.99.1", "draft": true },
        { "tag_name": "v1.99.0", "assets": [{ "name": "ninja-linux.zip", "size": 1, "digest": digest }] },
    ]);
    vendor.publish(
        "api.github.com/repos/ninja-build/ninja/releases",
        list.to_string(),
    );
    sandbox.write("kitpin.toml", "[packages]\nninja = \"1.99\"\n");
    sandbox
        .ok("kitpin lock && cat kitpin.lock")
        .says("ninja 1.99.0")
        .says("digest-from = \"index\"");
    assert_eq!(vendor.asked(), ["HEAD ninja-linux.zip", "releases"]);
}

#[test]
fn update_and_list_look_upstream_only_when_asked_to() {
    let mut sandbox = Sandbox::new();
    let vendor = Vendor::of(&mut sandbox);
    publish_cmake(&vendor, "4.9.1");
    publish_list(
        &vendor,
        "Kitware/CMake",
        &["v5.0.0-rc1", "v4.9.1", "v4.4.2", "v3.10.0", "nightly"],
    );
    sandbox.write("kitpin.toml", "[packages]\ncmake = \"4\"\n");
    sandbox
        .ok("kitpin lock && kitpin lock --update && kitpin list")
        .omits("4.9.1");
    assert_eq!(vendor.asked().len(), 0);

    sandbox
        .fails("kitpin list --upstream")
        .says("upstream: 4.9.1")
        .says("incomplete for `clang-cl`, `ninja`, `protobuf`");
    for repository in [
        "llvm/llvm-project",
        "ninja-build/ninja",
        "protocolbuffers/protobuf",
    ] {
        publish_list(&vendor, repository, &[]);
    }
    let listed = sandbox.ok("kitpin list --upstream --json").json();
    let mut packages = listed["packages"].as_array().unwrap().iter();
    let cmake = packages.find(|package| package["name"] == "cmake").unwrap();
    assert_eq!(cmake["upstream"], json!(["4.9.1"]));
    sandbox
        .ok("kitpin lock --update --upstream")
        .says("cmake 4.4.2 -> 4.9.1");

    sandbox.ok("kitpin lock --update").says("up to date");
    sandbox.write("kitpin.toml", "[packages]\ncmake = \">=4\"\n");
    sandbox.ok("kitpin lock").omits("4.4.2");
    sandbox
        .refused("kitpin install cmake@4.7 --yes")
        .says("has no version `4.7`")
        .says("the nearest releases are 4.4.2 and 4.9.1");
}

#[test]
fn a_new_rocm_takes_the_narrowest_tarball_that_is_there() {
    let mut sandbox = Sandbox::new();
    let vendor = Vendor::of(&mut sandbox);
    let tarball = archive::gzip(&with_layout(Tar::new(), "top").done());
    for family in ["multiarch", "gfx90a"] {
        let file = format!("therock-dist-linux-{family}-10.9.0.tar.gz");
        vendor.publish(
            &format!("stable.repo.amd.com/rocm/core/tarball/{file}"),
            &tarball,
        );
    }
    sandbox
        .ok("kitpin install rocm@10.9 --gpu gfx1100 --component hipblas --yes")
        .says("family multiarch")
        .says("trusted on this first download");
    sandbox
        .ok("kitpin install --gpu gfx90a --yes && cat kitpin.lock")
        .says("linux-gfx90a-10.9.0");
    sandbox
        .refused("kitpin install --gpu gfx942 --yes")
        .says("cannot build for the GPU target `gfx942`");
}

#[test]
fn new_releases_of_llvm_and_protobuf_lock_for_every_host() {
    let mut sandbox = Sandbox::new();
    let vendor = Vendor::of(&mut sandbox);
    let llvm = "github.com/llvm/llvm-project/releases/download/llvmorg-24.1.0";
    let protobuf = "github.com/protocolbuffers/protobuf/releases/download/v36.0";
    let (xz, sources) = (archive::xz(b""), archive::gzip(b""));
    for (file, bytes) in [
        (format!("{llvm}/LLVM-24.1.0-Linux-X64.tar.xz"), &xz),
        (
            format!("{llvm}/clang+llvm-24.1.0-x86_64-pc-windows-msvc.tar.xz"),
            &xz,
        ),
        (format!("{protobuf}/protobuf-36.0.tar.gz"), &sources),
        (
            format!("{protobuf}/protoc-36.0-linux-x86_64.zip"),
            &archive::zip([("bin/protoc", "")]),
        ),
    ] {
        vendor.publish(&file, bytes);
    }
    sandbox.write(
        "kitpin.toml",
        "hosts = [\"linux-x86_64\", \"windows-x86_64\"]\n[packages]\nclang-cl = \"24.1\"\nprotobuf = \"36.0\"\n",
    );
    sandbox
        .ok("kitpin lock && cat kitpin.lock")
        .says("looks only for 24.1.0")
        .says("lib/clang/24/include")
        .says("7.36.0")
        .says(&sha256(&sources))
        .omits("win64");
    vendor.asked();
    sandbox.ok("kitpin lock").says("up to date");
    assert_eq!(vendor.asked().len(), 0);

    sandbox.enter("by its other number");
    sandbox.write("kitpin.toml", "[packages]\nprotobuf = \"7.36.0\"\n");
    sandbox.ok("kitpin lock").says("protobuf 36.0");
}

#[test]
fn a_project_can_bring_a_template_of_its_own() {
    let mut sandbox = Sandbox::new();
    let vendor = Vendor::of(&mut sandbox);
    vendor.publish(
        "files.test/2.5/demo-2.5.1.tar",
        Tar::new().file("demo-2", "").done(),
    );
    let rest = "[upstream]\nversions = [\"2.5.1\"]\n[[artifact]]\nurl = \"https://files.test/{series}/demo-{version}.tar\"\n\
        [[layout]]\nexpect = \"demo-{major}\"";
    let path = sandbox.manifest("demo", "1.0.0", rest);
    let text = sandbox.read(&path);
    sandbox.ok("kitpin manifest pin ../manifests && kitpin manifest check && kitpin install demo --yes").says("demo 2.5.1");
    assert_eq!(sandbox.read(&path), text);
    sandbox.manifest("demo", "1.0.0", &rest.replace("versions", "versoins"));
    sandbox
        .refused("kitpin install demo@3 --yes")
        .says("1.0.0.toml:5:1")
        .says("did you mean `versions`?");
}
