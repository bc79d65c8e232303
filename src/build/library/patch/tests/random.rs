//! Tests random trees and changes, in the forms in which git and `diff` write them. `PATCH_CASES` sets their number.

use std::path::Path;

use fastrand::Rng;

use super::{Files, make_patch, with_git, with_kitpin};

const NAMES: [&str; 10] = [
    "x.c",
    "src/x.c",
    "src/src/x.c",
    "a/x.c",
    "b/y.h",
    "my file.txt",
    "dökü/é \"q\".md",
    "lib",
    "lib/z.c",
    "run.sh",
];

/// There are few different lines, so that a hunk often fits in more than one place.
fn random_line(random: &mut Rng, end: &str) -> Vec<u8> {
    let texts = [
        "a",
        "b",
        "c",
        "d",
        "",
        "-- a/x.c",
        "++ b/x.c",
        "@@ -1 +1 @@",
        "\\ x",
    ];
    format!("{}{end}", texts[random.usize(..texts.len())]).into_bytes()
}

fn random_file(random: &mut Rng) -> (char, Vec<u8>) {
    let end = if random.usize(..6) == 0 { "\r\n" } else { "\n" };
    match random.usize(..14) {
        0 => ('l', format!("target{}", random.u8(..3)).into_bytes()),
        1 => ('-', Vec::new()),
        2 => (
            '-',
            (0..600)
                .map(|index| if index == 0 { 0 } else { random.u8(..) })
                .collect(),
        ),
        kind => {
            let mut text =
                Vec::from_iter((0..random.usize(8..40)).flat_map(|_| random_line(random, end)));
            if kind == 3 {
                text.extend(b"no newline");
            }
            (if kind == 4 { 'x' } else { '-' }, text)
        }
    }
}

fn edit_lines(content: &mut Vec<u8>, random: &mut Rng) {
    let end = if content.ends_with(b"\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    let mut lines = Vec::from_iter(
        content
            .split_inclusive(|&byte| byte == b'\n')
            .map(<[u8]>::to_vec),
    );
    for _ in 0..random.usize(1..4) {
        let start = random.usize(..=lines.len());
        let removed = start..lines.len().min(start + random.usize(..2));
        lines.splice(
            removed,
            Vec::from_iter((0..random.usize(..3)).map(|_| random_line(random, end))),
        );
    }
    *content = lines.concat();
}

fn add(files: &mut Files, file: (char, Vec<u8>), random: &mut Rng) {
    let name = NAMES[random.usize(..NAMES.len())];
    files.retain(|other, _| {
        !Path::new(other).starts_with(name) && !Path::new(name).starts_with(other)
    });
    files.insert(name.into(), file);
}

fn changed(old: &Files, random: &mut Rng) -> Files {
    let mut new = old.clone();
    for (name, file) in old {
        let mut file = file.clone();
        if file.0 != 'l' && random.usize(..3) > 0 {
            edit_lines(&mut file.1, random);
        }
        if new.remove(name).is_none() {
            continue;
        }
        match random.usize(..9) {
            0 => {}
            1 => add(&mut new, file, random),
            2 if file.0 == '-' => _ = new.insert(name.clone(), ('x', file.1)),
            3 => {
                new.insert(name.clone(), file.clone());
                add(&mut new, file, random);
            }
            _ => _ = new.insert(name.clone(), file),
        }
    }
    add(&mut new, random_file(random), random);
    new
}

#[test]
fn random_patches_give_the_tree_that_git_gives_or_both_refuse() {
    // This lists each way to make a patch, with the flags that `git apply` needs for it.
    let makers = [
        ("git diff --binary -M -C $OLD $NEW", ""),
        ("git diff --binary -U1 --no-renames $OLD $NEW", ""),
        ("git diff --binary --no-prefix -M $OLD $NEW", "-p0"),
        (
            "git diff --binary -U0 --no-renames $OLD $NEW",
            "--unidiff-zero",
        ),
        (
            "git diff --stat -p $OLD $NEW && printf -- '-- \\n2.0\\n'",
            "",
        ),
        (
            "TZ=XXX+8 diff -ruN old new | grep -av '^Binary files'; true",
            "",
        ),
        (
            "git diff --binary $OLD $NEW -- . ':!src' && diff -ruN old/src new/src | grep -av '^Binary files'; true",
            "",
        ),
    ];
    let cases = std::env::var("PATCH_CASES").map_or(140, |text| text.parse().unwrap());
    let (mut applied, mut refused) = (0, 0);
    for seed in 0..cases {
        let random = &mut Rng::with_seed(seed);
        let (command, flags) = makers[seed as usize % makers.len()];
        let mut old = Files::new();
        for _ in 0..4 {
            add(&mut old, random_file(random), random);
        }
        let new = changed(&old, random);
        let mut patch = make_patch(&old, &new, command);
        // A hunk without context may move in kitpin where plain `git apply` refuses it, so such files stay as they are.
        let has_context = |content: &[u8]| !flags.contains("zero") && content.len() > 12;
        match random.usize(..6) {
            0 | 1 => {
                for (kind, content) in old.values_mut() {
                    if *kind != 'l' && has_context(content) {
                        edit_lines(content, random);
                    }
                }
            }
            2 if patch.matches("\n@@ -").count() > 1 => patch = patch.replace("\n@@ -", "\n\n@@ -"),
            _ => {}
        }
        let (ours, gits) = (with_kitpin(&old, &patch), with_git(&old, &patch, flags));
        // git trips over a renamed file whose name goes to a folder. The tree that the patch was made from is right.
        if gits.is_none() && patch.contains("rename from lib\n") && ours.as_ref() == Ok(&new) {
            continue;
        }
        assert_eq!(
            ours.as_ref().ok(),
            gits.as_ref(),
            "seed {seed}: {:?}\n{patch}",
            ours.as_ref().err()
        );
        *(if gits.is_some() {
            &mut applied
        } else {
            &mut refused
        }) += 1;
    }
    assert!(
        applied > cases / 3 && refused > cases / 10,
        "{applied} applied, {refused} refused"
    );
}
