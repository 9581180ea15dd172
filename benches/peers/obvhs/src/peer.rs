//! The peer: obvhs' compressed eight-wide BVH, set up as its own examples do.

use std::time::{Duration, Instant};

use gridray_scene::Geometry;
use obvhs::BvhBuildParams;
use obvhs::cwbvh::CwBvh;
use obvhs::cwbvh::builder::build_cwbvh_from_tris;
use obvhs::ray::{Ray, RayHit};
use obvhs::rt_triangle::RtTriangle;
use obvhs::triangle::Triangle;
use rayon::prelude::*;

pub struct Peer {
    bvh: CwBvh,
    /// In the order of the BVH's leaves.
    triangles: Vec<RtTriangle>,
}

impl Peer {
    /// Builds the BVH, and returns how long that took.
    pub fn new(geometry: &Geometry) -> (Self, Duration) {
        let convert = |triangle: &gridray_scene::Triangle| {
            let corners = triangle
                .corners
                .map(|index| geometry.positions[index as usize]);
            let [v0, v1, v2] = corners.map(|corner| <[f32; 3]>::from(corner.cast::<f32>()).into());
            Triangle { v0, v1, v2 }
        };
        let triangles: Vec<_> = geometry.triangles.iter().map(convert).collect();
        let start = Instant::now();
        let bvh = build_cwbvh_from_tris(
            &triangles,
            BvhBuildParams::medium_build(),
            &mut Duration::default(),
        );
        let elapsed = start.elapsed();
        let in_order = bvh
            .primitive_indices
            .iter()
            .map(|&index| triangles[index as usize]);
        let triangles = in_order
            .map(|Triangle { v0, v1, v2 }| RtTriangle::new(v0, v1, v2))
            .collect();
        (Self { bvh, triangles }, elapsed)
    }

    /// Writes each ray's distance, which is infinite for a miss and 0 for any hit of a shadow ray.
    pub fn trace(&self, rays: &[[f32; 7]], any_hit: bool, distances: &mut [f32]) {
        let test = |ray: &Ray, index: usize| self.triangles[index].intersect(ray);
        distances
            .par_iter_mut()
            .zip(rays)
            .for_each(|(distance, &[x, y, z, dx, dy, dz, far])| {
                let ray = Ray::new([x, y, z].into(), [dx, dy, dz].into(), 0.0, far);
                let mut hit = RayHit::none();
                *distance = match any_hit {
                    true if !self.bvh.ray_traverse_miss(ray, test) => 0.0,
                    false if self.bvh.ray_traverse(ray, &mut hit, test) => hit.t,
                    _ => f32::INFINITY,
                };
            });
    }
}

/// The origin, direction and far limit. A benchmark's rays are f32 already, so nothing is lost.
pub fn pack(ray: &gridray::Ray) -> [f32; 7] {
    let (from, along) = (ray.origin, ray.direction);
    [from.x, from.y, from.z, along.x, along.y, along.z, ray.far].map(|number| number as f32)
}
