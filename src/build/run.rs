//! Holds the state of a build that is under way.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::inputs::BuildInputs;
use super::live::RealNames;
use super::log::Log;
use super::pass::Pass;
use super::site::BuildSite;
use crate::error::Result;
use crate::host::files;
use crate::model::Name;

/// A run is a build that is under way.
pub struct Run<'a> {
    pub site: &'a BuildSite<'a>,
    pub inputs: &'a BuildInputs,
    /// These are the files and folders that the archives have put into the scratch folder.
    pub sources: Vec<PathBuf>,
    pub log: Log,
    /// These passes have been started, in this order.
    pub passes: Vec<Pass>,
    /// The build has used these flags, which ask for code for this machine's processor.
    pub native_flags: BTreeSet<String>,
    /// The build has gone on without these ordinary programs, which this machine lacks.
    pub lacked_programs: BTreeSet<String>,
    /// The build has found these CMake packages in the prefixes of the catalog's packages.
    pub found_packages: BTreeSet<String>,
}

impl<'a> Run<'a> {
    pub fn new(site: &'a BuildSite, inputs: &'a BuildInputs) -> Result<Self> {
        Ok(Self {
            site,
            inputs,
            sources: files::children(site.scratch)?,
            log: Log::create(&site.log, RealNames::of(inputs))?,
            passes: Vec::new(),
            native_flags: BTreeSet::new(),
            lacked_programs: BTreeSet::new(),
            found_packages: BTreeSet::new(),
        })
    }

    /// `words` go on from the library's name.
    pub fn warn(&self, library: &Name, words: &str) {
        let log = self.log.path().display();
        self.site
            .report
            .warn(&format!("`{library}` {words} (log: `{log}`)"));
    }
}
