//! Goes through a list as `cget install` would: a package's own requirements come before it, a package of recipes serves
//! the lines after it, and the first line for a name is the one that counts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::builders::{self, Definitions, Setup};
use super::catalog;
use super::checksum::Checksum;
use super::outcome::{Entry, Outcome, Quote, Unread, name_is_taken};
use super::place::{Downloads, Place};
use super::recipes::{self, Recipes};
use super::requirements::{self, Flags, Line, List};
use super::source::{Package, Source, repository_of_word};
use crate::error::{Context, Error, Kind, Result, join, join_with};
use crate::host::{self, slashed, slashed_in};
use crate::manifest::Catalog;
use crate::model::{Address, Definition, Library, Name, Origin, RelPath, Request, VersionReq};

/// Lists may lead to this many further lists, one inside the other.
const MOST_DEPTH: usize = 32;
const HOW_TO_NAME_RECIPES: &str = "give `kitpin import` the folder or repository that has it, as in `--recipes ROCm/rocm-recipes`";

pub struct Walk<'a> {
    project_folder: &'a Path,
    catalog: &'a Catalog,
    downloads: Downloads<'a>,
    recipes: Recipes,
    /// This holds the settings of the user's list, whose lines are taken out as the walk starts.
    list: List,
    taken: BTreeMap<Name, Taken>,
    /// These packages have brought only recipes. They are known by their names in cget.
    packages_of_recipes: BTreeSet<String>,
    outcomes: Vec<Outcome>,
}

/// Describes the line that has a name.
struct Taken {
    name_in_cget: String,
    source: String,
    define: Vec<String>,
    /// This is false while its own requirements are being read.
    can_be_needed: bool,
}

/// Says where a line stands.
#[derive(Clone, Copy, Default)]
struct Level<'a> {
    /// This is 0 in the user's own list.
    depth: usize,
    inherited: &'a [String],
    is_in_python_list: bool,
}

/// Holds a library's origin, with its sources if they have been read.
struct Located {
    library: Library,
    sources: Option<(PathBuf, Place)>,
    remarks: Vec<String>,
}

impl<'a> Walk<'a> {
    pub fn new(project_folder: &'a Path, catalog: &'a Catalog, downloads: Downloads<'a>) -> Self {
        Self {
            project_folder,
            catalog,
            downloads,
            recipes: Recipes::default(),
            list: List::default(),
            taken: BTreeMap::new(),
            packages_of_recipes: BTreeSet::new(),
            outcomes: Vec::new(),
        }
    }

    /// Takes the recipes that cget or rbuild has installed for the list in this folder.
    pub fn take_recipes_of_cget(&mut self, folder: &Path) {
        let usual = ["deps", "cget"].map(|name| folder.join(name));
        for prefix in usual
            .into_iter()
            .chain(host::var("CGET_PREFIX").map(PathBuf::from))
        {
            self.recipes.add_package(&prefix, &Place::Machine);
        }
    }

    /// Takes the recipes of a folder or an address that the user has named.
    pub fn take_recipes(&mut self, written: &str) -> Result<()> {
        let (top, place) = match Place::Machine.find(Path::new(""), written)? {
            Some(folder) => (folder, Place::Machine),
            None => {
                let download = written
                    .parse()
                    .and_then(|address| self.downloads.get(&Origin::at(address), false))
                    .context(|| {
                        format!("`{written}` is not a folder, and its recipes cannot be downloaded")
                    })?;
                (download.sources.top.clone(), Place::Download(download))
            }
        };
        if self.recipes.add_folder(&top, &place) {
            return Ok(());
        }
        Err(Error::new(format!("`{written}` has no recipes"))
            .hint("a recipe is a folder with a `package.txt`; name the folder or repository that has those"))
    }

    pub fn through(mut self, mut list: List) -> Result<Vec<Outcome>> {
        let lines = std::mem::take(&mut list.lines);
        self.list = list;
        let level = Level {
            is_in_python_list: self.is_for_python(&lines),
            ..Level::default()
        };
        self.take_lines(&lines, level)?;
        Ok(self.outcomes)
    }

    /// Returns the names of the lines that are in the kit. One line's failure does not stop the others.
    fn take_lines(&mut self, lines: &[Line], level: Level) -> Result<Vec<Name>> {
        let mut names = Vec::new();
        for line in lines {
            let flags = line.flags.as_ref().map_err(Clone::clone);
            match flags.and_then(|flags| self.take_line(line, flags, level, &mut names)) {
                Ok(()) => {}
                Err(error) if stops_everything(&error) => return Err(error),
                Err(error) => {
                    let reason = line.place.shown(&error.on_one_line());
                    self.outcomes
                        .push(Outcome::LeftOut(Quote::of(line).left_out(&reason)));
                }
            }
        }
        Ok(names)
    }

    fn take_line(
        &mut self,
        line: &Line,
        flags: &Flags,
        level: Level,
        names: &mut Vec<Name>,
    ) -> Result<()> {
        let name_in_cget = requirements::name_in_cget(flags.source.as_deref().unwrap_or_default());
        if flags.test && level.depth > 0 || self.packages_of_recipes.contains(&name_in_cget) {
            return Ok(());
        }
        if let Some(session) = &self.list.rbuild_session {
            if self.list.ignored.contains(&name_in_cget) {
                return Err(Error::new(format!("`[{session}]` has it under `ignore`")));
            }
        } else if flags.test {
            return Err(Error::new("cget installs it only for tests")
                .hint("if you want it, add it with `kitpin install`"));
        }
        let package = Package::of(line, flags, &self.recipes)?;
        let name = package.name.clone();
        let new = Taken {
            name_in_cget,
            source: package.source.shown(),
            define: package.define.clone(),
            can_be_needed: false,
        };
        if let Some(first) = self.taken.get(&name) {
            names.extend(first.can_be_needed.then(|| name.clone()));
            return first.check_repeat(&name, &new);
        }

        self.taken.insert(name.clone(), new);
        match self.entry(line, &package, level) {
            Ok(Some(mut entry)) => {
                entry.remarks.splice(..0, line.remarks.iter().cloned());
                self.outcomes.push(Outcome::Package(Box::new(entry)));
                self.taken
                    .entry(name.clone())
                    .and_modify(|own| own.can_be_needed = true);
                names.push(name);
                Ok(())
            }
            Ok(None) => {
                let taken = self.taken.remove(&name);
                self.packages_of_recipes
                    .extend(taken.map(|own| own.name_in_cget));
                Ok(())
            }
            Err(error) => {
                self.taken.remove(&name);
                Err(error)
            }
        }
    }

    /// Returns `None` for a package that only brings recipes.
    fn entry(&mut self, line: &Line, package: &Package, level: Level) -> Result<Option<Entry>> {
        let entry = |request, cmake_file, remarks| Entry {
            line: Quote::of(line),
            name: package.name.clone(),
            request,
            cmake_file,
            remarks,
        };
        if let Some(choice) = catalog::choose(package, self.catalog)? {
            return Ok(Some(entry(choice.version.into(), None, choice.remarks)));
        }
        let global = self.list.global_defines.clone();
        let definitions = Definitions {
            global: &global,
            own: &package.define,
            inherited: level.inherited,
        };
        let inherited = definitions.handed_on(package.cmake.is_some());
        let inner = Level {
            depth: level.depth + 1,
            inherited: &inherited,
            is_in_python_list: false,
        };
        if let Source::Folder(folder, place @ Place::Machine) = &package.source
            && self.project_folder.starts_with(folder)
        {
            self.take_requirements(package, Some(&(folder.clone(), place.clone())), inner)?;
            return Err(Error::new(
                "this folder holds the project itself, so only its requirements are taken",
            ));
        }

        let Located {
            mut library,
            sources,
            mut remarks,
        } = self.locate(package, level)?;
        let has_only_recipes = match &sources {
            Some((top, place)) => {
                self.recipes.add_package(top, place) && !recipes::is_also_a_library(top)
            }
            None if package.name.ends_with("-recipes") => {
                self.recipes.unread = Some(package.source.shown());
                return Err(Error::new(
                    "it holds recipes, and its sources could not be read",
                ));
            }
            None => false,
        };
        if has_only_recipes {
            self.take_requirements(package, sources.as_ref(), inner)?;
            return Ok(None);
        }

        let mut setup = Setup {
            library: &mut library,
            sources: sources.as_ref().map(|(top, _)| top.as_path()),
            remarks: &mut remarks,
        };
        let cmake_file = setup.apply(package.cmake.as_ref(), &definitions, &self.recipes)?;
        if !library.is_header_only() {
            for text in &global {
                remarks.extend(
                    text.parse::<Definition>()
                        .err()
                        .map(|error| builders::unusable(text, &error)),
                );
            }
        }
        match self.take_requirements(package, sources.as_ref(), inner) {
            Ok(needs) => {
                library.needs = needs
                    .into_iter()
                    .filter(|own| !catalog::has_role(own))
                    .collect()
            }
            Err(error) if stops_everything(&error) => return Err(error),
            Err(error) => remarks.push(format!(
                "its own requirements are missing: {}",
                error.on_one_line()
            )),
        }
        // An archive's name may spell its version in a way of its own, such as `boost_1_83_0`.
        let spelt = library.origin.address.version(None)?;
        let stated = package.recipe_version.clone().map(VersionReq::Series);
        let request = Request {
            version: stated
                .filter(|own| !own.matches(&spelt))
                .unwrap_or_default(),
            library: Some(library),
            ..Request::default()
        };
        Ok(Some(entry(request, cmake_file, remarks)))
    }

    /// Takes the recipe's list, or else the one in the library's sources.
    fn take_requirements(
        &mut self,
        package: &Package,
        sources: Option<&(PathBuf, Place)>,
        level: Level,
    ) -> Result<Vec<Name>> {
        let in_sources = sources.filter(|_| !package.ignore_requirements);
        let in_sources =
            in_sources.and_then(|(top, place)| Some((requirements::file_in(top)?, place.clone())));
        let Some((file, place)) = package.requirements.clone().or(in_sources) else {
            return Ok(Vec::new());
        };
        if level.depth > MOST_DEPTH {
            return Err(Error::new(format!(
                "it lies more than {MOST_DEPTH} lists deep"
            )));
        }
        let lines = requirements::read(&file, &place)
            .map_err(|error| Error::new(place.shown(&error.on_one_line())))?;
        if package.requirements.is_none() && self.is_for_python(&lines) {
            return Ok(Vec::new());
        }
        self.take_lines(&lines, level)
    }

    /// Python's lists have the same name as cget's. One with a range of versions is Python's, and so is one of bare words.
    fn is_for_python(&self, lines: &[Line]) -> bool {
        let is_cgets = |line: &Line| {
            let package = line
                .flags
                .as_ref()
                .map(|flags| (flags, Package::of(line, flags, &self.recipes)));
            match package {
                Ok((
                    flags,
                    Ok(Package {
                        source: Source::Word { rev: None, .. },
                        ..
                    }),
                )) => flags.cmake.is_some() || !flags.define.is_empty(),
                Ok(_) => true,
                Err(_) => line.text.contains('/'),
            }
        };
        lines.iter().any(Line::is_in_pips_syntax) || !lines.iter().any(is_cgets)
    }

    fn locate(&mut self, package: &Package, level: Level) -> Result<Located> {
        match &package.source {
            Source::Address(address) => self.download(package, address.clone()),
            Source::Word { word, rev } => self.locate_word(package, word, rev.as_deref(), level),
            Source::Folder(folder, place) => {
                let library = match place {
                    Place::Machine => {
                        let path = pathdiff::diff_paths(folder, self.project_folder);
                        let path = slashed(path.as_ref().unwrap_or(folder));
                        Library::new(Origin::at(Address::Folder(path.parse()?)))
                    }
                    Place::Download(download) => Library {
                        dir: RelPath::posix(&slashed_in(&download.sources.top, folder))?,
                        ..Library::new(Origin {
                            exclude: download.missing_submodules(),
                            ..download.origin.clone()
                        })
                    },
                };
                Ok(Located {
                    library,
                    sources: Some((folder.clone(), place.clone())),
                    remarks: Vec::new(),
                })
            }
        }
    }

    /// A word is more often a recipe that is missing than a repository, so that repository must prove to be a library.
    fn locate_word(
        &mut self,
        package: &Package,
        word: &str,
        rev: Option<&str>,
        level: Level,
    ) -> Result<Located> {
        let spellings = self.recipes.spellings(word);
        if !spellings.is_empty() {
            return Err(Error::new("no recipe has this version")
                .hint(format!("the recipes have {}", join(spellings))));
        }
        if let Some(unread) = &self.recipes.unread {
            return Err(Error::new(format!("it may be a recipe of cget's in `{unread}`, which could not be read"))
                .hint("import the list again when that can be downloaded, or name a copy with `--recipes FOLDER`"));
        }
        let unknown = Error::new("it names a recipe of cget's that kitpin has not been given")
            .hint(HOW_TO_NAME_RECIPES);
        if level.is_in_python_list {
            return Err(unknown);
        }
        let address = repository_of_word(word, rev)?;
        // While the download is held here, `download` finds it unpacked.
        match self.downloads.get(&Origin::at(address.clone()), false) {
            Ok(held)
                if package.cmake.is_some() || held.sources.top.join("CMakeLists.txt").exists() =>
            {
                self.download(package, address)
            }
            Err(error) if stops_everything(&error) => Err(error),
            _ => Err(unknown.hint(format!("if it means the repository, write `{address}`"))),
        }
    }

    /// Reads the sources if they can tell something. A library whose sources cannot be had is still carried over.
    fn download(&mut self, package: &Package, address: Address) -> Result<Located> {
        let mut origin = Origin::at(address);
        let checksum = package.hash.as_deref().map(Checksum::parse).transpose()?;
        let other = match &checksum {
            Some(Checksum::Sha256(digest)) => {
                origin.sha256 = Some(*digest);
                None
            }
            Some(Checksum::Other(other)) => Some(other),
            Some(Checksum::Unknown) | None => None,
        };
        Library::new(origin.clone()).check()?;

        let mut sources = None;
        if other.is_some() || package.requirements.is_none() && !package.ignore_requirements {
            match self.downloads.get(&origin, other.is_some()) {
                Ok(download) => {
                    if let Some(other) = other {
                        other.check(&download.sources.archive)?;
                        origin.sha256 = Some(download.sources.sha256);
                    }
                    origin.exclude = download.missing_submodules();
                    sources = Some((download.sources.top.clone(), Place::Download(download)));
                }
                Err(error) if stops_everything(&error) => return Err(error),
                Err(error) => {
                    let details = error.details();
                    let words = std::iter::once(&details.message).chain(&details.causes);
                    self.outcomes.push(Outcome::Unread(Unread {
                        name: package.name.clone(),
                        reason: join_with(words, ": ").replace('\n', "; "),
                    }));
                }
            }
        }
        let mut remarks = Vec::new();
        if let Some(hash) = package.hash.as_ref().filter(|_| origin.sha256.is_none()) {
            remarks.push(format!(
                "`-H {hash}`: kitpin checks only SHA-256 at an install, and could not check this digest now, so it trusts the first download"
            ));
        }
        Ok(Located {
            library: Library::new(origin),
            sources,
            remarks,
        })
    }
}

impl Taken {
    /// Fails if a later line for the name asks for something else, since that line has no effect.
    fn check_repeat(&self, name: &Name, later: &Self) -> Result<()> {
        let is_same_source = self.source == later.source;
        if is_same_source && later.define.iter().all(|own| self.define.contains(own)) {
            Ok(())
        } else if is_same_source {
            Err(Error::new(format!(
                "`{name}` came earlier with other definitions; kitpin uses the first entry, as cget does"
            )))
        } else if self.name_in_cget == later.name_in_cget {
            Err(Error::new(format!(
                "`{name}` came earlier as `{}`; kitpin uses the first entry, as cget does",
                self.source
            )))
        } else {
            Err(name_is_taken(name))
        }
    }
}

fn stops_everything(error: &Error) -> bool {
    matches!(error.kind(), Kind::Interrupted | Kind::DiskFull)
}
