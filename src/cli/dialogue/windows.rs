//! Asks whether to build for Windows, and with which libraries and runtime.

use std::path::PathBuf;

use super::state::Dialogue;
use crate::cli::output::say;
use crate::cli::prompt;
use crate::error::Result;
use crate::host::msvc::Sysroot;
use crate::install::{Spec, TargetChoice};
use crate::kit::Local;
use crate::model::{Arch, Os, Platform, Role, Runtime, Target};

/// The variants are in the order of the menu.
#[derive(Clone, Copy, PartialEq)]
enum Libraries {
    Package,
    NewFolder,
    /// The libraries come from the folder of last time, or from Visual Studio.
    AsFound,
}

impl Dialogue<'_> {
    pub fn ask_target(&mut self) -> Result<Platform> {
        let (host, old) = (self.session.host, self.before.settings.target);
        self.edit.target = old.map(TargetChoice::Named);
        if host.is_windows() {
            return Ok(self.before.settings.target_on(host));
        }
        let old_windows = old.filter(|target| target.0.is_windows());
        let windows = old_windows.unwrap_or(Target(Platform {
            os: Os::Windows,
            arch: Arch::X86_64,
        }));
        let items = [
            format!("this machine ({host})"),
            format!("Windows ({windows}), cross-compiling"),
        ];
        if prompt::select("Build for", &items, usize::from(old_windows.is_some()))? == 1 {
            self.edit.target = Some(TargetChoice::Named(windows));
            return Ok(windows.0);
        }
        if old.is_some_and(|target| target.0 != host) {
            self.edit.target = Some(TargetChoice::Host);
        }
        Ok(host)
    }

    pub fn ask_sysroot(&mut self, local: &Local) -> Result<()> {
        let package = Role::MsvcLibraries.usual_package();
        let had_package = self.before.packages.contains_key(package);
        let compiles = self.has(Role::WindowsCompiler) || self.has(Role::Compiler);
        if !had_package && (!compiles || self.has(Role::MsvcLibraries)) {
            return Ok(());
        }
        let mut items = vec![
            "download them: pinned, under Microsoft's licences".to_owned(),
            "take them from a folder that I name".into(),
        ];
        if let Some(folder) = &local.winsysroot {
            items.push(format!("keep using {}", folder.display()));
        } else if !Sysroot::installed().is_empty() {
            items.push("use the installed Visual Studio: not pinned".into());
        }
        let answers =
            &[Libraries::Package, Libraries::NewFolder, Libraries::AsFound][..items.len()];
        let default = if !had_package && answers.contains(&Libraries::AsFound) {
            Libraries::AsFound
        } else {
            Libraries::Package
        };
        loop {
            match answers[prompt::select(
                "Microsoft's headers and libraries",
                &items,
                default as usize,
            )?] {
                Libraries::Package => {
                    self.edit.add.push(Spec {
                        name: package.clone(),
                        version: None,
                    });
                    return Ok(());
                }
                Libraries::NewFolder => {
                    let folder = PathBuf::from(prompt::text(
                        "The folder that holds `VC` and `Windows Kits`",
                    )?);
                    if let Err(error) = Sysroot::in_folder(&folder) {
                        say(error);
                        continue;
                    }
                    self.edit.folders.winsysroot = Some(folder);
                }
                Libraries::AsFound => self.edit.folders.winsysroot.clone_from(&local.winsysroot),
            }
            if had_package {
                self.edit.remove.push(package.clone());
            }
            return Ok(());
        }
    }

    pub fn ask_runtime(&mut self) -> Result<()> {
        let items = [
            "dynamic (/MD): the usual choice".into(),
            "static (/MT): programs need no runtime DLLs".into(),
        ];
        let was_static = self.before.settings.msvc_runtime == Some(Runtime::Static);
        let chosen = prompt::select("MSVC runtime", &items, usize::from(was_static))?;
        self.edit.msvc_runtime = Some([Runtime::Dynamic, Runtime::Static][chosen]);
        Ok(())
    }
}
