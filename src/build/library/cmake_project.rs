//! Builds a library that is a CMake project, and names its downloads and the options that it never reads.

use std::collections::BTreeSet;

use super::downloads::{self, Download};
use super::prepare::ORIGINAL_LISTS;
use super::sources::Sources;
use crate::build::pass::Pass;
use crate::build::run::Run;
use crate::build::system::run_pass;
use crate::build::{build_types, cmake_cache};
use crate::error::{Error, Kind, Result, closest, join, join_with};
use crate::host::{files, slashed};
use crate::kit::Output;
use crate::model::{BuildStep, Builder};
use crate::scan::CmakeCache;

const PROVIDER: &str = include_str!("../../../toolchains/library/provider.cmake");
/// With these words CMake starts its list of the `-D` options that nothing has read.
const UNUSED: &str = "Manually-specified variables were not used by the project:";

struct CmakeProject<'a, 'r> {
    run: &'a mut Run<'r>,
    step: &'a BuildStep,
}

/// Returns the passes whose files go into the prefix.
pub fn build(run: &mut Run, step: &BuildStep, sources: &Sources) -> Result<Vec<Pass>> {
    CmakeProject { run, step }.all(sources)
}

impl CmakeProject<'_, '_> {
    fn all(&mut self, sources: &Sources) -> Result<Vec<Pass>> {
        let (scratch, step) = (self.run.site.scratch, self.step);
        let provider = scratch.join(".provider.cmake");
        // In a workspace that is kept, a new time would make CMake configure again.
        Output::Write(provider.clone(), PROVIDER.into()).apply_if_stale()?;
        let trace_of = |pass: Pass| pass.workspace(scratch).join(".trace.json");
        let outcome = build_types::build_each(self.run, |run, pass| {
            let mut arguments = vec![format!(
                "-DCMAKE_PROJECT_TOP_LEVEL_INCLUDES={}",
                slashed(&provider)
            )];
            if run.passes.is_empty() {
                files::remove(&trace_of(pass))?;
                arguments.extend(downloads::trace_options(
                    &trace_of(pass),
                    &sources.cmake_file_names(),
                ));
            }
            if sources.has(ORIGINAL_LISTS) {
                let original = step
                    .dir
                    .under(&pass.workspace(scratch))
                    .join(ORIGINAL_LISTS);
                arguments.push(format!(
                    "-DKITPIN_ORIGINAL_CMAKELISTS={}",
                    slashed(&original)
                ));
            }
            run_pass(run, Builder::Cmake, pass, &arguments)
        });
        let first = self.run.passes.first().copied().unwrap_or(Pass::Main);
        let downloads = downloads::in_trace(&trace_of(first))?;
        let passes = outcome.map_err(|error| {
            self.name_extras(self.explain_by_downloads(error, &downloads), first)
        })?;
        for download in &downloads {
            self.run.warn(&self.step.name, &format!(
                "was built without {}, since a source build downloads nothing; if it matters, {}",
                download.in_words(),
                download.remedy(&self.step.name)
            ));
        }
        self.name_unread_options()?;
        Ok(passes)
    }

    /// A download that did not happen explains whatever failed after it.
    fn explain_by_downloads(&self, error: Error, downloads: &BTreeSet<Download>) -> Error {
        if downloads.is_empty() || error.kind() != Kind::Failure {
            return error;
        }
        let mut blamed = Error::new(format!(
            "it downloads {}, and a source build has no network",
            join(downloads.iter().map(Download::in_words))
        ))
        .cause(&error.details().message)
        .causes(&error.details().causes);
        for download in downloads {
            blamed = blamed.hint(download.remedy(&self.step.name));
        }
        blamed.hint(
            "the library may also need an entry in `options` that makes it use an installed copy, or skip the download",
        )
    }

    /// Tests and examples often need more than their library does.
    fn name_extras(&self, error: Error, pass: Pass) -> Error {
        let folder = pass.build_folder(self.run.site.scratch, 0);
        let Ok(cache) = CmakeCache::read(&folder) else {
            return error;
        };
        let extras = cmake_cache::extras(&cache);
        if extras.is_empty() || error.kind() != Kind::Failure {
            return error;
        }
        let flags = join_with(extras.iter().map(|name| format!("-D {name}=OFF")), " ");
        error.hint(format!(
            "it also builds tests, examples or the like; `{flags}` leaves those out"
        ))
    }

    fn name_unread_options(&self) -> Result<()> {
        let log = self.run.log.text()?;
        let lists: Vec<&str> = log.split(UNUSED).skip(1).collect();
        // A live build may have had nothing to do, or only Debug.
        let Some(pass) = self.run.passes.last() else {
            return Ok(());
        };
        let cache = CmakeCache::read(&pass.build_folder(self.run.site.scratch, 0))?;
        for name in self.step.options.keys() {
            let has_it = |list: &&&str| {
                let mut lines = list
                    .lines()
                    .take_while(|line| !line.starts_with(['-', '$']));
                lines.any(|line| line.trim() == name)
            };
            if lists.iter().filter(has_it).count() >= self.run.passes.len() {
                let meant = closest(
                    name,
                    cmake_cache::options(&cache).filter(|other| other != name),
                );
                let guess = meant.map(|meant| format!("; did you mean `{meant}`?"));
                self.run.warn(
                    &self.step.name,
                    &format!(
                        "never reads its option `{name}`{}",
                        guess.unwrap_or_default()
                    ),
                );
            }
        }
        Ok(())
    }
}
