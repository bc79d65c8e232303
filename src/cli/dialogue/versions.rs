//! Asks which release of each package the kit gets.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::gpus::processor;
use super::state::Dialogue;
use crate::authoring::import::versions_in_list;
use crate::cli::prompt;
use crate::cli::session::Session;
use crate::error::{Result, join};
use crate::install::{Edit, TargetChoice};
use crate::kit::Local;
use crate::kit::integration::external_rocm::{self, Rocm};
use crate::manifest::{Conditions, Manifest};
use crate::model::{Evidence, Name, Role, Version, VersionReq};

/// An offer is one line of the menu.
struct Offer {
    label: String,
    request: VersionReq,
    /// This is set for a ROCm that is already on the machine.
    folder: Option<PathBuf>,
    /// This says whether the project has this release today.
    is_present: bool,
}

impl Dialogue<'_> {
    /// `index` is the package's place in the edit.
    pub fn ask_version(&mut self, index: usize, local: &Local) -> Result<()> {
        let name = self.edit.add[index].name.clone();
        let request = self.before.packages.get(&name);
        if request.is_some_and(|request| request.library.is_some()) {
            return Ok(());
        }
        let mut offers = self.releases(&name)?;
        offers.retain(|offer| self.fits(&self.with_offer(index, offer)));
        let is_cross = matches!(self.edit.target, Some(TargetChoice::Named(target)) if target.0 != self.session.host);
        if name == *Role::Hip.usual_package() && !is_cross {
            offers.extend(self.installations(&name, local));
        }
        let mut chosen = 0;
        if offers.len() > 1 {
            let items: Vec<String> = offers.iter().map(|offer| offer.label.clone()).collect();
            let default = match offers.iter().position(|offer| offer.is_present) {
                Some(present) => present,
                None => self.proposed_offer(&name, &offers)?,
            };
            chosen = prompt::select(&format!("{name} version"), &items, default)?;
        }
        if let Some(offer) = offers.get(chosen) {
            self.edit = self.with_offer(index, offer);
        }
        Ok(())
    }

    /// Proposes the release that the project's cget list asks for, or else the newest. Where ROCm must come whole, it
    /// proposes what a request without a version takes, since that may have a smaller archive.
    fn proposed_offer(&self, name: &Name, offers: &[Offer]) -> Result<usize> {
        if let Some(listed) =
            versions_in_list(self.project, &self.catalog, self.session.host).get(name)
        {
            for release in self
                .catalog
                .releases(name)?
                .iter()
                .filter(|own| own.answers(listed))
            {
                if let Some(position) = offers
                    .iter()
                    .position(|offer| release.answers(&offer.request))
                {
                    return Ok(position);
                }
            }
        }
        let Some((plan, whole)) = self.hip_recipe().filter(|(_, own)| own.name == *name) else {
            return Ok(0);
        };
        let conditions = Conditions::plain(plan.host, plan.target());
        let parts = self.catalog.parts_of(name, &whole.version, &conditions)?;
        if parts.is_some() && self.can_ask_vendor() {
            return Ok(0);
        }
        let position = offers
            .iter()
            .position(|offer| whole.answers(&offer.request));
        Ok(position.unwrap_or(0))
    }

    fn with_offer(&self, index: usize, offer: &Offer) -> Edit {
        let mut edit = self.edit.clone();
        edit.add[index].version = Some(offer.request.clone());
        let name = &edit.add[index].name;
        if name == Role::Hip.usual_package() {
            edit.pinned_rocm = self.was_external(name) && offer.folder.is_none();
            edit.folders.rocm_path.clone_from(&offer.folder);
        }
        edit
    }

    fn releases(&self, name: &Name) -> Result<Vec<Offer>> {
        let releases = self.catalog.releases(name)?;
        let old = self
            .before
            .packages
            .get(name)
            .filter(|request| !request.external);
        let locked = self.locked_version(name);
        let mut offers = Vec::new();
        if let Some((request, version)) = old.zip(locked.as_ref())
            && releases.iter().all(|manifest| manifest.version != *version)
        {
            offers.push(Offer {
                label: format!("{version:8} as the lock has it"),
                request: request.version.clone(),
                folder: None,
                is_present: true,
            });
        }
        for manifest in releases.iter() {
            let is_locked = locked
                .as_ref()
                .is_none_or(|version| *version == manifest.version);
            let present = old.filter(|request| is_locked && manifest.answers(&request.version));
            offers.push(Offer {
                label: self.label(manifest),
                request: match present {
                    Some(request) => request.version.clone(),
                    None => request_for(&manifest.version, &releases),
                },
                folder: None,
                is_present: present.is_some(),
            });
        }
        Ok(offers)
    }

    /// Lists the installations on this machine that can build for the chosen GPUs.
    fn installations(&self, name: &Name, local: &Local) -> Vec<Offer> {
        let mut found: BTreeMap<PathBuf, Version> = local
            .rocm
            .iter()
            .map(|rocm| (rocm.path.clone(), rocm.version.clone()))
            .collect();
        found.extend(external_rocm::installations());
        let mut offers = Vec::new();
        for (path, version) in found {
            let known = Rocm::read(&path)
                .and_then(|rocm| rocm.processors())
                .unwrap_or_default();
            if self
                .edit
                .gpus
                .iter()
                .all(|gpu| known.iter().any(|name| name == processor(gpu)))
            {
                offers.push(Offer {
                    label: format!("{version:8} already in {} (not pinned)", path.display()),
                    request: version.series(),
                    is_present: self.was_external(name)
                        && local.rocm.as_ref().is_some_and(|rocm| rocm.path == path),
                    folder: Some(path),
                });
            }
        }
        offers
    }

    fn was_external(&self, name: &Name) -> bool {
        self.before
            .packages
            .get(name)
            .is_some_and(|request| request.external)
    }

    fn locked_version(&self, name: &Name) -> Option<Version> {
        let Session { kit, host, .. } = self.session;
        let plan = self.project.locked_plan(kit, *host)?;
        Some(plan.recipe(name)?.version.clone())
    }

    fn label(&self, manifest: &Manifest) -> String {
        let mut remarks = Vec::new();
        if manifest.on_request {
            remarks.push(manifest.description.as_str());
        }
        if manifest.evidence(self.session.host) == Some(Evidence::Record) {
            remarks.push("pinned from public records, not yet run");
        }
        let label = format!("{:8} {}", manifest.version, join(remarks));
        format!("{:.74}", label.trim_end())
    }
}

/// Returns the version's series if it is the newest of that, and otherwise the version itself.
fn request_for(version: &Version, releases: &[Manifest]) -> VersionReq {
    let series = version.series();
    let newest = releases.iter().find(|other| series.matches(&other.version));
    if newest.is_some_and(|newest| newest.version == *version) {
        series
    } else {
        VersionReq::Series(version.clone())
    }
}
