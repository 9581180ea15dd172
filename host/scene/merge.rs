//! Joining the shapes of several sources into one geometry.

use super::{Analytic, Geometry, NO_INDEX, NO_TANGENTS, NO_UVS, Origin, WHITE, each_analytic};

impl Geometry {
    /// The number of its own shapes of all kinds, without those of its prototypes.
    pub fn primitive_count(&self) -> usize {
        self.triangles.len()
            + each_analytic!(|ref shapes = self| shapes.len())
                .iter()
                .sum::<usize>()
    }

    /// Calls `change` with the material, object and face index of each of its own shapes.
    pub(super) fn relabel_own(&mut self, mut change: impl FnMut(&mut u32, &mut u32, &mut u32)) {
        for shape in &mut self.triangles {
            change(&mut shape.material, &mut shape.object, &mut shape.face);
        }
        each_analytic!(|shapes = self| for shape in shapes {
            let [material, object, face] = shape.labels_mut();
            change(material, object, face);
        });
    }

    /// The same for its own shapes and those of its prototypes. An object may only be shifted.
    pub fn relabel(&mut self, mut change: impl FnMut(&mut u32, &mut u32, &mut u32)) {
        self.relabel_own(&mut change);
        for prototype in &mut self.prototypes {
            prototype.shapes.relabel_own(&mut change);
        }
    }

    /// Adds the shapes and objects of `other`, whose material indices stay as they are.
    pub fn append(&mut self, mut other: Self) {
        let first_object = self.objects.len() as u32;
        if first_object > 0 {
            other.relabel(|_, object, _| *object += first_object);
        }
        join_at(
            &mut self.origins,
            self.objects.len(),
            Origin::default(),
            std::mem::take(&mut other.origins),
        );
        self.objects.append(&mut other.objects);
        (other.particle_objects.iter_mut()).for_each(|it| it.object += first_object);
        self.particle_objects.append(&mut other.particle_objects);
        self.append_shapes(other);
    }

    /// Adds the shapes of `other`, whose material, object and face indices stay as they are.
    pub fn append_shapes(&mut self, mut other: Self) {
        let (first_position, first_normal) =
            (self.positions.len() as u32, self.normals.len() as u32);
        for triangle in &mut other.triangles {
            *triangle = triangle.with_offsets(first_position, first_normal);
        }
        join_at(&mut self.uvs, self.triangles.len(), NO_UVS, other.uvs);
        let first_triangle = self.triangles.len();
        for (set, uvs) in (1..).zip(std::mem::take(&mut other.more_uvs)) {
            join_at(self.uv_set_mut(set), first_triangle, NO_UVS, uvs);
        }
        join_at(
            &mut self.tangents,
            first_triangle,
            NO_TANGENTS,
            other.tangents,
        );
        join_at(
            &mut self.swapped_corners,
            self.triangles.len(),
            false,
            other.swapped_corners,
        );
        join_at(&mut self.colors, self.positions.len(), WHITE, other.colors);
        join_at(
            &mut self.sphere_colors,
            self.spheres.len(),
            WHITE,
            other.sphere_colors,
        );
        self.prototypes.append(&mut other.prototypes);
        join(&mut self.positions, other.positions);
        join(&mut self.normals, other.normals);
        join(&mut self.triangles, other.triangles);
        each_analytic!(|own = self, more = other| join(own, std::mem::take(more)));
    }
}

impl super::Triangle {
    /// The same triangle, for vertex arrays that have had so many items put in front.
    pub(super) fn with_offsets(mut self, positions: u32, normals: u32) -> Self {
        self.corners = self.corners.map(|index| index + positions);
        if self.normals[0] != NO_INDEX {
            self.normals = self.normals.map(|index| index + normals);
        }
        self
    }
}

/// Joins an attribute that may stop short, so that `back` starts at index `start`.
fn join_at<T: Clone>(front: &mut Vec<T>, start: usize, filler: T, back: Vec<T>) {
    if !back.is_empty() {
        front.resize(start, filler);
        join(front, back);
    }
}

/// Keeps the larger allocation, so that a huge array is never held twice.
fn join<T>(front: &mut Vec<T>, mut back: Vec<T>) {
    if back.len() > front.len() {
        back.reserve_exact(front.len());
        back.splice(0..0, front.drain(..));
        *front = back;
    } else {
        front.append(&mut back);
    }
}
