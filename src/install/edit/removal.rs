//! Takes packages and components out of a kit.

use std::collections::BTreeMap;

use super::editor::Editor;
use crate::error::{Context, Error, Result, join};
use crate::install::addition::Spec;
use crate::model::{Library, Name, Recipe, Request};
use crate::plan::{KitRequest, Lock, Update, unknown_kit};
use crate::project::Change;

impl Editor<'_> {
    pub(super) fn check_version(&self, Spec { name, version }: &Spec) -> Result<()> {
        let (Some(meant), Some(asked)) = (version, self.request().packages.remove(name)) else {
            return Ok(());
        };
        let plan = self.project.locked_plan(self.kit, self.host);
        let recipes = plan.map(|plan| plan.recipes).unwrap_or_default();
        let locked = recipes.iter().find(|recipe| recipe.name == *name);
        let answers = |recipe: &Recipe| {
            recipe
                .aliases
                .iter()
                .chain([&recipe.version])
                .any(|own| meant.matches(own))
        };
        if *meant == asked.version || locked.is_some_and(answers) {
            return Ok(());
        }
        let has = locked.map_or(asked.version.to_string(), |recipe| {
            recipe.version.to_string()
        });
        Err(
            Error::new(format!("the project has `{name}` {has}, not {meant}"))
                .hint(format!("leave the version out: `kitpin remove {name}`")),
        )
    }

    pub(super) fn remove_package(&mut self, name: &Name) -> Result<()> {
        let kits = self.project.kit_requests();
        let request = kits
            .get(self.kit)
            .ok_or_else(|| unknown_kit(self.kit, kits.keys()))?;
        if !request.packages.contains_key(name) {
            let error = Error::new(format!("`{name}` is not in the project"));
            let dependent = self
                .project
                .lock
                .as_ref()
                .and_then(|lock| lock.dependents(self.kit, name).pop_first());
            return Err(match dependent {
                Some(dependent) => error
                    .cause(format!("it is in the kit because `{dependent}` needs it"))
                    .hint("kitpin removes it when no other package needs it"),
                None => error.suggest(name, "project's packages", request.packages.keys()),
            });
        }
        self.check_unneeded(name, &request.packages)?;
        self.close_gap_in_order(name, &request.packages)?;
        let before = self.project.kit_requests();
        self.change(Change::RemovePackage(name.clone()))?;
        self.stop_building(name)?;

        // The kits that inherited the package may name it in lines and settings of their own.
        for (kit, KitRequest { packages, .. }) in &before {
            let has_lost_it = packages.contains_key(name)
                && !self.project.kit_request(kit).packages.contains_key(name);
            if kit != self.kit && has_lost_it {
                let mut editor = Editor {
                    project: &mut *self.project,
                    kit,
                    ..*self
                };
                editor
                    .check_unneeded(name, packages)
                    .context(|| format!("the kit `{kit}` cannot do without `{name}`"))?;
                editor.close_gap_in_order(name, packages)?;
                editor.stop_building(name)?;
            }
        }
        Ok(())
    }

    /// Unlike a package of the catalog, a library cannot stay without its line.
    fn check_unneeded(&self, name: &Name, packages: &BTreeMap<Name, Request>) -> Result<()> {
        for (other, asked) in packages {
            let needs_it = asked
                .library
                .as_ref()
                .is_some_and(|own| own.needs.0.contains_key(name));
            if needs_it && packages[name].library.is_some() && !self.edit.remove.contains(other) {
                return Err(Error::new(format!("`{other}` needs `{name}`"))
                    .hint(format!(
                        "remove both, or take `{name}` out of the `needs` of `{other}` in `kitpin.toml`"
                    ))
                    .hint("if those `needs` only record the order of an imported list, rename the key to `after`"));
            }
        }
        Ok(())
    }

    /// A library that came `after` the removed package now comes after all that it saw through that package.
    fn close_gap_in_order(
        &mut self,
        removed: &Name,
        packages: &BTreeMap<Name, Request>,
    ) -> Result<()> {
        let library = packages[removed].library.as_ref();
        let mut seen_through = library.map(Library::sees).unwrap_or_default();
        // A package that is in the kit only for the removed one leaves with it.
        seen_through.retain(|name, _| packages.contains_key(name));
        for (name, mut request) in packages.clone() {
            if let Some(follower) = &mut request.library
                && follower.after.contains(removed)
            {
                let mut after = follower.after.clone();
                after.extend(seen_through.keys().cloned());
                after.retain(|other| other != removed && !follower.needs.0.contains_key(other));
                follower.after = after.sorted();
                self.change(Change::Package(name, request))?;
            }
        }
        Ok(())
    }

    /// A dependency that has left the kit with its last dependent leaves `from-source` too.
    pub(super) fn forget_departed_needs(&mut self, lock: Lock) -> Result<Lock> {
        let kit = self.kit;
        let mut departed = self.request().settings.from_source.unwrap_or_default();
        let old = self.project.lock.as_ref().unwrap_or(&lock);
        departed.retain(|name| !old.dependents(kit, name).is_empty() && !lock.has(kit, name));
        if departed.is_empty() {
            return Ok(lock);
        }
        for name in departed.iter() {
            self.stop_building(name)?;
        }
        self.relock(Some(&lock), &Update::default())
    }

    /// Takes the package out of `from-source`.
    fn stop_building(&mut self, name: &Name) -> Result<()> {
        let settings = self.request().settings;
        if !settings.wants_source(name) {
            return Ok(());
        }
        let mut from_source = settings.from_source.unwrap_or_default();
        from_source.retain(|other| other != name);
        if from_source.is_empty() {
            self.change(Change::RemoveSetting("from-source"))
        } else {
            self.change(Change::setting("from-source", &from_source)?)
        }
    }

    /// Only the `meant` packages lose the component, if any are named.
    pub(super) fn remove_component(&mut self, component: &Name, meant: &[Spec]) -> Result<()> {
        let mut packages = self.request().packages;
        let meant = Vec::from_iter(meant.iter().map(|spec| &spec.name));
        let mut asker = "the kit".to_owned();
        if !meant.is_empty() {
            packages.retain(|name, _| meant.contains(&name));
            asker = format!("`{}`", join(&meant));
        }
        let Some((name, request)) = packages
            .iter()
            .find(|(_, request)| request.components.contains(component))
        else {
            let known = packages
                .values()
                .flat_map(|request| request.components.iter());
            let error = Error::new(format!(
                "{asker} does not ask for a component `{component}`"
            ));
            return Err(error.suggest(component, "components that it asks for", known));
        };
        let mut request = request.clone();
        request.components.retain(|other| other != component);
        self.change(Change::Package(name.clone(), request))
    }
}
