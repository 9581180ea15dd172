//! What stands above a table's first point: titles, comments, a count, and the columns' names.

use super::rows::{Rows, Separator, is_error, is_numeric, is_text, starts_comment};
use super::split::{Split, Splitter, strings};
use crate::Result;
use crate::particles::lines::Span;
use crate::text::DECIMAL_COMMA_ADVICE;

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

impl<'a> Head<'a> {
    /// `None` if the text has nothing but comments.
    pub fn read(text: &'a [u8]) -> Result<Option<Self>> {
        let splitter = Splitter::new(text);
        // Whatever stands above names that are known is a title, even if it holds numbers.
        // Words between blanks may be prose, so names between commas and the like come first.
        let uncommented = splitter.lines().filter(|line| !starts_comment(line.bytes));
        let header = (uncommented.take(MOST_TITLES))
            .take_while(|&line| !splitter.as_row(line).is_all_numbers())
            .filter_map(|line| splitter.splits(line).find(Split::names_axes))
            .min_by_key(|header| header.separator == Separator::Blanks);

        let (mut above, mut count, mut titles) = (Vec::new(), None, 0);
        let mut first = None;
        let below_header = header.as_ref().map_or(0, |header| header.end);
        // Under such a name, a row that starts like `#1` is a point and no comment.
        let has_labels = header.as_ref().is_some_and(Split::names_labels_first);
        for line in splitter
            .lines()
            .skip_while(|line| line.start < below_header)
        {
            if let Some(declared) = line.columns(1, usize::MAX).integer() {
                count = usize::try_from(declared).ok().map(|count| (count, line));
                continue;
            }
            let is_comment = starts_comment(line.bytes);
            match (!is_comment || has_labels).then(|| splitter.as_row(line)) {
                Some(row) if row.cells.is_empty() => continue,
                Some(row) if is_comment && !row.has_hash_label(header.as_ref()) => {}
                Some(row)
                    if row.is_point(header.is_some()) && !row.is_numbered_header(&splitter) =>
                {
                    first = Some(row);
                    break;
                }
                Some(_) if titles == MOST_TITLES => break,
                Some(_) => titles += 1,
                None => {}
            }
            above.push(line);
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
        let naming_axes = candidates.iter().filter(|split| split.names_axes());
        let (comments, others): (Vec<_>, Vec<_>) =
            naming_axes.partition(|split| starts_comment(split.line.bytes));
        let named = others.into_iter().chain(&header).chain(comments);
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
        let has_spaces = model.cells.iter().any(|cell| cell.contains(' '));
        let separator = match first.separator {
            Separator::Byte(b'\t') if is_aligned && !has_spaces => Separator::Blanks,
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
        // Between blanks, a later row may only be wider by the words of a label.
        let rows = if self.separator == Separator::Blanks {
            1
        } else {
            SAMPLED_ROWS
        };
        if self.sample.iter().take(rows).any(is_wider) && has_index && !is_comment {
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
