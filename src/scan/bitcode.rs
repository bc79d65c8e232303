//! LLVM bitcode, which is what an object holds with `-flto`.

use memchr::memmem;

use super::unit::Unit;
use super::window::Window;
use super::{bundle, runtime};

pub const MAGIC: &[u8] = b"BC\xc0\xde";

/// What clang calls the constant with the GPU code, in its old and in its new offload driver.
const HOLDERS: [&str; 2] = ["__hip_fatbin", "llvm.embedded.object"];

pub fn read(window: Window, unit: &mut Unit) {
    const MOST: u64 = 16 << 20;
    // The tables at the end hold symbols' names and linker directives as plain text.
    let tables = window.from(window.length.saturating_sub(MOST)).head(MOST);
    runtime::read_directives(&tables, unit);

    let has_name = |name: &&str| memmem::find(&tables, name.as_bytes()).is_some();
    if HOLDERS.iter().any(has_name) {
        // A constant's bytes are stored whole and in order, but may start at any bit.
        for bits in 0..8 {
            bundle::search(window.shifted(bits), unit);
        }
    }
}
