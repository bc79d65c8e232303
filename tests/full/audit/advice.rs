//! A fix names the tool that has built the file. The test of the Cargo example has that tool's.

use crate::{cached, hip_kit};

#[test]
fn each_fix_fits_the_tool_that_built_the_file() {
    let sandbox = hip_kit("meson");
    sandbox.lists("project(p NONE)");
    sandbox.write("meson.build", "project('p')\n");
    sandbox.write(
        "Makefile",
        "app: empty.hip\n\t$(HIPCXX) -nogpuinc -nogpulib --offload-arch=gfx1030 $< -o $@\n",
    );
    sandbox.write(
        "empty.hip",
        "__attribute__((device)) int value;\nint main() {}\n",
    );
    // The advice depends only on where a file lies, so one program serves for all.
    sandbox.ok(&format!(
        "kitpin run -- make && kitpin run -- cmake --preset kitpin && kitpin run -- meson setup by-meson &&
        mkdir -p ../loose env/site-packages/p && for folder in build by-meson ../loose env/site-packages/p; do cp app $folder; done &&
        '{}' -m zipfile -c p-1-py3-none-any.whl app",
        cached("tools/bin/python").display()
    ));
    for (file, rebuild, ship) in [
        ("app", "`kitpin run -- make -B`", "-rpath,'$$ORIGIN/lib'"),
        ("build/app", "`cmake --fresh`", "kitpin_install_runtime()"),
        (
            "by-meson/app",
            "`kitpin run -- meson setup`",
            "install_rpath",
        ),
        (
            "p-1-py3-none-any.whl",
            "`kitpin run -- pip wheel .`",
            "auditwheel repair",
        ),
        (
            "env/site-packages/p/app",
            "`kitpin run -- pip wheel .`",
            "auditwheel repair",
        ),
        (
            "../loose/app",
            "or under `kitpin run --`",
            "kitpin_install_runtime()",
        ),
    ] {
        sandbox
            .fails(&format!("kitpin audit --portable {file}"))
            .says(rebuild)
            .says(ship);
    }
    sandbox.ok(
        "sed -i 's/--offload-arch=gfx1030//' Makefile && kitpin run -- make -B && kitpin audit app",
    );
}
