//! A stamp is only right if the work that it stands for has noted every file that it looked at. strace tells which it did.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use crate::hip_kit;
use crate::support::archive::{Tar, gzip};
use crate::support::{Sandbox, sha256};

/// Returns each path that the command has looked at, with the numbers of the `Question`s that would cover that.
fn accesses(sandbox: &Sandbox, command: &str) -> BTreeSet<(Vec<u8>, &'static [u8])> {
    let calls = "openat,statx,newfstatat,access,faccessat,faccessat2";
    sandbox.ok(&format!(
        "strace -f -xx -e trace={calls} -o ../calls kitpin {command}"
    ));
    let mut accesses = BTreeSet::new();
    for line in sandbox.read("../calls").lines() {
        let bytes = line
            .split('"')
            .nth(1)
            .unwrap_or_default()
            .split("\\x")
            .skip(1);
        let path = Vec::from_iter(bytes.map(|byte| u8::from_str_radix(byte, 16).unwrap()));
        let questions: &[u8] = match line {
            _ if line.contains("O_DIRECTORY") => &[4],
            _ if line.contains("openat") => &[2, 3],
            _ => &[0, 1, 2, 3, 4, 5, 6],
        };
        if !path.is_empty() {
            accesses.insert((path, questions));
        }
    }
    accesses
}

fn stamp(sandbox: &Sandbox, command: &str) -> PathBuf {
    let root = sandbox.root.display();
    let found = sandbox.ok(&format!(
        "grep -lF '{root}/' \"$KITPIN_HOME\"/stamps/*/default.{command}"
    ));
    found.stdout.trim_end().into()
}

#[test]
fn a_stamp_has_every_file_that_the_full_work_looks_at() {
    let sandbox = hip_kit("protobuf@31.1 --reproducible");
    let archive = gzip(&Tar::new().file("top/include/part.h", "").done());
    sandbox.write("../part-1.tar.gz", &archive);
    sandbox.write(
        "tools/app/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.25)\nproject(app)\n",
    );
    sandbox.write(
        "tools/app/build-debug/CMakeCache.txt",
        "CMAKE_TOOLCHAIN_FILE:FILEPATH=../../.kitpin/toolchain.cmake\n",
    );
    sandbox.ok(&format!(
        "kitpin add http://127.0.0.1:9/part-1.tar.gz --sha256 {} --header-only --mirror '{}'",
        sha256(&archive),
        sandbox.root.display()
    ));
    for command in ["env", "install"] {
        let path = stamp(&sandbox, command);
        let (quick, stamp) = (accesses(&sandbox, command), fs::read(&path).unwrap());
        assert!(
            !quick
                .iter()
                .any(|(path, _)| path.ends_with(b"/share/pkgconfig")),
            "{command}"
        );
        // No stamp answers `install --verbose`. Without its stamps, an install would also make them, which is other work.
        let full = if command == "install" {
            accesses(&sandbox, "install --verbose")
        } else {
            fs::remove_file(&path).unwrap();
            accesses(&sandbox, command)
        };
        fs::write(&path, &stamp).unwrap();

        // What a command looks at even with a stamp needs no place in it.
        let mut unnoted = Vec::new();
        for (path, questions) in full.difference(&quick) {
            let is_noted = |question: &u8| {
                let length = (path.len() as u32 + 1).to_le_bytes();
                memchr::memmem::find(&stamp, &[&length[..], &[*question], path].concat()).is_some()
            };
            let path = String::from_utf8_lossy(path);
            let is_for_stamps = path.contains("/stamps/") || sandbox.home.as_os_str() == &*path;
            if !questions.iter().any(is_noted) && !is_for_stamps {
                unnoted.push((path, questions));
            }
        }
        assert!(full.difference(&quick).count() > 20, "{command}");
        assert!(unnoted.is_empty(), "`{command}` has not noted {unnoted:?}");
    }
}
