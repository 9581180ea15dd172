//! Packing a scene's geometry into the flat arrays that kernels read.

mod outliers;
mod pairs;
mod space;

pub use space::{RenderSpace, power_of_two_below};

use gridray_kernels::math::Float4;
use gridray_kernels::shading::TriangleShading;
use gridray_kernels::shapes::{self, Outlier, Shapes, TriangleSource};
use gridray_kernels::slice::Slice;
use rayon::prelude::*;

use self::outliers::Selection;
use crate::scene::{Bounds, Cone, Geometry, Sphere};

/// Geometry in f32, in its own [`RenderSpace`]. The fields are those of the kernels' `Shapes` and
/// `Surfaces`.
#[derive(Clone, Debug)]
pub struct PackedGeometry {
    pub space: RenderSpace,
    /// The part of the scene to look at, in the file's coordinates: all of it but a vast floor or
    /// stray shapes.
    pub subject: Option<Bounds>,
    /// Triangles, spheres and cones.
    pub shape_count: usize,
    pub pair_rows: Vec<Float4>,
    pub triangle_sources: Vec<TriangleSource>,
    pub spheres: Vec<shapes::Sphere>,
    pub cones: Vec<shapes::Cone>,
    pub outliers: Vec<Outlier>,
    pub triangle_shading: Vec<TriangleShading>,
    pub normals: Vec<Float4>,
    pub round_materials: Vec<u32>,
}

impl PackedGeometry {
    pub fn new(geometry: &Geometry) -> Self {
        Self::in_space(geometry, None)
    }

    /// With a `space`, what stands still in a movie is rounded the same way throughout.
    pub fn in_space(geometry: &Geometry, space: Option<RenderSpace>) -> Self {
        let selection = Selection::new(geometry);
        let space = space.unwrap_or_else(|| RenderSpace::around(selection.rest.as_ref()));
        let positions: Vec<_> = geometry
            .positions
            .par_iter()
            .map(|&point| space.point(point))
            .collect();
        let pairs = pairs::pair_up(&geometry.triangles, &positions, |triangle| {
            selection.has(triangle)
        });
        let unit = |normal: &nalgebra::Vector3<f32>| {
            normal.cast::<f64>().try_normalize(0.0).unwrap_or_default()
        };
        let sphere_materials = geometry.spheres.par_iter().map(|sphere| sphere.material);

        let mut packed = Self {
            space,
            subject: selection.subject(geometry),
            shape_count: geometry.primitive_count(),
            pair_rows: pairs::rows(&pairs, &geometry.triangles, &positions),
            triangle_sources: pairs.as_flattened().to_vec(),
            spheres: geometry
                .spheres
                .par_iter()
                .map(|sphere| pack_sphere(sphere, &space))
                .collect(),
            cones: geometry
                .cones
                .par_iter()
                .map(|cone| pack_cone(cone, &space))
                .collect(),
            outliers: Vec::new(),
            triangle_shading: pairs::shading(&pairs, &geometry.triangles),
            normals: geometry
                .normals
                .par_iter()
                .map(|normal| Float4::new(unit(normal).cast(), 0.0))
                .collect(),
            round_materials: sphere_materials
                .chain(geometry.cones.par_iter().map(|cone| cone.material))
                .collect(),
        };
        packed.outliers = selection.describe(geometry, &packed);
        packed
    }

    /// Takes up new centres, among which outliers have their old ones. The `subject` is then unknown.
    pub fn move_spheres(&mut self, geometry: &Geometry) {
        let space = self.space;
        let spheres = self.spheres.par_iter_mut().zip(&geometry.spheres);
        spheres.for_each(|(packed, sphere)| packed.center = space.point(sphere.center));
        self.subject = None;
    }

    /// Works out the `subject` after spheres have moved.
    pub fn find_subject(&mut self, geometry: &Geometry) {
        self.subject = Selection::new(geometry).subject(geometry);
    }

    /// The index of each sphere that is outside the grid.
    pub fn outlier_spheres(&self) -> impl Iterator<Item = usize> {
        let index = |outlier: &Outlier| outlier.primitive.checked_sub(self.pair_count());
        let indices = self.outliers.iter().filter_map(index);
        (indices.map(|index| index as usize)).filter(|&index| index < self.spheres.len())
    }

    pub fn pair_count(&self) -> u32 {
        (self.pair_rows.len() / 3) as u32
    }

    /// The shapes as code on the host sees them.
    pub fn shapes(&self) -> Shapes<'_> {
        Shapes {
            pair_rows: Slice::from_slice(&self.pair_rows),
            triangle_sources: Slice::from_slice(&self.triangle_sources),
            spheres: Slice::from_slice(&self.spheres),
            cones: Slice::from_slice(&self.cones),
            outliers: Slice::from_slice(&self.outliers),
            first_sphere: self.pair_count(),
            first_cone: self.pair_count() + self.spheres.len() as u32,
        }
    }
}

fn pack_sphere(sphere: &Sphere, space: &RenderSpace) -> shapes::Sphere {
    shapes::Sphere {
        center: space.point(sphere.center),
        radius: space.length(sphere.radius),
    }
}

fn pack_cone(cone: &Cone, space: &RenderSpace) -> shapes::Cone {
    let (axis, height) = (cone.apex - cone.base, (cone.apex - cone.base).norm());
    // With no height there is no axis, and so no surface: it becomes a point.
    let has_surface = space.length(height) > 0.0;
    shapes::Cone {
        base: space.point(cone.base),
        base_radius: if has_surface {
            space.length(cone.base_radius)
        } else {
            0.0
        },
        axis: if has_surface {
            (axis / height).cast()
        } else {
            nalgebra::Vector3::y()
        },
        height: space.length(height),
        flare: if has_surface {
            ((cone.apex_radius - cone.base_radius) / height) as f32
        } else {
            0.0
        },
        padding: [0; 3],
    }
}
