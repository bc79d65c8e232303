//! `install.sh`, `install.ps1`, and kitpin away from its checkout.

use crate::support::server::{Response, Server};
use crate::support::{CHECKOUT, KITPIN, Sandbox};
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

/// The packaged crate is built by its own `install.sh`, and then deleted.
#[test]
fn from_the_packaged_crate_the_readmes_command_builds_the_example() {
    let mut sandbox = real();
    for (name, value) in std::env::vars().filter(|(name, _)| {
        name == "PATH" || name.starts_with("RUSTUP") || name == "CARGO_HOME" || name.contains("SSL")
    }) {
        sandbox.set(&name, value);
    }
    // One folder across runs, and without optimisation: the dependencies take minutes otherwise.
    sandbox.set("CARGO_TARGET_DIR", cached("").join("package-target"));
    sandbox.set("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
    sandbox.set("CARGO_PROFILE_RELEASE_LTO", "off");
    sandbox.ok(&format!("cargo package --quiet --offline --allow-dirty --no-verify --manifest-path '{CHECKOUT}/Cargo.toml' && tar -xmf \"$CARGO_TARGET_DIR\"/package/kitpin-*.crate --strip-components 1"));
    let log = sandbox
        .ok("./install.sh --yes -C examples/hip-protobuf")
        .stderr;
    let commands = log.split_once("Next: ").unwrap().1;
    sandbox.set("PATH", "/usr/bin:/bin");
    sandbox
        .ok(&format!("set -e; rm -r src manifests toolchains data\n{commands}examples/hip-protobuf/build/saxpy"))
        .says("protobuf round trip");
}
