//! Follows a tree's symbolic links before they exist, so that none that leads outside is ever made.

use std::collections::BTreeMap;

use crate::error::{Error, Result};
use crate::model::RelPath;

/// Linux follows this many links.
const MOST_HOPS: usize = 40;

#[derive(Default)]
pub struct Links(BTreeMap<RelPath, String>);

impl Links {
    pub fn insert(&mut self, path: RelPath, target: String) {
        self.0.insert(path, target);
    }

    pub fn target(&self, path: &str) -> Option<&str> {
        self.0.get(path).map(String::as_str)
    }

    /// Lists each link, its target, and where it ends up.
    pub fn resolved(&self) -> Result<Vec<(&RelPath, &str, RelPath)>> {
        let mut resolved = Vec::new();
        for (path, target) in &self.0 {
            if self.resolve_parent(path)? != *path {
                return Err(Error::new(format!(
                    "the link `{path}` lies below another link"
                )));
            }
            resolved.push((path, target.as_str(), self.resolve(path)?));
        }
        Ok(resolved)
    }

    /// Returns the path with the links among its folders followed, but not its last part.
    pub fn resolve_parent(&self, path: &RelPath) -> Result<RelPath> {
        match path.rsplit_once('/') {
            Some((_, name))
                if path
                    .match_indices('/')
                    .any(|(end, _)| self.0.contains_key(&path[..end])) =>
            {
                Ok(self.resolve(&path.parent())?.join(&RelPath::posix(name)?))
            }
            _ => Ok(path.clone()),
        }
    }

    pub fn resolve(&self, path: &RelPath) -> Result<RelPath> {
        let mut ahead: Vec<&str> = path.parts().rev().collect();
        let (mut here, mut hops, mut last) = (Vec::new(), 0, (path.to_string(), ""));
        let refuse = |(link, target): &(String, &str), why: &str| {
            Error::new(format!("the link `{link}` -> `{target}` {why}"))
        };
        while let Some(part) = ahead.pop() {
            match part {
                "" | "." => {}
                ".." => {
                    if here.pop().is_none() {
                        return Err(refuse(&last, "leads outside the prefix"));
                    }
                }
                _ => {
                    here.push(part);
                    let link = here.join("/");
                    let Some(target) = self.target(&link) else {
                        continue;
                    };
                    (last, hops) = ((link, target), hops + 1);
                    if target.starts_with('/') || target.is_empty() {
                        return Err(refuse(&last, "leads outside the prefix"));
                    } else if hops > MOST_HOPS {
                        return Err(refuse(&last, "is part of a loop"));
                    }
                    here.pop();
                    ahead.extend(target.rsplit('/'));
                }
            }
        }
        RelPath::posix(&here.join("/"))
    }
}
