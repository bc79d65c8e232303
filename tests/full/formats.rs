//! Projects and a store that a released kitpin wrote, with real kits. `scripts/record-formats` made them.

use std::fs::{self, File};
use std::path::Path;

use crate::cached;
use crate::support::{CHECKOUT, Sandbox, snapshot};
use crate::windows::with_wine;

/// The stored files name this folder.
const ROOT: &str = "/tmp/kitpin-formats";

/// The recorded project and store, back in their place. The tests take turns there.
struct Released {
    sandbox: Sandbox,
    _turn: File,
}

impl Released {
    /// `set` is a folder of `tests/formats`.
    fn restore(set: &str) -> Self {
        let turn = File::create(format!("{ROOT}.lock")).unwrap();
        turn.lock().unwrap();
        let mut sandbox = Sandbox::new();
        sandbox.ok(&format!(
            "rm -rf {ROOT} && cp -a '{CHECKOUT}/tests/formats/{set}' {ROOT} && cp -a '{}' {ROOT}/",
            cached("winsysroot").display()
        ));
        sandbox.home = Path::new(ROOT).join("home");

        // The prebuilt prefixes are too large to keep, so they come from their lock.
        sandbox.project = Path::new(ROOT).join("prebuilt");
        let install = format!(
            "kitpin install --locked --yes --mirror '{}'",
            cached("mirror").display()
        );
        let recorded = sandbox.stored("cache");
        sandbox
            .ok(&install)
            .omits("ninja 1.13.2 is not from the built-in catalog");
        if sandbox.read("kitpin.toml").contains("[kits.windows]") {
            sandbox.ok(&format!(
                "{install} --kit windows --winsysroot ../winsysroot"
            ));
            sandbox = with_wine(sandbox);
        }
        for archive in sandbox.stored("cache") {
            if !recorded.contains(&archive) {
                fs::remove_file(sandbox.home.join("cache").join(archive)).unwrap();
            }
        }

        sandbox.project = Path::new(ROOT).join("project");
        Self {
            sandbox,
            _turn: turn,
        }
    }
}

impl Drop for Released {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(ROOT);
    }
}

fn presets_of(sandbox: &Sandbox) -> serde_json::Value {
    serde_json::from_str(&sandbox.read("CMakeUserPresets.json")).unwrap()
}

#[test]
fn released_kits_install_offline_and_build() {
    let released = Released::restore("1-kits");
    let sandbox = &released.sandbox;
    let receipts: Vec<String> = sandbox
        .stored("prefixes")
        .iter()
        .map(|name| sandbox.read(format!("../home/prefixes/{name}/.kitpin-receipt")))
        .collect();
    let recorded = sandbox.read("../prebuilt-receipts.jsonl");
    assert_eq!(recorded.lines().count(), 4);
    for header in recorded.lines() {
        assert!(
            receipts.iter().any(|receipt| receipt.starts_with(header)),
            "no prefix is as {header}"
        );
    }

    let (project, prefixes) = (snapshot(&sandbox.project), sandbox.stored("prefixes"));
    let presets = presets_of(sandbox);
    for (kit, preset, program, answer) in [
        ("default", "kitpin", "build/app", "42"),
        (
            "windows",
            "kitpin-windows",
            "wine build-windows/app.exe",
            "40",
        ),
    ] {
        // Only the source builds are made again. The mirror has nothing but their sources.
        sandbox.ok(&format!(
            "kitpin --kit {kit} install --locked --offline --mirror ../mirror --yes"
        ));
        let cmake = format!("kitpin --kit {kit} run -- cmake");
        sandbox
            .fails(&format!("{cmake} --preset {preset}"))
            .says("cmake --fresh");
        sandbox.ok(&format!("kitpin --kit {kit} verify && {cmake} --fresh --preset {preset} && {cmake} --build --preset {preset}"));
        assert_eq!(sandbox.ok(program).stdout.trim(), answer);
    }
    assert_eq!(sandbox.gpus_in("build/app"), ["gfx90a"]);
    let mut added = sandbox.stored("prefixes");
    added.retain(|name| !prefixes.contains(name));
    let packages = Vec::from_iter(added.iter().map(|name| name.split('-').next().unwrap()));
    assert_eq!(packages, ["kernel", "plain", "plain"]);
    let now = snapshot(&sandbox.project);
    for file in ["kitpin.toml", "kitpin.lock"] {
        assert_eq!(now[file], project[file], "{file} has changed");
    }
    // The presets gain the check of their build folder and those with a build type, and keep all else.
    let mut now = presets_of(sandbox);
    for list in ["configurePresets", "buildPresets", "testPresets"] {
        let all = now[list].as_array_mut().unwrap();
        all.retain(|preset| preset["vendor"]["kitpin"]["build-type"].is_null());
    }
    for preset in now["configurePresets"].as_array_mut().unwrap() {
        let variables = preset["cacheVariables"].as_object_mut().unwrap();
        variables.remove("CMAKE_PROJECT_INCLUDE_BEFORE").unwrap();
    }
    assert_eq!(now, presets);

    // A fresh clone has no `.kitpin/`, and finds the same builds.
    sandbox
        .ok("rm -r .kitpin && kitpin install --locked --offline")
        .says("Everything is installed");
}

#[test]
fn a_released_store_serves_offline_and_its_library_is_built_again_once() {
    const WHY: &str = "an earlier kitpin built part 1";
    let released = Released::restore("2-store");
    let sandbox = &released.sandbox;
    let files = ["kitpin.toml", "kitpin.lock", "CMakeUserPresets.json"];
    let before = files.map(|file| sandbox.read(file));
    sandbox
        .ok("kitpin install --kit small --locked --offline && kitpin verify --kit small")
        .says("Everything is installed: data 1");
    let install = "kitpin install --locked --offline --yes --build-cache ../build-cache";
    sandbox.ok(install).says(WHY).says("Installed 1 package");
    sandbox
        .ok(install)
        .omits(WHY)
        .says("Everything is installed");
    let built = sandbox.ok(
        "kitpin verify && kitpin run -- cmake --fresh --preset kitpin && kitpin run -- cmake --build build && build/app",
    );
    assert!(built.stdout.ends_with("\n42\n"), "{built}");
    assert_eq!(files.map(|file| sandbox.read(file)), before);

    // The old build, its log and nothing else are of no use now.
    let freed = sandbox
        .ok("kitpin gc --yes --forget recorder --json")
        .json();
    let items = freed["items"].as_array().unwrap().iter();
    let kinds = Vec::from_iter(items.map(|item| item["kind"].as_str().unwrap()));
    assert_eq!(kinds, ["prefix", "log"]);
}

#[test]
fn a_lock_of_schema_3_with_each_kind_of_library_installs_offline_and_builds() {
    let released = Released::restore("3-store");
    let sandbox = &released.sandbox;
    let files = ["kitpin.toml", "kitpin.lock", "CMakeUserPresets.json"];
    let before = files.map(|file| sandbox.read(file));
    for kit in ["default", "small"] {
        sandbox.ok(&format!(
            "kitpin install --kit {kit} --locked --offline --yes && kitpin verify --kit {kit}"
        ));
    }
    let build = "kitpin run -- cmake --build build && build/app";
    let built = sandbox.ok(&format!(
        "kitpin run -- cmake --fresh --preset kitpin && {build}"
    ));
    // The digits come from `flags`, the folder, the commit, and the patched archive.
    assert!(built.stdout.ends_with("\n11142\n"), "{built}");
    let edited = sandbox.ok(&format!(
        "sed -i s/1000/2000/ libs/near/include/near.h && {build}"
    ));
    assert!(edited.stdout.ends_with("\n12142\n"), "{edited}");
    assert_eq!(files.map(|file| sandbox.read(file)), before);
}

#[test]
fn a_released_inventory_makes_a_smaller_prefix_without_any_archive() {
    let released = Released::restore("2-store");
    let sandbox = &released.sandbox;
    let small = sandbox.ok("kitpin path data --kit small").stdout;
    let small = Path::new(small.trim_end());
    let files = snapshot(small);
    fs::remove_dir_all(small).unwrap();
    sandbox.ok("rm ../home/cache/* && kitpin install --kit small --locked --offline --yes");
    assert_eq!(snapshot(small), files);
}

#[test]
fn a_released_prefix_without_an_inventory_verifies_and_gains_a_component() {
    let mut released = Released::restore("1-kits");
    let sandbox = &mut released.sandbox;
    sandbox.project = Path::new(ROOT).join("prebuilt");
    let old = sandbox.prefix("rocm");
    sandbox.ok("rm -r ../home/inventories && kitpin verify");
    sandbox.ok(&format!(
        "kitpin install --component hipcub --yes --mirror '{}' && kitpin verify",
        cached("mirror").display()
    ));
    assert_ne!(old, sandbox.prefix("rocm"));
}
