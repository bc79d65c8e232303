//! `kitpin shell` and completions, in the real shells.

use std::process::Stdio;

use rexpect::session::{PtySession, spawn_with_options};

use crate::cached;
use crate::support::Sandbox;
use crate::support::archive::Tar;

/// Each shell's own settings set its prompt, and put another `demo` first on `PATH`.
fn with_settings() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.enter("my $(app)");
    sandbox.tool("demo", "1");
    sandbox.ok("kitpin add demo && kitpin kit add other && mkdir ../tmp");
    sandbox.script("../user/bin/demo", "echo the users demo");
    let posix = "PS1='mine> '; PATH=$HOME/bin:$PATH";
    for (file, text) in [
        (".bashrc", posix),
        (".shrc", posix),
        (".zshenv", "ZDOTDIR=$HOME/zsh"),
        ("zsh/.zshrc", posix),
        (
            ".config/fish/config.fish",
            "function fish_prompt; printf 'mine> '; end; set -x PATH $HOME/bin $PATH",
        ),
        (
            ".config/powershell/profile.ps1",
            "function prompt { 'mine> ' }; $env:PATH = \"$HOME/bin:$env:PATH\"",
        ),
    ] {
        sandbox.write(format!("../user/{file}"), text);
    }
    sandbox.set("ENV", sandbox.root.join("user/.shrc"));
    sandbox.set("TMPDIR", sandbox.root.join("tmp"));
    sandbox.set("TERM", "dumb");
    sandbox
}

fn in_terminal(sandbox: &Sandbox, line: &str) -> PtySession {
    let mut command = sandbox.shell(&format!("stty cols 200 rows 40; {line}"));
    command.stdin(Stdio::inherit());
    let options = rexpect::reader::Options::new().timeout_ms(Some(60_000));
    spawn_with_options(command, options).unwrap()
}

#[test]
fn the_shell_keeps_the_users_settings_and_has_the_kit_first_and_in_its_prompt() {
    let sandbox = with_settings();
    for shell in ["/bin/bash", "/bin/sh", "zsh", "fish"] {
        let line = format!("SHELL={shell} kitpin shell --kit other; echo code=$?");
        let mut terminal = in_terminal(&sandbox, &line);
        for (typed, answer) in [
            ("demo", "demo 1"),
            ("kitpin shell", "with `exit` first"),
            ("exit 7", "code=7"),
        ] {
            let prompt = terminal.exp_string("(my___app_:other) mine> ");
            prompt.unwrap_or_else(|error| panic!("{shell}: {error}"));
            terminal.send_line(typed).unwrap();
            terminal.exp_string(answer).unwrap();
        }
    }
    assert_eq!(
        sandbox.ok("ls ../tmp | grep -c kitpin-shell || :").stdout,
        "0\n"
    );

    // PowerShell asks its terminal where the cursor is, so it reads from a pipe.
    let powershell = cached("tools/bin/pwsh");
    sandbox
        .ok(&format!(
            "echo 'prompt; demo' | kitpin shell --shell '{}'",
            powershell.display()
        ))
        .says("(my___app_:default) mine>")
        .says("demo 1");
    sandbox
        .refused("kitpin shell --shell nosuch")
        .says("cannot start the shell `nosuch`");
}

#[test]
fn each_shell_completes_values_and_flags() {
    let sandbox = with_settings();
    let cases = [
        ("install protob", "protobuf"),
        ("add rocm@6.3", "rocm@6.3.3"),
        ("add --gpu gfx90a,mi325", "gfx90a,mi325x"),
        ("status --kit=oth", "--kit=other"),
        ("install --msvc", "--msvc-runtime"),
    ];
    for (shell, load) in [
        ("bash", "eval \"$(kitpin completions bash)\""),
        (
            "zsh",
            "autoload compinit; compinit -u; eval \"$(kitpin completions zsh)\"",
        ),
    ] {
        let mut terminal = in_terminal(&sandbox, &format!("{shell} -i"));
        terminal.exp_string("mine> ").unwrap();
        terminal.send_line(load).unwrap();
        for (typed, word) in cases {
            terminal.exp_string("mine> ").unwrap();
            // Control-A goes to the line's start.
            terminal
                .send_line(&format!("kitpin {typed}\t\x01printf '<%s>' "))
                .unwrap();
            let shown = terminal.exp_string(&format!("<{word}>"));
            shown.unwrap_or_else(|error| panic!("{shell}, {typed}: {error}"));
        }
        terminal.send_line("exit").unwrap();
    }

    let mut script = "kitpin completions powershell | Out-String | Invoke-Expression\n".to_owned();
    for (typed, word) in cases {
        let found = sandbox.ok(&format!(
            "fish -c 'kitpin completions fish | source; complete -C \"kitpin {typed}\"'"
        ));
        let words = found
            .stdout
            .lines()
            .map(|line| line.split('\t').next().unwrap());
        assert_eq!(Vec::from_iter(words), [word], "fish, {typed}");
        script += &format!("(TabExpansion2 'kitpin {typed}').CompletionMatches.CompletionText\n");
    }
    sandbox.write("complete.ps1", script);
    let found = sandbox.ok(&format!(
        "'{}' complete.ps1",
        cached("tools/bin/pwsh").display()
    ));
    assert_eq!(found.text(), cases.map(|(_, word)| word).join(" "));
}

#[test]
fn each_shell_drops_the_folders_of_an_earlier_kit() {
    let sandbox = with_settings();
    sandbox.tool("second", "1");
    sandbox.ok("kitpin kit add second second --empty");
    let powershell = format!(
        "'{}' -NoProfile -Command",
        cached("tools/bin/pwsh").display()
    );
    let wanted = format!(
        "{}/bin:{}\n",
        sandbox.prefix("second --kit second").display(),
        sandbox.env["PATH"]
    );
    for (shell, activate) in [
        ("zsh -fc", "eval \"$(kitpin env --kit second)\""),
        ("fish -Nc", "kitpin env --kit second --shell fish | source"),
        (
            &powershell,
            "kitpin env --kit second --shell powershell | Invoke-Expression",
        ),
    ] {
        let path = sandbox
            .ok(&format!(
                "kitpin run -- {shell} '{activate}; printenv PATH'"
            ))
            .stdout;
        // PowerShell puts its own folder first.
        let folders = path.split(':').filter(|folder| !folder.contains("/tools/"));
        assert_eq!(Vec::from_iter(folders).join(":"), wanted, "{shell}");
    }
}

#[test]
fn a_compiler_that_the_earlier_kit_exported_builds_no_library() {
    let sandbox = crate::kit("cmake ninja");
    let artifact = sandbox.artifact("old.tar", &Tar::new().file("a", "a").done());
    sandbox.manifest(
        "old",
        "1",
        &(artifact + "[[layout]]\nenv = { CC = '/gone/cc', CXX = '/gone/c++' }"),
    );
    sandbox.write(
        "part/CMakeLists.txt",
        "project(part C)\nadd_library(part a.c)\n",
    );
    sandbox.write("part/a.c", "int a;\n");
    sandbox
        .ok("kitpin add old --mirror ../mirror && eval \"$(kitpin env)\" && kitpin remove old && kitpin add ./part --dry-run")
        .says("Dry run");
    sandbox
        .refused("CC=/gone/cc kitpin add ./part --dry-run")
        .says("/gone/cc");
}
