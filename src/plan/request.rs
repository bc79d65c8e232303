//! What a project asks of its kits.

use std::collections::BTreeMap;

use crate::error::{Error, join};
use crate::model::{Name, Request, Settings};

/// The kit that `[packages]` and `[settings]` describe.
pub const DEFAULT_KIT: &str = "default";

/// What a project wants of one kit.
#[derive(Clone, Debug, Default)]
pub struct KitRequest {
    /// Normalised, with what it inherits.
    pub settings: Settings,
    pub packages: BTreeMap<Name, Request>,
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
