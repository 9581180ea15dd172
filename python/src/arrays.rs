//! Arrays as the Python code describes them.

use gridray::{Array, ArrayMut, ElementType, Location, Values};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

/// The types by the numbers that the Python code gives them.
pub const ELEMENTS: [ElementType; 6] = [
    ElementType::Bool,
    ElementType::I32,
    ElementType::U32,
    ElementType::I64,
    ElementType::F32,
    ElementType::F64,
];

/// A GPU's number, or −1 for the host.
pub fn location(number: i32) -> Location {
    u32::try_from(number).map_or(Location::Host, Location::Gpu)
}

/// Its location, address, type, shape, and strides in bytes unless it is contiguous.
#[derive(FromPyObject)]
pub struct Raw(i32, u64, usize, Vec<usize>, Option<Vec<i64>>);

impl Raw {
    pub fn array(&self) -> Array<'static> {
        // SAFETY: the Python code took these from a live array, and keeps that until the work has ended.
        unsafe {
            Array::from_raw(
                location(self.0),
                self.1,
                ELEMENTS[self.2],
                &self.3,
                self.4.as_deref(),
            )
        }
    }

    pub fn array_mut(&self) -> ArrayMut<'static> {
        // SAFETY: as above, and it has checked that the array is contiguous and writable.
        unsafe {
            ArrayMut::from_raw(
                location(self.0),
                self.1,
                ELEMENTS[self.2],
                self.3.iter().product(),
            )
        }
    }
}

/// A number or an array.
pub struct RawValues(pub Values<'static>);

impl FromPyObject<'_, '_> for RawValues {
    type Error = PyErr;

    fn extract(object: pyo3::Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(Self(
            match object.is_instance_of::<pyo3::types::PyTuple>() {
                true => Values::Each(object.extract::<Raw>()?.array()),
                false => Values::All(object.extract()?),
            },
        ))
    }
}

/// Bytes that NumPy can view.
pub fn bytes<'py>(py: Python<'py>, items: &[impl bytemuck::Pod]) -> Bound<'py, PyByteArray> {
    PyByteArray::new(py, bytemuck::cast_slice(items))
}
