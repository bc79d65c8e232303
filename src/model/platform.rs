use std::{fmt, str::FromStr};

use crate::error::Error;

word_enum!(Os, "an operating system" {
    Linux = "linux",
    Macos = "macos",
    Windows = "windows",
});

word_enum!(Arch, "a processor architecture" {
    Aarch64 = "aarch64" | "arm64",
    X86_64 = "x86_64" | "amd64" | "x64",
});

/// A platform is a kind of machine, such as `linux-x86_64`.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Platform {
    pub os: Os,
    pub arch: Arch,
}

text_type!(Platform, "a platform such as `linux-x86_64`");

impl Platform {
    pub fn all() -> impl Iterator<Item = Self> {
        [Os::Linux, Os::Macos, Os::Windows]
            .into_iter()
            .flat_map(|os| [Arch::Aarch64, Arch::X86_64].map(|arch| Self { os, arch }))
    }

    pub fn is_windows(self) -> bool {
        self.os == Os::Windows
    }
}

impl FromStr for Platform {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parsed = text
            .split_once('-')
            .and_then(|(os, arch)| Some((os.parse().ok()?, arch.parse().ok()?)));
        parsed.map(|(os, arch)| Self { os, arch }).ok_or_else(|| {
            Error::new(format!("unknown platform `{text}`")).suggest(
                text,
                "platforms",
                Self::all().map(|p| p.to_string()),
            )
        })
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.os, self.arch)
    }
}

/// A target is the platform that programs are built for, spelt as a compiler's triple.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Target(pub Platform);

text_type!(Target, "a target triple such as `x86_64-pc-windows-msvc`");

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let os = |rest: &str| match rest {
            "pc-windows-msvc" | "windows-msvc" => Some(Os::Windows),
            "unknown-linux-gnu" | "pc-linux-gnu" | "linux-gnu" => Some(Os::Linux),
            "apple-darwin" => Some(Os::Macos),
            _ => None,
        };
        let lower = text.trim().to_lowercase();
        let triple = lower.split_once('-').and_then(|(arch, rest)| {
            Some(Platform {
                os: os(rest)?,
                arch: arch.parse().ok()?,
            })
        });
        triple
            .or_else(|| lower.parse().ok())
            .map(Self)
            .ok_or_else(|| {
                let known = Platform::all().map(|platform| Self(platform).to_string());
                Error::new(format!("unknown target `{text}`")).suggest(text, "targets", known)
            })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let system = match self.0.os {
            Os::Linux => "unknown-linux-gnu",
            Os::Macos => "apple-darwin",
            Os::Windows => "pc-windows-msvc",
        };
        write!(f, "{}-{system}", self.0.arch)
    }
}
