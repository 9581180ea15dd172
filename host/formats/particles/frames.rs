//! Finding the frames of a text trajectory in one pass, so that each can be read by itself.

use std::borrow::Cow;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use super::lines::{Lines, Span};
use super::request::Request;
use crate::molecule::Structure;
use crate::random_access::RandomAccessFile;
use crate::{LoadError, Place, Result, text};

/// A simulation that is still running, or was killed, leaves such a frame.
pub const LAST_FRAME_CUT: &str = "the last frame is cut short, and is not counted";

/// Finds the frames of one format. It finds none in text that is too irregular.
pub type Indexer = fn(&mut Scanner) -> FrameIndex;

/// The start of a line.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    pub offset: u64,
    pub lines_before: usize,
}

#[derive(Default)]
pub struct FrameIndex {
    /// Where each frame starts, and where the last one ends.
    pub marks: Vec<Mark>,
    /// Goes before each frame.
    pub head: Vec<u8>,
    /// Text that goes after each frame that has no record of that name itself.
    pub shared: Vec<(Option<&'static [u8]>, Vec<u8>)>,
    pub ending: Ending,
}

/// What follows the last whole frame.
#[derive(Default)]
pub enum Ending {
    #[default]
    Nothing,
    /// A part of a frame, with the error for a file that has no whole one.
    CutShort(LoadError),
    OtherText,
    Fault(LoadError),
}

impl Ending {
    fn warning(&self) -> Option<&'static str> {
        match self {
            Self::CutShort(_) => Some(LAST_FRAME_CUT),
            Self::OtherText => Some("the text after the last frame is ignored"),
            Self::Nothing | Self::Fault(_) => None,
        }
    }
}

impl FrameIndex {
    fn frames(&self) -> usize {
        self.marks.len().saturating_sub(1)
    }
}

/// The lines before the atoms of a frame that declares their number.
pub struct FrameHeader {
    pub start: Mark,
    pub count: usize,
    /// The line that declares it.
    pub line: usize,
}

/// Indexes frames that declare their numbers of atoms. `header` moves to the last line before the
/// next frame's atoms, and `is_cut` judges a last line without a line end by its like in the frame
/// before.
pub fn index_counted(
    scanner: &mut Scanner,
    mut header: impl FnMut(&mut Scanner) -> std::result::Result<FrameHeader, Ending>,
    is_cut: fn(Span, Span) -> bool,
) -> FrameIndex {
    let (mut marks, mut last_before) = (Vec::new(), Vec::new());
    let ending = loop {
        let FrameHeader { start, count, line } = match header(scanner) {
            Ok(header) => header,
            Err(ending) => break ending,
        };
        let mut found = usize::from(count > 0 && scanner.advance_filled());
        let width = scanner.line().words().count();
        found += (1..count).take_while(|_| scanner.advance_filled()).count();
        if found > 0 && scanner.lacks_line_end() && !marks.is_empty() {
            let (last, before) = (scanner.line(), Span::of(&last_before));
            // The columns may change from frame to frame.
            let is_alike = count == 1 || before.words().count() == width;
            found -=
                usize::from(last.words().count() < width || (is_alike && is_cut(last, before)));
        }
        if found < count {
            break Ending::CutShort(cut_short(count, found).at(Place::Line(line)));
        }
        if count > 0 {
            scanner.line().bytes.clone_into(&mut last_before);
        }
        marks.push(if marks.is_empty() {
            Mark::default()
        } else {
            start
        });
    };
    if !marks.is_empty() {
        // What follows stays with the last frame, so that a fault is reported in its turn.
        while scanner.advance() {}
        marks.push(scanner.start);
    }
    FrameIndex {
        marks,
        ending,
        ..FrameIndex::default()
    }
}

/// The error for a frame with fewer lines than it declares.
pub fn cut_short(declared: usize, found: usize) -> LoadError {
    let cause = format!("the frame declares {declared} atoms, but the file ends after {found}");
    LoadError::malformed(cause).advise("Check that it was saved completely")
}

/// Whether `line` has fewer words than `before`, or ends in a shortened form of the same number: its
/// first digits, or one with fewer decimals if the writer keeps their number `fixed`.
pub fn ends_early(line: Span, before: Span, fixed: bool) -> bool {
    let (words, others) = (line.words().count(), before.words().count());
    match (line.words().last(), before.words().last()) {
        (Some(last), Some(other)) if words == others => {
            let is_beginning = other.bytes.starts_with(last.bytes) && other.bytes != last.bytes;
            let is_shorter = last.try_number().is_none() || (fixed && tail(last) < tail(other));
            line.bytes.ends_with(last.bytes)
                && (is_beginning || (is_shorter && other.try_number().is_some()))
        }
        _ => words < others,
    }
}

/// How many characters a number has from its decimal point on.
pub fn tail(number: Span) -> usize {
    number
        .bytes
        .iter()
        .skip_while(|&&byte| byte != b'.')
        .count()
}

/// Reads the requested frame of a format whose frames [`index_counted`] finds.
pub fn read_counted(
    text: &[u8],
    request: Request,
    indexer: Indexer,
    read_frame: fn(Lines, Request) -> Result<Structure>,
) -> Result<Structure> {
    let index = indexer(&mut Scanner::new(Cow::Borrowed(text), None));
    let (frames, warning) = (index.frames(), index.ending.warning());
    let mut structure = match index.ending {
        Ending::Fault(error) => return Err(error),
        Ending::CutShort(error) if frames == 0 => return Err(error),
        _ if request.frame >= frames => Structure::default(),
        _ => {
            let start = index.marks[request.frame].offset as usize;
            read_frame(Lines::starting_at(text, start), request)?
        }
    };
    structure.frames = frames;
    warning.inspect(|warning| structure.warnings.add(warning));
    Ok(structure)
}

/// A text trajectory on disk, of which one frame at a time is in memory.
pub struct IndexedFile {
    file: RandomAccessFile,
    index: FrameIndex,
}

impl IndexedFile {
    /// `None` unless the indexer finds several frames.
    pub fn open(path: &Path, indexer: Indexer) -> Result<Option<Self>> {
        // A pipe can be read only once.
        if !path.is_file() {
            return Ok(None);
        }
        let file = RandomAccessFile::open(path)?;
        let stream = file.stream().map_err(|error| file.failure(&error))?;
        let mut scanner = Scanner::new(Cow::default(), Some(stream));
        let index = indexer(&mut scanner);
        match scanner.failure {
            Some(error) => Err(file.failure(&error)),
            None => Ok((index.frames() > 1).then_some(Self { file, index })),
        }
    }

    pub fn frames(&self) -> usize {
        self.index.frames()
    }

    /// The warning about what follows the last frame.
    pub fn warning(&self) -> Option<&'static str> {
        self.index.ending.warning()
    }

    /// Gives `read` the frame as the text of a whole file. An error gets its line in the real one.
    pub fn read<T>(&self, frame: usize, read: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        let FrameIndex {
            marks,
            head,
            shared,
            ..
        } = &self.index;
        let mut text = (self.file).read(marks[frame].offset..marks[frame + 1].offset)?;
        text.splice(0..0, head.iter().copied());
        for (record, lines) in shared.iter().filter(|(_, lines)| !lines.is_empty()) {
            let starts_line = |at: usize| at == 0 || matches!(text[at - 1], b'\n' | b'\r');
            if !record.is_some_and(|name| memchr::memmem::find_iter(&text, name).any(starts_line)) {
                text.push(b'\n');
                text.extend(lines);
            }
        }
        let in_head = marks[0].lines_before;
        read(&text).map_err(|error| match error.place() {
            Some(Place::Line(line)) if line > in_head => {
                error.at(Place::Line(line - in_head + marks[frame].lines_before))
            }
            _ => error,
        })
    }
}

/// Goes through the lines of a text that is in memory, or that comes from a stream in pieces.
pub struct Scanner<'a> {
    buffer: Cow<'a, [u8]>,
    /// What follows the buffer.
    stream: Option<Box<dyn Read + Send>>,
    /// The current line in the buffer, without its end.
    line: Range<usize>,
    /// Where the next line starts in the buffer, and in the text.
    next: (usize, Mark),
    /// Where the current line starts; after the last, where the text ends.
    pub start: Mark,
    failure: Option<io::Error>,
}

impl<'a> Scanner<'a> {
    pub fn new(buffer: Cow<'a, [u8]>, stream: Option<Box<dyn Read + Send>>) -> Self {
        Self {
            buffer,
            stream,
            line: 0..0,
            next: Default::default(),
            start: Mark::default(),
            failure: None,
        }
    }

    /// Moves to the next line, and says whether there is one.
    #[inline]
    pub fn advance(&mut self) -> bool {
        let (at, length, with_end) = loop {
            let rest = &self.buffer[self.next.0..];
            let length = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
            // The byte after a CR must be in the buffer too.
            if length + 1 < rest.len() || self.stream.is_none() {
                let end = 1 + usize::from(rest[length..].starts_with(b"\r\n"));
                break (self.next.0, length, rest.len().min(length + end));
            }
            self.refill();
        };
        (self.line, self.start) = (at..at + length, self.next.1);
        self.next.0 += with_end;
        self.next.1.offset += with_end as u64;
        self.next.1.lines_before += 1;
        with_end > 0
    }

    /// Moves to the next line that is not blank, and says whether there is one.
    #[inline]
    pub fn advance_filled(&mut self) -> bool {
        while self.advance() {
            if !self.line().is_blank() {
                return true;
            }
        }
        false
    }

    /// The current line. An error about it needs [`Scanner::locate`].
    #[inline]
    pub fn line(&self) -> Span<'_> {
        Span::of(&self.buffer[self.line.clone()])
    }

    /// The number of the current line.
    pub fn line_number(&self) -> usize {
        self.start.lines_before + 1
    }

    pub fn locate(&self, error: LoadError) -> LoadError {
        error.at(Place::Line(self.line_number()))
    }

    /// Whether the text ends within the current line.
    pub fn lacks_line_end(&self) -> bool {
        self.line.end == self.next.0
    }

    /// Adds the current line to `text`.
    pub fn copy_line(&self, text: &mut Vec<u8>) {
        text.extend(self.line().bytes);
        text.push(b'\n');
    }

    #[cold]
    fn refill(&mut self) {
        let (buffer, is_first) = (self.buffer.to_mut(), self.next.1.offset == 0);
        buffer.drain(..std::mem::take(&mut self.next.0));
        // Doubling keeps the search for the end of a very long line linear.
        let wanted = buffer.len().max(1 << 18) as u64;
        let read = (self.stream.as_mut()).map(|stream| stream.take(wanted).read_to_end(buffer));
        if !matches!(read, Some(Ok(1..))) {
            (self.stream, self.failure) = (None, read.and_then(io::Result::err));
        }
        if is_first && let Cow::Borrowed(text) = text::decode(buffer) {
            self.next.0 = buffer.len() - text.len();
            self.next.1.offset = self.next.0 as u64;
        }
    }
}
