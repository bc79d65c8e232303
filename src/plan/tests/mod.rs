//! Tests the planner on catalogs that exist only in memory.

mod random;
mod table;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::lock::Lock;
use super::planner::Planner;
use super::releases::Releases;
use super::request::{DEFAULT_KIT, KitRequest, Moving, Update};
use crate::error::{Error, Result, join};
use crate::manifest::{Manifest, Origin};
use crate::model::{Name, Platform, Request};
use crate::toml_file::TomlFile;

#[derive(Default)]
struct TestCatalog(Vec<Manifest>);

impl TestCatalog {
    /// Each line is `NAME VERSION`, then the release's keys as an inline table has them.
    fn of(lines: &str) -> Self {
        let mut catalog = Self::default();
        for line in lines.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let mut words = line.splitn(3, ' ');
            let (name, version) = (words.next().unwrap(), words.next().unwrap());
            let mut keys: toml::Table = format!("all = {{ {} }}", words.next().unwrap_or_default())
                .parse()
                .unwrap();
            let mut table: toml::Table = format!(
                "schema = 1\nname = '{name}'\nversion = '{version}'\nartifact = [{{ {ARTIFACT} }}]"
            )
            .parse()
            .unwrap();
            table.extend(
                keys.remove("all")
                    .unwrap()
                    .try_into::<toml::Table>()
                    .unwrap(),
            );
            let file = TomlFile::new("test.toml", &table.to_string());
            catalog
                .0
                .push(Manifest::parse(&file, Origin::BuiltIn).unwrap());
        }
        catalog
    }

    fn lock(&self, request: &KitRequest, old: &Lock, moving: Moving) -> Result<Lock> {
        lock_with(self, request, old, moving)
    }
}

const ARTIFACT: &str = "url = 'file:///a.tar', sha256 = '0000000000000000000000000000000000000000000000000000000000000000'";

impl Releases for TestCatalog {
    fn of(&self, name: &Name) -> Result<Arc<[Manifest]>> {
        let mut releases: Vec<Manifest> = self
            .0
            .iter()
            .filter(|manifest| manifest.name == *name)
            .cloned()
            .collect();
        releases.sort_by(|a, b| b.version.cmp(&a.version));
        Ok(releases.into())
    }

    fn of_existing(&self, name: &Name) -> Result<Arc<[Manifest]>> {
        let releases = self.of(name)?;
        if releases.is_empty() {
            return Err(Error::new(format!("no package is named `{name}`")));
        }
        Ok(releases)
    }
}

/// This catalog serves the cases that the lock must answer alone.
struct NoCatalog;

impl Releases for NoCatalog {
    fn of(&self, name: &Name) -> Result<Arc<[Manifest]>> {
        panic!("the manifests of `{name}` were read")
    }

    fn of_existing(&self, name: &Name) -> Result<Arc<[Manifest]>> {
        self.of(name)
    }
}

fn host() -> Platform {
    "linux-x86_64".parse().unwrap()
}

/// Makes a request from words such as `top base@1`.
fn request(words: &str) -> KitRequest {
    let mut packages = BTreeMap::new();
    for word in words.split_whitespace() {
        let (name, version) = word.split_once('@').unwrap_or((word, "*"));
        packages.insert(
            name.parse().unwrap(),
            Request {
                version: version.parse().unwrap(),
                ..Request::default()
            },
        );
    }
    KitRequest {
        packages,
        ..KitRequest::default()
    }
}

fn lock_with(
    releases: &dyn Releases,
    request: &KitRequest,
    old: &Lock,
    moving: Moving,
) -> Result<Lock> {
    let update = Update {
        kit: None,
        packages: moving,
        ..Update::default()
    };
    let planner = Planner {
        releases,
        old,
        update: &update,
        this_host: host(),
    };
    planner.lock(&BTreeMap::from([(
        Name::known(DEFAULT_KIT),
        request.clone(),
    )]))
}

/// Lists the versions as in `base 1, top 2`, in the order of installing.
fn versions_on(lock: &Lock, host: Platform) -> String {
    join(lock.plan(&Name::known(DEFAULT_KIT), host).unwrap().recipes)
}

fn versions(lock: &Lock) -> String {
    versions_on(lock, host())
}
