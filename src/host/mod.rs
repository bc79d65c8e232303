//! Holds all that differs by operating system.

mod change_stamp;
pub mod confine;
pub mod files;
pub mod gpu;
pub mod mounted;
pub mod msvc;
pub mod nuget;
pub mod observed;
pub mod pending;
pub mod pending_folder;
pub mod private_opt;
pub mod process;
pub mod process_group;
mod typed_path;

use std::env;
use std::path::{Path, PathBuf};

pub use change_stamp::{ChangeStamp, change_stamp, file_state};
pub use observed::Observed;
use observed::Question;
pub use typed_path::typed_path;

use crate::error::{Context, Error, Result};
use crate::model::Platform;

pub fn platform() -> Result<Platform> {
    format!("{}-{}", env::consts::OS, env::consts::ARCH)
        .parse()
        .map_err(|error: Error| error.context("kitpin does not run here"))
}

/// Where this program was when it started. Its file may have been replaced since.
pub fn own_path() -> &'static Path {
    static PATH: std::sync::OnceLock<PathBuf> = std::sync::OnceLock::new();
    PATH.get_or_init(|| env::current_exe().unwrap_or_else(|_| "kitpin".into()))
}

/// A path at which this program's own bytes can be read, even after its file has been replaced.
pub fn own_content() -> &'static Path {
    Some(Path::new("/proc/self/exe"))
        .filter(|path| cfg!(unix) && path.exists())
        .unwrap_or(own_path())
}

/// The text of a file as a word of a command. Only on Windows does it have to be Unicode.
pub fn os_string(bytes: Vec<u8>) -> std::ffi::OsString {
    #[cfg(unix)]
    return std::os::unix::ffi::OsStringExt::from_vec(bytes);
    #[cfg(not(unix))]
    return String::from_utf8_lossy(&bytes).into_owned().into();
}

pub fn machine_name() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}

/// Reads an environment variable. An empty one counts as unset.
pub fn var(name: &str) -> Option<String> {
    var_os(name)
        .filter(|value| !value.is_empty())
        .map(|value| value.to_string_lossy().into_owned())
}

/// Reads an environment variable as it is.
pub fn var_os(name: &str) -> Option<std::ffi::OsString> {
    env::var_os(observed::note(Question::Variable, name.as_ref()))
}

/// Returns the number of the user whose rights this process has. It is 0 on Windows.
pub fn user() -> u32 {
    #[cfg(unix)]
    return rustix::process::geteuid().as_raw();
    #[cfg(not(unix))]
    return 0;
}

pub fn switch(name: &str) -> bool {
    var(name)
        .is_some_and(|value| !matches!(value.to_lowercase().as_str(), "0" | "false" | "no" | "off"))
}

/// Describes this machine's processor, as far as `-march=native` goes by it. Outside Linux, the text may be empty.
pub fn processor() -> String {
    let _ = observed::forbid_while_recording();
    let text = fs_err::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let starts = ["CPU part", "Features", "flags", "model"];
    let first = text.lines().take_while(|line| !line.is_empty());
    let lines = first.filter(|line| starts.iter().any(|start| line.starts_with(start)));
    String::from_iter(lines) + &var("PROCESSOR_IDENTIFIER").unwrap_or_default()
}

/// Returns the folder that holds everything kitpin keeps.
pub fn home() -> Result<PathBuf> {
    match env::var_os("KITPIN_HOME").filter(|home| !home.is_empty()) {
        Some(home) => {
            files::real_path(&typed_path(home.as_ref()).context(|| "cannot use `KITPIN_HOME`")?)
        }
        None => match directories::BaseDirs::new() {
            Some(folders) => files::real_path(&folders.data_local_dir().join("kitpin")),
            None => Err(Error::new("this user has no home folder")
                .hint("set `KITPIN_HOME` to a folder for packages")),
        },
    }
}

/// Returns the path of the configuration that an administrator writes for all users.
pub fn site_config() -> PathBuf {
    var("KITPIN_SITE_CONFIG")
        .map(PathBuf::from)
        .unwrap_or_else(|| match var("ProgramData") {
            Some(data) if cfg!(windows) => Path::new(&data).join("kitpin").join("config.toml"),
            _ => PathBuf::from("/etc/kitpin/config.toml"),
        })
}

/// Tells whether a compiler will find the C library's headers here. Only Linux keeps them in a package of their own.
pub fn has_libc_headers() -> bool {
    !cfg!(target_os = "linux") || system_path("usr/include/stdio.h").observed().exists()
}

/// Returns a path under `/` from which kitpin learns about the machine. `KITPIN_SYSTEM_ROOT` names another root.
pub fn system_path(path: &str) -> PathBuf {
    Path::new(&var("KITPIN_SYSTEM_ROOT").unwrap_or_else(|| "/".into())).join(path)
}

/// Writes a path as it counts from `folder`, with `/` between its parts. A path outside that folder stays whole.
pub fn slashed_in(folder: &Path, path: &Path) -> String {
    slashed(path.strip_prefix(folder).unwrap_or(path))
}

/// Writes a path with `/` between its parts, as CMake wants it.
pub fn slashed(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) {
        text.replace('\\', "/")
    } else {
        text.into_owned()
    }
}
