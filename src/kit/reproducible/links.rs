//! Links in the build folder, through which a command names every folder as it would on any other machine.
//!
//! Compilers map paths only in debug information and `__FILE__`. A source's path is also in bitcode and, for Windows,
//! in the names of anonymous namespaces; a PDB holds the linker's command; and ccache hashes the compiler's.

use std::path::{Path, PathBuf};

use super::command_line::CommandLine;
use super::description::names;
use super::places::{Folder, Places, way};
use crate::error::Result;
use crate::host::pending;
use crate::host::slashed;
use crate::model::Digest;
use crate::unpack::relocate::replace;

/// In the build folder. `toolchains/reproducible.cmake` puts links there too.
const FOLDER: &str = ".kitpin/_links";
/// On Linux, a name for the working folder that is the same everywhere.
const HERE: &str = "/proc/self/cwd";
const OVERLAY_OPTION: &str = "/vfsoverlay:";

pub struct Links<'a> {
    places: &'a Places,
    folder: PathBuf,
    /// The same from where the command runs.
    way: String,
    /// Whether the kit's packages are among them.
    with_kit: bool,
}

impl<'a> Links<'a> {
    /// `None` without a build folder, and on a file system without links.
    pub fn make(places: &'a Places, with_kit: bool) -> Option<Self> {
        let folder = places.build.as_ref()?.join(FOLDER);
        let links = Self {
            places,
            way: way(&places.here, &folder),
            folder,
            with_kit,
        };
        for folder in links.linked() {
            // A folder within another is reached through that one's link.
            let is_within = |other: &Folder| folder.name.starts_with(&format!("{}/", other.name));
            if !links.linked().any(is_within) {
                pending::keep_link(&links.folder.join(&folder.name), Path::new(&folder.path))
                    .ok()?;
            }
        }
        Some(links)
    }

    fn linked(&self) -> impl DoubleEndedIterator<Item = &Folder> {
        let folders = self.places.folders.iter();
        folders.filter(|folder| self.with_kit || !folder.is_of_kit)
    }

    fn respell(&self, text: &str, start: &str) -> String {
        self.places.replace(text, |folder| {
            (self.with_kit || !folder.is_of_kit).then(|| format!("{start}/{}", folder.name))
        })
    }

    pub fn maps(&self) -> [String; 3] {
        let here = self.places.neutral(&slashed(&self.places.here));
        [
            (self.way.clone(), String::new()),
            (HERE.into(), format!("/{here}")),
            (format!("{HERE}/{}", self.way), String::new()),
        ]
        .map(|(path, name)| format!("-ffile-prefix-map={path}={}{name}", names::ROOT))
    }

    /// A macro's value stays as it is, since the program may open that path.
    pub fn lead_through(&self, line: &mut CommandLine) -> Result<()> {
        for source in line.sources() {
            let path = &mut line.arguments[source.index];
            if path.starts_with("../") {
                *path = self.places.absolute(path);
            }
        }
        let links = line.links();
        let mut is_macro = false;
        for word in &mut line.arguments {
            let follows_option = std::mem::replace(&mut is_macro, word == "-D" || word == "/D");
            if follows_option
                || word.starts_with("-D")
                || word.starts_with("/D") && word.contains('=')
            {
                continue;
            }
            *word = match (word.strip_prefix(OVERLAY_OPTION), word.strip_prefix('@')) {
                (Some(overlay), _) => format!("{OVERLAY_OPTION}{}", self.overlay(overlay)?),
                (_, Some(file)) if links => format!("@{}", self.response_file(file)?),
                _ => self.respell(word, &self.way),
            };
        }
        if self.with_kit {
            line.program = self.respell(&line.program, &self.way);
        }
        Ok(())
    }

    /// Its folders must have absolute names. Its files go into the PDB as it spells them.
    fn overlay(&self, file: &str) -> Result<String> {
        const FILE_START: &str = "\"external-contents\":\"";
        let folder = slashed(&self.folder);
        let text = self.respell(&fs_err::read_to_string(file)?, &folder);
        let text = text.replace(
            &format!("{FILE_START}{folder}"),
            &format!("{FILE_START}{}", self.way),
        );
        self.keep(
            &format!("overlay-{}", Digest::of(&self.way).short(8)),
            &text,
        )
    }

    fn response_file(&self, file: &str) -> Result<String> {
        let text = self.respell(&fs_err::read_to_string(file)?, &self.way);
        self.keep(&format!("words-{}", Digest::of(&text).short(16)), &text)
    }

    fn keep(&self, name: &str, text: &str) -> Result<String> {
        pending::replace(&self.folder.join(name), text.as_bytes())?;
        Ok(format!("{}/{name}", self.way))
    }

    /// Puts the folders' own paths back into messages, or into a dependency file. By a path through a link, a build
    /// system would not know a header that it generates.
    pub fn lead_back(&self, text: &[u8], escape: fn(&str) -> String) -> Vec<u8> {
        let mut text = text.to_vec();
        let here = escape(&slashed(&self.places.here));
        for folder in self.linked().rev() {
            let link = format!("{}/{}/", self.way, folder.name);
            let path = format!("{}/", escape(&folder.path));
            let mut spellings =
                Vec::from([HERE, &here, "."].map(|start| format!("{start}/{link}")));
            spellings.extend([
                format!("{}/{}/", escape(&slashed(&self.folder)), folder.name),
                link,
            ]);
            for spelling in spellings {
                text = replace(&text, &spelling, &path);
            }
        }
        replace(&text, HERE, &here)
    }
}

pub fn constant_here() -> Option<&'static Path> {
    Some(Path::new(HERE)).filter(|path| path.exists())
}
