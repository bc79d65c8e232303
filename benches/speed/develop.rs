//! The rows of a developed library: a rebuild after an edit, beside the same code under `add_subdirectory`.

use std::cell::Cell;

use crate::rig::{ROCM, Rig, row};

const SOURCES: usize = 20;
const MINIMUM: &str = "cmake_minimum_required(VERSION 3.25)";

/// Both projects have the same kit and the same build type, and share the library's folder.
pub fn develop(rig: &Rig) {
    rig.reset();
    write_library(rig);
    rig.time("tar -czf part-1.tar.gz part");
    for (folder, line) in [
        ("developed", "find_package(part REQUIRED)"),
        ("inside", "add_subdirectory(../part part)"),
    ] {
        rig.write(
            &format!("run/{folder}/CMakeLists.txt"),
            format!(
                "{MINIMUM}\nproject(app CXX)\n{line}\nadd_executable(app main.cpp)\ntarget_link_libraries(app part)\n"
            ),
        );
        rig.write(
            &format!("run/{folder}/main.cpp"),
            "#include <part.h>\n#include <cstdio>\nint main() { std::printf(\"%d\", count0(\"a\") + tiny()); }\n",
        );
        rig.time(&format!("cd {folder} && {ROCM} cmake ninja"));
    }
    rig.time(
        "cd developed && env -u KITPIN_MIRROR kitpin add --no-install file://$PWD/../part-1.tar.gz && \
         kitpin develop part ../part",
    );
    rig.time("ln -s $(kitpin -C inside path cmake) cmake");
    for folder in ["developed", "inside"] {
        let cmake = format!("kitpin -C {folder} run -- cmake");
        rig.time(&format!(
            "{cmake} -B build -G Ninja -DCMAKE_BUILD_TYPE=Debug && {cmake} --build build"
        ));
    }

    let cmake = rig.work.join("run/cmake/bin/cmake");
    let lines =
        ["developed", "inside"].map(|own| format!("{} --build {own}/build", cmake.display()));
    let lines = [&*lines[0], &*lines[1]];
    let value = Cell::new(0);
    let next = || value.replace(value.get() + 1) + 1;
    let edit_source = || rig.write("run/part/count0.cpp", source(0, next()));
    let edit_tiny = || rig.write("run/part/tiny.cpp", tiny(next()));
    let rows: [(&str, &dyn Fn(), f64); 3] = [
        (
            "a rebuild after an edit of a developed library",
            &edit_source,
            1.5,
        ),
        ("the same, of a source with one line", &edit_tiny, 0.0),
        ("the same, with nothing to do", &|| (), 0.0),
    ];
    for (work, edit, goal) in rows {
        let [own, inside] = rig.compare(5, edit, lines);
        row(work, own, &[("`add_subdirectory`", inside)], goal);
        rig.time(&format!(
            "{} && {} && test $(developed/build/app) = $(inside/build/app)",
            lines[0], lines[1]
        ));
    }
}

fn write_library(rig: &Rig) {
    let mut header = "#pragma once\nint tiny();\n".to_owned();
    let mut names = "tiny.cpp".to_owned();
    for index in 0..SOURCES {
        rig.write(&format!("run/part/count{index}.cpp"), source(index, 0));
        header += &format!("int count{index}(const char *text);\n");
        names += &format!(" count{index}.cpp");
    }
    rig.write("run/part/tiny.cpp", tiny(0));
    rig.write("run/part/include/part.h", header);
    rig.write(
        "run/part/CMakeLists.txt",
        format!(
            "{MINIMUM}\nproject(part CXX)\nadd_library(part {names})
            target_include_directories(part PUBLIC $<BUILD_INTERFACE:${{PROJECT_SOURCE_DIR}}/include> $<INSTALL_INTERFACE:include>)
            install(DIRECTORY include DESTINATION .)\ninstall(TARGETS part EXPORT part-config)
            install(EXPORT part-config DESTINATION lib/cmake/part)\n"
        ),
    );
    rig.time("git -C part init --quiet && git -C part add .");
}

/// This is an ordinary small source, which uses a few of the standard library's headers.
fn source(index: usize, value: usize) -> String {
    format!(
        "#include <part.h>\n#include <map>\n#include <sstream>\n#include <string>
        int count{index}(const char *text) {{
          std::map<std::string, int> words;
          std::istringstream stream(text);
          for (std::string word; stream >> word;) ++words[word];
          return words.size() + {value};
        }}\n"
    )
}

fn tiny(value: usize) -> String {
    format!("int tiny() {{ return {value}; }}\n")
}
