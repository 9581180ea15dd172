//! DLPack's capsules, for frameworks such as JAX that hand out their memory in no other way.

use std::ffi::{CStr, c_void};

use pyo3::exceptions::PyTypeError;
use pyo3::ffi;
use pyo3::prelude::*;

/// `DLManagedTensor`, with its `DLTensor` spelled out.
#[repr(C)]
struct Managed {
    data: *mut c_void,
    device: [i32; 2],
    axes: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    /// In elements, or null.
    strides: *const i64,
    byte_offset: u64,
    context: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut Managed)>,
}

const UNUSED: &CStr = c"dltensor";
const CPU: i32 = 1;
const CUDA: i32 = 2;
/// The type code and the bits of each of [`crate::arrays::ELEMENTS`].
const TYPES: [(u8, u8); 6] = [(6, 8), (0, 32), (1, 32), (0, 64), (2, 32), (2, 64)];

type Description = (i32, u64, usize, Vec<i64>, Option<Vec<i64>>);

/// Another framework's array. The capsule is left unused, so dropping it gives the array back.
#[pyclass(frozen)]
pub struct Borrowed {
    _capsule: Py<PyAny>,
    #[pyo3(get)]
    raw: Description,
}

#[pymethods]
impl Borrowed {
    #[new]
    fn new(capsule: Bound<PyAny>, name: &str) -> PyResult<Self> {
        // SAFETY: the call checks that this is a capsule of that name, which then holds a tensor.
        let tensor = unsafe {
            ffi::PyCapsule_GetPointer(capsule.as_ptr(), UNUSED.as_ptr())
                .cast::<Managed>()
                .as_ref()
        };
        let tensor = tensor.ok_or_else(|| PyErr::fetch(capsule.py()))?;
        let element = TYPES
            .iter()
            .position(|&own| own == (tensor.code, tensor.bits) && tensor.lanes == 1);
        let element = element.ok_or_else(|| {
            PyTypeError::new_err(format!(
                "{name} must be float32, float64, int32, uint32 or int64"
            ))
        })?;
        let location = match tensor.device {
            [CPU, _] => -1,
            [CUDA, number] => number,
            _ => {
                return Err(PyTypeError::new_err(format!(
                    "{name} is on a device that is neither the CPU nor a CUDA GPU"
                )));
            }
        };
        let read = |list: *const i64| {
            // SAFETY: each list has one number for each axis.
            (0..tensor.axes as usize).map(move |axis| unsafe { list.add(axis).read() })
        };
        let strides = (!tensor.strides.is_null()).then(|| {
            read(tensor.strides)
                .map(|stride| stride * i64::from(tensor.bits / 8))
                .collect()
        });
        let raw = (
            location,
            tensor.data as u64 + tensor.byte_offset,
            element,
            read(tensor.shape).collect(),
            strides,
        );
        Ok(Self {
            _capsule: capsule.unbind(),
            raw,
        })
    }
}

#[repr(C)]
struct Lent {
    managed: Managed,
    _shape: Vec<i64>,
    _owner: Py<crate::device::Buffer>,
}

/// A capsule for a contiguous array in a buffer, which lives until its consumer is done.
#[pyfunction]
pub fn lend(
    py: Python<'_>,
    owner: Py<crate::device::Buffer>,
    raw: Description,
) -> PyResult<Bound<'_, PyAny>> {
    unsafe extern "C" fn delete(managed: *mut Managed) {
        // SAFETY: it is the start of a box from below, and is deleted once.
        drop(unsafe { Box::from_raw(managed.cast::<Lent>()) });
    }
    unsafe extern "C" fn destroy(capsule: *mut ffi::PyObject) {
        // SAFETY: a consumer renames the capsule when it takes the tensor over.
        unsafe {
            if ffi::PyCapsule_IsValid(capsule, UNUSED.as_ptr()) != 0 {
                delete(ffi::PyCapsule_GetPointer(capsule, UNUSED.as_ptr()).cast());
            }
        }
    }
    let (location, address, element, shape, _) = raw;
    let managed = Managed {
        data: address as *mut c_void,
        device: if location < 0 {
            [CPU, 0]
        } else {
            [CUDA, location]
        },
        axes: shape.len() as i32,
        code: TYPES[element].0,
        bits: TYPES[element].1,
        lanes: 1,
        shape: shape.as_ptr(),
        strides: std::ptr::null(),
        byte_offset: 0,
        context: std::ptr::null_mut(),
        deleter: Some(delete),
    };
    let lent = Box::into_raw(Box::new(Lent {
        managed,
        _shape: shape,
        _owner: owner,
    }));
    // SAFETY: the name outlives the capsule, whose destructor or consumer frees the box.
    unsafe {
        Bound::from_owned_ptr_or_err(
            py,
            ffi::PyCapsule_New(lent.cast(), UNUSED.as_ptr(), Some(destroy)),
        )
    }
}
