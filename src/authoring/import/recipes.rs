//! Finds cget's recipes. A recipe is a folder, `NAME` or `NAME/VERSION`, whose `package.txt` has the line that it stands
//! for. A package brings recipes along by installing them into `etc/cget/recipes`.

use std::path::{Path, PathBuf};

use super::place::Place;
use crate::error::Result;
use crate::host::files;
use crate::model::RelPath;
use crate::toml_file::read_text;

pub const PACKAGE_FILE: &str = "package.txt";
const INSTALLED_FOLDER: &str = "etc/cget/recipes";

#[derive(Default)]
pub struct Recipes {
    /// A later folder wins, as its files would replace the others in cget's prefix.
    folders: Vec<RecipeFolder>,
    /// This names a package of recipes whose sources could not be read.
    pub unread: Option<String>,
}

struct RecipeFolder {
    place: Place,
    /// This is the top of the package or prefix that has the recipes.
    top: PathBuf,
    recipes: PathBuf,
}

impl Recipes {
    /// Takes the recipes that the package or prefix at `top` has, and tells whether there were any.
    pub fn add_package(&mut self, top: &Path, place: &Place) -> bool {
        let mut candidates = vec![top.join("recipes"), top.join(INSTALLED_FOLDER)];
        candidates.retain(|folder| has_recipes(folder));
        let lists = lists_of(top);
        if candidates.is_empty() && lists.contains(INSTALLED_FOLDER) {
            candidates = files::children(top).unwrap_or_default();
            candidates.retain(|own| lists.contains(&files::name_of(own)) && has_recipes(own));
        }
        for recipes in &candidates {
            self.add(top, recipes, place);
        }
        !candidates.is_empty()
    }

    /// Does the same, but also takes a folder that holds the recipes directly.
    pub fn add_folder(&mut self, top: &Path, place: &Place) -> bool {
        if self.add_package(top, place) {
            return true;
        }
        let is_folder_of_recipes = has_recipes(top);
        if is_folder_of_recipes {
            self.add(top, top, place);
        }
        is_folder_of_recipes
    }

    fn add(&mut self, top: &Path, recipes: &Path, place: &Place) {
        self.folders.push(RecipeFolder {
            place: place.clone(),
            top: top.to_owned(),
            recipes: recipes.to_owned(),
        });
    }

    /// Returns the folder of the recipe `NAME` or `NAME@VERSION`.
    pub fn find(&self, name: &str, version: Option<&str>) -> Option<(PathBuf, Place)> {
        let path = RelPath::posix(&format!("{name}/{}", version.unwrap_or_default())).ok()?;
        self.folders.iter().rev().find_map(|own| {
            let folder = path.under(&own.recipes);
            let is_recipe = folder.join(PACKAGE_FILE).is_file();
            is_recipe.then(|| (folder, own.place.clone()))
        })
    }

    /// Lists the ways to write the recipes of this name: `NAME`, and `NAME@VERSION` for each version.
    pub fn spellings(&self, name: &str) -> Vec<String> {
        let mut spellings = Vec::from_iter(self.find(name, None).map(|_| name.to_owned()));
        for own in &self.folders {
            for path in files::children(&own.recipes.join(name)).unwrap_or_default() {
                if path.join(PACKAGE_FILE).is_file() {
                    spellings.push(format!("{name}@{}", files::name_of(&path)));
                }
            }
        }
        spellings.sort();
        spellings.dedup();
        spellings
    }

    /// Returns the text of a CMake package that comes with the recipes, such as `cget-recipe-utils`.
    pub fn cmake_package(&self, name: &str) -> Result<Option<String>> {
        let names = [
            format!("{name}-config.cmake"),
            format!("{name}config.cmake"),
        ];
        for own in self.folders.iter().rev() {
            let folders = ["cmake", "share/cmake"].map(|folder| own.top.join(folder));
            let mut items = folders.iter().flat_map(|folder| files::walk(folder));
            let is_meant = |item: &walkdir::DirEntry| {
                names.contains(&files::name_of(item.path()).to_lowercase())
            };
            // A prefix of cget also has the packages of libraries, which the kit builds anew.
            let is_prefix = own.top.join("cget/cget.cmake").exists();
            if (!is_prefix || name.contains("recipe"))
                && let Some(item) = items.find(is_meant)
            {
                return read_text(item.path());
            }
        }
        Ok(None)
    }
}

/// Tells whether a package that has recipes also builds something.
pub fn is_also_a_library(top: &Path) -> bool {
    let lists = lists_of(top).to_lowercase();
    let signs = ["add_library", "add_executable", "add_subdirectory"];
    signs.iter().any(|sign| lists.contains(sign))
}

fn lists_of(top: &Path) -> String {
    let text = read_text(&top.join("CMakeLists.txt"));
    text.ok().flatten().unwrap_or_default()
}

/// The deepest recipe is `OWNER/NAME/VERSION/package.txt`.
fn has_recipes(folder: &Path) -> bool {
    let items = walkdir::WalkDir::new(folder).min_depth(2).max_depth(4);
    let mut items = items.into_iter().flatten();
    items.any(|item| item.file_name() == PACKAGE_FILE)
}
