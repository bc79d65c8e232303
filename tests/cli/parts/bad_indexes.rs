//! An index that cannot be trusted gets a clear error, and the project stays as it was.

use super::{MINIMAL, amd};
use crate::support::server::{Response, Server};
use crate::support::vendor::AMD_10;
use crate::support::{Sandbox, archive};

const INDEX: &str = "main/binary-amd64/Packages.gz";
const PAGE: &str = "<!DOCTYPE html><html><body>Please log in</body></html>";

fn install() -> String {
    format!("{MINIMAL} --gpu gfx1100")
}

#[test]
fn a_broken_entry_is_named_if_it_is_needed() {
    let mut sandbox = Sandbox::new();
    let (vendor, mut repository) = amd(&mut sandbox);
    let whole = repository.index.clone();
    let entry = entry_of(&whole, "amdrocm-sysdeps10.2");
    let without = |field: &str| {
        let lines = entry.split_inclusive('\n');
        lines
            .filter(|line| !line.starts_with(field))
            .collect::<String>()
    };
    let file = |path: &str| entry.replace("Filename: ", &format!("Filename: {path}"));
    for (broken, words) in [
        (
            without("SHA256"),
            "`SHA256` field for `amdrocm-sysdeps10.2`",
        ),
        (without("Size"), "`Size` field"),
        (
            without("Size").replace("SHA256", "Size: 0\nSHA256"),
            "`Size` field",
        ),
        (without("Filename"), "`Filename` field"),
        (without("Version"), "`Version` field"),
        (without("Package"), "no `Package` field"),
        (entry.replace("SHA256: ", "SHA256: 0"), "`SHA256` field"),
        (String::new(), "needs `amdrocm-sysdeps10.2`"),
        (
            entry.replace("Version: 10.2.0", "Version: 10.2.1"),
            "no such version for 10.2.0 cause: it has 10.2.1-1",
        ),
        (
            entry.replace("libc6", "amdrocm-base10.2 (>= 10.2.0-2)"),
            "needs `amdrocm-base10.2 (>= 10.2.0-2)`",
        ),
        (
            entry.replace("libc6", "amdrocm-base10.1"),
            "needs `amdrocm-base10.1`",
        ),
        (
            entry.replace("libc6", "amdrocm-base10.2 (>= )"),
            "lacks a version",
        ),
        (
            entry.replace("libc6", "amdrocm-gone"),
            "needs `amdrocm-gone`",
        ),
        (
            entry.replace("libc6", "gone (= 10.2.0-1)"),
            "needs `gone (= 10.2.0-1)`",
        ),
        (
            entry.replace("libc6", &"a, ".repeat(6000)),
            "more than 5000 packages",
        ),
        (file("../../"), "outside the repository"),
        (file("%2e%2e/"), "outside the repository"),
        (file("/"), "outside the repository"),
        (file("http://127.0.0.1:9/"), "outside the repository"),
    ] {
        repository.index = whole.replace(entry, &broken);
        repository.publish(&vendor);
        sandbox.refused(&install()).says(words).says("hint:");
    }
    assert!(vendor.asked().iter().all(|name| !name.ends_with(".deb")));

    repository.index = whole
        .replace(entry, &without("SHA256"))
        .replace('\n', "\r\n");
    repository.publish(&vendor);
    sandbox.ok("kitpin install rocm@10.1 --profile minimal --gpu gfx1100 --yes");
}

/// Returns the whole entry of one package.
fn entry_of<'a>(index: &'a str, package: &str) -> &'a str {
    let start = index.find(&format!("Package: {package}\n")).unwrap();
    index[start..].split_inclusive("\n\n").next().unwrap()
}

#[test]
fn a_components_package_that_the_index_lacks_is_named() {
    let mut sandbox = Sandbox::new();
    let (vendor, mut repository) = amd(&mut sandbox);
    let whole = repository.index.clone();
    for (missing, component) in [
        ("amdrocm-fft-dev10.2", "hipfft"),
        ("amdrocm-fft10.2", "hipfft"),
        ("amdrocm-hipblas-common-dev10.2", "hipblas"),
        ("amdrocm-math-common10.2", "hipblas"),
        ("amdrocm-dnn-host10.2", "miopen"),
        // MIOpen's kernels are optional, but its package says that there are some for this GPU.
        ("amdrocm-dnn10.2-gfx1100", "miopen"),
    ] {
        repository.index = whole.replace(entry_of(&whole, missing), "");
        repository.publish(&vendor);
        sandbox
            .refused(&format!("{} --component {component}", install()))
            .says(&format!("`{missing}"))
            .says("hint:");
    }

    sandbox.manifest(
        "sdk",
        "10.0.0",
        &format!(
            "[upstream]\n[components]\ngone = {{}}\n[apt]\nurl = 'https://{AMD_10}'\nsuite = 'stable'\nshared = true
            root = 'opt/rocm/core-{{series}}'\npackages = 'amdrocm-runtime-dev'\n"
        ),
    );
    sandbox
        .refused("kitpin install sdk@10.2 --component gone --yes")
        .says("no package `gone-dev`");
}

#[test]
fn a_huge_field_is_refused_with_little_memory() {
    let mut sandbox = Sandbox::new();
    let (vendor, repository) = amd(&mut sandbox);
    let (before, after) = repository.index.split_once("Depends: ").unwrap();
    for piece in ["a|", "a,\n "] {
        // The members of a gzip file follow each other, so one mebibyte is packed only once.
        let mut bytes = archive::gzip(format!("{before}Depends: ").as_bytes());
        bytes.extend(archive::gzip(piece.repeat((1 << 20) / piece.len()).as_bytes()).repeat(100));
        bytes.extend(archive::gzip(after.as_bytes()));
        repository.publish_bytes(&vendor, &bytes);
        sandbox
            .refused(&format!("ulimit -v 2000000 && {}", install()))
            .says("is longer than the limit of 1.0 MiB");
    }
}

#[test]
fn an_index_that_breaks_off_or_states_a_wrong_size_is_refused() {
    let mut sandbox = Sandbox::new();
    let (vendor, mut repository) = amd(&mut sandbox);
    let whole = repository.index.clone();
    // Without the newest release, an older one would pass for it.
    let newest = whole.find("Version: 10.9.1").unwrap();
    for length in [newest, newest + 14, newest + 40] {
        repository.index = whole[..length].to_owned();
        repository.publish(&vendor);
        sandbox
            .refused("kitpin install rocm@latest --profile minimal --gpu gfx1100 --yes")
            .says("breaks off in the entry of `amdrocm-runtime-dev10.9`");
    }

    let entry = entry_of(&whole, "amdrocm-llvm10.2");
    repository.index = whole.replace(entry, &entry.replace("Size: ", "Size: 1"));
    repository.publish(&vendor);
    sandbox
        .refused(&install())
        .says("amdrocm-llvm10.2_")
        .says("bytes, and the vendor's index states 1");

    repository.index = whole.trim_end().to_owned();
    repository.publish(&vendor);
    let release = sandbox.read(vendor.folder.join(repository.in_suite("Release")));
    let wrong = release.replace(" main/", "0 main/");
    vendor.publish(&repository.in_suite("Release"), wrong);
    sandbox
        .refused(&install())
        .says("bytes, and the `Release` file states");
    repository.publish(&vendor);
    sandbox.ok(&install());
}

#[test]
fn an_index_that_is_not_what_the_release_file_says_is_refused() {
    let mut sandbox = Sandbox::new();
    let (vendor, repository) = amd(&mut sandbox);
    let whole = archive::gzip(repository.index.as_bytes());
    for (path, bytes, words) in [
        (INDEX, &whole[..whole.len() / 2], "wrong SHA-256"),
        (INDEX, PAGE.as_bytes(), "a web page (HTML) came back"),
        ("Release", PAGE.as_bytes(), "a web page (HTML) came back"),
        (
            "Release",
            b"Suite: stable\nSHA256:\n 6f1e",
            "no SHA-256 for one",
        ),
        (
            "Release",
            &vec![b'a'; 9 << 20],
            "larger than the limit of 8.0 MiB",
        ),
    ] {
        repository.publish(&vendor);
        vendor.publish(&repository.in_suite(path), bytes);
        sandbox.refused(&install()).says(words).says("hint:");
    }
    for (bytes, words) in [
        (whole[..whole.len() / 2].to_vec(), "cannot read"),
        (archive::gzip(PAGE.as_bytes()), "line 1 is not of the form"),
        (
            archive::gzip(&b"Package: a\n\n".repeat(500_002)),
            "past the limit",
        ),
    ] {
        repository.publish_bytes(&vendor, &bytes);
        sandbox.refused(&install()).says(words).says("Packages.gz");
    }

    repository.publish(&vendor);
    let release = vendor.folder.join(repository.in_suite("Release"));
    let signed = format!(
        "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n{}-----BEGIN PGP SIGNATURE-----\n",
        sandbox.read(&release)
    );
    std::fs::remove_file(release).unwrap();
    vendor.publish(&repository.in_suite("InRelease"), signed);
    sandbox.ok(&install());
}

#[test]
fn a_repository_that_changes_between_index_and_download_is_named() {
    let mut sandbox = Sandbox::new();
    let (vendor, _) = amd(&mut sandbox);
    let file = format!("{AMD_10}/pool/main/amdrocm-llvm10.2_10.2.0-1_amd64.deb");
    vendor.publish(&file, archive::deb("", b""));
    sandbox
        .refused(&install())
        .says("wrong SHA-256")
        .says("the repository has changed");
    std::fs::remove_file(vendor.folder.join(file)).unwrap();
    sandbox
        .refused(&install())
        .says("404")
        .says("`kitpin lock --update`");
    assert_eq!(sandbox.stored("prefixes").len(), 0);
}

#[test]
fn a_proxys_refusal_is_not_taken_for_a_missing_release() {
    let mut sandbox = Sandbox::new();
    let (vendor, _) = amd(&mut sandbox);
    sandbox.ok(&install());
    let proxy = Server::new(|_| Response::status(403));
    let rule = |start: &str| format!("[rewrite]\n\"{start}\" = \"{}\"\n", proxy.url);
    sandbox.write("../home/config.toml", rule("https://stable.repo.amd.com/"));
    for command in ["lock --update", "install rocm@latest --yes"] {
        sandbox
            .refused(&format!("kitpin {command}"))
            .says("/Release: HTTP 403")
            .says("a proxy's refusal");
    }
    sandbox.write("../home/config.toml", rule("https://github.com/"));
    sandbox
        .refused("kitpin install cmake@4.9.1 --yes")
        .says("linux-x86_64.tar.gz: HTTP 403")
        .says("a proxy's refusal");

    std::fs::remove_dir_all(vendor.folder).unwrap();
    sandbox
        .ok("kitpin lock --update")
        .says("a repository is skipped")
        .says("/Release: HTTP 404");
}
