//! Asks which packages the kit gets.

use super::state::Dialogue;
use crate::cli::output::{say, wrap};
use crate::cli::prompt;
use crate::error::{Result, join};
use crate::install::Spec;
use crate::kit::integration::cmake_lists::CmakeLists;
use crate::manifest::{Conditions, is_built_in};
use crate::model::{Name, Platform, Recipe, Role};

impl Dialogue<'_> {
    pub fn ask_packages(&mut self, target: Platform, lists: &CmakeLists) -> Result<()> {
        let host = self.session.host;
        let is_cross = target != host && !host.is_windows();
        let offered = self.offered_packages(target, is_cross)?;
        let (mut items, mut defaults) = (Vec::new(), Vec::new());
        for name in &offered {
            let releases = self.catalog.releases(name)?;
            let description = releases.first().map_or("", |newest| &newest.description);
            items.push(format!("{name:9} {description:.62}"));
            defaults.push(if self.before.packages.is_empty() {
                lists.suggests(name, host)
            } else {
                self.before.packages.contains_key(name)
            });
        }
        let mut picked = prompt::select_many("Packages", &items, &defaults)?;
        while picked.is_empty() && !is_cross {
            picked = prompt::select_many("Choose at least one package", &items, &defaults)?;
        }
        let mut chosen: Vec<Name> = picked
            .into_iter()
            .map(|index| offered[index].clone())
            .collect();
        // A cross build cannot do without a compiler for Windows.
        if is_cross
            && !chosen
                .iter()
                .any(|name| self.can_have(name, Role::WindowsCompiler))
        {
            chosen.push(Role::WindowsCompiler.usual_package().clone());
        }
        say(wrap("Packages: ", &join(&chosen)));

        for name in self.before.packages.keys() {
            let is_asked_elsewhere = name == Role::Sysroot.usual_package()
                || name == Role::MsvcLibraries.usual_package() && target.is_windows();
            if !chosen.contains(name) && !is_asked_elsewhere {
                self.edit.remove.push(name.clone());
            }
        }
        self.edit.add = chosen
            .into_iter()
            .map(|name| Spec {
                name,
                version: None,
            })
            .collect();
        Ok(())
    }

    /// Lists the packages that can serve this target, less the ones that follow from other answers.
    fn offered_packages(&self, target: Platform, is_cross: bool) -> Result<Vec<Name>> {
        let mut names = self.catalog.names()?;
        names.extend(self.before.packages.keys().cloned());
        names.remove(Role::MsvcLibraries.usual_package());
        names.remove(Role::Sysroot.usual_package());
        if is_cross || !target.is_windows() {
            names.remove(Role::WindowsCompiler.usual_package());
        }
        let conditions = Conditions::plain(self.session.host, target);
        let mut offered = Vec::new();
        for name in names {
            let releases = self.catalog.releases(&name)?;
            let mut recipes = releases
                .iter()
                .filter_map(|own| own.recipe(&conditions).ok());
            let is_offered = match recipes.next() {
                Some(recipe) => !is_side_tool(&recipe) || self.before.packages.contains_key(&name),
                // Without manifests it can still come from the lock.
                None => releases.is_empty(),
            };
            if is_offered {
                offered.push(name);
            }
        }
        Ok(offered)
    }
}

/// The dialogue sets up a CMake project, so it leaves out the catalog's tools that have no part in one, such as Meson.
fn is_side_tool(recipe: &Recipe) -> bool {
    let roles = [Role::Cmake, Role::Ninja, Role::WindowsCompiler];
    is_built_in(&recipe.name)
        && recipe.layout.tool_only
        && !roles.into_iter().any(|role| recipe.claims(role))
}
