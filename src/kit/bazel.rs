//! Writes the kit's environment, for `try-import %workspace%/.kitpin/bazelrc`.

use super::environment::Environment;
use crate::error::Result;
use crate::toolchain::quote::check_one_line;

pub fn render(environment: &Environment) -> Result<String> {
    let mut text =
        String::from("# Written by kitpin. In .bazelrc: try-import %workspace%/.kitpin/bazelrc\n");
    for (name, value) in &environment.set {
        // These two name the project's folder, which may move.
        if name == "CMAKE_TOOLCHAIN_FILE" || name == "HIPCXX" {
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
