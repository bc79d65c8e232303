//! ROCm from AMD's packages, by part and GPU target. The packages are stand-ins, and the compiler is a script.

#![cfg(target_arch = "x86_64")]

mod bad_indexes;
mod components;
mod older_debs;

use serde_json::Value;

use crate::support::archive::{self, Tar};
use crate::support::vendor::{AMD_7, AMD_10, AmdPackage, Vendor, amds_packages, series_of};
use crate::support::{Sandbox, sha256};

const MINIMAL: &str = "kitpin install rocm@10.2 --profile minimal --yes";
const CORE: [&str; 6] = [
    "base",
    "llvm",
    "llvm-dev",
    "runtime",
    "runtime-dev",
    "sysdeps",
];

/// The text of a `Packages` index, and where it is published.
pub struct Repository {
    pub index: String,
    address: String,
    suite: &'static str,
}

impl Repository {
    fn at(address: &str, suite: &'static str) -> Self {
        Self {
            index: String::new(),
            address: address.into(),
            suite,
        }
    }

    /// Each package also holds a file of its own name, and the first what the layout promises.
    fn add(&mut self, vendor: &Vendor, root: &str, version: &str, packages: &[AmdPackage]) {
        for (number, package) in packages.iter().enumerate() {
            let AmdPackage { name, depends, .. } = package;
            let mut data = Tar::new().file(&format!("./{root}/parts/{name}"), version);
            for file in &package.files {
                data = data.file(&format!("./{root}/{file}"), "");
            }
            if number == 0 {
                data = with_layout(data, root);
            }
            let deb = archive::deb("", &data.done());
            let file = format!("pool/main/{name}_{version}_amd64.deb");
            self.index += &format!(
                "Package: {name}\nVersion: {version}\nDepends: {depends}\nFilename: {file}\nSize: {}\nSHA256: {}\n\n",
                deb.len(),
                sha256(&deb)
            );
            vendor.publish(&format!("{}/{file}", self.address), deb);
        }
    }

    fn add_release(&mut self, vendor: &Vendor, version: &str) {
        let root = format!("opt/rocm/core-{}", series_of(version));
        self.add(vendor, &root, version, &amds_packages(version));
    }

    fn publish(&self, vendor: &Vendor) {
        self.publish_bytes(vendor, &archive::gzip(self.index.as_bytes()));
    }

    fn publish_bytes(&self, vendor: &Vendor, bytes: &[u8]) {
        let path = "main/binary-amd64/Packages.gz";
        let release = format!(
            "Suite: stable\nSHA256:\n {} {:16} {path}\n",
            sha256(bytes),
            bytes.len()
        );
        vendor.publish(&self.in_suite("Release"), release);
        vendor.publish(&self.in_suite(path), bytes);
    }

    fn in_suite(&self, path: &str) -> String {
        format!("{}/dists/{}/{path}", self.address, self.suite)
    }
}

pub fn with_layout(mut data: Tar, root: &str) -> Tar {
    for file in [
        ".info/version",
        "lib/cmake/hip/a",
        "lib/cmake/hip-lang/a",
        "amdgcn/bitcode/a",
        "lib/llvm/amdgcn/bitcode/a",
    ] {
        data = data.file(&format!("./{root}/{file}"), "");
    }
    for program in [
        "bin/hipcc",
        "lib/llvm/bin/clang",
        "lib/llvm/bin/clang++",
        "lib/llvm/bin/lld",
    ] {
        let text = "#!/bin/sh\nprintf '\\t%s\\n' gfx90a gfx1010 gfx1100 gfx1300\n";
        data = data.program(&format!("./{root}/{program}"), text);
    }
    data
}

/// One index with several releases, of which one has a patch and one a preview.
pub fn amd(sandbox: &mut Sandbox) -> (Vendor, Repository) {
    let vendor = Vendor::of(sandbox);
    let mut repository = Repository::at(AMD_10, "stable");
    for version in [
        "10.1.0-3",
        "10.2.0-1",
        "10.9.0-1",
        "10.9.1-2",
        "10.9.2~pre1-1",
    ] {
        repository.add_release(&vendor, version);
    }
    repository.publish(&vendor);
    (vendor, repository)
}

/// The packages in the prefix, less `amdrocm-` and the series.
fn parts(sandbox: &Sandbox, series: &str) -> Vec<String> {
    let names = crate::support::listing(&sandbox.prefix("rocm").join("parts"));
    let mut parts: Vec<String> = names
        .iter()
        .map(|name| name.replace("amdrocm-", "").replace(series, ""))
        .collect();
    parts.sort();
    parts
}

fn files(report: &Value) -> Vec<&str> {
    let artifacts = report["artifacts"].as_array().unwrap();
    artifacts
        .iter()
        .map(|artifact| artifact["file"].as_str().unwrap())
        .collect()
}

#[test]
fn a_library_comes_with_the_kernels_of_the_kits_targets_alone() {
    let mut sandbox = Sandbox::new();
    let (vendor, _) = amd(&mut sandbox);
    sandbox.ok(&format!("{MINIMAL} --gpu gfx1100"));
    assert_eq!(parts(&sandbox, "10.2"), CORE);
    assert!(
        sandbox
            .read("kitpin.toml")
            .contains(r#"rocm = { version = "10.2", profile = "minimal" }"#)
    );
    vendor.asked();
    sandbox.ok("kitpin install --gpu gfx90a:xnack+ --yes");
    assert_eq!(vendor.asked(), [""; 0], "the compiler serves every target");

    sandbox
        .ok("kitpin install --component hipblas --yes")
        .says("kernels for gfx90a");
    let mut added = parts(&sandbox, "10.2");
    added.retain(|part| !CORE.contains(&part.as_str()));
    assert_eq!(
        added.join(" "),
        "blas-dev blas-gfx90a blas-host hipblas-common-dev math-common profiler-base solver-gfx90a solver-host sparse-gfx90a sparse-host"
    );
    vendor.asked();
    sandbox.ok("kitpin install --gpu gfx90a,gfx1100 --yes");
    assert_eq!(
        vendor.asked(),
        [
            "Release",
            "amdrocm-blas10.2-gfx1100_10.2.0-1_amd64.deb",
            "amdrocm-solver10.2-gfx1100_10.2.0-1_amd64.deb",
            "amdrocm-sparse10.2-gfx1100_10.2.0-1_amd64.deb"
        ]
    );
    sandbox.ok(
        "kitpin remove --component hipblas && kitpin install --component rocgdb,rocthrust --yes",
    );
    assert_eq!(parts(&sandbox, "10.2").len(), CORE.len() + 2);
}

#[test]
fn a_written_lock_needs_no_index() {
    let mut sandbox = Sandbox::new();
    let (vendor, _) = amd(&mut sandbox);
    sandbox.ok(&format!(
        "{MINIMAL} --gpu gfx1100 --component hipblas && kitpin bundle ../mirror"
    ));
    let lock = sandbox.read("kitpin.lock");
    assert!(lock.contains("schema = 3") && lock.contains("digest-from = \"index\""));
    assert!(lock.contains(&format!("https://{AMD_10}/pool/")) && !lock.contains("127.0.0.1"));
    vendor.asked();
    sandbox.ok("kitpin install --yes && kitpin lock && kitpin run true && kitpin sbom && kitpin info rocm")
        .says("digests from the vendor's index");
    sandbox
        .ok("rm -r ../home .kitpin && kitpin install --locked --yes --offline --mirror ../mirror");
    assert_eq!(
        (vendor.asked().len(), sandbox.read("kitpin.lock")),
        (0, lock)
    );

    sandbox.write(
        "kitpin.toml",
        sandbox.read("kitpin.toml").replace("gfx1100", "gfx90a"),
    );
    for command in ["install --locked --yes", "run true"] {
        sandbox
            .refused(&format!("kitpin {command}"))
            .says("does not agree")
            .says("`kitpin lock`");
    }
    assert_eq!(vendor.asked().len(), 0);
}

#[test]
fn one_release_is_taken_from_an_index_that_has_several() {
    let mut sandbox = Sandbox::new();
    let (vendor, mut repository) = amd(&mut sandbox);
    let mut older = Repository::at(AMD_7, "stable");
    older.add_release(&vendor, "7.14.0-3");
    older.publish(&vendor);
    // A name without the series leads to the newest release, and an empty package to every target.
    repository.index = repository.index.replace(
        "amdrocm-blas-dev10.1\nVersion: 10.1.0-3\nDepends: ",
        "amdrocm-blas-dev10.1\nVersion: 10.1.0-3\nDepends: amdrocm-blas, amdrocm-dnn10.1, ",
    );
    repository.publish(&vendor);
    for (request, version) in [
        ("@10.1", "10.1.0-3"),
        ("@10.9", "10.9.1-2"),
        ("@10.9.0", "10.9.0-1"),
        ("", "10.9.1-2"),
        ("@7", "7.14.0-3"),
        ("@'<10'", "7.14.0-3"),
    ] {
        let line = format!(
            "kitpin install rocm{request} --profile minimal --component rocblas --gpu gfx90a --dry-run --json"
        );
        let report = sandbox.ok(&line).json();
        let files = files(&report);
        assert!(files.len() >= 15, "{files:?}");
        for file in files {
            assert!(
                file.contains(version) && !file.contains("gfx1"),
                "{file} for {request}"
            );
        }
    }
}

#[test]
fn an_update_moves_to_the_patch_release_and_fetches_the_index_only_if_it_has_changed() {
    let mut sandbox = Sandbox::new();
    let (vendor, mut repository) = amd(&mut sandbox);
    sandbox.ok(&format!("{MINIMAL} --gpu gfx1100"));
    vendor.asked();
    sandbox.ok("kitpin lock --update").says("up to date");
    assert_eq!(vendor.asked(), ["Release"]);

    repository.add_release(&vendor, "10.2.1-1");
    repository.publish(&vendor);
    sandbox
        .ok("kitpin install --component rocgdb --yes")
        .says("rocm 10.2.0");
    sandbox
        .ok("kitpin lock --update rocm")
        .says("rocm 10.2.0 -> 10.2.1");
    sandbox
        .ok("kitpin gc --yes --json")
        .says("\"kind\": \"index\"");
    assert_eq!(sandbox.stored("indexes").len(), 0);
}

#[test]
fn what_cannot_be_had_is_named_before_any_download() {
    let mut sandbox = Sandbox::new();
    let (vendor, _) = amd(&mut sandbox);
    for (arguments, words) in [
        (
            "rocm@10.2 --gpu gfx1010,gfx1100 --component hiptensor",
            "`amdrocm-hiptensor10.2` has no kernels for gfx1010 cause: it has them for gfx1100, gfx1250, gfx90a",
        ),
        (
            "rocm@10.2 --gpu gfx1100 --component hipblass",
            "did you mean `hipblas`?",
        ),
        (
            "rocm@10.2 --gpu gfx1100 --component clang-tidy",
            "has no component `clang-tidy`",
        ),
        ("rocm@10.2 --gpu gfx110", "did you mean `gfx1100`, "),
        (
            "rocm@10.5 --gpu gfx1100",
            "the nearest releases are 10.2.0 and 10.9.0",
        ),
        ("rocm@10.9.2 --gpu gfx1100", "the nearest release is 10.9.1"),
        (
            "rocm@7.12 --gpu gfx90a",
            "no version `7.12` with the profile `minimal`",
        ),
        (
            "rocm@10.2 --gpu gfx1100 --target x86_64-pc-windows-msvc",
            "only for linux-x86_64",
        ),
        ("cmake", "no package of this kit has a profile"),
    ] {
        sandbox
            .refused(&format!(
                "kitpin install {arguments} --profile minimal --yes"
            ))
            .says(words);
    }
    sandbox
        .refused("kitpin install rocm@10.9 --gpu gfx1100 --yes")
        .says("add `--profile minimal`");
    assert!(vendor.asked().iter().all(|name| !name.ends_with(".deb")));
}

#[test]
fn the_compiler_of_an_unknown_release_has_the_last_word_on_targets() {
    let mut sandbox = Sandbox::new();
    amd(&mut sandbox);
    let install = "kitpin install rocm@10.9 --profile minimal --yes --gpu";
    sandbox
        .refused(&format!("{install} gfx942"))
        .says("rocm 10.9.1 cannot build for the GPU target `gfx942`")
        .says("its compiler has gfx90a, gfx1010");
    sandbox.ok(&format!("{install} gfx1300"));
    sandbox
        .refused("kitpin install --gpu gfx1301 --yes")
        .says("`gfx1301`");
}

#[test]
fn the_default_stays_the_tarball_and_asks_nobody() {
    let mut sandbox = Sandbox::new();
    let (vendor, _) = amd(&mut sandbox);
    for arguments in [
        "rocm",
        "rocm@10.1 --component hipblas,rocgdb",
        "rocm --profile full",
    ] {
        let line = format!("kitpin install {arguments} --gpu gfx1100 --dry-run --json");
        assert_eq!(
            files(&sandbox.ok(&line).json()),
            ["therock-dist-linux-gfx110X-all-10.1.0.tar.gz"]
        );
    }
    sandbox
        .ok("kitpin install rocm@7.14 --gpu gfx1100 --dry-run")
        .says(
            "`--profile minimal` would download about 0.33 GB of rocm 7.14.0 in place of 2.2 GiB",
        );
    sandbox.ok("kitpin list && kitpin info rocm@10.2 && kitpin install rocm@7.2 cmake --gpu gfx1100 --dry-run")
        .omits("would download");
    sandbox.write(
        "kitpin.toml",
        "[packages]\nrocm = \"10.1\"\n[settings]\ngpu-targets = \"gfx1100\"\n",
    );
    sandbox.ok("kitpin lock && kitpin lock --update");
    assert!(sandbox.read("kitpin.lock").contains("schema = 3"));
    assert_eq!(vendor.asked().len(), 0);

    sandbox
        .ok("kitpin install --profile minimal --yes")
        .says("rocm 10.1.0");
    let back = sandbox
        .ok("kitpin install --profile full --dry-run --json")
        .json();
    assert_eq!(files(&back).len(), 1);
}

#[test]
fn windows_gets_the_narrowest_tarball_in_a_lock_for_both_hosts() {
    let mut sandbox = Sandbox::new();
    amd(&mut sandbox);
    let project = "[packages]\nrocm = { version = \"10.1\", profile = \"Minimal\" }\n[settings]\ngpu-targets = \"gfx1100\"\n";
    sandbox.write(
        "kitpin.toml",
        format!("hosts = \"windows-x86_64\"\n{project}"),
    );
    sandbox
        .refused("kitpin lock")
        .says("kitpin.toml:3:")
        .says("in parts only for linux-x86_64");
    sandbox.write(
        "kitpin.toml",
        format!("hosts = [\"linux-x86_64\", \"windows-x86_64\"]\n{project}"),
    );
    sandbox
        .ok("kitpin install --yes && cat kitpin.lock")
        .says("therock-dist-windows-gfx110X-all-10.1.0")
        .omits("therock-dist-linux");
    for component in ["rocgdb", "hipsparselt", "rocjitsu"] {
        sandbox
            .refused(&format!("kitpin install --component {component} --yes"))
            .says(&format!("no component `{component}` on `windows-x86_64`"));
    }
}

#[test]
fn offline_and_with_a_mirror_it_says_what_was_not_asked() {
    let mut sandbox = Sandbox::new();
    let (vendor, _) = amd(&mut sandbox);
    for (flag, why) in [
        ("--offline", "because of `--offline`"),
        ("--mirror ../mirror", "because a mirror is set"),
    ] {
        for arguments in [
            "rocm@10.2 --profile minimal",
            "rocm@7.2 --component hipblas",
            "rocm@10.9",
        ] {
            sandbox
                .refused(&format!(
                    "kitpin install {arguments} --gpu gfx1100 --yes {flag}"
                ))
                .says("/Release")
                .says(why)
                .says("on another machine");
        }
    }
    assert_eq!(vendor.asked().len(), 0);
    sandbox.ok(&format!("{MINIMAL} --gpu gfx1100"));
    sandbox.enter("second");
    sandbox
        .ok(&format!("{MINIMAL} --gpu gfx90a --offline"))
        .says("may be out of date");
}
