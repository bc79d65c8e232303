//! Defines a library that one line of `[packages]` describes, in place of a manifest.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::origin::{Address, Origin};
use super::{
    Builder, FolderPath, LicenseExpression, List, Name, RelPath, Uses, VersionReq, is_default,
    unique_map,
};
use crate::error::{Error, Result};

/// A library that set one of these would differ from the kit, or miss its prefix.
const OF_THE_KIT: [&str; 12] = [
    "AMDGPU_TARGETS",
    "CMAKE_BUILD_TYPE",
    "CMAKE_CXX_COMPILER",
    "CMAKE_C_COMPILER",
    "CMAKE_HIP_ARCHITECTURES",
    "CMAKE_HIP_COMPILER",
    "CMAKE_INSTALL_PREFIX",
    "CMAKE_MSVC_RUNTIME_LIBRARY",
    "CMAKE_PROJECT_TOP_LEVEL_INCLUDES",
    "CMAKE_TOOLCHAIN_FILE",
    "FETCHCONTENT_FULLY_DISCONNECTED",
    "GPU_TARGETS",
];

const CMAKE_TYPES: [&str; 8] = [
    "",
    "BOOL",
    "FILEPATH",
    "INTERNAL",
    "PATH",
    "STATIC",
    "STRING",
    "UNINITIALIZED",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Library {
    pub origin: Origin,
    /// This is the folder of the library's build file, or of its headers.
    pub dir: RelPath,
    pub options: Options,
    pub needs: Needs,
    /// Its build sees these packages as it sees its `needs`, but only because they came earlier in an imported list. So
    /// they can be removed.
    pub after: List<Name>,
    /// These files are relative to the project's folder.
    pub patches: List<String>,
    /// Where this is `None`, the sources tell how they are built.
    pub builder: Option<Builder>,
    /// This file of the project becomes the library's `CMakeLists.txt`. It is relative to the project's folder.
    pub cmakelists: Option<String>,
    pub device_code: Option<bool>,
    /// Its build may use the headers, libraries and programs of the machine.
    pub system: bool,
    pub license: Option<LicenseExpression>,
}

impl Library {
    pub fn new(origin: Origin) -> Self {
        Self {
            origin,
            dir: RelPath::default(),
            options: Options::default(),
            needs: Needs::default(),
            after: List::default(),
            patches: List::default(),
            builder: None,
            cmakelists: None,
            device_code: None,
            system: false,
            license: None,
        }
    }

    pub fn is_header_only(&self) -> bool {
        self.builder == Some(Builder::Headers)
    }

    /// Returns the packages that its build sees, with their versions.
    pub fn sees(&self) -> BTreeMap<Name, VersionReq> {
        let mut seen = Needs::from_iter(self.after.iter().cloned()).0;
        seen.extend(self.needs.0.clone());
        seen
    }

    /// Returns its `path`, if its sources are a folder.
    pub fn folder(&self) -> Option<&FolderPath> {
        match &self.origin.address {
            Address::Folder(path) => Some(path),
            _ => None,
        }
    }

    /// Refuses keys that contradict each other.
    pub fn check(&self) -> Result<()> {
        if self.folder().is_some() && !self.patches.is_empty() {
            return Err(Error::new("a library from `path` has no `patches`")
                .cause("kitpin builds a folder without changing its files")
                .hint("apply them in the folder, with `git apply`, and take them out of the library's line"));
        }
        match self.builder {
            Some(builder) if builder != Builder::Cmake && self.cmakelists.is_some() => {
                Err(Error::new(format!(
                    "a library has `cmakelists`, but its builder is `{builder}`"
                ))
                .hint("keep one of the two; `cmakelists` builds it with CMake"))
            }
            _ => self.origin.check(),
        }
    }
}

/// Holds what a library's recipe has beyond a manifest's.
#[serde_with::apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct LockedLibrary {
    pub commit: Option<String>,
    /// The sources are in this folder, and the recipe then has no artifact.
    pub path: Option<FolderPath>,
    /// Locks store the builder `headers` in this way. [`LockedLibrary::stated_builder`] reads both fields.
    pub header_only: bool,
    /// This is any other builder that the library's line names.
    pub builder: Option<Builder>,
    /// This is what its sources were found to use. Until they have been read, it counts as using everything.
    pub uses: Option<Uses>,
    pub patch: Vec<Patch>,
    pub cmakelists: Option<SuppliedLists>,
}

impl LockedLibrary {
    /// Returns the builder that the library's line asks for. Without one, its sources tell.
    pub fn stated_builder(&self) -> Option<Builder> {
        let implied = self.cmakelists.as_ref().map(|_| Builder::Cmake);
        let headers = self.header_only.then_some(Builder::Headers);
        headers.or(self.builder).or(implied)
    }
}

/// This is the `CMakeLists.txt` that the project supplies for a library.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub struct SuppliedLists {
    /// The file's name is kept for messages.
    pub file: String,
    /// Its lines end in LF, so that a checkout with CRLF has the same lock.
    pub text: String,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Patch {
    /// The file's name is kept for messages.
    pub file: String,
    /// This is a unified diff, as [`Patch::locked_text`] gives it.
    pub text: String,
}

impl Patch {
    /// Returns the text with LF line ends, so that a checkout with CRLF has the same lock. A patch stays as it is if its
    /// line ends are a part of the change, as when it adds a file with CRLF or converts one.
    pub fn locked_text(text: &str) -> String {
        let is_saved_with_crlf = text.matches('\n').count() == text.matches("\r\n").count();
        if is_saved_with_crlf || text.split("\n@@ -").skip(1).all(line_ends_follow_from_file) {
            text.replace("\r\n", "\n")
        } else {
            text.to_owned()
        }
    }
}

/// Tells whether a hunk has no CRLF, or has it throughout and expects lines that have it. The file then tells which.
fn line_ends_follow_from_file(hunk: &str) -> bool {
    let mut lines = hunk.split('\n').skip(1).peekable();
    let (mut has_lf, mut has_crlf, mut expects_crlf) = (false, false, false);
    while let Some(line) = lines.next_if(|line| line.starts_with([' ', '-', '+', '\\'])) {
        let is_header = line == "-- " || line.starts_with("--- ") || line.starts_with("+++ ");
        let has_no_end =
            line.starts_with('\\') || lines.peek().is_some_and(|next| next.starts_with('\\'));
        if line.ends_with('\r') {
            has_crlf = true;
            expects_crlf |= !line.starts_with('+');
        } else {
            has_lf |= !is_header && !has_no_end;
        }
    }
    !has_crlf || expects_crlf && !has_lf
}

/// Holds what the build system is told, such as CMake cache variables. `true` and `false` are `ON` and `OFF` here.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Options(pub BTreeMap<String, String>);

/// The user writes this as `NAME=VALUE` or `NAME:TYPE=VALUE`, as after CMake's `-D`.
#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    pub name: String,
    pub value: String,
}

impl Definition {
    fn new(typed: &str, value: String) -> Result<Self> {
        // In Meson, a colon follows the name of a subproject.
        let name = match typed.split_once(':') {
            Some((name, kind)) if CMAKE_TYPES.contains(&&*kind.trim().to_uppercase()) => {
                name.trim()
            }
            _ => typed.trim(),
        };
        // A flag of `configure` may keep its two dashes.
        let bare = name.strip_prefix("--").unwrap_or(name);
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.+/:".contains(c);
        if bare.is_empty() || bare.starts_with(['-', ':']) || !bare.chars().all(is_plain) {
            return Err(Error::new(format!(
                "`{}` is not the name of an option",
                typed.escape_debug()
            ))
            .hint("write the name alone, without `-D`"));
        }
        if OF_THE_KIT.contains(&name) {
            return Err(Error::new(format!("kitpin sets `{name}` itself")).hint(
                "leave it out: a library is built for Debug and Release, with the kit's compiler, runtime and GPU targets",
            ));
        }
        Ok(Self {
            name: name.to_owned(),
            value,
        })
    }
}

impl FromStr for Definition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once('=') {
            Some((name, value)) => Self::new(name, value.to_owned()),
            None => {
                Err(Error::new(format!("the option `{text}` has no value"))
                    .hint("write `NAME=VALUE`"))
            }
        }
    }
}

impl<'de> Deserialize<'de> for Options {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let typed: BTreeMap<String, toml::Value> = unique_map(deserializer)?;
        let mut options = BTreeMap::new();
        for (name, value) in typed {
            let value = match value {
                toml::Value::String(text) => text,
                toml::Value::Integer(number) => number.to_string(),
                toml::Value::Boolean(true) => "ON".into(),
                toml::Value::Boolean(false) => "OFF".into(),
                _ => {
                    return Err(de::Error::custom(
                        Error::new(format!("the option `{name}` is not text")).hint(
                            "put its value in quotes; CMake separates a list's items with `;`",
                        ),
                    ));
                }
            };
            let Definition { name, value } =
                Definition::new(&name, value).map_err(de::Error::custom)?;
            options.insert(name, value);
        }
        Ok(Self(options))
    }
}

/// The user writes this as a table of versions, as in a manifest, or as a list of names.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Needs(pub BTreeMap<Name, VersionReq>);

impl FromIterator<Name> for Needs {
    fn from_iter<I: IntoIterator<Item = Name>>(names: I) -> Self {
        let names = names.into_iter();
        Self(names.map(|name| (name, VersionReq::Any)).collect())
    }
}

impl Serialize for Needs {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.values().all(is_default) {
            serializer.collect_seq(self.0.keys())
        } else {
            self.0.serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Needs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;

        impl<'de> Visitor<'de> for Either {
            type Value = Needs;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a list of packages, or a table of their versions")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Needs, E> {
                Ok(Needs::from_iter([text.parse().map_err(E::custom)?]))
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, names: A) -> Result<Needs, A::Error> {
                Vec::deserialize(de::value::SeqAccessDeserializer::new(names)).map(Needs::from_iter)
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Needs, A::Error> {
                unique_map(de::value::MapAccessDeserializer::new(map)).map(Needs)
            }
        }

        deserializer.deserialize_any(Either)
    }
}
