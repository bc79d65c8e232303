//! One kit on one host.

use std::collections::BTreeMap;

use super::request::DEFAULT_KIT;
use crate::model::{Driver, Name, Platform, Recipe, Request, Settings, package};

#[derive(Clone, Debug)]
pub struct Plan {
    pub kit: Name,
    pub host: Platform,
    pub settings: Settings,
    pub packages: BTreeMap<Name, Request>,
    /// The packages' recipes, and those of the tools that a source build needs.
    pub recipes: Vec<Recipe>,
}

impl Plan {
    pub fn target(&self) -> Platform {
        self.settings.target_on(self.host)
    }

    pub fn driver(&self) -> Driver {
        if self.target().is_windows() {
            self.settings.driver.unwrap_or_default()
        } else {
            Driver::Gnu
        }
    }

    pub fn recipe(&self, name: &str) -> Option<&Recipe> {
        self.recipes.iter().find(|recipe| recipe.name == *name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.packages.contains_key(name) || name == package::GLIBC && self.settings.glibc.is_some()
    }

    pub fn external_rocm(&self) -> Option<&Request> {
        self.packages
            .get(package::ROCM)
            .filter(|request| request.external)
    }

    /// ` --kit NAME`, for the commands in hints.
    pub fn kit_flag(&self) -> String {
        if self.kit == *DEFAULT_KIT {
            String::new()
        } else {
            format!(" --kit {}", self.kit)
        }
    }
}
