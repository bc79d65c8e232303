//! AMD's archives cannot be had here. These have their layouts, and hold the compact kit's real clang and runtime.

use crate::support::{CHECKOUT, Sandbox, archive};
use crate::{BOTH_WAYS, SCANNED, cached_rocm, real};

/// A built-in manifest whose artifacts have these files in place of the real ones. Of the others, only conda's stay.
pub fn with_stand_ins(
    sandbox: &mut Sandbox,
    manifest: &str,
    stand_in: impl Fn(&str) -> Option<Vec<u8>>,
) {
    let mut document: toml_edit::DocumentMut =
        std::fs::read_to_string(format!("{CHECKOUT}/manifests/{manifest}.toml"))
            .unwrap()
            .parse()
            .unwrap();
    let artifacts = document["artifact"].as_array_of_tables_mut().unwrap();
    for artifact in artifacts.iter_mut() {
        if artifact.contains_key("conda") {
            continue;
        }
        let source = artifact
            .get("url")
            .or(artifact.get("nuget"))
            .unwrap()
            .as_str()
            .unwrap()
            .to_owned();
        artifact["sha256"] = toml_edit::value(stand_in(&source).map_or(String::new(), |bytes| {
            sandbox.write(
                format!("../mirror/{}", crate::support::sha256(&bytes)),
                &bytes,
            );
            crate::support::sha256(&bytes)
        }));
        artifact.remove("size");
    }
    artifacts.retain(|artifact| artifact["sha256"].as_str() != Some(""));
    sandbox.write(
        format!("../manifests/{manifest}.toml"),
        document.to_string(),
    );
    sandbox.ok(&format!(
        "ln -sf '{}'/*.conda ../mirror",
        crate::cached("mirror").display()
    ));
    sandbox.set("KITPIN_MIRROR", sandbox.root.join("mirror"));
    sandbox.home = sandbox.root.join("own store");
}

/// `tree` gets the compiler under `lib/llvm`, with no configuration file to point it at the rest, and no scanner.
/// As AMD's does, it adds ROCm's folder to every program's search path. The compact kit's scripts give way to AMD's own
/// `hipcc` and `hipconfig`, as Debian has them, which know the compiler by its Debian name and its whole version.
fn amd_tree(sandbox: &Sandbox) {
    sandbox.ok(&format!(
        "cd .. && cp -a '{}' tree && cd tree && rm -r .kitpin-receipt llvm lib/llvm amdgcn bin/amdclang* bin/clang-scan-deps* && mkdir -p lib/llvm/lib && mv bin lib/llvm/ && mkdir bin &&
        (cd lib/llvm/bin && rm hip* amdgpu-arch offload-arch roc* && ln -s clang-19 clang++-15 && ln -s clang-19 clang-15) &&
        cp '{}'/hip* bin/ && ln -s 19 lib/clang/19.1.7 && mv lib/clang lib/amdgcn lib/llvm/lib/ && ln -s lib/llvm llvm && ln -s ../../gcc lib/llvm/lib/gcc &&
        (cd lib/llvm/lib && ln -s ../../*.so.* .) && sed -i -e '/-path=/d' -e '$a -frtlib-add-rpath' lib/llvm/bin/*.cfg",
        cached_rocm().display(),
        crate::cached("debian/usr/bin").display()
    ));
}

pub fn tarballs_tree(sandbox: &Sandbox) {
    amd_tree(sandbox);
    sandbox.ok("cd ../tree && mv lib/llvm/lib/amdgcn lib/llvm/ && ln -s lib/llvm/amdgcn amdgcn && ln -s llvm/amdgcn lib/amdgcn");
}

fn packed(sandbox: &Sandbox, arguments: &str) -> Vec<u8> {
    let output = sandbox
        .shell(&format!("cd .. && tar -cf - {arguments}"))
        .output()
        .unwrap();
    assert!(output.status.success());
    output.stdout
}

fn stored_gzip(tar: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    std::io::Write::write_all(&mut encoder, tar).unwrap();
    encoder.finish().unwrap()
}

fn builds_hip(sandbox: &mut Sandbox, release: &str) {
    sandbox.ok(&format!(
        "kitpin install rocm@{release} cmake ninja --gpu gfx90a --yes && kitpin doctor"
    ));
    sandbox.lists(&format!("{SCANNED}\n{BOTH_WAYS}"));
    sandbox.ok("kitpin run -- cmake -B build -G Ninja && ROCM_PATH=/nowhere HIP_PATH=/nowhere \"$(kitpin path ninja)/bin/ninja\" -C build && build/device && build/language");
    assert_eq!(
        [
            sandbox.gpus_in("build/language"),
            sandbox.gpus_in("build/device")
        ],
        [["gfx90a"]; 2]
    );
    sandbox.compiles_hip_by_hand();
}

/// ROCm 7.14 gets a whole tarball for gfx90a, and one without a compiler for gfx908.
pub fn with_tarball(sandbox: &mut Sandbox) {
    tarballs_tree(sandbox);
    let (whole, partial) = (
        stored_gzip(&packed(sandbox, "-C tree .")),
        archive::gzip(&packed(sandbox, "-C tree ./.info ./include")),
    );
    with_stand_ins(sandbox, "rocm/7.14.0", |url| match () {
        () if url.contains("linux-gfx90a") => Some(whole.clone()),
        () => url.contains("linux-gfx908").then(|| partial.clone()),
    });
}

fn a_hip_program_builds_through_the_tarballs_layout() {
    let mut sandbox = real();
    with_tarball(&mut sandbox);
    sandbox
        .refused("kitpin install rocm@7.14 --gpu gfx908 --yes")
        .says("lack what the manifest promises")
        .says("`lib/llvm/bin/clang++`");
    builds_hip(&mut sandbox, "7.14");

    sandbox.settings("rpath = \"none\"");
    sandbox.lists(&format!("{BOTH_WAYS}\ninstall(TARGETS language device)"));
    sandbox.build("--fresh");
    sandbox
        .ok("kitpin run -- cmake --install build --prefix shipped >/dev/null && kitpin run -- clang++ kernel.hip && readelf -d shipped/bin/* a.out")
        .omits("own store");
}

#[test]
fn a_hip_program_builds_through_the_debs_layout() {
    let mut sandbox = real();
    amd_tree(&sandbox);
    sandbox.ok("cd ../tree && mkdir lib/llvm/lib/clang/19/lib/amdgcn && mv lib/llvm/lib/amdgcn/bitcode lib/llvm/lib/clang/19/lib/amdgcn/ &&
        ln -s lib/llvm/lib/clang/19/lib/amdgcn amdgcn && ln -s ../amdgcn lib/amdgcn &&
        ln -s clang-19 lib/llvm/bin/amdclang++ && mkdir -p ../deb/opt ../deb/usr/share/doc && touch ../deb/usr/share/doc/note && mv ../tree ../deb/opt/rocm-6.4.1");
    let part =
        |arguments: &str| archive::deb("", &packed(&sandbox, &format!("-C deb {arguments}")));
    let compiler = part("./opt/rocm-6.4.1/lib/llvm");
    let (runtime, filler) = (
        part("--exclude ./opt/rocm-6.4.1/lib/llvm ."),
        part("./usr ./opt/rocm-6.4.1/.info"),
    );
    with_stand_ins(&mut sandbox, "rocm/6.4.1", |url| {
        Some(
            if url.contains("/rocm-llvm_") {
                &compiler
            } else if url.contains("/hip-dev_") {
                &runtime
            } else {
                &filler
            }
            .clone(),
        )
    });
    // AMD's hipcc gives its own folder to a shell without quotes.
    sandbox.home = sandbox.root.join("store");
    builds_hip(&mut sandbox, "6.4");
    sandbox
        .ok("env -i PATH=/usr/bin HIP_LIB_PATH=/nowhere .kitpin/_tools/bin/hipcc -fcf-protection kernel.cpp && env -i ./a.out")
        .says("started");
    assert_eq!(sandbox.gpus_in("a.out"), ["gfx90a"]);
    let prefix = sandbox.prefix("rocm");
    sandbox.ok(&format!("'{}/bin/amdclang++' --version", prefix.display()));
    for folder in ["usr", "opt"] {
        assert!(!prefix.join(folder).exists(), "the prefix has `{folder}`");
    }
}

mod only_with_all {
    #[test]
    fn a_hip_program_builds_through_the_tarballs_layout() {
        super::a_hip_program_builds_through_the_tarballs_layout();
    }
}
