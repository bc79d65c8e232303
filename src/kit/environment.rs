//! Activation: the variables that make a kit work for builds without CMake.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Serialize;

use super::{Kit, TOOLCHAIN_FILE, shell};
use crate::error::{Error, Result, join_with};
use crate::model::package;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Environment {
    pub set: BTreeMap<String, String>,
    /// Folders that go first in a search path.
    pub prepend: BTreeMap<&'static str, Vec<String>>,
}

impl Environment {
    /// `folder` holds the kit's toolchain file.
    pub fn of(kit: &Kit, folder: &Path) -> Self {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let mut environment = Self::default();
        let mut set =
            |name: &str, value: String| drop(environment.set.insert(name.to_owned(), value));
        set("CMAKE_TOOLCHAIN_FILE", text(&folder.join(TOOLCHAIN_FILE)));
        set("KITPIN_KIT_ID", kit.id());
        if let Some(protoc) = kit.tool("protoc") {
            set("PROTOC", text(&protoc));
        }
        if let Some(rocm) = kit.rocm() {
            let gpus = kit.plan.settings.gpus();
            ["ROCM_PATH", "ROCM_HOME", "HIP_PATH"]
                .into_iter()
                .for_each(|name| set(name, text(&rocm.path)));
            set("HIP_PLATFORM", "amd".into());
            set(
                "HIP_CLANG_PATH",
                rocm.tool("clang")
                    .as_deref()
                    .and_then(Path::parent)
                    .map(text)
                    .unwrap_or_default(),
            );
            if let Some(bitcode) = rocm.tool("device-libs") {
                set("HIP_DEVICE_LIB_PATH", text(&bitcode));
            }
            // hipcc, TensorFlow and XLA, PyTorch, onnxruntime.
            set("HCC_AMDGPU_TARGET", join_with(gpus, ","));
            set("TF_NEED_ROCM", "1".into());
            set("TF_ROCM_AMDGPU_TARGETS", join_with(gpus, ","));
            set("PYTORCH_ROCM_ARCH", join_with(gpus, ";"));
            if rocm.path.join("lib/cmake/migraphx").exists() {
                set("MIGRAPHX_HOME", text(&rocm.path));
            }
            let sysroot = kit
                .member(package::GLIBC)
                .and_then(|glibc| glibc.tool("sysroot"))
                .map(|path| format!("--sysroot={}", text(&path)));
            let device_flags = kit
                .plan
                .settings
                .device_flags
                .iter()
                .flat_map(|flags| flags.iter());
            for (name, flags) in [
                (
                    "HIPCC_COMPILE_FLAGS_APPEND",
                    device_flags.chain(&sysroot).collect::<Vec<_>>(),
                ),
                ("HIPCC_LINK_FLAGS_APPEND", sysroot.iter().collect()),
            ] {
                if !flags.is_empty() {
                    set(
                        name,
                        join_with(flags.into_iter().map(|flag| shell::posix_word(flag)), " "),
                    );
                }
            }
        }
        for member in kit.active() {
            environment.set.extend(
                member
                    .recipe
                    .layout
                    .env
                    .iter()
                    .map(|(name, value)| (name.clone(), member.expand(value))),
            );
            let mut prepend = |name, folders: Vec<PathBuf>| {
                folders
                    .iter()
                    .filter(|folder| folder.is_dir())
                    .for_each(|folder| {
                        environment
                            .prepend
                            .entry(name)
                            .or_default()
                            .push(text(folder))
                    });
            };
            prepend("PATH", member.path_folders());
            if !member.recipe.layout.tool_only {
                prepend(
                    "PKG_CONFIG_PATH",
                    vec![member.path.join("lib").join("pkgconfig")],
                );
            }
        }
        environment
    }

    /// A search path as it is in this process, with the kit's folders moved to its front.
    pub fn search_path(&self, name: &str) -> Result<OsString> {
        let own: Vec<PathBuf> = self
            .prepend
            .get(name)
            .into_iter()
            .flatten()
            .map(PathBuf::from)
            .collect();
        // Without any `PATH`, programs are looked for in the system's usual places.
        let usual = || {
            (name == "PATH" && cfg!(unix)).then(|| OsString::from("/usr/local/bin:/usr/bin:/bin"))
        };
        let present = std::env::var_os(name)
            .filter(|value| !value.is_empty())
            .or_else(usual);
        let others = present
            .iter()
            .flat_map(std::env::split_paths)
            .filter(|folder| !own.contains(folder));
        std::env::join_paths(own.iter().cloned().chain(others))
            .map_err(|error| Error::new(format!("cannot extend `{name}`")).cause(error))
    }

    pub fn apply(&self, command: &mut Command) -> Result<()> {
        command.envs(&self.set);
        for name in self.prepend.keys() {
            command.env(name, self.search_path(name)?);
        }
        Ok(())
    }

    /// For `try-import %workspace%/.kitpin/bazelrc`.
    pub(super) fn bazelrc(&self) -> Result<String> {
        let mut text = String::from(
            "# Written by kitpin. In .bazelrc: try-import %workspace%/.kitpin/bazelrc\n",
        );
        for (name, value) in self
            .set
            .iter()
            .filter(|(name, _)| *name != "CMAKE_TOOLCHAIN_FILE")
        {
            shell::check_one_line(name, value, "a bazelrc")?;
            // Unlike a shell, Bazel reads a backslash as an escape inside quotes too.
            let plain = value
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "/-_.,:+=".contains(c));
            let value = if plain {
                value.clone()
            } else {
                format!("\"{}\"", value.replace('\\', r"\\").replace('"', "\\\""))
            };
            text +=
                &format!("build --repo_env={name}={value}\nbuild --action_env={name}={value}\n");
        }
        Ok(text)
    }
}
