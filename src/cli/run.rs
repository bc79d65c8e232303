use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::{Command, ExitCode};

use super::install_steps::install_before_command;
use super::prompt;
use super::refresh::build_edits;
use super::session::Session;
use crate::error::{Context, Error, Result};
use crate::host::{self, process};
use crate::kit::integration::opt_rocm::show_as_opt_rocm;
use crate::kit::{Environment, Kit, compilers};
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
        install_before_command(session)?;
        if args.opt_rocm {
            return start_again_without_install(session);
        }
    }
    let (kit, folder, mut environment) = session.activation()?;
    let Some((program, arguments)) = args.command.split_first() else {
        return Ok(ExitCode::SUCCESS);
    };
    let stem = Path::new(program).file_stem().unwrap_or_default();
    if stem == Role::Cmake.tool() {
        check_build_folder(arguments)?;
    } else if stem != "ctest" {
        // CMake does this itself, for its own build type. Every other build gets Release.
        build_edits(session, &kit, &[BuildType::Release])?;
    }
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
    let mut command = Command::new(program);
    let failure = become_job(&kit, &environment, command.args(arguments))?;
    let name = program.to_string_lossy();
    let build_tool = Role::BUILD_TOOLS
        .into_iter()
        .find(|role| role.tool() == name);
    let error = Error::new(format!("cannot run `{name}`"));
    Err(match (failure.kind(), build_tool) {
        (io::ErrorKind::NotFound, Some(role)) => error
            .cause("it is neither in the kit nor on `PATH`")
            .hint(format!("add it: {}", kit.plan.command_to_add(role))),
        (io::ErrorKind::NotFound, None) => error
            .cause("it was not found in the kit or on `PATH`")
            .hint("check its name; `kitpin env` shows the kit's folders"),
        _ => error
            .cause(failure)
            .hint("`kitpin doctor` checks that the kit's programs start"),
    })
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
pub fn become_job(
    kit: &Kit,
    environment: &Environment,
    command: &mut Command,
) -> Result<io::Error> {
    environment.apply(command)?;
    // AMD's driver keeps a HIP runtime of its own in System32.
    if let Some(rocm) = kit.holder(Role::Hip) {
        process::prefer_dlls_in(&rocm.path.join("bin"))?;
    }
    let members = kit.stored().take(process::spare_files());
    let _held = Vec::from_iter(members.filter_map(|member| jobs::hold(&member.path)));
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
