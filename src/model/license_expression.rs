//! Defines the `license` of a library's line.

use std::str::FromStr;

use crate::error::{Error, Result};

const BETWEEN_WORDS: [char; 4] = [' ', '(', ')', '+'];

/// Holds a valid SPDX expression, such as `MIT OR Apache-2.0`.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct LicenseExpression(String);

text_type!(LicenseExpression, "an SPDX expression such as `MIT`");
as_text!(LicenseExpression, "");

impl FromStr for LicenseExpression {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = Vec::from_iter(text.split_whitespace()).join(" ");
        let text = String::from_iter(text.split_inclusive(BETWEEN_WORDS).map(in_usual_case));
        let Err(fault) = spdx::Expression::parse(&text) else {
            return Ok(Self(text));
        };
        let mut error = Error::new(format!(
            "`{}` is not an SPDX expression",
            text.escape_debug()
        ));
        error = match text.get(fault.span).filter(|word| !word.is_empty()) {
            Some(word) => error.cause(format!("{} at `{}`", fault.reason, word.escape_debug())),
            None => error.cause(fault.reason),
        };
        let meant = spdx::Expression::canonicalize(&text).ok().flatten();
        if let Some(meant) = meant.filter(|meant| spdx::Expression::parse(meant).is_ok()) {
            error = error.hint(format!("did you mean `{meant}`?"));
        }
        Err(error.hint(
            "write identifiers from spdx.org/licenses, as in `MIT OR Apache-2.0`; for other terms, write `LicenseRef-NAME`",
        ))
    }
}

/// Spells an identifier or an operator as SPDX does, and keeps the sign that follows it.
fn in_usual_case(piece: &str) -> String {
    let word = piece.trim_end_matches(BETWEEN_WORDS);
    let licences = spdx::identifiers::LICENSES.iter().map(|own| own.name);
    let exceptions = spdx::identifiers::EXCEPTIONS.iter().map(|own| own.name);
    let mut known = licences.chain(exceptions).chain(["AND", "OR", "WITH"]);
    let usual = known.find(|own| own.eq_ignore_ascii_case(word));
    format!("{}{}", usual.unwrap_or(word), &piece[word.len()..])
}
