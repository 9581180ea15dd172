//! Streaming any number of rays through a device, as one record each, into one record each.

use std::ops::Range;
use std::sync::Arc;

use gridray_kernels::query::{BatchShape, RayArrays, StridedArray};

use super::fields::{Answers, Column, Field};
use super::rays::along_one_axis;
use super::{Batch, RayCaster};
use crate::device::{DeviceError, ElementType, Launcher, Profiler};
use crate::engine::device_scene::DeviceScene;
use crate::engine::packed_scene::PackedScene;

/// A ray as six to eight numbers: its origin, its direction, and then its far and near limits.
#[derive(Clone, Copy, Debug)]
pub struct RayRecord {
    /// `F32` or `F64`.
    pub element: ElementType,
    pub numbers: usize,
}

/// A ray's answer.
#[derive(Clone, Debug)]
pub enum Record {
    /// These fields of its closest hit, one after another with no padding. Each must take its type.
    Hit(Vec<(Field, ElementType)>),
    /// One byte that says whether it hits anything, within limits that hold for a `t` of this type.
    Occlusion(ElementType),
}

impl Record {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Hit(fields) => fields
                .iter()
                .map(|(field, element)| field.width() * element.size())
                .sum(),
            Self::Occlusion(_) => 1,
        }
    }

    /// The answers, for records that start at `address`.
    fn at(&self, mut address: u64) -> Answers {
        let stride = self.bytes();
        let mut column = |field: Option<Field>, element: ElementType| {
            let column = Column {
                field,
                element,
                address,
                stride,
            };
            address += (field.map_or(1, Field::width) * element.size()) as u64;
            column
        };
        match self {
            Self::Hit(fields) => Answers::new(
                fields
                    .iter()
                    .map(|&(field, element)| column(Some(field), element))
                    .collect(),
                f32::INFINITY,
            ),
            Self::Occlusion(t) => {
                let mut answers = Answers::new(vec![column(None, ElementType::Bool)], 0.0);
                answers.reports_f64 = *t == ElementType::F64;
                answers
            }
        }
    }
}

impl RayCaster {
    /// Answers `count` rays, a piece at a time and in order. `fill` writes a piece's rays, and `drain`
    /// gets their answers. Both get exactly the records' bytes, aligned to 16.
    pub fn stream_records<E: From<DeviceError> + Send>(
        &mut self,
        (scene, packed): (&mut DeviceScene, &Arc<PackedScene>),
        (count, ray, answer): (usize, RayRecord, &Record),
        mut profiler: Option<&mut Profiler>,
        mut fill: impl FnMut(Range<usize>, &mut [u8]) -> Result<(), E> + Send,
        mut drain: impl FnMut(&[u8]) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        scene.set_parts(packed, answer.at(0).needs(packed))?;
        let (ray_bytes, answer_bytes) = (ray.numbers * ray.element.size(), answer.bytes());
        self.staging.run(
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
                        )
                    },
                    false => StridedArray::constant(default),
                };
                let batch = Batch {
                    arrays: RayArrays {
                        origins: from(0, 0.0),
                        directions: from(3, 0.0),
                        far: from(6, f64::INFINITY),
                        near: from(7, 0.0),
                        shape: BatchShape {
                            lengths: [1; BatchShape::MAX_AXES],
                        },
                        first: 0,
                    },
                    count: piece.items.len(),
                    // The copies take longer than either kernel does.
                    is_coherent: true,
                };
                let mut launcher = Launcher {
                    stream: piece.stream,
                    profiler: profiler.as_deref_mut(),
                };
                Ok(self
                    .kernels
                    .launch(scene, batch, &answer.at(piece.output), &mut launcher)?)
            },
            |items, bytes| drain(&bytes[..items.len() * answer_bytes]),
        )
    }
}
