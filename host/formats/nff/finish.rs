//! What can only be settled once every record is read: the angle of view and the lights' strength.

use std::f32::consts::PI;

use super::Reader;
use crate::polygon;
use gridray_scene::{Color, Environment, Light, Projection, Scene};

impl Reader<'_> {
    /// Whether a corner or a sphere is nearer to the eye than the distance that NFF clips at.
    fn hither_matters(&self) -> bool {
        let geometry = &self.scene.geometry;
        self.scene.camera.from.is_some_and(|eye| {
            geometry
                .positions
                .iter()
                .any(|position| (position - eye).norm() < self.hither)
                || geometry.spheres.iter().any(|sphere| {
                    ((sphere.center - eye).norm() - sphere.radius).abs() < self.hither
                })
        })
    }

    pub(super) fn finish(mut self) -> Scene {
        if self.hither_matters() {
            self.warnings
                .add("`hither` is ignored, so shapes close to the eye are not clipped");
        }
        let mut scene = self.scene;
        polygon::split_concave(&mut scene.geometry);
        self.warnings.flatten_bad_normals(&mut scene.geometry);
        scene.warnings = self.warnings.into_messages();

        // NFF's angle spans the centres of the first and last rows; ours spans their outer edges.
        let rows = scene
            .settings
            .size
            .map(|[_, height]| f64::from(height))
            .filter(|&rows| rows > 1.0);
        scene.camera.projection = self.angle.map(|angle| {
            let widen = |rows: f64| {
                2.0 * libm::atan(libm::tan(angle.to_radians() / 2.0) * rows / (rows - 1.0))
                    .to_degrees()
            };
            Projection::Perspective {
                fov: rows.map_or(angle, widen),
            }
        });

        let count = self.lights.len() as f32;
        let strength = Color::repeat(count.sqrt() / (2.0 * count));
        let light = |&(position, color): &(_, Option<Color>)| Light::Unattenuated {
            position,
            irradiance: color.unwrap_or(strength) * PI,
        };
        scene.lights = self.lights.iter().map(light).collect();
        let ambient = (count > 0.0).then_some(strength);
        if self.background.is_some() || ambient.is_some() {
            scene.environment = Some(Environment {
                color: self.background.unwrap_or_default(),
                ambient,
                ..Environment::default()
            });
        }
        scene
    }
}
