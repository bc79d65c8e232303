//! Finds Microsoft's headers and libraries: in a `/winsysroot` folder, or in an installed Visual Studio.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::files::{children, name_of};
use super::observed::Observed;
use crate::error::{Error, Result};
use crate::model::{Arch, Version};

/// A sysroot is one MSVC toolset and one Windows SDK.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Sysroot {
    /// This is `VC/Tools/MSVC/<toolset>`.
    pub vc_tools: PathBuf,
    pub toolset: Version,
    /// This is `Windows Kits/10`.
    pub sdk: PathBuf,
    pub sdk_version: Version,
}

impl Sysroot {
    /// Lists every toolset in a folder of the layout that clang's `/winsysroot` reads, newest first.
    pub fn in_folder(root: &Path) -> Result<Vec<Self>> {
        let sdk = root.join("Windows Kits").join("10");
        let lacks = |what: &str| {
            Error::new(format!("`{}` is not a Windows sysroot", root.display()))
                .cause(format!("it has no `{what}/<version>`"))
                .hint("name the folder that holds `VC` and `Windows Kits`")
        };
        let found = Self::pair(root, &sdk)?;
        match (found.is_empty(), versions(&sdk.join("Include"))?.is_empty()) {
            (true, true) => Err(lacks("Windows Kits/10/Include")),
            (true, false) => Err(lacks("VC/Tools/MSVC")),
            _ => Ok(found),
        }
    }

    fn pair(studio: &Path, sdk: &Path) -> Result<Vec<Self>> {
        let Some(sdk_version) = newest_sdk(sdk)? else {
            return Ok(Vec::new());
        };
        let toolsets = versions(&studio.join("VC").join("Tools").join("MSVC"))?.into_iter();
        Ok(toolsets
            .map(|(toolset, vc_tools)| Self {
                vc_tools,
                toolset,
                sdk: sdk.to_owned(),
                sdk_version: sdk_version.clone(),
            })
            .collect())
    }

    /// Lists every toolset of the installed Visual Studio or Build Tools, newest first.
    #[cfg(windows)]
    pub fn installed() -> Vec<Self> {
        let arch = std::env::consts::ARCH;
        let find = || {
            let compiler = find_msvc_tools::find_tool(arch, "cl.exe")?;
            let studio = compiler
                .path()
                .ancestors()
                .find(|folder| name_of(folder).eq_ignore_ascii_case("VC"))?
                .parent()?;
            Self::pair(studio, &find_msvc_tools::get_ucrt_dir()?.0).ok()
        };
        find().unwrap_or_default()
    }

    #[cfg(not(windows))]
    pub fn installed() -> Vec<Self> {
        Vec::new()
    }

    /// Returns the installed toolset that `cl` belongs to.
    pub fn of_compiler(cl: &Path) -> Result<Self> {
        let found = Self::installed()
            .into_iter()
            .find(|sysroot| cl.starts_with(&sysroot.vc_tools));
        found.ok_or_else(|| {
            Error::new(format!(
                "found no Windows SDK to go with `{}`",
                cl.display()
            ))
            .hint("add one in Visual Studio's installer")
        })
    }

    /// Returns the search paths that a developer prompt sets, with nothing of this process's own in them.
    pub fn developer_prompt(&self, host: Arch, target: Arch) -> [(&'static str, Vec<PathBuf>); 3] {
        let (on, to) = (folder_name(host), folder_name(target));
        let compilers = self.vc_tools.join("bin").join(format!("Host{on}"));
        let sdk_tools = self
            .sdk
            .join("bin")
            .join(self.sdk_version.to_string())
            .join(on);
        [
            // A cross compiler loads DLLs from beside the native one.
            (
                "PATH",
                vec![compilers.join(to), compilers.join(on), sdk_tools],
            ),
            ("INCLUDE", self.include_folders()),
            ("LIB", self.library_folders(target)),
        ]
    }

    pub fn include_folders(&self) -> Vec<PathBuf> {
        let sdk = self.sdk.join("Include").join(self.sdk_version.to_string());
        let own = [
            self.vc_tools.join("include"),
            self.vc_tools.join("atlmfc").join("include"),
        ];
        own.into_iter()
            .chain(["ucrt", "shared", "um", "winrt"].map(|part| sdk.join(part)))
            .collect()
    }

    pub fn library_folders(&self, arch: Arch) -> Vec<PathBuf> {
        let arch = folder_name(arch);
        let sdk = self.sdk.join("Lib").join(self.sdk_version.to_string());
        let folders = [
            self.vc_tools.join("lib"),
            self.vc_tools.join("atlmfc").join("lib"),
            sdk.join("ucrt"),
            sdk.join("um"),
        ];
        folders.map(|folder| folder.join(arch)).into()
    }
}

fn folder_name(arch: Arch) -> &'static str {
    if arch == Arch::Aarch64 {
        "arm64"
    } else {
        "x64"
    }
}

/// A driver kit or an uninstaller may have left a newer folder without Windows' headers. That one is passed over.
fn newest_sdk(sdk: &Path) -> Result<Option<Version>> {
    let found = versions(&sdk.join("Include"))?;
    let has_headers = |folder: &Path| {
        let names = ["Windows.h", "windows.h"];
        names
            .iter()
            .any(|name| folder.join("um").join(name).observed().exists())
    };
    let whole = found.iter().find(|(_, folder)| has_headers(folder));
    Ok(whole.or(found.first()).map(|(version, _)| version.clone()))
}

/// Lists the subfolders that are named by a version, newest first.
fn versions(folder: &Path) -> Result<Vec<(Version, PathBuf)>> {
    let mut found: Vec<(Version, _)> = children(folder)?
        .into_iter()
        .filter_map(|path| Some((name_of(&path).parse().ok()?, path)))
        .collect();
    found.sort_by(|a, b| b.cmp(a));
    Ok(found)
}

/// Returns Visual Studio's own compiler for this machine.
#[cfg(windows)]
pub fn compiler() -> Option<PathBuf> {
    find_msvc_tools::find_tool(std::env::consts::ARCH, "cl.exe").map(|tool| tool.path().to_owned())
}

#[cfg(not(windows))]
pub fn compiler() -> Option<PathBuf> {
    None
}

/// Tells whether programs may use paths of more than 260 characters. Returns `None` where there is no such limit.
#[cfg(windows)]
pub fn long_paths_enabled() -> Option<bool> {
    let key = windows_registry::LOCAL_MACHINE.open(r"SYSTEM\CurrentControlSet\Control\FileSystem");
    Some(
        key.and_then(|key| key.get_u32("LongPathsEnabled"))
            .is_ok_and(|value| value == 1),
    )
}

#[cfg(not(windows))]
pub fn long_paths_enabled() -> Option<bool> {
    None
}
