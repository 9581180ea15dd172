//! A caller's rays, as arrays that broadcast against each other.

use std::ops::Range;

use gridray_kernels::query::{BatchShape, Element, RayArrays, StridedArray};

use super::{Batch, QueryError};
use crate::device::{Array, ElementType, Location};

/// The points `origin + t * direction` with `near < t <= far`, in the scene's coordinates.
///
/// Origins and directions have the shape `(..., 3)`, and limits the shape `(...)`. All are `f32` or
/// `f64`, lie in one place, and broadcast against each other as in NumPy, without being expanded. A
/// ray with a NaN, an infinite coordinate or a zero direction is a miss.
#[derive(Clone, Debug)]
#[must_use]
pub struct Rays<'a> {
    origins: Array<'a>,
    directions: Array<'a>,
    near: Limit<'a>,
    far: Limit<'a>,
    is_coherent: bool,
}

/// A limit on `t`: one number, or an array.
#[derive(Clone, Debug)]
pub enum Limit<'a> {
    /// The same for all rays.
    All(f64),
    /// One for each ray.
    Each(Array<'a>),
}

impl From<f64> for Limit<'_> {
    fn from(limit: f64) -> Self {
        Self::All(limit)
    }
}

impl<'a, T: Into<Array<'a>>> From<T> for Limit<'a> {
    fn from(limits: T) -> Self {
        Self::Each(limits.into())
    }
}

impl<'a> Rays<'a> {
    /// Rays from their origins to infinity. Directions may have any length.
    pub fn new(origins: impl Into<Array<'a>>, directions: impl Into<Array<'a>>) -> Self {
        Self {
            origins: origins.into(),
            directions: directions.into(),
            near: Limit::All(0.0),
            far: Limit::All(f64::INFINITY),
            is_coherent: true,
        }
    }

    /// Hits up to this `t` are ignored. The test is on the very `t` that would be reported.
    pub fn near(self, near: impl Into<Limit<'a>>) -> Self {
        Self {
            near: near.into(),
            ..self
        }
    }

    /// Hits beyond this `t` are ignored.
    pub fn far(self, far: impl Into<Limit<'a>>) -> Self {
        Self {
            far: far.into(),
            ..self
        }
    }

    /// Whether neighbouring rays run alike, as a sensor's do, which is the default. Saying that they
    /// scatter picks a kernel that is faster for them. The answers are the same.
    pub fn coherent(self, is_coherent: bool) -> Self {
        Self {
            is_coherent,
            ..self
        }
    }

    /// Where the rays lie.
    pub fn location(&self) -> Location {
        self.origins.location
    }

    /// Each array with its name, and the number of axes that one ray's part of it has.
    fn arrays(&self) -> impl Iterator<Item = (&'static str, &Array<'a>, usize)> {
        let limits = [("near", &self.near), ("far", &self.far)].into_iter();
        let limits = limits.filter_map(|(name, limit)| match limit {
            Limit::All(_) => None,
            Limit::Each(array) => Some((name, array, 0)),
        });
        [
            ("origins", &self.origins, 1),
            ("directions", &self.directions, 1),
        ]
        .into_iter()
        .chain(limits)
    }

    /// The shape of the batch.
    pub(crate) fn batch_shape(&self) -> Result<Vec<usize>, QueryError> {
        let mut batch = Vec::new();
        for (name, array, item_axes) in self.arrays() {
            let shape = &array.shape;
            let refuse = |problem: String| Err(QueryError::Argument(format!("{name} {problem}")));
            if array.location != self.location() {
                return refuse(format!(
                    "is on {}, but origins is on {}",
                    array.location,
                    self.location()
                ));
            } else if !matches!(array.element, ElementType::F32 | ElementType::F64) {
                return refuse(format!("must be float32 or float64, not {}", array.element));
            } else if item_axes == 1 && shape.last() != Some(&3) {
                return refuse(format!("must have the shape (..., 3), not {shape:?}"));
            }
            let own = &shape[..shape.len() - item_axes];
            let before = batch.clone();
            batch.splice(0..0, vec![1; own.len().saturating_sub(batch.len())]);
            for (length, &own) in batch.iter_mut().rev().zip(own.iter().rev()) {
                match (*length, own) {
                    (1, _) => *length = own,
                    (_, 1) => {}
                    _ if *length == own => {}
                    _ => {
                        return refuse(format!(
                            "has the shape {shape:?}, which does not broadcast against {before:?} rays"
                        ));
                    }
                }
            }
        }
        let count = batch.iter().try_fold(1_u32, |count, &length| {
            count.checked_mul(length.try_into().ok()?)
        });
        match count.is_some() || batch.contains(&0) {
            true => Ok(batch),
            false => Err(QueryError::Argument(format!(
                "origins and directions make {batch:?} rays, and one call takes at most {}",
                u32::MAX
            ))),
        }
    }

    pub(super) fn broadcast(&self) -> Result<Broadcast<'a>, QueryError> {
        let shape = self.batch_shape()?;
        let vectors = [&shape[..], &[3]].concat();
        let expand = |array: &Array<'a>, shape| {
            Limit::Each(array.broadcast_to(shape).expect("the shapes were matched"))
        };
        let limit = |limit: &Limit<'a>| match limit {
            Limit::Each(array) => expand(array, &shape),
            all => all.clone(),
        };
        Ok(Broadcast {
            parts: [
                expand(&self.origins, &vectors),
                expand(&self.directions, &vectors),
                limit(&self.near),
                limit(&self.far),
            ],
            shape,
            is_coherent: self.is_coherent,
        })
    }
}

/// Rays whose arrays all have the batch's shape.
pub(super) struct Broadcast<'a> {
    /// Origins, directions, near and far.
    parts: [Limit<'a>; 4],
    shape: Vec<usize>,
    is_coherent: bool,
}

impl Broadcast<'_> {
    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    fn arrays(&self) -> impl Iterator<Item = &Array<'_>> {
        self.parts.iter().filter_map(|part| match part {
            Limit::All(_) => None,
            Limit::Each(array) => Some(array),
        })
    }

    /// The rays where they lie, for a device that can read them there.
    pub fn in_place(&self) -> Result<Batch<'_>, QueryError> {
        // Each run of axes that all arrays step through evenly becomes one: its fastest axis, and
        // its whole length.
        let mut runs: Vec<(usize, usize)> = Vec::new();
        for axis in (0..self.shape.len())
            .rev()
            .filter(|&axis| self.shape[axis] != 1)
        {
            let continues = |&(inner, length): &(usize, usize)| {
                self.arrays()
                    .all(|array| array.strides[axis] == array.strides[inner] * length as i64)
            };
            match runs.last_mut() {
                Some(run) if continues(run) => run.1 *= self.shape[axis],
                _ => runs.push((axis, self.shape[axis])),
            }
        }
        if runs.len() > BatchShape::MAX_AXES {
            return Err(QueryError::Argument(format!(
                "origins and directions are strided or broadcast along {} axes, and the limit is {}; make them contiguous",
                runs.len(),
                BatchShape::MAX_AXES
            )));
        }
        let lengths = std::array::from_fn(|run| runs.get(run).map_or(1, |run| run.1 as u32));
        Ok(self.batch(lengths, self.count(), |array| {
            let strides =
                std::array::from_fn(|run| runs.get(run).map_or(0, |run| array.strides[run.0]));
            let component_stride = array.strides.get(self.shape.len()).copied().unwrap_or(0);
            // SAFETY: an array's maker vouches for its elements, and these strides reach only those.
            unsafe {
                StridedArray::new(
                    array.address,
                    element(array.element),
                    strides,
                    component_stride,
                )
            }
        }))
    }

    /// The bytes that [`Broadcast::pack`] needs for each ray.
    pub fn packed_bytes(&self) -> usize {
        self.arrays().map(|array| self.item_bytes(array)).sum()
    }

    /// Copies some rays from the host into one contiguous array after another.
    pub fn pack(&self, items: Range<usize>, mut bytes: &mut [u8]) {
        for array in self.arrays() {
            let room = self.item_bytes(array) * items.len().next_multiple_of(16);
            let own = bytes
                .split_off_mut(..room)
                .expect("there is room for each array");
            let items = if self.is_one_item(array) {
                0..1
            } else {
                items.clone()
            };
            array.gather(self.shape.len(), items, own);
        }
    }

    /// # Safety
    /// What [`Broadcast::pack`] wrote for `count` rays lies at `address` until they are traced.
    pub unsafe fn packed_at(&self, mut address: u64, count: usize) -> Batch<'_> {
        let lengths = std::array::from_fn(|axis| if axis == 0 { count as u32 } else { 1 });
        self.batch(lengths, count, |array| {
            let (start, item_bytes) = (address, self.item_bytes(array));
            address += (item_bytes * count.next_multiple_of(16)) as u64;
            let stride = if self.is_one_item(array) {
                0
            } else {
                item_bytes
            };
            // SAFETY: the caller's promise.
            unsafe { along_one_axis(start, array.element, stride) }
        })
    }

    fn batch<'b>(
        &self,
        lengths: [u32; BatchShape::MAX_AXES],
        count: usize,
        mut view: impl FnMut(&Array) -> StridedArray<'b>,
    ) -> Batch<'b> {
        let [origins, directions, near, far] = self.parts.each_ref().map(|part| match part {
            Limit::All(limit) => StridedArray::constant(*limit),
            Limit::Each(array) => view(array),
        });
        Batch {
            arrays: RayArrays {
                origins,
                directions,
                near,
                far,
                shape: BatchShape { lengths },
                first: 0,
            },
            count,
            is_coherent: self.is_coherent,
        }
    }

    fn item_bytes(&self, array: &Array) -> usize {
        array.shape[self.shape.len()..].iter().product::<usize>() * array.element.size()
    }

    fn is_one_item(&self, array: &Array) -> bool {
        array.strides[..self.shape.len()]
            .iter()
            .all(|&stride| stride == 0)
    }
}

/// Items that are `stride` bytes apart, each with contiguous components.
///
/// # Safety
/// As for [`StridedArray::new`].
pub(super) unsafe fn along_one_axis<'a>(
    address: u64,
    own: ElementType,
    stride: usize,
) -> StridedArray<'a> {
    let strides = std::array::from_fn(|axis| if axis == 0 { stride as i64 } else { 0 });
    // SAFETY: the caller's promise.
    unsafe { StridedArray::new(address, element(own), strides, own.size() as i64) }
}

fn element(element: ElementType) -> Element {
    match element {
        ElementType::F64 => Element::F64,
        _ => Element::F32,
    }
}
