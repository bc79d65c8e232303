//! A team's day, from two branches that add packages to a colleague who builds nothing.

use crate::s3_server::S3Server;
use crate::sealed_builds::workshop;

const GIT: &str = "git -c user.name=a -c user.email=a@example.org";
const FREES_TOO_EARLY: &str = "#include <stdlib.h>
int early(void) { int *volatile number = malloc(4); *number = 1; free(number); return *number; }";

#[test]
fn branches_merge_ci_fills_a_bucket_and_a_colleague_starts_no_compiler() {
    let mut sandbox = workshop();
    let early = sandbox.c_library("early", "", &[], FREES_TOO_EARLY);
    let plain = sandbox.c_library("plain", "", &[], "int plain(void) { return 2; }");
    sandbox.packages("rocm = '6.3'\n[settings]\ngpu-targets = 'gfx90a'\nbuild-types = ['Debug']");
    sandbox.write(".gitignore", "build*\nCMakeUserPresets.json\n.kitpin\n");
    sandbox.write(
        "main.c",
        "int early(void), plain(void);\nint main(void) { return early() * 0 + plain() - 2; }\n",
    );
    sandbox.lists(
        "project(p C)\nfind_package(early REQUIRED)\nfind_package(plain REQUIRED)
        add_executable(app main.c)\ntarget_link_libraries(app early plain)",
    );
    sandbox.ok(&format!(
        "kitpin kit add asan --sanitizers address --no-install && kitpin kit add navi --gpu gfx1100 --no-install &&
        git init -q -b main && git add . && {GIT} commit -qm start"
    ));

    for (branch, url) in [("one", &early), ("two", &plain)] {
        sandbox.ok(&format!(
            "git checkout -q -b {branch} main && kitpin add --no-install '{url}' && {GIT} commit -qam {branch}"
        ));
    }
    sandbox
        .fails(&format!("{GIT} merge one"))
        .says("Merge conflict in kitpin.lock");
    sandbox.ok("sed -i '/^[<=>]\\{7\\}/d' kitpin.toml");
    sandbox
        .refused("kitpin install --locked --yes")
        .says("kitpin lock");
    sandbox.ok(&format!(
        "kitpin lock --offline && kitpin lock --check && {GIT} commit -qam merged"
    ));

    let bucket = S3Server::start(&mut sandbox);
    sandbox.set("KITPIN_BUILD_CACHE", "s3://team/builds");
    sandbox.ok("git clone -q . ../ci && git clone -q . ../colleague");
    sandbox.enter("ci");
    for kit in ["default", "asan", "navi"] {
        sandbox.ok(&format!(
            "KITPIN_KIT={kit} kitpin install --locked --yes --push"
        ));
    }
    // The two libraries have no GPU code, so the kit for another GPU shares the builds of the first.
    assert_eq!(bucket.objects().len(), 4, "{:?}", bucket.objects());

    sandbox.enter("colleague");
    sandbox.home = sandbox.root.join("a fresh store");
    sandbox.ok("rm ../mirror/early-1.tar.gz ../mirror/plain-1.tar.gz");
    sandbox
        .ok("strace -f --seccomp-bpf -e trace=execve -o ../started kitpin install --all-kits --locked --yes")
        .says("+ early 1 (from the build cache)");
    let started = sandbox.read("../started");
    let programs = Vec::from_iter(started.lines().filter_map(|line| line.split('"').nth(1)));
    assert!(
        programs.iter().all(|program| program.ends_with("/kitpin")),
        "{programs:?}"
    );
    assert!(!sandbox.has_built());

    sandbox.ok("export KITPIN_KIT=asan && kitpin run -- cmake --preset kitpin-asan-debug -B build && kitpin run -- cmake --build build");
    sandbox.fails("build/app").says("heap-use-after-free");
}
