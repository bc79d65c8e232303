//! Brings the workspace of one pass up to date, and decides how much of its earlier work can stay.
//!
//! A build system notices an edited source, but not every other change: CMake and Meson keep the old default of an option,
//! and a Makefile need not know which headers its sources include. What it would miss is thrown away here.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::snapshot::{Snapshot, Times};
use super::{Live, content, package_digest, record, type_served_by};
use crate::build::inputs::BuildInputs;
use crate::build::pass::Pass;
use crate::build::seal;
use crate::error::Result;
use crate::host::files;
use crate::model::{Builder, Digest};
use crate::scan::CmakeCache;

const FILE: &str = ".kept.json";
const COMPILED: &str = "c c++ cc cpp cu cxx hip s";
pub(super) const HEADERS: &str = "cuh h h++ hh hpp hxx inl ipp tcc tpp";
const DOCUMENTS: &str = "adoc md rst";
const BUILD_FILES: &str = "CMakeLists.txt meson.build meson.options meson_options.txt";

pub struct KeptPass {
    folder: PathBuf,
    state: State,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
struct State {
    builder: Builder,
    sources: Snapshot,
    /// These are the keys of the live needs' sources, and the digest of their packages.
    needs: Vec<Option<Digest>>,
    packages: Digest,
    is_configured: bool,
    /// This stays true if the build is killed.
    is_running: bool,
    /// This is how many sources had `NDEBUG` or lacked it, in the last build that compiled many of them.
    ndebug: Option<(bool, usize)>,
    store_link: Option<PathBuf>,
}

/// Says what has to be done again, from the least to the most.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
enum Redo {
    /// The build system finds what has changed.
    Changes,
    AllSources,
    Configure,
    ConfigureAfresh,
    Everything,
}

impl KeptPass {
    /// `store_link` is the path by which this build knows the store, if that is not its own.
    pub fn begin(
        live: &Live,
        inputs: &BuildInputs,
        pass: Pass,
        builder: Builder,
        store_link: Option<PathBuf>,
    ) -> Result<Self> {
        live.begin(pass)?;
        let (scratch, folder) = (&live.scratch, pass.workspace(&live.scratch));
        let old: Option<State> = record::read(&folder.join(FILE))?;
        let none = Snapshot::default();
        let copied = old.as_ref().map_or(&none, |old| &old.sources);
        let listed = content::of_copies(scratch, &live.sources)?;
        let mut state = State {
            builder,
            sources: Snapshot::take(scratch, listed, copied)?,
            needs: live.needs_keys(type_served_by(pass))?,
            packages: package_digest(&live.needs)?,
            is_configured: false,
            is_running: true,
            ndebug: None,
            store_link,
        };
        let mut changed = state.sources.differences(copied);
        let mut redo = old
            .as_ref()
            .map_or(Redo::Everything, |old| state.redo(old, &changed, &folder));
        // The passes and steps of a manifest's build configure one after another, each with what the last one has made.
        if inputs.recipe.library.is_none() {
            redo = redo.max(Redo::Configure);
        }

        // Without its record, a workspace that a kill has left half done is made anew.
        files::remove(&folder.join(FILE))?;
        let mut times = Times::Now;
        match redo {
            Redo::Changes | Redo::Configure => {}
            Redo::AllSources => {
                let names = state.sources.names();
                changed.extend(names.filter(|name| has_ending(name, COMPILED)).cloned());
            }
            Redo::ConfigureAfresh => {
                for step in 0..inputs.recipe.steps.len() {
                    files::remove(&pass.build_folder(scratch, step).join(CmakeCache::FILE))?;
                }
            }
            Redo::Everything => {
                files::remove(&folder)?;
                changed = state.sources.differences(&none);
                times = Times::OfSources;
            }
        }
        fs_err::create_dir_all(seal::home_in(&folder))?;
        state.sources.copy(&changed, [scratch, &folder], times)?;
        if let Some(old) = old.filter(|_| redo != Redo::Everything) {
            state.ndebug = old.ndebug;
            if !old.is_running {
                seal::clear_record(&folder)?;
            }
        }
        state.is_configured = redo <= Redo::AllSources;
        record::write(&folder.join(FILE), &state)?;
        Ok(Self { folder, state })
    }

    /// Returns the path by which the last build in this workspace knew the store, if that was not its own.
    pub fn earlier_store_link(workspace: &Path) -> Result<Option<PathBuf>> {
        let old: Option<State> = record::read(&workspace.join(FILE))?;
        Ok(old.and_then(|old| old.store_link))
    }

    pub fn is_configured(&self) -> bool {
        self.state.is_configured
    }

    /// Notes that the build system has ended by itself, and completes the proxy's record with that of earlier builds.
    pub fn finish(
        &self,
        record: Result<seal::Record>,
        has_succeeded: bool,
    ) -> Result<seal::Record> {
        // An object may hold a file of the machine, and would not be compiled again.
        let mut record = record.inspect_err(|_| drop(files::remove(&self.folder.join(FILE))))?;
        let mut state = self.state.clone();
        let earlier = state.ndebug.map_or(0, |(_, count)| count);
        if let Some(has_ndebug) = record.has_ndebug.filter(|_| 2 * record.compiles > earlier) {
            state.ndebug = Some((has_ndebug, record.compiles.max(earlier)));
        }
        record.has_ndebug = state.ndebug.map(|(has_ndebug, _)| has_ndebug);
        state.is_configured |= has_succeeded;
        state.is_running = false;
        record::write(&self.folder.join(FILE), &state)?;
        Ok(record)
    }
}

impl State {
    fn redo(&self, old: &Self, changed: &BTreeSet<String>, workspace: &Path) -> Redo {
        if self.builder != old.builder || self.store_link != old.store_link {
            return Redo::Everything;
        }
        let uses_make = matches!(self.builder, Builder::Autotools | Builder::Make);
        // Only CMake can forget its configuration and keep its objects.
        let afresh = match self.builder {
            Builder::Cmake => Redo::ConfigureAfresh,
            _ => Redo::Everything,
        };
        // Automake's Makefiles keep a list of each source's headers in such a folder.
        let knows_headers = || {
            let mut paths = walkdir::WalkDir::new(workspace).into_iter().flatten();
            !uses_make || paths.any(|item| item.file_name() == ".deps")
        };
        let mut redo = Redo::Changes;
        let (mut has_edited_header, mut edited_sources) = (false, Vec::new());
        for name in changed.iter().filter(|name| !has_ending(name, DOCUMENTS)) {
            let is_edited = self.sources.has(name) && old.sources.has(name);
            if is_edited && has_ending(name, HEADERS) {
                has_edited_header = true;
            } else if is_build_file(name) {
                redo = redo.max(afresh);
            } else if !is_edited || !has_ending(name, COMPILED) {
                redo = redo.max(if uses_make { afresh } else { Redo::Configure });
            } else {
                edited_sources.push(files::name_of(name.as_ref()));
            }
        }
        let is_included = || has_edited_header || self.includes_any(&edited_sources, workspace);
        if !knows_headers() && is_included() || uses_make && self.needs != old.needs {
            redo = redo.max(Redo::AllSources);
        }
        // Make takes an object that a kill has cut short for a whole one.
        let may_be_broken = old.is_running && uses_make;
        if may_be_broken || self.packages != old.packages {
            redo = redo.max(afresh);
        }
        // The other builders know by themselves whether they have configured.
        if !old.is_configured && self.builder == Builder::Cmake {
            redo = redo.max(afresh);
        }
        redo
    }

    /// Tells whether a source or header includes a file of one of these names, as in a unity build.
    fn includes_any(&self, names: &[String], workspace: &Path) -> bool {
        let names_one =
            |line: &str| line.contains("include") && names.iter().any(|name| line.contains(name));
        let includes = |file: &String| {
            let bytes = fs_err::read(workspace.join(file)).unwrap_or_default();
            String::from_utf8_lossy(&bytes).lines().any(names_one)
        };
        let mut code = self
            .sources
            .names()
            .filter(|name| has_ending(name, COMPILED) || has_ending(name, HEADERS));
        !names.is_empty() && code.any(includes)
    }
}

fn is_build_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    BUILD_FILES.split(' ').any(|own| own == name) || has_ending(name, "cmake wrap")
}

pub(super) fn has_ending(name: &str, endings: &str) -> bool {
    let mut endings = endings.split(' ');
    endings.any(|ending| files::has_extension(name.as_ref(), ending))
}
