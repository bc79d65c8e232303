use super::flags::parse;
use super::install_steps::{self, Manner, Options};
use super::session::Session;
use super::stamps;
use crate::error::Result;
use crate::install::Edit;
use crate::model::Name;
use crate::plan::{Moving, Update};

#[derive(clap::Args)]
pub struct Args {
    /// The packages to update. The default is all of them
    #[arg(value_name = "PKG", value_parser = parse::<Name>)]
    packages: Vec<Name>,
    /// Also ask the vendors for releases that are not in kitpin's built-in catalog
    #[arg(long)]
    upstream: bool,
    /// Accept the licences with this name, which `kitpin info PKG` shows. kitpin remembers this
    #[arg(long, visible_alias = "accept-licence", value_name = "NAME", value_delimiter = ',', value_parser = parse::<Name>)]
    accept_license: Vec<Name>,
    /// Show what would be done, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(session: &Session, args: Args) -> Result<()> {
    let edit = Edit {
        update: Update {
            kit: session.global.kit.clone(),
            packages: Moving::these_or_all(args.packages),
            looks_upstream: args.upstream,
            ..Update::default()
        },
        ..Edit::default()
    };
    let options = Options {
        accept_license: args.accept_license,
        dry_run: args.dry_run,
        manner: Manner::Change,
    };
    let (_, next) = install_steps::install(session, session.project()?, &edit, &options)?;
    if !args.dry_run {
        stamps::renew(session, &session.kit);
    }
    next.say(session);
    Ok(())
}
