//! How the MSVC runtime shows in objects and programs.

use memchr::memmem;

use super::unit::{Crt, Unit};
use crate::model::Runtime;

/// Letter case, quotes and `.lib` vary between compilers.
pub fn read_directives(bytes: &[u8], unit: &mut Unit) {
    let text = bytes.to_ascii_lowercase();
    let words_after = |start: &'static str| {
        memmem::find_iter(&text, start)
            .filter(|at| !text[..*at].ends_with(b"no"))
            .map(|at| {
                let rest = &text[at + start.len()..];
                let rest = rest.strip_prefix(b"\"").unwrap_or(rest);
                &rest[..rest
                    .iter()
                    .take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_')
                    .count()]
            })
    };
    for word in words_after("defaultlib:").chain(words_after("runtimelibrary=")) {
        let (runtime, debug) = match word {
            b"msvcrt" | b"msvcprt" | b"md_dynamicrelease" => (Runtime::Dynamic, false),
            b"msvcrtd" | b"msvcprtd" | b"mdd_dynamicdebug" => (Runtime::Dynamic, true),
            b"libcmt" | b"libcpmt" | b"mt_staticrelease" => (Runtime::Static, false),
            b"libcmtd" | b"libcpmtd" | b"mtd_staticdebug" => (Runtime::Static, true),
            _ => continue,
        };
        unit.runtimes.insert(Crt {
            runtime,
            debug: Some(debug),
        });
    }
    let level = words_after("_iterator_debug_level=")
        .find_map(|word| word.first().filter(|digit| digit.is_ascii_digit()));
    unit.iterator_debug_level = level
        .map(|digit| digit - b'0')
        .or(unit.iterator_debug_level);
}

/// `None` for a program on MinGW's `msvcrt.dll`, or on no C library at all.
pub fn of_imports(libraries: &[String]) -> Option<Crt> {
    let names: Vec<String> = libraries.iter().map(|name| name.to_lowercase()).collect();
    let imports = |starts: &[&str]| {
        names
            .iter()
            .any(|name| starts.iter().any(|start| name.starts_with(start)))
    };
    if imports(&["vcruntime", "ucrtbase", "api-ms-win-crt-"]) {
        let debug = imports(&[
            "ucrtbased.",
            "vcruntime140d.",
            "vcruntime140_1d.",
            "msvcp140d.",
        ]);
        return Some(Crt {
            runtime: Runtime::Dynamic,
            debug: Some(debug),
        });
    }
    (imports(&["kernel32."]) && !imports(&["msvcrt."])).then_some(Crt {
        runtime: Runtime::Static,
        debug: None,
    })
}
