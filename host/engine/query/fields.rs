//! What a query can tell, and the arrays that a caller has it written to.

use std::fmt;
use std::str::FromStr;

use crate::device::{ArrayMut, ElementType};

/// Something that a query can tell. Up to `Color` they describe a ray's closest hit, or the closest
/// point of any surface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Field {
    /// The distance in multiples of the ray's direction, as `f32` or `f64`.
    T,
    /// The object's number. This and the other indices are `i32`, and −1 for a miss.
    Object,
    /// The instance's number. Each object is one instance, or each of its copies is.
    Instance,
    /// The number that the instance was labelled with, by default 0.
    Label,
    /// The shape's index in its object, before polygons are split. It runs on from one copy to the next.
    Face,
    /// The same in its instance.
    InstanceFace,
    /// The triangle's index in its instance; −1 for other shapes.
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
    /// A hit's distance along a camera's axis.
    Depth,
    /// A hit's distance along a sensor's ray.
    Range,
    /// The linear colour that a camera sees under direct light with shadows; zero for a miss.
    Rgb,
    /// Where a sensor's ray starts, in the type of its poses.
    Origin,
    /// The direction of that ray.
    Direction,
    /// Whether a ray hits anything. Alone, it is quicker than any other field.
    Occluded,
    /// How often a ray crosses a surface, as `i32`.
    Count,
    /// A point's distance from the closest surface.
    Distance,
    /// The same, but negative inside.
    SignedDistance,
    /// Whether closed surfaces wind around a point.
    Inside,
    /// The sum of the weights of the directions that a point sees.
    Exposure,
}

/// What a query is asked about, as one bit each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Rays = 1,
    Lidar = 2,
    Panorama = 4,
    Camera = 8,
    Points = 16,
    Patches = 32,
}

const CAMERAS: u8 = Subject::Panorama as u8 | Subject::Camera as u8;
const SENSORS: u8 = CAMERAS | Subject::Lidar as u8;
const ALL_RAYS: u8 = SENSORS | Subject::Rays as u8;
const SURFACES: u8 = ALL_RAYS | Subject::Points as u8;

impl Field {
    /// Each field's name, its width, and the subjects that have it.
    const TABLE: [(Self, &str, usize, u8); 25] = [
        (Self::T, "t", 1, ALL_RAYS),
        (Self::Object, "object", 1, SURFACES),
        (Self::Instance, "instance", 1, SURFACES),
        (Self::Label, "label", 1, SURFACES),
        (Self::Face, "face", 1, SURFACES),
        (Self::InstanceFace, "instance_face", 1, SURFACES),
        (Self::Triangle, "triangle", 1, SURFACES),
        (Self::Barycentric, "barycentric", 3, SURFACES),
        (Self::Weights, "weights", 2, SURFACES),
        (Self::Position, "position", 3, SURFACES),
        (Self::Normal, "normal", 3, SURFACES),
        (Self::ShadingNormal, "shading_normal", 3, SURFACES),
        (Self::Uv, "uv", 2, SURFACES),
        (Self::Color, "color", 3, SURFACES),
        (Self::Depth, "depth", 1, Subject::Camera as u8),
        (Self::Range, "range", 1, SENSORS),
        (Self::Rgb, "rgb", 3, CAMERAS),
        (Self::Origin, "origin", 3, SENSORS),
        (Self::Direction, "direction", 3, SENSORS),
        (Self::Occluded, "occluded", 1, ALL_RAYS),
        (Self::Count, "count", 1, ALL_RAYS),
        (Self::Distance, "distance", 1, Subject::Points as u8),
        (
            Self::SignedDistance,
            "signed_distance",
            1,
            Subject::Points as u8,
        ),
        (Self::Inside, "inside", 1, Subject::Points as u8),
        (Self::Exposure, "exposure", 1, Subject::Patches as u8),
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
            Self::Object
            | Self::Instance
            | Self::Label
            | Self::Face
            | Self::InstanceFace
            | Self::Triangle
            | Self::Count => ElementType::I32,
            Self::Occluded | Self::Inside => ElementType::Bool,
            Self::Position | Self::Origin | Self::Direction if rays == ElementType::F64 => {
                ElementType::F64
            }
            _ => ElementType::F32,
        }
    }

    /// Whether it describes one hit, so that a list of all hits has it for each.
    pub fn is_of_hit(self) -> bool {
        self as usize <= Self::Color as usize
    }

    pub(super) fn takes(self, element: ElementType, rays: ElementType) -> bool {
        match (self, element) {
            (Self::T | Self::Position, ElementType::F32 | ElementType::F64) => true,
            (_, ElementType::U32) => self.takes(ElementType::I32, rays),
            _ => element == self.element(rays),
        }
    }

    /// The message for a field that `subject` does not have.
    pub(crate) fn check_for(self, subject: Subject) -> Result<(), String> {
        let names = Self::TABLE
            .iter()
            .filter(|row| row.3 & subject as u8 != 0)
            .map(|row| row.1);
        match Self::TABLE[self as usize].3 & subject as u8 {
            0 => Err(format!(
                "this query has no field {self}; its fields are {}",
                Vec::from_iter(names).join(", ")
            )),
            _ => Ok(()),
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
        let found = Self::TABLE.iter().find(|row| row.1 == name);
        found.map(|row| row.0).ok_or_else(|| {
            format!(
                "there is no field {name:?}; choose from {}",
                Self::TABLE.map(|row| row.1).join(", ")
            )
        })
    }
}

/// The longest list of hits along one ray.
pub const MOST_HITS: u32 = 4096;

/// The arrays that a query writes. Only the fields that are given one are computed.
#[derive(Debug)]
#[must_use]
pub struct HitsMut<'a> {
    pub(super) outputs: Vec<(Field, ArrayMut<'a>)>,
    pub(super) miss: f32,
    pub(super) max_hits: Option<u32>,
}

impl Default for HitsMut<'_> {
    fn default() -> Self {
        Self {
            outputs: Vec::new(),
            miss: f32::INFINITY,
            max_hits: None,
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

    /// The `t`, depth, range or distance of a miss; infinity by default.
    pub fn miss(mut self, t: f32) -> Self {
        self.miss = t;
        self
    }

    /// Lists each ray's first `max_hits` hits in order, from 1 to 4,096, with misses after the last. A ray
    /// through an edge or a corner of a mesh hits just one of the triangles there.
    pub fn all(mut self, max_hits: u32) -> Self {
        self.max_hits = Some(max_hits);
        self
    }
}
