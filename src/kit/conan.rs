//! Writes the kit as a profile of Conan 2. A profile is a Jinja template, so a path goes in as one of its strings.

use std::path::{Path, PathBuf};

use super::compilers;
use crate::host::{files, slashed};
use crate::model::{Arch, Os, Role};
use crate::toolchain::Facts;
use crate::toolchain::{QUIET_SANITIZERS, TOOLCHAIN_FILE, Toolchain, entry_points};

pub const FILE: &str = "conan-profile";

const DETECTED_COMPILER: &str = "\
{% set compiler, version, program = detect_api.detect_default_compiler() %}
compiler={{ compiler }}
compiler.version={{ detect_api.default_compiler_version(compiler, version) }}
compiler.cppstd={{ \"17\" if compiler == \"msvc\" else \"gnu17\" }}
";

/// Each clang with the first Conan whose settings have it. Conan refuses any other number, and AMD's clang is ahead of
/// LLVM's releases, so the profile states the newest that the running Conan knows. The kit's key tells the packages apart.
const KNOWN_CLANGS: [(u64, &str); 5] = [
    (23, "2.33"),
    (22, "2.27"),
    (21, "2.20"),
    (20, "2.14"),
    (19, "2.8"),
];
/// Every Conan that can read the profile knows this one.
const ALWAYS_KNOWN_CLANG: u64 = 18;

pub fn render(facts: &Facts, toolchain: &Toolchain, kit_folder: &Path) -> String {
    format!(
        "# Written by kitpin, for `conan install --profile`.\n\n[settings]\n{}\n[conf]\n{}\n[buildenv]\n{}",
        settings(facts),
        configuration(facts, toolchain),
        environment(facts, toolchain, kit_folder)
    )
}

fn settings(facts: &Facts) -> String {
    let target = facts.target();
    let os = match target.os {
        Os::Linux => "Linux",
        Os::Macos => "Macos",
        Os::Windows => "Windows",
    };
    let arch = match target.arch {
        Arch::X86_64 => "x86_64",
        Arch::Aarch64 => "armv8",
    };
    let mut text = format!("os={os}\narch={arch}\nbuild_type=Release\n");
    let clang = clang_release(facts);
    match clang {
        Some(release) => {
            let dialect = if target.is_windows() { "" } else { "gnu" };
            text += &format!(
                "compiler=clang\ncompiler.version={}\ncompiler.cppstd={dialect}17\n",
                known_release(release)
            );
        }
        None => text += DETECTED_COMPILER,
    }
    if target.is_windows() {
        // Conan makes `runtime_type` follow the build type.
        text += &format!(
            "compiler.runtime={}\n",
            facts.settings.msvc_runtime.unwrap_or_default()
        );
    }
    text + match (target.is_windows(), clang) {
        (true, Some(_)) => "compiler.runtime_version=v144\n",
        (true, None) => "",
        (false, Some(_)) if target.os == Os::Macos => "compiler.libcxx=libc++\n",
        (false, Some(_)) => "compiler.libcxx=libstdc++11\n",
        (false, None) => {
            "compiler.libcxx={{ detect_api.detect_libcxx(compiler, version, program) }}\n"
        }
    }
}

/// Returns an expression for this release of clang, or for the nearest older one that the running Conan knows.
fn known_release(release: u64) -> String {
    let mut choices = String::new();
    for (clang, conan) in KNOWN_CLANGS {
        if clang <= release {
            choices += &format!("{clang} if conan_version >= \"{conan}\" else ");
        }
    }
    format!("{{{{ {choices}{} }}}}", release.min(ALWAYS_KNOWN_CLANG))
}

/// Returns clang's major number, which names the folder of its own headers. ROCm's version does not tell.
fn clang_release(facts: &Facts) -> Option<u64> {
    let clang = facts
        .tool(Role::Compiler.tool())
        .filter(|_| facts.has_own_compiler())?;
    let top = files::real_path(&clang)
        .ok()?
        .parent()?
        .parent()?
        .to_owned();
    let major = |folder: &PathBuf| files::name_of(folder).split('.').next()?.parse().ok();
    files::children(&top.join("lib/clang"))
        .ok()?
        .iter()
        .filter_map(major)
        .max()
}

/// Values are read as Python, and ` #` would start a comment.
fn configuration(facts: &Facts, toolchain: &Toolchain) -> String {
    let mut text = format!(
        "tools.cmake.cmaketoolchain:user_toolchain={{{{ [profile_dir ~ \"/{TOOLCHAIN_FILE}\"] | string | replace(\"#\", \"\\\\x23\") }}}}\n\
        user.kitpin:kit=\"{}\"\n\
        tools.info.package_id:confs+=[\"user.kitpin:kit\"]\n",
        facts.code_key()
    );
    let is_clang_for_windows = facts.target().is_windows() && facts.has_own_compiler();
    if is_clang_for_windows || facts.holder(Role::Ninja).is_some() {
        text += "tools.cmake.cmaketoolchain:generator=Ninja\n";
    }
    if is_clang_for_windows {
        // Otherwise Conan looks for Visual Studio, to run its developer prompt.
        text += "tools.microsoft.msbuild:installation_path=\n";
    }
    // The kit's own compiler has these in its entry points.
    if !facts.has_own_compiler() {
        let host = &toolchain.host_flags;
        for (name, flags) in [
            ("cflags", host.for_compiles()),
            ("cxxflags", host.for_compiles()),
            ("exelinkflags", host.for_links()),
            ("sharedlinkflags", host.for_links()),
        ] {
            if !flags.is_empty() {
                let list = serde_json::Value::from(flags).to_string();
                text += &format!("tools.build:{name}+={}\n", literal(&list));
            }
        }
    }
    if compilers::uses_cl_style(facts, toolchain) {
        // Only this name makes Conan spell its flags for clang-cl. Conan then hands it to CMake too, which would find the
        // entry point by it, so the second line puts the kit's real compiler back.
        let name = Role::WindowsCompiler.tool();
        text += &format!(
            "tools.build:compiler_executables*={{\"c\": \"{name}\", \"cpp\": \"{name}\"}}\n"
        );
        text += "tools.cmake.cmaketoolchain:extra_variables*={\"CMAKE_C_COMPILER\": \"$CACHE{CMAKE_C_COMPILER}\", \
            \"CMAKE_CXX_COMPILER\": \"$CACHE{CMAKE_CXX_COMPILER}\"}\n";
    }
    text
}

/// This environment serves the kit's CMake and Ninja, and recipes that build without them.
fn environment(facts: &Facts, toolchain: &Toolchain, kit_folder: &Path) -> String {
    let mut text = String::new();
    let mut folders = Vec::new();
    for (name, command) in compilers::variables(toolchain, kit_folder) {
        text += &format!("{name}={}\n", literal(&command));
        folders = vec![entry_points::programs_folder(kit_folder)];
    }
    if let Some(flags) = compilers::linker_variable(facts, toolchain, kit_folder) {
        text += &format!("_LINK_={}\n", literal(&flags));
    }
    if !facts.settings.sanitizers().is_empty() {
        // This pattern means every package but the project's own.
        for (name, value) in QUIET_SANITIZERS {
            text += &format!("!&:{name}={value}\n");
        }
    }
    for prefix in facts
        .prefixes
        .iter()
        .filter(|prefix| !prefix.roles.is_empty())
    {
        folders.extend(prefix.path_folders());
    }
    // Each folder goes in front of the earlier ones.
    for folder in folders.iter().rev() {
        text += &format!("PATH=+(path){}\n", literal(&slashed(folder)));
    }
    text
}

fn literal(text: &str) -> String {
    format!("{{{{ {} }}}}", serde_json::Value::from(text))
}
