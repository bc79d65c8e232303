//! Builds that go from one store to another, through real nginx, a folder or a bundle.

use std::fs;
use std::path::PathBuf;
use std::sync::OnceLock;

use crate::libraries::{MINIMUM, value_of_top, write_pair};
use crate::nginx::Nginx;
use crate::sealed_builds::workshop;
use crate::support::server::{Response, Server};
use crate::support::{Sandbox, listing};
use crate::{cached, real};

impl Sandbox {
    /// An empty store, which reads CMake and Ninja from another.
    pub fn next_store(&mut self, name: &str) {
        static TOOLS: OnceLock<PathBuf> = OnceLock::new();
        let tools = TOOLS.get_or_init(|| {
            let mut sandbox = real();
            sandbox.home.push("only tools");
            sandbox.ok("kitpin install cmake@4.4 ninja --yes");
            sandbox.home
        });
        self.home = self.root.join(name);
        self.write(
            self.home.join("config.toml"),
            format!("shared-stores = '{}'", tools.display()),
        );
    }

    /// Whether this store has started CMake for any build.
    pub fn has_built(&self) -> bool {
        !self.stored("logs").is_empty()
    }
}

fn pair() -> Sandbox {
    let mut sandbox = workshop();
    let [base, top] = write_pair(&sandbox);
    sandbox.packages(&format!(
        "base = {{ url = '{base}' }}\ntop = {{ url = '{top}', needs = 'base' }}"
    ));
    sandbox.next_store("first");
    sandbox
}

#[test]
fn a_second_store_takes_what_the_first_has_pushed_to_nginx() {
    let mut sandbox = pair();
    let nginx = Nginx::start(&sandbox);
    sandbox
        .refused("kitpin install --yes --push")
        .says("none is set");
    sandbox.set("KITPIN_BUILD_CACHE", &nginx.url);
    sandbox.ok("kitpin install --yes").omits("warning");
    assert_eq!([nginx.count("GET 404"), nginx.count("PUT")], [2, 0]);
    sandbox
        .fails("kitpin install --push")
        .says("the kit is installed, but some of its builds could not be uploaded")
        .says("HTTP 401")
        .says("netrc");
    sandbox
        .fails(&format!(
            "kitpin install --push --build-cache http://127.0.0.1:{}/small",
            nginx.port
        ))
        .says("client_max_body_size");
    sandbox.write(
        "../user/.netrc",
        "machine 127.0.0.1 login ci password secret\n",
    );
    sandbox
        .ok("kitpin install --push")
        .says("Pushed 2 builds: base, top");
    sandbox
        .ok("kitpin install --push")
        .says("Pushed 0 builds; the cache had base, top");
    assert_eq!(nginx.count("PUT 201"), 2);
    let built = listing(&sandbox.prefix("top"));

    sandbox.ok("rm -r ../first ../user/.netrc ../mirror/base-1.tar.gz ../mirror/top-1.tar.gz");
    sandbox.next_store("a second store with a longer path");
    sandbox
        .ok("kitpin install --locked --yes && kitpin verify")
        .says("top 1 (from the build cache)");
    assert!(!sandbox.has_built());
    assert_eq!(listing(&sandbox.prefix("top")), built);
    assert_eq!(value_of_top(&sandbox, "-DCMAKE_BUILD_TYPE=Debug"), "99");
    sandbox
        .ok("kitpin install --push --build-cache ../on")
        .says("Pushed 2 builds");
    assert_eq!(fs::read_dir(&nginx.folder).unwrap().count(), 2);
}

#[test]
fn a_path_that_is_written_or_compiled_in_is_that_of_the_store_that_takes_it() {
    let mut sandbox = workshop();
    let lists = format!(
        "{MINIMUM}\nproject(greeter C)\nadd_library(words SHARED words.c)\nadd_executable(greeter main.c)
        target_link_libraries(greeter words)
        target_compile_definitions(words PRIVATE \"DATA=\\\"${{CMAKE_INSTALL_PREFIX}}/share/words.txt\\\"\")
        file(WRITE ${{CMAKE_BINARY_DIR}}/words.txt \"${{CMAKE_INSTALL_PREFIX}}\")
        install(FILES ${{CMAKE_BINARY_DIR}}/words.txt TYPE DATA)\ninstall(DIRECTORY DESTINATION empty)
        install(TARGETS greeter words)"
    );
    let words = "#include <stdio.h>\nvoid say(void) { char line[999]; puts(fgets(line, 999, fopen(DATA, \"r\"))); }";
    let main = "void say(void);\nint main(void) { say(); }";
    let url = sandbox.library(
        "greeter",
        &[
            ("CMakeLists.txt", &lists),
            ("words.c", words),
            ("main.c", main),
        ],
    );
    sandbox.packages(&format!("greeter = {{ url = '{url}' }}"));
    sandbox.next_store("first");
    sandbox
        .ok("kitpin install --yes && kitpin bundle ../bundle --built && rm -r ../first")
        .says("and 1 build")
        .says("--mirror ../bundle --build-cache ../bundle");
    let install =
        "kitpin install --yes --locked --offline --mirror ../bundle --build-cache ../bundle";
    for (store, fits) in [
        ("s".into(), true),
        ("l".repeat(100), true),
        ("l".repeat(200), false),
    ] {
        sandbox.next_store(&store);
        let outcome = sandbox.ok(&format!("{install} && kitpin verify"));
        assert_eq!(
            outcome.text().contains("does not fit this store"),
            !fits,
            "{outcome}"
        );
        assert_eq!(sandbox.has_built(), !fits);
        let prefix = sandbox.prefix("greeter");
        assert_eq!(
            sandbox.ok("kitpin run -- greeter").stdout.trim(),
            prefix.to_str().unwrap()
        );
        assert!(prefix.join("empty").is_dir());
        fs::remove_dir_all(&sandbox.home).unwrap();
    }
}

#[test]
fn a_damaged_entry_or_a_cache_that_is_down_costs_one_warning_and_a_build() {
    let mut sandbox = pair();
    sandbox.set("KITPIN_BUILD_CACHE", "../cache");
    sandbox
        .ok("kitpin install --yes --push && cp -r ../cache ../sound")
        .omits("warning");
    let repacked = "mkdir -p ../x && tar -xf ../cache/top-* -C ../x && cd ../x && CHANGE && tar --zstd -cf ../cache/top-* index.json prefix";
    for (index, (damage, cause)) in [
        ("truncate -s -9 ../cache/top-*".into(), "is damaged"),
        ("echo '<html>' | tee ../cache/top-*".into(), "is damaged"),
        (
            "cp ../cache/base-* ../cache/top-*".into(),
            "another build than its name says",
        ),
        (
            repacked.replace("CHANGE", "echo >>prefix/lib/libtop.a"),
            "not those of its index",
        ),
        (
            repacked.replace("CHANGE", "sed -i 's/\"schema\":1/\"schema\":2/' index.json"),
            "schema 2",
        ),
        (
            repacked.replace(
                "CHANGE",
                "(printf [; yes 0, | head -c 42000000; printf 0]) >index.json",
            ),
            "its index is larger than the limit of 32",
        ),
    ]
    .into_iter()
    .enumerate()
    {
        sandbox.ok(&damage);
        sandbox.next_store(&format!("store {index}"));
        let outcome = sandbox.ok("kitpin install --yes && kitpin install --push");
        outcome
            .says(cause)
            .says("base 1 (from the build cache)")
            .says("Pushed 1 build: top");
        assert_eq!(outcome.stderr.matches("warning").count(), 1, "{outcome}");
    }
    sandbox.next_store("mended");
    sandbox.ok("kitpin install --yes").omits("warning");

    let troubled = Server::new(|_| Response::status(503));
    for cache in [
        &troubled.url,
        "http://user:secret@127.0.0.1:9/",
        "../unmounted",
    ] {
        sandbox.ok("rm -r \"$KITPIN_HOME/prefixes\"");
        let outcome = sandbox.ok(&format!("kitpin install --yes --build-cache {cache}"));
        outcome
            .says("the build cache cannot be read")
            .omits("secret");
        assert_eq!(outcome.stderr.matches("warning").count(), 1, "{outcome}");
    }
    assert_eq!(troubled.requests().len(), 1);
    assert_eq!(value_of_top(&sandbox, ""), "101");
}

#[test]
fn another_compiler_or_c_library_under_the_same_name_gets_no_entry() {
    let mut sandbox = pair();
    sandbox.set("KITPIN_BUILD_CACHE", "../cache");
    sandbox.set("CC", sandbox.root.join("bin/wrapper"));
    sandbox.script("../bin/wrapper", "exec cc \"$@\"");
    sandbox
        .ok("kitpin install --yes --push")
        .says("Pushed 2 builds");

    sandbox.next_store("other libc");
    let libc = "/usr/lib/x86_64-linux-gnu/libc.so.6";
    sandbox.ok(&format!(
        "cp {libc} ../libc && echo >>../libc && unshare -rm sh -c 'mount --bind ../libc {libc} && kitpin install --yes'"
    ));
    assert!(sandbox.has_built());
    sandbox.next_store("the same");
    sandbox.ok("kitpin install --yes");
    assert!(!sandbox.has_built());
    sandbox.next_store("other compiler");
    sandbox.script("../bin/wrapper", "exec cc -fshort-enums \"$@\"");
    sandbox.ok("kitpin install --yes");
    assert!(sandbox.has_built());
}

#[test]
fn a_build_with_an_input_that_no_key_holds_stays_out() {
    let mut sandbox = pair();
    sandbox.set("KITPIN_BUILD_CACHE", "../cache");
    sandbox
        .ok("kitpin install base -D CMAKE_C_FLAGS=-march=native --yes --push")
        .says("base 1 was compiled with `-march=native`")
        .says("top 1 stays out of the build cache")
        .says("Pushed 0 builds");
    sandbox
        .ok("sed -i 's/, options.* }/ }/' kitpin.toml && CC='gcc -march=native' kitpin install --yes --push")
        .says("base 1 stays out of the build cache: this machine's compiler is called with `-march=native`")
        .says("Pushed 0 builds");

    sandbox.home = real().home;
    sandbox.ok("sed -i '/^top/d' kitpin.toml");
    let windows = format!(
        "clang-cl@21 {} --winsysroot '{}'",
        crate::windows::TARGET,
        cached("winsysroot").display()
    );
    sandbox
        .ok(&format!("kitpin install {windows} --yes --push"))
        .says("base 1 stays out of the build cache: Microsoft's libraries come from this machine");
    assert_eq!(sandbox.ok("ls ../cache").stdout, "");

    sandbox.write("kitpin.toml", "[settings]\nbuild-cache = '../cache'\n");
    sandbox
        .refused("kitpin install")
        .says("a project cannot choose the cache");
}
