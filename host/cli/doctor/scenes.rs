//! The small scenes that the checks trace.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;

use nalgebra::Matrix3;

use super::textures;
use crate::accel::{BuildOptions, GridKind, GridOptions};
use crate::batch::Scheduler;
use crate::device::Device;
use crate::engine::PackedScene;
use crate::formats;
use crate::scene::{
    AlphaMode, Attenuation, Color, Instance, Prototype, Scene, Texels, Texture, Textures,
    Transform, Triangle,
};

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

/// Gives some materials culled backs, and some triangles a face of another material behind them.
pub fn with_sides(mut scene: Scene) -> Scene {
    scene
        .materials
        .iter_mut()
        .step_by(2)
        .for_each(|material| material.cull_backfaces = true);
    let (triangles, last) = (
        &mut scene.geometry.triangles,
        scene.materials.len() as u32 - 1,
    );
    let reversed = |own: &Triangle| Triangle {
        corners: [0, 2, 1].map(|corner| own.corners[corner]),
        normals: [0, 2, 1].map(|corner| own.normals[corner]),
        material: last,
        ..*own
    };
    triangles.extend(Vec::from_iter(triangles.iter().take(300).map(reversed)));
    scene
}

/// Gives every material each layer and each kind of texture, and makes glass rough, so that a
/// wavefront can trace the scene. A third material is unlit.
pub fn with_layers(mut scene: Scene) -> Scene {
    let image = Texture {
        transform: [[9.0, 2.0, 0.0], [-2.0, 9.0, 0.0]],
        ..Texture::image(Arc::new(textures::bitmap()))
    };
    let checker = Texture {
        texels: Texels::Checker([Color::repeat(0.9), Color::new(0.2, 0.5, 0.3)]),
        uv_set: 1,
        ..image.clone()
    };
    for (index, material) in scene.materials.iter_mut().enumerate() {
        let [image, checker] = [&image, &checker].map(|texture| move || Some(texture.clone()));
        material.textures = Textures {
            color: image(),
            normal: image(),
            metallic: checker(),
            emission: checker(),
            specular: image(),
            specular_color: image(),
            glossiness: image(),
            sheen: checker(),
            sheen_roughness: image(),
            clearcoat: image(),
            clearcoat_roughness: image(),
            clearcoat_normal: image(),
            ..Textures::default()
        };
        material.roughness = material.roughness.max(0.1);
        (material.sheen, material.sheen_roughness) = (Color::new(0.2, 0.3, 0.8), 0.7);
        (material.clearcoat, material.clearcoat_roughness) = (0.8, 0.3);
        material.unlit = index == 2;
    }
    scene
}

/// Gives materials holes in turn, and makes glass smooth and absorbing. Only a megakernel traces that.
pub fn with_holes(mut scene: Scene) -> Scene {
    let modes = [
        AlphaMode::Opaque,
        AlphaMode::Blend,
        AlphaMode::Mask { cutoff: 0.3 },
    ];
    for (material, mode) in scene.materials.iter_mut().zip(modes.into_iter().cycle()) {
        material.alpha_mode = mode;
        if material.transmission > 0.0 {
            (material.roughness, material.textures.glossiness) = (0.0, None);
            let color = Color::new(0.9, 0.5, 0.2);
            material.attenuation = Some(Attenuation {
                color,
                distance: 0.5,
            });
        }
    }
    scene
}

/// Puts all shapes in three places: as they are, mirrored, and sheared.
pub fn as_instances(mut scene: Scene) -> Scene {
    let places = [
        (Matrix3::identity(), [0.0; 3]),
        (
            Matrix3::from_diagonal(&[-0.5, 0.5, 0.5].into()),
            [-1.6, -0.6, 0.0],
        ),
        (
            Matrix3::new(0.6, 0.2, 0.0, 0.0, 0.3, 0.0, 0.1, 0.0, 0.8),
            [1.7, -0.9, 0.5],
        ),
    ];
    let instances = Vec::from(places.map(|(linear, translation)| Instance {
        transform: Transform {
            linear,
            translation: translation.into(),
        },
        object: 0,
        copy: 0,
    }));
    let mut shapes = std::mem::take(&mut scene.geometry);
    scene.geometry.objects = std::mem::take(&mut shapes.objects);
    scene
        .geometry
        .prototypes
        .push(Prototype { shapes, instances });
    scene
}

pub fn pack(scene: Scene, kind: GridKind) -> Arc<PackedScene> {
    let options = GridOptions {
        kind: Some(kind),
        ..GridOptions::default()
    };
    let mut packed = PackedScene::new(scene, options);
    // Otherwise only a large scene would run that kernel.
    (packed.parts.iter_mut()).for_each(|part| part.plan.sorts_primitives = true);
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
