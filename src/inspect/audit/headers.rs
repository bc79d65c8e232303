//! Checks where the headers that a build has read came from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::advice::Advice;
use super::build_folder::{BuildFolder, BuildFolders};
use super::finding::Finding;
use crate::error::Result;
use crate::host::files::{self, real_path};
use crate::kit::integration::foreign_install::{self, Headers};
use crate::kit::{Kit, Member};
use crate::parallel;
use crate::scan::{Unit, dependencies};

pub struct Search<'a> {
    pub kit: &'a Kit,
    /// This is the folder of `kitpin.toml`.
    pub project: &'a Path,
    pub stores: &'a [PathBuf],
    pub units: &'a [Unit],
}

/// This holds each header that one build has read, by the path under which it was found.
type Reads<'a> = BTreeMap<PathBuf, Read<'a>>;

struct Read<'a> {
    record: &'a Path,
    output: String,
}

/// This is a header of one of the kit's libraries, which may lie in any copy of that library.
struct Header<'a> {
    path: PathBuf,
    /// This folder is on the compiler's search path.
    folder: PathBuf,
    /// A source includes the header by this name.
    name: PathBuf,
    /// This is `None` for a library on top of HIP, such as rocBLAS.
    library: Option<&'static Headers>,
    member: &'a Member,
}

enum Fault {
    Outside,
    /// The build uses the project's own copy beside the kit's.
    Mixed,
}

impl Search<'_> {
    /// Returns one finding for each foreign folder in each build.
    pub fn findings(&self, records: &[PathBuf], builds: &mut BuildFolders) -> Result<Vec<Finding>> {
        let read = |record: &PathBuf| Ok(dependencies::read(record, may_matter)?);
        let inputs = parallel::map(records, read)?;

        let mut by_build: BTreeMap<Option<PathBuf>, Reads> = BTreeMap::new();
        for (record, inputs) in records.iter().zip(inputs) {
            let build = builds.around(record).map(|build| build.path.clone());
            let reads = by_build.entry(build).or_default();
            for (input, output) in inputs {
                if let Some(path) = found_at(record, &input) {
                    reads.entry(path).or_insert(Read { record, output });
                }
            }
        }

        let mut findings = Vec::new();
        for (folder, reads) in by_build {
            let build = folder.and_then(|folder| builds.around(&folder));
            let linked = self.linked_by(build.as_deref(), builds);
            findings.extend(self.of_build(build.as_deref(), &reads, linked));
        }
        Ok(findings)
    }

    /// `in_use` starts as the libraries whose copy in the kit this build links.
    fn of_build(
        &self,
        build: Option<&BuildFolder>,
        reads: &Reads,
        mut in_use: BTreeSet<&'static str>,
    ) -> Vec<Finding> {
        let mut foreign = Vec::new();
        for (path, read) in reads {
            let Some(header) = self.recognise(path) else {
                continue;
            };
            if self.is_the_kits(&header) {
                in_use.extend(header.library.map(|library| &*library.folder));
            } else {
                foreign.push((header, read));
            }
        }

        let mut findings = Vec::new();
        let mut reported = BTreeSet::new();
        for (header, read) in foreign {
            if !reported.contains(&header.folder)
                && let Some(fault) = self.fault(&header, build, &in_use)
            {
                let advice = Advice::for_file(read.record, Some(self.kit), Some(self.project));
                findings.push(finding(&header, read, fault, &advice));
                reported.insert(header.folder);
            }
        }
        findings
    }

    /// A project's folder called `hip` need not be HIP. So the kit must have this header too, or the copy must be complete.
    fn recognise(&self, path: &Path) -> Option<Header<'_>> {
        let path = real_path(path).ok()?;
        for folder in path.ancestors().skip(2) {
            let name = path.strip_prefix(folder).ok()?;
            let known = foreign_install::headers().find(|(_, set)| name.starts_with(&set.folder));
            let top = name.iter().next()?.to_string_lossy();
            // HIP's own headers show whether a library on top of HIP lies in a whole ROCm.
            let (role, set) = match known {
                Some(known) => known,
                None if foreign_install::rocm_library(&top).is_some() => {
                    foreign_install::headers().next()?
                }
                None => continue,
            };
            let Some(member) = self.kit.holder(role) else {
                continue;
            };
            let own = member.path.join("include");
            let marker = &set.marker;
            if own.join(name).exists() || own.join(marker).exists() && folder.join(marker).exists()
            {
                return Some(Header {
                    folder: folder.to_owned(),
                    name: name.to_owned(),
                    path: path.clone(),
                    library: known.map(|(_, set)| set),
                    member,
                });
            }
        }
        None
    }

    /// The prefix alone cannot tell, because that of an installed ROCm may be `/usr`, which holds much else.
    fn is_the_kits(&self, header: &Header) -> bool {
        real_path(&header.path_in_kit()).is_ok_and(|own| own == header.path)
            || self
                .kit
                .stored()
                .any(|member| header.path.starts_with(&member.path))
    }

    fn fault(
        &self,
        header: &Header,
        build: Option<&BuildFolder>,
        in_use: &BTreeSet<&str>,
    ) -> Option<Fault> {
        let lies_in =
            |folders: &[PathBuf]| folders.iter().any(|folder| header.path.starts_with(folder));
        if let Some(build) = build
            && lies_in(&build.own_build(&header.name.to_string_lossy()))
        {
            return None;
        }
        if !lies_in(&self.own_trees(build)) || lies_in(self.stores) {
            return Some(Fault::Outside);
        }
        // A lone wrapper, or code generated from protobuf's own `.proto` files, is no second release.
        let library = header.library?;
        let is_copy = header.folder.join(&library.marker).exists();
        let is_same = || fs_err::read(&header.path).ok() == fs_err::read(header.path_in_kit()).ok();
        (is_copy && in_use.contains(&*library.folder) && !is_same()).then_some(Fault::Mixed)
    }

    fn own_trees(&self, build: Option<&BuildFolder>) -> Vec<PathBuf> {
        let mut trees = Vec::from_iter(real_path(self.project).ok());
        if let Some(build) = build {
            trees.push(build.path.clone());
            trees.extend(build.path_in("CMAKE_HOME_DIRECTORY"));
        }
        trees
    }

    /// Returns the folders of those headers whose shared library, as the kit has it, is needed by a file of this build.
    fn linked_by(
        &self,
        build: Option<&BuildFolder>,
        builds: &mut BuildFolders,
    ) -> BTreeSet<&'static str> {
        let mut linked = BTreeSet::new();
        for unit in self.units.iter().filter(|unit| !unit.needs.is_empty()) {
            let own = builds.around(&unit.file);
            if own.as_ref().map(|own| &own.path) != build.map(|build| &build.path) {
                continue;
            }
            for (role, library) in foreign_install::headers() {
                let Some(member) = self.kit.holder(role) else {
                    continue;
                };
                let is_the_kits = |name: &String| {
                    library.has_file(name) && member.path.join("lib").join(name).exists()
                };
                if unit.needs.iter().any(is_the_kits) {
                    linked.insert(&*library.folder);
                }
            }
        }
        linked
    }
}

impl Header<'_> {
    /// Returns where the kit has the same header, if it has it at all.
    fn path_in_kit(&self) -> PathBuf {
        self.member.path.join("include").join(&self.name)
    }
}

/// Rules out most inputs without a look at the disk, since most of what a build reads is the C++ library.
fn may_matter(input: &str) -> bool {
    let is_telling = |part: &str| {
        foreign_install::headers().any(|(_, set)| Path::new(&set.folder).ends_with(part))
            || foreign_install::rocm_library(part).is_some()
    };
    input
        .rsplit(['/', '\\'])
        .skip(1)
        .filter(|part| !part.is_empty())
        .any(is_telling)
}

/// An absolute path need not exist, because a header that has been deleted since was still read.
fn found_at(record: &Path, input: &str) -> Option<PathBuf> {
    if Path::new(input).is_absolute() {
        return Some(input.into());
    }
    dependencies::locate(record, input)
}

fn finding(header: &Header, read: &Read, fault: Fault, advice: &Advice) -> Finding {
    let (folder, name) = (header.folder.display(), header.name.display());
    let example = format!("`{name}` for `{}`", files::name_of(Path::new(&read.output)));
    let kits = format!(
        "{} in `{}`",
        header.member.recipe,
        header.member.path.display()
    );
    let file = read.record.display().to_string();
    match fault {
        Fault::Outside => Finding {
            check: "outside-header",
            file,
            has: format!("headers read from `{folder}`, such as {example}"),
            wants: format!("those of {kits}"),
            fix: format!(
                "take that folder out of the project's flags and the environment (`kitpin doctor` names the variable); {}",
                advice.rebuild()
            ),
        },
        Fault::Mixed => Finding {
            check: "header-mix",
            file,
            has: format!(
                "the project's own copy in `{folder}`, such as {example}, in a build that also uses the kit's"
            ),
            wants: format!("one release: that copy, or {kits}"),
            fix: format!(
                "have every target use the kit's, or every target its own copy; {}",
                advice.rebuild()
            ),
        },
    }
}
