//! Tables of command lines for the parser and the proxy's first two stages. `tests/full/routes.rs` has real compilers.

use std::ffi::OsString;
use std::path::Path;

use super::*;

fn parse(tool: Tool, line: &str) -> Invocation {
    let words = shlex::split(line).unwrap().into_iter();
    Invocation::parse(tool, words.map(OsString::from).collect())
}

/// Splits each line of a table at its arrows.
fn rows<const COLUMNS: usize>(table: &str) -> impl Iterator<Item = [&str; COLUMNS]> {
    table.lines().map(|line| {
        Vec::from_iter(line.trim().split(" => "))
            .try_into()
            .unwrap()
    })
}

/// Each list of flags is one word that says which list it is.
fn toolchain() -> Toolchain {
    let list = |name: &str| vec![name.to_owned()];
    let flags = Flags {
        platform: list("PLATFORM"),
        rocm: list("ROCM"),
        hip: list("HIP"),
        device: list("DEVICE"),
        link: list("LINK"),
        programs: list("PROGRAMS"),
        headers: list("HEADERS"),
        headers_for_machine: list("MACHINE"),
        libraries: list("LIBRARIES"),
        rpaths: list("RPATHS"),
        lld_link: list("LLD"),
        ..Flags::default()
    };
    Toolchain {
        schema: SCHEMA,
        proxy: PathBuf::new(),
        target: "linux-x86_64".parse().unwrap(),
        driver: Driver::Gnu,
        clang: Some("/no/such/clang".into()),
        compiles_host_code: true,
        watch: None,
        live_kit: None,
        debug_prefixes: Vec::new(),
        sysroot: None,
        gpus: list("gfx90a"),
        gnu_flags: flags.clone(),
        cl_flags: Some(flags),
        variables: BTreeMap::new(),
        path_folders: Vec::new(),
        entry_points: BTreeMap::new(),
        path_maps: None,
        host_flags: HostFlags::default(),
        cache: None,
    }
}

fn shown(invocation: &Invocation) -> String {
    let words = invocation
        .words()
        .into_iter()
        .map(|word| word.into_string().unwrap());
    Vec::from_iter(words.filter(|word| !word.ends_with("-no-unused-arguments"))).join(" ")
}

#[test]
fn a_command_gets_the_lists_that_it_has_a_use_for() {
    let table = "\
        clang -v => PLATFORM ROCM -v
        clang -c a.c => PLATFORM ROCM -c a.c HEADERS
        clang -c a.s => PLATFORM ROCM -c a.s
        clang a.h -o a.pch => PLATFORM ROCM a.h -o a.pch HEADERS
        clang -c k.hip => PLATFORM HIP ROCM DEVICE --offload-arch=gfx90a -c k.hip HEADERS
        clang -c -xhip --offload-arch=gfx908 - => PLATFORM HIP ROCM DEVICE -c -xhip --offload-arch=gfx908 - HEADERS
        clang -c -o k.hip a.c => PLATFORM ROCM -c -o k.hip a.c HEADERS
        clang -L. -lmain => PLATFORM LINK PROGRAMS ROCM -L. -lmain LIBRARIES RPATHS
        clang -shared a.o => PLATFORM LINK ROCM -shared a.o HEADERS LIBRARIES RPATHS
        clang -static -- -c => PLATFORM LINK PROGRAMS ROCM -static HEADERS LIBRARIES -- -c
        clang a.o -Xlinker -E => PLATFORM LINK PROGRAMS ROCM a.o -Xlinker -E HEADERS LIBRARIES RPATHS
        hipcc -c k.cpp => PLATFORM HIP ROCM -c k.cpp HEADERS
        hipcc -c a.c => PLATFORM ROCM -c a.c HEADERS
        clang-cl -MT m.c => PLATFORM LINK PROGRAMS -MT m.c HEADERS RPATHS /link LLD
        clang-cl /c /clang:-MT /clang:k.hip m.c => PLATFORM /c /clang:-MT /clang:k.hip m.c HEADERS
        clang-cl m.obj /link /c => PLATFORM LINK PROGRAMS m.obj HEADERS RPATHS /link /c LLD
        cc a.c => a.c MACHINE LIBRARIES RPATHS
        cc --version => --version
        cc -E v.CPP => -E v.CPP MACHINE
        cc --static-pie a.c => --static-pie a.c MACHINE LIBRARIES
        cc -c a.c -o => -c a.c MACHINE -o
        hipcc -c -- k.hip => PLATFORM HIP ROCM -c k.hip HEADERS";
    for [line, wanted] in rows(table) {
        let (program, line) = line.split_once(' ').unwrap();
        let mut invocation = parse(Tool::named(program).unwrap(), line);
        toolchain().add_flags(&mut invocation, "gfx90a", Path::new(""));
        assert_eq!(shown(&invocation), wanted);
    }
}

#[test]
fn hardening_flags_reach_only_the_host_and_only_once() {
    // The results are for host code and for device code, and `=` means that the flags stay as they are.
    let table = "\
        -fcf-protection=full => = => -Xarch_host -fcf-protection=full
        -fstack-protector-strong -flto => = => -Xarch_host -fstack-protector-strong -flto
        -D _FORTIFY_SOURCE=2 => = => -Xarch_host -D_FORTIFY_SOURCE=2
        -Wp,-DA,-D_GLIBCXX_ASSERTIONS => = => -Xarch_host -Wp,-D_GLIBCXX_ASSERTIONS -Wp,-DA
        -DNO_FORTIFY_SOURCE -o -fstack-x => = => =
        -Xarch_host -fcf-protection => = => =
        -specs=/a -specs /b -ffat-lto-objects -parallel-jobs=4 -O2 => -O2 => -O2";
    for [line, for_host_code, for_device_code] in rows(table) {
        for (has_device_code, wanted) in [(false, for_host_code), (true, for_device_code)] {
            let mut invocation = parse(Tool::Clang, line);
            toolchain().adapt_hardening_flags(&mut invocation, has_device_code);
            assert_eq!(
                shown(&invocation),
                if wanted == "=" { line } else { wanted }
            );
        }
    }
}

#[test]
fn a_response_file_is_opened_for_the_tool_only_if_it_has_to_be() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("words");
    std::fs::write(&file, "\"-DHELP=use -c to count\"\r\nk.hip -fcf-protection").unwrap();
    let line = format!("@{}", file.display());
    let mut invocation = parse(Tool::Clang, &line);
    assert!(invocation.links() && invocation.compiles_hip());
    assert_eq!(shown(&invocation), line);
    toolchain().adapt_hardening_flags(&mut invocation, true);
    assert_eq!(
        shown(&invocation),
        "-DHELP=use -c to count k.hip -Xarch_host -fcf-protection"
    );
    assert_eq!(
        shown(&parse(Tool::Hipcc, &line)),
        "-DHELP=use -c to count k.hip -fcf-protection"
    );
}

#[test]
fn only_another_target_or_driver_style_goes_to_clang_unchanged() {
    for (line, is_other) in [
        ("--target=wasm32", true),
        ("-target x86_64-linux-gnu", false),
        ("--driver-mode=cl", true),
        ("--driver-mode=g++ --no-default-config", false),
        ("-cc1as", true),
    ] {
        assert_eq!(
            parse(Tool::Clang, line).is_for_another_system("linux"),
            is_other,
            "{line}"
        );
    }
}
