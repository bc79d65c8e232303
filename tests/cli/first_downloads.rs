//! An archive without a digest is locked as what its own address serves now.

use std::sync::{Arc, Mutex};

use crate::support::archive::Tar;
use crate::support::server::{Response, Server};
use crate::support::vendor::Vendor;
use crate::support::{Sandbox, noise, sha256};

fn sources(text: impl AsRef<[u8]>) -> Vec<u8> {
    Tar::new().file("a.h", text).done()
}

#[test]
fn a_mirrors_file_of_the_same_name_proves_nothing() {
    let mut sandbox = Sandbox::new();
    let vendor = Vendor::of(&mut sandbox);
    for name in ["one", "two"] {
        vendor.publish(&format!("example.org/{name}/v1.0.tar"), sources(name));
    }
    sandbox.write("../mirror/v1.0.tar", sources("two"));
    let add = "kitpin add --no-install one=https://example.org/one/v1.0.tar two=https://example.org/two/v1.0.tar";
    sandbox
        .refused(&format!("{add} --mirror ../mirror"))
        .says("not asked, because a mirror is set")
        .says("give the library its `sha256`");
    assert_eq!(vendor.asked().len(), 0);
    sandbox
        .ok(&format!("{add} && cat kitpin.lock"))
        .says(&sha256(sources("one")))
        .says(&sha256(sources("two")));

    let manifest = sandbox.manifest(
        "demo",
        "1",
        "[[artifact]]\nurl = 'https://example.org/one/v1.0.tar'",
    );
    sandbox.ok("kitpin manifest pin ../manifests --mirror ../mirror");
    assert!(sandbox.read(manifest).contains(&sha256(sources("one"))));
}

#[test]
fn a_new_project_locks_what_the_address_serves_now() {
    let mut sandbox = Sandbox::new();
    let vendor = Vendor::of(&mut sandbox);
    let add = "kitpin add --no-install part=https://example.org/master.tar";
    for text in ["old", "new"] {
        vendor.publish("example.org/master.tar", sources(text));
        sandbox.enter(text);
        sandbox
            .refused(&format!("{add} --offline"))
            .says("not asked");
        sandbox
            .ok(&format!("{add} && cat kitpin.lock"))
            .says(&sha256(sources(text)));
    }
    sandbox.enter("old");
    sandbox
        .ok("kitpin lock && cat kitpin.lock")
        .says(&sha256(sources("old")));
}

#[test]
fn a_cut_download_goes_on_only_if_the_server_still_has_the_same_file() {
    const CUT: usize = 50_000;
    let versions = [1, 2].map(|seed| sources(noise(seed, 100_000)));
    for (has_tags, next) in [(true, 0), (true, 1), (false, 1)] {
        let mut sandbox = Sandbox::new();
        sandbox.env.remove("KITPIN_MIRROR");
        let served = Arc::new(Mutex::new(None::<Vec<u8>>));
        let (later, first) = (served.clone(), versions[0].clone());
        let server = Server::new(move |request| {
            let later = later.lock().unwrap().clone();
            let bytes = later.as_ref().unwrap_or(&first);
            let mut response = Response::file(request, bytes);
            if has_tags {
                response = response.header("ETag", format!("\"{}\"", sha256(bytes)));
            }
            match (later.is_some(), request.number) {
                (true, _) => response,
                (false, 0) => response.cut(CUT),
                (false, _) => Response::status(404),
            }
        });
        let add = format!("kitpin add --no-install {}/part-1.tar", server.url);
        sandbox.refused(&add);
        *served.lock().unwrap() = Some(versions[next].clone());
        sandbox
            .ok(&format!("{add} && cat kitpin.lock"))
            .says(&sha256(&versions[next]));
        assert_eq!(server.sent() == versions[0].len(), next == 0);
    }
}
