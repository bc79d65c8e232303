use super::flags::parse;
use super::json;
use super::next_step::NextStep;
use super::output::print_json;
use super::session::Session;
use super::stamps;
use crate::error::Result;
use crate::install::{Edit, Spec};
use crate::model::Name;
use crate::plan::kit_flag;
use crate::report::Report;

#[derive(clap::Args)]
pub struct Args {
    /// The packages or components to remove
    #[arg(value_name = "PKG", required_unless_present = "component", value_parser = parse::<Spec>)]
    packages: Vec<Spec>,
    /// Remove only these components, and keep their package
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = parse::<Name>)]
    component: Vec<Name>,
}

pub fn run(session: &Session, args: Args) -> Result<()> {
    let mut edit = Edit {
        remove_components: args.component,
        meant: args.packages.clone(),
        ..Edit::default()
    };
    if edit.remove_components.is_empty() {
        edit.remove = args.packages.into_iter().map(|spec| spec.name).collect();
    }
    let mut transaction = session.begin(session.project()?, &edit)?;
    let is_whole = transaction.save_without_downloading()?;

    let changes = transaction.lock_changes();
    for line in &changes {
        session.console.status(format_args!("  {line}"));
    }
    for name in &edit.remove {
        if let Some(dependent) = transaction.lock.dependents(&session.kit, name).first() {
            session.console.note(&format!(
                "`{name}` stays in the kit, because `{dependent}` needs it"
            ));
        }
    }
    if !is_whole && transaction.lock.kits.contains_key(&session.kit) {
        session.console.note(&format!(
            "run `kitpin install{}` to write the kit's toolchain file",
            kit_flag(&session.kit)
        ));
        NextStep::after_edit(session, &transaction.project).say(session);
    } else {
        session
            .console
            .status("Removed from the project. `kitpin gc` frees the space.");
        if let Ok((kit, _)) = session.installed_kit() {
            stamps::renew(session, &session.kit);
            NextStep::after_install(session, &transaction, &kit).say(session);
        }
    }
    if session.global.json {
        print_json(&json::changes(&changes))?;
    }
    Ok(())
}
