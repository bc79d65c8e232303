//! The command line.

use std::ffi::OsString;

use clap::{Parser, Subcommand};

use super::flags::Global;
use super::{
    add, audit, bundle, candidates, develop, env, gc, import, info, init, install, kit, licenses,
    list, lock, manifest, outdated, path, refresh, remove, run, shell, status, update, verify,
};

/// Pinned ROCm, protobuf and clang-cl toolchains, and one CMake toolchain file in which they agree.
///
/// You list packages in `kitpin.toml`. kitpin records their exact versions in `kitpin.lock` (the lock), and installs
/// them into a folder that all your projects share (the store). It then writes `.kitpin/toolchain.cmake` and CMake
/// presets that use them. Such a set of packages and settings is called a kit.
///
/// If you run kitpin on a terminal without a command, it asks what you need and installs it.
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

impl Cli {
    /// Parses this process's arguments.
    pub fn of_process() -> Result<Self, clap::Error> {
        let is_everyday = |word: OsString| word == "install" || word == "env" || word == "run";
        if std::env::args_os().any(is_everyday)
            && let Ok(Everyday { command, global }) = Everyday::try_parse()
        {
            let command = Some(match command {
                EverydayCommand::Install { locked } => {
                    Command::Install(Box::new(install::Command::plain(locked)))
                }
                EverydayCommand::Env(args) => Command::Env(args),
                EverydayCommand::Run(args) => Command::Run(args),
            });
            return Ok(Self { command, global });
        }
        Self::try_parse()
    }
}

// This is the part of the command line that a stamp can answer. It is much quicker to set up than the whole, to which
// help and errors are left.
#[derive(Parser)]
#[command(disable_help_subcommand = true)]
struct Everyday {
    #[command(subcommand)]
    command: EverydayCommand,
    #[command(flatten)]
    global: Global,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum EverydayCommand {
    Install {
        #[arg(long)]
        locked: bool,
    },
    Env(env::Args),
    Run(run::Args),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Start a project, with the packages that its `CMakeLists.txt` asks for
    ///
    /// kitpin reads `CMakeLists.txt` without running it, and writes a `kitpin.toml` with ROCm, protobuf or gRPC if the
    /// project uses them. An empty folder also gets a small HIP program. Nothing is installed until you run `kitpin
    /// install`.
    #[command(after_help = "Example:\n  kitpin init hello --gpu gfx1100")]
    Init(init::Args),
    /// Install the project's packages, and write the CMake toolchain file and presets
    ///
    /// Without arguments, kitpin installs what `kitpin.toml` lists. Packages and settings that you give here are first
    /// added to `kitpin.toml`, which is created if there is none. The exact versions are recorded in `kitpin.lock`.
    /// kitpin asks before it installs anything, so pass `--yes` in scripts.
    #[command(after_help = "Examples:
  kitpin install
  kitpin install rocm@6.3 protobuf@31.1 cmake ninja --gpu gfx90a,gfx1100
  kitpin install rocm@10.2 --profile minimal --component hipblas --gpu gfx1100
  kitpin install fmtlib/fmt@11.1.4 -D FMT_TEST=OFF
  kitpin install --locked --yes
  kitpin install --all-kits --locked --yes
  kitpin install clang-cl@21 msvc --target x86_64-pc-windows-msvc \\
      --msvc-runtime static --accept-license msvc")]
    Install(Box<install::Command>),
    /// Add packages, components or libraries to the project, and install them
    ///
    /// This works like `kitpin install` with packages. It also prints what changes in `kitpin.lock`, and it needs no
    /// `--yes` in scripts.
    #[command(after_help = "Examples:
  kitpin add protobuf@31.1
  kitpin add hipblas
  kitpin add fmtlib/fmt@11.1.4 -D FMT_TEST=OFF
  kitpin add --component hipblas")]
    Add(Box<add::Args>),
    /// Update packages to the newest releases that `kitpin.toml` allows, and install them
    ///
    /// A library that follows a branch moves to the branch's newest commit. If the install fails, `kitpin.lock` stays
    /// as it was. To go beyond the version in `kitpin.toml`, use `kitpin add PKG@VERSION`.
    #[command(after_help = "Example:\n  kitpin update protobuf")]
    Update(update::Args),
    /// Remove packages or components from the project
    ///
    /// Dependencies that nothing else needs are removed with them. The installed files stay on disk until you run
    /// `kitpin gc`.
    #[command(after_help = "Example:\n  kitpin remove protobuf")]
    Remove(remove::Args),
    /// Build one of the project's libraries from a working copy that you edit
    ///
    /// This applies only to this machine: `kitpin.toml` and `kitpin.lock` do not change. Building the project with
    /// CMake then also builds your edits to the library.
    #[command(after_help = "Examples:
  kitpin develop fmt ../fmt
  kitpin develop --end fmt")]
    Develop(develop::Args),
    /// Add, remove and list named kits
    ///
    /// A kit is a set of packages and settings with one toolchain file. A named kit is a further one in the same
    /// project, such as for Windows or for another GPU. Other commands use it when you pass `--kit NAME`.
    #[command(
        subcommand,
        after_help = "Example:\n  kitpin kit add mi300 --gpu gfx942"
    )]
    Kit(kit::Command),
    /// Add the libraries of a cget or rbuild list to `kitpin.toml`
    ///
    /// The libraries that they require are added too. Run `kitpin install` afterwards to build them.
    #[command(after_help = "Example:\n  kitpin import requirements.txt")]
    Import(import::Args),
    /// Write `kitpin.lock` without installing anything
    ///
    /// kitpin chooses an exact version of each package for every host of the project, and keeps the versions that are
    /// locked already. After a git merge, this command also resolves conflicts in `kitpin.lock`.
    #[command(
        after_help = "Examples:\n  kitpin lock\n  kitpin lock --update rocm\n  kitpin lock --check"
    )]
    Lock(lock::Args),
    /// Show the project's kits, and whether everything is up to date
    ///
    /// kitpin checks `kitpin.lock`, the installed packages, the files in `.kitpin/` and your CMake build folders. If a
    /// check fails, it prints the command that fixes it. It changes nothing and uses no network.
    #[command(after_help = "Example:\n  kitpin status")]
    Status(status::Args),
    /// Show the packages that have newer releases
    ///
    /// For each one, kitpin shows the locked version, the version that `kitpin update` would choose, and the newest
    /// release. If the last two differ, it says why.
    #[command(after_help = "Example:\n  kitpin outdated --upstream")]
    Outdated(outdated::Args),
    /// List the packages that kitpin can install, or those that are installed
    #[command(after_help = "Examples:\n  kitpin list\n  kitpin list --installed")]
    List(list::Args),
    /// Show a package's versions, components and archives, and how far it has been tested
    #[command(after_help = "Example:\n  kitpin info rocm@6.3")]
    Info(info::Args),
    /// Print the path of the toolchain file, or of an installed package
    #[command(after_help = "Example:\n  cmake -B build --toolchain \"$(kitpin path)\"")]
    Path(path::Args),
    /// Print the shell commands that put the kit's programs on `PATH`
    ///
    /// They also set variables such as `CMAKE_TOOLCHAIN_FILE` and `ROCM_PATH`. Have your shell evaluate the output, as
    /// in the examples.
    #[command(after_help = "Examples:
  eval \"$(kitpin env)\"
  eval \"$(kitpin env --install)\"    # also as the line in direnv's .envrc
  kitpin env --shell fish | source
  kitpin env --shell powershell | Invoke-Expression")]
    Env(env::Args),
    /// Run a command with the kit's programs on `PATH`
    ///
    /// The command also gets variables such as `CMAKE_TOOLCHAIN_FILE` and `ROCM_PATH`. kitpin exits with the command's
    /// exit code.
    #[command(after_help = "Example:\n  kitpin run -- cmake --build --preset kitpin-debug")]
    Run(run::Args),
    /// Open a shell with the kit's programs on `PATH`
    ///
    /// The shell has the same variables as a command under `kitpin run`. Type `exit` to leave it.
    #[command(after_help = "Example:\n  kitpin shell --kit mi300")]
    Shell(shell::Args),
    /// Check that the kit's installed files have not changed
    ///
    /// kitpin hashes every file again. If one is damaged or missing, it names the file and exits with 1.
    #[command(after_help = "Example:\n  kitpin verify --repair")]
    Verify(verify::Args),
    /// Check that the files that you have built match the kit
    ///
    /// kitpin looks at their GPU targets, MSVC runtime, protobuf version and library search paths. It prints each
    /// mismatch with a fix, and exits with 1 if there is one.
    #[command(
        after_help = "Examples:\n  kitpin audit build\n  kitpin audit --compare build-a build-b"
    )]
    Audit(audit::Args),
    /// Check this machine and the kit, and say how to fix what is wrong
    ///
    /// kitpin looks at the GPU, the environment variables and the kit's programs. If the kit has ROCm or protobuf, it
    /// also builds a small test program.
    #[command(after_help = "Example:\n  kitpin doctor")]
    Doctor,
    /// Copy the project's archives into a folder or an S3 bucket, for use as a mirror
    ///
    /// A machine without internet access can then install the project with `kitpin install --mirror DIR`. The copy
    /// covers all kits, unless `--kit` names one.
    #[command(after_help = "Example:\n  kitpin bundle ../mirror --all-hosts")]
    Bundle(bundle::Args),
    /// Free disk space by removing the packages and downloads that are no longer used
    ///
    /// kitpin keeps whatever a project or an installed program still uses. It asks before it removes anything, so pass
    /// `--yes` in scripts.
    #[command(after_help = "Example:\n  kitpin gc --dry-run")]
    Gc(gc::Args),
    /// Check manifests of your own, and fill in their digests
    ///
    /// A manifest is a TOML file that describes one version of a package: its archives, their SHA-256 digests, and the
    /// files to keep.
    #[command(
        subcommand,
        after_help = "Example:\n  kitpin manifest pin manifests/demo/1.2.0.toml"
    )]
    Manifest(manifest::Command),
    /// Show the licence of each package, or print their texts as a NOTICE file
    #[command(after_help = "Example:\n  kitpin licenses --texts > NOTICE")]
    Licenses(licenses::Args),
    /// Print a software bill of materials (SBOM) as CycloneDX JSON
    ///
    /// It is made from `kitpin.lock`, and covers every host. It also covers every kit, unless `--kit` names one.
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
    /// Write a `bootstrap.cmake`, so that a plain `cmake -B build` installs the kit first
    ///
    /// Commit the file, and put `include(bootstrap.cmake)` before `project()` in `CMakeLists.txt`.
    #[command(after_help = "Example:\n  kitpin bootstrap")]
    Bootstrap,
    /// Print a script that completes kitpin's commands in your shell
    #[command(
        after_help = "Example:\n  kitpin completions fish > ~/.config/fish/completions/kitpin.fish"
    )]
    Completions {
        /// The shell that will read the script
        shell: clap_complete::Shell,
    },
    /// For the completions: the values that can end a command line
    #[command(hide = true)]
    Candidates(candidates::Args),
}
