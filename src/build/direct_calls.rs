//! Gives Meson, autotools and Make what a CMake build gets through its cache variables.

use std::path::Path;

use super::environment::Variables;
use super::inputs::BuildInputs;
use super::pass::Pass;
use super::rpath;
use super::store_link::StoreLink;
use crate::model::{BuildType, Builder, Os, Role};
use crate::toolchain::DirectCalls;

/// Returns what the compiler proxy adds to this pass's commands, or `None` for CMake.
pub fn of(
    builder: Builder,
    inputs: &BuildInputs,
    pass: Pass,
    scratch: &Path,
    store_link: Option<&StoreLink>,
) -> Option<DirectCalls> {
    let compile_flags = match builder {
        Builder::Cmake | Builder::Headers => return None,
        // Meson has build types of its own.
        Builder::Meson => Vec::new(),
        Builder::Autotools | Builder::Make => {
            [&["-fPIC"], flags_of(pass.build_type(inputs))].concat()
        }
    };
    Some(DirectCalls {
        compile_flags: compile_flags.into_iter().map(str::to_owned).collect(),
        rpaths: rpath::for_installed_files(inputs, pass, scratch),
        store_link: store_link.map(StoreLink::paths),
    })
}

/// These are the flags that CMake has for the build type. A change here needs a new `BUILDER_VERSION`.
pub fn flags_of(build_type: BuildType) -> &'static [&'static str] {
    match build_type {
        BuildType::Debug => &["-g"],
        BuildType::Release => &["-O3", "-DNDEBUG"],
    }
}

/// Lets a build start the programs that it links, such as its checks, before they lie where their search path holds.
pub fn add_variables(inputs: &BuildInputs, pass: Pass, variables: &mut Variables) {
    // The libraries that come with a compiler are for its own use, unless the build uses its HIP runtime.
    let linked = inputs.needs.iter().filter(|need| {
        need.roles.contains(&Role::Hip) || need.roles.iter().all(|role| *role == Role::Protoc)
    });
    let folders = linked.filter_map(|need| rpath::library_folder(need, inputs, pass));
    if let Ok(joined) = std::env::join_paths(folders)
        && !joined.is_empty()
        && inputs.abi.target.os == Os::Linux
    {
        variables.insert("LD_LIBRARY_PATH".into(), joined);
    }
}
