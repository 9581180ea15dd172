//! The rays that are timed. Every number is an f32, so that a peer can be given the very same.

use std::f64::consts::TAU;

use gridray_kernels::math::hash;
use nalgebra::{Point3, Vector3};
use rayon::prelude::*;

use crate::api::{Hit, Ray};
use crate::device::DeviceError;
use crate::engine::Frustum;
use crate::scene::perpendicular;

/// Primary rays, and for each that hits, in the same order, a shadow ray and a diffuse bounce.
pub struct RaySets {
    pub primary: Vec<Ray>,
    pub shadow: Vec<Ray>,
    pub bounce: Vec<Ray>,
}

/// Primary rays come in tiles of one warp.
const TILE: [u32; 2] = [8, 4];

impl RaySets {
    /// Secondary rays start `clearance` off the surface.
    pub fn new(
        closest_hits: impl FnOnce(&[Ray]) -> Result<Vec<Option<Hit>>, DeviceError>,
        frustum: &Frustum,
        size: [u32; 2],
        light: Point3<f64>,
        clearance: f64,
    ) -> Result<Self, DeviceError> {
        let primary = primary_rays(frustum, size);
        let hits = closest_hits(&primary)?;
        let secondary =
            primary
                .par_iter()
                .zip(hits)
                .enumerate()
                .filter_map(|(index, (ray, hit))| {
                    let outwards = hit?.normal.cast::<f64>();
                    let normal = if outwards.dot(&ray.direction) > 0.0 {
                        -outwards
                    } else {
                        outwards
                    };
                    let origin = ray.origin + ray.direction * hit?.t + normal * clearance;
                    let far = f64::from((light - origin).norm() as f32);
                    Some((
                        Ray {
                            far,
                            ..rounded(origin, light - origin)
                        },
                        rounded(origin, bounce(normal, index as u32)),
                    ))
                });
        let (shadow, bounce) = secondary.unzip();
        Ok(Self {
            primary,
            shadow,
            bounce,
        })
    }
}

/// Each ray as a ray file holds it: origin, direction, far limit and near limit.
pub fn narrow(rays: &[Ray]) -> Vec<[f32; 8]> {
    rays.par_iter()
        .map(|ray| ray.numbers().map(|number| number as f32))
        .collect()
}

fn primary_rays(frustum: &Frustum, [width, height]: [u32; 2]) -> Vec<Ray> {
    let (axes, pixel) = (frustum.axes, 2.0 * frustum.half_height / f64::from(height));
    let (tiles_across, tile_size) = (width.div_ceil(TILE[0]), TILE[0] * TILE[1]);
    let ray = |index: u32| {
        let (tile, lane) = (index / tile_size, index % tile_size);
        let (x, y) = (
            tile % tiles_across * TILE[0] + lane % TILE[0],
            tile / tiles_across * TILE[1] + lane / TILE[0],
        );
        let offset =
            |place: u32, side: u32| (f64::from(place) + 0.5 - f64::from(side) / 2.0) * pixel;
        let direction = axes.forward + axes.right * offset(x, width) - axes.up * offset(y, height);
        (x < width && y < height).then(|| rounded(frustum.from, direction))
    };
    (0..tiles_across * height.div_ceil(TILE[1]) * tile_size)
        .into_par_iter()
        .filter_map(ray)
        .collect()
}

/// A cosine-weighted direction.
fn bounce(normal: Vector3<f64>, index: u32) -> Vector3<f64> {
    let random = |stream: u32| (f64::from(hash(hash(2 * index + stream))) + 0.5) / 2f64.powi(32);
    let (squared_radius, (sine, cosine)) = (random(0), (TAU * random(1)).sin_cos());
    let tangent = perpendicular(&normal);
    (tangent * cosine + normal.cross(&tangent) * sine) * squared_radius.sqrt()
        + normal * (1.0 - squared_radius).sqrt()
}

fn rounded(origin: Point3<f64>, direction: Vector3<f64>) -> Ray {
    Ray::new(
        origin.cast::<f32>().cast(),
        direction.normalize().cast::<f32>().cast(),
    )
}
