//! The values that can end a command line: packages, versions, components, kits and GPUs. It asks no server.

use std::collections::BTreeSet;

use clap::Command;

use super::flags::Global;
use super::output::print;
use super::session::Session;
use crate::error::Result;
use crate::manifest::Catalog;
use crate::model::gpu::{chips, product_key};
use crate::model::{Driver, Name, Profile, Runtime};
use crate::plan::{DEFAULT_KIT, KitRequest};
use crate::project::Project;

pub const VALUE_FLAGS: [&str; 10] = [
    "kit",
    "gpu",
    "component",
    "components",
    "from-source",
    "needs",
    "update",
    "profile",
    "msvc-runtime",
    "driver",
];

#[derive(clap::Args)]
pub struct Args {
    /// The end of the last word, if the shell replaces only that
    #[arg(long, allow_hyphen_values = true)]
    replacing: Option<String>,
    /// Up to the cursor
    line: String,
}

/// A command line, up to the word that is being typed.
#[derive(Default)]
struct Line {
    /// The words that are no flags or their values, from the command's name on.
    words: Vec<String>,
    /// The one whose value is being typed.
    flag: Option<String>,
}

/// False if the shell knows better what stands there, such as a flag or a file.
pub fn run(mut global: Global, args: &Args, command: Command) -> Result<bool> {
    // With this mark, a last word that is still empty counts.
    let Some(mut words) = shlex::split(&format!("{}_", args.line)) else {
        return Ok(false);
    };
    let mut last = words.pop().unwrap_or_default();
    last.pop();
    let mut line = Line::read(&words, command, &mut global);
    let mut value = last.as_str();
    if line.flag.is_none() && last.starts_with('-') {
        let Some((flag, rest)) = last.split_once('=') else {
            return Ok(false);
        };
        (line.flag, value) = (Some(flag.trim_start_matches('-').into()), rest);
    }
    let value = value.rsplit(',').next().unwrap_or_default();
    let Some(values) = Values::new(&Session::new(global)?).of(&line, value)? else {
        return Ok(false);
    };

    let before = &last[..last.len() - value.len()];
    let replaced = args.replacing.as_deref().unwrap_or(&last);
    let kept = last.strip_suffix(replaced).unwrap_or_default();
    for found in values.iter().filter(|found| found.starts_with(value)) {
        let word = format!("{before}{found}");
        print(format_args!(
            "{}\n",
            word.strip_prefix(kept).unwrap_or(&word)
        ))?;
    }
    Ok(true)
}

impl Line {
    /// The flags that choose the project and the kit go into `global`.
    fn read(words: &[String], mut command: Command, global: &mut Global) -> Self {
        command.build();
        let (mut line, mut command) = (Self::default(), &command);
        for word in words.iter().skip(1) {
            match line.flag.take().as_deref() {
                Some("C") => global.directory = Some(word.into()),
                Some("kit") => global.kit = word.parse().ok(),
                Some("manifests") => global.manifests.push(word.into()),
                Some(_) => {}
                None if word.starts_with('-') => {
                    let name = word.trim_start_matches('-');
                    line.flag = takes_value(command, name).then(|| name.to_owned());
                }
                None => match command.find_subcommand(word) {
                    Some(inner) => {
                        command = inner;
                        line.words.push(inner.get_name().into());
                    }
                    None => line.words.push(word.clone()),
                },
            }
        }
        line
    }
}

fn takes_value(command: &Command, flag: &str) -> bool {
    let mut arguments = command.get_arguments();
    arguments.any(|argument| {
        let longs = argument.get_long_and_visible_aliases().unwrap_or_default();
        let is_short = argument
            .get_short()
            .is_some_and(|short| short.to_string() == flag);
        (is_short || longs.contains(&flag)) && argument.get_action().takes_values()
    })
}

struct Values {
    catalog: Catalog,
    project: Option<Project>,
    request: KitRequest,
    kit: Name,
}

impl Values {
    /// A project that cannot be read counts as none.
    fn new(session: &Session) -> Self {
        let project = Project::find(&session.cwd).ok().flatten();
        let request = project.as_ref().map(|own| own.kit_request(&session.kit));
        Self {
            catalog: session.installer.catalog(project.as_ref()),
            request: request.unwrap_or_default(),
            kit: session.kit.clone(),
            project,
        }
    }

    fn of(&self, line: &Line, typed: &str) -> Result<Option<BTreeSet<String>>> {
        let words = Vec::from_iter(line.words.iter().map(String::as_str));
        Ok(Some(match (line.flag.as_deref(), words.as_slice()) {
            (Some("kit"), _) => self.kits(),
            (None, ["kit", "remove"]) => &self.kits() - &texts([DEFAULT_KIT]),
            (Some("gpu"), _) => gpus(),
            (Some("component" | "components"), ["remove", ..]) => texts(
                self.request
                    .packages
                    .values()
                    .flat_map(|own| own.components.iter()),
            ),
            (Some("component" | "components"), _) => self.components()?,
            (Some("from-source" | "needs"), _) => &self.locked() | &texts(self.catalog.names()?),
            (Some("update"), _) | (None, ["update" | "path", ..]) => self.locked(),
            (Some("profile"), _) => texts(Profile::WORDS),
            (Some("msvc-runtime"), _) => texts(Runtime::WORDS),
            (Some("driver"), _) => texts(Driver::WORDS),
            (None, ["develop"]) => {
                let libraries = self
                    .request
                    .packages
                    .iter()
                    .filter(|(_, own)| own.library.is_some());
                texts(libraries.map(|(name, _)| name))
            }
            (None, ["remove", ..]) => texts(self.request.packages.keys()),
            (None, ["install" | "add" | "info", ..] | ["kit", "add", _, ..]) => {
                self.releases(typed)?
            }
            _ => return Ok(None),
        }))
    }

    fn kits(&self) -> BTreeSet<String> {
        texts(
            self.project
                .iter()
                .flat_map(|project| project.kit_requests().into_keys()),
        )
    }

    /// With what they need.
    fn locked(&self) -> BTreeSet<String> {
        let locks = self.project.iter().flat_map(|project| &project.lock);
        let kits = locks.filter_map(|lock| lock.kits.get(&self.kit));
        let hosts = kits.flat_map(|kit| kit.hosts.values());
        texts(
            hosts
                .flat_map(|labels| labels.keys())
                .chain(self.request.packages.keys()),
        )
    }

    /// The packages, or after an `@` the versions of one.
    fn releases(&self, typed: &str) -> Result<BTreeSet<String>> {
        let Some((name, _)) = typed.split_once('@') else {
            return Ok(texts(self.catalog.names()?));
        };
        let releases = self.catalog.releases(&name.parse()?)?;
        let versions = releases.iter().map(|manifest| manifest.version.to_string());
        Ok(texts(
            versions
                .chain(["latest".into()])
                .map(|version| format!("{name}@{version}")),
        ))
    }

    fn components(&self) -> Result<BTreeSet<String>> {
        let mut found = BTreeSet::new();
        for name in self.catalog.names()? {
            let (releases, templates) = (
                self.catalog.releases(&name)?,
                self.catalog.templates(&name)?,
            );
            for manifest in releases
                .iter()
                .chain(templates.iter().map(|own| &own.first))
            {
                found.extend(texts(manifest.components.keys()));
            }
        }
        Ok(found)
    }
}

/// Targets, and products as one word.
fn gpus() -> BTreeSet<String> {
    let mut names = BTreeSet::from(["auto".to_owned()]);
    for chip in chips() {
        names.insert(chip.name.into());
        names.extend(chip.products().map(product_key));
    }
    names
}

fn texts(values: impl IntoIterator<Item = impl ToString>) -> BTreeSet<String> {
    values.into_iter().map(|value| value.to_string()).collect()
}
