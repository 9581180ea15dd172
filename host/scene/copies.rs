//! Placing many copies of the same shapes.

use std::collections::TryReserveError;

use nalgebra::{Matrix3, Point3, Vector3};
use rayon::prelude::*;

use super::geometry::turned;
use super::{
    Analytic, Geometry, NO_TANGENTS, NO_UVS, Origin, Transform, Triangle, WHITE, each_analytic,
};

/// Where one copy goes: it is scaled and turned about the origin, then moved.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    /// A positive factor.
    pub scale: f64,
    /// A rotation matrix, if the copy is turned.
    pub rotation: Option<Matrix3<f64>>,
    /// Added last.
    pub translation: Vector3<f64>,
    /// Replaces every material of the copy.
    pub material: Option<u32>,
}

impl Placement {
    /// The same motion as a general transform.
    pub fn transform(&self) -> Transform {
        let linear = self.rotation.unwrap_or_else(Matrix3::identity) * self.scale;
        Transform {
            linear,
            translation: self.translation,
        }
    }

    fn point(&self, point: Point3<f64>) -> Point3<f64> {
        self.rotation.map_or(point, |rotation| rotation * point) * self.scale + self.translation
    }
}

impl Geometry {
    /// `count` copies of every shape. They stay in their objects, and number their faces on from
    /// one copy to the next. The caller keeps the totals within the limits.
    ///
    /// # Errors
    /// There is not enough memory.
    pub fn copies(
        mut self,
        count: usize,
        place: impl Fn(usize) -> Placement + Sync,
    ) -> Result<Self, TryReserveError> {
        let mut faces = vec![0; self.objects.len()];
        self.relabel(|_, object, face| {
            faces[*object as usize] = faces[*object as usize].max(*face + 1)
        });
        self.origins.resize(faces.len(), Origin::default());
        for (origin, &faces) in self.origins.iter_mut().zip(&faces) {
            let (copies, each) = origin
                .copies
                .filter(|&(copies, each)| copies.checked_mul(each) == Some(faces))
                .unwrap_or((1, faces));
            origin.copies = Some((copies.saturating_mul(count as u32), each));
        }
        for particles in &mut self.particle_objects {
            (particles.period).get_or_insert(faces[particles.object as usize]);
        }
        let face = |copy: usize, object: u32, face: u32| {
            (copy as u32)
                .wrapping_mul(faces[object as usize])
                .wrapping_add(face)
        };
        let (position_count, normal_count) = (self.positions.len(), self.normals.len());
        if !self.tangents.is_empty() {
            self.tangents.resize(self.triangles.len(), NO_TANGENTS);
        }
        let mut copies = Self {
            positions: repeat(&self.positions, count, &place, |_, at, position| {
                at.point(position)
            })?,
            normals: repeat(&self.normals, count, &place, |_, at, normal| {
                at.rotation
                    .map_or(normal, |rotation| rotation.cast::<f32>() * normal)
            })?,
            triangles: repeat(&self.triangles, count, &place, |copy, at, triangle| {
                Triangle {
                    material: at.material.unwrap_or(triangle.material),
                    face: face(copy, triangle.object, triangle.face),
                    ..triangle
                        .with_offsets((copy * position_count) as u32, (copy * normal_count) as u32)
                }
            })?,
            uvs: repeat_attribute(self.uvs, self.triangles.len(), NO_UVS, count)?,
            more_uvs: (self.more_uvs.into_iter())
                .map(|uvs| repeat_attribute(uvs, self.triangles.len(), NO_UVS, count))
                .collect::<Result<_, _>>()?,
            tangents: repeat(&self.tangents, count, &place, |_, at, tangents| {
                at.rotation
                    .map_or(tangents, |rotation| turned(tangents, &rotation, 1.0))
            })?,
            swapped_corners: repeat_attribute(
                self.swapped_corners,
                self.triangles.len(),
                false,
                count,
            )?,
            colors: repeat_attribute(self.colors, position_count, WHITE, count)?,
            sphere_colors: repeat_attribute(self.sphere_colors, self.spheres.len(), WHITE, count)?,
            objects: self.objects,
            origins: self.origins,
            particle_objects: self.particle_objects,
            ..Self::default()
        };
        each_analytic!(|all = copies, one = self| *all = repeat(one, count, &place, |copy, at, shape| {
            let mut shape = shape.moved(|point| at.point(point), at.scale);
            let [material, object, own_face] = shape.labels_mut();
            (*material, *own_face) = (at.material.unwrap_or(*material), face(copy, *object, *own_face));
            shape
        })?);
        Ok(copies)
    }
}

/// Repeats an attribute that may stop short of its full `length`.
fn repeat_attribute<T: Copy>(
    mut values: Vec<T>,
    length: usize,
    filler: T,
    count: usize,
) -> Result<Vec<T>, TryReserveError> {
    let mut copies = Vec::new();
    if !values.is_empty() {
        values.resize(length, filler);
        copies.try_reserve_exact(length * count)?;
        (0..count).for_each(|_| copies.extend_from_slice(&values));
    }
    Ok(copies)
}

/// Fills the result in parallel and in place. Each thread asks for a placement once per copy.
fn repeat<T: Copy + Send + Sync>(
    items: &[T],
    count: usize,
    place: &(impl Fn(usize) -> Placement + Sync),
    moved: impl Fn(usize, &Placement, T) -> T + Sync,
) -> Result<Vec<T>, TryReserveError> {
    let total = items.len() * count;
    let mut copies = Vec::new();
    copies.try_reserve_exact(total)?;
    copies.par_extend((0..total).into_par_iter().map_init(
        || (0, place(0)),
        |(current, placement), index| {
            let copy = index / items.len();
            if copy != *current {
                (*current, *placement) = (copy, place(copy));
            }
            moved(copy, placement, items[index % items.len()])
        },
    ));
    Ok(copies)
}
