//! A real S3 server as the build cache and as the mirror. `tests/cli/bucket.rs` has the answers that only AWS gives.

use std::fs;
use std::process::Stdio;
use std::sync::{Barrier, mpsc};

use crate::relay::{Fate, Relay};
use crate::s3_server::{KEY_ID, S3Server, SECRET_KEY};
use crate::support::archive::Tar;
use crate::support::{Sandbox, noise};

/// An entry of this size goes up in two parts.
const LARGE: usize = 9 << 20;
const PUSH: &str = "kitpin install --push --verbose";

/// The library has only headers, so stand-ins do for its tools. Its size does not shrink in the cache.
fn with_library(size: usize) -> (Sandbox, S3Server) {
    let mut sandbox = Sandbox::new();
    let server = S3Server::start(&mut sandbox);
    sandbox.tool("cmake", "99");
    sandbox.tool("ninja", "99");
    let archive = Tar::new().file("part.h", noise(1, size)).done();
    let archive = sandbox.write("../mirror/part-1.tar", archive);
    sandbox.ok(&format!("kitpin add file://{}", archive.display()));
    sandbox.set("KITPIN_BUILD_CACHE", "s3://team/builds");
    (sandbox, server)
}

/// A new store, which cannot get the sources, installs the library.
#[track_caller]
fn is_served(sandbox: &mut Sandbox, size: usize) {
    fs::remove_file(sandbox.root.join("mirror/part-1.tar")).unwrap();
    sandbox.home = sandbox.root.join("colleague");
    sandbox.ok("kitpin install --locked --yes").omits("warning");
    let header = fs::read(sandbox.prefix("part").join("include/part.h")).unwrap();
    assert!(header == noise(1, size));
}

#[test]
fn a_pushed_build_serves_a_colleague_whose_keys_are_in_a_profile() {
    let (mut sandbox, server) = with_library(100);
    let cache = "s3://team/büilds/a b+c=d";
    sandbox.set("KITPIN_BUILD_CACHE", cache);
    sandbox.ok(PUSH).says("Pushed 1 build").omits("hunter2");
    sandbox.ok(PUSH).says("the cache had part");
    let objects = server.objects();
    assert!(objects.len() == 1 && objects[0].starts_with("büilds/a b+c=d/part-"));

    sandbox
        .env
        .retain(|name, _| !name.starts_with("AWS_") && name != "KITPIN_BUILD_CACHE");
    sandbox.set("AWS_PROFILE", "work");
    sandbox.write(
        "../colleague/config.toml",
        format!("build-cache = '{cache}'"),
    );
    sandbox.write(
        "../user/.aws/credentials",
        format!("\u{feff}[work]\r\naws_access_key_id={KEY_ID}\r\naws_secret_access_key = {SECRET_KEY} \r\n"),
    );
    sandbox.write(
        "../user/.aws/config",
        format!(
            "[profile work]\nregion = eu-west-1\nendpoint_url = http://127.0.0.1:{}",
            server.port
        ),
    );
    is_served(&mut sandbox, 100);
}

#[test]
fn a_bundle_fills_a_bucket_that_then_serves_as_the_mirror() {
    let (mut sandbox, server) = with_library(100);
    let bundle = "kitpin bundle s3://team/mirror --built";
    sandbox
        .ok(bundle)
        .says("kitpin install --locked --mirror s3://team/mirror");
    let objects = server.objects();
    let archive = server.folder.join(&objects[0]);
    let whole = fs::read(&archive).unwrap();
    sandbox.set("KITPIN_BUILD_CACHE", "s3://team/mirror");
    fs::write(&archive, vec![0; whole.len()]).unwrap();
    sandbox.ok(bundle);
    assert_eq!(fs::read(&archive).unwrap(), whole);

    sandbox.set("KITPIN_MIRROR", "s3://team/mirror");
    sandbox.home = sandbox.root.join("other");
    let install = "kitpin install --locked --yes";
    sandbox
        .refused(&format!(
            "KITPIN_BUILD_CACHE= {install} --mirror s3://team/empty"
        ))
        .says("no such file")
        .says("kitpin bundle");
    sandbox.ok(&format!("KITPIN_BUILD_CACHE= {install}"));
    is_served(&mut sandbox, 100);
}

#[test]
fn wrong_keys_and_a_missing_bucket_are_not_taken_for_a_missing_file() {
    let (mut sandbox, server) = with_library(1 << 20);
    let first_store = sandbox.home.clone();
    let cases = [
        (
            "AWS_SECRET_ACCESS_KEY=hunter2",
            "team",
            "refuses the signature",
        ),
        (
            "AWS_ACCESS_KEY_ID=STRANGER",
            "team",
            "does not know the access key ID",
        ),
        (
            "AWS_ACCESS_KEY_ID= AWS_SECRET_ACCESS_KEY=",
            "team",
            "without credentials",
        ),
        ("", "taem", "has no bucket `taem`"),
    ];
    for (number, (keys, bucket, words)) in cases.into_iter().enumerate() {
        let install = format!("KITPIN_BUILD_CACHE= {keys} kitpin install --locked --yes --verbose");
        sandbox.home = first_store.clone();
        sandbox
            .refused(&format!("{install} --push --build-cache s3://{bucket}"))
            .says(words)
            .omits("hunter2");
        sandbox.home = sandbox.root.join(format!("store-{number}"));
        sandbox
            .refused(&format!("{install} --mirror s3://{bucket}"))
            .says(words)
            .omits("kitpin bundle")
            .omits("hunter2");
        sandbox
            .ok(&format!("{install} --build-cache s3://{bucket}"))
            .says("the build cache cannot be read")
            .says(words);
        // This leads the project back to the first store, so that a refused push has nothing to change.
        sandbox.home = first_store.clone();
        sandbox.ok("kitpin install --locked --yes");
    }
    assert_eq!(server.objects(), [""; 0]);
}

#[test]
fn each_step_of_an_upload_in_parts_is_tried_again() {
    let (mut sandbox, server) = with_library(LARGE);
    let relay = Relay::to(server.port, |line, earlier| {
        let completes = line.starts_with("POST") && line.contains("uploadId");
        match earlier {
            0 if line.contains("partNumber=1") => Fate::Cut,
            0 if completes => Fate::Answer(200, "\n <Error><Code>InternalError</Code></Error>"),
            1 if completes => Fate::LoseAnswer,
            0 if !line.starts_with("HEAD") => {
                Fate::Answer(503, "<Error><Code>SlowDown</Code></Error>")
            }
            _ => Fate::Pass,
        }
    });
    sandbox.set("AWS_ENDPOINT_URL", &relay.url);
    sandbox.ok(PUSH).says("Pushed 1 build").omits("warning");
    let counts = ["partNumber=1", "partNumber=2", "DELETE"].map(|text| relay.count(text));
    assert_eq!(counts, [2, 2, 0]);
    is_served(&mut sandbox, LARGE);
}

#[test]
fn an_upload_that_is_cut_again_and_again_leaves_no_entry_and_is_aborted() {
    let (mut sandbox, server) = with_library(1 << 20);
    let relay = Relay::to(server.port, |line, _| {
        if line.starts_with("PUT") {
            Fate::Cut
        } else {
            Fate::Pass
        }
    });
    sandbox.set("AWS_ENDPOINT_URL", &relay.url);
    sandbox
        .fails(PUSH)
        .says("the connection broke")
        .omits("may stay in the bucket");
    assert_eq!(relay.count("DELETE"), 1);
    assert_eq!(server.objects(), [""; 0]);
}

#[test]
fn an_error_inside_an_answer_of_200_fails_the_push() {
    let (mut sandbox, server) = with_library(100);
    let relay = Relay::to(server.port, |line, _| {
        if line.starts_with("PUT") && !line.contains("partNumber") {
            Fate::Cut
        } else if line.starts_with("POST") && line.contains("uploadId") {
            Fate::Answer(
                200,
                "<Error><Code>QuotaExceeded</Code><Message>It is full.</Message></Error>",
            )
        } else {
            Fate::Pass
        }
    });
    sandbox.set("AWS_ENDPOINT_URL", &relay.url);
    sandbox.fails(PUSH).says("QuotaExceeded It is full.");
    assert_eq!(relay.count("DELETE"), 1);
    assert_eq!(server.objects(), [""; 0]);
}

#[test]
fn ctrl_c_aborts_an_upload_whose_part_hangs() {
    let (mut sandbox, server) = with_library(LARGE);
    let (arrived, arrival) = mpsc::channel();
    let relay = Relay::to(server.port, move |line, _| {
        while line.contains("partNumber=1") {
            let _ = arrived.send(());
            std::thread::park();
        }
        Fate::Pass
    });
    sandbox.set("AWS_ENDPOINT_URL", &relay.url);
    let mut pusher = sandbox.shell(&format!("exec {PUSH}"));
    let mut pusher = pusher.stderr(Stdio::null()).spawn().unwrap();
    while arrival
        .recv_timeout(std::time::Duration::from_millis(50))
        .is_err()
    {
        assert!(pusher.try_wait().unwrap().is_none(), "no part was sent");
    }
    sandbox.ok(&format!("kill -INT {}", pusher.id()));
    assert_eq!(pusher.wait().unwrap().code(), Some(130));
    assert_eq!(relay.count("DELETE"), 1);
    assert_eq!(server.objects(), [""; 0]);
}

#[test]
fn two_pushers_at_once_both_succeed_and_the_entry_is_whole() {
    let (mut sandbox, server) = with_library(LARGE);
    // Neither may begin or complete its upload before the other is about to.
    let both = Barrier::new(2);
    let relay = Relay::to(server.port, move |line, _| {
        if line.starts_with("POST") {
            both.wait();
        }
        Fate::Pass
    });
    sandbox.set("AWS_ENDPOINT_URL", &relay.url);
    let outcome = sandbox.ok(&format!(
        "cp -r . ../second && export PUSH='timeout 120 {PUSH} --locked --yes'
        (cd ../second && KITPIN_HOME=\"$PWD-store\" $PUSH) &
        $PUSH && wait $!"
    ));
    assert_eq!(
        outcome.text().matches("Pushed 1 build").count(),
        2,
        "{outcome}"
    );
    assert_eq!((relay.count("partNumber"), server.objects().len()), (4, 1));
    is_served(&mut sandbox, LARGE);
}
