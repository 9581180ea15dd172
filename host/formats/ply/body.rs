//! The values of a PLY file, as text or in either byte order.

use super::header::{Field, Property, SHORT_BODY, SHORT_BODY_ADVICE, Scalar};
use crate::text::quote;
use crate::tokens::Tokens;
use crate::{LoadError, Place, Result};

/// A cursor over values.
pub trait Body<'a> {
    /// The byte order of binary values.
    const BIG_ENDIAN: bool = false;

    /// The next value, which belongs to `property`.
    fn value(&mut self, scalar: Scalar, property: &Property) -> Result<f64>;

    /// Moves to the first value of the next record.
    fn start_record(&mut self) {}

    /// Finishes a record, and says whether it held more values than were read.
    fn end_record(&mut self) -> bool {
        false
    }

    /// Whether anything but white space is left.
    fn has_more(&mut self) -> bool;

    /// An error at the last value read.
    fn error(&self, cause: String) -> LoadError;

    /// The bytes that are left, if the values are binary.
    fn remaining(&self) -> Option<&'a [u8]> {
        None
    }

    /// Moves past so many of the [`Self::remaining`] bytes.
    fn advance(&mut self, _bytes: usize) {}

    /// Takes the next record if it is a binary triangle, as a one-byte length and three 32-bit
    /// indices below `limit`. Nearly all bytes of a large file are these.
    fn plain_triangle(&mut self, _limit: u32) -> Option<[u32; 3]> {
        None
    }

    /// The length of the list `property`.
    #[inline(always)]
    fn length(&mut self, scalar: Scalar, property: &Property) -> Result<u32> {
        let value = self.value(scalar, property)?;
        if f64::from(value as u32) == value {
            Ok(value as u32)
        } else {
            Err(self.error(format!("{value} is not the length of a list")))
        }
    }

    /// Reads past a value or a list.
    #[inline]
    fn skip(&mut self, property: &Property) -> Result<()> {
        let count = property
            .length
            .map_or(Ok(1), |scalar| self.length(scalar, property))?;
        (0..count).try_for_each(|_| self.value(property.scalar, property).map(drop))
    }
}

#[cold]
fn missing<'a>(body: &impl Body<'a>, property: &Property) -> LoadError {
    let cause = format!(
        "{SHORT_BODY}: a value of {} is missing",
        quote(property.name.as_bytes())
    );
    body.error(cause).advise(SHORT_BODY_ADVICE)
}

/// Text has one record on each line.
impl<'a> Body<'a> for Tokens<'a> {
    #[inline]
    fn value(&mut self, scalar: Scalar, property: &Property) -> Result<f64> {
        if !self.has_word() {
            return Err(missing(self, property));
        }
        // Indices are most of a mesh, and whole numbers are much quicker to read.
        let mut cursor = self.clone();
        if !matches!(scalar, Scalar::F32 | Scalar::F64)
            && let Some(whole) = cursor.digits().filter(|_| cursor.at_word_end())
        {
            *self = cursor;
            return Ok(whole as f64);
        }
        self.any_number("a number")
    }

    #[inline]
    fn start_record(&mut self) {
        self.seek_word();
    }

    #[inline]
    fn end_record(&mut self) -> bool {
        let has_surplus = self.has_word();
        self.skip_to_line_end();
        has_surplus
    }

    fn has_more(&mut self) -> bool {
        self.seek_word()
    }

    fn error(&self, cause: String) -> LoadError {
        Tokens::error(self, cause)
    }
}

pub struct Binary<'a, const BIG_ENDIAN: bool> {
    rest: &'a [u8],
    file_size: usize,
}

impl<'a, const BIG_ENDIAN: bool> Binary<'a, BIG_ENDIAN> {
    pub fn new(file: &'a [u8], start: usize) -> Self {
        Self {
            rest: &file[start..],
            file_size: file.len(),
        }
    }

    /// The next `N` bytes, least significant first.
    #[inline(always)]
    fn bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (&(mut bytes), rest) = self.rest.split_first_chunk()?;
        self.rest = rest;
        if BIG_ENDIAN {
            bytes.reverse();
        }
        Some(bytes)
    }

    #[inline(always)]
    fn next(&mut self, scalar: Scalar) -> Option<f64> {
        Some(match scalar {
            Scalar::I8 => i8::from_le_bytes(self.bytes()?).into(),
            Scalar::U8 => u8::from_le_bytes(self.bytes()?).into(),
            Scalar::I16 => i16::from_le_bytes(self.bytes()?).into(),
            Scalar::U16 => u16::from_le_bytes(self.bytes()?).into(),
            Scalar::I32 => i32::from_le_bytes(self.bytes()?).into(),
            Scalar::U32 => u32::from_le_bytes(self.bytes()?).into(),
            Scalar::I64 => i64::from_le_bytes(self.bytes()?) as f64,
            Scalar::U64 => u64::from_le_bytes(self.bytes()?) as f64,
            Scalar::F32 => f32::from_le_bytes(self.bytes()?).into(),
            Scalar::F64 => f64::from_le_bytes(self.bytes()?),
        })
    }
}

impl Field {
    /// The value in a whole `record`.
    #[inline(always)]
    pub fn read(self, record: &[u8], is_big_endian: bool) -> f64 {
        let value = if is_big_endian {
            Binary::<true>::new(record, self.offset).next(self.scalar)
        } else {
            Binary::<false>::new(record, self.offset).next(self.scalar)
        };
        value.unwrap_or_default()
    }
}

impl<'a, const BIG_ENDIAN: bool> Body<'a> for Binary<'a, BIG_ENDIAN> {
    const BIG_ENDIAN: bool = BIG_ENDIAN;

    fn remaining(&self) -> Option<&'a [u8]> {
        Some(self.rest)
    }

    fn advance(&mut self, bytes: usize) {
        self.rest = &self.rest[bytes..];
    }

    #[inline(always)]
    fn value(&mut self, scalar: Scalar, property: &Property) -> Result<f64> {
        self.next(scalar).ok_or_else(|| missing(self, property))
    }

    #[inline(always)]
    fn plain_triangle(&mut self, limit: u32) -> Option<[u32; 3]> {
        let mut cursor = Self { ..*self };
        let [length] = cursor.bytes()?;
        let [a, b, c] = [cursor.bytes()?, cursor.bytes()?, cursor.bytes()?].map(u32::from_le_bytes);
        (length == 3 && a.max(b).max(c) < limit).then(|| {
            *self = cursor;
            [a, b, c]
        })
    }

    fn has_more(&mut self) -> bool {
        self.rest.iter().any(|&byte| byte > b' ')
    }

    #[cold]
    fn error(&self, cause: String) -> LoadError {
        LoadError::malformed(cause).at(Place::Byte(self.file_size - self.rest.len()))
    }
}
