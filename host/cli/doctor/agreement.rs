//! The same work on a GPU and on the CPU, which must give the same bits.

use std::sync::Arc;

use gridray_kernels::observer::Counters;

use super::scenes::{self, MESH, MIXED, PARTICLES};
use super::{Check, Finding, scattered};
use crate::accel::GridKind;
use crate::batch::{self, Scheduler};
use crate::device::{ArrayMut, Buffer, Device, DeviceError, ElementType, Launcher, Profiler, cpu};
use crate::engine::{
    Aov, CameraError, Field, Frame, HitsMut, Overrides, PackedScene, QueryError, RayCaster, Rays,
    Schedule, describe_pixel,
};
use crate::scene::{Integrator, compare};

/// Each takes another variant of the tracing kernels, or the other walk of the general one.
const CASES: [(&str, &str, GridKind); 5] = [
    ("mixed", MIXED, GridKind::Nested),
    ("uniform", MIXED, GridKind::Uniform),
    ("mesh", MESH, GridKind::Nested),
    ("particles", PARTICLES, GridKind::Uniform),
    (INSTANCES, MIXED, GridKind::Nested),
];
/// The case whose shapes stand in several places.
const INSTANCES: &str = "instances";
const RAYS: u32 = 5000;
const INTEGRATORS: [Integrator; 3] = [Integrator::Whitted, Integrator::Ao, Integrator::Path];

type Task = fn(&mut Pair) -> Finding;

pub fn checks<'a>(gpu: &Arc<dyn Device>, full: bool) -> Vec<Check<'a>> {
    let quick: &[(&str, Task)] = &[("render", |pair| {
        pair.render(frame(&pair.scenes[0], Integrator::Whitted)?, false)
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
                let plain = scenes::in_studio(shapes)?;
                let mut sided = scenes::with_sides(plain.clone());
                let layered = scenes::with_layers(sided.clone());
                // With glass or rough metal, paths would take the full megakernel.
                for material in &mut sided.materials {
                    (material.transmission, material.metallic) = (0.0, 0.0);
                }
                let holed = scenes::with_holes(layered.clone());
                let mut all = [plain, sided, layered, holed];
                if case == INSTANCES {
                    all = all.map(scenes::as_instances);
                }
                task(&mut Pair {
                    scenes: all.map(|scene| scenes::pack(scene, kind)),
                    schedulers: [&gpu, &cpu::open()].map(scenes::scheduler),
                })
            }));
        }
    }
    checks
}

fn frame(scene: &Arc<PackedScene>, integrator: Integrator) -> Result<Frame, CameraError> {
    let mut overrides = Overrides::default();
    overrides.settings.integrator = Some(integrator);
    Frame::new(scene, &overrides)
}

/// One scene on a GPU and on the CPU.
struct Pair {
    /// Its plain form first, and then those that need more and more of the kernels.
    scenes: [Arc<PackedScene>; 4],
    schedulers: [Scheduler; 2],
}

impl Pair {
    fn on_both<T, E>(
        &mut self,
        work: impl Fn(&mut Scheduler) -> Result<T, E>,
    ) -> Result<[T; 2], E> {
        let [gpu, cpu] = &mut self.schedulers;
        Ok([work(gpu)?, work(cpu)?])
    }

    fn render(&mut self, frame: Frame, counts: bool) -> Finding {
        let (integrator, frame) = (frame.settings.integrator, Arc::new(frame));
        let task = || batch::Task {
            counts,
            ..batch::Task::whole(&frame)
        };
        let [gpu, cpu] = self.on_both(|scheduler| scheduler.render(&frame, task(), &mut ()))?;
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

    fn renders(&mut self) -> Finding {
        for scene in self.scenes.clone() {
            for integrator in INTEGRATORS {
                let mut frame = frame(&scene, integrator)?;
                for (schedule, counts) in [
                    (Schedule::Wavefront, false),
                    (Schedule::Megakernel, false),
                    (Schedule::Megakernel, true),
                ] {
                    frame.settings.schedule = Some(schedule);
                    self.render(frame.clone(), counts)?;
                }
            }
            let frame = frame(&scene, Integrator::Ao)?;
            let all = Aov::NAMES.map(|(_, aov)| aov);
            let [gpu, cpu] =
                self.on_both(|scheduler| scheduler.aovs(&frame, &all, frame.settings.spp))?;
            if gpu != cpu {
                return Err("the AOVs differ from the CPU's".into());
            }
        }
        Ok("each integrator's pixels and counts, and the AOVs, equal the CPU's".to_owned())
    }

    fn queries(&mut self) -> Finding {
        let point = |first: u32| {
            let point =
                |index| [0, 1, 2].map(|axis| (4.0 * scattered(index, first + axis) - 2.0) as f32);
            (0..RAYS).map(point).collect::<Vec<_>>()
        };
        // A far origin takes the kernels' f64 route, and rays that scatter take persistent warps.
        let (inside, far, directions) = (point(0), [[0.0, 0.0, 900.0]], point(3));
        let beam: Vec<_> = directions
            .iter()
            .map(|&[x, y, _]| [x, y, -1800.0])
            .collect();
        let scene = Arc::clone(&self.scenes[2]);
        for (origins, directions, is_coherent, counts) in [
            (&inside[..], &directions, false, false),
            (&far, &beam, true, false),
            (&inside, &directions, true, true),
        ] {
            let rays = (origins, &directions[..], is_coherent);
            let [gpu, cpu] = self.on_both(|scheduler| answer(scheduler, &scene, rays, counts))?;
            if gpu != cpu {
                return Err("hits, occlusion or counts differ from the CPU's".into());
            }
        }
        Ok(format!("the answers to {} rays equal the CPU's", 2 * RAYS))
    }

    fn debug_pixels(&mut self) -> Finding {
        let mut count = 0;
        for (integrator, scene) in INTEGRATORS.into_iter().zip([0, 2, 3]) {
            let frame = frame(&self.scenes[scene], integrator)?;
            let [gpu, cpu] = self.on_both(|scheduler| {
                let mut text = String::new();
                describe_pixel::<DeviceError>(
                    &mut scheduler.first().scene,
                    &frame,
                    [20, 28],
                    &mut |lines| {
                        text += lines;
                        Ok(())
                    },
                )?;
                Ok::<_, DeviceError>(text)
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

/// The bits of each kind of query's answers to rays on the device, and what they counted.
fn answer(
    scheduler: &mut Scheduler,
    packed: &Arc<PackedScene>,
    (origins, directions, is_coherent): (&[[f32; 3]], &[[f32; 3]], bool),
    counts: bool,
) -> Result<(Vec<Vec<u8>>, Option<Counters>), QueryError> {
    const QUERIES: [&[Field]; 2] = [
        &[Field::T, Field::Face, Field::Triangle, Field::Barycentric],
        &[
            Field::Object,
            Field::Position,
            Field::Normal,
            Field::ShadingNormal,
            Field::Uv,
            Field::Color,
        ],
    ];
    let scene = &mut scheduler.first().scene;
    let device = Arc::clone(scene.device());
    let (origins, directions) = (
        Buffer::from_slice(&device, origins)?,
        Buffer::from_slice(&device, directions)?,
    );
    let rays = Rays::new(origins.array(), directions.array())
        .near(0.01)
        .far(4.0)
        .coherent(is_coherent);
    let mut profiler = if counts {
        Profiler::counting(&device)?
    } else {
        Profiler::new(&device)
    };
    let (mut caster, mut launcher) = (
        RayCaster::new(&device),
        Launcher::profiled(device.stream(), &mut profiler),
    );

    let mut outputs = Vec::new();
    let mut output = |element: ElementType, width: usize| {
        let len = width * RAYS as usize;
        let buffer = Buffer::from_slice(&device, &vec![0_u8; len * element.size()])?;
        // SAFETY: the buffer has that room, and is only read when all queries are done.
        let array =
            unsafe { ArrayMut::from_raw(device.location(), buffer.address(), element, len) };
        outputs.push(buffer);
        Ok::<_, DeviceError>(array)
    };
    let mut occluded = HitsMut::new().with(Field::Occluded, output(ElementType::Bool, 1)?);
    caster.intersect((scene, packed), &rays, &mut occluded, &mut launcher)?;
    for fields in QUERIES {
        let mut hits = HitsMut::new();
        for &field in fields {
            hits = hits.with(
                field,
                output(field.element(ElementType::F32), field.width())?,
            );
        }
        caster.intersect((scene, packed), &rays, &mut hits, &mut launcher)?;
    }
    let bits = outputs
        .iter()
        .map(Buffer::to_vec)
        .collect::<Result<_, _>>()?;
    Ok((bits, profiler.counters()?))
}
