//! Results to standard output; progress, warnings and errors to standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use super::{Failure, signals};
use crate::batch::{Progress, Times};
use crate::formats::write::file_id;

/// Prints a result. A reader that has seen enough and closed the pipe is no failure.
pub fn say(text: impl Display) -> Result<(), Failure> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::Job(format!(
            "cannot write to standard output: {error}"
        ))),
        _ => Ok(()),
    }
}

pub fn note(text: impl Display) {
    // There is nowhere left to report that standard error is closed.
    let _ = writeln!(io::stderr(), "{text}");
}

pub fn warn_of_each(warnings: &[String]) {
    warnings
        .iter()
        .for_each(|warning| note(format_args!("warning: {warning}")));
}

/// Prints a summary as a result, or as a note if one of a command's `outputs` is standard output.
pub fn summarize<'a>(
    outputs: impl IntoIterator<Item = &'a Path>,
    text: impl Display,
) -> Result<(), Failure> {
    let stdout = file_id(Path::new("/dev/stdout"));
    if stdout.is_some() && outputs.into_iter().any(|output| file_id(output) == stdout) {
        note(text);
        return Ok(());
    }
    say(text)
}

/// The end of a summary line: the times and the rays per second.
pub fn summary(times: &Times, rays: u64) -> String {
    let [load, build, trace, total] =
        [times.load, times.build, times.trace, times.total].map(duration);
    let rate = rays as f64 / times.trace.as_secs_f64().max(1e-9) / 1e6;
    format!("load {load}, build {build}, trace {trace}, total {total}; {rate:.1} million rays/s")
}

pub fn duration(duration: Duration) -> String {
    match duration.as_secs_f64() {
        seconds @ 1.0.. => format!("{seconds:.2} s"),
        seconds @ 0.01.. => format!("{:.0} ms", seconds * 1e3),
        seconds => format!("{:.2} ms", seconds * 1e3),
    }
}

/// Shows a job's progress as a bar on a terminal, and elsewhere as a plain line now and then. From the
/// first progress on, a signal lets the job save its work.
#[derive(Default)]
pub struct Console(Mutex<Option<Bar>>);

struct Bar {
    stage: &'static str,
    bar: ProgressBar,
    last_line: Instant,
}

impl Bar {
    const STEPS: u64 = 10_000;
    const LINE_INTERVAL: Duration = Duration::from_secs(5);

    fn new(stage: &'static str) -> Self {
        let style = ProgressStyle::with_template("{prefix} {wide_bar} {percent:>3}%, {eta} left");
        let bar = ProgressBar::new(Self::STEPS)
            .with_prefix(stage)
            .with_style(style.expect("a valid template"));
        Self {
            stage,
            bar,
            last_line: Instant::now(),
        }
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

impl Console {
    fn print(&self, label: &str, message: &str) {
        let print = || note(format_args!("{label}: {message}"));
        match &*self.0.lock().expect("printing does not panic") {
            Some(shown) => shown.bar.suspend(print),
            None => print(),
        }
    }
}

impl Progress for Console {
    fn advance(&self, stage: &'static str, done: f64) {
        signals::catch();
        let mut shown = self.0.lock().expect("printing does not panic");
        shown.take_if(|shown| shown.stage != stage);
        let Bar { bar, last_line, .. } = shown.get_or_insert_with(|| Bar::new(stage));
        bar.set_position(bar.position().max((done * Bar::STEPS as f64) as u64));
        if last_line.elapsed() >= Bar::LINE_INTERVAL && !io::stderr().is_terminal() {
            *last_line = Instant::now();
            let left = (done > 0.0).then(|| {
                format!(
                    ", about {} left",
                    HumanDuration(
                        bar.elapsed()
                            .mul_f64((1.0 - done).max(0.0) / done.max(1e-6))
                    )
                )
            });
            note(format_args!(
                "{stage}: {:.0}%{}",
                100.0 * done,
                left.unwrap_or_default()
            ));
        }
    }

    fn note(&self, message: &str) {
        self.print("note", message);
    }

    fn warn(&self, message: &str) {
        self.print("warning", message);
    }

    fn is_cancelled(&self) -> bool {
        signals::is_interrupted()
    }
}
