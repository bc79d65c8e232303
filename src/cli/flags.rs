//! The flags of every command, and how a flag's value is read.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use clap::Args;

use crate::error::Error;
use crate::model::Name;

#[derive(Args, Clone)]
#[command(next_help_heading = "Options of every command")]
pub struct Global {
    /// Do not ask for confirmation. This does not accept licences
    #[arg(short, long, global = true)]
    pub yes: bool,
    /// Work as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    pub directory: Option<PathBuf>,
    /// Use this named kit of the project [env: KITPIN_KIT]
    #[arg(long, value_name = "NAME", global = true, value_parser = parse::<Name>)]
    pub kit: Option<Name>,
    /// Use no network: read only earlier downloads and local folders
    #[arg(long, global = true)]
    pub offline: bool,
    /// Download every archive from this mirror and nowhere else [env: KITPIN_MIRROR]
    #[arg(long, value_name = "URL_OR_DIR", global = true)]
    pub mirror: Option<String>,
    /// Look in this cache before building a package from source [env: KITPIN_BUILD_CACHE]
    #[arg(long, value_name = "URL_OR_DIR", global = true)]
    pub build_cache: Option<String>,
    /// Also read manifests from DIR/PACKAGE/VERSION.toml [env: KITPIN_MANIFESTS]
    #[arg(long, value_name = "DIR", global = true)]
    pub manifests: Vec<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Print only results, warnings and errors
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Also print what is downloaded, and from where
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

/// Why a flag's value was refused. clap prints it, with the hints under the message.
#[derive(Debug)]
pub struct BadValue(pub Error);

impl fmt::Display for BadValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.to_string().replace('\n', "\n\nhint: "))
    }
}

impl std::error::Error for BadValue {}

pub fn parse<T: FromStr<Err = Error>>(text: &str) -> Result<T, BadValue> {
    text.parse().map_err(BadValue)
}
