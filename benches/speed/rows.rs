//! The rows of the table.

use crate::apt::{debs, index};
use crate::archives::{audit, one_archive, scale, slow_server, tar_gz, zip};
use crate::builds::{build_cache, overhead, reproducible};
use crate::develop::develop;
use crate::installed::{all_installed, chain, kits, many_packages};
use crate::libraries::libraries;
use crate::rig::Rig;
use crate::rocm::{change, cold_rocm, describe_rocm};

pub fn run(wanted: &[String]) {
    let rig = Rig::new();
    let archives = describe_rocm(&rig);
    println!("| work | kitpin | beside | ratio | goal |\n|---|---|---|---|---|");
    let groups: [(&str, &dyn Fn()); 19] = [
        ("rocm", &|| cold_rocm(&rig, &archives)),
        ("change", &|| change(&rig)),
        ("debs", &|| debs(&rig)),
        ("installed", &|| all_installed(&rig)),
        ("many", &|| many_packages(&rig)),
        ("chain", &|| chain(&rig)),
        ("kits", &|| kits(&rig)),
        ("tar.gz", &|| tar_gz(&rig)),
        ("tar.xz", &|| {
            one_archive(&rig, "tar.xz", "large.tar.xz", "tar -xJf", 0.5);
        }),
        ("zip", &|| zip(&rig)),
        ("slow", &|| slow_server(&rig)),
        ("scale", &|| scale(&rig)),
        ("audit", &|| audit(&rig)),
        ("index", &|| index(&rig)),
        ("overhead", &|| overhead(&rig)),
        ("cache", &|| build_cache(&rig)),
        ("reproducible", &|| reproducible(&rig)),
        ("develop", &|| develop(&rig)),
        ("libraries", &|| libraries(&rig)),
    ];
    for (name, group) in groups {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            group();
        }
    }
}
