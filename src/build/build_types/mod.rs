//! Builds a package once for each build type, and makes the two results one prefix.
//!
//! Release is at the top of the prefix. Debug has a folder of its own in the same shape, with its own headers, unless it
//! came out the same.

mod names;
mod targets;

use std::collections::BTreeMap;
use std::path::Path;

pub use self::names::{layout_with_debug, link_names_without_postfix};
pub use self::targets::write_targets_file;
use super::pass::Pass;
use super::run::Run;
use crate::error::{Error, Kind, Result};
use crate::host::{files, slashed, slashed_in};
use crate::toolchain::DEBUG_FOLDER;
use crate::unpack::relocate::replace;

/// Has `build` make each type, and returns the passes whose files go into the prefix. The main one comes first.
pub fn build_each(
    run: &mut Run,
    mut build: impl FnMut(&mut Run, Pass) -> Result<()>,
) -> Result<Vec<Pass>> {
    let (scratch, has_both) = (run.site.scratch, run.inputs.only_build_type.is_none());
    // A live build may make one type alone, so it cannot compare the two.
    if let Some(live) = run.site.live {
        let passes = &[Pass::Main, Pass::Debug][..1 + usize::from(has_both)];
        // Until now the top of such a prefix has served Debug too, so a project may still be reading it.
        let takes_all = !has_both || !run.site.prefix.join(DEBUG_FOLDER).exists();
        for &pass in passes.iter().rev() {
            if live.is_due(pass, takes_all)? {
                build(run, pass)?;
            }
        }
        return Ok(passes.to_vec());
    }
    let last = if has_both { Pass::Debug } else { Pass::Main };
    let mut has_other_gpu = false;
    if run.inputs.unused_gpus.is_some() {
        build(run, Pass::Main)?;
        // A library that refuses the other GPU shows nothing about its files by that.
        has_other_gpu = match build(run, Pass::OtherGpu) {
            Err(error) if error.kind() == Kind::Failure => false,
            outcome => outcome.map(|()| true)?,
        };
        // That pass was for the other build type too, so it may answer both questions.
        if has_other_gpu && first_difference(scratch, Pass::Main, Pass::OtherGpu)?.is_none() {
            return Ok(vec![Pass::Main]);
        }
    }
    for pass in [last, Pass::Main] {
        if !run.passes.contains(&pass) {
            build(run, pass)?;
        }
    }
    if has_other_gpu && let Some(file) = first_difference(scratch, last, Pass::OtherGpu)? {
        return Err(Error::new(format!("its file `{file}` depends on the GPU targets"))
            .cause("its sources look like headers alone, so it would not be built again for other targets")
            .hint("write `device-code = true` in its line of `[packages]`"));
    }
    if has_both && first_difference(scratch, Pass::Main, Pass::Debug)?.is_some() {
        Ok(vec![Pass::Main, Pass::Debug])
    } else {
        Ok(vec![Pass::Main])
    }
}

/// Names a file in which two passes differ by more than the paths of their own folders, which have the same length.
fn first_difference(scratch: &Path, one: Pass, other: Pass) -> Result<Option<String>> {
    let [first, second] = [one, other].map(|pass| {
        let installed = pass.install_folder(scratch);
        let sizes = files::walk(&installed).map(|item| {
            (
                slashed_in(&installed, item.path()),
                files::size_of(item.path()),
            )
        });
        BTreeMap::from_iter(sizes)
    });
    if let Some(name) = first
        .keys()
        .chain(second.keys())
        .find(|name| first.get(*name) != second.get(*name))
    {
        return Ok(Some(name.clone()));
    }
    let content = |pass: Pass, name: &str| -> Result<Vec<u8>> {
        let path = pass.install_folder(scratch).join(name);
        let bytes = match path.read_link() {
            Ok(target) => slashed(&target).into_bytes(),
            Err(_) => fs_err::read(path)?,
        };
        Ok(replace(&bytes, &slashed(&pass.workspace(scratch)), ""))
    };
    for name in first.keys() {
        if content(one, name)? != content(other, name)? {
            return Ok(Some(name.clone()));
        }
    }
    Ok(None)
}
