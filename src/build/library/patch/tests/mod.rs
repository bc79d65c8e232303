//! Tests patches against real `git apply`, and the cases in which the two differ on purpose.

#![cfg(unix)]

mod random;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::{Command, Output};

use super::apply_text;
use crate::model::Patch;

/// This gives each path's kind (`-`, `x`, or `l` for a link) and content.
type Files = BTreeMap<String, (char, Vec<u8>)>;

fn write(folder: &Path, files: &Files) {
    fs::create_dir_all(folder).unwrap();
    for (name, (kind, content)) in files {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        if *kind == 'l' {
            symlink(str::from_utf8(content).unwrap(), path).unwrap();
        } else {
            fs::write(&path, content).unwrap();
            let mode = if *kind == 'x' { 0o755 } else { 0o644 };
            fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
        }
    }
}

fn read(folder: &Path) -> Files {
    let mut files = Files::new();
    for item in walkdir::WalkDir::new(folder).into_iter().flatten() {
        let (path, found) = (item.path(), fs::symlink_metadata(item.path()).unwrap());
        let file = if found.is_symlink() {
            ('l', fs::read_link(path).unwrap().to_str().unwrap().into())
        } else if found.is_file() {
            let is_executable = found.permissions().mode() & 0o100 != 0;
            (
                if is_executable { 'x' } else { '-' },
                fs::read(path).unwrap(),
            )
        } else {
            continue;
        };
        files.insert(
            path.strip_prefix(folder).unwrap().to_str().unwrap().into(),
            file,
        );
    }
    files
}

fn shell(folder: &Path, line: &str) -> Output {
    let mut command = Command::new("sh");
    command.args(["-c", line]).current_dir(folder).env_clear();
    command.env("PATH", std::env::var_os("PATH").unwrap());
    command
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .env("GIT_CEILING_DIRECTORIES", folder);
    command.output().unwrap()
}

fn with_kitpin(files: &Files, patch: &str) -> Result<Files, String> {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), files);
    let outcome = apply_text(&Patch::locked_text(patch), folder.path());
    outcome
        .map(|()| read(folder.path()))
        .map_err(|error| error.to_string())
}

fn with_git(files: &Files, patch: &str, flags: &str) -> Option<Files> {
    let folder = tempfile::tempdir().unwrap();
    write(&folder.path().join("sources"), files);
    fs::write(folder.path().join("patch"), patch).unwrap();
    let output = shell(
        folder.path(),
        &format!("cd sources && git apply {flags} ../patch"),
    );
    assert_ne!(output.status.code(), Some(127), "these tests need git");
    output
        .status
        .success()
        .then(|| read(&folder.path().join("sources")))
}

fn files(texts: &[(&str, &str)]) -> Files {
    let file = |(name, text): &(&str, &str)| (name.to_string(), ('-', text.as_bytes().to_vec()));
    texts.iter().map(file).collect()
}

/// `command` runs in a folder that has the two trees as `old` and `new`. `$OLD` and `$NEW` are their ids in git.
fn make_patch(old: &Files, new: &Files, command: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    write(&folder.path().join("old"), old);
    write(&folder.path().join("new"), new);
    let script = format!(
        "git init -q --template= . && tree() {{ rm -f .git/index; git --work-tree=$1 add -A && git write-tree; }} && \
         OLD=$(tree old) && NEW=$(tree new) && {command}"
    );
    let output = shell(folder.path(), &script);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

const HUNK: &str = "@@ -1,2 +1,2 @@\n-1\n+one\n 2\n";

#[test]
fn a_patch_without_prefixes_changes_the_file_that_it_names() {
    let twins = files(&[("x", "1\n2\n"), ("src/x", "1\n2\n")]);
    let patch = format!("diff --git src/x src/x\n--- src/x\n+++ src/x\n{HUNK}");
    assert_eq!(
        with_kitpin(&twins, &patch),
        Ok(files(&[("x", "1\n2\n"), ("src/x", "one\n2\n")]))
    );

    let plain =
        format!("--- src/x.orig\n+++ src/x\n{HUNK}--- /dev/null\n+++ new/y\n@@ -0,0 +1 @@\n+y\n");
    assert!(
        with_kitpin(&twins, &plain)
            .unwrap_err()
            .contains("fits both `src/x` and `x`")
    );
    assert_eq!(
        with_kitpin(&files(&[("x", "other\n"), ("src/x", "1\n2\n")]), &plain),
        Ok(files(&[
            ("x", "other\n"),
            ("src/x", "one\n2\n"),
            ("new/y", "y\n")
        ]))
    );
}

#[test]
fn a_diff_of_two_folders_puts_a_new_file_beside_the_changed_ones() {
    let (old, new) = (
        files(&[("x", "1\n2\n"), ("gone", "g\n")]),
        files(&[("x", "one\n2\n"), ("y", "y\n")]),
    );
    let patch = make_patch(&old, &new, "git diff --no-index --no-prefix old new; true");
    assert_eq!(with_git(&old, &patch, "").as_ref(), Some(&new));
    assert_eq!(with_kitpin(&old, &patch), Ok(new));
}

#[test]
fn headers_of_other_programs_are_read_as_git_reads_them() {
    let old = files(&[("x", "1\n2\n"), ("y", "1\n2\n")]);
    for header in [
        "--- x\n+++ x.new\n",
        "Index: x\n=====\n--- x\t(revision 4)\n+++ x\t(working copy)\n",
        "--- lib-1.0/x.orig\n+++ lib-1.0/x\n",
        "diff --git a/x a/x\n--- a/x\n+++ a/x\n",
        "--- ./x\n+++ ./x\n",
        "--- a/x   2024-01-02 10:00:00.000000000 +0100\n+++ b/x   2024-01-02 10:00:01.000000000 +0100\n",
        "Only in b: build\ndiff --git i/x w/x\n--- i/x\n+++ w/x\n",
        "diff --git a/x b/y\nrename from x\nrename to y\ndiff --git a/y b/x\nrename from y\nrename to x\n--- a/y\n+++ b/x\n",
    ] {
        let patch = format!("{header}{HUNK}");
        let expected = files(&[("x", "one\n2\n"), ("y", "1\n2\n")]);
        assert_eq!(
            with_git(&old, &patch, "").as_ref(),
            Some(&expected),
            "{patch}"
        );
        assert_eq!(with_kitpin(&old, &patch), Ok(expected), "{patch}");
    }
}

#[test]
fn a_plain_diff_after_a_change_of_mode_is_not_taken_for_a_part_of_it() {
    let old = files(&[("x", "1\n2\n"), ("run", "1\n2\n")]);
    let patch = format!(
        "diff --git a/run b/run\nold mode 100644\nnew mode 100755\n--- a/x\n+++ b/x\n{HUNK}"
    );
    let mut expected = files(&[("x", "one\n2\n")]);
    expected.insert("run".into(), ('x', b"1\n2\n".to_vec()));
    assert_eq!(with_kitpin(&old, &patch), Ok(expected));
}

#[test]
fn line_ends_are_those_of_the_file_unless_the_patch_changes_them() {
    let header = "--- a/x\n+++ b/x\n";
    for (old, hunk, new) in [
        ("1\r\n2\r\n3\n", HUNK, "one\r\n2\r\n3\n"),
        (
            "1\r\n2\r\n",
            "@@ -1,2 +1,2 @@\n-1\r\n+one\r\n 2\r\n",
            "one\r\n2\r\n",
        ),
        ("1\r\n2\n", "@@ -1,2 +1,2 @@\n-1\r\n+1\n 2\n", "1\n2\n"),
        ("", "@@ -0,0 +1 @@\n+1\r\n", "1\r\n"),
    ] {
        let patch = format!("{header}{hunk}");
        assert_eq!(
            with_kitpin(&files(&[("x", old)]), &patch),
            Ok(files(&[("x", new)]))
        );
    }
    let plain = format!("{header}{HUNK}");
    for saved in [
        plain.replace('\n', "\r\n"),
        format!("{header}@@ -1,2 +1,2 @@\n-1\r\n+one\r\n 2\r\n"),
    ] {
        assert_eq!(Patch::locked_text(&saved), plain);
    }
}

#[test]
fn a_hunk_without_context_goes_to_its_line() {
    let patch = "--- a/x\n+++ b/x\n@@ -1,0 +2 @@\n+new\n@@ -2 +3 @@\n-2\n+two\n";
    let patched = with_kitpin(&files(&[("x", "1\n2\n3\n")]), patch);
    assert_eq!(patched, Ok(files(&[("x", "1\nnew\ntwo\n3\n")])));
}

#[test]
fn a_patch_that_cannot_be_applied_whole_is_refused_with_the_reason() {
    let mut old = files(&[("x", "1\n2\n"), ("src/y", "1\n2\n")]);
    old.insert("link".into(), ('l', b"src".to_vec()));
    let good = format!("--- a/x\n+++ b/x\n{HUNK}");
    let link_to = |target: &str| {
        format!(
            "diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+{target}\n\\ No newline at end of file\n"
        )
    };
    for (patch, reason) in [
        (
            good.trim_end().to_owned(),
            "line 6 is the last one and has no newline",
        ),
        (
            format!("{good}\n@@ -9 +9 @@\n-a\n+b\n"),
            "line 8 starts a hunk that follows neither",
        ),
        (
            format!("{good}+one more\n"),
            "does not have the number of lines",
        ),
        (good.replace("-1,2 +1,2", "-1,3 +1,3"), "ends after line 6"),
        (
            format!("{good}Binary files a/i.png and b/i.png differ\n"),
            "git diff --binary",
        ),
        (
            format!("{good}*** a/y\n--- b/y\n***************\n"),
            "a context diff",
        ),
        (
            good.replace("-1\n", "-0\n"),
            "in `x`: the hunk at line 3 of the patch does not match",
        ),
        (good.replace("/x", "/../x"), "leads outside the sources"),
        (
            good.replace("/x", "/.git/x"),
            "names no file that a patch may change",
        ),
        (
            good.replace("/x", "/link/y"),
            "behind the symbolic link `link`",
        ),
        (
            good.replace("/x", "/gone"),
            "the sources have no file `gone`",
        ),
        (
            format!("diff --git a/src/y b/src/y\n{good}"),
            "names both `src/y` and `a/x`",
        ),
        (link_to("../outside"), "leads outside the sources"),
        (link_to("link/../.."), "leads outside the sources"),
        (link_to("/outside"), "leads outside the sources"),
        (
            "diff --git a/x b/x\nnew file mode 100644\n".into(),
            "which is there already",
        ),
        (
            "diff --git a/x b/x\ndeleted file mode 100644\n".into(),
            "has more in it",
        ),
        (
            "diff --git a/s b/s\nindex 1..2 160000\n".into(),
            "a submodule",
        ),
        (
            format!("{good}From 1\ndiff --git a/x b/z\nrename from x\nrename to z\n"),
            "after it has changed that file",
        ),
        ("<html>\n".into(), "not a unified diff"),
    ] {
        let error = with_kitpin(&old, &patch).expect_err(&patch);
        assert!(error.contains(reason), "{patch}\n{error}");
    }
}

#[test]
fn fuzz_patches() {
    let old = files(&[("x", "1\n2\n"), ("src/y", "1\n2\n"), ("data", "\0 one")]);
    let new = files(&[("é", "1\n2\n"), ("src/y", "1\n3"), ("data", "\0 two")]);
    let seeds = ["git diff --binary -M $OLD $NEW", "diff -ruN old new; true"]
        .map(|command| make_patch(&old, &new, command));
    assert_eq!(with_kitpin(&old, &seeds[0]), Ok(new));
    crate::mutate::texts(&[&seeds[0], &seeds[1]], |text| _ = with_kitpin(&old, text));
}
