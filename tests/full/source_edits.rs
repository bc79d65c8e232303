//! A manifest's edits to the sources of a source build.

use crate::sealed_builds::workshop;

#[test]
fn the_library_is_built_from_the_same_edited_header_that_is_installed() {
    let sandbox = workshop();
    sandbox.source_package(
        "edited",
        "device-code = false",
        "project(edited C)\nadd_library(edited value.c)\ninstall(TARGETS edited)\ninstall(FILES value.h TYPE INCLUDE)",
        &[
            ("value.h", "#define VALUE 1\nint value(void);\n"),
            ("value.c", "#include \"value.h\"\nint value(void) { return VALUE; }\n"),
        ],
    );
    let path = "../manifests/edited/1.toml";
    let manifest = sandbox.read(path);
    let write_edit = |find: &str| {
        let edit = format!(
            "[[layout]]\n[[layout.edit]]\npath = 'include/value.h'\nsource = 'value.h'\nfind = '{find}'\nreplace = 'VALUE 7'\n"
        );
        sandbox.write(path, format!("{manifest}{edit}"));
    };

    write_edit("VALUE 2");
    sandbox
        .fails("kitpin manifest check")
        .says("cannot edit `value.h`")
        .says("it does not hold `VALUE 2`");

    write_edit("VALUE 1");
    sandbox.write(
        "main.c",
        "#include <stdio.h>\n#include <value.h>\nint main(void) { printf(\"%d %d\", VALUE, value()); }\n",
    );
    sandbox.ok("kitpin install --yes edited");
    let outcome = sandbox.ok(
        "prefix=$(kitpin path edited) && cc -I\"$prefix/include\" main.c \"$prefix/lib/libedited.a\" && ./a.out",
    );
    assert_eq!(outcome.stdout, "7 7");
}
