//! A list lies on this machine, or in sources that have been downloaded. One of the second kind can name no file outside
//! its download, since whatever it names may be copied into the project.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};
use std::time::{Duration, Instant};

use crate::error::{Error, Kind, Result};
use crate::fetch::git::submodules_in;
use crate::host::files::{children, real_path, without_dots};
use crate::host::typed_path;
use crate::install::{Installer, UnpackedLibrary};
use crate::model::{Address, List, Origin, RelPath};
use crate::project::Project;
use crate::toml_file::read_text;
use crate::upstream::Upstream;

/// A download that fails after this long has most likely waited for a server that does not answer.
const LONG_WAIT: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub enum Place {
    Machine,
    Download(Rc<Download>),
}

pub struct Download {
    pub origin: Origin,
    pub sources: UnpackedLibrary,
}

impl Download {
    /// Lists the submodules that an archive from GitHub lacks. cget builds the library without them.
    pub fn missing_submodules(&self) -> List<RelPath> {
        let top = &self.sources.top;
        let is_on_github = matches!(self.origin.address, Address::Github { .. });
        let text = read_text(&top.join(".gitmodules")).ok().flatten();
        let listed = submodules_in(&text.filter(|_| is_on_github).unwrap_or_default());
        let is_empty = |path: &RelPath| {
            let folder = path.under(top);
            !folder.is_file() && children(&folder).is_ok_and(|all| all.is_empty())
        };
        listed.into_keys().filter(is_empty).collect()
    }
}

impl Place {
    /// Returns the file or folder that a list in `folder` means by `written`, if there is one.
    pub fn find(&self, folder: &Path, written: &str) -> Result<Option<PathBuf>> {
        let Self::Download(download) = self else {
            let in_folder = Some(folder.join(written)).filter(|path| path.exists());
            let at_home = || typed_path(Path::new(written)).ok();
            let at_home = written.starts_with('~').then(at_home).flatten();
            return Ok(in_folder.or(at_home).filter(|path| path.exists()));
        };
        let path = without_dots(&folder.join(written));
        let top = &download.sources.top;
        if !path.starts_with(top) || !real_path(&path)?.starts_with(top) {
            return Err(outside_download(written));
        }
        Ok(Some(path).filter(|path| path.exists()))
    }

    /// Puts a download's address in place of its scratch folder, which means nothing to the user.
    pub fn shown(&self, text: &str) -> String {
        match self {
            Self::Machine => text.to_owned(),
            Self::Download(download) => text.replace(
                &*download.sources.top.to_string_lossy(),
                &download.origin.address.to_string(),
            ),
        }
    }
}

pub fn outside_download(written: &str) -> Error {
    Error::new(format!(
        "a downloaded list may name only files of its own download, and `{written}` is not one"
    ))
    .hint("if you want it, write that line into your own list")
}

/// Downloads and unpacks sources. Each stays unpacked for as long as something refers to it.
pub struct Downloads<'a> {
    network: Option<(&'a Installer, Upstream)>,
    open: Vec<Weak<Download>>,
    /// These servers are not asked again, so that a long list does not wait for them line by line.
    silent_servers: BTreeSet<String>,
}

impl<'a> Downloads<'a> {
    pub fn new(installer: Option<&'a Installer>, project: &Project) -> Result<Self> {
        let upstream = installer.map(|installer| installer.upstream(Some(project)));
        Ok(Self {
            network: installer.zip(upstream.transpose()?),
            open: Vec::new(),
            silent_servers: BTreeSet::new(),
        })
    }

    /// With `as_named`, a tag on GitHub gives the archive of that name, which is the one that a list's digest is of.
    pub fn get(&mut self, origin: &Origin, as_named: bool) -> Result<Rc<Download>> {
        let Some((installer, upstream)) = &self.network else {
            return Err(Error::new("it has not been downloaded yet").with_kind(Kind::NotAsked));
        };
        let artifact = || {
            if as_named {
                Ok(origin.artifact())
            } else {
                upstream.pin(origin).map(|pin| pin.artifact)
            }
        };
        let server = server_of(&origin.address);
        if self.silent_servers.contains(&server) {
            return Err(Error::new(format!(
                "{server} did not answer before, so kitpin does not ask it again"
            )));
        }
        let start = Instant::now();
        let outcome = artifact().and_then(|artifact| {
            let artifact = UnpackedLibrary::download(installer, artifact)?;
            let mut open = self.open.iter().filter_map(Weak::upgrade);
            if let Some(same) = open.find(|own| Some(own.sources.sha256) == artifact.known_digest())
            {
                return Ok(same);
            }
            Ok(Rc::new(Download {
                origin: origin.clone(),
                sources: UnpackedLibrary::of(installer, artifact)?,
            }))
        });
        match &outcome {
            Ok(download) => self.open.push(Rc::downgrade(download)),
            Err(_) if start.elapsed() > LONG_WAIT => _ = self.silent_servers.insert(server),
            Err(_) => {}
        }
        outcome
    }
}

fn server_of(address: &Address) -> String {
    let text = address.to_string();
    match address {
        Address::Github { .. } => "github.com".into(),
        _ => url::Url::parse(&text)
            .ok()
            .and_then(|url| url.host_str().map(str::to_owned))
            .unwrap_or(text),
    }
}
