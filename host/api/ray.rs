//! Single rays and hits, for programs that have no arrays of their own.

use bytemuck::{Pod, Zeroable};
use nalgebra::{Point3, Vector3};

use crate::device::ElementType;
use crate::engine::{Field, RayRecord, Record};

/// The points `origin + t * direction` with `near < t <= far`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// Where `t` is zero.
    pub origin: Point3<f64>,
    /// Of any length.
    pub direction: Vector3<f64>,
    /// Hits up to this `t` are ignored.
    pub near: f64,
    /// Hits beyond this `t` are ignored.
    pub far: f64,
}

impl Ray {
    pub(super) const RECORD: RayRecord = RayRecord {
        element: ElementType::F64,
        numbers: 8,
    };

    /// The ray from `origin` to infinity.
    pub fn new(origin: Point3<f64>, direction: Vector3<f64>) -> Self {
        Self {
            origin,
            direction,
            near: 0.0,
            far: f64::INFINITY,
        }
    }

    /// Its numbers in the order of [`Ray::RECORD`].
    #[inline]
    pub(crate) fn numbers(&self) -> [f64; 8] {
        let ([[x, y, z]], [[along_x, along_y, along_z]]) =
            (self.origin.coords.data.0, self.direction.data.0);
        [x, y, z, along_x, along_y, along_z, self.far, self.near]
    }
}

/// Where a ray first meets a shape.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The distance, in multiples of the ray's direction.
    pub t: f64,
    /// The number of the shape's object.
    pub object: u32,
    /// The shape's index in that object, before polygons are split.
    pub face: u32,
    /// The barycentric weight of a triangle's second corner; zero for other shapes.
    pub u: f32,
    /// The barycentric weight of a triangle's third corner; zero for other shapes.
    pub v: f32,
    /// The shape's own outward unit normal, whichever side was hit.
    pub normal: Vector3<f32>,
}

/// A hit as the kernel writes it.
#[repr(C, packed(4))]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct HitRecord {
    t: f64,
    object: u32,
    face: u32,
    weights: [f32; 2],
    normal: [f32; 3],
}

impl HitRecord {
    pub fn layout() -> Record {
        Record::Hit(vec![
            (Field::T, ElementType::F64),
            (Field::Object, ElementType::U32),
            (Field::Face, ElementType::U32),
            (Field::Weights, ElementType::F32),
            (Field::Normal, ElementType::F32),
        ])
    }

    #[inline]
    pub fn hit(&self) -> Option<Hit> {
        let Self {
            t,
            object,
            face,
            weights: [u, v],
            normal,
        } = *self;
        (object != u32::MAX).then(|| Hit {
            t,
            object,
            face,
            u,
            v,
            normal: normal.into(),
        })
    }
}
