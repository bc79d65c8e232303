//! Folders that Make or autotools build, in which the user has built too.

use crate::sealed_builds::workshop;
use crate::support::Sandbox;

const INSTALL: &str = "install:\n\tcp libbase.a $(PREFIX)/lib\n";

/// Installs the kit, and returns what the library's function gives.
#[track_caller]
fn value(sandbox: &Sandbox) -> String {
    sandbox.write(
        "main.c",
        "#include <stdio.h>\nint base(void);\nint main(void) { printf(\"%d\", base()); }\n",
    );
    sandbox
        .ok("kitpin install --yes && kitpin run -- cc main.c -lbase && ./a.out")
        .stdout
}

fn project(makefile: &str) -> Sandbox {
    let sandbox = workshop();
    sandbox.write(
        "kitpin.toml",
        "[packages]\nbase.path = 'base'\n[settings]\nbuild-types = ['Release']\n",
    );
    sandbox.write("base/Makefile", format!("{makefile}\n{INSTALL}"));
    sandbox
}

#[test]
fn what_the_users_own_make_has_left_does_not_stand_for_the_sources() {
    let rules =
        "libbase.a: old.o blob.o\n\tar r $@ $^\nold.o: value.h\nvalue.h: value.in\n\tcp $< $@";
    let sandbox = project(rules);
    let code = |more| {
        format!(
            "#include \"value.h\"\nextern int blob;\nint base(void) {{ return VALUE + blob + {more}; }}"
        )
    };
    sandbox.write("base/old.c", code(10));
    sandbox.write("base/value.in", "#define VALUE 1\n");
    sandbox.ok("cd base && echo 'int blob = 100;' | cc -c -xc - -o blob.o && git init -q && git add blob.o && make");

    sandbox.ok("cd base && rm old.c && sed -i s/old/new/g Makefile && touch -d yesterday value.h");
    sandbox.write("base/new.c", code(20));
    sandbox.write("base/value.in", "#define VALUE 2\n");
    assert_eq!(value(&sandbox), "122");
    sandbox.ok("echo '#define VALUE 3' >base/value.in && touch -d 2001-01-01 base/value.in");
    assert_eq!(value(&sandbox), "123");
}

#[test]
fn an_edit_of_a_source_that_another_includes_is_built() {
    let sandbox = project("libbase.a: all.o\n\tar r $@ $^");
    sandbox.write("base/all.c", "#include \"part.c\"\n");
    for number in ["1", "2"] {
        sandbox.write(
            "base/part.c",
            format!("int base(void) {{ return {number}; }}\n"),
        );
        assert_eq!(value(&sandbox), number);
    }
}

#[test]
fn an_edit_of_what_configure_is_made_from_is_built() {
    let sandbox = project("");
    let made = format!(
        "#!/bin/sh\nprintf 'PREFIX=%s\\nlibbase.a: a.o\\n\\tar r $@ $^\\n{INSTALL}' \"${{1#*=}}\" >Makefile\nmkdir -p \"${{1#*=}}/lib\"\n"
    );
    sandbox.write("base/configure.ac", "");
    sandbox.write("base/configure", made);
    sandbox.write(
        "base/a.c",
        "#ifndef VALUE\n#define VALUE 1\n#endif\nint base(void) { return VALUE; }\n",
    );
    sandbox.ok("touch -d yesterday base/configure.ac && touch -d '1 hour ago' base/configure");
    assert_eq!(value(&sandbox), "1");

    sandbox.write(
        "base/Makefile.in",
        format!(
            "PREFIX = @prefix@\nCPPFLAGS = -DVALUE=@VALUE@\nlibbase.a: a.o\n\tar r $@ $^\n{INSTALL}"
        ),
    );
    sandbox.write("base/configure.ac", "AC_INIT(base, 1)\nAC_SUBST(VALUE, 2)\nmkdir -p $prefix/lib\nAC_CONFIG_FILES(Makefile)\nAC_OUTPUT\n");
    assert_eq!(value(&sandbox), "2");
}

#[test]
fn the_line_of_a_library_that_is_being_developed_can_change() {
    let sandbox = workshop();
    let files = [
        ("meson.build", "project('base')\ninstall_data('a.c')"),
        ("a.c", ""),
    ];
    let url = sandbox.library("base", &files);
    for (name, text) in files {
        sandbox.write(format!("../copy/{name}"), text);
    }
    sandbox.write(
        "kitpin.toml",
        format!("[packages]\nbase.url = '{url}'\n[settings]\nbuild-types = ['Release']\n"),
    );
    sandbox.ok("kitpin lock && kitpin develop base ../copy");
    sandbox
        .ok("kitpin add base -D datadir=data")
        .omits("- meson");
    assert!(sandbox.prefix("base").join("data/base/a.c").exists());
}

#[test]
fn a_failure_names_the_submodules_that_a_clone_lacks() {
    let sandbox = project("libbase.a: a.o");
    sandbox.write("base/a.c", "#include \"part/part.h\"\n");
    sandbox.write(
        "base/.gitmodules",
        "[submodule \"part\"]\npath = part\nurl = ../part.git\n",
    );
    sandbox.ok("mkdir base/part");
    sandbox
        .refused("kitpin install --yes")
        .says("these submodules are empty: `part`")
        .says("git submodule update --init");
}
