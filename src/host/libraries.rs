//! Identifies the system's C and C++ libraries, by their content.

use std::env::consts::ARCH;
use std::path::Path;

use super::files;
use crate::model::Digest;

/// Returns `None` where there is no glibc.
pub fn c() -> Option<Digest> {
    digest_of("libc.so.6")
}

/// The digest also covers the releases whose headers are installed, of which clang takes the newest.
pub fn cxx() -> Option<Digest> {
    let headers = files::children(Path::new("/usr/include/c++")).ok()?;
    let releases: Vec<String> = headers.iter().map(|path| files::name_of(path)).collect();
    Some(Digest::of(&(digest_of("libstdc++.so.6"), releases)))
}

fn digest_of(library: &str) -> Option<Digest> {
    for top in ["/usr", ""] {
        for folder in [&format!("lib/{ARCH}-linux-gnu"), "lib64", "lib"] {
            if let Some(digest) = Digest::of_file(format!("{top}/{folder}/{library}")) {
                return Some(digest);
            }
        }
    }
    None
}
