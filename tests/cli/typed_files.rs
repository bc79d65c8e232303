//! Files as people really save them read like the clean file, or the message names the cause.

use crate::support::Sandbox;

const CLEAN: &str = "# é\n[packages]\nrocm = \"6.3\"\nprotobuf = \"31.1\"\n\n[settings]\ngpu-targets = [\"gfx90a\", \"gfx1100\"]\n";

fn as_saved(text: &str) -> [Vec<u8>; 4] {
    let crlf = text.replace('\n', "\r\n");
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{crlf}")
            .encode_utf16()
            .flat_map(order)
            .collect()
    };
    [
        format!("\u{feff}{text}").into_bytes(),
        crlf.clone().into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ]
}

fn lock_of(sandbox: &Sandbox, project: impl AsRef<[u8]>) -> String {
    sandbox.write("kitpin.toml", project);
    sandbox.ok("rm -f kitpin.lock && kitpin lock");
    sandbox.read("kitpin.lock")
}

#[test]
fn a_project_file_means_the_same_however_it_is_saved_or_spelt() {
    let sandbox = Sandbox::new();
    let clean = lock_of(&sandbox, CLEAN);
    let spelt = [
        CLEAN.replace("\"6.3\"", "\"v6.3\"").replace("rocm", "ROCm"),
        CLEAN.replace("[\"gfx90a\", \"gfx1100\"]", "\"GFX1100; gfx90a\""),
        CLEAN.replace("\"gfx1100\"", "\"Radeon RX 7900 XTX\""),
        CLEAN.to_owned() + "msvc-runtime = \"Dynamic\"\n",
    ];
    for variant in as_saved(CLEAN)
        .into_iter()
        .chain(spelt.map(String::into_bytes))
    {
        assert_eq!(
            lock_of(&sandbox, &variant),
            clean,
            "{}",
            String::from_utf8_lossy(&variant)
        );
    }
    for variant in as_saved(&clean) {
        sandbox.write("kitpin.lock", variant);
        sandbox.ok("kitpin install --locked --dry-run");
    }
}

#[test]
fn a_manifest_means_the_same_however_it_is_saved() {
    let sandbox = Sandbox::new();
    sandbox.tool("demo", "1.2.0");
    let manifest = sandbox.read("../manifests/demo/1.2.0.toml")
        + "[[layout]]\n[[layout.file]]\npath = \"a\"\ntext = '''\none\ntwo\n'''\n";
    sandbox.write("../manifests/demo/1.2.0.toml", &manifest);
    let clean = lock_of(&sandbox, "[packages]\ndemo = 1\n");
    let digest = manifest.split('"').find(|word| word.len() == 64).unwrap();
    let shouted = manifest
        .replace(digest, &digest.to_uppercase())
        .replace("\"demo\"", "\"Demo\"")
        .replace("\"1.2.0\"", "\"v1.2.0\"");
    for variant in as_saved(&manifest)
        .into_iter()
        .chain([shouted.into_bytes()])
    {
        sandbox.write("../manifests/demo/1.2.0.toml", variant);
        assert_eq!(lock_of(&sandbox, "[packages]\ndemo = 1\n"), clean);
    }
}

#[test]
fn the_configuration_is_read_however_it_is_saved_and_its_errors_quote_no_secret() {
    let mut sandbox = Sandbox::new();
    sandbox.tool("demo", "1.2.0");
    sandbox.env.remove("KITPIN_MIRROR");
    for variant in as_saved("mirror = \"../mirror\"\n") {
        sandbox.ok("rm -rf ../home");
        sandbox.write("../home/config.toml", variant);
        sandbox.ok("kitpin install demo --yes");
    }
    for broken in [
        "[tokens]\n\"a.example\" = \"hunter2\n",
        "\ntokens = \"hunter2\"\n",
        "\nmirror = \"ftp://u:hunter2@a.example\"\n",
    ] {
        sandbox.write("../home/config.toml", broken);
        sandbox
            .refused("kitpin install")
            .says("config.toml:2:")
            .omits("hunter2");
    }
}

#[test]
fn what_cannot_be_read_names_its_cause() {
    let sandbox = Sandbox::new();
    let no_mark: Vec<u8> = CLEAN.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (text, cause) in [
        (
            &b"[packages]\nprotobuf = 31.1\n"[..],
            "put it in quotes, as in \"31.1\"",
        ),
        (b"[packages]\nrocm = 6.3.3\n", "versions need quotes"),
        (b"manifests = \"C:\\Users\\me\"\n", "backslash"),
        (b"manifests = \"C:\\tools\\new\"\n", "backslash"),
        (b"# caf\xe9\n", "encoding other than UTF-8"),
        (
            "[packages]\nrocm\u{a0}= \"6.3\"\n".as_bytes(),
            "no-break space",
        ),
        (b"[packages]\rrocm = \"6.3\"\r", "carriage return"),
        (b"```toml\n[packages]\n```\n", "Markdown fence"),
        (b"schema = \"one\"\n", "number is in quotes"),
        (&no_mark, "encoding other than UTF-8"),
        (
            "[packages]\nrocm = “6.3”\n".as_bytes(),
            "typographic quotes",
        ),
        (&vec![b'#'; 9 << 20], "limit of 8 MiB"),
    ] {
        sandbox.write("kitpin.toml", text);
        sandbox.refused("kitpin lock").says(cause);
    }
    let lock = lock_of(&sandbox, CLEAN);
    sandbox.write(
        "kitpin.lock",
        lock.replace(
            "[kits.default.packages]",
            "<<<<<<< HEAD\n=======\n>>>>>>> theirs\n[kits.default.packages]",
        ),
    );
    sandbox
        .refused("kitpin install --yes")
        .says("merge-conflict markers")
        .says("kitpin lock");
}
