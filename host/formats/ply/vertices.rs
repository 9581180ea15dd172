//! The `vertex` element.

use nalgebra::{Point3, Vector3};

use super::body::Body;
use super::color::ColorColumns;
use super::header::Element;
use super::reader::{NORMAL, Reader, warn_of_unused};
use super::records::Records;
use crate::range::{is_in_range, out_of_range, stray_coordinate};
use crate::{LoadError, Result, reserve, uv};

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
        if element.scalar("packed_position").is_some() {
            let cause =
                "this is a compressed Gaussian splat, as SuperSplat writes it, which is not read";
            return Err(LoadError::malformed(cause).advise("Export it as an uncompressed PLY file"));
        }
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
        let mut used = columns.used();
        used.extend(&self.value_columns);
        warn_of_unused(element, &used, &mut self.warnings);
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

        if let Some((fields, size)) = element.fixed_layout()
            && let Some(bytes) = body
                .remaining()
                .and_then(|rest| rest.get(..size * element.count))
        {
            let records = Records {
                bytes,
                size,
                fields: &fields,
                is_big_endian: B::BIG_ENDIAN,
            };
            self.binary_vertices(&columns, records, body)?;
        } else {
            self.vertices_by_value(&columns, element, body)?;
        }
        if let Some(color) = &columns.color {
            color.finish(&mut self.geometry.colors, &mut self.warnings);
        }
        Ok(())
    }

    fn binary_vertices<'a>(
        &mut self,
        columns: &Columns,
        records: Records,
        body: &mut impl Body<'a>,
    ) -> Result<()> {
        let geometry = &mut self.geometry;
        for block in records.blocks() {
            let first = geometry.positions.len();
            block.decode(columns.position, &mut geometry.positions, Point3::from);
            for (record, point) in geometry.positions[first..].iter().enumerate() {
                if let Some(value) = too_large(point, &mut self.has_holes) {
                    body.advance(record * block.size);
                    return Err(body.error(out_of_range("a coordinate", value)));
                }
            }
            if let Some(columns) = columns.normal {
                block.decode(columns, &mut geometry.normals, normal);
            }
            if let Some(columns) = columns.uv {
                block.decode(columns, &mut self.vertex_uvs, uv::flipped);
            }
            if let Some(color) = &columns.color {
                color.decode(block, &mut geometry.colors);
            }
            for (column, &place) in self
                .point_columns
                .values
                .iter_mut()
                .zip(&self.value_columns)
            {
                block.decode([place], &mut column.values, |[value]| value);
            }
            body.advance(block.bytes.len());
        }
        Ok(())
    }

    /// For text, and for records with lists.
    fn vertices_by_value<'a>(
        &mut self,
        columns: &Columns,
        element: &Element,
        body: &mut impl Body<'a>,
    ) -> Result<()> {
        let mut values = vec![0.0; element.properties.len()];
        for _ in 0..element.count {
            body.start_record();
            for (value, property) in values.iter_mut().zip(&element.properties) {
                match property.length {
                    None => *value = body.value(property.scalar, property)?,
                    Some(_) => body.skip(property)?,
                }
            }
            let value = |column: usize| values[column];
            let point = Point3::from(columns.position.map(value));
            if let Some(value) = too_large(&point, &mut self.has_holes) {
                return Err(body.error(out_of_range("a coordinate", value)));
            }
            self.geometry.positions.push(point);
            if let Some(columns) = columns.normal {
                self.geometry.normals.push(normal(columns.map(value)));
            }
            if let Some(columns) = columns.uv {
                self.vertex_uvs.push(uv::flipped(columns.map(value)));
            }
            if let Some(color) = &columns.color {
                self.geometry.colors.push(color.read(value));
            }
            for (column, &place) in self
                .point_columns
                .values
                .iter_mut()
                .zip(&self.value_columns)
            {
                column.values.push(value(place));
            }
            self.end_record(body);
        }
        Ok(())
    }
}

/// The first finite coordinate that is out of range. Any other makes the point a hole.
#[inline(always)]
fn too_large(point: &Point3<f64>, has_holes: &mut bool) -> Option<f64> {
    stray_coordinate(point)?;
    *has_holes = true;
    (point.iter().copied()).find(|&value| value.is_finite() && !is_in_range(value))
}

#[inline(always)]
fn normal([x, y, z]: [f64; 3]) -> Vector3<f32> {
    Vector3::new(x as f32, y as f32, z as f32)
}
