//! Reading a caller's arrays where they lie, with any strides.

use core::marker::PhantomData;

use crate::math::wide::{Affine, each};
use crate::slice::load_read_only;

/// The shape of a batch, such as `(poses, height, width)`, after neighbouring axes that every array
/// steps through evenly have been joined.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct BatchShape {
    /// The length of each axis, from the one that varies fastest. Unused axes have length 1.
    pub lengths: [u32; BatchShape::MAX_AXES],
}

/// An item's index along each axis of a batch.
#[derive(Clone, Copy)]
pub struct Position {
    indices: [u32; BatchShape::MAX_AXES],
    has_one_axis: bool,
}

impl Position {
    #[inline(always)]
    pub fn along_one_axis(index: u32) -> Self {
        Self {
            indices: [index, 0, 0, 0, 0],
            has_one_axis: true,
        }
    }
}

impl BatchShape {
    pub const MAX_AXES: usize = 5;

    #[inline(always)]
    pub fn position(&self, index: u32) -> Position {
        let [first, second, third, fourth, _] = self.lengths;
        let has_one_axis = second == 1;
        let mut indices = [index, 0, 0, 0, 0];
        if !has_one_axis {
            let mut rest = index;
            let mut take = |length: u32| {
                if rest < length {
                    return core::mem::take(&mut rest);
                }
                let along = rest % length.max(1);
                rest /= length.max(1);
                along
            };
            indices = [take(first), take(second), take(third), take(fourth), rest];
        }
        Position {
            indices,
            has_one_axis,
        }
    }
}

/// The type of an array's numbers.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, DeviceLayout)]
pub enum Element {
    /// There is no array, and every item is the same number.
    Constant,
    F32,
    F64,
    I32,
    U32,
    I64,
}

/// One number or vector for each item of a batch. A stride of zero broadcasts along that axis.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct StridedArray<'a> {
    address: u64,
    /// Bytes along each axis of the [`BatchShape`].
    strides: [i64; BatchShape::MAX_AXES],
    /// Bytes from one row of a matrix to the next, and from one number of a row or a vector to the next.
    row_stride: i64,
    component_stride: i64,
    constant: f64,
    element: Element,
    borrow: PhantomData<&'a [u8]>,
}

impl StridedArray<'_> {
    pub fn constant(constant: f64) -> Self {
        Self {
            address: 0,
            strides: [0; BatchShape::MAX_AXES],
            row_stride: 0,
            component_stride: 0,
            constant,
            element: Element::Constant,
            borrow: PhantomData,
        }
    }

    /// # Safety
    /// Each component of each item of the batch must be aligned, valid and unchanged on the device
    /// while a kernel reads it.
    pub unsafe fn new(
        address: u64,
        element: Element,
        strides: [i64; BatchShape::MAX_AXES],
        [row_stride, component_stride]: [i64; 2],
    ) -> Self {
        Self {
            address,
            strides,
            row_stride,
            component_stride,
            element,
            ..Self::constant(0.0)
        }
    }

    #[inline(always)]
    pub fn element(&self) -> Element {
        self.element
    }

    #[inline(always)]
    pub fn is_f32(&self) -> bool {
        self.element == Element::F32
    }

    /// Whether its numbers are f32, and those of a vector follow each other.
    pub(super) fn is_packed_f32(&self) -> bool {
        self.is_f32() && self.component_stride == size_of::<f32>() as i64
    }

    /// The same with a constant rounded down to f32, unless that changes how it compares with an f32.
    pub(super) fn as_f32_limit(self) -> Option<Self> {
        let nearest = self.constant as f32;
        let below = if f64::from(nearest) > self.constant {
            nearest.next_down()
        } else {
            nearest
        };
        match self.element {
            Element::Constant if nearest.abs() < f32::MAX || self.constant.is_infinite() => {
                Some(Self::constant(below.into()))
            }
            _ => self.is_f32().then_some(self),
        }
    }

    /// An item of a batch with one axis, if the array [`StridedArray::is_packed_f32`].
    #[inline(always)]
    pub(super) fn packed_vector(&self, index: u32) -> [f32; 3] {
        // SAFETY: as in `load`.
        unsafe { load_read_only(self.item(&Position::along_one_axis(index)) as *const [f32; 3]) }
    }

    /// The same for what [`StridedArray::as_f32_limit`] gives.
    #[inline(always)]
    pub(super) fn f32_limit(&self, index: u32) -> f32 {
        match self.element {
            Element::Constant => self.constant as f32,
            _ => self.load(self.item(&Position::along_one_axis(index)), 0),
        }
    }

    /// Its elements must be floats.
    #[inline(always)]
    pub fn number(&self, position: &Position) -> f64 {
        match self.element {
            Element::Constant => self.constant,
            Element::F32 => self.load::<f32>(self.item(position), 0).into(),
            _ => self.load(self.item(position), 0),
        }
    }

    /// Its elements must be integers.
    #[inline(always)]
    pub fn integer(&self, position: &Position) -> i64 {
        self.integer_at(position, 0)
    }

    #[inline(always)]
    pub fn integer_at(&self, position: &Position, component: i64) -> i64 {
        match self.element {
            Element::Constant => self.constant as i64,
            Element::I32 => self.load::<i32>(self.item(position), component).into(),
            Element::U32 => self.load::<u32>(self.item(position), component).into(),
            _ => self.load(self.item(position), component),
        }
    }

    /// One number of a matrix.
    #[inline(always)]
    pub fn entry(&self, position: &Position, row: i64, column: i64) -> f64 {
        let row = self
            .item(position)
            .wrapping_add_signed(row * self.row_stride);
        if self.is_f32() {
            self.load::<f32>(row, column).into()
        } else {
            self.load(row, column)
        }
    }

    /// The first three rows of a 4 × 4 matrix.
    #[inline(always)]
    pub fn affine(&self, position: &Position) -> Affine {
        if self.is_f32() {
            self.affine_as::<f32>(position)
        } else {
            self.affine_as::<f64>(position)
        }
    }

    #[inline(always)]
    fn affine_as<T: Copy + Into<f64>>(&self, position: &Position) -> Affine {
        let item = self.item(position);
        let entry = |row: usize, column: usize| {
            self.load::<T>(
                item.wrapping_add_signed(row as i64 * self.row_stride),
                column as i64,
            )
            .into()
        };
        Affine {
            linear: each(|row| each(|column| entry(row, column))),
            translation: each(|row| entry(row, 3)),
        }
    }

    #[inline(always)]
    pub fn vector(&self, position: &Position) -> [f64; 3] {
        if self.element == Element::F64 {
            return self.vector_as(position);
        }
        let [x, y, z] = self.vector_as::<f32>(position);
        [x.into(), y.into(), z.into()]
    }

    /// `T` must be the type of its elements.
    #[inline(always)]
    pub(super) fn vector_as<T: Copy>(&self, position: &Position) -> [T; 3] {
        let item = self.item(position);
        [self.load(item, 0), self.load(item, 1), self.load(item, 2)]
    }

    #[inline(always)]
    fn item(
        &self,
        Position {
            indices,
            has_one_axis,
        }: &Position,
    ) -> u64 {
        let along = |axis: usize| i64::from(indices[axis]) * self.strides[axis];
        let outer = if *has_one_axis {
            0
        } else {
            along(1) + along(2) + along(3) + along(4)
        };
        self.address.wrapping_add_signed(along(0) + outer)
    }

    #[inline(always)]
    fn load<T: Copy>(&self, item: u64, component: i64) -> T {
        let address = item.wrapping_add_signed(component * self.component_stride);
        // SAFETY: the constructor's caller vouches for each component of each item.
        unsafe { load_read_only(address as *const T) }
    }
}
