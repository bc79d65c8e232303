//! `install.sh`, `install.ps1`, and kitpin away from its checkout.

use crate::support::server::{Response, Server};
use crate::support::{CHECKOUT, KITPIN, Outcome, Sandbox};
use crate::{cached, real};

const ARCHIVE: &str = "kitpin-x86_64-unknown-linux-musl.tar.gz";

/// A machine without kitpin, and a release in `../release` that a server offers too.
fn with_release() -> (Sandbox, Server) {
    let mut sandbox = Sandbox::new();
    sandbox.tool("demo", "1");
    sandbox.ok(&format!("rm ../bin/kitpin && mkdir ../release && cd ../release && cp '{KITPIN}' . && tar -cf - kitpin | gzip -1 >{ARCHIVE} && sha256sum {ARCHIVE} >SHA256SUMS"));
    let folder = sandbox.root.join("release");
    let server = Server::new(move |request| {
        std::fs::read(folder.join(request.path.rsplit('/').next().unwrap()))
            .map_or(Response::status(404), |bytes| Response::whole(&bytes))
    });
    sandbox.set("KITPIN_RELEASE", &server.url);
    sandbox.set("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1");
    (sandbox, server)
}

#[test]
fn install_sh_fetches_checks_installs_and_uninstalls() {
    let (sandbox, _server) = with_release();
    let piped = format!("cat '{CHECKOUT}/install.sh' | sh -s --");
    sandbox.write("../user/.profile", "# mine\n");
    sandbox
        .ok(&format!(
            "{piped} --yes demo && ~/.local/bin/kitpin run demo"
        ))
        .says("demo 1");
    assert_eq!(sandbox.read("../user/.profile"), "# mine\n");
    sandbox.ok(&format!("{piped} --only-kitpin --add-to-path && KITPIN_RELEASE=../release {piped} --add-to-path && . ~/.profile && kitpin --version"));
    assert_eq!(sandbox.read("../user/.profile").lines().count(), 2);
    sandbox.ok(&format!(
        "{piped} --uninstall && test ! -e ~/.local/bin/kitpin"
    ));
    assert_eq!(sandbox.read("../user/.profile"), "# mine\n");
    sandbox
        .fails(&format!(
            "echo >>../release/{ARCHIVE} && {piped} --yes demo"
        ))
        .says("SHA256SUMS says");
    sandbox
        .fails(&format!("KITPIN_RELEASE= {piped}"))
        .says("KITPIN_RELEASE");
    sandbox
        .fails(&format!("KITPIN_RELEASE= '{CHECKOUT}/install.sh'"))
        .says("needs Rust");
    assert!(!sandbox.root.join("user/.local/bin/kitpin").exists());
}

#[test]
fn install_sh_takes_only_its_own_lines_out_of_a_profile() {
    let (mut sandbox, _server) = with_release();
    let profiles = [
        ("sh", "../user/.profile", &b"# caf\xe9\nalias a=b\n"[..]),
        (
            "fish",
            "../user/.config/fish/conf.d/kitpin.fish",
            b"kitpin env | source\n",
        ),
    ];
    sandbox.set("LC_ALL", "C.UTF-8");
    for (shell, path, text) in profiles {
        let path = sandbox.write(path, text);
        let script = format!("SHELL=/bin/{shell} '{CHECKOUT}/install.sh'");
        sandbox.ok(&format!("{script} --only-kitpin --add-to-path"));
        assert!(std::fs::read(&path).unwrap().len() > text.len());
        sandbox.ok(&format!("{script} --uninstall"));
        assert_eq!(std::fs::read(&path).unwrap(), text);
    }
}

#[test]
fn piped_into_a_shell_it_starts_the_dialogue_on_the_terminal() {
    let (sandbox, _server) = with_release();
    let mut shell = sandbox.shell(&format!("cat '{CHECKOUT}/install.sh' | sh; echo code=$?"));
    shell
        .env("TERM", "dumb")
        .stdin(std::process::Stdio::inherit());
    let mut terminal = rexpect::session::spawn_command(shell, Some(60_000)).unwrap();
    for (question, answer) in [("[1]:", ""), ("Numbers", "demo"), ("Install?", "y")] {
        terminal.exp_string(question).unwrap();
        terminal.send_line(answer).unwrap();
    }
    terminal.exp_string("code=0").unwrap();
    assert!(sandbox.read("kitpin.toml").contains("demo = \"1\""));
}

#[test]
fn install_ps1_does_the_same_also_through_a_proxy() {
    let (sandbox, _server) = with_release();
    let (pwsh, proxy) = (
        format!("{} -NoProfile", cached("tools/bin/pwsh").display()),
        Server::proxy(),
    );
    let through = |password: &str| {
        format!(
            "http_proxy={}",
            proxy.url.replace("//", &format!("//user:{password}@"))
        )
    };
    sandbox
        .fails(&format!(
            "{} {pwsh} -File '{CHECKOUT}/install.ps1'",
            through("hunter3")
        ))
        .says("cannot get")
        .omits("hunter3");
    sandbox.ok(&format!("{} {pwsh} -Command \"& '{CHECKOUT}/install.ps1' demo --gpu gfx90a,gfx1100 --yes\" && ~/.local/bin/kitpin run demo", through("hunter2"))).says("demo 1");
    assert!(
        sandbox
            .read("kitpin.toml")
            .contains("[\"gfx90a\", \"gfx1100\"]")
            && proxy
                .requests()
                .iter()
                .any(|request| request.path.ends_with(ARCHIVE))
    );
    sandbox.ok(&format!(
        "{pwsh} -File '{CHECKOUT}/install.ps1' --uninstall && test ! -e ~/.local/bin/kitpin"
    ));
    sandbox.ok(&format!("KITPIN_RELEASE=../release {pwsh} -Command \"Get-Content -Raw '{CHECKOUT}/install.ps1' | Invoke-Expression; 'still here'\"")).says("Usage: kitpin").says("still here");
    sandbox
        .fails(&format!(
            "echo >>../release/{ARCHIVE} && {pwsh} -File '{CHECKOUT}/install.ps1' --bin-dir other"
        ))
        .says("SHA256SUMS says");
}

#[test]
fn neither_installer_puts_in_a_kitpin_that_the_project_rules_out() {
    let (sandbox, _server) = with_release();
    let pwsh = cached("tools/bin/pwsh").display().to_string();
    sandbox.write("app/src/main.c", "");
    for installer in [
        format!("'{CHECKOUT}/install.sh'"),
        format!("{pwsh} -NoProfile -File '{CHECKOUT}/install.ps1'"),
    ] {
        sandbox.script("../user/.local/bin/kitpin", "echo the old one");
        sandbox.write("app/kitpin.toml", "\u{feff}requires-kitpin = '>=99'\r\n");
        sandbox
            .refused(&format!("{installer} --yes -C app/src"))
            .says("does not meet `requires-kitpin = '>=99'`");
        let left = sandbox.ok("ls -A ~/.local/bin && ~/.local/bin/kitpin");
        assert_eq!(left.stdout, "kitpin\nthe old one\n");

        sandbox.write("app/kitpin.toml", "requires-kitpin = '>=0.2'\n");
        sandbox
            .ok(&format!(
                "cd app && {installer} --yes demo && ~/.local/bin/kitpin run demo"
            ))
            .says("demo 1");
    }
}

/// Runs the shell steps of `action.yml` as a runner would, with these inputs. It prints their outputs and new variables.
fn run_action(sandbox: &Sandbox, inputs: &[(&str, &str)]) -> Outcome {
    let action = std::fs::read_to_string(format!("{CHECKOUT}/action.yml")).unwrap();
    let runner = sandbox.root.join("runner").display().to_string();
    let mut script = format!(
        "export RUNNER_OS=Linux RUNNER_TEMP={runner} GITHUB_ACTION_PATH='{CHECKOUT}'
        export GITHUB_OUTPUT={runner}/output GITHUB_ENV={runner}/env GITHUB_PATH={runner}/path
        rm -rf {runner} && mkdir {runner}\n"
    );
    let value_of = |expression: &str| {
        let (owner, name) = expression
            .trim_matches(['$', '{', '}', ' '])
            .rsplit_once('.')
            .unwrap();
        match inputs
            .iter()
            .find(|(input, _)| owner == "inputs" && *input == name)
        {
            Some((_, value)) => (*value).to_owned(),
            None if owner == "inputs" => String::new(),
            None => format!("$(sed -n 's/^{name}=//p' {runner}/output)"),
        }
    };
    for step in action.split("\n    - name: ") {
        let Some((keys, commands)) = step.split_once("      run: |\n") else {
            continue;
        };
        script += "(\n";
        for (key, value) in keys.lines().filter_map(|line| line.trim().split_once(": ")) {
            if key == "working-directory" {
                script += &format!("cd \"{}\"\n", value_of(value));
            } else if key == key.to_uppercase() && value.starts_with("${{") {
                script += &format!("export {key}=\"{}\"\n", value_of(value));
            }
        }
        script += &format!("{commands}\n)\n");
    }
    sandbox.write(
        "../action.sh",
        format!("{script}cat {runner}/output {runner}/env"),
    );
    sandbox.sh("bash -eo pipefail ../action.sh")
}

#[test]
fn the_action_serves_a_matrix_and_heeds_the_required_version() {
    let (sandbox, server) = with_release();
    let project = "[packages]\ndemo = '1'\n[kits.next]\n[kits.far]\nhosts = 'windows-x86_64'\n";
    sandbox.write("repo/kitpin.toml", project);
    sandbox.ok("mkdir repo/app && ../release/kitpin -C repo lock");
    let action = |install: &str, kit: &str| {
        let place = [("working-directory", "repo/app"), ("release", &server.url)];
        run_action(
            &sandbox,
            &[place, [("install", install), ("kit", kit)]].concat(),
        )
    };
    let is_installed = |file: &str| sandbox.project.join("repo/.kitpin").join(file).exists();

    action("nothing", "")
        .says(r#"kits=["default","next"]"#)
        .omits("KITPIN_KIT=");
    action("kit", "next")
        .says("preset=kitpin-next ")
        .says("KITPIN_KIT=next");
    assert!(is_installed("next/toolchain.cmake") && !is_installed("toolchain.cmake"));
    assert_eq!(action("all-kits", "").code, 0);
    assert!(is_installed("toolchain.cmake"));

    sandbox.write(
        "repo/kitpin.toml",
        format!("requires-kitpin = '>=99'\n{project}"),
    );
    assert_eq!(
        action("kit", "")
            .says("does not meet `requires-kitpin")
            .code,
        1
    );
}

/// A machine with Rust, whose project folder holds what `cargo package` makes of this checkout.
fn with_the_packaged_crate() -> Sandbox {
    let mut sandbox = real();
    for (name, value) in std::env::vars().filter(|(name, _)| {
        name == "PATH" || name.starts_with("RUSTUP") || name == "CARGO_HOME" || name.contains("SSL")
    }) {
        sandbox.set(&name, value);
    }
    sandbox.ok(&format!(
        "cargo package --quiet --offline --allow-dirty --no-verify --manifest-path '{CHECKOUT}/Cargo.toml' --target-dir ../packed &&
        tar -xmf ../packed/package/kitpin-*.crate --strip-components 1"
    ));
    sandbox
}

/// Runs the README's first command, and then those that it prints, without Rust and without kitpin's sources.
fn assert_the_readmes_command_builds_the_example(mut sandbox: Sandbox) {
    let log = sandbox
        .ok("./install.sh --yes -C examples/hip-protobuf")
        .stderr;
    // The two together are full RELRO, which the build's flags must not cost.
    sandbox
        .ok("readelf --dynamic --segments target/checkout/kitpin")
        .says("GNU_RELRO")
        .says("BIND_NOW");
    let commands = log.split_once("Next: ").unwrap().1;
    sandbox.set("PATH", "/usr/bin:/bin");
    sandbox
        .ok(&format!("set -e; rm -r src manifests toolchains data\n{commands}examples/hip-protobuf/build-debug/saxpy"))
        .says("protobuf round trip");
}

/// Compiling kitpin takes minutes, so here Cargo builds a program that only starts this build of it.
#[test]
fn the_packaged_crate_is_whole_and_install_sh_builds_its_profile() {
    let sandbox = with_the_packaged_crate();
    sandbox.ok(&format!(
        "for name in .cargo build.rs data docs manifests src starter toolchains; do diff -r $name '{CHECKOUT}'/$name || exit; done"
    ));

    let mut manifest: toml::Table = sandbox.read("Cargo.toml.orig").parse().unwrap();
    manifest.retain(|key, _| ["package", "profile"].contains(&key));
    sandbox.write("Cargo.toml", manifest.to_string());
    sandbox.ok("rm -r Cargo.lock benches build.rs src tests");
    let main = format!(
        "use std::os::unix::process::CommandExt;
        fn main() {{ panic!(\"{{}}\", std::process::Command::new({KITPIN:?}).args(std::env::args_os().skip(1)).exec()) }}"
    );
    sandbox.write("src/main.rs", main);
    sandbox.ok("cargo generate-lockfile --offline");
    assert_the_readmes_command_builds_the_example(sandbox);
}

mod only_with_all {
    #[test]
    fn from_the_packaged_crate_the_readmes_command_builds_the_example() {
        super::assert_the_readmes_command_builds_the_example(super::with_the_packaged_crate());
    }
}
