//! Holds what the scan has found in one file.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::host::files;
use crate::model::{Runtime, Version};

pub const CXX_LIBRARY: &str = "libstdc++.so.6";

/// A unit is a file, or one member of an archive.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Unit {
    #[serde(serialize_with = "lossy")]
    pub file: PathBuf,
    pub member: Option<String>,
    /// A member of a wheel has this many bytes once it is unpacked.
    #[serde(skip)]
    pub size_in_wheel: Option<u64>,
    pub kind: Kind,
    /// These are the targets of all its offload bundles together.
    pub gpu_targets: BTreeSet<String>,
    /// This has each different set of targets among its offload bundles.
    #[serde(skip)]
    pub bundles: BTreeSet<BTreeSet<String>>,
    /// It has GPU code whose targets cannot be told, for this reason. `gpu_targets` may then lack some.
    pub unreadable_gpu_code: Option<String>,
    #[serde(skip)]
    pub kpack: Option<Kpack>,
    /// These compilers have signed an ELF file's `.comment` section. A program also has that of the C library's start-up code.
    pub compilers: BTreeSet<String>,
    pub runtimes: BTreeSet<Crt>,
    pub iterator_debug_level: Option<u8>,
    /// These are the keys and values of its `/FAILIFMISMATCH` directives. All objects of one link must agree on each key.
    #[serde(skip)]
    pub must_match: BTreeSet<(String, String)>,
    pub protobuf: Option<Version>,
    /// This is the path of the dynamic loader that an ELF program names in `PT_INTERP`.
    pub loader: Option<String>,
    pub needs: Vec<String>,
    pub search_path: Vec<String>,
    /// The search path is a `DT_RPATH`, which beats `LD_LIBRARY_PATH`.
    #[serde(skip)]
    pub searches_first: bool,
    /// It needs these symbol versions of libstdc++, such as `CXXABI_1.3.15`.
    #[serde(skip)]
    pub cxx_versions: Vec<String>,
    #[serde(skip)]
    pub is_python_extension: bool,
    pub broken: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Eq, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    #[default]
    Object,
    Program,
    Library,
    Archive,
    /// This is GPU code without any host code.
    CodeObject,
    Bundle,
    KpackArchive,
    GeneratedSource,
    CmakeCache,
}

/// This is a unit's part in AMD's kpack split, which keeps a library's GPU code in archives beside it.
#[derive(Clone, Debug)]
pub enum Kpack {
    /// A library has this name in its archives, whose paths count from its folder.
    Reference { name: String, paths: Vec<String> },
    /// An archive has these targets for each bundle of each library.
    Archive(BTreeMap<String, BTreeSet<String>>),
}

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Crt {
    pub runtime: Runtime,
    /// This is unknown for a program on the static runtime, which imports nothing that would tell.
    pub debug: Option<bool>,
}

impl fmt::Display for Crt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let flag = if self.runtime == Runtime::Static {
            "/MT"
        } else {
            "/MD"
        };
        match self.debug {
            Some(true) => write!(f, "{flag}d ({}, debug)", self.runtime),
            Some(false) => write!(f, "{flag} ({}, release)", self.runtime),
            None => write!(f, "{flag} or {flag}d (static: it imports no runtime DLL)"),
        }
    }
}

pub fn is_wheel(path: &Path) -> bool {
    files::has_extension(path, "whl")
}

fn lossy<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.to_string_lossy())
}

impl Unit {
    pub fn name(&self) -> String {
        format!(
            "{}{}",
            self.file.display(),
            self.member
                .as_ref()
                .map(|member| format!("({member})"))
                .unwrap_or_default()
        )
    }

    /// Tells whether it asks for a debug MSVC runtime, if that can be told.
    pub fn is_debug(&self) -> Option<bool> {
        self.runtimes.first()?.debug
    }

    /// Returns its path inside a wheel, if it is the member of one.
    pub fn path_in_wheel(&self) -> Option<&Path> {
        let member = self.member.as_ref().filter(|_| is_wheel(&self.file))?;
        Some(Path::new(member))
    }

    /// Records that it has GPU code which cannot be read. The first reason stays.
    pub(super) fn cannot_read(&mut self, why: impl Into<String>) {
        self.unreadable_gpu_code.get_or_insert(why.into());
    }

    pub(super) fn add_bundle(&mut self, targets: BTreeSet<String>) {
        if !targets.is_empty() {
            self.gpu_targets.extend(targets.iter().cloned());
            self.bundles.insert(targets);
        }
    }
}
