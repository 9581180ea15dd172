//! The syntax of CIF: categories of named columns, as loops or as single rows.

use crate::Result;
use crate::particles::lines::Span;
use crate::text::to_text;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Value,
    Tag,
    Loop,
    /// The start of a block or a frame.
    Heading,
    End,
}

/// The names of a category and its columns, in lower case.
pub struct Category<'a> {
    pub name: String,
    pub columns: Vec<String>,
    /// The whole tag of each column, with `_` for its dot, as the core dictionary spells it.
    pub tags: Vec<String>,
    /// The headings of blocks and frames that come before it.
    pub block: usize,
    /// Its first tag.
    pub place: Span<'a>,
}

impl Category<'_> {
    pub fn find(&self, column: &str) -> Option<usize> {
        self.columns
            .iter()
            .position(|name| name.eq_ignore_ascii_case(column))
    }

    pub fn require(&self, column: &str) -> Result<usize> {
        let missing = || {
            self.place
                .error(format!("`{}` has no `{column}`", self.name))
        };
        self.find(column).ok_or_else(missing)
    }
}

/// A category with all its rows.
pub type Table<'a> = (Category<'a>, Vec<Vec<Span<'a>>>);

/// The value in a column that may be missing.
#[inline]
pub fn text<'a>(row: &[Span<'a>], column: Option<usize>) -> &'a [u8] {
    column.map_or(&[], |column| row[column].bytes)
}

/// A number without the standard uncertainty that may follow it, as in `1.000(3)`.
#[inline]
pub fn number(value: Span) -> Span {
    let bracket = || value.bytes.iter().position(|&byte| byte == b'(');
    match value.bytes.ends_with(b")").then(bracket) {
        Some(Some(length)) => value.columns(1, length),
        _ => value,
    }
}

pub struct Parser<'a> {
    text: &'a [u8],
    at: usize,
    /// The token that comes next. The values `.` and `?` are empty.
    kind: Kind,
    token: Span<'a>,
    /// The row of a category that is no loop.
    single: Vec<Span<'a>>,
    /// The columns of the loop that is being read, or 0.
    width: usize,
    headings: usize,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a [u8]) -> Result<Self> {
        let mut parser = Self {
            text,
            at: 0,
            kind: Kind::End,
            token: Span::new(text, 0, 0),
            single: Vec::new(),
            width: 0,
            headings: 0,
        };
        parser.advance()?;
        Ok(parser)
    }

    /// Moves to the next category, past any rows that were not read.
    pub fn category(&mut self) -> Result<Option<Category<'a>>> {
        self.single.clear();
        self.width = 0;
        while matches!(self.kind, Kind::Value | Kind::Heading) {
            self.headings += usize::from(self.kind == Kind::Heading);
            self.advance()?;
        }
        let is_loop = self.kind == Kind::Loop;
        if is_loop {
            self.advance()?;
        }
        if self.kind == Kind::End {
            return Ok(None);
        }
        let mut category = Category {
            name: self.tag().0,
            columns: Vec::new(),
            tags: Vec::new(),
            block: self.headings,
            place: self.token,
        };
        while self.kind == Kind::Tag && (is_loop || self.tag().0 == category.name) {
            category.columns.push(self.tag().1);
            category
                .tags
                .push(to_text(self.token.bytes).to_lowercase().replace('.', "_"));
            let tag = self.advance()?;
            if !is_loop {
                if self.kind != Kind::Value {
                    return Err(tag.error("this tag has no value"));
                }
                let value = self.advance()?;
                self.single.push(value);
            }
        }
        self.width = if is_loop { category.columns.len() } else { 0 };
        Ok(Some(category))
    }

    /// Fills `row` with a value for each column, and says whether there was another row.
    #[inline]
    pub fn row(&mut self, row: &mut Vec<Span<'a>>) -> Result<bool> {
        row.clear();
        row.append(&mut self.single);
        while row.len() < self.width && self.kind == Kind::Value {
            row.push(self.advance()?);
        }
        match row.last() {
            Some(last) if row.len() < self.width => {
                let cause = format!(
                    "the loop's last row has {} of {} values",
                    row.len(),
                    self.width
                );
                Err(last
                    .error(cause)
                    .advise("Check that the file was saved completely"))
            }
            last => Ok(last.is_some()),
        }
    }

    pub fn rows(&mut self) -> Result<Vec<Vec<Span<'a>>>> {
        let (mut rows, mut row) = (Vec::new(), Vec::new());
        while self.row(&mut row)? {
            rows.push(row.clone());
        }
        Ok(rows)
    }

    /// The category and the column that the next token names.
    fn tag(&self) -> (String, String) {
        let tag = to_text(self.token.bytes).to_lowercase();
        let (category, column) = tag.split_once('.').unwrap_or((&tag, ""));
        (category.to_owned(), column.to_owned())
    }

    /// Returns the next token, and finds the one after it.
    #[inline(always)]
    fn advance(&mut self) -> Result<Span<'a>> {
        let (text, token, mut at) = (self.text, self.token, self.at);
        let first = loop {
            match text.get(at) {
                Some(0..=b' ') => at += 1,
                Some(b'#') => {
                    at += memchr::memchr2(b'\n', b'\r', &text[at..]).unwrap_or(text.len() - at)
                }
                Some(&first) => break first,
                None => {
                    self.kind = Kind::End;
                    return Ok(token);
                }
            }
        };
        let starts_line = || at == 0 || matches!(text[at - 1], b'\n' | b'\r');
        if matches!(first, b'"' | b'\'') || (first == b';' && starts_line()) {
            self.quoted(at)?;
            return Ok(token);
        }
        let start = at;
        while at < text.len() && text[at] > b' ' {
            at += 1;
        }
        let word = &text[start..at];
        self.at = at;
        self.kind = match word {
            [b'_', ..] => Kind::Tag,
            [_, _, _, _, b'_', ..] => keyword(word),
            _ => Kind::Value,
        };
        self.token = Span::new(
            text,
            start,
            if matches!(word, [b'.' | b'?']) {
                start
            } else {
                at
            },
        );
        Ok(token)
    }

    /// A quote closes only before a blank, and a text field only at the start of a line.
    fn quoted(&mut self, start: usize) -> Result<()> {
        let (text, mark) = (self.text, self.text[start]);
        let is_break = |at: usize| matches!(text[at], b'\n' | b'\r');
        let closes = |&at: &usize| match mark {
            b';' => text[at] == mark && is_break(at - 1),
            _ => {
                is_break(at)
                    || (text[at] == mark && text.get(at + 1).is_none_or(|&next| next <= b' '))
            }
        };
        let Some(end) = (start + 1..text.len())
            .find(closes)
            .filter(|&end| text[end] == mark)
        else {
            let cause = format!(
                "the text that starts here with {} is never closed",
                mark as char
            );
            return Err(Span::new(text, start, start).error(cause));
        };
        (self.at, self.kind) = (end + 1, Kind::Value);
        self.token = Span::new(text, start + 1, end).columns(1, usize::MAX);
        Ok(())
    }
}

fn keyword(word: &[u8]) -> Kind {
    match word[..4].to_ascii_lowercase().as_slice() {
        b"loop" if word.len() == 5 => Kind::Loop,
        b"data" | b"save" => Kind::Heading,
        _ => Kind::Value,
    }
}
