//! Keys of parsed TOML tables, with errors that give the line.

use toml::de::DeTable;

use super::value::{Value, place};
use crate::text::quote;
use crate::{LoadError, Place, Result};

/// A table of values.
#[derive(Clone, Copy)]
pub struct Table<'a> {
    text: &'a str,
    key: &'a str,
    offset: usize,
    table: &'a DeTable<'a>,
}

/// Advice for an unknown name: the nearest known one, or else all of them.
pub fn suggest(name: &str, known: &[&str]) -> String {
    let name = name.to_lowercase();
    let likeness =
        |known: &&&str| (1000.0 * strsim::jaro_winkler(&name, &known.to_lowercase())) as u32;
    match known.iter().max_by_key(likeness) {
        Some(nearest) if likeness(&nearest) >= 700 => {
            format!("Did you mean {}?", quote(nearest.as_bytes()))
        }
        _ => format!("The choices are {}", known.join(", ")),
    }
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

    /// The table that `value` holds.
    pub fn of(value: Value<'a>) -> Option<Self> {
        let table = value.value.get_ref().as_table()?;
        Some(Self {
            text: value.text,
            key: value.key,
            offset: value.offset(),
            table,
        })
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
