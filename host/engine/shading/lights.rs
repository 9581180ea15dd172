//! Packing all sources of light, and sharing the samples among them.

use std::sync::Arc;

use bytemuck::Zeroable;
use gridray_kernels::lights::{LightPmf, PunctualKind, PunctualLight};

use super::emitters::PackedEmitters;
use super::environment::PackedEnvironment;
use crate::accel::RenderSpace;
use crate::scene::{Color, Light, sin_cos_degrees};

/// The fields of the kernels' `Lights`.
#[derive(Clone, Debug)]
pub struct PackedLights {
    pub lamps: Arc<Vec<PunctualLight>>,
    pub first_sun: u32,
    pub emitters: PackedEmitters,
    pub environment: PackedEnvironment,
}

impl PackedLights {
    pub fn new(
        lights: &[Light],
        space: &RenderSpace,
        emitters: PackedEmitters,
        environment: PackedEnvironment,
    ) -> Self {
        let mut lamps: Vec<_> = lights
            .iter()
            .map(|light| pack_light(light, space))
            .collect();
        lamps.sort_by_key(|lamp| lamp.kind == PunctualKind::SUN);
        let first_sun = lamps.partition_point(|lamp| lamp.kind != PunctualKind::SUN) as u32;
        Self {
            lamps: lamps.into(),
            first_sun,
            emitters,
            environment,
        }
    }

    /// Whether any source is sampled at random.
    pub fn has_sources_with_size(&self) -> bool {
        (self.first_sun as usize) < self.lamps.len()
            || !self.emitters.shapes.is_empty()
            || self.environment.has_image()
    }

    /// Mostly by the irradiance that each kind gives in a scene of unit size. That is a guess which
    /// knows nothing of walls, so every kind also gets an equal part.
    pub fn pmf(&self) -> LightPmf {
        const EQUAL_PART: f64 = 0.4;
        /// 1 over the square of a typical distance.
        const NEARNESS: f64 = 4.0;
        let mean = |color: Color| color.cast::<f64>().mean();
        let irradiance = |lamps: &[PunctualLight]| -> f64 {
            let falls_off = |lamp: &PunctualLight| {
                matches!(lamp.kind, PunctualKind::POINT | PunctualKind::SPOT)
            };
            lamps
                .iter()
                .map(|lamp| mean(lamp.strength) * if falls_off(lamp) { NEARNESS } else { 1.0 })
                .sum()
        };
        let (lamps, suns) = self.lamps.split_at(self.first_sun as usize);
        let environment = if self.environment.has_image() {
            std::f64::consts::PI * mean(self.environment.mean)
        } else {
            0.0
        };
        let guesses = [
            irradiance(lamps),
            irradiance(suns),
            self.emitters.power * NEARNESS / 2.0,
            environment,
        ]
        .map(|guess| guess.min(1e300));
        let total: f64 = guesses.iter().sum();
        let kinds = guesses.iter().filter(|&&guess| guess > 0.0).count() as f64;
        let chance = |guess: f64| (1.0 - EQUAL_PART) * guess / total + EQUAL_PART / kinds;
        let [lamps, suns, emitters, environment] = guesses.map(|guess| {
            if guess > 0.0 {
                chance(guess) as f32
            } else {
                0.0
            }
        });
        LightPmf {
            lamps,
            suns,
            emitters,
            environment,
        }
    }
}

pub fn pack_light(light: &Light, space: &RenderSpace) -> PunctualLight {
    /// A smaller sun is too narrow for an f32 direction to find.
    const LEAST_SUN_DEGREES: f64 = 0.01;
    let in_space = |intensity: Color| {
        intensity
            .map(|channel| (f64::from(channel) * space.scale.powi(2)).min(f32::MAX.into()) as f32)
    };
    let gap = |degrees: f64| 2.0 * sin_cos_degrees(degrees / 2.0).0.powi(2);
    let lamp = |kind, place, strength| PunctualLight {
        place,
        kind,
        strength,
        ..PunctualLight::zeroed()
    };
    match *light {
        Light::Point {
            position,
            intensity,
        } => lamp(
            PunctualKind::POINT,
            space.point(position),
            in_space(intensity),
        ),
        Light::Unattenuated {
            position,
            irradiance,
        } => lamp(
            PunctualKind::UNATTENUATED,
            space.point(position),
            irradiance,
        ),
        Light::Spot {
            position,
            direction,
            intensity,
            inner_angle,
            outer_angle,
        } => PunctualLight {
            rim: gap(outer_angle) as f32,
            axis: direction.normalize().cast(),
            sharpness: (1.0 / (gap(outer_angle) - gap(inner_angle)).max(1e-12)) as f32,
            ..lamp(
                PunctualKind::SPOT,
                space.point(position),
                in_space(intensity),
            )
        },
        Light::Directional {
            direction,
            irradiance,
            angle,
        } => {
            let kind = if angle < LEAST_SUN_DEGREES {
                PunctualKind::DIRECTIONAL
            } else {
                PunctualKind::SUN
            };
            PunctualLight {
                rim: gap(angle / 2.0) as f32,
                ..lamp(kind, -direction.normalize().cast(), irradiance)
            }
        }
    }
}
