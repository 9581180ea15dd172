//! Streaming any number of rays or points through a device, as one record each, into one record each.

use std::ops::Range;

use gridray_kernels::query::{RaySource, StridedArray};

use super::answers::{Answers, Column};
use super::fields::Field;
use super::launch::{Batch, Kind};
use super::{RayCaster, launch};
use crate::device::{DeviceError, ElementType, Launcher, Profiler};
use crate::engine::arguments::along_one_axis;
use crate::engine::worlds::FileScene;

/// A ray as six to eight numbers: its origin, its direction, and then its far and near limits. Or a
/// point as three or four: its place, and then the greatest distance.
#[derive(Clone, Copy, Debug)]
pub struct RayRecord {
    /// `F32` or `F64`.
    pub element: ElementType,
    pub numbers: usize,
}

impl RayRecord {
    fn is_point(&self) -> bool {
        self.numbers < 6
    }
}

/// The answer for a ray or a point.
#[derive(Clone, Debug)]
pub enum Record {
    /// These fields, one after another with no padding. Each must take its type, which is not `Bool`.
    Hit(Vec<(Field, ElementType)>),
    /// The same for so many hits along the ray.
    AllHits(Vec<(Field, ElementType)>, u32),
    /// One byte that says whether a ray hits anything, within limits that hold for a `t` of this type.
    Occlusion(ElementType),
    /// One byte that says whether a point is inside.
    Inside,
}

impl Record {
    pub fn fields(&self) -> &[(Field, ElementType)] {
        match self {
            Self::Hit(fields) | Self::AllHits(fields, _) => fields,
            Self::Occlusion(_) => &[(Field::Occluded, ElementType::Bool)],
            Self::Inside => &[(Field::Inside, ElementType::Bool)],
        }
    }

    pub fn max_hits(&self) -> Option<u32> {
        match *self {
            Self::AllHits(_, most) => Some(most),
            _ => None,
        }
    }

    pub fn bytes(&self) -> usize {
        let row: usize = self
            .fields()
            .iter()
            .map(|(field, element)| field.width() * element.size())
            .sum();
        row * self.max_hits().unwrap_or(1) as usize
    }

    /// The answers, for records that start at `address`.
    fn at(&self, mut address: u64) -> Answers {
        let rows = self.max_hits().unwrap_or(1) as usize;
        let column = |&(field, element): &(Field, ElementType)| {
            let column = Column {
                field,
                element,
                address,
                stride: self.bytes() / rows,
                rows,
            };
            address += (field.width() * element.size()) as u64;
            column
        };
        let mut answers = Answers::new(
            self.fields().iter().map(column).collect(),
            f32::INFINITY,
            self.max_hits(),
        );
        answers.reports_f64 |= matches!(self, Self::Occlusion(ElementType::F64));
        answers
    }
}

impl RayCaster {
    /// Answers `count` rays or points of world 0, a piece at a time and in order. `fill` writes a piece's
    /// records, and `drain` gets their answers. Both get exactly the records' bytes, aligned to 16.
    pub fn stream_records<E: From<DeviceError> + Send>(
        &mut self,
        (scene, packed): FileScene,
        (count, ray, answer): (usize, RayRecord, &Record),
        mut profiler: Option<&mut Profiler>,
        mut fill: impl FnMut(Range<usize>, &mut [u8]) -> Result<(), E> + Send,
        mut drain: impl FnMut(&[u8]) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let Self {
            worlds,
            staging,
            kernels,
            ..
        } = self;
        let wants = answer.at(0).wants(packed, (false, ray.is_point()));
        worlds.prepare((scene, packed), wants)?;
        worlds.turns.wait_for_graphs(&**scene.device())?;
        let (ray_bytes, answer_bytes) = (ray.numbers * ray.element.size(), answer.bytes());
        staging.run(
            (count, 1),
            [ray_bytes, answer_bytes],
            |items, bytes| fill(items.clone(), &mut bytes[..items.len() * ray_bytes]),
            |piece| {
                let from = |first: usize, default: f64| match first < ray.numbers {
                    // SAFETY: the piece's input holds its records until its kernel ends.
                    true => unsafe {
                        along_one_axis(
                            piece.input + (first * ray.element.size()) as u64,
                            ray.element,
                            ray_bytes,
                            3,
                        )
                    },
                    false => StridedArray::constant(default),
                };
                let (source, kind) = match ray.is_point() {
                    true => (
                        RaySource {
                            far: from(3, f64::INFINITY),
                            ..RaySource::new(from(0, 0.0), from(0, 0.0))
                        },
                        Kind::Points,
                    ),
                    // The copies take longer than either kernel does.
                    false => (
                        RaySource {
                            far: from(6, f64::INFINITY),
                            near: from(7, 0.0),
                            ..RaySource::new(from(0, 0.0), from(3, 0.0))
                        },
                        Kind::Rays { is_coherent: true },
                    ),
                };
                let batch = Batch {
                    source,
                    items: piece.items.len(),
                    width: 0,
                    kind,
                };
                let mut launcher = Launcher {
                    stream: piece.stream,
                    profiler: profiler.as_deref_mut(),
                };
                Ok(launch(
                    (worlds, kernels, scene, wants),
                    batch,
                    false,
                    &answer.at(piece.output),
                    &mut launcher,
                )?)
            },
            |items, bytes| drain(&bytes[..items.len() * answer_bytes]),
        )
    }
}
