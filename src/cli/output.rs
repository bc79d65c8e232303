//! Data to stdout; progress, messages and errors to stderr.

use std::collections::HashMap;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use console::Style;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use crate::error::{Error, Kind, Result};
use crate::host;
use crate::report::{Progress, Report, locked, size};
use crate::secret::masked;

/// Without a terminal, a long job says this often that it is alive.
const PLAIN_LINE_EVERY: Duration = Duration::from_secs(15);

/// A closed pipe is the reader's way to say that it has enough.
pub fn print(text: impl Display) -> Result<()> {
    match write!(io::stdout().lock(), "{text}").and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new("cannot write to standard output").cause(error))
        }
        _ => Ok(()),
    }
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    let text = serde_json::to_string_pretty(value)
        .map_err(|error| Error::new("cannot write this as JSON").cause(error))?;
    print(format_args!("{text}\n"))
}

/// Rows with their columns aligned.
pub fn table(rows: &[Vec<String>], indent: &str) -> String {
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count())
            .max()
            .unwrap_or(0)
    };
    let line = |row: &Vec<String>| {
        let cells: Vec<String> = row
            .iter()
            .enumerate()
            .map(|(column, cell)| format!("{cell:0$}", width(column)))
            .collect();
        format!("{indent}{}\n", cells.join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}

/// Breaks text between words so that it fits 80 columns. `first` starts it, and the other lines are indented as far.
pub fn wrap(first: &str, text: &str) -> String {
    let indent = " ".repeat(first.chars().count());
    let mut lines = vec![first.to_owned()];
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.chars().count() == indent.len() => *line += word,
            Some(line) if line.chars().count() + word.chars().count() < 79 => {
                *line += &format!(" {word}")
            }
            _ => lines.push(format!("{indent}{word}")),
        }
    }
    lines.join("\n")
}

/// Whether stderr is a terminal that can move its cursor.
pub fn is_smart() -> bool {
    io::stderr().is_terminal() && host::var("TERM").as_deref() != Some("dumb")
}

fn has_colour() -> bool {
    is_smart() && host::var("NO_COLOR").is_none() && console::colors_enabled_stderr()
}

pub fn paint(text: &str, style: Style) -> String {
    style.force_styling(has_colour()).apply_to(text).to_string()
}

pub fn say(text: impl Display) {
    let line = format!("{}\n", masked(&text.to_string()));
    let _ = io::stderr().write_all(line.as_bytes());
}

pub fn show_error(error: &Error) {
    let details = error.details();
    if details.kind == Kind::Interrupted {
        return say("Interrupted; the project is as it was.");
    }
    let mut text = match &details.place {
        Some(place) => {
            let here = std::env::current_dir().unwrap_or_default();
            let path = place
                .path
                .strip_prefix(&here)
                .unwrap_or(&place.path)
                .to_string_lossy();
            let span = place.text.floor_char_boundary(place.span.start)
                ..place
                    .text
                    .ceil_char_boundary(place.span.end.max(place.span.start));
            let snippet = Snippet::source(&place.text)
                .path(&*path)
                .annotation(AnnotationKind::Primary.span(span));
            let renderer = if has_colour() {
                Renderer::styled()
            } else {
                Renderer::plain()
            };
            renderer.render(&[Level::ERROR
                .primary_title(&details.message)
                .element(snippet)])
        }
        None => format!(
            "{}: {}",
            paint("error", Style::new().red().bold()),
            details.message
        ),
    };
    for cause in &details.causes {
        text += &format!("\n  cause: {}", cause.replace('\n', "\n    "));
    }
    for (index, hint) in details.hints.iter().enumerate() {
        text += &format!(
            "{}\n{}: {hint}",
            if index == 0 { "\n" } else { "" },
            paint("hint", Style::new().cyan().bold())
        );
    }
    say(text);
}

pub struct Console {
    quiet: bool,
    verbose: bool,
    bars: OnceLock<MultiProgress>,
    jobs: Mutex<HashMap<String, Job>>,
    /// While this is set, the messages go here and are not shown.
    captured: Mutex<Option<Vec<Message>>>,
}

pub enum Message {
    Warning(String),
    Note(String),
    Status(String),
}

impl Message {
    pub fn encode(&self) -> Vec<u8> {
        let (letter, text) = match self {
            Self::Warning(text) => ('w', text),
            Self::Note(text) => ('n', text),
            Self::Status(text) => ('s', text),
        };
        format!("{letter}{}", masked(text)).into_bytes()
    }

    pub fn decode(encoded: &[u8]) -> Option<Self> {
        let (letter, text) = encoded.split_first()?;
        let text = String::from_utf8_lossy(text).into_owned();
        match letter {
            b'w' => Some(Self::Warning(text)),
            b'n' => Some(Self::Note(text)),
            b's' => Some(Self::Status(text)),
            _ => None,
        }
    }
}

struct Job {
    bar: Option<ProgressBar>,
    last_line: Instant,
}

impl Console {
    pub fn new(quiet: bool, verbose: bool) -> Self {
        Self {
            quiet,
            verbose,
            bars: OnceLock::new(),
            jobs: Mutex::default(),
            captured: Mutex::default(),
        }
    }

    /// A line for the user that `--quiet` drops.
    pub fn status(&self, text: impl Display) {
        self.show(Message::Status(text.to_string()));
    }

    pub fn show(&self, message: Message) {
        if let Some(captured) = &mut *locked(&self.captured) {
            return captured.push(message);
        }
        match message {
            Message::Warning(text) => {
                let label = paint("warning", Style::new().yellow().bold());
                self.line(format_args!("{label}: {text}"));
            }
            _ if self.quiet => {}
            Message::Note(text) => {
                self.line(format_args!(
                    "{}: {text}",
                    paint("note", Style::new().bold())
                ));
            }
            Message::Status(text) => self.line(text),
        }
    }

    /// Returns the messages of `work` and shows none of them. It has those that `--quiet` drops, and none of `--verbose`.
    pub fn capture(&self, work: &mut dyn FnMut()) -> Vec<Message> {
        *locked(&self.captured) = Some(Vec::new());
        work();
        locked(&self.captured).take().unwrap_or_default()
    }

    fn line(&self, text: impl Display) {
        match self.bars.get() {
            Some(bars) => bars.suspend(|| say(text)),
            None => say(text),
        }
    }

    fn start(&self, label: &str, progress: Progress) -> Job {
        let bar = is_smart().then(|| {
            self.bars
                .get_or_init(MultiProgress::new)
                .add(ProgressBar::no_length().with_prefix(label.to_owned()))
        });
        if bar.is_none() && matches!(progress, Progress::Started) {
            say(label);
        }
        Job {
            bar,
            last_line: Instant::now(),
        }
    }
}

impl Report for Console {
    fn warn(&self, message: &str) {
        self.show(Message::Warning(message.to_owned()));
    }

    fn note(&self, message: &str) {
        self.show(Message::Note(message.to_owned()));
    }

    fn detail(&self, message: &str) {
        if self.verbose && locked(&self.captured).is_none() {
            self.line(message);
        }
    }

    fn without_progress(&self, work: &mut dyn FnMut()) {
        self.bars.get_or_init(MultiProgress::new).suspend(work);
    }

    fn progress(&self, label: &str, progress: Progress) {
        if self.quiet {
            return;
        }
        let mut jobs = locked(&self.jobs);
        let Some(view) = View::of(progress) else {
            if let Some(bar) = jobs.remove(label).and_then(|job| job.bar) {
                bar.finish_and_clear();
            }
            return;
        };
        let job = jobs
            .entry(label.to_owned())
            .or_insert_with(|| self.start(label, progress));
        if let Some(bar) = &job.bar {
            view.draw(bar);
        } else if job.last_line.elapsed() >= PLAIN_LINE_EVERY && Some(view.done) != view.total {
            say(format_args!("{label}: {}", view.in_words()));
            job.last_line = Instant::now();
        }
    }
}

/// How a job's progress is shown.
struct View {
    done: u64,
    total: Option<u64>,
    template: &'static str,
    amount: fn(u64) -> String,
}

impl View {
    /// `None` for a job that is over.
    fn of(progress: Progress) -> Option<Self> {
        let steps = |done, total, template| Self {
            done,
            total,
            template,
            amount: |number| number.to_string(),
        };
        match progress {
            Progress::Finished => None,
            Progress::Started => Some(steps(0, None, "{prefix}")),
            Progress::Steps { done, total } => Some(steps(
                done,
                Some(total),
                "{prefix} [{wide_bar}] {pos}/{len}  {eta} left",
            )),
            Progress::Bytes { done, total } => {
                let template = match total {
                    None => "{prefix:16} {bytes}  {bytes_per_sec}",
                    Some(total) if done >= total => "{prefix:16} {total_bytes}, unpacking",
                    Some(_) => {
                        "{prefix:16} [{wide_bar}] {bytes}/{total_bytes}  {bytes_per_sec}  {eta} left"
                    }
                };
                Some(Self {
                    done,
                    total,
                    template,
                    amount: size,
                })
            }
        }
    }

    fn draw(&self, bar: &ProgressBar) {
        let style = ProgressStyle::with_template(self.template)
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        bar.set_style(style.progress_chars("=> "));
        if let Some(total) = self.total {
            bar.set_length(total);
        }
        bar.set_position(self.done);
    }

    fn in_words(&self) -> String {
        let done = (self.amount)(self.done);
        match self.total {
            Some(total) => format!("{done} of {}", (self.amount)(total)),
            None => done,
        }
    }
}
