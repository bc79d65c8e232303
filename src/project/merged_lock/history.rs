//! Asks the project's own git repository for the locks that it has merged. Nothing here changes that repository.

use std::collections::BTreeSet;
use std::path::Path;

use super::markers::Views;
use crate::fetch::git::git_in;
use crate::project::LOCK_FILE;

/// Returns the locks of the merge that has given `merged`, or `None` if there is no git or no such merge.
pub fn merged_versions(dir: &Path, merged: &str) -> Option<Views> {
    let lock_in = |version: &str| {
        let text = ask(
            dir,
            &["cat-file", "blob", &format!("{version}:./{LOCK_FILE}")],
        )?;
        Some(text.replace("\r\n", "\n"))
    };
    // During a conflict the index has all three, whether a merge, a rebase, a cherry-pick or a stash has caused it.
    if let Some((ours, theirs)) = lock_in(":2").zip(lock_in(":3")) {
        return Some(Views {
            base: lock_in(":1"),
            sides: vec![("our side".into(), ours), ("their side".into(), theirs)],
        });
    }
    let [ours, theirs] = match ask(dir, &["rev-parse", "--verify", "--quiet", "MERGE_HEAD"]) {
        Some(_) => ["HEAD", "MERGE_HEAD"].map(String::from),
        None => {
            let last = ask(
                dir,
                &["rev-list", "-1", "--parents", "HEAD", "--", LOCK_FILE],
            )?;
            let [commit, ours, theirs] = Vec::from_iter(last.split_whitespace())[..] else {
                return None;
            };
            // A lock that has changed since may have pins of which that merge knows nothing.
            if lock_in(commit)? != merged {
                return None;
            }
            [ours, theirs].map(String::from)
        }
    };
    let base = ask(dir, &["merge-base", &ours, &theirs]);
    let side = |commit: &str| Some((format!("`{commit:.12}`"), lock_in(commit)?));
    Some(Views {
        base: base.and_then(|commit| lock_in(commit.trim())),
        sides: vec![side(&ours)?, side(&theirs)?],
    })
}

/// Lists the files in the project whose conflicts git counts as open, by their paths from its folder.
pub fn unmerged_files(dir: &Path) -> BTreeSet<String> {
    let list = ask(dir, &["ls-files", "--unmerged", "-z"]).unwrap_or_default();
    let paths = list.split('\0').filter_map(|entry| entry.split_once('\t'));
    paths.map(|(_, path)| path.to_owned()).collect()
}

/// Returns what git prints, or `None` if it fails.
fn ask(dir: &Path, arguments: &[&str]) -> Option<String> {
    let output = git_in(dir).ok()?.args(arguments).output().ok()?;
    String::from_utf8(output.stdout)
        .ok()
        .filter(|_| output.status.success())
}
