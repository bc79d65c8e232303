//! Compares a kit's prefixes with their receipts.

use std::path::Path;

use crate::error::Result;
use crate::kit::{Kit, Member};
use crate::store::{self, Damage, Presence};

/// How one member has fared.
pub struct Verdict<'a> {
    pub member: &'a Member,
    pub damage: Vec<Damage>,
}

pub fn verify(kit: &Kit) -> Result<Vec<Verdict<'_>>> {
    let mut verdicts = Vec::new();
    for member in kit.stored() {
        let damage = if member.path.exists() {
            store::verify(&member.path, true)?
        } else {
            Vec::new()
        };
        verdicts.push(Verdict { member, damage });
    }
    Ok(verdicts)
}

/// Returns the first damage to the kit's compiler proxy or to its entry points.
pub fn verify_proxy(kit: &Kit, kit_folder: &Path) -> Option<Damage> {
    let in_store = kit.local.proxy.as_deref().and_then(Damage::of_proxy);
    in_store.or_else(|| Damage::of_proxy(&kit.program_that_cannot_start(kit_folder)?))
}

impl Verdict<'_> {
    pub fn is_whole(&self) -> bool {
        self.damage.is_empty() && self.member.presence == Presence::Ready
    }

    /// One line for each thing that is wrong.
    pub fn problems(&self) -> Vec<String> {
        let mut problems: Vec<String> = self.damage.iter().map(ToString::to_string).collect();
        match &self.member.presence {
            Presence::Absent if problems.is_empty() => {
                problems.push(format!(
                    "its folder `{}` is missing",
                    self.member.path.display()
                ));
            }
            Presence::Moved(old) => problems.push(format!(
                "it has moved from `{old}`, which some of its files still name"
            )),
            _ => {}
        }
        problems
    }
}
