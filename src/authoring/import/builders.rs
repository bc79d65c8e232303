//! Turns `-X` and `-D` into a library's builder, folder and options. cget builds everything through CMake, so for
//! another build system it reads a few CMake variables and ignores the rest.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use super::cmake_file::{self, CmakeFile, Translation};
use super::recipes::Recipes;
use super::source::CmakeChoice;
use crate::error::{Error, Result, join};
use crate::model::{Builder, Definition, Library, Name, RelPath};
use crate::toml_file::read_text;

const BUILT_IN_NAMES: [&str; 7] = [
    "autotools",
    "binary",
    "boost",
    "header",
    "make",
    "meson",
    "subdir",
];
/// The variables that start so are for one of cget's own files.
const OF_CGETS_FILES: [&str; 6] = [
    "AUTOTOOLS_",
    "BOOST_",
    "CMAKE_DIR",
    "HEADER_DIR",
    "INCLUDE_DIR",
    "MESON_",
];
/// Nothing is lost without these, since kitpin builds position-independent code and no tests with every builder.
const NEEDLESS_WITHOUT_CMAKE: [&str; 3] = [
    "BUILD_TESTING",
    "CMAKE_POLICY_",
    "CMAKE_POSITION_INDEPENDENT_CODE",
];

/// A library that gave one of these to `configure` would be refused when it is built.
const FLAGS_OF_THE_KIT: [&str; 7] = [
    "--build",
    "--exec-prefix",
    "--host",
    "--libdir",
    "--prefix",
    "CC",
    "CXX",
];

type Variables = BTreeMap<String, String>;

static OPTIONS_FOR_THE_SEAL: LazyLock<BTreeMap<String, Variables>> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../data/import/options.toml"))
        .expect("data/import/options.toml is valid")
});

/// Holds the `-D` arguments that reach one package. A later one wins.
pub struct Definitions<'a> {
    /// These are rbuild's `global_define`.
    pub global: &'a [String],
    pub own: &'a [String],
    /// cget hands a package's definitions on to its requirements.
    pub inherited: &'a [String],
}

impl Definitions<'_> {
    /// Returns those that the package's own requirements inherit.
    pub fn handed_on(&self, has_cmake_choice: bool) -> Vec<String> {
        let is_used_up = |text: &str| has_cmake_choice && starts_with_any(text, &OF_CGETS_FILES);
        let own = self.own.iter().filter(|text| !is_used_up(text));
        own.chain(self.inherited).cloned().collect()
    }
}

/// Fills in how one library is built.
pub struct Setup<'a> {
    pub library: &'a mut Library,
    /// This is the library's folder, if its sources have been read.
    pub sources: Option<&'a Path>,
    pub remarks: &'a mut Vec<String>,
}

impl Setup<'_> {
    /// Returns the file that is to become the library's `cmakelists`, if it takes one.
    pub fn apply(
        &mut self,
        choice: Option<&CmakeChoice>,
        definitions: &Definitions,
        recipes: &Recipes,
    ) -> Result<Option<CmakeFile>> {
        let own = self.set_options(definitions);
        let name = match choice {
            None => {
                self.add_options_for_the_seal();
                return Ok(None);
            }
            Some(CmakeChoice::BuiltIn(name)) => name.clone(),
            Some(CmakeChoice::File(path, place)) => {
                match cmake_file::translate(path, place, recipes)? {
                    Translation::File { file, remarks } => {
                        self.remarks.extend(remarks);
                        return Ok(Some(file));
                    }
                    Translation::LeadsTo(name) => {
                        self.remarks.push(format!(
                        "`{}` includes cget's `{name}.cmake`, so the library gets that builder, and the rest of the \
                         file does not run; use `options` and `patches` for what that file did",
                        place.shown(&path.to_string_lossy())
                    ));
                        name
                    }
                }
            }
        };
        match &*name {
            "subdir" => return self.in_subfolder(),
            "header" => self.as_headers(&own)?,
            "autotools" => self.with_builder(Builder::Autotools, &own),
            "make" => self.with_builder(Builder::Make, &own),
            "meson" => self.with_builder(Builder::Meson, &own),
            "binary" => self
                .library
                .options
                .0
                .retain(|name, _| own.contains_key(name)),
            "boost" => {}
            _ => {
                return Err(
                    Error::new(format!("`-X {name}` names no file beside the list")).hint(format!(
                        "the names that cget has built in are {}",
                        join(BUILT_IN_NAMES)
                    )),
                );
            }
        }
        Ok(CmakeFile::built_in(&name).filter(|_| self.library.builder.is_none()))
    }

    /// Makes an option of each definition, and returns those of the package's own line.
    fn set_options(&mut self, definitions: &Definitions) -> Variables {
        let mut own = Variables::new();
        for text in definitions
            .global
            .iter()
            .chain(definitions.own)
            .chain(definitions.inherited)
        {
            let is_own = definitions.own.contains(text);
            match text.parse::<Definition>() {
                Ok(Definition { name, value }) => {
                    if is_own {
                        own.insert(name.clone(), value.clone());
                    }
                    self.library.options.0.insert(name, value);
                }
                // Any other has had its remark where it is written.
                Err(error) if is_own => self.remarks.push(unusable(text, &error)),
                Err(_) => {}
            }
        }
        own
    }

    fn add_options_for_the_seal(&mut self) {
        let name = self
            .library
            .origin
            .address
            .name()
            .as_ref()
            .map(Name::to_string);
        for (name, value) in name
            .and_then(|name| OPTIONS_FOR_THE_SEAL.get(&name))
            .into_iter()
            .flatten()
        {
            self.library
                .options
                .0
                .entry(name.clone())
                .or_insert(value.clone());
        }
    }

    /// A folder that is no project of its own needs a file above it, as cget gives it one.
    fn in_subfolder(&mut self) -> Result<Option<CmakeFile>> {
        let written = self.library.options.0.get("CMAKE_DIR");
        let folder = written.map_or(Ok(RelPath::known("cmake")), |text| text.parse())?;
        if let Some(top) = self.sources
            && let Ok(Some(text)) = read_text(&folder.under(top).join("CMakeLists.txt"))
            && !cmake_file::states_cmake_version(&text)
        {
            return Ok(CmakeFile::built_in("subdir"));
        }
        self.library.options.0.remove("CMAKE_DIR");
        self.library.dir = self.library.dir.join(&folder);
        Ok(None)
    }

    /// cget installs the content of `INCLUDE_DIR` if there is such a folder, and otherwise the folder `HEADER_DIR` itself.
    fn as_headers(&mut self, own: &Variables) -> Result<()> {
        let options = &mut self.library.options.0;
        options.retain(|name, _| own.contains_key(name));
        let (content, folder) = (options.remove("INCLUDE_DIR"), options.remove("HEADER_DIR"));
        let content: Option<RelPath> = content.map(|text| text.parse()).transpose()?;
        let has_content = match self.sources {
            Some(top) => content
                .clone()
                .unwrap_or(RelPath::known("include"))
                .under(top)
                .is_dir(),
            None => content.is_some(),
        };
        let dir = match folder {
            _ if has_content => content.unwrap_or_default(),
            Some(text) if text.ends_with('/') => text.parse()?,
            Some(text) => text.parse::<RelPath>()?.parent(),
            None => RelPath::default(),
        };
        self.library.dir = self.library.dir.join(&dir);
        self.library.builder = Some(Builder::Headers);
        Ok(())
    }

    fn with_builder(&mut self, builder: Builder, own: &Variables) {
        self.library.builder = Some(builder);
        for (name, value) in std::mem::take(&mut self.library.options.0) {
            let options = match (builder, &*name) {
                (Builder::Meson, "CMAKE_C_FLAGS") => vec![("c_args".into(), value)],
                (Builder::Meson, "CMAKE_CXX_FLAGS") => vec![("cpp_args".into(), value)],
                (_, "CMAKE_C_FLAGS") => vec![("CFLAGS".into(), value)],
                (_, "CMAKE_CXX_FLAGS") => vec![("CXXFLAGS".into(), value)],
                (_, "BUILD_SHARED_LIBS") if is_false(&value) => Vec::new(),
                (Builder::Meson, "BUILD_SHARED_LIBS") => {
                    vec![("default_library".into(), "shared".into())]
                }
                (Builder::Autotools, "BUILD_SHARED_LIBS") => {
                    configure_options("--enable-shared;--disable-static")
                }
                (Builder::Autotools, "AUTOTOOLS_CONFIGURE_OPTIONS") => configure_options(&value),
                (Builder::Meson, _) if name.starts_with("MESON_") && name != "MESON_EXE" => {
                    vec![(self.meson_option(&name["MESON_".len()..]), value)]
                }
                _ => {
                    if own.contains_key(&name) && !starts_with_any(&name, &NEEDLESS_WITHOUT_CMAKE) {
                        self.remarks.push(format!(
                            "`-D{name}` is a CMake variable, and the library's builder is `{builder}`; put that \
                             builder's own options under `options`"
                        ));
                    }
                    Vec::new()
                }
            };
            for (name, value) in options {
                if FLAGS_OF_THE_KIT.contains(&&*name) {
                    self.remarks.push(format!("kitpin sets `{name}` itself"));
                    continue;
                }
                let text = format!("{name}={}", value.trim());
                match text.parse::<Definition>() {
                    Ok(Definition { name, value }) => {
                        _ = self.library.options.0.insert(name, value)
                    }
                    Err(error) => self.remarks.push(unusable(&text, &error)),
                }
            }
        }
    }

    /// cget writes the name in lower case and with dashes. Where the library spells it with underscores, that is meant.
    fn meson_option(&self, variable: &str) -> String {
        let lower = variable.to_lowercase();
        let files = ["meson.options", "meson_options.txt"].iter();
        let mut texts = files.filter_map(|file| read_text(&self.sources?.join(file)).ok()?);
        if texts.any(|text| text.contains(&format!("'{lower}'"))) {
            lower
        } else {
            lower.replace('_', "-")
        }
    }
}

pub fn unusable(definition: &str, error: &Error) -> String {
    format!("`-D{definition}`: {}", error.details().message)
}

/// Reads a CMake list of `configure`'s arguments. A flag keeps its dashes only where `options` needs them.
fn configure_options(list: &str) -> Vec<(String, String)> {
    let mut options = Vec::new();
    for argument in list.split(';').map(str::trim).filter(|own| !own.is_empty()) {
        let (name, value) = argument.split_once('=').unwrap_or((argument, "ON"));
        let flag = name.strip_prefix("--");
        let flag =
            flag.filter(|own| starts_with_any(own, &["enable-", "disable-", "with-", "without-"]));
        options.push((flag.unwrap_or(name).to_owned(), value.to_owned()));
    }
    options
}

fn starts_with_any(text: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| text.starts_with(start))
}

fn is_false(value: &str) -> bool {
    ["", "0", "off", "no", "false", "n"].contains(&&*value.to_lowercase())
}
