//! Embeds `manifests/` and `toolchains/`, each as a sorted table of `(relative path, text)`.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let variable = |name| {
        env::var_os(name)
            .map(PathBuf::from)
            .ok_or_else(|| io::Error::other(format!("{name} is not set")))
    };
    for (folder, extension) in [("manifests", "toml"), ("toolchains", "cmake")] {
        println!("cargo::rerun-if-changed={folder}");
        let root = variable("CARGO_MANIFEST_DIR")?.join(folder);
        let mut table = String::from("&[\n");
        for path in files(&root)?
            .iter()
            .filter(|path| path.extension().is_some_and(|found| found == extension))
        {
            let name = path
                .strip_prefix(&root)
                .unwrap_or(path)
                .to_string_lossy()
                .replace('\\', "/");
            // A checkout with CRLF must give the same binary.
            table += &format!(
                "({name:?}, {:?}),\n",
                fs::read_to_string(path)?.replace("\r\n", "\n")
            );
        }
        fs::write(
            variable("OUT_DIR")?.join(format!("{folder}.rs")),
            table + "]",
        )?;
    }
    Ok(())
}

fn files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        found.extend(if path.is_dir() {
            files(&path)?
        } else {
            vec![path]
        });
    }
    found.sort();
    Ok(found)
}
