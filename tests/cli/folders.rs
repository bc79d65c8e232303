//! Libraries from folders, and `kitpin develop`. These have only headers; `tests/full/libraries/folders.rs` compiles others.

use crate::support::archive::{Tar, gzip};
use crate::support::{Sandbox, snapshot};

/// The project has `part` in a folder. CMake and Ninja are stand-ins, which a library of headers never starts.
fn with_part() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.tool("cmake", "4.9");
    sandbox.tool("ninja", "1.99");
    sandbox.write("libs/part/include/part.h", "#define PART 1\n");
    sandbox.write("kitpin.toml", "[packages]\ncmake = '4.9'\nninja = '1.99'\n");
    sandbox.ok("kitpin add ./libs/part --header-only");
    sandbox
}

/// Adds a pinned library of headers.
fn pin(sandbox: &Sandbox, name: &str, flags: &str) {
    let tar = Tar::new().file(&format!("{name}-1/include/{name}.h"), "pinned\n");
    let file = sandbox.write(format!("../mirror/{name}-1.tar.gz"), gzip(&tar.done()));
    let url = format!("file://{}", file.canonicalize().unwrap().display());
    sandbox.ok(&format!("kitpin add {url} --header-only {flags}"));
}

fn header(sandbox: &Sandbox, name: &str) -> String {
    sandbox.read(sandbox.prefix(name).join(format!("include/{name}.h")))
}

#[test]
fn a_folder_is_added_as_people_type_it() {
    let sandbox = with_part();
    sandbox.write("../beside/b.h", "");
    let beside = format!("{}/beside", sandbox.root.display());
    for (folder, typed, line) in [
        (
            ".",
            "a=libs/part/".to_owned(),
            "a = { path = \"libs/part\"".to_owned(),
        ),
        (
            ".",
            "'b=.\\libs\\part'".into(),
            "b = { path = \"libs/part\"".into(),
        ),
        ("libs", "c=part".into(), "c = { path = \"libs/part\"".into()),
        (
            "libs",
            "d=\"$PWD/part\"".into(),
            "d = { path = \"libs/part\"".into(),
        ),
        (
            "libs",
            "../../beside".into(),
            "beside = { path = \"../beside\"".into(),
        ),
        (
            ".",
            format!("e={beside}"),
            format!("e = {{ path = \"{beside}\""),
        ),
    ] {
        sandbox.ok(&format!("cd {folder} && kitpin add --no-install {typed}"));
        let text = sandbox.read("kitpin.toml");
        assert!(text.contains(&line), "{typed}: {text}");
    }
    sandbox
        .ok("kitpin sbom")
        .says("Built from the folder libs/part");
}

#[test]
fn a_bad_folder_is_named_and_leaves_the_project_as_it_was() {
    let sandbox = with_part();
    pin(&sandbox, "codec", "");
    let before = snapshot(&sandbox.project);
    for (command, cause) in [
        ("add ./gone", "there is no folder"),
        ("add 'x=libs\\gone'", "there is no folder"),
        ("add x=.", "holds the project itself"),
        ("add x=..", "holds the project itself"),
        ("add x=./kitpin.toml", "is a file"),
        ("add part --patch kitpin.toml", "has no `patches`"),
        ("develop codec gone", "there is no folder"),
        ("develop codec ..", "holds the project itself"),
        ("develop codec libs/part/include/part.h", "is a file"),
        ("develop codex libs/part", "did you mean `codec`?"),
        ("develop cmake libs/part", "not a library of this kit"),
        ("develop --end codec", "is not being developed"),
    ] {
        sandbox.refused(&format!("kitpin {command}")).says(cause);
        assert_eq!(snapshot(&sandbox.project), before, "{command}");
    }

    let (lines, lock) = (sandbox.read("kitpin.toml"), sandbox.read("kitpin.lock"));
    for (path, cause) in [
        ("libs/gone", "there is no folder"),
        (".", "holds the project"),
    ] {
        sandbox.write("kitpin.toml", lines.replace("libs/part", path));
        for command in ["kitpin lock", "kitpin install --yes"] {
            sandbox.refused(command).says(cause).says("`part`");
        }
        assert_eq!(sandbox.read("kitpin.lock"), lock);
    }
    sandbox.write("kitpin.toml", lines);
    sandbox.ok("mv libs/part libs/moved");
    sandbox
        .fails("kitpin status --check")
        .says("there is no folder");
    sandbox.ok("kitpin remove part && kitpin status --check");
}

#[test]
fn an_edit_is_one_of_content_and_leaves_the_lock_and_the_other_headers_alone() {
    let sandbox = with_part();
    let (lock, prefix) = (sandbox.read("kitpin.lock"), sandbox.prefix("part"));
    sandbox.write("libs/part/.gitignore", "*.tmp\nkept.h\n");
    sandbox.write("libs/part/include/kept.h", "");
    sandbox.write("../outside.h", "");
    sandbox.ok("git init -q && git add -f libs && sleep 0.1 && kitpin install");
    let time_of_kept = || {
        prefix
            .join("include/kept.h")
            .metadata()
            .unwrap()
            .modified()
            .unwrap()
    };
    let time = time_of_kept();

    for harmless in [
        "touch include/part.h",
        "echo 1 >include/notes.tmp && echo 1 >include/.part.h.swp",
        "mkdir out && touch out/CMakeCache.txt out/made.h",
    ] {
        sandbox.ok(&format!(
            "cd libs/part && {harmless} && kitpin status --check"
        ));
    }
    for (edit, headers) in [
        (
            "cp -p part.h ../old.tmp && echo '#define PART 2' >part.h && touch -r ../old.tmp part.h",
            "kept.h part.h",
        ),
        ("touch new.h", "kept.h new.h part.h"),
        ("mv new.h other.h", "kept.h other.h part.h"),
        (
            "rm other.h && mkdir other.h && touch other.h/in.h",
            "kept.h other.h part.h",
        ),
        (
            "rm -r other.h && ln -s ../../../../outside.h",
            "kept.h outside.h part.h",
        ),
        ("echo 1 >outside.h", "kept.h outside.h part.h"),
    ] {
        sandbox.ok(&format!("cd libs/part/include && {edit}"));
        let folder = snapshot(&sandbox.project.join("libs"));
        sandbox
            .fails("kitpin status --check")
            .says("`part` has been edited");
        sandbox
            .ok("kitpin install --locked")
            .says("+ part 0 (built)");
        let found =
            sandbox.ok("kitpin status --check >&2 && echo $(ls \"$(kitpin path part)/include\")");
        assert_eq!(found.stdout.trim(), headers, "{edit}");
        assert_eq!(snapshot(&sandbox.project.join("libs")), folder);
    }
    assert!(header(&sandbox, "part").ends_with("#define PART 2\n"));
    assert_eq!((sandbox.read("kitpin.lock"), time_of_kept()), (lock, time));

    let stored = || {
        Vec::from_iter(
            sandbox
                .stored("prefixes")
                .into_iter()
                .filter(|name| name.contains("part")),
        )
    };
    sandbox.ok("kitpin verify && kitpin gc --yes");
    assert_eq!(stored().len(), 2, "one prefix, and its workspace");
    sandbox
        .ok("kitpin remove part && kitpin gc --yes")
        .says("workspace");
    assert_eq!(stored(), [""; 0]);
}

#[test]
fn a_working_copy_changes_no_committed_file_and_stays_out_of_the_cache() {
    let sandbox = with_part();
    sandbox.write(
        "fix.diff",
        "--- a/include/codec.h\n+++ b/include/codec.h\n@@ -1 +1 @@\n-pinned\n+patched\n",
    );
    pin(&sandbox, "codec", "--patch fix.diff");
    pin(&sandbox, "top", "--needs codec");
    pin(&sandbox, "apart", "");
    sandbox.ok("kitpin kit add other --yes");
    sandbox.write("../copy/include/codec.h", "mine\n");
    let committed = || ["kitpin.toml", "kitpin.lock"].map(|file| sandbox.read(file));
    let before = committed();

    sandbox
        .ok("kitpin develop codec ../copy")
        .says("without the patches of `codec`")
        .says("kitpin install --kit other");
    assert!(
        !sandbox
            .project
            .join(".kitpin/other/toolchain.cmake")
            .exists()
    );
    assert!(header(&sandbox, "codec").ends_with("mine\n"));
    sandbox.ok("kitpin status").says("being developed in");
    sandbox
        .ok("kitpin lock && kitpin install --kit other --locked")
        .says("warning: `codec` is being developed");
    for (command, path) in [("status", "/kits/0/packages"), ("install", "/packages")] {
        let json = sandbox.ok(&format!("kitpin {command} --json")).json();
        let mut packages = json.pointer(path).unwrap().as_array().unwrap().iter();
        let codec = packages.find(|own| own["name"] == "codec").unwrap();
        assert_eq!(codec["developed"], true);
        assert_eq!(codec["folder"], format!("{}/copy", sandbox.root.display()));
    }
    sandbox
        .ok("kitpin install --push --build-cache ../cache")
        .says("Pushed 1 build: apart")
        .says("top 1 stays out of the build cache: it or one of its dependencies is built from a folder");

    let record = sandbox.read(".kitpin/develop.toml");
    sandbox.write(
        ".kitpin/develop.toml",
        record.replace("schema = 1", "schema = 2"),
    );
    sandbox
        .refused("kitpin install")
        .says("develop.toml")
        .says("newer");
    sandbox.write(".kitpin/develop.toml", record);
    sandbox.ok("rm -r ../copy");
    sandbox
        .refused("kitpin install")
        .says("kitpin develop --end codec");
    sandbox.ok("kitpin develop --end codec").omits("(built)");
    assert_eq!(header(&sandbox, "codec"), "patched\n");
    assert_eq!(committed(), before);
}

#[test]
fn a_build_without_cmake_gets_the_edit_or_stops() {
    let sandbox = with_part();
    sandbox.write(
        "main.c",
        "#include <part.h>\nint main(void) { return PART - 2; }\n",
    );
    sandbox.write("libs/part/include/part.h", "#define PART 2\n");
    sandbox
        .fails("eval \"$(kitpin env)\" && cc main.c -o app")
        .says("`part` was built before the last edit");
    assert!(!sandbox.project.join("app").exists());
    sandbox.ok("kitpin run -- cc main.c -o app && ./app");
}
