//! `audit --compare`, on what the machine's C compiler makes.

use crate::support::Sandbox;

/// `a` and `b` have an object each, in an archive, of sources that differ only in `TEXT`.
fn built(texts: [&str; 2]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (folder, text) in ["a", "b"].into_iter().zip(texts) {
        sandbox.write("part.c", format!("const char *text = \"{text}\";\n"));
        sandbox.ok(&format!(
            "mkdir {folder} && cc -c part.c && ar rcD {folder}/part.a part.o"
        ));
    }
    sandbox
}

#[test]
fn a_difference_is_named_by_member_section_and_cause() {
    for (texts, check) in [
        (["/home/one/src", "/srv/.ci/two"], "differs-path"),
        (["Dec  1 2026", "Dec 24 2026"], "differs-time"),
        (["at 10:00:01", "at 10:00:02"], "differs-time"),
        (["__hip_cuid_1a", "__hip_cuid_2b"], "differs-cuid"),
        (["clang version 19", "clang version 20"], "differs-compiler"),
        (["something", "else altogether"], "differs"),
    ] {
        let sandbox = built(texts);
        let report = sandbox.fails("kitpin audit --compare a b --json").json();
        assert_eq!(report["ok"], false);
        let [finding] = &report["findings"].as_array().unwrap()[..] else {
            panic!("{report}");
        };
        assert_eq!(finding["check"], check);
        assert_eq!(finding["file"], "a/part.a(part.o)");
        assert!(finding["has"].as_str().unwrap().contains("`.rodata`"));
    }
}

#[test]
fn folders_are_compared_by_files_links_and_members() {
    let sandbox = built(["same", "same"]);
    sandbox
        .ok("kitpin audit --compare a b && kitpin audit --compare a/part.a b/part.a")
        .says("Compared 1 file: identical.");

    sandbox
        .fails("touch -d 2001-01-01 part.o && ar rcU b/part.a part.o && kitpin audit --compare a b")
        .says("its header in the archive; a time");
    sandbox.ok("cp part.o more.o && ar rcD b/part.a part.o more.o && ln -s one a/link && ln -s two b/link &&
        echo >a/lone && echo >a/run && echo >b/run && chmod +x b/run");
    sandbox
        .fails("kitpin audit --compare a b")
        .says("b/part.a(more.o) has: no counterpart in `a/part.a`")
        .says("a/lone has: no counterpart in `b`")
        .says("a link to `one`, where the other has a link to `two`")
        .says("a plain file, where the other has a file that can be run")
        .says("4 findings");

    // A build system's own files name their folder.
    sandbox
        .ok("cp a/part.a b && echo a >a/CMakeCache.txt && echo b >b/CMakeCache.txt && kitpin audit --compare a b")
        .says("Compared 1 file: identical.");
}

#[test]
fn what_cannot_be_compared_is_refused() {
    let sandbox = built(["one", "other"]);
    sandbox.ok("mkdir empty && head -c 200 b/part.a >cut.a");
    for (paths, words) in [
        ("a", "takes two paths"),
        ("a gone", "cannot compare `gone` cause: No such file"),
        ("a b/part.a", "name two files, or two folders"),
        ("empty empty", "nothing to compare"),
    ] {
        sandbox
            .refused(&format!("kitpin audit --compare {paths}"))
            .says(words);
    }
    sandbox
        .fails("kitpin audit --compare a/part.a cut.a")
        .says("other bytes");
}
