//! Low limits slow kitpin down, and do not stop it.

use crate::support::Sandbox;
use crate::support::archive::{self, Tar};

#[test]
fn a_large_catalog_is_listed_in_step_with_its_size() {
    let sandbox = Sandbox::new();
    let artifact = sandbox.artifact("a.tar", b"");
    for number in 0..2000 {
        sandbox.manifest(&format!("p{number}"), "1", &artifact);
    }
    sandbox.ok("sed -i 's/^schema = 1/schema = 9/' ../manifests/p7/1.toml");
    sandbox
        .ok("ulimit -t 10 && kitpin list")
        .says("p1999 1")
        .says("`p7` is left out")
        .says("it has schema 9");
    let outcome = sandbox.refused("kitpin install something-else --yes");
    outcome.says("the nearest are");
    assert!(outcome.stderr.len() < 500);
}

#[test]
fn what_an_archive_can_make_large_meets_a_limit_that_is_named() {
    let mut links = tar::Builder::new(Vec::new());
    let mut header = tar::Header::new_gnu();
    header.set_entry_type(tar::EntryType::Symlink);
    header.set_size(0);
    links
        .append_link(&mut header, "link", "a".repeat(3 << 20))
        .unwrap();
    // A frame's header that asks for a window of 2 GiB.
    let window = b"\x28\xb5\x2f\xfd\x00\xa8\x01\x00\x00".to_vec();
    for (bytes, words) in [
        (
            archive::zstd(&links.into_inner().unwrap()),
            "the limit of 4096 bytes",
        ),
        (window, "a window past the limit of 1.0 GiB"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.manifest("demo", "1", &sandbox.artifact("a.tar.zst", &bytes));
        sandbox
            .refused("ulimit -v 2000000; kitpin install demo --yes")
            .says(words);
    }
}

#[test]
fn the_limits_hold_at_their_stated_values() {
    use liblzma::stream::{Check, Filters, LzmaOptions, Stream};
    // The encoder would take ten times the window, so the header's window is raised afterwards.
    let mut filters = Filters::new();
    filters.lzma2(&LzmaOptions::new_preset(0).unwrap());
    let stream = Stream::new_stream_encoder(&filters, Check::Crc32).unwrap();
    let mut encoder = liblzma::write::XzEncoder::new_stream(Vec::new(), stream);
    std::io::Write::write_all(&mut encoder, &Tar::new().file("a", "").done()).unwrap();
    let mut xz = encoder.finish().unwrap();
    const ONE_GIB: u8 = 36;
    xz[16] = ONE_GIB;
    let mut checksum = flate2::Crc::new();
    checksum.update(&xz[12..20]);
    xz[20..24].copy_from_slice(&checksum.sum().to_le_bytes());
    let sandbox = Sandbox::new();
    sandbox.manifest("wide", "1", &sandbox.artifact("a.tar.xz", &xz));
    sandbox.ok("kitpin install wide --yes");

    let with_path = |length: usize| {
        let path = format!("{}/", "a".repeat(99)).repeat(length / 100) + "file";
        let bytes = Tar::new().file(&path, "").done();
        sandbox.manifest("deep", "1", &sandbox.artifact("deep.tar", &bytes));
    };
    with_path(4000);
    sandbox
        .refused("KITPIN_HOME=$KITPIN_HOME/$(printf %050d 0) kitpin install deep --yes")
        .says("together with the package's folder, a path is longer than the limit of 4096 bytes");
    with_path(3900);
    sandbox.ok("kitpin install deep --yes && kitpin verify");
}

#[test]
fn few_open_files_and_few_threads_are_enough() {
    let mut sandbox = Sandbox::new();
    sandbox.env.remove("KITPIN_NO_SYNC");
    let (mut artifacts, mut packages) = (String::new(), String::from("[packages]\nmany = '1'\n"));
    for number in 0..300 {
        let bytes = archive::gzip(&Tar::new().file(&format!("share/{number}"), "").done());
        artifacts += &sandbox.artifact(&format!("{number}.tar.gz"), &bytes);
    }
    sandbox.manifest("many", "1", &artifacts);
    for number in 0..60 {
        sandbox.tool(&format!("p{number}"), "1");
        packages += &format!("p{number} = '1'\n");
    }
    sandbox.write("kitpin.toml", packages);
    let install = "sh -c 'kitpin install --yes && kitpin verify && kitpin run p59'";
    sandbox
        .ok(&format!("ulimit -n 100 && {install}"))
        .says("Verified 61 packages");

    // The limit on processes does not hold for root, but no thread can start whose stack is past that on memory.
    sandbox
        .ok(&format!(
            "rm -r ../home && ulimit -v 2000000 && RUST_MIN_STACK=4000000000 {install}"
        ))
        .says("Verified 61 packages");
    sandbox
        .refused("rm -r ../home && ulimit -v 2000000 && RUST_MIN_STACK=4000000000 kitpin install --yes --mirror http://127.0.0.1:9")
        .says("allows no more threads");
}

#[test]
fn a_long_list_of_gpu_targets_is_read_in_step_with_its_size() {
    let sandbox = Sandbox::new();
    let list = "gfx90a MI300X ".repeat(3000);
    sandbox.write(
        "kitpin.toml",
        format!("[packages]\nrocm = '6.3'\n[settings]\ngpu-targets = '{list}'"),
    );
    sandbox.ok("ulimit -t 10 && kitpin lock");
    assert!(
        sandbox
            .read("kitpin.lock")
            .contains(r#"gpu-targets = ["gfx90a", "gfx942"]"#)
    );
}
