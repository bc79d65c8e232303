//! Lists of cget, imported and really built.

use super::MINIMUM;
use crate::sealed_builds::workshop;
use crate::support::listing;

#[test]
fn an_imported_list_installs_and_a_library_can_be_taken_out_of_its_middle() {
    let sandbox = workshop();
    sandbox.packages("");
    let prebuilt = sandbox.library("prebuilt", &[("include/prebuilt.h", ""), ("README", "")]);
    let lists =
        format!("{MINIMUM}\nproject(wrapped NONE)\ninstall(FILES ${{CHOSEN}} TYPE INCLUDE)");
    let wrapped = sandbox.library("wrapped", &[("CMakeLists.txt", &lists), ("wrapped.h", "")]);
    sandbox.write(
        "old/recipes/wrapped/1/package.txt",
        format!("{wrapped} -X build.cmake"),
    );
    sandbox.write(
        "old/recipes/wrapped/1/build.cmake",
        "project(wrapped NONE)\nfind_package(utils)\nchoose(wrapped.h)\ninclude(${CGET_CMAKE_ORIGINAL_SOURCE_FILE})\n",
    );
    sandbox.write(
        "old/cmake/utils-config.cmake",
        "macro(choose)\n  set(CHOSEN ${ARGV})\nendmacro()\n",
    );
    sandbox.write(
        "last.cmake",
        "project(last NONE)\nfind_file(FIRST prebuilt.h REQUIRED)\ninclude(${CGET_CMAKE_DIR}/header.cmake)\n",
    );
    let last = sandbox.library("last", &[("src/last/last.h", ""), ("src/other.h", "")]);
    sandbox.write(
        "requirements.txt",
        format!(
            "./old\n{prebuilt} -X binary\nwrapped@1\n{last} -X last.cmake -DHEADER_DIR=src/last\n"
        ),
    );

    sandbox
        .ok("kitpin install -r requirements.txt --yes")
        .omits("warning");
    let headers = |name| listing(&sandbox.prefix(name).join("include"));
    assert_eq!(headers("prebuilt"), ["prebuilt.h"]);
    assert_eq!(headers("wrapped"), ["wrapped.h"]);
    assert_eq!(headers("last"), ["last/last.h"]);

    sandbox
        .ok("rm -r old last.cmake && kitpin remove wrapped && kitpin install --locked --yes")
        .says("+ last 1 (built)");
}
