//! Packing a scene's geometry into the flat arrays that kernels read.

pub mod outliers;
mod pairs;
mod space;

pub use space::RenderSpace;

use std::sync::Arc;

use gridray_kernels::math::Float4;
use gridray_kernels::shading::TriangleShading;
use gridray_kernels::shapes::{self, Outlier, Shapes, TriangleSource};
use gridray_kernels::slice::Slice;
use nalgebra::Point3;
use rayon::prelude::*;

use self::outliers::Selection;
use crate::scene::{Bounds, Cone, Geometry, Sphere};

/// Geometry in f32, in its own [`RenderSpace`]. The fields are those of the kernels' `Shapes` and
/// `Surfaces`. Clones share the arrays.
#[derive(Clone, Debug)]
pub struct PackedGeometry {
    pub space: RenderSpace,

    /// Triangles, spheres and cones.
    pub shape_count: usize,
    pub pair_rows: Arc<Vec<Float4>>,
    pub triangle_sources: Arc<Vec<TriangleSource>>,
    pub spheres: Arc<Vec<shapes::Sphere>>,
    pub cones: Arc<Vec<shapes::Cone>>,
    pub outliers: Arc<Vec<Outlier>>,
    pub triangle_shading: Arc<Vec<TriangleShading>>,
    pub normals: Arc<Vec<Float4>>,
    pub round_materials: Arc<Vec<u32>>,
}

impl PackedGeometry {
    pub fn new(geometry: &Geometry) -> Self {
        let selection = Selection::new(geometry);
        Self::in_space(
            geometry,
            &selection,
            RenderSpace::around(selection.rest.as_ref()),
        )
    }

    /// Packs its own shapes, of which `selection` stay outside the grid.
    pub fn in_space(geometry: &Geometry, selection: &Selection, space: RenderSpace) -> Self {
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

        let normals = geometry
            .normals
            .par_iter()
            .map(|normal| Float4::new(unit(normal).cast(), 0.0));
        let mut packed = Self {
            space,
            shape_count: geometry.primitive_count(),
            pair_rows: pairs::rows(&pairs, &geometry.triangles, &positions).into(),
            triangle_sources: pairs.as_flattened().to_vec().into(),
            spheres: shared(
                geometry
                    .spheres
                    .par_iter()
                    .map(|sphere| pack_sphere(sphere, &space)),
            ),
            cones: shared(
                geometry
                    .cones
                    .par_iter()
                    .map(|cone| pack_cone(cone, &space)),
            ),
            outliers: Arc::default(),
            triangle_shading: pairs::shading(&pairs, &geometry.triangles).into(),
            normals: shared(normals),
            round_materials: shared(
                geometry
                    .shapes()
                    .skip(geometry.triangles.len())
                    .map(|shape| shape.labels().material),
            ),
        };
        packed.outliers = selection.describe(geometry, &packed).into();
        packed
    }

    /// The same, with each sphere at `center(index)`. Outliers must keep theirs.
    pub fn with_centers(&self, center: impl Fn(usize) -> Point3<f64> + Sync) -> Self {
        let moved = |(index, sphere): (usize, &shapes::Sphere)| shapes::Sphere {
            center: self.space.point(center(index)),
            ..*sphere
        };
        Self {
            spheres: shared(self.spheres.par_iter().enumerate().map(moved)),
            ..self.clone()
        }
    }

    /// The place of the kernels' shape number `shape` among all the scene's triangles, then spheres,
    /// then cones.
    pub fn source_of(&self, geometry: &Geometry, shape: u32) -> usize {
        match (shape / 2).checked_sub(self.pair_count()) {
            Some(round) => geometry.triangles.len() + round as usize,
            None => self.triangle_sources[shape as usize].triangle() as usize,
        }
    }

    /// For each half of a pair and then each other primitive, what [`PackedGeometry::source_of`] gives.
    pub fn sources(&self, geometry: &Geometry) -> impl ParallelIterator<Item = usize> {
        let halves = self
            .triangle_sources
            .par_iter()
            .map(|source| source.triangle() as usize);
        halves.chain(geometry.triangles.len()..geometry.primitive_count())
    }

    /// The array of the kernels' `ShapeSources`. `geometry` is what was packed.
    pub fn triangle_normals(&self, geometry: &Geometry) -> Vec<[f32; 3]> {
        let normal = |source: &TriangleSource| {
            let corners = geometry.triangles[source.triangle() as usize].corners;
            let [a, b, c] = corners.map(|corner| geometry.positions[corner as usize]);
            let unit = (b - a).cross(&(c - a)).try_normalize(0.0);
            unit.unwrap_or_default().cast().into()
        };
        self.triangle_sources.par_iter().map(normal).collect()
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
        Shapes::new(
            Slice::from_slice(&self.pair_rows),
            Slice::from_slice(&self.triangle_sources),
            Slice::from_slice(&self.spheres),
            Slice::from_slice(&self.cones),
            Slice::from_slice(&self.outliers),
        )
    }
}

/// The part of a scene to look at: all of it but a vast floor or stray shapes.
pub fn find_subject(geometry: &Geometry) -> Option<Bounds> {
    Selection::new(geometry).subject(geometry)
}

fn shared<T: Send>(items: impl ParallelIterator<Item = T>) -> Arc<Vec<T>> {
    Arc::new(items.collect())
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
