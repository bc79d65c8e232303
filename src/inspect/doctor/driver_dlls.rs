//! AMD's Windows driver brings HIP's DLLs too, and puts them where Windows looks before `PATH`.

use super::checks::Checks;
use crate::error::join;
use crate::host::{files, process};
use crate::kit::Kit;
use crate::kit::integration::foreign_install;
use crate::model::Role;

pub fn check(checks: &mut Checks, kit: &Kit) {
    let Some(rocm) = kit.holder(Role::Hip) else {
        return;
    };
    let own = files::children(&rocm.path.join("bin")).unwrap_or_default();
    let mut names: Vec<String> = own.iter().map(|path| files::name_of(path)).collect();
    names.retain(|name| foreign_install::is_driver_dll(name));
    for folder in process::system_folders() {
        let mut shadowed = names.clone();
        shadowed.retain(|name| folder.join(name).exists());
        if shadowed.is_empty() {
            continue;
        }
        let listed = join(shadowed.iter().map(|name| format!("`{name}`")));
        checks.warning(
            "driver",
            format!(
                "`{}` has its own {listed}, which Windows loads ahead of the kit's on `PATH`",
                folder.display()
            ),
            "CMake builds get the kit's beside each program; start any other program with `kitpin run`",
        );
    }
}
