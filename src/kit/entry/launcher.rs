//! Entry points on Windows: copies of kitpin under other names. They do what `toolchains/entry-point.sh` does elsewhere.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::description::{Description, Entry, Kind};
use crate::error::{Error, Result};
use crate::host::{files, process, slashed};
use crate::kit::output::{Output, TOOLCHAIN_FILE};
use crate::kit::reproducible::takes_value;

const FILE: &str = "kit.json";
const SCHEMA: u32 = 1;
/// The toolchain file sets it while configuring.
const BUILD_GPUS: &str = "KITPIN_BUILD_GPUS";

/// It is read only by copies of the kitpin that wrote it.
#[derive(Deserialize, Serialize)]
struct File<D> {
    schema: u32,
    kitpin: String,
    description: D,
}

pub(super) fn outputs(description: &Description, folder: &Path) -> Result<Vec<Output>> {
    let file = File {
        schema: SCHEMA,
        kitpin: env!("CARGO_PKG_VERSION").into(),
        description,
    };
    let text = serde_json::to_string_pretty(&file)
        .map_err(|error| Error::new("cannot describe the entry points").cause(error))?;
    let written = Output::Write(folder.join(FILE), text);
    let mut copies = Vec::new();
    for name in description.entries.keys() {
        copies.push(folder.join("bin").join(format!("{name}.exe")));
    }
    if !written.is_stale() && copies.iter().all(|copy| copy.exists()) {
        return Ok(vec![written]);
    }
    Ok(vec![Output::Copies(copies), written])
}

/// Does an entry point's work if this program is one, and gives the exit code.
pub fn run_if_entry_point() -> Option<Result<i32>> {
    if !cfg!(windows) {
        return None;
    }
    let program = std::env::current_exe().ok()?;
    let folder = program.parent()?.parent()?;
    let name = program.file_stem()?.to_str()?.to_lowercase();
    let is_entry_point = files::name_of(folder).eq_ignore_ascii_case(super::FOLDER);
    is_entry_point.then(|| {
        run(folder, &name).map_err(|error| {
            error
                .context(format!("cannot run the kit's `{name}`"))
                .hint("run `kitpin install`")
        })
    })
}

fn run(folder: &Path, name: &str) -> Result<i32> {
    let text = fs_err::read_to_string(folder.join(FILE))?;
    let file: File<Description> = serde_json::from_str(&text)
        .map_err(|error| Error::new(format!("`{FILE}` is damaged")).cause(error))?;
    let description = file.description;
    let Some(Entry { kind, program }) = description.entries.get(name) else {
        return Err(Error::new("the kit no longer has it"));
    };
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let build_gpus = std::env::var(BUILD_GPUS)
        .ok()
        .filter(|gpus| !gpus.is_empty());
    let gpus = build_gpus.as_ref().unwrap_or(&description.gpus);

    let is_list = matches!(kind, Kind::GpuList | Kind::AgentList);
    let Some(program) = program
        .as_ref()
        .filter(|_| !is_list || build_gpus.is_none())
    else {
        let gpus_alone = arguments
            .iter()
            .any(|word| word == "GPU" || word == "-name");
        if *kind == Kind::AgentList && !gpus_alone {
            println!("gfx000");
        }
        println!("{}", gpus.replace(',', "\n"));
        return Ok(0);
    };

    let mut command = Command::new(program);
    if let (Some(launcher), Some(kit_folder)) = (&description.launcher, folder.parent()) {
        command = Command::new(kit_folder.join(launcher));
        command.arg("--").arg(program);
    }
    if matches!(kind, Kind::Hipcc | Kind::Hipconfig) {
        if !is_active(folder) {
            command.envs(&description.hip_variables);
        }
        command.envs(build_gpus.iter().map(|gpus| ("HCC_AMDGPU_TARGET", gpus)));
    }
    let mut asked = Asked::default();
    for word in &arguments {
        asked.scan(&word.to_string_lossy(), &description.system, true);
    }
    command
        .args(asked.leading_arguments(*kind, folder, gpus))
        .args(arguments);
    process::hand_over(&mut command)
        .map_err(|error| Error::new(format!("cannot start `{}`", program.display())).cause(error))
}

fn is_active(folder: &Path) -> bool {
    let own = files::real_path(&folder.with_file_name(TOOLCHAIN_FILE)).ok();
    let active = std::env::var_os("CMAKE_TOOLCHAIN_FILE");
    active.is_some_and(|active| files::real_path(Path::new(&active)).ok() == own)
}

/// What a command line asks for.
#[derive(Default)]
struct Asked {
    previous: String,
    /// Of `-x`. Empty where files go by their names.
    language: String,
    has_input: bool,
    has_link_input: bool,
    has_hip: bool,
    has_gpus: bool,
    stops_early: bool,
    /// It is not for the kit's target, or not for the driver.
    is_foreign: bool,
}

impl Asked {
    fn scan(&mut self, word: &str, system: &str, may_name_file: bool) {
        let previous = std::mem::take(&mut self.previous);
        if previous == "-x" || previous == "-target" {
            let joint = if previous == "-x" { "-x" } else { "--target=" };
            return self.scan(&format!("{joint}{word}"), system, false);
        }
        if takes_value(&previous) {
            return;
        }
        let starts = |starts: &[&str]| starts.iter().any(|start| word.starts_with(start));
        match word {
            "-c" | "/c" | "-E" | "/E" | "-S" | "-M" | "-MM" | "-fsyntax-only" | "--precompile"
            | "--analyze" | "--genco" => self.stops_early = true,
            "--hip-link" => self.has_hip = true,
            "-x" => {}
            "-xnone" => self.language.clear(),
            _ if starts(&["-x"]) => self.language = word["-x".len()..].into(),
            _ if starts(&["--target="]) => self.is_foreign |= !word.contains(system),
            _ if starts(&["-cc1", "--driver-mode=", "--no-default-config"]) => {
                self.is_foreign = true
            }
            _ if word.contains("--offload-arch=") || starts(&["--cuda-gpu-arch="]) => {
                self.has_gpus = true
            }
            _ if starts(&["@"]) && may_name_file => return self.scan_file(&word[1..], system),
            _ if starts(&["-"]) && word != "-" => {}
            _ => self.scan_input(word),
        }
        self.previous = word.into();
    }

    /// clang reports a file that cannot be read.
    fn scan_file(&mut self, path: &str, system: &str) {
        let text = crate::toml_file::read_text(Path::new(path)).ok().flatten();
        for word in text.unwrap_or_default().split_whitespace() {
            self.scan(word.trim_matches('"'), system, false);
        }
    }

    fn scan_input(&mut self, word: &str) {
        let extension = word.rsplit_once('.').map_or("", |(_, extension)| extension);
        let (is_hip, is_header) = match self.language.as_str() {
            "" => (
                extension == "hip",
                ["h", "hh", "hpp", "hxx"].contains(&extension),
            ),
            language => (language.starts_with("hip"), language.ends_with("-header")),
        };
        self.has_input = true;
        self.has_hip |= is_hip;
        self.has_link_input |= !is_header;
    }

    fn leading_arguments(&self, kind: Kind, folder: &Path, gpus: &str) -> Vec<String> {
        let style = match kind {
            Kind::Clang if !self.is_foreign => "gnu",
            Kind::ClangCl if !self.is_foreign => "cl",
            Kind::Hipcc if self.has_input => "gnu",
            _ => return Vec::new(),
        };
        let configuration = |part: &str| format!("--config={}/{style}{part}.cfg", slashed(folder));
        let mut arguments = vec![configuration("")];
        if self.has_link_input && !self.stops_early {
            arguments.push(configuration("-link"));
        }
        // hipcc takes its targets and device flags from variables.
        if self.has_hip && kind != Kind::Hipcc && !gpus.is_empty() {
            arguments.push(configuration("-hip"));
            if !self.has_gpus {
                arguments.push(format!("--offload-arch={gpus}"));
            }
        }
        arguments
    }
}
