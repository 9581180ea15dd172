//! Placing many copies of the same shapes.

use std::collections::{BTreeMap, TryReserveError};

use nalgebra::{Matrix3, Point3, Vector3};
use rayon::prelude::*;

use super::geometry::turned;
use super::{
    Analytic, Geometry, Instance, NO_TANGENTS, NO_UVS, Origin, Prototype, Transform, Triangle,
    WHITE, each_analytic,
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
    /// one copy to the next. Its own shapes become a prototype if it `keeps_once`, and those of prototypes
    /// stay so. The caller keeps the totals within the limits.
    ///
    /// # Errors
    /// There is not enough memory.
    pub fn copies(
        mut self,
        count: usize,
        place: impl Fn(usize) -> Placement + Sync,
        keeps_once: bool,
    ) -> Result<Self, TryReserveError> {
        let (inner, keeps_once) = self.inner_copies(keeps_once);
        self.origins.resize(inner.len(), Origin::default());
        for (origin, &(copies, each)) in self.origins.iter_mut().zip(&inner) {
            origin.copies = Some((copies.saturating_mul(count as u32), each));
        }
        let faces = Vec::from_iter(
            inner
                .iter()
                .map(|(copies, each)| copies.wrapping_mul(*each)),
        );
        for particles in &mut self.particle_objects {
            (particles.period).get_or_insert(faces[particles.object as usize]);
        }
        let mut whole = Self {
            objects: std::mem::take(&mut self.objects),
            origins: std::mem::take(&mut self.origins),
            particle_objects: std::mem::take(&mut self.particle_objects),
            ..Self::default()
        };
        let mut prototypes = std::mem::take(&mut self.prototypes);
        if keeps_once {
            let instances = vec![Instance {
                transform: Transform::IDENTITY,
                object: 0,
                copy: 0,
            }];
            prototypes.push(Prototype {
                shapes: self,
                instances,
            });
        } else {
            whole.append_shapes(self.copied_out(count, &place, &faces)?);
        }
        for prototype in prototypes {
            whole
                .prototypes
                .extend(prototype.repeated(count, &place, &inner)?);
        }
        Ok(whole)
    }

    /// For each object, the copies that it is made of already, and the faces of each. Also whether its own
    /// shapes can become a prototype, which is one copy.
    fn inner_copies(&mut self, mut keeps_once: bool) -> (Vec<(u32, u32)>, bool) {
        let (mut faces, mut is_instanced) =
            (vec![0; self.objects.len()], vec![false; self.objects.len()]);
        self.relabel_own(|_, object, face| {
            faces[*object as usize] = faces[*object as usize].max(*face + 1)
        });
        let is_own = Vec::from_iter(faces.iter().map(|&faces| faces > 0));
        for Prototype { shapes, instances } in &mut self.prototypes {
            let mut own = BTreeMap::new();
            shapes.relabel_own(|_, object, face| {
                let most = own.entry(*object).or_insert(0);
                *most = (*face + 1).max(*most);
            });
            for instance in instances {
                for (object, &own) in &own {
                    let object = (object + instance.object) as usize;
                    (faces[object], is_instanced[object]) = (faces[object].max(own), true);
                }
            }
        }
        let known = |object: usize| self.origins.get(object).and_then(|origin| origin.copies);
        keeps_once &=
            !(0..faces.len()).any(|it| is_own[it] && is_instanced[it] && known(it).is_some());
        let inner = faces.iter().enumerate().map(|(object, &faces)| {
            let holds = |&(copies, each): &(u32, u32)| {
                is_instanced[object] || (!keeps_once && copies.checked_mul(each) == Some(faces))
            };
            known(object).filter(holds).unwrap_or((1, faces))
        });
        (inner.collect(), keeps_once)
    }

    /// Copies of its own shapes. Each object's faces are numbered on by its `faces`.
    fn copied_out(
        mut self,
        count: usize,
        place: &(impl Fn(usize) -> Placement + Sync),
        faces: &[u32],
    ) -> Result<Self, TryReserveError> {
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
            positions: repeat(&self.positions, count, place, |_, at, position| {
                at.point(position)
            })?,
            normals: repeat(&self.normals, count, place, |_, at, normal| {
                at.rotation
                    .map_or(normal, |rotation| rotation.cast::<f32>() * normal)
            })?,
            triangles: repeat(&self.triangles, count, place, |copy, at, triangle| {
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
            tangents: repeat(&self.tangents, count, place, |_, at, tangents| {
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
            ..Self::default()
        };
        each_analytic!(|all = copies, one = self| *all = repeat(one, count, place, |copy, at, shape| {
            let mut shape = shape.moved(|point| at.point(point), at.scale);
            let [material, object, own_face] = shape.labels_mut();
            (*material, *own_face) = (at.material.unwrap_or(*material), face(copy, *object, *own_face));
            shape
        })?);
        Ok(copies)
    }
}

impl Prototype {
    /// Each instance in `count` places. The copies with each material get a prototype of their own.
    fn repeated(
        self,
        count: usize,
        place: impl Fn(usize) -> Placement,
        inner: &[(u32, u32)],
    ) -> Result<Vec<Self>, TryReserveError> {
        let (first, mut by_material) = (
            self.shapes.shape(0).labels().object,
            BTreeMap::<_, Vec<_>>::new(),
        );
        for (copy, at) in (0..count as u32).map(|copy| (copy, place(copy as usize))) {
            let (instances, outer) = (by_material.entry(at.material).or_default(), at.transform());
            instances.try_reserve(self.instances.len())?;
            instances.extend(self.instances.iter().map(|own| Instance {
                transform: &outer * &own.transform,
                object: own.object,
                copy: copy * inner[(first + own.object) as usize].0 + own.copy,
            }));
        }
        let prototype = |(replacement, instances): (Option<u32>, _)| {
            let mut shapes = self.shapes.clone();
            shapes.relabel(|material, _, _| *material = replacement.unwrap_or(*material));
            Self { shapes, instances }
        };
        Ok(by_material.into_iter().map(prototype).collect())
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
