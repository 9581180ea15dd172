//! The samplers of lights against their densities.

use std::sync::Arc;

use gridray::internals::accel::{BuildOptions, GridOptions};
use gridray::internals::device::cpu;
use gridray::internals::engine::{DeviceScene, Frame, Overrides, PackedScene};
use gridray_kernels::lights::{Emitters, Lights};
use gridray_kernels::material::Lookup;
use gridray_kernels::math::Vec3;
use gridray_kernels::ray::{Ray, ShearedRay};
use gridray_kernels::sampling::unit;
use gridray_kernels::scene_view::SceneView;
use gridray_kernels::shading::Surface;
use gridray_kernels::shapes::{Content, Hit};
use gridray_kernels::trace::{Closest, General, Traversal};

use crate::chi_square::{on_sphere, on_square};
use crate::samplers::assert_fits;
use crate::support::harness::Test;
use crate::support::sandbox::Sandbox;
use crate::tests;

pub fn tests() -> Vec<Test> {
    tests![
        lights_follow_their_densities,
        lamps_are_chosen_as_often_as_is_said
    ]
}

/// A surface at the origin, which the scenes here keep in place.
const ORIGIN: Surface = Surface {
    position: Vec3::new(0.0, 0.0, 0.0),
    normal: Vec3::new(0.0, 1.0, 0.0),
    shading_normal: Vec3::new(0.0, 1.0, 0.0),
    is_entering: true,
    clearance: 0.0,
    material: 0,
};

fn with_lights(text: &str, test: impl FnOnce(&SceneView, &Lights)) {
    let sandbox = Sandbox::with("scene.toml", format!("render.integrator = 'path'\n{text}"));
    let brightness =
        |index: u32| (index * index % 11) as f32 + if index == 37 { 80.0 } else { 0.0 };
    let pixels = (0..16 * 8).flat_map(|index| brightness(index).to_le_bytes());
    sandbox.write(
        "sky.pfm",
        b"Pf\n16 8\n-1.0\n"
            .iter()
            .copied()
            .chain(pixels)
            .collect::<Vec<_>>(),
    );
    let scene = gridray_formats::load(&sandbox.path("scene.toml")).unwrap();
    let packed = Arc::new(PackedScene::new(scene, GridOptions::default()));
    assert_eq!(packed.geometry().space.center, [0.0; 3].into());
    let frame = Frame::new(&packed, &Overrides::default()).unwrap();
    let mut scene = DeviceScene::new(&cpu::open(), BuildOptions::default());
    scene.set_frame(&frame).unwrap();
    test(&scene.view(), &scene.lights(&frame));
}

/// No emitter hides another, so each direction has one density, which a ray finds as a path does.
fn lights_follow_their_densities() {
    let sky = "environment = { image = 'sky.pfm', rotation = 70 }\n";
    let suns = "directional_light = [{ direction = [1, 2, 3], intensity = 1, angle = 60 }, { direction = [1, 0, 1], intensity = 9, angle = 90 }]\n";
    let dark = "sphere = [{ radius = 1 }]";
    let shapes = "sphere = [{ center = [2, 1, 0], radius = 1.2, material = { emission = 1 } }]
        triangle = [{ vertices = [[-2, -1, -1], [-2, 2, 0], [-1, -1, 2]], material = { emission = 9 } }]
        quad = [{ vertices = [[-1, -1, -2], [1, -1, -2], [1, 1, -3], [-1, 1, -3]], material = { emission = [5, 0, 0] } }]";
    let cases = [
        ("sky", format!("{sky}{dark}")),
        ("suns", format!("{suns}{dark}")),
        ("shapes", shapes.to_owned()),
        ("all", format!("{sky}{suns}{shapes}")),
        ("in a sphere", "sphere = [{ center = [0.3, 0.4, 0], radius = 1, material = { emission = 1 } }]".to_owned()),
        ("in a cone", "cone = [{ base = [0.2, -1, 0], apex = [0, 1, 0.5], radius = 2, apex_radius = 0.7, material = { emission = 1 } }]".to_owned()),
    ];
    for (name, scene) in cases {
        with_lights(&scene, |scene, lights| {
            let sample = |[a, b, c, d]: [u32; 4]| {
                Some(
                    lights
                        .sample::<false>(scene, Content::Anything, &ORIGIN, [a, b], [c, d])
                        .direction,
                )
            };
            assert_fits(
                name,
                on_sphere(sample, |way| light_density(scene, lights, way)),
            );
        });
    }
}

fn light_density(scene: &SceneView, lights: &Lights, way: Vec3) -> f32 {
    let (pmf, suns) = (lights.pmf, lights.lamps.len());
    let mut density: f32 = (0..suns)
        .map(|sun| lights.lamps.get(sun).disc(way).1 * pmf.suns / suns as f32)
        .sum();
    if pmf.environment > 0.0 {
        density += pmf.environment * lights.environment.density(way);
    }
    let ray = Ray::new(ORIGIN.position, way);
    let line = ShearedRay::new(&ray);
    let hit = Traversal::<General>::new(&scene.accel, &line).search(&mut Closest, &mut ());
    if hit.is_some() {
        let hit = Hit {
            w: line.t(hit.w),
            ..hit
        };
        let (surface, point) = scene.surface(Content::Anything, &ray, way, &hit, Lookup::NONE);
        let spread = Emitters::area_per_steradian(
            &scene.accel.shapes,
            Content::Anything,
            &hit,
            &surface,
            ray.origin,
        );
        density += pmf.emitters * point.material.emitter_density * spread;
    }
    density
}

fn lamps_are_chosen_as_often_as_is_said() {
    let scene = "sphere = [{ radius = 1 }]
        point_light = [{ position = [0, 2, 0], intensity = 3 }, { position = [1, -1, 0], intensity = 9 }, { position = [4, 1, 0], intensity = 30 }]
        directional_light = [{ direction = [0, -1, 1], intensity = 1 }]";
    with_lights(scene, |_, lights| {
        let mut said = [0.0; 4];
        for step in 0..1000 {
            let (lamp, chance) = lights.choose_lamp(&ORIGIN, step as f32 / 1000.0);
            said[lamp as usize] = f64::from(chance);
        }
        assert!((said.iter().sum::<f64>() - 1.0).abs() < 1e-6, "{said:?}");
        let sample = |bits: [u32; 4]| {
            let lamp = lights.choose_lamp(&ORIGIN, unit(bits[0])).0;
            Some([(lamp as f32 + unit(bits[1])) / 4.0, unit(bits[2])].map(f64::from))
        };
        assert_fits(
            "lamps",
            on_square(sample, |[x, _]| 4.0 * said[(x * 4.0) as usize]),
        );
    });
}
