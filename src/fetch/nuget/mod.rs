//! Finds a package's address in each of the user's NuGet feeds, as NuGet's own client does.

mod feeds;

use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Context, Failure};
use crate::config::Location;
use crate::host::files;

const LARGEST_INDEX: u64 = 8 << 20;
/// A service index names the address of the packages by one of these types.
const BASE_TYPES: [&str; 2] = ["PackageBaseAddress/Versioned", "PackageBaseAddress/3.0.0"];

/// Lists a place for each feed, or else the feed and what is wrong with it. A feed is asked only when its turn comes.
/// `package` is `id/version`.
pub fn places<'a>(
    context: &'a Context,
    package: &str,
) -> Result<impl Iterator<Item = Result<Location, (String, Failure)>> + use<'a>, Failure> {
    let (id, version) = package.split_once('/').unwrap_or((package, ""));
    let (id, version) = (id.to_lowercase(), normalised(version));
    let feeds = match &context.config.registries.nuget {
        Some(feed) => vec![feed.clone()],
        None => feeds::for_package(&id)?,
    };
    if feeds.is_empty() {
        return Err(Failure::NoNugetFeed);
    }
    let path = format!("{id}/{version}/{id}.{version}.nupkg");
    Ok(feeds.into_iter().map(move |feed| {
        let rewrite = &context.config.rewrite;
        match rewrite.apply(feed) {
            Location::Path(folder) if !folder.is_file() => Ok(Location::Path(
                in_flat_folder(&folder, &id, &version).unwrap_or_else(|| folder.join(&path)),
            )),
            index => match base_address(context, &index) {
                Ok(base) => Ok(rewrite.apply(base.join(&path))),
                Err(failure) => Err((format!("the NuGet feed {index}"), failure)),
            },
        }
    }))
}

/// Spells a version as addresses have it: three numbers without leading zeros, a fourth unless it is zero, the
/// pre-release label in lower case, and no build metadata.
fn normalised(version: &str) -> String {
    let version = version.split('+').next().unwrap_or_default().to_lowercase();
    let (numbers, label) = version.split_at(version.find('-').unwrap_or(version.len()));
    let numbers: Result<Vec<u64>, _> = numbers.split('.').map(str::parse).collect();
    match numbers.as_deref() {
        Ok([major]) => format!("{major}.0.0{label}"),
        Ok([major, minor]) => format!("{major}.{minor}.0{label}"),
        Ok([major, minor, patch] | [major, minor, patch, 0]) => {
            format!("{major}.{minor}.{patch}{label}")
        }
        Ok([major, minor, patch, revision]) => format!("{major}.{minor}.{patch}.{revision}{label}"),
        _ => version.clone(),
    }
}

/// A folder may hold `Id.Version.nupkg` in any letter case, at its top or one level down, in place of a feed's layout.
fn in_flat_folder(folder: &Path, id: &str, version: &str) -> Option<PathBuf> {
    let is_package = |path: &PathBuf| {
        let name = files::name_of(path).to_lowercase();
        let spelt = name.strip_prefix(&format!("{id}."));
        let spelt = spelt.and_then(|rest| rest.strip_suffix(".nupkg"));
        spelt.is_some_and(|spelt| normalised(spelt) == version)
    };
    let top = files::children(folder).ok()?;
    let below = top
        .iter()
        .flat_map(|own| files::children(own).unwrap_or_default());
    top.iter().cloned().chain(below).find(is_package)
}

/// Asks a feed's service index where its packages are.
fn base_address(context: &Context, feed: &Location) -> Result<Location, Failure> {
    let mut bytes = Vec::new();
    let mut index = context.open(feed)?.take(LARGEST_INDEX);
    index
        .read_to_end(&mut bytes)
        .map_err(|error| context.http.classify_read(error))?;
    // Servers that are written in .NET often start with a byte order mark.
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let index: Value = serde_json::from_str(&text).unwrap_or_default();
    let resources = index["resources"].as_array().into_iter().flatten();
    let mut bases = resources.filter(|resource| {
        let types = &resource["@type"];
        let types = types
            .as_array()
            .map_or(std::slice::from_ref(types), Vec::as_slice);
        types
            .iter()
            .any(|own| BASE_TYPES.iter().any(|base| own == base))
    });
    match bases.find_map(|resource| resource["@id"].as_str()?.parse().ok()) {
        Some(Location::Web(mut base)) => {
            if let Location::Web(feed) = feed {
                base.take_login_of(feed);
            }
            Ok(Location::Web(base))
        }
        _ => Err(Failure::Other("it is not a NuGet v3 service index".into())),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_version_is_spelt_as_in_nugets_addresses() {
        for (written, in_address) in [
            ("1", "1.0.0"),
            ("1.00", "1.0.0"),
            ("1.01.1", "1.1.1"),
            ("10.0.26100.0", "10.0.26100"),
            ("10.0.26100.6584", "10.0.26100.6584"),
            ("2.1-RC.01+Build-7", "2.1.0-rc.01"),
            ("2.1.3+a-b", "2.1.3"),
            ("Odd", "odd"),
        ] {
            assert_eq!(super::normalised(written), in_address);
        }
    }
}
