//! Runs a recipe's steps with their build system. Each system has one file, which configures, builds and installs one step.

mod cmake;
mod job;

pub use self::cmake::installs_nothing;
use self::job::Job;
use super::ndebug::pin_ndebug;
use super::pass::Pass;
use super::run::Run;
use super::seal;
use super::workspace::Workspace;
use crate::error::{Kind, Result};
use crate::report::Progress;

/// `arguments` go to each configure.
pub fn run_pass(run: &mut Run, pass: Pass, arguments: &[String]) -> Result<()> {
    run.passes.push(pass);
    let (site, inputs) = (run.site, run.inputs);
    let workspace = Workspace::new(site, inputs, pass, &run.sources)?;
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
        let outcome = cmake::run(&mut job, arguments);
        site.report.progress(&label, Progress::Finished);
        // A file of the machine in the record explains whatever failed after it was read.
        if outcome
            .as_ref()
            .err()
            .is_none_or(|error| error.kind() == Kind::Failure)
        {
            let record = seal::read_record(&workspace.watch)?;
            run.native_flags.extend(record.native_flags);
            has_ndebug = record.has_ndebug;
        }
        outcome?;
    }
    run.lacked_programs
        .extend(seal::lacked_programs(&workspace.folder)?);
    if let Some(has_ndebug) = has_ndebug {
        pin_ndebug(&pass.install_folder(site.scratch), has_ndebug)?;
    }
    Ok(())
}
