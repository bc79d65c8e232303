//! Turns cget's requirements, or those of an `rbuild.ini`, into lines of `[packages]`.

mod ini;
mod rbuild;
mod requirements;

use std::path::{Path, PathBuf};

use serde::Serialize;

use self::requirements::{Flags, Line};
use crate::error::{Error, Result, join};
use crate::host::files::has_extension;
use crate::manifest::Catalog;
use crate::model::{
    Address, Builder, Definition, Library, Name, Origin, RelPath, Request, Role, VersionReq,
};
use crate::project::{Change, Project};
use crate::secret::masked;

#[derive(Default, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Imported {
    pub added: Vec<Name>,
    /// The project had these as they are.
    pub present: Vec<Name>,
    pub left_out: Vec<LeftOut>,
}

/// A line, or a part of one, that is not carried over.
#[derive(Serialize)]
pub struct LeftOut {
    pub file: PathBuf,
    pub line: usize,
    pub text: String,
    /// Whether the rest of the line has been carried over.
    pub partly: bool,
    pub reason: String,
}

/// What one line comes to.
struct Translation {
    name: Name,
    request: Request,
    /// Why parts of it are left out.
    remarks: Vec<String>,
}

/// Edits the project in memory. `rbuild_session` chooses a section of an `rbuild.ini`.
pub fn import(
    file: &Path,
    rbuild_session: Option<&str>,
    project: &mut Project,
    kit: &Name,
    catalog: &Catalog,
) -> Result<Imported> {
    let lines = if has_extension(file, "ini") {
        rbuild::read(file, rbuild_session)?
    } else if rbuild_session.is_some() {
        return Err(Error::new(format!(
            "`{}` has no sessions, since it is no `rbuild.ini`",
            file.display()
        ))
        .hint("leave out `--session`"));
    } else {
        requirements::read(file)?
    };
    let mut imported = Imported::default();
    // In cget a build sees all that came before it. A need's needs are seen too, so the last library stands for most.
    let mut earlier: Vec<Name> = Vec::new();
    for line in lines {
        let Translation {
            name,
            mut request,
            remarks,
        } = match translate(&line, catalog) {
            Ok(translation) => translation,
            Err(error) => {
                imported.leave_out(&line, false, error.on_one_line());
                continue;
            }
        };
        let mut packages = project.kit_request(kit).packages;
        match packages.remove(&name).map(without_needs) {
            Some(old) if old != request => {
                let reason = format!(
                    "the project has another `{name}`; `NAME,` in front gives a line another name"
                );
                imported.leave_out(&line, false, reason);
                continue;
            }
            Some(_) if imported.added.contains(&name) || imported.present.contains(&name) => {
                continue;
            }
            Some(_) => imported.present.push(name.clone()),
            None => {
                if let Some(library) = request.library.as_mut().filter(|own| !own.is_header_only())
                {
                    library.after = earlier.iter().cloned().collect();
                }
                project.change(kit, Change::Package(name.clone(), request.clone()))?;
                imported.added.push(name.clone());
            }
        }
        for reason in line.remarks.iter().cloned().chain(remarks) {
            imported.leave_out(&line, true, reason);
        }
        if request.library.is_some_and(|own| !own.is_header_only()) {
            earlier.clear();
        }
        if !has_role(&name) {
            earlier.push(name);
        }
    }
    Ok(imported)
}

impl Imported {
    fn leave_out(&mut self, line: &Line, partly: bool, reason: String) {
        self.left_out.push(LeftOut {
            file: line.file.clone(),
            line: line.number,
            text: masked(&line.text),
            partly,
            reason: masked(&reason),
        });
    }
}

fn without_needs(mut request: Request) -> Request {
    if let Some(library) = &mut request.library {
        library.needs.0.clear();
        library.after.clear();
    }
    request
}

/// Every build sees such a package, and no library can have its name.
fn has_role(name: &Name) -> bool {
    Role::all().any(|role| role.usual_package() == name)
}

fn translate(line: &Line, catalog: &Catalog) -> Result<Translation> {
    let flags = line.flags.as_ref().map_err(Clone::clone)?;
    let Some(source) = &flags.source else {
        return Err(Error::new("it names no source"));
    };
    if flags.test {
        return Err(Error::new("cget installs it only for tests")
            .hint("if you want it, add it with `kitpin install`"));
    }
    let (alias, source) = requirements::split_alias(source);
    if source.starts_with(['.', '/', '~']) || line.file.with_file_name("").join(source).exists() {
        return Err(requirements::local_path());
    }
    let (path, rev) = source.split_once('@').unwrap_or((source, "*"));
    let address: Option<Address> = source.contains('/').then(|| source.parse()).transpose()?;
    let name = match (alias, &address) {
        (Some(alias), _) => alias
            .rsplit('/')
            .next()
            .unwrap_or(alias)
            .replace('.', "-")
            .parse()?,
        (None, Some(address)) => address.name().ok_or_else(|| {
            Error::new("its address does not tell its name").hint("write `NAME,` in front")
        })?,
        (None, None) => path.parse()?,
    };
    let version = match &address {
        Some(address @ Address::Url(_)) => Some(VersionReq::Series(address.version(None)?)),
        _ => rev.parse().ok(),
    };
    if let Some(version) = version.filter(|_| address.is_none() || has_role(&name))
        && is_in_catalog(&name, &version, catalog)?
    {
        return Ok(from_catalog(name, version, flags));
    }
    match address {
        _ if has_role(&name) => {
            let releases = catalog.releases(&name)?;
            let versions = join(releases.iter().map(|manifest| &manifest.version));
            Err(Error::new(format!(
                "a kit takes `{name}` from kitpin's catalog, which has {versions}"
            ))
            .hint(format!("run `kitpin install {name}@VERSION`")))
        }
        Some(_) if name.ends_with("-recipes") => {
            Err(Error::new("it holds recipes, which only cget reads"))
        }
        Some(address) => library(name, address, flags),
        None => Err(Error::new("it names a recipe of cget's, and no address")
            .hint("write `OWNER/REPOSITORY@REV`, or the address from the recipe's `package.txt`")),
    }
}

fn is_in_catalog(name: &Name, version: &VersionReq, catalog: &Catalog) -> Result<bool> {
    let (releases, templates) = (catalog.releases(name)?, catalog.templates(name)?);
    Ok(releases.iter().any(|manifest| manifest.answers(version))
        || templates
            .iter()
            .any(|template| template.may_answer(version)))
}

fn from_catalog(name: Name, version: VersionReq, flags: &Flags) -> Translation {
    let mut remarks = Vec::new();
    if !flags.define.is_empty() || flags.hash.is_some() {
        remarks.push(format!(
            "`{name}` comes from kitpin's catalog, with options and digests of its own"
        ));
    }
    Translation {
        name,
        request: version.into(),
        remarks,
    }
}

fn library(name: Name, address: Address, flags: &Flags) -> Result<Translation> {
    let mut library = Library::new(Origin::at(address));
    library.origin.artifact().validate()?;
    let mut remarks = Vec::new();
    for text in &flags.define {
        match text.parse::<Definition>() {
            Ok(Definition { name, value }) => _ = library.options.0.insert(name, value),
            Err(error) => remarks.push(format!("`-D{text}`: {}", error.details().message)),
        }
    }
    if let Some(hash) = &flags.hash {
        match hash.to_lowercase().strip_prefix("sha256:") {
            Some(digits) => {
                let wrong = |_| Error::new(format!("`{hash}` is no SHA-256"));
                library.origin.sha256 = Some(digits.parse().map_err(wrong)?);
            }
            None => remarks.push(format!(
                "`-H {hash}`: kitpin checks only SHA-256, and takes that from the first download"
            )),
        }
    }
    // These variables belong to the files that cget puts in place.
    let mut folder = |variable: &str| library.options.0.remove(variable).map(|text| text.parse());
    match flags
        .cmake
        .as_deref()
        .map(|file| file.trim_end_matches(".cmake"))
    {
        None => {}
        Some("subdir") => {
            library.dir = folder("CMAKE_DIR").unwrap_or(Ok(RelPath::known("cmake")))?
        }
        Some("header") => {
            // The first one's content becomes `include`. The second goes into that as a folder, as in a library's top.
            let (content, _) = (folder("INCLUDE_DIR"), folder("HEADER_DIR"));
            library.dir = content.transpose()?.unwrap_or_default();
            library.builder = Some(Builder::Headers);
        }
        Some(other) => {
            return Err(
                Error::new(format!("`-X {other}` builds it in a way that kitpin lacks"))
                    .hint("one of a library's `patches` can add a `CMakeLists.txt`"),
            );
        }
    }
    let request = Request {
        library: Some(library),
        ..Request::default()
    };
    Ok(Translation {
        name,
        request,
        remarks,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzz_requirements() {
        let seeds = [
            "owner/codec@v2.1 -DA=1 -D 'B:BOOL=x y' -X header # note\n-f list.txt\n",
            "part,https://example.org/part-1.0.tar.gz -X subdir -DCMAKE_DIR=a/b -H sha256:00 --test\r\nninja,a/b@v1.13\n",
        ];
        let folder = tempfile::tempdir().unwrap();
        let (file, catalog) = (folder.path().join("list.txt"), Catalog::default());
        crate::mutate::texts(&seeds, |text| {
            std::fs::write(&file, text).unwrap();
            let mut project = Project::new(folder.path()).unwrap();
            if let Ok(imported) =
                import(&file, None, &mut project, &Name::known("default"), &catalog)
            {
                let kits = project.kit_requests();
                let packages = kits.values().flat_map(|kit| kit.packages.keys());
                assert_eq!(packages.count(), imported.added.len());
            }
        });
    }
}
