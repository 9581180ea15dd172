//! Shapes that are kept once, and stand in many places.

use std::borrow::Cow;
use std::collections::HashSet;

use nalgebra::Point3;
use rayon::prelude::*;

use super::{Bounds, Geometry, Scene, Transform};

/// One grid traces faster than instances do, so copies are made while they add at most so many shapes.
pub const MOST_COPIED_SHAPES: usize = 1 << 24;
/// An instance takes the memory of about so many shapes.
const SHAPES_PER_INSTANCE: usize = 8;
/// About how many shapes stand in for all instances.
const STAND_INS: usize = 1 << 18;

/// Whether copies of some shapes are better kept as instances, in a scene that has `copied` so many already.
pub fn is_worth_instancing(shapes: usize, copies: usize, copied: usize) -> bool {
    let added = shapes.saturating_mul(copies.saturating_sub(1));
    shapes > SHAPES_PER_INSTANCE && added > 0 && added.saturating_add(copied) > MOST_COPIED_SHAPES
}

/// Shapes and their places. Neither is empty.
#[derive(Clone, Debug)]
pub struct Prototype {
    /// They have no prototypes or objects of their own: their labels are those of the whole geometry.
    pub shapes: Geometry,
    pub instances: Vec<Instance>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instance {
    /// It has an inverse.
    pub transform: Transform,
    /// Added to the shapes' objects. It is 0 unless all shapes are of one object.
    pub object: u32,
    /// Which of its objects' [`copies`](super::Origin::copies) it is.
    pub copy: u32,
}

impl Prototype {
    /// For each instance, a box around it.
    pub fn boxes(&self) -> impl IndexedParallelIterator<Item = Bounds> {
        let own = self.shapes.bounds().expect("a prototype has shapes");
        (self.instances.par_iter()).map(move |instance| own.transformed(&instance.transform))
    }

    /// The shapes that reach farthest along each axis, one of each material, and about `count` others.
    fn outline(&self, count: usize) -> Geometry {
        let (shapes, mut materials) = (&self.shapes, HashSet::new());
        let all = 0..shapes.primitive_count();
        let farthest = |side: usize| {
            let reach = |&shape: &usize| {
                let Bounds { min, max } = shapes.shape(shape).bounds();
                if side < 3 { max[side] } else { -min[side - 3] }
            };
            all.clone().max_by(|a, b| reach(a).total_cmp(&reach(b)))
        };
        let stride = all.len().div_ceil(count.max(1));
        let is_taken = |&shape: &usize| {
            materials.insert(shapes.shape(shape).labels().material) | (shape % stride == 0)
        };
        let mut taken = Vec::from_iter(
            all.clone()
                .filter(is_taken)
                .chain((0..6).filter_map(farthest))
                .map(|shape| shape as u32),
        );
        taken.sort_unstable();
        taken.dedup();
        shapes.subset(&taken)
    }
}

impl Bounds {
    /// The box around this one in another place.
    #[must_use]
    pub fn transformed(&self, transform: &Transform) -> Self {
        let center: Point3<f64> = transform.point(&self.center());
        Self::around(center, transform.linear.abs() * self.size() / 2.0)
    }
}

impl Geometry {
    /// Whether it has no shapes, neither its own nor in instances.
    pub fn is_empty(&self) -> bool {
        self.primitive_count() == 0 && self.prototypes.is_empty()
    }

    /// Its own shapes once, and then those of each prototype with the number of their instances.
    pub fn with_prototypes(&self) -> impl Iterator<Item = (&Self, usize)> {
        let others = self.prototypes.iter();
        std::iter::once((self, 1)).chain(others.map(|it| (&it.shapes, it.instances.len())))
    }

    /// The triangles, spheres and cones that are drawn, those of all instances included.
    pub fn drawn(&self) -> [usize; 3] {
        let count = |of: fn(&Self) -> usize| {
            self.with_prototypes()
                .map(|(shapes, times)| of(shapes) * times)
                .sum()
        };
        [
            count(|it| it.triangles.len()),
            count(|it| it.spheres.len()),
            count(|it| it.cones.len()),
        ]
    }

    /// The number of copies of an object, and the faces of each if there are several.
    pub fn copies_of(&self, object: u32) -> (u32, u32) {
        let origin = self.origins.get(object as usize);
        origin.and_then(|origin| origin.copies).unwrap_or((1, 0))
    }

    /// The same shapes with every instance copied out.
    #[must_use]
    pub fn flattened(&self) -> Self {
        self.with_copies_of(|prototype| Cow::Borrowed(&prototype.shapes), 1)
    }

    /// Its own shapes, and at every `stride`th instance the shapes that `of` gives for its prototype.
    fn with_copies_of(&self, of: impl Fn(&Prototype) -> Cow<'_, Self>, stride: usize) -> Self {
        let mut flat = self.subset(&Vec::from_iter(0..self.primitive_count() as u32));
        (flat.objects, flat.origins) = (self.objects.clone(), self.origins.clone());
        for prototype in &self.prototypes {
            let shapes = of(prototype);
            for instance in prototype.instances.iter().step_by(stride) {
                let mut copy = Self::clone(&shapes);
                copy.transform(&instance.transform);
                copy.relabel(|_, object, face| {
                    *object += instance.object;
                    *face =
                        face.wrapping_add(instance.copy.wrapping_mul(self.copies_of(*object).1));
                });
                flat.append_shapes(copy);
            }
        }
        flat
    }
}

impl Scene {
    /// A scene without instances that looks from afar as this one does, if this one has any. Only a few
    /// shapes of each instance are in it.
    pub fn stand_in(&self) -> Option<Self> {
        let prototypes = &self.geometry.prototypes;
        let instances: usize = prototypes.iter().map(|it| it.instances.len()).sum();
        let each = STAND_INS.checked_div(instances)?;
        let stride = (SHAPES_PER_INSTANCE * instances / STAND_INS).max(1);
        let geometry = (self.geometry).with_copies_of(|it| Cow::Owned(it.outline(each)), stride);
        Some(Self {
            geometry,
            materials: self.materials.clone(),
            material_names: Vec::new(),
            lights: self.lights.clone(),
            environment: self.environment.clone(),
            camera: self.camera.clone(),
            camera_keys: self.camera_keys.clone(),
            settings: self.settings.clone(),
            annotations: self.annotations.clone(),
            files: Vec::new(),
            warnings: Vec::new(),
            ..*self
        })
    }
}
