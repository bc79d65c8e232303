//! Patches, from the project's file to the installed library. The unit tests compare many more with `git apply`.

use crate::libraries::MINIMUM;
use crate::sealed_builds::workshop;

#[test]
fn every_part_of_a_patch_reaches_the_file_that_it_names() {
    let sandbox = workshop();
    let lists = format!(
        "{MINIMUM}\nproject(parts NONE)\nexecute_process(COMMAND ${{CMAKE_SOURCE_DIR}}/make.sh OUTPUT_FILE ${{CMAKE_BINARY_DIR}}/made.h)
        install(FILES ${{CMAKE_BINARY_DIR}}/made.h plain.h x.h dos.h DESTINATION include)\ninstall(DIRECTORY src DESTINATION include)"
    );
    let files = [
        ("CMakeLists.txt", &*lists),
        ("plain.h", "1\n"),
        ("x.h", "1\n"),
        ("src/x.h", "1\n"),
        ("dos.h", "1\n"),
    ];
    let url = sandbox.library("parts", &files);
    let patch = "diff --git src/x.h src/x.h\n--- src/x.h\n+++ src/x.h\n@@ -1 +1 @@\n-1\n+no prefix\n\
        --- a/plain.h\n+++ b/plain.h\n@@ -1 +1 @@\n-1\n+plain\n\
        --- a/dos.h\n+++ b/dos.h\n@@ -1 +1 @@\n-1\n+1\r\n\
        diff --git a/make.sh b/make.sh\nnew file mode 100755\n--- /dev/null\n+++ b/make.sh\n@@ -0,0 +1,2 @@\n+#!/bin/sh\n+echo made\n";
    sandbox.write("fix.diff", patch);
    sandbox.packages(&format!(
        "parts = {{ url = '{url}', patches = ['fix.diff'] }}"
    ));
    sandbox.ok("kitpin install --yes && kitpin install --locked");
    let include = sandbox.prefix("parts").join("include");
    assert_eq!(
        ["src/x.h", "x.h", "plain.h", "dos.h", "made.h"]
            .map(|name| sandbox.read(include.join(name))),
        ["no prefix\n", "1\n", "plain\n", "1\r\n", "made\n"]
    );

    for (broken, reason) in [
        (patch.trim_end().to_owned(), "has no newline"),
        (
            patch.replace("+plain\n", "+plain\n\n@@ -2,0 +3 @@\n+more\n"),
            "remove any empty line before it",
        ),
    ] {
        sandbox.write("fix.diff", broken);
        sandbox.refused("kitpin install --yes").says(reason);
    }
}
