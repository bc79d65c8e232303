//! The proxy's last stage, which runs a compile or link so that no folder and no time gets into its output.

mod cuid;
mod folders;
mod links;
mod path_maps;
mod shipped;

use std::io::{self, Write};
use std::path::PathBuf;

pub use path_maps::{PathMaps, names};
pub use shipped::take_store_out;

use self::folders::Folders;
use self::links::Links;
use super::compiler_cache::CCACHE;
use super::compiler_command::{CompilerCommand, exit_code};
use super::dependency_file::escaped;
use super::flags::{for_clang, quiet};
use super::invocation::Tool;
use crate::error::Result;
use crate::host::{self, pending};

/// The default of `SOURCE_DATE_EPOCH` is the start of 1980, before which a zip file has no dates.
pub const EPOCH: &str = "315532800";
/// With these flags, lld-link writes a hash in place of the time, and no folder into the PDB's name or its paths.
pub const LINKER_FLAGS: [&str; 3] = [
    "/Brepro",
    "/pdbaltpath:%_PDB%",
    "/pdbsourcepath:/kitpin/build",
];
/// With these flags, an object for Windows has no time in its header, and neither the command nor its own path in its
/// debug information.
const WINDOWS_OBJECT_FLAGS: [&str; 4] = [
    "-mno-incremental-linker-compatible",
    "-gno-codeview-command-line",
    "-Xclang",
    "-object-file-name=-",
];
/// This variable is set for the command, which may be an entry point that would apply this stage again.
const IS_LAUNCHED: &str = "KITPIN_LAUNCHED";

/// What this stage knows about the build that a command belongs to.
pub struct Build<'a> {
    pub maps: &'a PathMaps,
    pub project: PathBuf,
    /// CMake's name for what is being built. It is empty outside CMake.
    pub target: &'a str,
    /// The `SOURCE_DATE_EPOCH` with which the build folder was configured.
    pub epoch: Option<&'a str>,
    pub has_hip: bool,
    pub is_for_windows: bool,
}

impl Build<'_> {
    /// Runs the command, and gives its exit code.
    pub fn run(&self, mut command: CompilerCommand) -> Result<i32> {
        if host::switch(IS_LAUNCHED) {
            return command.hand_over();
        }
        command.set(IS_LAUNCHED, "1");
        if host::var("SOURCE_DATE_EPOCH").is_none() {
            command.set("SOURCE_DATE_EPOCH", self.epoch.unwrap_or(EPOCH));
        }
        let invocation = &command.invocation;
        let sources = invocation
            .sources()
            .map(|(index, _)| invocation.arguments[index].path());
        let folders = Folders::find(self.maps, &self.project, &Vec::from_iter(sources))?;
        if !(self.has_hip && cuid::has_several_sources(invocation)) {
            return self.run_one(command, &folders, CompilerCommand::hand_over);
        }

        let objects = tempfile::tempdir()?;
        for invocation in cuid::one_for_each_source(invocation, objects.path()) {
            let mut part = command.clone();
            part.invocation = invocation;
            let code = self.run_one(part, &folders, CompilerCommand::wait)?;
            if code != 0 {
                return Ok(code);
            }
        }
        Ok(0)
    }

    /// `run` starts the command if its output needs no changes.
    fn run_one(
        &self,
        mut command: CompilerCommand,
        folders: &Folders,
        run: fn(&CompilerCommand) -> Result<i32>,
    ) -> Result<i32> {
        let invocation = &command.invocation;
        let compiles = invocation.tool != Tool::LldLink
            && (!invocation.links() || invocation.sources().next().is_some());
        let links_for_windows = self.is_for_windows && invocation.links();
        let is_cached = !self.is_for_windows && command.launcher(CCACHE).is_some();
        let links_the_kit = is_cached || links_for_windows && !self.target.is_empty();
        let real_source_flags = self.maps.real_source_flags(&self.project);
        let links = ((invocation.makes_objects() || links_the_kit) && real_source_flags.is_empty())
            .then(|| Links::make(folders, links_the_kit))
            .flatten();
        let compiler = folders.neutral(&command.program.to_string_lossy());
        let is_pinned = compiler.starts_with(&format!("{}/", names::STORE));

        let mut flags = Vec::new();
        if compiles {
            flags = folders.map_flags();
            flags.extend(links.iter().flat_map(Links::map_flags));
            flags.extend(real_source_flags);
        }
        if compiles && self.has_hip {
            flags.extend(quiet(Vec::from_iter(cuid::flag(
                invocation,
                folders,
                self.target,
            )?)));
        }
        if compiles && self.is_for_windows && invocation.tool != Tool::Gcc {
            flags.extend(quiet(WINDOWS_OBJECT_FLAGS.map(String::from).into()));
        }
        // Otherwise clang names its own headers and its linker by their real paths.
        if links.is_some() && links_the_kit && is_pinned && invocation.tool == Tool::Clang {
            flags.push("-no-canonical-prefixes".into());
        }
        let flags = for_clang(invocation.driver(), &flags);
        command.invocation.leading.splice(..0, flags);

        // Compilers and ccache make paths absolute with `PWD`. Counters and precompiled headers are read from elsewhere,
        // so they need the real folder.
        let needs_real_folder = command.invocation.has(&["--coverage", "-fprofile-arcs"])
            || command.invocation.values("-Xclang").contains(&"-emit-pch");
        let is_hashed = is_cached && links.is_some() && !needs_real_folder;
        let here = links::constant_name_of_working_folder().filter(|_| is_hashed);
        command.set("PWD", here.unwrap_or(&folders.here));
        if links_for_windows {
            let users = host::var("_LINK_").unwrap_or_default();
            command.set("_LINK_", format!("{} {users}", LINKER_FLAGS.join(" ")));
        }
        if is_cached && is_pinned {
            // ccache would hash a locale that clang does not read.
            let locale = ["LANG", "LC_ALL", "LC_CTYPE", "LC_MESSAGES"];
            command
                .variables
                .extend(locale.map(|name| (name.into(), None)));
        }
        match links {
            Some(links) => run_through_links(&links, command),
            None => run(&command),
        }
    }
}

/// Runs the command with its paths going through the links, and puts the real ones back into what it reports.
fn run_through_links(links: &Links, mut command: CompilerCommand) -> Result<i32> {
    let dependency_file = command.invocation.values("-MF").pop().map(PathBuf::from);
    let outputs = command.invocation.values("-o");
    let prints_the_object = outputs.contains(&"-") || outputs.contains(&"/dev/stdout");
    links.lead_through(&mut command)?;

    let output = command.output(!prints_the_object)?;
    io::stdout().write_all(&links.lead_back(&output.stdout, str::to_owned))?;
    io::stderr().write_all(&links.lead_back(&output.stderr, str::to_owned))?;
    if let Some(file) = dependency_file.filter(|file| file.is_file() && !file.starts_with("/dev")) {
        pending::replace(&file, &links.lead_back(&fs_err::read(&file)?, escaped))?;
    }
    exit_code(&output)
}
