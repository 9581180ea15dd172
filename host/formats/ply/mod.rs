//! Stanford PLY, as text or binary.

mod body;
mod header;

use nalgebra::{Point3, Vector3};

use self::body::{Binary, Body};
use self::header::{Element, Encoding, Header, Property, Scalar};
use super::polygon::{self, Corner, Label};
use super::text::{self, quote};
use super::tokens::{Tokens, out_of_range};
use super::warnings::Warnings;
use super::{LoadError, Result, Source, check_counts, points};
use crate::limits::MAX_COORDINATE;
use crate::scene::{Geometry, Material, NO_INDEX, Scene};

const NORMAL: [&str; 3] = ["nx", "ny", "nz"];

pub fn read(source: &Source) -> Result<Scene> {
    let file = text::decode(source.bytes);
    let mut tokens = Tokens::new(&file);
    let header = Header::read(&mut tokens, &file)?;
    let mut reader = Reader::new(&header)?;
    match header.encoding {
        Encoding::Text => reader.elements(&header, tokens),
        Encoding::LittleEndian => {
            reader.elements(&header, Binary::<false>::new(&file, tokens.offset()))
        }
        Encoding::BigEndian => {
            reader.elements(&header, Binary::<true>::new(&file, tokens.offset()))
        }
    }?;

    let Reader {
        mut geometry,
        mut warnings,
        has_polygons,
        ..
    } = reader;
    if geometry.triangles.is_empty() {
        points::into_spheres(&mut geometry, source.stem());
    } else {
        geometry.objects.push(source.stem());
        if has_polygons {
            polygon::split_concave(&mut geometry);
        }
        warnings.flatten_bad_normals(&mut geometry);
    }
    Ok(Scene {
        geometry,
        materials: vec![Material::default()],
        warnings: warnings.into_messages(),
        ..Scene::default()
    })
}

#[derive(Default)]
struct Reader {
    geometry: Geometry,
    warnings: Warnings,
    /// From the header, because faces may come before vertices.
    vertex_count: usize,
    has_normals: bool,
    has_polygons: bool,
    next_face: u32,
}

impl Reader {
    fn new(header: &Header) -> Result<Self> {
        let mut vertices = header
            .elements
            .iter()
            .filter(|element| element.name == "vertex");
        let Some(element) = vertices.next() else {
            return Ok(Self::default());
        };
        if vertices.next().is_some() {
            return Err(LoadError::malformed(
                "the header declares the `vertex` element twice",
            ));
        }
        check_counts([0, element.count, 0, 0])?;
        let has_normals = NORMAL.iter().all(|name| element.scalar(name).is_some());
        Ok(Self {
            vertex_count: element.count,
            has_normals,
            ..Self::default()
        })
    }

    fn elements(&mut self, header: &Header, mut body: impl Body) -> Result<()> {
        for element in header.elements.iter().filter(|element| element.count > 0) {
            match element.name.as_str() {
                "vertex" => self.vertices(element, &mut body)?,
                "face" | "tristrips" => self.faces(element, &mut body)?,
                name => {
                    self.warnings.add_first("element", || {
                        format!(
                            "unknown elements are ignored, first {}",
                            quote(name.as_bytes())
                        )
                    });
                    let count = if element.properties.is_empty() {
                        0
                    } else {
                        element.count
                    };
                    for _ in 0..count {
                        body.start_record();
                        element
                            .properties
                            .iter()
                            .try_for_each(|property| body.skip(property))?;
                        self.end_record(&mut body);
                    }
                }
            }
        }
        if body.has_more() {
            self.warnings
                .add("the body is longer than the header declares; the rest is ignored");
        }
        Ok(())
    }

    #[inline]
    fn end_record(&mut self, body: &mut impl Body) {
        if body.end_record() {
            self.warnings
                .add("some lines have more values than the header declares; the rest are ignored");
        }
    }

    fn warn_of_unused(&mut self, element: &Element, used: &[usize]) {
        for (_, property) in element
            .properties
            .iter()
            .enumerate()
            .filter(|(index, _)| !used.contains(index))
        {
            match property
                .name
                .trim_start_matches("diffuse_")
                .trim_start_matches("texture_")
            {
                "red" | "green" | "blue" | "alpha" | "r" | "g" | "b" | "a" => {
                    self.warnings.add("vertex and face colours are ignored")
                }
                "u" | "v" | "s" | "t" | "texcoord" => {
                    self.warnings.add("texture coordinates are ignored")
                }
                _ => self.warnings.add_first("property", || {
                    format!(
                        "unknown properties are ignored, first {}",
                        quote(property.name.as_bytes())
                    )
                }),
            }
        }
    }

    fn vertices(&mut self, element: &Element, body: &mut impl Body) -> Result<()> {
        let column = |name| {
            element.scalar(name).ok_or_else(|| {
                LoadError::malformed(format!("the `vertex` element has no property `{name}`"))
            })
        };
        let position = [column("x")?, column("y")?, column("z")?];
        let normal = if self.has_normals {
            Some([column(NORMAL[0])?, column(NORMAL[1])?, column(NORMAL[2])?])
        } else {
            None
        };
        self.warn_of_unused(element, &[position, normal.unwrap_or(position)].concat());

        self.geometry.positions.reserve_exact(element.count);
        self.geometry
            .normals
            .reserve_exact(if self.has_normals { element.count } else { 0 });
        let mut values = vec![0.0; element.properties.len()];
        for _ in 0..element.count {
            body.start_record();
            for (value, property) in values.iter_mut().zip(&element.properties) {
                match property.length {
                    None => *value = body.value(property.scalar, property)?,
                    Some(_) => body.skip(property)?,
                }
            }
            let point = [
                values[position[0]],
                values[position[1]],
                values[position[2]],
            ];
            for value in point {
                if value.is_nan() || value.abs() > MAX_COORDINATE {
                    return Err(body.error(out_of_range("a coordinate", value)));
                }
            }
            self.geometry.positions.push(Point3::from(point));
            if let Some([x, y, z]) = normal {
                self.geometry.normals.push(Vector3::new(
                    values[x] as f32,
                    values[y] as f32,
                    values[z] as f32,
                ));
            }
            self.end_record(body);
        }
        Ok(())
    }

    fn faces(&mut self, element: &Element, body: &mut impl Body) -> Result<()> {
        let is_indices = |property: &Property| {
            matches!(property.name.as_str(), "vertex_indices" | "vertex_index")
        };
        let found = element
            .properties
            .iter()
            .enumerate()
            .find_map(|(column, property)| {
                property
                    .length
                    .filter(|_| is_indices(property))
                    .map(|length| (column, property, length))
            });
        let Some((column, indices, length)) = found else {
            return Err(LoadError::malformed(format!(
                "the `{}` element has no list `vertex_indices`",
                element.name
            )));
        };
        self.warn_of_unused(element, &[column]);
        check_counts([element.count, 0, 0, 0])?;
        // Only a hint: a failure here need not be one later, since the faces may be empty.
        self.geometry
            .triangles
            .try_reserve_exact(element.count)
            .ok();

        let is_strip = element.name == "tristrips";
        let (before, after) = (
            &element.properties[..column],
            &element.properties[column + 1..],
        );
        let (vertex_count, normal_mask) = (
            self.vertex_count,
            if self.has_normals { 0 } else { NO_INDEX },
        );
        let corner = |position| Corner {
            position,
            normal: position | normal_mask,
        };
        let is_plain = !is_strip
            && element.properties.len() == 1
            && length.size() == 1
            && matches!(indices.scalar, Scalar::I32 | Scalar::U32);
        let mut corners = Vec::new();
        for _ in 0..element.count {
            if is_plain && let Some(triangle) = body.plain_triangle(vertex_count as u32) {
                self.polygon(&triangle.map(corner));
                continue;
            }
            body.start_record();
            before.iter().try_for_each(|property| body.skip(property))?;
            corners.clear();
            for _ in 0..body.length(length, indices)? {
                let value = body.value(indices.scalar, indices)?;
                let position = value as u32;
                if f64::from(position) == value && (position as usize) < vertex_count {
                    corners.push(corner(position));
                } else if is_strip && (value == -1.0 || value == f64::from(u32::MAX)) {
                    self.strip(&corners);
                    corners.clear();
                } else {
                    return Err(body.error(format!("the vertex index {value} is out of range: the file has {vertex_count}, counted from 0")));
                }
            }
            if is_strip {
                self.strip(&corners);
            } else {
                self.polygon(&corners);
            }
            after.iter().try_for_each(|property| body.skip(property))?;
            self.end_record(body);
        }
        Ok(())
    }

    #[inline(always)]
    fn polygon(&mut self, corners: &[Corner]) {
        if corners.len() < 3 {
            self.warnings
                .add("faces with fewer than three corners are ignored");
        }
        self.has_polygons |= corners.len() > 3;
        polygon::push_fan(
            &mut self.geometry.triangles,
            corners,
            Label {
                face: self.next_face,
                ..Label::default()
            },
        );
        self.next_face += 1;
    }

    /// Each triangle of a strip is a face. Those with a repeated vertex only join strips.
    fn strip(&mut self, corners: &[Corner]) {
        for (k, &[a, b, c]) in corners.array_windows().enumerate() {
            if a.position != b.position && b.position != c.position && a.position != c.position {
                self.polygon(&if k % 2 == 0 { [a, b, c] } else { [b, a, c] });
            }
        }
    }
}
