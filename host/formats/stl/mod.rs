//! STL, as text or binary. Facet normals are not used: the winding says the same, and is right
//! more often.

mod ascii;
mod binary;
mod weld;

use super::text;
use super::warnings::Warnings;
use super::{Result, Source, colors};
use gridray_scene::Scene;

pub fn read(source: &Source) -> Result<Scene> {
    let mut warnings = Warnings::default();
    let read = if is_binary(source.bytes) {
        binary::read
    } else {
        ascii::read
    };
    let geometry = read(source.bytes, source.stem(), &mut warnings)?;
    Ok(Scene {
        materials: vec![colors::plain_material(&geometry)],
        geometry,
        warnings: warnings.into_messages(),
        ..Scene::default()
    })
}

/// Whether a file is binary, even if its title starts with `solid` or like a byte order mark.
pub fn is_binary(file: &[u8]) -> bool {
    binary::has_exact_size(file) || !looks_like_text(&text::decode(&file[..file.len().min(514)]))
}

/// A binary file of the wrong size has a zero byte or a control code in its count or first facets.
fn looks_like_text(text: &[u8]) -> bool {
    let start = &text[..text.len().min(256)];
    let is_padded = start
        .windows(8)
        .any(|word| word.eq_ignore_ascii_case(b"endsolid"));
    is_padded || !start.iter().any(|&byte| byte < b'\t')
}
