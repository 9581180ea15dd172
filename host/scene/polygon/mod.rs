//! Splitting polygons into triangles. n corners always give n - 2 triangles, wound like the polygon.
//!
//! A reader calls [`push_fan`] for each polygon, when its vertices may be yet to come, and
//! [`split_concave`] once at the end.

mod sweep_line;

use earcut::Earcut;
use nalgebra::{Point2, Point3, Vector3};

use super::{Geometry, NO_INDEX, Triangle};

/// Ear clipping takes quadratic time on a jagged outline, so larger polygons are swept.
const MAX_EAR_CLIPPING_CORNERS: usize = 4096;

/// The attribute indices of one corner of a polygon.
#[derive(Clone, Copy)]
pub struct Corner {
    /// Index into [`Geometry::positions`].
    pub position: u32,
    /// Index into [`Geometry::normals`], or [`NO_INDEX`].
    pub normal: u32,
}

impl Corner {
    /// A corner without a normal.
    pub fn flat(position: u32) -> Self {
        Self {
            position,
            normal: NO_INDEX,
        }
    }

    fn of(triangle: &Triangle, k: usize) -> Self {
        Self {
            position: triangle.corners[k],
            normal: triangle.normals[k],
        }
    }
}

/// What all triangles of a polygon share. No two polygons have the same `object` and `face`.
#[derive(Clone, Copy, Default)]
pub struct Label {
    pub material: u32,
    pub object: u32,
    pub face: u32,
}

#[inline]
fn triangle(
    [a, b, c]: [Corner; 3],
    Label {
        material,
        object,
        face,
    }: Label,
) -> Triangle {
    let normals = [a.normal, b.normal, c.normal];
    let flat = a.normal == NO_INDEX || b.normal == NO_INDEX || c.normal == NO_INDEX;
    Triangle {
        corners: [a.position, b.position, c.position],
        normals: if flat { [NO_INDEX; 3] } else { normals },
        material,
        object,
        face,
    }
}

/// Adds the polygon as a fan about its first corner; nothing if it has fewer than three.
#[inline]
pub fn push_fan(triangles: &mut Vec<Triangle>, corners: &[Corner], label: Label) {
    for k in 2..corners.len() {
        triangles.push(triangle([corners[0], corners[k - 1], corners[k]], label));
    }
}

/// Splits anew each fan that does not cover exactly its polygon. Indices must be in range.
pub fn split_concave(geometry: &mut Geometry) {
    let mut earcut = Earcut::new();
    let mut indices: Vec<u32> = Vec::new();
    let positions = &geometry.positions;
    let fans = geometry.triangles.chunk_by_mut(Triangle::shares_face);
    let mut end = 0;
    for fan in fans {
        let start = end;
        end += fan.len();
        if fan.len() == 1 {
            continue;
        }
        let normal: Vector3<f64> = fan
            .iter()
            .map(|triangle| area_vector(positions, triangle))
            .sum();
        // Such a face is about to be removed.
        if !normal.iter().all(|x| x.is_finite()) {
            continue;
        }
        // Signed areas always sum to the polygon, so a fan is right if none of them is negative.
        if fan
            .iter()
            .all(|triangle| area_vector(positions, triangle).dot(&normal) >= 0.0)
        {
            continue;
        }

        let first = fan[0];
        let rim = fan.iter().map(|triangle| Corner::of(triangle, 2));
        let corners: Vec<_> = [Corner::of(&first, 0), Corner::of(&first, 1)]
            .into_iter()
            .chain(rim)
            .collect();
        let axis = normal.iamax();
        let flatten = |corner: &Corner| {
            let offset = positions[corner.position as usize] - positions[first.corners[0] as usize];
            [offset[(axis + 1) % 3], offset[(axis + 2) % 3]]
        };
        let outline = || corners.iter().map(flatten);
        let swept = (corners.len() > MAX_EAR_CLIPPING_CORNERS).then(|| {
            let counter_clockwise = |[x, y]: [f64; 2]| Point2::new(x, y * normal[axis].signum());
            sweep_line::triangulate(&Vec::from_iter(outline().map(counter_clockwise)))
        });
        match swept.flatten() {
            Some(triangles) => indices = triangles.into_flattened(),
            // Ear clipping also makes the best of an outline that crosses itself.
            None => earcut.earcut(outline(), &[], &mut indices),
        }

        let label = Label {
            material: first.material,
            object: first.object,
            face: first.face,
        };
        let uvs = geometry.uvs.get_mut(start..end).unwrap_or_default();
        let corner_uvs: Vec<_> = (uvs.first().into_iter().flat_map(|first| &first[..2]))
            .chain(uvs.iter().map(|uvs| &uvs[2]))
            .copied()
            .collect();
        let mut ears = indices.as_chunks::<3>().0.iter();
        for (k, slot) in fan.iter_mut().enumerate() {
            // Repeated and collinear corners may be dropped; zero-area triangles keep the count.
            let mut ear = ears.next().unwrap_or(&[0; 3]).map(|index| index as usize);
            *slot = triangle(ear.map(|index| corners[index]), label);
            if area_vector(positions, slot)[axis] * normal[axis] < 0.0 {
                ear.swap(1, 2);
                *slot = triangle(ear.map(|index| corners[index]), label);
            }
            if let Some(uvs) = uvs.get_mut(k) {
                *uvs = ear.map(|index| corner_uvs[index]);
            }
        }
    }
}

/// Along the normal, and as long as twice the area.
#[inline]
pub fn area_vector(positions: &[Point3<f64>], triangle: &Triangle) -> Vector3<f64> {
    let [a, b, c] = triangle.corners.map(|corner| positions[corner as usize]);
    (b - a).cross(&(c - a))
}
