//! Libraries that one line of `[packages]` describes, really built.

mod bad_input;
mod build_types;
mod builders;
mod folders;
mod folders_with_make;
mod git;
mod github;
mod import;
mod keys;
mod licences;
mod patches;
mod real;
mod relocation;
mod seal;
mod sources;
mod tools;

use crate::sealed_builds::{export, workshop};
use crate::support::Sandbox;
use crate::support::archive::{Tar, gzip};

const TOOLS: &str = "cmake = \"4.4\"\nninja = \"1.13\"";
pub const MINIMUM: &str = "cmake_minimum_required(VERSION 3.25)";

impl Sandbox {
    /// Puts the files into the mirror, in a wrapper folder, and returns that file's own address.
    pub fn library(&self, name: &str, files: &[(&str, &str)]) -> String {
        let mut tar = Tar::new();
        for (path, text) in files {
            tar = tar.file(&format!("{name}-1/{path}"), text);
        }
        let file = format!("{name}-1.tar.gz");
        self.write(self.root.join("mirror").join(&file), gzip(&tar.done()));
        format!("file://{}/mirror/{file}", self.root.display())
    }

    /// A library of one C file, with its CMake package. `lists` come before its target.
    pub fn c_library(&self, name: &str, lists: &str, needs: &[&str], code: &str) -> String {
        let lists = format!(
            "{MINIMUM}\nproject({name} C)\n{lists}\nadd_library({name} {name}.c)
            target_link_libraries({name} {})\n{}",
            needs.join(" "),
            export(name, needs)
        );
        self.library(
            name,
            &[("CMakeLists.txt", &lists), (&format!("{name}.c"), code)],
        )
    }

    pub fn packages(&self, lines: &str) {
        self.write("kitpin.toml", format!("[packages]\n{TOOLS}\n{lines}\n"));
    }

    /// What a C program prints for `expression`, an `int`, after `code`. `lists` follow its target, `app`.
    #[track_caller]
    pub fn value_of(&self, expression: &str, code: &str, lists: &str, arguments: &str) -> String {
        self.write(
            "main.c",
            format!(
                "#include <stdio.h>\n{code}\nint main(void) {{ printf(\"%d\", {expression}); }}\n"
            ),
        );
        self.lists(&format!(
            "project(p C)\nadd_executable(app main.c)\n{lists}"
        ));
        self.build(&format!("--fresh {arguments}"));
        self.ok("env -i build/app").stdout
    }
}

const BASE: &str =
    "int base(void) {\n#ifdef NDEBUG\n  return VALUE;\n#else\n  return -VALUE;\n#endif\n}\n";
const TAKES_VALUE: &str = "set(VALUE 1 CACHE STRING \"\")\nadd_compile_definitions(VALUE=${VALUE})";
const USES_TOP: &str = "find_package(top REQUIRED)\ntarget_link_libraries(app top)";

/// `top` adds 100 to what `base` returns.
pub fn write_pair(sandbox: &Sandbox) -> [String; 2] {
    let top = "int base(void);\nint top(void) { return base() + 100; }\n";
    [
        sandbox.c_library("base", TAKES_VALUE, &[], BASE),
        sandbox.c_library("top", "find_package(base REQUIRED)", &["base"], top),
    ]
}

pub fn value_of_top(sandbox: &Sandbox, arguments: &str) -> String {
    sandbox.value_of("top()", "int top(void);", USES_TOP, arguments)
}

#[test]
fn a_line_is_hashed_once_built_with_its_options_and_needs_and_found() {
    let mut sandbox = workshop();
    let [base, top] = write_pair(&sandbox);
    sandbox.packages(&format!(
        "base = {{ url = '{base}', options = {{ VALUE = 7 }} }}\ntop = {{ url = '{top}' }}"
    ));
    sandbox
        .refused("kitpin install --yes")
        .says("cannot install `top` 1")
        .says("lists that under `needs`");
    sandbox
        .ok("kitpin install top --needs base --yes")
        .says("+ top 1 (built)")
        .omits("warning");
    assert_eq!(value_of_top(&sandbox, ""), "107");
    assert_eq!(value_of_top(&sandbox, "-DCMAKE_BUILD_TYPE=Debug"), "93");
    assert_eq!(sandbox.missing("base -D VALUE=8"), "base top");
    assert_eq!(sandbox.missing("top -D OTHER=8"), "top");
    sandbox.ok("kitpin verify && kitpin doctor && kitpin sbom && kitpin list --installed");
    sandbox
        .refused("kitpin remove base")
        .says("`top` needs `base`")
        .says("remove both");

    let lock = sandbox.read("kitpin.lock");
    let digest =
        crate::support::sha256(std::fs::read(sandbox.root.join("mirror/base-1.tar.gz")).unwrap());
    assert!(
        lock.contains("\nschema = 3\n") && lock.contains(&digest),
        "{lock}"
    );
    sandbox.c_library("base", "", &[], "int base(void) { return 50; }");
    sandbox.home = sandbox.root.join("second store");
    sandbox
        .refused("kitpin install --locked --yes")
        .says("wrong SHA-256")
        .says("kitpin lock --update NAME");
    sandbox.ok("kitpin lock --update && kitpin lock --update base --dry-run");
    assert_eq!(sandbox.read("kitpin.lock"), lock);
    sandbox.ok("kitpin lock --update base").says("~ base 1");
    assert!(!sandbox.read("kitpin.lock").contains(&digest));
}

#[test]
fn a_patch_counts_by_its_content_however_it_is_saved() {
    let sandbox = workshop();
    let lists = format!(
        "{MINIMUM}\nproject(top C)\nadd_library(top top.c)\n{}",
        export("top", &[])
    );
    let code = "// Moved down.\r\n\r\nint top(void) {\r\n  return 1;\r\n}\r\n";
    let url = sandbox.library(
        "top",
        &[
            ("c/CMakeLists.txt", &lists),
            ("c/top.c", code),
            ("README", ""),
        ],
    );
    let patch = |value: u32| {
        format!(
            "Subject: more\n\ndiff --git a/c/top.c b/c/top.c\n--- a/c/top.c\n+++ b/c/top.c\n@@ -2,3 +2,4 @@\n\
            +#include \"new/value.h\"\n int top(void) {{\n-  return 1;\n+  return VALUE;\n }}\n\
            diff --git a/c/new/value.h b/c/new/value.h\nnew file mode 100644\n--- /dev/null\n+++ b/c/new/value.h\n\
            @@ -0,0 +1 @@\n+#define VALUE {value}\n"
        )
    };
    sandbox.packages("");
    sandbox.write("fixes/more.patch", patch(2));
    sandbox.ok(&format!(
        "cd fixes && kitpin install '{url}' --dir c --patch more.patch --yes"
    ));
    assert!(sandbox.read("kitpin.toml").contains(&format!(
        "top = {{ url = \"{url}\", dir = \"c\", patches = [\"fixes/more.patch\"] }}"
    )));
    assert_eq!(value_of_top(&sandbox, ""), "2");

    sandbox.write(
        "fixes/more.patch",
        format!("\u{feff}{}", patch(2).replace('\n', "\r\n")),
    );
    sandbox
        .ok("kitpin install --locked")
        .says("Everything is installed");
    sandbox
        .ok("mv fixes/more.patch other.diff && sed -i s,fixes/more.patch,other.diff, kitpin.toml");
    assert_eq!(sandbox.missing(""), "");
    sandbox.write("other.diff", patch(3));
    sandbox.refused("kitpin install --locked").says("~ top 1");
    sandbox.ok("kitpin install --yes");
    assert_eq!(value_of_top(&sandbox, ""), "3");

    sandbox.write(
        "plain.diff",
        "--- c/top.c.orig\n+++ c/top.c\n@@ -1 +1 @@\n-  return 9;\n+  return 8;\n",
    );
    sandbox
        .refused("kitpin install top --patch plain.diff --yes")
        .says("the patch `plain.diff` does not apply")
        .says("the hunk at line 3 of the patch does not match")
        .says("logs/top-1-");
    sandbox.write(
        "plain.diff",
        "--- a/../../x\n+++ b/../../x\n@@ -0,0 +1 @@\n+x\n",
    );
    sandbox
        .refused("kitpin install top --patch plain.diff --yes")
        .says("leads outside");
    sandbox.write("plain.diff", "<html>Not found</html>\n");
    sandbox
        .refused("kitpin install top --patch plain.diff --yes")
        .says("not a unified diff");
    sandbox
        .refused("kitpin install top --patch gone.diff --yes")
        .says("there is no patch `gone.diff`");
}

#[test]
fn find_package_finds_headers_and_libraries_that_come_without_a_package() {
    let sandbox = workshop();
    let nested = sandbox.library(
        "nested",
        &[
            ("include/nested/value.h", "#define NESTED 1"),
            ("tests/CMakeLists.txt", "message(FATAL_ERROR)"),
            ("tests/main.c", ""),
            ("LICENSE.md", "Use it."),
        ],
    );
    let flat = sandbox.library(
        "flat",
        &[
            ("flat.h", "#include <detail/More>"),
            ("detail/More", "#define FLAT 20"),
            ("tool.c", ""),
        ],
    );
    let lists = format!(
        "{MINIMUM}\nproject(bare C)\n{TAKES_VALUE}\nadd_library(base base.c)\ninstall(TARGETS base)"
    );
    let bare = sandbox.library("bare", &[("CMakeLists.txt", &lists), ("base.c", BASE)]);
    sandbox.packages(&format!(
        "nested = {{ url = '{nested}', version = '2.5' }}\nflat = {{ url = '{flat}', header-only = true }}
        bare = {{ url = '{bare}', options = {{ VALUE = '300' }} }}"
    ));
    sandbox.ok("kitpin install --yes").omits("warning");
    let value = |arguments| {
        sandbox.value_of(
            "NESTED + FLAT + base()",
            "#include <nested/value.h>\n#include <flat.h>\nint base(void);",
            "find_package(Nested 2.1 REQUIRED)\nfind_package(flat REQUIRED)\nfind_package(bare REQUIRED)
            find_package(flat 2 QUIET)\nif(flat_FOUND)\nmessage(FATAL_ERROR)\nendif()
            target_link_libraries(app Nested::Nested flat::flat bare::bare)",
            arguments,
        )
    };
    assert_eq!(value("-DCMAKE_BUILD_TYPE=RelWithDebInfo"), "321");
    assert_eq!(value("-DCMAKE_BUILD_TYPE=Debug"), "-279");
    let licence = sandbox
        .prefix("nested")
        .join("share/licenses/nested/LICENSE.md");
    assert_eq!(sandbox.read(licence), "Use it.");
}
