//! A scheduler with devices that fail, stall or count their memory.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier};
use std::time::Duration;

use gridray::internals::accel::{BuildOptions, GridOptions};
use gridray::internals::batch::{Control, Monitor, RenderResult, Scheduler, Task};
use gridray::internals::device::{Device, DeviceError, Launcher, cpu};
use gridray::internals::engine::{
    DeviceFilm, DeviceScene, Film, Frame, Framebuffer, Overrides, PackedScene, Renderer,
};
use gridray_kernels::film::Region;

use crate::support::harness::Test;
use crate::support::sandbox::Sandbox;
use crate::wrapped::wrapped;
use crate::{SCENE, tests, wait_until};

pub fn tests() -> Vec<Test> {
    tests![
        the_others_take_the_tiles_of_a_device_that_fails,
        the_film_is_saved_when_the_last_device_fails,
        a_stalled_cpu_does_not_hold_up_a_gpu,
        a_cpu_and_a_gpu_share_the_samples_of_a_pixel,
        a_time_limit_leaves_the_sums_on_the_gpu,
        a_grid_is_rebuilt_only_for_other_shapes,
        only_what_has_changed_is_uploaded,
        device_memory_does_not_grow_with_the_picture,
    ]
}

/// A device that breaks at its `count`th launch of the path tracer.
fn failing(count: usize) -> Arc<dyn Device> {
    let launches = AtomicUsize::new(0);
    wrapped(false, move |kernel| {
        let breaks = kernel.contains("path") && launches.fetch_add(1, SeqCst) + 1 >= count;
        if breaks {
            Err(DeviceError::HostMemory(count))
        } else {
            Ok(())
        }
    })
}

fn load(text: &str) -> Arc<PackedScene> {
    let scene = gridray_formats::load_bytes("a.toml".as_ref(), text.as_bytes()).unwrap();
    Arc::new(PackedScene::new(scene, GridOptions::default()))
}

fn frame(scene: &Arc<PackedScene>, change: impl FnOnce(&mut Overrides)) -> Arc<Frame> {
    let mut overrides = Overrides::default();
    change(&mut overrides);
    Arc::new(Frame::new(scene, &overrides).unwrap())
}

fn scheduler(devices: Vec<Arc<dyn Device>>) -> Scheduler {
    Scheduler::new(devices, BuildOptions::default())
}

/// Compares with a picture that no scheduler had a part in.
#[track_caller]
fn assert_is_right(result: &RenderResult, frame: &Frame) {
    let (device, size, spp) = (cpu::open(), frame.settings.size, frame.settings.spp);
    let (mut scene, mut film) = (
        DeviceScene::new(&device, BuildOptions::default()),
        DeviceFilm::new(&device),
    );
    scene.set_frame(frame).unwrap();
    film.clear(Region {
        corner: [0, 0],
        size,
    })
    .unwrap();
    let launcher = &mut Launcher::new(device.stream());
    Renderer::new(&device)
        .accumulate(&scene, frame, 0..spp, &mut film, launcher)
        .unwrap();
    film.resolve(spp, false).unwrap();
    let mut framebuffer = Framebuffer::new(size, false).unwrap();
    film.copy_to(&mut framebuffer).unwrap();
    assert!(
        result.image == framebuffer.finish(false).0,
        "the pictures differ"
    );
}

fn keeping_sums(frame: &Frame) -> Task {
    Task {
        keeps_sums: true,
        ..Task::whole(frame)
    }
}

#[derive(Default)]
struct Log {
    warnings: Arc<AtomicUsize>,
    film: Option<Film>,
    saves: bool,
}

impl Monitor for Log {
    fn control(&mut self, _done: f64) -> Control {
        if self.saves {
            Control::Save
        } else {
            Control::Continue
        }
    }

    fn save(&mut self, film: &Film) {
        self.film = Some(film.clone());
    }

    fn warn(&mut self, device: &str, _error: &DeviceError) {
        assert_eq!(device, "wrapped");
        self.warnings.fetch_add(1, SeqCst);
    }
}

fn the_others_take_the_tiles_of_a_device_that_fails() {
    let frame = frame(&load(SCENE), |_| ());
    for count in [1, 2, 3] {
        let mut log = Log {
            saves: count == 3,
            ..Log::default()
        };
        let warnings = Arc::clone(&log.warnings);
        // It holds back, so that the other one gets as far as its failure.
        let sound = wrapped(false, move |_| {
            wait_until("a warning", || warnings.load(SeqCst) > 0);
            Ok(())
        });
        let mut scheduler = scheduler(vec![failing(count), sound]);
        assert_is_right(
            &scheduler
                .render(&frame, keeping_sums(&frame), &mut log)
                .unwrap(),
            &frame,
        );
        assert_is_right(&scheduler.render_whole(&frame).unwrap(), &frame);
        assert_eq!(log.warnings.load(SeqCst), 1);
    }
}

fn the_film_is_saved_when_the_last_device_fails() {
    let (frame, mut log) = (
        frame(&load(SCENE), |own| own.settings.spp = Some(1)),
        Log::default(),
    );
    let outcome = scheduler(vec![failing(3)]).render(&frame, keeping_sums(&frame), &mut log);
    assert!(matches!(outcome, Err(DeviceError::HostMemory(3))));
    let film = log.film.unwrap();
    assert_eq!(
        Vec::from_iter(film.tiles.iter().map(|tile| tile.samples)),
        [1, 1, 1, 1, 0, 0, 0, 0]
    );
    let rest = Task {
        film,
        ..keeping_sums(&frame)
    };
    assert_is_right(
        &scheduler(vec![cpu::open()])
            .render(&frame, rest, &mut ())
            .unwrap(),
        &frame,
    );
}

fn a_stalled_cpu_does_not_hold_up_a_gpu() {
    let gate = Arc::new(Barrier::new(2));
    let (stalled_gate, launches) = (Arc::clone(&gate), Arc::new(AtomicUsize::new(0)));
    let counted = Arc::clone(&launches);
    let stalled = wrapped(false, move |kernel| {
        if kernel.contains("path") && counted.fetch_add(1, SeqCst) == 0 {
            stalled_gate.wait();
        }
        Ok(())
    });
    let gpu = wrapped(true, move |kernel| {
        if kernel.contains("resolve") {
            wait_until("the CPU has a lease", || launches.load(SeqCst) > 0);
        }
        Ok(())
    });
    let frame = frame(&load(SCENE), |Overrides { settings, .. }| {
        (settings.size, settings.spp, settings.depth) = (Some([16, 512]), Some(1), Some(2));
    });
    let result = scheduler(vec![stalled, gpu]).render_whole(&frame).unwrap();
    gate.wait();
    assert_is_right(&result, &frame);
}

fn a_cpu_and_a_gpu_share_the_samples_of_a_pixel() {
    let (scene, mut film) = (load(SCENE), Film::new([45, 61]));
    for (spp, is_gpu) in [(1, true), (3, false), (6, true)] {
        let frame = frame(&scene, |own| own.settings.spp = Some(spp));
        let task = Task {
            film,
            ..keeping_sums(&frame)
        };
        let result = scheduler(vec![wrapped(is_gpu, |_| Ok(()))])
            .render(&frame, task, &mut ())
            .unwrap();
        assert_is_right(&result, &frame);
        film = result.film;
    }
}

/// The picture is four bands high.
fn a_time_limit_leaves_the_sums_on_the_gpu() {
    let frame = frame(&load(SCENE), |own| {
        (own.time_limit, own.settings.spp) = (Some(Duration::from_secs(3600)), Some(6));
    });
    let result = scheduler(vec![wrapped(true, |_| Ok(()))])
        .render_whole(&frame)
        .unwrap();
    assert_is_right(&result, &frame);
    assert_eq!(result.film.most_samples(), 0);
}

fn a_grid_is_rebuilt_only_for_other_shapes() {
    let builds = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&builds);
    let device = wrapped(false, move |kernel| {
        counted.fetch_add(usize::from(kernel.starts_with("build")), SeqCst);
        Ok(())
    });
    let mut scheduler = scheduler(vec![device]);
    let more = format!("{SCENE}\n[[sphere]]\ncenter = [0, 2, 1]\nradius = 0.3");
    let recolored = SCENE.replace("[0.8, 0.1, 0.1]", "[0.1, 0.8, 0.1]");
    for (text, is_new) in [
        (SCENE, true),
        (&more, true),
        (&more, false),
        (SCENE, true),
        (&recolored, false),
    ] {
        let frame = frame(&load(text), |_| ());
        assert_is_right(&scheduler.render_whole(&frame).unwrap(), &frame);
        assert_eq!(builds.swap(0, SeqCst) > 0, is_new);
    }
}

fn only_what_has_changed_is_uploaded() {
    let textured = "[[torus]]\nradius = 1\ntube_radius = 0.1\nmaterial.color_texture = 'wall.png'";
    let sandbox = Sandbox::with("a.toml", format!("{SCENE}\n{textured}"));
    sandbox.write("wall.png", include_bytes!("../formats/samples/wall.png"));
    let scene = gridray_formats::load(&sandbox.path("a.toml")).unwrap();
    let scene = Arc::new(PackedScene::new(scene, GridOptions::default()));
    let device = wrapped(true, |_| Ok(()));
    let mut scheduler = Scheduler::new(
        vec![device.clone()],
        BuildOptions {
            keeps_scratch: true,
            ..BuildOptions::default()
        },
    );
    let mut cost = |frame: Arc<Frame>| {
        assert_is_right(&scheduler.render_whole(&frame).unwrap(), &frame);
        [&device.uploaded, &device.allocated].map(|bytes| bytes.swap(0, SeqCst))
    };
    assert!(cost(frame(&scene, |_| ()))[0] > 100_000);
    assert_eq!(
        cost(frame(&scene, |own| own.camera.from = Some([1.0, 3.0, 5.0].into()))),
        [0, 0]
    );
    let moved = scene
        .with_centers(|index| [index as f64, 1.0, 0.0].into())
        .unwrap();
    let [uploaded, _] = cost(frame(&Arc::new(moved), |_| ()));
    assert!(
        (2 * 16..1000).contains(&uploaded),
        "{uploaded} bytes for two spheres"
    );
}

fn device_memory_does_not_grow_with_the_picture() {
    let scene = load(SCENE);
    let allocated = |size| {
        let device = wrapped(true, |_| Ok(()));
        let frame = frame(&scene, |own| {
            (own.settings.size, own.settings.spp) = (Some(size), Some(1))
        });
        scheduler(vec![device.clone()])
            .render_whole(&frame)
            .unwrap();
        device.allocated.load(SeqCst)
    };
    assert!(allocated([64, 1024]) <= allocated([64, 32]));
}
