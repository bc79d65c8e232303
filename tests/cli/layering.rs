//! The shape of the code, as `docs/architecture.md` describes it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use crate::support::CHECKOUT;

/// Each file of `src/` by its module path, less its comments and its tests.
fn sources() -> BTreeMap<String, String> {
    let top = format!("{CHECKOUT}/src/");
    let mut sources = BTreeMap::new();
    for item in walkdir::WalkDir::new(&top).into_iter().flatten() {
        let path = item.path().to_str().unwrap();
        let Some(module) = path[top.len()..]
            .strip_suffix(".rs")
            .filter(|module| !module.contains("/tests/"))
        else {
            continue;
        };
        let text = fs::read_to_string(path).unwrap();
        let code = text
            .lines()
            .take_while(|line| *line != "#[cfg(test)]")
            .filter(|line| !line.trim().starts_with("//"));
        sources.insert(
            module.trim_end_matches("/mod").to_owned(),
            code.collect::<Vec<_>>().join("\n"),
        );
    }
    sources
}

/// The names that directly follow `prefix`, alone or in braces.
fn named_after(code: &str, prefix: &str) -> BTreeSet<String> {
    let first_word = |text: &str| {
        text.trim_start()
            .chars()
            .take_while(|c| c.is_alphanumeric() || *c == '_')
            .collect()
    };
    let mut names = BTreeSet::new();
    for rest in code.split(prefix).skip(1) {
        match rest.strip_prefix('{') {
            Some(list) => names.extend(list.split('}').next().unwrap().split(',').map(first_word)),
            None => names.extend([first_word(rest)]),
        }
    }
    names
}

#[test]
fn imports_point_down_the_documented_list() {
    let page = fs::read_to_string(format!("{CHECKOUT}/docs/architecture.md")).unwrap();
    let rows = page
        .split("| in `src/` |")
        .nth(1)
        .unwrap()
        .lines()
        .skip(2)
        .take_while(|line| line.starts_with('|'));
    let mut layers = Vec::new();
    for row in rows {
        let names = row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2);
        layers.extend(names.map(|name| name.trim_end_matches('/')));
    }
    let layer = |name: &str| {
        layers
            .iter()
            .position(|other| *other == name)
            .unwrap_or_else(|| panic!("`{name}` is not documented"))
    };
    let mut imports = 0;
    for (module, code) in sources()
        .iter()
        .filter(|(module, _)| !["lib", "main"].contains(&module.as_str()))
    {
        let own = layer(module.split('/').next().unwrap());
        for imported in named_after(code, "crate::") {
            assert!(layer(&imported) >= own, "`{module}` imports `{imported}`");
            imports += 1;
        }
    }
    assert!(imports > 300);
}

#[test]
fn the_files_of_a_folder_form_no_circle() {
    let sources = sources();
    let mut imports: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    for (module, code) in &sources {
        let Some((folder, _)) = module.rsplit_once('/') else {
            continue;
        };
        let siblings = named_after(code, "super::")
            .into_iter()
            .map(|name| format!("{folder}/{name}"));
        imports.insert(
            module,
            siblings
                .filter(|sibling| sources.contains_key(sibling))
                .collect(),
        );
    }
    assert!(imports.values().flatten().count() > 100);
    // Files that import nothing are taken away until none is left, which a circle prevents.
    while let Some((leaf, _)) = imports.iter().find(|(_, imported)| imported.is_empty()) {
        let leaf = *leaf;
        imports.remove(leaf);
        for imported in imports.values_mut() {
            imported.remove(leaf);
        }
    }
    assert!(imports.is_empty(), "{imports:#?}");
}

#[test]
fn only_the_integrations_spell_a_packages_name() {
    let mut packages: Vec<String> = fs::read_dir(format!("{CHECKOUT}/manifests"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    assert!(packages.len() >= 7);
    // These are also the names of roles and of `doctor`'s topics.
    packages.retain(|name| name != "cmake" && name != "ninja");
    for (module, code) in sources() {
        if !module.starts_with("kit/integration") {
            for name in &packages {
                assert!(
                    !code.contains(&format!("\"{name}\"")),
                    "`{module}` spells `{name}`"
                );
            }
        }
    }
}
