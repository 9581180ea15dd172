//! A picture does not depend on how its work is split, ordered or ended.

use std::sync::Arc;

use gridray::Location;
use gridray::internals::accel::{BuildOptions, GridOptions};
use gridray::internals::batch::{Scheduler, Task};
use gridray::internals::device::{Device, DeviceError, Memory, Stream};
use gridray::internals::engine::{Frame, Overrides, PackedScene, Schedule};
use gridray_formats as formats;
use gridray_scene::compare;

use crate::support::harness::{On, Test};
use crate::support::sandbox::Sandbox;
use crate::{INTEGRATORS, device_tests};

pub fn tests() -> Vec<Test> {
    let mut tests = device_tests![
        a_time_limit_ends_on_a_count_that_spp_repeats,
        both_schedules_give_the_same_bits,
        the_full_kernels_draw_the_rest_as_the_others_do,
    ];
    tests.extend(crate::tests![the_shadow_cache_changes_no_bit]);
    tests.push(
        Test::new(
            "progressive::check_covers_every_feature",
            check_covers_every_feature,
        )
        .needs_gpu(),
    );
    tests
}

/// Every kind of shape, light and side, and each material that a basic wavefront can trace.
const MEDLEY: &str = "
camera = { from = [0, 2, 5], at = [0, 0.5, 0], aperture = 0.1 }
environment.color = 0.2
point_light = [{ position = [3, 5, 2], intensity = 20 }]
spot_light = [{ position = [-3, 4, 2], at = [0, 0, 0], intensity = 30 }]
directional_light = [{ direction = [1, -1, 0], intensity = 1, angle = 5 }]
sphere = [
    { center = [-1, 0.6, 0], radius = 0.6, material = { transmission = 1, roughness = 0.2 } },
    { center = [0, 0.3, 1], radius = 0.3, material = { transmission = 1, roughness = 0.9 } },
    { center = [0, 2, -1], radius = 0.3, material = { emission = 5 } },
]
cone = [{ base = [1, 0, 0], apex = [1, 1, 0], radius = 0.5, material = { metallic = 1, roughness = 0.3 } }]
torus = [{ center = [0, 0.2, -1], radius = 0.6, tube_radius = 0.2, material = { roughness = 0, emission = 0.2 } }]
disc = [{ radius = 3, material.color = 0.8 }]
triangle = [
    { vertices = [[1, 0, 1], [2, 0, 1], [2, 2, 0]], material.color = [0.8, 0.1, 0.1] },
    { vertices = [[2, 2, 0], [2, 0, 1], [1, 0, 1]], material.color = [0.1, 0.1, 0.8] },
    { vertices = [[-2, 2, 0], [-1, 0, 2], [-2, 0, 2]], material.cull_backfaces = true },
]
";

/// The same without rough metal and glass, so that the basic megakernel traces it too.
fn painted_medley() -> String {
    (MEDLEY.replace("transmission = 1, ", "")).replace("metallic = 1, ", "")
}

/// What only the full kernels know, and a wavefront can trace. It reads `image.png`.
const LAYERS: &str = "
[[lathe]]
profile = [[0.3, 0], [0.5, 0.5], [0.2, 1.2]]
segments = 8
translate = [0, 0, -0.2]
[lathe.material]
color_texture = { image = 'image.png', scale = 40 }
normal_texture = { image = 'image.png', wrap = 'mirror' }
roughness_texture = 'image.png'
specular_color = [9, 1, 0]
sheen = [0.2, 0.4, 0.9]
clearcoat = 1
clearcoat_roughness_texture = { checker = [0, 0.4], scale = 30 }
clearcoat_normal_texture = 'image.png'
[[cylinder]]
base = [-2, 0, -1]
apex = [-2, 2, -1]
radius = 0.3
material = { unlit = true, color_texture = { image = 'image.png', scale = 9, filter = 'nearest' } }
";

/// Surfaces with holes, which a wavefront looks behind. It reads `image.png`.
const HOLES: &str = "
[[quad]]
vertices = [[-2, 0, 2], [0, 0, 2], [0, 1, 2], [-2, 1, 2]]
material = { alpha = 0.5 }
[[polygon]]
vertices = [[-1, 1.5, 1], [1, 1.5, 1], [0, 2, 0]]
material = { color_texture = 'image.png', alpha_cutoff = 0.5 }
";

/// A veil, and a pane that only a megakernel can trace.
const SHEER: &str = "
[[quad]]
vertices = [[-2, 0, 2], [0, 0, 2], [0, 1, 2], [-2, 1, 2]]
material = { alpha = 0.5 }
[[quad]]
vertices = [[0, 0, 2], [2, 0, 2], [2, 1, 2], [0, 1, 2]]
material = { transmission = 1, thin = true }
";

/// What only the full megakernel can trace.
const SOLID_GLASS: &str = "
[[box]]
min = [-0.3, 0.01, 1]
max = [0.3, 0.6, 1.5]
material = { transmission = 1, attenuation_color = [0.9, 0.5, 0.1], attenuation_distance = 0.4 }
[[polygon]]
vertices = [[-1, 1.5, 1], [1, 1.5, 1], [0, 2, 0]]
material = { color_texture = 'image.png', alpha_cutoff = 0.5, transmission_texture = 'image.png' }
";

fn with_scene(text: &str) -> Sandbox {
    let sandbox = Sandbox::with("scene.toml", text);
    let texel = |x: u32, y: u32| {
        [50 * x, 40 * y, 255 - 9 * x * y, 255 - 40 * x]
            .map(|code| code as u8)
            .into()
    };
    image::RgbaImage::from_fn(6, 5, texel)
        .save(sandbox.path("image.png"))
        .unwrap();
    sandbox
}

fn a_time_limit_ends_on_a_count_that_spp_repeats(on: On) {
    let sandbox = Sandbox::with("scene.toml", MEDLEY);
    // On a CPU this size takes several bands.
    for (integrator, size) in [("whitted", "24x16"), ("ao", "24x16"), ("path", "400x200")] {
        let words = format!("scene.toml --size {size} --integrator {integrator} --threads 2");
        let limited = sandbox
            .run(&format!(
                "{words} --device {} --time-limit 0.3s -o limited.pfm",
                on.name()
            ))
            .succeeds();
        let spp = limited
            .stdout
            .split(" spp")
            .next()
            .unwrap()
            .rsplit(' ')
            .next()
            .unwrap();
        assert_eq!(
            sandbox.render(on, &format!("{words} --spp {spp}")),
            sandbox.picture("limited.pfm")
        );
    }
    let words = format!(
        "scene.toml --size 8x8 --integrator path --device {}",
        on.name()
    );
    sandbox
        .run(&format!("{words} --time-limit 1e-9"))
        .succeeds()
        .says(", 1 spp");
    sandbox
        .run(&format!("{words} --time-limit 1h --spp 37"))
        .succeeds()
        .says(", 37 spp");
    sandbox
        .run(&format!("{words} --time-limit soon"))
        .fails(2, "30s");
}

fn both_schedules_give_the_same_bits(on: On) {
    assert_schedules_agree(on, MEDLEY);
    let smooth_glass = MEDLEY.replace("transmission = 1, roughness = 0.2", "transmission = 1");
    assert_schedules_agree(on, &smooth_glass);
    assert_schedules_agree(on, &format!("{smooth_glass}{HOLES}"));
    assert_schedules_agree(on, &format!("{MEDLEY}{LAYERS}{HOLES}"));
}

/// A device with smaller launches, and a limit on each allocation.
struct Cramped {
    device: Arc<dyn Device>,
    batch_size: u32,
    most_bytes: usize,
}

impl Device for Cramped {
    fn name(&self) -> &str {
        self.device.name()
    }

    fn location(&self) -> Location {
        self.device.location()
    }

    fn batch_size(&self) -> u32 {
        self.batch_size
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>, DeviceError> {
        match bytes <= self.most_bytes {
            true => self.device.allocate(bytes),
            false => Err(DeviceError::HostMemory(bytes)),
        }
    }

    fn stream(&self) -> &dyn Stream {
        self.device.stream()
    }

    fn new_stream(&self) -> Result<Box<dyn Stream>, DeviceError> {
        self.device.new_stream()
    }
}

fn assert_schedules_agree(on: On, scene: &str) {
    let settings =
        "render = { integrator = 'path', size = [61, 37], spp = 45, transparent = true }";
    let scene =
        formats::load(&with_scene(&format!("{settings}{scene}")).path("scene.toml")).unwrap();
    let scene = Arc::new(PackedScene::new(scene, GridOptions::default()));
    let render = |schedule, device, counts| {
        let mut frame = Frame::new(&scene, &Overrides::default()).unwrap();
        frame.settings.schedule = Some(schedule);
        let task = Task {
            counts,
            ..Task::whole(&frame)
        };
        let mut scheduler = Scheduler::new(vec![device], BuildOptions::default());
        scheduler.render(&Arc::new(frame), task, &mut ()).unwrap()
    };
    let cramped = |batch_size, most_bytes| -> Arc<dyn Device> {
        Arc::new(Cramped {
            device: on.open(),
            batch_size,
            most_bytes,
        })
    };
    let expected = render(Schedule::Megakernel, on.open(), false);
    // The first takes many waves, whose queues are refilled often. The second has to settle for a smaller wave.
    let waves = [
        (cramped(1100, usize::MAX), false),
        (cramped(1 << 16, 3 << 20), false),
        (on.open(), true),
    ]
    .map(|(device, counts)| render(Schedule::Wavefront, device, counts));
    for found in &waves {
        assert!(compare(&found.image, &expected.image).is_identical());
        assert!(found.alpha.is_some() && found.alpha == expected.alpha);
        assert_eq!(found.rays, expected.rays);
    }
    let counters = waves[2].counters.unwrap();
    assert_eq!(counters.primary, 61 * 37 * 45);
    assert!(counters.refraction > 0);
}

/// A material that no ray meets picks the full kernels, and must change no bit.
fn the_full_kernels_draw_the_rest_as_the_others_do(on: On) {
    for integrator in INTEGRATORS {
        let [basic, full] = ["color = 1", "unlit = true"].map(|material| {
            let buried =
                format!("[[box]]\nsize = 0.1\ncenter = [0, 2, -1]\nmaterial = {{ {material} }}");
            let words = format!("scene.toml --size 32x20 --spp 4 --integrator {integrator}");
            with_scene(&format!("{}{SHEER}{buried}", painted_medley())).render(on, &words)
        });
        assert_eq!(basic, full, "{integrator}");
    }
}

/// The kernels that count have no cache.
fn the_shadow_cache_changes_no_bit() {
    for parts in [&[MEDLEY, HOLES][..], &[MEDLEY, LAYERS, SHEER, SOLID_GLASS]] {
        let sandbox = with_scene(&parts.concat());
        for integrator in INTEGRATORS {
            let [cached, counted] = ["", "--stats stats.json"].map(|flag| {
                let words =
                    format!("scene.toml --size 64x40 --spp 2 --integrator {integrator} {flag}");
                sandbox.render(On::Cpu, &words)
            });
            assert_eq!(cached, counted, "{integrator}");
        }
    }
}

fn check_covers_every_feature() {
    for parts in [
        &[MEDLEY][..],
        &[&painted_medley(), SHEER],
        &[MEDLEY, LAYERS, HOLES],
        &[MEDLEY, LAYERS, SHEER, SOLID_GLASS],
    ] {
        let sandbox = with_scene(&parts.concat());
        for integrator in INTEGRATORS {
            let words = format!(
                "scene.toml --check --size 320x200 --spp 16 --transparent -o out.exr --layers --integrator {integrator}"
            );
            sandbox.run(&words).succeeds().says("identical to the CPU");
        }
    }
}
