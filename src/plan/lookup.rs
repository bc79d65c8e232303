//! One package of one kit.

use super::lock::LockedKit;
use crate::manifest::Conditions;
use crate::model::{Name, Platform, Request, Settings};

/// One package of one kit, about to be resolved.
pub struct Lookup<'a> {
    pub kit: &'a Name,
    pub name: &'a Name,
    pub request: &'a Request,
    pub settings: &'a Settings,
    pub hosts: &'a [Platform],
    pub old: Option<&'a LockedKit>,
}

impl Lookup<'_> {
    pub fn conditions(&self, host: Platform) -> Conditions<'_> {
        Conditions {
            host,
            target: self.settings.target_on(host),
            components: &self.request.components,
            gpus: self.settings.gpus(),
            family: self.settings.gpu_family.as_deref(),
            from_source: self.settings.wants_source(self.name),
        }
    }
}
