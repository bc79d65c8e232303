//! The command line.

use clap::{Parser, Subcommand};

use super::flags::Global;
use super::{
    add, audit, bundle, candidates, develop, env, gc, import, info, init, install, kit, licenses,
    list, lock, manifest, outdated, path, refresh, remove, run, shell, status, update, verify,
};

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
  kitpin run -- cmake --preset kitpin-debug"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Start a project, with the packages that its `CMakeLists.txt` asks for
    #[command(after_help = "Example:\n  kitpin init hello --gpu gfx1100")]
    Init(init::Args),
    /// Add packages to the project, lock them, install them and write the toolchain file
    #[command(after_help = "Examples:
  kitpin install rocm@6.3 protobuf@31.1 cmake ninja --gpu gfx90a,gfx1100
  kitpin install rocm@10.2 --profile minimal --component hipblas --gpu gfx1100
  kitpin install fmtlib/fmt@11.1.4 -D FMT_TEST=OFF
  kitpin install --locked --yes
  kitpin install --all-kits --locked --yes
  kitpin install clang-cl@21 msvc --target x86_64-pc-windows-msvc \\
      --msvc-runtime static --accept-license msvc")]
    Install(Box<install::Command>),
    /// Add packages, components or libraries to the project, and install them
    #[command(after_help = "Examples:
  kitpin add protobuf@31.1
  kitpin add hipblas
  kitpin add fmtlib/fmt@11.1.4 -D FMT_TEST=OFF
  kitpin add --component hipblas")]
    Add(Box<add::Args>),
    /// Move packages to the newest releases that `kitpin.toml` allows, and install them
    #[command(after_help = "Example:\n  kitpin update protobuf")]
    Update(update::Args),
    /// Take packages or components out of the project
    #[command(after_help = "Example:\n  kitpin remove protobuf")]
    Remove(remove::Args),
    /// Build a library from a working copy, on this machine only
    #[command(after_help = "Examples:
  kitpin develop fmt ../fmt
  kitpin develop --end fmt")]
    Develop(develop::Args),
    /// Make, remove and list named kits
    #[command(
        subcommand,
        after_help = "Example:\n  kitpin kit add mi300 --gpu gfx942"
    )]
    Kit(kit::Command),
    /// Add the libraries of a cget or rbuild list to `kitpin.toml`, with those that they require
    #[command(after_help = "Example:\n  kitpin import requirements.txt")]
    Import(import::Args),
    /// Write the lock for every host of the project, or mend it after a merge, installing nothing
    #[command(after_help = "Examples:\n  kitpin lock --update rocm\n  kitpin lock --check")]
    Lock(lock::Args),
    /// Show the project's kits, and whether lock, store, files and build folders are in step
    #[command(after_help = "Example:\n  kitpin status")]
    Status(status::Args),
    /// Show the packages that have newer releases, and what holds each back
    #[command(after_help = "Example:\n  kitpin outdated --upstream")]
    Outdated(outdated::Args),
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
  eval \"$(kitpin env --install)\"    # also as the line in direnv's .envrc
  kitpin env --shell fish | source
  kitpin env --shell powershell | Invoke-Expression")]
    Env(env::Args),
    /// Run a command in the kit's environment
    #[command(after_help = "Example:\n  kitpin run -- cmake --build --preset kitpin-debug")]
    Run(run::Args),
    /// Open your shell in the kit's environment
    #[command(after_help = "Example:\n  kitpin shell --kit mi300")]
    Shell(shell::Args),
    /// Hash the installed files again, and report what has changed
    #[command(after_help = "Example:\n  kitpin verify --repair")]
    Verify(verify::Args),
    /// Check built files against the kit: GPU targets, MSVC runtime, protobuf, search paths
    #[command(after_help = "Example:\n  kitpin audit build")]
    Audit(audit::Args),
    /// Check this machine and the kit, and say how to fix what is wrong
    #[command(after_help = "Example:\n  kitpin doctor")]
    Doctor,
    /// Write the project's archives as a mirror, into a folder or a bucket
    #[command(after_help = "Example:\n  kitpin bundle ../mirror --all-hosts")]
    Bundle(bundle::Args),
    /// Remove the prefixes and archives that no project or installed program uses
    #[command(after_help = "Example:\n  kitpin gc --dry-run")]
    Gc(gc::Args),
    /// Check manifests, and fill in their digests
    #[command(
        subcommand,
        after_help = "Example:\n  kitpin manifest pin manifests/demo/1.2.0.toml"
    )]
    Manifest(manifest::Command),
    /// Show the licence of each package, or print their texts as a NOTICE file
    #[command(after_help = "Example:\n  kitpin licenses --texts > NOTICE")]
    Licenses(licenses::Args),
    /// Print a CycloneDX bill of materials from the lock
    #[command(after_help = "Example:\n  kitpin sbom > sbom.json")]
    Sbom,
    /// For the toolchain file: fail if the kit is not installed as the project's files now ask
    #[command(hide = true)]
    CheckCurrent,
    /// For the installers: fail if the project requires another kitpin
    #[command(hide = true)]
    CheckVersion,
    /// For the toolchain file: build the edits in the libraries' folders
    #[command(hide = true)]
    Refresh(refresh::Args),
    /// Write a `bootstrap.cmake` with which a plain `cmake -B build` installs the kit first
    #[command(after_help = "Example:\n  kitpin bootstrap")]
    Bootstrap,
    /// Print completions for a shell
    #[command(
        after_help = "Example:\n  kitpin completions fish > ~/.config/fish/completions/kitpin.fish"
    )]
    Completions { shell: clap_complete::Shell },
    /// For the completions: the values that can end a command line
    #[command(hide = true)]
    Candidates(candidates::Args),
}
