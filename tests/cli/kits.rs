//! Named kits that inherit the project's packages, and what a CI matrix does with them.

use serde_json::json;

use crate::support::Sandbox;

/// The project has `demo` 1.0 and `other`.
fn team() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, version) in [
        ("demo", "1.0"),
        ("demo", "2.0"),
        ("other", "1.0"),
        ("late", "1.0"),
    ] {
        sandbox.tool(name, version);
    }
    sandbox.ok("kitpin add demo@1 other");
    sandbox
}

fn kit_tables(sandbox: &Sandbox) -> String {
    let text = sandbox.read("kitpin.toml");
    text[text.find("[kits.").unwrap()..].to_owned()
}

#[test]
fn a_package_that_is_added_later_reaches_every_kit_without_a_list_of_its_own() {
    let sandbox = team();
    sandbox.ok("kitpin kit add next demo@2 --without other && kitpin kit add own other --empty");
    assert_eq!(
        kit_tables(&sandbox),
        "[kits.next]\nwithout = [\"other\"]\nwith = { demo = \"2\" }\n\n[kits.own]\npackages = { other = \"1.0\" }\n"
    );
    sandbox
        .ok("kitpin add late")
        .says("the change to `late` does not reach the kit `own`")
        .omits("reach the kit `next`");
    sandbox.ok("kitpin install --all-kits --locked");
    let outcome = sandbox.ok("kitpin run --kit next -- sh -c 'demo && late && ! other'");
    assert_eq!(outcome.stdout, "demo 2.0\nlate 1.0\n");
    sandbox.refused("kitpin run --kit own late");
}

#[test]
fn a_new_kit_starts_from_the_projects_pins_and_keeps_a_version_that_was_named() {
    let sandbox = team();
    sandbox.tool("demo", "1.5");
    sandbox.ok("kitpin kit add same && kitpin kit add stable demo@1");
    assert_eq!(
        sandbox.ok("kitpin run --kit same demo").stdout,
        "demo 1.0\n"
    );
    sandbox
        .ok("kitpin add demo@2")
        .says("the change to `demo` does not reach the kit `stable`");
    let versions =
        "kitpin install --all-kits && kitpin run --kit same demo && kitpin run --kit stable demo";
    assert_eq!(sandbox.ok(versions).stdout, "demo 2.0\ndemo 1.0\n");
    sandbox
        .ok("kitpin add demo@1.5 --no-install")
        .says("the change to `demo` does not reach the kit `stable`");
}

#[test]
fn add_and_remove_write_with_and_without_and_take_them_back() {
    let sandbox = team();
    sandbox.ok("kitpin kit add a --no-install");
    assert!(!sandbox.project.join(".kitpin/a").exists());
    for (command, table) in [
        ("add late --kit a", "with = { late = \"1.0\" }\n"),
        ("remove late demo --kit a", "without = [\"demo\"]\n"),
        ("add demo --kit a", ""),
        ("install demo@2 --yes --kit a", "with = { demo = \"2\" }\n"),
        (
            "remove demo other --kit a",
            "without = [\"demo\", \"other\"]\n",
        ),
        ("remove other", "without = [\"demo\"]\n"),
    ] {
        sandbox.ok(&format!("kitpin {command}"));
        assert_eq!(
            kit_tables(&sandbox),
            format!("[kits.a]\n{table}"),
            "{command}"
        );
    }
}

const LIBRARIES: &str = "[packages]
demo = '1'
base = { path = 'base', header-only = true }
top = { path = 'top', header-only = true, needs = 'demo', after = 'base' }
";

fn with_libraries() -> Sandbox {
    let sandbox = team();
    sandbox.write("base/base.h", "");
    sandbox.write("top/top.h", "");
    sandbox
}

#[test]
fn a_mistake_in_with_or_without_is_pointed_at() {
    let sandbox = with_libraries();
    for (lines, words) in [
        ("[kits.a]\n\nwithout = ['dmeo']", "did you mean `demo`?"),
        (
            "[kits.a]\nwith = { demo = '2' }\nwithout = 'demo'",
            "`demo` in both `with` and `without`",
        ),
        (
            "[kits.a]\npackages = { demo = '2' }\nwithout = 'demo'",
            "both `packages` and `without`",
        ),
        (
            "[kits.a]\npackages = { demo = '2' }\nwith = { other = '1' }",
            "both `packages` and `with`",
        ),
        (
            "[kits.a]\n\nwithout = ['demo']",
            "the library `top` has it under `needs`",
        ),
        (
            "[kits.a]\n\nwithout = ['base']",
            "the library `top` has it under `after`",
        ),
        (
            "[kits.a]\n\nwith = { demo = '9' }",
            "cannot lock the kit `a`",
        ),
        (
            "[settings]\n\nwithout = ['demo']",
            "belongs under `[kits.NAME]`",
        ),
    ] {
        sandbox.write("kitpin.toml", format!("{LIBRARIES}{lines}\n"));
        sandbox
            .refused("kitpin lock")
            .says(words)
            .says("kitpin.toml:7:");
    }
}

#[test]
fn removing_a_library_mends_the_lines_of_the_kits_that_inherit_it() {
    let sandbox = with_libraries();
    let kit = "[kits.a]\nwith.side = { path = 'top', header-only = true, KEY = 'base' }\n";
    sandbox.write(
        "kitpin.toml",
        format!("{LIBRARIES}{}", kit.replace("KEY", "needs")),
    );
    sandbox
        .refused("kitpin remove base")
        .says("the kit `a` cannot do without `base`");
    sandbox.write(
        "kitpin.toml",
        format!("{LIBRARIES}{}", kit.replace("KEY", "after")),
    );
    sandbox.ok("kitpin remove base");
    assert!(!sandbox.read("kitpin.toml").contains("base"));
}

#[test]
fn the_variable_chooses_a_kit_but_never_makes_one() {
    let mut sandbox = team();
    sandbox.ok("kitpin kit add next demo@2");
    sandbox.set("KITPIN_KIT", "next");
    let runs = "kitpin run demo && kitpin run --kit default demo && KITPIN_KIT= kitpin run demo && eval \"$(kitpin env)\" && demo";
    assert_eq!(
        sandbox.ok(runs).stdout,
        "demo 2.0\ndemo 1.0\ndemo 1.0\ndemo 2.0\n"
    );
    sandbox
        .ok("kitpin status")
        .says("Kit next")
        .omits("Kit default");

    sandbox.set("KITPIN_KIT", "nxet");
    sandbox.write("list.txt", "protobuf\n");
    for command in [
        "add late",
        "install --yes --gpu gfx90a",
        "import list.txt",
        "run demo",
    ] {
        sandbox
            .refused(&format!("kitpin {command}"))
            .says("`KITPIN_KIT` names it")
            .says("did you mean `next`?");
    }
    sandbox.ok("kitpin kit list && kitpin install --all-kits && kitpin kit add more");
    sandbox
        .refused("KITPIN_KIT='a b' kitpin status")
        .says("cannot use `KITPIN_KIT`");
}

/// A colleague's checkout with an empty store, whose project has two kits for this host and one for another.
fn matrix() -> Sandbox {
    let sandbox = team();
    sandbox.ok("printf '[kits.far]\\nhosts = \"windows-x86_64\"\\n' >>kitpin.toml && kitpin kit add cutting demo@2 --no-install");
    sandbox.ok("chmod -R u+w ../home && rm -r ../home .kitpin CMakeUserPresets.json");
    sandbox
}

#[test]
fn all_kits_of_this_host_are_installed_after_one_preview() {
    let sandbox = matrix();
    sandbox
        .refused("kitpin install --all-kits")
        .says("add `--yes`");
    let dry = sandbox.ok("kitpin install --all-kits --dry-run --json");
    dry.says("Would install 3 packages for 2 kits")
        .says("leaving out `far`");
    assert_eq!(dry.json()["kits"][1]["kit"], "cutting");
    assert!(sandbox.stored("prefixes").is_empty());

    let mut shell =
        sandbox.shell("kitpin install --all-kits --locked --json >../out.json; echo code=$?");
    shell
        .env("TERM", "dumb")
        .stdin(std::process::Stdio::inherit());
    let mut terminal = rexpect::session::spawn_command(shell, Some(60_000)).unwrap();
    terminal.exp_string("Install?").unwrap();
    terminal.send_line("y").unwrap();
    terminal.exp_string("code=0").unwrap();
    let kits = &sandbox.ok("cat ../out.json").json()["kits"];
    let was_there = |index: usize| kits[1]["packages"][index]["was-installed"].clone();
    assert_eq!([was_there(0), was_there(1)], [json!(false), json!(true)]);
    sandbox.ok("kitpin status --check");

    for other in ["--kit cutting", "late", "--gpu gfx90a"] {
        let outcome = sandbox.sh(&format!("kitpin install --all-kits {other}"));
        assert_eq!(outcome.says("cannot be used with").code, 2);
    }
    sandbox.ok("sed -i 's/^other.*/late = \"1\"/' kitpin.toml");
    sandbox.refused("kitpin install --all-kits --locked --yes");
    sandbox
        .ok("kitpin install --all-kits --yes && kitpin run --kit cutting late")
        .omits("has changed too");
}

#[test]
fn a_kit_that_fails_among_all_is_named() {
    let sandbox = matrix();
    sandbox
        .fails("rm ../mirror/demo-2.0.tar.gz && kitpin install --all-kits --locked --yes")
        .says("error: cannot install the kit `cutting`");
    assert_eq!(sandbox.ok("kitpin run demo").stdout, "demo 1.0\n");
}
