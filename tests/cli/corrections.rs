//! A lock that holds a recipe which its manifest has corrected since.

use serde_json::{Value, json};

use crate::graph::with_chain;
use crate::support::archive::Tar;
use crate::support::server::{Response, Server};
use crate::support::{CHECKOUT, Sandbox};

const NOTICE: &str = "has been corrected since";

/// Adds a layout to the manifest of `base` 1.0 that changes what its program prints.
fn correct_base(sandbox: &Sandbox, conditions: &str) {
    let path = "../manifests/base/1.0.toml";
    let layout = format!(
        "[[layout]]\n{conditions}\ncorrects = 'its program mumbles'
        [[layout.edit]]\npath = 'bin/base'\nfind = 'echo'\nreplace = 'echo clearly'\n"
    );
    sandbox.write(path, sandbox.read(path) + &layout);
}

fn corrections(sandbox: &Sandbox) -> Value {
    sandbox.ok("kitpin status --json").json()["kits"][0]["corrections"].take()
}

#[test]
fn the_lock_goes_on_working_and_the_named_command_clears_the_notice() {
    let sandbox = with_chain();
    sandbox.ok("kitpin add top").omits(NOTICE);
    let lock = sandbox.read("kitpin.lock");
    correct_base(&sandbox, "");

    sandbox.ok("rm -r \"$KITPIN_HOME\"");
    for _missing_then_installed in 0..2 {
        sandbox
            .ok("kitpin install --locked --yes")
            .says("warning: the manifest of base 1.0 has been corrected since")
            .says("- its program mumbles run `kitpin update base`");
    }
    assert_eq!(sandbox.read("kitpin.lock"), lock);
    assert_eq!(sandbox.ok("kitpin run -- base").text(), "base 1.0");
    sandbox
        .ok("kitpin status --check")
        .says("- its program mumbles run `kitpin update base`");
    assert_eq!(
        corrections(&sandbox),
        json!([{
            "package": "base",
            "version": "1.0",
            "faults": ["its program mumbles"],
            "fix": "kitpin update base",
        }])
    );

    sandbox
        .ok("kitpin update base && kitpin install && kitpin status")
        .omits(NOTICE);
    assert_eq!(sandbox.ok("kitpin run -- base").text(), "clearly base 1.0");
    assert!(!sandbox.read("kitpin.lock").contains("mumbles"));
}

#[test]
fn the_command_names_the_kit_and_the_projects_folder() {
    let sandbox = with_chain();
    sandbox.ok("kitpin kit add other base@1");
    correct_base(&sandbox, "");
    let project = sandbox.project.display();
    let fix = format!("kitpin -C {project} update base --kit other");
    for command in ["install", "status"] {
        sandbox
            .ok(&format!("cd .. && kitpin -C project {command} --kit other"))
            .says(&format!("`{fix}`"));
    }
    sandbox
        .ok(&format!("cd .. && {fix} && kitpin -C project status"))
        .omits(NOTICE);
}

#[test]
fn a_correction_for_other_conditions_or_other_archives_is_not_named() {
    for conditions in [
        "host = 'windows-x86_64'",
        "target = 'windows-x86_64'",
        "from-source = true",
    ] {
        let sandbox = with_chain();
        sandbox.ok("kitpin add base@1");
        correct_base(&sandbox, conditions);
        assert_eq!(corrections(&sandbox), json!([]), "{conditions}");
    }

    let sandbox = with_chain();
    sandbox.ok("kitpin add base@1");
    let other_archive = sandbox.artifact("base-1.0.tar.gz", b"other bytes");
    sandbox.manifest("base", "1.0", &other_archive);
    correct_base(&sandbox, "");
    assert_eq!(corrections(&sandbox), json!([]));
}

#[test]
fn a_manifest_that_cannot_be_read_does_not_stop_a_lock() {
    let sandbox = with_chain();
    sandbox.ok("kitpin add base@1");
    sandbox.write("../manifests/base/1.0.toml", "corrects = [");
    sandbox.ok("kitpin install && kitpin status --check");
    sandbox
        .ok("kitpin install --verbose")
        .says("cannot tell whether the manifest of base 1.0 has been corrected");
}

/// Copies a built-in package's manifests into the sandbox's manifest folder, without the layouts that correct a fault.
fn copy_uncorrected(sandbox: &Sandbox, package: &str) {
    let catalog = std::path::Path::new(CHECKOUT).join("manifests");
    for item in walkdir::WalkDir::new(catalog.join(package)) {
        let path = item.unwrap().into_path();
        if path.is_dir() {
            continue;
        }
        let mut file: toml::Table = std::fs::read_to_string(&path).unwrap().parse().unwrap();
        if let Some(toml::Value::Array(layouts)) = file.get_mut("layout") {
            layouts.retain(|layout| layout.get("corrects").is_none());
        }
        let below = path.strip_prefix(&catalog).unwrap();
        sandbox.write(sandbox.root.join("manifests").join(below), file.to_string());
    }
}

#[test]
fn each_fault_of_the_built_in_catalog_is_named_until_the_lock_is_updated() {
    let windows = "clang-cl = '21'\n[settings]\ntarget = 'x86_64-pc-windows-msvc'";
    let from_source = "[settings]\nfrom-source = 'protobuf'";
    let (sanitizers, mutex) = ("`-fsanitize`", "`Mutex::Dtor`");
    let numpy = "`import numpy`";
    let cases: [(&str, &str, &str, &[&str]); 8] = [
        ("protobuf", "'21.12'", "", &[sanitizers]),
        (
            "protobuf",
            "'29.3'",
            "",
            &[mutex, sanitizers, "`MessageLite::New`", numpy],
        ),
        (
            "protobuf",
            "'33.5'",
            "",
            &[mutex, sanitizers, "`-msse4.2`", numpy],
        ),
        ("grpc", "'1.83'", "", &[numpy]),
        (
            "protobuf",
            "'35.1'",
            from_source,
            &[sanitizers, mutex, "`-msse4.2`"],
        ),
        ("protobuf", "'31.1'", windows, &["C++20", sanitizers, mutex]),
        ("msvc", "'14.44'", windows, &["DLLs"]),
        (
            "rocm",
            "{ version = '6.3', components = ['sanitizers'] }",
            "[settings]\ngpu-targets = ['gfx90a']",
            &[
                "`hipcc` compiles C as C++",
                "HIP 6.4",
                numpy,
                "`hipify-perl`",
                "asan_interface.h",
            ],
        ),
    ];
    for (package, request, rest, expected) in cases {
        let sandbox = Sandbox::new();
        copy_uncorrected(&sandbox, package);
        let project = format!("[packages]\n{package} = {request}\n{rest}\n");
        sandbox.write("kitpin.toml", &project);
        sandbox.ok("kitpin lock && rm -r ../manifests/*");

        let found = corrections(&sandbox);
        let faults = found[0]["faults"].as_array().expect(&project);
        assert_eq!(faults.len(), expected.len(), "{project}{found}");
        for (fault, words) in faults.iter().zip(expected) {
            assert!(fault.as_str().unwrap().contains(words), "{project}{found}");
        }
        sandbox.ok(&format!("kitpin lock --update {package}"));
        assert_eq!(corrections(&sandbox), json!([]), "{project}");
    }
}

#[test]
fn a_release_from_a_template_is_told_of_the_templates_corrections() {
    let sandbox = Sandbox::new();
    let archive = Tar::new()
        .program("bin/base", "#!/bin/sh\necho base\n")
        .done();
    let server = Server::new(move |request| Response::file(request, &archive));
    let template = format!(
        "[upstream]\nversions = ['1.5']\n[[artifact]]\nurl = '{}/base-{{version}}.tar'",
        server.url
    );
    sandbox.manifest("base", "1.0", &template);
    sandbox.ok("env -u KITPIN_MIRROR kitpin add base@1.5");
    correct_base(&sandbox, "");
    sandbox.ok("kitpin install").says("its program mumbles");
    sandbox
        .ok("env -u KITPIN_MIRROR kitpin update base && kitpin run -- base && kitpin status")
        .says("clearly base")
        .omits(NOTICE);
}
