use serde_json::json;

use super::output::{print, print_json};
use super::prompt;
use super::session::Session;
use crate::error::{Error, Result};
use crate::kit::Member;
use crate::report::count;
use crate::store::{self, Presence};

#[derive(clap::Args)]
pub struct Args {
    /// Install each damaged prefix again, from the cache where it has the archives
    #[arg(long)]
    repair: bool,
}

/// True if all is whole in the end.
pub fn run(session: &Session, args: &Args) -> Result<bool> {
    let project = session.project()?;
    let kit = session.locked_kit(&project)?;
    let (mut damaged, mut reports): (Vec<&Member>, Vec<_>) = Default::default();
    for member in kit.stored() {
        let damage = if member.path.exists() {
            store::verify(&member.path, true)?
        } else {
            Vec::new()
        };
        let mut problems: Vec<String> = damage.iter().map(ToString::to_string).collect();
        match &member.presence {
            Presence::Absent if damage.is_empty() => {
                problems.push(format!("its prefix `{}` is missing", member.path.display()))
            }
            Presence::Moved(old) => problems.push(format!(
                "it has moved from `{old}`, which some of its files still name"
            )),
            _ => {}
        }
        if !session.global.json {
            problems
                .iter()
                .take(50)
                .try_for_each(|problem| print(format_args!("{}: {problem}\n", member.recipe)))?;
            if problems.len() > 50 {
                print(format_args!(
                    "{}: and {} more; `--json` lists them\n",
                    member.recipe,
                    problems.len() - 50
                ))?;
            }
        }
        let (name, version) = (&member.recipe.name, &member.recipe.version);
        reports.push(json!({ "name": name, "version": version, "prefix": member.path.to_string_lossy(), "ok": problems.is_empty(), "damage": damage }));
        damaged.extend((!damage.is_empty()).then_some(member));
    }
    let faulty = reports
        .iter()
        .filter(|report| report["ok"] == false)
        .count();

    if args.repair && faulty > 0 {
        if let Some(shared) = damaged
            .iter()
            .find(|member| member.path != session.store().prefix(&member.id))
        {
            return Err(Error::new(format!("`{}` is in a shared store, which kitpin does not write to", shared.path.display()))
                .hint("ask its owner to run `kitpin verify --repair`, or take it out of `shared-stores` and run `kitpin install`"));
        }
        let open = session.installer.open_licences(
            kit.unready()
                .chain(damaged.iter().copied())
                .map(|member| &member.recipe),
        )?;
        if !open.is_empty() {
            return Err(
                super::install::licence_error(&open.iter().collect::<Vec<_>>())
                    .context("run `kitpin install` first"),
            );
        }
        prompt::catch_interrupt();
        let _work = session.store().begin_work(&*session.console)?;
        session.installer.reserve(&project, &kit)?;
        session.installer.install(&kit, &damaged)?;
    }
    session.console.status(match (faulty, args.repair) {
        (0, _) => format!(
            "Verified {}: every file is as it was installed.",
            count(reports.len(), "package")
        ),
        (_, true) => format!("Repaired {}.", count(faulty, "package")),
        (_, false) => {
            format!(
                "Damage in {}.\nNext: kitpin verify{} --repair",
                count(faulty, "package"),
                kit.plan.kit_flag()
            )
        }
    });
    if session.global.json {
        print_json(
            &json!({ "ok": faulty == 0, "repaired": args.repair && faulty > 0, "packages": reports }),
        )?;
    }
    Ok(faulty == 0 || args.repair)
}
