//! Reading a caller's arrays where they lie, with any strides.

use core::marker::PhantomData;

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
}

/// One number or vector for each item of a batch. A stride of zero broadcasts along that axis.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct StridedArray<'a> {
    address: u64,
    /// Bytes along each axis of the [`BatchShape`].
    strides: [i64; BatchShape::MAX_AXES],
    /// Bytes from one component of a vector to the next.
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
        component_stride: i64,
    ) -> Self {
        Self {
            address,
            strides,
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
    pub fn number(&self, position: &Position) -> f64 {
        match self.element {
            Element::Constant => self.constant,
            Element::F32 => self.load::<f32>(self.item(position), 0).into(),
            Element::F64 => self.load(self.item(position), 0),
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
