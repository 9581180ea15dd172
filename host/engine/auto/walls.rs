//! The largest opaque triangles of a scene. They tell indoors from outdoors before any device has
//! a grid, and so in the same way for all devices.

use nalgebra::{Point3, Vector3};
use rayon::prelude::*;

use crate::scene::{Bounds, Material, Scene, Triangle, sin_cos_degrees};

/// Each ray is tested against all of them.
const MOST_WALLS: usize = 8192;
/// A wall's least area, over the square of the subject's diagonal.
const LEAST_AREA: f64 = 1e-5;

/// A corner, and the two edges from it.
type Wall = (Point3<f64>, [Vector3<f64>; 2]);

/// The largest come first, since they are the likeliest to stop a ray.
pub struct Walls(Vec<Wall>);

impl Walls {
    pub fn of(scene: &Scene, subject: &Bounds) -> Self {
        let is_opaque = |material: &Material| material.transmission == 0.0 && material.alpha == 1.0;
        let least = LEAST_AREA * subject.size().norm_squared();
        let wall = |triangle: &Triangle| {
            let [a, b, c] = triangle.corners;
            let corner = |index: u32| scene.geometry.positions[index as usize];
            let edges = [corner(b) - corner(a), corner(c) - corner(a)];
            let area = edges[0].cross(&edges[1]).norm() / 2.0;
            (area > least && is_opaque(&scene.materials[triangle.material as usize]))
                .then(|| (area, (corner(a), edges)))
        };
        let mut walls: Vec<_> = scene
            .geometry
            .triangles
            .par_iter()
            .filter_map(wall)
            .collect();
        walls.par_sort_by(|(a, _), (b, _)| b.total_cmp(a));
        Self(
            walls
                .into_iter()
                .take(MOST_WALLS)
                .map(|(_, wall)| wall)
                .collect(),
        )
    }

    /// Whether a wall lies across `way` from `origin`, not counting one that is at either end.
    pub fn block(&self, origin: Point3<f64>, way: Vector3<f64>) -> bool {
        const END: f64 = 1e-5;
        self.0.iter().any(|(corner, [first, second])| {
            // Möller and Trumbore's test. A parallel ray gives NaN or infinity, and fails it.
            let (across, offset) = (way.cross(second), origin - corner);
            let scale = first.dot(&across).recip();
            let u = offset.dot(&across) * scale;
            (0.0..=1.0).contains(&u) && {
                let along = offset.cross(first);
                (0.0..=1.0 - u).contains(&(way.dot(&along) * scale))
                    && (END..1.0 - END).contains(&(second.dot(&along) * scale))
            }
        })
    }

    /// How far indoors `point` is: 0 with walls in up to 70% of all directions, and 1 from 90%.
    /// It changes gradually, so that the light of a movie does not jump at a door.
    pub fn shelter(&self, point: Point3<f64>, subject: &Bounds) -> f64 {
        const RAYS: u32 = 256;
        const GOLDEN_ANGLE: f64 = 137.507_764;
        let length = 2.0 * subject.size().norm();
        let is_blocked = |&ray: &u32| {
            let y = 1.0 - f64::from(2 * ray + 1) / f64::from(RAYS);
            let (sin, cos) = sin_cos_degrees(f64::from(ray) * GOLDEN_ANGLE);
            let radius = (1.0 - y * y).sqrt();
            self.block(point, Vector3::new(radius * cos, y, radius * sin) * length)
        };
        let blocked = (0..RAYS).into_par_iter().filter(is_blocked).count();
        ((blocked as f64 / f64::from(RAYS) - 0.7) / 0.2).clamp(0.0, 1.0)
    }
}
