//! Reads the patches and CMake files that a project's libraries name. The lock holds their text too.

use std::collections::BTreeMap;

use super::{FILE, Project};
use crate::error::{Error, Result};
use crate::model::{Name, Patch};
use crate::plan::KitRequest;
use crate::toml_file::read_text;

/// Says what happens if a library names a file that the project's folder does not have.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum AbsentFiles {
    /// A command that may write the lock refuses, so that a file that was never committed is noticed.
    Refuse,
    /// A command that only follows the lock takes its text, so that `kitpin.toml` and the lock are enough.
    TakeFromLock,
}

impl Project {
    /// Returns every kit's request, with the text of the files that their libraries name.
    pub fn kit_requests_with_files(
        &self,
        absent: AbsentFiles,
    ) -> Result<BTreeMap<Name, KitRequest>> {
        let mut kits = self.kit_requests();
        for (name, kit) in &mut kits {
            self.check_left_out(name, kit)?;
            let requests = kit.packages.values();
            for library in requests.filter_map(|request| request.library.as_ref()) {
                for file in library.patches.iter() {
                    let text = match self.read_named_file(file)? {
                        Some(text) => Patch::locked_text(&text),
                        None => self.text_of_absent(file, "patch", name, absent)?,
                    };
                    kit.files.insert(file.clone(), text);
                }
                if let Some(file) = &library.cmakelists {
                    let text = match self.read_named_file(file)? {
                        Some(text) => text.replace("\r\n", "\n"),
                        None => self.text_of_absent(file, "CMake file", name, absent)?,
                    };
                    kit.files.insert(file.clone(), text);
                }
            }
        }
        Ok(kits)
    }

    /// Adds a file that a library names, in memory. Its path counts from the project's folder.
    pub fn add_file(&mut self, path: &str, text: &str) {
        self.new_files.insert(path.to_owned(), text.to_owned());
    }

    fn read_named_file(&self, file: &str) -> Result<Option<String>> {
        match self.new_files.get(file) {
            Some(text) => Ok(Some(text.clone())),
            None => read_text(&self.dir.join(file.replace('\\', "/"))),
        }
    }

    fn text_of_absent(
        &self,
        file: &str,
        kind: &str,
        kit: &Name,
        absent: AbsentFiles,
    ) -> Result<String> {
        let error = Error::new(format!("there is no {kind} `{file}`"))
            .about(file)
            .in_kit(kit)
            .hint(format!("its path is relative to the folder of `{FILE}`"));
        match (self.text_in_lock(file), absent) {
            (Some(text), AbsentFiles::TakeFromLock) => Ok(text.clone()),
            (Some(_), AbsentFiles::Refuse) => Err(self.locate(
                error.hint("the lock has its text, so `kitpin install --locked` works without it"),
            )),
            (None, _) => Err(self.locate(error)),
        }
    }

    fn text_in_lock(&self, file: &str) -> Option<&String> {
        let recipes = self.lock.as_ref()?.recipes.values();
        let mut texts = recipes
            .flat_map(|recipe| &recipe.library)
            .flat_map(|library| {
                let patches = library.patch.iter().map(|own| (&own.file, &own.text));
                patches.chain(library.cmakelists.iter().map(|own| (&own.file, &own.text)))
            });
        texts.find_map(|(name, text)| (name == file).then_some(text))
    }
}
