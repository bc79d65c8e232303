//! Libraries that Meson, autotools and Make build, and those whose CMake file the project supplies.

use super::MINIMUM;
use super::bad_input::refusal;
use crate::cached;
use crate::sealed_builds::workshop;
use crate::support::{Sandbox, snapshot};
use crate::windows::{TARGET, with_wine};

/// Its header and its code both differ by build type, and it calls the maths library. It would notice the machine's zlib.
const BASE_C: &str = r#"#include <math.h>
#include "base.h"
#if __has_include(<zlib.h>)
#error the build sees the machine
#endif
volatile double zero;
const char *base_file = __FILE__, *base_data = DATA;
int base(struct pair *pair) { return pair->last * (int)cos(zero) + VALUE; }
"#;
const BASE_H: &str = "struct pair {\n#ifndef NDEBUG\n  int first;\n#endif\n  int last;\n};\nint base(struct pair *);\n";
/// It sets its own flags and quotes no path, as most Makefiles do.
const BASE_MAKEFILE: &str = "CC = gcc\nCFLAGS = -Wall -DVALUE=$(VALUE) -DDATA=\\\"$(PREFIX)/share\\\"\nPREFIX = /usr/local\nVALUE = 0
libbase.a: base.o\n\tar rc $@ $^
install: libbase.a\n\tmkdir -p $(DESTDIR)$(PREFIX)/lib64 $(DESTDIR)$(PREFIX)/include
\tcp libbase.a $(DESTDIR)$(PREFIX)/lib64\n\t$(MAKE) header
header:\n\tcp base.h $(DESTDIR)$(PREFIX)/include\n";

const MIDDLE_CONFIGURE: &str = r#"#!/bin/sh
extra=0
for word; do
  case $word in
    --prefix=*) prefix=${word#*=} ;;
    --enable-extra) extra=10 ;;
    --with-base=*) test -f ${word#*=}/include/base.h || exit 1 ;;
    *) echo "unknown option $word"; exit 1 ;;
  esac
done
cat >middle.pc <<END
prefix=$prefix
Name: middle
Description: In the middle
Version: 1
Requires.private: base
Cflags: -I\${prefix}/include/middle-1 -DOF_MIDDLE=1000
Libs: -L\${prefix}/lib -lmiddle
END
printf 'all:\n\t%s\n\tar rc libmiddle.a middle.o\n' "$CC -DEXTRA=$extra $(pkg-config --cflags base) -c middle.c" >Makefile
for pair in libmiddle.a:lib middle.pc:lib/pkgconfig middle.h:include/middle-1; do
  printf 'install::\n\t%s\n' "install -D -t \$(DESTDIR)$prefix/${pair#*:} ${pair%:*}" >>Makefile
done
"#;
const MIDDLE_C: &str = "#include <base.h>
int middle(void) { struct pair pair = {.last = sizeof pair}; return base(&pair) + EXTRA; }\n";

/// It is a shared library, which takes the other two only if they were compiled for that.
const TOP_MESON: &str = "project('top', 'c', version: '1')
assert(not dependency('ZLIB', method: 'cmake', required: false).found())
assert(not dependency('zlib', required: false).found())
top = library('top', 'top.c', dependencies: dependency('middle'), install: true,
  c_args: '-DMORE=' + (get_option('more').enabled() ? '100' : '0'))
install_headers('top.h', subdir: 'top-1')
import('pkgconfig').generate(top, subdirs: 'top-1', extra_cflags: '-DOF_TOP=20000')";
const TOP_C: &str = "#include <middle.h>\nint top(void) { return middle() + OF_MIDDLE + MORE; }\n";

fn write_chain(sandbox: &Sandbox) {
    let base = [
        ("Makefile", BASE_MAKEFILE),
        ("base.c", BASE_C),
        ("base.h", BASE_H),
    ];
    let middle = [
        ("configure", MIDDLE_CONFIGURE),
        ("middle.c", MIDDLE_C),
        ("middle.h", "int middle(void);"),
    ];
    let top = [
        ("meson.build", TOP_MESON),
        (
            "meson.options",
            "option('more', type: 'feature', value: 'disabled')",
        ),
        ("top.c", TOP_C),
        ("top.h", "int top(void);"),
    ];
    sandbox.packages(&format!(
        "base = {{ url = '{}', options = {{ VALUE = 1 }} }}
        middle = {{ url = '{}', needs = 'base', options = {{ enable-extra = true, with-base = '{{prefix:base}}' }} }}
        top = {{ url = '{}', needs = 'middle', options = {{ more = true, default_library = 'shared' }} }}",
        sandbox.library("base", &base),
        sandbox.library("middle", &middle),
        sandbox.library("top", &top),
    ));
}

#[test]
fn a_chain_of_make_configure_and_meson_is_sealed_and_found_in_both_build_types() {
    let mut sandbox = workshop();
    write_chain(&sandbox);
    sandbox.ok("mkdir ../cache");
    sandbox.set("KITPIN_BUILD_CACHE", "../cache");
    sandbox
        .ok("kitpin install --yes --push")
        .says("Pushed 3 builds")
        .omits("warning");

    let uses_top = "find_package(top REQUIRED)\ntarget_link_libraries(app top::top)";
    let uses_middle = "find_package(middle REQUIRED)\ntarget_link_libraries(app middle::middle)";
    for (build_type, size) in [("Release", 4), ("Debug", 8)] {
        let arguments = format!("-DCMAKE_BUILD_TYPE={build_type}");
        let top = sandbox.value_of("top() + OF_TOP", "#include <top.h>", uses_top, &arguments);
        assert_eq!(top, (21111 + size).to_string());
        let middle = sandbox.value_of(
            "middle() + OF_MIDDLE",
            "#include <middle.h>",
            uses_middle,
            &arguments,
        );
        assert_eq!(middle, (1011 + size).to_string());
    }
    sandbox.write(
        "Makefile",
        "by-hand:\n\tcc main.c $(shell pkg-config --cflags --libs middle) -o $@\n",
    );
    assert_eq!(
        sandbox.ok("kitpin run -- make -s && ./by-hand").stdout,
        "1015"
    );

    // The store's path has a space, so Make knew it by a link. That leaves no trace.
    let base = sandbox.prefix("base");
    let texts = sandbox.ok(&format!(
        "grep -ao '/[^\"[:cntrl:]]*/share' '{}/lib/libbase.a'",
        base.display()
    ));
    assert!(
        texts.stdout.starts_with(base.to_str().unwrap()),
        "{}",
        texts.stdout
    );
    let built = snapshot(&sandbox.prefix("middle").join("lib"))
        .remove("libmiddle.a")
        .unwrap();
    sandbox.home = sandbox.root.join("plain");
    sandbox.set("KITPIN_BUILD_CACHE", "");
    sandbox.ok("kitpin remove top && kitpin install --yes");
    assert_eq!(
        snapshot(&sandbox.prefix("middle").join("lib"))["libmiddle.a"],
        built
    );
}

#[test]
fn sources_without_one_clear_way_to_build_and_install_are_refused() {
    let sandbox = workshop();
    sandbox.packages("");
    let code = ("a.c", "int a;");
    refusal(
        &sandbox,
        "both",
        &[
            ("meson.build", ""),
            ("configure", ""),
            ("Makefile", ""),
            code,
        ],
    )
    .says("its sources have two build systems")
    .says("`meson.build` and `configure` at the top")
    .says("`builder = \"meson\"` or `builder = \"autotools\"`");
    refusal(&sandbox, "uninstalled", &[("Makefile", "all: a.o"), code])
        .says("its Makefile has no `install` target")
        .says("under `cmakelists`");
    refusal(&sandbox, "idle", &[("Makefile", "install: a.o"), code]).says("it installs nothing");
    let fixed = "all:\ninstall:\n\tinstall -D a.c $(DESTDIR)/usr/local/include/a.h\n";
    refusal(&sandbox, "fixed", &[("Makefile", fixed), code])
        .says("it installs `/usr/local/include/a.h` outside its prefix");
    refusal(
        &sandbox,
        "wanting",
        &[("Makefile", "all: a.o"), ("a.c", "#include <zlib.h>")],
    )
    .says("its build does not find the header `zlib.h`")
    .says("`system = true`");
    let downloads = [
        ("meson.build", "project('p')\nsubproject('far')"),
        (
            "subprojects/far.wrap",
            "[wrap-file]\nsource_url = http://127.0.0.1:9/far.zip\nsource_filename = far.zip\nsource_hash = 0",
        ),
        code,
    ];
    refusal(&sandbox, "downloading", &downloads).says("a source build has no network");

    let url = sandbox.library(
        "base",
        &[
            ("Makefile", BASE_MAKEFILE),
            ("base.c", BASE_C),
            ("base.h", BASE_H),
        ],
    );
    for (flags, words) in [
        (
            "--builder meson",
            "for its `Makefile`, write `builder = \"make\"`",
        ),
        ("-D VALUE=ON", "is true or false, which Make does not have"),
        ("-D PREFIX=/opt", "kitpin sets `PREFIX` itself"),
        ("-D 'VALUE={prefix:zlib}'", "add `zlib` to its `needs`"),
    ] {
        sandbox
            .refused(&format!("kitpin install --yes '{url}' {flags}"))
            .says(words);
    }
    sandbox
        .ok(&format!("kitpin install --yes '{url}' -D VALEU=1"))
        .says("has no Makefile that names its option `VALEU`; did you mean `VALUE`?");
}

#[test]
fn the_project_supplies_a_cmake_file_and_an_edit_of_it_is_noticed() {
    let sandbox = workshop();
    let url = sandbox.library("top", &[("top.c", "int top(void) { return VALUE; }")]);
    let lists = |value: u32| {
        format!(
            "{MINIMUM}\nproject(top C)\nadd_library(top top.c)\nadd_compile_definitions(VALUE={value})\ninstall(TARGETS top)\n"
        )
    };
    let value = || {
        let uses = "find_package(top REQUIRED)\ntarget_link_libraries(app top::top)";
        sandbox.value_of("top()", "int top(void);", uses, "")
    };
    sandbox.packages("");
    sandbox.write("deps/top.cmake", lists(4));
    sandbox.ok(&format!(
        "cd deps && kitpin install --yes '{url}' --cmakelists top.cmake"
    ));
    assert!(
        sandbox
            .read("kitpin.toml")
            .contains("cmakelists = \"deps/top.cmake\"")
    );
    assert_eq!(value(), "4");

    sandbox.write(
        "deps/top.cmake",
        format!("\u{feff}{}", lists(4).replace('\n', "\r\n")),
    );
    sandbox
        .ok("kitpin install --locked")
        .says("Everything is installed");
    let [_, cmake] = sandbox.cmakes();
    sandbox.write("deps/top.cmake", lists(5));
    sandbox
        .fails(&format!("{cmake} --build build"))
        .says("kitpin install");
    sandbox.ok("kitpin install --yes");
    assert_eq!(value(), "5");

    let url = sandbox.library(
        "wrapped",
        &[
            ("CMakeLists.txt", "install(FILES ${HEADER} TYPE INCLUDE)"),
            ("a.h", ""),
        ],
    );
    sandbox.write(
        "wrap.cmake",
        format!(
            "{MINIMUM}\nproject(p NONE)\nset(HEADER a.h)\ninclude(${{KITPIN_ORIGINAL_CMAKELISTS}})"
        ),
    );
    sandbox.ok(&format!(
        "kitpin install --yes '{url}' --cmakelists wrap.cmake"
    ));
    assert!(sandbox.prefix("wrapped").join("include/a.h").exists());
    sandbox.ok("rm wrap.cmake");
    sandbox
        .refused("kitpin install --yes")
        .says("there is no CMake file `wrap.cmake`");
}

#[test]
fn meson_builds_for_windows_with_the_kits_runtime_and_make_is_refused() {
    let sandbox = with_wine(workshop());
    let meson =
        "project('top', 'c')\nimport('pkgconfig').generate(library('top', 'top.c', install: true))";
    let top = sandbox.library(
        "top",
        &[
            ("meson.build", meson),
            (
                "top.c",
                "#include <stdlib.h>\nint top(void) { return atoi(\"6\"); }",
            ),
        ],
    );
    sandbox.packages("");
    sandbox.ok(&format!(
        "kitpin install --yes '{top}' clang-cl@21 {TARGET} --msvc-runtime static --winsysroot '{}'",
        cached("winsysroot").display()
    ));
    assert_eq!(
        sandbox.runtimes_in("\"$(kitpin path top)\"/lib/top.lib"),
        ["libcmt"]
    );
    assert_eq!(
        sandbox.runtimes_in("\"$(kitpin path top)\"/debug/lib/top.lib"),
        ["libcmtd"]
    );
    sandbox.write(
        "main.c",
        "#include <stdio.h>\nint top(void);\nint main(void) { printf(\"top %d\", top()); }\n",
    );
    sandbox.lists("project(p C)\nfind_package(top REQUIRED)\nadd_executable(app main.c)\ntarget_link_libraries(app top::top)");
    sandbox.build("-DCMAKE_BUILD_TYPE=Debug");
    sandbox
        .ok("wine build/app.exe && kitpin audit build")
        .says("top 6");

    let base = sandbox.library("base", &[("Makefile", BASE_MAKEFILE), ("base.c", BASE_C)]);
    sandbox
        .refused(&format!("kitpin install --yes '{base}'"))
        .says("`base` cannot be built for Windows")
        .says("autotools or Make");
}

#[test]
fn the_summary_names_the_tools_that_the_sources_asked_for() {
    let mut sandbox = workshop();
    sandbox.home = sandbox.root.join("empty store");
    let url = sandbox.library(
        "base",
        &[
            ("Makefile", BASE_MAKEFILE),
            ("base.c", BASE_C),
            ("base.h", BASE_H),
        ],
    );
    sandbox
        .ok(&format!("kitpin install --dry-run '{url}' --builder make"))
        .says("make 4.")
        .omits("cmake 4.");
    sandbox
        .ok(&format!("kitpin install --yes '{url}'"))
        .says("their builds need make 4.")
        .says("Installed 3 packages")
        .says("+ pkgconf")
        .omits("+ cmake");
}

#[test]
fn makefiles_and_scripts_work_as_people_write_them() {
    let sandbox = workshop();
    let makefile = "help:\nall: a.o b.o\n\tar r liblow.a $^\ninstall:\n\tcp liblow.a $(PREFIX)/lib && ldconfig\n";
    let text = "#include <string>\nextern \"C\" int length(const char *text) { return std::string(text).size(); }";
    let low = sandbox.library(
        "low",
        &[("Makefile", makefile), ("a.S", ""), ("b.cpp", text)],
    );
    let assembly = "all: a.o\n\tar r libonly.a $^\ninstall:\n\tcp libonly.a $(PREFIX)/lib\n";
    let only = sandbox.library("only", &[("Makefile", assembly), ("a.S", ""), ("a.h", "")]);
    let configure = "#!/bin/bash\nwords=(\"$@\")\nto=${words[0]#*=}\nmkdir -p $to/lib/pkgconfig
        for name in A B; do echo \"#define $name 10\" >$to/$name.h; done
        printf 'Name: n\\nDescription: d\\nVersion: 1\\nCflags: %s\\n' \"-include $to/A.h -include $to/B.h\" >$to/lib/pkgconfig/forced.pc
        echo install: >Makefile";
    let forced = sandbox.library("forced", &[("configure", configure), ("a.c", "")]);
    sandbox.packages(&format!(
        "low.url = '{low}'\nonly.url = '{only}'\nforced.url = '{forced}'\n[settings]\nbuild-types = ['Release']"
    ));
    sandbox
        .refused("kitpin install --yes")
        .says("`-D .DEFAULT_GOAL=all`");
    sandbox.ok("kitpin install --yes low -D .DEFAULT_GOAL=all");
    assert!(sandbox.prefix("only").join("lib/libonly.a").exists());
    let uses = "find_package(low REQUIRED)\nfind_package(forced REQUIRED)\ntarget_link_libraries(app low::low forced::forced)";
    assert_eq!(
        sandbox.value_of(
            "length(\"abc\") + A + B",
            "int length(const char *);",
            uses,
            ""
        ),
        "23"
    );
}
