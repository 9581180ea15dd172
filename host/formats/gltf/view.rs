//! Cameras and punctual lights. Both look along their node's −Z.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use nalgebra::{Point3, Vector3};

use super::document::{self, Document, Lookup, invalid};
use super::nodes::{Placed, Tree};
use crate::text::quote;
use crate::warnings::Warnings;
use crate::{Result, check_counts};
use gridray_scene::limits::MAX_COORDINATE;
use gridray_scene::{Camera, Geometry, Light, Projection};

/// The irradiance that makes a white surface white.
const FULL: f64 = PI;
/// Lights are dimmed to [`FULL`] when the typical surface would get more than this.
const GLARING: f64 = 4.0 * FULL;
/// How many shapes are asked how brightly they are lit.
const SAMPLES: usize = 63;

/// The node's origin and its unit −Z; `None` if its transform is flat or out of range.
fn stance(placed: &Placed) -> Option<(Point3<f64>, Vector3<f64>)> {
    let origin = placed.transform.translation;
    let forward = (-placed.transform.linear.column(2)).try_normalize(0.0)?;
    let is_sane = |value: &f64| value.abs() <= MAX_COORDINATE;
    (origin.iter().chain(&forward).all(is_sane) && forward != Vector3::zeros())
        .then_some((origin.into(), forward))
}

/// The first camera of the scene.
pub fn camera(
    document: &Document,
    tree: &Tree,
    geometry: &Geometry,
    warnings: &mut Warnings,
) -> Result<Camera> {
    let mut cameras = (tree.placed.iter())
        .filter_map(|placed| Some((placed, document.nodes[placed.node].camera?)));
    let Some((placed, index)) = cameras.next() else {
        return Ok(Camera::default());
    };
    if cameras.next().is_some() {
        warnings.add("the scene has several cameras, and the first is used");
    }
    let camera = document.cameras.item("cameras", index)?;
    let usable = || {
        let projection = match (&camera.perspective, &camera.orthographic) {
            (Some(lens), _) if lens.yfov > 0.0 && lens.yfov < PI => Projection::Perspective {
                fov: lens.yfov.to_degrees(),
            },
            (None, Some(lens)) if lens.ymag != 0.0 && lens.ymag.abs() <= MAX_COORDINATE => {
                Projection::Orthographic {
                    height: Some(2.0 * lens.ymag.abs()),
                }
            }
            _ => return None,
        };
        let (from, forward) = stance(placed)?;
        let up = placed.transform.linear.column(1).try_normalize(0.0)?;
        // `at` is as far away as the model, so that it suits a turntable or a lens.
        let bounds = geometry.bounds()?;
        let distance = (bounds.center() - from)
            .norm()
            .max(bounds.size().norm() / 4.0);
        let at = from + forward * distance;
        (at != from && forward.cross(&up).norm() > 1e-6).then(|| Camera {
            from: Some(from),
            at: Some(at),
            up: Some(up),
            projection: Some(projection),
            ..Camera::default()
        })
    };
    Ok(usable().unwrap_or_else(|| {
        warnings.add("the camera has no valid direction or field of view, and is ignored");
        Camera::default()
    }))
}

/// The lights of the scene. A lux is one unit of irradiance, as in glTF viewers; but files made in
/// real units, where a lamp has thousands of candela, would then be all white, so they are dimmed.
pub fn lights(
    document: &Document,
    tree: &Tree,
    geometry: &Geometry,
    warnings: &mut Warnings,
) -> Result<Vec<Light>> {
    let mut lamps = Vec::new();
    for placed in &tree.placed {
        if let Some(index) = document.nodes[placed.node].extensions.punctual.light {
            let light = document.extensions.punctual.lights.item("lights", index)?;
            lamps.extend(Lamp::new(light, placed, warnings)?);
        }
    }
    check_counts([0, 0, 0, lamps.len()])?;
    let level = typical_irradiance(&lamps, geometry);
    let dimming = if level > GLARING { FULL / level } else { 1.0 };
    if dimming < 1.0 {
        warnings.add_distinct(&format!(
            "the lights give about {level:.0} lux, and are dimmed by {:.1} stops to suit a display",
            -libm::log2(dimming)
        ));
    }
    Ok(lamps.iter().map(|lamp| lamp.light(dimming)).collect())
}

enum Kind {
    Point,
    /// The inner and outer angle in radians.
    Spot([f64; 2]),
    Sun,
}

struct Lamp {
    kind: Kind,
    position: Point3<f64>,
    direction: Vector3<f64>,
    /// Lux for a sun, else candela.
    strength: Vector3<f64>,
}

impl Lamp {
    fn new(
        light: &document::Light,
        placed: &Placed,
        warnings: &mut Warnings,
    ) -> Result<Option<Self>> {
        let kind = match light.kind.as_str() {
            "point" => Kind::Point,
            "directional" => Kind::Sun,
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
        let Some((position, direction)) = stance(placed) else {
            warnings.add("lights on nodes with a flat or huge transform are ignored");
            return Ok(None);
        };
        let strength =
            Vector3::from(light.color.unwrap_or([1.0; 3])) * light.intensity.unwrap_or(1.0);
        if !strength
            .iter()
            .all(|channel| (0.0..=MAX_COORDINATE).contains(channel))
        {
            let node = placed.node;
            return Err(invalid(format!(
                "the light of nodes[{node}] is negative or too strong"
            )));
        }
        // A light that is switched off must not keep the scene from being lit automatically.
        Ok((strength.max() > 0.0).then_some(Self {
            kind,
            position,
            direction,
            strength,
        }))
    }

    /// The most that reaches `point`, if nothing is in the way.
    fn irradiance(&self, point: &Point3<f64>) -> f64 {
        let offset = point - self.position;
        match self.kind {
            Kind::Sun => self.strength.max(),
            Kind::Spot([_, outer])
                if offset.dot(&self.direction) < offset.norm() * libm::cos(outer) =>
            {
                0.0
            }
            _ => self.strength.max() / offset.norm_squared(),
        }
    }

    fn light(&self, dimming: f64) -> Light {
        let Self {
            position,
            direction,
            ..
        } = *self;
        let intensity = (self.strength * dimming).cast();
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
            Kind::Sun => Light::Directional {
                direction,
                irradiance: intensity,
                angle: 0.0,
            },
        }
    }
}

/// The median over a sample of the shapes that light reaches. Counting shapes, not area, favours the
/// detailed subject over its floor.
fn typical_irradiance(lamps: &[Lamp], geometry: &Geometry) -> f64 {
    let count = geometry.triangles.len() + geometry.spheres.len();
    let samples = SAMPLES.min(count);
    let place = |shape: usize| match geometry.triangles.get(shape) {
        Some(triangle) => triangle.bounds(&geometry.positions).center(),
        None => geometry.spheres[shape - geometry.triangles.len()].center,
    };
    let mut levels: Vec<f64> = (0..samples)
        .map(|k| place(k * count / samples))
        .map(|point| lamps.iter().map(|lamp| lamp.irradiance(&point)).sum())
        .filter(|level: &f64| level.is_normal())
        .collect();
    levels.sort_by(f64::total_cmp);
    levels.get(levels.len() / 2).copied().unwrap_or(0.0)
}
