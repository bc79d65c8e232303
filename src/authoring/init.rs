//! A new project's `kitpin.toml`, from what its `CMakeLists.txt` asks for. An empty folder gets a first program too.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::import::versions_in_list;
use crate::error::{Error, Result};
use crate::host::{files, gpu};
use crate::install::{Edit, Installer, Spec, save_alone};
use crate::kit::integration::cmake_lists::{self, CmakeLists};
use crate::kit::{Output, presets};
use crate::manifest::{Catalog, Conditions, Manifest};
use crate::model::{Name, Profile, Role, VersionReq};
use crate::plan::{DEFAULT_KIT, Lock};
use crate::project::{self, Change, Project};

const STARTER_LISTS: &str = include_str!("../../starter/CMakeLists.txt");
const STARTER_SOURCE: &str = include_str!("../../starter/main.hip");
/// Versions can only be chosen for some GPU. Every release of the catalog has this one.
const STAND_IN_GPU: &str = "gfx1100";

/// Every field is promised.
#[derive(Default, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Initialised {
    /// This is the folder of `kitpin.toml`, which is one above the new folder if that shares its kit.
    pub project: PathBuf,
    pub files: Vec<String>,
    /// As `NAME@VERSION`.
    pub packages: Vec<String>,
    /// The folder asks for these packages of the catalog, and the kit that it shares lacks them.
    pub to_add: Vec<Name>,
    pub components: Vec<Name>,
    /// This is `minimal` if ROCm is taken in parts.
    pub profile: Profile,
    /// What `find_package` is called for, and the kit does not have.
    pub not_found: Vec<Name>,
    /// The commands and files that may ask for more, each with its place and why it could not be followed.
    pub not_followed: Vec<String>,
    pub needs_gpu_targets: bool,
}

/// `gpus` are lists as they were typed. Nothing is locked or installed.
pub fn init(
    installer: &Installer,
    folder: &Path,
    gpus: &[String],
    bare: bool,
) -> Result<Initialised> {
    if folder.join(project::FILE).exists() {
        return Err(Error::new(format!(
            "`{}` has a `{}` already",
            folder.display(),
            project::FILE
        ))
        .hint("`kitpin add PKG` adds a package to the project, and `kitpin status` shows its packages"));
    }
    let has_starter = !bare && is_empty(folder)?;
    let (mut project, kit) = (Project::new(folder)?, Name::known(DEFAULT_KIT));
    // One that was left behind has no say.
    project.lock = None;
    let (catalog, lists) = (installer.catalog(Some(&project)), CmakeLists::of(folder));

    let mut edit = Edit {
        add: packages(installer, &project, &catalog, &lists, has_starter)?,
        gpus: gpus.to_vec(),
        ..Edit::default()
    };
    let has_hip = edit
        .add
        .iter()
        .any(|spec| spec.name == *Role::Hip.usual_package());
    let mut needs_gpu_targets = false;
    if has_hip && gpus.is_empty() {
        needs_gpu_targets = gpu::detect().targets().is_err();
        edit.gpus = vec![
            if needs_gpu_targets {
                STAND_IN_GPU
            } else {
                "auto"
            }
            .into(),
        ];
    }
    let apply =
        |edit: &Edit, project: &mut Project| edit.apply(project, &kit, &catalog, installer.host);
    for name in lists.optional_finds() {
        let mut with_it = edit.clone();
        with_it.add_components.push(name.clone());
        if apply(&with_it, &mut project.clone()).is_ok() {
            edit = with_it;
        }
    }
    let parts = newest_in_parts(installer, &catalog, &project, &mut edit)?;
    let lock = apply(&edit, &mut project)?;
    let mut profile = Profile::default();
    if let Some(parts) = parts {
        profile = Profile::Minimal;
        // The parts are asked for only now, because locking them takes the vendor's index.
        let mut request = project
            .kit_request(&kit)
            .packages
            .remove(&parts.name)
            .unwrap_or_default();
        for name in lists.optional_finds() {
            if parts.has_component(name) && !edit.add_components.contains(name) {
                request.components.push(name.clone());
                edit.add_components.push(name.clone());
            }
        }
        request.components = request.components.sorted();
        request.profile = profile;
        project.change(&kit, Change::Package(parts.name, request))?;
    }
    if needs_gpu_targets {
        project.change(&kit, Change::RemoveSetting("gpu-targets"))?;
    }

    let mut outputs = Vec::new();
    if has_starter {
        outputs = starter(folder);
    }
    outputs.extend(project.requests_output());
    save_alone(installer, &project, &outputs)?;
    let requests = project.kit_request(&kit).packages;
    Ok(Initialised {
        project: folder.to_owned(),
        to_add: Vec::new(),
        files: outputs
            .iter()
            .map(|own| files::name_of(own.path()))
            .collect(),
        packages: requests
            .iter()
            .map(|(name, own)| format!("{name}@{}", own.version))
            .collect(),
        not_found: not_found(&lists, &lock, &edit.add_components),
        not_followed: lists.not_followed().to_vec(),
        components: edit.add_components,
        profile,
        needs_gpu_targets,
    })
}

/// Lets a folder below a project use that project's kits. It gets the presets of those that are installed, and
/// `kitpin.toml` stays as it is.
pub fn share_kits(
    installer: &Installer,
    project: &Project,
    kit: &Name,
    folder: &Path,
) -> Result<Initialised> {
    let mut files = BTreeSet::new();
    let mut save = |outputs: &[Output]| {
        files.extend(outputs.iter().map(|own| files::name_of(own.path())));
        save_alone(installer, project, outputs)
    };
    if is_empty(folder)? {
        save(&starter(folder))?;
    }
    let requests = project.kit_requests();
    let kits = Vec::from_iter(requests.keys());
    if project.wants_presets() && project.cmake_folders().iter().any(|own| own == folder) {
        for name in &kits {
            // The next install says why it leaves a file of presets alone.
            if let Ok((kit, _)) = installer.installed_kit(project, name)
                && let Ok(Some(output)) = presets::merged(&kit.plan, &project.dir, folder, &kits)
            {
                save(&[output])?;
            }
        }
    }

    let (lists, asked) = (CmakeLists::of(folder), project.kit_request(kit).packages);
    let is_absent = |name: &Name| {
        !asked.contains_key(name)
            && asked.values().all(|own| !own.components.contains(name))
            && !(project.lock.as_ref()).is_some_and(|lock| lock.has(kit, name))
    };
    let mut to_add = installer.catalog(Some(project)).names()?;
    to_add
        .retain(|name| lists.has_file() && lists.suggests(name, installer.host) && is_absent(name));
    let others = lists
        .optional_finds()
        .filter(|name| !to_add.contains(*name));
    Ok(Initialised {
        project: project.dir.clone(),
        files: Vec::from_iter(files),
        not_found: others.filter(|name| is_absent(name)).cloned().collect(),
        not_followed: lists.not_followed().to_vec(),
        to_add: Vec::from_iter(to_add),
        ..Initialised::default()
    })
}

/// Hidden files do not count.
fn is_empty(folder: &Path) -> Result<bool> {
    let is_hidden = |path: &PathBuf| files::name_of(path).starts_with('.');
    Ok(files::children(folder)?.iter().all(is_hidden))
}

/// As the guided installer would propose them. The first program is built with the kit's own CMake and Ninja.
fn packages(
    installer: &Installer,
    project: &Project,
    catalog: &Catalog,
    lists: &CmakeLists,
    has_starter: bool,
) -> Result<Vec<Spec>> {
    let build_tools = [Role::Cmake, Role::Ninja].map(Role::usual_package);
    let mut names = catalog.names()?;
    names.retain(|name| {
        let is_suggested =
            lists.suggests(name, installer.host) && (lists.has_file() || has_starter);
        is_suggested || has_starter && build_tools.contains(&name)
    });
    let (mut specs, listed) = (
        Vec::new(),
        versions_in_list(project, catalog, installer.host),
    );
    for name in names {
        let releases = catalog.releases(&name)?;
        let is_there = |version: &&VersionReq| releases.iter().any(|own| own.answers(version));
        let version = lists
            .exact_version(&name)
            .or(listed.get(&name))
            .filter(is_there)
            .cloned();
        specs.push(Spec { name, version });
    }
    Ok(specs)
}

/// Where the edit would lock ROCm as one whole archive, moves it to the newest release that fits and that also comes in
/// parts, and returns the manifest of those.
fn newest_in_parts(
    installer: &Installer,
    catalog: &Catalog,
    project: &Project,
    edit: &mut Edit,
) -> Result<Option<Manifest>> {
    let (hip, kit, host) = (
        Role::Hip.usual_package(),
        Name::known(DEFAULT_KIT),
        installer.host,
    );
    let lock = |edit: &Edit| edit.apply(&mut project.clone(), &kit, catalog, host);
    let Some(index) = edit.add.iter().position(|spec| spec.name == *hip) else {
        return Ok(None);
    };
    let plan = lock(edit)?.plan(&kit, host)?;
    if plan.recipe(hip).is_none_or(|whole| whole.family.is_none()) {
        return Ok(None);
    }
    let wanted = edit.add[index].version.clone().unwrap_or_default();
    for release in catalog.releases(hip)?.iter() {
        let mut moved = edit.clone();
        moved.add[index]
            .version
            .get_or_insert(release.version.series());
        if release.answers(&wanted)
            && let Some(parts) =
                catalog.parts_of(hip, &release.version, &Conditions::plain(host, host))?
            && parts.has_components(&plan.packages[hip].components)
            && lock(&moved).is_ok()
        {
            *edit = moved;
            return parts.at(&release.version).map(Some);
        }
    }
    Ok(None)
}

fn not_found(lists: &CmakeLists, lock: &Lock, components: &[Name]) -> Vec<Name> {
    let kit = Name::known(DEFAULT_KIT);
    let is_absent = |name: &&Name| !lock.has(&kit, name) && !components.contains(name);
    lists.optional_finds().filter(is_absent).cloned().collect()
}

fn starter(folder: &Path) -> Vec<Output> {
    // CMake keeps these for targets of its own.
    let is_free =
        |name: &Name| !["all", "clean", "help", "install", "test", "package"].contains(&&**name);
    let name = files::name_of(folder).parse().ok().filter(is_free);
    let lists = STARTER_LISTS.replace("@NAME@", &name.unwrap_or(Name::known("app")));
    let mut outputs = vec![
        Output::Write(folder.join(cmake_lists::FILE), lists),
        Output::Write(folder.join("main.hip"), STARTER_SOURCE.into()),
    ];
    if !folder.join(".gitignore").exists() {
        let ignored = format!("/build/\n/build-*/\n/{}\n", presets::FILE);
        outputs.push(Output::Write(folder.join(".gitignore"), ignored));
    }
    outputs
}
