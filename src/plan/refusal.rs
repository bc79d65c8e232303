//! Says why no release fits, and which would.

use super::lookup::Lookup;
use crate::error::{Error, join};
use crate::manifest::{Conditions, Manifest, Misfit, refused_target};
use crate::model::gpu::{Chip, unknown_target};
use crate::model::{Platform, Target};

/// `candidates` are those of `releases` that have the version asked for.
pub fn explain(lookup: &Lookup, releases: &[Manifest], candidates: &[&Manifest]) -> Error {
    let name = lookup.name;
    let misfit = |manifest: &Manifest| {
        lookup
            .hosts
            .iter()
            .find_map(|host| Some((*host, manifest.recipe(&lookup.conditions(*host)).err()?)))
    };
    // The release that came closest has the most telling reason.
    let closeness = |misfit: &Misfit| !matches!(misfit, Misfit::Host | Misfit::Target);
    let nearest = candidates
        .iter()
        .rev()
        .filter_map(|manifest| Some((*manifest, misfit(manifest)?)))
        .max_by_key(|(_, (_, why))| closeness(why));
    let Some((manifest, (host, why))) = nearest else {
        return Error::new(format!(
            "`{name}` has no version `{}`",
            lookup.request.version
        ))
        .about(name)
        .hint(format!(
            "its versions are {}",
            join(releases.iter().map(|manifest| &manifest.version))
        ));
    };
    let conditions = lookup.conditions(host);
    let release = format!("`{name}` {}", manifest.version);
    let error = match why {
        Misfit::Host => {
            let hosts = join(Platform::all().filter(|host| manifest.serves(*host)));
            let error =
                Error::new(format!("{release} is not available for the host `{host}`")).about(name);
            let error = error.cause(if hosts.is_empty() {
                "its manifest has no artifact yet".into()
            } else {
                format!("the hosts that can have it are {hosts}")
            });
            match lookup.hosts.len() {
                1 => error,
                _ => error.hint(format!(
                    "leave `{host}` out of `hosts` in `kitpin.toml`, or give `{name}` a named kit with its own `hosts`"
                )),
            }
        }
        Misfit::Target => {
            let serves = |target: &Platform| {
                !matches!(
                    manifest.recipe(&Conditions::plain(host, *target)),
                    Err(Misfit::Target)
                )
            };
            let targets = Platform::all()
                .filter(|target| (*target == host || target.is_windows()) && serves(target));
            Error::new(format!(
                "{release} cannot build for `{}` on `{host}`",
                Target(conditions.target)
            ))
            .about(name)
            .hint(format!(
                "on this host its choices for `--target` are {}",
                join(targets.map(Target))
            ))
        }
        Misfit::NoSource => Error::new(format!("{release} cannot be built from source"))
            .about("from-source")
            .hint(format!("take `{name}` out of `from-source`")),
        Misfit::Component(component) => {
            let error =
                Error::new(format!("{release} has no component `{component}`")).about(&component);
            match releases.iter().any(|other| other.has_component(&component)) {
                true => error,
                false => error.suggest(
                    &component,
                    "components",
                    manifest.components.keys().chain(manifest.includes.iter()),
                ),
            }
        }
        Misfit::Gpu(gpu) => {
            let accepts = |other: &&Manifest| {
                other.gpu.as_ref().is_some_and(|support| {
                    refused_target(support, std::slice::from_ref(&gpu)).is_none()
                })
            };
            let accepting: Vec<_> = releases
                .iter()
                .filter(accepts)
                .map(|other| &other.version)
                .collect();
            let error = Error::new(format!("{release} cannot build for the GPU target `{gpu}`"))
                .about(&gpu);
            match accepting.is_empty() {
                true if Chip::named(gpu.processor()).is_none() => {
                    return unknown_target(&gpu.to_string());
                }
                true => error.cause("no release in the catalog can"),
                false => error.cause(format!(
                    "the releases that support it are {}",
                    join(accepting)
                )),
            }
        }
        Misfit::Family => {
            let families = manifest.families_on(host).map(|(family, _)| family);
            match conditions.family {
                Some(family) => Error::new(format!(
                    "{release} has no GPU family `{family}` for `{host}`"
                ))
                .about(family)
                .suggest(family, "families", families),
                None => Error::new(format!(
                    "{release} has no archive for `{host}` that covers {}",
                    join(conditions.gpus)
                ))
                .hint(format!(
                    "to compile without running, pick one with `--gpu-family`: {}",
                    join(families)
                )),
            }
        }
    };
    let fitting: Vec<_> = releases
        .iter()
        .filter(|other| misfit(other).is_none())
        .map(|other| &other.version)
        .collect();
    match fitting.first() {
        Some(newest) => error.hint(format!(
            "these releases fit: {}; try `kitpin install {name}@{}`",
            join(&fitting),
            newest.series()
        )),
        None => error.or_hint(format!(
            "`kitpin info {name}@{}` shows what it offers",
            manifest.version
        )),
    }
}
