//! A caller's arrays: checking them, broadcasting them against each other, and showing them to kernels.

use std::ops::Range;
use std::sync::Arc;

use gridray_kernels::query::{BatchShape, Element, StridedArray};

use crate::device::{Array, Buffer, Device, DeviceError, ElementType, Location, host_zeros};

/// Why a call was not made.
#[derive(Debug, thiserror::Error)]
pub enum QueryError {
    /// The message names the argument. Nothing was launched.
    #[error("{0}")]
    Argument(String),

    #[error(transparent)]
    Device(#[from] DeviceError),
}

/// The error for a wrong argument.
pub fn refuse<T>(message: impl ToString) -> Result<T, QueryError> {
    Err(QueryError::Argument(message.to_string()))
}

/// A shape as NumPy prints it.
pub fn shown(shape: &[usize]) -> String {
    let sides = Vec::from_iter(shape.iter().map(usize::to_string)).join(", ");
    format!("({sides}{})", if shape.len() == 1 { "," } else { "" })
}

/// One number for all items of a batch, or an array.
#[derive(Clone, Debug)]
pub enum Values<'a> {
    /// The same for all.
    All(f64),
    /// One for each.
    Each(Array<'a>),
}

impl From<f64> for Values<'_> {
    fn from(value: f64) -> Self {
        Self::All(value)
    }
}

impl From<i32> for Values<'_> {
    fn from(value: i32) -> Self {
        Self::All(value.into())
    }
}

impl<'a, T: Into<Array<'a>>> From<T> for Values<'a> {
    fn from(values: T) -> Self {
        Self::Each(values.into())
    }
}

/// Values with the name that a caller knows them by, and what each item must be.
#[derive(Clone, Debug)]
pub struct Argument<'a> {
    pub name: &'static str,
    pub values: Values<'a>,
    /// The last axes, such as `[4, 4]` for a matrix.
    pub item: &'static [usize],
    pub are_integers: bool,
}

impl<'a> Argument<'a> {
    /// One that is not given, and is not read.
    pub const ABSENT: Self = Self {
        name: "",
        values: Values::All(0.0),
        item: &[],
        are_integers: false,
    };

    pub fn floats(
        name: &'static str,
        values: impl Into<Values<'a>>,
        item: &'static [usize],
    ) -> Self {
        Self {
            name,
            values: values.into(),
            item,
            are_integers: false,
        }
    }

    pub fn integers(
        name: &'static str,
        values: impl Into<Values<'a>>,
        item: &'static [usize],
    ) -> Self {
        Self {
            are_integers: true,
            ..Self::floats(name, values, item)
        }
    }

    pub fn array(&self) -> Option<&Array<'a>> {
        match &self.values {
            Values::All(_) => None,
            Values::Each(array) => Some(array),
        }
    }

    /// The axes before its items'.
    pub fn batch_shape(&self) -> Result<&[usize], QueryError> {
        use ElementType::{F32, F64, I32, I64, U32};
        let (Some(array), name) = (self.array(), self.name) else {
            return Ok(&[]);
        };
        match (self.are_integers, array.element) {
            (false, F32 | F64) | (true, I32 | U32 | I64) => {}
            (false, other) => {
                return refuse(format!("{name} must be float32 or float64, not {other}"));
            }
            (true, other) => {
                return refuse(format!(
                    "{name} must be int32, uint32 or int64, not {other}"
                ));
            }
        }
        array.shape.strip_suffix(self.item).map_or_else(
            || {
                let item = Vec::from_iter(self.item.iter().map(usize::to_string)).join(", ");
                refuse(format!(
                    "{name} must have the shape (..., {item}), not {}",
                    shown(&array.shape)
                ))
            },
            Ok,
        )
    }

    /// Its items, of which it must have just one axis.
    pub fn rows(&self) -> Result<usize, QueryError> {
        match self.batch_shape()? {
            &[rows] => Ok(rows),
            _ => {
                let item = String::from_iter(self.item.iter().map(|side| format!(", {side}")));
                let shape = shown(self.array().map_or(&[], |array| &array.shape));
                refuse(format!(
                    "{} must have the shape (N{item}), not {shape}",
                    self.name
                ))
            }
        }
    }

    /// Checks that each of its integers is in `range`, as far as that needs no waiting for a GPU.
    pub fn check_range(&self, range: Range<i64>) -> Result<(), QueryError> {
        self.batch_shape()?;
        let is_wrong = |value: &i64| !range.contains(value);
        let wrong = match &self.values {
            Values::All(value) => Some(*value as i64).filter(is_wrong),
            Values::Each(array) if array.location == Location::Host => {
                let (count, words) = (array.shape.iter().product(), contiguous(array)?);
                match array.element {
                    ElementType::I32 => bytemuck::cast_slice::<_, i32>(&words)[..count]
                        .iter()
                        .map(|&value| value.into())
                        .find(is_wrong),
                    ElementType::U32 => bytemuck::cast_slice::<_, u32>(&words)[..count]
                        .iter()
                        .map(|&value| value.into())
                        .find(is_wrong),
                    _ => words.into_iter().find(is_wrong),
                }
            }
            Values::Each(_) => None,
        };
        wrong.map_or(Ok(()), |wrong| {
            refuse(format!(
                "{} must be from {} to {}, not {wrong}",
                self.name,
                range.start,
                range.end - 1
            ))
        })
    }

    /// Makes it readable on `device`. An array on the host is copied to a GPU, and the copy must be
    /// kept for as long as kernels read it.
    pub fn bring_to(
        &mut self,
        device: &Arc<dyn Device>,
    ) -> Result<Option<Buffer<i64>>, QueryError> {
        let own = device.location();
        let Values::Each(array) = &mut self.values else {
            return Ok(None);
        };
        if array.location == own {
            return Ok(None);
        } else if array.location != Location::Host {
            return refuse(format!(
                "{} is on {}, but the scene is on {own}",
                self.name, array.location
            ));
        }
        let copy = Buffer::from_slice(device, &contiguous(array)?)?;
        // SAFETY: the caller keeps the copy.
        *array = unsafe { Array::from_raw(own, copy.address(), array.element, &array.shape, None) };
        Ok(Some(copy))
    }
}

/// The bytes of a host array in order, aligned for any of its types.
fn contiguous(array: &Array) -> Result<Vec<i64>, DeviceError> {
    let bytes = array.shape.iter().product::<usize>() * array.element.size();
    let mut words = host_zeros(bytes.div_ceil(size_of::<i64>()))?;
    array.gather(0, 0..1, bytemuck::cast_slice_mut(&mut words));
    Ok(words)
}

/// Arguments whose arrays all lie in one place and have the batch's shape.
pub struct Broadcast<'a, const N: usize> {
    arguments: [Argument<'a>; N],
    pub shape: Vec<usize>,
    pub location: Location,
}

impl<'a, const N: usize> Broadcast<'a, N> {
    /// Matches their shapes as NumPy does. With a `shape`, they must all stretch to that one.
    pub fn new(
        mut arguments: [Argument<'a>; N],
        shape: Option<&[usize]>,
    ) -> Result<Self, QueryError> {
        let mut batch = shape.unwrap_or_default().to_vec();
        let mut first: Option<(&str, Location)> = None;
        for argument in &arguments {
            let (Some(array), name) = (argument.array(), argument.name) else {
                continue;
            };
            let (first_name, location) = *first.get_or_insert((name, array.location));
            if array.location != location {
                return refuse(format!(
                    "{name} is on {}, but {first_name} is on {location}",
                    array.location
                ));
            }
            batch = match joined(&batch, argument.batch_shape()?) {
                Some(joined) if shape.is_none_or(|shape| shape == joined) => joined,
                _ => {
                    return refuse(format!(
                        "{name} has the shape {}, which does not broadcast against a batch of {}",
                        shown(&array.shape),
                        shown(&batch)
                    ));
                }
            };
        }
        let (name, location) = first.unwrap_or(("", Location::Host));
        let count = batch.iter().try_fold(1_u32, |count, &length| {
            count.checked_mul(length.try_into().ok()?)
        });
        if count.is_none() && !batch.contains(&0) {
            return refuse(format!(
                "{name} and the other arrays make a batch of {}, and one call takes at most {} items",
                shown(&batch),
                u32::MAX
            ));
        }
        for argument in &mut arguments {
            if let Values::Each(array) = &mut argument.values {
                *array = array
                    .broadcast_to(&[&batch, argument.item].concat())
                    .expect("the shapes were matched");
            }
        }
        Ok(Self {
            arguments,
            shape: batch,
            location,
        })
    }

    pub fn first_name(&self) -> &str {
        self.arguments[0].name
    }

    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    fn arrays(&self) -> impl Iterator<Item = &Array<'_>> {
        self.arguments.iter().filter_map(Argument::array)
    }

    /// The arrays where they lie, for a device that can read them there.
    pub fn in_place(&self) -> Result<(BatchShape, [StridedArray<'a>; N]), QueryError> {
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
            let names = self
                .arguments
                .iter()
                .filter(|argument| argument.array().is_some());
            let names = Vec::from_iter(names.map(|argument| argument.name)).join(" and ");
            return refuse(format!(
                "{names} are strided or broadcast along {} axes, and the limit is {}; make them contiguous",
                runs.len(),
                BatchShape::MAX_AXES
            ));
        }
        let lengths = std::array::from_fn(|run| runs.get(run).map_or(1, |run| run.1 as u32));
        let views = self.views(|array| {
            let strides =
                std::array::from_fn(|run| runs.get(run).map_or(0, |run| array.strides[run.0]));
            let within = match array.strides[self.shape.len()..] {
                [rows, numbers] => [rows, numbers],
                [numbers] => [0, numbers],
                _ => [0, 0],
            };
            // SAFETY: an array's maker vouches for its elements, and these strides reach only those.
            unsafe { StridedArray::new(array.address, element(array.element), strides, within) }
        });
        Ok((BatchShape { lengths }, views))
    }

    /// The bytes that [`Broadcast::pack`] needs for each item.
    pub fn packed_bytes(&self) -> usize {
        self.arrays().map(|array| self.item_bytes(array)).sum()
    }

    /// Copies some items from the host into one contiguous array after another.
    pub fn pack(&self, items: Range<usize>, mut bytes: &mut [u8]) {
        for array in self.arrays() {
            let room = (self.item_bytes(array) * items.len()).next_multiple_of(16);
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
    /// What [`Broadcast::pack`] wrote for `count` items lies at `address` while kernels read it.
    pub unsafe fn packed_at(
        &self,
        mut address: u64,
        count: usize,
    ) -> (BatchShape, [StridedArray<'a>; N]) {
        let views = self.views(|array| {
            let (start, item_bytes) = (address, self.item_bytes(array));
            address += (item_bytes * count).next_multiple_of(16) as u64;
            let stride = if self.is_one_item(array) {
                0
            } else {
                item_bytes
            };
            // SAFETY: the caller's promise.
            unsafe {
                along_one_axis(
                    start,
                    array.element,
                    stride,
                    array.shape.last().copied().unwrap_or(1),
                )
            }
        });
        (
            BatchShape {
                lengths: [1; BatchShape::MAX_AXES],
            },
            views,
        )
    }

    fn views(&self, mut view: impl FnMut(&Array) -> StridedArray<'a>) -> [StridedArray<'a>; N] {
        self.arguments
            .each_ref()
            .map(|argument| match &argument.values {
                Values::All(value) => StridedArray::constant(*value),
                Values::Each(array) => view(array),
            })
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

/// Arguments of one shape that kernels can read, with the copies that this took.
pub struct Readable<'a, const N: usize> {
    pub shape: BatchShape,
    pub arrays: [StridedArray<'a>; N],
    copies: Vec<Buffer<i64>>,
}

impl<'a, const N: usize> Readable<'a, N> {
    pub fn none() -> Self {
        Self {
            shape: BatchShape {
                lengths: [1; BatchShape::MAX_AXES],
            },
            arrays: [StridedArray::constant(0.0); N],
            copies: Vec::new(),
        }
    }

    pub fn new(
        mut arguments: [Argument<'a>; N],
        shape: &[usize],
        device: &Arc<dyn Device>,
    ) -> Result<Self, QueryError> {
        let mut copies = Vec::new();
        for argument in &mut arguments {
            argument.batch_shape()?;
            copies.extend(argument.bring_to(device)?);
        }
        let (shape, arrays) = Broadcast::new(arguments, Some(shape))?.in_place()?;
        Ok(Self {
            shape,
            arrays,
            copies,
        })
    }

    /// Whether any came from the host. The kernels that read them must then end before this is dropped.
    pub fn has_copies(&self) -> bool {
        !self.copies.is_empty()
    }
}

/// The shape that two shapes broadcast to.
fn joined(a: &[usize], b: &[usize]) -> Option<Vec<usize>> {
    let (mut longer, shorter) = if a.len() >= b.len() {
        (a.to_vec(), b)
    } else {
        (b.to_vec(), a)
    };
    for (length, &other) in longer.iter_mut().rev().zip(shorter.iter().rev()) {
        match *length {
            1 => *length = other,
            own if other != 1 && other != own => return None,
            _ => {}
        }
    }
    Some(longer)
}

/// Items that are `stride` bytes apart, each with contiguous rows of `columns` numbers.
///
/// # Safety
/// As for [`StridedArray::new`].
pub unsafe fn along_one_axis<'a>(
    address: u64,
    own: ElementType,
    stride: usize,
    columns: usize,
) -> StridedArray<'a> {
    let strides = std::array::from_fn(|axis| if axis == 0 { stride as i64 } else { 0 });
    // SAFETY: the caller's promise.
    unsafe {
        StridedArray::new(
            address,
            element(own),
            strides,
            [columns * own.size(), own.size()].map(|bytes| bytes as i64),
        )
    }
}

fn element(element: ElementType) -> Element {
    match element {
        ElementType::F64 => Element::F64,
        ElementType::I32 => Element::I32,
        ElementType::U32 => Element::U32,
        ElementType::I64 => Element::I64,
        ElementType::F32 | ElementType::Bool => Element::F32,
    }
}
