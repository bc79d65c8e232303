//! The proxy's work in a source build. It keeps the machine's folders out of each command, checks what the compiler has
//! read, and records for the builder all that makes the result depend on the machine.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::compiler_command::CompilerCommand;
use super::dependency_file::files_in_rule;
use super::direct_calls::DirectCalls;
use super::invocation::{Argument, Invocation, Meaning, Tool};
use crate::error::{Error, Result, if_found};
use crate::host::{files, slashed};
use crate::model::host_flags::is_native_flag;

/// With these two variables set, clang appends the path of each header that it reads to a file.
pub const CLANG_PRINTS_HEADERS: &str = "CC_PRINT_HEADERS";
pub const CLANG_HEADERS_FILE: &str = "CC_PRINT_HEADERS_FILE";
/// clang adds the options in this variable to every command. The builder sets it for commands that pass the proxy by.
pub const CLANG_OPTIONS: &str = "CCC_OVERRIDE_OPTIONS";
/// GCC looks for its own parts here. The builder names an empty folder, so that a GCC which passes the proxy by fails.
pub const GCC_FOLDER: &str = "GCC_EXEC_PREFIX";
/// GCC writes a rule for Make into this file, unless the command asks for one itself.
const GCC_HEADERS_FILE: &str = "SUNPRO_DEPENDENCIES";
/// The value of each of these options is a folder that is searched.
const FOLDER_OPTIONS: [&str; 9] = [
    "-I",
    "-L",
    "-cxx-isystem",
    "-external:I",
    "-idirafter",
    "-imsvc",
    "-iquote",
    "-isystem",
    "--gcc-install-dir=",
];

/// How the proxy watches one source build.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Watch {
    /// The proxy appends a line to this file for each `Event`.
    pub record: PathBuf,
    /// This is `None` for a build that may see the machine.
    pub seal: Option<Seal>,
    /// This is `None` for CMake, which takes all from the toolchain file.
    pub direct_calls: Option<DirectCalls>,
}

/// What a sealed build may read.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Seal {
    /// The build's own folder. It may hold links to anywhere.
    pub workspace: PathBuf,
    /// The prefixes that it sees, and the folders of its compiler's own headers.
    pub readable: Vec<PathBuf>,
    /// The folder of links to the machine's C and C++ libraries, unless the kit has its own.
    pub sysroot: Option<PathBuf>,
    /// CMake's searches find nothing outside these folders and the sysroot.
    pub search_roots: Vec<PathBuf>,
}

/// One of the machine's compilers, as a source build starts it.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct MachineCompiler {
    pub program: PathBuf,
    /// These go first in every command: the words of `CC` or `CXX`, and those that name the sysroot.
    pub arguments: Vec<String>,
    pub link_arguments: Vec<String>,
    /// This is its `PATH`, on which a wrapper finds the real compiler, and that finds its assembler and linker.
    pub path: Vec<PathBuf>,
}

#[derive(Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub enum Event {
    /// A command had this flag, which asks for code for this very processor.
    NativeFlag(String),
    /// A command used this header or library of the machine.
    ForeignFile(PathBuf),
    /// A source was compiled, with `NDEBUG` defined or without.
    Compiled { has_ndebug: bool },
}

impl MachineCompiler {
    pub(super) fn command(&self, words: Vec<OsString>) -> CompilerCommand {
        let words = self.arguments.iter().map(OsString::from).chain(words);
        let mut command = CompilerCommand::new(&self.program, Tool::Gcc, words.collect());
        command.variables.extend([
            ("PATH".into(), std::env::join_paths(&self.path).ok()),
            (GCC_FOLDER.into(), None),
        ]);
        command
    }
}

impl Watch {
    /// `run` starts the command and gives its exit code.
    pub(super) fn run(
        &self,
        mut command: CompilerCommand,
        run: impl FnOnce(CompilerCommand) -> Result<i32>,
    ) -> Result<i32> {
        let here = std::env::current_dir()?;
        self.note_flags(&command.invocation, &here)?;
        // On a Windows host, the compiler searches no folder of the machine by itself.
        let Some(seal) = self.seal.as_ref().filter(|_| cfg!(unix)) else {
            return run(command);
        };
        for argument in &mut command.invocation.arguments {
            seal.redirect_folder(argument, &here);
        }
        seal.redirect_variables(&mut command, &here);
        let is_check = command.invocation.is_configure_check(&here);
        self.check(seal, named_files(&command.invocation), &here, is_check)?;
        if command.invocation.sources().next().is_none() {
            return run(command);
        }

        let headers = tempfile::tempdir()?;
        let (by_clang, by_gcc) = (headers.path().join("clang"), headers.path().join("gcc"));
        let own_rule = command.invocation.values("-MF").pop().map(PathBuf::from);
        command.set(CLANG_HEADERS_FILE, &by_clang);
        // GCC would take what follows a space in the value for the rule's target.
        let by_gcc_from_here = pathdiff::diff_paths(&by_gcc, &here);
        command.set(GCC_HEADERS_FILE, by_gcc_from_here.unwrap_or(by_gcc.clone()));
        let is_gcc = command.invocation.tool == Tool::Gcc;
        command.must_return = true;
        let code = run(command)?;

        let mut read = headers_from_clang(&by_clang)?;
        for rule in own_rule.into_iter().chain([by_gcc]).filter(|_| is_gcc) {
            read.extend(files_in_rule(&read_if_file(&rule)?));
        }
        self.check(seal, read, &here, is_check).map(|()| code)
    }

    /// Returns what the proxy has recorded so far.
    pub fn events(&self) -> Result<Vec<Event>> {
        let bytes = if_found(fs_err::read(&self.record))?.unwrap_or_default();
        let events = serde_json::Deserializer::from_slice(&bytes).into_iter();
        Ok(events.map_while(Result::ok).collect())
    }

    fn check(&self, seal: &Seal, paths: Vec<PathBuf>, here: &Path, is_check: bool) -> Result<()> {
        let Some(foreign) = paths.iter().find_map(|path| seal.foreign(&here.join(path))) else {
            return Ok(());
        };
        let error = Error::new(format!("`{}` is a file of this machine", foreign.display()));
        // A check fails just as it would on a machine without the file.
        if !is_check {
            self.note(&Event::ForeignFile(foreign))?;
        }
        Err(error.hint(
            "a source build may read only its own files and those of the packages in its `needs`",
        ))
    }

    fn note_flags(&self, invocation: &Invocation, here: &Path) -> Result<()> {
        let mut sources = invocation
            .sources()
            .map(|(index, _)| invocation.arguments[index].path());
        let is_check = invocation.is_configure_check(here);
        let mut native_flags = invocation.options().filter(|name| is_native_flag(name));
        // CMake's check that the compiler knows a flag has an empty program, and learns nothing about the processor.
        let is_empty =
            |source| read_if_file(source).is_ok_and(|text| text.len() < 40 && !text.contains('#'));
        if let Some(flag) = native_flags.next()
            && !(is_check && sources.all(is_empty))
        {
            self.note(&Event::NativeFlag(flag.into()))?;
        }
        if invocation.makes_objects() && !is_check {
            let mut arguments = invocation.arguments.iter().rev();
            let last = arguments.find_map(|argument| {
                let names_it = |option| {
                    argument
                        .value_of(option)
                        .is_some_and(|value| value.split('=').next() == Some("NDEBUG"))
                };
                names_it("-D")
                    .then_some(true)
                    .or(names_it("-U").then_some(false))
            });
            self.note(&Event::Compiled {
                has_ndebug: last == Some(true),
            })?;
        }
        Ok(())
    }

    fn note(&self, event: &Event) -> Result<()> {
        let line = serde_json::to_string(event).map_err(std::io::Error::from)? + "\n";
        let mut file = fs_err::OpenOptions::new()
            .create(true)
            .append(true)
            .open(&self.record)?;
        Ok(file.write_all(line.as_bytes())?)
    }
}

impl Seal {
    /// Returns the real path of a file that exists and that the build must not read.
    pub fn foreign(&self, path: &Path) -> Option<PathBuf> {
        if self.is_readable(&files::without_dots(path)) && !path.starts_with(&self.workspace) {
            return None;
        }
        let real = dunce::canonicalize(path)
            .ok()
            .filter(|real| real.is_file())?;
        let is_in_sysroot = self.in_sysroot(&real).exists();
        (!self.is_own(&real) && !is_in_sysroot).then_some(real)
    }

    fn is_readable(&self, path: &Path) -> bool {
        let mut folders = self.readable.iter().chain(&self.sysroot);
        folders.any(|folder| path.starts_with(folder))
    }

    fn is_own(&self, path: &Path) -> bool {
        path.starts_with(&self.workspace) || self.is_readable(path)
    }

    /// Without a sysroot, this gives a path where nothing is.
    fn in_sysroot(&self, path: &Path) -> PathBuf {
        let root = self
            .sysroot
            .clone()
            .unwrap_or(self.workspace.join(".no-sysroot"));
        let parts = path
            .components()
            .filter(|part| matches!(part, Component::Normal(_)));
        root.join(PathBuf::from_iter(parts))
    }

    /// Many projects name `/usr/local/include` and its like to be safe. They get what a bare machine has there.
    fn redirected(&self, folder: &Path, here: &Path) -> Option<PathBuf> {
        let path = files::without_dots(&here.join(folder));
        let is_allowed =
            self.is_own(&path) || files::real_path(&path).is_ok_and(|real| self.is_own(&real));
        (!is_allowed).then(|| self.in_sysroot(&path))
    }

    fn redirect_folder(&self, argument: &mut Argument, here: &Path) {
        let mut folders = Vec::from_iter(
            FOLDER_OPTIONS
                .iter()
                .filter_map(|option| argument.value_of(option)),
        );
        // In a list that is passed on, a folder is joined to its option or follows it.
        let passed_on = [linker_words(argument), words_after("-Wp,", argument)].concat();
        for (index, word) in passed_on.iter().enumerate() {
            match FOLDER_OPTIONS
                .iter()
                .find_map(|option| word.strip_prefix(option))
            {
                Some("") => folders.extend(passed_on.get(index + 1)),
                joined => folders.extend(joined),
            }
        }
        let changed =
            |folder: &str| Some((folder.to_owned(), self.redirected(folder.as_ref(), here)?));
        for (old, new) in Vec::from_iter(folders.into_iter().filter_map(changed)) {
            if let Some(word) = argument.words.last_mut() {
                *word = word
                    .to_string_lossy()
                    .replacen(&old, &slashed(&new), 1)
                    .into();
            }
        }
    }

    /// A build may also set a search path in the environment.
    fn redirect_variables(&self, command: &mut CompilerCommand, here: &Path) {
        for name in [
            "CPATH",
            "C_INCLUDE_PATH",
            "CPLUS_INCLUDE_PATH",
            "LIBRARY_PATH",
        ] {
            if let Some(value) = std::env::var_os(name) {
                let folders = std::env::split_paths(&value)
                    .map(|folder| self.redirected(&folder, here).unwrap_or(folder));
                command
                    .variables
                    .push((name.into(), std::env::join_paths(folders).ok()));
            }
        }
    }
}

/// Reads the file that clang has written for `CLANG_HEADERS_FILE`, in which quotes and backslashes are escaped.
pub fn headers_from_clang(file: &Path) -> Result<Vec<PathBuf>> {
    let text = read_if_file(file)?;
    let mut lines = Vec::from_iter(text.lines());
    lines.sort_unstable();
    lines.dedup();
    let unescaped = |line: &str| line.replace("\\\"", "\"").replace("\\\\", "\\").into();
    Ok(lines.into_iter().map(unescaped).collect())
}

fn read_if_file(path: &Path) -> Result<String> {
    let bytes = path.is_file().then(|| fs_err::read(path)).transpose()?;
    Ok(String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned())
}

/// Lists the inputs, and the words for the linker, any of which may be a file.
fn named_files(invocation: &Invocation) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for argument in &invocation.arguments {
        if matches!(argument.meaning, Meaning::Input(_)) {
            paths.push(argument.path().to_owned());
        }
        paths.extend(linker_words(argument).into_iter().map(PathBuf::from));
    }
    paths
}

fn linker_words(argument: &Argument) -> Vec<&str> {
    let mut words = words_after("-Wl,", argument);
    words.extend(argument.value_of("-Xlinker"));
    words
}

fn words_after<'a>(option: &str, argument: &'a Argument) -> Vec<&'a str> {
    argument
        .value_of(option)
        .into_iter()
        .flat_map(|list| list.split(','))
        .collect()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::error::join_with;

    #[test]
    fn only_folders_of_the_machine_are_redirected() {
        let seal = Seal {
            workspace: "/store/work".into(),
            readable: vec!["/store/need".into()],
            sysroot: Some("/S".into()),
            search_roots: Vec::new(),
        };
        for (line, wanted) in [
            (
                "-I/usr/local/include -isystem /opt/x",
                "-I/S/usr/local/include -isystem /S/opt/x",
            ),
            (
                "-L /usr/lib -Wl,-z,now,-L/usr/lib64",
                "-L /S/usr/lib -Wl,-z,now,-L/S/usr/lib64",
            ),
            (
                "-Wl,-L,/usr/lib -Wp,-I/usr/include",
                "-Wl,-L,/S/usr/lib -Wp,-I/S/usr/include",
            ),
            ("-I../../../usr/include", "-I/S/usr/include"),
            (
                "-I. -I../src -I/store/need/include -DA=/usr",
                "-I. -I../src -I/store/need/include -DA=/usr",
            ),
        ] {
            let mut invocation =
                Invocation::parse(Tool::Gcc, line.split(' ').map(OsString::from).collect());
            for argument in &mut invocation.arguments {
                seal.redirect_folder(argument, "/store/work/build".as_ref());
            }
            let words = invocation.words();
            assert_eq!(
                join_with(words.iter().map(|word| word.display()), " "),
                wanted
            );
        }
    }

    #[test]
    fn a_rule_for_make_gives_its_files() {
        let files = files_in_rule("a.o: my\\ file.c \\\n /usr/include/a$$b.h\n");
        assert_eq!(
            files,
            ["a.o:", "my file.c", "/usr/include/a$b.h"].map(PathBuf::from)
        );
    }
}
