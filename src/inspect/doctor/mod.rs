//! Checks the machine and the kit. No check prints a secret, so the result can go into a bug report.

mod compile;
mod machine;

use std::path::Path;
use std::process::{Command, Stdio};

use serde::Serialize;

use crate::error::{Error, join};
use crate::host::{self, files, process};
use crate::kit::{Kit, Member};
use crate::model::{Role, Version};
use crate::store::{self, Presence};

/// The oldest CMake that the modules in `toolchains/` work with.
const OLDEST_CMAKE: &str = "3.25";

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Note,
    /// The kit works in spite of it, but other builds may not.
    Warning,
    Problem,
}

#[derive(Debug, Serialize)]
pub struct Check {
    pub status: Status,
    pub topic: &'static str,
    pub message: String,
    pub fix: Option<String>,
}

#[derive(Default)]
pub struct Checks(pub Vec<Check>);

impl Checks {
    pub fn ok(&mut self, topic: &'static str, message: impl Into<String>) {
        self.0.push(Check {
            status: Status::Ok,
            topic,
            message: message.into(),
            fix: None,
        });
    }

    pub fn add(
        &mut self,
        status: Status,
        topic: &'static str,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) {
        self.0.push(Check {
            status,
            topic,
            message: message.into(),
            fix: Some(fix.into()).filter(|fix| !fix.is_empty()),
        });
    }

    pub fn failed(&mut self, topic: &'static str, error: &Error) {
        let details = error.details();
        let place = details.place.iter().map(|place| {
            let line = place
                .text
                .bytes()
                .take(place.span.start)
                .filter(|byte| *byte == b'\n')
                .count()
                + 1;
            format!("{}:{line}", files::name_of(&place.path))
        });
        let parts: Vec<String> = place
            .chain([details.message.clone()])
            .chain(details.causes.iter().cloned())
            .collect();
        self.add(
            Status::Problem,
            topic,
            parts.join(": "),
            details.hints.join("; "),
        );
    }

    /// `folder` is the kit's, if the kit is installed and written.
    pub fn examine(&mut self, kit: Option<&Kit>, folder: Option<&Path>) {
        let before = self.problems();
        for member in kit
            .iter()
            .flat_map(|kit| &kit.members)
            .filter(|member| member.presence == Presence::Ready)
        {
            if member.pinned {
                self.files(member);
            }
            self.programs(member);
        }
        if let Some((kit, folder)) = kit.zip(folder).filter(|_| self.problems() == before) {
            compile::check(self, kit, folder);
        }
        self.cmake(kit);
        machine::check(self, kit);
    }

    pub fn problems(&self) -> usize {
        self.0
            .iter()
            .filter(|check| check.status == Status::Problem)
            .count()
    }

    fn files(&mut self, member: &Member) {
        let damage = match store::verify(&member.path, false) {
            Ok(damage) => damage,
            Err(error) => return self.failed("files", &error),
        };
        let links = walkdir::WalkDir::new(&member.path)
            .sort_by_file_name()
            .into_iter()
            .flatten()
            .filter(|item| item.path_is_symlink() && !item.path().exists());
        let dangling = links.map(|item| {
            format!(
                "`{}` is a dangling link",
                host::slashed(
                    item.path()
                        .strip_prefix(&member.path)
                        .unwrap_or(item.path())
                )
            )
        });
        let all: Vec<String> = damage
            .iter()
            .map(ToString::to_string)
            .chain(dangling)
            .collect();
        let listed = format!(
            "{}: {}{}",
            member.recipe,
            join(all.iter().take(6)),
            if all.len() > 6 { ", and more" } else { "" }
        );
        match (damage.is_empty(), all.is_empty()) {
            (true, true) => self.ok("files", format!("{}: all there", member.recipe)),
            (true, false) => self.add(
                Status::Note,
                "files",
                format!("{listed}, as in its archives"),
                "",
            ),
            (false, _) => self.add(
                Status::Problem,
                "files",
                listed,
                "run `kitpin verify --repair`",
            ),
        }
    }

    /// Starts each program. Any exit code will do, since not all know `--version`; only the loader's refusal counts.
    fn programs(&mut self, member: &Member) {
        let mut programs: Vec<_> = member
            .recipe
            .layout
            .tools
            .keys()
            .filter_map(|role| member.tool(role))
            .filter(|path| !path.is_dir())
            .collect();
        if member.recipe.layout.tools.is_empty() {
            // A manifest that names no tools usually has a program of the package's name.
            programs.extend(
                member
                    .recipe
                    .layout
                    .path_folders(&member.path)
                    .iter()
                    .find_map(|folder| {
                        which::which_in(&*member.recipe.name, Some(folder), folder).ok()
                    }),
            );
        }
        let before = self.problems();
        for program in &programs {
            if let Err((why, fix)) = starts(program) {
                self.add(
                    Status::Problem,
                    "tools",
                    format!(
                        "`{}` of {} does not start: {why}",
                        files::name_of(program),
                        member.recipe
                    ),
                    fix,
                );
            }
        }
        if self.problems() == before && !programs.is_empty() {
            self.ok(
                "tools",
                format!(
                    "{}: {} can start",
                    member.recipe,
                    join(programs.iter().map(|path| files::name_of(path)))
                ),
            );
        }
    }

    fn cmake(&mut self, kit: Option<&Kit>) {
        let fix = format!(
            "run `kitpin install{} cmake`",
            kit.map(|kit| kit.plan.kit_flag()).unwrap_or_default()
        );
        let Some(cmake) = kit
            .and_then(|kit| kit.facts().tool(Role::Cmake.tool()))
            .or_else(|| process::find(Role::Cmake.tool()))
        else {
            return self.add(
                Status::Note,
                "cmake",
                "there is no CMake in the kit or on `PATH`",
                fix,
            );
        };
        let stated = process::output(Command::new(&cmake).arg("--version")).unwrap_or_default();
        let Some(version) = stated
            .split_whitespace()
            .nth(2)
            .and_then(|word| word.split('-').next()?.parse::<Version>().ok())
        else {
            return self.add(
                Status::Warning,
                "cmake",
                format!("`{}` does not tell its version", cmake.display()),
                fix,
            );
        };
        let by_rules = kit
            .and_then(|kit| kit.plan.oldest_cmake().cloned())
            .into_iter();
        match by_rules
            .chain(OLDEST_CMAKE.parse())
            .max()
            .filter(|least| version < *least)
        {
            Some(least) => self.add(
                Status::Problem,
                "cmake",
                format!(
                    "`{}` is {version}, and the kit needs {least} or later",
                    cmake.display()
                ),
                fix,
            ),
            None => self.ok("cmake", format!("{version}, `{}`", cmake.display())),
        }
    }
}

/// Why a program does not start, and the fix.
fn starts(program: &Path) -> Result<(), (String, String)> {
    const DLL_NOT_FOUND: i32 = 0xc000_0135_u32.cast_signed();
    let output = Command::new(program).arg("--version").stdin(Stdio::null()).output().map_err(|error| {
        let fix = match error.kind() {
            std::io::ErrorKind::PermissionDenied => {
                "run `kitpin verify --repair`; if the file system is mounted `noexec`, set `KITPIN_HOME` to another"
            }
            std::io::ErrorKind::NotFound if program.exists() => {
                "its loader is missing; these programs need a Linux with glibc"
            }
            _ => "run `kitpin verify --repair`",
        };
        (error.to_string(), fix.to_owned())
    })?;
    let said = String::from_utf8_lossy(&output.stderr);
    if let Some(library) = said
        .split_once("error while loading shared libraries: ")
        .and_then(|(_, rest)| rest.split(':').next())
    {
        return Err((
            format!("it needs `{library}`, which this machine lacks"),
            format!("install the system package that has `{library}`"),
        ));
    }
    if let Some(version) = said
        .split_once("version `")
        .and_then(|(_, rest)| rest.split_once("' not found"))
        .map(|(version, _)| version)
    {
        return Err((
            format!("it needs {version}, and this machine's library is too old"),
            "use a newer system, or an older release of the package".into(),
        ));
    }
    match output.status.code() {
        Some(DLL_NOT_FOUND) => Err((
            "a DLL is missing".into(),
            "install Microsoft's Visual C++ Redistributable".into(),
        )),
        None | Some(126 | 127) => Err((
            format!("{}: {}", output.status, process::last_lines(&said, 2)),
            "run `kitpin verify --repair`".into(),
        )),
        Some(_) => Ok(()),
    }
}
