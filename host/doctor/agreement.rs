//! The same work on a GPU and on the CPU, which must give the same bits.

use std::sync::Arc;

use nalgebra::{Point3, Vector3};

use super::scenes::{MESH, MIXED, PARTICLES, Sample};
use super::{Check, Finding, scattered, textures};
use crate::accel::DeviceWorld;
use crate::accel::GridKind;
use crate::device::{Device, DeviceError, cpu};
use crate::query::{Ray, Tracer};
use crate::render::{Job, Renderer, Schedule, describe_pixel};
use crate::scene::compare;
use crate::scene::{Integrator, Texture};

/// Each takes another variant of the tracing kernels, or the other walk of the general one.
const CASES: [(&str, &str, GridKind); 4] = [
    ("mixed", MIXED, GridKind::Nested),
    ("uniform", MIXED, GridKind::Uniform),
    ("mesh", MESH, GridKind::Nested),
    ("particles", PARTICLES, GridKind::Uniform),
];
const RAYS: u32 = 5000;
const INTEGRATORS: [Integrator; 3] = [Integrator::Whitted, Integrator::Ao, Integrator::Path];

type Task = fn(&Pair) -> Finding;

pub fn checks<'a>(gpu: &Arc<dyn Device>, full: bool) -> Vec<Check<'a>> {
    let quick: &[(&str, Task)] = &[("render", |pair| {
        pair.render(&pair.job(Integrator::Whitted)?, false)
    })];
    let all: &[(&str, Task)] = &[
        ("renders", Pair::renders),
        ("queries", Pair::queries),
        ("debug pixels", Pair::debug_pixels),
    ];
    let (cases, tasks) = if full {
        (&CASES[..], all)
    } else {
        (&CASES[..1], quick)
    };
    let mut checks = Vec::new();
    for &(case, shapes, kind) in cases {
        for &(name, task) in tasks {
            let gpu = Arc::clone(gpu);
            checks.push(Check::new(format!("{case} {name}"), move || {
                let sample = Sample::in_studio(shapes)?;
                let worlds = [sample.build(&gpu, kind)?, sample.build(&cpu::open(), kind)?];
                task(&Pair { sample, worlds })
            }));
        }
    }
    checks
}

/// One scene on a GPU and on the CPU.
struct Pair {
    sample: Sample,
    worlds: [DeviceWorld; 2],
}

impl Pair {
    fn on_both<T>(
        &self,
        work: impl Fn(&DeviceWorld) -> Result<T, DeviceError>,
    ) -> Result<[T; 2], DeviceError> {
        Ok([work(&self.worlds[0])?, work(&self.worlds[1])?])
    }

    fn job(&self, integrator: Integrator) -> Result<Job, crate::render::CameraError> {
        let mut scene = self.sample.scene.clone();
        scene.settings.integrator = Some(integrator);
        // Whitted shading has simpler kernels for scenes without textures.
        if integrator != Integrator::Whitted {
            for material in &mut scene.materials {
                material.textures.color = Some(Texture::image(Arc::new(textures::bitmap())));
            }
        }
        Job::new(&scene, &self.sample.packed, false)
    }

    fn render(&self, job: &Job, counts: bool) -> Finding {
        let integrator = job.integrator;
        let [gpu, cpu] = self.on_both(|world| Renderer::new(world, job)?.render(world, counts))?;
        let difference = compare(&gpu.image, &cpu.image);
        if let Some([x, y]) = difference.first {
            let count = difference.differing_pixels;
            return Err(format!(
                "{integrator:?}: {count} pixels differ from the CPU's, first {x},{y}"
            )
            .into());
        }
        let [ours, theirs] = [&gpu, &cpu].map(|rendered| (rendered.rays, rendered.counters));
        if ours != theirs {
            return Err(format!(
                "{integrator:?}: the GPU counted {ours:?}, but the CPU {theirs:?}"
            )
            .into());
        }
        Ok(format!(
            "{} pixels of {} rays equal the CPU's",
            cpu.image.pixels.len(),
            cpu.rays
        ))
    }

    fn renders(&self) -> Finding {
        for integrator in INTEGRATORS {
            let mut job = self.job(integrator)?;
            for (schedule, counts) in [
                (Schedule::Wavefront, false),
                (Schedule::Megakernel, false),
                (Schedule::Megakernel, true),
            ] {
                job.schedule = Some(schedule);
                self.render(&job, counts)?;
            }
        }
        let job = self.job(Integrator::Ao)?;
        let [gpu, cpu] =
            self.on_both(|world| Renderer::new(world, &job)?.layers(world, job.spp))?;
        if gpu != cpu {
            return Err("the layers differ from the CPU's".into());
        }
        Ok("each integrator's pixels and counts, and the layers, equal the CPU's".to_owned())
    }

    fn queries(&self) -> Finding {
        let Sample { scene, packed } = &self.sample;
        let point = |index, first| {
            Vector3::from_fn(|axis, _| 4.0 * scattered(index, first + axis as u32) - 2.0)
        };
        let eye = Point3::new(0.0, 0.0, 8.0);
        let scatter = |index| Ray::new(point(index, 0).into(), point(index, 3));
        let beam = |index| Ray::new(eye, point(index, 0) / 4.0 - eye.coords);
        // Rays that go their own ways take other kernels than rays that keep together.
        let sets: [Vec<_>; 2] = [
            (0..RAYS).map(scatter).collect(),
            (0..RAYS).map(beam).collect(),
        ];
        for (rays, counts) in [(&sets[0], false), (&sets[1], false), (&sets[0], true)] {
            let [gpu, cpu] = self.on_both(|world| {
                let mut tracer = Tracer::new(&scene.geometry, packed, world, counts)?;
                Ok((
                    tracer.closest_hits(rays)?,
                    tracer.occluded(rays)?,
                    tracer.counters()?,
                ))
            })?;
            if gpu != cpu {
                return Err("hits, occlusion or counts differ from the CPU's".into());
            }
        }
        Ok(format!("the answers to {} rays equal the CPU's", 2 * RAYS))
    }

    fn debug_pixels(&self) -> Finding {
        let Sample { scene, packed } = &self.sample;
        let mut count = 0;
        for integrator in INTEGRATORS {
            let job = self.job(integrator)?;
            let [gpu, cpu] = self.on_both(|world| {
                let mut text = String::new();
                describe_pixel::<DeviceError>(
                    world,
                    &job,
                    (&scene.geometry, packed),
                    [20, 28],
                    &mut |lines| {
                        text += lines;
                        Ok(())
                    },
                )?;
                Ok(text)
            })?;
            if gpu != cpu {
                let first = gpu.lines().zip(cpu.lines()).find(|(gpu, cpu)| gpu != cpu);
                return Err(format!(
                    "{integrator:?}: the GPU's text leaves the CPU's at {first:?}"
                )
                .into());
            }
            count += cpu.lines().count();
        }
        Ok(format!("{count} lines equal the CPU's"))
    }
}
