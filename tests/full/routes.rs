//! Every route to the compiler gives it the same kit, and the proxy reads a command line as clang does.

use std::collections::{BTreeMap, BTreeSet};

use crate::hip_kit;
use crate::support::Sandbox;
use crate::windows::windows_kit;

/// What clang's jobs have of the kit, by the file name of the source, or under `link`.
type Seen = BTreeMap<String, BTreeSet<String>>;

/// Builds each source with its flags through CMake, the entry points and Meson. `compilers` are for C and C++.
fn by_every_route(
    sandbox: &Sandbox,
    table: &[(&str, &str)],
    compilers: [&str; 2],
    meson_file: &str,
) -> [Seen; 3] {
    let has_hip = table.iter().any(|(source, _)| source.ends_with(".hip"));
    let mut cmake = format!("project(p C CXX {})\n", if has_hip { "HIP" } else { "" });
    let (mut by_hand, mut meson) = (
        String::from("set -e\n"),
        String::from("project('p', 'c', 'cpp')\n"),
    );
    for (source, flags) in table {
        sandbox.write(source, "int main(void) { return 0; }\n");
        let (name, extension) = source.split_once('.').unwrap();
        let list = Vec::from_iter(flags.split(' ').map(|flag| format!("'{flag}'"))).join(", ");
        cmake += &format!(
            "add_executable({name} {source})\ntarget_compile_options({name} PRIVATE {flags})\n"
        );
        let compiler = compilers[usize::from(extension != "c")];
        by_hand += &format!("{compiler} {flags} {source} -o {name}.out\n");
        meson += &match extension {
            "hip" => format!(
                "custom_target(input: '{source}', output: '{name}', build_by_default: true, \
                command: [find_program('hipcc'), {list}, '@INPUT@', '-o', '@OUTPUT@'])\n"
            ),
            _ => format!("executable('{name}', '{source}', {extension}_args: [{list}])\n"),
        };
    }
    sandbox.lists(&cmake);
    sandbox.write("by-hand", by_hand);
    sandbox.write("meson.build", meson);
    sandbox.give_machine("meson@1.9");
    let routes = [
        (
            "cmake -B cmake -G Ninja -DCMAKE_BUILD_TYPE=Release".to_owned(),
            "ninja -C cmake",
        ),
        ("true".to_owned(), "sh by-hand"),
        (
            format!("meson setup meson --buildtype release {meson_file} .kitpin/meson.ini"),
            "ninja -C meson",
        ),
    ];
    routes.map(|(configure, build)| {
        sandbox.ok(&format!("rm -f jobs && kitpin run -- {configure}"));
        sandbox
            .ok(&format!(
                "CC_PRINT_OPTIONS=1 CC_PRINT_OPTIONS_FILE=\"$PWD/jobs\" kitpin run -- {build}"
            ))
            .omits("warning");
        kit_in_jobs(&sandbox.read("jobs"))
    })
}

fn kit_in_jobs(log: &str) -> Seen {
    let mut seen = Seen::new();
    for line in log.lines().filter(|line| line.starts_with(" \"")) {
        // The driver joins its own macros to the option, and passes on the user's apart from it.
        let words = shlex::split(&line.replace("\"-D_", "-D \"_")).unwrap();
        let after = |option: &str| Some(&words[words.iter().position(|word| word == option)? + 1]);
        let side = after("-target-cpu").map_or("", String::as_str);
        let kit = seen
            .entry(
                after("-main-file-name")
                    .map_or("link", String::as_str)
                    .into(),
            )
            .or_default();
        for pair in words.windows(2) {
            let [option, value] = [&pair[0], &pair[1]];
            let is_of_kit = match option.as_str() {
                "-triple"
                | "-ivfsoverlay"
                | "-vfsoverlay"
                | "-isystem"
                | "-mlink-builtin-bitcode" => true,
                "-internal-isystem" => value.contains("winsysroot") || value.contains("/prefixes/"),
                "-D" => ["KIT", "__HIP_PLATFORM", "_FORTIFY", "_MT", "_DLL"]
                    .iter()
                    .any(|start| value.starts_with(start)),
                _ => false,
            };
            let starts = [
                "-fcf-",
                "-fms-compatibility-version",
                "--dependent-lib",
                "-Wno-missing-t",
                "/libpath:",
                "/vfsoverlay",
            ];
            if is_of_kit {
                kit.insert(format!("{side} {option} {value}"));
            } else if starts.iter().any(|start| value.starts_with(start))
                || value.starts_with("-L")
                    && value.ends_with("/lib")
                    && value.contains("/prefixes/")
                    && !value.contains("..")
            {
                kit.insert(format!("{side} {value}"));
            }
        }
    }
    seen
}

#[track_caller]
fn assert_same(one: &Seen, other: &Seen) {
    assert!(one.keys().eq(other.keys()), "{:?}", other.keys());
    for (name, kit) in one {
        let differences = Vec::from_iter(kit.symmetric_difference(&other[name]));
        assert!(differences.is_empty(), "{name}: {differences:#?}");
    }
}

#[test]
fn every_route_gives_the_compiler_the_same_kit_for_linux() {
    let sandbox = hip_kit("protobuf@31.1");
    sandbox.settings("device-flags = \"-DKIT_DEVICE\"");
    let table = [
        ("plain.c", "-Wall"),
        (
            "hardened.cpp",
            "-fcf-protection -specs=/hardened -D_FORTIFY_SOURCE=2",
        ),
        (
            "device.hip",
            "-nogpuinc -fcf-protection -D_FORTIFY_SOURCE=2 -parallel-jobs=2",
        ),
    ];
    let [cmake, by_hand, meson] =
        by_every_route(&sandbox, &table, ["clang", "clang++"], "--native-file");
    let device = Vec::from_iter(cmake["device.hip"].iter().map(String::as_str));
    for wanted in [
        "gfx90a -D KIT_DEVICE",
        "x86-64 -fcf-protection=full",
        "x86-64 -D _FORTIFY_SOURCE=2",
    ] {
        assert!(device.contains(&wanted), "{device:#?}");
    }
    assert!(!device.contains(&"gfx90a -D _FORTIFY_SOURCE=2"));
    assert_eq!(cmake["link"].len(), 2, "{:?}", cmake["link"]);
    assert_same(&cmake, &by_hand);
    assert_same(&cmake, &meson);
}

#[test]
fn every_route_gives_the_compiler_the_same_kit_for_windows() {
    for (arguments, compilers, runtime) in [
        ("--msvc-runtime static", ["clang-cl"; 2], "libcmt"),
        ("--driver gnu", ["clang", "clang++"], "msvcrt"),
    ] {
        let sandbox = windows_kit(arguments);
        let table = [("plain.c", "-DKIT_OWN"), ("other.cpp", "-DKIT_OWN")];
        let [cmake, mut by_hand, meson] =
            by_every_route(&sandbox, &table, compilers, "--cross-file");
        assert!(
            cmake["plain.c"].contains(&format!("x86-64 --dependent-lib={runtime}")),
            "{cmake:#?}"
        );
        // In this style, CMake and Meson start the linker themselves.
        if compilers[0] == "clang-cl" {
            let flags = by_hand.remove("link").unwrap();
            for rules in ["cmake/build.ninja", "meson/build.ninja"].map(|file| sandbox.read(file)) {
                let is_there = |flag: &String| rules.contains(flag.rsplit('/').next().unwrap());
                assert!(flags.len() > 3 && flags.iter().all(is_there), "{flags:?}");
            }
        }
        assert_same(&cmake, &by_hand);
        assert_same(&cmake, &meson);
    }
}

/// Compares what the real compiler would do with each seeded command line to what its entry point has added.
fn agrees_with_clang(
    sandbox: &Sandbox,
    real: &str,
    entry_point: &str,
    parts: &[&str],
    link_mark: &str,
) {
    for name in [
        "a.c",
        "b.cpp",
        "k.hip",
        "h.hpp",
        "s.s",
        "o.o",
        "w.obj",
        "notes.txt",
        "-c.c",
    ] {
        sandbox.write(name, "");
    }
    sandbox.write(
        "quoted",
        "\"-DHELP=use -c to count\" \"-DA=\\\" k.hip\"\r\n",
    );
    sandbox.write("outer", "@inner -Wall");
    sandbox.write("inner", "k.hip");
    sandbox.write("linking", "/link /debug\r\nb.cpp");
    let mut random = fastrand::Rng::with_seed(25);
    let mut outcomes = BTreeMap::<_, usize>::new();
    for _ in 0..150 {
        let line = Vec::from_iter((0..random.usize(1..5)).map(|_| *random.choice(parts).unwrap()))
            .join(" ");
        let plain = sandbox.sh(&format!("{real} -### {line}"));
        if plain.stderr.contains("error:") {
            continue;
        }
        let is_link = |job: &&str| {
            ["/ld.lld\"", "lld-link\""]
                .iter()
                .any(|name| job.contains(name))
        };
        let (is_hip, links) = (
            plain.stderr.contains("\"-x\" \"hip"),
            plain.stderr.lines().any(|job| is_link(&job)),
        );
        let with_kit = sandbox.ok(&format!(".kitpin/_tools/bin/{entry_point} -### {line}"));
        with_kit.omits("error:");
        let link = with_kit.stderr.lines().find(is_link);
        let found = (
            with_kit.stderr.contains("gfx90a"),
            link.map(|job| job.contains(link_mark)),
        );
        assert_eq!(found, (is_hip, links.then_some(true)), "{line}\n{with_kit}");
        let warnings = |text: &str| text.matches("warning:").count();
        assert!(
            warnings(&with_kit.stderr) <= warnings(&plain.stderr),
            "{line}\n{with_kit}"
        );
        *outcomes.entry((is_hip, links)).or_default() += 1;
    }
    assert!(
        outcomes.len() >= 2 && outcomes.values().all(|count| *count >= 5),
        "{outcomes:?}"
    );
}

#[test]
fn the_proxy_agrees_with_clang_about_hip_and_linking() {
    let sandbox = hip_kit("");
    let parts = [
        "a.c",
        "b.cpp",
        "k.hip",
        "k.hip",
        "h.hpp",
        "s.s",
        "o.o",
        "notes.txt",
        "-c",
        "-c",
        "-E",
        "-S",
        "-M",
        "-MD",
        "-fsyntax-only",
        "-x hip b.cpp",
        "-xc++ k.hip",
        "-x none",
        "-x c++-header h.hpp",
        "--language=hip a.c",
        "-o k.hip",
        "-MT k.hip",
        "-MF -c",
        "-D -c",
        "-I k.hip",
        "-include k.hip",
        "-lm",
        "-l m",
        "-L k.hip",
        "-Wl,-E",
        "-Xlinker -E",
        "-Xclang -w",
        "-T k.hip",
        "-u k.hip",
        "-isystem -S",
        "--sysroot k.hip",
        "-shared",
        "@quoted",
        "@outer",
    ];
    let real = format!("'{}/bin/clang++'", sandbox.prefix("rocm").display());
    agrees_with_clang(&sandbox, &real, "clang++", &parts, "\"-rpath\"");
}

#[test]
fn the_proxy_agrees_with_clang_cl_about_linking() {
    let sandbox = windows_kit("");
    let parts = [
        "a.c",
        "a.c",
        "b.cpp",
        "w.obj",
        "/c",
        "-c",
        "/E",
        "/EP",
        "/P",
        "/Zs",
        "-MT",
        "/MD",
        "-MP",
        "/D /c",
        "-I a.c",
        "/Fo: x.obj",
        "/FI h.hpp",
        "/Tc notes.txt",
        "/Tpnotes.txt",
        "/LD",
        "/clang:-MF /clang:-c",
        "/clang:-fsyntax-only",
        "-Xclang -w",
        "/link /c",
        "-- a.c",
        "@linking",
        "@quoted",
    ];
    let real = format!(
        "'{}/bin/clang-cl' -fuse-ld=lld",
        sandbox.prefix("clang-cl").display()
    );
    agrees_with_clang(&sandbox, &real, "clang-cl", &parts, "/vfsoverlay:");
}
