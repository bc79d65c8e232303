//! Secrets are neither printed nor stored, wherever in an address they stand.

use crate::support::archive::Tar;
use crate::support::server::{Response, Server};
use crate::support::{CHECKOUT, Sandbox, sha256};

#[test]
fn no_message_shows_a_mirrors_token() {
    let sandbox = Sandbox::new();
    sandbox.tool("demo", "1");
    for mirror in [
        "http://127.0.0.1:9/t/hunter2",
        "http://127.0.0.1:9/conda/t/hunter2/kit",
        "https://hunter2/x+y@127.0.0.1:9",
        "127.0.0.1:9/m?sig=hunter2",
        "127.0.0.1:9/t/hunter2",
        "http://127.0.0.1:9/hunter2",
        "http://127.0.0.1:9/files/hunter2/kit/",
        "127.0.0.1:9/hunter2",
    ] {
        sandbox
            .refused(&format!(
                "kitpin install demo --yes --verbose --offline --mirror '{mirror}'"
            ))
            .omits("hunter2");
        sandbox
            .sh(&format!(
                "KITPIN_MIRROR='{mirror}' KITPIN_BUILD_CACHE='{mirror}' kitpin doctor"
            ))
            .omits("hunter2");
    }
    sandbox
        .refused("kitpin install demo --yes --offline --mirror http://127.0.0.1:9/hunter2")
        .says("http://127.0.0.1:9/***/");
}

#[test]
fn no_message_shows_the_token_of_a_rewrite_or_a_registry() {
    let mut sandbox = Sandbox::new();
    sandbox.env.remove("KITPIN_MIRROR");
    let server = Server::new(|_| Response::status(404));
    let place = format!("{}/files/hunter2", server.url);
    sandbox.write(
        "../site.toml",
        format!("[registries]\nconda = '{place}'\ndebian = '{place}'\n[rewrite]\n'https://' = '{place}/'\n"),
    );
    for source in [
        "url = 'https://example.org/a.tar'",
        "conda = 'own/noarch/a.conda'",
        "debian = 'pool/a.deb'",
    ] {
        sandbox.manifest(
            "demo",
            "1",
            &format!("[[artifact]]\n{source}\nsha256 = '{}'", sha256("")),
        );
        sandbox
            .refused("kitpin install demo --yes --verbose")
            .says(&format!("{}/***/", server.url))
            .omits("hunter2");
        sandbox
            .ok("kitpin install demo --dry-run --json")
            .omits("hunter2");
        sandbox
            .fails("kitpin manifest check --sources --json")
            .omits("hunter2");
    }
    sandbox
        .refused("kitpin add example/codec@v1")
        .says("HTTP 404")
        .omits("hunter2");
    sandbox.write("../site.toml", "[tokens]\n'example.org' = 123456\n");
    sandbox
        .refused("kitpin list")
        .says("put it in quotes")
        .omits("123456");
}

#[test]
fn a_token_in_an_artifacts_address_is_refused_and_not_shown() {
    let sandbox = Sandbox::new();
    for end in [
        "a.tar?private_token=hunter2",
        "a.tar?raw=1&X-Amz-Signature=hunter2",
        "a.tar?access_key=hunter2",
        "a.tar?jwt=hunter2",
        "a.tar?key=hunter2",
        "a.tar?hunter2",
        "t/hunter2/a.tar",
    ] {
        let url = format!("http://127.0.0.1:9/{end}");
        sandbox.manifest(
            "demo",
            "1",
            &format!("[[artifact]]\nurl = '{url}'\nsha256 = '{}'", sha256("")),
        );
        for package in ["demo", &url] {
            sandbox
                .refused(&format!("kitpin add '{package}'"))
                .says("would end up in the lock")
                .omits("hunter2");
        }
        sandbox.write(
            "kitpin.toml",
            format!("[packages]\na = {{ url = '{url}' }}\n"),
        );
        sandbox
            .refused("kitpin lock")
            .says("kitpin.toml:2:")
            .omits("hunter2");
        sandbox.fails("kitpin doctor --json").omits("hunter2");
        sandbox
            .fails("kitpin manifest check --json")
            .omits("hunter2");
        sandbox.ok("rm kitpin.toml");
    }
}

#[test]
fn a_refusal_for_another_reason_shows_no_secret_either() {
    let sandbox = Sandbox::new();
    for line in [
        "a = { url = 'https://me:hunter2@example.org/a.tar' ",
        "a = 'https://example.org/a.tar?key=hunter2'",
        "a = { github = 'https://me:hunter2@github.com/example/a' }",
        "a = { github = 'example/a', token = 'hunter2' }",
        "[settings]\nbuild-cache = 'https://example.org/hunter2'",
    ] {
        sandbox.write("kitpin.toml", format!("[packages]\n{line}\n"));
        sandbox.refused("kitpin lock").omits("hunter2");
    }
    for arguments in [
        "add 'https://me:hunter2@example.org/v1.tar'",
        "add 'me:hunter2@example.org/files/a.tar'",
        "remove 'https://example.org/a.tar?key=hunter2'",
        "doctor 'https://example.org/hunter2'",
    ] {
        sandbox
            .sh(&format!("kitpin {arguments}"))
            .says("error")
            .omits("hunter2");
    }
}

#[test]
fn a_rewrite_adds_the_token_that_the_lock_does_not_get() {
    let mut sandbox = Sandbox::new();
    sandbox.env.remove("KITPIN_MIRROR");
    let server = Server::new(|request| match &*request.path {
        "/t/hunter2/a.tar" | "/b.tar?key=hunter2" => {
            Response::whole(&Tar::new().file("a.h", "").done())
        }
        _ => Response::status(403),
    });
    let url = &server.url;
    for (file, end) in [("a.tar", "t/hunter2"), ("b.tar", "?key=hunter2")] {
        sandbox.write(
            "../site.toml",
            format!("[rewrite]\n'{url}/' = '{url}/{end}'\n"),
        );
        sandbox
            .ok(&format!(
                "kitpin add {url}/{file} --no-install --verbose && kitpin sbom && cat kitpin.*"
            ))
            .says(&format!("{url}/{file}"))
            .omits("hunter2");
    }
    sandbox.fails("grep -r hunter2 ../home");
}

#[test]
fn a_released_lock_with_a_secret_keeps_its_other_pins() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("cp -r '{CHECKOUT}/tests/formats/2-secret/.' .."));
    sandbox
        .refused("kitpin sbom")
        .says("kitpin.toml:")
        .omits("hunter2");
    let archive = sandbox.write("../mirror/private-1.tar", Tar::new().file("a.h", "").done());
    sandbox.ok(&format!(
        "sed -i 's,http.*hunter2,file://{},' kitpin.toml",
        archive.display()
    ));
    sandbox.refused("kitpin sbom").omits("hunter2");
    // The other library's address does not answer, so only its pin can serve.
    sandbox
        .ok("kitpin lock && cat kitpin.lock")
        .says("+ private 1")
        .omits("+ public")
        .omits("hunter2");
}

#[test]
fn an_address_of_another_scheme_is_refused_without_its_password() {
    let sandbox = Sandbox::new();
    let artifact = format!(
        "[[artifact]]\nurl = 'ftp://me:hunter2@127.0.0.1/a.tar'\nsha256 = '{}'",
        sha256("")
    );
    sandbox.manifest("demo", "1", &artifact);
    for package in ["demo", "ftp://me:hunter2@127.0.0.1/a.tar"] {
        let outcome = sandbox.sh(&format!("kitpin install {package} --yes"));
        outcome
            .says("is not an http, https or file address")
            .omits("hunter2");
    }
}
