//! What is done to a prefix after unpacking, and what the prefix offers to a kit.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Digest, List, Name, Platform, RelPath, is_default};
use crate::error::{Error, Result};

/// A source build keeps the licence files of its sources in this folder of its prefix.
pub const LICENCE_FOLDER: &str = "share/licenses";

/// File operations, and what the prefix offers. All layouts whose conditions hold are merged, in order.
#[serde_with::apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Layout {
    /// Use it only on these hosts.
    pub host: List<Platform>,
    /// Use it only when building for these platforms.
    pub target: List<Platform>,
    /// Use it only when one of these components is wanted.
    pub component: List<Name>,
    /// Use it only when none of these components is wanted.
    pub without: List<Name>,
    /// Use it only for a source build (`true`), or only for prebuilt archives (`false`).
    pub from_source: Option<bool>,
    /// The fault that this layout corrects, in words. `install` and `status` show them for a locked recipe that lacks
    /// any of the layout's content.
    pub corrects: Option<String>,

    /// Paths that must exist after unpacking, besides those under `tools`.
    pub expect: List<RelPath>,
    /// Folders that join `PATH`. The default is `bin`.
    pub path: Option<List<RelPath>>,
    /// The package is only run, never linked with: keep it out of CMake's searches and of programs' search paths.
    pub tool_only: bool,
    /// Folders that the linker searches first, for a C++ library newer than the host's.
    pub link_dirs: List<RelPath>,
    /// Flags that clang needs, in C++ and HIP, to use the package's libraries.
    pub clang_flags: List<String>,
    /// Licence files and folders that ship with the package's libraries.
    pub licenses: List<RelPath>,
    /// Programs and folders by name: `{ clang = "bin/clang" }`. Some names claim a role; `docs/manifests.md` lists them.
    pub tools: BTreeMap<Name, RelPath>,
    /// Environment variables that activation sets. `{prefix}` stands for the prefix.
    pub env: BTreeMap<String, String>,
    /// CMake variables that the toolchain file sets, unless the user has. `{prefix}` stands for the prefix.
    pub cmake: BTreeMap<String, String>,
    /// Files, folders and glob patterns that a library opens at run time, by the library's name: `{ rocblas = "lib/rocblas" }`.
    pub runtime_data: BTreeMap<Name, List<RelPath>>,
    /// Symbolic links: `{ "bin/clang" = "clang-19" }`. A target is relative to the link's folder.
    pub links: BTreeMap<RelPath, String>,
    /// Small generated files.
    pub file: Vec<TextFile>,
    /// Changes to unpacked text files.
    pub edit: Vec<Edit>,
    /// Imported symbols that an ELF library can load without, by the library's file: `{ "lib/liba.so.1.0" = "rare" }`.
    pub weak_symbols: BTreeMap<RelPath, List<String>>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct TextFile {
    /// One or more paths that get this text. It replaces an archive's file.
    pub path: List<RelPath>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub executable: bool,
    pub text: String,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Edit {
    /// One or more files of the prefix to change.
    #[serde(default, skip_serializing_if = "is_default")]
    pub path: List<RelPath>,
    /// Files among the unpacked `source` artifacts. A source build changes these before it starts, instead of `path`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub source: List<RelPath>,
    /// Literal text. It is an error if a file lacks it.
    pub find: String,
    /// Literal text that ends the passage which `find` starts. The whole passage is then replaced, with both texts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub through: Option<String>,
    /// What takes its place, every time it occurs.
    pub replace: String,
}

impl Layout {
    /// Adds another layout's content, but not its conditions or what it `corrects`.
    pub fn merge(&mut self, other: &Self) {
        let other = other.clone();
        self.expect.extend(other.expect.0);
        self.path = other.path.or(self.path.take());
        self.tool_only |= other.tool_only;
        self.link_dirs.extend(other.link_dirs.0);
        self.clang_flags.extend(other.clang_flags.0);
        self.licenses.extend(other.licenses.0);
        self.tools.extend(other.tools);
        self.env.extend(other.env);
        self.cmake.extend(other.cmake);
        self.runtime_data.extend(other.runtime_data);
        self.links.extend(other.links);
        self.file.extend(other.file);
        self.edit.extend(other.edit);
        self.weak_symbols.extend(other.weak_symbols);
    }

    /// Takes out what merging `part` has added to the lists and tables.
    pub fn remove(&mut self, part: &Self) {
        fn from_list<T: PartialEq>(own: &mut Vec<T>, items: &[T]) {
            for item in items {
                if let Some(position) = own.iter().rposition(|other| other == item) {
                    own.remove(position);
                }
            }
        }
        fn from_table<K: Ord, V: PartialEq>(own: &mut BTreeMap<K, V>, items: &BTreeMap<K, V>) {
            own.retain(|key, value| items.get(key) != Some(value));
        }
        from_list(&mut self.expect, &part.expect);
        from_list(&mut self.link_dirs, &part.link_dirs);
        from_list(&mut self.clang_flags, &part.clang_flags);
        from_list(&mut self.licenses, &part.licenses);
        from_table(&mut self.tools, &part.tools);
        from_table(&mut self.env, &part.env);
        from_table(&mut self.cmake, &part.cmake);
        from_table(&mut self.runtime_data, &part.runtime_data);
        from_table(&mut self.links, &part.links);
        from_list(&mut self.file, &part.file);
        from_list(&mut self.edit, &part.edit);
        from_table(&mut self.weak_symbols, &part.weak_symbols);
    }

    /// Whether its conditions `component` and `without` hold where these components are wanted.
    pub fn holds_with(&self, components: &[Name]) -> bool {
        let has_any = |names: &[Name]| names.iter().any(|name| components.contains(name));
        (self.component.is_empty() || has_any(&self.component)) && !has_any(&self.without)
    }

    /// Whether this layout has all the content of `part`, as it does after merging it.
    pub fn includes(&self, part: &Self) -> bool {
        fn has_all<T: PartialEq>(own: &[T], wanted: &[T]) -> bool {
            wanted.iter().all(|item| own.contains(item))
        }
        // A later layout may have given a key another value, so only the keys count.
        fn has_keys<K: Ord, V>(own: &BTreeMap<K, V>, wanted: &BTreeMap<K, V>) -> bool {
            wanted.keys().all(|key| own.contains_key(key))
        }
        has_all(&self.expect, &part.expect)
            && (self.path.is_some() || part.path.is_none())
            && (self.tool_only || !part.tool_only)
            && has_all(&self.link_dirs, &part.link_dirs)
            && has_all(&self.clang_flags, &part.clang_flags)
            && has_all(&self.licenses, &part.licenses)
            && has_keys(&self.tools, &part.tools)
            && has_keys(&self.env, &part.env)
            && has_keys(&self.cmake, &part.cmake)
            && has_keys(&self.runtime_data, &part.runtime_data)
            && has_keys(&self.links, &part.links)
            && has_all(&self.file, &part.file)
            && has_all(&self.edit, &part.edit)
            && has_keys(&self.weak_symbols, &part.weak_symbols)
    }

    /// This layout for a source build or for prebuilt archives: each edit keeps either its `source` or its `path`.
    pub fn for_origin(&self, from_source: bool) -> Self {
        let mut layout = self.clone();
        for edit in &mut layout.edit {
            if from_source && !edit.source.is_empty() {
                edit.path.clear();
            } else {
                edit.source.clear();
            }
        }
        layout
            .edit
            .retain(|edit| !edit.path.is_empty() || !edit.source.is_empty());
        layout
    }

    /// The file operations for the unpacked sources of a source build.
    pub fn for_sources(&self) -> Self {
        let edits = self.edit.iter().map(|edit| Edit {
            path: edit.source.clone(),
            source: List::default(),
            ..edit.clone()
        });
        Self {
            edit: edits.collect(),
            ..Self::default()
        }
    }

    pub fn tool(&self, name: &str, prefix: &Path) -> Option<PathBuf> {
        self.tools.get(name).map(|path| path.under(prefix))
    }

    pub fn path_folders(&self, prefix: &Path) -> Vec<PathBuf> {
        match &self.path {
            Some(folders) => folders.iter().map(|folder| folder.under(prefix)).collect(),
            None => vec![prefix.join("bin")],
        }
    }

    /// Whether it puts a file or link of its own there.
    pub fn makes(&self, path: &RelPath) -> bool {
        self.links.contains_key(path) || self.file.iter().any(|file| file.path.contains(path))
    }

    /// The hash of its changes to a file, if it has any.
    pub fn edits_of(&self, path: &RelPath) -> Option<Digest> {
        let edits = Vec::from_iter(self.edit.iter().filter(|edit| edit.path.contains(path)));
        let texts = Vec::from_iter(edits.iter().map(|edit| (&edit.find, &edit.replace)));
        let ends = Vec::from_iter(edits.iter().map(|edit| &edit.through));
        let symbols = self.weak_symbols.get(path);
        if symbols.is_some() || ends.iter().any(|end| end.is_some()) {
            return Some(Digest::of(&(texts, ends, symbols)));
        }
        // Stored inventories hold the hash of plain edits in this form.
        (!texts.is_empty()).then(|| Digest::of(&texts))
    }

    /// Every path that the prefix must have.
    pub fn promised(&self) -> impl Iterator<Item = &RelPath> {
        self.expect.iter().chain(self.tools.values())
    }

    pub fn validate(&self) -> Result<()> {
        let identifier = |name: &&String| {
            name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        if let Some(name) = self
            .env
            .keys()
            .chain(self.cmake.keys())
            .find(|name| !identifier(name))
        {
            let error = Error::new(format!(
                "`{}` is not a variable's name",
                name.escape_debug()
            ))
            .about(name);
            return Err(error.hint("use letters, digits and `_`"));
        }
        if self.edit.iter().any(|edit| edit.find.is_empty()) {
            return Err(Error::new("an edit's `find` is empty")
                .about("find")
                .hint("give the text to replace"));
        }
        if self
            .edit
            .iter()
            .any(|edit| edit.through.as_deref() == Some(""))
        {
            return Err(Error::new("an edit's `through` is empty")
                .about("through")
                .hint("give the text that ends the passage, or leave the key out"));
        }
        let names_no_file = |edit: &&Edit| edit.path.is_empty() && edit.source.is_empty();
        if let Some(edit) = self.edit.iter().find(names_no_file) {
            return Err(Error::new("an edit names no file")
                .about(&edit.find)
                .hint("give it a `path`, a `source` or both"));
        }
        Ok(())
    }
}
