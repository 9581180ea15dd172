//! The shapes of a scene.

use nalgebra::{Matrix3, Point3, Vector3};

use super::{Cone, Sphere};

/// Stands for an attribute that a triangle does not have.
pub const NO_INDEX: u32 = u32::MAX;

/// The texture coordinates at a triangle's corners.
pub type Uvs = [[f32; 2]; 3];
/// The texture coordinates of a triangle that has none.
pub const NO_UVS: Uvs = [[0.0; 2]; 3];

/// At each corner of a triangle, the direction of a normal map's right. Then ±1, the factor that turns the
/// normal's cross product with that to the map's top.
pub type Tangents = [[f32; 4]; 3];
/// The tangents of a triangle that has none.
pub const NO_TANGENTS: Tangents = [[0.0; 4]; 3];

/// Linear red, green and blue, and alpha, each from 0 to 1.
pub type Rgba = [f32; 4];
/// The vertex colour that changes nothing.
pub const WHITE: Rgba = [1.0; 4];

/// All shapes of a scene. Every index is in range and every number is finite.
///
/// The sets of coordinates, `tangents`, `swapped_corners`, `colors` and `sphere_colors` may be shorter
/// than the arrays that they go with, or empty: the rest is then `NO_UVS`, `NO_TANGENTS`, `false` or
/// [`WHITE`]. Spheres and cones have texture coordinates by nature.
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
    /// Further sets of them, from set 1 on.
    pub more_uvs: Vec<Vec<Uvs>>,
    /// The tangents of each triangle, as far as the file gives them.
    pub tangents: Vec<Tangents>,
    /// For each triangle, whether a mirror has swapped its corners 1 and 2 to keep its outside
    /// outside. Barycentric coordinates in the source's order are then (v, u).
    pub swapped_corners: Vec<bool>,
    /// A colour for each position, which multiplies the material's `color` and `alpha`.
    pub colors: Vec<Rgba>,
    /// A colour for each sphere, which does the same.
    pub sphere_colors: Vec<Rgba>,
    /// The name of each object, which shapes refer to by index.
    pub objects: Vec<String>,
    /// Where in its file each object came from. It may be shorter, too.
    pub origins: Vec<Origin>,
    /// Further shapes, which stand in many places. What numbers shapes leaves these out.
    pub prototypes: Vec<super::Prototype>,
    /// Those of the objects that are made of atoms or points.
    pub particle_objects: Vec<super::ParticleObject>,
}

/// Where in its file an object came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Origin {
    /// The index of its node in a glTF file.
    pub node: Option<u32>,
    /// If the file repeats it, the number of copies and the faces of each. Faces are numbered on from one
    /// copy to the next.
    pub copies: Option<(u32, u32)>,
}

impl Geometry {
    /// Each set of texture coordinates.
    pub fn uv_sets(&self) -> impl Iterator<Item = &Vec<Uvs>> {
        std::iter::once(&self.uvs).chain(&self.more_uvs)
    }

    /// One set of texture coordinates, which is added if it is new.
    pub fn uv_set_mut(&mut self, set: usize) -> &mut Vec<Uvs> {
        let Some(further) = set.checked_sub(1) else {
            return &mut self.uvs;
        };
        self.more_uvs
            .resize(self.more_uvs.len().max(set), Vec::new());
        &mut self.more_uvs[further]
    }
}

/// The tangents turned by `linear`, with their handedness multiplied by `sign`.
pub(crate) fn turned(tangents: Tangents, linear: &Matrix3<f64>, sign: f32) -> Tangents {
    tangents.map(|[x, y, z, w]| {
        let direction = (linear * Vector3::new(x, y, z).cast()).try_normalize(0.0);
        let [x, y, z] = direction.unwrap_or_default().cast().into();
        [x, y, z, w * sign]
    })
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
