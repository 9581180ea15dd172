//! Finding the separator of a line at the head of a table, and what kind of line it is.

use super::names;
use super::rows::{Rows, Separator, is_missing, is_numeric, is_text, starts_comment};
use crate::particles::lines::{Lines, Span};
use crate::text::to_text;

/// One way to split a line.
pub struct Split<'a> {
    pub line: Span<'a>,
    pub separator: Separator,
    pub cells: Vec<String>,
    /// Where the row ends in the text.
    pub end: usize,
}

/// The separator that a first line such as `sep=;` names for Excel.
fn declared_separator(line: Span) -> Option<Separator> {
    match line.bytes.strip_prefix(b"\"").unwrap_or(line.bytes) {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', byte, ..] => Some(Separator::Byte(*byte)),
        _ => None,
    }
}

/// The cells of a row, without the empty ones at its end.
pub fn strings(rows: &Rows) -> Vec<String> {
    let mut cells: Vec<String> = rows.cells().map(|cell| to_text(cell).into()).collect();
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    cells
}

pub struct Splitter<'a> {
    text: &'a [u8],
    declared: Option<Separator>,
}

impl<'a> Splitter<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let declared = Lines::new(text).next_filled().and_then(declared_separator);
        Self { text, declared }
    }

    /// The lines that are not blank, after any `sep=`.
    pub fn lines(&self) -> impl Iterator<Item = Span<'a>> {
        let lines = Lines::new(self.text).filled();
        lines.skip(usize::from(self.declared.is_some()))
    }

    /// The row at `line` under each separator that it may have, the likeliest first.
    pub fn splits(&self, line: Span<'a>) -> impl Iterator<Item = Split<'a>> {
        // After a quote, the row may go on in the next line.
        let occurs = move |byte: &u8| line.bytes.contains(byte) || line.bytes.contains(&b'"');
        let bytes = [b';', b'\t', b',', b'|'].into_iter().filter(occurs);
        let usual = bytes.map(Separator::Byte).chain([Separator::Blanks]);
        let separators = self.declared.into_iter().chain(usual);
        separators.map(move |separator| {
            let mut rows = Rows::new(self.text, line.start, separator);
            rows.advance();
            Split {
                line,
                separator,
                cells: strings(&rows),
                end: rows.end(),
            }
        })
    }

    /// The split that finds the most numbers, but blanks count only where no other separator gives
    /// a clean row. A row of bare separators has no cells.
    pub fn as_row(&self, line: Span<'a>) -> Split<'a> {
        let is_several_numbers = |cell: &[u8]| {
            let words = Span::of(cell).words();
            words.clone().count() > 1 && words.clone().all(|word| is_numeric(word.bytes))
        };
        let rank = |split: &Split| {
            let is_clean = split.separator != Separator::Blanks
                && split.numbers() >= 2
                && !split.bytes().any(is_several_numbers);
            (
                split.cells.is_empty(),
                is_clean,
                split.numbers(),
                split.cells.len() > 1,
            )
        };
        let best = self
            .splits(line)
            .reduce(|a, b| if rank(&b) > rank(&a) { b } else { a });
        best.expect("any line can be split at blanks")
    }
}

impl Split<'_> {
    fn bytes(&self) -> impl Iterator<Item = &[u8]> {
        self.cells.iter().map(String::as_bytes)
    }

    fn numbers(&self) -> usize {
        self.bytes().filter(|cell| is_numeric(cell)).count()
    }

    pub fn is_all_numbers(&self) -> bool {
        self.cells.len() >= 3 && self.numbers() == self.cells.len()
    }

    /// The cells as names: without a comment's mark, and between blanks with their units.
    pub fn names(&self) -> Vec<String> {
        let mut names = self.cells.clone();
        if starts_comment(self.line.bytes)
            && let Some(first) = names.first_mut()
        {
            *first = first.trim_start_matches(['#', '%', '/', ' ']).to_owned();
            if first.is_empty() && self.separator != Separator::Byte(b',') {
                names.remove(0);
            }
        }
        names.dedup_by(|unit, name| {
            let joins = self.separator == Separator::Blanks && unit.starts_with(['(', '[']);
            if joins {
                *name = format!("{name} {unit}");
            }
            joins
        });
        names
    }

    /// A point may have labels such as `E` and `N`, but names have no number before them.
    pub fn names_axes(&self) -> bool {
        let keys: Vec<_> = self.names().iter().map(|name| names::key(name)).collect();
        names::plane(&keys).is_some_and(|[x, _]| !self.bytes().take(x).any(is_numeric))
    }

    /// Whether this is a row of data, even a faulty one, and not a title or a row of units.
    pub fn is_point(&self, is_below_names: bool) -> bool {
        let (numbers, cells) = (self.numbers(), Vec::from_iter(self.bytes()));
        let is_gap = |cell: &&[u8]| is_missing(cell) && !matches!(*cell, b"" | b"-" | b"--");
        let are_numbers = |three: &[&[u8]; 3]| three.iter().all(|cell| is_numeric(cell));
        match self.separator {
            _ if is_below_names => numbers > 0 || cells.iter().any(is_gap),
            _ if numbers < 2 => false,
            Separator::Byte(_) => true,
            Separator::Blanks => !is_text(cells[0]) || cells.array_windows().any(are_numbers),
        }
    }

    /// Whether the first of these names is that of a column of labels.
    pub fn names_labels_first(&self) -> bool {
        matches!(names::key(&self.cells[0]).as_str(), "name" | "label" | "id")
    }

    /// Whether this is a whole row under `header` with a label such as `#1`.
    pub fn has_hash_label(&self, header: Option<&Self>) -> bool {
        let label = &self.cells[0];
        header.is_some_and(|header| header.cells.len() == self.cells.len())
            && label.len() > 1
            && !label.contains(' ')
            && self.numbers() >= 2
    }

    /// Whether this is `0,1,2`, as pandas names the columns of an array, above a row of floats.
    pub fn is_numbered_header(&self, splitter: &Splitter) -> bool {
        let has_index = self.cells.first().is_some_and(String::is_empty);
        let names = &self.cells[usize::from(has_index)..];
        let is_above_floats = || {
            let line = Lines::starting_at(splitter.text, self.end).next_filled()?;
            let row = splitter.as_row(line);
            // Between blanks, the index has no name at all.
            let values = row
                .cells
                .get(usize::from(self.separator == Separator::Blanks)..)?;
            Some(values.len() == names.len() && values.iter().all(|cell| cell.contains('.')))
        };
        (names.iter().zip(0..)).all(|(name, number)| *name == number.to_string())
            && (has_index || is_above_floats() == Some(true))
    }
}
