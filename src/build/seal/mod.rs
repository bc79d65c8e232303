//! Keeps a source build from the machine.
//!
//! The compiler gets a sysroot with only the C and C++ libraries, CMake and pkg-config search only there and in the build's
//! needs, and `PATH` has a fixed list of programs. None of that needs a namespace. The compiler proxy checks what is read
//! all the same (`toolchain/seal.rs`), and the build installs through a staging folder.

mod compiler_folders;
mod machine;
mod missing;
mod programs;
mod staging;
mod sysroot;
mod table;

use std::collections::BTreeSet;
use std::path::Path;

pub use self::machine::{Machine, sysroot_in};
pub use self::missing::explain_failure;
pub use self::programs::{PROGRAMS_FOLDER, lacked_programs, link_programs};
pub use self::staging::{home_in, move_into, prepare_staging, staging_in, take_staged};
use super::environment::Variables;
use crate::error::Result;
use crate::host::{files, slashed};
use crate::model::{Driver, Target};
use crate::toolchain::Facts;
use crate::toolchain::reproducible::names;
use crate::toolchain::seal::{
    CLANG_HEADERS_FILE, CLANG_OPTIONS, CLANG_PRINTS_HEADERS, Event, GCC_FOLDER, Watch,
    headers_from_clang,
};

/// The proxy writes its events into this file of the workspace.
pub const RECORD_FILE: &str = ".record";
/// A clang that was started by its own path lists its headers in this file of the workspace.
const HEADERS_FILE: &str = ".headers";

/// Sets the variables that reach the programs which a build starts by their own paths. If it returns a folder, that must
/// stay while the build runs.
pub fn add_variables(
    facts: &Facts,
    workspace: &Path,
    variables: &mut Variables,
) -> Result<Option<tempfile::TempDir>> {
    if facts.seal().is_none() {
        return Ok(None);
    }
    let nothing = workspace.join(".nothing/");
    variables.insert("PKG_CONFIG_LIBDIR".into(), nothing.clone().into());
    if !cfg!(unix) {
        return Ok(None);
    }
    variables.insert(GCC_FOLDER.into(), nothing.into());
    variables.insert(CLANG_PRINTS_HEADERS.into(), "1".into());
    variables.insert(
        CLANG_HEADERS_FILE.into(),
        workspace.join(HEADERS_FILE).into(),
    );
    let Some(mut sysroot) = facts.sysroot() else {
        // Unlike clang-cl, plain clang builds for this machine unless it is told otherwise.
        if facts.settings.driver_on(facts.host) == Driver::Gnu {
            let options = format!("# ^--target={}", Target(facts.target()));
            variables.insert(CLANG_OPTIONS.into(), options.into());
        }
        return Ok(None);
    };
    // clang splits the variable at each space, and knows no quotes there.
    let mut temporary = None;
    if slashed(&sysroot).contains(' ') {
        let folder = temporary.insert(tempfile::Builder::new().prefix("kitpin-").tempdir()?);
        let link = folder.path().join("sysroot");
        files::replace_link(&link, &sysroot)?;
        sysroot = link;
    }
    // The `#` keeps clang quiet about it, and `^` puts an option first, so that the command's own comes later and wins.
    let (path, name) = (
        slashed(&sysroot),
        format!("{}/{}", names::ROOT, names::SYSROOT),
    );
    let options = format!("# ^--sysroot={path} ^-ffile-prefix-map={path}={name}");
    variables.insert(CLANG_OPTIONS.into(), options.into());
    Ok(temporary)
}

/// This is what the proxy has learnt about one pass.
#[derive(Default)]
pub struct Record {
    /// These flags tie the build to this machine's processor.
    pub native_flags: BTreeSet<String>,
    /// This tells whether most sources were compiled with `NDEBUG`, if any was compiled at all.
    pub has_ndebug: Option<bool>,
    /// This many sources were compiled.
    pub compiles: usize,
}

/// Makes a workspace that is kept forget what its last build has read and started.
pub fn clear_record(workspace: &Path) -> Result<()> {
    for name in [RECORD_FILE, HEADERS_FILE, programs::LACKED_FILE] {
        files::remove(&workspace.join(name))?;
    }
    Ok(())
}

/// Fails if a compiler has read a file of the machine.
pub fn read_record(watch: &Watch) -> Result<Record> {
    let (mut record, mut foreign, mut compiles) = (Record::default(), BTreeSet::new(), Vec::new());
    for event in watch.events()? {
        match event {
            Event::NativeFlag(flag) => record.native_flags.extend([flag]),
            Event::ForeignFile(file) => foreign.extend([file]),
            Event::Compiled { has_ndebug } => compiles.push(has_ndebug),
        }
    }
    compiles.sort_unstable();
    record.compiles = compiles.len();
    record.has_ndebug = compiles.get(compiles.len() / 2).copied();
    if let Some(seal) = &watch.seal {
        let headers = headers_from_clang(&seal.workspace.join(HEADERS_FILE))?;
        let absolute = headers.iter().filter(|path| path.is_absolute());
        foreign.extend(absolute.filter_map(|path| seal.foreign(path)));
    }
    if foreign.is_empty() {
        Ok(record)
    } else {
        Err(missing::foreign_files(&foreign))
    }
}
