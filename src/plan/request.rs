//! Defines what a project asks of its kits.

use std::collections::BTreeMap;

use crate::error::{Error, join};
use crate::model::{Name, Os, Platform, Request, Role, Settings};

/// This is the kit that `[packages]` and `[settings]` describe.
pub const DEFAULT_KIT: &str = "default";

/// Holds what a project wants of one kit.
#[derive(Clone, Debug, Default)]
pub struct KitRequest {
    /// The settings are normalised, and include what the kit inherits.
    pub settings: Settings,
    pub packages: BTreeMap<Name, Request>,
    /// This holds the text of each file of the project that its libraries name, such as a patch.
    pub files: BTreeMap<String, String>,
    /// The kit has the project's packages, perhaps with changes. While it is new, it also has the project's pins.
    pub inherits_packages: bool,
}

impl KitRequest {
    pub fn is_for(&self, host: Platform) -> bool {
        let hosts = self.settings.hosts.as_ref();
        hosts.is_none_or(|hosts| hosts.contains(&host))
    }

    /// Returns the packages that it asks for on one host, with the one that the `glibc` setting stands for.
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

    /// Returns the package that comes from the machine.
    pub(super) fn external(&self) -> Option<(&Name, &Request)> {
        self.packages.iter().find(|(_, request)| request.external)
    }
}

/// Says which packages leave their locked version for the newest that fits.
#[derive(Clone, Debug, Default)]
pub struct Update {
    /// `None` means every kit.
    pub kit: Option<Name>,
    pub packages: Moving,
    /// Packages may also move to releases that the catalog lacks.
    pub looks_upstream: bool,
    /// This host does not join a kit that is locked for others.
    pub keeps_hosts: bool,
    /// The new lock is only looked at for its versions. So no vendor is asked for a smaller archive, and a library's locked
    /// archive is not hashed again.
    pub only_compares_versions: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Moving {
    #[default]
    Nothing,
    Named(Vec<Name>),
    Everything,
}

impl Update {
    pub(super) fn in_kit(&self, kit: &Name) -> &Moving {
        if self.kit.as_ref().is_none_or(|only| only == kit) {
            &self.packages
        } else {
            &Moving::Nothing
        }
    }
}

impl Moving {
    pub fn these_or_all(names: Vec<Name>) -> Self {
        if names.is_empty() {
            Self::Everything
        } else {
            Self::Named(names)
        }
    }

    pub fn includes(&self, name: &Name) -> bool {
        match self {
            Self::Nothing => false,
            Self::Named(names) => names.contains(name),
            Self::Everything => true,
        }
    }
}

/// Returns ` --kit NAME`, for the commands in hints.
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
