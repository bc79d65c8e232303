//! Quotes text as one word of a shell or of CMake.

use crate::error::{Error, Result};

pub fn check_one_line(name: &str, value: &str, reader: &str) -> Result<()> {
    if value.contains(['\n', '\r']) {
        return Err(
            Error::new(format!("{reader} cannot carry the newline in `{name}`"))
                .hint("write the value on one line"),
        );
    }
    Ok(())
}

pub fn single_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Quotes the text only if it has to.
pub fn posix_word(text: &str) -> String {
    let plain = !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "/-_.,:+=@".contains(c));
    if plain {
        text.to_owned()
    } else {
        single_quoted(text)
    }
}

pub fn fish_word(text: &str) -> String {
    format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'"))
}

/// The word is pure ASCII on one line, because Windows PowerShell decodes a program's output with the console's code page,
/// and a pipe splits it into lines.
pub fn powershell_word(text: &str) -> String {
    if text.chars().all(|c| c.is_ascii() && !c.is_ascii_control()) {
        return format!("'{}'", text.replace('\'', "''"));
    }
    let unit = |unit: u16| match u8::try_from(unit).map(char::from) {
        Ok(c @ ('"' | '$' | '`')) => format!("`{c}"),
        Ok(c @ ' '..='~') => c.to_string(),
        _ => format!("$([char]{unit:#x})"),
    };
    format!("\"{}\"", text.encode_utf16().map(unit).collect::<String>())
}

/// Makes a quoted argument of CMake that stays text.
pub fn cmake_word(value: &str) -> String {
    let mut quoted = String::from('"');
    for c in value.chars() {
        match c {
            '"' | '\\' | '$' | '@' => quoted.extend(['\\', c]),
            '\n' => quoted += r"\n",
            '\r' => quoted += r"\r",
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}
