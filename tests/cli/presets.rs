//! What kitpin keeps in `CMakeUserPresets.json`.

use crate::support::Sandbox;

fn with_demo() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.tool("demo", "1");
    sandbox
}

/// The names in a list, which all three lists must share.
pub fn preset_names(sandbox: &Sandbox) -> String {
    let file: serde_json::Value =
        serde_json::from_str(&sandbox.read("CMakeUserPresets.json")).unwrap();
    let names = |list: &str| {
        let presets = file[list].as_array().unwrap().iter();
        Vec::from_iter(presets.map(|preset| preset["name"].as_str().unwrap())).join(" ")
    };
    assert_eq!(names("buildPresets"), names("configurePresets"));
    assert_eq!(names("testPresets"), names("configurePresets"));
    names("configurePresets")
}

#[test]
fn a_name_with_a_build_type_gives_way_to_the_user_and_to_a_kit() {
    let sandbox = with_demo();
    sandbox.ok("kitpin install demo --yes");
    assert_eq!(preset_names(&sandbox), "kitpin kitpin-debug kitpin-release");

    let theirs = r#"{"version": 3, "configurePresets": [{"name": "kitpin-release"}]}"#;
    sandbox.write("CMakePresets.json", theirs);
    sandbox.ok("kitpin install demo --kit debug && kitpin install");
    assert_eq!(
        preset_names(&sandbox),
        "kitpin kitpin-debug kitpin-debug-debug kitpin-debug-release kitpin.debug"
    );
    let file = sandbox.read("CMakeUserPresets.json");
    sandbox.ok("kitpin install --kit debug && kitpin install");
    assert_eq!(sandbox.read("CMakeUserPresets.json"), file);
}

#[test]
fn in_a_git_repository_kitpin_says_to_ignore_the_file() {
    const WORDS: &str = "add `CMakeUserPresets.json` to `.gitignore`";
    let sandbox = with_demo();
    let again = "rm -f CMakeUserPresets.json && kitpin install demo --yes";
    sandbox.ok(again).omits(WORDS);
    sandbox.write("../.git/HEAD", "");
    sandbox.ok(again).says(WORDS);
    sandbox.ok("kitpin install").omits(WORDS);
    sandbox.write("../.gitignore", "CMakeUserPresets.json\r\n");
    sandbox.ok(again).omits(WORDS);
}

fn edit_presets(sandbox: &Sandbox, edit: impl FnOnce(&mut Vec<serde_json::Value>)) -> String {
    let mut file: serde_json::Value =
        serde_json::from_str(&sandbox.read("CMakeUserPresets.json")).unwrap();
    edit(file["configurePresets"].as_array_mut().unwrap());
    let text = format!("{file:#}\n");
    sandbox.write("CMakeUserPresets.json", &text);
    text
}

#[test]
fn a_preset_that_the_user_has_copied_or_edited_stays() {
    let sandbox = with_demo();
    sandbox.ok("kitpin install demo --yes");
    let text = edit_presets(&sandbox, |presets| {
        for name in ["mine", "kitpin-asan"] {
            let mut copy = presets[1].clone();
            copy["name"] = name.into();
            presets.push(copy);
        }
        presets[0]["cacheVariables"]["WITH_TESTS"] = "ON".into();
        presets[2]["binaryDir"] = "/scratch/build".into();
    });
    sandbox.ok(
        "kitpin install && kitpin kit add more && kitpin kit remove more && kitpin status --check",
    );
    assert_eq!(sandbox.read("CMakeUserPresets.json"), text);
}

#[test]
fn a_preset_from_which_the_users_inherits_is_not_taken_away() {
    let sandbox = with_demo();
    sandbox.ok("kitpin install demo --yes && cp kitpin.toml ../before && kitpin kit add more");
    edit_presets(&sandbox, |presets| {
        presets.push(serde_json::json!({ "name": "mine", "inherits": ["kitpin-more-debug"] }));
    });
    sandbox
        .refused("kitpin kit remove more")
        .says("build on its presets: `mine`");

    // A change of branch takes the kit away without asking.
    sandbox.ok("cp ../before kitpin.toml && kitpin install");
    let file = sandbox.read("CMakeUserPresets.json");
    assert!(
        file.contains("\"name\": \"kitpin-more-debug\"") && !file.contains("kitpin-more-release")
    );
}
