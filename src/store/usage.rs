//! Measures how much of the disk prefixes take, where some of their files are the same ones.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::{Header, Receipt};
use crate::host::files::{self, FileId};
use crate::model::Name;

/// For each prefix, counts the bytes of those files that an older one among them has too.
pub fn shared_bytes(prefixes: &[(PathBuf, Header)]) -> HashMap<&Path, u64> {
    let mut packages: BTreeMap<&Name, Vec<&Path>> = BTreeMap::new();
    for (path, header) in prefixes {
        packages.entry(&header.name).or_default().push(path);
    }
    let mut shared = HashMap::new();
    // Only the prefixes of one package share files.
    for mut versions in packages.into_values().filter(|all| all.len() > 1) {
        versions.sort_by_cached_key(|prefix| {
            let receipt = prefix.join(Receipt::FILE).metadata();
            receipt.and_then(|found| found.modified()).ok()
        });
        let mut older: HashSet<FileId> = HashSet::new();
        for prefix in versions {
            let linked = Vec::from_iter(files_in(prefix).filter(|file| file.names > 1));
            let known = linked.iter().filter(|file| older.contains(&file.id));
            shared.insert(prefix, known.map(|file| file.bytes).sum());
            older.extend(linked.iter().map(|file| file.id));
        }
    }
    shared
}

/// Counts what is freed as one file or folder after the other goes.
#[derive(Default)]
pub struct Freed {
    /// This counts how many names of each file have gone.
    gone: HashMap<FileId, u64>,
}

impl Freed {
    /// A file's bytes count where its last name goes.
    pub fn by_removing(&mut self, path: &Path) -> u64 {
        let mut bytes = 0;
        for file in files_in(path) {
            let is_last = file.names == 1 || {
                let gone = self.gone.entry(file.id).or_default();
                *gone += 1;
                *gone == file.names
            };
            if is_last {
                bytes += file.bytes;
            }
        }
        bytes
    }
}

struct File {
    id: FileId,
    names: u64,
    bytes: u64,
}

fn files_in(path: &Path) -> impl Iterator<Item = File> + use<> {
    let files = files::walk(path).filter(|item| item.file_type().is_file());
    files.filter_map(|item| {
        let found = item.path().symlink_metadata().ok()?;
        let (id, names) = files::file_id(item.path(), &found).unwrap_or((FileId::default(), 1));
        Some(File {
            id,
            names,
            bytes: found.len(),
        })
    })
}
