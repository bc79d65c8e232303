//! Defines what a source build may take from its kit without naming it under `needs`.

use std::collections::BTreeSet;

use super::Builder;

word_enum!(Use, "a use of the kit" {
    /// It is a CMake project.
    Cmake = "cmake",
    /// It is a Meson project.
    Meson = "meson",
    /// It runs Make, as its build system or from another one.
    Make = "make",
    /// Its `configure` script has yet to be made from `configure.ac`.
    Autoreconf = "autoreconf",
    /// It looks for packages with pkg-config.
    PkgConfig = "pkg-config",
    /// It compiles something that it may install.
    Compiler = "compiler",
    /// It looks for HIP, and gets the kit's GPU targets.
    Hip = "hip",
    /// It looks for the components of ROCm that are libraries, such as rocBLAS.
    RocmLibraries = "rocm-libraries",
    /// It looks for the components of ROCm that are tools, such as hipify.
    RocmTools = "rocm-tools",
    /// It looks for `protoc` or for the libraries that come with it.
    Protoc = "protoc",
});

pub type Uses = BTreeSet<Use>;

impl Use {
    /// A library whose sources have not been read counts as using all of the kit, and as a CMake project unless its line
    /// names another builder.
    pub fn assumed(stated: Option<Builder>) -> Uses {
        let of_kit = [
            Self::Compiler,
            Self::Hip,
            Self::RocmLibraries,
            Self::RocmTools,
            Self::Protoc,
        ];
        let tools = Self::tools_of(stated.unwrap_or(Builder::Cmake));
        tools.iter().copied().chain(of_kit).collect()
    }

    /// Lists what every build with this builder uses.
    pub fn tools_of(builder: Builder) -> &'static [Self] {
        match builder {
            Builder::Cmake => &[Self::Cmake],
            Builder::Meson => &[Self::Meson, Self::PkgConfig, Self::Compiler],
            Builder::Autotools | Builder::Make => &[Self::Make, Self::PkgConfig, Self::Compiler],
            Builder::Headers => &[],
        }
    }

    /// A package's headers and CMake files lead the builds that need it to what it uses itself.
    pub fn is_inherited(self) -> bool {
        matches!(self, Self::Hip | Self::RocmLibraries | Self::Protoc)
    }
}
