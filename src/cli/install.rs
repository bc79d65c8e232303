use std::path::PathBuf;

use super::flags::{BadValue, parse};
use super::install_steps::{self, Manner, Options};
use super::library_flags::LibraryFlags;
use super::session::Session;
use super::{all_kits, dialogue, import, prompt, stamps, summary};
use crate::error::{Context, Error, Kind, Result};
use crate::host::typed_path;
use crate::install::{Addition, Edit, KitEdit, TargetChoice, cache_to_fill, push_builds};
use crate::kit::{Kit, Overrides};
use crate::model::{Driver, List, Name, Profile, Runtime, Sanitizer};
use crate::plan::DEFAULT_KIT;
use crate::project::Project;

#[derive(clap::Args)]
pub struct Command {
    /// Install all of the project's kits that are for this host
    #[arg(long, conflicts_with_all = arguments_that_edit())]
    all_kits: bool,
    #[command(flatten)]
    args: Args,
    /// No argument asks for more than to install what the project's files say.
    #[arg(skip)]
    is_plain: bool,
}

impl Command {
    /// Returns `kitpin install` with no argument of its own but perhaps `--locked`.
    pub fn plain(locked: bool) -> Self {
        Self {
            args: Args {
                locked,
                ..Args::default()
            },
            all_kits: false,
            is_plain: true,
        }
    }
}

// `install` shares these with `add` and `kit add`. A doc comment here would become the help text of all three.
#[derive(clap::Args, Default)]
#[group(skip)]
pub struct Args {
    /// The packages, components or libraries to add, such as `rocm@6.3`, `hipblas` or `fmtlib/fmt@11.1.4`
    ///
    /// A new package without a version gets the newest release that fits the project. A package that the project
    /// already has keeps its version, unless you give one or write `@latest`.
    ///
    /// A library is built from source. Name it as `OWNER/REPOSITORY[@REV]` on GitHub, as `GIT-ADDRESS[@REV]`, by an
    /// archive's URL or by its folder. Put `NAME=` in front to choose its name. `NAME@TAG` moves one of the project's
    /// libraries to another tag.
    #[arg(value_name = "PKG[@VERSION]", value_parser = parse::<Addition>)]
    packages: Vec<Addition>,
    /// Also add the libraries of this cget or rbuild list, as `kitpin import` does
    #[arg(short, long, value_name = "FILE")]
    requirements: Option<PathBuf>,
    /// The GPUs to build for, such as `gfx90a,gfx1100` or `mi300x`. `auto` means this machine's GPUs
    #[arg(long, value_name = "LIST")]
    gpu: Vec<String>,
    /// Use AMD's ROCm archive for this GPU family, on a machine that only compiles
    #[arg(long, value_name = "FAMILY")]
    gpu_family: Option<String>,
    /// Add optional parts of a package, such as `hipblas,hipcub`
    #[arg(long, visible_alias = "components", value_name = "LIST", value_delimiter = ',', value_parser = parse::<Name>)]
    component: Vec<Name>,
    /// How to download AMD's ROCm: `minimal` gets only the parts and GPU targets that you ask for, and `full`, the
    /// default, gets one whole archive
    #[arg(long, value_name = "minimal|full", conflicts_with = "rocm_path", value_parser = parse::<Profile>)]
    profile: Option<Profile>,
    /// Build for this platform, such as `x86_64-pc-windows-msvc`. `host` returns to building for this machine
    #[arg(long, value_name = "TRIPLE", value_parser = parse::<TargetChoice>)]
    target: Option<TargetChoice>,
    /// The MSVC runtime that everything is built with: `dynamic` (/MD) or `static` (/MT)
    #[arg(long, value_name = "dynamic|static", value_parser = parse::<Runtime>)]
    msvc_runtime: Option<Runtime>,
    /// The compiler's command-line style for Windows: `cl` (clang-cl) or `gnu` (clang++)
    #[arg(long, value_name = "cl|gnu", value_parser = parse::<Driver>)]
    driver: Option<Driver>,
    /// Make builds reproducible, so that their bytes do not depend on the folder or the date
    #[arg(long, value_name = "true|false", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    reproducible: Option<bool>,
    /// Build the project and its libraries with these sanitizers: `address`, `leak`, `thread` or `undefined`. `none`
    /// turns them off
    #[arg(long, visible_alias = "sanitizer", value_name = "LIST", value_parser = sanitizer_list)]
    sanitizers: Vec<List<Sanitizer>>,
    /// Compile and link the host code of the project and its libraries with these flags, such as `-march=x86-64-v3`. An
    /// empty value removes them
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    flags: Vec<String>,
    /// Build this package from source, instead of installing its prebuilt archives
    #[arg(long, value_name = "PKG", value_delimiter = ',', value_parser = parse::<Name>)]
    from_source: Vec<Name>,
    /// Use Microsoft's headers and libraries from this folder, which holds `VC` and `Windows Kits`
    #[arg(long, value_name = "DIR")]
    winsysroot: Option<PathBuf>,
    /// Use the ROCm that is already installed in this folder, such as `/opt/rocm`
    #[arg(long, value_name = "DIR")]
    rocm_path: Option<PathBuf>,
    /// Undo `--rocm-path`, and use a ROCm that kitpin installs
    #[arg(long, conflicts_with = "rocm_path")]
    pinned_rocm: bool,
    /// Accept the licences with this name, which `kitpin info PKG` shows. kitpin remembers this
    #[arg(long, visible_alias = "accept-licence", value_name = "NAME", value_delimiter = ',', value_parser = parse::<Name>)]
    accept_license: Vec<Name>,
    /// Fail if `kitpin.lock` would have to change. Use this in CI
    #[arg(long)]
    locked: bool,
    /// After the install, upload the packages that were built from source and that the build cache lacks
    #[arg(long, conflicts_with = "dry_run")]
    push: bool,
    /// Show what would be done, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    library: LibraryFlags,
}

/// Lists the arguments that change a kit, and so are about a single one.
fn arguments_that_edit() -> Vec<clap::Id> {
    let command = <Args as clap::Args>::augment_args(clap::Command::default());
    let others = ["accept_license", "dry_run", "locked", "push"];
    let ids = command.get_arguments().map(clap::Arg::get_id);
    ids.filter(|id| !others.contains(&id.as_str()))
        .cloned()
        .collect()
}

pub fn run(mut session: Session, command: &Command) -> Result<()> {
    if command.is_plain
        && let Some(messages) = stamps::idle_install(&session)?
    {
        for message in messages {
            session.console.show(message);
        }
        return Ok(());
    }
    let args = &command.args;
    if !command.all_kits {
        let (project, edit) = args.edit(&session, KitEdit::Keep)?;
        return args.carry_out(&session, project, &edit, Manner::Install);
    }
    if session.global.kit.is_some() && !session.kit_is_from_variable {
        return Err(Error::new("`--all-kits` cannot be used with `--kit`")
            .hint("keep one of the two")
            .with_kind(Kind::WrongUsage));
    }
    session.choose_kit(Name::known(DEFAULT_KIT));
    let edit = Edit {
        locked: args.locked,
        installs_all_kits: true,
        ..Edit::default()
    };
    args.carry_out(&session, session.project()?, &edit, Manner::Install)
}

fn sanitizer_list(text: &str) -> Result<List<Sanitizer>, BadValue> {
    match text {
        "" | "none" => Ok(List::default()),
        _ => text.split(',').map(parse).collect(),
    }
}

impl Args {
    /// The project, and what these arguments ask of it. On a terminal, missing GPU targets are asked for.
    pub fn edit(&self, session: &Session, kit: KitEdit) -> Result<(Project, Edit)> {
        let mut edit = Edit {
            kit,
            add_components: self.component.clone(),
            profile: self.profile,
            gpus: self.gpu.clone(),
            gpu_family: self.gpu_family.clone(),
            target: self.target,
            msvc_runtime: self.msvc_runtime,
            driver: self.driver,
            reproducible: self.reproducible,
            sanitizers: (!self.sanitizers.is_empty()).then(|| {
                self.sanitizers
                    .iter()
                    .flat_map(|list| list.to_vec())
                    .collect()
            }),
            flags: (!self.flags.is_empty()).then(|| self.flags.join(" ")),
            from_source: self.from_source.clone(),
            folders: Overrides {
                winsysroot: self.winsysroot.as_deref().map(typed_path).transpose()?,
                rocm_path: self.rocm_path.as_deref().map(typed_path).transpose()?,
            },
            pinned_rocm: self.pinned_rocm,
            locked: self.locked,
            ..Edit::default()
        };
        let adds = !self.packages.is_empty() || self.requirements.is_some();
        let project = if !adds && edit.folders.rocm_path.is_none() {
            session.project()?
        } else {
            session.project_or_new()?
        };
        // A new kit starts with the project's packages.
        let start = match kit {
            KitEdit::Make => project.kit_request(&Name::known(DEFAULT_KIT)),
            _ => project.kit_request(&session.kit),
        };
        self.library
            .add(&self.packages, &project.dir, &start, &mut edit)?;
        if prompt::has_terminal() && !session.global.yes && !self.locked {
            edit = dialogue::ask_missing_gpus(session, &project, edit)?;
        }
        if let Some(file) = &self.requirements {
            import::add_to(&mut edit, session, &project, file)?;
        }
        Ok((project, edit))
    }

    pub fn carry_out(
        &self,
        session: &Session,
        project: Project,
        edit: &Edit,
        manner: Manner,
    ) -> Result<()> {
        let options = Options {
            accept_license: self.accept_license.clone(),
            dry_run: self.dry_run,
            manner,
        };
        let cache = self
            .push
            .then(|| cache_to_fill(&session.installer))
            .transpose()?;
        let push = |kit: &Kit| {
            if let Some(cache) = cache {
                prompt::catch_interrupt();
                let pushed = push_builds(&session.installer, kit, cache);
                summary::pushed(
                    session,
                    &pushed
                        .context(|| "the kit is installed, but some of its builds could not be uploaded to the build cache")?,
                );
            }
            Ok(())
        };
        if edit.installs_all_kits {
            all_kits::install(session, project, edit, &options, &push)?;
        } else {
            let (kit, next) = install_steps::install(session, project, edit, &options)?;
            if !self.dry_run {
                stamps::renew(session, &session.kit);
            }
            push(&kit)?;
            next.say(session);
        }
        Ok(())
    }
}
