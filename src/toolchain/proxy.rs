//! The compiler proxy, which is kitpin itself, acting by the name of the entry point through which it was started.
//!
//! It parses a compiler's command once and applies three stages: the kit's flags, keeping host flags from device code,
//! and reproducibility. It starts the kit's ccache, and completes dependency files. Where it has nothing to do afterwards, it becomes the compiler.
//!
//! On Windows an entry point is a copy of the proxy. Elsewhere it is a script that starts the proxy in the store as
//! `kitpin --entry-point SCRIPT ARGUMENTS...`.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::compiler_command::{CompilerCommand, Variable, start};
use super::entry_points::{self, EntryPoint};
use super::invocation::{Invocation, Tool};
use super::reproducible::{self, Build};
use super::seal::MachineCompiler;
use super::variables::{HIPCC_GPUS, MISLEADING_VARIABLES};
use super::{
    CODE_ID_FILE, FILE, SCHEMA, TOOLCHAIN_FILE, Toolchain, USES_DEBUG_FILES, USUAL_PLACE,
    dependency_file, quote,
};
use crate::error::{Error, Result, join_with};
use crate::host::{self, files, process};
use crate::model::{BuildType, check_schema};

pub const ENTRY_POINT_OPTION: &str = "--entry-point";
/// The toolchain file sets this variable to the GPU targets of its build folder.
const BUILD_GPUS: &str = "KITPIN_BUILD_GPUS";
const MOST_LINKS: usize = 40;

struct Proxy {
    toolchain: Toolchain,
    /// The entry point, as its caller spelled it.
    called_as: PathBuf,
    /// The real path of the folder that holds the toolchain file.
    kit_folder: PathBuf,
    /// Compiles go through this ccache, which is the kit's or the one that the caller has asked for.
    ccache: Option<PathBuf>,
}

/// Does the proxy's work if kitpin was started through an entry point, and gives the exit code.
pub fn run_if_entry_point() -> Option<Result<i32>> {
    let mut words = std::env::args_os().skip(1);
    let called_as = if cfg!(windows) {
        std::env::current_exe().ok()?
    } else {
        words.next().filter(|word| word == ENTRY_POINT_OPTION)?;
        words.next()?.into()
    };
    let real_path = files::real_path(&called_as).ok()?;
    let is_tools =
        |folder: &&Path| files::name_of(folder).eq_ignore_ascii_case(entry_points::FOLDER);
    let Some(tools) = real_path.ancestors().take(3).find(is_tools) else {
        let error = Error::new("this wrapper of kitpin's works only in its kit's folder");
        return cfg!(unix).then(|| Err(error.hint("make a symbolic link to it instead of a copy")));
    };
    let name = name_of(&called_as);
    let outcome = Proxy::open(called_as, tools).and_then(|proxy| proxy.run(words.collect()));
    Some(outcome.map_err(|error| {
        error
            .context(format!("cannot run the kit's `{name}`"))
            .or_hint("run `kitpin install`, and try again")
    }))
}

/// Gives an entry point's answer, and the exit code that goes with it.
fn print(text: &str) -> Result<i32> {
    std::io::stdout().write_all(text.as_bytes())?;
    Ok(std::io::stdout().flush().map(|()| 0)?)
}

fn name_of(program: &Path) -> String {
    let name = files::name_of(program).to_lowercase();
    name.trim_end_matches(".exe").to_owned()
}

impl Proxy {
    fn open(called_as: PathBuf, tools: &Path) -> Result<Self> {
        let toolchain: Toolchain = serde_json::from_slice(&fs_err::read(tools.join(FILE))?)
            .map_err(|error| Error::new(format!("`{FILE}` is damaged")).cause(error))?;
        check_schema(&tools.join(FILE), toolchain.schema.into(), SCHEMA)?;
        Ok(Self {
            ccache: toolchain.cache.as_ref().and_then(|own| own.program.clone()),
            toolchain,
            called_as,
            kit_folder: tools.parent().unwrap_or(tools).to_owned(),
        })
    }

    fn run(&self, mut words: Vec<OsString>) -> Result<i32> {
        if let Some(calls) = self.toolchain.direct_calls() {
            words = calls.with_real_paths(words);
        }
        // A user's own link to an entry point may have any name.
        let follow = |link: &PathBuf| Some(link.with_file_name(link.read_link().ok()?));
        let links = std::iter::successors(Some(self.called_as.clone()), follow).take(MOST_LINKS);
        let names = Vec::from_iter(links.map(|link| name_of(&link)));
        let mut known = names
            .iter()
            .rev()
            .filter_map(|name| self.toolchain.entry_points.get_key_value(name));
        let (name, entry_point) = known
            .next()
            .ok_or_else(|| Error::new("the kit no longer has that program"))?;
        let is_in_cmake_build = host::var(BUILD_GPUS).is_some();
        let start_rocm_program =
            |program: &PathBuf| start(program.as_ref(), &words, self.rocm_variables());
        match entry_point {
            EntryPoint::Compiler(tool, program) => {
                self.compile(CompilerCommand::new(program, *tool, words))
            }
            EntryPoint::MachineCompiler => {
                let Some(program) = process::find(name) else {
                    return Err(Error::new(format!("this machine has no `{name}`"))
                        .hint("install GCC, or name the kit's compiler in `CC` and `CXX`"));
                };
                let mut command = CompilerCommand::new(&program, Tool::Gcc, words);
                // That program may be ccache, which looks for the same name again.
                command
                    .variables
                    .push(("PATH".into(), process::path_without_usual_compilers()));
                self.compile(command)
            }
            EntryPoint::BuildCompiler(compiler) => self.compile_for_build(compiler, words),
            EntryPoint::ForEditor(program) => self.start_for_editor(program, &words),
            EntryPoint::Launcher => self.launch(words),
            EntryPoint::Shipper => reproducible::take_store_out(&words).map(|()| 0),
            EntryPoint::CompilerCache => self.start_ccache(name, &words),
            EntryPoint::GpuList(None) if !is_in_cmake_build => Err(Error::new(
                "the kit's ROCm has no program that lists this machine's GPUs",
            )
            .hint("`kitpin doctor` lists them")),
            EntryPoint::GpuList(Some(program)) if !is_in_cmake_build => start_rocm_program(program),
            EntryPoint::RocmProgram(program) => start_rocm_program(program),
            EntryPoint::GpuList(_) | EntryPoint::TargetList => {
                print(&(self.gpus().replace(',', "\n") + "\n"))
            }
        }
    }

    fn compile(&self, mut command: CompilerCommand) -> Result<i32> {
        if command.invocation.tool == Tool::Hipcc {
            command.variables.extend(self.rocm_variables());
        }
        let invocation = &mut command.invocation;
        if invocation.is_for_another_system(&self.toolchain.target.os.to_string()) {
            return self.watched(command, |command| command.hand_over());
        }
        if invocation.links() && !self.has_no_edits()? {
            return Ok(1);
        }
        let has_device_code = invocation.compiles_hip();
        self.toolchain
            .add_flags(invocation, &self.gpus(), &self.kit_folder);
        self.toolchain.host_flags.keep_from_device(invocation);
        self.toolchain
            .adapt_hardening_flags(invocation, has_device_code);
        self.finish(command, None, None)
    }

    /// Has kitpin say so if a library is behind its folder. It is too late to build that now, since the objects have its old
    /// headers. A CMake build has seen to this itself.
    fn has_no_edits(&self) -> Result<bool> {
        let Some((kit, store)) = &self.toolchain.live_kit else {
            return Ok(true);
        };
        let is_cmakes = |folder: &Path| folder.join("CMakeFiles").is_dir();
        if std::env::current_dir()?.ancestors().any(is_cmakes) {
            return Ok(true);
        }
        let kind = if host::switch(USES_DEBUG_FILES) {
            BuildType::Debug
        } else {
            BuildType::Release
        };
        let status = std::process::Command::new(&self.toolchain.proxy)
            .args(["--kit", kit, "refresh", "--check", &kind.to_string()])
            .current_dir(&self.kit_folder)
            .env("KITPIN_HOME", store)
            .status()?;
        Ok(status.success())
    }

    fn compile_for_build(&self, compiler: &MachineCompiler, words: Vec<OsString>) -> Result<i32> {
        let mut command = compiler.command(words);
        let invocation = &mut command.invocation;
        self.toolchain.add_flags(invocation, "", &self.kit_folder);
        if invocation.links() {
            invocation
                .trailing
                .extend_from_slice(&compiler.link_arguments);
        }
        self.finish(command, None, None)
    }

    /// An editor activates no kit. So the program gets the kit's programs, DLLs and variables here, for the tests and
    /// commands that it runs. Where the kit is on `PATH` already, the caller's environment stays as it is.
    fn start_for_editor(&self, program: &Path, words: &[OsString]) -> Result<i32> {
        let own = entry_points::programs_folder(&self.kit_folder);
        let present = process::folders_in("PATH");
        let is_own = |folder: &PathBuf| files::real_path(folder).is_ok_and(|real| real == own);
        if present.iter().any(is_own) {
            return start(program.as_ref(), words, Vec::new());
        }
        let mut folders = [vec![own], self.toolchain.path_folders.clone(), present].concat();
        // A project's path may hold the separator of a search path.
        folders.retain(|folder| std::env::join_paths([folder]).is_ok());
        let mut variables = vec![("PATH".into(), std::env::join_paths(folders).ok())];
        for (name, value) in &self.toolchain.variables {
            variables.push((name.clone(), Some(value.into())));
        }
        if let Some(rocm) = self.toolchain.variables.get("ROCM_PATH") {
            variables.extend(self.rocm_variables());
            // AMD's driver keeps a HIP runtime of its own in System32.
            process::prefer_dlls_in(&Path::new(rocm).join("bin"))?;
        }
        start(program.as_ref(), words, variables)
    }

    fn start_ccache(&self, name: &str, words: &[OsString]) -> Result<i32> {
        let ccache = self.ccache.clone().or_else(|| process::find(name));
        let tools = self.kit_folder.join(entry_points::FOLDER);
        let program = words.first().and_then(|word| which::which(word).ok());
        let is_entry_point =
            |path: &PathBuf| files::real_path(path).is_ok_and(|real| real.starts_with(&tools));
        match (program, ccache) {
            (Some(program), ccache) if is_entry_point(&program) => {
                let entry_point = Self::open(program, &tools)?;
                Self {
                    ccache,
                    ..entry_point
                }
                .run(words[1..].to_vec())
            }
            (_, Some(ccache)) => start(ccache.as_ref(), words, Vec::new()),
            (Some(program), None) => start(program.as_ref(), &words[1..], Vec::new()),
            (None, None) => Err(Error::new(format!("this machine has no `{name}`"))
                .hint(format!("`kitpin install {name}` adds it to the kit"))),
        }
    }

    /// Serves CMake, which calls `kitpin-launch` in one of two ways.
    fn launch(&self, mut words: Vec<OsString>) -> Result<i32> {
        let end = words.iter().position(|word| word == "--");
        let launched = words.split_off(end.map_or(words.len(), |end| end + 1));
        words.truncate(end.unwrap_or(words.len()));
        let options = Vec::from_iter(words.iter().map(|word| word.to_string_lossy()));
        match Vec::from_iter(options.iter().map(AsRef::as_ref))[..] {
            ["--adapt-flags", kind, flags] => print(&self.adapted_flags(flags, kind == "device")),
            // The other way is `[TARGET [EPOCH] | --try-compile] -- COMMAND...`.
            // In a source build, CMake's compiler may be an entry point, which does all that there is to do.
            _ if launched
                .first()
                .is_some_and(|program| Path::new(program).starts_with(&self.kit_folder)) =>
            {
                let entry_point = Self::open(
                    PathBuf::from(&launched[0]),
                    &self.kit_folder.join(entry_points::FOLDER),
                )?;
                entry_point.run(launched[1..].to_vec())
            }
            ref options => match CompilerCommand::after_launchers(&launched) {
                Some(mut command) => {
                    let has_device_code = command.invocation.compiles_hip();
                    let host_flags = &self.toolchain.host_flags;
                    host_flags.keep_from_device(&mut command.invocation);
                    if has_device_code || self.toolchain.compiles_host_code {
                        self.toolchain
                            .adapt_hardening_flags(&mut command.invocation, has_device_code);
                    }
                    if options == ["--try-compile"] {
                        return self.watched(command, |mut command| {
                            host_flags.complete_link(&mut command, None)?;
                            command.hand_over()
                        });
                    }
                    self.finish(command, options.first().copied(), options.get(1).copied())
                }
                None => match launched.split_first() {
                    Some((program, words)) => start(program, words, Vec::new()),
                    None => Err(Error::new("no command is given")
                        .hint("builds call this program by themselves")),
                },
            },
        }
    }

    /// The second stage alone, for a text of flags with which CMake tries the compiler without any launcher.
    fn adapted_flags(&self, flags: &str, has_device_code: bool) -> String {
        let words = shlex::split(flags).unwrap_or_default();
        let words = Vec::from_iter(words.into_iter().map(OsString::from));
        let mut invocation = Invocation::parse(Tool::Clang, words.clone());
        self.toolchain
            .adapt_hardening_flags(&mut invocation, has_device_code);
        let adapted = invocation.words();
        if adapted == words {
            return flags.to_owned();
        }
        let quoted = |word: &OsString| quote::posix_word(&word.to_string_lossy());
        join_with(adapted.iter().map(quoted), " ")
    }

    /// Runs the command, through the third stage if the kit has it. `target` is CMake's name for what is being built.
    fn finish(
        &self,
        command: CompilerCommand,
        target: Option<&str>,
        epoch: Option<&str>,
    ) -> Result<i32> {
        let toolchain = &self.toolchain;
        let build = toolchain.path_maps.as_ref().map(|maps| Build {
            maps,
            project: maps.project(&self.called_as, &self.kit_folder),
            target: target.unwrap_or_default(),
            epoch,
            has_hip: !toolchain.gpus.is_empty(),
            is_for_windows: toolchain.target.is_windows(),
        });
        self.watched(command, |mut command| {
            let source_build = toolchain.watch.as_ref().map(|_| &*self.kit_folder);
            toolchain
                .host_flags
                .complete_link(&mut command, source_build)?;
            if let Some(cache) = &toolchain.cache {
                cache.prepare(&mut command, self.ccache.as_deref());
            }
            dependency_file::run(command, self.file_for_meson(), |command| match build {
                Some(build) => build.run(command),
                None => command.hand_over(),
            })
        })
    }

    /// Meson's commands stay the same when the kit changes, so its objects depend on a file that does not.
    fn file_for_meson(&self) -> Option<PathBuf> {
        let file = self
            .kit_folder
            .join(entry_points::FOLDER)
            .join(CODE_ID_FILE);
        (Path::new("meson-private").is_dir() && file.is_file()).then_some(file)
    }

    /// Has `run` start the command, under the watch of a source build if this is one.
    fn watched(
        &self,
        command: CompilerCommand,
        run: impl FnOnce(CompilerCommand) -> Result<i32>,
    ) -> Result<i32> {
        match &self.toolchain.watch {
            Some(watch) => watch.run(command, run),
            None => run(command),
        }
    }

    /// The GPU targets to build for, with commas.
    fn gpus(&self) -> String {
        host::var(BUILD_GPUS).unwrap_or_else(|| self.toolchain.gpus.join(","))
    }

    /// What activation would set for ROCm's programs. Where this kit is active, a change to one is the user's wish.
    fn rocm_variables(&self) -> Vec<Variable> {
        let active =
            host::var("CMAKE_TOOLCHAIN_FILE").and_then(|file| files::real_path(file.as_ref()).ok());
        // Under `run --opt-rocm` they name a folder that a program must not keep.
        let is_active = active == Some(self.kit_folder.join(TOOLCHAIN_FILE))
            && host::var(USUAL_PLACE).is_none();
        let mut variables = Vec::new();
        if !is_active {
            variables.extend(MISLEADING_VARIABLES.map(|name| (name.into(), None)));
            for (name, value) in &self.toolchain.variables {
                variables.push((name.clone(), Some(value.into())));
            }
        }
        if !is_active || host::var(BUILD_GPUS).is_some() {
            variables.push((HIPCC_GPUS.into(), Some(self.gpus().into())));
        }
        variables
    }
}
