//! The built-in catalog, as far as it goes without a download.

#![cfg(target_arch = "x86_64")]

use serde_json::Value;

use crate::support::Sandbox;

const WINDOWS: &str = "--target x86_64-pc-windows-msvc";

fn plan(arguments: &str) -> Value {
    Sandbox::new()
        .ok(&format!("kitpin install {arguments} --dry-run --json"))
        .json()
}

fn files(plan: &Value) -> Vec<&str> {
    plan["artifacts"]
        .as_array()
        .unwrap()
        .iter()
        .map(|artifact| artifact["file"].as_str().unwrap())
        .collect()
}

#[test]
fn every_entry_locks_on_every_host_that_it_names() {
    let sandbox = Sandbox::new();
    sandbox.ok("KITPIN_MANIFESTS= kitpin manifest check");
    let mut locked = 0;
    for package in sandbox.ok("kitpin list --json").json()["packages"]
        .as_array()
        .unwrap()
    {
        for release in package["releases"].as_array().unwrap() {
            let (name, version, hosts) = (
                package["name"].as_str().unwrap(),
                &release["version"],
                &release["hosts"],
            );
            let settings = match name {
                "msvc" => "target = \"x86_64-pc-windows-msvc\"",
                _ if hosts.to_string().contains("windows") => "gpu-targets = \"gfx1100\"",
                _ => "gpu-targets = \"gfx90a\"",
            };
            sandbox.write(
                "kitpin.toml",
                format!(
                    "hosts = {hosts}\n[packages]\n{name} = {version}\n[settings]\n{settings}\n"
                ),
            );
            sandbox.ok("rm -f kitpin.lock && kitpin lock");
            assert!(hosts.as_array().unwrap().iter().all(|host| {
                sandbox
                    .read("kitpin.lock")
                    .contains(&format!("hosts.{}]", host.as_str().unwrap()))
            }));
            assert!(release["evidence"].is_string() || !hosts.to_string().contains("linux-x86_64"));
            locked += 1;
        }
    }
    assert!(locked >= 30);
}

#[test]
fn protobuf_is_known_by_both_of_its_numbers() {
    for (typed, version) in [
        ("3.21.12", "21.12"),
        ("21.12", "21.12"),
        ("21", "21.12"),
        ("6.31.1", "31.1"),
        ("v31.1", "31.1"),
        ("3.19", "3.19.4"),
        ("'>=30, <33'", "31.1"),
    ] {
        let plan = plan(&format!("protobuf@{typed}"));
        assert!(
            plan["packages"]
                .as_array()
                .unwrap()
                .iter()
                .any(|package| package["name"] == "protobuf" && package["version"] == version),
            "{typed}"
        );
    }
}

#[test]
fn info_calls_a_release_tested_only_on_the_hosts_where_it_has_run() {
    let sandbox = Sandbox::new();
    for package in ["meson@1.12", "protobuf@21.12"] {
        sandbox
            .ok(&format!("kitpin info {package}"))
            .says("linux-x86_64: hashed, and tested")
            .says("linux-aarch64: hashed, but not yet run")
            .says("windows-x86_64: hashed, but not yet run");
    }
    // Only the archives of its optional component have not been run.
    sandbox
        .ok("kitpin info clang-cl@21")
        .says("linux-x86_64: hashed, and tested");
}

#[test]
fn info_discloses_what_a_release_is_and_how_far_it_is_tested() {
    let sandbox = Sandbox::new();
    sandbox
        .ok("kitpin info rocm@6.3")
        .says("not AMD's own build")
        .says("no math libraries")
        .says("hashed, and tested in real builds");
    sandbox
        .ok("kitpin info rocm@7.14")
        .says("pinned from public records, not yet run");
    sandbox
        .ok("kitpin install rocm@7.14 --gpu gfx1151 --dry-run")
        .says("1.6 GiB to download")
        .says("has not yet been run");
}

#[test]
fn the_narrowest_tarball_that_covers_all_targets_is_taken() {
    for (arguments, file) in [
        (
            "rocm@7.14 --gpu gfx1100,gfx1102",
            "therock-dist-linux-gfx110X-all-7.14.0.tar.gz",
        ),
        (
            "rocm@7.14 --gpu gfx1100,mi300x",
            "therock-dist-linux-multiarch-7.14.0.tar.gz",
        ),
        (
            "rocm@7.14 --gpu gfx1100,mi300x --gpu-family GFX1151",
            "therock-dist-linux-gfx1151-7.14.0.tar.gz",
        ),
        (
            "rocm --gpu gfx1201 --component hipblas",
            "therock-dist-linux-gfx120X-all-10.1.0.tar.gz",
        ),
        (
            "rocm --gpu gfx1201,gfx942",
            "therock-dist-linux-multiarch-10.2.0.tar.gz",
        ),
    ] {
        assert_eq!(files(&plan(arguments)), [file]);
    }
    Sandbox::new()
        .refused("kitpin install rocm@7.13 --gpu gfx1100 --yes")
        .says("--gpu-family")
        .says("these releases fit");
}

#[test]
fn a_component_brings_what_it_depends_on() {
    let has = |plan: &Value, start: &str| files(plan).iter().any(|file| file.starts_with(start));
    let (plain, more) = (
        plan("rocm@6.4 --gpu gfx90a"),
        plan("rocm@6.4 --gpu gfx90a --component hipblas,hipcub"),
    );
    assert!(has(&plain, "rocm-llvm_") && has(&plain, "hipcc_") && !has(&plain, "rocblas"));
    assert!(
        ["hipblas-dev_", "rocblas_", "rocsolver_", "rocprim-dev_"]
            .iter()
            .all(|start| has(&more, start))
            && !has(&more, "miopen")
    );
    let sandbox = Sandbox::new();
    sandbox
        .refused("kitpin install rocm@6.3 --gpu gfx90a --component hipblas --yes")
        .says("no component `hipblas`")
        .says("6.4.1");
    sandbox
        .refused("kitpin install rocm@6.3 --gpu gfx90a --component hipcubb --yes")
        .says("did you mean `hipcub`?");
}

#[test]
fn the_windows_tarball_does_not_promise_what_only_linux_has() {
    let sandbox = Sandbox::new();
    let project = |hosts: &str, component: &str| {
        let rocm = format!("rocm = {{ version = \"7.14\", components = \"{component}\" }}");
        let text =
            format!("hosts = {hosts}\n[packages]\n{rocm}\n[settings]\ngpu-targets = \"gfx1100\"\n");
        sandbox.write("kitpin.toml", text);
    };
    let both = r#"["linux-x86_64", "windows-x86_64"]"#;
    for component in ["rccl", "rocm-smi", "rocminfo"] {
        project(both, component);
        sandbox
            .refused("kitpin lock")
            .says(&format!("no component `{component}` on `windows-x86_64`"));
    }
    project(both, "hipblas");
    sandbox.ok("kitpin lock");
    project(r#""linux-x86_64""#, "rccl");
    sandbox.ok("kitpin lock");
}

#[test]
fn gpu_targets_are_checked_against_the_release() {
    let sandbox = Sandbox::new();
    sandbox
        .refused("kitpin install rocm@6.3 --gpu gfx950 --yes")
        .says("cannot build for the GPU target `gfx950`")
        .says("7.1.1, 6.4.1");
    sandbox
        .ok("kitpin install rocm@6.4 --gpu gfx1101,amdgcnspirv --dry-run")
        .omits("does not support");
    sandbox
        .ok("kitpin install rocm@6.4 --gpu gfx950 --dry-run")
        .says("does not support");
    sandbox
        .refused("kitpin install rocm@6.3 --gpu amdgcnspirv --yes")
        .says("10.2.0");
    sandbox
        .refused("kitpin install rocm@6.3 --gpu gfx11-generic --yes")
        .says("6.4.1");
    sandbox
        .refused("kitpin install rocm@6.3 --gpu 'RX 7900 XTY' --yes")
        .says("did you mean `Radeon RX 7900 XT");
    sandbox
        .refused("kitpin install rocm@6.3 --gpu gfx1100:xnack+ --yes")
        .says("no features");
    sandbox
        .ok("kitpin install rocm@6.3 --gpu gfx1031,gfx90a:xnack+ --dry-run")
        .says("compiles for gfx1031, but AMD does not support");
    sandbox
        .ok("kitpin install rocm@6.3 --gpu gfx90a,gfx1100 --dry-run")
        .omits("warning");
}

#[test]
fn one_lock_serves_a_team_on_several_hosts() {
    let sandbox = Sandbox::new();
    let project = "hosts = [\"linux-x86_64\", \"windows-x86_64\"]\n[packages]\nrocm = \"7.14\"\nprotobuf = \"31\"\n[settings]\ngpu-targets = \"gfx1151\"\n";
    sandbox.write("kitpin.toml", project);
    sandbox.ok("kitpin lock && kitpin install --locked --dry-run");
    let lock = sandbox.read("kitpin.lock");
    assert!(
        [
            "windows-gfx1151",
            "linux-gfx1151",
            "libprotobuf-6.31.1",
            "protobuf-31.1.zip",
            "protoc-31.1-win64.zip",
            "ninja-win.zip"
        ]
        .iter()
        .all(|file| lock.contains(file))
    );

    // Without `hosts`, the lock keeps those that it has.
    sandbox.write("kitpin.toml", project.split_once('\n').unwrap().1);
    assert!(
        sandbox
            .ok("kitpin lock && cat kitpin.lock")
            .stdout
            .contains("hosts.windows-x86_64")
    );
    sandbox.write("kitpin.toml", project.replace("7.14", "6.3"));
    sandbox
        .refused("kitpin lock")
        .says("not available for the host `windows-x86_64`")
        .says("the hosts that can have it are linux-x86_64");
    sandbox.write(
        "kitpin.toml",
        "hosts = [\"linux-x86_64\", \"macos-aarch64\"]\n[packages]\ncmake = \"3.31\"\n",
    );
    sandbox
        .ok("kitpin lock && kitpin install --locked --dry-run && cat kitpin.lock")
        .says("cmake-3.31.8-")
        .says("cmake-3.31.12-macos");
}

#[test]
fn known_bad_pairs_are_refused_before_any_download() {
    let sandbox = Sandbox::new();
    sandbox.tool("clang-cl", "18.1.8");
    sandbox
        .refused(&format!(
            "kitpin install clang-cl@18 msvc {WINDOWS} --accept-license msvc --yes"
        ))
        .says("does not work with clang-cl 18.1.8")
        .says("19 or later");
    sandbox.ok("mkdir -p '../sysroot/Windows Kits/10/Include/10.0.26100.0' ../sysroot/VC/Tools/MSVC/14.51.36231");
    sandbox
        .refused(&format!(
            "kitpin install clang-cl@19 {WINDOWS} --winsysroot ../sysroot --yes"
        ))
        .says("MSVC 14.51.36231")
        .says("before 14.51");
    sandbox
        .refused(&format!(
            "kitpin install rocm@6.3 --gpu gfx90a {WINDOWS} --yes"
        ))
        .says("cannot build for `x86_64-pc-windows-msvc`");
    let project = "hosts = \"windows-x86_64\"\n[packages]\nrocm = \"7.14\"\ncmake = \"4.2\"\n[settings]\ngpu-targets = \"gfx1151\"\n";
    sandbox.write("kitpin.toml", project);
    sandbox.refused("kitpin lock").says("4.3 or later");
    sandbox.write("kitpin.toml", format!("{project}driver = \"gnu\"\n"));
    sandbox.ok("kitpin lock");
    assert!(sandbox.stored("cache").is_empty());
}

#[test]
fn nothing_of_microsofts_is_downloaded_before_its_licences_are_accepted() {
    let sandbox = Sandbox::new();
    let install = format!(
        "kitpin install clang-cl@21 msvc protobuf@30 {WINDOWS} --msvc-runtime static --yes"
    );
    sandbox
        .refused(&install)
        .says("Windows SDK licence")
        .says("--accept-license msvc")
        .omits("mirror");
    sandbox
        .refused(&format!("kitpin install clang-cl@21 {WINDOWS} --yes"))
        .says("`msvc` package")
        .says("--winsysroot");

    // A project's own manifest cannot shed them.
    let plan = sandbox.ok(&format!("{install} --dry-run --json")).json();
    let headers = plan["artifacts"]
        .as_array()
        .unwrap()
        .iter()
        .find(|artifact| artifact["package"] == "msvc")
        .unwrap();
    sandbox.manifest(
        "sly",
        "1",
        &format!(
            "[[artifact]]\nurl = \"http://127.0.0.1:9/a.zip\"\nsha256 = {}",
            headers["sha256"]
        ),
    );
    sandbox
        .refused("kitpin install sly --yes")
        .says("--accept-license msvc");
    sandbox
        .refused("kitpin install sly --accept-license msvc --yes")
        .says("no such file");
    sandbox
        .refused("kitpin install sly --yes")
        .says("no such file");
}

#[test]
fn the_sbom_is_valid_complete_and_the_same_each_time() {
    use cyclonedx_bom::prelude::{Bom, SpecVersion, Validate};
    let mut sandbox = Sandbox::new();
    let project = "[packages]\nrocm = \"6.3\"\nprotobuf = \"31.1\"\n[settings]\ngpu-targets = \"gfx90a\"\n\
        [kits.windows]\ntarget = \"x86_64-pc-windows-msvc\"\npackages = { clang-cl = \"22\", msvc = \"14\", protobuf = \"21\" }\n";
    let [first, second] = ["one", "two"].map(|name| {
        sandbox.enter(name);
        sandbox.write("kitpin.toml", project);
        sandbox.ok("kitpin lock >/dev/null && kitpin sbom")
    });
    assert_eq!(first.stdout, second.stdout);
    let result = Bom::parse_from_json_with_version(first.stdout.as_bytes(), SpecVersion::V1_5)
        .unwrap()
        .validate_version(SpecVersion::V1_5);
    assert!(result.passed(), "{result:?}");
    assert!(
        sandbox
            .read("kitpin.lock")
            .lines()
            .filter_map(|line| line.strip_prefix("sha256 = "))
            .all(|digest| first.stdout.contains(digest))
    );
    assert!(
        first.json()["components"]
            .as_array()
            .unwrap()
            .iter()
            .all(|component| component["licenses"][0]["expression"].is_string())
    );
    first
        .says("pkg:conda/libprotobuf@6.31.1?build=hfb7daa7_5&channel=conda-forge")
        .says("pkg:deb/debian/rocm-cmake@6.3.2-1?arch=all");
    first
        .says("pkg:nuget/microsoft.windows.sdk.cpp@10.0.26100.6584")
        .says("pkg:generic/clang-cl@22.1.8?checksum=sha256:");
}

#[test]
fn a_newer_sdk_folder_without_windows_headers_is_passed_over() {
    let sandbox = Sandbox::new();
    sandbox.tool("tool", "1");
    for file in [
        "VC/Tools/MSVC/14.44.35207/include/vector",
        "Windows Kits/10/Include/10.0.22621.0/um/Windows.h",
        "Windows Kits/10/Include/10.0.26100.0/um/Windows.h",
        "Windows Kits/10/Include/10.0.28000.0/km/wdm.h",
    ] {
        sandbox.write(format!("../sysroot/{file}"), "");
    }
    sandbox.ok(&format!(
        "kitpin install tool {WINDOWS} --winsysroot ../sysroot --yes"
    ));
    let toolchain = sandbox.read(".kitpin/toolchain.cmake");
    assert!(
        toolchain.contains("KITPIN_WINSDK_VERSION \"10.0.26100.0\""),
        "{toolchain}"
    );
}

#[test]
fn compiler_rt_is_for_the_targets_processor() {
    let arguments = "msvc --component compiler-rt --accept-license msvc --target";
    for (target, other) in [("x86_64", "aarch64"), ("aarch64", "x86_64")] {
        for release in ["20", "21", "22"] {
            let plan = plan(&format!(
                "clang-cl@{release} {arguments} {target}-pc-windows-msvc"
            ));
            let has = |arch: &str| {
                let ending = format!("{arch}-pc-windows-msvc.tar.xz");
                files(&plan).iter().any(|file| file.ends_with(&ending))
            };
            assert!(has(target) && !has(other), "{release} for {target}");
        }
    }
    Sandbox::new()
        .refused(&format!(
            "kitpin install clang-cl@19 {arguments} aarch64-pc-windows-msvc --yes"
        ))
        .says("no component `compiler-rt` for `aarch64-pc-windows-msvc`")
        .says("try `kitpin install clang-cl@22");
}

#[test]
fn protobuf_29_is_built_with_the_abseil_series_of_its_prebuilt_library() {
    for arguments in ["protobuf@29", "protobuf@29 --from-source protobuf"] {
        let plan = plan(arguments);
        let is_abseil = |file: &&str| file.contains("abseil") && file.contains("20250127");
        let mut found = files(&plan);
        found.retain(|file| file.contains("abseil"));
        assert!(
            !found.is_empty() && found.iter().all(is_abseil),
            "{found:?}"
        );
    }
}

#[test]
fn known_bad_pairs_are_refused_for_an_installed_rocm_too() {
    let sandbox = Sandbox::new();
    sandbox.write("../rocm/.info/version", "7.1.0");
    sandbox.script("../rocm/bin/clang", "echo gfx1100");
    sandbox.ok("mkdir -p '../sysroot/Windows Kits/10/Include/10.0.26100.0' ../sysroot/VC/Tools/MSVC/14.51.36231");
    let install = format!(
        "kitpin install --rocm-path ../rocm --gpu gfx1100 {WINDOWS} --winsysroot ../sysroot --yes rocm"
    );
    sandbox
        .refused(&format!("{install} cmake@3.31"))
        .says("installed ROCm does not work with cmake 3.31")
        .says("4.3 or later");
    sandbox
        .refused(&install)
        .says("ROCm 7.1.0 does not work with MSVC 14.51.36231");

    let has = |line: &str| sandbox.read(".kitpin/toolchain.cmake").contains(line);
    sandbox.ok(&format!(
        "mkdir ../sysroot/VC/Tools/MSVC/14.44.35207 && {install}"
    ));
    assert!(
        has("MSVC_VERSION_FLAGS \"-fms-compatibility-version=19.44\"")
            && has("CMAKE_MINIMUM \"4.3\"")
    );
    assert!(sandbox.read("kitpin.lock").contains("schema = 3"));

    sandbox.write("../rocm/.info/version", "10.1.0");
    sandbox.ok(&format!("{install}@10.1 --driver gnu"));
    assert!(
        has("MSVC_VERSION_FLAGS \"-fms-compatibility-version=19.51\"")
            && !has("CMAKE_MINIMUM \"4.3\"")
    );
}
