//! A manifest's edits of whole passages, and its weak symbols.

use std::fs;

use crate::support::Sandbox;
use crate::support::archive::Tar;

const INSTALL: &str = "kitpin update && kitpin install --yes && kitpin verify";

/// A project whose one package has this archive. The returned function gives the package a layout.
fn with_archive(sandbox: &Sandbox, tar: Tar) -> impl Fn(&str) {
    let artifact = sandbox.artifact("a.tar", &tar.done());
    sandbox.manifest("demo", "1", &artifact);
    sandbox.ok("kitpin install demo --yes");
    move |layout| {
        sandbox.manifest("demo", "1", &format!("{artifact}\n[[layout]]\n{layout}"));
    }
}

#[test]
fn an_edit_replaces_each_passage_from_its_start_through_its_end() {
    let sandbox = Sandbox::new();
    let set_layout = with_archive(&sandbox, Tar::new().file("a", "; old(1), a; old(2), b;"));
    let edit = |end: &str| {
        set_layout(&format!(
            "edit = [{{ path = 'a', find = 'old(', through = '{end}', replace = 'new' }}]"
        ));
    };
    // The second prefix must not take over the file of the first, which was edited in another way.
    for (end, text) in [(";", "; new new"), (",", "; new a; new b;")] {
        edit(end);
        sandbox.ok(INSTALL);
        assert_eq!(sandbox.read(sandbox.prefix("demo").join("a")), text);
    }
    edit("a;");
    sandbox.fails(INSTALL).says("it has no `a;` after `old(`");
    edit("");
    sandbox.fails(INSTALL).says("`through` is empty");
}

#[test]
fn a_library_with_a_weak_symbol_loads_without_it_and_still_uses_it() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "base.c",
        "int usual(void) { return 1; }\nint rare(void) { return 2; }\n",
    );
    sandbox.write("old.map", "V1 { global: usual; local: *; };");
    sandbox.write("new.map", "V1 { usual; }; V2 { rare; };");
    sandbox.write(
        "user.c",
        "int usual(void), rare(void);\nint pick(int is_rare) { return is_rare ? rare() : usual(); }\n",
    );
    sandbox.write(
        "main.c",
        "#include <stdio.h>\nint pick(int);\nint main(int count, char **words) { printf(\"%d\", pick(count > 1)); }\n",
    );
    sandbox.ok(
        "for age in old new; do mkdir $age && cc -shared -fPIC base.c -Wl,--version-script=$age.map -o $age/libbase.so; done &&
        cc -shared -fPIC user.c -Lnew -lbase -Wl,-z,now -o libuser.so && cc main.c -L. -luser -Wl,-rpath-link,new",
    );
    let library = fs::read(sandbox.project.join("libuser.so")).unwrap();
    let tar = Tar::new().file("libuser.so", &library).file("text", "a");
    let set_layout = with_archive(&sandbox, tar);
    let start = |age: &str| format!("LD_LIBRARY_PATH=$(kitpin path demo):{age} ./a.out");
    sandbox.fails(&start("old")).says("V2");
    let first = sandbox.prefix("demo");

    set_layout("weak-symbols = { 'libuser.so' = 'rare' }");
    sandbox.ok(INSTALL);
    assert_eq!(sandbox.ok(&start("old")).text(), "1");
    assert_eq!(sandbox.ok(&format!("{} rare", start("new"))).text(), "2");
    assert_eq!(fs::read(first.join("libuser.so")).unwrap(), library);

    for (entry, words) in [
        ("'libuser.so' = 'pick'", "it does not import `pick`"),
        ("text = 'rare'", "not a 64-bit little-endian ELF file"),
        ("gone = 'rare'", "the archives have no such file"),
    ] {
        set_layout(&format!("weak-symbols = {{ {entry} }}"));
        sandbox
            .fails(INSTALL)
            .says(words)
            .says("correct the manifest's `weak-symbols`");
    }
}
