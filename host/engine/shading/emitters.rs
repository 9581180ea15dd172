//! Listing the emissive shapes, by their power.

use std::sync::Arc;

use gridray_kernels::material::Material;
use gridray_kernels::sampling::cumulate;
use gridray_kernels::shapes::{Analytic, Content, match_primitive};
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
    match_primitive!(shapes, shapes.classify(Content::Anything, shape / 2),
        Pair(index) => {
            let pair = shapes.pair(index);
            let [a, b, c] = pair.triangle(is_second).map(|corner| corner.cast::<f64>());
            if is_second && !pair.has_second() { 0.0 } else { (b - a).cross(&(c - a)).norm() / 2.0 }
        },
        Analytic(shape) => if is_second { 0.0 } else { shape.area() },
    )
}
