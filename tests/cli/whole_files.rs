//! What is read is whole, and an edit changes only what was asked.

use crate::support::Sandbox;
use crate::support::archive::{self, Tar};

#[test]
fn a_lock_that_is_cut_anywhere_installs_nothing() {
    let sandbox = Sandbox::new();
    let artifacts = ["a", "b"]
        .map(|name| sandbox.artifact(&format!("{name}.tar"), &Tar::new().file(name, name).done()));
    sandbox.manifest("demo", "1", &artifacts.concat());
    sandbox.write("kitpin.toml", "[packages]\ndemo = '1'\n");
    sandbox.ok("kitpin lock");
    let lock = sandbox.read("kitpin.lock");
    for (end, _) in lock.trim_end().match_indices('\n') {
        sandbox.write("kitpin.lock", &lock[..end]);
        sandbox
            .refused("kitpin install --locked --yes")
            .says("kitpin.lock");
    }
    let (without_last, _) = lock.rsplit_once("\n[[").unwrap();
    sandbox.write("kitpin.lock", without_last);
    sandbox
        .refused("kitpin install --yes")
        .says("is damaged")
        .says("restore it from version control");
    assert!(sandbox.stored("prefixes").is_empty());
}

/// The packages `aa`, `bb` and `cc` in one of the ways in which TOML can spell them.
fn spelled_project(random: &mut fastrand::Rng) -> String {
    let layout = random.usize(..4);
    let mut items = Vec::new();
    for name in ["aa", "bb", "cc"] {
        let key =
            [name.into(), name.to_uppercase(), format!("'{name}'")][random.usize(..3)].clone();
        let above = ["", "", "# a note\n"][random.usize(..3)];
        let value =
            [" = '1'", "=\"1\"", " = { version = '1' }", ".version = '1'"][random.usize(..4)];
        let behind = ["", " # behind"][random.usize(..2)];
        items.push(match layout {
            0 => format!("{above}{key}{value}{behind}\n"),
            1 => format!("{above}packages.{key}{value}{behind}\n"),
            2 => format!("{above}[packages.{key}]{behind}\nversion = '1'\n"),
            _ => format!("{above}{key}{value},{}", ["\n", " "][random.usize(..2)]),
        });
    }
    random.shuffle(&mut items);
    let text = match layout {
        0 => format!("[packages]\n{}", items.concat()),
        3 => format!("packages = {{\n{}}}\n", items.concat()),
        _ => items.concat(),
    };
    text.replace('\n', ["\n", "\r\n"][random.usize(..2)])
}

#[test]
fn an_edit_changes_only_what_was_asked_however_the_project_is_spelled() {
    let sandbox = Sandbox::new();
    for name in ["aa", "bb", "cc", "dd"] {
        sandbox.tool(name, "1");
    }
    sandbox.tool("aa", "2");
    let mut random = fastrand::Rng::with_seed(17);
    let mut texts = vec!["packages = {\n  # why\n  aa = '1', bb = '1',\n  cc = '1' }\n".to_owned()];
    texts.extend((0..60).map(|_| spelled_project(&mut random)));
    for text in texts {
        for (command, left) in [
            ("remove aa", "bb-1 cc-1"),
            ("install --yes aa@2 dd", "aa-2 bb-1 cc-1 dd-1"),
        ] {
            sandbox.write("kitpin.toml", &text);
            let outcome = sandbox.sh(&format!(
                "rm -f kitpin.lock && kitpin {command} && kitpin install --locked --dry-run"
            ));
            assert_eq!(outcome.code, 0, "{command} in\n{text}\n{outcome}");
            let lock: toml::Table = sandbox.read("kitpin.lock").parse().unwrap();
            let labels = lock["recipes"].as_table().unwrap().keys();
            let locked = Vec::from_iter(labels.map(|label| &label[..4]));
            assert_eq!(locked.join(" "), left, "{command} in\n{text}");
        }
    }
}

#[test]
fn a_lock_that_is_mounted_on_its_own_is_written_in_place() {
    let sandbox = Sandbox::new();
    sandbox.tool("aa", "1");
    sandbox.tool("bb", "1");
    sandbox.ok("kitpin install aa --yes && cp kitpin.lock ../outside &&
        unshare -rm sh -c 'mount --bind ../outside kitpin.lock && kitpin install bb --yes' && grep -q bb-1 ../outside");
    sandbox
        .refused("unshare -rm sh -c 'mount --bind -r ../outside kitpin.lock && kitpin remove bb'");
}

#[test]
fn a_mounted_project_file_keeps_its_text_when_its_disk_is_full() {
    let sandbox = Sandbox::new();
    sandbox.tool("aa", "1");
    sandbox.tool("bb", "1");
    // It fills its disk's only block, so that it cannot grow.
    let text = format!("{:#<4075}\n[packages]\naa = '1'\n", "");
    sandbox.write("kitpin.toml", &text);
    sandbox.write(
        "../script",
        "mkdir ../disk && mount -t tmpfs -o size=4k none ../disk && cp kitpin.toml ../disk &&
        mount --bind ../disk/kitpin.toml kitpin.toml && ! kitpin add bb && cat kitpin.toml",
    );
    assert_eq!(sandbox.ok("unshare -rm sh ../script").stdout, text);
}

#[test]
fn a_file_that_was_left_half_written_is_restored_unless_it_has_been_edited_since() {
    let sandbox = Sandbox::new();
    for name in ["aa", "bb", "cc"] {
        sandbox.tool(name, "1");
    }
    let [old, new, edited] = ["aa", "bb", "cc"].map(|name| format!("[packages]\n{name} = '1'\n"));
    for (found, right) in [
        ("", &old),
        ("[packages]\nba = '1'\n", &old),
        (&edited, &edited),
    ] {
        sandbox.write(".kitpin-old-kitpin.toml", &old);
        sandbox.write(".kitpin-next-kitpin.toml", &new);
        sandbox.write("kitpin.toml", found);
        sandbox.ok("kitpin install --yes && ! ls -A | grep kitpin-");
        assert_eq!(sandbox.read("kitpin.toml"), *right);
    }
}

#[test]
fn a_full_disk_is_named_with_a_figure() {
    let sandbox = Sandbox::new();
    sandbox.tool("aa", "1");
    let zeros = archive::zstd(&Tar::new().file("zeros", vec![0; 4 << 20]).done());
    sandbox.manifest("large", "1", &sandbox.artifact("large.tar.zst", &zeros));
    sandbox
        .refused("unshare -rm sh -c 'mount -t tmpfs -o size=32k none . && cd \"$PWD\" && kitpin install aa --yes || { ls -A; exit 1; }'")
        .says("the disk of the project")
        .says("its files need about")
        .omits("KITPIN_HOME")
        .omits("kitpin.toml");
    sandbox
        .refused("unshare -rm sh -c 'mount -t tmpfs -o size=1m none ../home && kitpin install large --yes'")
        .says("/home`, where 10")
        .says("KiB were free before it");
}

#[test]
fn a_folder_in_the_way_of_a_file_is_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.tool("aa", "1");
    sandbox.write("kitpin.toml", "");
    sandbox.write(".kitpin/meson.ini/mine", "");
    sandbox.refused("kitpin install aa --yes").says("meson.ini");
}
