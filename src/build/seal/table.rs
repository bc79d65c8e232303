//! Reads the lists of what a sealed build may have of the machine. `data/sealed-build.toml` explains each.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::model::Role;

pub static TABLE: LazyLock<Table> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../data/sealed-build.toml"))
        .expect("the built-in table for sealed builds is valid")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Table {
    pub programs: Vec<String>,
    pub with_machine_tools: BTreeMap<Role, Vec<String>>,
    pub binary_tools: Vec<String>,
    pub c_headers: Vec<String>,
    pub c_libraries: Vec<String>,
    pub cxx_libraries: Vec<String>,
}
