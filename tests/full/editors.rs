//! What the page on editors describes: the paths that last, and direnv.

use std::fs;

use crate::support::archive::Tar;
use crate::support::{CHECKOUT, Sandbox};

/// The text of the page's first block in this language.
fn block(language: &str) -> String {
    let page = fs::read_to_string(format!("{CHECKOUT}/docs/editors.md")).unwrap();
    let (_, rest) = page.split_once(&format!("\n```{language}\n")).unwrap();
    rest.split_once("\n```").unwrap().0.to_owned()
}

#[test]
fn direnv_follows_each_change_of_branch() {
    let mut sandbox = Sandbox::new();
    sandbox.enter("my 'prøject'");
    // direnv reads `.envrc` with bash, whatever the user's shell is.
    sandbox.set("SHELL", "/usr/bin/fish");
    sandbox.tool("demo", "1");
    sandbox.tool("demo", "2");
    let artifact = sandbox.artifact("extra.tar", &Tar::new().file("a", "a").done());
    sandbox.manifest(
        "extra",
        "1",
        &(artifact + "[[layout]]\nenv = { EXTRA = 'set' }"),
    );
    sandbox.write(".envrc", format!("strict_env\n{}\n", block("bash")));
    sandbox.write(
        "../user/.gitconfig",
        "[user]\nname = test\nemail = test@example.org\n",
    );
    sandbox.ok(
        "git init -qb old && kitpin add demo@1 extra --no-install && git add . && git commit -qm old &&
        git switch -qc new && sed -i /^extra/d kitpin.toml && kitpin add demo@2 --no-install && git commit -qam new &&
        git switch -qc broken && sed -i '1i requires-kitpin = \">=99\"' kitpin.toml && git commit -qam broken &&
        git switch -q old && direnv allow",
    );
    // `prompt` does what direnv's hook does before each prompt. direnv compares times in whole seconds.
    sandbox.write(
        "../session.sh",
        r#"prompt() { eval "$(direnv export bash)"; echo "$(demo 2>/dev/null || echo none), ${EXTRA-unset}"; }
        prompt
        for branch in new broken old; do sleep 1; git switch -q $branch; prompt; done
        rm -r .kitpin; prompt; test -f "$CMAKE_TOOLCHAIN_FILE" || echo missing
        direnv export bash
        git status --porcelain --untracked-files=no
        cd ..; prompt"#,
    );
    let outcome = sandbox.ok("bash ../session.sh");
    assert_eq!(
        outcome.says(">=99").stdout,
        "demo 1, set\ndemo 2, unset\nnone, unset\ndemo 1, set\ndemo 1, set\nnone, unset\n",
        "{outcome}"
    );
}
