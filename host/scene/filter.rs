//! Removing shapes. The rest keep their object and face indices.

use nalgebra::Point3;
use wildmatch::WildMatchPattern;

use super::{Analytic, Geometry, Labels, NO_INDEX, Prototype, Scene, Triangle, each_analytic};

impl Geometry {
    /// Removes all triangles of each face that has a triangle which `is_unwanted`, and returns the
    /// number of those faces.
    pub fn remove_faces(&mut self, is_unwanted: impl Fn(&Triangle) -> bool) -> usize {
        let (mut kept, mut count) = (Vec::with_capacity(self.triangles.len()), 0);
        for face in self.triangles.chunk_by(Triangle::shares_face) {
            let is_removed = face.iter().any(&is_unwanted);
            kept.resize(kept.len() + face.len(), !is_removed);
            count += usize::from(is_removed);
        }
        retain(&mut self.triangles, &kept);
        retain(&mut self.uvs, &kept);
        self.more_uvs.iter_mut().for_each(|uvs| retain(uvs, &kept));
        retain(&mut self.tangents, &kept);
        retain(&mut self.swapped_corners, &kept);
        count
    }

    /// Removes each face and analytic shape that has a NaN or an infinity in it, and returns their
    /// number. Such positions, which nothing uses any more, become copies of a finite one.
    pub fn remove_non_finite(&mut self) -> usize {
        let is_finite = |point: &Point3<f64>| point.iter().all(|x| x.is_finite());

        let finite: Vec<_> = self.positions.iter().map(is_finite).collect();
        let faces = self.remove_faces(|triangle| {
            triangle
                .corners
                .iter()
                .any(|&corner| !finite[corner as usize])
        });
        let filler = self
            .positions
            .iter()
            .copied()
            .find(is_finite)
            .unwrap_or_default();
        for position in self
            .positions
            .iter_mut()
            .filter(|position| !is_finite(position))
        {
            *position = filler;
        }

        let before = self.primitive_count();
        let kept = Vec::from_iter(self.spheres.iter().map(is_finite_shape));
        retain(&mut self.sphere_colors, &kept);
        each_analytic!(|shapes = self| shapes.retain(is_finite_shape));
        faces + before - self.primitive_count()
    }

    fn retain_shapes(&mut self, is_kept: impl Fn(Labels) -> bool) {
        self.remove_faces(
            |&Triangle {
                 material,
                 object,
                 face,
                 ..
             }| {
                !is_kept(Labels {
                    material,
                    object,
                    face,
                })
            },
        );
        let kept = Vec::from_iter(self.spheres.iter().map(|sphere| is_kept(sphere.labels())));
        retain(&mut self.sphere_colors, &kept);
        each_analytic!(|shapes = self| shapes.retain(|shape| is_kept(shape.labels())));
    }

    /// Its own shapes of these rising numbers, with only the vertices that they use, and no objects.
    #[must_use]
    pub fn subset(&self, shapes: &[u32]) -> Self {
        let (triangles, rest) =
            shapes.split_at(shapes.partition_point(|&it| (it as usize) < self.triangles.len()));
        let first_cone = (self.triangles.len() + self.spheres.len()) as u32;
        let (spheres, cones) = rest.split_at(rest.partition_point(|&it| it < first_cone));
        let spheres = Vec::from_iter(spheres.iter().map(|it| it - self.triangles.len() as u32));
        let mut own = gather(&self.triangles, triangles);
        let mut renumber = |indices: fn(&mut Triangle) -> &mut [u32; 3]| {
            let mut used = Vec::from_iter(
                own.iter_mut()
                    .flat_map(|it| *indices(it))
                    .filter(|&it| it != NO_INDEX),
            );
            used.sort_unstable();
            used.dedup();
            for index in own
                .iter_mut()
                .flat_map(indices)
                .filter(|it| **it != NO_INDEX)
            {
                *index = used.partition_point(|other| other < index) as u32;
            }
            used
        };
        let (vertices, normals) = (
            renumber(|it| &mut it.corners),
            renumber(|it| &mut it.normals),
        );
        Self {
            positions: gather(&self.positions, &vertices),
            colors: gather(&self.colors, &vertices),
            normals: gather(&self.normals, &normals),
            triangles: own,
            uvs: gather(&self.uvs, triangles),
            more_uvs: self
                .more_uvs
                .iter()
                .map(|uvs| gather(uvs, triangles))
                .collect(),
            tangents: gather(&self.tangents, triangles),
            swapped_corners: gather(&self.swapped_corners, triangles),
            spheres: gather(&self.spheres, &spheres),
            sphere_colors: gather(&self.sphere_colors, &spheres),
            cones: cones
                .iter()
                .map(|it| self.cones[(it - first_cone) as usize])
                .collect(),
            ..Self::default()
        }
    }
}

impl Scene {
    /// Removes the shapes whose object or material has this name, in which `*` stands for any text.
    /// Returns whether any has it.
    pub fn exclude(&mut self, name: &str) -> bool {
        let (pattern, geometry) = (WildMatchPattern::<'*', '\0'>::new(name), &mut self.geometry);
        let objects = Vec::from_iter(geometry.objects.iter().map(|own| pattern.matches(own)));
        let materials = Vec::from_iter((0..self.materials.len()).map(|index| {
            self.material_names
                .get(index)
                .is_some_and(|own| !own.is_empty() && pattern.matches(own))
        }));
        let is_kept = |labels: Labels| {
            !objects[labels.object as usize] && !materials[labels.material as usize]
        };
        geometry.retain_shapes(is_kept);
        for Prototype { shapes, instances } in &mut geometry.prototypes {
            let first = shapes.shape(0).labels().object;
            if instances.iter().any(|instance| instance.object != 0) {
                instances.retain(|instance| !objects[(first + instance.object) as usize]);
                shapes.retain_shapes(|labels| !materials[labels.material as usize]);
            } else {
                shapes.retain_shapes(is_kept);
            }
        }
        (geometry.prototypes).retain(|it| !it.instances.is_empty() && !it.shapes.is_empty());
        objects.contains(&true) || materials.contains(&true)
    }
}

fn is_finite_shape(shape: &impl Analytic) -> bool {
    shape.hull().all(|part| {
        part.center
            .iter()
            .chain([&part.radius])
            .all(|x| x.is_finite())
    })
}

/// `items` may be shorter than `kept`.
fn retain<T>(items: &mut Vec<T>, kept: &[bool]) {
    let mut kept = kept.iter();
    items.retain(|_| kept.next() == Some(&true));
}

/// The items at some rising indices, as far as there are any.
fn gather<T: Copy>(items: &[T], indices: &[u32]) -> Vec<T> {
    indices
        .iter()
        .map_while(|&index| items.get(index as usize).copied())
        .collect()
}
