//! Every command that writes, with a kill, a full disk or a failing disk at each of its writing system calls in turn.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::matrix;
use crate::support::archive::{self, Tar};
use crate::support::{CHECKOUT, Sandbox, snapshot};

const KILL: i32 = 0;
const FAULTS: [i32; 3] = [KILL, libc::ENOSPC, libc::EIO];
/// `faults.c` says so when the command has fewer calls.
const NOT_REACHED: i32 = 99;

/// `faults.c`, compiled. It takes its place with a rename, since other tests may be running it.
fn injector() -> PathBuf {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("faults");
    let path = program.display();
    Sandbox::new().ok(&format!(
        "cc -o '{path}'.$$ '{CHECKOUT}/tests/full/faults.c' && mv '{path}'.$$ '{path}'"
    ));
    program
}

/// `aa` and `bb` are installed, and all that commands change lies in `state`. `aa` names its prefix.
fn installed() -> Sandbox {
    let mut sandbox = Sandbox::in_memory();
    sandbox.env.remove("KITPIN_NO_SYNC");
    for name in ["bb", "cc", "cmake", "ninja"] {
        sandbox.tool(name, "99");
    }
    let files = Tar::new()
        .file("share/one", "@HERE@")
        .file("share/two", "@HERE@/two");
    let paths = archive::conda_paths("@HERE@", &[("share/one", "text"), ("share/two", "text")]);
    sandbox.manifest(
        "aa",
        "1",
        &sandbox.artifact("aa.conda", &archive::conda(files, &paths)),
    );
    std::os::unix::fs::symlink(injector(), sandbox.root.join("bin/faults")).unwrap();
    sandbox.enter("state/project");
    sandbox.home = sandbox.root.join("state/home");
    sandbox.ok("kitpin install aa bb --yes");
    sandbox
}

/// Less what differs between two good runs: the files of locks, logs, stamps, and which names a project's record has.
fn state(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let mut files = snapshot(&sandbox.root.join("state"));
    files.retain(|path, _| {
        !path.starts_with("home/locks/")
            && !path.starts_with("home/stamps/")
            && !path.ends_with(".log")
            && !path.ends_with(".anchor")
    });
    files
}

/// Clean means that every file of the project is old or new, and all old after an error; and that the next run
/// leaves just what an undisturbed one does.
fn sweep(sandbox: &Sandbox, arguments: &str) {
    let reset = "cd ../.. && rm -rf state && cp -a start state";
    sandbox.ok("cp -a .. ../../start");
    let old = snapshot(&sandbox.project);
    sandbox.ok(&format!("kitpin {arguments}"));
    let (new, finished) = (snapshot(&sandbox.project), state(sandbox));
    if !arguments.starts_with("lock") && !arguments.starts_with("import") {
        sandbox.ok("kitpin verify");
    }

    // Every call gets one of the faults, which take turns. With `--all` it gets each of them.
    let step = FAULTS.len() / matrix([0], [1, 2]).len();
    let mut cases = 0;
    for (index, fault) in FAULTS.into_iter().enumerate() {
        for number in (1 + index % step..).step_by(step) {
            sandbox.ok(reset);
            let outcome = sandbox.sh(&format!("faults {number} {fault} kitpin {arguments}"));
            if outcome.code == NOT_REACHED {
                break;
            }
            cases += 1;
            let case = format!("`{arguments}` with fault {fault} at call {number}:\n{outcome}");
            let expected: &[i32] = if fault == KILL { &[137] } else { &[0, 1] };
            assert!(expected.contains(&outcome.code), "{case}");
            let mut files = snapshot(&sandbox.project);
            files.retain(|path, _| !path.contains(".kitpin-new-"));
            for path in old.keys().chain(files.keys()) {
                let is_old_or_new = [&old, &new]
                    .iter()
                    .any(|own| own.get(path) == files.get(path));
                assert!(is_old_or_new, "{path} is neither old nor new after {case}");
            }
            assert!(
                outcome.code != 1 || files == old,
                "the project has changed after {case}"
            );

            let again = sandbox.sh(&format!("kitpin {arguments}"));
            // What is removed already cannot be removed again, and `install` then finishes.
            let again = match arguments.find("remove") {
                Some(_) if again.code == 1 => sandbox.sh("kitpin install --yes"),
                _ => again,
            };
            assert_eq!(again.code, 0, "{again}\nafter {case}");
            let found = state(sandbox);
            let paths = found.keys().chain(finished.keys());
            let wrong =
                Vec::from_iter(paths.filter(|path| found.get(*path) != finished.get(*path)));
            assert!(wrong.is_empty(), "{wrong:?} after {case}");
        }
    }
    assert!(cases * step >= 9, "`{arguments}` wrote next to nothing");
    println!("`{arguments}`: {cases} cases");
}

#[test]
fn the_projects_files_are_flushed_before_they_take_their_places() {
    let sandbox = installed();
    sandbox.ok("rm -r .kitpin *");
    sandbox.ok("strace -f -y -o ../calls -e trace=fsync,/^rename kitpin install cc --yes");
    let calls = sandbox.read("../calls");
    for name in [
        "kitpin.toml",
        "kitpin.lock",
        "toolchain.cmake",
        "CMakeUserPresets.json",
    ] {
        let (before, after) = calls.split_once(&format!("/{name}\"")).unwrap();
        let (before, rename) = before.rsplit_once('\n').unwrap();
        let pending = rename.split('"').nth(1).unwrap();
        assert!(before.contains(&format!("<{pending}>")), "{name}");
        assert!(after.contains("/state/project>"), "{name}");
    }
}

#[test]
fn a_first_install() {
    let sandbox = installed();
    sandbox.ok("rm -r ../home .kitpin *");
    sweep(&sandbox, "install aa --yes");
}

#[test]
fn a_further_install() {
    sweep(&installed(), "install cc --yes");
}

#[test]
fn a_project_file_that_is_mounted_on_its_own() {
    let sandbox = installed();
    let add = |before: &str| {
        format!(
            "unshare -rm sh -c 'mount --bind kitpin.toml kitpin.toml && exec {before} kitpin add cc --no-install'"
        )
    };
    sandbox.ok("kitpin install cc --yes && kitpin remove cc && cp -a .. ../../start");
    let meaning = || sandbox.read("kitpin.toml").trim_end().to_owned();
    let old = meaning();
    sandbox.ok(&add(""));
    let (new, finished) = (meaning(), snapshot(&sandbox.project));
    for fault in FAULTS {
        for number in 1.. {
            sandbox.ok("cd ../.. && rm -rf state && cp -a start state");
            let outcome = sandbox.sh(&add(&format!("faults {number} {fault}")));
            if outcome.code == NOT_REACHED {
                assert!(number > 20);
                break;
            }
            let case = format!("fault {fault} at call {number}:\n{outcome}");
            assert!(
                meaning() == old || meaning() == new && outcome.code != 1,
                "{case}"
            );
            sandbox.ok(&add(""));
            assert_eq!(snapshot(&sandbox.project), finished, "{case}");
        }
    }
}

#[test]
fn a_removal() {
    sweep(&installed(), "remove bb");
}

#[test]
fn the_removal_of_a_kit() {
    let sandbox = installed();
    sandbox.ok("kitpin kit add more && rm -r .kitpin/more/_cmake");
    sweep(&sandbox, "kit remove more");
}

#[test]
fn lock_import_and_bootstrap() {
    for arguments in ["lock", "import ../../list.txt", "bootstrap"] {
        let sandbox = installed();
        sandbox.write("../../list.txt", "example/codec@v1\n");
        if arguments == "lock" {
            sandbox.ok("echo \"cc = '99'\" >>kitpin.toml");
        }
        sweep(&sandbox, arguments);
    }
}

#[test]
fn a_pin() {
    let sandbox = installed();
    sandbox
        .ok("mkdir -p ../own/cc && grep -v ^sha256 ../../manifests/cc/99.toml >../own/cc/99.toml");
    sandbox.serve_from("http://127.0.0.1:9/", "mirror");
    sweep(&sandbox, "manifest pin ../own");
}

#[test]
fn a_bundle() {
    sweep(&installed(), "bundle ../bundle");
}

#[test]
fn gc() {
    let sandbox = installed();
    sandbox.ok("kitpin remove aa");
    sweep(&sandbox, "gc --yes");
}

#[test]
fn a_repair() {
    let sandbox = installed();
    sandbox.ok("echo damage >\"$(kitpin path aa)/share/one\"");
    sweep(&sandbox, "verify --repair");
}

#[test]
fn a_prefix_that_is_made_from_another() {
    let sandbox = installed();
    let extra = sandbox.artifact("extra.tar", &Tar::new().file("share/extra", "").done());
    let manifest = sandbox.read("../../manifests/aa/1.toml");
    sandbox.write(
        "../../manifests/aa/1.toml",
        format!("{manifest}\n{extra}component = 'extra'\n[components]\nextra = {{}}\n"),
    );
    sweep(&sandbox, "install --component extra --yes");
}

#[test]
fn a_moved_store_without_archives() {
    let mut sandbox = installed();
    sandbox.home = sandbox.root.join("state/before");
    sandbox.ok("rm -r ../home && kitpin install --yes && mv ../before ../home && rm ../home/cache/* ../../mirror/*");
    sandbox.home = sandbox.root.join("state/home");
    sweep(&sandbox, "install --yes");
}

#[test]
fn the_copy_of_the_compiler_proxy() {
    let sandbox = with_library();
    sandbox.ok(
        "kitpin install --yes && rm ../home/proxies && kitpin install && rm -r ../home/proxies",
    );
    sweep(&sandbox, "install --yes");
}

/// With a library of headers in `kitpin.toml`, which is built without CMake.
fn with_library() -> Sandbox {
    let sandbox = installed();
    // The proxy is large and has a sweep of its own. So the others find it made, outside the state that each case copies.
    sandbox.ok("mkdir ../../proxies && ln -s \"$PWD/../../proxies\" ../home/proxies");
    let url = sandbox.library("part", &[("part.h", "")]);
    sandbox.ok(&format!(
        "kitpin install cmake ninja --yes && echo \"part = {{ url = '{url}' }}\" >>kitpin.toml"
    ));
    sandbox
}

fn a_first_download_and_its_build() {
    let sandbox = with_library();
    sweep(&sandbox, "install --yes");
}

#[test]
fn a_push() {
    let sandbox = with_library();
    sandbox.ok("kitpin install --yes");
    sweep(&sandbox, "install --push --build-cache ../cache");
}

#[test]
fn a_build_from_the_cache() {
    let sandbox = with_library();
    sandbox.ok(
        "kitpin install --yes --push --build-cache ../../cache && rm -r ../home/prefixes/part-*",
    );
    sweep(&sandbox, "install --yes --build-cache ../../cache");
}

mod only_with_all {
    #[test]
    fn a_first_download_and_its_build() {
        super::a_first_download_and_its_build();
    }
}
