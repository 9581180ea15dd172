//! Typed access to the tables and values of parsed TOML, with errors that give the line.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use nalgebra::{Point3, Vector3};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::text::{DECIMAL_COMMA_ADVICE, has_decimal_comma, line_at, quote, suggest};
use crate::{ErrorKind, LoadError, Place, Result, colors, files};
use gridray_scene::Color;
use gridray_scene::limits::MAX_COORDINATE;

/// A value, with the key that it stands under.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    text: &'a str,
    pub key: &'a str,
    value: &'a Spanned<DeValue<'a>>,
}

fn place(text: &str, offset: usize) -> Place {
    Place::Line(line_at(text.as_bytes(), offset))
}

impl<'a> Value<'a> {
    /// The byte at which the value starts.
    pub fn offset(self) -> usize {
        self.value.span().start
    }

    pub fn place(self) -> Place {
        place(self.text, self.offset())
    }

    pub fn error(self, cause: impl Into<String>) -> LoadError {
        LoadError::malformed(cause).at(self.place())
    }

    fn source(self) -> &'a str {
        self.text.get(self.value.span()).unwrap_or_default()
    }

    /// An error for a value that is not `what` it must be.
    pub fn must_be(self, what: &str) -> LoadError {
        let found = if self.is_table() {
            "a table".to_owned()
        } else {
            quote(self.source().as_bytes())
        };
        self.error(format!("`{}` must be {what}, not {found}", self.key))
    }

    fn must_be_numeric(self, what: &str) -> LoadError {
        let error = self.must_be(what);
        if has_decimal_comma(self.source().as_bytes()) {
            error.advise(DECIMAL_COMMA_ADVICE)
        } else {
            error
        }
    }

    pub fn is_array(self) -> bool {
        self.value.get_ref().is_array()
    }

    /// The number of items, if this is an array.
    pub fn length(self) -> Option<usize> {
        Some(self.value.get_ref().as_array()?.len())
    }

    pub fn is_table(self) -> bool {
        self.value.get_ref().is_table()
    }

    pub fn table(self) -> Result<Table<'a>> {
        let table = self.value.get_ref().as_table();
        Ok(Table {
            text: self.text,
            key: self.key,
            offset: self.offset(),
            table: table.ok_or_else(|| self.must_be("a table"))?,
        })
    }

    /// The items of an array, each passed through `read`.
    pub fn list<T>(self, read: impl FnMut(Self) -> Result<T>) -> Result<Vec<T>> {
        let array = self
            .value
            .get_ref()
            .as_array()
            .ok_or_else(|| self.must_be("a list in [ ]"))?;
        array
            .iter()
            .map(|value| Self { value, ..self })
            .map(read)
            .collect()
    }

    /// An array of exactly `N` numbers.
    pub fn array<T, const N: usize>(self, read: impl FnMut(Self) -> Result<T>) -> Result<[T; N]> {
        let what = || format!("a list of {N} numbers");
        match self.length() {
            Some(length) if length <= N => self
                .list(read)?
                .try_into()
                .map_err(|_| self.must_be(&what())),
            _ => Err(self.must_be_numeric(&what())),
        }
    }

    pub fn string(self) -> Result<&'a str> {
        self.value
            .get_ref()
            .as_str()
            .ok_or_else(|| self.must_be("text in quotes"))
    }

    /// Text, read as the flag of the same name reads it.
    pub fn parsed<T: FromStr<Err = String>>(self) -> Result<T> {
        let parsed = self.string()?.parse();
        parsed.map_err(|cause| self.error(format!("in `{}`: {cause}", self.key)))
    }

    /// A colour in sRGB: a name, `#rrggbb`, or three numbers.
    pub fn display_color(self) -> Result<Color> {
        match self.string() {
            Ok(text) => colors::parse_color(text).map_err(|cause| self.error(cause)),
            Err(_) => colors::from_srgb(self.one_or_three(Self::number)?)
                .ok_or_else(|| self.must_be("from 0 to 1, or from 0 to 255")),
        }
    }

    /// The file that this names, relative to `folder`.
    pub fn file(self, folder: &Path) -> Result<PathBuf> {
        let name = self.string()?;
        files::find(folder, name).ok_or_else(|| {
            let cause = format!("there is no file {}", folder.join(name).display());
            LoadError::new(ErrorKind::Io, cause)
                .at(self.place())
                .advise("Paths are relative to the scene file")
        })
    }

    pub fn flag(self) -> Result<bool> {
        self.value
            .get_ref()
            .as_bool()
            .ok_or_else(|| self.must_be("true or false"))
    }

    /// What the name in this value stands for.
    pub fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Result<T> {
        let name = self.string()?;
        let found = choices
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|&(_, choice)| choice).ok_or_else(|| {
            let names: Vec<_> = choices
                .iter()
                .map(|(known, _)| format!("\"{known}\""))
                .collect();
            self.must_be(&names.join(" or "))
        })
    }

    fn as_integer(self) -> Option<i128> {
        let integer = self.value.get_ref().as_integer()?;
        i128::from_str_radix(integer.as_str(), integer.radix()).ok()
    }

    /// A finite number, written with or without a decimal point.
    pub fn number(self) -> Result<f64> {
        let float = || self.value.get_ref().as_float()?.as_str().parse().ok();
        match self
            .as_integer()
            .map(|integer| integer as f64)
            .or_else(float)
        {
            Some(number) if number.abs() <= MAX_COORDINATE => Ok(number),
            Some(_) => Err(self.must_be(&format!("a finite number within ±{MAX_COORDINATE:e}"))),
            None => Err(self.must_be_numeric("a number")),
        }
    }

    /// A number for which `test` holds; `what` puts the test in words.
    pub fn number_that(self, what: &str, test: impl FnOnce(f64) -> bool) -> Result<f64> {
        let number = self.number()?;
        if test(number) {
            Ok(number)
        } else {
            Err(self.must_be(what))
        }
    }

    pub fn positive(self) -> Result<f64> {
        self.number_that("more than 0", |number| number > 0.0)
    }

    pub fn non_negative(self) -> Result<f64> {
        self.number_that("0 or more", |number| number >= 0.0)
    }

    pub fn fraction(self) -> Result<f32> {
        Ok(self.number_that("from 0 to 1", |number| (0.0..=1.0).contains(&number))? as f32)
    }

    /// A whole number in `range`, which may also be written as `1e6`.
    pub fn whole<T: TryFrom<i128> + PartialOrd + std::fmt::Display>(
        self,
        range: RangeInclusive<T>,
    ) -> Result<T> {
        let float = || {
            self.number()
                .ok()
                .filter(|number| number.fract() == 0.0)
                .map(|number| number as i128)
        };
        let whole = self
            .as_integer()
            .or_else(float)
            .and_then(|integer| T::try_from(integer).ok());
        whole.filter(|whole| range.contains(whole)).ok_or_else(|| {
            self.must_be(&format!(
                "a whole number from {} to {}",
                range.start(),
                range.end()
            ))
        })
    }

    pub fn vector(self) -> Result<Vector3<f64>> {
        self.array::<_, 3>(Self::number).map(Vector3::from)
    }

    pub fn point(self) -> Result<Point3<f64>> {
        self.vector().map(Point3::from)
    }

    /// A non-zero vector, scaled to unit length.
    pub fn direction(self) -> Result<Vector3<f64>> {
        self.vector()?
            .try_normalize(0.0)
            .ok_or_else(|| self.must_be("a direction of non-zero length"))
    }

    /// Three numbers, or one that stands for all three.
    pub fn one_or_three<T: Copy>(self, mut read: impl FnMut(Self) -> Result<T>) -> Result<[T; 3]> {
        if self.is_array() {
            self.array(read)
        } else {
            read(self).map(|one| [one; 3])
        }
    }

    /// An amount of light in each channel.
    pub fn light(self) -> Result<Color> {
        self.one_or_three(|channel| channel.non_negative().map(|value| value as f32))
            .map(Color::from)
    }
}

/// A table of values.
#[derive(Clone, Copy)]
pub struct Table<'a> {
    text: &'a str,
    key: &'a str,
    offset: usize,
    table: &'a DeTable<'a>,
}

impl<'a> Table<'a> {
    pub fn root(text: &'a str, table: &'a DeTable<'a>) -> Self {
        Self {
            text,
            key: "",
            offset: 0,
            table,
        }
    }

    /// Where the table starts.
    pub fn place(&self) -> Place {
        place(self.text, self.offset)
    }

    pub fn error(&self, cause: impl Into<String>) -> LoadError {
        LoadError::malformed(cause).at(self.place())
    }

    /// Fails on the first key in the file that is not `known`.
    pub fn allow(self, known: &[&str]) -> Result<Self> {
        let unknown = self
            .table
            .keys()
            .filter(|key| !known.contains(&key.get_ref().as_ref()));
        let Some(key) = unknown.min_by_key(|key| key.span().start) else {
            return Ok(self);
        };
        let within = if self.key.is_empty() {
            String::new()
        } else {
            format!(" in {}", quote(self.key.as_bytes()))
        };
        let error = LoadError::malformed(format!(
            "unknown key {}{within}",
            quote(key.get_ref().as_bytes())
        ));
        Err(error
            .at(place(self.text, key.span().start))
            .advise(suggest(key.get_ref(), known)))
    }

    pub fn values(self) -> impl Iterator<Item = Value<'a>> {
        self.table.iter().map(move |(key, value)| Value {
            text: self.text,
            key: key.get_ref(),
            value,
        })
    }

    pub fn get(&self, key: &str) -> Option<Value<'a>> {
        let (key, value) = self.table.get_key_value(key)?;
        Some(Value {
            text: self.text,
            key: key.get_ref(),
            value,
        })
    }

    pub fn require(&self, key: &str) -> Result<Value<'a>> {
        self.get(key)
            .ok_or_else(|| self.error(format!("`{}` needs the key `{key}`", self.key)))
    }

    /// Reads `key` if it is there.
    pub fn optional<T>(
        &self,
        key: &str,
        read: impl FnOnce(Value<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// Reads `key`, or gives `default` if it is not there.
    pub fn or<T>(
        &self,
        key: &str,
        default: T,
        read: impl FnOnce(Value<'a>) -> Result<T>,
    ) -> Result<T> {
        self.get(key).map_or(Ok(default), read)
    }
}
