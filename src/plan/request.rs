//! What a project asks of its kits.

use std::collections::BTreeMap;

use crate::error::{Error, join};
use crate::model::{Name, Os, Platform, Request, Role, Settings};

/// The kit that `[packages]` and `[settings]` describe.
pub const DEFAULT_KIT: &str = "default";

/// What a project wants of one kit.
#[derive(Clone, Debug, Default)]
pub struct KitRequest {
    /// Normalised, with what it inherits.
    pub settings: Settings,
    pub packages: BTreeMap<Name, Request>,
}

impl KitRequest {
    /// The packages that it asks for on one host, with the one that the `glibc` setting stands for.
    pub(super) fn on(&self, host: Platform) -> BTreeMap<Name, Request> {
        let mut packages = self.packages.clone();
        if let Some(version) = &self.settings.glibc
            && self.settings.target_on(host).os == Os::Linux
        {
            let sysroot = Role::Sysroot.usual_package().clone();
            packages
                .entry(sysroot)
                .or_insert_with(|| version.clone().into());
        }
        packages
    }

    /// The package that comes from the machine.
    pub(super) fn external(&self) -> Option<(&Name, &Request)> {
        self.packages.iter().find(|(_, request)| request.external)
    }
}

/// Which packages may leave their locked version.
#[derive(Clone, Debug)]
pub enum Update {
    All,
    Only(Vec<Name>),
    /// These packages, in one kit.
    InKit(Name, Vec<Name>),
}

impl Update {
    pub const NONE: Self = Self::Only(Vec::new());

    pub(super) fn covers(&self, kit: &Name, name: &Name) -> bool {
        match self {
            Self::All => true,
            Self::Only(names) => names.contains(name),
            Self::InKit(only, names) => only == kit && names.contains(name),
        }
    }
}

/// ` --kit NAME`, for the commands in hints.
pub fn kit_flag(kit: &Name) -> String {
    if *kit == *DEFAULT_KIT {
        String::new()
    } else {
        format!(" --kit {kit}")
    }
}

pub fn unknown_kit<'a>(kit: &Name, known: impl IntoIterator<Item = &'a Name>) -> Error {
    let known: Vec<&Name> = known.into_iter().collect();
    match &**kit {
        DEFAULT_KIT => Error::new("this project has only named kits")
            .hint(format!("choose one with `--kit`: {}", join(known))),
        _ => {
            Error::new(format!("this project has no kit named `{kit}`")).suggest(kit, "kits", known)
        }
    }
}
