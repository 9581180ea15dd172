//! Open Image Denoise's C interface, opened at run time so that the build does not need it.

use std::env::var_os;
use std::error::Error;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::ptr;

use libloading::Library;

use super::error::DenoiseError;
use crate::scene::{Image, printable};

const LIBRARY_NAME: &str = "libOpenImageDenoise.so.2";

// The values of its enums.
const DEVICE_TYPE_CPU: c_int = 1;
const FORMAT_FLOAT3: c_int = 3;
const ERROR_NONE: c_int = 0;
const ERROR_OUT_OF_MEMORY: c_int = 4;
const ERROR_CANCELLED: c_int = 6;

type Handle = *mut c_void;
type Name = *const c_char;
type ProgressMonitor = extern "C" fn(*const c_void, f64) -> bool;

/// Declares the library's functions that are used, and finds them.
macro_rules! functions {
    ($($field:ident = $symbol:literal ($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        struct Functions {
            $($field: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Functions {
            fn load(path: &Path) -> Result<Self, libloading::Error> {
                // SAFETY: the library's initialisers only set up its own state, and each type is
                // that in its header. It is never unloaded, since its threads outlive a device.
                unsafe {
                    let library = std::mem::ManuallyDrop::new(Library::new(path)?);
                    Ok(Self { $($field: *library.get($symbol)?,)* })
                }
            }
        }
    };
}

functions! {
    new_device = c"oidnNewDevice"(c_int) -> Handle;
    set_device_bool = c"oidnSetDeviceBool"(Handle, Name, bool);
    set_device_int = c"oidnSetDeviceInt"(Handle, Name, c_int);
    commit_device = c"oidnCommitDevice"(Handle);
    get_device_error = c"oidnGetDeviceError"(Handle, *mut *const c_char) -> c_int;
    release_device = c"oidnReleaseDevice"(Handle);
    new_filter = c"oidnNewFilter"(Handle, Name) -> Handle;
    set_filter_bool = c"oidnSetFilterBool"(Handle, Name, bool);
    set_image = c"oidnSetSharedFilterImage"(Handle, Name, *const c_void, c_int, usize, usize, usize, usize, usize);
    set_monitor = c"oidnSetFilterProgressMonitorFunction"(Handle, ProgressMonitor, *const c_void);
    commit_filter = c"oidnCommitFilter"(Handle);
    execute_filter = c"oidnExecuteFilter"(Handle);
    release_filter = c"oidnReleaseFilter"(Handle);
}

/// Activating a conda environment does not add its libraries to the loader's path.
fn library_path() -> PathBuf {
    let variable = |name| var_os(name).filter(|value| !value.is_empty());
    let in_conda = variable("CONDA_PREFIX")
        .map(|prefix| Path::new(&prefix).join("lib").join(LIBRARY_NAME))
        .filter(|path| path.exists());
    (variable("GRIDRAY_OIDN").map(PathBuf::from))
        .or(in_conda)
        .unwrap_or(LIBRARY_NAME.into())
}

/// The filter for ray-traced pictures. It runs on the CPU, so its result does not depend on the device
/// that traced them.
pub struct Filter {
    functions: Functions,
    device: Handle,
    filter: Handle,
}

// SAFETY: the library's objects may be used from any thread, and a shared `Filter` has no methods.
unsafe impl Send for Filter {}
// SAFETY: as above.
unsafe impl Sync for Filter {}

/// A noisy picture, and its guides for each pixel.
pub struct Inputs<'a> {
    pub color: &'a Image,
    pub albedo: &'a [[f32; 3]],
    pub normal: &'a [[f32; 3]],
}

impl Filter {
    pub fn new(threads: usize) -> Result<Self, DenoiseError> {
        let functions = Functions::load(&library_path()).map_err(|error| {
            let cause = error.source().unwrap_or(&error);
            DenoiseError::Missing(printable(&cause.to_string()))
        })?;
        let mut own = Self {
            // SAFETY: it takes only a number.
            device: unsafe { (functions.new_device)(DEVICE_TYPE_CPU) },
            filter: ptr::null_mut(),
            functions,
        };
        own.take_error()?;
        let (calls, device) = (&own.functions, own.device);
        // SAFETY: the device is valid, and the library refuses a null filter with an error.
        unsafe {
            (calls.set_device_int)(device, c"numThreads".as_ptr(), threads as c_int);
            // Pinned threads would crowd onto the same cores as those of other jobs on the node.
            (calls.set_device_bool)(device, c"setAffinity".as_ptr(), false);
            (calls.commit_device)(device);
            own.filter = (calls.new_filter)(device, c"RT".as_ptr());
            (calls.set_filter_bool)(own.filter, c"hdr".as_ptr(), true);
        }
        own.take_error().map(|()| own)
    }

    pub fn run(
        &mut self,
        inputs: Inputs,
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> Result<Vec<[f32; 3]>, DenoiseError> {
        extern "C" fn goes_on(is_cancelled: *const c_void, _done: f64) -> bool {
            // SAFETY: it is the pointer given below, which lives until the filter has run.
            !unsafe { (*is_cancelled.cast::<&(dyn Fn() -> bool + Sync)>())() }
        }

        let [width, height] = [inputs.color.width, inputs.color.height].map(|side| side as usize);
        let mut output: Vec<[f32; 3]> =
            bytemuck::try_zeroed_vec(width * height).map_err(|()| DenoiseError::OutOfMemory)?;
        let (calls, filter) = (&self.functions, self.filter);
        let share = |name: &CStr, pixels: *const [[f32; 3]]| {
            assert_eq!(pixels.len(), width * height);
            let (name, pixels) = (name.as_ptr(), pixels.cast());
            // SAFETY: the image has that size, and is next touched while the filter runs below.
            unsafe {
                (calls.set_image)(filter, name, pixels, FORMAT_FLOAT3, width, height, 0, 0, 0)
            }
        };
        share(c"color", &raw const inputs.color.pixels[..]);
        share(c"albedo", inputs.albedo);
        share(c"normal", inputs.normal);
        share(c"output", &raw mut output[..]);
        // SAFETY: all that the filter points to is set anew for each run, and outlives this one. It
        // writes only to the output, and has finished when the last call returns.
        unsafe {
            (calls.set_monitor)(filter, goes_on, (&raw const is_cancelled).cast());
            (calls.commit_filter)(filter);
            (calls.execute_filter)(filter);
        }
        self.take_error().map(|()| output)
    }

    /// The first error of this thread's calls since it last asked.
    fn take_error(&mut self) -> Result<(), DenoiseError> {
        let mut message = ptr::null();
        // SAFETY: a null device gives the error of making one.
        match unsafe { (self.functions.get_device_error)(self.device, &mut message) } {
            ERROR_NONE => Ok(()),
            ERROR_OUT_OF_MEMORY => Err(DenoiseError::OutOfMemory),
            ERROR_CANCELLED => Err(DenoiseError::Cancelled),
            code if message.is_null() => Err(DenoiseError::Failed(format!("error {code}"))),
            _ => {
                // SAFETY: the message stays until the next error.
                let message = unsafe { CStr::from_ptr(message) };
                Err(DenoiseError::Failed(message.to_string_lossy().into_owned()))
            }
        }
    }
}

impl Drop for Filter {
    fn drop(&mut self) {
        // SAFETY: each handle is ours, and the library ignores a null one.
        unsafe {
            (self.functions.release_filter)(self.filter);
            (self.functions.release_device)(self.device);
        }
    }
}
