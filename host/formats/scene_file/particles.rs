//! The keys of a `[[model]]` that say how its file is read, and how its atoms or points are drawn.

use std::path::Path;

use super::value::{Table, Value};
use crate::{LoadOptions, Result, Style, files};

pub fn options(table: &Table, folder: &Path) -> Result<LoadOptions> {
    let terms = |key| table.or(key, Vec::new(), terms);
    Ok(LoadOptions {
        format: table.optional("format", name)?,
        columns: terms("columns")?,
        frame: table.optional("frame", |value| value.whole(0..=u32::MAX as usize))?,
        assembly: table.or("assembly", None, |value| match value.flag() {
            Ok(is_wanted) => Ok(is_wanted.then(String::new)),
            Err(_) => name(value).map(Some),
        })?,
        style: table.optional("style", |value| value.choice(&Style::NAMES))?,
        radius: table.optional("radius", Value::positive)?,
        color_by: table.optional("color_by", name)?,
        color_range: table.optional("color_range", |value| {
            match value.array(Value::number)? {
                [low, high] if low == high => Err(value.must_be("two different numbers")),
                range => Ok(range),
            }
        })?,
        elements: terms("element")?,
        chains: terms("chain")?,
        residues: terms("residue")?,
        hide_water: table.or("hide_water", false, Value::flag)?,
        trajectory: table.optional("trajectory", |value| {
            let name = value.string()?;
            Ok(files::find(folder, name).unwrap_or_else(|| folder.join(name)))
        })?,
        assets: table.or("assets", Vec::new(), |value| {
            let path = |name: Value| Ok(folder.join(name.string()?));
            if value.is_array() {
                value.list(path)
            } else {
                Ok(vec![path(value)?])
            }
        })?,
        ..LoadOptions::default()
    })
}

/// Text, or a whole number that serves as a name.
fn name(value: Value) -> Result<String> {
    match value.whole(i64::MIN..=i64::MAX) {
        Ok(number) => Ok(number.to_string()),
        Err(_) => value.string().map(str::to_owned),
    }
}

/// A list of names, or names with commas between them as in the flags.
fn terms(value: Value) -> Result<Vec<String>> {
    if !value.is_array() {
        return Ok(name(value)?.split(',').map(str::to_owned).collect());
    }
    match value.list(name)? {
        names if names.is_empty() => Err(value.must_be("a list of 1 or more names")),
        names => Ok(names),
    }
}
