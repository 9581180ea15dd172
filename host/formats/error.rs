//! The one error of all readers.

use std::fmt;
use std::path::{Path, PathBuf};

use gridray_scene::printable;

/// The broad reason that a file was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// It is missing or cannot be read.
    Io,
    /// Its extension names no known format.
    UnknownFormat,
    /// Its contents break the rules of its format.
    Malformed,
    /// It asks for more than the limits or the memory allow.
    Limit,
    /// It holds nothing to draw.
    Empty,
    /// It lacks the frame, assembly, column or atoms that the options name.
    Lacking,
}

/// A place in a file, after any decompression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A line, counted from 1.
    Line(usize),
    /// A byte, counted from 0.
    Byte(usize),
}

/// Why a scene could not be loaded. Its message is one line that is safe to print on a terminal.
#[derive(Debug)]
pub struct LoadError(Box<Details>);

/// Boxed, to keep the `Result` of every token small.
#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    file: PathBuf,
    place: Option<Place>,
    cause: String,
    advice: Option<String>,
}

impl LoadError {
    /// The broad reason.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The file at fault, which may be one that the scene refers to.
    pub fn file(&self) -> &Path {
        &self.0.file
    }

    /// Where in the file the fault is, if it is in one place.
    pub fn place(&self) -> Option<Place> {
        self.0.place
    }

    /// The cause and any advice, for text that is no file of the user's.
    pub fn without_place(&self) -> String {
        let advice = self.0.advice.as_ref().map(|advice| format!(". {advice}"));
        format!("{}{}", self.0.cause, advice.unwrap_or_default())
    }

    #[cold]
    pub(super) fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            file: PathBuf::new(),
            place: None,
            cause: cause.into(),
            advice: None,
        }))
    }

    pub(super) fn malformed(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Malformed, cause)
    }

    pub(super) fn at(mut self, place: Place) -> Self {
        self.0.place = Some(place);
        self
    }

    /// Adds what to do: a sentence without its full stop, or a question.
    pub(super) fn advise(mut self, advice: impl Into<String>) -> Self {
        self.0.advice = Some(advice.into());
        self
    }

    /// What is wrong, without the file or the advice.
    pub(super) fn into_cause(self) -> String {
        self.0.cause
    }

    /// Names the file, unless the error came from another file that is already named.
    pub(super) fn in_file(mut self, path: &Path) -> Self {
        if self.0.file.as_os_str().is_empty() {
            path.clone_into(&mut self.0.file);
        }
        self
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Details {
            file,
            place,
            cause,
            advice,
            ..
        } = &*self.0;
        let place = match place {
            Some(Place::Line(line)) => format!(", line {line}"),
            Some(Place::Byte(byte)) => format!(", byte {byte}"),
            None => String::new(),
        };
        let advice = advice
            .as_ref()
            .map(|advice| format!(". {advice}"))
            .unwrap_or_default();
        formatter.write_str(&printable(&format!(
            "{}{place}: {cause}{advice}",
            file.display()
        )))
    }
}

impl std::error::Error for LoadError {}
