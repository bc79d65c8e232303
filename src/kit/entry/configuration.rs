//! clang's configuration files. Each driver style has three: for every call, for HIP, and for linking.

use std::collections::BTreeMap;

use crate::host::msvc::Sysroot;
use crate::host::slashed;
use crate::kit::integration::{hip, msvc};
use crate::kit::output::{MODULES_FOLDER, OVERLAY_FILE};
use crate::model::{Driver, Role, Rpath, Runtime, Target};
use crate::toolchain::Facts;

#[derive(Default)]
struct Flags {
    always: Vec<String>,
    hip: Vec<String>,
    link: Vec<String>,
}

/// Each file's text, by its name.
pub fn files(facts: &Facts, sysroot: Option<&Sysroot>) -> BTreeMap<String, String> {
    let mut styles = vec![Driver::Gnu];
    if facts.target().is_windows() {
        styles.push(Driver::Cl);
    }
    let mut files = BTreeMap::new();
    for driver in styles {
        let mut flags = Flags::default();
        flags.add_common(facts, driver);
        if facts.target().is_windows() {
            flags.add_windows(facts, sysroot, driver);
        } else {
            flags.add_linux(facts);
        }
        files.insert(format!("{driver}.cfg"), render(&flags.always));
        files.insert(format!("{driver}-hip.cfg"), render(&flags.hip));
        files.insert(format!("{driver}-link.cfg"), render(&flags.link));
    }
    files
}

impl Flags {
    fn add_common(&mut self, facts: &Facts, driver: Driver) {
        self.always.extend(hip::clang_flags(facts));
        let Some(rocm) = facts.holder(Role::Hip) else {
            return;
        };
        let root = slashed(&rocm.path);
        let mut paths = vec![format!("--rocm-path={root}"), format!("--hip-path={root}")];
        if let Some(bitcode) = rocm.tool("device-libs") {
            paths.push(format!("--rocm-device-lib-path={}", slashed(&bitcode)));
        }
        self.hip.push(hip::PLATFORM_FLAG.into());
        let device_flags = facts.settings.device_flags();
        if driver == Driver::Gnu {
            self.always.extend(paths);
            self.hip.extend_from_slice(device_flags);
        } else {
            for flag in paths.iter().chain(device_flags) {
                self.hip.push(format!("/clang:{flag}"));
            }
        }
    }

    /// Its search paths are not here, where they would come ahead of the user's own.
    fn add_linux(&mut self, facts: &Facts) {
        if let Some(sysroot) = facts.tool(Role::Sysroot.tool()) {
            self.always.push(format!("--sysroot={}", slashed(&sysroot)));
        }
        if facts.settings.rpath == Some(Rpath::None) {
            self.link.push("-fno-rtlib-add-rpath".into());
        }
    }

    fn add_windows(&mut self, facts: &Facts, sysroot: Option<&Sysroot>, driver: Driver) {
        let is_cl = driver == Driver::Cl;
        let spelled = |cl: &str, gnu: &str| if is_cl { cl } else { gnu }.to_owned();
        self.always.extend([
            format!("--target={}", Target(facts.target())),
            "-fuse-ld=lld".into(),
            match facts.settings.msvc_runtime.unwrap_or_default() {
                Runtime::Dynamic => spelled("/MD", "-fms-runtime-lib=dll"),
                Runtime::Static => spelled("/MT", "-fms-runtime-lib=static"),
            },
        ]);
        for folder in facts.header_folders() {
            self.always
                .extend([spelled("/imsvc", "-isystem"), slashed(&folder)]);
        }
        let overlay = format!("<CFGDIR>/../{MODULES_FOLDER}/{OVERLAY_FILE}");
        let to_linker = msvc::linker_flags(facts, sysroot, &overlay);
        if let Some(sysroot) = sysroot {
            self.always.extend([
                spelled("/vctoolsdir", "-Xmicrosoft-visualc-tools-root"),
                slashed(&sysroot.vc_tools),
                spelled("/winsdkdir", "-Xmicrosoft-windows-sdk-root"),
                slashed(&sysroot.sdk),
                spelled("/winsdkversion", "-Xmicrosoft-windows-sdk-version"),
                sysroot.sdk_version.to_string(),
            ]);
            // Without a cl.exe to ask, clang claims to be an older MSVC than these headers accept.
            if let Some(minor) = sysroot.toolset.to_string().split('.').nth(1) {
                self.always
                    .push(format!("-fms-compatibility-version=19.{minor}"));
            }
            if !facts.host.is_windows() {
                self.always.extend([
                    spelled("-vfsoverlay", "-ivfsoverlay"),
                    overlay,
                    "-Wno-nonportable-include-path".into(),
                ]);
            }
        }

        if is_cl {
            self.link.push("/link".into());
            self.link.extend(to_linker);
        } else {
            // Otherwise this driver links the static runtime too, whatever the objects ask for.
            self.link.push("-nostartfiles".into());
            for flag in to_linker {
                self.link.extend(["-Xlinker".into(), flag]);
            }
        }
    }
}

fn render(flags: &[String]) -> String {
    let mut text = String::from("# Written by kitpin. `kitpin install` replaces it.\n");
    for flag in flags {
        let escaped = flag.replace('\\', r"\\").replace('"', "\\\"");
        text += &format!("\"{escaped}\"\n");
    }
    text
}
