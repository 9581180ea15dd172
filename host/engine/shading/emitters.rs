//! Listing the emissive shapes, by their power.

use std::f64::consts::PI;
use std::sync::Arc;

use gridray_kernels::material::Material;
use gridray_kernels::sampling::cumulate;
use gridray_kernels::shapes::{Content, Primitive};
use rayon::prelude::*;

use crate::accel::PackedGeometry;

/// The arrays of the kernels' `Emitters`.
#[derive(Clone, Debug, Default)]
pub struct PackedEmitters {
    pub shapes: Arc<Vec<u32>>,
    pub ends: Arc<Vec<u32>>,
    /// The sum of area times mean radiance.
    pub power: f64,
}

impl PackedEmitters {
    /// Also sets each material's `emitter_density`.
    pub fn new(geometry: &PackedGeometry, materials: &mut [Material]) -> Self {
        let brightness = |material: &Material| material.emission.cast::<f64>().mean();
        if materials.iter().all(|material| brightness(material) == 0.0) {
            return Self::default();
        }
        let power = |shape: u32| {
            let material = match (shape / 2).checked_sub(geometry.pair_count()) {
                Some(round) => geometry.round_materials[round as usize],
                None => geometry.triangle_shading[shape as usize].material,
            };
            let brightness = brightness(&materials[material as usize]);
            if brightness > 0.0 {
                brightness * area(geometry, shape)
            } else {
                0.0
            }
        };
        let (shapes, powers): (Vec<u32>, Vec<f64>) = (0..2 * geometry.shapes().primitive_count())
            .into_par_iter()
            .map(|shape| (shape, power(shape)))
            .filter(|&(_, power)| power > 0.0)
            .unzip();
        let power: f64 = powers.iter().sum();
        if power > 0.0 {
            for material in materials {
                material.emitter_density =
                    (brightness(material) / power).min(f32::MAX.into()) as f32;
            }
        }
        Self {
            shapes: shapes.into(),
            ends: Arc::new(cumulate(&powers).collect()),
            power,
        }
    }
}

/// It is 0 for a shape number that nothing has.
fn area(geometry: &PackedGeometry, shape: u32) -> f64 {
    let (shapes, is_second) = (geometry.shapes(), shape % 2 == 1);
    match shapes.classify(Content::Anything, shape / 2) {
        Primitive::Pair(index) if !is_second || shapes.pair(index).has_second() => {
            let [a, b, c] = shapes
                .pair(index)
                .triangle(is_second)
                .map(|corner| corner.cast::<f64>());
            (b - a).cross(&(c - a)).norm() / 2.0
        }
        Primitive::Sphere(index) if !is_second => {
            4.0 * PI * f64::from(shapes.spheres.get(index).radius).powi(2)
        }
        Primitive::Cone(index) if !is_second => {
            let cone = shapes.cones.get(index);
            let slant = f64::from(cone.height) * (1.0 + f64::from(cone.flare).powi(2)).sqrt();
            PI * f64::from(cone.base_radius + cone.radius_at(cone.height).abs()) * slant
        }
        _ => 0.0,
    }
}
