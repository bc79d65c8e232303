//! `kitpin import`, on lists as cget and rbuild take them.

use crate::support::vendor::Vendor;
use crate::support::{Sandbox, sha256};

#[test]
fn a_list_becomes_lines_and_nothing_is_fetched() {
    let mut sandbox = Sandbox::new();
    let vendor = Vendor::of(&mut sandbox);
    let digest = sha256("codec");
    sandbox.write(
        "kitpin.toml",
        "# Ours.\n[packages]\nninja = \"1.13\" # stays\n",
    );
    let list = format!(
        "\u{feff}# A comment\r\n\r\n\
        example/Codec@v2.1 -H SHA256:{digest} -DTOOLS:BOOL=Off --define 'LIST=a b;c' # why\r\n\
        google/protobuf@v3.19.4 -X subdir\r\n\
        -f more/dev.txt\r\n\
        zip,https://example.org/v1.2.tar.gz --cmake subdir -DCMAKE_DIR=build/cmake --build\r\n"
    );
    sandbox.write("requirements.txt", list);
    sandbox.write(
        "more/dev.txt",
        "--file=../requirements.txt\nhttps://example.org/half-1.12.zip -X header\nexample/small -Xheader -DINCLUDE_DIR=src\n",
    );
    sandbox
        .ok("kitpin import requirements.txt")
        .says("Imported 5 packages")
        .omits("warning");
    let expected = format!(
        r#"# Ours.
[packages]
ninja = "1.13" # stays
codec = {{ github = "example/Codec", rev = "v2.1", options = {{ LIST = "a b;c", TOOLS = "Off" }}, sha256 = "{digest}" }}
protobuf = "3.19.4"
half = {{ url = "https://example.org/half-1.12.zip", header-only = true }}
small = {{ github = "example/small", dir = "src", header-only = true }}
zip = {{ url = "https://example.org/v1.2.tar.gz", dir = "build/cmake", needs = ["codec", "half", "small"] }}
"#
    );
    assert_eq!(sandbox.read("kitpin.toml"), expected);
    sandbox
        .ok("kitpin import requirements.txt")
        .says("Imported 0 packages The project had codec,");
    assert_eq!(sandbox.read("kitpin.toml"), expected);
    assert!(vendor.asked().is_empty() && !sandbox.project.join("kitpin.lock").exists());
}

#[test]
fn what_is_not_carried_over_is_listed_by_line() {
    let sandbox = Sandbox::new();
    let rows = [
        (
            "a/first@1 -H md5:6fc67d80",
            "in part: `-H md5:6fc67d80`: kitpin checks only SHA-256",
        ),
        (
            "a/second@1 -DCMAKE_BUILD_TYPE=Release",
            "kitpin sets `CMAKE_BUILD_TYPE` itself",
        ),
        (
            "protobuf@31.1 -DA=1",
            "in part: `protobuf` comes from kitpin's catalog",
        ),
        (
            "b/first@2",
            "not carried over: the project has another `first`",
        ),
        ("boost@1.72 -DA=1", "a recipe of cget's"),
        ("ROCm/rocm-recipes", "holds recipes"),
        ("google/protobuf@v2.6.1", "kitpin install protobuf@VERSION"),
        ("a/third -X autotools", "`-X autotools` builds it in a way"),
        ("a/fourth --test", "only for tests"),
        ("a/fifth -H sha256:12", "is no SHA-256"),
        ("a/sixth --frobnicate", "unexpected argument '--frobnicate'"),
        ("a/seventh -D 'A=1", "ends inside quotes"),
        ("../beside", "a path on this machine"),
        (
            "ftp://example.org/old-1.tar.gz",
            "not an http, https or file address",
        ),
        ("-f gone.txt", "there is no file `gone.txt`"),
    ];
    sandbox.write("list.txt", rows.map(|(line, _)| line).join("\n"));
    let outcome = sandbox.ok("kitpin import list.txt --json --quiet --kit old");
    let (warnings, json): (Vec<&str>, _) = (outcome.stderr.lines().collect(), outcome.json());
    assert_eq!(warnings.len(), rows.len(), "{outcome}");
    for (index, (line, reason)) in rows.iter().enumerate() {
        let start = format!("warning: list.txt:{}: `{line}` is ", index + 1);
        assert!(
            warnings[index].starts_with(&start) && warnings[index].contains(reason),
            "{}",
            warnings[index]
        );
        assert_eq!(json["left-out"][index]["line"], index + 1);
    }
    assert_eq!(
        json["added"],
        serde_json::json!(["first", "second", "protobuf"])
    );
    assert!(sandbox.read("kitpin.toml").contains("[kits.old]"));

    sandbox.write("pip.txt", "numpy==2.1\nrequests\n");
    sandbox
        .refused("kitpin import pip.txt")
        .says("pip.txt:2")
        .says("has nothing to import");
    sandbox
        .refused("kitpin import gone.txt")
        .says("there is no file");
}
