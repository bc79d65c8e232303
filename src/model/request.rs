//! Defines what a project asks of one package.

use std::fmt;

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::library::{Library, Needs, Options};
use super::origin::{Address, DEFAULT_REV, Origin};
use super::text::Text;
use super::{
    Builder, Digest, Format, LicenseExpression, List, Name, RelPath, VersionReq, is_default,
};
use crate::error::{Error, Result};

word_enum!(#[derive(Default)] Profile, "a profile" {
    #[default]
    Full = "full",
    Minimal = "minimal",
});

/// A request is one line of `[packages]`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    pub version: VersionReq,
    pub profile: Profile,
    pub components: List<Name>,
    /// The kit uses an installation that is already on the machine.
    pub external: bool,
    /// The line itself says where the package comes from. `version` is then only what to call it.
    pub library: Option<Library>,
}

#[serde_with::apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct RequestTable {
    version: Option<VersionReq>,
    profile: Profile,
    components: List<Name>,
    external: bool,
    url: Option<String>,
    github: Option<String>,
    git: Option<String>,
    path: Option<String>,
    rev: Option<String>,
    exclude: List<RelPath>,
    format: Option<Format>,
    dir: RelPath,
    builder: Option<Builder>,
    /// This is another way to write `builder = "headers"`.
    header_only: bool,
    cmakelists: Option<String>,
    device_code: Option<bool>,
    system: bool,
    license: Option<LicenseExpression>,
    needs: Needs,
    after: List<Name>,
    options: Options,
    patches: List<String>,
    sha256: Option<Digest>,
}

impl RequestTable {
    fn of(request: Request) -> Self {
        let mut table = Self {
            version: Some(request.version),
            profile: request.profile,
            components: request.components,
            external: request.external,
            ..Self::default()
        };
        let Some(library) = request.library else {
            return table;
        };
        table.version.take_if(|version| is_default(version));
        match library.origin.address {
            Address::Url(url) => table.url = Some(url.to_string()),
            Address::Folder(path) => table.path = Some(path.to_string()),
            Address::Github { repository, rev } => {
                table.github = Some(repository);
                table.rev = Some(rev).filter(|rev| rev != DEFAULT_REV);
            }
            Address::Git { repository, rev } => {
                table.git = Some(repository.to_string());
                table.rev = Some(rev).filter(|rev| rev != DEFAULT_REV);
            }
        }
        Self {
            format: library.origin.format,
            exclude: library.origin.exclude,
            dir: library.dir,
            builder: library.builder.filter(|own| *own != Builder::Headers),
            header_only: library.builder == Some(Builder::Headers),
            cmakelists: library.cmakelists,
            device_code: library.device_code,
            system: library.system,
            license: library.license,
            needs: library.needs,
            after: library.after,
            options: library.options,
            patches: library.patches,
            sha256: library.origin.sha256,
            ..table
        }
    }

    fn into_request(self) -> Result<Request> {
        let mut request = Request {
            version: self.version.clone().unwrap_or_default(),
            profile: self.profile,
            components: self.components.clone().sorted(),
            external: self.external,
            library: None,
        };
        let Some(address) = self.address()? else {
            self.refuse_keys_of_library()?;
            return Ok(request);
        };
        if request != Request::from(request.version.clone()) {
            return Err(
                Error::new("a library has no `profile`, `components` or `external`")
                    .hint("choose its parts with `options`"),
            );
        }
        if matches!(request.version, VersionReq::Range(_)) {
            return Err(Error::new("a library's `version` cannot be a range").hint(
                "the library's address decides its version; write that exact number, or leave `version` out",
            ));
        }
        let origin = Origin {
            address,
            sha256: self.sha256,
            format: self.format,
            exclude: self.exclude.sorted(),
        };
        let builder = match self.builder {
            Some(builder) if self.header_only && builder != Builder::Headers => {
                return Err(Error::new(format!(
                    "a library is `header-only`, but its builder is `{builder}`"
                ))
                .hint("keep one of the two"));
            }
            builder => builder.or(self.header_only.then_some(Builder::Headers)),
        };
        let library = Library {
            origin,
            dir: self.dir,
            options: self.options,
            needs: self.needs,
            after: self.after.sorted(),
            patches: self.patches,
            builder,
            cmakelists: self.cmakelists,
            device_code: self.device_code,
            system: self.system,
            license: self.license,
        };
        library.check()?;
        request.library = Some(library);
        Ok(request)
    }

    fn address(&self) -> Result<Option<Address>> {
        let keys = [
            ("url", &self.url),
            ("github", &self.github),
            ("git", &self.git),
            ("path", &self.path),
        ];
        let mut stated = keys.into_iter().filter(|(_, value)| value.is_some());
        if let (Some((first, _)), Some((second, _))) = (stated.next(), stated.next()) {
            return Err(
                Error::new(format!("a library has both `{first}` and `{second}`"))
                    .hint("keep one of the two"),
            );
        }
        let rev = self.rev.as_deref();
        if let Some(repository) = &self.github {
            return Address::github(repository, rev).map(Some);
        }
        if let Some(repository) = &self.git {
            return Address::git(repository, rev).map(Some);
        }
        if rev.is_some() {
            return Err(Error::new("`rev` belongs to `github` or `git`").hint(
                "write `github = \"OWNER/REPOSITORY\"`, `git = \"ADDRESS\"`, or the `url` of an archive without `rev`",
            ));
        }
        if let Some(path) = &self.path {
            return path.parse().map(Address::Folder).map(Some);
        }
        let url = self.url.as_ref().map(|url| url.trim().parse());
        Ok(url.transpose()?.map(Address::Url))
    }

    fn refuse_keys_of_library(&self) -> Result<()> {
        for (key, is_set) in [
            ("format", self.format.is_some()),
            ("exclude", !self.exclude.is_empty()),
            ("dir", !self.dir.is_empty()),
            ("builder", self.builder.is_some()),
            ("cmakelists", self.cmakelists.is_some()),
            ("header-only", self.header_only),
            ("device-code", self.device_code.is_some()),
            ("system", self.system),
            ("license", self.license.is_some()),
            ("needs", !self.needs.0.is_empty()),
            ("after", !self.after.is_empty()),
            ("options", !self.options.0.is_empty()),
            ("patches", !self.patches.is_empty()),
            ("sha256", self.sha256.is_some()),
        ] {
            if is_set {
                return Err(Error::new(format!("only a library has `{key}`"))
                    .hint("say where its sources are, with `url`, `github`, `git` or `path`"));
            }
        }
        Ok(())
    }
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
        if *self == Self::from(self.version.clone()) {
            return self.version.serialize(serializer);
        }
        RequestTable::of(self.clone()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Request {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either(Text<VersionReq>);

        impl<'de> Visitor<'de> for Either {
            type Value = Request;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str(
                    "a version in quotes, or a table with `version`, `url`, `github` or `git`",
                )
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
                table.into_request().map_err(de::Error::custom)
            }
        }

        deserializer.deserialize_any(Either(Text::new("a version")))
    }
}
