//! Reads pkg-config files. A library of headers is installed without pkg-config, so kitpin cannot ask that.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::host::{files, slashed};
use crate::kit::pkg_config::{escaped, folders_in};

/// A file is split into words while the folder of each store is hidden behind one of the letters from here on, which no
/// text has. Build systems write that folder with its spaces as they are.
const FIRST_PRIVATE_LETTER: char = '\u{f0000}';

/// The lists hold the private entries too, which a static library's users need.
#[derive(Debug, Default, PartialEq)]
pub struct PcFile {
    pub requires: Vec<String>,
    pub cflags: Vec<String>,
    pub libs: Vec<String>,
}

/// These are the pkg-config files that a build can see, by the names of their modules.
pub struct Modules {
    paths: BTreeMap<String, PathBuf>,
    stores: Vec<String>,
}

/// Returns a prefix's pkg-config files by the names of their modules.
pub fn files_in(prefix: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let mut found = BTreeMap::new();
    for folder in folders_in(prefix) {
        for path in files::children(&folder)?
            .into_iter()
            .filter(|path| path.is_file())
        {
            if let Some(module) = files::name_of(&path).strip_suffix(".pc") {
                found.entry(module.to_owned()).or_insert(path);
            }
        }
    }
    Ok(found)
}

impl Modules {
    /// Of two modules with one name, that of the earlier prefix counts. `stores` are the folders that hold the prefixes.
    pub fn in_prefixes(prefixes: &[PathBuf], stores: Vec<String>) -> Result<Self> {
        let mut paths = BTreeMap::new();
        for prefix in prefixes.iter().rev() {
            paths.extend(files_in(prefix)?);
        }
        Ok(Self { paths, stores })
    }

    /// Returns `None` for a module that no prefix has.
    pub fn read(&self, module: &str) -> Result<Option<PcFile>> {
        let Some(path) = self.paths.get(module) else {
            return Ok(None);
        };
        let text = String::from_utf8_lossy(&fs_err::read(path)?).into_owned();
        let folder = slashed(path.parent().unwrap_or(path));
        Ok(Some(parse(
            &text.replace("${pcfiledir}", &folder),
            &self.stores,
        )))
    }

    /// Reads these modules and all that they require. Each comes ahead of those that it requires, as a linker wants.
    pub fn with_requirements<'m>(
        &self,
        modules: impl IntoIterator<Item = &'m String>,
    ) -> Result<Vec<PcFile>> {
        let (mut seen, mut found) = (BTreeSet::new(), Vec::new());
        for module in modules {
            self.visit(module, &mut seen, &mut found)?;
        }
        found.reverse();
        Ok(found)
    }

    fn visit(
        &self,
        module: &str,
        seen: &mut BTreeSet<String>,
        found: &mut Vec<PcFile>,
    ) -> Result<()> {
        if seen.insert(module.to_owned())
            && let Some(file) = self.read(module)?
        {
            for required in file.requires.iter().rev() {
                self.visit(required, seen, found)?;
            }
            found.push(file);
        }
        Ok(())
    }
}

fn parse(text: &str, stores: &[String]) -> PcFile {
    let stand_ins = || stores.iter().zip(FIRST_PRIVATE_LETTER..);
    let mut text = text.replace("\\\n", "");
    for (store, letter) in stand_ins() {
        text = text
            .replace(&escaped(store), store)
            .replace(store, &letter.to_string());
    }
    let words = |value: &str| {
        let restored = |word: String| {
            stand_ins().fold(word, |word, (store, letter)| word.replace(letter, store))
        };
        Vec::from_iter(
            shlex::split(value)
                .unwrap_or_default()
                .into_iter()
                .map(restored),
        )
    };

    let (mut file, mut variables) = (PcFile::default(), BTreeMap::new());
    for line in text.lines().filter_map(|line| line.split('#').next()) {
        let Some(at) = line.find([':', '=']) else {
            continue;
        };
        let (key, value) = (
            line[..at].trim(),
            expanded(line[at + 1..].trim(), &variables),
        );
        match &*key.to_lowercase() {
            _ if line[at..].starts_with('=') => drop(variables.insert(key, value)),
            "requires" | "requires.private" => file.requires.extend(module_names(&value)),
            "cflags" | "cflags.private" => file.cflags.extend(words(&value)),
            "libs" | "libs.private" => file.libs.extend(words(&value)),
            _ => {}
        }
    }
    file
}

/// A variable that is not defined yet is empty.
fn expanded(value: &str, variables: &BTreeMap<&str, String>) -> String {
    let mut parts = value.split("${");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (name, rest) = part.split_once('}').unwrap_or((part, ""));
        text.extend([variables.get(name).map_or("", String::as_str), rest]);
    }
    text
}

/// Takes the names from a list such as `a >= 1.2, b c`.
fn module_names(list: &str) -> Vec<String> {
    let is_comparison = |c: char| "<>=!".contains(c);
    let (mut names, mut is_version) = (Vec::new(), false);
    for word in list.split([',', ' ', '\t']).filter(|word| !word.is_empty()) {
        let name = word.split(is_comparison).next().unwrap_or_default();
        if !is_version && !name.is_empty() {
            names.push(name.to_owned());
        }
        is_version = word.ends_with(is_comparison);
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_store_with_a_space_stays_in_one_word() {
        let text = "# A comment.\nprefix=/my store/a\nlibdir = ${prefix}/lib\nextra=-lm -ldl\n\
            Requires: b >= 1.2, c\nRequires.private: d<2 e\n\
            Cflags: -I${prefix}/include -DA=\\\"x\\\" ${unknown}\nLibs: -L${libdir} -la \\\n -L/my\\ store/b/lib\nLibs.private: ${extra}\n";
        let list = |text: &str| Vec::from_iter(text.split('|').map(str::to_owned));
        assert_eq!(
            parse(text, &["/my store".into()]),
            PcFile {
                requires: list("b|c|d|e"),
                cflags: list("-I/my store/a/include|-DA=\"x\""),
                libs: list("-L/my store/a/lib|-la|-L/my store/b/lib|-lm|-ldl"),
            }
        );
    }
}
