//! Defines macros for values that files and the command line spell as one string.

/// Derives serde and JSON Schema support from `FromStr` and `Display`.
macro_rules! text_type {
    ($type:ident, $what:literal) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any($crate::model::text::Text::new($what))
            }
        }

        #[cfg(test)]
        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "type": "string", "description": $what })
            }
        }
    };
}

/// Lets a newtype of a `String` be read and printed as its text. An empty text is printed as `$empty`.
macro_rules! as_text {
    ($type:ty, $empty:literal) => {
        impl std::ops::Deref for $type {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<str> for $type {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl std::borrow::Borrow<str> for $type {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(if self.0.is_empty() { $empty } else { &self.0 })
            }
        }
    };
}

/// Defines an enum whose variants are words, read in any letter case. Further spellings follow the first after `|`.
macro_rules! word_enum {
    ($(#[$meta:meta])* $type:ident, $what:literal { $($(#[$doc:meta])* $variant:ident = $word:literal $(| $also:literal)*,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
        pub enum $type { $($(#[$doc])* $variant,)+ }

        impl $type {
            pub const WORDS: &[&str] = &[$($word),+];

            /// `word` is in lower case.
            pub fn of_word(word: &str) -> Option<Self> {
                match word {
                    $($word $(| $also)* => Some(Self::$variant),)+
                    _ => None,
                }
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::error::Error;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                Self::of_word(&text.trim().to_lowercase())
                    .ok_or_else(|| Self::Err::new(format!("`{text}` is not {}", $what)).suggest(text, "choices", Self::WORDS))
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self { $(Self::$variant => $word,)+ })
            }
        }

        text_type!($type, $what);
    };
}

use std::{fmt, marker::PhantomData, str::FromStr};

use serde::de;

use crate::error::Error;

/// Reads a `T` from a string or a whole number.
pub struct Text<T>(&'static str, PhantomData<T>);

impl<T> Text<T> {
    pub fn new(what: &'static str) -> Self {
        Self(what, PhantomData)
    }
}

impl<T: FromStr<Err = Error>> de::Visitor<'_> for Text<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}, in quotes", self.0)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<T, E> {
        let error =
            Error::new("without quotes this is a number, in which 3.10 and 3.1 are the same");
        Err(E::custom(
            error.hint(format!("put it in quotes, as in \"{number:?}\"")),
        ))
    }
}
