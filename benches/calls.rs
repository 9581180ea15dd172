//! The wall time of whole library calls on the first device, beside the time of their kernels.
//!
//! The arguments name cases of `gridray bench`; `GRIDRAY_TEST_DATA` adds the suite of public meshes.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use gridray::cli::bench::{Case, Measure, Workload, cases};
use gridray::internals::accel::GridOptions;
use gridray::internals::batch::{Job, Query, TraceJob};
use gridray::internals::device::{Launcher, Profiler};
use gridray::internals::engine::{DeviceFilm, Frame, Overrides, Renderer};
use gridray::internals::{inner_device, public_scene};
use gridray::nalgebra::Vector3;
use gridray::{Buffer, Device, Field, HitsMut, Ray, Rays, RenderOptions, Tracer};
use gridray_kernels::film::Region;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// It makes 2²² primary rays.
const SIZE: [u32; 2] = [2048, 2048];

/// The median of 15 runs after one to warm up, or of 3 if they are slow, in milliseconds.
fn median(mut run: impl FnMut() -> Result<Duration>) -> Result<f64> {
    let runs = if run()? < Duration::from_millis(300) {
        15
    } else {
        3
    };
    let mut times = (0..runs).map(|_| run()).collect::<Result<Vec<_>>>()?;
    Ok(times.select_nth_unstable(runs / 2).1.as_secs_f64() * 1e3)
}

fn wall<T, E: Into<Box<dyn Error>>>(
    mut call: impl FnMut() -> std::result::Result<T, E>,
) -> Result<f64> {
    median(|| {
        let start = Instant::now();
        let _answer = call().map_err(Into::into)?;
        Ok(start.elapsed())
    })
}

/// Origins, directions and far limits.
fn arrays(rays: &[Ray]) -> (Vec<[f32; 3]>, Vec<[f32; 3]>, Vec<f32>) {
    let narrow = |vector: Vector3<f64>| <[f32; 3]>::from(vector.cast());
    let parts = |ray: &Ray| {
        (
            narrow(ray.origin.coords),
            narrow(ray.direction),
            ray.far as f32,
        )
    };
    rays.iter().map(parts).collect()
}

/// Closest hits get `t`, `instance` and `face`.
fn queries(
    device: &Device,
    tracer: &mut Tracer,
    workload: &mut Workload,
    measure: Measure,
) -> Result<()> {
    let kernel = median(&mut workload.stopwatch(measure)?.run)?;
    let (single, is_shadow) = match measure {
        Measure::Primary => (&workload.rays.primary, false),
        Measure::Shadow => (&workload.rays.shadow, true),
        _ => (&workload.rays.bounce, false),
    };
    let ((origins, directions, far), count, stream) =
        (arrays(single), single.len(), device.stream());
    let mut answer = |rays: &Rays, [t, instance, face, flags]: [gridray::ArrayMut; 4]| {
        let rays = rays.clone().coherent(measure != Measure::Bounce);
        let hits = HitsMut::new()
            .with(Field::T, t)
            .with(Field::Instance, instance)
            .with(Field::Face, face);
        match is_shadow {
            true => tracer.intersect(&rays, HitsMut::new().with(Field::Occluded, flags), &stream),
            false => tracer.intersect(&rays, hits, &stream),
        }?;
        stream.synchronize()
    };

    let inputs = (
        Buffer::from_slice(device, &origins)?,
        Buffer::from_slice(device, &directions)?,
        Buffer::from_slice(device, &far)?,
    );
    let mut rays = [
        Rays::new(&inputs.0, &inputs.1),
        Rays::new(&origins, &directions),
    ];
    if is_shadow {
        rays = [rays[0].clone().far(&inputs.2), rays[1].clone().far(&far)];
    }
    let (mut t, mut flags) = (
        Buffer::<f32>::zeroed(device, count)?,
        Buffer::<u8>::zeroed(device, count)?,
    );
    let (mut instance, mut face) = (
        Buffer::<i32>::zeroed(device, count)?,
        Buffer::<i32>::zeroed(device, count)?,
    );
    let on_device = wall(|| {
        answer(
            &rays[0],
            [
                (&mut t).into(),
                (&mut instance).into(),
                (&mut face).into(),
                (&mut flags).into(),
            ],
        )
    })?;
    let (mut t, mut instance, mut face, mut flags) = (
        t.to_vec()?,
        instance.to_vec()?,
        face.to_vec()?,
        flags.to_vec()?,
    );
    let on_host = wall(|| {
        answer(
            &rays[1],
            [
                (&mut t).into(),
                (&mut instance).into(),
                (&mut face).into(),
                (&mut flags).into(),
            ],
        )
    })?;
    let singly = match is_shadow {
        true => wall(|| tracer.occluded(single)),
        false => wall(|| tracer.closest_hits(single)),
    }?;
    println!(
        "  {count} {} rays: kernel {kernel:.3}, device arrays {on_device:.3} ({:.0}%), host arrays {on_host:.2}, a slice of `Ray` {singly:.2}",
        measure.name(),
        100.0 * kernel / on_device
    );
    Ok(())
}

/// Each frame is 1280 × 720, and has another camera.
fn new_camera(tracer: &mut Tracer, workload: &mut Workload) -> Result<()> {
    let Workload { packed, scene, .. } = workload;
    let (device, size) = (Arc::clone(scene.device()), [1280, 720]);
    let (mut renderer, mut film, mut overrides) = (
        Renderer::new(&device),
        DeviceFilm::new(&device),
        Overrides::default(),
    );
    overrides.settings.size = Some(size);
    let view = overrides.view(packed)?;
    let mut steps = (0..).map(|step| view.from.lerp(&view.at, f64::from(step % 16) * 1e-4));
    let mut frame = |profiler: Option<&mut Profiler>| -> Result<()> {
        overrides.camera.from = steps.next();
        let frame = Frame::new(packed, &overrides)?;
        scene.set_frame(&frame)?;
        film.clear(Region {
            corner: [0, 0],
            size,
        })?;
        let mut launcher = Launcher {
            stream: device.stream(),
            profiler,
        };
        renderer.accumulate(
            scene,
            &frame,
            0..frame.settings.spp,
            &mut film,
            &mut launcher,
        )?;
        Ok(device.stream().synchronize()?)
    };
    let kernels = median(|| {
        let mut profiler = Profiler::new(&device);
        frame(Some(&mut profiler)).map(|()| profiler.elapsed)
    })?;
    let on_device = wall(|| frame(None))?;
    let options = RenderOptions::new().size(size[0], size[1]);
    let to_host = wall(|| {
        tracer.render(
            &options
                .clone()
                .look(steps.next().expect("they go on"), view.at),
        )
    })?;
    println!(
        "  a new camera: kernels {kernels:.3}, into a film on the device {on_device:.3}, into an `Image` {to_host:.2}"
    );
    Ok(())
}

/// What `gridray trace` does after it has opened the device, read the scene and built its grid.
fn ray_file(device: &Device, scene: &Path, rays: &[Ray]) -> Result<()> {
    const COPIES: usize = 4;
    let (folder, (origins, directions, _)) = (tempfile::tempdir()?, arrays(rays));
    let rows =
        Vec::from_iter(origins.into_iter().zip(directions).map(<[_; 2]>::from)).repeat(COPIES);
    let header = gridray_formats::npy::header("'<f4'", &[rows.len(), 6], false);
    let trace = TraceJob {
        query: Query::ClosestHit,
        job: Job {
            output: Some(folder.path().join("hits.npy")),
            ..Job::new(scene.to_owned())
        },
        rays: folder.path().join("rays.npy"),
        fields: Some(Vec::new()),
    };
    std::fs::write(&trace.rays, [&header, bytemuck::cast_slice(&rows)].concat())?;
    let time = median(|| {
        let times = trace.run(|| Ok(inner_device(device)), &())?.0.times;
        std::fs::remove_file(trace.job.output())?;
        Ok(times.total - times.load - times.build)
    })?;
    println!(
        "  {} rays from file to file: {time:.0}, {:.0} million a second",
        rows.len(),
        rows.len() as f64 / time / 1e3
    );
    Ok(())
}

fn run(device: &Device, case: &Case) -> Result<()> {
    println!("{}", case.name);
    let mut workload = Workload::new(case, &inner_device(device), SIZE, GridOptions::default())?;
    let mut tracer = Tracer::new(device, public_scene(workload.packed.source().clone()))?;
    for measure in [Measure::Primary, Measure::Shadow, Measure::Bounce] {
        queries(device, &mut tracer, &mut workload, measure)?;
    }
    new_camera(&mut tracer, &mut workload)?;
    case.room().map_or(Ok(()), |file| {
        ray_file(device, file, &workload.rays.primary)
    })
}

fn main() -> Result<()> {
    let known = cases(
        std::env::var_os("GRIDRAY_TEST_DATA")
            .map(PathBuf::from)
            .as_deref(),
    );
    let mut names = Vec::from_iter(
        std::env::args()
            .skip(1)
            .filter(|word| !word.starts_with('-')),
    );
    names.extend(names.is_empty().then(|| "teapot".to_owned()));
    let device = Device::auto();
    println!("Milliseconds on {}", device.name());
    names.iter().try_for_each(|name| {
        let case = known.iter().find(|case| case.name == name);
        run(
            &device,
            case.ok_or(format!(
                "there is no case {name}; the suite needs GRIDRAY_TEST_DATA"
            ))?,
        )
    })
}
