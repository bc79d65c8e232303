//! What `sanitizers` and `flags` do to the project's files and its lock. `tests/full/host_flags.rs` builds with them.

use crate::support::Sandbox;

const WINDOWS: &str = "target = 'x86_64-pc-windows-msvc'";

fn write_project(sandbox: &Sandbox, packages: &str, settings: &str) {
    let text = format!("[packages]\n{packages}\n[settings]\n{settings}\nhosts = 'linux-x86_64'\n");
    sandbox.write("kitpin.toml", text);
}

fn locked(sandbox: &Sandbox, package: &str) -> toml::Value {
    let lock: toml::Table = sandbox.read("kitpin.lock").parse().unwrap();
    let label = &lock["kits"]["default"]["hosts"]["linux-x86_64"][package];
    lock["recipes"][label.as_str().unwrap()].clone()
}

fn builds_protobuf(sandbox: &Sandbox) -> bool {
    locked(sandbox, "protobuf").get("build").is_some()
}

#[test]
fn a_bad_sanitizer_or_flag_is_refused_at_its_line() {
    let sandbox = Sandbox::new();
    for (setting, more, words) in [
        ("sanitizers = ['adress']", "", "did you mean `address`"),
        (
            "sanitizers = ['memory']",
            "",
            "`memory` is not a sanitizer that a kit can have",
        ),
        (
            "sanitizers = ['thread', 'address']",
            "",
            "`address` and `thread` cannot go together",
        ),
        (
            "sanitizers = ['leak', 'thread']",
            "",
            "`leak` and `thread` cannot go together",
        ),
        (
            "sanitizers = ['address']",
            WINDOWS,
            "`x86_64-pc-windows-msvc` with the sanitizer `address`",
        ),
        (
            "flags = '-fsanitize=address'",
            "",
            "name it under `sanitizers`",
        ),
        ("flags = '-mllvm -x'", "", "`-mllvm=OPTION`"),
        ("flags = 'avx2'", "", "starts with `-`"),
        (
            "flags = '-Iinclude'",
            "",
            "it names a file, folder or library",
        ),
        ("flags = '-std=c++20'", "", "does not suit every compile"),
        (
            "flags = '-Wl,-z,now'",
            WINDOWS,
            "start the linker without the compiler",
        ),
        ("flags = '-mavx2'", WINDOWS, "needs the kit's own compiler"),
    ] {
        write_project(&sandbox, "ninja = '1.13'", &format!("{setting}\n{more}"));
        let refusal = sandbox.refused("kitpin lock");
        refusal.says(words).says("kitpin.toml:4:");
    }
}

#[test]
fn an_unsupported_sanitizer_in_flags_is_named_and_no_other_kit_is_blamed() {
    let sandbox = Sandbox::new();
    let text = "[packages]\nninja = '1.13'\n[kits.asan]\nsanitizers = ['address']\n";
    sandbox.write("kitpin.toml", text);
    for name in ["memory", "hwaddress"] {
        sandbox
            .refused(&format!("kitpin install --flags -fsanitize={name}"))
            .says(&format!("does not support the sanitizer `{name}`"))
            .omits("name it under")
            .omits("the kit `asan`");
    }
    sandbox
        .refused("kitpin install --kit asan --flags -fsanitize=memory")
        .says("cannot lock the kit `asan`");
}

#[test]
fn protobuf_is_built_from_source_while_a_sanitizer_needs_that() {
    let sandbox = Sandbox::new();
    let lock_with = |sanitizers: &str| {
        let setting = format!("sanitizers = [{sanitizers}]");
        write_project(&sandbox, "protobuf = '31'", &setting);
        sandbox.ok("kitpin lock");
        sandbox.read("kitpin.lock")
    };
    let plain = lock_with("");
    for (sanitizers, is_built) in [
        ("'address'", true),
        ("'undefined', 'leak'", false),
        ("'thread'", true),
    ] {
        let lock = lock_with(sanitizers);
        assert_eq!(builds_protobuf(&sandbox), is_built, "{sanitizers}");
        assert_eq!(lock_with(sanitizers), lock);
    }
    assert_eq!(lock_with(""), plain);
}

#[test]
fn grpc_keeps_protobuf_prebuilt_and_the_user_is_told() {
    let sandbox = Sandbox::new();
    for has_grpc in [true, false, true] {
        let more = if has_grpc { "grpc = '1.74'" } else { "" };
        let packages = format!("protobuf = '31'\n{more}");
        write_project(&sandbox, &packages, "sanitizers = 'thread'");
        let told = sandbox.ok("kitpin lock && kitpin install --dry-run").text();
        assert_eq!(builds_protobuf(&sandbox), !has_grpc);
        assert_eq!(told.contains("ignore_noninstrumented_modules"), has_grpc);
    }
}

#[test]
fn the_compact_rocm_has_its_runtimes_while_the_kit_needs_them() {
    let sandbox = Sandbox::new();
    for (setting, has_them) in [
        ("", false),
        ("sanitizers = 'undefined'", true),
        ("flags = '-mavx2'", false),
        ("flags = '--coverage'", true),
    ] {
        let settings = format!("gpu-targets = 'gfx90a'\n{setting}");
        write_project(&sandbox, "rocm = '6.3'", &settings);
        sandbox.ok("kitpin lock");
        let components = locked(&sandbox, "rocm").get("components").cloned();
        let wanted = has_them.then(|| toml::Value::from(vec!["sanitizers"]));
        assert_eq!(components, wanted, "{setting}");
    }
}

#[test]
fn the_command_line_sets_both_and_takes_them_away() {
    let sandbox = Sandbox::new();
    sandbox.tool("demo", "1");
    sandbox.ok("kitpin install demo --yes --sanitizers ubsan,address --flags '-mavx2 -g'");
    sandbox.ok("kitpin kit add plain --yes --sanitizers none --flags ''");
    let project: toml::Table = sandbox.read("kitpin.toml").parse().unwrap();
    let table = |text: &str| toml::Value::from(text.parse::<toml::Table>().unwrap());
    let set = "sanitizers = ['address', 'undefined']\nflags = '-mavx2 -g'";
    assert_eq!(project["settings"], table(set));
    assert_eq!(
        project["kits"]["plain"],
        table("sanitizers = []\nflags = []")
    );
    sandbox
        .refused("kitpin install --sanitizers thread,address")
        .says("cannot go together");

    // Other tools' caches go by this key.
    let key = |arguments: &str| {
        let line = format!("kitpin install {arguments} && kitpin run -- printenv KITPIN_CODE_ID");
        sandbox.ok(&line).stdout
    };
    let mut keys = vec![key(""), key("--flags ''"), key("--sanitizers none")];
    keys.dedup();
    assert_eq!(keys.len(), 3);
    assert!(!sandbox.read("kitpin.toml").contains("address"));
}
