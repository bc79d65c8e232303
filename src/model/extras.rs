//! Tells the folders of a library's tests, examples and manuals from its own.

/// Folders with these names, also in the plural, hold no part of the library itself.
const EXTRAS: &str = "bench benches benchmark demo doc documentation example fuzz fuzzer fuzzing sample test testing unittest";

/// Tells whether a folder of this name is hidden, or holds tests, examples or the like.
pub fn is_extra(name: &str) -> bool {
    let name = name.to_lowercase();
    let is_known = |word: &str| name == word || name.strip_suffix('s') == Some(word);
    name.starts_with('.') || EXTRAS.split(' ').any(is_known)
}
