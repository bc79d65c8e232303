//! Says where a build runs.

use std::path::{Path, PathBuf};

use super::cores::Cores;
use super::live::Live;
use crate::report::Report;
use crate::unpack::Tree;

/// None of this decides what the build makes.
pub struct BuildSite<'a> {
    /// This folder beside the prefix holds the unpacked sources. The builder adds folders whose names start with a dot.
    pub scratch: &'a Path,
    /// This is set if that folder is kept for the next edit.
    pub live: Option<&'a Live>,
    /// The files will end up here.
    pub prefix: &'a Path,
    /// This tree receives the files.
    pub tree: &'a Tree,
    pub log: PathBuf,
    /// This is the compiler proxy in the store.
    pub proxy: PathBuf,
    pub cores: &'a Cores,
    pub report: &'a dyn Report,
}
