//! The kit's environment, for `try-import %workspace%/.kitpin/bazelrc`.

use super::environment::Environment;
use super::quote::check_one_line;
use crate::error::Result;

pub fn render(environment: &Environment) -> Result<String> {
    let mut text =
        String::from("# Written by kitpin. In .bazelrc: try-import %workspace%/.kitpin/bazelrc\n");
    for (name, value) in &environment.set {
        if name == "CMAKE_TOOLCHAIN_FILE" {
            continue;
        }
        check_one_line(name, value, "a bazelrc")?;
        let value = word(value);
        text += &format!("build --repo_env={name}={value}\nbuild --action_env={name}={value}\n");
    }
    Ok(text)
}

/// Unlike a shell, Bazel reads a backslash as an escape inside quotes too.
fn word(text: &str) -> String {
    if text
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "/-_.,:+=".contains(c))
    {
        return text.to_owned();
    }
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\""))
}
