//! Defines the ways in which a library is built. `src/build/system/` has a file for each build system.

word_enum!(Builder, "a builder" {
    Cmake = "cmake",
    Meson = "meson",
    Autotools = "autotools",
    Make = "make",
    /// Only the library's headers are installed, whatever else it has.
    Headers = "headers",
});
