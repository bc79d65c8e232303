//! Builds a recipe, and takes what that installs into a prefix.

use std::collections::BTreeMap;
use std::path::Path;

use super::inputs::BuildInputs;
use super::live::{BuiltFrom, name_real_headers};
use super::pass::Pass;
use super::paths::{Findings, Paths};
use super::run::Run;
use super::site::BuildSite;
use super::{build_types, library, licence_files, system};
use crate::error::{Error, Kind, Result, join, join_with};
use crate::fetch::git::submodules_in;
use crate::host::{files, pending, slashed_in};
use crate::kit::FOUND_PACKAGES_FILE;
use crate::model::origin::SOURCES;
use crate::model::{BuildType, Builder, LICENCE_FOLDER, Layout, RelPath};
use crate::scan;
use crate::store::Relocation;

const MOST_WARNINGS: usize = 20;

pub struct Built {
    /// These are the file operations that finish the prefix.
    pub layout: Layout,
    /// These files name the store, and so must change if it moves.
    pub relocated: BTreeMap<RelPath, Relocation>,
    /// This is true if the result holds something of this machine that its inputs do not name.
    pub depends_on_machine: bool,
    /// This is empty unless the build is live.
    pub built_from: BuiltFrom,
}

/// `layout` is the recipe's.
pub fn build(site: &BuildSite, inputs: &BuildInputs, layout: &Layout) -> Result<Built> {
    let mut run = Run::new(site, inputs)?;
    build_in(&mut run, layout).map_err(|error| run.log.failed(with_hints_for_folder(error, inputs)))
}

/// A folder has no patches, and a clone may lack its submodules.
fn with_hints_for_folder(mut error: Error, inputs: &BuildInputs) -> Error {
    let folder = inputs.live.as_ref().and_then(|live| live.folder.as_ref());
    let Some(folder) = folder.filter(|_| error.kind() == Kind::Failure) else {
        return error;
    };
    let listed = fs_err::read_to_string(folder.join(".gitmodules")).unwrap_or_default();
    let mut empty = Vec::from_iter(submodules_in(&listed).into_keys());
    empty.retain(|path| files::children(&path.under(folder)).is_ok_and(|all| all.is_empty()));
    let shown = folder.display();
    if !empty.is_empty() {
        let names = join(empty.iter().map(|path| format!("`{path}`")));
        error = error
            .cause(format!("these submodules are empty: {names}"))
            .hint(format!(
                "run `git submodule update --init --recursive` in `{shown}`"
            ));
    }
    if error
        .details()
        .hints
        .iter()
        .any(|hint| hint.contains("`patches`"))
    {
        error = error.hint(format!(
            "in place of a patch, edit the sources in `{shown}`"
        ));
    }
    error
}

fn build_in(run: &mut Run, layout: &Layout) -> Result<Built> {
    let (inputs, scratch) = (run.inputs, run.site.scratch);
    let [main, debug] = [Pass::Main, Pass::Debug].map(|pass| pass.install_folder(scratch));
    let mut findings = Findings::default();
    let passes = match (&inputs.recipe.library, &inputs.recipe.steps[..]) {
        (Some(content), [step]) => library::build(run, content, step)?,
        _ => run_passes(run, &mut findings)?,
    };
    if layout.licenses.contains(&RelPath::known(LICENCE_FOLDER)) {
        for step in &inputs.recipe.steps {
            // The step's build file may lie below the top of its archive, where the licence is.
            let top = step.dir.parts().next().unwrap_or_default();
            licence_files::keep(&scratch.join(top), &main, &step.name)?;
        }
    }
    if !inputs.recipe.has_device_code {
        for pass in &passes {
            refuse_device_code(&pass.install_folder(scratch))?;
        }
    }
    if !run.found_packages.is_empty() {
        let lines = join_with(&run.found_packages, "\n") + "\n";
        pending::replace(&main.join(FOUND_PACKAGES_FILE), lines.as_bytes())?;
    }
    let snapshot = run.site.live.and_then(|live| live.snapshot.as_ref());
    if let Some((snapshot, folder)) = snapshot.zip(inputs.named_folder()) {
        // Headers that are only copied have had no pass, and the files of a pass that has not run are done already.
        for pass in passes
            .iter()
            .filter(|pass| run.passes.is_empty() || run.passes.contains(pass))
        {
            name_real_headers(
                &pass.install_folder(scratch),
                snapshot,
                folder,
                &scratch.join(SOURCES),
            )?;
        }
    }
    collect(run, Pass::Main, &RelPath::default(), &mut findings)?;
    let mut layout = layout.clone();
    if passes.contains(&Pass::Debug) {
        build_types::write_targets_file(&main, &debug)?;
        collect(run, Pass::Debug, &RelPath::default(), &mut findings)?;
        layout = build_types::layout_with_debug(&layout, &main, &debug)?;
    }
    if inputs.only_build_type == Some(BuildType::Debug) {
        build_types::link_names_without_postfix(&mut layout, &main)?;
    }
    warn(run, &findings)?;
    let built_from = run.site.live.map(|live| live.finish(&passes, &run.passes));
    Ok(Built {
        built_from: built_from.transpose()?.unwrap_or_default(),
        layout,
        relocated: findings.relocated,
        depends_on_machine: !run.native_flags.is_empty()
            || !run.lacked_programs.is_empty()
            || findings.names_another_store,
    })
}

fn run_passes(run: &mut Run, findings: &mut Findings) -> Result<Vec<Pass>> {
    let inputs = run.inputs;
    let arguments = ["--no-warn-unused-cli".to_owned()];
    if let Some(tools) = &inputs.recipe.own_tools {
        let is_cross = inputs.abi.target != inputs.abi.host;
        let pass = if is_cross {
            Pass::BuildMachineTools
        } else if inputs.abi.sanitizers.is_some() || inputs.abi.flags.is_some() {
            Pass::PlainTools
        } else {
            Pass::Tools
        };
        system::run_pass(run, Builder::Cmake, pass, &arguments)?;
        for tool in tools {
            collect(run, pass, tool, findings)?;
        }
    }
    build_types::build_each(run, |run, pass| {
        system::run_pass(run, Builder::Cmake, pass, &arguments)
    })
}

/// Takes what a pass has installed at `part` into the tree.
fn collect(run: &Run, pass: Pass, part: &RelPath, findings: &mut Findings) -> Result<()> {
    let site = run.site;
    Paths::new(site, run.inputs, pass).rewrite(part, findings)?;
    let installed = pass.install_folder(site.scratch);
    site.tree
        .add_built(&part.under(&installed), &pass.part().join(part))
}

fn warn(run: &Run, findings: &Findings) -> Result<()> {
    let (label, report) = (&run.inputs.recipe.label, run.site.report);
    let quoted = |text: &str| format!("`{text}`");
    if !findings.named_scratch.is_empty() {
        report.warn(&format!(
            "{label} wrote the path of its temporary build folder into {}; kitpin has replaced it with the path of the \
             installed package",
            join(findings.named_scratch.iter().map(|file| quoted(file)))
        ));
    }
    if !run.lacked_programs.is_empty() {
        report.warn(&format!(
            "{label} was built without {}, which it tried to start and this machine lacks, so it stays out of the build \
             cache; to build it again, install what is missing and delete the folder that `kitpin path NAME` prints",
            join(run.lacked_programs.iter().map(|name| quoted(name)))
        ));
    }
    if !run.native_flags.is_empty() {
        report.warn(&format!(
            "{label} was compiled with {}, so it may not run on another machine, and stays out of the build cache",
            join(run.native_flags.iter().map(|flag| quoted(flag)))
        ));
    }
    if run.site.live.is_some() {
        for warning in run.log.warnings_in_folder()?.iter().take(MOST_WARNINGS) {
            report.note(warning);
        }
    }
    Ok(())
}

/// The kit's GPU targets are no part of such a build's key, so any device code in it may be for the wrong ones.
fn refuse_device_code(installed: &Path) -> Result<()> {
    let describe = |unit: &scan::Unit| {
        let file = slashed_in(installed, &unit.file);
        if let Some(why) = &unit.unreadable_gpu_code {
            return Some(format!(
                "`{file}` holds GPU code that cannot be read: {why}"
            ));
        }
        // The kit has no say in NVIDIA's targets.
        let has_own = unit.gpu_targets.iter().any(|target| target != scan::NVIDIA);
        has_own.then(|| format!("`{file}` holds GPU code for {}", join(&unit.gpu_targets)))
    };
    let Some(fault) = scan::folder(installed)?.iter().find_map(describe) else {
        return Ok(());
    };
    Err(Error::new(fault)
    .cause("the package counts as having no device code, so it would not be built again when the kit's GPU targets change")
    .hint("write `device-code = true` in its line of `[packages]`; or in its manifest, and run `kitpin lock --update` for it"))
}
