use super::output::{print, print_json};
use super::session::Session;
use super::{json, prompt};
use crate::error::Result;
use crate::inspect::verify::{Verdict, verify, verify_proxy};
use crate::install::{Edit, Transaction, repair};
use crate::report::count;

const MOST_LINES: usize = 50;

#[derive(clap::Args)]
pub struct Args {
    /// Install each damaged package again. Archives that are still in the cache are not downloaded again
    #[arg(long)]
    repair: bool,
}

/// Returns true if all is whole in the end.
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

    let proxy = verify_proxy(&kit, &project.kit_folder(&session.kit));
    if let Some(damage) = proxy.as_ref().filter(|_| !session.global.json) {
        print(format_args!("the compiler proxy: {damage}\n"))?;
    }

    let mut faulty = Vec::new();
    match verdicts
        .iter()
        .filter(|verdict| !verdict.is_whole())
        .count()
    {
        0 => {}
        packages => faulty.push(count(packages, "package")),
    }
    faulty.extend(proxy.as_ref().map(|_| "the compiler proxy".into()));
    let (is_whole, faulty) = (faulty.is_empty(), faulty.join(" and "));
    let repaired = args.repair && !is_whole;
    if repaired {
        let damaged = verdicts.iter().filter(|verdict| !verdict.damage.is_empty());
        let damaged: Vec<_> = damaged.map(|verdict| verdict.member).collect();
        prompt::catch_interrupt();
        repair(&session.installer, &project, &kit, &damaged)?;
        if let Some(damage) = &proxy {
            // An install makes the proxy and the entry points again, but it does not hash them to see the damage.
            session.store().discard_proxy(damage.path.as_ref())?;
            let edit = Edit {
                locked: true,
                ..Edit::default()
            };
            let mut transaction =
                Transaction::begin(&session.installer, project, &session.kit, &edit)?;
            transaction.install(&transaction.plan()?)?;
        }
        session.console.status(format_args!("Repaired {faulty}."));
    } else if !is_whole {
        let flag = kit.plan.kit_flag();
        session.console.status(format_args!(
            "Damage in {faulty}.\nNext: kitpin verify{flag} --repair"
        ));
    } else {
        session.console.status(format_args!(
            "Verified {}: every file is as it was installed.",
            count(verdicts.len(), "package")
        ));
    }
    if session.global.json {
        print_json(&json::verify(&verdicts, proxy.as_ref(), repaired))?;
    }
    Ok(is_whole || repaired)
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
