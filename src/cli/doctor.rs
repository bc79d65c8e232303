use super::output::{print, print_json};
use super::session::Session;
use crate::error::{Error, Result, join};
use crate::inspect::doctor::{Checks, Status};
use crate::kit::{self, Kit, Output};
use crate::project::Project;
use crate::report::count;

/// True if there is no problem.
pub fn run(session: &Session) -> Result<bool> {
    let mut checks = Checks::default();
    checks.ok(
        "kitpin",
        format!(
            "{} on {}, store `{}`",
            env!("CARGO_PKG_VERSION"),
            session.host,
            session.store().root().display()
        ),
    );
    session
        .installer
        .config
        .mirror
        .iter()
        .for_each(|mirror| checks.ok("kitpin", format!("mirror `{mirror}`")));

    let found = Project::find(&session.cwd).and_then(|project| {
        project
            .map(|project| {
                Ok((
                    session.installer.locked_kit(&project, &session.kit)?,
                    project,
                ))
            })
            .transpose()
    });
    let (mut kit, mut folder) = (None, None);
    match found {
        Err(error) => checks.failed("project", &error),
        Ok(None) => checks.add(
            Status::Note,
            "project",
            "there is no `kitpin.toml` here or above, so only the machine is checked",
            "",
        ),
        Ok(Some((locked, project))) => {
            let own = project.kit_folder(&session.kit);
            match in_step(&locked, &own) {
                Err(error) => checks.failed("project", &error),
                Ok(()) => {
                    checks.ok(
                        "project",
                        format!(
                            "lock, prefixes and toolchain file are in step: {}",
                            join(locked.active().iter().map(|member| &member.recipe))
                        ),
                    );
                    folder = Some(own);
                }
            }
            kit = Some(locked);
        }
    }
    checks.examine(kit.as_ref(), folder.as_deref());

    if session.global.json {
        print_json(&serde_json::json!({ "ok": checks.problems() == 0, "checks": checks.0 }))?;
    } else {
        for check in &checks.0 {
            let fix = check
                .fix
                .as_ref()
                .map(|fix| format!("\nfix: {fix}"))
                .unwrap_or_default();
            let text = format!("{}{fix}", check.message).replace('\n', &format!("\n{:18}", ""));
            print(format_args!(
                "{:7} {:9} {text}\n",
                format!("{:?}", check.status).to_lowercase(),
                check.topic
            ))?;
        }
    }
    session.console.status(if checks.problems() == 0 {
        "No problems.".into()
    } else {
        format!("Found {}.", count(checks.problems(), "problem"))
    });
    Ok(checks.problems() == 0)
}

fn in_step(kit: &Kit, folder: &std::path::Path) -> Result<()> {
    kit.check_installed(folder)?;
    let error = if kit.local.probe(&kit.plan, &Default::default())? != kit.local {
        Error::new("what the kit takes from this machine has changed since it was installed")
    } else if let Some(output) = kit::folder::outputs(&kit.facts(), folder)?
        .into_iter()
        .find(Output::is_stale)
    {
        Error::new(format!(
            "`{}` is not what the lock comes to",
            output.path().display()
        ))
    } else {
        return Ok(());
    };
    Err(error.hint(format!("run `kitpin install{}`", kit.plan.kit_flag())))
}
