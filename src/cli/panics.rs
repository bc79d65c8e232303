//! A panic on any thread ends the program at once, since other threads may be waiting for that one.
//!
//! This loses nothing. kitpin is made to be killed at any moment, and its next run clears what this one has left.

use super::{output, prompt};
use crate::error::Error;

/// This is the code with which any Rust program ends after a panic.
const PANICKED: i32 = 101;

pub fn end_the_program() {
    std::panic::set_hook(Box::new(|panic| {
        prompt::show_cursor();
        let error = Error::new("kitpin has failed, because of a bug of its own")
            .cause(panic)
            .hint("run the command again, and report this message as a bug");
        output::show_error(&error);
        std::process::exit(PANICKED);
    }));
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    /// The test starts itself again, because the panic ends the process in which it happens.
    #[test]
    fn a_panic_on_any_thread_ends_the_program_with_an_error() {
        if std::env::var_os("PANIC_NOW").is_some() {
            super::end_the_program();
            let _ = std::thread::spawn(|| panic!("the reason")).join();
            return;
        }
        let outcome = Command::new(std::env::current_exe().unwrap())
            .args(["a_panic_on_any_thread", "--nocapture"])
            .env("PANIC_NOW", "1")
            .output()
            .unwrap();
        let text = String::from_utf8_lossy(&outcome.stderr);
        assert_eq!(outcome.status.code(), Some(super::PANICKED), "{text}");
        assert!(
            text.contains("the reason") && text.contains("report this message"),
            "{text}"
        );
    }
}
