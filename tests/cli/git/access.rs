//! Passwords, tokens, keys and the terminal.

use super::FETCH_AFRESH;
use crate::dialogue::Terminal;
use crate::support::Sandbox;

#[test]
fn a_password_comes_from_git_or_from_kitpins_configuration_and_is_kept_nowhere() {
    let mut sandbox = Sandbox::new();
    let server = sandbox.git_over_http();
    sandbox.nested_repositories();
    let (host, site) = (
        format!("127.0.0.1:{}", server.port),
        sandbox.read("../site.toml"),
    );
    let add = format!("kitpin add -v --no-install http://{host}/team/codec@v2.1");
    sandbox
        .refused(&add)
        .says("the server wants a password or key that git does not have, and there is no terminal")
        .says("credential helper");
    sandbox
        .refused(&add.replace("http://", "http://me:hunter2@"))
        .says("which would end up in the lock")
        .omits("hunter2");

    // git's helper is not handed kitpin's token to store.
    sandbox.ok("git config --global credential.helper store");
    sandbox.write(
        "../site.toml",
        format!("{site}[tokens]\n'{host}' = 'hunter2'\n"),
    );
    sandbox.ok(&add).omits("hunter2");
    sandbox.fails("grep -r hunter2 . \"$KITPIN_HOME\" ../user");

    sandbox.write(
        "../site.toml",
        format!("{site}[tokens]\n'{host}' = 'outdated'\n"),
    );
    sandbox
        .refused(FETCH_AFRESH)
        .says("Authentication failed")
        .omits("outdated");
    sandbox.write(
        "../user/.git-credentials",
        format!("http://me:hunter2@{host}\n"),
    );
    sandbox.ok(&format!("{FETCH_AFRESH} && rm ../user/.git-credentials"));

    let rule = format!("'https://git.example.org/' = 'http://me:hunter2@{host}/t/TOKEN'");
    sandbox.write("../site.toml", format!("{site}{rule}\n"));
    let add = "kitpin add -v --no-install https://git.example.org/team";
    sandbox
        .ok(&format!("{add}/codec.git@v2.1"))
        .omits("hunter2")
        .omits("TOKEN");
    sandbox
        .refused(&format!("{add}/nothing.git"))
        .says("not found")
        .omits("hunter2")
        .omits("TOKEN");
    sandbox.fails("grep -rE 'hunter2|TOKEN' . \"$KITPIN_HOME\" ../user");
}

#[test]
fn on_a_terminal_git_asks_for_the_password_and_ctrl_c_ends_that() {
    let mut sandbox = Sandbox::new();
    let server = sandbox.git_over_http();
    let commit = sandbox.commit("codec", "touch codec.h");
    let add = format!("kitpin add --no-install {}/codec.git@{commit}", server.url);
    Terminal::start(&sandbox, "xterm", &add)
        .answer("Username for", "me\n")
        .answer("Password for", "\x03")
        .ends_with(130);
    assert!(!sandbox.project.join("kitpin.toml").exists());
    let mut terminal = Terminal::start(&sandbox, "xterm", &add);
    terminal
        .answer("Username for", "me\n")
        .answer("Password for", "hunter2\n");
    assert!(!terminal.ends_with(0).contains("hunter2"));
    assert!(sandbox.read("kitpin.lock").contains(&commit));
}

/// Like ssh, this stand-in asks on the terminal even if its input is a pipe. It does not ask if there is a key.
const SSH: &str = r#"for last; do :; done
test -f ~/key || read -r password </dev/tty || { echo 'git@server: Permission denied (publickey,password).' >&2; exit 255; }
cd ~/../repos && exec sh -c "$last""#;

#[test]
fn ssh_is_the_users_own_and_cannot_ask_when_kitpin_is_in_a_script() {
    let mut sandbox = Sandbox::new();
    sandbox.env.remove("KITPIN_MIRROR");
    sandbox.script("../bin/ssh", SSH);
    sandbox.nested_repositories();
    let add = "kitpin add --no-install git@git.example.org:team/codec.git@v2.1";
    Terminal::start(&sandbox, "xterm", &format!("{add} </dev/null"))
        .answer(
            "cannot read the repository `git@git.example.org:team/codec.git`",
            "",
        )
        .answer("there is no terminal", "")
        .ends_with(1);
    sandbox.ok(&format!("touch ~/key && {add}"));
    let line = "codec = { git = \"git@git.example.org:team/codec.git\", rev = \"v2.1\" }";
    assert!(sandbox.read("kitpin.toml").contains(line));
}

#[test]
fn git_ends_with_kitpin() {
    let mut sandbox = Sandbox::new();
    sandbox.env.remove("KITPIN_MIRROR");
    sandbox.script("../bin/ssh", "exec sleep 300 3>~/pipe");
    // The pipe opens when ssh has started, and closes when it has ended.
    sandbox.ok(
        "mkfifo ~/pipe; kitpin add --no-install git@git.example.org:codec.git &
        timeout 60 sh -c \"exec <~/pipe; kill -9 $!; cat\"",
    );
}
