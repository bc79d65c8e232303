//! Builds a library from a line of `[packages]`. No manifest's author has tried it, so each surprise is named.

mod downloads;
mod package;
mod patch;
mod sources;
mod uses;

use std::collections::BTreeSet;

pub use self::uses::read_uses;

use self::downloads::Download;
use self::sources::Sources;
use super::inputs::LibraryContent;
use super::pass::Pass;
use super::run::Run;
use super::system::{installs_nothing, run_pass};
use super::{build_types, cmake_cache};
use crate::error::{Error, Kind, Result, closest, join, join_with};
use crate::host::{files, slashed};
use crate::model::origin::SOURCES;
use crate::model::{BuildStep, RelPath};
use crate::scan::CmakeCache;

const PROVIDER: &str = include_str!("../../../toolchains/library/provider.cmake");
/// With these words CMake starts its list of the `-D` options that nothing has read.
const UNUSED: &str = "Manually-specified variables were not used by the project:";

struct LibraryBuild<'a, 'r> {
    run: &'a mut Run<'r>,
    library: &'a LibraryContent,
    step: &'a BuildStep,
}

/// Fills the folders into which the passes install, and returns the passes whose files go into the prefix.
pub fn build(run: &mut Run, library: &LibraryContent, step: &BuildStep) -> Result<Vec<Pass>> {
    LibraryBuild { run, library, step }.all()
}

impl LibraryBuild<'_, '_> {
    fn all(&mut self) -> Result<Vec<Pass>> {
        let scratch = self.run.site.scratch;
        let installed = Pass::Main.install_folder(scratch);
        let top = scratch.join(SOURCES);
        for patch in &self.library.patches {
            self.run.log.write(&format!("applying `{}`", patch.file))?;
            patch::apply(patch, &top)?;
        }
        let dir = self.step.dir.below(&RelPath::known(SOURCES));
        let sources = Sources::read(&top, dir.unwrap_or_default())?;
        let mut passes = vec![Pass::Main];
        if sources.is_cmake_project() && !self.library.header_only {
            passes = self.with_cmake(&sources)?;
        } else {
            if !self.library.header_only {
                sources.check_only_headers()?;
            }
            sources.install_headers(&installed)?;
            for name in self.step.options.keys() {
                self.warn(&format!(
                    "is only headers, so its option `{name}` has no effect"
                ));
            }
        }
        for pass in &passes {
            package::add_if_missing(
                &pass.install_folder(scratch),
                &self.step.name,
                &self.library.version,
            )?;
        }
        sources.install_licences(&installed.join("share/licenses").join(&*self.step.name))?;
        Ok(passes)
    }

    fn with_cmake(&mut self, sources: &Sources) -> Result<Vec<Pass>> {
        let scratch = self.run.site.scratch;
        let provider = scratch.join(".provider.cmake");
        fs_err::write(&provider, PROVIDER)?;
        let trace_of = |pass: Pass| pass.workspace(scratch).join(".trace.json");
        let outcome = build_types::build_each(self.run, |run, pass| {
            let mut arguments = vec![format!(
                "-DCMAKE_PROJECT_TOP_LEVEL_INCLUDES={}",
                slashed(&provider)
            )];
            if run.passes.is_empty() {
                arguments.extend(downloads::trace_options(
                    &trace_of(pass),
                    &sources.cmake_file_names(),
                ));
            }
            run_pass(run, pass, &arguments)?;
            match files::walk(&pass.install_folder(scratch)).next() {
                Some(_) => Ok(()),
                None => Err(installs_nothing()),
            }
        });
        let first = self.run.passes.first().copied().unwrap_or(Pass::Main);
        let downloads = downloads::in_trace(&trace_of(first))?;
        let passes = outcome.map_err(|error| {
            self.name_extras(self.explain_by_downloads(error, &downloads), first)
        })?;
        for download in &downloads {
            self.warn(&format!(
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
            "it may also take an entry in `options`, to use an installed copy or to do without",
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
        let cache = CmakeCache::read(&Pass::Main.build_folder(self.run.site.scratch, 0))?;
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
                self.warn(&format!(
                    "never reads its option `{name}`{}",
                    guess.unwrap_or_default()
                ));
            }
        }
        Ok(())
    }

    fn warn(&self, words: &str) {
        let (name, log) = (&self.step.name, self.run.log.path().display());
        let warning = format!("`{name}` {words} (log: `{log}`)");
        self.run.site.report.warn(&warning);
    }
}
