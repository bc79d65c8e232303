//! Reads and writes `kitpin.toml`, `kitpin.lock` and `.kitpin/`.

mod cmake_folders;
mod edit;
mod folders;
mod kits;
mod locate;
mod merged_lock;
mod named_files;
mod required_version;
mod save;
mod secret_addresses;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

pub use edit::Change;
use folders::WorkingCopies;
pub use folders::check_library_folder;
pub use named_files::AbsentFiles;
pub use required_version::check_required_version;
use secret_addresses::without_secret_addresses;
use serde::Deserialize;

use crate::error::{Error, Kind, Result};
use crate::host::{Observed, mounted, typed_path};
use crate::kit::presets;
use crate::model::{List, Name, Platform, Request, Settings, unique_map};
use crate::plan::{self, DEFAULT_KIT, Lock};
use crate::report::locked;
use crate::toml_file::TomlFile;

pub const FILE: &str = "kitpin.toml";
pub const LOCK_FILE: &str = "kitpin.lock";
const OWN_FOLDER: &str = ".kitpin";
const SCHEMA: u32 = 1;

#[derive(Clone, Debug)]
pub struct Project {
    pub dir: PathBuf,
    /// This includes the edits so far.
    file: TomlFile,
    content: Content,
    /// This is the text as it is on disk.
    saved_text: Option<String>,
    /// This is `[packages]` as it is on disk.
    saved_packages: BTreeMap<Name, Request>,
    /// This is the lock as it is on disk.
    pub lock: Option<Lock>,
    /// This is true if the file could not be read, and `lock` has the pins of the merge that has left it so.
    pub has_merged_lock: bool,
    /// These files are saved with `kitpin.toml`, whose libraries name them. Each has its text.
    new_files: BTreeMap<String, String>,
    /// These include the edits so far.
    working_copies: WorkingCopies,
    saved_working_copies: WorkingCopies,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
struct Content {
    schema: u32,
    #[serde(rename = "requires-kitpin")]
    requires_kitpin: Option<String>,
    hosts: Option<List<Platform>>,
    manifests: List<PathBuf>,
    presets: Option<bool>,
    #[serde(deserialize_with = "unique_map")]
    packages: BTreeMap<Name, Request>,
    settings: Settings,
    #[serde(deserialize_with = "unique_map")]
    kits: BTreeMap<Name, Settings>,
}

/// Says what becomes of a lock that cannot be read as it stands.
#[derive(Clone, Copy)]
enum BrokenLock {
    Refuse,
    Mend,
}

impl Project {
    /// Finds the project at or above `start`.
    pub fn find(start: &Path) -> Result<Option<Self>> {
        Self::find_with(start, BrokenLock::Refuse)
    }

    /// Does the same for `kitpin lock`, which also takes a lock that a merge has broken.
    pub fn find_to_mend(start: &Path) -> Result<Option<Self>> {
        Self::find_with(start, BrokenLock::Mend)
    }

    fn find_with(start: &Path, broken: BrokenLock) -> Result<Option<Self>> {
        for dir in start.ancestors() {
            if let Some(project) = Self::open(dir, broken)? {
                return Ok(Some(project));
            }
        }
        Ok(None)
    }

    /// Returns the folder of the project that `find_or_new` would give, without reading its files.
    pub fn folder_around(start: &Path) -> &Path {
        let mut folders = start.ancestors();
        folders
            .find(|dir| dir.join(FILE).observed().exists())
            .unwrap_or(start)
    }

    fn open(dir: &Path, broken: BrokenLock) -> Result<Option<Self>> {
        for name in [FILE, LOCK_FILE, presets::FILE] {
            mounted::restore(&dir.join(name))?;
        }
        let Some(file) = TomlFile::read(&dir.join(FILE))? else {
            return Ok(None);
        };
        let content = parse(&file)?;
        let working_copies = WorkingCopies::read(dir)?;
        let mut project = Self {
            saved_working_copies: working_copies.clone(),
            working_copies,
            dir: dir.to_owned(),
            saved_packages: content.packages.clone(),
            content,
            saved_text: Some(file.text.clone()),
            file,
            lock: None,
            has_merged_lock: false,
            new_files: BTreeMap::new(),
        };
        match (read_lock(dir), broken) {
            (Err(fault), BrokenLock::Mend) => {
                let requests = project.kit_requests_with_files(AbsentFiles::Refuse)?;
                project.lock = Some(merged_lock::pins_of_both_sides(dir, &requests, fault)?);
                project.has_merged_lock = true;
            }
            (lock, _) => project.lock = lock?,
        }
        Ok(Some(project))
    }

    /// Makes a project that exists only in memory until it is saved.
    pub fn new(dir: &Path) -> Result<Self> {
        let file = TomlFile::new(
            dir.join(FILE),
            &format!("schema = {SCHEMA}\n\n[packages]\n"),
        );
        Ok(Self {
            dir: dir.to_owned(),
            content: parse(&file)?,
            file,
            saved_text: None,
            saved_packages: BTreeMap::new(),
            working_copies: WorkingCopies::read(dir)?,
            saved_working_copies: WorkingCopies::read(dir)?,
            lock: read_lock(dir)?,
            has_merged_lock: false,
            new_files: BTreeMap::new(),
        })
    }

    /// Finds the project at or above `start`, or else makes a new one there.
    pub fn find_or_new(start: &Path) -> Result<Self> {
        Self::find(start)?.map_or_else(|| Self::new(start), Ok)
    }

    /// Loads the project as it is on disk now, without any edits.
    pub fn reloaded(&self) -> Result<Self> {
        let broken = if self.has_merged_lock {
            BrokenLock::Mend
        } else {
            BrokenLock::Refuse
        };
        match Self::open(&self.dir, broken)? {
            Some(now) => Ok(now),
            None if self.saved_text.is_some() => Err(Self::changed_meanwhile()),
            None => Self::new(&self.dir),
        }
    }

    /// Loads the project again, but returns `None` if the file is still what this one started from.
    pub fn reloaded_if_changed(&self) -> Result<Option<Self>> {
        let now = self.reloaded()?;
        let has_changed = now.saved_text != self.saved_text
            || now.lock != self.lock
            || now.saved_working_copies != self.saved_working_copies;
        Ok(has_changed.then_some(now))
    }

    pub fn changed_meanwhile() -> Error {
        Error::new(format!("`{FILE}` changed while kitpin was working"))
            .hint("run the command again; what is installed is kept")
    }

    pub fn not_found(start: &Path) -> Error {
        Error::new(format!(
            "there is no `{FILE}` in `{}` or above it",
            start.display()
        ))
        .hint("start a project with `kitpin init` or `kitpin install PACKAGE`; `kitpin list` shows the packages")
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    pub fn is_edited(&self) -> bool {
        self.saved_text.as_ref() != Some(&self.file.text)
    }

    pub fn has_named_kit(&self, kit: &Name) -> bool {
        self.content.kits.contains_key(kit)
    }

    pub fn wants_presets(&self) -> bool {
        self.content.presets != Some(false)
    }

    /// Tells whether activation also names the kit's compilers.
    pub fn exports_compilers(&self, kit: &Name) -> bool {
        let own = self.content.kits.get(kit);
        own.and_then(|own| own.export_compilers)
            .or(self.content.settings.export_compilers)
            .unwrap_or_default()
    }

    pub fn manifest_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.content
            .manifests
            .iter()
            .map(|folder| self.dir.join(folder))
    }

    pub fn kit_folder(&self, kit: &Name) -> PathBuf {
        let top = self.dir.join(OWN_FOLDER);
        if *kit == *DEFAULT_KIT {
            top
        } else {
            top.join(&**kit)
        }
    }

    /// Returns the kit's plan in the saved lock, if that has the kit for this host.
    pub fn locked_plan(&self, kit: &Name, host: Platform) -> Option<plan::Plan> {
        self.lock.as_ref()?.plan(kit, host).ok()
    }
}

fn parse(file: &TomlFile) -> Result<Content> {
    const TOP_HINT: &str =
        "`requires-kitpin` belongs at the top of the file, above the first table";
    required_version::check(file)?;
    let mut content: Content = file.parse(SCHEMA).map_err(|error| {
        let key = error.details().subject.as_deref();
        // The key may be a setting at the top, where a table's header was forgotten.
        if error.kind() == Kind::UnknownKey && key.is_some_and(Settings::has_key) {
            return error.hint("this key belongs under `[settings]`");
        }
        if error.kind() == Kind::UnknownKey && key == Some(required_version::KEY) {
            return error.hint(TOP_HINT);
        }
        if error.kind() == Kind::UnknownKey && key == Some("build-cache") {
            return error.hint(
                "programs from a build cache are run unchecked, so a project cannot choose the cache; set it in your \
                 `config.toml`, or in `KITPIN_BUILD_CACHE`",
            );
        }
        error
    })?;
    for folder in content.manifests.iter_mut() {
        if !file.path.with_file_name(&*folder).observed().exists() {
            *folder = typed_path(folder)?;
        }
    }
    if (content.packages.keys()).any(|name| *name == *required_version::KEY) {
        let error = Error::new("`requires-kitpin` is not a package").hint(TOP_HINT);
        return Err(file.at_top_key(error, required_version::KEY));
    }
    content.check_kits(file)?;
    Ok(content)
}

pub fn read_lock(dir: &Path) -> Result<Option<Lock>> {
    let Some(file) = TomlFile::read(&dir.join(LOCK_FILE))? else {
        return Ok(None);
    };
    match parse_any_lock(&file) {
        Err(error) if error.kind() == Kind::MergeConflict => Err(error),
        Err(error) if error.details().place.is_some() => Err(error
            .hint("if a merge has caused this, run `kitpin lock`, which keeps the pins of both sides")
            .hint("kitpin writes this file; otherwise restore it from version control, or delete it and run `kitpin lock`")),
        outcome => outcome.map(Some),
    }
}

/// Also takes a lock of kitpin 0.1 that has an address with a secret.
fn parse_any_lock(file: &TomlFile) -> Result<Lock> {
    parse_lock(file).or_else(|error| match without_secret_addresses(file) {
        Some(rest) => parse_lock(&rest),
        None => Err(error),
    })
}

/// An install reads the lock again before each step that another kitpin could have come before. So the last text that was
/// parsed is kept with its result.
fn parse_lock(file: &TomlFile) -> Result<Lock> {
    static LAST: Mutex<Option<(String, Lock)>> = Mutex::new(None);
    let mut last = locked(&LAST);
    if let Some((_, lock)) = last.as_ref().filter(|(text, _)| *text == file.text) {
        return Ok(lock.clone());
    }
    let lock: Lock = file.parse(plan::SCHEMA)?;
    lock.validate().map_err(|error| file.locate(error))?;
    *last = Some((file.text.clone(), lock.clone()));
    Ok(lock)
}
