//! The rows of the table.

use crate::builds::{build_cache, overhead, reproducible};
use crate::develop::develop;
use crate::libraries::libraries;
use crate::rig::{Figure, ROCM, Rig, row};

const MICROMAMBA: &str = "micromamba create --yes --quiet --prefix ./env --file ../explicit.txt";
const PIXI: &str = "cp ../pixi.* . && pixi install --frozen";

pub fn run(wanted: &[String]) {
    let rig = Rig::new();
    let archives = describe_rocm(&rig);
    println!("| work | kitpin | beside | ratio | goal |\n|---|---|---|---|---|");
    let groups: [(&str, &dyn Fn()); 17] = [
        ("rocm", &|| cold_rocm(&rig, &archives)),
        ("change", &|| change(&rig)),
        ("debs", &|| debs(&rig)),
        ("installed", &|| all_installed(&rig)),
        ("many", &|| many_packages(&rig)),
        ("tar.gz", &|| tar_gz(&rig)),
        ("tar.xz", &|| {
            one_archive(&rig, "tar.xz", "large.tar.xz", "tar -xJf", 0.5);
        }),
        ("zip", &|| zip(&rig)),
        ("slow", &|| slow_server(&rig)),
        ("scale", &|| scale(&rig)),
        ("audit", &|| audit(&rig)),
        ("index", &|| index(&rig)),
        ("overhead", &|| overhead(&rig)),
        ("cache", &|| build_cache(&rig)),
        ("reproducible", &|| reproducible(&rig)),
        ("develop", &|| develop(&rig)),
        ("libraries", &|| libraries(&rig)),
    ];
    for (name, group) in groups {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            group();
        }
    }
}

/// Gives the peers the conda archives that kitpin installs, and kitpin a manifest that keeps all their files.
fn describe_rocm(rig: &Rig) -> Vec<String> {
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

fn manifest(rig: &Rig, name: &str, rest: &str) {
    rig.write(
        &format!("manifests/{name}/1.toml"),
        format!("schema = 1\nname = \"{name}\"\nversion = \"1\"\n{rest}"),
    );
}

/// A package of one archive, whose size the manifest does not state. Returns its digest and the command to install it.
fn package(rig: &Rig, name: &str, place: &str, file: &str) -> (String, String) {
    let sum = rig
        .command(&format!("sha256sum {}/bench/{file}", rig.cache.display()))
        .output()
        .unwrap()
        .stdout;
    let digest = String::from_utf8_lossy(&sum[..64]).into_owned();
    manifest(
        rig,
        name,
        &format!(
            "[[artifact]]\nurl = \"{}/{place}/{file}\"\nsha256 = \"{digest}\"\n",
            rig.url
        ),
    );
    (
        digest,
        format!("kitpin install {name} --yes --mirror {}/{place}", rig.url),
    )
}

fn cold_rocm(rig: &Rig, archives: &[String]) {
    let (unflushed, whole) = (
        format!("KITPIN_NO_SYNC=1 {ROCM}"),
        "KITPIN_NO_SYNC=1 kitpin install whole --yes",
    );
    let decode = format!(
        "ls -S {} | xargs -P $(nproc) -I@ sh -c 'unzip -p @ pkg-* | zstd -dq >/dev/null'",
        archives.join(" ")
    );
    let write = "dd if=/dev/zero of=file bs=1M count=497 conv=fsync";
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
    row("cold `rocm` 6.3.3", flushed, &peers, 0.5);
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
fn change(rig: &Rig) {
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

/// Five packages from an apt repository, of which one has most of the bytes. Each tool has its index already.
fn debs(rig: &Rig) {
    let url = format!("{}/bench/amd", rig.url);
    manifest(
        rig,
        "parts",
        &format!(
            "[upstream]\nversions = \"1\"\n[apt]\nurl = \"{url}\"\nsuite = \"stable\"\n\
             root = \"opt/rocm/core-10.0\"\npackages = \"runtime-dev\"\n[components]\nkernels = {{}}\n"
        ),
    );
    let kitpin = "env -u KITPIN_MIRROR kitpin";
    let prepare = || {
        prepare_apt(rig, "parts", &format!("{url} stable"));
        rig.time(&format!(
            "{kitpin} lock && APT_CONFIG=apt.conf apt-get update && sync"
        ));
    };
    let install = format!("{kitpin} install --yes");
    let by_hand = "APT_CONFIG=apt.conf apt-get download llvm runtime runtime-dev base sysdeps && \
        for deb in *.deb; do dpkg-deb -x $deb files; done";
    let decode = format!(
        "ls -S {}/bench/amd/pool/*.deb | grep -v kernels | xargs -P $(nproc) -I@ dpkg-deb --fsys-tarfile @ >/dev/null",
        rig.cache.display()
    );
    let [own, by_hand, floor] = rig.compare(1, prepare, [&install, by_hand, &decode]);
    let work = "debs of AMD's shape";
    row(
        work,
        own,
        &[("apt-get download + dpkg-deb -x", by_hand)],
        0.4,
    );
    row(
        "the same",
        own,
        &[("dpkg-deb's decoding alone", floor)],
        0.0,
    );

    let start = || {
        prepare();
        rig.time(&format!("{install} && rm store/cache/* && sync"));
    };
    let [added] = rig.compare(1, start, [&format!("{install} --component kernels")]);
    row("adding one of kernels", added, &[("cold", own)], 0.25);
}

/// A project that asks for `package`, and an apt of its own with the same repository.
fn prepare_apt(rig: &Rig, package: &str, repository: &str) {
    rig.reset();
    rig.write(
        "run/kitpin.toml",
        format!("[packages]\n{package} = \"1\"\n"),
    );
    rig.write(
        "run/apt.conf",
        format!(
            "Dir \"{}/run\";\nAPT::Sandbox::User root;\n",
            rig.work.display()
        ),
    );
    rig.write(
        "run/etc/apt/sources.list",
        format!("deb [trusted=yes] {repository} main\n"),
    );
    rig.time("mkdir -p var/lib/apt/lists/partial var/cache/apt/archives/partial");
}

/// `rocm`, `protobuf`, `cmake`, `ninja` and small packages, beside pixi with about as many.
fn many_packages(rig: &Rig) {
    rig.reset();
    rig.time(PIXI);
    let mut names = String::new();
    for number in 0..26 {
        package(
            rig,
            &format!("small{number}"),
            "bench",
            "amd/pool/sysdeps_10.0.0-1_amd64.deb",
        );
        names += &format!(" small{number}");
    }
    rig.time(&format!(
        "kitpin install{names} --yes --mirror {}/bench/amd/pool",
        rig.url
    ));
    rig.time(&format!("{ROCM} protobuf@31.1 cmake ninja"));
    with_nothing_to_do(rig, "30 packages");
}

fn with_nothing_to_do(rig: &Rig, kit: &str) {
    for (own, theirs) in [
        ("install", "install --frozen"),
        ("env", "shell-hook --frozen"),
        ("run -- true", "run --frozen true"),
    ] {
        let [time, pixi] = rig.compare(
            15,
            || (),
            [&format!("kitpin {own}"), &format!("pixi {theirs}")],
        );
        row(
            &format!("`{own}`, with {kit} installed"),
            time,
            &[("pixi", pixi)],
            0.15,
        );
    }
}

fn all_installed(rig: &Rig) {
    rig.reset();
    rig.time(&format!("{ROCM} && {PIXI}"));
    with_nothing_to_do(rig, "`rocm`");
    let [start, pixi] = rig.compare(15, || (), ["kitpin --version", "pixi shell-hook --frozen"]);
    row(
        "`--version`, which only starts",
        start,
        &[("pixi's `env`", pixi)],
        0.0,
    );
    let fresh = || _ = rig.time("rm -rf two && mkdir two && cp kitpin.* pixi.* two && sync");
    let lines = [
        "kitpin -C two install --yes",
        "kitpin -C two install --gpu gfx1100 --yes",
        "pixi install --frozen --manifest-path two",
    ];
    let [second, targets, pixi] = rig.compare(2, fresh, lines);
    row("a second project", second, &[("pixi", pixi)], 0.1);
    row(
        "the same, other GPU targets",
        targets,
        &[("pixi", pixi)],
        0.1,
    );
    let [own, peer] = rig.compare(
        1,
        || (),
        [
            "kitpin verify",
            "find store/prefixes -type f -print0 | xargs -0 sha256sum",
        ],
    );
    row("`verify` of `rocm`", own, &[("sha256sum", peer)], 0.25);
}

fn tar_gz(rig: &Rig) {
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

fn zip(rig: &Rig) {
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
fn one_archive(rig: &Rig, work: &str, file: &str, unpack: &str, goal: f64) -> Figure {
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

fn slow_server(rig: &Rig) {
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

fn scale(rig: &Rig) {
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

fn audit(rig: &Rig) {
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

/// Fetches Debian's whole index, and works out one large closure in it.
fn index(rig: &Rig) {
    let url = format!("{}/bench/debian", rig.url);
    manifest(
        rig,
        "office",
        &format!(
            "[upstream]\nversions = \"1\"\n[apt]\nurl = \"{url}\"\nsuite = \"full\"\nroot = \"usr\"\npackages = \"libreoffice\"\n"
        ),
    );
    let prepare = || prepare_apt(rig, "office", &format!("{url} full"));
    let apt = "export APT_CONFIG=apt.conf && apt-get update && apt-get install --print-uris --no-install-recommends libreoffice";
    let [own, apt] = rig.compare(3, prepare, ["env -u KITPIN_MIRROR kitpin lock", apt]);
    row("a closure in Debian's index", own, &[("apt-get", apt)], 0.0);
}
