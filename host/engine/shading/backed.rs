//! Finding faces that lie back to back, as modellers make a sheet whose sides differ.
//!
//! A face's key is a sum over its directed edges, in which an edge and its reverse cancel. So the key
//! depends only on the outline, however that is cut into triangles, and the reversed face has its negative.

use std::ops::Range;

use gridray_kernels::material::Material;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_128;

use crate::accel::PackedGeometry;
use crate::scene::{Geometry, Triangle, polygon};

/// A bit for each half of a pair, set if another face with the same outline lies against its back. It
/// is empty if none does.
///
/// Two faces that look alike from either side are left out, and so are two of solid glass, of which a
/// ray must see the same one on its way in and out.
pub fn backed_faces(
    geometry: &Geometry,
    packed: &PackedGeometry,
    materials: &[Material],
) -> Vec<u32> {
    let look_alike = |a: &Material, b: &Material| {
        let is_solid = |own: &Material| own.params.transmission > 0.0 && own.params.thin == 0;
        let is_even = a.flags & !Material::CULLED == 0 && geometry.colors.is_empty();
        (a == b && is_even) || (is_solid(a) && is_solid(b))
    };
    let triangles = &geometry.triangles;
    if triangles.is_empty() || materials.iter().all(|own| look_alike(own, &materials[0])) {
        return Vec::new();
    }
    let mut faces = faces(geometry);
    faces.par_sort_unstable_by_key(|face| (face.key.unsigned_abs(), face.first));
    let material = |face: &Face| &materials[triangles[face.first as usize].material as usize];
    let mut is_backed = Vec::new();
    for twins in faces.chunk_by(|a, b| a.key.unsigned_abs() == b.key.unsigned_abs()) {
        if twins.len() == 1 {
            continue;
        }
        let usable = || twins.iter().filter(|face| face.is_one_face(geometry));
        let sides = [1, -1].map(|sign| usable().find(|face| face.key.signum() == sign));
        if let [Some(front), Some(back)] = sides
            && !look_alike(material(front), material(back))
        {
            is_backed.resize(triangles.len(), false);
            usable().for_each(|face| is_backed[face.triangles()].fill(true));
        }
    }
    if is_backed.is_empty() {
        return Vec::new();
    }
    let words = packed.triangle_sources.par_chunks(32).map(|sources| {
        let bits = sources
            .iter()
            .rev()
            .map(|source| is_backed[source.triangle() as usize]);
        bits.fold(0, |word, bit| word << 1 | u32::from(bit))
    });
    words.collect()
}

/// A run of triangles.
struct Face {
    key: i64,
    first: u32,
    count: u32,
}

impl Face {
    fn triangles(&self) -> Range<usize> {
        self.first as usize..(self.first + self.count) as usize
    }

    /// Whether it is one polygon, or two triangles that lie in one plane.
    fn is_one_face(&self, geometry: &Geometry) -> bool {
        let [first, second] = &geometry.triangles[self.triangles()] else {
            return true;
        };
        let [a, b] = [first, second].map(|own| polygon::area_vector(&geometry.positions, own));
        first.shares_face(second) || a.cross(&b).norm() < 1e-5 * a.dot(&b)
    }
}

/// Each polygon. Where a file has only triangles, also each two in a row that may have been a quad.
fn faces(geometry: &Geometry) -> Vec<Face> {
    let hashes: Vec<[i64; 2]> = (geometry.positions.par_iter())
        // Adding zero gives either zero the same bits.
        .map(|point| <[f64; 3]>::from(point.coords.add_scalar(0.0)))
        .map(|point| bytemuck::cast(xxh3_128(bytemuck::bytes_of(&point))))
        .collect();
    let key = |triangle: &Triangle| {
        let [a, b, c] = triangle.corners.map(|corner| hashes[corner as usize]);
        let edge = |from: [i64; 2], to: [i64; 2]| {
            (from[0].wrapping_mul(to[1])).wrapping_sub(to[0].wrapping_mul(from[1]))
        };
        edge(a, b).wrapping_add(edge(b, c)).wrapping_add(edge(c, a))
    };
    let triangles = &geometry.triangles;
    let starting_at = |first: usize| {
        let own = &triangles[first];
        let face = |count: usize| Face {
            key: triangles[first..first + count]
                .iter()
                .map(key)
                .fold(0, i64::wrapping_add),
            first: first as u32,
            count: count as u32,
        };
        if first > 0 && own.shares_face(&triangles[first - 1]) {
            return [None, None];
        }
        let count = triangles[first..]
            .iter()
            .take_while(|next| own.shares_face(next))
            .count();
        let is_quad = |next: &Triangle| {
            let shared = next.corners.iter().filter(|&&corner| {
                own.corners
                    .iter()
                    .any(|&other| hashes[other as usize] == hashes[corner as usize])
            });
            count == 1 && next.material == own.material && shared.count() == 2
        };
        [
            Some(face(count)),
            triangles
                .get(first + 1)
                .filter(|next| is_quad(next))
                .map(|_| face(2)),
        ]
    };
    let faces = (0..triangles.len())
        .into_par_iter()
        .flat_map_iter(starting_at);
    faces.flatten().filter(|face| face.key != 0).collect()
}
