//! Behaviour through the binary, on archives and servers that the tests make. These need no set-up.

#![cfg(target_os = "linux")]

#[path = "../support/mod.rs"]
mod support;

mod activation;
mod archives;
mod authoring;
mod bucket;
mod build_tools;
mod builder_version;
mod bundled;
mod catalog;
mod compare;
mod copied_projects;
mod corrections;
mod debian_snapshots;
mod dialogue;
mod edits;
mod everyday;
mod first_downloads;
mod folders;
mod formats;
mod gc;
mod git;
mod graph;
mod host_flags;
mod import;
mod init;
mod kits;
mod layering;
mod library_lines;
mod licenses;
mod limits;
mod machine;
mod merges;
mod mirrors;
mod network;
mod next_step;
mod nuget;
mod outdated;
mod ownership;
mod parts;
mod presets;
mod project;
mod push;
mod read_only;
mod required_version;
mod reuse;
mod rewrite;
mod roles;
mod secrets;
mod several_projects;
mod small_by_default;
mod source_graph;
mod stamps;
mod status;
mod store;
mod strip_symbols;
mod typed_files;
mod typed_input;
mod unknown_releases;
mod variables;
mod whole_files;
