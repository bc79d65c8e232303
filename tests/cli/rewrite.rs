//! `[rewrite]` in `config.toml`.

use crate::support::archive::Tar;
use crate::support::server::{Response, Server};
use crate::support::{Sandbox, sha256};

const ADDRESS: &str = "http://127.0.0.1:9/vendor/demo.tar";

/// With a manifest whose address does not answer, and that archive's bytes.
fn without_mirror() -> (Sandbox, Vec<u8>) {
    let mut sandbox = Sandbox::new();
    sandbox.env.remove("KITPIN_MIRROR");
    let bytes = Tar::new().file("a", "a").done();
    let artifact = format!(
        "[[artifact]]\nurl = \"{ADDRESS}\"\nsha256 = \"{}\"",
        sha256(&bytes)
    );
    sandbox.manifest("demo", "1", &artifact);
    (sandbox, bytes)
}

#[test]
fn the_proxy_gets_its_own_credentials_and_stays_out_of_the_lock() {
    let (sandbox, bytes) = without_mirror();
    let proxy = Server::new(move |request| Response::file(request, &bytes));
    sandbox.write(
        "../home/config.toml",
        format!(
            "[rewrite]\n\"http://\" = \"{0}/all/\"\n\"http://127.0.0.1:9/vendor\" = \"{0}/own\"\n\
            [tokens]\n\"127.0.0.1:9\" = \"vendors\"\n\"127.0.0.1:{1}\" = \"proxys\"\n",
            proxy.url, proxy.port
        ),
    );
    let report = sandbox.ok("kitpin install demo --yes --json").json();
    let [request] = &proxy.requests()[..] else {
        panic!("{:?}", proxy.requests());
    };
    assert_eq!(request.path, "/own/demo.tar");
    assert_eq!(request.header("authorization"), Some("Bearer proxys"));
    assert_eq!(report["artifacts"][0]["url"], ADDRESS);
    let lock = sandbox.read("kitpin.lock");
    assert!(lock.contains(ADDRESS) && !lock.contains("/own"), "{lock}");
}

#[test]
fn a_folder_can_take_an_addresss_place_offline() {
    let (sandbox, bytes) = without_mirror();
    sandbox.write("../home/archives/vendor/demo.tar", bytes);
    sandbox.write(
        "../home/config.toml",
        "[rewrite]\n\"http://127.0.0.1:9\" = \"archives\"\n",
    );
    sandbox.ok("kitpin install demo --yes --offline");
    assert!(sandbox.prefix("demo").join("a").exists());
}

#[test]
fn a_rule_that_cannot_be_used_is_pointed_at_without_its_secret() {
    let (sandbox, _) = without_mirror();
    for (rule, words) in [
        (
            "\"vendor.test/\" = \"archives\"",
            "start it with `https://`",
        ),
        ("\"https://\" = \"me:hunter2@proxy.test\"", "no scheme"),
    ] {
        sandbox.write("../home/config.toml", format!("[rewrite]\n{rule}\n"));
        sandbox
            .refused("kitpin install demo --yes")
            .says("config.toml:2:")
            .says(words)
            .omits("hunter2");
    }
}
