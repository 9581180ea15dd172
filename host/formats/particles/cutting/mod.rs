//! Cutting a text trajectory into frames, each of which its reader then takes for a whole file.
//!
//! Nothing is judged here. Whatever follows the last whole frame stays with that frame, so that the
//! reader reports it.

mod counted;
mod models;

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use memchr::memmem;

use super::lines::Span;
use crate::store::Store;
use crate::{Format, LoadError, Place, Result, extension, extensions};

/// The start of a line.
#[derive(Clone, Copy, Default)]
struct Mark {
    offset: u64,
    lines_before: usize,
}

#[derive(Default)]
struct Cuts {
    /// Where each frame starts, and where the last one ends.
    marks: Vec<Mark>,
    /// Goes before each frame.
    head: Vec<u8>,
    /// Text that goes after each frame that has no record of that name itself.
    shared: Vec<(Option<&'static [u8]>, Vec<u8>)>,
}

pub struct CutFile {
    store: Store,
    cuts: Cuts,
}

impl CutFile {
    /// `None` unless the file has several frames, and is regular enough to be cut.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        let extension = extension(path).to_string_lossy().to_lowercase();
        let cut: fn(&mut Scanner) -> Option<Cuts> = match extension.as_str() {
            "xyz" | "extxyz" => counted::xyz,
            "pdb" | "ent" => models::pdb,
            "cif" | "mmcif" => models::cif,
            "lammpstrj" | "lammpsdump" | "dump" => counted::lammps,
            // Only dumps are known by anything but their extension.
            other if Format::of(path).is_ok() && extensions().all(|known| known != other) => {
                counted::lammps
            }
            _ => return Ok(None),
        };
        // A pipe can be read only once.
        if !path.is_file() {
            return Ok(None);
        }
        let store = Store::open(path)?;
        let stream = store.stream().map_err(|error| store.failure(&error))?;
        let mut scanner = Scanner {
            text: BufReader::with_capacity(1 << 18, stream),
            line: Vec::new(),
            start: Mark::default(),
            end: Mark::default(),
            failure: None,
        };
        let cuts = cut(&mut scanner).filter(|cuts| cuts.marks.len() > 2);
        match scanner.failure {
            Some(error) => Err(store.failure(&error)),
            None => Ok(cuts.map(|cuts| Self { store, cuts })),
        }
    }

    pub fn frames(&self) -> usize {
        self.cuts.marks.len() - 1
    }

    pub fn text(&self, frame: usize) -> Result<Vec<u8>> {
        let Cuts {
            marks,
            head,
            shared,
        } = &self.cuts;
        let mut text = (self.store).read(marks[frame].offset..marks[frame + 1].offset)?;
        text.splice(0..0, head.iter().copied());
        for (record, lines) in shared.iter().filter(|(_, lines)| !lines.is_empty()) {
            if !record.is_some_and(|record| has_record(&text, record)) {
                text.extend((text.last() != Some(&b'\n')).then_some(b'\n'));
                text.extend(lines);
            }
        }
        Ok(text)
    }

    /// Turns an error's line in [`CutFile::text`] into that in the file.
    pub fn locate(&self, frame: usize, error: LoadError) -> LoadError {
        let marks = &self.cuts.marks;
        let in_head = marks[0].lines_before;
        match error.place() {
            Some(Place::Line(line)) if line > in_head => {
                error.at(Place::Line(line - in_head + marks[frame].lines_before))
            }
            _ => error,
        }
    }
}

fn has_record(text: &[u8], name: &[u8]) -> bool {
    memmem::find_iter(text, name).any(|at| at == 0 || text[at - 1] == b'\n')
}

/// Holds one line of a file at a time.
struct Scanner {
    text: BufReader<Box<dyn Read + Send>>,
    /// With its end.
    line: Vec<u8>,
    start: Mark,
    end: Mark,
    failure: Option<io::Error>,
}

impl Scanner {
    /// Moves to the next line; `None` at the end of the file.
    fn advance(&mut self) -> Option<()> {
        self.line.clear();
        self.start = self.end;
        let read = self.text.read_until(b'\n', &mut self.line);
        let length = read.map_err(|error| self.failure = Some(error)).ok()?;
        self.end.offset += length as u64;
        self.end.lines_before += 1;
        if self.start.offset == 0 && self.line.starts_with("\u{feff}".as_bytes()) {
            self.line.drain(..3);
        }
        (length > 0).then_some(())
    }

    /// Moves on by `count` lines that are not blank.
    fn advance_filled(&mut self, count: usize) -> Option<()> {
        for _ in 0..count {
            self.advance()?;
            while self.span().is_blank() {
                self.advance()?;
            }
        }
        Some(())
    }

    fn span(&self) -> Span<'_> {
        Span::new(&self.line, 0, self.line.len())
    }
}
