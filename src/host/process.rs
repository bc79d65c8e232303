//! Finds and starts other programs.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::observed::{self, Question, note};
use crate::error::{Error, Result};

/// In a kit's folder, this one has the entry points called `cc`, `c++` and so on.
pub const USUAL_COMPILERS_FOLDER: &str = "_tools/host";

/// Those entry points are links to a script of this name. ccache passes over a program whose real name starts so, and
/// thus goes on telling the machine's compilers apart.
pub const USUAL_COMPILERS_SCRIPT: &str = "ccache-passes-this-over";

/// Looks a program up on `PATH`, with `PATHEXT` on Windows. For a name such as `cc`, it finds the machine's own program.
pub fn find(program: impl AsRef<OsStr>) -> Option<PathBuf> {
    if observed::is_recording() {
        for folder in folders_in("PATH") {
            note(Question::Metadata, &folder.join(program.as_ref()));
        }
    }
    let is_entry_point = |path: &PathBuf| {
        note(Question::RealPath, path)
            .canonicalize()
            .is_ok_and(|real| real.ends_with(USUAL_COMPILERS_SCRIPT))
    };
    which::which_all(program)
        .ok()?
        .find(|path| !is_entry_point(path))
}

/// Lists the folders in a search path of this process, such as `PATH`.
pub fn folders_in(name: &str) -> Vec<PathBuf> {
    let mut present = super::var_os(name).filter(|value| !value.is_empty());
    // Without any `PATH`, programs are looked for in the system's usual places.
    if present.is_none() && name == "PATH" && cfg!(unix) {
        present = Some("/usr/local/bin:/usr/bin:/bin".into());
    }
    present.iter().flat_map(std::env::split_paths).collect()
}

/// Returns `PATH`, without the folder in which an active kit has its entry points for the machine's compilers.
pub fn path_without_usual_compilers() -> Option<OsString> {
    let path = super::var_os("PATH")?;
    let folders =
        std::env::split_paths(&path).filter(|folder| !folder.ends_with(USUAL_COMPILERS_FOLDER));
    std::env::join_paths(folders).ok()
}

/// Returns what any program needs to run on this system, with `home` as its home and its folder for temporary files.
pub fn bare_environment(home: &Path) -> BTreeMap<String, OsString> {
    let mut variables = BTreeMap::new();
    if cfg!(windows) {
        let architecture = if cfg!(target_arch = "aarch64") {
            "ARM64"
        } else {
            "AMD64"
        };
        variables.extend([
            ("SystemRoot", windows_folder().into()),
            ("ComSpec", windows_folder().join(r"System32\cmd.exe").into()),
            ("PATHEXT", ".COM;.EXE;.BAT;.CMD".into()),
            ("PROCESSOR_ARCHITECTURE", architecture.into()),
        ]);
        variables.extend(["USERPROFILE", "TEMP", "TMP"].map(|name| (name, home.into())));
    } else {
        variables.extend(["HOME", "TMPDIR"].map(|name| (name, home.into())));
    }
    variables
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value))
        .collect()
}

/// Lists the folders of the system's own programs, such as the shell and the assembler.
pub fn system_folders() -> Vec<PathBuf> {
    if cfg!(windows) {
        vec![windows_folder().join("System32"), windows_folder()]
    } else {
        vec!["/usr/bin".into(), "/bin".into()]
    }
}

fn windows_folder() -> PathBuf {
    std::env::var_os("SystemRoot").map_or(r"C:\Windows".into(), PathBuf::from)
}

/// Runs a program and returns all that it printed. A failure's cause is the end of that.
pub fn output(command: &mut Command) -> Result<String> {
    output_with_cause(command, |text| last_lines(text, 12))
}

/// Does the same, but `cause` picks a failure's cause out of what was printed.
pub fn output_with_cause(command: &mut Command, cause: fn(&str) -> String) -> Result<String> {
    observed::forbid_while_recording()?;
    let program = Path::new(command.get_program()).display().to_string();
    let output = command
        .stdin(Stdio::null())
        .output()
        .map_err(|error| Error::new(format!("cannot start `{program}`")).cause(error))?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if !output.status.success() {
        let error = Error::new(format!("`{program}` failed ({})", output.status));
        return Err(error.cause(cause(&text)));
    }
    Ok(text)
}

pub fn last_lines(text: &str, count: usize) -> String {
    let lines: Vec<&str> = text.trim_end().lines().collect();
    lines[lines.len().saturating_sub(count)..].join("\n")
}

/// Becomes the command, so that its exit code and signals are this process's own.
#[cfg(unix)]
pub fn hand_over(command: &mut Command) -> io::Result<i32> {
    Err(std::os::unix::process::CommandExt::exec(command))
}

/// Runs the command and returns its exit code. Ctrl-C reaches it through the console, so kitpin only waits.
#[cfg(windows)]
pub fn hand_over(command: &mut Command) -> io::Result<i32> {
    let path = command
        .get_envs()
        .find(|(name, _)| name.eq_ignore_ascii_case("PATH"))
        .and_then(|(_, value)| value);
    let path = path
        .map(OsStr::to_owned)
        .or_else(|| std::env::var_os("PATH"));
    let folder = command
        .get_current_dir()
        .map_or_else(std::env::current_dir, |folder| Ok(folder.to_owned()))?;
    // `Command` alone tries only `.exe`.
    let program = which::which_in(command.get_program(), path, &folder)
        .map_err(|_| io::ErrorKind::NotFound)?;
    let mut found = Command::new(program);
    found.args(command.get_args()).current_dir(folder);
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => found.env(name, value),
            None => found.env_remove(name),
        };
    }
    let _ = ctrlc::set_handler(|| ());
    Ok(found.status()?.code().unwrap_or(1))
}

/// Makes the programs that this one starts look for DLLs in `folder` before System32, which `PATH` comes after.
#[cfg(windows)]
pub fn prefer_dlls_in(folder: &Path) -> Result<()> {
    use std::os::windows::ffi::OsStrExt;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn SetDllDirectoryW(folder: *const u16) -> i32;
    }
    let wide: Vec<u16> = folder.as_os_str().encode_wide().chain([0]).collect();
    // SAFETY: `wide` ends in a zero and outlives the call, which copies it.
    if unsafe { SetDllDirectoryW(wide.as_ptr()) } != 0 {
        return Ok(());
    }
    let why = io::Error::last_os_error();
    Err(
        Error::new(format!("cannot search `{}` for DLLs", folder.display()))
            .cause(why)
            .hint("set `KITPIN_HOME` to a shorter path, and run `kitpin install`"),
    )
}

/// Elsewhere a program's own search path names the kit's libraries.
#[cfg(not(windows))]
pub fn prefer_dlls_in(_folder: &Path) -> Result<()> {
    Ok(())
}

/// Tells whether there is a person who can see a question and answer it.
pub fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Keeps a program from opening the terminal itself, as ssh does to ask for a password even if its input is a file.
#[cfg(unix)]
pub fn keep_from_terminal(command: &mut Command) {
    let leave = || {
        // SAFETY: these three calls may be made between `fork` and `exec`, and get only a constant and their own file.
        unsafe {
            let terminal = libc::open(c"/dev/tty".as_ptr(), libc::O_RDONLY | libc::O_NONBLOCK);
            if terminal >= 0 {
                libc::ioctl(terminal, libc::TIOCNOTTY as _);
                libc::close(terminal);
            }
        }
        Ok(())
    };
    // SAFETY: `leave` allocates nothing and takes no lock.
    unsafe { std::os::unix::process::CommandExt::pre_exec(command, leave) };
}

/// On Windows a program that loses the console opens one of its own, so it keeps kitpin's.
#[cfg(windows)]
pub fn keep_from_terminal(_: &mut Command) {}

/// Notes the terminal's modes, and returns what puts them back.
#[cfg(unix)]
pub fn terminal_restorer() -> impl Fn() + Send + 'static {
    use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};
    let saved = tcgetattr(io::stdin()).ok();
    move || {
        _ = saved
            .as_ref()
            .map(|modes| tcsetattr(io::stdin(), OptionalActions::Now, modes))
    }
}

/// The console's modes are left alone on Windows.
#[cfg(windows)]
pub fn terminal_restorer() -> impl Fn() + Send + 'static {
    || ()
}

/// Makes a write past `ulimit -f` an error that kitpin can report, where it would be a fatal signal.
pub fn survive_file_size_limit() {
    #[cfg(unix)]
    {
        extern "C" fn ignore(_: libc::c_int) {}
        // SAFETY: the handler does nothing. Unlike `SIG_IGN`, it is not passed on to the programs that kitpin starts.
        unsafe { libc::signal(libc::SIGXFSZ, ignore as *const () as libc::sighandler_t) };
    }
}

/// Returns how many files one kind of work may keep open, so that all kinds together stay within this process's limit.
pub fn spare_files() -> usize {
    #[cfg(unix)]
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
    #[cfg(not(unix))]
    let limit: Option<u64> = None;
    (limit.unwrap_or(u64::MAX).min(1 << 16) as usize / 8).max(1)
}

/// Keeps a file open in the program that `hand_over` starts. On Windows this process stays, and keeps it.
pub fn pass_on(file: std::fs::File) -> io::Result<std::fs::File> {
    #[cfg(unix)]
    {
        // Scripts use the numbers below.
        const LOWEST: i32 = 20;
        let copy = rustix::io::fcntl_dupfd_cloexec(&file, LOWEST)?;
        rustix::io::fcntl_setfd(&copy, rustix::io::FdFlags::empty())?;
        Ok(copy.into())
    }
    #[cfg(not(unix))]
    Ok(file)
}
