use super::json;
use super::output::{print, print_json};
use super::session::Session;
use crate::error::Result;
use crate::inspect::doctor::{self, Check};
use crate::report::count;

/// True if there is no problem.
pub fn run(session: &Session) -> Result<bool> {
    let checks = doctor::examine(&session.installer, &session.cwd, &session.kit);
    let problems = checks.problems();
    if session.global.json {
        print_json(&json::doctor(&checks))?;
    } else {
        for check in checks.all() {
            print(as_text(check))?;
        }
    }
    if problems == 0 {
        session.console.status("No problems.");
    } else {
        session
            .console
            .status(format_args!("Found {}.", count(problems, "problem")));
    }
    Ok(problems == 0)
}

fn as_text(check: &Check) -> String {
    let mut text = check.message.clone();
    if let Some(fix) = &check.fix {
        text += &format!("\nfix: {fix}");
    }
    let columns = format!("{:7} {:9} ", check.status, check.topic);
    let indent = format!("\n{:1$}", "", columns.len());
    format!("{columns}{}\n", text.replace('\n', &indent))
}
