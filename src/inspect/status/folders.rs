//! Tells whether the libraries that are built from folders have been edited since.

use super::Check;
use crate::error::{Result, join};
use crate::install::{BOTH_TYPES, Edits};
use crate::kit::Kit;
use crate::store::{Presence, Store};

/// Returns one check for each installed live build, or one for a folder that cannot be read.
pub fn checks(store: &Store, kit: &Kit, install: &str) -> Result<Vec<Check>> {
    let edits = match Edits::of(store, kit) {
        Ok(edits) => edits,
        Err(error) => {
            return Ok(vec![Check {
                ok: false,
                ..Check::good("folder", error.on_one_line())
            }]);
        }
    };
    let mut checks = Vec::new();
    for member in kit.live().filter(|own| own.presence == Presence::Ready) {
        let name = &member.recipe.name;
        let folder = kit.plan.folders.get(name);
        let behind = edits.behind(member, &BOTH_TYPES)?;
        let check = match (behind.len(), folder) {
            (0, None) => continue,
            (0, Some(_)) => {
                Check::good("folder", format!("`{name}` is built with its latest edits"))
            }
            // A build folder has caught up with the type that it uses, and one of the other type would do the same.
            (1, _) => Check::good(
                "folder",
                format!(
                    "`{name}` is built with its latest edits, but not yet for {}",
                    join(behind)
                ),
            ),
            (_, Some(_)) => Check::bad(
                "folder",
                format!(
                    "`{name}` has been edited since it was built, or one of the libraries that it needs has changed"
                ),
                install.into(),
            ),
            (_, None) => Check::bad(
                "folder",
                format!("`{name}` was built before the last edit of a library that it needs"),
                install.into(),
            ),
        };
        checks.push(Check {
            path: folder.map(|folder| folder.shown()),
            ..check
        });
    }
    Ok(checks)
}
