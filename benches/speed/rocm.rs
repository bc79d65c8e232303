//! Installs of `rocm` from its real archives, beside the conda clients.

use crate::packages::manifest;
use crate::rig::{ROCM, Rig, row};

const MICROMAMBA: &str = "micromamba create --yes --quiet --prefix ./env --file ../explicit.txt";
pub const PIXI: &str = "cp ../pixi.* . && pixi install --frozen";

/// Gives the peers the conda archives that kitpin installs, and kitpin a manifest that keeps all their files.
pub fn describe_rocm(rig: &Rig) -> Vec<String> {
    rig.write("manifests/none", "");
    rig.reset();
    let plan: serde_json::Value = serde_json::from_slice(
        &rig.command(&format!("{ROCM} --dry-run --json"))
            .output()
            .unwrap()
            .stdout,
    )
    .unwrap();
    let conda = |artifact: &serde_json::Value| {
        Some((
            artifact["source"]
                .as_str()?
                .strip_prefix("conda:")?
                .to_owned(),
            artifact["sha256"].as_str()?.to_owned(),
            artifact["size"].as_u64()?,
        ))
    };
    let archives: Vec<_> = plan["artifacts"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(conda)
        .collect();
    let each = |line: &dyn Fn(&str, &str, u64) -> String| {
        archives
            .iter()
            .map(|(path, digest, size)| line(path, digest, *size))
            .collect::<String>()
    };
    let url = &rig.url;
    rig.write(
        "explicit.txt",
        format!(
            "@EXPLICIT\n{}",
            each(&|path, digest, _| format!("{url}/{path}#sha256:{digest}\n"))
        ),
    );
    rig.write(
        "pixi.toml",
        format!("[workspace]\nchannels = [\"{url}/conda-forge\"]\nplatforms = [\"linux-64\"]\n"),
    );
    let (used, known) = (
        each(&|path, _, _| format!("      - conda: {url}/{path}\n")),
        each(&|path, digest, size| {
            format!("- conda: {url}/{path}\n  sha256: {digest}\n  size: {size}\n")
        }),
    );
    rig.write("pixi.lock", format!("version: 6\nenvironments:\n  default:\n    channels:\n    - url: {url}/conda-forge/\n    packages:\n      linux-64:\n{used}packages:\n{known}"));
    manifest(
        rig,
        "whole",
        &each(&|path, digest, size| {
            format!("[[artifact]]\nconda = \"{path}\"\nsha256 = \"{digest}\"\nsize = {size}\n")
        }),
    );
    archives
        .iter()
        .map(|(path, ..)| {
            rig.cache
                .join("mirror")
                .join(path.rsplit('/').next().unwrap())
                .display()
                .to_string()
        })
        .collect()
}

pub fn cold_rocm(rig: &Rig, archives: &[String]) {
    let (unflushed, whole) = (
        format!("KITPIN_NO_SYNC=1 {ROCM}"),
        "KITPIN_NO_SYNC=1 kitpin install whole --yes",
    );
    let decode = format!(
        "ls -S {} | xargs -P $(nproc) -I@ sh -c 'unzip -p @ pkg-* | zstd -dq >/dev/null'",
        archives.join(" ")
    );
    let write = "dd if=/dev/zero of=file bs=1M count=404 conv=fsync";
    let pixi_flushed = format!("{PIXI} && sync");
    let [
        flushed,
        unflushed,
        whole,
        micromamba,
        pixi,
        synced,
        floor,
        disk,
    ] = rig.compare(
        1,
        || rig.reset(),
        [
            ROCM,
            &unflushed,
            whole,
            MICROMAMBA,
            PIXI,
            &pixi_flushed,
            &decode,
            write,
        ],
    );
    let peers = [("micromamba", micromamba), ("pixi", pixi)];
    row("cold `rocm` 6.3.3", flushed, &peers, 0.6);
    row("the same", flushed, &[("pixi, then `sync`", synced)], 0.0);
    row(
        "the same",
        flushed,
        &[("writing and flushing as many bytes", disk)],
        0.0,
    );
    row("the same, unflushed", unflushed, &peers, 0.5);
    row("the same, every file kept, unflushed", whole, &peers, 0.85);
    row(
        "cold `rocm` 6.3.3, unflushed",
        unflushed,
        &[("decoding alone", floor)],
        0.0,
    );
}

/// Beside the cold install of the kit that it starts from, with the other archives gone from the cache.
pub fn change(rig: &Rig) {
    let [cold] = rig.compare(1, || rig.reset(), [ROCM]);
    let (headers, components) = ("--component rocprim,hipcub --yes", "rocprim and hipcub");
    let add = format!("kitpin install {headers}");
    let start = |first: &str| {
        rig.reset();
        rig.time(&format!("{first} && rm store/cache/* && sync"));
    };
    let [own] = rig.compare(1, || start(ROCM), [&add]);
    row(
        &format!("adding {components}"),
        own,
        &[("cold", cold)],
        0.25,
    );

    let remove = format!("kitpin remove {headers}");
    let [own] = rig.compare(
        1,
        || start(&format!("{add} rocm@6.3.3 --gpu gfx90a")),
        [&remove],
    );
    row("removing them", own, &[("cold", cold)], 0.25);
    let kibibytes = |line: &str| {
        let output = rig.command(line).output().unwrap().stdout;
        let text = String::from_utf8(output).unwrap();
        text.split('\t').next().unwrap().parse::<f64>().unwrap()
    };
    let both = kibibytes("du -ck store/prefixes store/inventories | tail -n 1");
    let larger = kibibytes("du -sk store/prefixes/$(ls -tr store/prefixes | head -n 1)");
    let more = (both - larger) * 1024.0 / 1e6;
    println!("| the disk that the second prefix adds | {more:.1} MB | | | 30 MB |");
}
