//! Finishes and checks a staging folder, which is the last step before a prefix is published.

use std::collections::BTreeSet;

use crate::error::{Error, Result, join, join_first};
use crate::host::files;
use crate::model::Recipe;
use crate::report::Report;
use crate::store::Staging;
use crate::unpack::{Finished, Tree};

pub fn cannot_install(recipe: &Recipe) -> String {
    format!("cannot install `{}` {}", recipe.name, recipe.version)
}

/// Applies the recipe's file operations, and checks that the result has what the manifest promises.
pub fn finish_tree(
    recipe: &Recipe,
    staging: &Staging,
    tree: Tree,
    report: &dyn Report,
) -> Result<Finished> {
    let remedy = match recipe.library {
        Some(_) => {
            "keep the library from installing that entry, with one of its `options` or `patches`"
        }
        None => "a manifest's `exclude` can leave an entry out",
    };
    let finished = tree
        .finish(&recipe.layout)
        .map_err(|error| error.or_hint(remedy))?;
    warn_of_omitted_links(recipe, &finished, report);
    let promised = recipe.layout.promised();
    let absent: BTreeSet<_> = promised
        .filter(|path| !path.under(staging.path()).exists())
        .collect();
    let problem = if !absent.is_empty() {
        let paths = join(absent.iter().map(|path| format!("`{path}`")));
        format!("its archives lack what the manifest promises: {paths}")
    } else if finished.entries.is_empty() {
        "no file of its archives is left after `strip`, `include` and `exclude`".into()
    } else {
        return Ok(finished);
    };
    let top = files::children(staging.path())?;
    let names = top.iter().take(12).map(|path| files::name_of(path));
    let names = join(names.map(|name| format!("`{name}`")));
    let found = if top.is_empty() { "nothing" } else { &names };
    Err(Error::new(problem)
        .cause(format!("the package's top folder holds {found}"))
        .hint("the manifest is wrong about the layout; correct its `strip`, `move` or paths in a copy, and pass that with `--manifests`"))
}

pub fn warn_of_omitted_links(recipe: &Recipe, finished: &Finished, report: &dyn Report) {
    const MOST_NAMED: usize = 10;
    let mut links = Vec::new();
    for (path, target) in &finished.omitted_links {
        links.push(format!("`{path}` -> `{}`", target.escape_debug()));
    }
    if !links.is_empty() {
        report.warn(&format!(
            "the archives of {recipe} have links that lead outside the package's folder, which are left out: {}",
            join_first(&links, MOST_NAMED)
        ));
    }
}
