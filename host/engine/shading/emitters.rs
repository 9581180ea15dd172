//! Listing the emissive shapes, by their power.

use std::sync::Arc;

use gridray_kernels::instance::Instance;
use gridray_kernels::lights::EmissiveSlot;
use gridray_kernels::material::Material;
use gridray_kernels::math::wide;
use gridray_kernels::sampling::cumulate;
use gridray_kernels::shapes::{Analytic, Content, match_primitive};
use rayon::prelude::*;

use crate::accel::{PackedGeometry, RenderSpace};
use crate::engine::parts::{Part, Slots};

/// The arrays of the kernels' `Emitters`.
#[derive(Clone, Debug, Default)]
pub struct PackedEmitters {
    pub shapes: Arc<Vec<u32>>,
    pub ends: Arc<Vec<u32>>,
    pub slots: Arc<Vec<EmissiveSlot>>,
    pub slot_ends: Arc<Vec<u32>>,
    /// The sum of area times mean radiance.
    pub power: f64,
}

impl PackedEmitters {
    /// Also sets each material's `emitter_density`.
    pub fn new(
        (parts, slots): (&[Part], Option<&Slots>),
        space: &RenderSpace,
        materials: &mut [Material],
    ) -> Self {
        if materials.iter().all(|material| brightness(material) == 0.0) {
            return Self::default();
        }
        let (mut shapes, mut ends, mut runs) = (Vec::new(), Vec::new(), Vec::new());
        for part in parts {
            let (own, powers) = emissive_shapes(&part.geometry, materials);
            runs.push((
                shapes.len() as u32,
                own.len() as u32,
                powers.iter().sum::<f64>(),
            ));
            shapes.extend(own);
            ends.extend(cumulate(&powers));
        }
        let placed = slots
            .into_iter()
            .flat_map(|slots| (0..).zip(slots.members.iter().zip(&slots.poses)));
        let (emissive, powers): (Vec<_>, Vec<_>) = placed
            .filter(|(_, (member, _))| runs[member.prototype as usize].1 > 0)
            .map(|(slot, (member, pose))| {
                let (first, len, power) = runs[member.prototype as usize];
                let scale = parts[member.prototype as usize].geometry.space.scale / space.scale;
                let to_local = wide::inverse(&pose.linear).map(|row| wide::scaled(row, scale));
                (
                    EmissiveSlot { slot, first, len },
                    power * Instance::area_scale(&to_local),
                )
            })
            .unzip();
        let power = slots.map_or(runs[0].2, |_| powers.iter().sum());
        if power > 0.0 {
            for material in materials {
                material.emitter_density =
                    (brightness(material) / power).min(f32::MAX.into()) as f32;
            }
        }
        Self {
            shapes: shapes.into(),
            ends: ends.into(),
            slots: emissive.into(),
            slot_ends: Arc::new(cumulate(&powers).collect()),
            power,
        }
    }
}

fn brightness(material: &Material) -> f64 {
    material.emission.cast::<f64>().mean()
}

/// Their shape numbers, and the power of each in its own space.
fn emissive_shapes(geometry: &PackedGeometry, materials: &[Material]) -> (Vec<u32>, Vec<f64>) {
    let power = |shape: u32| {
        let material = match (shape / 2).checked_sub(geometry.pair_count()) {
            Some(round) => geometry.round_materials[round as usize],
            None => geometry.triangle_shading[shape as usize].material,
        };
        match brightness(&materials[material as usize]) {
            0.0 => 0.0,
            brightness => brightness * area(geometry, shape),
        }
    };
    (0..2 * geometry.shapes().primitive_count())
        .into_par_iter()
        .map(|shape| (shape, power(shape)))
        .filter(|&(_, power)| power > 0.0)
        .unzip()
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
