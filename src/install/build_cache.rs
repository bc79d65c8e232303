//! Decides which of a kit's source builds come from a build cache, and which go to one.

use super::installer::Installer;
use crate::build::{Access, BuildInputs, Cache, CachedBuild, shared_key};
use crate::config::Location;
use crate::error::{Context, Error, Result};
use crate::fetch::Fetcher;
use crate::kit::{Kit, Member};
use crate::model::{Digest, Name};
use crate::parallel;
use crate::store::{Header, Store};

const PRIVATE: &str = "it or one of its dependencies is compiled for this machine's processor, was built without a \
    program that this machine lacks, or names a shared store";

#[derive(Default)]
pub struct Pushed {
    pub uploaded: Vec<Name>,
    /// The cache already had these builds.
    pub present: Vec<Name>,
}

/// Tells whether the build cache can be asked for this source build.
pub(super) fn may_take_from_cache(installer: &Installer, kit: &Kit, member: &Member) -> bool {
    // The member has another key than the cache's if its files must name dependencies in a shared store.
    let has_shared_key = || BuildInputs::of(&member.recipe, kit).key() == member.id.key;
    let cache = installer.build_cache.as_ref();
    cache.is_some_and(|cache| !is_out_of_reach(installer, cache) && has_shared_key())
        && !kit.plan.is_live(&member.recipe.name)
}

/// Returns those of the builds that the cache has. The others have to be made here.
pub(super) fn take_from_cache<'a>(
    installer: &Installer,
    kit: &Kit,
    members: &[&'a Member],
    fetcher: &Fetcher,
) -> Result<Vec<(&'a Member, CachedBuild)>> {
    let Some(cache) = &installer.build_cache else {
        return Ok(Vec::new());
    };
    let take = |member: &&'a Member| {
        let inputs = BuildInputs::of(&member.recipe, kit);
        let build = cache.take(&member.id, &inputs, &access(installer, fetcher))?;
        Ok(build.map(|build| (*member, build)))
    };
    // The first goes alone, so that a cache that is down is asked only once.
    let (first, others) = members.split_at(members.len().min(1));
    let mut taken = parallel::map(first, take)?;
    taken.extend(parallel::map(others, take)?);
    Ok(taken.into_iter().flatten().collect())
}

/// Returns the cache key for a new local build. It has one only if its dependencies can be shared and lie in this store.
pub(super) fn key_to_share(store: &Store, inputs: &BuildInputs) -> Result<Option<Digest>> {
    for prefix in inputs.needs() {
        let header = Header::read(&prefix.path)?;
        let is_private =
            prefix.from_source && header.is_none_or(|own| own.build.shared_key.is_none());
        if is_private || !prefix.path.starts_with(store.root()) {
            return Ok(None);
        }
    }
    Ok(shared_key(inputs).ok())
}

/// Returns the cache for `--push`, and makes its folder if that is missing.
pub fn cache_to_fill(installer: &Installer) -> Result<&Cache> {
    let Some(cache) = &installer.build_cache else {
        return Err(Error::new("`--push` needs a build cache, and none is set")
            .hint("name a folder, a server or an `s3://` bucket in `KITPIN_BUILD_CACHE`, or as `build-cache` in `config.toml`"));
    };
    if is_out_of_reach(installer, cache) {
        return Err(
            Error::new("`--push` cannot reach a server with `--offline`")
                .hint("drop one of the two"),
        );
    }
    if let Location::Path(folder) = &cache.place {
        fs_err::create_dir_all(folder).context(|| "cannot make the build cache")?;
    }
    Ok(cache)
}

/// Uploads those of an installed kit's source builds that the cache lacks. A warning names each that stays out.
pub fn push_builds(installer: &Installer, kit: &Kit, cache: &Cache) -> Result<Pushed> {
    let Installer { store, report, .. } = installer;
    store.sweep(&**report)?;
    let _work = store.begin_work(&**report)?;
    let (fetcher, mut pushed) = (installer.fetcher()?, Pushed::default());
    for member in kit.stored().filter(|own| own.recipe.is_source_build()) {
        let (recipe, path) = (&member.recipe, &member.path);
        let inputs = BuildInputs::of(recipe, kit);
        let Some(key) = Header::read(path)?.and_then(|header| header.build.shared_key) else {
            let why = shared_key(&inputs).err().unwrap_or(PRIVATE.into());
            report.warn(&format!("{recipe} stays out of the build cache: {why}"));
            continue;
        };
        let is_new = cache.push(&member.id, path, key, &inputs, &access(installer, &fetcher));
        if is_new.context(|| format!("cannot upload {recipe}"))? {
            pushed.uploaded.push(recipe.name.clone());
        } else {
            pushed.present.push(recipe.name.clone());
        }
    }
    Ok(pushed)
}

fn is_out_of_reach(installer: &Installer, cache: &Cache) -> bool {
    installer.offline && matches!(cache.place, Location::Web(_))
}

fn access<'a>(installer: &'a Installer, fetcher: &'a Fetcher) -> Access<'a> {
    Access {
        store: &installer.store,
        fetcher,
        report: &*installer.report,
    }
}
