//! What a project sets for a kit.

use serde::{Deserialize, Serialize};

use super::host_flags::{self, Sanitizer};
use super::{GpuList, GpuTarget, List, Name, Platform, Request, Target, VersionReq, is_default};

word_enum!(#[derive(Default)] Runtime, "an MSVC runtime" {
    #[default]
    Dynamic = "dynamic" | "md" | "/md",
    Static = "static" | "mt" | "/mt",
});

word_enum!(#[derive(Default)] Driver, "a driver style" {
    #[default]
    Cl = "cl",
    Gnu = "gnu",
});

word_enum!(#[derive(Default)] HostCompiler, "a choice of host compiler" {
    #[default]
    Kit = "kit",
    System = "system",
});

word_enum!(#[derive(Default)] Rpath, "a choice of search path" {
    #[default]
    Store = "store",
    None = "none",
});

word_enum!(BuildType, "a build type of source builds" {
    Debug = "Debug" | "debug",
    Release = "Release" | "release",
});

macro_rules! settings {
    ($($field:ident: $type:ty,)+) => {
        /// A `[settings]` table, or a `[kits.NAME]` table, which may also hold `packages`, or `with` and `without`.
        #[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
        #[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
        pub struct Settings {
            $(#[serde(skip_serializing_if = "Option::is_none")] pub $field: Option<$type>,)+
            #[serde(skip_serializing, deserialize_with = "super::unique_map")]
            pub packages: Option<std::collections::BTreeMap<Name, Request>>,
            /// These lines are added to the project's packages, or replace those of the same name.
            #[serde(skip_serializing, deserialize_with = "super::unique_map")]
            pub with: std::collections::BTreeMap<Name, Request>,
            /// The kit leaves these of the project's packages out.
            #[serde(skip_serializing)]
            pub without: List<Name>,
        }

        impl Settings {
            /// Whether a key of this name belongs under `[settings]`.
            pub fn has_key(key: &str) -> bool {
                [$(stringify!($field)),+].iter().any(|field| field.replace('_', "-") == key)
            }

            /// Fills what is not set from `base`, key by key.
            pub fn inheriting(self, base: &Self) -> Self {
                Self { $($field: self.$field.or_else(|| base.$field.clone()),)+ ..self }
            }
        }
    };
}

settings! {
    build_types: List<BuildType>,
    chain_toolchain: String,
    device_flags: List<String>,
    driver: Driver,
    export_compilers: bool,
    flags: List<String>,
    from_source: List<Name>,
    glibc: VersionReq,
    gpu_family: String,
    gpu_targets: GpuList,
    host_compiler: HostCompiler,
    hosts: List<Platform>,
    msvc_runtime: Runtime,
    reproducible: bool,
    rpath: Rpath,
    sanitizers: List<Sanitizer>,
    target: Target,
}

impl Settings {
    /// One spelling for each meaning: defaults left out, lists sorted. What only activation reads is left out too, so
    /// that it changes no lock.
    pub fn normalised(self) -> Self {
        fn unless_default<T: Default + PartialEq>(value: Option<T>) -> Option<T> {
            value.filter(|value| !is_default(value))
        }
        let words = |flags: List<String>| {
            flags
                .iter()
                .flat_map(|flag| flag.split_whitespace())
                .map(str::to_owned)
                .collect()
        };
        let build_types = self.build_types.map(List::sorted);
        Self {
            build_types: build_types.filter(|types| types.len() < BuildType::WORDS.len()),
            chain_toolchain: unless_default(self.chain_toolchain),
            device_flags: unless_default(self.device_flags.map(words)),
            driver: unless_default(self.driver),
            export_compilers: None,
            flags: unless_default(self.flags.map(words)),
            from_source: unless_default(self.from_source.map(List::sorted)),
            gpu_family: unless_default(self.gpu_family.map(|family| family.to_lowercase())),
            gpu_targets: unless_default(self.gpu_targets),
            host_compiler: unless_default(self.host_compiler),
            hosts: unless_default(self.hosts.map(List::sorted)),
            msvc_runtime: unless_default(self.msvc_runtime),
            reproducible: unless_default(self.reproducible),
            rpath: unless_default(self.rpath),
            sanitizers: unless_default(self.sanitizers.map(List::sorted)),
            packages: None,
            with: std::collections::BTreeMap::new(),
            without: List::default(),
            ..self
        }
    }

    /// Returns the one build type of source builds, or `None` if they are built for both.
    pub fn only_build_type(&self) -> Option<BuildType> {
        self.build_types.as_ref()?.first().copied()
    }

    pub fn gpus(&self) -> &[GpuTarget] {
        self.gpu_targets.as_deref().unwrap_or_default()
    }

    pub fn target_on(&self, host: Platform) -> Platform {
        self.target.map_or(host, |target| target.0)
    }

    /// The setting holds only for Windows targets.
    pub fn driver_on(&self, host: Platform) -> Driver {
        if self.target_on(host).is_windows() {
            self.driver.unwrap_or_default()
        } else {
            Driver::Gnu
        }
    }

    pub fn device_flags(&self) -> &[String] {
        self.device_flags.as_deref().map_or(&[], Vec::as_slice)
    }

    /// Returns the flags for all host code.
    pub fn flags(&self) -> &[String] {
        self.flags.as_deref().map_or(&[], Vec::as_slice)
    }

    pub fn sanitizers(&self) -> &[Sanitizer] {
        self.sanitizers.as_deref().map_or(&[], Vec::as_slice)
    }

    /// Tells whether `sanitizers` or `flags` is set.
    pub fn has_host_flags(&self) -> bool {
        !self.sanitizers().is_empty() || !self.flags().is_empty()
    }

    /// Returns the one of `flags` that asks for code for the processor of this machine.
    pub fn native_flag(&self) -> Option<&String> {
        let mut flags = self.flags().iter();
        flags.find(|flag| host_flags::is_native_flag(flag))
    }

    /// Tells whether the compiler must have its runtimes for the sanitizers and for coverage.
    pub fn needs_runtimes(&self) -> bool {
        let mut flags = self.flags().iter();
        !self.sanitizers().is_empty() || flags.any(|flag| host_flags::needs_runtime(flag))
    }

    /// Returns the sanitizer that a prebuilt library would get in the way of.
    pub fn sanitizer_for_libraries(&self) -> Option<Sanitizer> {
        let mut sanitizers = self.sanitizers().iter().copied();
        sanitizers.find(|own| own.needs_instrumented_libraries())
    }

    pub fn is_reproducible(&self) -> bool {
        self.reproducible == Some(true)
    }

    pub fn wants_source(&self, package: &Name) -> bool {
        self.from_source
            .as_ref()
            .is_some_and(|packages| packages.contains(package))
    }
}
