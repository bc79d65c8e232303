//! Response files, which hold the arguments that `@FILE` stands for. They are split into words by LLVM's rules.

use std::ffi::OsString;

use crate::host;

/// A file that names itself is left to the compiler to report.
const DEEPEST_NESTING: usize = 8;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Quoting {
    /// A backslash takes the next character as it is, even between quotes, which may be single or double.
    Gnu,
    /// Only double quotes count, and a backslash is special only ahead of one.
    Windows,
}

/// A command's words, with those of its response files in their place.
pub struct Opened {
    pub words: Vec<OsString>,
    /// How many files were read.
    pub count: usize,
    /// This is false if one of them was a pipe, which is empty now.
    pub can_be_read_again: bool,
    /// In a response file, clang-cl's `/link` ends with its line. So these words wait for the end of the command.
    for_linker: Vec<OsString>,
}

impl Quoting {
    fn split(self, text: &[u8]) -> Vec<OsString> {
        let (mut words, mut word, mut open_quote) = (Vec::new(), Vec::new(), None);
        let mut bytes = text.iter().copied().peekable();
        while let Some(byte) = bytes.next() {
            match byte {
                b'\\' if self == Self::Gnu => word.push(bytes.next().unwrap_or(byte)),
                b'\\' => {
                    let count = 1 + std::iter::from_fn(|| bytes.next_if_eq(&b'\\')).count();
                    let is_before_quote = bytes.peek() == Some(&b'"');
                    word.extend(b"\\".repeat(if is_before_quote { count / 2 } else { count }));
                    if is_before_quote && count % 2 == 1 {
                        word.extend(bytes.next());
                    }
                }
                // Between quotes, Windows reads two of them as one.
                _ if open_quote == Some(byte) => match bytes.next_if_eq(&byte) {
                    Some(_) if self == Self::Windows => word.push(byte),
                    Some(_) => {}
                    None => open_quote = None,
                },
                _ if open_quote.is_some() => word.push(byte),
                b'"' => open_quote = Some(byte),
                b'\'' if self == Self::Gnu => open_quote = Some(byte),
                _ if byte.is_ascii_whitespace() => words.push(std::mem::take(&mut word)),
                _ => word.push(byte),
            }
        }
        words.push(word);
        words.retain(|word| !word.is_empty());
        words.into_iter().map(host::os_string).collect()
    }

    /// The content of a response file that has these words.
    pub fn join(self, words: &[OsString]) -> Vec<u8> {
        let mut text = Vec::new();
        for word in words {
            text.push(b'"');
            let mut backslashes = 0;
            for &byte in word.as_encoded_bytes() {
                match (self, byte) {
                    (Self::Gnu, b'"' | b'\\') => text.push(b'\\'),
                    (Self::Windows, b'"') => text.extend(b"\\".repeat(backslashes + 1)),
                    _ => {}
                }
                backslashes = if byte == b'\\' { backslashes + 1 } else { 0 };
                text.push(byte);
            }
            if self == Self::Windows {
                text.extend(b"\\".repeat(backslashes));
            }
            text.extend(b"\" ");
        }
        text
    }
}

/// A word that names no readable file stays as it is, as it does for the compiler.
pub fn open_all(words: &[OsString], quoting: Quoting) -> Opened {
    let mut opened = Opened {
        words: Vec::new(),
        count: 0,
        can_be_read_again: true,
        for_linker: Vec::new(),
    };
    opened.add(words, quoting, 0);
    if !opened.for_linker.is_empty() && !opened.words.iter().any(is_link_option) {
        opened.words.push("/link".into());
    }
    opened.words.append(&mut opened.for_linker);
    opened
}

impl Opened {
    fn add(&mut self, words: &[OsString], quoting: Quoting, depth: usize) {
        for word in words {
            let name = word.as_encoded_bytes().strip_prefix(b"@");
            let path = name.filter(|_| depth < DEEPEST_NESTING);
            let path = path.map(|name| std::path::PathBuf::from(host::os_string(name.into())));
            let Some((Ok(mut text), path)) = path.map(|path| (std::fs::read(&path), path)) else {
                self.words.push(word.clone());
                continue;
            };
            if encoding_rs::Encoding::for_bom(&text).is_some() {
                text = encoding_rs::UTF_8.decode(&text).0.into_owned().into();
            }
            self.count += 1;
            self.can_be_read_again &= path.is_file();
            for line in text.split(|byte| *byte == b'\n' && quoting == Quoting::Windows) {
                let words = quoting.split(line);
                let mut parts = words.splitn(2, |word| {
                    quoting == Quoting::Windows && is_link_option(word)
                });
                self.add(parts.next().unwrap_or_default(), quoting, depth + 1);
                self.for_linker
                    .extend_from_slice(parts.next().unwrap_or_default());
            }
        }
    }
}

fn is_link_option(word: &OsString) -> bool {
    word == "/link" || word == "-link"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_split_as_llvm_splits_them() {
        for (quoting, text, words) in [
            (
                Quoting::Gnu,
                "\"-DHELP=use -c\"\r\n a\\ b",
                vec!["-DHELP=use -c", "a b"],
            ),
            (Quoting::Gnu, r#"'a\'b' #c "d""e""#, vec!["a'b", "#c", "de"]),
            (
                Quoting::Windows,
                r#"C:\a\b "c d\\" e\"f"#,
                vec![r"C:\a\b", r"c d\", "e\"f"],
            ),
            (
                Quoting::Windows,
                r#""a""b" 'c d'"#,
                vec!["a\"b", "'c", "d'"],
            ),
        ] {
            assert_eq!(quoting.split(text.as_bytes()), words, "{text}");
        }
    }

    #[test]
    fn joined_words_are_read_back_as_they_were() {
        let mut random = fastrand::Rng::with_seed(1);
        let letters = ['a', ' ', '\\', '"', '\'', '#', 'ø'];
        for _ in 0..500 {
            let word = |_| {
                String::from_iter((0..random.usize(1..6)).filter_map(|_| random.choice(letters)))
            };
            let words = Vec::from_iter((0..3).map(word).map(OsString::from));
            for quoting in [Quoting::Gnu, Quoting::Windows] {
                assert_eq!(quoting.split(&quoting.join(&words)), words);
            }
        }
    }
}
