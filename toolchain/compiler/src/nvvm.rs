//! libNVVM, opened at run time so that building this crate needs no CUDA toolkit.

use crate::error::{Context, Result, bail};
use crate::files;
use crate::tools::Tools;
use libloading::{Library, Symbol};
use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr;

type Handle = *mut c_void;
type Lifecycle = unsafe extern "C" fn(*mut Handle) -> c_int;
type AddModule = unsafe extern "C" fn(Handle, *const u8, usize, *const c_char) -> c_int;
type Compile = unsafe extern "C" fn(Handle, c_int, *const *const c_char) -> c_int;
type TextSize = unsafe extern "C" fn(Handle, *mut usize) -> c_int;
type Text = unsafe extern "C" fn(Handle, *mut u8) -> c_int;

pub(crate) struct Nvvm {
    library: Library,
    libdevice: Vec<u8>,
}

impl Nvvm {
    pub(crate) fn open(tools: &Tools) -> Result<Self> {
        let path = tools.libnvvm();
        // SAFETY: this is NVIDIA's library, whose checksum `toolchain/setup` checked.
        let library = unsafe { Library::new(&path) }.context(path.display())?;
        let libdevice = files::read(&tools.libdevice())?;
        Ok(Self { library, libdevice })
    }

    /// Links NVVM IR with libdevice and compiles it to PTX. An error holds the log.
    pub(crate) fn compile(&self, ir: &str, flags: &[String]) -> Result<String> {
        let flags: std::result::Result<Vec<_>, _> =
            flags.iter().map(|flag| CString::new(&**flag)).collect();
        let flags = flags.context("a flag for libNVVM")?;
        let flags: Vec<_> = flags.iter().map(|flag| flag.as_ptr()).collect();
        // SAFETY: the types are those of nvvm.h, and every buffer outlives the program.
        unsafe {
            let add = self.function::<AddModule>("nvvmAddModuleToProgram")?;
            let add_lazily = self.function::<AddModule>("nvvmLazyAddModuleToProgram")?;
            let compile = self.function::<Compile>("nvvmCompileProgram")?;
            let destroy = self.function::<Lifecycle>("nvvmDestroyProgram")?;
            let mut program = ptr::null_mut();
            if self.function::<Lifecycle>("nvvmCreateProgram")?(&mut program) != 0 {
                bail!("libNVVM could not start");
            }
            let (device, device_size) = (self.libdevice.as_ptr(), self.libdevice.len());
            let compiled = add(program, ir.as_ptr(), ir.len(), c"kernels".as_ptr()) == 0
                && add_lazily(program, device, device_size, c"libdevice".as_ptr()) == 0
                && compile(program, flags.len() as c_int, flags.as_ptr()) == 0;
            let log = self.text(program, "nvvmGetProgramLog");
            let ptx = compiled.then(|| self.text(program, "nvvmGetCompiledResult"));
            destroy(&mut program);
            ptx.context(log?)?
        }
    }

    /// # Safety
    /// `program` is live, and `getter` names one of libNVVM's two getters of text.
    unsafe fn text(&self, program: Handle, getter: &str) -> Result<String> {
        let mut size = 0;
        // SAFETY: the buffer has the size that libNVVM asks for.
        let bytes = unsafe {
            let sized = self.function::<TextSize>(&format!("{getter}Size"))?(program, &mut size);
            let mut bytes = vec![0; size.max(1)];
            if sized != 0 || self.function::<Text>(getter)?(program, bytes.as_mut_ptr()) != 0 {
                bail!("{getter} failed");
            }
            bytes
        };
        let text = String::from_utf8_lossy(&bytes);
        Ok(text.trim_end_matches('\0').to_owned())
    }

    /// # Safety
    /// `T` is the type of the function `name`.
    unsafe fn function<T>(&self, name: &str) -> Result<Symbol<'_, T>> {
        // SAFETY: the caller vouches for the type.
        unsafe { self.library.get(name) }.context(name)
    }
}
