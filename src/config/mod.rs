//! The user's `config.toml`, over the site's.

mod address;
mod rewrite;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use address::{Address, Location, Secret};
use rewrite::Rewrites;
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::host;
use crate::model::List;
use crate::toml_file::TomlFile;

const SCHEMA: u32 = 1;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    #[serde(rename = "schema")]
    _schema: u32,
    #[serde(deserialize_with = "storage")]
    pub mirror: Option<Location>,
    #[serde(deserialize_with = "storage")]
    pub build_cache: Option<Location>,
    pub shared_stores: List<PathBuf>,
    pub ca_files: List<PathBuf>,
    pub registries: Registries,
    pub rewrite: Rewrites,
    /// Bearer tokens, by `host` or `host:port`.
    pub tokens: BTreeMap<String, Secret>,
    /// The relative path of a git repository counts from this folder. The command sets it, and no file can.
    #[serde(skip)]
    pub project_folder: PathBuf,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Registries {
    pub conda: Option<Location>,
    pub debian: Option<Location>,
    pub nuget: Option<Location>,
}

impl Config {
    pub fn path(home: &Path) -> PathBuf {
        home.join("config.toml")
    }

    pub fn load(home: &Path) -> Result<Self> {
        let (user, site) = (
            Self::read(&Self::path(home))?,
            Self::read(&host::typed_path(&host::site_config())?)?,
        );
        Ok(Self {
            _schema: SCHEMA,
            mirror: user.mirror.or(site.mirror),
            build_cache: user.build_cache.or(site.build_cache),
            shared_stores: user
                .shared_stores
                .0
                .into_iter()
                .chain(site.shared_stores.0)
                .collect(),
            ca_files: user.ca_files.0.into_iter().chain(site.ca_files.0).collect(),
            registries: Registries {
                conda: user.registries.conda.or(site.registries.conda),
                debian: user.registries.debian.or(site.registries.debian),
                nuget: user.registries.nuget.or(site.registries.nuget),
            },
            rewrite: user.rewrite.over(site.rewrite),
            tokens: site
                .tokens
                .into_iter()
                .chain(user.tokens)
                .map(|(host, token)| (host.to_lowercase(), token))
                .collect(),
            project_folder: PathBuf::new(),
        })
    }

    fn read(path: &Path) -> Result<Self> {
        let Some(file) = TomlFile::read(path)? else {
            return Ok(Self::default());
        };
        let mut config: Self = file.parse(SCHEMA).map_err(without_values)?;
        let folder = path.parent().unwrap_or(path);
        config.rewrite.anchor(folder);
        let Registries {
            conda,
            debian,
            nuget,
        } = &mut config.registries;
        let locations = [
            &mut config.mirror,
            &mut config.build_cache,
            conda,
            debian,
            nuget,
        ]
        .into_iter()
        .filter_map(|location| match location {
            Some(Location::Path(path)) => Some(path),
            _ => None,
        });
        for path in locations
            .chain(config.shared_stores.iter_mut())
            .chain(config.ca_files.iter_mut())
        {
            *path = folder.join(host::typed_path(path)?);
        }
        Ok(config)
    }
}

fn storage<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<Location>, D::Error> {
    let place = Location::of_storage(&String::deserialize(from)?);
    place.map(Some).map_err(serde::de::Error::custom)
}

/// The file holds secrets, so its errors give line and column but quote no value.
fn without_values(error: Error) -> Error {
    let details = error.details();
    let Some(place) = &details.place else {
        return error;
    };
    let before = place.text.get(..place.span.start).unwrap_or_default();
    let start_of_line = before.rsplit('\n').next().unwrap_or_default();
    let (line, column) = (place.line(), start_of_line.chars().count() + 1);
    let message = match (
        details.message.split_once('"'),
        details.message.rsplit_once('"'),
    ) {
        (Some((start, _)), Some((_, end))) => format!("{start}\"***\"{end}"),
        _ => details.message.clone(),
    };
    let quiet = Error::new(message).causes(&details.causes);
    details
        .hints
        .iter()
        .fold(quiet, Error::hint)
        .context(format!(
            "cannot read `{}:{line}:{column}`",
            place.path.display()
        ))
}
