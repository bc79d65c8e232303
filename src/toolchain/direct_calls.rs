//! The proxy's work for a source build whose build system knows nothing of the toolchain file, and calls the compilers by
//! their names. Flags that are added here need no quoting for a shell or for Make, and no Makefile can drop them.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use super::invocation::{Invocation, Language};

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct DirectCalls {
    /// These flags of the build type go ahead of each compile's own, which may thus override them.
    pub compile_flags: Vec<String>,
    /// What is linked finds the libraries of its needs in these folders when it starts.
    pub rpaths: Vec<String>,
    /// The build knows the store by the first of these paths, which is a link to the second.
    pub store_link: Option<(String, String)>,
}

impl DirectCalls {
    /// Puts the store's real path in place of the link's, so that the link leaves no trace in what is compiled.
    pub(super) fn with_real_paths(&self, mut words: Vec<OsString>) -> Vec<OsString> {
        if let Some((link, real)) = &self.store_link {
            for word in &mut words {
                if let Some(text) = word.to_str() {
                    *word = text.replace(link, real).into();
                }
            }
        }
        words
    }

    pub(super) fn add_compile_flags(&self, invocation: &mut Invocation) {
        let is_compiled = |(_, language)| language != Language::Assembly;
        if invocation.sources().any(is_compiled) {
            let words = self.compile_flags.iter().map(OsString::from).collect();
            let flags = Invocation::parse(invocation.tool, words).arguments;
            invocation.arguments.splice(..0, flags);
        }
    }
}
