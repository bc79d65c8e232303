//! `install`, `remove`, `lock`, `env` and `run`, and the project's files.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use crate::support::{Sandbox, archive::Tar, property_runner, snapshot};

pub fn with_demo() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.tool("demo", "1.2.0");
    sandbox
}

#[test]
fn a_dry_run_names_a_recipe_of_the_projects_own_even_if_the_store_has_its_prefix() {
    let sandbox = with_demo();
    sandbox.ok("kitpin install demo --yes && rm -r .kitpin");
    sandbox
        .ok("kitpin install --dry-run")
        .says("demo 1.2.0 is not from the built-in catalog");
}

#[test]
fn install_makes_a_project_whose_programs_run() {
    let sandbox = with_demo();
    sandbox
        .ok("kitpin install demo --yes")
        .says("+ demo 1.2.0")
        .says("not from the built-in catalog")
        .says("Next: kitpin run -- cmake --preset kitpin-debug");
    assert_eq!(
        sandbox.read("kitpin.toml"),
        "schema = 1\n\n[packages]\ndemo = \"1.2\"\n"
    );
    assert_eq!(sandbox.read(".kitpin/.gitignore"), "*\n");
    assert_eq!(
        sandbox
            .ok("mkdir sub && cd sub && kitpin run -- demo")
            .stdout,
        "demo 1.2.0\n"
    );
    assert_eq!(
        sandbox.ok("kitpin path").stdout.trim(),
        sandbox
            .project
            .join(".kitpin/toolchain.cmake")
            .to_str()
            .unwrap()
    );
    assert_eq!(
        sandbox.ok("kitpin list --installed --json").json()["installed"][0]["bytes"],
        26
    );
}

#[test]
fn misspelt_package_leaves_no_project_behind() {
    insta::assert_snapshot!(Sandbox::new().refused("KITPIN_MANIFESTS= kitpin install --yes protobuff"), @r"
    exit 1
    [stderr]
    error: no package is named `protobuff`

    hint: did you mean `protobuf`?
    ");
}

#[test]
fn a_mistake_in_the_project_file_is_pointed_at() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "kitpin.toml",
        "[packages]\nrocm = \"6.3\"\n\n[settings]\ngpu-targets = [\"gfx90a\", \"gfx110\"]\n",
    );
    insta::assert_snapshot!(sandbox.refused("kitpin install --yes"), @r#"
    exit 1
    [stderr]
    error: unknown GPU target `gfx110`
     --> kitpin.toml:5:26
      |
    5 | gpu-targets = ["gfx90a", "gfx110"]
      |                          ^^^^^^^^

    hint: did you mean `gfx1100`, `gfx1101`, `gfx1102` or `gfx1103`?
    "#);
    for (text, words) in [
        (
            "[settings]\ngpu-target = \"gfx90a\"\n",
            "did you mean `gpu-targets`?",
        ),
        ("gpu-targets = \"gfx90a\"\n", "belongs under `[settings]`"),
        ("[packages]\nrocm = \"5\"\n", "its versions are 10.2.0"),
        ("[packages\n", "kitpin.toml:1:10"),
        (
            "[settings]\nmsvc-runtime = \"statik\"\n",
            "did you mean `static`?",
        ),
        (
            "[packages]\nninja = \"1\"\nNinja = \"1\"\n",
            "`ninja` is here twice",
        ),
    ] {
        sandbox.write("kitpin.toml", text);
        sandbox.refused("kitpin install --yes").says(words);
    }
}

#[test]
fn without_a_terminal_it_names_the_flag_and_wrong_usage_is_2() {
    let sandbox = with_demo();
    sandbox.refused("kitpin install demo").says("--yes");
    sandbox
        .refused("kitpin install rocm@6.3 --yes")
        .says("--gpu");
    assert_eq!(sandbox.sh("kitpin install --frobnicate").code, 2);
    sandbox.ok("kitpin").says("Usage: kitpin");
    assert!(!sandbox.home.exists());
}

#[test]
fn every_command_has_an_example_in_its_help() {
    let sandbox = Sandbox::new();
    for command in
        "init add update kit status outdated shell import install remove lock list info path env run verify audit doctor bundle gc manifest licenses sbom bootstrap completions"
            .split(' ')
    {
        sandbox.ok(&format!("kitpin {command} --help")).says("Example").says(&format!("kitpin {command}"));
    }
}

#[test]
fn a_dry_run_lists_every_artifact_and_changes_nothing() {
    let sandbox = with_demo();
    let plan = sandbox.ok("kitpin install demo --dry-run --json").json();
    assert_eq!(plan["artifacts"][0]["file"], "demo-1.2.0.tar.gz");
    assert_eq!(
        plan["artifacts"][0]["url"],
        "http://127.0.0.1:9/demo-1.2.0.tar.gz"
    );
    assert!(snapshot(&sandbox.project).is_empty() && !sandbox.home.exists());
    sandbox.ok("kitpin install demo --yes");
    assert_eq!(
        sandbox.ok("kitpin install --dry-run --json").json()["artifacts"][0]["sha256"],
        plan["artifacts"][0]["sha256"]
    );
}

#[test]
fn edits_keep_comments_and_line_ends() {
    let sandbox = with_demo();
    sandbox.tool("demo", "2.0.0");
    sandbox.tool("other", "3.1");
    let text = "# ours\n[packages]\n# why\nDemo = \"1\" # old\n\n[settings] # all\ngpu-targets = [\n  \"gfx90a\", # cluster\n]\n";
    sandbox.write("kitpin.toml", text.replace('\n', "\r\n"));
    sandbox.ok("kitpin install demo@2 other --gpu mi300x --yes");
    let edited = "# ours\n[packages]\n# why\nDemo = \"2\" # old\nother = \"3.1\"\n\n[settings] # all\ngpu-targets = [\"gfx942\"] # cluster\n";
    assert_eq!(sandbox.read("kitpin.toml"), edited.replace('\n', "\r\n"));
    sandbox.ok("kitpin remove demo");
    assert_eq!(
        sandbox.read("kitpin.toml"),
        edited
            .replace("Demo = \"2\" # old\n", "")
            .replace('\n', "\r\n")
    );
    assert!(!sandbox.read(".kitpin/toolchain.cmake").contains("demo"));
    sandbox
        .refused("kitpin remove demo")
        .says("not in the project");
}

#[test]
fn two_machines_write_the_same_lock_and_files() {
    let (one, mut other) = (with_demo(), with_demo());
    other.home = other.root.join("another store");
    one.ok("kitpin install demo --gpu gfx1100,gfx90a --yes");
    other.ok("kitpin install DEMO@v1.2 --gpu 'GFX90A; gfx1100' --yes");
    assert_eq!(one.read("kitpin.lock"), other.read("kitpin.lock"));
    assert_eq!(
        snapshot(&one.prefix("demo")),
        snapshot(&other.prefix("demo"))
    );
}

#[test]
fn the_lock_holds_until_the_request_changes_or_it_is_updated() {
    let sandbox = with_demo();
    sandbox.write("kitpin.toml", "[packages]\ndemo = \"1.2\"\n");
    sandbox
        .refused("kitpin install --locked --yes")
        .says("no lock");
    sandbox.ok("kitpin install --yes");
    sandbox.tool("demo", "1.2.5");
    sandbox.tool("demo", "1.3.0");
    assert_eq!(
        sandbox
            .ok("kitpin install --locked && kitpin run demo")
            .stdout,
        "demo 1.2.0\n"
    );
    assert_eq!(
        sandbox.ok("kitpin lock --update demo").stdout,
        "~ demo 1.2.0 -> 1.2.5\n"
    );
    sandbox
        .refused("kitpin run demo")
        .says("run `kitpin install`");
    sandbox.write("kitpin.toml", "[packages]\ndemo = \"1.3\"\n");
    sandbox
        .refused("kitpin install --locked --yes")
        .says("1.2.5 -> 1.3.0");
    sandbox.write(
        "kitpin.toml",
        "[packages]\ndemo = \"1.2\"\n[settings]\ngpu-targets = \"gfx90a\"\n",
    );
    sandbox
        .refused("kitpin install --locked --yes")
        .says("gpu-targets");
}

#[test]
fn a_lock_installs_after_its_manifests_are_gone() {
    let mut sandbox = with_demo();
    sandbox.ok("kitpin install demo --yes");
    sandbox.ok("rm -r ../manifests/demo ../home .kitpin");
    sandbox.home = sandbox.root.join("fresh");
    assert_eq!(
        sandbox
            .ok("kitpin install --locked --yes && kitpin run demo")
            .stdout,
        "demo 1.2.0\n"
    );
}

#[test]
fn two_versions_live_side_by_side() {
    let mut sandbox = with_demo();
    sandbox.tool("demo", "2.0.0");
    sandbox.ok("kitpin install demo@1 --yes");
    sandbox.enter("second");
    sandbox.ok("kitpin install demo@2 --yes");
    assert_eq!(
        sandbox
            .ok("kitpin run demo && kitpin -C ../project run demo")
            .stdout,
        "demo 2.0.0\ndemo 1.2.0\n"
    );
}

#[test]
fn named_kits_inherit_settings_and_replace_packages() {
    let sandbox = with_demo();
    sandbox.tool("other", "3.1");
    sandbox
        .ok("kitpin install demo --gpu gfx90a --yes && kitpin install --kit second other --msvc-runtime static --yes");
    assert!(
        sandbox.read("kitpin.toml").ends_with(
            "[kits.second]\npackages = { other = \"3.1\" }\nmsvc-runtime = \"static\"\n"
        )
    );
    let toolchain = sandbox.read(".kitpin/second/toolchain.cmake");
    assert!(
        toolchain.contains("gfx90a")
            && toolchain.contains("other-3.1")
            && !toolchain.contains("demo-1.2.0")
    );
    sandbox.refused("kitpin --kit second run demo");
    sandbox
        .refused("kitpin --kit secnd install")
        .says("did you mean `second`?");
    let presets: serde_json::Value =
        serde_json::from_str(&sandbox.read("CMakeUserPresets.json")).unwrap();
    assert_eq!(presets["configurePresets"][1]["name"], "kitpin-second");
}

#[test]
fn the_users_presets_survive() {
    let sandbox = with_demo();
    sandbox.write(
        "CMakeUserPresets.json",
        r#"{"version": 6, "configurePresets": [{"name": "mine", "binaryDir": "b"}]}"#,
    );
    sandbox.ok("kitpin install demo --yes");
    let presets: serde_json::Value =
        serde_json::from_str(&sandbox.read("CMakeUserPresets.json")).unwrap();
    assert_eq!(
        (
            &presets["version"],
            &presets["configurePresets"][0]["binaryDir"]
        ),
        (&6.into(), &"b".into())
    );
    assert_eq!(presets["configurePresets"][1]["name"], "kitpin");
    for theirs in [
        r#"{"version": 3, "configurePresets": [{"name": "kitpin"}]}"#,
        "// not JSON",
    ] {
        sandbox.write("CMakeUserPresets.json", theirs);
        sandbox.ok("kitpin install");
        assert_eq!(sandbox.read("CMakeUserPresets.json"), theirs);
    }
}

#[test]
fn with_all_installed_nothing_is_written() {
    let mut sandbox = with_demo();
    sandbox.ok("kitpin install demo --yes");
    let server = crate::support::server::Server::new(|_| panic!("nothing should be asked"));
    sandbox.set("KITPIN_MIRROR", &server.url);
    let times = || -> Vec<_> {
        let items = [&sandbox.home, &sandbox.project]
            .into_iter()
            .flat_map(walkdir::WalkDir::new)
            .flatten();
        items
            .map(|item| {
                (
                    item.path().to_owned(),
                    item.metadata().unwrap().modified().unwrap(),
                )
            })
            .collect()
    };
    let before = times();
    sandbox.ok("kitpin install && kitpin install demo --locked && kitpin env && kitpin path && kitpin run true");
    assert_eq!(times(), before);
    assert!(server.requests().is_empty());
    sandbox.ok("chmod -R a-w ../home . && kitpin install && kitpin env && kitpin run demo; status=$?; chmod -R u+w ../home .; exit $status");
    assert_eq!(times(), before);
}

#[test]
fn run_passes_on_exit_codes_and_signals() {
    let sandbox = with_demo();
    sandbox.ok("kitpin install demo --yes");
    assert_eq!(sandbox.sh("kitpin run -- sh -c 'exit 42'").code, 42);
    assert_eq!(
        sandbox
            .shell("exec kitpin run -- sh -c 'kill -TERM $$'")
            .status()
            .unwrap()
            .signal(),
        Some(15)
    );
    sandbox
        .refused("kitpin run -- no-such-program")
        .says("not found");
}

#[test]
fn activation_twice_is_activation_once_whatever_the_path() {
    let mut sandbox = with_demo();
    sandbox.home = sandbox.root.join("a b$c'd`e é");
    sandbox.enter("pro ject$'`");
    sandbox.ok("kitpin install demo --yes");
    let shown = sandbox.ok(r#"first=$(kitpin env) && eval "$first" && once=$PATH && second=$(kitpin env) && eval "$second" &&
        [ "$once" = "$PATH" ] && demo && test -f "$CMAKE_TOOLCHAIN_FILE""#);
    shown.says("demo 1.2.0");
    let variables = sandbox.ok("kitpin run env");
    variables
        .says("CMAKE_TOOLCHAIN_FILE=")
        .omits("LD_LIBRARY_PATH");
    sandbox
        .ok("kitpin env")
        .says("CMAKE_TOOLCHAIN_FILE=")
        .omits("LD_LIBRARY_PATH");
}

#[test]
fn a_path_that_cmake_cannot_carry_is_refused_by_name() {
    let mut sandbox = with_demo();
    for (folder, name) in [
        ("a;b", "semicolon"),
        ("a\"b", "double quote"),
        ("a\\b", "backslash"),
        ("a\nb", "newline"),
        ("a:b", "colon"),
    ] {
        sandbox.home = sandbox.root.join(folder);
        sandbox
            .refused("kitpin install demo --yes")
            .says(name)
            .says("KITPIN_HOME");
    }
}

#[test]
fn github_gets_its_two_files_appended_to() {
    let sandbox = with_demo();
    sandbox.ok("kitpin install demo --yes && echo A=1 >env");
    sandbox
        .refused("kitpin env --shell github")
        .says("GITHUB_ENV");
    assert_eq!(
        sandbox
            .ok("GITHUB_ENV=env GITHUB_PATH=path kitpin env --shell github")
            .stdout,
        ""
    );
    assert!(sandbox.read("env").starts_with(&format!(
        "A=1\nCMAKE_TOOLCHAIN_FILE={}/.kitpin/toolchain.cmake\n",
        sandbox.project.display()
    )));
    assert_eq!(
        sandbox.read("path"),
        format!("{}/bin\n", sandbox.prefix("demo").display())
    );
}

#[test]
fn logs_are_short_and_plain_and_quiet_is_silent() {
    let sandbox = with_demo();
    assert_eq!(sandbox.ok("kitpin install demo --yes --quiet").text(), "");
    let log = sandbox
        .ok("rm -r ../home && kitpin install --yes --verbose")
        .stderr;
    assert!(
        log.contains("fetching") && log.lines().count() < 10 && !log.contains(['\x1b', '\r']),
        "{log}"
    );
}

#[test]
fn any_text_in_a_recipe_survives_the_lock_and_the_shell() {
    let text = "[ -~é\n\t\r€\u{1b}]{0,24}";
    let outcome = property_runner(24).run(&(text, text), |(value, content)| {
        let sandbox = Sandbox::new();
        let [value_toml, content_toml] = [&value, &content].map(|text| toml::Value::from(text.as_str()).to_string());
        let layout = format!("[[layout]]\nenv = {{ WORD = {value_toml} }}\n[[layout.file]]\npath = \"made\"\ntext = {content_toml}");
        sandbox.manifest("demo", "1", &(sandbox.artifact("a.tar", &Tar::new().file("a", "a").done()) + &layout));
        sandbox.write("kitpin.toml", "[packages]\ndemo = \"1\"\n");
        sandbox.ok("kitpin lock && rm -r ../manifests/demo && cp kitpin.lock first && kitpin install --locked --yes && kitpin lock && cmp first kitpin.lock");
        assert_eq!(fs::read_to_string(sandbox.prefix("demo").join("made")).unwrap(), content);
        assert_eq!(sandbox.ok(r#"script=$(kitpin env) && eval "$script" && printf %s "${WORD?}""#).stdout, value);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn neither_another_kit_nor_another_host_moves_what_is_locked() {
    let sandbox = with_demo();
    sandbox.ok("kitpin install demo --yes");
    sandbox.tool("demo", "1.2.5");
    assert_eq!(
        sandbox.ok("kitpin install --kit other demo --yes && kitpin run demo && kitpin run --kit other demo").stdout,
        "demo 1.2.0\ndemo 1.2.5\n"
    );
    sandbox
        .ok("kitpin install --gpu gfx90a")
        .says("run `kitpin install --kit other`");

    sandbox.ok("echo 'host = \"windows-x86_64\"' >>../manifests/demo/1.2.5.toml && rm kitpin.lock");
    sandbox.write(
        "kitpin.toml",
        "hosts = \"windows-x86_64\"\n[packages]\ndemo = \"1.2\"\n",
    );
    sandbox.ok("kitpin lock && sed -i /hosts/d kitpin.toml");
    sandbox
        .refused("kitpin install --yes")
        .says("kitpin lock --update demo");
    sandbox
        .ok("kitpin lock --update demo")
        .says("1.2.5 -> 1.2.0");
}
