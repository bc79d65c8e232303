//! Parses a compiler's command line. Nothing else in kitpin knows its syntax.

use std::ffi::OsString;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::response_file::{self, Quoting};
use crate::host::files;
use crate::model::{Driver, Role};

/// The options of GCC and clang whose value may follow as a word of its own. So does that of every `-X` option.
const GNU_OPTIONS_WITH_VALUE: &str = "-A -B -D -F -I -L -MF -MJ -MQ -MT -T -U -arch -cxx-isystem -dependency-file -dumpbase \
    -dumpdir -e -framework -idirafter -iframework -imacros -include -include-pch -iprefix -iquote -isysroot -isystem \
    -isystem-after -ivfsoverlay -iwithprefix -iwithprefixbefore -iwithsysroot -l -mllvm -o -resource-dir -rpath \
    -serialize-diagnostics -specs -stdlib++-isystem -target -u -vfsoverlay -working-directory -x -z --config --language \
    --output --param --serialize-diagnostics --sysroot";
/// The same for clang-cl, which takes `/` as well as `-` in front of most of them.
const CL_OPTIONS_WITH_VALUE: &str = "-D -FI -Fa: -Fd: -Fe: -Fi: -Fo: -Fp: -I -Tc -Tp -U -diasdkdir -external:I -imsvc \
    -ivfsoverlay -mllvm -o -resource-dir -sourceDependencies -target -vctoolsdir -vctoolsversion -vfsoverlay -winsdkdir \
    -winsdkversion -winsysroot -x --config";
/// With one of these options, the driver stops before the link.
const GNU_STOPS: &str =
    "-c -E -M -MM -S -emit-ast -fsyntax-only --analyze --compile --genco --precompile --preprocess";
const CL_STOPS: &str = "-c -E -EP -P -Zs -fsyntax-only --analyze --precompile";
/// After this word, all are inputs.
const END_OF_OPTIONS: &str = "--";

/// The kind of program that a command starts, which decides how its words are read.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tool {
    Clang,
    ClangCl,
    Hipcc,
    /// GCC, or any other compiler that is called `cc` or `c++`.
    Gcc,
    LldLink,
}

/// The arguments of one call of a compiler or linker.
#[derive(Clone, Debug)]
pub struct Invocation {
    pub tool: Tool,
    /// The caller's arguments. Those of a response file stand in its place.
    pub arguments: Vec<Argument>,
    /// kitpin's flags that go ahead of the caller's, who may thus override them.
    pub leading: Vec<String>,
    /// kitpin's flags that follow the caller's, so that the caller's folders are searched first.
    pub trailing: Vec<String>,
    /// kitpin's flags for the linker that clang-cl starts. They go after `/link`, and so not with `--`.
    pub for_linker: Vec<String>,
    /// The words as they were given, if they name response files that the tool can read again, and what they came to.
    unopened: Option<(Vec<OsString>, Vec<Argument>)>,
    pub had_response_files: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    pub words: Vec<OsString>,
    pub meaning: Meaning,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Meaning {
    /// `name` starts with `-` however it was spelled, and includes a value that is joined to it.
    Option {
        name: String,
        value: Option<String>,
    },
    /// An option that keeps the driver from linking.
    Stop(String),
    Input(Language),
    /// `--`, or clang-cl's `/link` with all that follows it. No option can come after this.
    EndOfOptions,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Language {
    Hip,
    /// C, C++ or anything else that is preprocessed.
    Host,
    /// A header that is precompiled, which gives the linker nothing.
    Header,
    Assembly,
    /// An object, a library or anything else that goes to the linker as it is.
    Object,
}

impl Tool {
    /// Recognises a program by a name such as `amdclang++`, `clang-cl.exe` or `x86_64-linux-gnu-gcc-12`.
    pub fn named(word: &str) -> Option<Self> {
        let file = files::name_of(Path::new(word)).to_lowercase();
        let is_version = |c: char| c.is_ascii_digit() || c == '.' || c == '-';
        let name = file.trim_end_matches(".exe").trim_end_matches(is_version);
        match name.rsplit('-').next().unwrap_or(name) {
            _ if word.starts_with('-') => None,
            _ if name == "lld-link" => Some(Self::LldLink),
            _ if name.ends_with(Role::WindowsCompiler.tool()) => Some(Self::ClangCl),
            "clang" | "clang++" | "amdclang" | "amdclang++" => Some(Self::Clang),
            "hipcc" => Some(Self::Hipcc),
            "cc" | "c++" | "gcc" | "g++" => Some(Self::Gcc),
            _ => None,
        }
    }

    /// How the tool reads response files when it is given these words.
    pub fn quoting(self, words: &[OsString]) -> Quoting {
        let has = |option: &str| words.iter().any(|word| word == option);
        let is_for_windows = matches!(self, Self::ClangCl | Self::LldLink);
        if has("--rsp-quoting=windows") || is_for_windows && !has("--rsp-quoting=posix") {
            Quoting::Windows
        } else {
            Quoting::Gnu
        }
    }
}

impl Invocation {
    pub fn parse(tool: Tool, words: Vec<OsString>) -> Self {
        let opened = response_file::open_all(&words, tool.quoting(&words));
        let mut arguments = parse_words(tool, opened.words);
        // hipcc puts options of its own among the inputs and after them.
        arguments.retain(|own| tool != Tool::Hipcc || own.words != [END_OF_OPTIONS]);
        // hipcc does not look into response files, so it would miss the sources and GPU targets there.
        let can_stay = opened.count > 0 && opened.can_be_read_again && tool != Tool::Hipcc;
        Self {
            tool,
            unopened: can_stay.then(|| (words, arguments.clone())),
            arguments,
            leading: Vec::new(),
            trailing: Vec::new(),
            for_linker: Vec::new(),
            had_response_files: opened.count > 0,
        }
    }

    /// The words to start the tool with. The caller's stay exactly as they were, unless `arguments` has been changed.
    pub fn words(&self) -> Vec<OsString> {
        let is_end = |argument: &Argument| argument.meaning == Meaning::EndOfOptions;
        let end = self.arguments.iter().position(is_end);
        let (options, rest) = self.arguments.split_at(end.unwrap_or(self.arguments.len()));
        let mut words = Vec::from_iter(self.leading.iter().map(OsString::from));
        match &self.unopened {
            Some((given, parsed)) if end.is_none() && *parsed == self.arguments => {
                words.extend_from_slice(given);
            }
            _ => words.extend(options.iter().flat_map(|own| own.words.clone())),
        }
        words.extend(self.trailing.iter().map(OsString::from));
        words.extend(rest.iter().flat_map(|own| own.words.clone()));
        if end.is_none() && !self.for_linker.is_empty() {
            words.push("/link".into());
        }
        words.extend(self.for_linker.iter().map(OsString::from));
        words
    }

    /// Puts the folder `new` in place of `old` in the words for the linker, which has the program's search path among them.
    /// Outside the command's namespace, `old` is nothing or another installation.
    pub fn move_for_linker(&mut self, old: &str, new: &str) {
        let is_for_linker =
            |name: &str| name.starts_with("-Wl,") || name == "-Xlinker" || name == "-rpath";
        for argument in self
            .arguments
            .iter_mut()
            .filter(|own| own.name().is_some_and(is_for_linker))
        {
            for word in &mut argument.words {
                if let Some(text) = word.to_str() {
                    *word = text.replace(&format!("{old}/"), &format!("{new}/")).into();
                }
            }
        }
    }

    pub fn has_double_dash(&self) -> bool {
        self.arguments
            .iter()
            .any(|own| own.words == [END_OF_OPTIONS])
    }

    /// The style in which the tool spells its options.
    pub fn driver(&self) -> Driver {
        if self.tool == Tool::ClangCl {
            Driver::Cl
        } else {
            Driver::Gnu
        }
    }

    /// The names of the options.
    pub fn options(&self) -> impl Iterator<Item = &str> {
        self.arguments.iter().filter_map(Argument::name)
    }

    pub fn has(&self, names: &[&str]) -> bool {
        self.options().any(|name| names.contains(&name))
    }

    pub fn has_any_starting_with(&self, starts: &[&str]) -> bool {
        self.options()
            .any(|name| starts.iter().any(|start| name.starts_with(start)))
    }

    /// The values of an option, whether they are joined to it or follow it.
    pub fn values(&self, option: &str) -> Vec<&str> {
        let values = self.arguments.iter().map(|own| own.value_of(option));
        values.flatten().collect()
    }

    /// The inputs that are compiled, each with its position in `arguments`.
    pub fn sources(&self) -> impl Iterator<Item = (usize, Language)> {
        let arguments = self.arguments.iter().enumerate();
        arguments.filter_map(|(index, argument)| match argument.meaning {
            Meaning::Input(language) if language != Language::Object => Some((index, language)),
            _ => None,
        })
    }

    pub fn compiles_hip(&self) -> bool {
        self.sources()
            .any(|(_, language)| language == Language::Hip)
    }

    pub fn makes_objects(&self) -> bool {
        self.has(&["-c", "--compile"])
    }

    pub fn links(&self) -> bool {
        let is_stop = |own: &Argument| matches!(own.meaning, Meaning::Stop(_));
        let is_for_linker = |own: &Argument| match &own.meaning {
            Meaning::Input(language) => *language != Language::Header,
            // A library that is named with `-l` is reason enough for the driver to link.
            Meaning::Option { name, .. } if self.tool != Tool::ClangCl => {
                name.starts_with("-l") || name.starts_with("-Wl,") || name == "-Xlinker"
            }
            _ => false,
        };
        self.tool == Tool::LldLink
            || !self.arguments.iter().any(is_stop) && self.arguments.iter().any(is_for_linker)
    }

    /// Whether a build system only tries the compiler. CMake and Meson do so in folders of their own, and Autoconf with
    /// one name of a file.
    pub fn is_configure_check(&self, working_folder: &Path) -> bool {
        let is_for_checks = |folder: &Path| {
            ["CMakeScratch", "CMakeTmp", "meson-private"]
                .iter()
                .any(|name| folder.ends_with(name))
        };
        let mut sources = self
            .sources()
            .map(|(index, _)| self.arguments[index].path());
        working_folder.ancestors().any(is_for_checks)
            || sources.any(|source| source.file_stem().is_some_and(|stem| stem == "conftest"))
    }

    /// Whether the command is not meant for clang's driver in this style, or builds for another system than this one.
    pub fn is_for_another_system(&self, system: &str) -> bool {
        let targets = [self.values("--target="), self.values("-target")].concat();
        let is_other_style = |mode: &&str| (*mode == "cl") != (self.tool == Tool::ClangCl);
        targets.iter().any(|target| !target.contains(system))
            || self.values("--driver-mode=").iter().any(is_other_style)
            || self.has_any_starting_with(&["-cc1"])
    }
}

impl Argument {
    pub fn stop(option: &str) -> Self {
        Self {
            words: vec![option.into()],
            meaning: Meaning::Stop(option.into()),
        }
    }

    /// The name of the option that this is.
    pub fn name(&self) -> Option<&str> {
        match &self.meaning {
            Meaning::Option { name, .. } | Meaning::Stop(name) => Some(name),
            _ => None,
        }
    }

    pub fn value_of(&self, option: &str) -> Option<&str> {
        match &self.meaning {
            Meaning::Option { name, value: None } => name.strip_prefix(option),
            Meaning::Option { name, value } if name == option => value.as_deref(),
            _ => None,
        }
    }

    /// The file that an input names.
    pub fn path(&self) -> &Path {
        Path::new(self.words.last().map_or("".as_ref(), OsString::as_os_str))
    }
}

fn parse_words(tool: Tool, words: Vec<OsString>) -> Vec<Argument> {
    let is_cl = tool == Tool::ClangCl;
    let mut arguments: Vec<Argument> = Vec::new();
    let (mut stated_language, mut options_have_ended) = (String::new(), false);
    let mut rest = words.into_iter();
    while let Some(word) = rest.next() {
        let text = word.to_string_lossy().into_owned();
        let mut words = vec![word];
        let option = option_name(tool, &text).filter(|_| !options_have_ended);
        let meaning = match option {
            None => Meaning::Input(language_of(tool, &text, &stated_language)),
            Some(_) if text == END_OF_OPTIONS => {
                options_have_ended = true;
                Meaning::EndOfOptions
            }
            Some((name, _)) if is_cl && name.starts_with("-link") => {
                words.extend(rest.by_ref());
                Meaning::EndOfOptions
            }
            Some((name, is_cl_option)) => {
                let (with_value, stops) = if is_cl_option {
                    (CL_OPTIONS_WITH_VALUE, CL_STOPS)
                } else {
                    (GNU_OPTIONS_WITH_VALUE, GNU_STOPS)
                };
                let is_in = |list: &str| list.split(' ').any(|known| known == name);
                let is_passed_on =
                    name.len() > 2 && name.starts_with("-X") && !name.starts_with("-Xclang=");
                let takes_value = tool != Tool::LldLink && (is_in(with_value) || is_passed_on);
                if takes_value {
                    words.extend(rest.next());
                }
                let value = words.get(1).map(|word| {
                    let text = word.to_string_lossy();
                    without_clang_prefix(&text).unwrap_or(&text).to_owned()
                });
                match name.as_str() {
                    // A flag after it would be taken for its value, and the compiler would not report the mistake.
                    _ if takes_value && value.is_none() => Meaning::EndOfOptions,
                    _ if is_in(stops) => Meaning::Stop(name),
                    "-Tc" | "-Tp" if is_cl_option => Meaning::Input(Language::Host),
                    _ => Meaning::Option { name, value },
                }
            }
        };
        let argument = Argument { words, meaning };
        let language = ["-x", "--language=", "--language"].map(|name| argument.value_of(name));
        if let Some(language) = language.into_iter().flatten().next() {
            stated_language = language.into();
        }
        arguments.push(argument);
    }
    arguments
}

/// The name of the option that a word is, and whether it is one of clang-cl's own. An input has no name.
fn option_name(tool: Tool, word: &str) -> Option<(String, bool)> {
    let is_for_windows = matches!(tool, Tool::ClangCl | Tool::LldLink);
    if let Some(option) = without_clang_prefix(word).filter(|_| is_for_windows) {
        return Some((option.into(), false));
    }
    // On Linux, an absolute path starts as an option of clang-cl does.
    let has_slash = is_for_windows && word.starts_with('/') && !Path::new(word).is_file();
    (has_slash || word.starts_with('-') && word != "-")
        .then(|| (format!("-{}", &word[1..]), is_for_windows))
}

/// clang-cl takes the options of clang's usual driver with this prefix.
fn without_clang_prefix(word: &str) -> Option<&str> {
    word.strip_prefix("/clang:")
        .or(word.strip_prefix("-clang:"))
}

/// `stated` is the value of the last `-x`, if there was one.
fn language_of(tool: Tool, file: &str, stated: &str) -> Language {
    let extension = file.rsplit_once('.').map_or("", |(_, extension)| extension);
    match (stated, extension) {
        ("" | "none", "hip" | "hipi") => Language::Hip,
        ("" | "none", "cpp" | "cxx" | "cc" | "C" | "cu" | "cuh") if tool == Tool::Hipcc => {
            Language::Hip
        }
        ("" | "none", "c" | "cpp" | "cxx" | "cc" | "c++" | "C" | "cppm" | "cu" | "S" | "sx") => {
            Language::Host
        }
        ("" | "none", "h" | "hh" | "hpp" | "hxx" | "H") if tool != Tool::ClangCl => {
            Language::Header
        }
        ("" | "none", "s") | ("assembler", _) => Language::Assembly,
        ("" | "none", _) if file == "-" => Language::Host,
        ("" | "none", _) => Language::Object,
        _ if stated.starts_with("hip") => Language::Hip,
        _ if stated.ends_with("-header") => Language::Header,
        _ => Language::Host,
    }
}
