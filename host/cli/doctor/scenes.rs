//! The small scenes that the checks trace.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;

use crate::accel::{BuildOptions, GridKind, GridOptions};
use crate::batch::Scheduler;
use crate::device::Device;
use crate::engine::PackedScene;
use crate::formats;
use crate::scene::Scene;

/// A view, and a lamp that casts shadows.
const STUDIO: &str = "
render = { size = [64, 48], spp = 2, depth = 5 }
camera = { from = [0.4, 1.6, 4], at = [0, 0, 0], fov = 40 }
environment = { color = [0.2, 0.3, 0.4] }
point_light = [{ position = [3, 5, 2], intensity = 60 }]
";

/// Every kind of shape, in glass, metal and paint, over a floor so vast that the grid leaves it out.
pub const MIXED: &str = "
[[quad]]
vertices = [[-900, -1, 900], [900, -1, 900], [900, -1, -900], [-900, -1, -900]]
[[sphere]]
center = [-0.7, 0, 0.8]
radius = 0.6
material = { transmission = 1, color = [0.9, 1, 0.9] }
[[cone]]
base = [1, -1, 0]
apex = [0.8, 0.9, 0.2]
radius = 0.5
material = { metallic = 1, roughness = 0.2 }
[[torus]]
radius = 0.8
tube_radius = 0.2
segments = 24
material = { color = [0.8, 0.3, 0.1], roughness = 0.3 }
[[sphere]]
radius = 0.03
scatter = { count = 300, ball = { radius = 0.3, center = [0, 0.7, 0] } }
material = { emission = [2, 2, 1] }
";

/// Triangles alone.
pub const MESH: &str = "
[[torus]]
radius = 1
tube_radius = 0.4
segments = 32
material = { metallic = 1 }
[[box]]
size = [0.2, 0.2, 0.2]
scatter = { count = 60, ball = { radius = 1.5 }, turn = 'any' }
";

/// Spheres alone.
pub const PARTICLES: &str = "
[[sphere]]
radius = 0.08
scatter = { count = 1000, ball = { radius = 1.4 } }
material = { color = [0.7, 0.6, 0.2], roughness = 0 }
";

pub fn read(text: &str) -> Result<Scene, Box<dyn Error + Send + Sync>> {
    Ok(formats::load_bytes(
        Path::new("doctor.toml"),
        text.as_bytes(),
    )?)
}

/// These shapes, with a camera and a light.
pub fn in_studio(shapes: &str) -> Result<Scene, Box<dyn Error + Send + Sync>> {
    read(&format!("{STUDIO}{shapes}"))
}

pub fn pack(scene: Scene, kind: GridKind) -> Arc<PackedScene> {
    let options = GridOptions {
        kind: Some(kind),
        ..GridOptions::default()
    };
    let mut packed = PackedScene::new(scene, options);
    // Otherwise only a large scene would run that kernel.
    packed.plan.sorts_primitives = true;
    Arc::new(packed)
}

/// Its references are sorted, so that every device does the same tests.
pub fn scheduler(device: &Arc<dyn Device>) -> Scheduler {
    let options = BuildOptions {
        sorts_references: true,
        ..BuildOptions::default()
    };
    Scheduler::new(vec![Arc::clone(device)], options)
}
