//! Splitting the rows of a table into cells, and what a cell can hold.

use std::ops::Range;

use crate::particles::lines::{Lines, Span};

/// What stands between the cells of a row.
#[derive(Clone, Copy, PartialEq)]
pub enum Separator {
    /// One of these, as in CSV, so that a cell may be empty.
    Byte(u8),
    /// Any run of blanks.
    Blanks,
}

/// A cursor over rows.
pub struct Rows<'a> {
    text: &'a [u8],
    lines: Lines<'a>,
    /// For [`Separator::Byte`]: the reader, its delimiter, and where it started in the text.
    csv: Option<(csv::Reader<&'a [u8]>, u8, usize)>,
    record: csv::ByteRecord,
    /// The row's line, if it is split at blanks into `cells` and not held by the record.
    words: Option<&'a [u8]>,
    cells: Vec<Range<usize>>,
    /// Where the row starts in the text, or a line end before it.
    start: usize,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a [u8], start: usize, separator: Separator) -> Self {
        let csv = match separator {
            Separator::Blanks => None,
            Separator::Byte(byte) => {
                let mut builder = csv::ReaderBuilder::new();
                builder.delimiter(byte).has_headers(false).flexible(true);
                Some((builder.from_reader(&text[start..]), byte, start))
            }
        };
        Self {
            text,
            lines: Lines::starting_at(text, start),
            csv,
            record: csv::ByteRecord::new(),
            words: None,
            cells: Vec::new(),
            start,
        }
    }

    /// Moves to the next row, and says whether there is one.
    #[inline]
    pub fn advance(&mut self) -> bool {
        let Some((reader, _, base)) = &mut self.csv else {
            return self
                .lines
                .next()
                .map(|line| self.split_at_blanks(line))
                .is_some();
        };
        let start = *base + reader.position().byte() as usize;
        // Rows of any length and bytes in memory leave the reader nothing to fail on.
        if !reader.read_byte_record(&mut self.record).unwrap_or(false) {
            return false;
        }
        (self.start, self.words) = (start, None);
        true
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.words.map_or(self.record.len(), |_| self.cells.len())
    }

    /// A cell without its quotes and blanks; empty beyond the last.
    #[inline(always)]
    pub fn cell(&self, column: usize) -> &[u8] {
        let cell = match self.words {
            Some(line) => self.cells.get(column).map(|cell| &line[cell.clone()]),
            None => self.record.get(column),
        };
        let cell = cell.unwrap_or_default();
        if let [b'-'..=b'9', .., b'0'..=b'9'] | [b'0'..=b'9'] = cell {
            return cell;
        }
        match cell.trim_ascii() {
            // The CSV reader keeps quotes that follow a blank.
            [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] => inner.trim_ascii(),
            cell => cell,
        }
    }

    pub fn cells(&self) -> impl Iterator<Item = &[u8]> + Clone {
        (0..self.len()).map(|column| self.cell(column))
    }

    /// The row's first line.
    pub fn line(&self) -> Span<'a> {
        let mut lines = Lines::starting_at(self.text, self.start);
        let line = lines.find(|line| !line.bytes.is_empty());
        line.unwrap_or(Span::new(self.text, self.start, self.start))
    }

    /// Where the next row starts, or a line end before it.
    pub fn end(&self) -> usize {
        match &self.csv {
            Some((reader, _, base)) => base + reader.position().byte() as usize,
            None => self.start + self.words.map_or(0, <[u8]>::len),
        }
    }

    /// Whether a quote that is never closed has swallowed the lines after this row.
    pub fn has_open_quote(&self) -> bool {
        let rest = self.text[self.start..self.end()].trim_ascii();
        rest.iter().filter(|&&byte| byte == b'"').count() % 2 == 1
            && rest.iter().any(|byte| matches!(byte, b'\n' | b'\r'))
    }

    /// Tries to give the row `width` cells. Tabs may only have served to align it, and between
    /// blanks, a label may have fallen into several words.
    #[cold]
    pub fn fit(&mut self, width: usize) {
        let line = self.line();
        let has_tabs = matches!(self.csv, Some((_, b'\t', _)));
        if has_tabs && line.words().count() == width && line.words().all(|it| !is_text(it.bytes)) {
            self.split_at_blanks(line);
        }
        if let Some(line) = self.words.filter(|_| self.len() > width) {
            let is_word = |cell: &Range<usize>| is_text(&line[cell.clone()]);
            let mut was_word = self.cells.first().is_some_and(is_word);
            self.cells.dedup_by(|cell, before| {
                let joins = std::mem::replace(&mut was_word, is_word(cell)) && was_word;
                before.end = if joins { cell.end } else { before.end };
                joins
            });
        }
    }

    /// Blanks between double quotes belong to their cell.
    #[inline]
    fn split_at_blanks(&mut self, line: Span<'a>) {
        let (bytes, mut at) = (line.bytes, 0);
        (self.start, self.words) = (line.start, Some(bytes));
        self.cells.clear();
        loop {
            while at < bytes.len() && bytes[at] <= b' ' {
                at += 1;
            }
            let start = at;
            match bytes.get(at) {
                None => return,
                Some(b'"') => at += memchr::memchr(b'"', &bytes[at + 1..]).map_or(0, |to| to + 1),
                Some(_) => {}
            }
            while at < bytes.len() && bytes[at] > b' ' {
                at += 1;
            }
            self.cells.push(start..at);
        }
    }
}

/// The number in a cell, NaN and infinity included.
#[inline]
pub fn number(cell: &[u8]) -> Option<f64> {
    Span::of(cell)
        .try_number()
        .or_else(|| formatted_number(cell))
}

/// A number before a comment or a last semicolon, or with its thousands marked as in `1,234.5`.
#[cold]
fn formatted_number(cell: &[u8]) -> Option<f64> {
    let cell = cell.split(|&byte| byte == b'#').next()?.trim_ascii();
    let cell = cell.strip_suffix(b";").unwrap_or(cell);
    let point = cell.iter().position(|&byte| byte == b'.');
    let mut groups = cell[..point.unwrap_or(cell.len())].split(|&byte| byte == b',');
    // Without a point, a single comma may be a decimal one.
    let is_grouped = point.is_some() || groups.clone().count() != 2;
    groups.next();
    if !is_grouped || groups.any(|group| group.len() != 3) {
        return None;
    }
    let (whole, rest) = cell.split_at(point.unwrap_or(cell.len()));
    let digits = whole.iter().filter(|&&byte| byte != b',').chain(rest);
    Span::of(&Vec::from_iter(digits.copied())).try_number()
}

/// Whether a cell is meant as a number, even if with a decimal comma.
pub fn is_numeric(cell: &[u8]) -> bool {
    number(cell).is_some() || Span::of(cell).has_decimal_comma()
}

/// Whether a cell is how spreadsheets, R and databases write that they have no value.
pub fn is_missing(cell: &[u8]) -> bool {
    let words = ["", "-", "--", "NA", "N/A", "<NA>", "null", "None", "\\N"];
    is_error(cell) || (words.iter()).any(|word| word.as_bytes().eq_ignore_ascii_case(cell))
}

/// A spreadsheet's error, such as `#N/A` or `#DIV/0!`, in any language.
pub fn is_error(cell: &[u8]) -> bool {
    match cell {
        b"#N/A" | b"#NV" | b"#N/D" | b"#N/B" => true,
        [b'#', name @ .., b'!' | b'?'] => {
            !name.iter().any(|byte| matches!(byte, b' ' | b'a'..=b'z'))
        }
        _ => false,
    }
}

/// Whether a cell is a label or a name.
pub fn is_text(cell: &[u8]) -> bool {
    !is_numeric(cell) && !is_missing(cell)
}

/// Whether a line that starts like this is a comment.
pub fn starts_comment(text: &[u8]) -> bool {
    let text = text.trim_ascii_start();
    let mut cells = text.split(|byte| b" \t,;|".contains(byte));
    matches!(text, [b'#' | b'%', ..] | [b'/', b'/', ..]) && !cells.next().is_some_and(is_error)
}
