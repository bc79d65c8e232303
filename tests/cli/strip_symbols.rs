//! A manifest's `strip-symbols`, on files that the machine's C compiler makes.

use crate::support::Sandbox;

/// Packs the folder `top` as the package `demo`, with these further lines for its artifact.
fn publish(sandbox: &Sandbox, version: &str, lines: &str) {
    sandbox.ok("tar -cf demo.tar -C top .");
    let bytes = std::fs::read(sandbox.project.join("demo.tar")).unwrap();
    let artifact = sandbox.artifact("demo.tar", &bytes);
    sandbox.manifest("demo", version, &(artifact + lines));
}

fn with_built_files() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, value) in [("first", 40), ("second", 2)] {
        let source = format!(
            "#include <stdio.h>\nint {name}(void) {{ int debugger_only = {value}; return debugger_only; }}"
        );
        sandbox.write(format!("{name}.c"), source);
    }
    sandbox.write(
        "main.c",
        "int first(void), second(void);\nint main(void) { return first() + second() - 42; }",
    );
    sandbox.write("top/bin/script", "debugger_only\n");
    sandbox.ok(
        "mkdir top/lib && cc -g3 -fPIC -c first.c second.c && cc -shared first.o second.o -o top/lib/libdemo.so &&
        ar rcs top/lib/libdemo.a first.o second.o && cc main.c first.o second.o -o top/bin/demo && cp top/bin/demo top/whole",
    );
    sandbox
}

#[test]
fn stripped_files_are_smaller_and_still_link_and_run() {
    let sandbox = with_built_files();
    // The same archive is installed whole first, and its files must not be reused.
    publish(&sandbox, "1", "");
    sandbox.ok("kitpin install --yes demo@1");
    publish(&sandbox, "2", "strip-symbols = ['bin', 'lib']");
    sandbox
        .ok("kitpin install --yes demo@2 && kitpin verify && ln -s \"$(kitpin path demo)\" prefix");
    for file in ["bin/demo", "lib/libdemo.so", "lib/libdemo.a"] {
        sandbox.ok(&format!(
            "grep -q debugger_only top/{file} && ! grep -q debugger_only prefix/{file} &&
            test $(wc -c <prefix/{file}) -lt $(wc -c <top/{file})"
        ));
    }
    sandbox.ok(
        "cmp top/whole prefix/whole && cmp top/bin/script prefix/bin/script && prefix/bin/demo",
    );
    for library in ["libdemo.so", "libdemo.a"] {
        let linked = sandbox.ok(&format!("cc -g main.c prefix/lib/{library} && ./a.out"));
        assert_eq!(linked.stderr, "");
    }
}

#[test]
fn a_file_that_cannot_be_stripped_is_named() {
    for file in ["lib/libdemo.so", "lib/libdemo.a"] {
        let sandbox = with_built_files();
        sandbox.ok(&format!("truncate -s -100 top/{file}"));
        publish(&sandbox, "1", "strip-symbols = 'lib'");
        sandbox
            .refused("kitpin install --yes demo")
            .says(&format!("cannot write `{file}` without its symbols"))
            .says("leave it out of the manifest's `strip-symbols`");
    }
}
