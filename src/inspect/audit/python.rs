//! A process has one libstdc++, the first that is loaded. A Python extension does not get to choose it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::finding::Finding;
use crate::error::{Result, join};
use crate::kit::Kit;
use crate::model::Version;
use crate::scan::{self, CXX_LIBRARY, Unit};

/// The newest symbol version that is needed in each family, such as `CXXABI`.
#[derive(Default)]
struct Floor(BTreeMap<String, Need>);

struct Need {
    numbers: Version,
    version: String,
    by: String,
}

/// No finding, since the file is as the kit builds it. Whether it imports depends on the Python that it meets.
pub fn note(kit: &Kit, unit: &Unit) -> Result<Option<Finding>> {
    if !unit.is_python_extension {
        return Ok(None);
    }
    let Some(own) = in_kit(kit, CXX_LIBRARY) else {
        return Ok(None);
    };
    let floor = Floor::of(kit, unit)?;
    if floor.0.is_empty() {
        return Ok(None);
    }
    let needs = floor
        .0
        .values()
        .map(|need| format!("{} (for {})", need.version, need.by));
    Ok(Some(Finding {
        check: "python-libstdc++",
        file: unit.name(),
        has: "a Python extension, whose import fails once a module such as numpy has loaded an older libstdc++".into(),
        wants: format!("a libstdc++ with {}", join(needs)),
        fix: format!(
            "where the system's is older, import this extension first, or load the kit's first: `ctypes.CDLL({:?})`",
            own.to_string_lossy()
        ),
    }))
}

impl Floor {
    /// Of the extension, and of all the kit's libraries that come with it.
    fn of(kit: &Kit, extension: &Unit) -> Result<Self> {
        let mut floor = Self::default();
        floor.raise(extension, "the extension");
        let mut ahead = extension.needs.clone();
        let mut seen = BTreeSet::new();
        while let Some(name) = ahead.pop() {
            if seen.insert(name.clone())
                && let Some(path) = in_kit(kit, &name)
            {
                for library in scan::files(&[path])? {
                    floor.raise(&library, &format!("`{name}`"));
                    ahead.extend(library.needs);
                }
            }
        }
        Ok(floor)
    }

    fn raise(&mut self, unit: &Unit, by: &str) {
        for version in &unit.cxx_versions {
            let Some((family, numbers)) = version.split_once('_') else {
                continue;
            };
            let Ok(numbers) = numbers.parse::<Version>() else {
                continue;
            };
            if self
                .0
                .get(family)
                .is_none_or(|known| known.numbers < numbers)
            {
                let need = Need {
                    numbers,
                    version: version.clone(),
                    by: by.to_owned(),
                };
                self.0.insert(family.to_owned(), need);
            }
        }
    }
}

fn in_kit(kit: &Kit, library: &str) -> Option<PathBuf> {
    let members = kit
        .active()
        .into_iter()
        .filter(|member| !member.recipe.layout.tool_only);
    members
        .map(|member| member.path.join("lib").join(library))
        .find(|path| path.exists())
}
