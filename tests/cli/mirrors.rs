//! Mirrors as buckets, repository managers and people really run them.

use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair};

use crate::support::Sandbox;
use crate::support::archive::Tar;
use crate::support::server::{Response, Server};

const INSTALL: &str = "kitpin install demo --yes";

#[test]
fn a_plus_in_a_name_is_sent_escaped_with_the_login_from_a_netrc_with_comments() {
    let mut sandbox = Sandbox::new();
    let bytes = Tar::new().file("a", "").done();
    sandbox.manifest("demo", "1", &sandbox.artifact("clang+llvm.tar", &bytes));
    let bucket =
        Server::new(
            move |request| match (&*request.path, request.header("authorization")) {
                ("/a+b/clang%2Bllvm.tar", Some(_)) => Response::whole(&bytes),
                _ => Response::status(403),
            },
        );
    sandbox.set("KITPIN_MIRROR", format!("{}/a+b", bucket.url));
    sandbox.write(
        "../user/.netrc",
        "#comment\nmachine 127.0.0.1\nlogn hunter2\n\n",
    );
    sandbox
        .refused(INSTALL)
        .says("not a valid netrc file (line")
        .omits("hunter2");
    sandbox.write(
        "../user/.netrc",
        "#comment\nmachine 127.0.0.1\n  #another\nlogin a password b\n",
    );
    sandbox.ok(INSTALL);
}

#[test]
fn a_self_signed_certificate_is_trusted_or_its_flaw_is_named() {
    for is_ca in [
        IsCa::Ca(BasicConstraints::Unconstrained),
        IsCa::ExplicitNoCa,
    ] {
        let mut sandbox = Sandbox::new();
        let bytes = Tar::new().file("a", "").done();
        sandbox.manifest("demo", "1", &sandbox.artifact("a.tar", &bytes));
        let key = KeyPair::generate().unwrap();
        let mut parameters = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
        parameters.is_ca = is_ca;
        let certificate = parameters.self_signed(&key).unwrap();
        let server = Server::with_certificate(&certificate, &key, move |_| Response::whole(&bytes));
        sandbox.set("KITPIN_MIRROR", &server.url);
        sandbox.set(
            "SSL_CERT_FILE",
            sandbox.write("../own.pem", certificate.pem()),
        );
        if is_ca == IsCa::ExplicitNoCa {
            sandbox.ok(INSTALL);
        } else {
            sandbox
                .refused(INSTALL)
                .says("self-signed")
                .says("CA:FALSE");
        }
    }
}
