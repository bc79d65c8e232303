//! The guided installer. It builds the same request as `install`'s arguments do, and offers only what would lock.

use std::path::PathBuf;

use super::install::{self, Args};
use super::output::{say, wrap};
use super::request::{Spec, TargetChoice, Wants};
use super::session::Session;
use super::{prompt, remove};
use crate::error::{Result, join, join_with};
use crate::host::gpu::{self, Detection};
use crate::host::msvc::Sysroot;
use crate::inspect::CmakeLists;
use crate::kit::integration::external_rocm;
use crate::kit::{Local, Shell};
use crate::manifest::{Catalog, Conditions, Manifest};
use crate::model::gpu::{Chip, chips};
use crate::model::{Evidence, Name, Os, Platform, Role, Runtime, Target, VersionReq};
use crate::plan::KitRequest;
use crate::project::Project;

struct Dialogue<'a> {
    session: &'a Session,
    /// With the packages that the user has dropped taken out.
    project: Project,
    catalog: Catalog,
    before: KitRequest,
    detected: Detection,
    wants: Wants,
    dropped: Vec<Name>,
}

pub fn run(session: &Session) -> Result<()> {
    let project = Project::find(&session.cwd)?.map_or_else(|| Project::new(&session.cwd), Ok)?;
    let mut dialogue = Dialogue::new(session, project, Wants::default());
    let lists = CmakeLists::of(&dialogue.project.dir);
    let local = Local::read(&dialogue.project.kit_folder(&session.kit))?;
    dialogue.introduce(&lists);
    let target = dialogue.ask_target()?;
    dialogue.ask_packages(target, &lists)?;
    if target.is_windows() {
        dialogue.ask_sysroot(&local)?;
    }
    if dialogue.has(Role::Hip) {
        dialogue.ask_gpus()?;
    }
    for index in 0..dialogue.wants.packages.len() {
        dialogue.ask_version(index, &local)?;
    }
    if target.is_windows() {
        let items = [
            "dynamic (/MD): the usual choice".into(),
            "static (/MT): programs need no runtime DLLs".into(),
        ];
        let chosen = prompt::select(
            "MSVC runtime",
            &items,
            usize::from(dialogue.before.settings.msvc_runtime == Some(Runtime::Static)),
            false,
        )?;
        dialogue.wants.msvc_runtime = Some([Runtime::Dynamic, Runtime::Static][chosen]);
    }

    say("");
    let kit = install::install(
        session,
        dialogue.project,
        &Args {
            wants: dialogue.wants.clone(),
            ..Args::default()
        },
    )?;
    let licences = kit
        .plan
        .recipes
        .iter()
        .flat_map(|recipe| &recipe.accept)
        .map(|licence| &licence.name)
        .collect::<std::collections::BTreeSet<_>>();
    let accept = if licences.is_empty() {
        String::new()
    } else {
        format!(" --accept-license {}", join_with(licences, ","))
    };
    let manifests: String = session
        .global
        .manifests
        .iter()
        .map(|folder| format!(" --manifests {}", Shell::word(&folder.to_string_lossy())))
        .collect();
    let flags = format!("{}{manifests}", kit.plan.kit_flag());
    say("The same without questions, for CI:");
    if !dialogue.dropped.is_empty() {
        say(format_args!(
            "  kitpin remove{flags} {}",
            join_with(&dialogue.dropped, " ")
        ));
    }
    say(format_args!(
        "  kitpin install{flags} {}{accept} --yes",
        dialogue.wants.words().join(" ")
    ));
    Ok(())
}

/// For `kitpin install rocm` on a terminal, with no GPU targets given.
pub fn ask_missing_gpus(session: &Session, project: &Project, wants: &mut Wants) -> Result<()> {
    let before = project
        .kit_requests()
        .remove(&session.kit)
        .unwrap_or_default();
    let catalog = session.catalog(Some(project));
    let mut names = before
        .packages
        .keys()
        .chain(wants.packages.iter().map(|spec| &spec.name));
    let mut has_hip =
        || wants.rocm_path.is_some() || names.any(|name| can_have(&catalog, name, Role::Hip));
    if wants.gpu.is_empty() && before.settings.gpus().is_empty() && has_hip() {
        let mut dialogue = Dialogue::new(session, project.clone(), wants.clone());
        dialogue.ask_gpus()?;
        *wants = dialogue.wants;
    }
    Ok(())
}

/// Whether any release of a package can have a role. What is wrong with its manifests, `install` will say.
fn can_have(catalog: &Catalog, name: &Name, role: Role) -> bool {
    name == role.usual_package()
        || catalog
            .releases(name)
            .is_ok_and(|releases| releases.iter().any(|manifest| manifest.can_have(role)))
}

impl<'a> Dialogue<'a> {
    fn new(session: &'a Session, project: Project, wants: Wants) -> Self {
        let before = project
            .kit_requests()
            .remove(&session.kit)
            .unwrap_or_default();
        Self {
            session,
            catalog: session.catalog(Some(&project)),
            project,
            before,
            detected: gpu::detect(),
            wants,
            dropped: Vec::new(),
        }
    }

    /// Whether a package that has been chosen can have this role.
    fn has(&self, role: Role) -> bool {
        self.wants
            .packages
            .iter()
            .any(|spec| can_have(&self.catalog, &spec.name, role))
    }

    /// Whether the request would lock after this change.
    fn fits(&self, change: impl FnOnce(&mut Wants)) -> bool {
        let mut wants = self.wants.clone();
        change(&mut wants);
        wants
            .apply(self.session, &mut self.project.clone(), &self.catalog)
            .is_ok()
    }

    fn introduce(&self, lists: &CmakeLists) {
        let line = |label: &str, text: String| say(wrap(&format!("  {label:15}"), &text));
        say(format_args!("kitpin {} found:", env!("CARGO_PKG_VERSION")));
        line("System", self.session.host.to_string());
        let gpus = self.detected.gpus.iter().map(|gpu| {
            format!(
                "{}{}",
                gpu.target,
                if gpu.integrated { " (integrated)" } else { "" }
            )
        });
        line(
            "AMD GPUs",
            if self.detected.gpus.is_empty() {
                "none; you can still build for any".into()
            } else {
                join(gpus)
            },
        );
        if self.session.host.is_windows() {
            line(
                "Visual Studio",
                Sysroot::installed().first().map_or("none".into(), |found| {
                    format!("MSVC {}, Windows SDK {}", found.toolset, found.sdk_version)
                }),
            );
        }
        external_rocm::installations()
            .iter()
            .for_each(|(path, version)| line("ROCm", format!("{version} in {}", path.display())));
        line("CMakeLists.txt", lists.to_string());
        if !self.before.packages.is_empty() {
            line(
                "kitpin.toml",
                join(
                    self.before
                        .packages
                        .iter()
                        .map(|(name, request)| format!("{name} {}", request.version)),
                ),
            );
        }
        say("Escape leaves everything as it is.\n");
    }

    fn ask_target(&mut self) -> Result<Platform> {
        let (host, old) = (self.session.host, self.before.settings.target);
        let windows = old
            .map(|target| target.0)
            .filter(|target| target.is_windows())
            .unwrap_or(Platform {
                os: Os::Windows,
                arch: crate::model::Arch::X86_64,
            });
        let items = [
            format!("this machine ({host})"),
            format!("Windows ({}), cross-compiling", Target(windows)),
        ];
        let cross = !host.is_windows()
            && prompt::select(
                "Build for",
                &items,
                usize::from(old.is_some_and(|target| target.0.is_windows())),
                false,
            )? == 1;
        self.wants.target = match cross {
            true => Some(TargetChoice(Some(Target(windows)))),
            false if host.is_windows() => old.map(|target| TargetChoice(Some(target))),
            false => old.map(|target| TargetChoice((target.0 == host).then_some(target))),
        };
        Ok(self
            .wants
            .target
            .and_then(|choice| choice.0)
            .map_or(host, |target| target.0))
    }

    fn ask_packages(&mut self, target: Platform, lists: &CmakeLists) -> Result<()> {
        let host = self.session.host;
        // A cross build cannot do without clang-cl, and `msvc` has a question of its own.
        let forced = (target != host && !host.is_windows())
            .then(|| Role::WindowsCompiler.usual_package().clone());
        let (mut names, mut items, mut defaults) = (Vec::new(), Vec::new(), Vec::new());
        for name in self
            .catalog
            .names()?
            .into_iter()
            .chain(self.before.packages.keys().cloned())
            .collect::<std::collections::BTreeSet<_>>()
        {
            let releases = self.catalog.releases(&name)?;
            let serves = releases.is_empty()
                || releases
                    .iter()
                    .any(|manifest| manifest.recipe(&Conditions::plain(host, target)).is_ok());
            let hidden = [Role::MsvcLibraries, Role::Sysroot]
                .map(Role::usual_package)
                .contains(&&name)
                || Some(&name) == forced.as_ref()
                || name == *Role::WindowsCompiler.usual_package() && !target.is_windows();
            if serves && !hidden {
                let description: String = releases
                    .first()
                    .map_or("", |newest| &newest.description)
                    .chars()
                    .take(62)
                    .collect();
                items.push(format!("{name:9} {description}"));
                defaults.push(if self.before.packages.is_empty() {
                    lists.suggests(&name, host)
                } else {
                    self.before.packages.contains_key(&name)
                });
                names.push(name);
            }
        }
        let mut chosen = prompt::select_many("Packages", &items, &defaults)?;
        while chosen.is_empty() && forced.is_none() {
            chosen = prompt::select_many("Choose at least one package", &items, &defaults)?;
        }
        let chosen: Vec<Name> = chosen
            .into_iter()
            .map(|index| names[index].clone())
            .chain(forced)
            .collect();
        say(wrap("Packages: ", &join(&chosen)));
        let stays = |name: &Name| {
            chosen.contains(name)
                || *name == *Role::Sysroot.usual_package()
                || *name == *Role::MsvcLibraries.usual_package() && target.is_windows()
        };
        for name in self
            .before
            .packages
            .keys()
            .filter(|name| !stays(name))
            .cloned()
            .collect::<Vec<_>>()
        {
            self.drop_package(name)?;
        }
        self.wants.packages = chosen
            .into_iter()
            .map(|name| Spec {
                name,
                version: None,
            })
            .collect();
        Ok(())
    }

    fn drop_package(&mut self, name: Name) -> Result<()> {
        remove::remove_package(self.session, &mut self.project, &name)?;
        self.dropped.push(name);
        Ok(())
    }

    fn ask_sysroot(&mut self, local: &Local) -> Result<()> {
        let (msvc, studio) = (
            Role::MsvcLibraries.usual_package().clone(),
            !Sysroot::installed().is_empty(),
        );
        let had_package = self.before.packages.contains_key(&msvc);
        let mut items = vec![
            "download them: pinned, under Microsoft's licences".to_owned(),
            "take them from a folder that I name".into(),
        ];
        let present = local
            .winsysroot
            .as_ref()
            .map(|folder| format!("keep using {}", folder.display()));
        items.extend(
            present.or(studio.then(|| "use the installed Visual Studio: not pinned".into())),
        );
        if !self.has(Role::WindowsCompiler) && !self.has(Role::Compiler) && !had_package {
            return Ok(());
        }
        loop {
            match prompt::select(
                "Microsoft's headers and libraries",
                &items,
                if had_package || items.len() == 2 {
                    0
                } else {
                    2
                },
                false,
            )? {
                0 => self.wants.packages.push(Spec {
                    name: msvc.clone(),
                    version: None,
                }),
                1 => {
                    let folder = PathBuf::from(prompt::text(
                        "The folder that holds `VC` and `Windows Kits`",
                    )?);
                    if let Err(error) = Sysroot::in_folder(&folder) {
                        say(error);
                        continue;
                    }
                    self.wants.winsysroot = Some(folder);
                }
                _ => self.wants.winsysroot = local.winsysroot.clone(),
            }
            return if had_package && !self.has(Role::MsvcLibraries) {
                self.drop_package(msvc)
            } else {
                Ok(())
            };
        }
    }

    fn ask_gpus(&mut self) -> Result<()> {
        let start = if self.before.settings.gpus().is_empty() {
            self.detected.targets().unwrap_or_default().to_vec()
        } else {
            self.before.settings.gpus().to_vec()
        };
        let mut chosen: Vec<String> = start.iter().map(ToString::to_string).collect();
        // The version is asked afterwards, so any release that the request allows will do.
        let fits = |gpus: &[String]| self.fits(|wants| wants.gpu = gpus.to_vec());
        if !fits(&chosen) {
            chosen.clear();
        }
        loop {
            let is_chosen = |chip: &Chip| {
                chosen
                    .iter()
                    .any(|gpu| gpu.split(':').next() == Some(chip.name))
            };
            let offered: Vec<Chip> = chips()
                .filter(|chip| {
                    is_chosen(chip) || fits(&[&chosen[..], &[chip.name.to_owned()]].concat())
                })
                .collect();
            if offered.is_empty() {
                // Something else is wrong with the request, and `install` will say what.
                return Ok(());
            }
            let item = |chip: &Chip| {
                let products = join(chip.products())
                    .replace("Radeon ", "")
                    .replace("Instinct ", "");
                format!(
                    "[{}] {:16}{products}",
                    if is_chosen(chip) { 'x' } else { ' ' },
                    chip.name
                )
                .trim_end()
                .to_owned()
            };
            let done = (!chosen.is_empty()).then(|| format!("done: {}", chosen.join(", ")));
            let items: Vec<String> = done
                .iter()
                .cloned()
                .chain(offered.iter().map(item))
                .collect();
            let Some(index) = prompt::select(
                "GPU targets (type to search, enter selects)",
                &items,
                0,
                true,
            )?
            .checked_sub(done.iter().len()) else {
                break;
            };
            match is_chosen(&offered[index]) {
                true => chosen.retain(|gpu| gpu.split(':').next() != Some(offered[index].name)),
                false => chosen.push(offered[index].name.to_owned()),
            }
        }
        say(wrap("GPU targets: ", &chosen.join(", ")));
        self.wants.gpu = chosen;
        Ok(())
    }

    fn ask_version(&mut self, index: usize, local: &Local) -> Result<()> {
        let name = self.wants.packages[index].name.clone();
        let (releases, old) = (
            self.catalog.releases(&name)?,
            self.before.packages.get(&name),
        );
        let was_external = old.is_some_and(|request| request.external);
        let locked = self.project.lock.as_ref().and_then(|lock| {
            lock.plan(&self.session.kit, self.session.host)
                .ok()?
                .recipe(&name)
                .map(|recipe| recipe.version.clone())
        });
        let set = |wants: &mut Wants, version: &VersionReq, path: &Option<PathBuf>| {
            wants.packages[index].version = Some(version.clone());
            if name == *Role::Hip.usual_package() {
                (wants.pinned_rocm, wants.rocm_path) =
                    (was_external && path.is_none(), path.clone());
            }
        };

        // Label, request, folder, and whether the project has it now.
        let mut choices: Vec<(String, VersionReq, Option<PathBuf>, bool)> = Vec::new();
        for manifest in releases.iter() {
            let series = manifest.version.series();
            let newest_of_series = releases
                .iter()
                .find(|other| series.matches(&other.version))
                .is_some_and(|other| other.version == manifest.version);
            let present = old.filter(|request| {
                !request.external
                    && manifest.answers(&request.version)
                    && locked
                        .as_ref()
                        .is_none_or(|version| *version == manifest.version)
            });
            let request = present.map_or(
                if newest_of_series {
                    series
                } else {
                    VersionReq::Series(manifest.version.clone())
                },
                |request| request.version.clone(),
            );
            if self.fits(|wants| set(wants, &request, &None)) {
                choices.push((self.label(manifest), request, None, present.is_some()));
            }
        }
        if name == *Role::Hip.usual_package()
            && self
                .wants
                .target
                .is_none_or(|choice| choice.0.is_none_or(|target| target.0 == self.session.host))
        {
            let remembered = local
                .rocm
                .iter()
                .map(|rocm| (rocm.path.clone(), rocm.version.clone()));
            for (path, version) in remembered
                .chain(external_rocm::installations())
                .collect::<std::collections::BTreeMap<_, _>>()
            {
                let known = external_rocm::Rocm::read(&path)
                    .and_then(|rocm| rocm.processors())
                    .unwrap_or_default();
                if self
                    .wants
                    .gpu
                    .iter()
                    .all(|gpu| known.iter().any(|name| gpu.split(':').next() == Some(name)))
                {
                    let present =
                        was_external && local.rocm.as_ref().is_some_and(|rocm| rocm.path == path);
                    choices.push((
                        format!("{version:8} already in {} (not pinned)", path.display()),
                        version.series(),
                        Some(path),
                        present,
                    ));
                }
            }
        }
        let default = choices
            .iter()
            .position(|(.., present)| *present)
            .unwrap_or(0);
        let items: Vec<String> = choices.iter().map(|(label, ..)| label.clone()).collect();
        let chosen = if choices.len() > 1 {
            prompt::select(&format!("{name} version"), &items, default, false)?
        } else {
            0
        };
        choices
            .get(chosen)
            .into_iter()
            .for_each(|(_, version, path, _)| set(&mut self.wants, version, path));
        Ok(())
    }

    fn label(&self, manifest: &Manifest) -> String {
        let untried = (manifest.evidence(self.session.host) == Some(Evidence::Record))
            .then_some("pinned from public records, not yet run");
        let remarks = manifest
            .on_request
            .then_some(&*manifest.description)
            .into_iter()
            .chain(untried);
        format!("{:8} {}", manifest.version, join(remarks))
            .trim_end()
            .chars()
            .take(74)
            .collect()
    }
}
