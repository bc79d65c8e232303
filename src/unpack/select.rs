//! Decides where an archive's entry goes in the prefix: `strip`, `include`, `exclude`, `move`, `into`.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::error::{Error, Result};
use crate::model::{Artifact, RelPath, Strip};

/// Says what is known about the wrapper folder of an artifact with `strip = "auto"`.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub enum Wrapper {
    /// The first entry decides, because a stream cannot be looked through beforehand.
    #[default]
    Guess,
    Absent,
}

pub struct Selection {
    strip: Strip,
    /// This is the guessed wrapper's name, or `None` for no wrapper.
    wrapper: OnceLock<Option<String>>,
    wrong_guess: AtomicBool,
    include: Option<GlobSet>,
    exclude: GlobSet,
    executable: GlobSet,
    strip_symbols: GlobSet,
    placeholders: Vec<(GlobSet, String)>,
    /// The longest path comes first.
    moves: Vec<(RelPath, RelPath)>,
    into: RelPath,
}

impl Selection {
    pub fn new(artifact: &Artifact, wrapper: Wrapper) -> Result<Self> {
        let placeholders = artifact
            .placeholder
            .iter()
            .map(|(glob, text)| Ok((globs(std::slice::from_ref(glob))?, text.clone())));
        Ok(Self {
            strip: if wrapper == Wrapper::Absent {
                Strip::Count(0)
            } else {
                artifact.strip
            },
            wrapper: OnceLock::new(),
            wrong_guess: AtomicBool::new(false),
            include: (!artifact.include.is_empty())
                .then(|| globs(&artifact.include))
                .transpose()?,
            exclude: globs(&artifact.exclude)?,
            executable: globs(&artifact.executable)?,
            strip_symbols: globs(&artifact.strip_symbols)?,
            placeholders: placeholders.collect::<Result<_>>()?,
            moves: artifact.moves.clone().into_iter().rev().collect(),
            into: artifact.into.clone(),
        })
    }

    /// Tells whether unpacking stopped because an entry lay outside the guessed wrapper. `Wrapper::Absent` then works.
    pub fn guessed_wrong(&self) -> bool {
        self.wrong_guess.load(Ordering::Relaxed)
    }

    /// Returns the entry's path in the prefix, or `None` if it is left out.
    pub(super) fn place(&self, name: &RelPath, is_folder: bool) -> Result<Option<RelPath>> {
        let Some(top) = name.parts().next() else {
            return Ok(None);
        };
        if self.strip == Strip::Auto {
            // macOS adds these entries beside the folder that it was asked to pack.
            if matches!(top, "__MACOSX" | ".DS_Store") || top.starts_with("._") {
                return Ok(None);
            }
            let inside_top = is_folder || name.contains('/');
            let own_folder = matches!(
                top,
                "bin" | "include" | "lib" | "lib64" | "libexec" | "share"
            ) || top.starts_with('.');
            let wrapper = self
                .wrapper
                .get_or_init(|| (inside_top && !own_folder).then(|| top.to_owned()));
            if wrapper
                .as_deref()
                .is_some_and(|wrapper| wrapper != top || !inside_top)
            {
                self.wrong_guess.store(true, Ordering::Relaxed);
                return Err(Error::new("it has no wrapper folder"));
            }
        }
        let Some(path) = self.stripped(name) else {
            return Ok(None);
        };
        if self
            .include
            .as_ref()
            .is_some_and(|include| !matches(include, &path))
            || matches(&self.exclude, &path)
        {
            return Ok(None);
        }
        let moved = self
            .moves
            .iter()
            .find_map(|(from, to)| Some(to.join(&path.below(from)?)));
        Ok(Some(self.into.join(&moved.unwrap_or(path))).filter(|path| !path.is_empty()))
    }

    pub(super) fn is_moved(&self, name: &RelPath) -> bool {
        self.stripped(name).is_some_and(|path| {
            self.moves
                .iter()
                .any(|(from, _)| path.below(from).is_some())
        })
    }

    pub(super) fn is_executable(&self, name: &RelPath) -> bool {
        self.is_among(&self.executable, name)
    }

    pub(super) fn strips_symbols(&self, name: &RelPath) -> bool {
        self.is_among(&self.strip_symbols, name)
    }

    fn is_among(&self, globs: &GlobSet, name: &RelPath) -> bool {
        !globs.is_empty()
            && self
                .stripped(name)
                .is_some_and(|path| matches(globs, &path))
    }

    pub(super) fn placeholder_text(&self, name: &RelPath) -> Option<&str> {
        let path = self.stripped(name)?;
        self.placeholders
            .iter()
            .find(|(globs, _)| matches(globs, &path))
            .map(|(_, text)| text.as_str())
    }

    fn stripped(&self, name: &RelPath) -> Option<RelPath> {
        name.skip(match self.strip {
            Strip::Count(count) => count.into(),
            Strip::Auto => self.wrapper.get().is_some_and(Option::is_some).into(),
        })
    }
}

/// Tells whether the path, or a folder that holds it, matches.
fn matches(globs: &GlobSet, path: &str) -> bool {
    !globs.is_empty()
        && path
            .match_indices('/')
            .map(|(end, _)| &path[..end])
            .chain([path])
            .any(|part| globs.is_match(part))
}

fn globs(patterns: &[String]) -> Result<GlobSet> {
    let broken = |error: globset::Error| {
        Error::new(error.to_string())
            .about(error.glob().unwrap_or_default())
            .hint("globs know `*`, `**`, `?`, `[a-z]` and `{a,b}`")
    };
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let mut glob = GlobBuilder::new(pattern.trim_start_matches("./").trim_end_matches('/'));
        set.add(
            glob.literal_separator(true)
                .backslash_escape(true)
                .empty_alternates(true)
                .build()
                .map_err(broken)?,
        );
    }
    set.build().map_err(broken)
}
