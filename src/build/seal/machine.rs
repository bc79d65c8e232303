//! Decides what one pass of a build gets of the machine.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::compiler_folders::CompilerFolders;
use super::sysroot::SysrootLinks;
use crate::build::inputs::{BuildInputs, Compiler};
use crate::build::pass::Pass;
use crate::error::Result;
use crate::host::{files, pending, process, slashed};
use crate::kit::SystemCompiler;
use crate::model::{Digest, Os, Role};
use crate::toolchain::Facts;
use crate::toolchain::seal::{MachineCompiler, Seal, Watch};

/// This file lies in a sysroot. It makes GCC name none of its folders to the linker, since those include the system's.
const GCC_SPECS: (&str, &str) = ("no-folders.specs", "*link_libgcc:\n\n\n");

pub struct Machine<'a> {
    is_sealed: bool,
    compiler: Option<&'a SystemCompiler>,
    /// These are known only in a sealed build with the machine's compiler, on Linux.
    folders: Option<CompilerFolders>,
    /// This is `None` where the kit has the C library, and for Windows.
    links: Option<Arc<SysrootLinks>>,
}

impl<'a> Machine<'a> {
    pub fn for_pass(inputs: &'a BuildInputs, pass: Pass) -> Result<Self> {
        let abi = &inputs.abi;
        let compiler = match pass.compiler(abi) {
            Compiler::System(system) => Some(system),
            Compiler::Pinned => None,
        };
        // Apple's compilers take all from their SDK, and a ROCm in `/usr` cannot be told from the rest of the machine.
        let is_sealed = !inputs.sees_machine
            && abi.host.os != Os::Macos
            && inputs.seen().all(|prefix| prefix.path != Path::new("/usr"));
        let is_for_linux = is_sealed && pass.target(abi).os == Os::Linux;
        let folders = compiler
            .filter(|_| is_for_linux)
            .map(CompilerFolders::of)
            .transpose()?;
        let has_own_cxx = compiler.is_none()
            && inputs
                .holder(Role::Compiler)
                .is_some_and(|own| !own.layout.link_dirs.is_empty());
        let needs_links = is_for_linux && inputs.holder(Role::Sysroot).is_none();
        let links = needs_links.then(|| SysrootLinks::find(folders.as_ref(), !has_own_cxx));
        Ok(Self {
            is_sealed,
            compiler,
            links: links.transpose()?,
            folders,
        })
    }

    /// Returns a digest of all that the pass takes from the machine, or says why there can be none.
    pub fn digest(&self) -> Result<Digest, String> {
        if self.compiler.is_some_and(SystemCompiler::is_visual_studio) {
            return Err("it is compiled by this machine's Visual Studio".into());
        }
        if !self.is_sealed || self.compiler.is_some() && self.folders.is_none() {
            return Err(
                "kitpin cannot tell this machine's compiler and C library from another's".into(),
            );
        }
        if let Some(flag) = self
            .folders
            .as_ref()
            .and_then(|own| own.native_flag.as_ref())
        {
            return Err(format!("this machine's compiler is called with `{flag}`"));
        }
        let folders = [self.compiler_program_folders(), process::system_folders()].concat();
        let [assembler, linker] = ["as", "ld"].map(|name| {
            folders
                .iter()
                .map(move |folder| folder.join(name))
                .find(|path| path.is_file())
        });
        let programs = self.compiler.map(|own| {
            let programs = [&own.c, &own.cxx]
                .into_iter()
                .chain(&assembler)
                .chain(&linker);
            Vec::from_iter(programs.map(Digest::of_file))
        });
        let libraries = self.links.as_ref().map(|links| links.digest());
        Ok(Digest::of(&(programs, libraries.transpose()?)))
    }

    /// Makes the sysroot, which the passes of a build share, and says what the build may read.
    pub fn seal(&self, facts: &Facts, scratch: &Path, workspace: &Path) -> Result<Option<Seal>> {
        if !self.is_sealed {
            return Ok(None);
        }
        let sysroot = sysroot_in(scratch);
        // This file comes last, so a sysroot that a kill has left half made lacks it.
        let is_made = sysroot.join(GCC_SPECS.0).exists();
        if let Some(links) = self.links.as_ref().filter(|_| !is_made) {
            links.make(&sysroot)?;
            pending::replace(&sysroot.join(GCC_SPECS.0), GCC_SPECS.1.as_bytes())?;
        }

        let mut unpinned = Vec::new();
        if let Some(microsofts) = &facts.machine_sysroot {
            unpinned.extend([microsofts.vc_tools.clone(), microsofts.sdk.clone()]);
        }
        // CMake sorts the places of a search by their roots, so one root for a whole store keeps their order.
        let mut search_roots = Vec::from_iter(scratch.parent().map(Path::to_owned));
        for prefix in &facts.prefixes {
            let store = prefix.path.parent().filter(|_| prefix.pinned);
            let root = store.unwrap_or(&prefix.path).to_owned();
            if !search_roots.contains(&root) {
                search_roots.push(root);
            }
        }
        search_roots.extend_from_slice(&unpinned);
        if facts.host.is_windows() {
            search_roots.extend(self.program_folders());
        }
        // Visual Studio's compiler finds its tools and libraries in folders that only it knows.
        if self.compiler.is_some_and(SystemCompiler::is_visual_studio) {
            search_roots.clear();
        }

        let mut readable = Vec::new();
        for folder in facts
            .prefixes
            .iter()
            .map(|prefix| &prefix.path)
            .chain(&unpinned)
        {
            readable.extend([folder.clone(), files::real_path(folder)?]);
        }
        readable.extend(self.folders.iter().flat_map(|own| own.headers.clone()));
        readable.dedup();
        Ok(Some(Seal {
            workspace: workspace.to_owned(),
            readable,
            sysroot: self.links.is_some().then_some(sysroot),
            search_roots,
        }))
    }

    /// Returns the machine's compilers for C and C++, if the pass uses them through entry points.
    pub fn compilers(&self, watch: &Watch) -> Option<[MachineCompiler; 2]> {
        let compiler = self.compiler.filter(|_| cfg!(unix))?;
        let (mut arguments, mut link_arguments) = (Vec::new(), Vec::new());
        let sysroot = watch.seal.as_ref().and_then(|seal| seal.sysroot.as_ref());
        if let (Some(sysroot), Some(folders), Some(links)) = (sysroot, &self.folders, &self.links) {
            arguments.push(format!("--sysroot={}", slashed(sysroot)));
            if folders.is_gcc {
                // Otherwise it names a header by its real path or by the link's, whichever is shorter.
                arguments.push("-fno-canonical-system-headers".into());
                link_arguments.push(format!("-specs={}", slashed(&sysroot.join(GCC_SPECS.0))));
            }
            for folder in &folders.libraries {
                link_arguments.push(format!(
                    "-L{}",
                    slashed(&sysroot.join(links.place_of(folder)))
                ));
                // GNU's linker wants to see what a need's shared libraries load. It links nothing from such a folder.
                link_arguments.push(format!("-Wl,-rpath-link,{}", slashed(folder)));
            }
        }
        let mut path = self.compiler_program_folders();
        path.extend(process::system_folders());
        Some(
            [(&compiler.c, 0), (&compiler.cxx, 1)].map(|(program, index)| MachineCompiler {
                program: program.clone(),
                arguments: [&compiler.arguments[index][..], &arguments].concat(),
                link_arguments: link_arguments.clone(),
                path: path.clone(),
            }),
        )
    }

    /// Lists the machine's folders that are on the build's `PATH`. Windows has no links that could stand in for them.
    pub fn program_folders(&self) -> Vec<PathBuf> {
        if self.is_sealed && cfg!(unix) {
            return Vec::new();
        }
        let mut folders = self.compiler_program_folders();
        folders.extend(cfg!(unix).then(|| "/usr/local/bin".into()));
        folders.extend(process::system_folders());
        folders
    }

    /// A wrapper, or a compiler with its own assembler, calls the programs beside it by name.
    pub fn compiler_program_folders(&self) -> Vec<PathBuf> {
        let programs = self.compiler.into_iter().flat_map(|own| [&own.c, &own.cxx]);
        let mut folders =
            Vec::from_iter(programs.filter_map(|program| Some(program.parent()?.to_owned())));
        folders.dedup();
        folders.retain(|folder| !process::system_folders().contains(folder));
        folders
    }
}

pub fn sysroot_in(scratch: &Path) -> PathBuf {
    scratch.join(".sysroot")
}
