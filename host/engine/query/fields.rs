//! The fields of a hit, and the arrays that they are written to.

use std::fmt;
use std::str::FromStr;

use gridray_kernels::query::{self as kernel, HitFields};
use gridray_kernels::slice::SliceMut;

use super::QueryError;
use crate::device::{ArrayMut, ElementType, Location};
use crate::engine::device_scene::Needs;
use crate::engine::packed_scene::PackedScene;

/// Something that a query can tell of each ray's closest hit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Field {
    /// The distance in multiples of the ray's direction, as `f32` or `f64`.
    T,
    /// The object's number. This and the other indices are `i32`, and −1 for a miss.
    Object,
    /// The instance's number. Each object is one instance.
    Instance,
    /// The number that the instance was labelled with, by default 0.
    Label,
    /// The shape's index in its object, before polygons are split.
    Face,
    /// The triangle's index in its object; −1 for other shapes.
    Triangle,
    /// The weights of that triangle's three corners; zero for other shapes and for a miss.
    Barycentric,
    /// The last two of those weights.
    Weights,
    /// The point that was hit, as three `f32` or `f64`; NaN for a miss.
    Position,
    /// The shape's own outward unit normal; zero for a miss.
    Normal,
    /// The outward unit normal that shading uses, with vertex normals and normal maps applied.
    ShadingNormal,
    /// Texture coordinates, with v counting down from an image's top.
    Uv,
    /// The linear base colour, with its texture and vertex colours applied.
    Color,
}

impl Field {
    const TABLE: [(Self, &str, usize); 13] = [
        (Self::T, "t", 1),
        (Self::Object, "object", 1),
        (Self::Instance, "instance", 1),
        (Self::Label, "label", 1),
        (Self::Face, "face", 1),
        (Self::Triangle, "triangle", 1),
        (Self::Barycentric, "barycentric", 3),
        (Self::Weights, "weights", 2),
        (Self::Position, "position", 3),
        (Self::Normal, "normal", 3),
        (Self::ShadingNormal, "shading_normal", 3),
        (Self::Uv, "uv", 2),
        (Self::Color, "color", 3),
    ];

    /// Its name in files and in Python, such as `shading_normal`.
    pub fn name(self) -> &'static str {
        Self::TABLE[self as usize].1
    }

    /// How many numbers each ray gets.
    pub fn width(self) -> usize {
        Self::TABLE[self as usize].2
    }

    /// The usual type of those numbers, for rays whose origins have the type `rays`.
    pub fn element(self, rays: ElementType) -> ElementType {
        match self {
            Self::Object | Self::Instance | Self::Label | Self::Face | Self::Triangle => {
                ElementType::I32
            }
            Self::Position if rays == ElementType::F64 => ElementType::F64,
            _ => ElementType::F32,
        }
    }

    fn takes(self, element: ElementType) -> bool {
        match element {
            ElementType::F64 => matches!(self, Self::T | Self::Position),
            ElementType::U32 => self.takes(ElementType::I32),
            _ => element == self.element(ElementType::F32),
        }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl FromStr for Field {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::TABLE.iter().find(|(_, own, _)| *own == name);
        found.map(|&(field, ..)| field).ok_or_else(|| {
            let names = Self::TABLE.map(|(_, name, _)| name).join(", ");
            format!("there is no field {name:?}; choose from {names}")
        })
    }
}

/// The arrays that a query writes. Only the fields that are given one are computed.
#[derive(Debug)]
#[must_use]
pub struct HitsMut<'a> {
    pub(super) outputs: Vec<(Field, ArrayMut<'a>)>,
    pub(super) miss: f32,
}

impl Default for HitsMut<'_> {
    fn default() -> Self {
        Self {
            outputs: Vec::new(),
            miss: f32::INFINITY,
        }
    }
}

impl<'a> HitsMut<'a> {
    /// No fields yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Writes `field` to `array`, which lies with the rays and has [`Field::width`] numbers for each.
    pub fn with(mut self, field: Field, array: impl Into<ArrayMut<'a>>) -> Self {
        self.outputs.retain(|(other, _)| *other != field);
        self.outputs.push((field, array.into()));
        self
    }

    /// The `t` of a ray that hits nothing; infinity by default.
    pub fn miss(mut self, t: f32) -> Self {
        self.miss = t;
        self
    }
}

/// Where one field of all rays goes, on the device.
#[derive(Clone, Copy)]
pub(super) struct Column {
    /// `None` stands for whether the ray is occluded.
    pub field: Option<Field>,
    pub element: ElementType,
    pub address: u64,
    /// The bytes from one ray's numbers to the next one's.
    pub stride: usize,
}

impl Column {
    /// Checks that `array` can take a field of `count` rays that lie at `location`.
    pub fn of(
        field: Option<Field>,
        array: &ArrayMut,
        count: usize,
        location: Location,
    ) -> Result<Self, QueryError> {
        let (name, width) = field.map_or(("occlusion", 1), |field| (field.name(), field.width()));
        let usual = field.map_or(ElementType::Bool, |field| field.element(ElementType::F32));
        let problem = if array.location != location {
            format!("is on {}, but the rays are on {location}", array.location)
        } else if array.element != usual && !field.is_some_and(|field| field.takes(array.element)) {
            format!("must be {usual}, not {}", array.element)
        } else if array.len != count * width {
            format!("must have {} numbers, not {}", count * width, array.len)
        } else {
            let (element, address) = (array.element, array.address);
            return Ok(Self {
                field,
                element,
                address,
                stride: width * element.size(),
            });
        };
        Err(QueryError::Argument(format!(
            "the output for {name} {problem}"
        )))
    }
}

/// All that a query writes: some fields, or the one column of occlusion.
pub(super) struct Answers {
    pub columns: Vec<Column>,
    miss: f32,
    /// Whether the rays' limits hold for `t` as an f64.
    pub reports_f64: bool,
}

impl Answers {
    pub fn new(columns: Vec<Column>, miss: f32) -> Self {
        let is_wide_t =
            |column: &Column| (column.field, column.element) == (Some(Field::T), ElementType::F64);
        Self {
            reports_f64: columns.iter().any(is_wide_t),
            columns,
            miss,
        }
    }

    fn has_any(&self, fields: &[Field]) -> bool {
        (self.columns.iter()).any(|column| column.field.is_some_and(|own| fields.contains(&own)))
    }

    pub fn wants_surface(&self) -> bool {
        self.has_any(&[
            Field::Position,
            Field::Normal,
            Field::ShadingNormal,
            Field::Uv,
            Field::Color,
        ])
    }

    pub fn needs(&self, scene: &PackedScene) -> Needs {
        let materials = self.has_any(&[Field::ShadingNormal, Field::Uv, Field::Color]);
        Needs {
            ids: self.fields(0, 0).wants_ids,
            normals: self.has_any(&[Field::Normal]),
            materials,
            uvs: self.has_any(&[Field::Uv])
                || (materials && !scene.materials().textures.list.is_empty()),
        }
    }

    /// The occlusion of `count` rays from `first` on, if that is what is asked for.
    pub fn occlusion(&self, first: usize, count: u32) -> Option<SliceMut<'_, u8>> {
        let column = self.columns.iter().find(|column| column.field.is_none())?;
        // SAFETY: a column has room for every ray of its batch, and is the query's alone.
        Some(unsafe { SliceMut::from_address(column.address + first as u64, count) })
    }

    /// The fields of `count` rays from `first` on.
    pub fn fields(&self, first: usize, count: u32) -> HitFields<'_> {
        let mut fields = HitFields {
            miss: self.miss,
            ..HitFields::NONE
        };
        for &Column {
            field,
            element,
            address,
            stride,
        } in &self.columns
        {
            let (Some(field), is_wide) = (field, element == ElementType::F64) else {
                continue;
            };
            let (start, stride) = (address + (first * stride) as u64, stride as u32 / 4);
            let last_words = (field.width() * element.size() / 4) as u32;
            let words = count
                .checked_sub(1)
                .map_or(0, |others| others * stride + last_words);
            *match field {
                Field::T if is_wide => &mut fields.t_f64,
                Field::T => &mut fields.t,
                Field::Object => &mut fields.object,
                Field::Instance => &mut fields.instance,
                Field::Label => &mut fields.label,
                Field::Face => &mut fields.face,
                Field::Triangle => &mut fields.triangle,
                Field::Barycentric => &mut fields.barycentric,
                Field::Weights => &mut fields.weights,
                Field::Position if is_wide => &mut fields.position_f64,
                Field::Position => &mut fields.position,
                Field::Normal => &mut fields.normal,
                Field::ShadingNormal => &mut fields.shading_normal,
                Field::Uv => &mut fields.uv,
                Field::Color => &mut fields.color,
            } = kernel::Field {
                // SAFETY: a column has room for every ray of its batch, and shares no word.
                words: unsafe { SliceMut::from_address(start, words) },
                stride,
            };
        }
        fields.grouped()
    }
}
