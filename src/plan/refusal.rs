//! Says why no release of a package fits, and which would.

use super::lookup::Lookup;
use crate::error::{Error, Result, join};
use crate::manifest::{Conditions, Manifest, Misfit, refused_target};
use crate::model::gpu::{Chip, unknown_target};
use crate::model::{GpuTarget, Name, Platform, Target};

pub const FOR_SOME_HOSTS: &str =
    "leave it out of `components`, or ask for it in a named kit with its own `hosts`";

/// Explains a lookup that has no candidate.
pub fn explain(lookup: &Lookup) -> Result<Error> {
    let name = lookup.name;
    // A catalog that could not be read would have failed the lookup.
    let releases = match lookup.releases.of_existing(name) {
        Ok(releases) => releases,
        Err(unknown) => return Ok(unknown),
    };
    let held = lookup.held_by_other_hosts()?;
    let mut offered = lookup.offered(&releases);
    offered.retain(|manifest| held.is_none_or(|version| manifest.version == *version));

    let error = match nearest(lookup, &offered) {
        Some(refusal) => refusal.explain(&releases),
        None => {
            let versions = lookup
                .request
                .map(|request| request.version.clone())
                .unwrap_or_default();
            let error = Error::new(format!("`{name}` has no version `{versions}`")).about(name);
            match join(releases.iter().map(|manifest| &manifest.version)).as_str() {
                "" => error.hint("`kitpin list --upstream` shows its versions"),
                known => error.hint(format!("its versions are {known}")),
            }
        }
    };
    Ok(match held {
        Some(version) => error.hint(format!(
            "the lock has {version} for its other hosts; `kitpin lock --update {name}` may move them all"
        )),
        None => error,
    })
}

/// Holds one release, and why one host cannot have it.
struct Refusal<'a> {
    lookup: &'a Lookup<'a>,
    manifest: &'a Manifest,
    host: Platform,
    misfit: Misfit,
}

/// The release that came closest has the most telling reason.
fn nearest<'a>(lookup: &'a Lookup, offered: &[&'a Manifest]) -> Option<Refusal<'a>> {
    let refusals = offered
        .iter()
        .filter_map(|manifest| Refusal::of(lookup, manifest));
    refusals.min_by_key(|refusal| matches!(refusal.misfit, Misfit::Host | Misfit::Target))
}

impl<'a> Refusal<'a> {
    fn of(lookup: &'a Lookup, manifest: &'a Manifest) -> Option<Self> {
        for &host in lookup.hosts {
            if let Err(misfit) = manifest.recipe(&lookup.conditions(host)) {
                return Some(Self {
                    lookup,
                    manifest,
                    host,
                    misfit,
                });
            }
        }
        None
    }

    fn explain(&self, releases: &[Manifest]) -> Error {
        let name = self.lookup.name;
        let error = match &self.misfit {
            Misfit::Host => self.host(),
            Misfit::Target => self.target(),
            Misfit::NoSource if self.lookup.is_instrumented => self
                .error("cannot be built from source, as the kit's sanitizer needs it")
                .about("sanitizers")
                .hint("give its manifest sources and build steps, or take the sanitizer out"),
            Misfit::NoSource => self
                .error("cannot be built from source")
                .about("from-source")
                .hint(format!("take `{name}` out of `from-source`")),
            Misfit::Component(component) => self.component(component, releases),
            Misfit::ComponentHost(component) => self
                .error(&format!(
                    "has no component `{component}` on `{}`",
                    self.host
                ))
                .about(component)
                .hint(FOR_SOME_HOSTS),
            Misfit::ComponentTarget(component) => {
                let target = Target(self.lookup.conditions(self.host).target);
                self.error(&format!("has no component `{component}` for `{target}`"))
                    .about(component)
            }
            Misfit::Gpu(gpu) => {
                let accepting = accepting(gpu, releases);
                if accepting.is_empty() && Chip::named(gpu.processor()).is_none() {
                    return unknown_target(&gpu.to_string());
                }
                self.gpu(gpu, &accepting)
            }
            Misfit::Family => self.family(),
        };
        let fitting = releases
            .iter()
            .filter(|other| Refusal::of(self.lookup, other).is_none());
        let fitting: Vec<_> = fitting.map(|other| &other.version).collect();
        match fitting.first() {
            Some(newest) => error.hint(format!(
                "these releases fit: {}; try `kitpin install {name}@{}`",
                join(&fitting),
                newest.series()
            )),
            None => error.or_hint(format!(
                "`kitpin info {name}@{}` shows what it offers",
                self.manifest.version
            )),
        }
    }

    /// `predicate` follows the release's name.
    fn error(&self, predicate: &str) -> Error {
        Error::new(format!(
            "`{}` {} {predicate}",
            self.lookup.name, self.manifest.version
        ))
    }

    fn host(&self) -> Error {
        let (name, host) = (self.lookup.name, self.host);
        let hosts = self.manifest.served_hosts();
        let error = self
            .error(&format!("is not available for the host `{host}`"))
            .about(name);
        let error = if hosts.is_empty() {
            error.cause("its manifest has no artifact yet")
        } else {
            error.cause(format!("the hosts that can have it are {}", join(hosts)))
        };
        if self.lookup.hosts.len() == 1 {
            return error;
        }
        error.hint(format!("leave `{host}` out of `hosts` in `kitpin.toml`, or give `{name}` a named kit with its own `hosts`"))
    }

    fn target(&self) -> Error {
        let host = self.host;
        let wanted = Target(self.lookup.conditions(host).target);
        let mut targets = Vec::new();
        for target in Platform::all().filter(|target| *target == host || target.is_windows()) {
            if self.manifest.recipe(&Conditions::plain(host, target)) != Err(Misfit::Target) {
                targets.push(Target(target));
            }
        }
        self.error(&format!("cannot build for `{wanted}` on `{host}`"))
            .about(self.lookup.name)
            .hint(format!(
                "on this host its choices for `--target` are {}",
                join(targets)
            ))
    }

    fn component(&self, component: &Name, releases: &[Manifest]) -> Error {
        let error = self
            .error(&format!("has no component `{component}`"))
            .about(component);
        if releases.iter().any(|other| other.has_component(component)) {
            return error;
        }
        error.suggest(component, "components", self.manifest.component_names())
    }

    fn gpu(&self, gpu: &GpuTarget, accepting: &[&Manifest]) -> Error {
        let error = self
            .error(&format!("cannot build for the GPU target `{gpu}`"))
            .about(gpu);
        if accepting.is_empty() {
            return error.cause("no release in the catalog can");
        }
        error.cause(format!(
            "the releases that support it are {}",
            join(accepting.iter().map(|other| &other.version))
        ))
    }

    fn family(&self) -> Error {
        let host = self.host;
        let conditions = self.lookup.conditions(host);
        let families = self.manifest.families_on(host).map(|(family, _)| family);
        match conditions.family {
            Some(family) => self
                .error(&format!("has no GPU family `{family}` for `{host}`"))
                .about(family)
                .suggest(family, "families", families),
            None => self
                .error(&format!(
                    "has no archive for `{host}` that covers {}",
                    join(conditions.gpus)
                ))
                .hint(format!(
                    "to compile without running, pick one with `--gpu-family`: {}",
                    join(families)
                )),
        }
    }
}

fn accepting<'a>(gpu: &GpuTarget, releases: &'a [Manifest]) -> Vec<&'a Manifest> {
    let accepts = |manifest: &&Manifest| {
        let support = manifest.gpu.as_ref();
        support.is_some_and(|support| refused_target(support, std::slice::from_ref(gpu)).is_none())
    };
    releases.iter().filter(accepts).collect()
}
