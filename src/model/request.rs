//! What a project asks of one package.

use std::fmt;

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::text::Text;
use super::{List, Name, VersionReq, is_default};

word_enum!(#[derive(Default)] Profile, "a profile" {
    #[default]
    Full = "full",
    Minimal = "minimal",
});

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
