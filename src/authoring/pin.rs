//! Fills a manifest's digests and sizes in, keeping its comments.

use serde::Serialize;
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike, value};

use crate::error::{Context, Error, Result, join};
use crate::fetch::Fetcher;
use crate::install::Installer;
use crate::manifest::{AptRepository, Catalog, Manifest, Origin, Template};
use crate::model::{Artifact, Digest, GpuSupport, Layout, Name, Rule, Version, is_default};
use crate::toml_file::TomlFile;
use crate::upstream::apt::{Selection, Unlisted, read_index};

/// What stands in for a missing digest, so that the usual parser can judge the rest. People write it too.
const NO_DIGEST: Digest = Digest([0; 32]);

/// What to do about one artifact's digest.
#[derive(Clone, Copy, Eq, PartialEq)]
enum Stated {
    Keep,
    Replace,
}

/// The new file, and a line for each thing that it changes. With `all`, present digests are replaced too.
pub fn pin(file: &TomlFile, installer: &Installer, all: bool) -> Result<(TomlFile, Vec<String>)> {
    // A mirror serves what has a digest already. The author has named the other addresses, so those are asked.
    let mut config = installer.config.clone();
    config.mirror = None;
    let direct = installer.fetcher_with(&config, installer.offline)?;
    let mirrored = installer.fetcher()?;
    file.parse::<toml::Table>(crate::manifest::SCHEMA)?;
    if Template::parse(file, Origin::Folder)?.is_some() {
        let line = "a template gets its digests when a release is locked".to_owned();
        return Ok((file.clone(), vec![line]));
    }
    let mut document = file.editable()?;
    for table in artifact_tables(&mut document) {
        let text = table.get("sha256").and_then(Item::as_str);
        if text.and_then(|text| text.parse::<Digest>().ok()).is_none() {
            set(table, "sha256", value(NO_DIGEST.to_string()));
        }
    }
    let with_text = |document: &DocumentMut| TomlFile {
        text: document.to_string(),
        ..file.clone()
    };
    let manifest = Manifest::parse(&with_text(&document), Origin::Folder)?;

    // A manifest's own artifacts come before its fragments'.
    let mut lines = Vec::new();
    for (index, table) in artifact_tables(&mut document).into_iter().enumerate() {
        let artifact = &manifest.artifact[index];
        if all || artifact.known_digest() == Some(NO_DIGEST) {
            lines.push(pin_artifact(artifact, table, Stated::Replace, &direct)?);
        } else if artifact.size.is_none() {
            lines.push(pin_artifact(artifact, table, Stated::Keep, &mirrored)?);
        }
    }
    if let Some(repository) = &manifest.apt {
        lines.extend(from_apt(&mut document, &manifest, repository, &direct)?);
    }
    let pinned = with_text(&document);
    Manifest::parse(&pinned, Origin::Folder)?;
    Ok((pinned, lines))
}

fn pin_artifact(
    artifact: &Artifact,
    table: &mut dyn TableLike,
    stated: Stated,
    fetcher: &Fetcher,
) -> Result<String> {
    let name = artifact.file_name();
    let bytes = fetcher.open(artifact, stated == Stated::Keep)?;
    let (digest, size) = Digest::of_stream(bytes).context(|| format!("cannot read `{name}`"))?;
    if stated == Stated::Keep && Some(digest) != artifact.known_digest() {
        return Err(Error::new(format!(
            "`{name}` does not have the digest that the manifest states"
        ))
        .cause(format!("expected {}\nfound    {digest}", artifact.sha256))
        .hint("if the new bytes are right, `--all` replaces the digest"));
    }
    set(table, "sha256", value(digest.to_string()));
    set(table, "size", value(size.cast_signed()));
    if Some(digest) != artifact.known_digest() {
        set(table, "evidence", value("hashed"));
    }
    Ok(format!("{name}  {digest}  {size}"))
}

fn artifact_tables(document: &mut DocumentMut) -> Vec<&mut dyn TableLike> {
    match document.get_mut("artifact") {
        Some(Item::ArrayOfTables(tables)) => tables
            .iter_mut()
            .map(|table| table as &mut dyn TableLike)
            .collect(),
        Some(Item::Value(toml_edit::Value::Array(items))) => items
            .iter_mut()
            .filter_map(|item| Some(item.as_inline_table_mut()? as &mut dyn TableLike))
            .collect(),
        _ => Vec::new(),
    }
}

fn set(table: &mut dyn TableLike, key: &str, mut new: Item) {
    match table.get_mut(key) {
        Some(old) => {
            if let (Some(old), Some(new)) = (old.as_value(), new.as_value_mut()) {
                *new.decor_mut() = old.decor().clone();
            }
            *old = new;
        }
        None => {
            table.insert(key, new);
        }
    }
}

/// Replaces the artifacts that come from the repository with what its index lists today.
fn from_apt(
    document: &mut DocumentMut,
    manifest: &Manifest,
    repository: &AptRepository,
    fetcher: &Fetcher,
) -> Result<Vec<String>> {
    let Ok(index) = read_index(repository, fetcher, Unlisted::ReadUnchecked)? else {
        return Err(Error::new(format!(
            "there is no `Packages` index at `{}`",
            repository.url
        ))
        .hint("check `url`, `suite` and `section` under `[apt]`"));
    };
    let components = manifest.components.keys().cloned().collect();
    let Selection {
        archives, foreign, ..
    } = Selection::of(manifest, repository, &index, &components, None).map_err(|error| {
        error.hint("under `[apt]`, `packages` names what is taken, and `skip` what is left out")
    })?;

    let base = format!("{}/", repository.url.trim_end_matches('/'));
    let mut tables = document
        .remove("artifact")
        .and_then(|item| item.into_array_of_tables().ok())
        .unwrap_or_default();
    tables.retain(|table| {
        !table
            .get("url")
            .and_then(Item::as_str)
            .is_some_and(|url| url.starts_with(&base))
    });
    let mut lines = Vec::new();
    for (package, artifact) in archives {
        tables.push(table_of(&artifact, repository));
        let (name, version, size) = (&package.name, &package.version, artifact.size);
        lines.push(format!(
            "{name} {version}  {}  {}",
            artifact.sha256,
            size.unwrap_or_default()
        ));
    }
    if let Some(like) = &repository.like {
        copy_from_release(document, &manifest.name, like)?;
    }
    document["artifact"] = Item::ArrayOfTables(tables);
    if !foreign.is_empty() {
        lines.push(format!(
            "not in the repository, so left to the host: {}",
            join(foreign)
        ));
    }
    Ok(lines)
}

/// As a person would write it.
fn table_of(artifact: &Artifact, repository: &AptRepository) -> Table {
    let mut table = Table::new();
    table["host"] = value(repository.platform().to_string());
    if !artifact.component.is_empty() {
        let names = artifact.component.iter().map(ToString::to_string);
        table["component"] = value(names.collect::<Array>());
    }
    table["url"] = value(&*artifact.url[0]);
    table["sha256"] = value(artifact.sha256.to_string());
    table["size"] = value(artifact.size.unwrap_or_default().cast_signed());
    table["evidence"] = value("record");
    table["include"] = value(repository.root.to_string());
    table["move"] = value(InlineTable::from_iter([(repository.root.to_string(), ".")]));
    table
}

/// What `like` takes from a built-in release.
#[serde_with::apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Serialize)]
struct Likeness {
    native: bool,
    license: Option<String>,
    gpu: Option<GpuSupport>,
    rule: Vec<Rule>,
    layout: Vec<Layout>,
}

/// Takes from a built-in manifest what this one does not say about compiler, layout and GPU targets.
fn copy_from_release(document: &mut DocumentMut, name: &Name, version: &Version) -> Result<()> {
    let Some(mut model) = Catalog::built_in(name, version)? else {
        return Err(Error::new(format!(
            "`like` names {name} {version}, which is not built in"
        ))
        .hint("give a whole version, as `kitpin list` shows it"));
    };
    model
        .layout
        .retain(|layout| layout.component.is_empty() && layout.without.is_empty());
    let likeness = Likeness {
        native: model.native,
        license: model.license,
        gpu: model.gpu,
        rule: model.rule,
        layout: model.layout,
    };
    let text = toml::to_string(&likeness)
        .map_err(|error| Error::new("cannot write a value as TOML").cause(error))?;
    let mut copied = TomlFile::new("like", &text).editable()?;
    copied.retain(|key, _| !document.contains_key(key));
    for (key, item) in copied.iter() {
        // Through inline form, which drops the positions that the tables had in their own file.
        let item = Item::from(item.clone().into_value().unwrap_or_else(|_| "".into()));
        document[key] = match item.into_table() {
            Ok(table) => Item::Table(table),
            Err(item) => item
                .into_array_of_tables()
                .map_or_else(|value| value, Item::ArrayOfTables),
        };
    }
    Ok(())
}
