//! What stands above a table's first point: titles, comments, a count, and the columns' names.

use super::names;
use super::rows::{Rows, Separator, is_error, is_missing, is_numeric, is_text, starts_comment};
use crate::Result;
use crate::particles::lines::{Lines, Span};
use crate::text::{DECIMAL_COMMA_ADVICE, to_text};

/// The most lines, apart from comments, that may stand above the first point.
const MOST_TITLES: usize = 100;
/// How many rows are looked at to tell what the columns hold.
const SAMPLED_ROWS: usize = 256;

pub struct Head<'a> {
    pub separator: Separator,
    /// The line of the first point.
    pub first: Span<'a>,
    /// The number of cells in a row.
    pub width: usize,
    /// A name for each column, or none.
    pub names: Vec<String>,
    /// Whether a line of text stands right above the points, be it their names or not.
    pub has_title: bool,
    /// The number of points that a line declares, and that line.
    pub count: Option<(usize, Span<'a>)>,
    /// The first rows.
    pub sample: Vec<Vec<String>>,
}

/// One way to split a line.
struct Split<'a> {
    line: Span<'a>,
    separator: Separator,
    cells: Vec<String>,
    /// Where the row ends in the text.
    end: usize,
}

impl<'a> Head<'a> {
    /// `None` if the text has nothing but comments.
    pub fn read(text: &'a [u8]) -> Result<Option<Self>> {
        let declared = Lines::new(text).next_filled().and_then(declared_separator);
        let splitter = Splitter { text, declared };
        let lines = || {
            Lines::new(text)
                .filled()
                .skip(usize::from(declared.is_some()))
        };
        // Whatever stands above names that are known is a title, even if it holds numbers.
        // Words between blanks may be prose, so names between commas and the like come first.
        let uncommented = lines().filter(|line| !starts_comment(line.bytes));
        let header = (uncommented.take(MOST_TITLES))
            .take_while(|&line| !splitter.as_row(line).is_all_numbers())
            .filter_map(|line| splitter.splits(line).find(Split::names_axes))
            .min_by_key(|header| header.separator == Separator::Blanks);

        let (mut above, mut count, mut titles) = (Vec::new(), None, 0);
        let mut first = None;
        for line in lines() {
            let within_header = header
                .as_ref()
                .is_some_and(|header| line.start < header.end);
            if let Some(declared) = line.columns(1, usize::MAX).integer() {
                count = usize::try_from(declared).ok().map(|count| (count, line));
                continue;
            } else if within_header {
                continue;
            }
            let row = splitter.as_row(line);
            if starts_comment(line.bytes) && !row.has_hash_label(header.as_ref()) {
                above.push(line);
            } else if row.is_point(header.is_some()) && !row.is_numbered_header(&splitter) {
                first = Some(row);
                break;
            } else if !row.cells.is_empty() {
                above.push(line);
                titles += 1;
                if titles > MOST_TITLES {
                    break;
                }
            }
        }
        let Some(first) = first else {
            return match above.iter().find(|line| !starts_comment(line.bytes)) {
                Some(line) => Err(line.unexpected("a point, as x y z")),
                None => Ok(None),
            };
        };
        // The names are on the last line that knows the axes, or else right above the points.
        let nearest = above.iter().rev().take(MOST_TITLES);
        let candidates: Vec<_> = nearest.flat_map(|&line| splitter.splits(line)).collect();
        let is_comment = |split: &&Split| starts_comment(split.line.bytes);
        let named = (candidates
            .iter()
            .filter(|it| !is_comment(it) && it.names_axes()))
        .chain(&header)
        .chain(
            candidates
                .iter()
                .filter(is_comment)
                .filter(|it| it.names_axes()),
        );
        let is_last = |split: &&Split| Some(split.line.start) == above.last().map(|it| it.start);
        let candidates: Vec<_> = named.chain(candidates.iter().filter(is_last)).collect();

        let mut head = Self::new(text, &first, candidates.first().copied());
        (head.count, head.has_title) = (count, header.is_some() || titles > 0);
        for candidate in candidates {
            if head.adopt_names(candidate)? {
                break;
            }
        }
        Ok(Some(head))
    }

    fn new(text: &'a [u8], first: &Split<'a>, header: Option<&Split>) -> Self {
        // Two tabs in a row are an empty cell only under names that are a single tab apart.
        let model = header
            .filter(|it| it.separator == first.separator)
            .unwrap_or(first);
        let is_aligned = model.cells.iter().skip(1).any(String::is_empty);
        let separator = match first.separator {
            Separator::Byte(b'\t') if is_aligned && !has_spaces(model) => Separator::Blanks,
            separator => separator,
        };
        let (mut rows, mut sample) = (Rows::new(text, first.line.start, separator), Vec::new());
        while sample.len() < SAMPLED_ROWS && rows.advance() {
            let names = header
                .filter(|it| it.separator == separator)
                .map(|it| it.cells.len());
            rows.fit(sample.first().map(Vec::len).or(names).unwrap_or(0));
            let cells = strings(&rows);
            if sample.is_empty() || (cells.len() > 1 && !starts_comment(cells[0].as_bytes())) {
                sample.push(cells);
            }
        }
        let first_row = sample.first().map_or(&[][..], Vec::as_slice);
        let is_comment = |cell: &&String| cell.starts_with('#') && !is_error(cell.as_bytes());
        Self {
            separator,
            first: first.line,
            width: 1 + first_row
                .iter()
                .skip(1)
                .take_while(|cell| !is_comment(cell))
                .count(),
            names: Vec::new(),
            has_title: false,
            count: None,
            sample,
        }
    }

    /// Takes the cells of a line as the columns' names, and says whether they fit the rows.
    fn adopt_names(&mut self, header: &Split) -> Result<bool> {
        let mut names = header.names();
        let is_comment = starts_comment(header.line.bytes);
        let first = self.sample.first().map_or(&[][..], Vec::as_slice);
        // R and pandas can leave out the name of the rows' index.
        let has_index = self.first.bytes.starts_with(b"\"") || self.is_text(0) || self.counts_up(0);
        let is_wider = |row: &Vec<String>| {
            row.len() == names.len() + 1 && row[names.len()].as_bytes()[0] != b'#'
        };
        let mut rows = self
            .sample
            .iter()
            .take(if self.separator == Separator::Blanks {
                1
            } else {
                SAMPLED_ROWS
            });
        if rows.any(is_wider) && has_index && !is_comment {
            names.insert(0, String::new());
        }
        let is_csv = header.separator == self.separator && self.separator != Separator::Blanks;
        let is_binding = is_csv && !is_comment && header.names_axes();
        if is_binding && names.len() < self.width {
            let cause = format!(
                "the row has {} cells, under {} names",
                self.width,
                names.len()
            );
            let are_halves = self.separator == Separator::Byte(b',')
                && self.width == 2 * names.len()
                && first
                    .iter()
                    .all(|cell| Span::of(cell.as_bytes()).integer().is_some());
            return Err(self.first.error(cause).advise(match are_halves {
                true => DECIMAL_COMMA_ADVICE,
                false => "Give each column a name",
            }));
        }
        let fits = is_binding || names.len() == self.width || names.len() == first.len();
        if fits {
            (self.width, self.names) = (names.len(), names);
        }
        Ok(fits)
    }

    /// The sampled cells of a column.
    pub fn column(&self, column: usize) -> impl Iterator<Item = &[u8]> + Clone {
        (self.sample.iter()).map(move |row| row.get(column).map_or(&[][..], String::as_bytes))
    }

    /// Whether a column holds more labels than numbers.
    pub fn is_text(&self, column: usize) -> bool {
        let count = |test: fn(&[u8]) -> bool| self.column(column).filter(|it| test(it)).count();
        count(is_text) > count(is_numeric)
    }

    /// Whether a column numbers several rows in steps of 1.
    pub fn counts_up(&self, column: usize) -> bool {
        let numbers: Vec<_> = self
            .column(column)
            .map(|it| Span::of(it).integer())
            .collect();
        let follows = |[a, b]: &[Option<i64>; 2]| a.zip(*b).is_some_and(|(a, b)| a + 1 == b);
        numbers.len() > 1 && numbers.array_windows().all(follows)
    }
}

/// The separator that a first line such as `sep=;` names for Excel.
fn declared_separator(line: Span) -> Option<Separator> {
    match line.bytes.strip_prefix(b"\"").unwrap_or(line.bytes) {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', byte, ..] => Some(Separator::Byte(*byte)),
        _ => None,
    }
}

/// The cells of a row, without the empty ones at its end.
fn strings(rows: &Rows) -> Vec<String> {
    let mut cells: Vec<String> = rows.cells().map(|cell| to_text(cell).into()).collect();
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    cells
}

fn has_spaces(split: &Split) -> bool {
    split.cells.iter().any(|cell| cell.contains(' '))
}

struct Splitter<'a> {
    text: &'a [u8],
    declared: Option<Separator>,
}

impl<'a> Splitter<'a> {
    /// The row at `line` under each separator that it may have, the likeliest first.
    fn splits(&self, line: Span<'a>) -> impl Iterator<Item = Split<'a>> {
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
    fn as_row(&self, line: Span<'a>) -> Split<'a> {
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

    fn is_all_numbers(&self) -> bool {
        self.cells.len() >= 3 && self.numbers() == self.cells.len()
    }

    /// The cells as names: without a comment's mark, and between blanks with their units.
    fn names(&self) -> Vec<String> {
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

    fn names_axes(&self) -> bool {
        let keys: Vec<_> = self.names().iter().map(|name| names::key(name)).collect();
        names::plane(&keys).is_some()
    }

    /// Whether this is a row of data, even a faulty one, and not a title or a row of units.
    fn is_point(&self, is_below_names: bool) -> bool {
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

    /// Whether this is a row whose label starts with `#`, such as `#1`, and not a comment.
    fn has_hash_label(&self, header: Option<&Self>) -> bool {
        let label = self.cells.first().map_or("", String::as_str);
        header.is_some_and(|header| {
            let key = names::key(&header.cells[0]);
            header.cells.len() == self.cells.len()
                && matches!(key.as_str(), "name" | "label" | "id")
        }) && label.len() > 1
            && !label.contains(' ')
            && self.numbers() >= 2
    }

    /// Whether this is `0,1,2`, as pandas names the columns of an array, above a row of floats.
    fn is_numbered_header(&self, splitter: &Splitter) -> bool {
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
