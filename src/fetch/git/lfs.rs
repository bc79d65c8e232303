//! Recognises the small files that Git LFS keeps in a repository in place of large ones.

use crate::error::{Error, Result, join_first};
use crate::model::is_extra;

/// This collects the paths of the pointers among a library's files.
#[derive(Default)]
pub struct LfsPointers(Vec<String>);

impl LfsPointers {
    /// No larger file is a pointer.
    pub const LARGEST: u64 = 1024;

    /// The data of tests and the pictures of a manual are no part of the library, so their pointers do no harm.
    pub fn look_at(&mut self, path: &[u8], content: &[u8]) {
        let path = String::from_utf8_lossy(path);
        if !path.split_once('/').is_some_and(|(top, _)| is_extra(top))
            && content.starts_with(b"version https://git-lfs.github.com/spec/v1")
            && memchr::memmem::find(content, b"\noid sha256:").is_some()
        {
            self.0.push(format!("`{}`", path.escape_debug()));
        }
    }

    /// A build would take a pointer for the file itself, so any that was found is an error.
    pub fn refuse(self) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        Err(Error::new("the repository keeps files in Git LFS, which kitpin does not fetch")
            .cause(format!("it has only pointers for {}", join_first(&self.0, 5)))
            .hint(
                "if the build can do without them, pass `--exclude PATH` for them or their folders, or list those \
                 under `exclude` in the library's line",
            )
            .hint("otherwise give the library the `url` of an archive that has the real files"))
    }
}
