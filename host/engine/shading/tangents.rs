//! The tangents that normal maps are read in: the file's, or else MikkTSpace's, which bakers assume.

use gridray_kernels::math::Float4;
use rayon::prelude::*;

use super::textures::{at_corners, uvs_of};
use crate::accel::{PackedGeometry, RenderSpace};
use crate::scene::{Geometry, Material, NO_INDEX, NO_TANGENTS, Tangents, Texture, Triangle};

/// Three for each half of a pair, or none if no triangle needs any. A flat triangle needs none, since
/// the kernels derive the same from its coordinates.
pub fn corner_tangents(
    materials: &[Material],
    geometry: &Geometry,
    packed: &PackedGeometry,
) -> Vec<Float4> {
    let maps = Vec::from_iter(materials.iter().map(|own| own.textures.normal_map()));
    if maps.iter().all(Option::is_none) || geometry.normals.is_empty() {
        return Vec::new();
    }
    let mut tangents = geometry.tangents.clone();
    tangents.resize(geometry.triangles.len(), NO_TANGENTS);
    let is_same_mesh =
        |a: &Triangle, b: &Triangle| (a.object, a.material) == (b.object, b.material);
    let (mut meshes, mut rest, mut first) = (Vec::new(), &mut tangents[..], 0);
    for triangles in geometry.triangles.chunk_by(is_same_mesh) {
        let tangents = rest
            .split_off_mut(..triangles.len())
            .expect("each triangle has tangents");
        if let Some(map) = maps[triangles[0].material as usize] {
            let lacks_them = |&index: &usize| {
                tangents[index] == NO_TANGENTS && triangles[index].normals[0] != NO_INDEX
            };
            meshes.push(Mesh {
                geometry,
                space: &packed.space,
                map,
                first,
                faces: (0..triangles.len()).filter(lacks_them).collect(),
                tangents,
            });
        }
        first += triangles.len();
    }
    meshes
        .into_par_iter()
        .filter(|mesh| !mesh.faces.is_empty())
        .for_each(|mut mesh| {
            // Where it finds no tangent, the triangle's own coordinates serve.
            let _ = bevy_mikktspace::generate_tangents(&mut mesh);
        });
    at_corners(packed, |index| tangents[index].map(Float4))
}

/// A run of triangles with one normal map.
struct Mesh<'a> {
    geometry: &'a Geometry,
    space: &'a RenderSpace,
    map: &'a Texture,
    /// The index of its first triangle in the scene.
    first: usize,
    /// Those of its triangles that need tangents.
    faces: Vec<usize>,
    tangents: &'a mut [Tangents],
}

impl Mesh<'_> {
    fn triangle(&self, face: usize) -> &Triangle {
        &self.geometry.triangles[self.first + self.faces[face]]
    }
}

/// Functions that give the same bits on every machine.
struct Portable;

impl bevy_mikktspace::Ops for Portable {
    fn sqrt(x: f32) -> f32 {
        x.sqrt()
    }

    fn acos(x: f32) -> f32 {
        libm::acosf(x)
    }
}

impl bevy_mikktspace::Geometry<Portable> for Mesh<'_> {
    fn num_faces(&self) -> usize {
        self.faces.len()
    }

    fn num_vertices_of_face(&self, _face: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        let position = self.geometry.positions[self.triangle(face).corners[corner] as usize];
        self.space.point(position).into()
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        let normal = self.geometry.normals[self.triangle(face).normals[corner] as usize];
        normal
            .cast::<f64>()
            .try_normalize(0.0)
            .unwrap_or_default()
            .cast()
            .into()
    }

    /// Those of the image, with v running up.
    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        let [u, v] = uvs_of(
            self.geometry,
            self.map.uv_set,
            self.first + self.faces[face],
        )[corner];
        let [right, down] = self.map.transform.map(|row| row[0] * u + row[1] * v);
        [right, -down]
    }

    fn set_tangent(
        &mut self,
        space: Option<bevy_mikktspace::TangentSpace>,
        face: usize,
        corner: usize,
    ) {
        let tangent = space.map(|space| space.tangent_encoded());
        let usable = tangent.filter(|tangent| tangent.iter().all(|x| x.is_finite()));
        self.tangents[self.faces[face]][corner] = usable.unwrap_or_default();
    }
}
