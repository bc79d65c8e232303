//! Single large archives, of each format.

use crate::packages::package;
use crate::rig::{Figure, Rig, row};

pub fn tar_gz(rig: &Rig) {
    let own = one_archive(rig, "tar.gz", "large.tar.gz", "tar -xzf", 0.4);
    let decode = format!("pigz -t {}/bench/large.tar.gz", rig.cache.display());
    let write = "dd if=/dev/zero of=file bs=1M count=1609 conv=fsync";
    let [floor, disk] = rig.compare(1, || rig.reset(), [&decode, write]);
    row("the same", own, &[("pigz's decoding alone", floor)], 0.0);
    row(
        "the same",
        own,
        &[("writing and flushing as many bytes", disk)],
        0.0,
    );
}

pub fn zip(rig: &Rig) {
    let own = one_archive(
        rig,
        "zip of 20,000 files",
        "small-files.zip",
        "unzip -q",
        0.7,
    );
    let prepare = || {
        rig.reset();
        rig.time(&format!(
            "unzip -q {}/bench/small-files.zip && sync",
            rig.cache.display()
        ));
    };
    let [disk] = rig.compare(1, prepare, ["cp -r top copy && sync"]);
    row(
        "the same",
        own,
        &[("copying and flushing its files", disk)],
        0.0,
    );
}

/// Returns kitpin's figure.
pub fn one_archive(rig: &Rig, work: &str, file: &str, unpack: &str, goal: f64) -> Figure {
    let (digest, own) = package(rig, "one", "bench", file);
    let url = format!("{}/bench/{file}", rig.url);
    rig.write(
        "tools.toml",
        format!("[tools]\n\"http:one\" = {{ version = \"1\", url = \"{url}\", checksum = \"sha256:{digest}\" }}\n"),
    );
    let by_hand = format!(
        "curl -sf -o archive {url} && echo '{digest}  archive' | sha256sum -c && {unpack} archive"
    );
    let [own, mise, by_hand] = rig.compare(
        1,
        || rig.reset(),
        [&own, "cp ../tools.toml mise.toml && mise install", &by_hand],
    );
    row(
        work,
        own,
        &[
            ("mise", mise),
            (
                &format!("curl + sha256sum + {}", unpack.split(' ').next().unwrap()),
                by_hand,
            ),
        ],
        goal,
    );
    own
}

pub fn slow_server(rig: &Rig) {
    let own = package(rig, "slow", "slow", "slow.tar.gz").1;
    let [own, curl] = rig.compare(
        1,
        || rig.reset(),
        [
            &own,
            &format!("curl -sf -o archive {}/slow/slow.tar.gz", rig.url),
        ],
    );
    row(
        "150 MB at 10 MB/s a connection",
        own,
        &[("curl", curl)],
        0.3,
    );
}

pub fn scale(rig: &Rig) {
    for (work, small, large) in [
        ("ten times the bytes", "tenth.tar.gz", "large.tar.gz"),
        (
            "ten times the files (200,000)",
            "20000.tar.gz",
            "200000.tar.gz",
        ),
    ] {
        let [small, large] = rig.compare(
            1,
            || rig.reset(),
            [
                &package(rig, "small", "bench", small).1,
                &package(rig, "large", "bench", large).1,
            ],
        );
        row(work, large, &[("itself", small)], 12.0);
    }
}

pub fn audit(rig: &Rig) {
    rig.reset();
    rig.time(&format!(
        "tar -xf {}/bench/large.tar.gz",
        rig.cache.display()
    ));
    let [own, cat] = rig.compare(
        1,
        || (),
        [
            "kitpin audit top",
            "find top -type f -print0 | xargs -0 cat",
        ],
    );
    row("`audit` of the tar.gz's files", own, &[("cat", cat)], 1.0);
}
