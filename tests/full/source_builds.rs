//! protobuf from source. One build runs in full; of the others, the compile commands are checked.

use crate::protobuf::write_project;
use crate::support::Sandbox;
use crate::windows::{TARGET, windows_kit};
use crate::{cached, kit};

#[test]
fn protobuf_for_windows_has_the_kits_runtime_in_every_object() {
    let sandbox = windows_kit("protobuf@21.12 --msvc-runtime static");
    let libraries = |suffix: &str| {
        format!(
            "\"$(kitpin path protobuf)\"/lib/libprotobuf{suffix}.lib \"$(kitpin path protobuf)\"/lib/libprotobuf-lite{suffix}.lib"
        )
    };
    assert_eq!([sandbox.runtimes_in(&libraries("")), sandbox.runtimes_in(&libraries("d"))], [["libcmt"], ["libcmtd"]]);
    write_project(&sandbox, "21.12");
    sandbox.ok("kitpin audit \"$(kitpin path protobuf)\" && kitpin verify && kitpin doctor && kitpin run -- cmake -B build -G 'Ninja Multi-Config'");
    for configuration in ["Debug", "RelWithDebInfo"] {
        let run = format!(
            "kitpin run -- cmake --build build --config {configuration} >&2 && wine build/{configuration}/config.exe && wine build/old/{configuration}/module.exe"
        );
        assert_eq!(sandbox.ok(&run).stdout.matches("round trip").count(), 2);
    }

    let prefix = |arguments: &str| {
        let plan = sandbox.ok(&format!("kitpin install {arguments} --dry-run --json")).json();
        plan["packages"]
            .as_array()
            .unwrap()
            .iter()
            .find(|package| package["name"] == "protobuf")
            .map(|package| package["was-installed"] == true)
            .unwrap()
    };
    assert_eq!(
        ["--msvc-runtime dynamic", "--driver gnu", "clang-cl@20", "--gpu gfx90a", "--msvc-runtime static"].map(prefix),
        [false, false, false, true, true]
    );
}

/// Replaces the kit's Ninja with one that, for protobuf itself, lists the commands and fails.
fn list_commands_only(sandbox: &Sandbox, step: usize) {
    let ninja = kit("ninja").prefix("ninja").join("bin/ninja").display().to_string();
    let script = format!(
        "#!/bin/sh\ncase \"$*\" in *.[DH]{step}\\ install) '{ninja}' -C \"$2\" -t commands; echo the end; exit 1 ;; esac\nexec '{ninja}' \"$@\"\n"
    );
    let artifact = "[[artifact]]\nconda = \"conda-forge/linux-64/libzlib-1.3.2-h25fd6f3_3.conda\"\nsha256 = \"eb8a0db0aa570124f7d2a93d7c7f596e3390df5e047818d873baad32985fc736\"";
    sandbox.manifest(
        "ninja",
        "99",
        &format!(
            "{artifact}\n[[layout]]\n[[layout.file]]\npath = \"bin/ninja\"\nexecutable = true\ntext = {}",
            toml::Value::from(script)
        ),
    );
}

/// The compile commands in the log of a build that failed.
fn compile_commands(sandbox: &Sandbox, install: &str) -> Vec<String> {
    let failure = sandbox.refused(&format!("CXXFLAGS=-DLEAKED kitpin install ninja@99 {install} --yes"));
    let log = failure
        .says("building protobuf")
        .says("the end")
        .stderr
        .split_once("the whole log is `")
        .unwrap()
        .1
        .split('`')
        .next()
        .unwrap()
        .to_owned();
    let commands: Vec<String> = sandbox
        .read(log)
        .lines()
        .filter(|line| line.contains(" -c ") && line.ends_with(".cc"))
        .map(str::to_owned)
        .collect();
    assert!(commands.len() > 50 && commands.iter().all(|line| !line.contains("LEAKED")));
    commands
}

#[test]
fn the_other_kits_compile_protobuf_with_their_own_runtime() {
    let sandbox = windows_kit("");
    list_commands_only(&sandbox, 0);
    for (settings, wanted, unwanted) in [
        ("--driver cl", " -MDd ", " -MT"),
        ("--driver gnu", "=msvcrtd", "libcmt"),
        ("--driver gnu --msvc-runtime static", "=libcmtd", "msvcrt"),
    ] {
        let commands = compile_commands(&sandbox, &format!("protobuf@21.12 {settings}"));
        assert!(
            commands.iter().all(|line| line.contains(wanted) && !line.contains(unwanted)),
            "{settings}: {}",
            commands[0]
        );
    }
    let sandbox = kit("rocm@6.3 --gpu gfx90a");
    list_commands_only(&sandbox, 0);
    let commands = compile_commands(&sandbox, "protobuf@21.12 --from-source protobuf");
    assert!(commands.iter().all(|line| line.contains("rocm-6.3.3") && line.contains("-fPIC")), "{}", commands[0]);
}

#[test]
fn abseil_is_built_first_and_protobuf_finds_it() {
    let sandbox = windows_kit("--msvc-runtime static");
    list_commands_only(&sandbox, 1);
    let manifest =
        std::fs::read_to_string(format!("{}/tests/manifests/protobuf/27.1.toml", crate::support::CHECKOUT)).unwrap();
    // Without `tool-options` the host's protoc, which takes longest, is not built.
    sandbox.write(
        "../manifests/protobuf/27.1.toml",
        manifest.lines().filter(|line| !line.starts_with("tool-options")).collect::<Vec<_>>().join("\n"),
    );
    let commands =
        compile_commands(&sandbox, &format!("protobuf@27.1 {TARGET} --winsysroot {}", cached("winsysroot").display()));
    assert!(commands.iter().all(|line| line.contains(" -MTd ") && !line.contains("abseil-cpp")), "{}", commands[0]);
    assert!(commands.iter().any(|line| line.contains(".out/include")));
}
