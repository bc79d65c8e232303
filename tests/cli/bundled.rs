//! A library that a package of the catalog was compiled against cannot be pinned beside that package.

use crate::support::{Sandbox, sha256};

/// A line whose digest is stated, so that locking downloads nothing.
fn line(name: &str, source: &str) -> String {
    format!(
        "{name} = {{ url = '{source}', sha256 = '{}' }}",
        sha256(name)
    )
}

#[test]
fn the_pair_is_refused_when_locking() {
    let sandbox = Sandbox::new();
    let (plain, protobuf, grpc) = (
        "http://127.0.0.1:9/v1.0.tar.gz",
        "protobuf = '31.1'",
        "grpc = '1.74'",
    );
    for (name, source, beside, carrier, library) in [
        ("absl", plain, protobuf, "protobuf", "abseil"),
        (
            "x",
            "http://127.0.0.1:9/abseil-cpp-20250512.1.tar.gz",
            protobuf,
            "protobuf",
            "abseil",
        ),
        (
            "x",
            "https://github.com/abseil/abseil-cpp/archive/1.0.zip",
            "protobuf = '30.2'",
            "protobuf",
            "abseil",
        ),
        (
            "x",
            "http://127.0.0.1:9/protobuf-33.5.tar.gz",
            protobuf,
            "protobuf",
            "protobuf",
        ),
        ("re2", plain, grpc, "grpc", "RE2"),
        ("boringssl", plain, grpc, "grpc", "OpenSSL"),
    ] {
        sandbox.write(
            "kitpin.toml",
            format!("[packages]\n{beside}\n{}\n", line(name, source)),
        );
        sandbox
            .refused("kitpin lock")
            .says(&format!("`{name}` cannot be in one kit with `{carrier}`"))
            .says(&format!("is a copy of {library}"))
            .says(&format!("`kitpin remove {name}`"));
    }
}

#[test]
fn pairs_that_can_be_mixed_are_locked() {
    let sandbox = Sandbox::new();
    for (name, beside) in [
        ("abseil", "protobuf = '21.12'"),
        ("re2", "protobuf = '31.1'"),
        ("protobuf-c", "protobuf = '31.1'"),
        ("openssl", "cmake = '4.4'"),
        ("zlib", "grpc = '1.74'"),
        ("c-ares", "grpc = '1.74'"),
    ] {
        let line = line(name, &format!("http://127.0.0.1:9/{name}-1.0.tar.gz"));
        sandbox.write("kitpin.toml", format!("[packages]\n{beside}\n{line}\n"));
        sandbox.ok("kitpin lock");
        assert!(
            sandbox
                .read("kitpin.lock")
                .contains(&format!("{name}-1.0.tar.gz"))
        );
    }
}
