//! What the page on editors describes: the paths that last, and direnv.

use std::fs;

use crate::support::archive::Tar;
use crate::support::{CHECKOUT, Sandbox};
use crate::{hip_kit, kit};

/// The text of the page's first block in this language.
fn block(language: &str) -> String {
    let page = fs::read_to_string(format!("{CHECKOUT}/docs/editors.md")).unwrap();
    let (_, rest) = page.split_once(&format!("\n```{language}\n")).unwrap();
    rest.split_once("\n```").unwrap().0.to_owned()
}

#[test]
fn the_pages_paths_build_test_and_understand_hip_without_activation() {
    let sandbox = hip_kit("");
    sandbox.lists(
        r#"project(p LANGUAGES HIP)
add_executable(app kernel.hip)
enable_testing()
add_test(NAME kit COMMAND sh -c [[test "$(hipconfig --rocmpath)" = "$ROCM_PATH" && ./app]])"#,
    );
    sandbox.write(
        "../page.sh",
        block("sh").replace("\n.kitpin", "\nenv -i .kitpin"),
    );
    sandbox.ok("sh -e ../page.sh").says("100% tests passed");
    let ninja = sandbox.prefix("ninja").join("bin/ninja");
    let cache = sandbox.read("build-debug/CMakeCache.txt");
    assert!(cache.contains(&format!(
        "CMAKE_MAKE_PROGRAM:FILEPATH={}\n",
        ninja.display()
    )));

    let settings: serde_json::Value = serde_json::from_str(&block("json")).unwrap();
    let program = |key: &str| {
        settings[key]
            .as_str()
            .unwrap()
            .replace("${workspaceFolder}", ".")
    };
    sandbox.ok(&format!(
        "env -i {} -E capabilities",
        program("cmake.cmakePath")
    ));
    let check = format!(
        "env -i {} --check=kernel.hip --check-lines=5 --tweaks=",
        program("clangd.path")
    );
    sandbox
        .ok(&check)
        .says("Compile command from CDB")
        .says("0 errors");
    // Only a compiler that knows HIP has this to say.
    sandbox
        .sh(&format!(
            "echo 'void host() {{ kernel(nullptr); }}' >>kernel.hip && {check}"
        ))
        .says("call to global function 'kernel' not configured");
}

#[test]
fn the_paths_outlast_an_upgrade_in_a_kit_without_a_compiler() {
    let sandbox = kit("cmake@3.31.8 ninja");
    sandbox.lists("project(p NONE)\nmessage(STATUS \"This is ${CMAKE_VERSION}\")");
    let configure = "env -i .kitpin/_tools/bin/cmake --fresh -B build -G Ninja && env -i .kitpin/_tools/bin/ninja -C build";
    sandbox.ok(configure).says("This is 3.31.8");
    sandbox.ok("kitpin add cmake@4.4");
    sandbox.ok(configure).says("This is 4.4.2");
    // The machine's own must show through again.
    let left = sandbox.ok("kitpin remove cmake >&2 && ls .kitpin/_tools/bin");
    assert_eq!(left.stdout, "ninja\n");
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
