//! Arguments, commands, prompts, progress and error display. Nothing else prints or asks.

mod add;
mod all_kits;
mod args;
mod audit;
mod bootstrap;
mod bundle;
mod candidates;
mod check_current;
mod completions;
mod develop;
mod dialogue;
mod direnv;
mod doctor;
mod env;
mod flags;
mod gc;
mod guided;
mod import;
mod info;
mod init;
mod install;
mod install_steps;
mod json;
mod kit;
mod library_flags;
mod licenses;
mod list;
mod lock;
mod manifest;
mod next_step;
mod outdated;
mod output;
mod panics;
mod path;
mod preview;
mod profiles;
mod prompt;
mod refresh;
mod remove;
mod run;
mod sbom;
mod session;
mod shell;
mod stamps;
mod status;
mod summary;
mod update;
mod verify;

use std::path::Path;
use std::process::ExitCode;

use clap::CommandFactory;

use self::args::{Cli, Command};
use self::flags::BadValue;
use self::session::{Session, check_version_for};
use crate::error::{Kind, Result};
use crate::secret::blanked;
use crate::toolchain::proxy;

const WRONG_USAGE: u8 = 2;
/// With `--check`, 1 is the answer. So a check that could not be made exits with this, as `diff` does.
const NOT_CHECKED: u8 = 2;

/// Runs the command line.
pub fn main() -> ExitCode {
    panics::end_the_program();
    let outcome = match proxy::run_if_entry_point() {
        // Windows has exit codes of 32 bits, which `ExitCode` cannot hold.
        Some(outcome) => outcome.map(|code| std::process::exit(code)),
        None => {
            // An upgrade may replace this program's file while it runs, so its path is noted now.
            crate::host::own_path();
            crate::host::process::survive_file_size_limit();
            Cli::of_process().map_or_else(refuse_arguments, dispatch)
        }
    };
    outcome.unwrap_or_else(|error| {
        output::show_error(&error);
        ExitCode::from(match error.kind() {
            Kind::Interrupted => 130,
            Kind::WrongUsage => WRONG_USAGE,
            _ => 1,
        })
    })
}

/// clap would quote the arguments that it refuses, with any secret in them.
fn refuse_arguments(error: clap::Error) -> Result<ExitCode> {
    // The command or flag may be one of the later kitpin that the project requires.
    if error.use_stderr() {
        let mut from_flag = std::env::args_os().skip_while(|word| word != "-C");
        check_version_for(from_flag.nth(1).as_deref().map(Path::new))?;
    }
    let bad_value = std::error::Error::source(&error).and_then(|source| source.downcast_ref());
    if let Some(BadValue(refusal)) = bad_value
        && refusal.kind() == Kind::HoldsSecret
    {
        return Err(refusal.clone());
    }
    let text = error.to_string();
    let safe = blanked(&text);
    if safe == text || !error.use_stderr() {
        error.exit();
    }
    output::say(safe.trim_end());
    Ok(ExitCode::from(WRONG_USAGE))
}

fn dispatch(cli: Cli) -> Result<ExitCode> {
    let session = || Session::new(cli.global.clone());
    match cli.command {
        None if prompt::has_terminal() && !cli.global.yes => guided::run(&session()?)?,
        None => output::print(Cli::command().render_help())?,
        Some(Command::Init(args)) => init::run(&session()?, &args)?,
        Some(Command::Install(args)) => install::run(session()?, &args)?,
        Some(Command::Add(args)) => add::run(&session()?, *args)?,
        Some(Command::Update(args)) => update::run(&session()?, args)?,
        Some(Command::Remove(args)) => remove::run(&session()?, args)?,
        Some(Command::Develop(args)) => develop::run(&session()?, &args)?,
        Some(Command::Kit(command)) => kit::run(session()?, command)?,
        Some(Command::Import(args)) => import::run(&session()?, &args)?,
        Some(Command::Lock(args)) if args.check => {
            return answer(session().and_then(|session| lock::check(&session, &args)));
        }
        Some(Command::Lock(args)) => lock::run(&session()?, &args)?,
        Some(Command::Status(args)) => return status::run(&session()?, &args).map(verdict),
        Some(Command::Outdated(args)) if args.check => {
            return answer(session().and_then(|session| outdated::check(&session, &args)));
        }
        Some(Command::Outdated(args)) => return outdated::run(&session()?, &args).map(verdict),
        Some(Command::List(args)) => list::run(&session()?, &args)?,
        Some(Command::Info(args)) => info::run(&session()?, &args)?,
        Some(Command::Path(args)) => path::run(&session()?, &args)?,
        Some(Command::Env(args)) => env::run(cli.global.clone(), &args)?,
        Some(Command::Run(args)) => return run::run(&session()?, &args),
        Some(Command::Shell(args)) => shell::run(&session()?, args)?,
        Some(Command::Verify(args)) => return verify::run(&session()?, &args).map(verdict),
        Some(Command::Audit(args)) => return audit::run(&session()?, &args).map(verdict),
        Some(Command::Doctor) => return doctor::run(&session()?).map(verdict),
        Some(Command::Bundle(args)) => bundle::run(&session()?, args)?,
        Some(Command::Gc(args)) => gc::run(&session()?, &args)?,
        Some(Command::Manifest(command)) => {
            return manifest::run(&session()?, &command).map(verdict);
        }
        Some(Command::CheckCurrent) => check_current::run(&session()?)?,
        Some(Command::CheckVersion) => check_version_for(cli.global.directory.as_deref())?,
        Some(Command::Refresh(args)) => refresh::run(&session()?, &args)?,
        Some(Command::Licenses(args)) => licenses::run(&session()?, &args)?,
        Some(Command::Sbom) => sbom::run(&session()?)?,
        Some(Command::Bootstrap) => bootstrap::run(&session()?)?,
        Some(Command::Completions { shell }) => completions::run(shell, Cli::command())?,
        Some(Command::Candidates(args)) => {
            return candidates::run(cli.global, &args, Cli::command()).map(verdict);
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Keeps the answer of a `--check` apart from a failure to get one.
fn answer(is_clean: Result<bool>) -> Result<ExitCode> {
    match is_clean {
        Err(error) if error.kind() != Kind::Interrupted => {
            output::show_error(&error);
            Ok(ExitCode::from(NOT_CHECKED))
        }
        outcome => outcome.map(verdict),
    }
}

fn verdict(clean: bool) -> ExitCode {
    if clean {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
