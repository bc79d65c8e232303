//! Turns a manifest's sources into addresses. Registries' own addresses come from the machine, never from kitpin.

use std::path::PathBuf;

use super::{Context, Failure, debian, nuget};
use crate::config::{Config, Location};
use crate::error::{Error, Result};
use crate::host;
use crate::model::{Artifact, RelPath, Source};

type ResolvedSource = Result<Location, (String, Failure)>;

/// Lists where to ask for an artifact, in order. A source is resolved only when its turn comes. The lasting copy
/// of a Debian file comes last.
///
/// Without a digest, a mirror's file of the same name proves nothing, so only the artifact's own sources will do. With
/// a mirror set, no other server is asked, which leaves the sources that are files of this machine.
pub fn places<'a>(
    context: &'a Context,
    artifact: &Artifact,
    has_digest: bool,
) -> Box<dyn Iterator<Item = ResolvedSource> + 'a> {
    let mirror = context.config.mirror.as_ref();
    if let Some(mirror) = mirror.filter(|_| has_digest) {
        let names = [artifact.sha256.to_string(), artifact.file_name()];
        return Box::new(names.into_iter().map(|name| Ok(mirror.join(&name))));
    }
    let may_ask = move |place: Location| match place {
        Location::Web(_) if mirror.is_some() => Err((place.to_string(), Failure::Mirrored)),
        _ => Ok(place),
    };
    let sources = artifact.sources().into_iter();
    let own = sources.flat_map(move |source| resolve(context, &source));
    let own = own.map(move |place| place.and_then(may_ask));
    let in_pool = artifact.debian.clone().filter(|_| has_digest).into_iter();
    Box::new(own.chain(in_pool.filter_map(move |path| lasting_copy(context, &path).map(Ok))))
}

/// Counts the most addresses that an artifact's sources can resolve to. A Debian source has up to three.
pub fn count(artifact: &Artifact) -> u32 {
    (artifact.sources().len() as u32 + 2 * u32::from(artifact.debian.is_some())).max(1)
}

/// Returns where Debian's snapshot archive keeps a file of the pool, which drops a file when a newer upload replaces it.
///
/// A mirror's `Release` file tells Debian's domain. Failing that, the archive's own address or apt's may lie in it.
pub fn lasting_copy(context: &Context, path: &RelPath) -> Option<Location> {
    let rewrite = |place| context.config.rewrite.apply(place);
    let archives = debian_archives(&context.config).ok()?;
    let named = archives.iter().filter_map(|archive| {
        let release = context.open(&rewrite(archive.join(debian::RELEASE_FILE)));
        debian::server_named_by(release.ok()?)
    });
    let mut servers = named.chain(archives.clone()).chain(debian::apt_source());
    let snapshot = servers.find_map(|server| debian::snapshot_beside(&server))?;
    Some(rewrite(snapshot.join(path)))
}

/// Returns the first address that can be told without asking a server. Where a configured registry's address may hold a
/// secret, it is that of the public registry.
pub fn upstream_address(config: &Config, artifact: &Artifact) -> Result<String> {
    let sources = artifact.sources();
    let source = sources
        .iter()
        .find(|source| !matches!(source, Source::Nuget(_)));
    let (source, public) = match source {
        Some(source @ Source::Conda(path)) => (source, public_conda_alias()?.join(path)),
        Some(source @ Source::Debian(path)) => {
            (source, Location::published(debian::FALLBACK)?.join(path))
        }
        Some(Source::Git(source)) => return Ok(source.repository.to_string()),
        other => {
            return Ok(other
                .or(sources.first())
                .map(ToString::to_string)
                .unwrap_or_default());
        }
    };
    Ok(match direct(config, source)?.first() {
        Some(Location::Web(address)) => {
            address.if_plain().map_or(public.to_string(), str::to_owned)
        }
        folder => folder.unwrap_or(&public).to_string(),
    })
}

/// Lists the addresses of one source, after any `[rewrite]`.
pub fn resolve<'a>(
    context: &'a Context,
    source: &Source,
) -> Box<dyn Iterator<Item = ResolvedSource> + 'a> {
    let failed = |failure| Box::new(std::iter::once(Err((source.to_string(), failure))));
    if let Source::Nuget(package) = source {
        return match nuget::places(context, package) {
            Ok(places) => Box::new(places),
            Err(failure) => failed(failure),
        };
    }
    match direct(&context.config, source) {
        Ok(places) => Box::new(
            places
                .into_iter()
                .map(|own| Ok(context.config.rewrite.apply(own))),
        ),
        Err(error) => failed(error.into()),
    }
}

fn direct(config: &Config, source: &Source) -> Result<Vec<Location>> {
    Ok(match source {
        Source::Url(url) => vec![Location::published(url)?],
        Source::Conda(path) => vec![conda_alias(config)?.join(path)],
        Source::Debian(path) => Vec::from_iter(
            debian_archives(config)?
                .iter()
                .map(|archive| archive.join(path)),
        ),
        Source::Nuget(_) | Source::Git(_) => Vec::new(),
    })
}

fn debian_archives(config: &Config) -> Result<Vec<Location>> {
    if let Some(archive) = &config.registries.debian {
        return Ok(vec![archive.clone()]);
    }
    let fallback = Location::published(debian::FALLBACK)?;
    Ok(debian::apt_source().into_iter().chain([fallback]).collect())
}

fn conda_alias(config: &Config) -> Result<Location> {
    match (&config.registries.conda, host::var("CONDA_CHANNEL_ALIAS")) {
        (Some(alias), _) => Ok(alias.clone()),
        (None, Some(alias)) => alias
            .parse()
            .map_err(|error: Error| error.context("cannot use `CONDA_CHANNEL_ALIAS`")),
        (None, None) => public_conda_alias(),
    }
}

fn public_conda_alias() -> Result<Location> {
    let defaults = rattler_conda_types::ChannelConfig::default_with_root_dir(PathBuf::new());
    Location::published(defaults.channel_alias.as_str())
}
