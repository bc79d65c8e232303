//! The headers of abseil, protobuf and gRPC describe their libraries, whatever flags a program is compiled with.

use crate::support::Sandbox;
use crate::{cached_rocm, hip_kit, kit, matrix};

/// The headers whose types a program shares with the libraries. No release has them all.
const HEADERS: [&str; 11] = [
    "google/protobuf/struct.pb.h",
    "google/protobuf/generated_message_tctable_impl.h",
    "absl/container/btree_map.h",
    "absl/container/fixed_array.h",
    "absl/container/flat_hash_map.h",
    "absl/strings/cord.h",
    "absl/synchronization/mutex.h",
    "upb/mem/arena.hpp",
    "upb/wire/reader.h",
    "grpcpp/grpcpp.h",
    "re2/re2.h",
];

/// The lines of preprocessed code that come from the kit's libraries, each with its file's name.
fn library_code(sandbox: &Sandbox, compiler: &str, flags: &str) -> Vec<String> {
    let code = sandbox.ok(&format!(
        "{compiler} -std=c++17 -w -E {flags} all.cpp -Iprotobuf/include -Igrpc/include"
    ));
    let (mut file, mut lines) = ("", Vec::new());
    for line in code.stdout.lines() {
        if line.starts_with("# ") {
            file = line.split('"').nth(1).unwrap();
            continue;
        }
        // A program's race annotations and exemptions from the sanitizers are meant to follow its flags.
        let is_compared = (file.starts_with("protobuf/") || file.starts_with("grpc/"))
            && !file.ends_with("absl/base/dynamic_annotations.h");
        if !is_compared {
            continue;
        }
        let line = line
            .replace("__attribute__((no_sanitize_address))", "")
            .replace("__attribute__((no_sanitize(\"hwaddress\")))", "");
        let words = Vec::from_iter(line.split_whitespace());
        if !words.is_empty() {
            lines.push(format!("{file}: {}", words.join(" ")));
        }
    }
    lines
}

#[test]
fn no_sanitizer_and_no_crc_instruction_changes_the_code_of_any_release() {
    let clang = format!("'{}/bin/clang++'", cached_rocm().display());
    // SSE 4.2 brings SSSE3, with which abseil computes the same results by other instructions.
    let (plain, address) = ("-mssse3", "-msse4.2 -fsanitize=address");
    let thread = "-mssse3 -fsanitize=thread";
    let only_clang = ["-mssse3 -fsanitize=hwaddress", "-mssse3 -fsanitize=memory"];
    let oldest_and_newest = ["protobuf@21.12", "protobuf@35.1 grpc"];
    let between = ["protobuf@29.3", "protobuf@31.1 grpc", "protobuf@33.5 grpc"];
    for release in matrix(oldest_and_newest, between) {
        let sandbox = kit(release);
        sandbox.ok("ln -s \"$(kitpin path protobuf)\" protobuf");
        if release.ends_with("grpc") {
            sandbox.ok("ln -s \"$(kitpin path grpc)\" grpc");
        }
        let mut source = String::new();
        for header in HEADERS {
            let is_in = |package| sandbox.project.join(format!("{package}/include/{header}"));
            if is_in("protobuf").exists() || is_in("grpc").exists() {
                source += &format!("#include <{header}>\n");
            }
        }
        sandbox.write("all.cpp", source);
        for (compiler, more) in [("g++", &[][..]), (&clang, &only_clang)] {
            let expected = library_code(&sandbox, compiler, plain);
            assert!(expected.len() > 10_000, "{release}");
            for flags in [address, thread].iter().chain(more) {
                let found = library_code(&sandbox, compiler, flags);
                let difference = found.iter().zip(&expected).find(|(a, b)| a != b);
                assert_eq!(difference, None, "{release}: {compiler} {flags}");
                assert_eq!(found.len(), expected.len(), "{release}: {compiler} {flags}");
            }
        }
    }
}

/// Builds and runs a program that shares repeated fields and maps with the library.
#[track_caller]
fn runs_clean(sandbox: &Sandbox, flags: &str) {
    sandbox.write(
        "record.proto",
        include_str!("prebuilt_headers/record.proto"),
    );
    // One translation unit takes half the time of two.
    let main = include_str!("prebuilt_headers/main.cpp");
    sandbox.write("main.cpp", format!("{main}#include \"record.pb.cc\"\n"));
    sandbox.lists(
        "project(p CXX)
find_package(Protobuf REQUIRED)
add_executable(app main.cpp)
target_link_libraries(app protobuf::libprotobuf)",
    );
    sandbox.ok("kitpin run -- protoc --cpp_out=. record.proto");
    sandbox.build(&format!("'-DCMAKE_CXX_FLAGS={flags}'"));
    // Older sanitizer runtimes do not start under the address randomisation of newer kernels.
    let outcome = sandbox.ok("setarch -R build/app");
    assert_eq!(outcome.text(), "4950 100 100 100 100 7");
}

#[test]
fn a_repeated_field_runs_clean_under_the_address_sanitizer_of_rocms_clang() {
    let sandbox = hip_kit("protobuf@31.1 --component sanitizers");
    runs_clean(&sandbox, "-fsanitize=address");
    sandbox.write(
        "own.cpp",
        "#include <absl/base/attributes.h>\n#include <sanitizer/asan_interface.h>
        ABSL_ATTRIBUTE_NO_SANITIZE_ADDRESS int peek(int *at) { return *at; }
        int main() { int *at = new int(0); ASAN_POISON_MEMORY_REGION(at, 4);
          int seen = peek(at); ASAN_UNPOISON_MEMORY_REGION(at, 4); delete at; return seen; }\n",
    );
    sandbox.ok("kitpin run -- clang++ -fsanitize=address -I\"$(kitpin path protobuf)/include\" own.cpp && setarch -R ./a.out");
}

#[test]
fn a_map_field_runs_clean_under_the_thread_sanitizer_of_gcc() {
    runs_clean(&kit("protobuf@21.12 cmake@4.4 ninja"), "-fsanitize=thread");
}

#[test]
fn maps_keep_their_entries_when_the_crc_instruction_is_allowed() {
    runs_clean(&kit("protobuf@33.5 cmake@4.4 ninja"), "-msse4.2");
}

#[test]
fn upb_has_one_layout_and_links_with_and_without_ndebug() {
    for release in ["29.3", "31.1", "33.5", "35.1"] {
        let sandbox = kit(&format!("protobuf@{release}"));
        sandbox.write(
            "main.c",
            "#include <stdio.h>\n#include <upb/mem/arena.h>\n#include <upb/wire/reader.h>
            int main(void) {
              upb_Arena *arena = upb_Arena_New();
              upb_Arena_ShrinkLast(arena, upb_Arena_Malloc(arena, 64), 64, 8);
              printf(\"%zu\\n\", sizeof(upb_EpsCopyInputStream));
            }\n",
        );
        let [debug, optimised] = ["-UNDEBUG", "-DNDEBUG"].map(|flag| {
            let line = format!(
                "prefix=$(kitpin path protobuf) && gcc {flag} -O1 -I\"$prefix/include\" main.c \"$prefix/lib/libupb.a\" && ./a.out"
            );
            sandbox.ok(&line).stdout
        });
        assert_eq!(debug, optimised, "{release}");
    }
}
