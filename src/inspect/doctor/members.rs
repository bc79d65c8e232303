//! Checks that a kit's files are there, and that its programs start.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::checks::Checks;
use crate::error::{join, join_first};
use crate::host::{self, files, process};
use crate::kit::Member;
use crate::store;

pub const REPAIR: &str = "run `kitpin verify --repair`";

/// This says why a program does not start, or why a library does not load.
#[derive(Eq, Ord, PartialEq, PartialOrd)]
pub struct LoadFailure {
    pub why: String,
    pub fix: String,
}

impl LoadFailure {
    /// Recognises the failures that glibc's loader prints for a missing or an outdated library.
    pub fn of_loader(output: &str) -> Option<Self> {
        let mut lines = output.lines().map(str::trim);
        let missing = lines.find_map(|line| line.strip_suffix(" => not found"));
        let refused = between(output, "error while loading shared libraries: ", ":");
        if let Some(library) = missing.or(refused) {
            let why = format!("it needs `{library}`, which this machine lacks");
            let fix = format!("install the system package that has `{library}`");
            return Some(Self { why, fix });
        }
        let version = between(output, "version `", "' not found")?;
        let why = format!("it needs {version}, and this machine's library is too old");
        let fix = "use a newer system, or an older release of the package".into();
        Some(Self { why, fix })
    }
}

/// A message names at most this many files.
pub const MOST_NAMED: usize = 6;

pub fn check(checks: &mut Checks, member: &Member) {
    if member.pinned {
        check_files(checks, member);
    }
    check_programs(checks, member);
}

fn check_files(checks: &mut Checks, member: &Member) {
    let damage = match store::verify(&member.path, false) {
        Ok(damage) => damage,
        Err(error) => return checks.failed("files", &error),
    };
    let mut flaws: Vec<String> = damage.iter().map(ToString::to_string).collect();
    let walk = walkdir::WalkDir::new(&member.path).sort_by_file_name();
    for item in walk.into_iter().flatten() {
        let path = item.path();
        if item.path_is_symlink() && !path.exists() {
            let name = host::slashed_in(&member.path, path);
            flaws.push(format!("`{name}` is a dangling link"));
        }
    }
    let listed = format!("{}: {}", member.recipe, join_first(&flaws, MOST_NAMED));
    if !damage.is_empty() {
        checks.problem("files", listed, REPAIR);
    } else if !flaws.is_empty() {
        checks.remark("files", format!("{listed}, as in its archives"));
    } else {
        checks.ok("files", format!("{}: no file is missing", member.recipe));
    }
}

fn check_programs(checks: &mut Checks, member: &Member) {
    let programs = programs(member);
    let mut all_start = true;
    for program in &programs {
        if let Some(LoadFailure { why, fix }) = load_failure(program) {
            let name = files::name_of(program);
            checks.problem(
                "tools",
                format!("`{name}` of {} does not start: {why}", member.recipe),
                fix,
            );
            all_start = false;
        }
    }
    if all_start && !programs.is_empty() {
        let names = join(programs.iter().map(|path| files::name_of(path)));
        checks.ok("tools", format!("{}: {names} can start", member.recipe));
    }
}

fn programs(member: &Member) -> Vec<PathBuf> {
    let layout = &member.recipe.layout;
    if layout.tools.is_empty() {
        // A manifest that names no tools usually has a program of the package's name.
        let in_folder =
            |folder: PathBuf| which::which_in(&*member.recipe.name, Some(&folder), &folder).ok();
        let folders = layout.path_folders(&member.path);
        return Vec::from_iter(folders.into_iter().find_map(in_folder));
    }
    let tools = layout.tools.values().map(|tool| tool.under(&member.path));
    tools.filter(|path| !path.is_dir()).collect()
}

/// Any exit code will do, since not all programs know `--version`. Only the loader's refusal counts.
fn load_failure(program: &Path) -> Option<LoadFailure> {
    const DLL_NOT_FOUND: i32 = 0xc000_0135_u32.cast_signed();
    let failure = |why: String, fix: &str| {
        let fix = fix.to_owned();
        Some(LoadFailure { why, fix })
    };
    let mut command = Command::new(program);
    let output = match command.arg("--version").stdin(Stdio::null()).output() {
        Ok(output) => output,
        Err(error) => return failure(error.to_string(), fix_for(&error, program)),
    };
    let said = String::from_utf8_lossy(&output.stderr);
    LoadFailure::of_loader(&said).or_else(|| match output.status.code() {
        Some(DLL_NOT_FOUND) => {
            let fix = "install Microsoft's Visual C++ Redistributable";
            failure("a DLL is missing".into(), fix)
        }
        None | Some(126 | 127) => {
            let why = format!("{}: {}", output.status, process::last_lines(&said, 2));
            failure(why, REPAIR)
        }
        Some(_) => None,
    })
}

fn fix_for(error: &io::Error, program: &Path) -> &'static str {
    match error.kind() {
        io::ErrorKind::PermissionDenied => {
            "run `kitpin verify --repair`; if the file system is mounted `noexec`, set `KITPIN_HOME` to another"
        }
        io::ErrorKind::NotFound if program.exists() => {
            "its loader is missing; these programs need a Linux with glibc"
        }
        _ => REPAIR,
    }
}

pub fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(start)?;
    let (inner, _) = rest.split_once(end)?;
    Some(inner)
}
