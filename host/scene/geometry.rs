//! The shapes of a scene.

use nalgebra::{Point3, Vector3};

use super::{Cone, Sphere};

/// Stands for an attribute that a triangle does not have.
pub const NO_INDEX: u32 = u32::MAX;

/// The texture coordinates at a triangle's corners.
pub type Uvs = [[f32; 2]; 3];
/// The texture coordinates of a triangle that has none.
pub const NO_UVS: Uvs = [[0.0; 2]; 3];

/// Linear red, green and blue, and alpha, each from 0 to 1.
pub type Rgba = [f32; 4];
/// The vertex colour that changes nothing.
pub const WHITE: Rgba = [1.0; 4];

/// All shapes of a scene. Every index is in range and every number is finite.
///
/// `uvs`, `swapped_corners`, `colors` and `sphere_colors` may be shorter than the arrays that they
/// go with, or empty: the rest is then `NO_UVS`, `false` or [`WHITE`]. Spheres and cones have
/// texture coordinates by nature.
#[derive(Clone, Debug, Default)]
pub struct Geometry {
    /// Triangle corners.
    pub positions: Vec<Point3<f64>>,
    /// Shading normals, of any length.
    pub normals: Vec<Vector3<f32>>,
    /// Triangles, zero-area ones included.
    pub triangles: Vec<Triangle>,
    /// Spheres.
    pub spheres: Vec<Sphere>,
    /// Cones and cylinders.
    pub cones: Vec<Cone>,
    /// The texture coordinates of each triangle.
    pub uvs: Vec<Uvs>,
    /// For each triangle, whether a mirror has swapped its corners 1 and 2 to keep its outside
    /// outside. Barycentric coordinates in the source's order are then (v, u).
    pub swapped_corners: Vec<bool>,
    /// A colour for each position, which multiplies the material's `color` and `alpha`.
    pub colors: Vec<Rgba>,
    /// A colour for each sphere, which does the same.
    pub sphere_colors: Vec<Rgba>,
    /// The name of each object, which shapes refer to by index.
    pub objects: Vec<String>,
    /// Those of the objects that are made of atoms or points.
    pub particle_objects: Vec<super::ParticleObject>,
}

/// A two-sided triangle. Its outside is where the corners run counter-clockwise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Triangle {
    /// Indices into [`Geometry::positions`].
    pub corners: [u32; 3],
    /// Indices into [`Geometry::normals`], or all [`NO_INDEX`] for a flat triangle.
    pub normals: [u32; 3],
    /// Index into the scene's materials.
    pub material: u32,
    /// Index into [`Geometry::objects`].
    pub object: u32,
    /// Index within the object of the polygon that this triangle was cut from.
    pub face: u32,
}

impl Triangle {
    /// Whether both were cut from the same polygon.
    pub fn shares_face(&self, other: &Self) -> bool {
        self.face == other.face && self.object == other.object
    }
}
