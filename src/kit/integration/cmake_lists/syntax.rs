//! Parses CMake's grammar, as `cmake-language(7)` gives it: a file is a list of commands, each with its arguments.

pub struct Command {
    /// The name is in lower case, since CMake ignores the case.
    pub name: String,
    pub arguments: Vec<Argument>,
    pub line: usize,
}

/// This is an argument as it is written, less its quotes or brackets. Escapes and variables are still in it.
#[derive(Debug, PartialEq)]
pub enum Argument {
    Unquoted(String),
    Quoted(String),
    Bracket(String),
}

/// This is a place at which CMake would stop too.
#[derive(Debug, PartialEq)]
pub struct SyntaxError {
    pub line: usize,
    pub problem: &'static str,
}

/// Yields a file's commands, up to and including its first error.
pub struct Commands<'a> {
    rest: &'a str,
    line: usize,
}

const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

impl Iterator for Commands<'_> {
    type Item = Result<Command, SyntaxError>;

    fn next(&mut self) -> Option<Self::Item> {
        let command = self.command().transpose()?;
        if command.is_err() {
            self.rest = "";
        }
        Some(command)
    }
}

impl<'a> Commands<'a> {
    /// CRLF must have been turned into LF.
    pub fn new(text: &'a str) -> Self {
        Self {
            rest: text,
            line: 1,
        }
    }

    fn command(&mut self) -> Result<Option<Command>, SyntaxError> {
        self.skip_space_and_comments()?;
        if self.rest.is_empty() {
            return Ok(None);
        }
        let line = self.line;
        let name = self.take_while(is_in_name).to_ascii_lowercase();
        self.take_while(|c| SPACE.contains(&c));
        if name.is_empty() || !self.rest.starts_with('(') {
            let problem = "this is not a command's name and `(`";
            return Err(SyntaxError { line, problem });
        }
        self.take(1);
        let (mut arguments, mut depth) = (Vec::new(), 0_usize);
        loop {
            self.skip_space_and_comments()?;
            let argument = match self.rest.chars().next() {
                None => {
                    let problem = "this command has no closing `)`";
                    return Err(SyntaxError { line, problem });
                }
                Some(')') if depth == 0 => break,
                // Inner parentheses are arguments of their own.
                Some(parenthesis @ ('(' | ')')) => {
                    depth = if parenthesis == '(' {
                        depth + 1
                    } else {
                        depth - 1
                    };
                    Argument::Unquoted(self.take(1).into())
                }
                Some('"') => Argument::Quoted(self.quoted()?.into()),
                Some(_) => match self.bracketed()? {
                    Some(text) => Argument::Bracket(text.into()),
                    None => Argument::Unquoted(self.unquoted()?.into()),
                },
            };
            arguments.push(argument);
        }
        self.take(1);
        Ok(Some(Command {
            name,
            arguments,
            line,
        }))
    }

    fn skip_space_and_comments(&mut self) -> Result<(), SyntaxError> {
        loop {
            self.take_while(|c| SPACE.contains(&c));
            if !self.rest.starts_with('#') {
                return Ok(());
            }
            self.take(1);
            if self.bracketed()?.is_none() {
                self.take_while(|c| c != '\n');
            }
        }
    }

    /// Takes the text in `[[...]]`, `[=[...]=]` and so on, if one of those comes next.
    fn bracketed(&mut self) -> Result<Option<&'a str>, SyntaxError> {
        let Some(after) = self.rest.strip_prefix('[') else {
            return Ok(None);
        };
        let signs = after.len() - after.trim_start_matches('=').len();
        let Some(inside) = after[signs..].strip_prefix('[') else {
            return Ok(None);
        };
        let close = format!("]{}]", "=".repeat(signs));
        let (text, _) = inside
            .split_once(&close)
            .ok_or_else(|| self.error("this bracket is never closed"))?;
        self.take(text.len() + 2 * close.len());
        Ok(Some(text.strip_prefix('\n').unwrap_or(text)))
    }

    fn quoted(&mut self) -> Result<&'a str, SyntaxError> {
        let length = quoted_length(self.rest, &[])
            .ok_or_else(|| self.error("this quote is never closed"))?;
        Ok(&self.take(length)[1..length - 1])
    }

    /// For the sake of old projects, such an argument may have quotes and Make's `$(NAME)` inside it.
    fn unquoted(&mut self) -> Result<&'a str, SyntaxError> {
        let mut rest = self.rest;
        while let Some(next) = rest.chars().next() {
            let length = match next {
                '\\' => rest[1..]
                    .chars()
                    .next()
                    .filter(|&c| c != '\n')
                    .map(|c| 1 + c.len_utf8()),
                '"' => quoted_length(rest, &['\n', '\r', '(', ')', '#']),
                '$' => make_variable_length(rest).or(Some(1)),
                ' ' | '\t' | '\r' | '\n' | '(' | ')' | '#' => None,
                other => Some(other.len_utf8()),
            };
            let Some(length) = length else { break };
            rest = &rest[length..];
        }
        match self.rest.len() - rest.len() {
            0 => Err(self.error("a backslash ends this line outside quotes")),
            length => Ok(self.take(length)),
        }
    }

    fn take_while(&mut self, is_wanted: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c| !is_wanted(c)).unwrap_or(self.rest.len()))
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        self.line += taken.matches('\n').count();
        taken
    }

    fn error(&self, problem: &'static str) -> SyntaxError {
        SyntaxError {
            line: self.line,
            problem,
        }
    }
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Returns the length of the string that `text` starts with, quotes included, unless it has a forbidden character.
fn quoted_length(text: &str, forbidden: &[char]) -> Option<usize> {
    let mut characters = text.char_indices().skip(1);
    while let Some((index, c)) = characters.next() {
        match c {
            '"' => return Some(index + 1),
            '\\' => _ = characters.next(),
            _ if forbidden.contains(&c) => break,
            _ => {}
        }
    }
    None
}

fn make_variable_length(text: &str) -> Option<usize> {
    let rest = text
        .strip_prefix("$(")?
        .trim_start_matches(is_in_name)
        .strip_prefix(')')?;
    Some(text.len() - rest.len())
}

#[cfg(test)]
mod tests {
    use super::Argument::{Bracket, Quoted, Unquoted};
    use super::*;

    #[test]
    fn arguments_end_where_cmake_ends_them() {
        let text = "#[=[ a() ]] b() ]=]\nSet (a\\ b\\) \"c \\\" #)\" [=[\n]] ) ]=] (d) -DE=\"f g\"$(H) #[[ ) ]] i#j )\n)";
        let command = Commands::new(text).next().unwrap().unwrap();
        assert_eq!((&*command.name, command.line), ("set", 2));
        let expected = [
            Unquoted("a\\ b\\)".into()),
            Quoted("c \\\" #)".into()),
            Bracket("]] ) ".into()),
            Unquoted("(".into()),
            Unquoted("d".into()),
            Unquoted(")".into()),
            Unquoted("-DE=\"f g\"$(H)".into()),
            Unquoted("i".into()),
        ];
        assert_eq!(command.arguments, expected);
    }

    #[test]
    fn an_error_has_the_line_at_which_its_cause_starts() {
        for broken in ["b(\n", "b(\"\n)", "#[[\n", "b\n", "b(\\\n)"] {
            let last = Commands::new(&format!("a()\n{broken}")).last().unwrap();
            assert_eq!(last.err().map(|error| error.line), Some(2), "{broken}");
        }
    }
}
