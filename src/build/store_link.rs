//! Gives the store a second path without spaces, for autotools and Make. Their scripts quote no path, so a space or a
//! parenthesis in the store's own would break almost every one of them.
//!
//! The link's path has exactly as many bytes as the real one. After the build, the real one can thus take its place in every
//! installed file, programs included.

use std::io;
use std::path::{Path, PathBuf};

use memchr::memmem;
use tempfile::TempPath;

use super::environment::Variables;
use crate::error::{Error, Result};
use crate::host::{files, pending, slashed};
use crate::kit::pkg_config;
use crate::unpack::relocate::replace;

const NAME_START: &str = "k";
const RANDOM_BYTES: usize = 6;
const SEARCH_PATH: &str = "PKG_CONFIG_PATH";

pub struct StoreLink {
    /// The link goes when this is dropped.
    link: TempPath,
    real: String,
}

impl StoreLink {
    /// `prefixes` is the store's folder that holds the build and its needs. One with a plain path gets no link. A workspace
    /// that is kept names the `earlier` path in its Makefiles, so the link gets that path again if it is free.
    pub fn make(prefixes: &Path, earlier: Option<PathBuf>) -> Result<Option<Self>> {
        let real = slashed(prefixes);
        if is_plain(&real) {
            return Ok(None);
        }
        if let Some(Ok(link)) = earlier.map(|path| link_at(&path, prefixes)) {
            return Ok(Some(Self { link, real }));
        }
        let mut why = "no folder for temporary files has a shorter path than the store".to_owned();
        for folder in [std::env::temp_dir(), "/tmp".into()] {
            let shortest = slashed(&folder.join(NAME_START)).len() + RANDOM_BYTES;
            if let Some(padding) = real.len().checked_sub(shortest)
                && is_plain(&slashed(&folder))
            {
                match link_in(&folder, padding, prefixes) {
                    Ok(link) => return Ok(Some(Self { link, real })),
                    Err(error) => why = error.to_string(),
                }
            }
        }
        Err(Error::new(format!("its build cannot work in `{real}`"))
            .cause("Makefiles take only paths of letters and digits, and no link with such a path could be made")
            .cause(why)
            .hint("set `KITPIN_HOME` to a folder without spaces, or `TMPDIR` to a short one that can be written"))
    }

    /// Returns the link's path, and then the real one.
    pub fn paths(&self) -> (String, String) {
        (slashed(&self.link), self.real.clone())
    }

    /// Returns the text with the link's path in place of the real one.
    pub fn respell(&self, text: &str) -> String {
        text.replace(&self.real, &slashed(&self.link))
    }

    /// Leads a build's variables through the link, and the paths in its needs' pkg-config files, of which `copies` gets copies.
    pub fn respell_variables(&self, variables: &mut Variables, copies: &Path) -> Result<()> {
        let search_path = variables.remove(SEARCH_PATH).unwrap_or_default();
        for value in variables.values_mut() {
            *value = self.respell(&value.to_string_lossy()).into();
        }
        // Of two files with one name the first counts, so it is written last.
        for folder in Vec::from_iter(std::env::split_paths(&search_path))
            .iter()
            .rev()
        {
            for file in files::children(folder)?.iter().filter(|own| own.is_file()) {
                let text = String::from_utf8_lossy(&fs_err::read(file)?)
                    .replace("${pcfiledir}", &slashed(folder))
                    .replace(&pkg_config::escaped(&self.real), &self.real);
                pending::replace(
                    &copies.join(files::name_of(file)),
                    self.respell(&text).as_bytes(),
                )?;
            }
        }
        variables.insert(SEARCH_PATH.into(), copies.into());
        Ok(())
    }

    /// Puts the real path back into all that the build has installed.
    pub fn restore_in(&self, installed: &Path) -> Result<()> {
        let (link, real) = self.paths();
        for item in files::walk(installed) {
            let path = item.path();
            if item.path_is_symlink() {
                let target = slashed(&fs_err::read_link(path)?).replace(&link, &real);
                files::replace_link(path, &PathBuf::from(target))?;
                continue;
            }
            let bytes = fs_err::read(path)?;
            if memmem::find(&bytes, link.as_bytes()).is_some() {
                pending::replace(path, &replace(&bytes, &link, &real))?;
            }
        }
        Ok(())
    }
}

/// Tells whether a shell, Make and `sed` all take the path as it is.
fn is_plain(path: &str) -> bool {
    path.chars()
        .all(|c| c.is_ascii_alphanumeric() || "/-_.+".contains(c))
}

fn link_in(folder: &Path, padding: usize, target: &Path) -> io::Result<TempPath> {
    let link = tempfile::Builder::new()
        .prefix(NAME_START)
        .rand_bytes(RANDOM_BYTES)
        .suffix(&"_".repeat(padding))
        .make_in(folder, |path| make_link(path, target))?;
    Ok(link.into_temp_path())
}

/// Anything at that path is left alone, even a link that is right already, since its maker may take it away.
fn link_at(path: &Path, target: &Path) -> io::Result<TempPath> {
    make_link(path, target)?;
    TempPath::try_from_path(path)
}

#[cfg(unix)]
fn make_link(path: &Path, target: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

#[cfg(not(unix))]
fn make_link(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
