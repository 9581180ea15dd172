//! Queries on a device's scene. Arrays that lie on the device stay there, and the call does not wait.
//! Those on the host pass through the device in overlapped pieces.

mod answers;
mod fields;
mod launch;
mod lights;
mod rays;
mod records;
mod sensor;

pub use fields::{Field, HitsMut, MOST_HITS, Subject};
pub use rays::{Points, Rays, Sky, Views};
pub use records::{RayRecord, Record};
pub use sensor::{Axes, Sensor};

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use gridray_kernels::query::{self as kernel, BatchShape, RaySource, SensorKind, StridedArray};

use self::answers::{Answers, Column};
use self::launch::{Batch, Kernels, Kind, MOST_ROWS};
use self::rays::Source;
use super::arguments::{Argument, Broadcast, QueryError, Readable, refuse};
use super::device_scene::DeviceScene;
use super::worlds::{FileScene, Levels, Wants, Worlds};
use crate::device::{Array, Buffer, Device, DeviceError, Launcher, Location, Staging};

/// Answers queries about a file's scene and the `Worlds` around it. With nothing added, one caster
/// serves any number of scenes in turn.
pub struct RayCaster {
    /// It waits for the callers' streams when it is dropped, so it comes before the memory that they use.
    pub worlds: Worlds,
    staging: Staging,
    kernels: Kernels,
    /// The number of each world, on the host and on the device.
    numbers: (Arc<[u32]>, Buffer<u32>),
}

impl RayCaster {
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            worlds: Worlds::new(device, 1),
            staging: Staging::new(device),
            kernels: Kernels::new(device),
            numbers: ([0].into(), Buffer::empty(device)),
        }
    }

    pub fn with_worlds(device: &Arc<dyn Device>, count: u32) -> Result<Self, DeviceError> {
        let numbers: Arc<[u32]> = (0..count).collect();
        Ok(Self {
            worlds: Worlds::new(device, count),
            numbers: (Arc::clone(&numbers), Buffer::from_slice(device, &numbers)?),
            ..Self::new(device)
        })
    }

    /// While this flag is set, queries end early with an error.
    pub fn interrupt(&self) -> &Arc<AtomicBool> {
        &self.kernels.interrupt
    }

    /// Checks the arrays against each other and the scene.
    fn broadcast<'a>(
        &self,
        rays: &Rays<'a>,
        instances: usize,
    ) -> Result<Broadcast<'a, 6>, QueryError> {
        let (location, own) = (rays.location(), self.numbers.1.device().location());
        let address = if location == Location::Host {
            self.numbers.0.as_ptr() as u64
        } else {
            self.numbers.1.address()
        };
        // SAFETY: both copies stay as they are for as long as any query runs. Only several worlds are read.
        let broadcast = rays.broadcast(unsafe {
            Array::of_items::<u32>(location, address, self.numbers.0.len())
        })?;
        if location != own && location != Location::Host {
            return refuse(format!(
                "{} is on {location}, but the scene is on {own}",
                broadcast.first_name()
            ));
        }
        if let Some(world) = &rays.world {
            Argument::integers("world", world.clone(), &[])
                .check_range(0..self.worlds.count().into())?;
        }
        if let Some(skip) = &rays.skip {
            Argument::integers("skip", skip.clone(), &[]).check_range(-1..instances as i64)?;
        }
        match &rays.source {
            Source::Points(_) if rays.skip.is_some() => {
                refuse("skip is only for rays and for points under a sky")
            }
            Source::Views(views)
                if views
                    .attach
                    .is_some_and(|attach| attach as usize >= instances) =>
            {
                refuse(format!(
                    "attach must be below {instances}, the number of instances"
                ))
            }
            _ => Ok(broadcast),
        }
    }

    /// The shape of the batch of answers.
    pub fn shape(&self, rays: &Rays, objects: usize) -> Result<Vec<usize>, QueryError> {
        if let Source::Views(views) = &rays.source {
            views.sensor.for_kernels()?;
        }
        Ok([
            &self.broadcast(rays, objects + self.worlds.added())?.shape,
            rays.view_shape(),
        ]
        .concat())
    }

    /// Writes the fields that are asked for. The first call for a scene, or for a further field, uploads
    /// and builds what it needs.
    pub fn intersect(
        &mut self,
        (scene, packed): FileScene,
        rays: &Rays,
        hits: &mut HitsMut,
        launcher: &mut Launcher,
    ) -> Result<(), QueryError> {
        let broadcast = self.broadcast(rays, packed.instance_count() + self.worlds.added())?;
        let device = Arc::clone(scene.device());
        let mut question = Question::new(rays, &broadcast, &device, self.worlds.count())?;
        let mut answers = question.answers(rays, hits, broadcast.count())?;
        let has_sensor = question.sensor.kind != SensorKind::None;
        let has_own_worlds = rays.world.is_some() && broadcast.location != Location::Host;
        let needs_instances = rays.skip.is_some()
            || has_own_worlds
            || question.attach.is_some()
            || (has_sensor && answers.has_any(&[Field::Occluded]));
        let wants = answers.wants(
            packed,
            (needs_instances, question.subject == Subject::Points),
        );
        let in_place = (broadcast.location == device.location())
            .then(|| broadcast.in_place())
            .transpose()?;

        self.worlds.prepare((scene, packed), wants)?;
        if answers.has_any(&[Field::Rgb]) {
            self.kernels.lights.update(packed)?;
        }
        if let Some(instance) = question.attach {
            (question.sensor.mount, question.sensor.mount_stride) = self.worlds.mount(instance);
        }
        let Self {
            worlds,
            staging,
            kernels,
            ..
        } = self;
        if let Some(arrays) = in_place {
            let outcome = launch(
                (worlds, kernels, scene, wants),
                question.batch(arrays, broadcast.count()),
                question.attach.is_some(),
                &answers,
                launcher,
            );
            if question.tables.has_copies() {
                launcher.stream.synchronize()?;
            }
            return Ok(outcome?);
        }

        worlds.turns.wait_for_graphs(&*device)?;
        let widths = Vec::from_iter(
            answers
                .columns
                .iter()
                .map(|column| column.bytes() * question.sensor.pixels as usize),
        );
        let offsets = |count: usize| {
            widths.iter().scan(0, move |start: &mut usize, width| {
                Some(std::mem::replace(
                    start,
                    *start + (width * count).next_multiple_of(16),
                ))
            })
        };
        staging.run(
            (
                broadcast.count(),
                if has_sensor { 1 } else { question.width.max(1) },
            ),
            [broadcast.packed_bytes(), widths.iter().sum()],
            |items, bytes| {
                broadcast.pack(items, bytes);
                Ok(())
            },
            |piece| {
                let count = piece.items.len();
                for (column, offset) in answers.columns.iter_mut().zip(offsets(count)) {
                    column.address = piece.output + offset as u64;
                }
                // SAFETY: the piece's input is what `pack` wrote, and stays until its kernel ends.
                let batch =
                    question.batch(unsafe { broadcast.packed_at(piece.input, count) }, count);
                let mut launcher = Launcher {
                    stream: piece.stream,
                    profiler: launcher.profiler.as_deref_mut(),
                };
                Ok(launch(
                    (worlds, kernels, scene, wants),
                    batch,
                    question.attach.is_some(),
                    &answers,
                    &mut launcher,
                )?)
            },
            |items, bytes| {
                for (((_, array), width), offset) in hits
                    .outputs
                    .iter_mut()
                    .zip(&widths)
                    .zip(offsets(items.len()))
                {
                    array.write(items.start * width, &bytes[offset..][..items.len() * width]);
                }
                Ok(())
            },
        )
    }
}

/// Launches a batch on worlds that are prepared, in its turn if it shares memory that changes.
fn launch(
    (worlds, kernels, scene, wants): (&mut Worlds, &mut Kernels, &DeviceScene, Wants),
    batch: Batch,
    is_attached: bool,
    answers: &Answers,
    launcher: &mut Launcher,
) -> Result<(), DeviceError> {
    let (stream, takes_turn) = (launcher.stream, worlds.is_dynamic() || batch.uses_scratch());
    scene.note_reader(stream);
    worlds.lend_to(stream);
    if takes_turn {
        worlds.turns.begin(stream)?;
    }
    let levels = worlds.levels(scene, wants);
    let mut batch = batch;
    if let (Levels::Two(top), true) = (&levels, is_attached) {
        batch.source.sensor.mounts = top.poses;
    }
    let outcome = kernels.launch(&levels, &batch, answers, launcher);
    if takes_turn {
        worlds.turns.end(stream)?;
    }
    outcome
}

/// All of a query that is the same for each item of its batch.
struct Question<'a> {
    subject: Subject,
    kind: Kind<'a>,
    sensor: kernel::Sensor<'a>,
    attach: Option<u32>,
    width: usize,
    /// A lidar's directions, or a sky's and their weights.
    tables: Readable<'a, 2>,
}

impl<'a> Question<'a> {
    fn new(
        rays: &Rays<'a>,
        broadcast: &Broadcast<6>,
        device: &Arc<dyn Device>,
        worlds: u32,
    ) -> Result<Self, QueryError> {
        let table = |directions: Argument<'a>, weights, shape: &[usize]| {
            let tables = Readable::new([directions, weights], shape, device)?;
            if tables.shape.lengths[1] == 1 {
                Ok(tables)
            } else {
                refuse("directions must be contiguous")
            }
        };
        let mut question = Self {
            subject: Subject::Rays,
            kind: Kind::Rays {
                is_coherent: rays.is_coherent,
            },
            sensor: kernel::Sensor::none(),
            attach: None,
            width: 0,
            tables: Readable::none(),
        };
        match &rays.source {
            // The last two axes are taken for a picture's, unless one is the world.
            Source::Arrays(..) => {
                match broadcast.shape[usize::from(worlds > 1 && rays.world.is_none())..] {
                    [.., rows, width @ 8..=16384] if rows >= 4 && rays.is_coherent => {
                        question.width = width
                    }
                    _ => {}
                }
            }
            Source::Points(_) => {
                (question.subject, question.kind) = (Subject::Points, Kind::Points)
            }
            Source::Patches(_, _, sky) => {
                let directions = Argument::floats("directions", sky.directions.clone(), &[3]);
                let count = directions.rows()?;
                question.tables = table(
                    directions,
                    Argument::floats("weights", sky.weights.clone(), &[]),
                    &[count],
                )?;
                let [directions, weights] = question.tables.arrays;
                (question.subject, question.kind) = (
                    Subject::Patches,
                    Kind::Patches {
                        directions,
                        weights,
                        count: count as u32,
                        uses_cosine: sky.uses_cosine,
                    },
                );
            }
            Source::Views(views) => {
                let sensor = &views.sensor;
                if let Some(directions) = &sensor.directions {
                    question.tables = table(
                        Argument::floats("directions", directions.clone(), &[3]),
                        Argument::ABSENT,
                        &sensor.shape,
                    )?;
                }
                question.sensor = kernel::Sensor {
                    directions: question.tables.arrays[0],
                    is_inverted: views.is_inverted,
                    ..sensor.for_kernels()?
                };
                (question.attach, question.width) = (
                    views.attach,
                    if sensor.shape.len() > 1 {
                        question.sensor.width as usize
                    } else {
                        0
                    },
                );
                question.subject = match sensor.kind {
                    SensorKind::Lidar => Subject::Lidar,
                    SensorKind::Equirectangular => Subject::Panorama,
                    _ => Subject::Camera,
                };
            }
        }
        Ok(question)
    }

    /// Checks the outputs for so many items.
    fn answers(&self, rays: &Rays, hits: &HitsMut, items: usize) -> Result<Answers, QueryError> {
        let count = items * self.sensor.pixels as usize;
        match hits.max_hits {
            Some(_) if self.subject != Subject::Rays => {
                return refuse("max_hits is only for rays that are given as arrays");
            }
            Some(most) if !(1..=MOST_HITS).contains(&most) => {
                return refuse(format!(
                    "max_hits must be from 1 to {MOST_HITS}, not {most}"
                ));
            }
            _ => const { assert!(MOST_HITS as usize * 16384 <= MOST_ROWS) },
        }
        let column = |(field, array): &(Field, _)| {
            field
                .check_for(self.subject)
                .map_err(QueryError::Argument)?;
            let rows = hits.max_hits.filter(|_| field.is_of_hit()).unwrap_or(1) as usize;
            Column::of(
                *field,
                array,
                [count, rows],
                (rays.element(), rays.location()),
            )
        };
        Ok(Answers::new(
            hits.outputs.iter().map(column).collect::<Result<_, _>>()?,
            hits.miss,
            hits.max_hits,
        ))
    }

    fn batch(
        &self,
        (shape, arrays): (BatchShape, [StridedArray<'a>; 6]),
        items: usize,
    ) -> Batch<'a> {
        let [first, second, near, far, skip, world] = arrays;
        let source = match self.subject {
            Subject::Rays | Subject::Patches => RaySource::new(first, second),
            Subject::Points => RaySource::new(first, first),
            _ => RaySource {
                sensor: kernel::Sensor {
                    poses: first,
                    intrinsics: second,
                    ..self.sensor
                },
                ..RaySource::new(first, first)
            },
        };
        Batch {
            source: RaySource {
                near,
                far,
                skip,
                world,
                shape,
                ..source
            },
            items,
            width: self.width,
            kind: self.kind,
        }
    }
}
