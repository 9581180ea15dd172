//! Binary STL: 80 bytes of title, a count, and 50 bytes for each facet.

use super::weld::Welder;
use crate::formats::tokens::out_of_range;
use crate::formats::warnings::Warnings;
use crate::formats::{LoadError, Place, Result, check_counts, colors, reserve};
use crate::limits::MAX_COORDINATE;
use crate::scene::{Geometry, NO_INDEX, Rgba, Triangle};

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
    let mut welder = Welder::new();
    let mut triangles = Vec::new();
    reserve(&mut triangles, facets.len(), "triangles")?;
    for (face, facet) in facets.iter().enumerate() {
        let mut corners = [0; 3];
        // The normal comes first.
        let vertices = facet[12..48].as_chunks::<12>().0;
        for (corner, vertex) in corners.iter_mut().zip(vertices) {
            let words = vertex.as_chunks().0;
            let coordinate = |axis: usize| f64::from(f32::from_le_bytes(words[axis]));
            let point = [coordinate(0), coordinate(1), coordinate(2)];
            for value in point {
                if value.is_nan() || value.abs() > MAX_COORDINATE {
                    let cause = out_of_range(&format!("a coordinate of facet {face}"), value);
                    return Err(LoadError::malformed(cause).at(Place::Byte(HEADER + FACET * face)));
                }
            }
            *corner = welder.index(point);
        }
        triangles.push(Triangle {
            corners,
            normals: [NO_INDEX; 3],
            material: 0,
            object: 0,
            face: face as u32,
        });
    }
    let mut geometry = Geometry {
        positions: welder.positions,
        triangles,
        objects: vec![name],
        ..Geometry::default()
    };
    if let Some(colors) = facet_colors(&file[..TITLE], facets) {
        colors::color_triangles(&mut geometry, &colors);
    }
    Ok(geometry)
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
fn facet_colors(title: &[u8], facets: &[[u8; FACET]]) -> Option<Vec<Rgba>> {
    const PLAIN: [u8; 3] = [218; 3];
    let announced = title
        .windows(9)
        .find_map(|bytes| match *bytes.strip_prefix(b"COLOR=")? {
            [red, green, blue] => Some([red, green, blue]),
            _ => None,
        });
    let own_color = |facet: &[u8; FACET]| {
        let bits = u16::from_le_bytes([facet[48], facet[49]]);
        let channel = |shift: u16| ((bits >> shift & 31) * 255 / 31) as u8;
        match (announced, bits >> 15) {
            (Some(_), 0) => Some([channel(0), channel(5), channel(10)]),
            (None, 1) => Some([channel(10), channel(5), channel(0)]),
            _ => None,
        }
    };
    // Some programs announce a colour and leave every facet's bytes zero, which is not black.
    let is_set = |facet: &[u8; FACET]| facet[48..] != [0, 0];
    let has_own = facets
        .iter()
        .any(|facet| is_set(facet) && own_color(facet).is_some());
    if !has_own && announced.is_none() {
        return None;
    }
    let color = |facet| {
        let own = own_color(facet).filter(|_| has_own);
        let [red, green, blue] = own.or(announced).unwrap_or(PLAIN).map(f32::from);
        [red, green, blue, 1.0]
    };
    let mut colors: Vec<_> = facets.iter().map(color).collect();
    colors::make_linear(&mut colors, Some(255.0));
    Some(colors)
}
