//! `kitpin-launch [TARGET [EPOCH]] -- COMMAND...` runs a compile or link so that no folder and no time gets into its output.
//! `kitpin-launch --shipped PREFIX FOLDER` serves `kitpin_install_runtime()`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use super::command_line::{CommandLine, Tool};
use super::cuid;
use super::description::{Description, EPOCH, LINKER_FLAGS, names};
use super::links::{self, Links};
use super::places::Places;
use super::shipped;
use crate::error::{Error, Result};
use crate::host::pending;
use crate::host::{self, files, process, slashed};

pub const NAME: &str = "kitpin-launch";
/// Set for the command, which may be an entry point and call the launcher again.
const IS_LAUNCHED: &str = "KITPIN_LAUNCHED";

/// Does the launcher's work if this program is it, and gives the exit code.
pub fn run_if_launcher() -> Option<Result<i32>> {
    let mut words = std::env::args_os();
    let own_path = PathBuf::from(words.next()?);
    if !own_path.file_stem()?.eq_ignore_ascii_case(NAME) {
        return None;
    }
    let options: Vec<OsString> = words.by_ref().take_while(|word| word != "--").collect();
    if let [first, prefix, copies] = &options[..]
        && first == "--shipped"
    {
        return Some(shipped::take_store_out(prefix.as_ref(), copies.as_ref()).map(|()| 0));
    }
    let option = |index: usize| Some(options.get(index)?.to_string_lossy().into_owned());
    let launch = Launch {
        target: option(0).unwrap_or_default(),
        epoch: host::var("SOURCE_DATE_EPOCH")
            .or(option(1))
            .unwrap_or(EPOCH.into()),
    };
    Some(launch.run(&own_path, words.collect()).map_err(|error| {
        error
            .context("cannot run a command of a reproducible build")
            .or_hint("run `kitpin install`, and build again")
    }))
}

struct Launch {
    /// CMake's name for what is being built.
    target: String,
    epoch: String,
}

impl Launch {
    fn run(&self, own_path: &Path, words: Vec<OsString>) -> Result<i32> {
        let texts: Option<Vec<String>> = words
            .iter()
            .map(|word| word.to_str().map(str::to_owned))
            .collect();
        let line = texts.and_then(|texts| CommandLine::parse(&texts));
        let Some(line) = line.filter(|_| !host::switch(IS_LAUNCHED)) else {
            return hand_over(self.command(&words)?);
        };

        let real_path = files::real_path(own_path)?;
        let description = Description::read(real_path.parent().unwrap_or(&real_path))?;
        let project = project_of(own_path, &real_path, description.project_up);
        let sources = line.sources().into_iter();
        let sources =
            Vec::from_iter(sources.map(|source| Path::new(&line.arguments[source.index])));
        let places = Places::find(&description, &project, &sources)?;
        if !(description.has_hip && cuid::has_several(&line)) {
            return self.run_one(line, &description, &places, true);
        }

        let objects = tempfile::tempdir()?;
        for part in cuid::one_source_each(&line, &slashed(objects.path())) {
            let code = self.run_one(part, &description, &places, false)?;
            if code != 0 {
                return Ok(code);
            }
        }
        Ok(0)
    }

    /// If nothing is left to do afterwards, this process becomes the command.
    fn run_one(
        &self,
        mut line: CommandLine,
        description: &Description,
        places: &Places,
        is_last: bool,
    ) -> Result<i32> {
        let mut flags = Vec::new();
        if line.tool != Tool::LldLink && (!line.links() || !line.sources().is_empty()) {
            flags = compile_flags(&line, description, places, &self.target)?;
        }
        let links_for_windows = description.is_for_windows && line.links();
        let is_cached = !description.is_for_windows && line.has_launcher("ccache");
        let with_kit = is_cached || links_for_windows && !self.target.is_empty();
        let links = (line.makes_objects() || with_kit)
            .then(|| Links::make(places, with_kit))
            .flatten();

        let dependency_file = line.values("-MF").pop().map(PathBuf::from);
        let compiler = places.neutral(&line.program);
        let is_pinned = compiler.starts_with(&format!("{}/", names::STORE));
        if let Some(links) = &links {
            links.lead_through(&mut line)?;
            if !flags.is_empty() {
                flags.extend(links.maps());
            }
            // Otherwise clang names its own headers and its linker by their real paths.
            if with_kit && is_pinned && line.tool == Tool::Clang {
                flags.push("-no-canonical-prefixes".into());
            }
        }
        line.add_flags(flags);

        let mut command = self.command(&Vec::from_iter(line.words().map(OsString::from)))?;
        // Compilers and ccache make paths absolute with it. Counters and precompiled headers are read elsewhere.
        let keeps_paths = line.has(&["--coverage", "-fprofile-arcs", "-emit-pch"]);
        let is_hashed = is_cached && links.is_some() && !keeps_paths;
        let here = links::constant_here().filter(|_| is_hashed);
        command.env("PWD", here.unwrap_or(&places.here));
        if links_for_windows {
            let users = host::var("_LINK_").unwrap_or_default();
            command.env("_LINK_", format!("{} {users}", LINKER_FLAGS.join(" ")));
        }
        if is_cached && is_pinned {
            // ccache would hash the time of the compiler's install, and a locale that clang does not read.
            command.env("CCACHE_COMPILERCHECK", format!("string:{compiler}"));
            for name in ["LANG", "LC_ALL", "LC_CTYPE", "LC_MESSAGES"] {
                command.env_remove(name);
            }
        }
        match links {
            Some(links) => run_through(&links, command, dependency_file.as_deref()),
            None if is_last => hand_over(command),
            None => Ok(command
                .status()
                .map_err(cannot_start(&command))?
                .code()
                .unwrap_or(1)),
        }
    }

    fn command(&self, words: &[OsString]) -> Result<Command> {
        let Some((program, arguments)) = words.split_first() else {
            return Err(Error::new("none is given").hint("builds call this program by themselves"));
        };
        let mut command = Command::new(program);
        command.args(arguments).env(IS_LAUNCHED, "1");
        command.env("SOURCE_DATE_EPOCH", &self.epoch);
        Ok(command)
    }
}

/// As the launcher's path or the shell spells it, which may be through a link.
fn project_of(own_path: &Path, real_path: &Path, up: usize) -> PathBuf {
    let real = real_path.ancestors().nth(up + 2).unwrap_or(real_path);
    let shells = PathBuf::from(host::var("PWD").unwrap_or_default());
    let is_other_spelling = |path: &&Path| {
        let is_plain =
            path.is_absolute() && !path.components().any(|part| part == Component::ParentDir);
        is_plain && *path != real && files::real_path(path).is_ok_and(|found| found == real)
    };
    let mut spellings = own_path.ancestors().chain(shells.ancestors());
    spellings.find(is_other_spelling).unwrap_or(real).to_owned()
}

fn compile_flags(
    line: &CommandLine,
    description: &Description,
    places: &Places,
    target: &str,
) -> Result<Vec<String>> {
    let mut flags = places.maps();
    if description.has_hip {
        flags.extend(cuid::flags(line, places, target)?);
    }
    if description.is_for_windows && line.tool != Tool::Gcc {
        // No time in the object's header, and neither the command nor the object's path in its debug information.
        let more = "--start-no-unused-arguments -mno-incremental-linker-compatible -gno-codeview-command-line \
            -Xclang -object-file-name=- --end-no-unused-arguments";
        flags.extend(more.split(' ').map(str::to_owned));
    }
    Ok(flags)
}

fn run_through(links: &Links, mut command: Command, dependency_file: Option<&Path>) -> Result<i32> {
    let output = command.stdin(Stdio::inherit()).output();
    let output = output.map_err(cannot_start(&command))?;
    io::stdout().write_all(&links.lead_back(&output.stdout, str::to_owned))?;
    io::stderr().write_all(&links.lead_back(&output.stderr, str::to_owned))?;
    if let Some(file) = dependency_file.filter(|file| file.is_file()) {
        let for_make = |path: &str| {
            path.replace('$', "$$")
                .replace(' ', "\\ ")
                .replace('#', "\\#")
        };
        pending::replace(file, &links.lead_back(&fs_err::read(file)?, for_make))?;
    }
    output.status.code().ok_or_else(|| {
        Error::new(format!("it ended with {}", output.status))
            .hint("if the machine ran out of memory, build with fewer jobs")
    })
}

fn hand_over(mut command: Command) -> Result<i32> {
    process::hand_over(&mut command).map_err(cannot_start(&command))
}

fn cannot_start(command: &Command) -> impl FnOnce(io::Error) -> Error + use<> {
    let program = command.get_program().display().to_string();
    move |error| Error::new(format!("cannot start `{program}`")).cause(error)
}
