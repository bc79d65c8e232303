//! Answers `install`, `env` and `run` from a kit's stamps, and makes those stamps after an install.
//!
//! A stamp is made by doing the command's ordinary work once more while `host::observed` records it. So its answer is what
//! that work gives, and no list of inputs is kept here.

use std::path::{Path, PathBuf};

use super::install_steps;
use super::output::Message;
use super::session::{Activation, Session};
use crate::error::Result;
use crate::host::{self, observed};
use crate::kit::Environment;
use crate::model::Name;
use crate::model::fields::{self, Fields};
use crate::project::{self, Project};
use crate::store::stamps::{ARE_KEPT, Found, Stamp};

/// Returns the kit's activation, if its stamp is current.
pub fn activation(session: &Session) -> Result<Option<Activation>> {
    let project = &session.installer.config.project_folder;
    let Found::Answer(answer) = activation_stamp(session, project, &session.kit).read() else {
        return Ok(None);
    };
    let mut activation = decode(&answer);
    if let Some(Activation { environment, .. }) = &mut activation {
        environment.replace_active_kit()?;
    }
    Ok(activation)
}

/// Returns what a plain `kitpin install` says, if its stamp shows that it has nothing to do.
pub fn idle_install(session: &Session) -> Result<Option<Vec<Message>>> {
    if session.global.json || session.global.verbose {
        return Ok(None);
    }
    let project = &session.installer.config.project_folder;
    let Found::Answer(answer) = install_stamp(session, project, &session.kit).read() else {
        return Ok(None);
    };
    session.store().sweep(&*session.installer.report)?;
    Ok(Fields(&answer).map(Message::decode).collect())
}

/// Installs what the lock has, for `run --install` and `env --install`.
pub fn install_before_command(session: &Session) -> Result<()> {
    // Of what an install says, only its last lines are left out before a command.
    let is_summary = |message: &Message| matches!(message, Message::Status(_));
    if !idle_install(session)?.is_some_and(|messages| messages.iter().all(is_summary)) {
        install_steps::install_before_command(session)?;
        renew(session, &session.kit);
    }
    Ok(())
}

/// Makes the stamps of a kit that has just been installed, unless they are current. Commands work without them, so a
/// failure is none of the install's.
pub fn renew(session: &Session, kit: &Name) {
    if !ARE_KEPT || !session.store().is_writable() {
        return;
    }
    let project = Project::folder_around(&session.cwd);
    let stamps = [activation_stamp, install_stamp].map(|stamp| stamp(session, project, kit));
    let is_out_of_date = |stamp: &Stamp| matches!(stamp.read(), Found::OutOfDate);
    if stamps.iter().any(is_out_of_date)
        && let Err(error) = make(session, project, kit, &stamps)
    {
        let detail =
            format!("the kit has no stamps, which would make its commands quicker: {error}");
        session.installer.report.detail(&detail);
    }
}

fn make(session: &Session, folder: &Path, name: &Name, stamps: &[Stamp; 2]) -> Result<()> {
    let (for_activation, for_install) = (stamps[0].begin()?, stamps[1].begin()?);
    let mut outcome = Ok(());
    observed::record(for_install.metadata()?, &mut || {
        let (mut project, mut activation) = (None, None);
        let said = session.console.capture(&mut || {
            project = Project::find(folder)
                .ok()
                .flatten()
                .filter(|own| own.dir == folder);
            let found = project
                .as_ref()
                .and_then(|own| session.activation_in(own, name).ok());
            // Each command looks for edits in the folders of libraries, and needs the whole kit to build them.
            let found = found.filter(|(kit, ..)| kit.plan.folders.is_empty());
            activation = found.map(|(.., activation)| encode(&activation));
        });
        let mut project = project.filter(|_| activation.is_some());
        outcome = for_activation.finish(activation.filter(|_| said.is_empty()));

        let mut is_idle = false;
        let said = session.console.capture(&mut || {
            let rehearse = |project| install_steps::rehearse(session, project, name);
            is_idle = matches!(project.take().map(rehearse), Some(Ok(true)));
        });
        let mut answer = Vec::new();
        for message in said {
            fields::push(&mut answer, &message.encode());
        }
        if outcome.is_ok() {
            outcome = for_install.finish(is_idle.then_some(answer));
        }
    });
    Ok(outcome?)
}

fn activation_stamp(session: &Session, project: &Path, kit: &Name) -> Stamp {
    stamp(session, project, &format!("{kit}.env"), &[])
}

/// An install ends with the next command, which is written for the user's folder and for the name by which kitpin was started.
fn install_stamp(session: &Session, project: &Path, kit: &Name) -> Stamp {
    let started_as = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let places = [&session.cwd, &session.start, &started_as];
    stamp(session, project, &format!("{kit}.install"), &places)
}

fn stamp(session: &Session, project: &Path, name: &str, places: &[&PathBuf]) -> Stamp {
    let mut conditions = encode_paths(places.iter().copied());
    conditions.extend(encode_paths(&session.installer.manifest_folders));
    (session.store()).stamp(&project.join(project::FILE), name, conditions)
}

fn encode(activation: &Activation) -> Vec<u8> {
    fields::join(&[
        &activation.environment.encode(),
        &encode_paths(&activation.prefixes),
        &encode_paths(&activation.dll_folder),
    ])
}

fn decode(answer: &[u8]) -> Option<Activation> {
    let mut parts = Fields(answer);
    let paths = |part| Fields(part).map(|path| PathBuf::from(host::os_string(path.to_vec())));
    Some(Activation {
        environment: Environment::decode(parts.next()?)?,
        prefixes: paths(parts.next()?).collect(),
        dll_folder: paths(parts.next()?).next(),
    })
}

fn encode_paths<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<u8> {
    let mut encoded = Vec::new();
    for path in paths {
        fields::push(&mut encoded, path.as_os_str().as_encoded_bytes());
    }
    encoded
}
