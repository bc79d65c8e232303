use super::output::{print, print_json};
use super::session::Session;
use super::{json, prompt};
use crate::error::Result;
use crate::inspect::verify::{Verdict, verify};
use crate::install::repair;
use crate::report::count;

const MOST_LINES: usize = 50;

#[derive(clap::Args)]
pub struct Args {
    /// Install each damaged prefix again, from the cache where it has the archives
    #[arg(long)]
    repair: bool,
}

/// True if all is whole in the end.
pub fn run(session: &Session, args: &Args) -> Result<bool> {
    let project = session.project()?;
    let kit = session.installer.locked_kit(&project, &session.kit)?;
    if args.repair {
        session.store().sweep(&*session.console)?;
    }
    let verdicts = verify(&kit)?;
    if !session.global.json {
        for verdict in &verdicts {
            list_problems(verdict)?;
        }
    }

    let faulty = verdicts
        .iter()
        .filter(|verdict| !verdict.is_whole())
        .count();
    let repaired = args.repair && faulty > 0;
    if repaired {
        let damaged = verdicts.iter().filter(|verdict| !verdict.damage.is_empty());
        let damaged: Vec<_> = damaged.map(|verdict| verdict.member).collect();
        prompt::catch_interrupt();
        repair(&session.installer, &project, &kit, &damaged)?;
        session
            .console
            .status(format_args!("Repaired {}.", count(faulty, "package")));
    } else if faulty > 0 {
        let flag = kit.plan.kit_flag();
        session.console.status(format_args!(
            "Damage in {}.\nNext: kitpin verify{flag} --repair",
            count(faulty, "package")
        ));
    } else {
        session.console.status(format_args!(
            "Verified {}: every file is as it was installed.",
            count(verdicts.len(), "package")
        ));
    }
    if session.global.json {
        print_json(&json::Verify::of(&verdicts, repaired))?;
    }
    Ok(faulty == 0 || repaired)
}

fn list_problems(verdict: &Verdict) -> Result<()> {
    let (recipe, problems) = (&verdict.member.recipe, verdict.problems());
    for problem in problems.iter().take(MOST_LINES) {
        print(format_args!("{recipe}: {problem}\n"))?;
    }
    if problems.len() > MOST_LINES {
        print(format_args!(
            "{recipe}: and {} more; `--json` lists them\n",
            problems.len() - MOST_LINES
        ))?;
    }
    Ok(())
}
