//! Compiles the kernel and the code that `protoc` generates, with the kit that `kitpin run` has activated.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    // This file names the kit's packages, GPU targets and flags, and is written only when one of them changes.
    println!("cargo::rerun-if-env-changed=CMAKE_TOOLCHAIN_FILE");
    let kit = env::var("CMAKE_TOOLCHAIN_FILE").map_err(|_| "start Cargo with `kitpin run --`")?;
    println!("cargo::rerun-if-changed={kit}");

    let out = PathBuf::from(env::var("OUT_DIR")?);
    println!("cargo::rerun-if-changed=src/job.proto");
    let mut protoc = Command::new(env::var("PROTOC")?);
    protoc.args(["-Isrc", "job.proto", "--cpp_out"]).arg(&out);
    if !protoc.status()?.success() {
        return Err("protoc has failed".into());
    }

    // The kit's compiler knows the kit's headers, and builds a `.hip` file for the kit's GPU targets.
    cc::Build::new()
        .compiler("amdclang++")
        .cpp(true)
        .std("c++17")
        .flag("-MD")
        .include(&out)
        .files(["src/saxpy.hip", "src/job.cpp"])
        .file(out.join("job.pb.cc"))
        .try_compile("native")?;
    watch_sources_and_headers(&out)?;

    pkg_config::probe_library("protobuf-lite")?;
    println!("cargo::rustc-link-lib=amdhip64");
    Ok(())
}

/// With `-MD` the compiler lists the files that it has read, in Make's syntax, in a `.d` file beside each object.
fn watch_sources_and_headers(out: &Path) -> Result<(), Box<dyn Error>> {
    for entry in fs::read_dir(out)? {
        let list = entry?.path();
        if list.extension().is_none_or(|ending| ending != "d") {
            continue;
        }
        let rule = fs::read_to_string(list)?.replace("\\ ", "\0");
        let words = rule.split_ascii_whitespace().skip(1);
        for file in words.map(|word| word.replace('\0', " ")) {
            // What this script has generated would always count as changed.
            if file != "\\" && !Path::new(&file).starts_with(out) {
                println!("cargo::rerun-if-changed={file}");
            }
        }
    }
    Ok(())
}
