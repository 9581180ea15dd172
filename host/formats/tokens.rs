//! The tokenizer of every text format. It counts no lines until an error needs one.

use super::range::{is_in_range, out_of_range};
use super::text::{DECIMAL_COMMA_ADVICE, has_decimal_comma, line_at, quote};
use super::{LoadError, Place, Result};

/// A cursor over the words of a text. `#` at the start of a word, or right after a number, comments
/// out the rest of the line; `\` at the end of a line joins the next one to it.
#[derive(Clone)]
pub struct Tokens<'a> {
    text: &'a [u8],
    at: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0 }
    }

    /// How many bytes have been read.
    pub fn offset(&self) -> usize {
        self.at
    }

    /// The number of the current line. This takes time, so it is for messages only.
    pub fn line(&self) -> usize {
        line_at(self.text, self.at)
    }

    /// An error on the current line.
    #[cold]
    pub fn error(&self, cause: impl Into<String>) -> LoadError {
        // The end of the file belongs to the last line with anything on it.
        let at = self.at.min(self.text.trim_ascii_end().len());
        LoadError::malformed(cause).at(Place::Line(line_at(self.text, at)))
    }

    /// An error for a `word` that is not `what` belongs here.
    #[cold]
    pub fn unexpected(&self, word: Option<&[u8]>, what: &str) -> LoadError {
        let Some(word) = word else {
            let end = if self.at >= self.text.len() {
                "file"
            } else {
                "line"
            };
            return self.error(format!("expected {what}, but the {end} ends"));
        };
        let error = self.error(format!("expected {what}, found {}", quote(word)));
        if has_decimal_comma(word) {
            error.advise(DECIMAL_COMMA_ADVICE)
        } else {
            error
        }
    }

    /// Moves to the next word on this line, and says whether there is one.
    #[inline]
    pub fn has_word(&mut self) -> bool {
        while let Some(&byte) = self.text.get(self.at) {
            match byte {
                b'\n' | b'\r' | b'#' => return false,
                0..=b' ' => self.at += 1,
                b'\\' => match self.continuation_end(self.at) {
                    Some(end) => self.at = end,
                    None => return true,
                },
                _ => return true,
            }
        }
        false
    }

    /// Moves to the next word on this or a later line, and says whether there is one.
    #[inline]
    pub fn seek_word(&mut self) -> bool {
        while !self.has_word() {
            if self.at >= self.text.len() {
                return false;
            }
            self.skip_to_line_end();
            self.at = (self.at + 1).min(self.text.len());
        }
        true
    }

    /// Skips what is left of this line, and of the lines that continue it.
    #[inline]
    pub fn skip_line(&mut self) {
        while self.word().is_some() {}
    }

    /// Skips to the end of this line whatever it holds, as for a comment.
    #[inline]
    pub fn skip_to_line_end(&mut self) {
        while !matches!(self.text.get(self.at), None | Some(b'\n' | b'\r')) {
            self.at += 1;
        }
    }

    /// The next word on this line.
    #[inline]
    pub fn word(&mut self) -> Option<&'a [u8]> {
        if !self.has_word() {
            return None;
        }
        let start = self.at;
        while self.text.get(self.at).is_some_and(|&byte| byte > b' ') {
            self.at += 1;
        }
        if self.text[self.at - 1] == b'\\' && self.continuation_end(self.at - 1).is_some() {
            self.at -= 1;
        }
        Some(&self.text[start..self.at])
    }

    /// The rest of this line up to any comment: a name that may hold spaces or start with `#`.
    pub fn name(&mut self) -> &'a [u8] {
        self.has_word();
        let start = self.at;
        if self.text.get(start) == Some(&b'#')
            && self.text.get(start + 1).is_some_and(|&byte| byte > b' ')
        {
            self.at += 1;
        }
        let mut end = self.at;
        loop {
            // 3ds Max calls its materials `Material #25`.
            if !self.has_word() && matches!(self.text[self.at..], [b'#', b'0'..=b'9', ..]) {
                self.at += 1;
            }
            if self.word().is_none() {
                return &self.text[start..end];
            }
            end = self.at;
        }
    }

    /// Reads `byte` if it comes next, with no space before it.
    #[inline]
    pub fn take(&mut self, byte: u8) -> bool {
        let found = self.text.get(self.at) == Some(&byte);
        self.at += usize::from(found);
        found
    }

    /// Reads a whole number that starts right here, and stops after its last digit.
    #[inline]
    pub fn digits(&mut self) -> Option<i64> {
        let is_negative = self.text.get(self.at) == Some(&b'-');
        let start = self.at + usize::from(matches!(self.text.get(self.at), Some(b'-' | b'+')));
        let (mut value, mut end) = (0_i64, start);
        while let Some(digit @ b'0'..=b'9') = self.text.get(end) {
            value = value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
            end += 1;
        }
        (1..=18).contains(&(end - start)).then(|| {
            self.at = end;
            if is_negative { -value } else { value }
        })
    }

    /// Whether a number may end here.
    #[inline]
    pub fn at_word_end(&self) -> bool {
        match self.text.get(self.at) {
            None | Some(0..=b' ') => true,
            // `1.#INF` is how older Microsoft libraries print infinity, not 1 and a comment.
            Some(b'#') => !self.text[..self.at].ends_with(b"1."),
            Some(b'\\') => self.continuation_end(self.at).is_some(),
            _ => false,
        }
    }

    /// The next word on this line if it is a number, NaN and infinity included; else stays before it.
    #[inline]
    pub fn try_number(&mut self) -> Option<f64> {
        if !self.has_word() {
            return None;
        }
        let start = self.at;
        if let Ok((value, length)) = fast_float2::parse_partial(&self.text[start..]) {
            self.at += length;
            if self.at_word_end() {
                return Some(value);
            }
        }
        while !self.at_word_end() {
            self.at += 1;
        }
        let value = is_microsoft_nan(&self.text[start..self.at]).then_some(f64::NAN);
        if value.is_none() {
            self.at = start;
        }
        value
    }

    /// The next word on this line as a number, NaN and infinity included.
    #[inline]
    pub fn any_number(&mut self, what: &str) -> Result<f64> {
        self.try_number().ok_or_else(|| {
            let word = self.word();
            self.unexpected(word, what)
        })
    }

    /// The next word on this line as a finite number of sane size.
    #[inline]
    pub fn number(&mut self, what: &str) -> Result<f64> {
        let value = self.any_number(what)?;
        if is_in_range(value) {
            Ok(value)
        } else {
            Err(self.error(out_of_range(what, value)))
        }
    }

    /// Where the next line starts, if only blanks follow the backslash at `at`.
    #[cold]
    fn continuation_end(&self, at: usize) -> Option<usize> {
        let blanks = self.text[at + 1..]
            .iter()
            .take_while(|byte| matches!(byte, b' ' | b'\t'))
            .count();
        let end = at + 1 + blanks;
        match self.text[end..] {
            [] => Some(end),
            [b'\r', b'\n', ..] => Some(end + 2),
            [b'\r' | b'\n', ..] => Some(end + 1),
            _ => None,
        }
    }
}

/// Microsoft's C libraries have their own spellings of what is not finite.
pub fn is_microsoft_nan(word: &[u8]) -> bool {
    let word = word.strip_prefix(b"-").unwrap_or(word);
    word.starts_with(b"nan(") || word.starts_with(b"1.#")
}
