//! The `face` and `tristrips` elements.

use super::body::Body;
use super::color::ColorColumns;
use super::header::{Element, Property, Scalar};
use super::reader::{Reader, find_column, warn_of_unused};
use crate::polygon::{self, Corner, Label};
use crate::{LoadError, Result, check_counts, huge_pages, uv};
use gridray_scene::{NO_INDEX, NO_UVS, WHITE};

/// Where each attribute is among the element's properties.
struct Columns {
    indices: usize,
    /// A list with u and v for each corner.
    uvs: Option<usize>,
    /// Which of the header's texture files the face uses.
    texture: Option<usize>,
    color: Option<ColorColumns>,
}

impl Columns {
    fn find(element: &Element, is_strip: bool) -> Result<Self> {
        let indices = element
            .list("vertex_indices")
            .or(element.list("vertex_index"));
        Ok(Self {
            indices: indices.ok_or_else(|| {
                let name = &element.name;
                LoadError::malformed(format!("the `{name}` element has no list `vertex_indices`"))
            })?,
            uvs: element.list("texcoord").filter(|_| !is_strip),
            texture: element.scalar("texnumber"),
            color: ColorColumns::find(element),
        })
    }

    fn used(&self) -> Vec<usize> {
        let colors = self.color.iter().flat_map(ColorColumns::used);
        colors
            .chain(self.uvs)
            .chain(self.texture)
            .chain([self.indices])
            .collect()
    }
}

impl Reader {
    pub(super) fn faces<'a>(&mut self, element: &Element, body: &mut impl Body<'a>) -> Result<()> {
        let is_strip = element.name == "tristrips";
        let columns = Columns::find(element, is_strip)?;
        let wanted = (self.face_column.as_ref()).and_then(|it| find_column(element, &it.name));
        let used = Vec::from_iter(columns.used().into_iter().chain(wanted));
        warn_of_unused(element, &used, &mut self.warnings);
        check_counts([element.count, 0, 0, 0])?;
        // Only a hint: a failure here need not be one later, since the faces may be empty.
        huge_pages::try_reserve(&mut self.geometry.triangles, element.count).ok();
        let first_triangle = self.geometry.triangles.len();

        let is_plain = !is_strip
            && matches!(
                &element.properties[..],
                [Property {
                    length: Some(Scalar::U8 | Scalar::I8),
                    scalar: Scalar::I32 | Scalar::U32,
                    ..
                }]
            );
        let (mut corners, mut uvs, mut colors) = (Vec::new(), Vec::new(), Vec::new());
        let mut values = vec![0.0; element.properties.len()];
        for _ in 0..element.count {
            if is_plain && let Some([a, b, c]) = body.plain_triangle(self.vertex_count as u32) {
                self.polygon(&[self.corner(a), self.corner(b), self.corner(c)], 0);
                continue;
            }
            body.start_record();
            uvs.clear();
            for (column, property) in element.properties.iter().enumerate() {
                match property.length {
                    None => values[column] = body.value(property.scalar, property)?,
                    Some(length) if column == columns.indices => {
                        self.read_corners(body, length, property, is_strip, &mut corners)?;
                    }
                    Some(length) if Some(column) == columns.uvs => {
                        for _ in 0..body.length(length, property)? {
                            uvs.push(body.value(property.scalar, property)?);
                        }
                    }
                    Some(_) => body.skip(property)?,
                }
            }
            self.end_record(body);

            let material = columns
                .texture
                .map_or(0, |column| self.material(values[column]));
            if is_strip {
                self.strips(&corners, material);
            } else {
                self.add_uvs(&uvs, corners.len());
                self.polygon(&corners, material);
            }
            if let Some((column, place)) = self.face_column.as_mut().zip(wanted) {
                column
                    .values
                    .resize(self.geometry.triangles.len(), values[place]);
            }
            if let Some(color) = &columns.color {
                let triangles = self.geometry.triangles.len() - first_triangle;
                colors.resize(triangles, color.read(|column| values[column]));
            }
        }
        if let Some(color) = &columns.color {
            color.finish(&mut colors, &mut self.warnings);
            self.triangle_colors.resize(first_triangle, WHITE);
            self.triangle_colors.append(&mut colors);
        }
        Ok(())
    }

    #[inline(always)]
    fn corner(&self, position: u32) -> Corner {
        Corner {
            position,
            normal: if self.has_normals { position } else { NO_INDEX },
        }
    }

    /// In a strip, a corner at [`NO_INDEX`] stands for a restart.
    #[inline(always)]
    fn read_corners<'a>(
        &self,
        body: &mut impl Body<'a>,
        length: Scalar,
        indices: &Property,
        is_strip: bool,
        corners: &mut Vec<Corner>,
    ) -> Result<()> {
        corners.clear();
        let count = self.vertex_count;
        for _ in 0..body.length(length, indices)? {
            let value = body.value(indices.scalar, indices)?;
            let position = value as u32;
            if f64::from(position) == value && (position as usize) < count {
                corners.push(self.corner(position));
            } else if is_strip && (value == -1.0 || value == f64::from(u32::MAX)) {
                corners.push(Corner::flat(NO_INDEX));
            } else {
                return Err(body.error(format!(
                    "the vertex index {value} is out of range: the file has {count}, counted from 0"
                )));
            }
        }
        Ok(())
    }

    /// The material for a `texnumber`. The one after the textures' is plain.
    fn material(&self, number: f64) -> u32 {
        if number >= 0.0 {
            (number as u32).min(self.texture_count)
        } else {
            self.texture_count
        }
    }

    /// Comes before the polygon is added.
    #[inline]
    fn add_uvs(&mut self, values: &[f64], corners: usize) {
        if values.len() != 2 * corners {
            if !values.is_empty() {
                self.warnings
                    .add("`texcoord` lists without two values for each corner are ignored");
            }
        } else if let [first, rim @ ..] = values.as_chunks().0 {
            let fan = rim
                .array_windows()
                .map(|&[b, c]| [*first, b, c].map(uv::flipped));
            self.geometry
                .uvs
                .resize(self.geometry.triangles.len(), NO_UVS);
            self.geometry.uvs.extend(fan);
        }
    }

    #[inline(always)]
    fn polygon(&mut self, corners: &[Corner], material: u32) {
        if corners.len() < 3 {
            self.warnings
                .add("faces with fewer than three corners are ignored");
        }
        self.has_polygons |= corners.len() > 3;
        let label = Label {
            material,
            object: 0,
            face: self.next_face,
        };
        polygon::push_fan(&mut self.geometry.triangles, corners, label);
        self.next_face += 1;
    }

    /// Each triangle of a strip is a face. Those with a repeated vertex only join strips.
    fn strips(&mut self, corners: &[Corner], material: u32) {
        for strip in corners.split(|corner| corner.position == NO_INDEX) {
            for (k, &[a, b, c]) in strip.array_windows().enumerate() {
                if a.position != b.position && b.position != c.position && a.position != c.position
                {
                    self.polygon(&if k % 2 == 0 { [a, b, c] } else { [b, a, c] }, material);
                }
            }
        }
    }
}
