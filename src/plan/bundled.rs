//! Tells a project's own libraries from the catalog's packages, and refuses one that cannot stand beside the copy which
//! such a package was compiled against.

use std::sync::LazyLock;

use serde::Deserialize;

use super::kit_plan::Plan;
use crate::error::{Error, Result};
use crate::manifest::is_built_in;
use crate::model::origin::{SOURCES, name_in_file};
use crate::model::{Address, Artifact, Library, Name, Recipe, RelPath, Role, Stage};

/// Holds one entry of `data/bundled-libraries.toml`, which describes the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BundledLibrary {
    title: String,
    #[serde(default)]
    names: Vec<Name>,
    pub files: Vec<RelPath>,
    role: Option<Role>,
    #[serde(rename = "use")]
    usage: String,
    other: Option<String>,
}

#[derive(Deserialize)]
struct Table {
    library: Vec<BundledLibrary>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    toml::from_str(include_str!("../../data/bundled-libraries.toml"))
        .expect("data/bundled-libraries.toml is valid")
});

/// Tells whether the project describes this package itself, in one line or in a manifest, and it is no part of the
/// toolchain.
pub fn is_projects_library(recipe: &Recipe) -> bool {
    let has_role = Role::all().any(|role| recipe.claims(role));
    recipe.library.is_some() || !(has_role || is_built_in(&recipe.name))
}

/// Says why a library is needless, if one of these packages of the catalog brings its own copy along. A plan would refuse
/// the pair.
pub fn bundled_copy(name: &Name, library: &Library, carriers: &[Recipe]) -> Option<Error> {
    let is_copy = |bundled: &&BundledLibrary| {
        let by_address = library
            .origin
            .address
            .name()
            .filter(|_| library.dir.is_empty());
        bundled.names.contains(name) || by_address.is_some_and(|own| bundled.names.contains(&own))
    };
    let bundled = TABLE.library.iter().find(is_copy)?;
    let brings_it = |recipe: &&Recipe| !is_projects_library(recipe) && bundled.is_part_of(recipe);
    let (carrier, title) = (&carriers.iter().find(brings_it)?.name, &bundled.title);
    Some(
        Error::new(format!(
            "`{carrier}` brings its own {title} along, and works only with that"
        ))
        .hint(format!("`{}` finds that copy", bundled.usage)),
    )
}

impl Plan {
    /// Refuses the libraries that can be told by their names, before anything is built.
    pub(super) fn check_bundled_names(&self) -> Result<()> {
        self.check_bundled(|recipe, library| library.is_named_by(recipe))
    }

    /// Fails if one of the project's libraries `is_copy` of a library that another package brings along.
    pub fn check_bundled(&self, is_copy: impl Fn(&Recipe, &BundledLibrary) -> bool) -> Result<()> {
        for pinned in self.recipes.iter().filter(|own| is_projects_library(own)) {
            for library in &TABLE.library {
                if let Some(carrier) = self.carrier_of(library, &pinned.name)
                    && is_copy(pinned, library)
                {
                    return Err(self.refusal(&pinned.name, carrier, library));
                }
            }
        }
        Ok(())
    }

    /// Returns the first package that brings this library along. One that needs `pinned` was made for that copy, and
    /// does not count.
    fn carrier_of(&self, library: &BundledLibrary, pinned: &Name) -> Option<&Name> {
        let by_role = library.role.and_then(|role| self.roles.holder(role));
        let by_content = self
            .recipes
            .iter()
            .filter(|recipe| !is_projects_library(recipe) && library.is_part_of(recipe))
            .map(|recipe| &recipe.name);
        let mut carriers = by_role.into_iter().chain(by_content);
        carriers.find(|name| self.is_active(name) && !self.seen_by(name).contains(pinned))
    }

    fn refusal(&self, pinned: &Name, carrier: &Name, library: &BundledLibrary) -> Error {
        let (title, flag) = (&library.title, self.kit_flag());
        let error = Error::new(format!("`{pinned}` cannot be in one kit with `{carrier}`"))
            .cause(format!(
                "`{pinned}` is a copy of {title}, and `{carrier}` works only with the {title} that it brings along"
            ))
            .about(pinned)
            .hint(format!(
                "take `{pinned}` out, as with `kitpin remove {pinned}{flag}`; `{}` then finds the copy in `{carrier}`",
                library.usage
            ))
            .hint("to keep both, give one of them a named kit");
        match &library.other {
            Some(other) => error.hint(other),
            None => error,
        }
    }
}

impl BundledLibrary {
    /// Tells whether the package has this library's name, or is built from the top of an archive that has.
    fn is_named_by(&self, recipe: &Recipe) -> bool {
        let top = RelPath::known(SOURCES);
        let is_whole = recipe.library.is_some() && recipe.build.iter().all(|step| step.dir == top);
        self.names.contains(&recipe.name)
            || is_whole && recipe.artifact.iter().any(|own| self.is_archive(own))
    }

    /// A `tool` artifact serves only the package's programs, so no project links what it holds. Nor does one link
    /// anything of a package that is only run, such as the OpenSSL of CMake.
    fn is_part_of(&self, recipe: &Recipe) -> bool {
        if recipe.layout.tool_only {
            return false;
        }
        let mut linked = recipe
            .artifact
            .iter()
            .filter(|own| own.stage != Stage::Tool);
        let mut steps = recipe.build.iter();
        linked.any(|artifact| self.is_archive(artifact))
            || steps.any(|step| self.names.contains(&step.name))
    }

    fn is_archive(&self, artifact: &Artifact) -> bool {
        let repository = artifact
            .git
            .as_ref()
            .and_then(|git| Address::git(&git.repository, None).ok());
        let addresses = artifact
            .url
            .iter()
            .cloned()
            .map(Address::Url)
            .chain(repository);
        let by_address = addresses.filter_map(|address| address.name());
        let mut names = by_address.chain(name_in_file(&artifact.file_name()));
        names.any(|name| self.names.contains(&name))
    }
}
