//! Unpacks a GLB file, parses the JSON, and refuses versions and extensions that cannot be read.

use std::collections::HashSet;

use serde_json::Value;

use super::document::{Document, REEXPORT, invalid};
use crate::text::{self, DECIMAL_COMMA_ADVICE, has_decimal_comma, quote, to_text};
use crate::warnings::Warnings;
use crate::{LoadError, Place, Result};

/// The extensions that are read.
const EXTENSIONS: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
];

/// Where the first chunk of a GLB file starts, and the size of a chunk's own header.
const FIRST_CHUNK: usize = 12;
const CHUNK_HEADER: usize = 8;

/// The document, and the binary chunk of a GLB file. The first bytes tell GLB from JSON.
pub fn open<'a>(file: &'a [u8], warnings: &mut Warnings) -> Result<(Document, Option<&'a [u8]>)> {
    let (document, binary) = if file.starts_with(b"glTF") {
        let (json, binary) = chunks(file)?;
        (parse(json, Some(FIRST_CHUNK + CHUNK_HEADER))?, binary)
    } else {
        (parse(file, None)?, None)
    };
    match document.asset.version.as_deref() {
        Some(version) if version.split('.').next() == Some("2") => {}
        Some(version) => return Err(wrong_version(&quote(version.as_bytes()))),
        None => return Err(invalid("there is no `asset.version`, so this is not glTF")),
    }
    if let Some(version) = &document.asset.min_version
        && is_after_2_0(version)
    {
        let version = quote(version.as_bytes());
        let cause = format!("the file's `minVersion` is {version}, but only glTF 2.0 can be read");
        return Err(LoadError::malformed(cause).advise("Export it as glTF 2.0"));
    }
    let (used, required) = (&document.extensions_used, &document.extensions_required);
    if let Some(names) = unknown(required.iter().filter(|name| !leaves_geometry_alone(name))) {
        let cause = format!("the file requires an extension that cannot be read: {names}");
        return Err(LoadError::malformed(cause).advise("Export it without that extension"));
    }
    if let Some(names) = unknown(used.iter().chain(required)) {
        warnings.add_distinct(&format!("these extensions are ignored: {names}"));
    }
    Ok((document, binary))
}

fn is_after_2_0(version: &str) -> bool {
    let mut numbers = version.split('.').map(|number| number.parse().unwrap_or(0));
    (numbers.next(), numbers.next()) > (Some(2_u64), Some(0))
}

/// Whether the shapes can be read without an extension. Its name is `VENDOR_scope_feature`.
fn leaves_geometry_alone(extension: &str) -> bool {
    const SCOPES: [&str; 9] = [
        "animation",
        "audio",
        "interactivity",
        "lights",
        "materials",
        "physics",
        "techniques",
        "texture",
        "xmp",
    ];
    extension
        .split('_')
        .nth(1)
        .is_some_and(|scope| SCOPES.contains(&scope))
}

/// The distinct names that are not among [`EXTENSIONS`], as a list for a message.
fn unknown<'a>(extensions: impl Iterator<Item = &'a String>) -> Option<String> {
    let mut seen = HashSet::new();
    let names: Vec<_> = extensions
        .filter(|name| !EXTENSIONS.contains(&name.as_str()) && seen.insert(*name))
        .map(|name| quote(name.as_bytes()))
        .collect();
    (!names.is_empty()).then(|| names.join(", "))
}

fn wrong_version(version: &str) -> LoadError {
    LoadError::malformed(format!("the glTF version is {version}")).advise("Export it as glTF 2.0")
}

fn chunks(file: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let cut_short = |at: usize, what: String| {
        LoadError::malformed(format!("the file ends before {what}"))
            .at(Place::Byte(at))
            .advise("Copy or export the file again")
    };
    let word = |at: usize| match file[at.min(file.len())..].first_chunk() {
        Some(&bytes) => Ok(u32::from_le_bytes(bytes) as usize),
        None => Err(cut_short(at, "its headers do".into())),
    };
    let chunk = |at: usize| {
        let length = word(at)?;
        file.get(at + CHUNK_HEADER..)
            .and_then(|rest| rest.get(..length))
            .ok_or_else(|| cut_short(at, format!("its chunk of {length} bytes does")))
    };
    let is_chunk = |at: usize, kind: &[u8]| file.get(at + 4..at + CHUNK_HEADER) == Some(kind);

    let version = word(4)?;
    if version != 2 {
        return Err(wrong_version(&version.to_string()).at(Place::Byte(4)));
    }
    let json = chunk(FIRST_CHUNK)?;
    if !is_chunk(FIRST_CHUNK, b"JSON") {
        return Err(invalid("the first chunk is not JSON").at(Place::Byte(FIRST_CHUNK)));
    }
    let second = FIRST_CHUNK + CHUNK_HEADER + json.len();
    let binary = is_chunk(second, b"BIN\0").then(|| chunk(second));
    Ok((json, binary.transpose()?))
}

/// `offset` is where the JSON starts, if it is part of a binary file.
fn parse(json: &[u8], offset: Option<usize>) -> Result<Document> {
    let json = text::decode(json);
    let json = to_text(&json);
    // Some exporters pad the chunk with zeros, not spaces.
    let json = json.trim_end_matches('\0');
    let document = serde_json::from_str(json).or_else(|error| parse_loosely(json).ok_or(error));
    document.map_err(|error| {
        if let Some(version) = old_version(json) {
            return wrong_version(&quote(version.as_bytes()));
        }
        let lines_before = json.split('\n').take(error.line().saturating_sub(1));
        let at = lines_before.map(|line| line.len() + 1).sum::<usize>() + error.column();
        let at = at.min(json.len());
        let nearby = &json.as_bytes()[at.saturating_sub(4)..json.len().min(at + 2)];
        let cause = error.to_string();
        let cause = cause
            .rsplit_once(" at line ")
            .map_or(&*cause, |(start, _)| start);
        let place = match offset {
            Some(offset) => Place::Byte(offset + at),
            None => Place::Line(text::line_at(json.as_bytes(), at.saturating_sub(1))),
        };
        LoadError::malformed(format!("the JSON is not glTF: {cause}"))
            .at(place)
            .advise(if error.is_syntax() && has_decimal_comma(nearby) {
                DECIMAL_COMMA_ADVICE
            } else {
                REEXPORT
            })
    })
}

/// The specification lets an integer be written as `3.0`, and some exporters write `null` for a key
/// that they do not set. Python writes `NaN` in the bounds of a mesh with such a vertex. This is
/// slower, and its errors have no place.
fn parse_loosely(json: &str) -> Option<Document> {
    fn tidy(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(tidy),
            Value::Object(keys) => {
                keys.retain(|_, value| !value.is_null());
                keys.values_mut().for_each(tidy);
            }
            _ => {
                if let Some(whole) = value.as_f64().filter(|&x| x as u64 as f64 == x) {
                    *value = (whole as u64).into();
                }
            }
        }
    }
    let mut value = serde_json::from_str(&with_null_for_non_finite(json)).ok()?;
    tidy(&mut value);
    serde_json::from_value(value).ok()
}

fn with_null_for_non_finite(json: &str) -> String {
    let (mut is_string, mut mended) = (false, String::with_capacity(json.len()));
    for piece in json.split_inclusive('"') {
        if is_string {
            mended += piece;
        } else {
            let words = ["NaN", "-Infinity", "Infinity"];
            mended += &words
                .iter()
                .fold(piece.to_owned(), |text, word| text.replace(word, "null"));
        }
        // A quote after an odd number of backslashes is part of the string.
        let backslashes = piece
            .bytes()
            .rev()
            .skip(1)
            .take_while(|&byte| byte == b'\\');
        is_string ^= backslashes.count() % 2 == 0;
    }
    mended
}

/// Version 1 has objects where version 2 has arrays, so it fails to parse before it is checked.
fn old_version(json: &str) -> Option<String> {
    #[derive(serde::Deserialize)]
    struct Head {
        asset: super::document::Asset,
    }
    let version = serde_json::from_str::<Head>(json).ok()?.asset.version?;
    version.starts_with(['0', '1']).then_some(version)
}
