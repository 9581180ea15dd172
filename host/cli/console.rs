//! Results to standard output; progress, warnings and errors to standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::Failure;
use crate::cli::stats::Times;
use crate::scene::printable;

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

pub fn path(path: &Path) -> String {
    printable(&path.to_string_lossy()).to_string()
}

/// Such as `1 frame` or `2 frames`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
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

/// A bar on a terminal, and elsewhere a plain line now and then.
pub struct Progress {
    label: &'static str,
    bar: ProgressBar,
    last_line: Instant,
}

impl Progress {
    const LINE_INTERVAL: Duration = Duration::from_secs(5);

    pub fn new(label: &'static str, total: u64) -> Self {
        let style = ProgressStyle::with_template("{prefix} {wide_bar} {percent:>3}%, {eta} left");
        let bar = ProgressBar::new(total)
            .with_prefix(label)
            .with_style(style.expect("a valid template"));
        Self {
            label,
            bar,
            last_line: Instant::now(),
        }
    }

    pub fn advance(&mut self, amount: u64) {
        self.bar.inc(amount);
        if !io::stderr().is_terminal() && self.last_line.elapsed() >= Self::LINE_INTERVAL {
            self.last_line = Instant::now();
            let share = self.bar.position() as f64 / self.bar.length().unwrap_or(1) as f64;
            note(format_args!("{}: {:.0}%", self.label, 100.0 * share));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
