//! Gives what Meson, autotools or Make has installed the shape that the rest of a kit expects.

use std::path::Path;

use super::pc_file;
use crate::build::inputs::BuildInputs;
use crate::build::seal::move_into;
use crate::error::Result;
use crate::host::{files, pending, slashed};
use crate::kit::pkg_config::escaped;

pub fn tidy(inputs: &BuildInputs, installed: &Path) -> Result<()> {
    let libraries = installed.join("lib");
    // A Makefile may choose this folder by what the machine has. The link serves the files that name it.
    let other = installed.join("lib64");
    if other.is_dir() && !other.is_symlink() && !libraries.is_symlink() {
        move_into(&other, &libraries)?;
        files::replace_link(&other, "lib".as_ref())?;
    }

    let mut has_shared = false;
    for path in files::children(&libraries)? {
        let name = files::name_of(&path);
        has_shared |= name.ends_with(".so") || name.ends_with(".dylib");
        // These files would lead libtool to the folders of this build. pkg-config's say all that they do.
        if name.ends_with(".la") {
            files::remove(&path)?;
        }
        // Meson names a static library in this way for Windows too, where `-lNAME` means `NAME.lib`.
        if let Some(stem) = name
            .strip_prefix("lib")
            .and_then(|rest| rest.strip_suffix(".a"))
            && inputs.abi.target.is_windows()
            && !libraries.join(format!("{stem}.lib")).exists()
        {
            files::rename(&path, &libraries.join(format!("{stem}.lib")))?;
        }
    }

    let needs = inputs.needs().iter().map(|need| need.path.as_path());
    let prefixes = Vec::from_iter(needs.chain([installed]).map(slashed));
    for path in pc_file::files_in(installed)?.values() {
        let mut text = String::from_utf8_lossy(&fs_err::read(path)?).into_owned();
        // A path can follow the store only as it is spelled everywhere else. The kit's copy of the file escapes it again.
        for prefix in &prefixes {
            text = text
                .replace(&escaped(prefix), prefix)
                .replace(&prefix.replace(' ', "\\ "), prefix);
        }
        if !has_shared {
            text = with_private_lists_public(&text);
        }
        pending::replace(path, text.as_bytes())?;
    }
    Ok(())
}

/// Users of a static library must link all that it needs, and few build systems ask pkg-config for that with `--static`.
fn with_private_lists_public(text: &str) -> String {
    let mut lines = Vec::from_iter(text.replace("\\\n", "").lines().map(str::to_owned));
    for key in ["Requires", "Libs"] {
        let (public, private) = (format!("{key}:"), format!("{key}.private:"));
        let taken = lines.extract_if(.., |line| line.starts_with(&private));
        let more =
            String::from_iter(taken.map(|line| format!(" {}", line[private.len()..].trim())));
        match lines.iter_mut().find(|line| line.starts_with(&public)) {
            Some(line) => *line = format!("{}{more}", line.trim_end()),
            None => lines.push(public + &more),
        }
    }
    lines.join("\n") + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn private_lists_join_the_public_ones() {
        let text = "Name: a\nRequires.private: b >= 2\nLibs: -la \nLibs.private: -lm \\\n -ldl\n";
        assert_eq!(
            with_private_lists_public(text),
            "Name: a\nLibs: -la -lm  -ldl\nRequires: b >= 2\n"
        );
    }
}
