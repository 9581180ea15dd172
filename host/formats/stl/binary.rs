//! Binary STL: 80 bytes of title, a count, and 50 bytes for each facet.

use super::weld::Welder;
use crate::range::{NonFinite, out_of_range, stray_coordinate};
use crate::warnings::Warnings;
use crate::{LoadError, Place, Result, check_counts, colors, huge_pages, reserve};
use gridray_scene::{Geometry, NO_INDEX, Rgba, Triangle};

const TITLE: usize = 80;
const HEADER: usize = TITLE + 4;
const FACET: usize = 50;

fn declared_count(file: &[u8]) -> Option<usize> {
    Some(u32::from_le_bytes(*file.get(TITLE..)?.first_chunk()?) as usize)
}

pub fn has_exact_size(file: &[u8]) -> bool {
    declared_count(file)
        .is_some_and(|count| file.len() as u64 == HEADER as u64 + FACET as u64 * count as u64)
}

pub fn read(file: &[u8], name: String, warnings: &mut Warnings) -> Result<Geometry> {
    let facets = facets(file, warnings)?;
    check_counts([facets.len(), 0, 0, 0])?;
    let (mut welder, mut triangles) = (Welder::new(), Vec::new());
    reserve(&mut triangles, facets.len(), "triangles")?;
    // Only a hint. A closed mesh has half as many vertices as facets, but some are stored twice.
    huge_pages::try_reserve(&mut welder.positions, facets.len()).ok();
    let mut has_attributes = false;
    triangles.extend((0..).zip(facets).map(|(face, facet)| {
        has_attributes |= attribute(facet) != 0;
        let words = facet.as_chunks().0;
        let coordinate = |word: usize| f64::from(f32::from_le_bytes(words[word]));
        let mut corner =
            |word| welder.index([coordinate(word), coordinate(word + 1), coordinate(word + 2)]);
        Triangle {
            // The normal comes first.
            corners: [corner(3), corner(6), corner(9)],
            normals: [NO_INDEX; 3],
            material: 0,
            object: 0,
            face,
        }
    }));
    let mut geometry = Geometry {
        positions: welder.positions,
        triangles,
        objects: vec![name],
        ..Geometry::default()
    };
    let non_finite = check_coordinates(&geometry)?;
    if let Some(colors) = facet_colors(&file[..TITLE], facets, has_attributes) {
        colors::color_triangles(&mut geometry, &colors)?;
    }
    non_finite.remove_from(&mut geometry, warnings)?;
    Ok(geometry)
}

fn check_coordinates(geometry: &Geometry) -> Result<NonFinite> {
    let mut non_finite = NonFinite::default();
    for (vertex, point) in (0..).zip(&geometry.positions) {
        let Some(value) = stray_coordinate(point) else {
            continue;
        };
        non_finite.note(value, || {
            let triangles = geometry.triangles.iter();
            let face = triangles
                .take_while(|triangle| !triangle.corners.contains(&vertex))
                .count();
            let cause = out_of_range(&format!("a coordinate of facet {face}"), value);
            LoadError::malformed(cause).at(Place::Byte(HEADER + FACET * face))
        })?;
    }
    Ok(non_finite)
}

#[inline(always)]
fn attribute(facet: &[u8; FACET]) -> u16 {
    u16::from_le_bytes([facet[48], facet[49]])
}

fn facets<'a>(file: &'a [u8], warnings: &mut Warnings) -> Result<&'a [[u8; FACET]]> {
    let cut_short = |cause: String, at| {
        LoadError::malformed(cause)
            .at(Place::Byte(at))
            .advise("Copy or export the file again, and check that it is STL")
    };
    let count = declared_count(file)
        .ok_or_else(|| cut_short("the file ends inside its header".into(), file.len()))?;
    let (facets, rest) = file[HEADER..].as_chunks();
    if count > facets.len() {
        let cause = format!(
            "the body is shorter than the header declares: its {} bytes cannot hold {count} facets",
            file.len() - HEADER
        );
        return Err(cut_short(cause, TITLE));
    }
    // A writer that streams its facets may never go back to fill in the count.
    if count == 0 && rest.is_empty() && !facets.is_empty() {
        warnings
            .add("the header declares no facets, so their number is taken from the file's size");
        return Ok(facets);
    }
    if count < facets.len() || !rest.is_empty() {
        warnings.add("the body is longer than the header declares; the rest is ignored");
    }
    Ok(&facets[..count])
}

/// The last two bytes of a facet may hold five bits each of red, green and blue. Materialise Magics
/// announces them with `COLOR=` and a default, starts with red, and clears the top bit; VisCAM and
/// SolidView start with blue and set it.
fn facet_colors(title: &[u8], facets: &[[u8; FACET]], has_attributes: bool) -> Option<Vec<Rgba>> {
    const PLAIN: [u8; 3] = [218; 3];
    let announced = title
        .windows(9)
        .find_map(|bytes| match *bytes.strip_prefix(b"COLOR=")? {
            [red, green, blue] => Some([red, green, blue]),
            _ => None,
        });
    let own_color = |facet: &[u8; FACET]| {
        let bits = attribute(facet);
        let channel = |shift: u16| ((bits >> shift & 31) * 255 / 31) as u8;
        match (announced, bits >> 15) {
            (Some(_), 0) => Some([channel(0), channel(5), channel(10)]),
            (None, 1) => Some([channel(10), channel(5), channel(0)]),
            _ => None,
        }
    };
    // Some programs announce a colour and leave every facet's bytes zero, which is not black.
    let is_colored = |facet| attribute(facet) != 0 && own_color(facet).is_some();
    let has_own = has_attributes && facets.iter().any(is_colored);
    if !has_own && announced.is_none() {
        return None;
    }
    let color = |facet| {
        let own = own_color(facet).filter(|_| has_own);
        let [red, green, blue] = own
            .or(announced)
            .unwrap_or(PLAIN)
            .map(|byte| colors::LINEAR_BYTES[usize::from(byte)]);
        [red, green, blue, 1.0]
    };
    Some(facets.iter().map(color).collect())
}
