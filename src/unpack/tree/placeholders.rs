//! Puts the prefix's path into the files that name the folder in which they were built.

use std::collections::HashMap;

use super::{Content, Node, Tree};
use crate::error::Result;
use crate::model::RelPath;
use crate::report::locked;
use crate::store::{Relocation, hash_file};
use crate::unpack::relocate::replace_in_file;

pub struct Placeholder {
    pub text: String,
    pub mode: Relocation,
    /// The manifest may give this text to put there in place of the prefix's path.
    pub replacement: Option<String>,
}

impl Tree {
    /// Relocates the files of one artifact, as soon as all of them are written.
    pub(in crate::unpack) fn relocate(
        &self,
        precedence: u32,
        placeholders: &HashMap<RelPath, Placeholder>,
    ) -> Result<()> {
        let is_marked =
            |node: &mut Node| node.order.0 == precedence && placeholders.contains_key(&node.path);
        // The nodes are taken out of the list, so that the other artifacts need not wait for its lock.
        let mut nodes = Vec::from_iter(locked(&self.nodes).extract_if(.., is_marked));
        for node in &mut nodes {
            let placeholder = &placeholders[&node.path];
            let Content::File { record, stored, .. } = &mut node.content else {
                continue;
            };
            // Windows programs do not find their files by a built-in path, and conda leaves them alone.
            if cfg!(windows) && placeholder.mode != Relocation::Text {
                continue;
            }
            let file = stored.as_ref().unwrap_or(&node.path).under(&self.root);
            let new = placeholder.replacement.as_deref().unwrap_or(&self.prefix);
            if replace_in_file(&file, placeholder.mode, &placeholder.text, new)? {
                (record.size, record.blake3) = hash_file(&file)?;
                record.relocated = placeholder
                    .replacement
                    .is_none()
                    .then_some(placeholder.mode);
            }
        }
        locked(&self.nodes).append(&mut nodes);
        Ok(())
    }
}
