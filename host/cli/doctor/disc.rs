//! A render whose right result is known without another device: a glowing ball, seen head on.

use std::sync::Arc;

use super::Finding;
use super::scenes;
use crate::accel::GridKind;
use crate::device::Device;
use crate::engine::{Frame, Overrides};

/// One unit to a pixel, so the ball is a disc of radius 20 around the picture's centre.
const SCENE: &str = "
render = { size = [64, 48], spp = 1, integrator = 'whitted' }
camera = { from = [0, 0, 100], at = [0, 0, 0], height = 48 }
environment = { color = 0 }
point_light = [{ position = [0, 0, 100], intensity = 1 }]
sphere = [{ radius = 20, material = { color = 0, emission = [1, 0.5, 0.25] } }]
";

pub fn check(device: &Arc<dyn Device>) -> Finding {
    let scene = scenes::pack(scenes::read(SCENE)?, GridKind::Nested);
    let frame = Arc::new(Frame::new(&scene, &Overrides::default())?);
    let image = scenes::scheduler(device).render_whole(&frame)?.image;
    for (index, &pixel) in image.pixels.iter().enumerate() {
        let (x, y) = (index % 64, index / 64);
        let is_inside = (x as f64 - 31.5).hypot(y as f64 - 23.5) < 20.0;
        let expected = if is_inside {
            [1.0, 0.5, 0.25]
        } else {
            [0.0; 3]
        };
        if pixel != expected {
            return Err(format!("pixel {x},{y} is {pixel:?}, not {expected:?}").into());
        }
    }
    Ok(format!(
        "{} rendered pixels equal the closed form",
        image.pixels.len()
    ))
}
