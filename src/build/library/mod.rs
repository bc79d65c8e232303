//! Builds a library from a line of `[packages]`. No manifest's author has tried it, so each surprise is named.

mod cmake_project;
mod detect;
mod downloads;
mod package;
mod patch;
mod prepare;
mod sources;
mod uses;

pub use self::prepare::{prepare, replaced_files};
pub use self::sources::{has_ending, is_code};
pub use self::uses::read_uses;

use self::sources::Sources;
use super::build_types;
use super::inputs::LibraryContent;
use super::pass::Pass;
use super::run::Run;
use super::system::run_pass;
use crate::error::Result;
use crate::model::origin::SOURCES;
use crate::model::{BuildStep, Builder};

/// Fills the folders into which the passes install, and returns the passes whose files go into the prefix.
pub fn build(run: &mut Run, library: &LibraryContent, step: &BuildStep) -> Result<Vec<Pass>> {
    let scratch = run.site.scratch;
    let (top, dir) = (scratch.join(SOURCES), step.dir_in_sources());
    if !run.inputs.is_from_folder() {
        prepare::give_one_time(&top)?;
    }
    prepare(&library.locked, &top, &dir)?;
    let sources = Sources::read(&top, dir)?;
    let builder = detect::builder(&sources, library.locked.stated_builder())?;
    run.log.write(&format!("the builder is `{builder}`"))?;

    let installed = Pass::Main.install_folder(scratch);
    let passes = match builder {
        Builder::Cmake => cmake_project::build(run, step, &sources)?,
        Builder::Meson | Builder::Autotools | Builder::Make => {
            build_types::build_each(run, |run, pass| {
                run_pass(run, builder, pass, &[])?;
                package::tidy(run.inputs, &pass.install_folder(scratch))
            })?
        }
        Builder::Headers => {
            if let Some(live) = run.site.live {
                live.begin(Pass::Main)?;
            }
            sources.install_headers(&installed)?;
            for name in step.options.keys() {
                run.warn(
                    &step.name,
                    &format!("is only headers, so its option `{name}` has no effect"),
                );
            }
            vec![Pass::Main]
        }
    };
    for pass in &passes {
        package::add_what_is_missing(run, library, &step.name, *pass)?;
    }
    Ok(passes)
}
