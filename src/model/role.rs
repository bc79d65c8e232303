//! Defines the jobs in a kit, and the table that says which packages can do them.

use std::sync::LazyLock;

use super::name::Name;

word_enum!(Role, "a role" {
    /// The HIP compiler and runtime.
    Hip = "hip",
    /// The clang that compiles C and C++.
    Compiler = "compiler",
    /// `clang-cl`, and the tools that go with it, where the target is Windows.
    WindowsCompiler = "windows-compiler",
    /// A C library for Linux, in place of the host's.
    Sysroot = "sysroot",
    /// Microsoft's headers and libraries.
    MsvcLibraries = "msvc-libraries",
    Protoc = "protoc",
    Cmake = "cmake",
    Ninja = "ninja",
    Meson = "meson",
    Make = "make",
    PkgConfig = "pkg-config",
    /// Autoconf, Automake and Libtool, which make a `configure` script.
    Autoreconf = "autoreconf",
});

/// Holds one row of `data/roles.tsv`.
struct Row {
    role: Role,
    tool: &'static str,
    usual_package: Name,
}

/// The rows are in the order of the enum.
static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let mut rows = Vec::new();
    for line in include_str!("../../data/roles.tsv").lines() {
        let columns: Vec<&str> = line.split('\t').collect();
        if let [word, tool, package] = columns[..]
            && let Some(role) = Role::of_word(word)
        {
            rows.push(Row {
                role,
                tool,
                usual_package: Name::known(package),
            });
        }
    }
    rows
});

impl Role {
    /// A source build runs these tools, and each comes into a kit when a build uses it.
    pub const BUILD_TOOLS: [Self; 6] = [
        Self::Cmake,
        Self::Ninja,
        Self::Meson,
        Self::Make,
        Self::PkgConfig,
        Self::Autoreconf,
    ];

    pub fn all() -> impl Iterator<Item = Self> {
        ROWS.iter().map(|row| row.role)
    }

    /// Returns the key of a layout's `tools` by which a package claims this role.
    pub fn tool(self) -> &'static str {
        ROWS[self as usize].tool
    }

    /// Returns the package that a kit gets, or is told to add, when it lacks this role.
    pub fn usual_package(self) -> &'static Name {
        &ROWS[self as usize].usual_package
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_has_every_role_in_order() {
        let words: Vec<String> = Role::all().map(|role| role.to_string()).collect();
        assert_eq!(words, Role::WORDS);
    }
}
