//! A build cache must not serve what other CMake modules or another seal have built.

use std::fs;

use crate::support::{CHECKOUT, sha256};

/// Each version of the builder stands with the digest of the files that it has built with. Add a line, and never change one.
const VERSIONS: [(u32, &str); 1] = [(5, "3a7e01f721ea5bd0")];

/// Comments and empty lines do not count.
fn digest_of_inputs() -> String {
    let mut text = String::new();
    for top in ["toolchains", "data/sealed-build.toml"] {
        let items = walkdir::WalkDir::new(format!("{CHECKOUT}/{top}")).sort_by_file_name();
        for item in items
            .into_iter()
            .map(Result::unwrap)
            .filter(|item| item.file_type().is_file())
        {
            text += item.file_name().to_str().unwrap();
            let content = fs::read_to_string(item.path()).unwrap();
            text.extend(
                content
                    .lines()
                    .map(str::trim)
                    .filter(|line| *line != "#" && !line.starts_with("# ")),
            );
        }
    }
    sha256(text)[..16].to_owned()
}

#[test]
fn a_change_to_the_cmake_modules_comes_with_a_new_builder_version() {
    let (version, digest) = VERSIONS[VERSIONS.len() - 1];
    assert_eq!(
        digest_of_inputs(),
        digest,
        "raise `BUILDER_VERSION` in src/build/inputs.rs, and add it to `VERSIONS` here with the digest on the left"
    );
    let source = fs::read_to_string(format!("{CHECKOUT}/src/build/inputs.rs")).unwrap();
    assert!(source.contains(&format!("pub const BUILDER_VERSION: u32 = {version};")));
    assert!(VERSIONS.is_sorted_by(|earlier, later| earlier.0 < later.0));
}
