//! Where on the device a query's kernels write.

use gridray_kernels::query::{self as kernel, HitFields};
use gridray_kernels::slice::SliceMut;

use super::fields::Field;
use crate::device::{ArrayMut, ElementType, Location};
use crate::engine::arguments::{QueryError, refuse};
use crate::engine::device_scene::Needs;
use crate::engine::packed_scene::PackedScene;
use crate::engine::worlds::Wants;

/// Where one field of all rays goes.
#[derive(Clone, Copy)]
pub(super) struct Column {
    pub field: Field,
    pub element: ElementType,
    pub address: u64,
    /// The bytes from one row to the next, and the rows of each ray.
    pub stride: usize,
    pub rows: usize,
}

impl Column {
    /// Checks that `array` can take `rows` of a field for `count` rays of that type and place.
    pub fn of(
        field: Field,
        array: &ArrayMut,
        [count, rows]: [usize; 2],
        (rays, location): (ElementType, Location),
    ) -> Result<Self, QueryError> {
        let (element, numbers) = (array.element, count * rows * field.width());
        let problem = if array.location != location {
            format!("is on {}, but the rays are on {location}", array.location)
        } else if !field.takes(element, rays) {
            format!("must be {}, not {element}", field.element(rays))
        } else if array.len != numbers {
            format!("must have {numbers} numbers, not {}", array.len)
        } else {
            return Ok(Self {
                field,
                element,
                address: array.address,
                stride: field.width() * element.size(),
                rows,
            });
        };
        refuse(format!("the output for {field} {problem}"))
    }

    /// The bytes of each ray.
    pub fn bytes(&self) -> usize {
        self.stride * self.rows
    }
}

/// All that a query writes.
pub(super) struct Answers {
    pub columns: Vec<Column>,
    miss: f32,
    pub max_hits: Option<u32>,
    /// Whether the rays' limits hold for `t` as an f64.
    pub reports_f64: bool,
}

impl Answers {
    pub fn new(columns: Vec<Column>, miss: f32, max_hits: Option<u32>) -> Self {
        let reports_f64 = columns
            .iter()
            .any(|column| (column.field, column.element) == (Field::T, ElementType::F64));
        Self {
            columns,
            miss,
            max_hits,
            reports_f64,
        }
    }

    pub fn has_any(&self, fields: &[Field]) -> bool {
        self.columns
            .iter()
            .any(|column| fields.contains(&column.field))
    }

    /// Whether any field comes from the closest hit or point, or from the list of hits.
    pub fn wants_hits(&self) -> bool {
        self.columns.iter().any(|column| column.field.is_of_hit())
            || self.has_any(&[Field::Depth, Field::Range, Field::Distance])
    }

    /// What the scene must hold. `instances` says whether the rays themselves need the upper level.
    pub fn wants(&self, scene: &PackedScene, (instances, are_points): (bool, bool)) -> Wants {
        use Field::{Color, Count, Exposure, Normal, Rgb, ShadingNormal, SignedDistance, Uv};
        let materials = self.has_any(&[ShadingNormal, Uv, Color, Rgb]);
        Wants {
            arrays: Needs {
                ids: instances || self.part(0, 0).hits().wants_ids,
                normals: self.has_any(&[Normal]),
                materials,
                uvs: self.has_any(&[Uv])
                    || (materials && !scene.materials().textures.list.is_empty()),
            },
            instances: instances
                || are_points
                || self.max_hits.is_some()
                || self.has_any(&[Rgb, Count, Exposure]),
            distances: are_points && (self.wants_hits() || self.has_any(&[SignedDistance])),
        }
    }

    /// Those of `count` rays from `first` on.
    pub fn part(&self, first: usize, count: u32) -> Part<'_> {
        Part {
            answers: self,
            first,
            count,
        }
    }
}

/// The answers of one launch.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    pub answers: &'a Answers,
    first: usize,
    pub count: u32,
}

impl<'a> Part<'a> {
    fn column(&self, field: Field) -> Option<&Column> {
        self.answers
            .columns
            .iter()
            .find(|column| column.field == field)
    }

    /// A field of one byte for each ray, if it is asked for.
    pub fn flags(&self, field: Field) -> Option<SliceMut<'a, u8>> {
        // SAFETY: a column has room for every ray of its batch, and is the query's alone.
        self.column(field).map(|column| unsafe {
            SliceMut::from_address(column.address + self.first as u64, self.count)
        })
    }

    /// Any other field, if it is asked for.
    pub fn words(&self, field: Field) -> Option<kernel::Field<'a>> {
        let column = self.column(field)?;
        let (stride, last_words) = (
            column.stride as u32 / 4,
            (field.width() * column.element.size() / 4) as u32,
        );
        let words = (self.count * column.rows as u32)
            .checked_sub(1)
            .map_or(0, |others| others * stride + last_words);
        // SAFETY: a column has room for every ray of its batch, and shares no word.
        let words = unsafe {
            SliceMut::from_address(column.address + (self.first * column.bytes()) as u64, words)
        };
        Some(kernel::Field { words, stride })
    }

    /// No fields of a hit yet.
    pub fn no_hits(&self) -> HitFields<'a> {
        HitFields {
            miss: self.answers.miss,
            ..HitFields::NONE
        }
    }

    pub fn hits(&self) -> HitFields<'a> {
        let mut fields = self.no_hits();
        for &Column { field, element, .. } in &self.answers.columns {
            let is_wide = element == ElementType::F64;
            let place = match field {
                Field::T if is_wide => &mut fields.t_f64,
                Field::T | Field::Distance => &mut fields.t,
                Field::Object => &mut fields.object,
                Field::Instance => &mut fields.instance,
                Field::Label => &mut fields.label,
                Field::Face => &mut fields.face,
                Field::InstanceFace => &mut fields.instance_face,
                Field::Triangle => &mut fields.triangle,
                Field::Barycentric => &mut fields.barycentric,
                Field::Weights => &mut fields.weights,
                Field::Position if is_wide => &mut fields.position_f64,
                Field::Position => &mut fields.position,
                Field::Normal => &mut fields.normal,
                Field::ShadingNormal => &mut fields.shading_normal,
                Field::Uv => &mut fields.uv,
                Field::Color => &mut fields.color,
                Field::Depth => &mut fields.depth,
                Field::Range => &mut fields.range,
                _ => continue,
            };
            *place = self.words(field).expect("it has a column");
        }
        fields.grouped()
    }
}
