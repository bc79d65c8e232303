//! The ways in which a project can ask for the other MSVC runtime.

use super::windows_kit;
use crate::cached;
use crate::support::Sandbox;

/// Each is a directory with the library `${name}` of `a.c`. `@FLAG@` is the driver's usual flag for the other runtime,
/// `@STRONG@` the one that it obeys above all, and `@LIBRARY@` that runtime's library.
const COMPILE_ROUTES: [(&str, &str); 12] = [
    ("definitions", "add_definitions(@FLAG@)\n@ADD@"),
    (
        "generated",
        "add_custom_command(OUTPUT made.c COMMAND ${CMAKE_COMMAND} -E copy ${source} made.c VERBATIM)
        set_source_files_properties(made.c PROPERTIES COMPILE_OPTIONS @STRONG@)
        add_library(${name} made.c)",
    ),
    (
        "configuration",
        "set(CMAKE_C_FLAGS_FAST_2 \"@FLAG@ -Xclang --dependent-lib=@LIBRARY@\")\n@ADD@",
    ),
    (
        "indirect",
        "@ADD@\nset_property(TARGET ${name} PROPERTY MINE @FLAG@)
        target_compile_options(${name} PRIVATE $<TARGET_PROPERTY:MINE>)",
    ),
    (
        "response",
        "@ADD@\nfile(GENERATE OUTPUT flags.rsp CONTENT @STRONG@)
        target_compile_options(${name} PRIVATE @response/flags.rsp)",
    ),
    (
        "strong",
        "@ADD@\ntarget_compile_options(${name} PUBLIC @STRONG@)",
    ),
    (
        "rule",
        "string(REPLACE <FLAGS> \"<FLAGS> @STRONG@\" CMAKE_C_COMPILE_OBJECT \"${CMAKE_C_COMPILE_OBJECT}\")\n@ADD@",
    ),
    (
        "table",
        "set(CMAKE_C_COMPILE_OPTIONS_MSVC_RUNTIME_LIBRARY_MultiThreaded @FLAG@)
        set(CMAKE_C_COMPILE_OPTIONS_MSVC_RUNTIME_LIBRARY_MultiThreadedDLL @FLAG@)\n@ADD@",
    ),
    (
        "macros",
        "@ADD@\ntarget_compile_definitions(${name} PRIVATE _DLL _DEBUG)",
    ),
    (
        "undefine",
        "@ADD@\nset_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS -U_DLL)",
    ),
    (
        "directive",
        "@ADD@\ntarget_compile_options(${name} PRIVATE \"SHELL:-Xclang --dependent-lib=@LIBRARY@\")",
    ),
    // `CL` is set for the whole build.
    ("plain", "@ADD@"),
];

/// Each is a directory with the program `${name}`. `@OWN@` is the kit's library.
const LINK_ROUTES: [(&str, &str); 7] = [
    (
        "libraries",
        "@PROGRAM@\ntarget_link_libraries(${name} debug @LIBRARY@d optimized @LIBRARY@.LIB)",
    ),
    (
        "options",
        "@PROGRAM@\ntarget_link_options(${name} PRIVATE LINKER:/NODEFAULTLIB:@OWN@.lib,/DEFAULTLIB:@LIBRARY@)",
    ),
    (
        "variable",
        "string(APPEND CMAKE_EXE_LINKER_FLAGS \" @LINKER@ -nodefaultlib:@OWN@ @LINKER@ @LIBRARY@.lib\")\n@PROGRAM@",
    ),
    (
        "bare",
        "@PROGRAM@\nset_property(TARGET ${name} PROPERTY LINK_FLAGS_FAST_2 \"@LINKER@ /NODEFAULTLIB\")
        target_link_libraries(${name} @ALL@)",
    ),
    (
        "imported",
        "add_library(theirs INTERFACE IMPORTED)\ntarget_link_libraries(theirs INTERFACE -l@LIBRARY@)
        @PROGRAM@\ntarget_link_libraries(${name} theirs)",
    ),
    (
        "hidden",
        "@PROGRAM@\nfile(GENERATE OUTPUT link.rsp CONTENT \"@LINKER@ /DEFAULTLIB:@LIBRARY@\")
        target_link_options(${name} PRIVATE @hidden/link.rsp)",
    ),
    (
        "pragma",
        "file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/first.c \"#pragma comment(linker, \\\"/defaultlib:@LIBRARY@\\\")\\n\")
        set_source_files_properties(first.c PROPERTIES COMPILE_OPTIONS \"@NO_DIRECTIVE@\")
        add_executable(${name} first.c ../main.c)",
    ),
];

/// What stands for each `@NAME@`.
fn words(driver: &str, runtime: &str) -> Vec<(&'static str, String)> {
    let (flag, kind, library, own, all) = match runtime {
        "static" => ("/MD", "dll", "msvcrt", "libcmt", "msvcrt vcruntime ucrt"),
        _ => (
            "/MT",
            "static",
            "libcmt",
            "msvcrt",
            "libcmt libvcruntime libucrt",
        ),
    };
    let option = format!("-fms-runtime-lib={kind}");
    let (flag, strong, linker, no_directive) = match driver {
        "cl" => (flag.to_owned(), format!("/clang:{option}"), "", "/Zl"),
        _ => (option.clone(), option, "-Xlinker", "-fms-omit-default-lib"),
    };
    vec![
        ("@FLAG@", flag),
        ("@STRONG@", strong),
        ("@LIBRARY@", library.into()),
        ("@OWN@", own.into()),
        ("@ALL@", all.into()),
        ("@LINKER@", linker.into()),
        ("@NO_DIRECTIVE@", no_directive.into()),
        ("@ADD@", "add_library(${name} ${source})".into()),
        ("@PROGRAM@", "add_executable(${name} ../main.c)".into()),
    ]
}

fn write_project(sandbox: &Sandbox, words: &[(&str, String)]) {
    sandbox.write(
        "a.c",
        "#ifdef _DLL\nint is_dynamic;\n#endif\n#ifdef _DEBUG\nint is_debug;\n#endif\nint any;\n",
    );
    sandbox.write(
        "main.c",
        "int puts(const char *);\nint main(void) { return puts(\"started\") < 0; }\n",
    );
    let mut lists = "project(p C)\nset(source ${CMAKE_SOURCE_DIR}/a.c)\n".to_owned();
    for (name, body) in COMPILE_ROUTES.iter().chain(&LINK_ROUTES) {
        let mut body = format!("set(name {name})\n{body}\n");
        for (placeholder, word) in words {
            body = body.replace(placeholder, word);
        }
        sandbox.write(format!("{name}/CMakeLists.txt"), body);
        lists += &format!("add_subdirectory({name})\n");
    }
    sandbox.lists(&lists);
}

/// The routes by which the other runtime won.
fn winners(driver: &str, runtime: &str) -> Vec<&'static str> {
    let sandbox = windows_kit(&format!("--driver {driver} --msvc-runtime {runtime}"));
    write_project(&sandbox, &words(driver, runtime));
    let is_dynamic = runtime == "dynamic";
    let (own, variable) = if is_dynamic {
        ("msvcrt", "-fms-runtime-lib=static")
    } else {
        ("libcmt", "-fms-runtime-lib=dll")
    };
    sandbox.ok(&format!(
        "kitpin run -- cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Fast_2 && CL={variable} kitpin run -- ninja -C build -k0"
    ));
    let tools = cached("windows/llvm/bin").display().to_string();
    let mut winners = Vec::new();
    for (name, _) in COMPILE_ROUTES {
        let file = format!("build/{name}/{name}.lib");
        let symbols = sandbox.ok(&format!("{tools}/llvm-nm {file}")).stdout;
        if sandbox.runtimes_in(&file) != [own]
            || symbols.contains("is_dynamic") != is_dynamic
            || symbols.contains("is_debug")
        {
            winners.push(name);
        }
    }
    for (name, _) in LINK_ROUTES {
        let imports = sandbox.ok(&format!(
            "{tools}/llvm-readobj --coff-imports build/{name}/{name}.exe"
        ));
        if imports.stdout.contains("api-ms-win-crt") != is_dynamic {
            winners.push(name);
        }
    }
    sandbox.ok("wine build/bare/bare.exe").says("started");
    winners
}

#[test]
fn no_route_to_the_other_runtime_wins() {
    let mut won = Vec::new();
    for driver in ["cl", "gnu"] {
        for runtime in ["static", "dynamic"] {
            for route in winners(driver, runtime) {
                won.push(format!("{route} ({driver}, {runtime})"));
            }
        }
    }
    assert!(won.is_empty(), "{won:#?}");
}

#[test]
fn a_program_that_opts_out_links_its_own_runtime() {
    let sandbox = windows_kit("--msvc-runtime static");
    sandbox.write(
        "main.c",
        "int puts(const char *);\nint main(void) { return puts(\"started\") < 0; }\n",
    );
    // The last two lines hold look-alikes, which must stay as they are.
    sandbox.lists(
        "project(p C)
add_executable(own main.c)
set_target_properties(own PROPERTIES KITPIN_KEEP_MSVC_RUNTIME ON MSVC_RUNTIME_LIBRARY MultiThreadedDLL)
target_link_libraries(own msvcrt.lib)
add_executable(usual main.c)
add_library(ucrt INTERFACE)
target_link_libraries(usual ucrt)
target_compile_options(usual PRIVATE /clang:-MD)",
    );
    sandbox
        .build("-DCMAKE_BUILD_TYPE=Release")
        .says("/clang:-MD")
        .omits("overrode");
    let imports = |program: &str| {
        let tool = cached("windows/llvm/bin/llvm-readobj");
        sandbox.ok(&format!(
            "wine {program} && {} --coff-imports {program}",
            tool.display()
        ))
    };
    imports("build/own.exe").says("api-ms-win-crt");
    imports("build/usual.exe").omits("api-ms-win-crt");
}
