//! Checkpoints, shards, movies and AOVs as library calls, against the program's files.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gridray::{Aov, Device, ErrorKind, Job, Progress, RenderOptions, Scene, Tracer};

use super::device;
use crate::device_tests;
use crate::support::harness::{On, Test};
use crate::support::sandbox::Sandbox;

pub fn tests() -> Vec<Test> {
    device_tests![
        shards_and_movies_give_the_programs_files,
        a_cancelled_job_is_carried_on,
        an_image_holds_its_aovs,
    ]
}

const SCENE: &str = "
render = { size = [24, 24], spp = 4, integrator = 'path' }
camera = { from = [0, 0, 5], at = [0, 0, 0] }
sphere = [{ center = [1.4, 0, 0], radius = 0.3 }]
box = [{ size = 1 }]
";

fn shards_and_movies_give_the_programs_files(on: On) {
    let (sandbox, devices) = (Sandbox::with("a.toml", SCENE), [device(on)]);
    let job = |output| Job::new(sandbox.path("a.toml"), sandbox.path(output));
    for (index, part) in [(0, "0.part"), (1, "1.part")] {
        job(part).shard(index, 2).run(&devices, &()).unwrap();
    }
    Job::merge(
        &["1.part", "0.part"].map(|part| sandbox.path(part)),
        sandbox.path("ours.exr"),
        &(),
    )
    .unwrap();
    let summary = job("ours##.png")
        .turntable(8)
        .frames(2, Some(4))
        .run(&devices, &())
        .unwrap();
    assert_eq!(summary.frames, 3);

    sandbox.run("a.toml --device cpu -o theirs.exr").succeeds();
    sandbox
        .run("a.toml --device cpu -o theirs##.png --turntable=8")
        .succeeds();
    for end in [".exr", "02.png", "04.png"] {
        assert!(
            sandbox.read(&format!("ours{end}")) == sandbox.read(&format!("theirs{end}")),
            "{end}"
        );
    }
    // A library's errors name its own options, not flags.
    let error = job("a.png").shard(0, 2).run(&devices, &()).unwrap_err();
    assert!(
        error.kind() == ErrorKind::InvalidInput && !error.to_string().contains("--"),
        "{error}"
    );
}

/// Cancels when it has been asked so many times.
struct Impatient(AtomicUsize);

impl Progress for Impatient {
    fn is_cancelled(&self) -> bool {
        self.0.fetch_add(1, Relaxed) > 3
    }
}

fn a_cancelled_job_is_carried_on(on: On) {
    let sandbox = Sandbox::with("a.toml", SCENE);
    let job = |spp| {
        Job::new(sandbox.path("a.toml"), sandbox.path("a.pfm"))
            .render_options(RenderOptions::new().spp(spp))
    };
    let error = job(1 << 24)
        .run(&[Device::cpu()], &Impatient(0.into()))
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Interrupted, "{error}");
    let film = gridray::internals::batch::Saved::read(&sandbox.path("a.pfm.checkpoint"))
        .unwrap()
        .film;
    let spp = film.most_samples() + 1;
    let resumed = job(spp).run(&[device(on)], &()).unwrap();
    assert!(resumed.rays < film.rays() * 3 / 2);
    assert_eq!(
        sandbox.picture("a.pfm"),
        sandbox.render(On::Cpu, &format!("a.toml --spp {spp}"))
    );
}

fn an_image_holds_its_aovs(on: On) {
    let sandbox = Sandbox::with("a.toml", SCENE);
    let mut tracer =
        Tracer::new(&device(on), Scene::load(sandbox.path("a.toml")).unwrap()).unwrap();
    let image = tracer
        .render(&RenderOptions::new().aovs([Aov::Depth, Aov::Id]))
        .unwrap();
    let middle = 12 * 24 + 12;
    assert!((image.channel("depth.Z").unwrap()[middle] - 4.5).abs() < 1e-5);
    assert_eq!(image.channel("normal.X"), None);
    let objects = image.ids("id.object").unwrap();
    assert_eq!([objects[middle], objects[0]], [1, u32::MAX]);
}
