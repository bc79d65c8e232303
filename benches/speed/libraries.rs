//! Six real libraries, built by kitpin, Conan and vcpkg, and then taken from each tool's binary cache.
//!
//! All three use the kit's compiler, CMake and Ninja, and make static libraries for Debug and Release. The kit's
//! prebuilt packages are installed before the clock starts.

use std::fs;

use crate::conan_server::ConanServer;
use crate::rig::{Rig, row};

/// The line of `kitpin.toml`, the Conan recipe and the vcpkg port are all made from this.
struct Library {
    name: &'static str,
    version: &'static str,
    /// This is the name of its sources in the tests' mirror.
    archive: &'static str,
    options: &'static [(&'static str, &'static str)],
    needs: &'static [&'static str],
    patch: Option<&'static str>,
    /// This is the name and the installed folder of its CMake package, if it has one.
    cmake_package: Option<(&'static str, &'static str)>,
    /// The peers install such a library once for both configurations, as their public recipes do.
    only_headers: bool,
}

/// osmpbf's tool would take zlib from the machine. Unlike the example's patch, this has the context that vcpkg needs.
const WITHOUT_TOOLS: &str = "\
--- a/CMakeLists.txt
+++ b/CMakeLists.txt
@@ -19,4 +19,4 @@
 # The osmpbf-outline tool does not compile on Windows because getopt.h is missing
-if(NOT MSVC)
+if(FALSE)
     add_subdirectory(tools)
 endif()
";

const LIBRARIES: [Library; 6] = [
    Library {
        name: "cjson",
        version: "1.7.18",
        archive: "cjson_1.7.18.orig.tar.gz",
        options: &[
            ("BUILD_SHARED_LIBS", "OFF"),
            ("ENABLE_CJSON_TEST", "OFF"),
            ("ENABLE_CUSTOM_COMPILER_FLAGS", "OFF"),
        ],
        needs: &[],
        patch: None,
        cmake_package: Some(("cJSON", "lib/cmake/cJSON")),
        only_headers: false,
    },
    Library {
        name: "cxxopts",
        version: "3.2.1",
        archive: "cxxopts_3.2.1.orig.tar.gz",
        options: &[
            ("CXXOPTS_BUILD_EXAMPLES", "OFF"),
            ("CXXOPTS_BUILD_TESTS", "OFF"),
        ],
        needs: &[],
        patch: None,
        cmake_package: Some(("cxxopts", "lib/cmake/cxxopts")),
        only_headers: true,
    },
    Library {
        name: "fmt",
        version: "10.1.1",
        archive: "fmtlib_10.1.1+ds1.orig.tar.gz",
        options: &[("FMT_DOC", "OFF"), ("FMT_TEST", "OFF")],
        needs: &[],
        patch: None,
        cmake_package: Some(("fmt", "lib/cmake/fmt")),
        only_headers: false,
    },
    Library {
        name: "osmpbf",
        version: "1.5.1",
        archive: "osmpbf_1.5.1.orig.tar.gz",
        options: &[],
        needs: &[],
        patch: Some(WITHOUT_TOOLS),
        cmake_package: None,
        only_headers: false,
    },
    Library {
        name: "rocprim",
        version: "6.4.3",
        archive: "rocprim_6.4.3.orig.tar.gz",
        options: &[],
        needs: &[],
        patch: None,
        cmake_package: Some(("rocprim", "lib/cmake/rocprim")),
        only_headers: true,
    },
    Library {
        name: "spdlog",
        version: "1.15.2",
        archive: "spdlog_1.15.2+ds.orig.tar.xz",
        options: &[
            ("SPDLOG_BUILD_EXAMPLE", "OFF"),
            ("SPDLOG_FMT_EXTERNAL", "ON"),
        ],
        needs: &["fmt"],
        patch: None,
        cmake_package: Some(("spdlog", "lib/cmake/spdlog")),
        only_headers: false,
    },
];

/// kitpin sets these in every build, so the peers' recipes set them too.
const COMMON_OPTIONS: [(&str, &str); 4] = [
    ("BUILD_SHARED_LIBS", "OFF"),
    ("BUILD_TESTING", "OFF"),
    ("CMAKE_POLICY_VERSION_MINIMUM", "3.5"),
    ("CMAKE_POSITION_INDEPENDENT_CODE", "ON"),
];

/// The packages come last, so that the libraries' lines can follow.
const PREBUILT: &str = r#"schema = 1

[settings]
gpu-targets = ["gfx90a"]

[packages]
cmake = "4.4"
ninja = "1.13"
protobuf = "31.1"
rocm = "6.3"
"#;

const KITPIN: &str = "kitpin -C sealed install --yes";

pub fn libraries(rig: &Rig) {
    write_recipes(rig);
    let server = ConanServer::start(rig);
    let conan_build = conan_install(rig, "--no-remote --build missing");
    let vcpkg_build = vcpkg_install(rig, "");
    let unsealed_build = "kitpin -C system install --yes";
    let [sealed, unsealed, conan, vcpkg] = rig.compare(
        1,
        || start_without_builds(rig),
        [KITPIN, unsealed_build, &conan_build, &vcpkg_build],
    );
    let peers = [("Conan", conan), ("vcpkg", vcpkg)];
    row("six libraries from source", sealed, &peers, 0.8);
    row("the seal", sealed, &[("`system = true`", unsealed)], 1.05);

    // vcpkg had the last turn, so its builds are still there.
    assert!(has_compiled(rig));
    rig.time(KITPIN);
    rig.time(&conan_build);
    fill_caches(rig, &server);
    from_caches(rig, &server);
}

/// Gives the peers their recipes and sources too, so that no tool's time has that in it.
fn start_without_builds(rig: &Rig) {
    start_afresh(rig);
    for library in &LIBRARIES {
        rig.time(&format!(
            "{} export ../recipes/{}",
            conan(rig),
            library.name
        ));
        let downloads = rig.work.join("run/vcpkg/downloads");
        let archive = rig.cache.join("mirror").join(library.archive);
        fs::copy(archive, downloads.join(library.archive)).unwrap();
    }
}

fn fill_caches(rig: &Rig, server: &ConanServer) {
    rig.time(&format!(
        "mkdir -p ../caches/kitpin && {KITPIN} --push --build-cache $PWD/../caches/kitpin && cp sealed/kitpin.lock .."
    ));
    server.add_as_remote(rig, &conan(rig));
    let conan = conan(rig);
    rig.time(&format!(
        "{conan} remote login loopback bench --password bench && {conan} upload '*' --remote loopback --confirm"
    ));
    // vcpkg fills a cache only during a build, which would count against it. This packs and names the files as it does.
    rig.time(
        "mkdir -p ../caches/vcpkg && cache=$PWD/../caches/vcpkg && for package in vcpkg/packages/*_kitpin; do
          key=$(cat $package/share/*/vcpkg_abi_info.txt | sha256sum | cut -c 1-64)
          [[ $package == */detect_compiler_* ]] || (cd $package && zip -qyr $cache/$key.zip *) || exit
        done",
    );
}

fn from_caches(rig: &Rig, server: &ConanServer) {
    let prepare = || {
        start_afresh(rig);
        server.add_as_remote(rig, &conan(rig));
        rig.time("cp ../kitpin.lock sealed && sync");
    };
    let check = || assert!(!has_compiled(rig), "a library was not in its cache");
    let caches = format!("{}/caches", rig.url);
    // Each run is checked ahead of the next one, so the builds must be gone before the first.
    rig.reset();
    let [own, conan, vcpkg] = rig.compare(
        1,
        || {
            check();
            prepare();
        },
        [
            &format!("{KITPIN} --locked --build-cache {caches}/kitpin"),
            &conan_install(rig, "--remote loopback --build never"),
            &vcpkg_install(
                rig,
                &format!("--binarysource='http,{caches}/vcpkg/{{sha}}.zip,read'"),
            ),
        ],
    );
    check();
    row(
        "six libraries from a loopback cache",
        own,
        &[("Conan with conan_server", conan), ("vcpkg", vcpkg)],
        0.2,
    );
}

/// Leaves the prebuilt packages in `run/`, and all three tools set up but without any library.
///
/// The peers use the kit of `run/` itself. kitpin's projects are `run/sealed` and `run/system`.
fn start_afresh(rig: &Rig) {
    rig.reset();
    rig.write("run/kitpin.toml", PREBUILT);
    rig.time("kitpin install --yes");
    // kitpin's own projects start with that kit too, so that no tool's time has the writing of the kit's files in it.
    for project in ["sealed", "system"] {
        rig.write(&format!("run/{project}/kitpin.toml"), PREBUILT);
        rig.time(&format!("kitpin -C {project} install --yes"));
    }
    rig.time("cp -r ../projects/. .");
    rig.time(&format!("{} remote remove conancenter", conan(rig)));
    rig.time(&format!(
        "from={}/vcpkg/share/vcpkg && mkdir -p vcpkg/ports vcpkg/downloads && touch vcpkg/.vcpkg-root &&
        cp -r $from/scripts $from/triplets $from/LICENSE.txt vcpkg &&
        cp -r $from/ports/vcpkg-cmake $from/ports/vcpkg-cmake-config ../ports/* vcpkg/ports && sync",
        rig.cache.display()
    ));
}

/// Looks for what only a build leaves behind: kitpin's logs, and the build folders of Conan and vcpkg.
fn has_compiled(rig: &Rig) -> bool {
    let ports = LIBRARIES.map(|library| format!("vcpkg/buildtrees/{}/kitpin-rel", library.name));
    ["store/logs", "user/.conan2/p/b"]
        .into_iter()
        .chain(ports.iter().map(String::as_str))
        .filter_map(|folder| fs::read_dir(rig.work.join("run").join(folder)).ok())
        .any(|mut entries| entries.next().is_some())
}

fn conan(rig: &Rig) -> String {
    format!("{}/tools/bin/conan", rig.cache.display())
}

/// Conan installs one configuration at a time.
fn conan_install(rig: &Rig, flags: &str) -> String {
    ["Release", "Debug"]
        .map(|configuration| {
            format!(
                "{} install . --profile:all .kitpin/conan-profile -s build_type={configuration} --output-folder out/{configuration} {flags}",
                conan(rig)
            )
        })
        .join(" && ")
}

/// With the kit as the host's triplet too, vcpkg examines only one compiler.
fn vcpkg_install(rig: &Rig, flags: &str) -> String {
    format!(
        "VCPKG_ROOT=$PWD/vcpkg VCPKG_FORCE_SYSTEM_BINARIES=1 VCPKG_DISABLE_METRICS=1 kitpin run -- {}/vcpkg/bin/vcpkg install {} \
        --triplet=kitpin --host-triplet=kitpin --overlay-triplets=.kitpin/triplets --no-downloads --binarysource=clear {flags} >&2",
        rig.cache.display(),
        LIBRARIES.map(|library| library.name).join(" ")
    )
}

fn write_recipes(rig: &Rig) {
    let lines = |more: &str| each(&LIBRARIES, |library| library.kitpin_line(rig, more));
    for (project, more) in [("sealed", ""), ("system", ", system = true")] {
        rig.write(
            &format!("projects/{project}/kitpin.toml"),
            format!("{PREBUILT}{}", lines(more)),
        );
    }
    rig.write(
        "projects/conanfile.txt",
        format!(
            "[requires]\n{}[generators]\nCMakeDeps\nCMakeToolchain\n",
            each(&LIBRARIES, |library| library.conan_reference() + "\n")
        ),
    );
    for library in &LIBRARIES {
        let name = library.name;
        let (recipe, port) = (format!("recipes/{name}"), format!("ports/{name}"));
        rig.write(&format!("{recipe}/conanfile.py"), library.conan_recipe(rig));
        rig.write(&format!("{port}/vcpkg.json"), library.vcpkg_manifest());
        rig.write(&format!("{port}/portfile.cmake"), library.portfile(rig));
        if let Some(patch) = library.patch {
            for folder in ["projects/sealed", "projects/system", &recipe, &port] {
                rig.write(&format!("{folder}/{name}.diff"), patch);
            }
        }
    }
}

fn each<T>(items: impl IntoIterator<Item = T>, text: impl Fn(T) -> String) -> String {
    items.into_iter().map(text).collect()
}

impl Library {
    fn url(&self, rig: &Rig) -> String {
        format!("{}/mirror/{}", rig.url, self.archive)
    }

    /// `program` is `sha256sum` or `sha512sum`.
    fn digest(&self, rig: &Rig, program: &str) -> String {
        let archive = rig.cache.join("mirror").join(self.archive);
        let output = std::process::Command::new(program)
            .arg(archive)
            .output()
            .unwrap();
        assert!(output.status.success(), "the mirror lacks {}", self.archive);
        let line = String::from_utf8_lossy(&output.stdout);
        line.split(' ').next().unwrap().to_owned()
    }

    fn peers_options(&self) -> impl Iterator<Item = &(&'static str, &'static str)> {
        let own = self.options.iter();
        COMMON_OPTIONS
            .iter()
            .chain(own.filter(|option| !COMMON_OPTIONS.contains(option)))
    }

    /// `more` holds further keys, each after a comma.
    fn kitpin_line(&self, rig: &Rig, more: &str) -> String {
        let Self {
            name,
            version,
            needs,
            ..
        } = self;
        let (url, digest) = (self.url(rig), self.digest(rig, "sha256sum"));
        let options: Vec<String> = self
            .options
            .iter()
            .map(|(option, value)| format!("{option} = \"{value}\""))
            .collect();
        let options = options.join(", ");
        let patches = each(self.patch, |_| format!(", patches = [\"{name}.diff\"]"));
        format!(
            "{name} = {{ url = \"{url}\", sha256 = \"{digest}\", version = \"{version}\", needs = {needs:?}, options = {{ {options} }}{patches}{more} }}\n"
        )
    }

    fn conan_reference(&self) -> String {
        format!("{}/{}", self.name, self.version)
    }

    fn conan_recipe(&self, rig: &Rig) -> String {
        let Self { name, version, .. } = self;
        let (url, digest) = (self.url(rig), self.digest(rig, "sha256sum"));
        let needs = LIBRARIES
            .iter()
            .filter(|other| self.needs.contains(&other.name));
        let requires: Vec<String> = needs.map(Self::conan_reference).collect();
        let patches = Vec::from_iter(self.patch.map(|_| format!("{name}.diff")));
        let options = each(self.peers_options(), |(option, value)| {
            format!("\"{option}\": \"{value}\", ")
        });
        let kind = if self.only_headers {
            "header-library"
        } else {
            "static-library"
        };
        format!(
            r#"import os
from conan import ConanFile
from conan.tools.cmake import CMake, cmake_layout
from conan.tools.files import collect_libs, get, patch

class Recipe(ConanFile):
    name = "{name}"
    version = "{version}"
    package_type = "{kind}"
    settings = "os", "arch", "compiler", "build_type"
    exports_sources = {patches:?}
    generators = "CMakeDeps", "CMakeToolchain"

    def requirements(self):
        for reference in {requires:?}:
            self.requires(reference, transitive_headers=True)

    def package_id(self):
        if self.package_type == "header-library":
            self.info.clear()

    def layout(self):
        cmake_layout(self, src_folder="src")

    def source(self):
        get(self, "{url}", sha256="{digest}", strip_root=True)
        for file in {patches:?}:
            patch(self, patch_file=os.path.join(self.export_sources_folder, file))

    def build(self):
        cmake = CMake(self)
        cmake.configure(variables={{{options}}})
        cmake.build()

    def package(self):
        CMake(self).install()

    def package_info(self):
        if self.package_type == "header-library":
            self.cpp_info.libdirs = []
        else:
            self.cpp_info.libs = collect_libs(self)
"#
        )
    }

    fn vcpkg_manifest(&self) -> String {
        let needs = each(self.needs, |need| format!(", \"{need}\""));
        format!(
            r#"{{ "name": "{}", "version": "{}", "dependencies": [
  {{ "name": "vcpkg-cmake", "host": true }}, {{ "name": "vcpkg-cmake-config", "host": true }}{needs}
] }}"#,
            self.name, self.version
        )
    }

    fn portfile(&self, rig: &Rig) -> String {
        let Self { name, archive, .. } = self;
        let (url, digest) = (self.url(rig), self.digest(rig, "sha512sum"));
        let patches = each(self.patch, |_| format!(" PATCHES {name}.diff"));
        let options = each(self.peers_options(), |(option, value)| {
            format!(" -D{option}={value}")
        });
        let fixup = each(self.cmake_package, |(package, folder)| {
            format!("vcpkg_cmake_config_fixup(PACKAGE_NAME {package} CONFIG_PATH {folder})")
        });
        let configurations = if self.only_headers {
            "set(VCPKG_BUILD_TYPE release)"
        } else {
            ""
        };
        format!(
            r#"{configurations}
vcpkg_download_distfile(archive URLS "{url}" FILENAME "{archive}" SHA512 {digest})
vcpkg_extract_source_archive(sources ARCHIVE "${{archive}}"{patches})
vcpkg_cmake_configure(SOURCE_PATH "${{sources}}" OPTIONS{options})
vcpkg_cmake_install()
{fixup}
file(REMOVE_RECURSE "${{CURRENT_PACKAGES_DIR}}/debug/include" "${{CURRENT_PACKAGES_DIR}}/debug/share")
# This skips the checks that vcpkg makes of a port for its public registry.
set(VCPKG_POLICY_EMPTY_PACKAGE enabled)
"#
        )
    }
}
