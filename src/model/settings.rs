//! What a project asks for: packages and settings.

use std::fmt;

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::text::Text;
use super::{GpuList, GpuTarget, List, Name, Platform, Target, VersionReq, is_default};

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

word_enum!(#[derive(Default)] Profile, "a profile" {
    #[default]
    Full = "full",
    Minimal = "minimal",
});

macro_rules! settings {
    ($($field:ident: $type:ty,)+) => {
        /// A `[settings]` table, or a `[kits.NAME]` table, which may also hold `packages`.
        #[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
        #[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
        pub struct Settings {
            $(#[serde(skip_serializing_if = "Option::is_none")] pub $field: Option<$type>,)+
            #[serde(skip_serializing, deserialize_with = "super::unique_map")]
            pub packages: Option<std::collections::BTreeMap<Name, Request>>,
        }

        impl Settings {
            /// Whether a key of this name belongs under `[settings]`.
            pub fn has_key(key: &str) -> bool {
                [$(stringify!($field)),+].iter().any(|field| field.replace('_', "-") == key)
            }

            /// Fills what is not set from `base`, key by key.
            pub fn inheriting(self, base: &Self) -> Self {
                Self { $($field: self.$field.or_else(|| base.$field.clone()),)+ packages: self.packages }
            }
        }
    };
}

settings! {
    chain_toolchain: String,
    device_flags: List<String>,
    driver: Driver,
    export_compilers: bool,
    from_source: List<Name>,
    glibc: VersionReq,
    gpu_family: String,
    gpu_targets: GpuList,
    host_compiler: HostCompiler,
    hosts: List<Platform>,
    msvc_runtime: Runtime,
    rpath: Rpath,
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
        Self {
            chain_toolchain: unless_default(self.chain_toolchain),
            device_flags: unless_default(self.device_flags.map(words)),
            driver: unless_default(self.driver),
            export_compilers: None,
            from_source: unless_default(self.from_source.map(List::sorted)),
            gpu_family: unless_default(self.gpu_family.map(|family| family.to_lowercase())),
            gpu_targets: unless_default(self.gpu_targets),
            host_compiler: unless_default(self.host_compiler),
            hosts: unless_default(self.hosts.map(List::sorted)),
            msvc_runtime: unless_default(self.msvc_runtime),
            rpath: unless_default(self.rpath),
            packages: None,
            ..self
        }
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

    pub fn wants_source(&self, package: &Name) -> bool {
        self.from_source
            .as_ref()
            .is_some_and(|packages| packages.contains(package))
    }
}

/// One line of `[packages]`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    pub version: VersionReq,
    pub profile: Profile,
    pub components: List<Name>,
    /// Use an installation that is already on the machine.
    pub external: bool,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
struct RequestTable {
    version: VersionReq,
    #[serde(skip_serializing_if = "is_default")]
    profile: Profile,
    #[serde(skip_serializing_if = "is_default")]
    components: List<Name>,
    #[serde(skip_serializing_if = "is_default")]
    external: bool,
}

impl From<VersionReq> for Request {
    fn from(version: VersionReq) -> Self {
        Self {
            version,
            ..Self::default()
        }
    }
}

impl Serialize for Request {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self {
            version,
            profile,
            components,
            external,
        } = self.clone();
        if is_default(&profile) && components.is_empty() && !external {
            return version.serialize(serializer);
        }
        RequestTable {
            version,
            profile,
            components,
            external,
        }
        .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Request {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either(Text<VersionReq>);

        impl<'de> Visitor<'de> for Either {
            type Value = Request;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a version in quotes, or a table with `version`")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Request, E> {
                self.0.visit_str(text).map(Request::from)
            }

            fn visit_i64<E: de::Error>(self, number: i64) -> Result<Request, E> {
                self.0.visit_i64(number).map(Request::from)
            }

            fn visit_f64<E: de::Error>(self, number: f64) -> Result<Request, E> {
                self.0.visit_f64(number).map(Request::from)
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Request, A::Error> {
                let table = RequestTable::deserialize(de::value::MapAccessDeserializer::new(map))?;
                Ok(Request {
                    version: table.version,
                    profile: table.profile,
                    components: table.components.sorted(),
                    external: table.external,
                })
            }
        }

        deserializer.deserialize_any(Either(Text::new("a version")))
    }
}
