//! What both test suites share: a sandbox for the real binary, archives, and servers on loopback.

#![allow(dead_code, reason = "each suite uses a part of this")]

pub mod archive;
pub mod git;
pub mod server;
pub mod vendor;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fmt;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use sha2::{Digest, Sha256};

pub const KITPIN: &str = env!("CARGO_BIN_EXE_kitpin");
pub const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");
/// In a namespace of its own, a user has no power over files whose modes forbid something.
pub const AS_A_USER: &str = "unshare --map-user=4321 --map-group=4321";

/// A project, a store, a mirror and a manifest folder, with nothing of the user's environment.
pub struct Sandbox {
    pub root: PathBuf,
    pub project: PathBuf,
    pub home: PathBuf,
    pub env: BTreeMap<String, String>,
    _folder: tempfile::TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        Self::in_folder(tempfile::tempdir().unwrap())
    }

    /// On a tmpfs, where a flush costs nothing. Containers may allow no program to be started from there.
    pub fn in_memory() -> Self {
        Self::in_folder(tempfile::tempdir_in("/dev/shm").unwrap())
    }

    fn in_folder(folder: tempfile::TempDir) -> Self {
        let root = folder.path().canonicalize().unwrap();
        for name in ["project", "mirror", "manifests", "user", "bin"] {
            fs::create_dir(root.join(name)).unwrap();
        }
        std::os::unix::fs::symlink(KITPIN, root.join("bin/kitpin")).unwrap();
        let mut sandbox = Self {
            project: root.join("project"),
            home: root.join("home"),
            env: BTreeMap::new(),
            root,
            _folder: folder,
        };
        for (name, below) in [
            ("HOME", "user"),
            ("KITPIN_MIRROR", "mirror"),
            ("KITPIN_MANIFESTS", "manifests"),
            ("KITPIN_SITE_CONFIG", "site.toml"),
        ] {
            sandbox.set(name, sandbox.root.join(below));
        }
        sandbox.set(
            "PATH",
            format!("{}/bin:/usr/bin:/bin", sandbox.root.display()),
        );
        sandbox.set("CONDA_CHANNEL_ALIAS", "http://127.0.0.1:9/conda");
        sandbox.set("KITPIN_NO_SYNC", "1");
        // A test that looks upstream by accident must not reach a vendor.
        let mut rules = String::from("[rewrite]\n");
        for start in [
            "api.github.com",
            "github.com",
            "repo.",
            "snapshot.",
            "stable.repo.",
        ] {
            rules += &format!("\"https://{start}\" = \"http://127.0.0.1:9/\"\n");
        }
        sandbox.write("../site.toml", rules);
        sandbox
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.env
            .insert(name.into(), value.as_ref().to_str().unwrap().into());
    }

    /// Goes on in another project, with the same store.
    pub fn enter(&mut self, name: &str) {
        self.project = self.root.join(name);
        fs::create_dir_all(&self.project).unwrap();
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(&self.env)
            .env("KITPIN_HOME", &self.home)
            .current_dir(&self.project)
            .stdin(Stdio::null());
        command
    }

    /// A shell command in the project, where `kitpin` is the binary under test.
    pub fn shell(&self, line: &str) -> Command {
        let mut command = self.command("/bin/sh");
        command.args(["-c", line]);
        command
    }

    pub fn run(&self, command: &mut Command) -> Outcome {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
        Outcome {
            code: output.status.code().unwrap_or(-1),
            stdout,
            stderr,
            root: self.root.display().to_string(),
        }
    }

    pub fn sh(&self, line: &str) -> Outcome {
        self.run(&mut self.shell(line))
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Outcome {
        let outcome = self.sh(line);
        assert_eq!(outcome.code, 0, "`{line}`\n{outcome}");
        outcome
    }

    /// The command must exit with 1 and leave the project's files as they were.
    #[track_caller]
    pub fn refused(&self, line: &str) -> Outcome {
        let before = snapshot(&self.project);
        let outcome = self.fails(line);
        assert_eq!(
            snapshot(&self.project),
            before,
            "`{line}` changed the project"
        );
        outcome
    }

    #[track_caller]
    pub fn fails(&self, line: &str) -> Outcome {
        let outcome = self.sh(line);
        assert_eq!(outcome.code, 1, "`{line}`\n{outcome}");
        outcome
    }

    /// A path is relative to the project.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn script(&self, path: impl AsRef<Path>, body: &str) {
        // Through another process: a file that a thread of this one has just written can be "busy" for `exec`.
        let (source, path) = (
            self.write(self.root.join("script.tmp"), format!("#!/bin/sh\n{body}\n")),
            self.project.join(path),
        );
        assert!(
            Command::new("install")
                .arg("-D")
                .arg(source)
                .arg(path)
                .status()
                .unwrap()
                .success()
        );
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.project.join(&path))
            .unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()))
    }

    pub fn manifest(&self, name: &str, version: &str, rest: &str) -> PathBuf {
        let text = format!("schema = 1\nname = \"{name}\"\nversion = \"{version}\"\n{rest}\n");
        self.write(
            self.root.join(format!("manifests/{name}/{version}.toml")),
            text,
        )
    }

    /// Puts an archive into the mirror, and returns the start of its `[[artifact]]` table.
    pub fn artifact(&self, file: &str, bytes: &[u8]) -> String {
        self.write(self.root.join("mirror").join(file), bytes);
        format!(
            "[[artifact]]\nurl = \"http://127.0.0.1:9/{file}\"\nsha256 = \"{}\"\n",
            sha256(bytes)
        )
    }

    /// Leads the addresses with this start to a folder, which counts from the sandbox's root.
    pub fn serve_from(&self, start: &str, folder: &str) {
        let site = self.root.join("site.toml");
        self.write(
            &site,
            format!("{}'{start}' = '{folder}'\n", self.read(&site)),
        );
    }

    /// A package with one program of its own name, which prints name and version.
    pub fn tool(&self, name: &str, version: &str) {
        let bytes = archive::gzip(
            &archive::Tar::new()
                .program(
                    &format!("top/bin/{name}"),
                    &format!("#!/bin/sh\necho {name} {version}\n"),
                )
                .done(),
        );
        self.manifest(
            name,
            version,
            &(self.artifact(&format!("{name}-{version}.tar.gz"), &bytes) + "strip = 1"),
        );
    }

    #[track_caller]
    pub fn prefix(&self, package: &str) -> PathBuf {
        self.ok(&format!("kitpin path {package}"))
            .stdout
            .trim_end_matches('\n')
            .into()
    }

    /// The names in one of the store's folders.
    pub fn stored(&self, folder: &str) -> Vec<String> {
        let mut names: Vec<String> = fs::read_dir(self.home.join(folder))
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }
}

pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    root: String,
}

impl Outcome {
    /// Both streams, with every run of white space as one space: CMake and kitpin wrap their messages.
    pub fn text(&self) -> String {
        format!("{} {}", self.stdout, self.stderr)
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(
            self.text().contains(words),
            "expected `{words}` in:\n{self}"
        );
        self
    }

    #[track_caller]
    pub fn omits(&self, words: &str) -> &Self {
        assert!(
            !self.text().contains(words),
            "did not expect `{words}` in:\n{self}"
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{self}"))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "exit {}", self.code)?;
        for (name, text) in [("stdout", &self.stdout), ("stderr", &self.stderr)] {
            if !text.is_empty() {
                write!(f, "[{name}]\n{}", text.replace(&self.root, "[ROOT]"))?;
            }
        }
        Ok(())
    }
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// Bytes that do not compress.
pub fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    blake3::Hasher::new()
        .update(&seed.to_le_bytes())
        .finalize_xof()
        .fill(&mut bytes);
    bytes
}

/// Each file's hash and run bit, and each link's target, by path.
pub fn snapshot(folder: &Path) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for item in walkdir::WalkDir::new(folder).into_iter().flatten() {
        let path = item.path();
        let content = if item.file_type().is_dir() {
            continue;
        } else if item.path_is_symlink() {
            format!("-> {}", fs::read_link(path).unwrap().display())
        } else {
            let executable = path.metadata().unwrap().permissions().mode() & 0o100 != 0;
            let hash = blake3::hash(&fs::read(path).unwrap());
            format!("{hash}{}", if executable { " x" } else { "" })
        };
        files.insert(
            path.strip_prefix(folder).unwrap().display().to_string(),
            content,
        );
    }
    files
}

/// The paths in a prefix, less the receipt.
pub fn listing(prefix: &Path) -> Vec<String> {
    snapshot(prefix)
        .into_keys()
        .filter(|path| path != ".kitpin-receipt")
        .collect()
}

/// The same cases on every run.
pub fn property_runner(cases: u32) -> proptest::test_runner::TestRunner {
    use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
    TestRunner::new_with_rng(
        Config {
            cases,
            failure_persistence: None,
            max_shrink_iters: 64,
            ..Config::default()
        },
        TestRng::deterministic_rng(RngAlgorithm::ChaCha),
    )
}
