//! Text by whole lines, for formats in which a line is a record.

use crate::range::{is_in_range, out_of_range};
use crate::text::{DECIMAL_COMMA_ADVICE, line_at, quote};
use crate::tokens::{Tokens, is_microsoft_nan};
use crate::{LoadError, Place, Result};

/// A piece of a file that knows its place, for errors.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    file: &'a [u8],
    pub start: usize,
    pub bytes: &'a [u8],
}

impl<'a> Span<'a> {
    pub fn new(file: &'a [u8], start: usize, end: usize) -> Self {
        let bytes = &file[start..end];
        Self { file, start, bytes }
    }

    /// A span that is a whole text by itself.
    pub fn of(text: &'a [u8]) -> Self {
        Self::new(text, 0, text.len())
    }

    /// What the span holds of the columns `first` to `last`, counted from 1, without blanks.
    #[inline]
    pub fn columns(self, first: usize, last: usize) -> Self {
        let end = last.min(self.bytes.len());
        let start = (first - 1).min(end);
        Self {
            start: self.start + start,
            bytes: self.bytes[start..end].trim_ascii(),
            ..self
        }
    }

    pub fn is_blank(self) -> bool {
        self.bytes.iter().all(|&byte| byte <= b' ')
    }

    /// The pieces between blanks.
    pub fn words(self) -> impl Iterator<Item = Self> + Clone {
        self.split(|byte| byte <= b' ')
    }

    /// The pieces between separators, without empty ones.
    #[inline]
    pub fn split(
        self,
        is_separator: impl Fn(u8) -> bool + Clone,
    ) -> impl Iterator<Item = Self> + Clone {
        let mut at = 0;
        std::iter::from_fn(move || {
            while is_separator(*self.bytes.get(at)?) {
                at += 1;
            }
            let start = at;
            while at < self.bytes.len() && !is_separator(self.bytes[at]) {
                at += 1;
            }
            Some(Self {
                start: self.start + start,
                bytes: &self.bytes[start..at],
                ..self
            })
        })
    }

    /// The whole span as a number, NaN and infinity included.
    #[inline]
    pub fn try_number(self) -> Option<f64> {
        (fast_float2::parse(self.bytes).ok()).or_else(|| self.unusual_number())
    }

    /// Fortran writes `1.5D-3`, Mathematica `1.5*^-3`, and typeset text a true minus sign.
    #[cold]
    fn unusual_number(self) -> Option<f64> {
        if is_microsoft_nan(self.bytes) {
            return Some(f64::NAN);
        }
        let text = str::from_utf8(self.bytes).ok()?;
        let text = Some(text).filter(|text| !text.starts_with(char::is_alphabetic))?;
        let text = text.replace(['D', 'd'], "e").replace("*^", "e");
        text.replace('−', "-").trim().parse().ok()
    }

    /// Whether the span would be a number with a decimal point in place of its comma.
    pub fn has_decimal_comma(self) -> bool {
        let with_point = |&byte: &u8| if byte == b',' { b'.' } else { byte };
        let number = Vec::from_iter(self.bytes.trim_ascii().iter().map(with_point));
        crate::text::has_decimal_comma(self.bytes) && Span::of(&number).try_number().is_some()
    }

    #[inline]
    pub fn integer(self) -> Option<i64> {
        let mut tokens = Tokens::new(self.bytes);
        let integer = tokens.digits();
        integer.filter(|_| tokens.offset() == self.bytes.len())
    }

    /// The whole span as a number, NaN and infinity included.
    #[inline]
    pub fn any_number(self, what: &str) -> Result<f64> {
        self.try_number().ok_or_else(|| self.unexpected(what))
    }

    /// The whole span as a finite number of sane size.
    #[inline]
    pub fn number(self, what: &str) -> Result<f64> {
        match self.any_number(what)? {
            value if is_in_range(value) => Ok(value),
            value => Err(self.error(out_of_range(what, value))),
        }
    }

    /// The whole span as a whole number of 0 or more.
    pub fn count(self, what: &str) -> Result<usize> {
        let count = self.integer().and_then(|count| count.try_into().ok());
        count.ok_or_else(|| self.unexpected(what))
    }

    /// The whole span as a whole number, without its sign.
    pub fn magnitude(self, what: &str) -> Result<usize> {
        let integer = self.integer().ok_or_else(|| self.unexpected(what))?;
        Ok(integer.unsigned_abs() as usize)
    }

    /// It is empty in a blank span.
    pub fn first_word(self) -> Self {
        self.words().next().unwrap_or(self.columns(1, 0))
    }

    /// The first words as finite numbers of sane size, which together are `what`.
    pub fn numbers<const N: usize>(self, what: &str) -> Result<[f64; N]> {
        let (mut numbers, mut words) = ([0.0; N], self.words());
        for number in &mut numbers {
            let word = words.next().filter(|word| word.try_number().is_some());
            *number = word
                .ok_or_else(|| self.unexpected(what))?
                .number("a number")?;
        }
        Ok(numbers)
    }

    #[cold]
    pub fn error(self, cause: impl Into<String>) -> LoadError {
        self.locate(LoadError::malformed(cause))
    }

    /// Puts an error on the span's line.
    #[cold]
    pub fn locate(self, error: LoadError) -> LoadError {
        error.at(Place::Line(line_at(self.file, self.start)))
    }

    /// An error for a span that is not `what` belongs here.
    #[cold]
    pub fn unexpected(self, what: &str) -> LoadError {
        let found = match self.bytes.trim_ascii() {
            [] => "nothing".to_owned(),
            bytes => quote(bytes),
        };
        let error = self.error(format!("expected {what}, found {found}"));
        if self.words().any(Self::has_decimal_comma) {
            error.advise(DECIMAL_COMMA_ADVICE)
        } else {
            error
        }
    }
}

/// The lines of a file, which end in LF, CRLF or CR.
#[derive(Clone)]
pub struct Lines<'a> {
    file: &'a [u8],
    at: usize,
}

impl<'a> Lines<'a> {
    pub fn new(file: &'a [u8]) -> Self {
        Self::starting_at(file, 0)
    }

    pub fn starting_at(file: &'a [u8], at: usize) -> Self {
        Self { file, at }
    }

    /// The next line that is not blank.
    pub fn next_filled(&mut self) -> Option<Span<'a>> {
        self.find(|line| !line.is_blank())
    }

    /// The next line that is not blank, which must be there to hold `what`.
    pub fn require(&mut self, what: &str) -> Result<Span<'a>> {
        self.next_filled().ok_or_else(|| {
            let end = self.file.trim_ascii_end().len();
            let error =
                Span::new(self.file, end, end).error(format!("the file ends before {what}"));
            error.advise("Check that it was saved completely")
        })
    }

    pub fn bytes_left(&self) -> usize {
        self.file.len().saturating_sub(self.at)
    }

    /// The lines that are not blank.
    pub fn filled(self) -> impl Iterator<Item = Span<'a>> + Clone {
        self.filter(|line| !line.is_blank())
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = Span<'a>;

    #[inline]
    fn next(&mut self) -> Option<Span<'a>> {
        let (start, rest) = (self.at, self.file.get(self.at..)?);
        if rest.is_empty() {
            return None;
        }
        let length = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        self.at += length + 1 + usize::from(rest[length..].starts_with(b"\r\n"));
        Some(Span::new(self.file, start, start + length))
    }
}
