use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::json;

use super::flags::parse;
use super::output::{print_json, wrap};
use super::request::Wants;
use super::session::Session;
use super::session::out_of_step;
use super::{guided, prompt};
use crate::error::{Error, Result, join};
use crate::fetch::upstream_address;
use crate::host;
use crate::kit::integration::msvc;
use crate::kit::{self, Kit, Local, Member, PathUse, Shell, TOOLCHAIN_FILE};
use crate::manifest::{Catalog, Conditions};
use crate::model::{Evidence, Licence, Name, Os, Role};
use crate::plan::Lock;
use crate::project::Project;
use crate::report::{Report, count, size};
use crate::store::Presence;

#[derive(clap::Args, Clone, Default)]
pub struct Args {
    #[command(flatten)]
    pub wants: Wants,
    /// Accept the licences of this name, which `kitpin info` shows. It is remembered
    #[arg(long, visible_alias = "accept-licence", value_name = "NAME", value_delimiter = ',', value_parser = parse::<Name>)]
    pub accept_license: Vec<Name>,
    /// Fail if the lock would change
    #[arg(long)]
    pub locked: bool,
    /// Say what would be done, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

pub fn run(session: &Session, args: &Args) -> Result<()> {
    let mut args = args.clone();
    let project = match Project::find(&session.cwd)? {
        Some(project) => project,
        None if args.wants.packages.is_empty() && args.wants.rocm_path.is_none() => {
            return Err(Project::not_found(&session.cwd));
        }
        None => Project::new(&session.cwd)?,
    };
    if prompt::has_terminal() && !session.global.yes && !args.locked {
        guided::ask_missing_gpus(session, &project, &mut args.wants)?;
    }
    install(session, project, &args).map(drop)
}

/// Returns the installed kit.
pub fn install(session: &Session, mut project: Project, args: &Args) -> Result<Kit> {
    let (installer, console) = (&session.installer, &session.console);
    kit::check_path(
        session.store().root(),
        "the store",
        PathUse::InSearchPaths,
        "set `KITPIN_HOME` to another folder",
    )?;
    kit::check_path(
        &project.dir,
        "a project",
        PathUse::InCmake,
        "rename the folder",
    )?;
    for (flag, path) in [
        ("--winsysroot", &args.wants.winsysroot),
        ("--rocm-path", &args.wants.rocm_path),
    ] {
        path.iter().try_for_each(|path| {
            kit::check_path(
                &host::files::real_path(path)?,
                &format!("`{flag}`"),
                if flag == "--rocm-path" {
                    PathUse::InSearchPaths
                } else {
                    PathUse::InCmake
                },
                "move that folder",
            )
        })?;
    }
    let catalog = session.catalog(Some(&project));
    let lock = args.wants.apply(session, &mut project, &catalog)?;
    if args.locked && project.lock.as_ref() != Some(&lock) {
        return Err(out_of_step(project.lock.as_ref(), &lock)
            .hint("`--locked` forbids that; run `kitpin lock`, and commit the result"));
    }
    let plan = lock.plan(&session.kit, session.host)?;
    let local = Local::read(&project.kit_folder(&session.kit))?
        .probe(&plan, &args.wants.overrides())
        .map_err(|error| project.locate(error))?;
    let kit = crate::install::locate(plan, local, session.store())?;
    kit.check_values()?;
    kit.plan
        .warnings()
        .iter()
        .for_each(|warning| console.warn(warning));
    match msvc::check_present(&kit.plan, kit.local.sysroot.as_ref()) {
        Err(error) if args.dry_run => console.warn(&error.to_string().replace('\n', "; ")),
        other => other?,
    }

    let absent: Vec<&Member> = kit
        .stored()
        .filter(|member| member.presence == Presence::Absent)
        .collect();
    let cached: Vec<bool> = absent
        .iter()
        .map(|member| is_cached(session, member))
        .collect();
    let licences = open_licences(session, &kit, &absent, args)?;
    if !absent.is_empty() {
        disclose(session, &kit)?;
        preview(session, &kit, &absent, &licences, args.dry_run);
    }
    if args.dry_run {
        let changes = project.lock.as_ref().unwrap_or(&Lock::EMPTY).changes(&lock);
        console.status(match (absent.is_empty(), changes.is_empty()) {
            (true, true) => "Everything is installed.".into(),
            (_, true) => "Dry run: nothing has changed.".into(),
            (_, false) => format!(
                "Dry run: nothing has changed. The lock would get: {}",
                changes.join(", ")
            ),
        });
        return if session.global.json {
            print_json(&describe(session, &project, &kit)?).map(|()| kit)
        } else {
            Ok(kit)
        };
    }
    if !absent.is_empty() {
        consent(session, &licences, args)?;
    }
    let accepted: BTreeSet<&Name> = args
        .accept_license
        .iter()
        .chain(licences.iter().map(|licence| &licence.name))
        .collect();
    accepted
        .into_iter()
        .filter(|name| !session.store().has_accepted(name))
        .try_for_each(|name| session.store().accept(name))?;

    let started = Instant::now();
    let work = match kit.unready().next() {
        Some(_) => Some(session.store().begin_work(&**console)?),
        None if installer.is_recorded(&project, &kit) || !session.store().is_writable() => None,
        None => session.store().begin_work(&**console).ok(),
    };
    // Until now, `gc` was free to take a prefix that no project had on record.
    let present = work
        .as_ref()
        .map(|_| crate::install::locate(kit.plan.clone(), kit.local.clone(), session.store()))
        .transpose()?;
    if let Some(present) = present
        .as_ref()
        .filter(|present| present.unready().next().is_some())
    {
        prompt::catch_interrupt();
        installer.reserve(&project, present)?;
        installer.install(present, &[])?;
    }
    let written = present.as_ref().unwrap_or(&kit);
    let mut outputs = installer.stale_kit_files(&project, &lock, written)?;
    if absent.is_empty() && !outputs.is_empty() {
        disclose(session, &kit)?;
    }
    // The project's own files go first: from them a killed run can be finished.
    outputs.splice(0..0, project.outputs(&lock)?);
    installer.save(&project, &outputs)?;
    installer.record(&project, &lock, Some(written));
    session.name_stale_kits(&project, &lock);

    if kit.compiler().is_some()
        && kit.plan.target().os == Os::Linux
        && !kit.plan.has(Role::Sysroot)
        && !host::has_libc_headers()
    {
        console.warn("the kit uses this machine's glibc, whose development files are missing; install `libc6-dev` (Debian, Ubuntu) or `glibc-devel`, or set `glibc = \"2.28\"` in `kitpin.toml`");
    }
    summarise(
        session,
        &project,
        &kit,
        &absent.iter().copied().zip(cached).collect::<Vec<_>>(),
        started.elapsed(),
    );
    if session.global.json {
        print_json(&describe(session, &project, &kit)?)?;
    }
    Ok(kit)
}

fn is_cached(session: &Session, member: &Member) -> bool {
    member
        .recipe
        .artifact
        .iter()
        .all(|artifact| session.store().cached(&artifact.sha256).exists())
}

/// The licences still to accept, after making sure that `--accept-license` names real ones.
fn open_licences(
    session: &Session,
    kit: &Kit,
    absent: &[&Member],
    args: &Args,
) -> Result<Vec<Licence>> {
    let open = session
        .installer
        .open_licences(absent.iter().map(|member| &member.recipe))?;
    let known: BTreeSet<&Name> = kit
        .plan
        .recipes
        .iter()
        .flat_map(|recipe| &recipe.accept)
        .chain(&open)
        .map(|licence| &licence.name)
        .collect();
    // One CI line may serve kits with and without Microsoft's files.
    if let Some(name) = args
        .accept_license
        .iter()
        .find(|name| !known.contains(name) && **name != *msvc::LICENCE)
    {
        return Err(Error::new(format!(
            "no package of this kit has a licence named `{name}`"
        ))
        .suggest(name, "licences to accept", known));
    }
    Ok(open)
}

pub fn licence_error(open: &[&Licence]) -> Error {
    let names: BTreeSet<&Name> = open.iter().map(|licence| &licence.name).collect();
    let error = Error::new("nothing is downloaded before you accept these licences");
    let error = open.iter().fold(error, |error, licence| {
        error.cause(format!("{}: {}", licence.title, licence.url))
    });
    error.hint(format!(
        "read them, then add `--accept-license {}`; `--yes` does not accept them",
        join(names).replace(' ', "")
    ))
}

fn consent(session: &Session, licences: &[Licence], args: &Args) -> Result<()> {
    let open: Vec<&Licence> = licences
        .iter()
        .filter(|licence| !args.accept_license.contains(&licence.name))
        .collect();
    match (open.is_empty(), session.global.yes) {
        (true, true) => Ok(()),
        (true, false) => prompt::confirm("Install?", "installing", true),
        (false, false) if prompt::has_terminal() => {
            prompt::confirm("Accept these licences and install?", "installing", false)
        }
        (false, _) => Err(licence_error(&open)),
    }
}

/// Names each recipe that is not the built-in catalog's, or that has never been run.
fn disclose(session: &Session, kit: &Kit) -> Result<()> {
    for recipe in &kit.plan.recipes {
        let manifest = Catalog::built_in(&recipe.name, &recipe.version)?;
        let conditions = Conditions {
            components: &recipe.components,
            family: recipe.family.as_deref(),
            from_source: recipe.is_source_build(),
            ..Conditions::plain(kit.plan.host, kit.plan.target())
        };
        let Some(manifest) =
            manifest.filter(|manifest| manifest.recipe(&conditions).as_ref() == Ok(recipe))
        else {
            session.console.note(&format!(
                "{recipe} is not from the built-in catalog; this project's lock or manifests decide what it holds"
            ));
            continue;
        };
        let used = |artifact: &&crate::model::Artifact| {
            recipe
                .artifact
                .iter()
                .any(|own| own.sha256 == artifact.sha256)
        };
        if manifest
            .artifact
            .iter()
            .filter(used)
            .any(|artifact| artifact.evidence == Some(Evidence::Record))
        {
            session.console.note(&format!(
                "{recipe} is pinned from public records, and has not yet been run"
            ));
        }
    }
    Ok(())
}

fn preview(session: &Session, kit: &Kit, absent: &[&Member], licences: &[Licence], dry_run: bool) {
    let cost = session.installer.cost(absent.iter().copied());
    let download = match (cost.unknown_downloads, cost.download) {
        (0, bytes) => format!("{} to download", size(bytes)),
        (unknown, 0) => format!("{} of unknown size to download", count(unknown, "archive")),
        (unknown, bytes) => format!(
            "{} and {} of unknown size to download",
            size(bytes),
            count(unknown, "archive")
        ),
    };
    let disk = match (cost.disk_is_known, cost.disk) {
        (true, bytes) => format!(", {} on disk", size(bytes)),
        (false, 0) => String::new(),
        (false, bytes) => format!(", over {} on disk", size(bytes)),
    };
    let asks = !session.global.yes && !dry_run;
    let verb = if dry_run {
        "Would install"
    } else if asks {
        "To install"
    } else {
        "Installing"
    };
    let mut lines = vec![wrap(
        &format!("{verb} "),
        &format!("{}: {download}{disk}", count(absent.len(), "package")),
    )];
    for member in absent {
        let recipe = &member.recipe;
        if let Some(path) = kit
            .local
            .prefixes
            .get(&recipe.name)
            .filter(|path| path.ends_with(member.id.to_string()) && !path.exists())
        {
            session.console.note(&format!(
                "the prefix of {recipe}, `{}`, has gone, so it is installed again",
                path.display()
            ));
        }
        let facts = (recipe
            .family
            .iter()
            .map(|family| format!("family {family}")))
        .chain(
            (!recipe.components.is_empty())
                .then(|| format!("with {}", join(recipe.components.iter()))),
        )
        .chain(
            recipe
                .is_source_build()
                .then(|| "built from source, which takes minutes".into()),
        )
        .chain((!kit.plan.is_active(&recipe.name)).then(|| "for the source build".into()))
        .chain(recipe.license.clone().filter(|_| asks || dry_run));
        let facts: Vec<String> = facts.collect();
        if asks || dry_run || !facts.is_empty() {
            lines.push(
                wrap(&format!("  {recipe}  "), &facts.join("; "))
                    .trim_end()
                    .to_owned(),
            );
        }
    }
    lines.extend(licences.iter().filter(|_| asks || dry_run).map(|licence| {
        format!(
            "  Licence `{}`: {}\n    {}",
            licence.name, licence.title, licence.url
        )
    }));
    if asks && prompt::has_terminal() {
        super::output::say(lines.join("\n"))
    } else {
        session.console.status(lines.join("\n"))
    }
}

fn summarise(
    session: &Session,
    project: &Project,
    kit: &Kit,
    installed: &[(&Member, bool)],
    took: Duration,
) {
    let mut lines = vec![match installed.len() {
        0 => format!(
            "Everything is installed: {}",
            if kit.active().is_empty() {
                "no packages".into()
            } else {
                join(kit.active().iter().map(|member| &member.recipe))
            }
        ),
        number => format!(
            "Installed {} in {:.1}s",
            count(number, "package"),
            took.as_secs_f32()
        ),
    }];
    lines.extend(installed.iter().map(|(member, cached)| {
        format!(
            "  + {}{}",
            member.recipe,
            if *cached { " (cached)" } else { "" }
        )
    }));
    lines.extend(kit.local.rocm.iter().map(|rocm| {
        format!(
            "  = rocm {} in `{}` (external, not pinned)",
            rocm.version,
            rocm.path.display()
        )
    }));
    lines.extend(kit.local.sysroot.iter().map(|sysroot| {
        let origin = kit
            .local
            .winsysroot
            .as_ref()
            .map_or("Visual Studio".into(), |folder| {
                format!("`{}`", folder.display())
            });
        format!(
            "  = MSVC {} and Windows SDK {} from {origin} (not pinned)",
            sysroot.toolset, sysroot.sdk_version
        )
    }));
    if kit.plan.has(Role::Hip) {
        lines.push(format!("GPU targets: {}", join(kit.plan.settings.gpus())));
    }
    if kit.plan.target().is_windows() {
        lines.push(format!(
            "MSVC runtime: {}",
            kit.plan.settings.msvc_runtime.unwrap_or_default()
        ));
    }
    let [configure, build] = next_commands(session, project, kit);
    lines.push(format!("Next: {configure}\n      {build}"));
    session.console.status(lines.join("\n"));
}

/// The commands that configure and build, as they work from where the user's shell is.
fn next_commands(session: &Session, project: &Project, kit: &Kit) -> [String; 2] {
    let word = |path: &Path| {
        Shell::word(
            &path
                .strip_prefix(&session.start)
                .unwrap_or(path)
                .to_string_lossy(),
        )
    };
    let elsewhere = |flag: &str| {
        if project.dir == session.start {
            String::new()
        } else {
            format!(" {flag} {}", word(&project.dir))
        }
    };
    let uses_ninja = kit.plan.uses_ninja();
    let (generator, build) = (
        if uses_ninja { " -G Ninja" } else { "" },
        kit::presets::build_folder(&kit.plan.kit),
    );
    if kit.plan.has(Role::Cmake) {
        let cmake = format!(
            "{}{} run{} -- cmake",
            own_name(),
            elsewhere("-C"),
            kit.plan.kit_flag()
        );
        return [
            format!("{cmake} -S . -B {build}{generator}"),
            format!("{cmake} --build {build}"),
        ];
    }
    // CMake looks for a relative toolchain file in the source folder.
    let toolchain = project.kit_folder(&kit.plan.kit).join(TOOLCHAIN_FILE);
    let toolchain = host::slashed(toolchain.strip_prefix(&project.dir).unwrap_or(&toolchain));
    let build = word(&project.dir.join(build));
    [
        format!(
            "cmake{} -B {build}{generator} --toolchain {toolchain}",
            elsewhere("-S")
        ),
        format!("cmake --build {build}"),
    ]
}

/// kitpin as the user started it: by name, or by a path because it is not on `PATH`.
fn own_name() -> String {
    let started_as = std::env::args_os()
        .next()
        .map(PathBuf::from)
        .filter(|path| path.components().count() > 1);
    let by_path = started_as.filter(|path| host::process::find("kitpin").as_ref() != Some(path));
    by_path.map_or("kitpin".into(), |path| Shell::word(&path.to_string_lossy()))
}

fn describe(session: &Session, project: &Project, kit: &Kit) -> Result<serde_json::Value> {
    let (mut artifacts, mut seen) = (Vec::new(), BTreeSet::new());
    for (recipe, artifact) in kit.plan.recipes.iter().flat_map(|recipe| {
        recipe
            .artifact
            .iter()
            .map(move |artifact| (recipe, artifact))
    }) {
        if seen.insert(artifact.sha256) {
            artifacts.push(json!({
                "file": artifact.file_name(),
                "sha256": artifact.sha256,
                "url": upstream_address(&session.installer.config, artifact)?,
                "size": artifact.size,
                "source": artifact.sources().first().map(ToString::to_string),
                "package": recipe.name,
                "cached": session.store().cached(&artifact.sha256).exists(),
            }));
        }
    }
    let package = |member: &Member| {
        let recipe = &member.recipe;
        json!({
            "name": recipe.name,
            "version": recipe.version,
            "prefix": member.path.to_string_lossy(),
            "pinned": member.pinned,
            "was-installed": member.presence == Presence::Ready,
            "from-source": recipe.is_source_build(),
            "family": recipe.family,
            "components": recipe.components,
        })
    };
    Ok(json!({
        "kit": kit.plan.kit,
        "kit-id": kit.id(),
        "host": kit.plan.host,
        "target": crate::model::Target(kit.plan.target()),
        "gpu-targets": kit.plan.settings.gpus(),
        "toolchain": project.kit_folder(&kit.plan.kit).join(TOOLCHAIN_FILE).to_string_lossy(),
        "packages": kit.members.iter().map(package).collect::<Vec<_>>(),
        "artifacts": artifacts,
    }))
}
