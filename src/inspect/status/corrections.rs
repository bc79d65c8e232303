//! The locked recipes of a kit that have been corrected since, as `install` and `status` name them.

use serde::Serialize;

use crate::install::Installer;
use crate::model::{Name, Version};
use crate::plan::Plan;
use crate::project::Project;

/// One package whose locked recipe lacks corrections. Every field is promised.
#[derive(Serialize)]
pub struct Correction {
    pub package: Name,
    pub version: Version,
    /// What is wrong with the locked recipe, in its manifest's words.
    pub faults: Vec<String>,
    /// The command that locks and installs the corrected recipe, from the project's folder.
    pub fix: String,
}

/// A lock works without its manifests, so one that cannot be read is no error here.
pub fn corrections(installer: &Installer, project: &Project, plan: &Plan) -> Vec<Correction> {
    let catalog = installer.catalog(Some(project));
    let mut corrections = Vec::new();
    for recipe in &plan.recipes {
        match catalog.faults_of(recipe, plan.host, plan.target()) {
            Ok(faults) if faults.is_empty() => {}
            Ok(faults) => corrections.push(Correction {
                package: recipe.name.clone(),
                version: recipe.version.clone(),
                faults,
                fix: format!("kitpin update {}{}", recipe.name, plan.kit_flag()),
            }),
            Err(error) => installer.report.detail(&format!(
                "cannot tell whether the manifest of {recipe} has been corrected: {}",
                error.on_one_line()
            )),
        }
    }
    corrections
}
