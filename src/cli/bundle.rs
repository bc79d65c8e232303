use std::path::{Path, PathBuf};

use super::flags::parse;
use super::output::print_json;
use super::session::Session;
use super::{json, prompt};
use crate::config::Location;
use crate::error::{Error, Result, join};
use crate::install::{Hosts, bundle, bundle_builds};
use crate::kit::Shell;
use crate::model::{Name, Platform};
use crate::report::{count, size};

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write to, or `s3://BUCKET/PREFIX`
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Copy the archives for these hosts, such as `windows-x86_64`. The default is this machine's
    #[arg(long, value_name = "HOST", value_delimiter = ',', value_parser = parse::<Platform>)]
    host: Vec<Platform>,
    /// Copy the archives for every host in `kitpin.lock`
    #[arg(long, visible_alias = "all", conflicts_with = "host")]
    all_hosts: bool,
    /// Also copy the packages that this machine has built from source, so that the folder works with `--build-cache`
    /// too
    #[arg(long)]
    built: bool,
    /// Accept the licences with this name, which `kitpin info PKG` shows. kitpin remembers this
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = parse::<Name>)]
    accept_license: Vec<Name>,
}

/// Bundles every kit, unless `--kit` names one.
pub fn run(session: &Session, args: Args) -> Result<()> {
    let hosts = if args.all_hosts {
        Hosts::AllLocked
    } else if args.host.is_empty() {
        Hosts::These(vec![session.host])
    } else {
        Hosts::These(args.host)
    };
    let (installer, project) = (&session.installer, session.project()?);
    let lock = installer.current_lock(&project)?;
    let mirror = destination(&args.folder)?;
    prompt::catch_interrupt();
    let bundled = bundle(
        installer,
        lock,
        session.global.kit.as_ref(),
        hosts,
        &args.accept_license,
        &mirror,
    )?;

    let folder = Shell::word(&args.folder.to_string_lossy());
    let (mut also, mut flags) = (String::new(), format!("--mirror {folder}"));
    if mirror.in_bucket().is_none() {
        flags.insert_str(0, "--offline ");
    }
    if args.built {
        let builds = bundle_builds(installer, &project, session.global.kit.as_ref(), &mirror)?;
        also = format!(", and {}", count(builds.len(), "build"));
        flags += &format!(" --build-cache {folder}");
    }

    session.console.status(format_args!(
        "Bundled {} ({}) for {}{also}\nNext, on the other machine: kitpin install --locked {flags}",
        count(bundled.artifacts.len(), "archive"),
        size(bundled.artifacts.iter().map(|(_, bytes)| bytes).sum()),
        join(&bundled.hosts),
    ));
    if session.global.json {
        print_json(&json::bundle(&bundled))?;
    }
    Ok(())
}

fn destination(typed: &Path) -> Result<Location> {
    let Some(address) = typed.to_str().filter(|text| text.contains("://")) else {
        return Ok(Location::Path(typed.to_owned()));
    };
    match Location::of_storage(address)? {
        Location::Web(server) if !server.is_in_bucket() => {
            Err(Error::new("`bundle` cannot write to a web server")
                .hint("name an `s3://` bucket, or a folder that you then copy to the server"))
        }
        place => Ok(place),
    }
}
