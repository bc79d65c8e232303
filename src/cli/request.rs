//! Turns `install`'s arguments into edits of the project and a new lock, all in memory.

use std::path::PathBuf;
use std::str::FromStr;

use super::flags::parse;
use super::session::Session;
use crate::error::{Error, Result, join, join_with};
use crate::host::gpu;
use crate::kit::integration::external_rocm;
use crate::kit::{Overrides, Shell};
use crate::manifest::Catalog;
use crate::model::{Driver, GpuList, List, Name, Request, Role, Runtime, Target, VersionReq};
use crate::plan::{KitRequest, Lock, Moving, Update};
use crate::project::{Change, Project};

/// `PKG[@VERSION]`
#[derive(Clone, Debug)]
pub struct Spec {
    pub name: Name,
    pub version: Option<VersionReq>,
}

impl FromStr for Spec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, version) = text
            .split_once('@')
            .map_or((text, None), |(name, version)| (name, Some(version)));
        let name = name
            .parse()
            .map_err(|error: Error| error.hint("a version follows `@`, as in `rocm@6.3`"))?;
        Ok(Self {
            name,
            version: version.map(str::parse).transpose()?,
        })
    }
}

/// What the command line asks to change in the project.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct Wants {
    /// Packages to add. Without a version, the newest that fits; `@latest` moves one that is there already
    #[arg(value_name = "PKG[@VERSION]", value_parser = parse::<Spec>)]
    pub packages: Vec<Spec>,
    /// GPU targets or product names, such as `gfx90a,gfx1100` or `mi300x`; `auto` takes this machine's
    #[arg(long, value_name = "LIST")]
    pub gpu: Vec<String>,
    /// Take this GPU family's ROCm archive, on a machine that only compiles
    #[arg(long, value_name = "FAMILY")]
    pub gpu_family: Option<String>,
    /// Add optional parts of a package, such as `hipblas,hipcub`
    #[arg(long, visible_alias = "components", value_name = "LIST", value_delimiter = ',', value_parser = parse::<Name>)]
    pub component: Vec<Name>,
    /// Build for this platform, such as `x86_64-pc-windows-msvc`; `host` undoes it
    #[arg(long, value_name = "TRIPLE", value_parser = parse::<TargetChoice>)]
    pub target: Option<TargetChoice>,
    /// The MSVC runtime of every object
    #[arg(long, value_name = "dynamic|static", value_parser = parse::<Runtime>)]
    pub msvc_runtime: Option<Runtime>,
    /// The style of compiler flags for Windows
    #[arg(long, value_name = "cl|gnu", value_parser = parse::<Driver>)]
    pub driver: Option<Driver>,
    /// Build this package from source
    #[arg(long, value_name = "PKG", value_delimiter = ',', value_parser = parse::<Name>)]
    pub from_source: Vec<Name>,
    /// Take Microsoft's headers and libraries from this folder
    #[arg(long, value_name = "DIR")]
    pub winsysroot: Option<PathBuf>,
    /// Use the ROCm that is installed in this folder
    #[arg(long, value_name = "DIR")]
    pub rocm_path: Option<PathBuf>,
    /// Use kitpin's own ROCm again, after `--rocm-path`
    #[arg(long, conflicts_with = "rocm_path")]
    pub pinned_rocm: bool,
}

/// A target, or `None` for each host itself.
#[derive(Clone, Copy, Debug)]
pub struct TargetChoice(pub Option<Target>);

impl FromStr for TargetChoice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        (!text.eq_ignore_ascii_case("host"))
            .then(|| text.parse())
            .transpose()
            .map(Self)
    }
}

impl Wants {
    pub fn overrides(&self) -> Overrides {
        Overrides {
            winsysroot: self.winsysroot.clone(),
            rocm_path: self.rocm_path.clone(),
        }
    }

    /// Edits the project and locks it.
    pub fn apply(
        &self,
        session: &Session,
        project: &mut Project,
        catalog: &Catalog,
    ) -> Result<Lock> {
        let kit = &session.kit;
        let kit_request =
            |project: &Project| project.kit_requests().remove(kit).unwrap_or_default();
        let before = kit_request(project);
        let mut unversioned = Vec::new();
        for spec in self.with_external_rocm(&before)? {
            let old = before.packages.get(&spec.name);
            let mut request = old.cloned().unwrap_or_default();
            if spec.name == *Role::Hip.usual_package() {
                request.external =
                    self.rocm_path.is_some() || request.external && !self.pinned_rocm;
            }
            match spec.version.or(old.is_none().then_some(VersionReq::Any)) {
                Some(VersionReq::Any) if !request.external => {
                    request.version = VersionReq::Any;
                    unversioned.push(spec.name.clone());
                }
                Some(version) => request.version = proper_version(catalog, &spec.name, version)?,
                None => {}
            }
            project.change(kit, Change::Package(spec.name, request))?;
        }
        for change in self.settings(&before)? {
            project.change(kit, change)?;
        }
        if matches!(self.target, Some(TargetChoice(None)))
            && kit_request(project).settings.target.is_some()
        {
            return Err(Error::new(format!(
                "the kit `{kit}` inherits its target from `[settings]`"
            ))
            .hint(format!(
                "name this machine's own: `--target {}`",
                Target(session.host)
            )));
        }
        for component in &self.component {
            let (name, mut request) = owner(catalog, &kit_request(project), component)?;
            request.components = request
                .components
                .iter()
                .chain([component])
                .cloned()
                .collect::<List<_>>()
                .sorted();
            project.change(kit, Change::Package(name, request))?;
        }

        let mut lock = session.relock(
            project,
            catalog,
            project.lock.as_ref(),
            &Update {
                kit: Some(kit.clone()),
                packages: Moving::named(unversioned.clone()),
            },
        )?;
        if !unversioned.is_empty() {
            for recipe in lock
                .plan(kit, session.host)?
                .recipes
                .into_iter()
                .filter(|recipe| unversioned.contains(&recipe.name))
            {
                let request = Request {
                    version: recipe.version.series(),
                    ..kit_request(project)
                        .packages
                        .remove(&recipe.name)
                        .unwrap_or_default()
                };
                project.change(kit, Change::Package(recipe.name, request))?;
            }
            lock = session.relock(project, catalog, Some(&lock), &Update::default())?;
        }
        Ok(lock)
    }

    /// `--rocm-path` alone adds the release that the folder holds.
    fn with_external_rocm(&self, before: &KitRequest) -> Result<Vec<Spec>> {
        let mut specs = self.packages.clone();
        let has_rocm = before.packages.contains_key(Role::Hip.usual_package());
        if (self.rocm_path.is_some() || self.pinned_rocm && has_rocm)
            && specs
                .iter()
                .all(|spec| spec.name != *Role::Hip.usual_package())
        {
            specs.push(Spec {
                name: Role::Hip.usual_package().clone(),
                version: None,
            });
        }
        if let Some(path) = self.rocm_path.as_ref().filter(|_| !has_rocm) {
            for spec in specs
                .iter_mut()
                .filter(|spec| spec.name == *Role::Hip.usual_package() && spec.version.is_none())
            {
                spec.version = Some(external_rocm::release_in(path)?.series());
            }
        }
        Ok(specs)
    }

    fn settings(&self, before: &KitRequest) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        if !self.gpu.is_empty() {
            changes.push(Change::setting("gpu-targets", &self.gpus()?)?);
        }
        if !self.from_source.is_empty() {
            let old = before
                .settings
                .from_source
                .iter()
                .flat_map(|names| names.iter());
            changes.push(Change::setting(
                "from-source",
                &old.chain(&self.from_source).collect::<List<_>>().sorted(),
            )?);
        }
        if let Some(TargetChoice(None)) = self.target {
            changes.push(Change::Setting("target", None));
        }
        let words = [
            ("gpu-family", self.gpu_family.clone()),
            (
                "target",
                self.target
                    .and_then(|choice| choice.0)
                    .map(|target| target.to_string()),
            ),
            (
                "msvc-runtime",
                self.msvc_runtime.map(|runtime| runtime.to_string()),
            ),
            ("driver", self.driver.map(|driver| driver.to_string())),
        ];
        changes.extend(
            words
                .into_iter()
                .filter_map(|(key, word)| Some(Change::Setting(key, Some(word?.into())))),
        );
        Ok(changes)
    }

    fn gpus(&self) -> Result<GpuList> {
        let (auto, named): (Vec<&str>, Vec<&str>) = self
            .gpu
            .iter()
            .flat_map(|list| list.split([',', ';']))
            .partition(|word| word.trim().eq_ignore_ascii_case("auto"));
        let detected = if auto.is_empty() {
            GpuList::default()
        } else {
            gpu::detect().targets()?
        };
        GpuList::new(
            named
                .join(",")
                .parse::<GpuList>()?
                .iter()
                .chain(detected.iter())
                .cloned(),
        )
    }

    /// The arguments that ask for the same.
    pub fn words(&self) -> Vec<String> {
        let spec = |spec: &Spec| {
            spec.version
                .as_ref()
                .map_or(spec.name.to_string(), |version| {
                    format!("{}@{version}", spec.name)
                })
        };
        let list = |names: &[Name]| (!names.is_empty()).then(|| join_with(names, ","));
        let flags = [
            ("--gpu", (!self.gpu.is_empty()).then(|| self.gpu.join(","))),
            ("--gpu-family", self.gpu_family.clone()),
            ("--component", list(&self.component)),
            (
                "--target",
                self.target
                    .map(|choice| choice.0.map_or("host".into(), |target| target.to_string())),
            ),
            (
                "--msvc-runtime",
                self.msvc_runtime.map(|runtime| runtime.to_string()),
            ),
            ("--driver", self.driver.map(|driver| driver.to_string())),
            ("--from-source", list(&self.from_source)),
            (
                "--winsysroot",
                self.winsysroot
                    .as_ref()
                    .map(|path| path.display().to_string()),
            ),
            (
                "--rocm-path",
                self.rocm_path
                    .as_ref()
                    .map(|path| path.display().to_string()),
            ),
        ];
        let flags = flags
            .into_iter()
            .filter_map(|(flag, value)| Some([flag.to_owned(), value?]))
            .flatten();
        let words = self
            .packages
            .iter()
            .map(spec)
            .chain(flags)
            .chain(self.pinned_rocm.then(|| "--pinned-rocm".into()));
        words.map(|word| Shell::word(&word)).collect()
    }
}

/// `protobuf@6.31.1` is saved as `31.1`, so that every spelling gives the same files.
fn proper_version(catalog: &Catalog, name: &Name, request: VersionReq) -> Result<VersionReq> {
    let VersionReq::Series(typed) = &request else {
        return Ok(request);
    };
    let releases = catalog.releases(name)?;
    let by_alias = releases
        .iter()
        .find(|manifest| manifest.aliases.contains(typed) && !request.matches(&manifest.version));
    Ok(by_alias.map_or(request, |manifest| {
        VersionReq::Series(manifest.version.clone())
    }))
}

/// The kit's package that has this component in any of its releases.
fn owner(catalog: &Catalog, kit_request: &KitRequest, component: &Name) -> Result<(Name, Request)> {
    let mut known = List::default();
    for (name, request) in &kit_request.packages {
        let releases = catalog.releases(name)?;
        if releases
            .iter()
            .any(|manifest| manifest.has_component(component))
        {
            return Ok((name.clone(), request.clone()));
        }
        known.extend(
            releases
                .iter()
                .flat_map(|manifest| manifest.components.keys().cloned()),
        );
    }
    let error = Error::new(format!(
        "no package of this kit has a component `{component}`"
    ));
    Err(error
        .cause(format!(
            "its packages are {}",
            join(kit_request.packages.keys())
        ))
        .suggest(component, "components", known.sorted().iter()))
}
