//! Borrowed arrays of numbers, on the host or on a GPU, as a caller hands them over.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;
use rayon::prelude::*;

use super::Location;

/// The type of an array's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ElementType {
    /// One byte that is 0 or 1.
    Bool,
    /// `i32`.
    I32,
    /// `u32`.
    U32,
    /// `i64`.
    I64,
    /// `f32`.
    F32,
    /// `f64`.
    F64,
}

impl ElementType {
    /// The bytes of one number.
    pub fn size(self) -> usize {
        match self {
            Self::Bool => 1,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::F64 => 8,
        }
    }
}

impl fmt::Display for ElementType {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Bool => "bool",
            Self::I32 => "int32",
            Self::U32 => "uint32",
            Self::I64 => "int64",
            Self::F32 => "float32",
            Self::F64 => "float64",
        })
    }
}

/// A number, or a fixed array of numbers, of which an [`Array`] can be made. `u8` stands for a bool.
pub trait Number: Pod {
    #[doc(hidden)]
    const TYPE: ElementType;

    /// The axes that it adds to an array's shape.
    #[doc(hidden)]
    fn axes() -> Vec<usize> {
        Vec::new()
    }
}

macro_rules! numbers {
    ($($type:ty = $name:ident),*) => {$(
        impl Number for $type {
            const TYPE: ElementType = ElementType::$name;
        }
    )*};
}

numbers!(
    u8 = Bool,
    i32 = I32,
    u32 = U32,
    i64 = I64,
    f32 = F32,
    f64 = F64
);

impl<T: Number, const N: usize> Number for [T; N]
where
    Self: Pod,
{
    const TYPE: ElementType = T::TYPE;

    fn axes() -> Vec<usize> {
        [vec![N], T::axes()].concat()
    }
}

/// Numbers of any shape and strides that are only read. It knows where they lie.
///
/// A slice `&[[f32; 3]]` becomes one of shape `(len, 3)` on the host.
#[derive(Clone, Debug)]
pub struct Array<'a> {
    pub(crate) location: Location,
    pub(crate) address: u64,
    pub(crate) element: ElementType,
    pub(crate) shape: Vec<usize>,
    /// In bytes.
    pub(crate) strides: Vec<i64>,
    borrow: PhantomData<&'a [u8]>,
}

/// Contiguous numbers that are written. It knows where they lie.
#[derive(Debug)]
pub struct ArrayMut<'a> {
    pub(crate) location: Location,
    pub(crate) address: u64,
    pub(crate) element: ElementType,
    pub(crate) len: usize,
    borrow: PhantomData<&'a mut [u8]>,
}

impl Array<'_> {
    /// Borrows memory that another library owns. `strides` are in bytes, and without them the array
    /// is contiguous, with its last axis varying fastest.
    ///
    /// # Safety
    /// Every element is aligned and valid at `location`, and stays so and unchanged until the work
    /// that reads it has finished.
    pub unsafe fn from_raw(
        location: Location,
        address: u64,
        element: ElementType,
        shape: &[usize],
        strides: Option<&[i64]>,
    ) -> Self {
        let packed =
            |axis: usize| (shape[axis + 1..].iter().product::<usize>() * element.size()) as i64;
        let strides =
            strides.map_or_else(|| (0..shape.len()).map(packed).collect(), <[i64]>::to_vec);
        assert_eq!(strides.len(), shape.len(), "each axis needs a stride");
        Self {
            location,
            address,
            element,
            shape: shape.to_vec(),
            strides,
            borrow: PhantomData,
        }
    }

    /// # Safety
    /// As for [`Array::from_raw`], for `len` items of `T`.
    pub(crate) unsafe fn of_items<T: Number>(location: Location, address: u64, len: usize) -> Self {
        let shape = [vec![len], T::axes()].concat();
        // SAFETY: the caller's promise.
        unsafe { Self::from_raw(location, address, T::TYPE, &shape, None) }
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The type of its numbers.
    pub fn element(&self) -> ElementType {
        self.element
    }

    /// Where it lies.
    pub fn location(&self) -> Location {
        self.location
    }

    /// The same numbers with a longer shape, by NumPy's rule: axes are matched from the last, and
    /// one that is missing or has length 1 repeats. `None` if they do not match.
    pub(crate) fn broadcast_to(&self, shape: &[usize]) -> Option<Self> {
        let added = shape.len().checked_sub(self.shape.len())?;
        let stride = |(axis, &length): (usize, &usize)| match axis.checked_sub(added) {
            Some(own) if self.shape[own] == length && length != 1 => Some(self.strides[own]),
            Some(own) if self.shape[own] != 1 => None,
            _ => Some(0),
        };
        Some(Self {
            strides: shape
                .iter()
                .enumerate()
                .map(stride)
                .collect::<Option<_>>()?,
            shape: shape.to_vec(),
            ..*self
        })
    }

    /// Copies some items of a host array to `packed`, in order. An item is all that the axes from
    /// `batch_axes` on hold.
    pub(crate) fn gather(&self, batch_axes: usize, items: Range<usize>, packed: &mut [u8]) {
        const RUN: usize = 256 << 10;
        assert_eq!(self.location, Location::Host);
        let size = self.element.size();
        let numbers: usize = self.shape[batch_axes..].iter().product();
        // The last axes, as far as they are contiguous, are copied together.
        let (mut block, mut axes) = (size, self.shape.len());
        while axes > 0 && (self.shape[axes - 1] == 1 || self.strides[axes - 1] == block as i64) {
            (block, axes) = (block * self.shape[axes - 1], axes - 1);
        }
        let copy_run = |(run, mut bytes): (usize, &mut [u8])| {
            let mut place = items.start * numbers * size + run * RUN;
            while !bytes.is_empty() {
                let (mut rest, mut address) =
                    (place / block, self.address + (place % block) as u64);
                for axis in (0..axes).rev() {
                    address = address
                        .wrapping_add_signed((rest % self.shape[axis]) as i64 * self.strides[axis]);
                    rest /= self.shape[axis];
                }
                let length = bytes.len().min(block - place % block);
                let part = bytes
                    .split_off_mut(..length)
                    .expect("it is no longer than the rest");
                // SAFETY: these are neighbouring elements of the array, which lies on the host.
                part.copy_from_slice(unsafe {
                    std::slice::from_raw_parts(address as *const u8, length)
                });
                place += length;
            }
        };
        assert!(items.end <= self.shape[..batch_axes].iter().product());
        let packed = &mut packed[..items.len() * numbers * size];
        packed.par_chunks_mut(RUN).enumerate().for_each(copy_run);
    }
}

impl ArrayMut<'_> {
    /// Borrows `len` numbers that another library owns.
    ///
    /// # Safety
    /// They are aligned and valid at `location`, and nothing else touches them until the work that
    /// writes them has finished.
    pub unsafe fn from_raw(
        location: Location,
        address: u64,
        element: ElementType,
        len: usize,
    ) -> Self {
        Self {
            location,
            address,
            element,
            len,
            borrow: PhantomData,
        }
    }

    /// # Safety
    /// As for [`ArrayMut::from_raw`], for `len` items of `T`.
    pub(crate) unsafe fn of_items<T: Number>(location: Location, address: u64, len: usize) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            Self::from_raw(
                location,
                address,
                T::TYPE,
                len * size_of::<T>() / T::TYPE.size(),
            )
        }
    }

    /// Copies `bytes` into a host array, from the byte at `offset` on.
    pub(crate) fn write(&mut self, offset: usize, bytes: &[u8]) {
        const RUN: usize = 256 << 10;
        assert_eq!(self.location, Location::Host);
        if bytes.is_empty() {
            return;
        }
        // SAFETY: the array lies on the host, and this borrow is the only one.
        let all = unsafe {
            std::slice::from_raw_parts_mut(self.address as *mut u8, self.len * self.element.size())
        };
        let runs = all[offset..][..bytes.len()]
            .par_chunks_mut(RUN)
            .zip(bytes.par_chunks(RUN));
        runs.for_each(|(to, from)| to.copy_from_slice(from));
    }
}

impl<'a, T: Number> From<&'a [T]> for Array<'a> {
    fn from(items: &'a [T]) -> Self {
        // SAFETY: the slice is borrowed for as long, and work on host arrays ends within its call.
        unsafe { Self::of_items::<T>(Location::Host, items.as_ptr() as u64, items.len()) }
    }
}

impl<'a, T: Number> From<&'a Vec<T>> for Array<'a> {
    fn from(items: &'a Vec<T>) -> Self {
        items.as_slice().into()
    }
}

impl<'a, T: Number> From<&'a mut [T]> for ArrayMut<'a> {
    fn from(items: &'a mut [T]) -> Self {
        // SAFETY: the slice is borrowed for as long, and work on host arrays ends within its call.
        unsafe { Self::of_items::<T>(Location::Host, items.as_mut_ptr() as u64, items.len()) }
    }
}

impl<'a, T: Number> From<&'a mut Vec<T>> for ArrayMut<'a> {
    fn from(items: &'a mut Vec<T>) -> Self {
        items.as_mut_slice().into()
    }
}
