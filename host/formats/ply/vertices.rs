//! The `vertex` element.

use nalgebra::{Point3, Vector3};

use super::body::Body;
use super::color::ColorColumns;
use super::header::Element;
use super::{Reader, warn_of_unused};
use crate::formats::tokens::out_of_range;
use crate::formats::{LoadError, Result, images, reserve};
use crate::limits::MAX_COORDINATE;

pub const NORMAL: [&str; 3] = ["nx", "ny", "nz"];
const UV_NAMES: [[&str; 2]; 4] = [
    ["u", "v"],
    ["s", "t"],
    ["texture_u", "texture_v"],
    ["texture_s", "texture_t"],
];

/// Where each attribute is among the element's properties.
struct Columns {
    position: [usize; 3],
    normal: Option<[usize; 3]>,
    uv: Option<[usize; 2]>,
    color: Option<ColorColumns>,
}

impl Columns {
    fn find(element: &Element) -> Result<Self> {
        let column = |name| {
            element.scalar(name).ok_or_else(|| {
                LoadError::malformed(format!("the `vertex` element has no property `{name}`"))
            })
        };
        Ok(Self {
            position: [column("x")?, column("y")?, column("z")?],
            normal: element.scalars(NORMAL),
            uv: UV_NAMES
                .into_iter()
                .find_map(|names| element.scalars(names)),
            color: ColorColumns::find(element),
        })
    }

    fn used(&self) -> Vec<usize> {
        let attributes = self.normal.iter().flatten().chain(self.uv.iter().flatten());
        let colors = self.color.iter().flat_map(ColorColumns::used);
        self.position
            .iter()
            .chain(attributes)
            .copied()
            .chain(colors)
            .collect()
    }
}

impl Reader {
    pub(super) fn vertices<'a, B: Body<'a>>(
        &mut self,
        element: &Element,
        body: &mut B,
    ) -> Result<()> {
        let columns = Columns::find(element)?;
        warn_of_unused(element, &columns.used(), &mut self.warnings);
        let count_if = |is_present: bool| usize::from(is_present) * element.count;
        let geometry = &mut self.geometry;
        reserve(&mut geometry.positions, element.count, "vertices")?;
        reserve(
            &mut geometry.normals,
            count_if(columns.normal.is_some()),
            "normals",
        )?;
        reserve(
            &mut geometry.colors,
            count_if(columns.color.is_some()),
            "colours",
        )?;
        reserve(
            &mut self.vertex_uvs,
            count_if(columns.uv.is_some()),
            "vertices",
        )?;

        let bad_coordinate = |body: &B, value| body.error(out_of_range("a coordinate", value));
        if let Some((fields, size)) = element.fixed_layout()
            && let Some(records) = body
                .remaining()
                .and_then(|rest| rest.get(..size * element.count))
        {
            // Only the properties in use are decoded, straight from their places in the record.
            for record in records.chunks_exact(size) {
                let added = self.add_vertex(&columns, |column| {
                    fields[column].read(record, B::BIG_ENDIAN)
                });
                added.map_err(|value| bad_coordinate(body, value))?;
                body.advance(size);
            }
        } else {
            let mut values = vec![0.0; element.properties.len()];
            for _ in 0..element.count {
                body.start_record();
                for (value, property) in values.iter_mut().zip(&element.properties) {
                    match property.length {
                        None => *value = body.value(property.scalar, property)?,
                        Some(_) => body.skip(property)?,
                    }
                }
                let added = self.add_vertex(&columns, |column| values[column]);
                added.map_err(|value| bad_coordinate(body, value))?;
                self.end_record(body);
            }
        }
        if let Some(color) = &columns.color {
            color.finish(&mut self.geometry.colors, &mut self.warnings);
        }
        Ok(())
    }

    /// The error is a coordinate that is out of range.
    #[inline(always)]
    fn add_vertex(
        &mut self,
        columns: &Columns,
        value: impl Fn(usize) -> f64,
    ) -> std::result::Result<(), f64> {
        let [x, y, z] = columns.position;
        let point = [value(x), value(y), value(z)];
        for coordinate in point {
            if coordinate.is_nan() || coordinate.abs() > MAX_COORDINATE {
                return Err(coordinate);
            }
        }
        self.geometry.positions.push(Point3::from(point));
        if let Some([x, y, z]) = columns.normal {
            let normal = Vector3::new(value(x) as f32, value(y) as f32, value(z) as f32);
            self.geometry.normals.push(normal);
        }
        if let Some([u, v]) = columns.uv {
            self.vertex_uvs
                .push(images::flipped_uv([value(u), value(v)]));
        }
        if let Some(color) = &columns.color {
            self.geometry.colors.push(color.raw(value));
        }
        Ok(())
    }
}
