//! A command as a build system gives it, with other launchers ahead of the compiler or linker.

use std::path::Path;

use crate::host::files;
use crate::model::Role;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Tool {
    Clang,
    ClangCl,
    Hipcc,
    /// Or any compiler by the name `cc`.
    Gcc,
    LldLink,
}

#[derive(Clone, Debug)]
pub struct CommandLine {
    /// Such as ccache, or CMake's wrapper of a Windows link.
    pub launchers: Vec<String>,
    pub program: String,
    pub tool: Tool,
    pub arguments: Vec<String>,
}

pub struct Source {
    /// Among the arguments.
    pub index: usize,
    pub is_hip: bool,
}

impl Tool {
    /// By a name such as `amdclang++`, `clang-cl.exe` or `x86_64-linux-gnu-gcc-12`.
    fn named(word: &str) -> Option<Self> {
        let file = files::name_of(Path::new(word)).to_lowercase();
        let is_version = |c: char| c.is_ascii_digit() || c == '.' || c == '-';
        let name = file.trim_end_matches(".exe").trim_end_matches(is_version);
        let last = name.rsplit('-').next().unwrap_or(name);
        match last {
            _ if word.starts_with('-') => None,
            _ if name == "lld-link" => Some(Self::LldLink),
            _ if name.ends_with(Role::WindowsCompiler.tool()) => Some(Self::ClangCl),
            "clang" | "clang++" | "amdclang" | "amdclang++" => Some(Self::Clang),
            "hipcc" => Some(Self::Hipcc),
            "cc" | "c++" | "gcc" | "g++" => Some(Self::Gcc),
            _ => None,
        }
    }
}

impl CommandLine {
    /// `None` if no known tool is in it, or if it only looks for a source's modules.
    pub fn parse(words: &[String]) -> Option<Self> {
        let mut known = words.iter().map(|word| Tool::named(word)).enumerate();
        let (at, tool) = known.find_map(|(at, tool)| Some((at, tool?)))?;
        let line = Self {
            launchers: words[..at].to_vec(),
            program: words[at].clone(),
            tool,
            arguments: words[at + 1..].to_vec(),
        };
        (!line.has_launcher("clang-scan-deps")).then(|| line.with_hidden_sources())
    }

    /// The words of response files take their place, if that is where the sources are.
    fn with_hidden_sources(self) -> Self {
        const LARGEST: usize = 100 << 10;
        let quotes_as_sh = cfg!(unix) && !matches!(self.tool, Tool::ClangCl | Tool::LldLink);
        if !quotes_as_sh || !self.sources().is_empty() {
            return self;
        }
        let mut whole = self.clone();
        whole.arguments.clear();
        for word in &self.arguments {
            let text = word
                .strip_prefix('@')
                .and_then(|file| std::fs::read_to_string(file).ok());
            let words = text
                .filter(|text| text.len() < LARGEST)
                .and_then(|text| shlex::split(&text));
            whole.arguments.extend(words.unwrap_or(vec![word.clone()]));
        }
        if whole.sources().is_empty() {
            self
        } else {
            whole
        }
    }

    pub fn words(&self) -> impl Iterator<Item = &String> {
        let program = std::iter::once(&self.program);
        self.launchers.iter().chain(program).chain(&self.arguments)
    }

    pub fn has_launcher(&self, name: &str) -> bool {
        let mut names = self.launchers.iter().map(Path::new).map(files::name_of);
        names.any(|found| found.starts_with(name))
    }

    pub fn has(&self, options: &[&str]) -> bool {
        self.arguments
            .iter()
            .any(|word| options.contains(&word.as_str()))
    }

    pub fn makes_objects(&self) -> bool {
        self.has(&["-c", "/c"])
    }

    pub fn links(&self) -> bool {
        let stops = "-E /E /EP /P -S -M -MM -fsyntax-only /Zs --precompile --analyze --genco";
        !self.makes_objects() && !self.has(&Vec::from_iter(stops.split(' ')))
    }

    /// Ahead of the user's own, which may thus override them.
    pub fn add_flags(&mut self, flags: impl IntoIterator<Item = String>) {
        let start = if self.tool == Tool::ClangCl {
            "/clang:"
        } else {
            ""
        };
        let flags = flags.into_iter().map(|flag| format!("{start}{flag}"));
        self.arguments.splice(..0, flags);
    }

    /// The values of an option, whether they are joined to it or follow it.
    pub fn values(&self, option: &str) -> Vec<&str> {
        let mut words = self.arguments.iter().map(|word| without_escape(word));
        let mut values = Vec::new();
        while let Some(word) = words.next() {
            match word.strip_prefix(option) {
                Some("") => values.extend(words.next()),
                joined => values.extend(joined),
            }
        }
        values
    }

    pub fn sources(&self) -> Vec<Source> {
        let mut sources = Vec::new();
        let mut language = "none";
        let mut words = self.arguments.iter().enumerate();
        while let Some((index, word)) = words.next() {
            if word == "-x" {
                language = words.next().map_or(language, |(_, word)| word);
            } else if let Some(joined) = without_escape(word).strip_prefix("-x") {
                language = joined;
            } else if takes_value(word) {
                words.next();
            } else if !word.starts_with(['-', '@']) && Path::new(word).is_file() {
                let is_hip = self.is_hip_source(word, language);
                sources.extend(is_hip.map(|is_hip| Source { index, is_hip }));
            }
        }
        sources
    }

    /// `None` if the file is no source.
    fn is_hip_source(&self, file: &str, language: &str) -> Option<bool> {
        match (language, file.rsplit('.').next()?) {
            (_, "o" | "obj" | "a" | "lib" | "so") => None,
            ("none", "hip") => Some(true),
            ("none", "cpp" | "cxx" | "cc" | "C" | "cu") => Some(self.tool == Tool::Hipcc),
            ("none", "c" | "cppm" | "s" | "S") => Some(false),
            ("none", _) => None,
            (language, _) => Some(language == "hip"),
        }
    }
}

/// clang-cl takes clang's own options so.
fn without_escape(word: &str) -> &str {
    let option = word.strip_prefix("/clang:");
    option.or(word.strip_prefix("-clang:")).unwrap_or(word)
}

pub fn takes_value(option: &str) -> bool {
    let options = "-o -D -I -L -U -MF -MJ -MQ -MT -mllvm -include -include-pch -imacros -idirafter -iquote -isystem \
        -ivfsoverlay -vfsoverlay";
    option.starts_with("-X") || options.split(' ').any(|known| known == option)
}
