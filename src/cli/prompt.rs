//! Questions, as menus where the terminal can draw them and as numbered lists where it cannot. Also Ctrl-C.

use std::io::{self, Write};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use console::Term;
use dialoguer::{Confirm, FuzzySelect, Input, MultiSelect, Select};

use super::output::{is_smart, say};
use crate::error::{Error, Result};
pub use crate::host::process::has_terminal;

static ASKING: AtomicBool = AtomicBool::new(false);
static COMMAND_HAS_INTERRUPT: AtomicBool = AtomicBool::new(false);

/// From here on, Ctrl-C lets the work tidy up before kitpin exits with 130.
pub fn catch_interrupt() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let restore = crate::host::process::terminal_restorer();
        // Without a handler Ctrl-C still ends kitpin, and the next run clears the remains.
        let _ = ctrlc::set_handler(move || {
            if COMMAND_HAS_INTERRUPT.load(Ordering::Relaxed) {
                return;
            }
            crate::report::interrupt();
            if ASKING.load(Ordering::Relaxed) {
                restore();
                show_cursor();
                say("");
            } else {
                std::thread::sleep(Duration::from_secs(3));
            }
            std::process::exit(130);
        });
    });
}

/// On Windows kitpin waits for the command that it starts, which gets Ctrl-C too and decides what that means.
pub fn leave_interrupt_to_command() {
    COMMAND_HAS_INTERRUPT.store(true, Ordering::Relaxed);
}

pub fn show_cursor() {
    if is_smart() {
        let _ = Term::stderr().show_cursor();
    }
}

/// Escape and the end of input count as Ctrl-C.
fn ask<T>(question: impl FnOnce() -> io::Result<Option<T>>) -> Result<T> {
    catch_interrupt();
    if crate::host::var("NO_COLOR").is_some() {
        console::set_colors_enabled_stderr(false);
    }
    ASKING.store(true, Ordering::Relaxed);
    let answer = question();
    ASKING.store(false, Ordering::Relaxed);
    show_cursor();
    answer.ok().flatten().ok_or_else(Error::interrupted)
}

/// Asks until `read` makes sense of a line.
fn ask_line<T>(question: &str, read: impl Fn(&str) -> Option<T>) -> io::Result<Option<T>> {
    loop {
        write!(io::stderr(), "{question} ")?;
        let mut line = String::new();
        if io::stdin().read_line(&mut line)? == 0 || line.contains('\x1b') {
            return Ok(None);
        }
        if let Some(answer) = read(line.trim()) {
            return Ok(Some(answer));
        }
    }
}

fn list(question: &str, items: &[String]) {
    say(format_args!("{question}:"));
    for (index, item) in items.iter().enumerate() {
        say(format_args!("  {:2}) {item}", index + 1));
    }
}

/// An item's number, or a part of its text that no other item has.
fn pick(word: &str, items: &[String]) -> Option<usize> {
    let by_number = word
        .parse::<usize>()
        .ok()
        .filter(|number| (1..=items.len()).contains(number))
        .map(|number| number - 1);
    let mut matching = (0..items.len())
        .filter(|index| items[*index].to_lowercase().contains(&word.to_lowercase()));
    by_number.or_else(|| matching.next().filter(|_| matching.next().is_none()))
}

/// Fails at once where nobody can answer.
pub fn confirm(question: &str, needed_for: &str, default: bool) -> Result<()> {
    if !has_terminal() {
        return Err(Error::new(format!(
            "{needed_for} needs a confirmation, and there is no terminal to ask on"
        ))
        .hint("add `--yes`"));
    }
    let agreed = ask(|| {
        if is_smart() {
            let menu = Confirm::new().with_prompt(question).default(default);
            return Ok(menu.wait_for_newline(true).interact_opt()?);
        }
        let read = |line: &str| match line.to_lowercase().as_str() {
            "" => Some(default),
            "y" | "yes" => Some(true),
            "n" | "no" => Some(false),
            _ => None,
        };
        let choices = if default { "Y/n" } else { "y/N" };
        ask_line(&format!("{question} [{choices}]"), read)
    })?;
    if agreed {
        Ok(())
    } else {
        Err(Error::new("stopped at your request; nothing has changed"))
    }
}

pub fn select(question: &str, items: &[String], default: usize) -> Result<usize> {
    ask(|| {
        if !is_smart() {
            return select_from_list(question, items, default);
        }
        Ok(Select::new()
            .with_prompt(question)
            .items(items)
            .default(default)
            .interact_opt()?)
    })
}

/// For a long list, which typing narrows.
pub fn search(question: &str, items: &[String]) -> Result<usize> {
    ask(|| {
        if !is_smart() {
            return select_from_list(question, items, 0);
        }
        let menu = FuzzySelect::new().with_prompt(question).items(items);
        Ok(menu
            .default(0)
            .max_length(10)
            .report(false)
            .interact_opt()?)
    })
}

fn select_from_list(question: &str, items: &[String], default: usize) -> io::Result<Option<usize>> {
    list(question, items);
    let read = |line: &str| {
        if line.is_empty() {
            Some(default)
        } else {
            pick(line, items)
        }
    };
    ask_line(&format!("Number or name [{}]:", default + 1), read)
}

pub fn select_many(question: &str, items: &[String], defaults: &[bool]) -> Result<Vec<usize>> {
    ask(|| {
        if is_smart() {
            let question = format!("{question} (space selects, enter goes on)");
            return Ok(MultiSelect::new()
                .with_prompt(question)
                .items(items)
                .defaults(defaults)
                .report(false)
                .interact_opt()?);
        }
        list(question, items);
        let usual: Vec<usize> = (0..items.len()).filter(|index| defaults[*index]).collect();
        let shown = crate::error::join_with(usual.iter().map(|index| index + 1), " ");
        ask_line(&format!("Numbers [{shown}]:"), |line| match line {
            "" => Some(usual.clone()),
            _ => line
                .split([' ', ','])
                .filter(|word| !word.is_empty())
                .map(|word| pick(word, items))
                .collect(),
        })
    })
}

/// An empty answer is allowed.
pub fn text(question: &str) -> Result<String> {
    ask(|| {
        if !is_smart() {
            return ask_line(&format!("{question}:"), |line| Some(line.to_owned()));
        }
        let input = Input::new().with_prompt(question).allow_empty(true);
        Ok(Some(input.interact_text()?))
    })
}
