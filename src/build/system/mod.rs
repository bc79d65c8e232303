//! Runs a recipe's steps with their build system. Each system has one file, which configures, builds and installs one step.

mod autotools;
mod cmake;
mod job;
mod make;
mod meson;
mod options;

pub use self::autotools::{has_outdated_files, needs_autoreconf};
use self::job::Job;
use super::ndebug::pin_ndebug;
use super::pass::Pass;
use super::run::Run;
use super::seal;
use super::workspace::Workspace;
use crate::error::{Kind, Result};
use crate::host::files;
use crate::model::Builder;
use crate::report::Progress;

/// `arguments` go to each of CMake's configures.
pub fn run_pass(run: &mut Run, builder: Builder, pass: Pass, arguments: &[String]) -> Result<()> {
    run.passes.push(pass);
    let (site, inputs) = (run.site, run.inputs);
    let workspace = Workspace::new(site, inputs, pass, builder, &run.sources)?;
    let mut has_ndebug = None;
    for (index, step) in inputs.recipe.steps.iter().enumerate() {
        let (package, kind) = (&inputs.recipe.label, pass.name(inputs));
        let label = format!("{package}: building {} ({kind})", step.name);
        let mut job = Job {
            run,
            workspace: &workspace,
            step,
            build_folder: pass.build_folder(site.scratch, index),
            label: &label,
        };
        site.report.progress(&label, Progress::Started);
        let outcome = match builder {
            Builder::Cmake => cmake::run(&mut job, arguments),
            Builder::Meson => meson::run(&mut job),
            Builder::Autotools => autotools::run(&mut job),
            Builder::Make => make::run(&mut job),
            // Headers are only copied, which takes no workspace.
            Builder::Headers => Ok(()),
        };
        site.report.progress(&label, Progress::Finished);
        // A file of the machine in the record explains whatever failed after it was read.
        if outcome
            .as_ref()
            .err()
            .is_none_or(|error| error.kind() == Kind::Failure)
        {
            let record = seal::read_record(&workspace.watch);
            let record = match &workspace.kept {
                Some(kept) => kept.finish(record, outcome.is_ok())?,
                None => record?,
            };
            run.native_flags.extend(record.native_flags);
            has_ndebug = record.has_ndebug;
        }
        outcome?;
    }
    if files::walk(&pass.install_folder(site.scratch))
        .next()
        .is_none()
        && inputs.recipe.library.is_some()
    {
        return Err(job::installs_nothing(builder));
    }
    run.lacked_programs
        .extend(seal::lacked_programs(&workspace.folder)?);
    if let Some(has_ndebug) = has_ndebug {
        pin_ndebug(&pass.install_folder(site.scratch), has_ndebug)?;
    }
    Ok(())
}
