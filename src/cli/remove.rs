use super::flags::parse;
use super::output::print_json;
use super::request::Spec;
use super::session::Session;
use crate::error::{Error, Result};
use crate::kit::integration::msvc;
use crate::kit::{Local, Output, Overrides};
use crate::model::{List, Name};
use crate::plan::{Lock, Update, unknown_kit};
use crate::project::{Change, Project};
use crate::report::Report;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "PKG", required_unless_present = "component", value_parser = parse::<Spec>)]
    packages: Vec<Spec>,
    /// Take out only these components
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = parse::<Name>)]
    component: Vec<Name>,
}

pub fn run(session: &Session, args: &Args) -> Result<()> {
    let mut project = session.project()?;
    if args.component.is_empty() {
        let names: List<Name> = args.packages.iter().map(|spec| spec.name.clone()).collect();
        names
            .sorted()
            .iter()
            .try_for_each(|name| remove_package(session, &mut project, name))?;
    }
    for component in &args.component {
        let packages = project
            .kit_requests()
            .remove(&session.kit)
            .unwrap_or_default()
            .packages;
        let Some((name, request)) = packages
            .iter()
            .find(|(_, request)| request.components.contains(component))
        else {
            let known = packages
                .values()
                .flat_map(|request| request.components.iter());
            return Err(Error::new(format!(
                "the kit does not ask for a component `{component}`"
            ))
            .suggest(component, "components that it asks for", known));
        };
        let mut request = request.clone();
        request.components.retain(|other| other != component);
        project.change(&session.kit, Change::Package(name.clone(), request))?;
    }
    let lock = session.relock(
        &project,
        &session.catalog(Some(&project)),
        project.lock.as_ref(),
        &Update::default(),
    )?;

    // Nothing is installed here. If what is left is all there, the toolchain file follows at once.
    let folder = project.kit_folder(&session.kit);
    let kit = lock.plan(&session.kit, session.host).and_then(|plan| {
        let local = Local::read(&folder)?.probe(&plan, &Overrides::default())?;
        msvc::check_present(&plan, local.sysroot.as_ref())?;
        crate::install::locate(plan, local, session.store())
    });
    let kit = kit.ok().filter(|kit| kit.unready().next().is_none());
    let mut outputs = project.outputs(&lock)?;
    match &kit {
        Some(kit) => outputs.extend(session.installer.stale_kit_files(&project, &lock, kit)?),
        None => outputs.push(Output::Remove(folder.join(crate::kit::TOOLCHAIN_FILE))),
    }
    session.installer.save(&project, &outputs)?;
    session.installer.record(&project, &lock, kit.as_ref());
    session.name_stale_kits(&project, &lock);

    let changes = project.lock.as_ref().unwrap_or(&Lock::EMPTY).changes(&lock);
    changes
        .iter()
        .for_each(|line| session.console.status(format_args!("  {line}")));
    match kit {
        None if lock.kits.contains_key(&session.kit) => session
            .console
            .note("run `kitpin install` to write the kit's toolchain file"),
        _ => session
            .console
            .status("Removed from the project. `kitpin gc` frees the space."),
    }
    if session.global.json {
        print_json(&serde_json::json!({ "changes": changes }))
    } else {
        Ok(())
    }
}

pub fn remove_package(session: &Session, project: &mut Project, name: &Name) -> Result<()> {
    let kit_requests = project.kit_requests();
    let kit_request = kit_requests
        .get(&session.kit)
        .ok_or_else(|| unknown_kit(&session.kit, kit_requests.keys()))?;
    if !kit_request.packages.contains_key(name) {
        return Err(
            Error::new(format!("`{name}` is not in the project")).suggest(
                name,
                "packages in it",
                kit_request.packages.keys(),
            ),
        );
    }
    project.change(&session.kit, Change::RemovePackage(name.clone()))?;
    if kit_request.settings.wants_source(name) {
        let rest: Vec<&Name> = kit_request
            .settings
            .from_source
            .iter()
            .flat_map(|names| names.iter())
            .filter(|other| *other != name)
            .collect();
        project.change(
            &session.kit,
            if rest.is_empty() {
                Change::Setting("from-source", None)
            } else {
                Change::setting("from-source", &rest)?
            },
        )?;
    }
    Ok(())
}
