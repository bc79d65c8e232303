use super::flags::parse;
use super::json;
use super::output::{print, print_json};
use super::session::Session;
use crate::error::{Error, Result};
use crate::kit::TOOLCHAIN_FILE;
use crate::model::Name;

#[derive(clap::Args)]
pub struct Args {
    /// Print this package's install prefix instead of the toolchain file
    #[arg(value_name = "PKG", value_parser = parse::<Name>)]
    package: Option<Name>,
}

pub fn run(session: &Session, args: &Args) -> Result<()> {
    let (kit, folder) = session.installed_kit()?;
    let mut path = folder.join(TOOLCHAIN_FILE);
    if let Some(name) = &args.package {
        let Some(member) = kit.member(name) else {
            let known = kit.members.iter().map(|member| &member.recipe.name);
            return Err(Error::new(format!("`{name}` is not in the kit")).suggest(
                name,
                "kit's packages",
                known,
            ));
        };
        path.clone_from(&member.path);
    }
    if session.global.json {
        print_json(&json::path(&path))
    } else {
        print(format_args!("{}\n", path.display()))
    }
}
