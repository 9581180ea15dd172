//! A few thousand opaque triangles that stand for a scene. They tell indoors from outdoors before
//! any device has a grid, and so in the same way for all devices.

use std::collections::{HashMap, HashSet};

use nalgebra::{Point3, Vector3};
use rayon::prelude::*;

use crate::scene::{Bounds, Scene, Triangle, sin_cos_degrees};

/// Each ray is tested against all of them.
const MOST_WALLS: usize = 8192;
/// A wall's least area, over the square of the subject's diagonal.
const LEAST_AREA: f64 = 1e-5;
/// The largest triangles stand for a scene if they have this share of its area.
const ENOUGH_AREA: f64 = 0.8;
/// How many cells along the subject's diagonal a fine mesh is simplified to.
const CELLS: f64 = 32.0;

/// A triangle as a corner and the two edges from it.
#[derive(Clone, Copy)]
pub struct Wall {
    corner: Point3<f64>,
    edges: [Vector3<f64>; 2],
}

impl Wall {
    fn new([a, b, c]: [Point3<f64>; 3]) -> Self {
        Self {
            corner: a,
            edges: [b - a, c - a],
        }
    }

    pub fn center(&self) -> Point3<f64> {
        self.corner + (self.edges[0] + self.edges[1]) / 3.0
    }

    /// The unit normal of its outside.
    pub fn normal(&self) -> Vector3<f64> {
        self.edges[0].cross(&self.edges[1]).normalize()
    }

    fn area(&self) -> f64 {
        self.edges[0].cross(&self.edges[1]).norm() / 2.0
    }

    /// The share of `way` after which a ray meets it, unless that is at either end.
    #[inline]
    fn intersect(&self, origin: Point3<f64>, way: Vector3<f64>) -> Option<f64> {
        const END: f64 = 1e-5;
        // Möller and Trumbore's test. A parallel ray gives NaN or infinity, and fails it.
        let [first, second] = &self.edges;
        let (across, offset) = (way.cross(second), origin - self.corner);
        let scale = first.dot(&across).recip();
        let u = offset.dot(&across) * scale;
        if !(0.0..=1.0).contains(&u) {
            return None;
        }
        let along = offset.cross(first);
        let (v, t) = (way.dot(&along) * scale, second.dot(&along) * scale);
        ((0.0..=1.0 - u).contains(&v) && (END..1.0 - END).contains(&t)).then_some(t)
    }
}

pub struct Walls {
    /// The largest come first, since they are the likeliest to stop a ray.
    list: Vec<Wall>,
    /// The area of all the opaque triangles that they stand for.
    area: f64,
}

impl Walls {
    /// The largest triangles or, where those leave much out, the simplified mesh.
    pub fn of(scene: &Scene, subject: &Bounds) -> Self {
        let largest = Self::largest(scene, subject);
        if largest.share_of_area(MOST_WALLS) < ENOUGH_AREA {
            Self::simplified(scene, subject).unwrap_or(largest)
        } else {
            largest
        }
    }

    pub fn largest(scene: &Scene, subject: &Bounds) -> Self {
        let least = LEAST_AREA * subject.size().norm_squared();
        // Runs of a fixed length make the sum independent of the threads.
        let runs = scene.geometry.triangles.par_chunks(4096).map(|run| {
            let walls = run
                .iter()
                .filter_map(|triangle| opaque_corners(scene, triangle));
            let (mut total, mut large) = (0.0, Vec::new());
            for wall in walls.map(Wall::new) {
                let area = wall.area();
                total += area;
                large.extend((area > least).then_some((area, wall)));
            }
            (total, large)
        });
        let (totals, large): (Vec<f64>, Vec<_>) = runs.unzip();
        let mut large = large.concat();
        large.par_sort_by(|(a, _), (b, _)| b.total_cmp(a));
        Self {
            list: large
                .iter()
                .take(MOST_WALLS)
                .map(|&(_, wall)| wall)
                .collect(),
            area: totals.iter().sum(),
        }
    }

    /// The mesh with the vertices in each cell of a coarse grid joined into one, which leaves a
    /// closed surface closed (Rossignac and Borrel, 1993). It is `None` for shapes that fill a
    /// volume, such as foliage, of which too many triangles remain.
    pub fn simplified(scene: &Scene, subject: &Bounds) -> Option<Self> {
        let per_cell = CELLS / subject.size().norm();
        let cell = |point: Point3<f64>| {
            [0, 1, 2].map(|k| ((point[k] - subject.min[k]) * per_cell + 0.5) as i16)
        };
        let spans_three_cells = |triangle: &&Triangle| {
            let cells = opaque_corners(scene, triangle).map(|corners| corners.map(cell));
            cells.is_some_and(|[a, b, c]| a != b && b != c && c != a)
        };
        let survivors: Vec<_> = scene
            .geometry
            .triangles
            .par_iter()
            .filter(spans_three_cells)
            .collect();

        let (mut vertices, mut seen, mut faces) = (HashMap::new(), HashSet::new(), Vec::new());
        for corners in survivors
            .into_iter()
            .filter_map(|triangle| opaque_corners(scene, triangle))
        {
            let cells = corners.map(cell);
            for (cell, corner) in cells.into_iter().zip(corners) {
                *vertices
                    .entry(cell)
                    .or_insert_with(nalgebra::Vector4::zeros) += corner.to_homogeneous();
            }
            faces.extend(seen.insert(cells).then_some(cells));
            if faces.len() > 4 * MOST_WALLS {
                return None;
            }
        }
        let mean = |cell| Point3::from(vertices[&cell].xyz() / vertices[&cell].w);
        let mut list: Vec<_> = faces
            .iter()
            .map(|cells| Wall::new(cells.map(mean)))
            .collect();
        list.sort_by(|a, b| b.area().total_cmp(&a.area()));
        Some(Self {
            area: list.iter().map(Wall::area).sum(),
            list,
        })
    }

    /// The share of the opaque area that the largest `count` walls have.
    pub fn share_of_area(&self, count: usize) -> f64 {
        self.list.iter().take(count).map(Wall::area).sum::<f64>() / self.area
    }

    /// About `count` walls, each picked in proportion to its area.
    pub fn samples(&self, count: usize) -> Vec<Wall> {
        let (mut samples, mut covered) = (Vec::new(), 0.0);
        for wall in &self.list {
            covered += wall.area();
            samples.resize((covered / self.area * count as f64) as usize, *wall);
        }
        samples
    }

    /// Whether a wall lies across `way` from `origin`, not counting one that is at either end.
    pub fn block(&self, origin: Point3<f64>, way: Vector3<f64>) -> bool {
        self.list
            .iter()
            .any(|wall| wall.intersect(origin, way).is_some())
    }

    /// The share of `way` after which the first wall lies.
    pub fn first_hit(&self, origin: Point3<f64>, way: Vector3<f64>) -> Option<f64> {
        self.list
            .iter()
            .filter_map(|wall| wall.intersect(origin, way))
            .reduce(f64::min)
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

fn opaque_corners(scene: &Scene, triangle: &Triangle) -> Option<[Point3<f64>; 3]> {
    let material = &scene.materials[triangle.material as usize];
    let corners = triangle
        .corners
        .map(|corner| scene.geometry.positions[corner as usize]);
    (material.transmission == 0.0 && material.alpha == 1.0).then_some(corners)
}
