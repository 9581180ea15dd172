//! The keys of a `[[model]]` that say how its file is read, and how its atoms or points are drawn.

use std::path::Path;
use std::str::FromStr;

use super::value::{Table, Value};
use crate::{Colormap, LoadOptions, Result, Show, Slice, Style, files};
use gridray_scene::Preset;

pub fn options(table: &Table, folder: &Path) -> Result<LoadOptions> {
    let terms = |key| table.or(key, Vec::new(), terms);
    Ok(LoadOptions {
        format: table.optional("format", name)?,
        columns: terms("columns")?,
        frame: table.optional("frame", |value| value.whole(0..=u32::MAX as usize))?,
        animation_time: table.optional("animation_time", Value::number)?,
        animation: table.optional("animation", name)?,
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
        preset: table.optional("preset", |value| value.choice(&Preset::NAMES))?,
        select: table.optional("select", Value::parsed)?,
        show: table.or("show", Vec::new(), |value| one_or_more(value, show))?,
        types: table.or("types", Vec::new(), pairs)?,
        bonds: table.or("bond", Vec::new(), pairs)?,
        colormap: table.optional("colormap", |value| value.choice(&Colormap::NAMES))?,
        cell: table.optional("cell", Value::flag)?,
        supercell: table.optional("supercell", |value| {
            value.one_or_three(|it| it.whole(1..=u32::MAX))
        })?,
        wrap: table.or("wrap", false, Value::flag)?,
        whole: table.or("whole", false, Value::flag)?,
        center: table.optional("center", Value::parsed)?,
        fit: table.optional("fit", Value::parsed)?,
        slice: table.optional("slice", |value| {
            Slice::new(&value.list(Value::number)?).map_err(|what| value.must_be(what))
        })?,
        iso: table.or("iso", Vec::new(), |value| one_or_more(value, Value::number))?,
        zoom_to: table.optional("zoom_to", Value::parsed)?,
        trajectory: table.optional("trajectory", |value| {
            let name = value.string()?;
            Ok(files::find(folder, name).unwrap_or_else(|| folder.join(name)))
        })?,
        assets: table.or("assets", Vec::new(), |value| {
            one_or_more(value, |name| Ok(folder.join(name.string()?)))
        })?,
        ..LoadOptions::default()
    })
}

fn one_or_more<'a, T>(value: Value<'a>, read: impl Fn(Value<'a>) -> Result<T>) -> Result<Vec<T>> {
    match value.is_array() {
        true => value.list(read),
        false => Ok(vec![read(value)?]),
    }
}

/// A table, or text as in the flag.
fn show(value: Value) -> Result<Show> {
    if !value.is_table() {
        return value.parsed();
    }
    let table = value
        .table()?
        .allow(&[&["style", "select"][..], &Show::KEYS].concat())?;
    let is_share = |alpha| alpha > 0.0 && alpha <= 1.0;
    Ok(Show {
        style: table.require("style")?.choice(&Style::NAMES)?,
        select: table.optional("select", Value::parsed)?,
        color: table.optional("color", Value::display_color)?,
        color_by: table.optional("color_by", name)?,
        alpha: table.optional("alpha", |it| {
            Ok(it.number_that("above 0 and at most 1", is_share)? as f32)
        })?,
        radius: table.optional("radius", Value::positive)?,
    })
}

/// A table such as `{ 1 = "Si" }`, or `NAME=VALUE` pairs as in the flags.
fn pairs<T: FromStr<Err = String>>(value: Value) -> Result<Vec<T>> {
    let parse = |text: String, place: Value| {
        text.parse()
            .map_err(|cause| place.error(format!("in `{}`: {cause}", value.key)))
    };
    if !value.is_table() {
        return terms(value)?
            .into_iter()
            .map(|text| parse(text, value))
            .collect();
    }
    let pair = |item: Value| {
        let text = item
            .number()
            .map(|it| it.to_string())
            .or_else(|_| name(item))?;
        parse(format!("{}={text}", item.key), item)
    };
    value.table()?.values().map(pair).collect()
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
