//! Links in the build folder, through which a command names every folder as it would on any other machine.
//!
//! Compilers map paths only in debug information and `__FILE__`. A source's path is also in bitcode and, for Windows,
//! in the names of anonymous namespaces; a PDB holds the linker's command; and ccache hashes the compiler's.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::folders::{Folder, Folders, relative_path};
use super::path_maps::names;
use crate::error::Result;
use crate::host::pending;
use crate::host::slashed;
use crate::model::Digest;
use crate::toolchain::compiler_command::CompilerCommand;
use crate::toolchain::invocation::{Argument, Meaning, Tool};
use crate::unpack::relocate::replace;

/// This folder lies in the build folder. `toolchains/relative-rpath.cmake` puts links there too.
const FOLDER: &str = ".kitpin/_links";
/// On Linux, this name for the working folder is the same everywhere.
const HERE: &str = "/proc/self/cwd";
const OVERLAY_OPTION: &str = "/vfsoverlay:";
/// Options that start so name files and folders that the compiler or linker opens. The value of any other option stays
/// as it is, because the program may open that path when it runs, as with a macro or `-fprofile-instr-generate`.
const OPTIONS_WITH_PATHS: &str = "-B -F -I -L -MF -MQ -MT -Xmicrosoft- -Y -external:I -fcoverage-prefix-map= \
    -fdebug-prefix-map= -ffile-prefix-map= -fmacro-prefix-map= -fmodule -fprebuilt-module-path= -fprofile-instr-use= \
    -fprofile-use= -fsanitize-ignorelist= -i -o -vctoolsdir -vfsoverlay -winsdkdir -winsysroot --gcc- --hip- --rocm- --sysroot";

pub struct Links<'a> {
    folders: &'a Folders,
    folder: PathBuf,
    /// The path of `folder` from where the command runs.
    relative: String,
    /// Whether the kit's packages are among them.
    with_kit: bool,
}

impl<'a> Links<'a> {
    /// There are no links without a build folder, nor on a file system that has none.
    pub fn make(folders: &'a Folders, with_kit: bool) -> Option<Self> {
        let folder = folders.build.as_ref()?.join(FOLDER);
        let links = Self {
            folders,
            relative: relative_path(&folders.here, &folder),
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
        let folders = self.folders.all.iter();
        folders.filter(|folder| self.with_kit || !folder.is_of_kit)
    }

    fn respell(&self, text: &str, start: &str) -> String {
        self.folders.replace(text, |folder| {
            (self.with_kit || !folder.is_of_kit).then(|| format!("{start}/{}", folder.name))
        })
    }

    pub fn map_flags(&self) -> [String; 3] {
        let here = self.folders.neutral(&slashed(&self.folders.here));
        [
            (self.relative.clone(), String::new()),
            (HERE.into(), format!("/{here}")),
            (format!("{HERE}/{}", self.relative), String::new()),
        ]
        .map(|(path, name)| format!("-ffile-prefix-map={path}={}{name}", names::ROOT))
    }

    /// Has the command name its files through the links.
    pub fn lead_through(&self, command: &mut CompilerCommand) -> Result<()> {
        let invocation = &mut command.invocation;
        let is_for_windows_linker = invocation.tool == Tool::LldLink;
        for argument in &mut invocation.arguments {
            if matches!(argument.meaning, Meaning::Input(_)) && argument.path().starts_with("..") {
                let absolute = self.folders.absolute(argument.path());
                argument.words.pop();
                argument.words.push(absolute.into());
            }
            if is_for_windows_linker || names_files_of_the_build(argument) {
                for word in &mut argument.words {
                    self.respell_word(word)?;
                }
            }
        }
        if self.with_kit {
            self.respell_word(&mut command.program)?;
        }
        Ok(())
    }

    fn respell_word(&self, word: &mut OsString) -> Result<()> {
        if let Some(text) = word.to_str() {
            *word = match text.strip_prefix(OVERLAY_OPTION) {
                Some(overlay) => format!("{OVERLAY_OPTION}{}", self.overlay(overlay)?).into(),
                None => self.respell(text, &self.relative).into(),
            };
        }
        Ok(())
    }

    /// Makes a copy of an overlay file. Its folders must have absolute names, and its files go into the PDB as it spells them.
    fn overlay(&self, file: &str) -> Result<String> {
        const FILE_START: &str = "\"external-contents\":\"";
        let folder = slashed(&self.folder);
        let text = self.respell(&fs_err::read_to_string(file)?, &folder);
        let text = text.replace(
            &format!("{FILE_START}{folder}"),
            &format!("{FILE_START}{}", self.relative),
        );
        let name = format!("overlay-{}", Digest::of(&self.relative).short(8));
        pending::replace(&self.folder.join(&name), text.as_bytes())?;
        Ok(format!("{}/{name}", self.relative))
    }

    /// Puts the folders' own paths back into messages, or into a dependency file. By a path through a link, a build
    /// system would not know a header that it generates.
    pub fn lead_back(&self, text: &[u8], escape: fn(&str) -> String) -> Vec<u8> {
        let mut text = text.to_vec();
        let here = escape(&slashed(&self.folders.here));
        for folder in self.linked().rev() {
            let link = format!("{}/{}/", self.relative, folder.name);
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

pub fn constant_name_of_working_folder() -> Option<&'static Path> {
    Some(Path::new(HERE)).filter(|path| path.exists())
}

fn names_files_of_the_build(argument: &Argument) -> bool {
    let Meaning::Option { name, value } = &argument.meaning else {
        return true;
    };
    match (name.as_str(), value) {
        // This is how a precompiled header is named, but also how a macro can be defined.
        ("-Xclang", Some(value)) => !value.contains('='),
        // These are options of lld-link, whose command goes into the PDB.
        ("-Xlinker", Some(value)) => value.starts_with('/') && value.contains(':'),
        _ => OPTIONS_WITH_PATHS
            .split(' ')
            .any(|start| name.starts_with(start)),
    }
}
