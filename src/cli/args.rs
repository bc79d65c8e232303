//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use super::{
    audit, bundle, env, gc, info, install, list, lock, manifest, path, remove, run, verify,
};
use crate::model::Name;

/// Pinned ROCm, protobuf and clang-cl toolchains, and one CMake toolchain file in which they agree.
///
/// With no command, on a terminal, kitpin asks what you need and installs it.
#[derive(Parser)]
#[command(
    name = "kitpin",
    version,
    max_term_width = 100,
    after_help = "Example:
  kitpin install rocm@6.3 protobuf@31.1 cmake ninja --gpu gfx90a,gfx1100
  kitpin run -- cmake -S . -B build -G Ninja"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Options of every command")]
pub struct Global {
    /// Do not ask. This does not accept licences
    #[arg(short, long, global = true)]
    pub yes: bool,
    /// Work as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    pub directory: Option<PathBuf>,
    /// Use this named kit of the project
    #[arg(long, value_name = "NAME", global = true, value_parser = parse::<Name>)]
    pub kit: Option<Name>,
    /// Use only the cache and folders
    #[arg(long, global = true)]
    pub offline: bool,
    /// Get every archive from here and nowhere else [env: KITPIN_MIRROR]
    #[arg(long, value_name = "URL_OR_DIR", global = true)]
    pub mirror: Option<String>,
    /// Also read manifests from DIR/PACKAGE/VERSION.toml [env: KITPIN_MANIFESTS]
    #[arg(long, value_name = "DIR", global = true)]
    pub manifests: Vec<PathBuf>,
    /// Print data as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Print only data, warnings and errors
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Also say what is fetched from where
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Add packages to the project, lock them, install them and write the toolchain file
    #[command(after_help = "Examples:
  kitpin install rocm@6.3 protobuf@31.1 cmake ninja --gpu gfx90a,gfx1100
  kitpin install --locked --yes
  kitpin install clang-cl@21 msvc --target x86_64-pc-windows-msvc \\
      --msvc-runtime static --accept-license msvc")]
    Install(Box<install::Args>),
    /// Take packages or components out of the project
    #[command(after_help = "Example:\n  kitpin remove protobuf")]
    Remove(remove::Args),
    /// Write the lock for every host of the project, downloading nothing
    #[command(after_help = "Example:\n  kitpin lock --update rocm")]
    Lock(lock::Args),
    /// Show the catalog, or what is installed
    #[command(after_help = "Example:\n  kitpin list --installed")]
    List(list::Args),
    /// Show what a release is made of, and how far it has been tested
    #[command(after_help = "Example:\n  kitpin info rocm@6.3")]
    Info(info::Args),
    /// Print the toolchain file's path, or a package's prefix
    #[command(after_help = "Example:\n  cmake -B build --toolchain \"$(kitpin path)\"")]
    Path(path::Args),
    /// Print the kit's environment for a shell
    #[command(after_help = "Examples:
  eval \"$(kitpin env)\"
  kitpin env --shell fish | source
  kitpin env --shell powershell | Invoke-Expression")]
    Env(env::Args),
    /// Run a command in the kit's environment
    #[command(after_help = "Example:\n  kitpin run -- cmake --build build")]
    Run(run::Args),
    /// Hash the installed files again, and report what has changed
    #[command(after_help = "Example:\n  kitpin verify --repair")]
    Verify(verify::Args),
    /// Check built files against the kit: GPU targets, MSVC runtime, protobuf, search paths
    #[command(after_help = "Example:\n  kitpin audit build")]
    Audit(audit::Args),
    /// Check this machine and the kit, and say how to fix what is wrong
    #[command(after_help = "Example:\n  kitpin doctor")]
    Doctor,
    /// Write the project's archives as a mirror folder
    #[command(after_help = "Example:\n  kitpin bundle ../mirror --all-hosts")]
    Bundle(bundle::Args),
    /// Remove the prefixes and archives that no project uses
    #[command(after_help = "Example:\n  kitpin gc --dry-run")]
    Gc(gc::Args),
    /// Check manifests, and fill in their digests
    #[command(
        subcommand,
        after_help = "Example:\n  kitpin manifest pin manifests/demo/1.2.0.toml"
    )]
    Manifest(manifest::Command),
    /// Print a CycloneDX bill of materials from the lock
    #[command(after_help = "Example:\n  kitpin sbom > sbom.json")]
    Sbom,
    /// Write a `bootstrap.cmake` with which a plain `cmake -B build` installs the kit first
    #[command(after_help = "Example:\n  kitpin bootstrap")]
    Bootstrap,
    /// Print completions for a shell
    #[command(
        after_help = "Example:\n  kitpin completions fish > ~/.config/fish/completions/kitpin.fish"
    )]
    Completions { shell: clap_complete::Shell },
}

/// A value parser that puts an error's hints under its message.
pub fn parse<T: std::str::FromStr<Err = crate::error::Error>>(text: &str) -> Result<T, String> {
    text.parse()
        .map_err(|error: crate::error::Error| error.to_string().replace('\n', "\n\nhint: "))
}
