//! Finds out what a library tried to download, from CMake's trace of its configure.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader};
use std::path::Path;

use serde::Deserialize;

use crate::error::{Result, if_found};
use crate::host::slashed;
use crate::model::{Address, Name};

/// This is one line of `--trace-format=json-v1`.
#[derive(Deserialize)]
struct Call {
    cmd: String,
    args: Vec<String>,
}

#[derive(Eq, Ord, PartialEq, PartialOrd)]
pub struct Download {
    /// This is the name that the library gives it, if any.
    name: Option<String>,
    address: String,
    tag: Option<String>,
}

/// Returns the options with which CMake writes a trace. Its own modules make up most of a whole one, which would take a third
/// of a configure's time, so the trace is limited to the library's files unless they are too many to name.
pub fn trace_options(trace: &Path, own_files: &BTreeSet<&str>) -> Vec<String> {
    const MOST_NAMED: usize = 100;
    let file = format!("--trace-redirect={}", slashed(trace));
    let mut options = vec![
        "--trace-expand".into(),
        "--trace-format=json-v1".into(),
        file,
    ];
    if own_files.len() <= MOST_NAMED {
        let names = own_files.iter().chain(&["FetchContent.cmake"]);
        options.extend(names.map(|name| format!("--trace-source={name}")));
    }
    options
}

pub fn in_trace(trace: &Path) -> Result<BTreeSet<Download>> {
    let mut downloads = BTreeSet::new();
    let Some(file) = if_found(fs_err::File::open(trace))? else {
        return Ok(downloads);
    };
    let mut declared = BTreeMap::new();
    for line in BufReader::new(file).split(b'\n') {
        let Ok(Call { cmd, args }) = serde_json::from_slice(&line?) else {
            continue;
        };
        // A variable's whole list is one argument in a trace.
        let words: Vec<&str> = args.iter().flat_map(|text| text.split(';')).collect();
        let Some(&first) = words.first() else {
            continue;
        };
        let key = first.to_lowercase();
        match &*cmd.to_lowercase() {
            "fetchcontent_declare" => {
                declared
                    .entry(key)
                    .or_insert(Download::of(Some(first), &words));
            }
            "fetchcontent_populate" | "__fetchcontent_populate" | "externalproject_add" => {
                let earlier = declared.remove(&key).flatten();
                downloads.extend(earlier.or(Download::of(Some(first), &words)));
            }
            "file" if first == "DOWNLOAD" => downloads.extend(Download::of(None, &words)),
            "execute_process" => downloads.extend(Download::of(None, &words)),
            _ => {}
        }
    }
    Ok(downloads)
}

impl Download {
    /// Returns `None` if no word is an address on another machine.
    fn of(name: Option<&str>, words: &[&str]) -> Option<Self> {
        let starts = ["http://", "https://", "ftp://", "git://", "ssh://", "git@"];
        let is_remote = |word: &&&str| starts.iter().any(|start| word.starts_with(start));
        let tag = words.iter().skip_while(|word| **word != "GIT_TAG").nth(1);
        Some(Self {
            name: name.map(str::to_owned),
            address: (*words.iter().find(is_remote)?).to_owned(),
            tag: tag.map(|tag| (*tag).to_owned()),
        })
    }

    pub fn in_words(&self) -> String {
        match &self.name {
            Some(name) => format!("`{name}` from {}", self.address),
            None => self.address.clone(),
        }
    }

    /// Says what to write in `kitpin.toml` for the library that tried the download.
    pub fn remedy(&self, dependent: &Name) -> String {
        let address = Address::github(&self.address, self.tag.as_deref())
            .or_else(|_| self.address.parse().map(Address::Url))
            .ok();
        let stated = self.name.as_ref().and_then(|name| name.parse().ok());
        let name = stated
            .or(address.as_ref().and_then(Address::name))
            .unwrap_or(Name::known("name"));
        let keys = match address {
            Some(Address::Github { repository, rev }) => {
                format!("github = \"{repository}\", rev = \"{rev}\"")
            }
            Some(Address::Url(url)) if self.tag.is_none() => format!("url = \"{url}\""),
            _ if let Some(Ok(Address::Git { repository, rev })) = self
                .tag
                .as_deref()
                .map(|tag| Address::git(&self.address, Some(tag))) =>
            {
                format!("git = \"{repository}\", rev = \"{rev}\"")
            }
            _ => "url = \"ADDRESS OF ITS ARCHIVE\"".into(),
        };
        format!(
            "add `{name} = {{ {keys} }}` to `[packages]`, and `{name}` to the `needs` of `{dependent}`"
        )
    }
}
