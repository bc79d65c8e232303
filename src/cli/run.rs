use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::process::{Command, ExitCode};

use super::refresh::build_edits;
use super::session::{Activation, Session};
use super::{prompt, stamps};
use crate::error::{Context, Error, Result};
use crate::host::{self, process};
use crate::kit::compilers;
use crate::kit::integration::opt_rocm::show_as_opt_rocm;
use crate::model::{BuildType, Role};
use crate::scan::CmakeCache;
use crate::store::jobs;
use crate::toolchain::Toolchain;

#[derive(clap::Args)]
pub struct Args {
    /// First install what `kitpin.lock` lists, as `kitpin install --locked --yes` would
    #[arg(long)]
    install: bool,
    /// On Linux, let the command see the kit's ROCm as `/opt/rocm`. Other programs see no change
    #[arg(long)]
    opt_rocm: bool,
    /// The command to run, with its arguments. Write `--` before it
    #[arg(value_name = "CMD", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn run(session: &Session, args: &Args) -> Result<ExitCode> {
    if args.install {
        stamps::install_before_command(session)?;
        if args.opt_rocm {
            return start_again_without_install(session);
        }
    }
    let Some((program, arguments)) = args.command.split_first() else {
        return Ok(ExitCode::SUCCESS);
    };
    let stem = Path::new(program).file_stem().unwrap_or_default();
    let activation = activation_for(session, args, stem)?;
    if stem == Role::Cmake.tool() {
        check_build_folder(arguments)?;
    }
    let failure = become_job(&activation, Command::new(program).args(arguments))?;
    let name = program.to_string_lossy();
    let build_tool = Role::BUILD_TOOLS
        .into_iter()
        .find(|role| role.tool() == name);
    let error = Error::new(format!("cannot run `{name}`"));
    Err(match (failure.kind(), build_tool) {
        (io::ErrorKind::NotFound, Some(role)) => error
            .cause("it is neither in the kit nor on `PATH`")
            .hint(format!(
                "add it: {}",
                session.installed_kit()?.0.plan.command_to_add(role)
            )),
        (io::ErrorKind::NotFound, None) => error
            .cause("it was not found in the kit or on `PATH`")
            .hint("check its name; `kitpin env` shows the kit's folders"),
        _ => error
            .cause(failure)
            .hint("`kitpin doctor` checks that the kit's programs start"),
    })
}

/// `stem` is the name of the program that is to run.
fn activation_for(session: &Session, args: &Args, stem: &OsStr) -> Result<Activation> {
    let needs_whole_kit = args.opt_rocm || stem == Role::Meson.tool();
    if !needs_whole_kit && let Some(activation) = stamps::activation(session)? {
        return Ok(activation);
    }
    let (kit, folder, mut activation) = session.activation()?;
    // CMake does this itself, for its own build type. Every other build gets Release.
    if stem != Role::Cmake.tool() && stem != "ctest" {
        build_edits(session, &kit, &[BuildType::Release])?;
    }
    let environment = &mut activation.environment;
    // No variable names a machine file, as one names CMake's toolchain file. A cross kit needs `--cross-file` anyway.
    if stem == Role::Meson.tool() && kit.plan.target() == kit.plan.host {
        let mut variables = compilers::variables(&Toolchain::of(&kit.facts())?, &folder);
        variables.retain(|(name, _)| {
            std::env::var_os(name).is_none() || environment.unset.contains(name)
        });
        environment.set.extend(variables);
    }
    if args.opt_rocm {
        let variables = show_as_opt_rocm(&kit.facts(), &folder);
        environment
            .set
            .extend(variables.context(|| "cannot use `--opt-rocm`")?);
    }
    Ok(activation)
}

/// An install leaves threads behind, and Linux gives a user namespace only to a process that has a single one.
fn start_again_without_install(session: &Session) -> Result<ExitCode> {
    let mut words = Vec::from_iter(std::env::args_os().skip(1));
    if let Some(place) = words.iter().position(|word| word == "--install") {
        words.remove(place);
    }
    let mut command = Command::new(host::own_path());
    let code = process::hand_over(command.args(words).current_dir(&session.start))
        .context(|| "cannot start kitpin again after the install")?;
    std::process::exit(code)
}

/// Becomes the command, with the kit active and held against `gc`. Returns only why it did not start.
pub fn become_job(activation: &Activation, command: &mut Command) -> Result<io::Error> {
    activation.environment.apply(command)?;
    if let Some(folder) = &activation.dll_folder {
        process::prefer_dlls_in(folder)?;
    }
    let prefixes = activation.prefixes.iter().take(process::spare_files());
    let _held = Vec::from_iter(prefixes.filter_map(|prefix| jobs::hold(prefix)));
    prompt::leave_interrupt_to_command();
    // Windows has exit codes of 32 bits, which `ExitCode` cannot hold.
    match process::hand_over(command) {
        Ok(code) => std::process::exit(code),
        Err(failure) => Ok(failure),
    }
}

/// CMake takes a toolchain file from the environment only in a new build folder, so in any other no module could object.
fn check_build_folder(arguments: &[OsString]) -> Result<()> {
    let mut folder = None;
    let mut words = arguments.iter().filter_map(|word| word.to_str());
    while let Some(word) = words.next() {
        match word.strip_prefix("-B") {
            Some("") => folder = words.next(),
            Some(joined) => folder = Some(joined),
            None if ["--fresh", "-E", "-P", "--build"].contains(&word) => return Ok(()),
            None => {}
        }
    }
    let Some(folder) = folder else {
        return Ok(());
    };
    let cache = CmakeCache::read(Path::new(folder)).unwrap_or_default();
    if cache.is_configured() && !cache.has_kit() && cache.get("CMAKE_TOOLCHAIN_FILE").is_none() {
        return Err(
            Error::new(format!("`{folder}` was configured without the kit"))
                .cause("CMake would go on with the compilers and libraries that it found then")
                .hint("add `--fresh` to CMake's arguments, or delete the folder"),
        );
    }
    Ok(())
}
