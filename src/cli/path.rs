use super::flags::parse;
use super::output::{print, print_json};
use super::session::Session;
use crate::error::{Error, Result};
use crate::kit::TOOLCHAIN_FILE;
use crate::model::Name;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "PKG", value_parser = parse::<Name>)]
    package: Option<Name>,
}

pub fn run(session: &Session, args: &Args) -> Result<()> {
    let (kit, folder) = session.installed_kit()?;
    let path = match &args.package {
        None => folder.join(TOOLCHAIN_FILE),
        Some(name) => kit
            .member(name)
            .map(|member| member.path.clone())
            .ok_or_else(|| {
                Error::new(format!("`{name}` is not in the kit")).suggest(
                    name,
                    "packages in it",
                    kit.members.iter().map(|member| &member.recipe.name),
                )
            })?,
    };
    if session.global.json {
        print_json(&serde_json::json!({ "path": path.to_string_lossy() }))
    } else {
        print(format_args!("{}\n", path.display()))
    }
}
