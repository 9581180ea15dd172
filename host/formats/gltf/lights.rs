//! The lights of KHR_lights_punctual.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use nalgebra::{Point3, Vector3};

use super::document::{self, Document, Lookup, invalid};
use super::nodes::{PlacedNode, Tree};
use crate::text::quote;
use crate::warnings::Warnings;
use crate::{Result, check_counts};
use gridray_scene::limits::{MAX_COORDINATE, MAX_EXPOSURE};
use gridray_scene::{Geometry, Light, Shape};

/// The irradiance that makes a white surface white.
const WHITE_IRRADIANCE: f64 = PI;
/// The exposure adapts when the typical surface gets more than this.
const MAX_IRRADIANCE: f64 = 4.0 * WHITE_IRRADIANCE;
/// At how many shapes the irradiance is measured.
const SAMPLES: usize = 63;

/// The lights of the scene, and the stops by which a picture for display adapts to them. A lux is one
/// unit of irradiance, as in glTF viewers, so a file made in real units would otherwise be all white.
pub fn convert(
    document: &Document,
    tree: &Tree,
    geometry: &Geometry,
    warnings: &mut Warnings,
) -> Result<(Vec<Light>, f32)> {
    let mut lights = Vec::new();
    for placed in &tree.placed {
        if let Some(index) = document.nodes[placed.node].extensions.punctual.light {
            let light = document.extensions.punctual.lights.item("lights", index)?;
            lights.extend(PunctualLight::new(light, placed, warnings)?);
        }
    }
    check_counts([0, 0, 0, lights.len()])?;
    let level = typical_irradiance(&lights, geometry);
    let mut adaptation = 0.0;
    if level > MAX_IRRADIANCE {
        adaptation = libm::log2(WHITE_IRRADIANCE / level).max(-MAX_EXPOSURE) as f32;
        warnings.add_distinct(&format!(
            "the lights give about {level:.0} lux, so the exposure of a PNG is lowered by {:.1} stops",
            -adaptation
        ));
    }
    Ok((
        lights.iter().map(PunctualLight::to_scene).collect(),
        adaptation,
    ))
}

enum Kind {
    Point,
    /// The inner and outer angle in radians.
    Spot([f64; 2]),
    Directional,
}

struct PunctualLight {
    kind: Kind,
    position: Point3<f64>,
    direction: Vector3<f64>,
    /// Lux for a directional light, else candela.
    intensity: Vector3<f64>,
}

impl PunctualLight {
    fn new(
        light: &document::Light,
        placed: &PlacedNode,
        warnings: &mut Warnings,
    ) -> Result<Option<Self>> {
        let kind = match light.kind.as_str() {
            "point" => Kind::Point,
            "directional" => Kind::Directional,
            "spot" => {
                let outer = light.spot.outer_cone_angle.unwrap_or(FRAC_PI_4);
                let outer = outer.clamp(0.0, FRAC_PI_2);
                Kind::Spot([light.spot.inner_cone_angle.clamp(0.0, outer), outer])
            }
            other => {
                warnings.add_first("light type", || {
                    format!(
                        "lights of unknown types are ignored, first {}",
                        quote(other.as_bytes())
                    )
                });
                return Ok(None);
            }
        };
        if light.range.is_some() {
            warnings
                .add("the range of lights is ignored; they fade with the square of the distance");
        }
        let Some((position, direction)) = placed.axis() else {
            warnings.add("lights on nodes with a flat or huge transform are ignored");
            return Ok(None);
        };
        let intensity =
            Vector3::from(light.color.unwrap_or([1.0; 3])) * light.intensity.unwrap_or(1.0);
        if !intensity
            .iter()
            .all(|channel| (0.0..=MAX_COORDINATE).contains(channel))
        {
            let node = placed.node;
            return Err(invalid(format!(
                "the light of nodes[{node}] is negative or too strong"
            )));
        }
        // A light that is switched off must not keep the scene from being lit automatically.
        Ok((intensity.max() > 0.0).then_some(Self {
            kind,
            position,
            direction,
            intensity,
        }))
    }

    /// The most that reaches `point`, if nothing is in the way.
    fn irradiance(&self, point: &Point3<f64>) -> f64 {
        let offset = point - self.position;
        match self.kind {
            Kind::Directional => self.intensity.max(),
            Kind::Spot([_, outer])
                if offset.dot(&self.direction) < offset.norm() * libm::cos(outer) =>
            {
                0.0
            }
            _ => self.intensity.max() / offset.norm_squared(),
        }
    }

    fn to_scene(&self) -> Light {
        let Self {
            position,
            direction,
            ..
        } = *self;
        let intensity = self.intensity.cast();
        match self.kind {
            Kind::Point => Light::Point {
                position,
                intensity,
            },
            Kind::Spot([inner, outer]) => Light::Spot {
                position,
                direction,
                intensity,
                inner_angle: inner.to_degrees(),
                outer_angle: outer.to_degrees(),
            },
            Kind::Directional => Light::Directional {
                direction,
                irradiance: intensity,
                angle: 0.0,
            },
        }
    }
}

/// The median over a sample of the shapes that light reaches. Counting shapes, not area, favours the
/// detailed subject over its floor.
fn typical_irradiance(lights: &[PunctualLight], geometry: &Geometry) -> f64 {
    let instances = geometry.prototypes.iter().flat_map(|it| &it.instances);
    let origins = Vec::from_iter(instances.map(|it| it.transform.translation.into()));
    let count = origins.len() + geometry.primitive_count();
    let samples = SAMPLES.min(count);
    let place = |index: usize| match index
        .checked_sub(origins.len())
        .map(|it| geometry.shape(it))
    {
        None => origins[index],
        Some(Shape::Sphere(sphere)) => sphere.center,
        Some(shape) => shape.bounds().center(),
    };
    let mut levels: Vec<f64> = (0..samples)
        .map(|k| place(k * count / samples))
        .map(|point| lights.iter().map(|light| light.irradiance(&point)).sum())
        .filter(|level: &f64| level.is_normal())
        .collect();
    levels.sort_by(f64::total_cmp);
    levels.get(levels.len() / 2).copied().unwrap_or(0.0)
}
