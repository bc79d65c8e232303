//! `s3://` against servers that answer as a test says. `tests/full/bucket.rs` has a real one, which checks signatures.

use crate::support::archive::Tar;
use crate::support::server::{Request, Response, Server};
use crate::support::{Outcome, Sandbox, noise};

const INSTALL: &str = "kitpin install demo --yes --verbose";

fn archive() -> Vec<u8> {
    Tar::new().file("data", noise(1, 100 << 10)).done()
}

fn error(status: u16, code: &str, more: &str) -> Response {
    Response {
        body: format!("<?xml version=\"1.0\"?>\n<Error><Code>{code}</Code>{more}</Error>").into(),
        ..Response::status(status)
    }
}

/// The package `demo` comes from a bucket on this server. All three secrets have `hunter2` in them.
fn with_bucket(
    handler: impl Fn(&Request) -> Response + Send + Sync + 'static,
) -> (Sandbox, Server) {
    let (mut sandbox, server) = (Sandbox::new(), Server::new(handler));
    sandbox.manifest("demo", "1", &sandbox.artifact("demo.tar", &archive()));
    sandbox.set("KITPIN_MIRROR", "s3://team/mirror");
    sandbox.set("AWS_ENDPOINT_URL", &server.url);
    for name in ["ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN"] {
        sandbox.set(&format!("AWS_{name}"), format!("hunter2-{}", name.len()));
    }
    (sandbox, server)
}

/// Builds two libraries of headers, with the bucket as the build cache.
fn add_libraries(sandbox: &mut Sandbox) -> Outcome {
    sandbox.set("KITPIN_MIRROR", sandbox.root.join("mirror"));
    sandbox.set("KITPIN_BUILD_CACHE", "s3://team");
    sandbox.tool("cmake", "99");
    sandbox.tool("ninja", "99");
    for name in ["a", "b"] {
        sandbox.write(
            format!("../{name}-1.tar"),
            Tar::new().file(&format!("{name}.h"), "").done(),
        );
    }
    sandbox.ok(&format!(
        "kitpin add file://{0}/a-1.tar file://{0}/b-1.tar",
        sandbox.root.display()
    ))
}

#[test]
fn each_refusal_names_its_cause_and_next_step_and_no_secret() {
    const LONG_AGO: &str = "Mon, 01 Jan 2001 00:00:00 GMT";
    for (status, code, date, cause, hint) in [
        (
            400,
            "ExpiredToken",
            None,
            "session token has expired",
            "export-credentials",
        ),
        (
            403,
            "RequestTimeTooSkewed",
            None,
            "clock is too far",
            "set the clock",
        ),
        (
            403,
            "AccessDenied",
            Some(LONG_AGO),
            "minutes from the server's",
            "set the clock",
        ),
        (
            403,
            "AccessDenied",
            None,
            "missing, or access is denied",
            "s3:ListBucket",
        ),
        (
            301,
            "PermanentRedirect",
            None,
            "redirects to another server",
            "AWS_REGION",
        ),
        (
            404,
            "",
            None,
            "does not answer as S3 does",
            "AWS_ENDPOINT_URL",
        ),
        (
            400,
            "Unheard",
            None,
            "\"Unheard Got AWS4-HMAC-SHA256 ***",
            "manual",
        ),
    ] {
        let (sandbox, _server) = with_bucket(move |request| {
            let [signature, token] =
                ["authorization", "x-amz-security-token"].map(|name| request.header(name).unwrap());
            let response = error(
                status,
                code,
                &format!("<Message>Got {signature} {token}</Message>"),
            );
            date.into_iter()
                .fold(response, |response, date| response.header("Date", date))
        });
        let outcome = sandbox.refused(INSTALL);
        outcome
            .says(cause)
            .says(hint)
            .omits("hunter2")
            .omits("Signature=");
    }
}

#[test]
fn a_cut_download_resumes_and_a_forbidden_digest_leads_to_the_files_name() {
    let (sandbox, server) = with_bucket(|request| match request.header("range") {
        _ if request.path != "/team/mirror/demo.tar" => error(403, "AccessDenied", ""),
        Some(range) if !range.starts_with("bytes=0") => Response::file(request, &archive()),
        _ => Response::file(request, &archive()).cut(50 << 10),
    });
    sandbox.ok(INSTALL).omits("hunter2");
    let last = server.requests().pop().unwrap();
    assert_eq!(last.header("range"), Some("bytes=51200-"));
    assert!(
        last.header("authorization")
            .unwrap()
            .starts_with("AWS4-HMAC-SHA256")
    );
    sandbox
        .ok("! grep -r hunter2 . ../home && kitpin status --json")
        .omits("hunter2");
}

#[test]
fn a_request_is_signed_again_for_the_region_that_the_server_names() {
    let (sandbox, _server) = with_bucket(|request| {
        if request
            .header("authorization")
            .unwrap()
            .contains("/eu-west-1/s3/")
        {
            return Response::file(request, &archive());
        }
        error(
            400,
            "AuthorizationHeaderMalformed",
            "<Region>eu-west-1</Region>",
        )
    });
    sandbox.ok(INSTALL);
}

#[test]
fn a_redirect_takes_no_credentials_along() {
    let other = Server::new(|request| Response::file(request, &archive()));
    let target = format!("{}/file?signature=hunter3", other.url);
    let (sandbox, _server) =
        with_bucket(move |_| Response::status(307).header("Location", &target));
    sandbox.write(
        "../user/.netrc",
        "machine 127.0.0.1 login me password hunter2",
    );
    sandbox.ok(INSTALL).omits("hunter");
    let seen = format!("{:?}", other.requests());
    assert!(seen.contains("hunter3"));
    assert!(
        !["hunter2", "authorization", "x-amz"]
            .iter()
            .any(|word| seen.contains(word)),
        "{seen}"
    );
}

#[test]
fn a_public_bucket_needs_no_keys_and_no_service_is_asked_for_any() {
    let (mut sandbox, server) = with_bucket(|request| Response::file(request, &archive()));
    let service = Server::new(|_| Response::status(404));
    sandbox.env.retain(|_, value| !value.starts_with("hunter2"));
    sandbox.set("AWS_EC2_METADATA_SERVICE_ENDPOINT", &service.url);
    sandbox.set("AWS_CONTAINER_CREDENTIALS_FULL_URI", &service.url);
    sandbox.ok(INSTALL);
    assert_eq!(server.requests()[0].header("authorization"), None);
    assert!(service.requests().is_empty());
}

#[test]
fn a_cache_that_may_be_forbidden_gets_one_note_and_a_push_names_the_rights() {
    let (mut sandbox, _server) = with_bucket(|_| error(403, "AccessDenied", ""));
    let outcome = add_libraries(&mut sandbox);
    assert_eq!(
        outcome.text().matches("s3:ListBucket").count(),
        1,
        "{outcome}"
    );
    sandbox.fails("kitpin install --push").says("s3:PutObject");
}

#[test]
fn nothing_is_sent_to_a_missing_bucket_that_an_upload_would_create() {
    let (mut sandbox, server) = with_bucket(|request| match &*request.method {
        "GET" => error(404, "NoSuchBucket", ""),
        _ => Response::status(200),
    });
    add_libraries(&mut sandbox);
    sandbox
        .fails("kitpin install --push")
        .says("has no bucket `team`");
    assert!(
        server
            .requests()
            .iter()
            .all(|request| request.method == "GET")
    );
}

#[test]
fn doctor_says_where_requests_go_and_what_is_wrong_with_a_profile() {
    let (mut sandbox, server) = with_bucket(|_| Response::status(404));
    sandbox
        .sh("KITPIN_BUILD_CACHE=s3://team/builds kitpin doctor")
        .says(&format!(
            "build cache `s3://team/builds`, at {} in the region us-east-1",
            server.url
        ))
        .says("with the keys from the environment")
        .omits("hunter2");
    sandbox.sh("kitpin doctor --json").omits("hunter2");

    sandbox.env.retain(|_, value| !value.starts_with("hunter2"));
    for (config, words) in [
        (
            "[default]\ncredential_process = get hunter2",
            "export-credentials",
        ),
        ("[default\naws_secret_access_key = hunter2", "line 1"),
    ] {
        sandbox.write("../user/.aws/config", config);
        for command in ["kitpin doctor", INSTALL] {
            sandbox.refused(command).says(words).omits("hunter2");
        }
    }
    assert!(server.requests().is_empty());
    sandbox.ok(&format!("{INSTALL} --mirror ../mirror"));
}

#[test]
fn a_wrong_address_is_refused_without_being_shown() {
    let (sandbox, server) = with_bucket(|_| Response::status(404));
    for address in [
        "s3://",
        "s3:/team",
        "s3:///hunter2",
        "s3://KEY:hunter2/x@team/mirror",
        "s3://team?secret=hunter2",
        "s3://127.0.0.1:9/team",
        "s3://team/../hunter2",
    ] {
        sandbox
            .refused(&format!("{INSTALL} --mirror '{address}'"))
            .says("write `s3://BUCKET/PREFIX`")
            .omits("hunter2");
    }
    sandbox
        .refused(&format!("{INSTALL} --offline"))
        .says("--offline");
    sandbox.write("../home/config.toml", "[rewrite]\n'https://' = 's3://team'");
    sandbox
        .refused(INSTALL)
        .says("only the mirror and the build cache");
    assert!(server.requests().is_empty());
}

#[test]
fn a_project_cannot_name_a_bucket_and_a_bundle_cannot_name_a_web_server() {
    let (mut sandbox, server) = with_bucket(|request| Response::file(request, &archive()));
    sandbox.env.remove("KITPIN_MIRROR");
    sandbox
        .sh("kitpin add s3://team/private-1.tar")
        .says("not an http, https or file address");
    sandbox.ok(&format!("{INSTALL} --mirror ../mirror"));
    sandbox
        .refused(&format!("kitpin bundle {}/mirror", server.url))
        .says("cannot write to a web server");
    assert!(server.requests().is_empty());
}
