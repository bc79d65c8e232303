//! Asks whether to take over a cget or rbuild list.

use std::path::Path;

use super::state::Dialogue;
use crate::cli::output::{say, wrap};
use crate::cli::{import, prompt};
use crate::error::{Result, join};
use crate::report::Report;

/// Returns the name of the list in this folder. An `rbuild.ini` comes first, since it says which lists count.
pub fn list_in(folder: &Path) -> &'static str {
    let mut names = ["rbuild.ini", "requirements.cget"].into_iter();
    names
        .find(|name| folder.join(name).is_file())
        .unwrap_or("requirements.txt")
}

impl Dialogue<'_> {
    /// Asks only if the list has a library that the project lacks, because Python's lists have the same name.
    pub fn ask_requirements(&mut self) -> Result<()> {
        let name = list_in(&self.project.dir);
        let (mut edit, file) = (self.edit.clone(), self.project.dir.join(name));
        let imported = match import::add_to(&mut edit, self.session, self.project, &file) {
            Ok(imported) => imported,
            Err(error) => {
                if file.exists() {
                    self.session.console.warn(&error.on_one_line());
                }
                return Ok(());
            }
        };
        if edit
            .requests
            .iter()
            .all(|(_, request)| request.library.is_none())
        {
            return Ok(());
        }
        say(wrap(&format!("{name} has "), &join(&imported.added)));
        let items = [
            "import them, to be built with the kit".into(),
            "leave them out".into(),
        ];
        if prompt::select(name, &items, 0)? == 0 {
            import::report(self.session, &file, &imported)?;
            self.edit = edit;
        }
        Ok(())
    }
}
