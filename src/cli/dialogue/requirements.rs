//! Asks whether to take over a cget or rbuild list.

use super::state::Dialogue;
use crate::authoring::import::list_in;
use crate::cli::output::{say, wrap};
use crate::cli::{import, prompt};
use crate::error::{Result, join};
use crate::report::Report;

impl Dialogue<'_> {
    /// Asks only if the list has a library that the project lacks, because Python's lists have the same name. Nothing is
    /// downloaded before the answer.
    pub fn ask_requirements(&mut self) -> Result<()> {
        let name = list_in(&self.project.dir);
        let file = self.project.dir.join(name);
        let (imported, requests) =
            match import::import_after(&self.edit, self.session, self.project, &file, None) {
                Ok(outcome) => outcome,
                Err(error) => {
                    if file.exists() {
                        self.session.console.warn(&error.on_one_line());
                    }
                    return Ok(());
                }
            };
        let mut offered = imported.added;
        let has_library = offered.iter().any(|name| requests[name].library.is_some());
        // A package of recipes is not added itself, and the lines that use it cannot be read yet.
        let mut of_recipes = Vec::from_iter(imported.unread.into_iter().map(|own| own.name));
        of_recipes.retain(|name| name.ends_with("-recipes"));
        let has_no_libraries_yet = requests.values().all(|own| own.library.is_none());
        if !has_library && (of_recipes.is_empty() || !has_no_libraries_yet) {
            return Ok(());
        }
        offered.extend(of_recipes);
        say(wrap(&format!("{name} has "), &join(&offered)));
        let items = [
            "import them, to be built with the kit".into(),
            "leave them out".into(),
        ];
        if prompt::select(name, &items, 0)? == 0 {
            import::add_to(&mut self.edit, self.session, self.project, &file)?;
        }
        Ok(())
    }
}
