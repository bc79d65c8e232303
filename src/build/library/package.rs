//! Writes a CMake package for a library that installs none.

use std::path::Path;

use crate::error::Result;
use crate::host::files;
use crate::host::pending;
use crate::model::{Name, Version};

const CONFIG: &str = include_str!("../../../toolchains/library/config.cmake");
const CONFIG_VERSION: &str = include_str!("../../../toolchains/library/config-version.cmake");

pub fn add_if_missing(prefix: &Path, name: &Name, version: &Version) -> Result<()> {
    let is_package = |item: walkdir::DirEntry| {
        let name = files::name_of(item.path());
        name.ends_with("Config.cmake") || name.ends_with("-config.cmake")
    };
    if files::walk(prefix).any(is_package) {
        return Ok(());
    }
    let folder = prefix.join("lib/cmake").join(&**name);
    for (file, value, text) in [
        ("config", format!("_kitpin_library \"{name}\""), CONFIG),
        (
            "config-version",
            format!("PACKAGE_VERSION \"{version}\""),
            CONFIG_VERSION,
        ),
    ] {
        let text = format!("set({value})\n{}", text.replace("\r\n", "\n"));
        pending::replace(
            &folder.join(format!("{name}-{file}.cmake")),
            text.as_bytes(),
        )?;
    }
    Ok(())
}
