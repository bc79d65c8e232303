//! Which entry points a kit has, and what they must know of it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::join_with;
use crate::kit::integration::hip;
use crate::kit::reproducible;
use crate::model::{Digest, Driver, Role};
use crate::toolchain::Facts;

/// For `HIPCXX`. Makefiles expect hipcc there, and CMake refuses any program with `hipcc` in its name.
pub const HIP_COMPILER: &str = "hip-clang++";

#[derive(Deserialize, Serialize)]
pub struct Description {
    /// Changes with the configuration files, and the entry points with it, so that ccache sees another compiler.
    pub configuration: Digest,
    /// With commas. Empty without ROCm.
    pub gpus: String,
    /// The word for the kit's operating system in a target triple.
    pub system: String,
    /// What activation would set for HIP's own tools.
    pub hip_variables: BTreeMap<String, String>,
    pub entries: BTreeMap<String, Entry>,
    /// From the kit's folder, if its builds are reproducible.
    pub launcher: Option<PathBuf>,
}

#[derive(Deserialize, Serialize)]
pub struct Entry {
    pub kind: Kind,
    /// A list of GPUs can be given without one.
    pub program: Option<PathBuf>,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Clang,
    ClangCl,
    Hipcc,
    Hipconfig,
    GpuList,
    AgentList,
}

impl Description {
    pub fn of(facts: &Facts, configuration: Digest) -> Self {
        let is_for_windows = facts.target().is_windows();
        let mut description = Self {
            configuration,
            gpus: String::new(),
            system: if is_for_windows { "windows" } else { "linux" }.into(),
            hip_variables: BTreeMap::new(),
            entries: BTreeMap::new(),
            launcher: (facts.settings.is_reproducible())
                .then(|| reproducible::program(Path::new(""))),
        };
        if facts.holder(Role::Compiler).is_none() {
            return description;
        }
        let cl_name = Role::WindowsCompiler.tool();
        let clang_cl = facts.tool(cl_name).filter(|_| is_for_windows);
        description.add(cl_name, Kind::ClangCl, clang_cl.clone());
        // Beside a cross kit's clang-cl, plain clang goes on building for this machine.
        if facts.host.is_windows() || facts.settings.driver_on(facts.host) == Driver::Gnu {
            description.add("clang", Kind::Clang, facts.tool("clang"));
            description.add("clang++", Kind::Clang, facts.tool("clang-cxx"));
        }
        if facts.holder(Role::Hip).is_none() {
            return description;
        }

        description.gpus = join_with(facts.settings.gpus(), ",");
        for (name, value) in hip::environment(facts) {
            description.hip_variables.insert(name.into(), value);
        }
        description.add("amdclang", Kind::Clang, facts.tool("clang"));
        description.add("amdclang++", Kind::Clang, facts.tool("clang-cxx"));
        description.add("amdclang-cl", Kind::ClangCl, clang_cl);
        let hipcc = hip::program(facts, "hipcc");
        description.add("hipcc", Kind::Hipcc, hipcc.clone());
        match hipcc {
            Some(_) => description.add(HIP_COMPILER, Kind::Hipcc, hipcc),
            None => description.add(HIP_COMPILER, Kind::Clang, facts.tool("clang-cxx")),
        }
        description.add(
            "hipconfig",
            Kind::Hipconfig,
            hip::program(facts, "hipconfig"),
        );
        for (name, kind) in [
            ("amdgpu-arch", Kind::GpuList),
            ("offload-arch", Kind::GpuList),
            ("rocm_agent_enumerator", Kind::AgentList),
        ] {
            let program = hip::program(facts, name);
            description
                .entries
                .insert(name.into(), Entry { kind, program });
        }
        description
    }

    fn add(&mut self, name: &str, kind: Kind, program: Option<PathBuf>) {
        if program.is_some() {
            self.entries.insert(name.into(), Entry { kind, program });
        }
    }
}
