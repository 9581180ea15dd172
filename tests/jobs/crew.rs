//! A crew with devices that fail, stall or count their memory.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier};
use std::time::Duration;

use gridray::internals::accel::DeviceWorld;
use gridray::internals::accel::PackedGeometry;
use gridray::internals::accel::{GridOptions, GridPlan};
use gridray::internals::device::{Device, DeviceError, cpu};
use gridray::internals::render::{
    Crew, CrewOptions, Film, Job, Model, Rendered, Renderer, Shard, Task, Watcher, Wish,
};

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
        a_cpu_stays_out_of_a_quick_frame,
        a_time_limit_leaves_the_sums_on_the_gpu,
        a_world_is_rebuilt_only_for_another_model,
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

fn load(text: &str) -> (Arc<Model>, Arc<Job>) {
    let sandbox = Sandbox::with("a.toml", text);
    let scene = gridray_formats::load(&sandbox.path("a.toml")).unwrap();
    let packed = Arc::new(PackedGeometry::new(&scene.geometry));
    let job = Job::new(&scene, &packed, false).unwrap();
    (
        Arc::new(Model {
            plan: GridPlan::new(&packed, GridOptions::default()),
            packed,
        }),
        Arc::new(job),
    )
}

/// Compares with a picture that no crew had a part in.
#[track_caller]
fn assert_is_right(rendered: &Rendered, model: &Model, job: &Job) {
    let world = DeviceWorld::new(&cpu::open(), &model.packed, &model.plan).unwrap();
    let expected = Renderer::new(&world, job)
        .unwrap()
        .render(&world, false)
        .unwrap();
    assert!(rendered.image == expected.image, "the pictures differ");
}

fn task(film: Film) -> Task {
    Task {
        film,
        shard: Shard::WHOLE,
        keeps_sums: true,
    }
}

/// Renders a whole picture, unwatched.
fn render_whole(crew: &mut Crew, model: &Arc<Model>, job: &Arc<Job>) -> Rendered {
    let task = Task {
        keeps_sums: false,
        ..task(Film::new(job.size))
    };
    crew.render(model, job, task, &mut ()).unwrap().rendered
}

#[derive(Default)]
struct Log {
    warnings: Arc<AtomicUsize>,
    film: Option<Film>,
    saves: bool,
}

impl Watcher for Log {
    fn wish(&mut self, _done: f64) -> Wish {
        if self.saves { Wish::Save } else { Wish::GoOn }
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
    let (model, job) = load(SCENE);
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
        let mut crew = Crew::new(vec![failing(count), sound], CrewOptions::default());
        let outcome = crew
            .render(&model, &job, task(Film::new(job.size)), &mut log)
            .unwrap();
        assert_is_right(&outcome.rendered, &model, &job);
        assert_is_right(&render_whole(&mut crew, &model, &job), &model, &job);
        assert_eq!(log.warnings.load(SeqCst), 1);
    }
}

fn the_film_is_saved_when_the_last_device_fails() {
    let ((model, job), mut log) = (load(SCENE), Log::default());
    let job = Arc::new(Job {
        spp: 1,
        ..Job::clone(&job)
    });
    let mut crew = Crew::new(vec![failing(3)], CrewOptions::default());
    let outcome = crew.render(&model, &job, task(Film::new(job.size)), &mut log);
    assert!(matches!(outcome, Err(DeviceError::HostMemory(3))));
    let film = log.film.unwrap();
    assert_eq!(
        film.tiles
            .iter()
            .map(|tile| tile.samples)
            .collect::<Vec<_>>(),
        [1, 1, 1, 1, 0, 0, 0, 0]
    );
    let mut crew = Crew::new(vec![cpu::open()], CrewOptions::default());
    assert_is_right(
        &crew
            .render(&model, &job, task(film), &mut ())
            .unwrap()
            .rendered,
        &model,
        &job,
    );
}

fn a_stalled_cpu_does_not_hold_up_a_gpu() {
    let (model, job) = load(SCENE);
    let gate = Arc::new(Barrier::new(2));
    let (stalled_gate, launches) = (Arc::clone(&gate), Arc::new(AtomicUsize::new(0)));
    let counted = Arc::clone(&launches);
    // Its first launch is the trial, and its second is of a lease.
    let stalled = wrapped(false, move |kernel| {
        if kernel.contains("path") && counted.fetch_add(1, SeqCst) == 1 {
            stalled_gate.wait();
        }
        Ok(())
    });
    let gpu = wrapped(true, move |kernel| {
        if kernel.contains("resolve") {
            wait_until("the CPU has a lease", || launches.load(SeqCst) > 1);
        }
        Ok(())
    });
    let job = Arc::new(Job {
        size: [16, 512],
        spp: 1,
        depth: 2,
        ..Job::clone(&job)
    });
    let rendered = render_whole(
        &mut Crew::new(vec![stalled, gpu], CrewOptions::default()),
        &model,
        &job,
    );
    gate.wait();
    assert_is_right(&rendered, &model, &job);
}

fn a_cpu_and_a_gpu_share_the_samples_of_a_pixel() {
    let (model, job) = load(SCENE);
    let mut film = Film::new(job.size);
    for (spp, is_gpu) in [(1, true), (3, false), (6, true)] {
        let job = Arc::new(Job {
            spp,
            ..Job::clone(&job)
        });
        let mut crew = Crew::new(vec![wrapped(is_gpu, |_| Ok(()))], CrewOptions::default());
        let outcome = crew.render(&model, &job, task(film), &mut ()).unwrap();
        assert_is_right(&outcome.rendered, &model, &job);
        film = outcome.film;
    }
}

fn a_cpu_stays_out_of_a_quick_frame() {
    let (model, job) = load(SCENE);
    let job = Arc::new(Job {
        spp: 1,
        ..Job::clone(&job)
    });
    let (cpu, gpu) = (wrapped(false, |_| Ok(())), wrapped(true, |_| Ok(())));
    let mut crew = Crew::new(vec![cpu.clone(), gpu], CrewOptions::default());
    assert_is_right(&render_whole(&mut crew, &model, &job), &model, &job);
    assert_eq!(cpu.allocated.load(SeqCst), 0);
}

/// The picture is four bands high.
fn a_time_limit_leaves_the_sums_on_the_gpu() {
    let (model, job) = load(SCENE);
    let job = Arc::new(Job {
        time_limit: Some(Duration::from_secs(3600)),
        ..Job::clone(&job)
    });
    let task = Task {
        keeps_sums: false,
        ..task(Film::new(job.size))
    };
    let mut crew = Crew::new(vec![wrapped(true, |_| Ok(()))], CrewOptions::default());
    let outcome = crew.render(&model, &job, task, &mut ()).unwrap();
    assert_is_right(&outcome.rendered, &model, &job);
    assert_eq!(outcome.film.most_samples(), 0);
}

fn a_world_is_rebuilt_only_for_another_model() {
    let builds = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&builds);
    let device = wrapped(false, move |kernel| {
        counted.fetch_add(
            usize::from(!kernel.contains("path") && !kernel.contains("resolve")),
            SeqCst,
        );
        Ok(())
    });
    let mut crew = Crew::new(
        vec![device],
        CrewOptions {
            keeps_build_memory: true,
            ..CrewOptions::default()
        },
    );
    let more = format!("{SCENE}\n[[sphere]]\ncenter = [0, 2, 1]\nradius = 0.3");
    for (model, job) in [SCENE, &more, SCENE].map(load) {
        for is_new in [true, false] {
            assert_is_right(&render_whole(&mut crew, &model, &job), &model, &job);
            assert_eq!(builds.swap(0, SeqCst) > 0, is_new);
        }
    }
}

fn device_memory_does_not_grow_with_the_picture() {
    let (model, job) = load(SCENE);
    let allocated = |size| {
        let device = wrapped(true, |_| Ok(()));
        let job = Arc::new(Job {
            size,
            spp: 1,
            ..Job::clone(&job)
        });
        render_whole(
            &mut Crew::new(vec![device.clone()], CrewOptions::default()),
            &model,
            &job,
        );
        device.allocated.load(SeqCst)
    };
    assert_eq!(allocated([64, 32]), allocated([64, 1024]));
}
