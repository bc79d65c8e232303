//! Sets up the folder in which one pass of a build works: its sources, its kit, its programs and its environment.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::direct_calls;
use super::environment::{self, Variables};
use super::inputs::{BuildInputs, Compiler};
use super::live::KeptPass;
use super::pass::Pass;
use super::seal::{self, Machine};
use super::site::BuildSite;
use super::store_link::StoreLink;
use crate::error::{Error, Result};
use crate::host::{files, slashed, slashed_in};
use crate::kit::{self, Environment};
use crate::model::{Builder, GpuList, HostCompiler, Layout, Target};
use crate::toolchain::seal::Watch;
use crate::toolchain::{Facts, Package, Toolchain, neutral_name};

/// This folder in a workspace has the toolchain file.
pub const KIT_FOLDER: &str = ".kit";
/// Every release of ROCm knows these two, so one of them usually differs from the kit's targets.
const SPARE_GPUS: [&str; 2] = ["gfx908", "gfx1030"];

pub struct Workspace {
    pub pass: Pass,
    /// The build can write only here.
    pub folder: PathBuf,
    pub toolchain: Toolchain,
    pub watch: Watch,
    /// Autotools and Make know the store by this link, if its own path would break them.
    pub store_link: Option<StoreLink>,
    /// This is set in a live build, whose next edit is built here too.
    pub kept: Option<KeptPass>,
    variables: Variables,
    /// The variables name this folder, which goes when it is dropped.
    _temporary: Option<tempfile::TempDir>,
}

impl Workspace {
    /// `sources` are the files and folders that the archives have put into the scratch folder.
    pub fn new(
        site: &BuildSite,
        inputs: &BuildInputs,
        pass: Pass,
        builder: Builder,
        sources: &[PathBuf],
    ) -> Result<Self> {
        let folder = pass.workspace(site.scratch);
        let (home, kit_folder) = (seal::home_in(&folder), folder.join(KIT_FOLDER));
        let store_link = match (builder, site.prefix.parent()) {
            (Builder::Autotools | Builder::Make, Some(prefixes)) => {
                StoreLink::make(prefixes, KeptPass::earlier_store_link(&folder)?)?
            }
            _ => None,
        };
        let link_path = store_link.as_ref().map(|link| link.paths().0.into());
        let kept = site
            .live
            .map(|live| KeptPass::begin(live, inputs, pass, builder, link_path));
        let kept = kept.transpose()?;
        if !folder.exists() {
            fs_err::create_dir_all(&home)?;
            for source in sources {
                copy_sources(source, site.scratch, &folder)?;
            }
        }
        let mut facts = facts_for(inputs, pass, &home, &site.proxy)?;
        let machine = Machine::for_pass(inputs, pass)?;
        let watch = Watch {
            direct_calls: direct_calls::of(
                builder,
                inputs,
                pass,
                site.scratch,
                store_link.as_ref(),
            ),
            record: folder.join(seal::RECORD_FILE),
            seal: machine.seal(&facts, site.scratch, &folder)?,
        };
        facts.package = Some(Package {
            name: neutral_name(site.prefix, site.live.is_some()),
            real_sources: inputs.named_folder().cloned(),
            part: pass.part(),
            installed: Pass::install_folder(
                if pass.makes_tools() { Pass::Main } else { pass },
                site.scratch,
            ),
            build_type: pass.build_type(inputs),
            makes_tools: pass.makes_tools(),
            watch: watch.clone(),
            machine_compilers: machine.compilers(&watch),
        });
        let toolchain = Toolchain::of(&facts)?;
        for output in kit::folder::outputs_for_source_build(&facts, &toolchain, &kit_folder)? {
            output.apply_if_stale()?;
        }

        let mut path = Vec::from_iter(seal::link_programs(
            inputs,
            &facts,
            &toolchain,
            &machine,
            &kit_folder,
        )?);
        path.extend(machine.program_folders());
        let activation = Environment::of(&facts, &toolchain, &kit_folder);
        let mut variables = environment::of(&activation, inputs, pass, &home, path)?;
        let temporary = seal::add_variables(&facts, &folder, &mut variables)?;
        if watch.direct_calls.is_some() {
            direct_calls::add_variables(inputs, pass, &mut variables);
        }
        if let Some(link) = &store_link {
            link.respell_variables(&mut variables, &folder.join(".pkgconfig"))?;
        }
        Ok(Self {
            kept,
            store_link,
            pass,
            folder,
            toolchain,
            watch,
            variables,
            _temporary: temporary,
        })
    }

    /// Makes a command that runs in `folder` with the build's environment.
    pub fn command(&self, program: &Path, folder: &Path) -> Command {
        let mut command = Command::new(self.spelled(program));
        command
            .current_dir(folder)
            .env_clear()
            .envs(&self.variables);
        if self.store_link.is_some() {
            command.env("PWD", self.spelled(folder));
        }
        command
    }

    /// Returns a path as the build is to be told it.
    pub fn spelled(&self, path: &Path) -> String {
        match &self.store_link {
            Some(link) => link.respell(&slashed(path)),
            None => slashed(path),
        }
    }
}

fn facts_for(inputs: &BuildInputs, pass: Pass, home: &Path, proxy: &Path) -> Result<Facts> {
    let mut facts = inputs.facts(home.to_owned(), proxy.to_owned());
    let settings = &mut facts.settings;
    match pass {
        // The needs' libraries are for the target. Only their programs serve the build machine.
        Pass::BuildMachineTools => {
            settings.target = Some(Target(inputs.abi.host));
            settings.gpu_targets = None;
            facts.machine_sysroot = None;
            for prefix in &mut facts.prefixes {
                prefix.roles.clear();
                prefix.layout = Layout {
                    path: prefix.layout.path.take(),
                    tool_only: true,
                    ..Layout::default()
                };
            }
        }
        Pass::OtherGpu => {
            let is_new = |spare: &&str| settings.gpus().iter().all(|gpu| gpu.processor() != *spare);
            let other = SPARE_GPUS.into_iter().find(is_new).unwrap_or(SPARE_GPUS[0]);
            settings.gpu_targets = Some(other.parse::<GpuList>()?);
        }
        Pass::Tools | Pass::PlainTools | Pass::Main | Pass::Debug => {}
    }
    if matches!(pass.compiler(&inputs.abi), Compiler::System(_)) {
        settings.host_compiler = Some(HostCompiler::System);
    }
    Ok(facts)
}

/// The copies keep their times, since Make would otherwise try to make generated files again.
fn copy_sources(source: &Path, from: &Path, to: &Path) -> Result<()> {
    for item in walkdir::WalkDir::new(source).follow_root_links(false) {
        let item = item.map_err(io::Error::from)?;
        let copy = to.join(item.path().strip_prefix(from).unwrap_or(item.path()));
        let copied = || -> Result<()> {
            if item.file_type().is_dir() {
                fs_err::create_dir_all(&copy)?;
            } else if item.path_is_symlink() {
                files::replace_link(&copy, &fs_err::read_link(item.path())?)?;
            } else {
                fs_err::copy(item.path(), &copy)?;
                let time = fs_err::metadata(item.path())?.modified()?;
                files::open_to_change(&copy)?.set_modified(time)?;
            }
            Ok(())
        };
        let name = || slashed_in(from, item.path());
        copied().map_err(|error: Error| {
            error.context(format!("cannot copy `{}` for a build", name()))
        })?;
    }
    Ok(())
}
