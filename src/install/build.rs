//! Builds a package from source, with the kit's own toolchain and a locked CMake and Ninja.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::Installer;
use crate::error::{Error, Result};
use crate::host::{files, msvc, process, slashed};
use crate::kit::{self, Kit, Member, SystemCompiler, TOOLCHAIN_FILE};
use crate::model::{BuildStep, RelPath, Role};
use crate::report::{Progress, check_interrupt};
use crate::unpack::Tree;

/// Variables that would change what is built without changing the prefix's key.
const FOREIGN_VARIABLES: &[&str] = &[
    "CC",
    "CXX",
    "CFLAGS",
    "CXXFLAGS",
    "CPPFLAGS",
    "LDFLAGS",
    "RCFLAGS",
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH",
    "DESTDIR",
    "CL",
    "_CL_",
    "LINK",
    "_LINK_",
    "INCLUDE",
    "LIB",
    "NINJA_STATUS",
];

struct Build<'a> {
    installer: &'a Installer,
    kit: &'a Kit,
    member: &'a Member,
    /// The unpacked sources. Names that start with a dot are this module's.
    scratch: &'a Path,
    log: fs_err::File,
}

/// One run through all steps.
#[derive(Clone, Copy)]
struct Pass {
    configuration: &'static str,
    /// It makes the package's programs for the build machine, and not the libraries.
    tools: bool,
}

impl Installer {
    /// Builds Debug and Release side by side, and adds the result to `tree`.
    pub(super) fn build(
        &self,
        kit: &Kit,
        member: &Member,
        scratch: &Path,
        tree: &Tree,
    ) -> Result<()> {
        let log = self.store.log(&member.id);
        files::replace(&log, b"")?;
        let mut build = Build {
            installer: self,
            kit,
            member,
            scratch,
            log: fs_err::OpenOptions::new().append(true).open(&log)?,
        };
        for output in kit::folder::outputs(&kit.for_building().facts(), &scratch.join(".kit"))? {
            output.apply()?;
        }
        if member.recipe.builds_own_tools() {
            let pass = Pass {
                configuration: "Release",
                tools: true,
            };
            build.run(pass)?;
            for tool in member.recipe.layout.tools.values() {
                tree.add_built(&tool.under(&build.destination(pass)), tool, "")?;
            }
        }
        // Release goes last, so that a file of which there is only one is its.
        let passes = ["Debug", "Release"].map(|configuration| Pass {
            configuration,
            tools: false,
        });
        passes.into_iter().try_for_each(|pass| build.run(pass))?;
        let installed = build.destination(passes[0]);
        tree.add_built(&installed, &RelPath::default(), &slashed(&installed))
    }
}

impl Build<'_> {
    fn destination(&self, pass: Pass) -> PathBuf {
        self.scratch
            .join(if pass.tools { ".tools" } else { ".out" })
    }

    fn is_for_build_machine(&self, pass: Pass) -> bool {
        pass.tools && self.kit.plan.target() != self.kit.plan.host
    }

    fn program(&self, role: Role) -> Result<PathBuf> {
        let name = role.tool();
        let usual = |member: &Member| {
            member
                .path
                .join("bin")
                .join(format!("{name}{}", std::env::consts::EXE_SUFFIX))
        };
        let found = self
            .kit
            .plan
            .roles
            .holder(role)
            .and_then(|holder| self.kit.member(holder))
            .map(|member| member.tool(name).unwrap_or_else(|| usual(member)));
        found.ok_or_else(|| {
            Error::new(format!("the lock has no `{name}` for this source build"))
                .hint("run `kitpin lock`")
        })
    }

    fn run(&mut self, pass: Pass) -> Result<()> {
        for (index, step) in self.member.recipe.build.iter().enumerate() {
            let kind = if pass.tools {
                "tools"
            } else {
                pass.configuration
            };
            let label = format!("{}: building {} ({kind})", self.member.recipe, step.name);
            // A native build's tools share the Release folder, so nothing is compiled twice.
            let folder = self.scratch.join(format!(
                ".{}{index}",
                if self.is_for_build_machine(pass) {
                    "H"
                } else {
                    &pass.configuration[..1]
                }
            ));
            self.installer
                .report
                .progress(&label, Progress::Steps { done: 0, total: 0 });
            let mut ninja = Command::new(self.program(Role::Ninja)?);
            ninja.arg("-C").arg(&folder).arg("install");
            ninja.args(
                crate::host::var("CMAKE_BUILD_PARALLEL_LEVEL").map(|jobs| format!("-j{jobs}")),
            );
            let outcome = self
                .execute(self.configure(step, pass, &folder)?, pass, &label)
                .and_then(|()| self.execute(ninja, pass, &label));
            self.installer.report.progress(&label, Progress::Finished);
            outcome?;
        }
        Ok(())
    }

    fn configure(&self, step: &BuildStep, pass: Pass, folder: &Path) -> Result<Command> {
        let mut command = Command::new(self.program(Role::Cmake)?);
        command
            .args(["-G", "Ninja", "--no-warn-unused-cli", "-S"])
            .arg(step.dir.under(self.scratch))
            .arg("-B")
            .arg(folder);
        // An earlier pass in this folder may have cached them.
        command.args(step.tool_options.keys().map(|name| format!("-U{name}")));
        let mut define = |name: &str, value: &str| _ = command.arg(format!("-D{name}={value}"));
        let destination = slashed(&self.destination(pass));
        for (name, value) in [
            (
                "CMAKE_MAKE_PROGRAM",
                slashed(&self.program(Role::Ninja)?).as_str(),
            ),
            ("CMAKE_BUILD_TYPE", pass.configuration),
            ("CMAKE_INSTALL_PREFIX", &destination),
            ("CMAKE_PREFIX_PATH", &destination),
            ("CMAKE_INSTALL_LIBDIR", "lib"),
            ("BUILD_SHARED_LIBS", "OFF"),
            ("BUILD_TESTING", "OFF"),
            ("CMAKE_POSITION_INDEPENDENT_CODE", "ON"),
            ("CMAKE_DEBUG_POSTFIX", "d"),
            ("CMAKE_SKIP_INSTALL_RPATH", "ON"),
            ("CMAKE_POLICY_VERSION_MINIMUM", "3.5"),
            // No `.pdb` file is installed, so the objects hold their own debug information.
            ("CMAKE_POLICY_DEFAULT_CMP0141", "NEW"),
            (
                "CMAKE_MSVC_DEBUG_INFORMATION_FORMAT",
                "$<$<CONFIG:Debug>:Embedded>",
            ),
            ("CMAKE_FIND_USE_PACKAGE_REGISTRY", "OFF"),
            ("FETCHCONTENT_FULLY_DISCONNECTED", "ON"),
        ] {
            define(name, value);
        }
        if !self.is_for_build_machine(pass) {
            define(
                "CMAKE_TOOLCHAIN_FILE",
                &slashed(&self.scratch.join(".kit").join(TOOLCHAIN_FILE)),
            );
        }
        match self
            .kit
            .local
            .compiler
            .as_ref()
            .filter(|_| self.uses_system_compiler(pass))
        {
            Some(SystemCompiler::VisualStudio { .. }) => ["CMAKE_C_COMPILER", "CMAKE_CXX_COMPILER"]
                .into_iter()
                .for_each(|name| define(name, "cl")),
            Some(SystemCompiler::Pair { c, cxx, .. }) => {
                define("CMAKE_C_COMPILER", &slashed(c));
                define("CMAKE_CXX_COMPILER", &slashed(cxx));
            }
            // The programs must start without the compiler's own C++ library beside them.
            None if !self.kit.plan.target().is_windows() => {
                define("CMAKE_EXE_LINKER_FLAGS", "-static-libstdc++ -static-libgcc")
            }
            None => {}
        }
        step.options
            .iter()
            .chain(step.tool_options.iter().filter(|_| pass.tools))
            .for_each(|(name, value)| define(name, value));
        Ok(command)
    }

    fn uses_system_compiler(&self, pass: Pass) -> bool {
        self.kit.compiler().is_none() || self.is_for_build_machine(pass)
    }

    /// Runs a command with its output going to the log, and turns Ninja's `[done/total]` into progress.
    fn execute(&mut self, mut command: Command, pass: Pass, label: &str) -> Result<()> {
        for (name, _) in std::env::vars_os() {
            let upper = name.to_string_lossy().to_uppercase();
            if FOREIGN_VARIABLES.contains(&upper.as_str())
                || upper.starts_with("CMAKE_")
                || upper.ends_with("_ROOT")
            {
                command.env_remove(name);
            }
        }
        let plan = &self.kit.plan;
        let arch = if self.is_for_build_machine(pass) {
            plan.host.arch
        } else {
            plan.target().arch
        };
        if let Some((_, prompt)) = self
            .uses_system_compiler(pass)
            .then(|| msvc::compiler(&arch.to_string()))
            .flatten()
        {
            command.envs(prompt);
        }
        writeln!(
            self.log,
            "$ {:?} {:?}",
            command.get_program(),
            command.get_args().collect::<Vec<_>>()
        )?;
        let (output, writer) = std::io::pipe()?;
        let program = Path::new(command.get_program()).to_owned();
        let child = command
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn();
        drop(command);
        let mut child = child.map_err(|error| {
            Error::new(format!("cannot start `{}`", program.display()))
                .cause(error)
                .hint("run `kitpin doctor`")
        })?;
        let copied = BufReader::new(output).split(b'\n').try_for_each(|line| {
            let line = String::from_utf8_lossy(&line?).into_owned();
            writeln!(self.log, "{line}")?;
            let counts = line
                .strip_prefix('[')
                .and_then(|rest| rest.split_once(']')?.0.split_once('/'));
            if let Some((Ok(done), Ok(total))) =
                counts.map(|(done, total)| (done.parse(), total.parse()))
            {
                self.installer
                    .report
                    .progress(label, Progress::Steps { done, total });
            }
            check_interrupt()
        });
        if copied.is_err() {
            let _ = child.kill();
        }
        let status = child.wait()?;
        copied.and(check_interrupt())?;
        if status.success() {
            return Ok(());
        }
        let log = self.log.path();
        let end = process::last_lines(&String::from_utf8_lossy(&fs_err::read(log)?), 25);
        let end: Vec<String> = end
            .lines()
            .map(|line| line.chars().take(300).collect())
            .collect();
        Err(Error::new(format!("its source build failed ({status})"))
            .cause(format!("the log ends with:\n{}", end.join("\n")))
            .hint(format!("the whole log is `{}`", log.display())))
    }
}
