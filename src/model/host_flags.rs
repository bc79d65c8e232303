//! Defines the settings `sanitizers` and `flags`, which hold for all host code of a kit.

use crate::error::{Error, Result};

word_enum!(Sanitizer, "a sanitizer that a kit can have" {
    Address = "address" | "asan",
    Leak = "leak" | "lsan",
    Thread = "thread" | "tsan",
    Undefined = "undefined" | "ubsan",
});

/// Flags that start so are for the linker alone.
const FOR_LINKER: [&str; 8] = [
    "-Wl,",
    "-fuse-ld=",
    "-no-pie",
    "-pie",
    "-rdynamic",
    "-rtlib=",
    "-shared-lib",
    "-static-lib",
];
/// Flags that start so name a file or folder, even if they have no slash.
const WITH_PATHS: [&str; 13] = [
    "--sysroot",
    "-B",
    "-I",
    "-L",
    "-fplugin=",
    "-fprofile-instr-use",
    "-fprofile-use",
    "-fsanitize-ignorelist=",
    "-i",
    "-l",
    "-specs",
    "-Wl,-L",
    "-Wl,-T",
];
/// Flags that start so say what a command makes, or hold for only one language.
const OF_ONE_COMMAND: [&str; 6] = ["-M", "-o", "-std=", "-x", "--offload-arch", "--target"];

impl Sanitizer {
    /// A compiler's package may have the sanitizers' runtimes in a component of this name.
    pub const COMPONENT: &str = "sanitizers";

    /// AddressSanitizer sees nothing of what a library that was built without it reads and writes. ThreadSanitizer misses that
    /// library's locks, and so reports races that are none. The other two lose no more than the checks of that library's own code.
    pub fn needs_instrumented_libraries(self) -> bool {
        matches!(self, Self::Address | Self::Thread)
    }

    pub fn finds_leaks(self) -> bool {
        matches!(self, Self::Address | Self::Leak)
    }

    /// Refuses sanitizers that no program can have together.
    pub fn check_together(all: &[Self]) -> Result<()> {
        match all.iter().find(|own| own.finds_leaks()) {
            Some(other) if all.contains(&Self::Thread) => Err(Error::new(format!(
                "the sanitizers `{other}` and `thread` cannot go together"
            ))
            .cause("each has a runtime of its own that takes over the program's memory")
            .about(Self::Thread)
            .hint("give one of them a named kit: `kitpin kit add tsan --sanitizers thread`")),
            _ => Ok(()),
        }
    }
}

/// Tells whether a flag asks for code for the processor of this machine.
pub fn is_native_flag(flag: &str) -> bool {
    matches!(flag, "-march=native" | "-mcpu=native" | "-mtune=native")
}

pub fn is_linker_flag(flag: &str) -> bool {
    flag == "-s" || starts_with_any(flag, &FOR_LINKER)
}

/// Tells whether programs that are built with a flag need one of the runtimes that come with the sanitizers.
pub fn needs_runtime(flag: &str) -> bool {
    starts_with_any(flag, &["--coverage", "-fprofile-", "-fsanitize="])
}

/// Refuses a word of `flags` that would not mean the same in every command and on every machine.
pub fn check_flag(flag: &str) -> Result<()> {
    let refusal = |cause: &str, hint: &str| {
        let error = Error::new(format!("`flags` cannot have `{flag}`"));
        Err(error.cause(cause).about("flags").hint(hint))
    };
    let sanitizers = flag.strip_prefix("-fsanitize=").unwrap_or_default();
    let unsupported = sanitizers
        .split(',')
        .find(|name| matches!(*name, "hwaddress" | "memory"));
    let takes_next_word = matches!(flag, "-" | "--" | "--param" | "-D" | "-U" | "-mllvm" | "-z")
        || flag.starts_with("-X") && !flag.contains('=');
    let names_path =
        starts_with_any(flag, &WITH_PATHS) || flag.contains(['/', '\\']) && !flag.starts_with("-D");
    if !flag.starts_with('-') || takes_next_word {
        refusal(
            "each flag is one word that starts with `-`, as GCC and clang spell it",
            "join a flag and its value, as in `-DNAME=1`, `-mllvm=OPTION` or `-Wl,-z,now`",
        )
    } else if let Some(name) = unsupported {
        refusal(
            &format!("kitpin does not support the sanitizer `{name}`"),
            "leave the flag out; `sanitizers` can have `address`, `leak`, `thread` and `undefined`",
        )
    } else if sanitizers
        .split(',')
        .any(|name| Sanitizer::of_word(name).is_some())
    {
        refusal(
            "kitpin must know of a sanitizer, because it may have to build packages from source with it",
            "name it under `sanitizers`, as in `sanitizers = [\"address\"]`",
        )
    } else if names_path {
        refusal(
            "it names a file, folder or library, and kitpin would not rebuild anything when that changes",
            "add a library to `[packages]`; give any other such flag to the project in its own build files",
        )
    } else if starts_with_any(flag, &OF_ONE_COMMAND)
        || matches!(flag, "-E" | "-S" | "-c" | "-shared" | "-static")
    {
        refusal(
            "it does not suit every compile and link of C, C++ and HIP",
            "give it to the project in its own build files, and to a library under `options`",
        )
    } else {
        Ok(())
    }
}

fn starts_with_any(flag: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| flag.starts_with(start))
}
