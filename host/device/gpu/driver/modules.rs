//! Loads PTX modules when a kernel of theirs is first wanted.

use super::error::{Code, GpuError, check};
use super::options::KernelOptions;
use super::session::{Session, State};
use cust::function::FunctionAttribute;
use cust::module::Module;
use cust::sys::{self, CUjit_option};
use std::borrow::Cow;
use std::collections::HashMap;
use std::ffi::{CStr, CString};
use std::ptr;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// What the driver made of a kernel.
#[derive(Clone, Debug, serde::Serialize)]
pub struct LoadedKernel {
    pub name: String,
    pub registers: u32,
    /// The stack frame and spills of one thread.
    pub local_bytes: u32,
    /// The time that its whole module took to compile, or to come from the driver's cache.
    pub module_seconds: f64,
}

/// A kernel that is ready to launch, for as long as its session lasts.
#[derive(Clone)]
pub(super) struct Kernel {
    pub(super) name: Arc<str>,
    pub(super) function: sys::CUfunction,
    /// The size of its first parameter.
    pub(super) params_size: usize,
}

// SAFETY: a function's handle belongs to a context, not to a thread.
unsafe impl Send for Kernel {}

struct Loaded {
    module: Module,
    text: Cow<'static, str>,
    time: Duration,
}

pub(super) struct Modules {
    options: KernelOptions,
    loaded: HashMap<String, Loaded>,
    kernels: HashMap<Arc<str>, Kernel>,
}

impl Modules {
    pub(super) fn new(options: KernelOptions) -> Self {
        Self {
            options,
            loaded: HashMap::new(),
            kernels: HashMap::new(),
        }
    }
}

impl Session {
    /// The kernels that have been wanted so far, in order of name.
    pub fn loaded_kernels(&self) -> Result<Vec<LoadedKernel>, GpuError> {
        let state = self.enter()?;
        let describe = |name: &str| {
            let loaded = &state.modules.loaded[module_of(name)];
            let function = loaded.module.get_function(name)?;
            let number = |attribute| function.get_attribute(attribute).map(i32::unsigned_abs);
            cust::error::CudaResult::Ok(LoadedKernel {
                name: name.to_owned(),
                registers: number(FunctionAttribute::NumRegisters)?,
                local_bytes: number(FunctionAttribute::LocalSizeBytes)?,
                module_seconds: loaded.time.as_secs_f64(),
            })
        };
        let mut names: Vec<_> = state.modules.kernels.keys().collect();
        names.sort();
        let all: Result<_, _> = names.into_iter().map(|name| describe(name)).collect();
        all.map_err(|error| Code::from(error).during("describe a kernel"))
    }
}

fn module_of(kernel: &str) -> &str {
    kernel.rsplit_once('_').unwrap_or_default().0
}

impl State {
    pub(super) fn kernel(&mut self, name: &str) -> Result<Kernel, GpuError> {
        if let Some(kernel) = self.modules.kernels.get(name) {
            return Ok(kernel.clone());
        }
        let bad = |cause| GpuError::BadKernel {
            kernel: name.to_owned(),
            cause,
        };
        let module_name = module_of(name);
        if !self.modules.loaded.contains_key(module_name) {
            let text = self.modules.options.text(module_name).map_err(bad)?;
            let code = CString::new(&*text).map_err(|error| bad(error.to_string()))?;
            let start = Instant::now();
            let module = self.compile(module_name, &code)?;
            let time = start.elapsed();
            self.connect_range_note(&module, &text)?;
            self.modules
                .loaded
                .insert(module_name.to_owned(), Loaded { module, text, time });
        }
        let Loaded { module, text, .. } = &self.modules.loaded[module_name];
        let params_size = params_size(text, name)
            .ok_or_else(|| bad(format!("module `{module_name}` lacks {name}(params, u32)")))?;
        let function = module.get_function(name).map(|function| function.to_raw());
        let function = self.outcome("load a kernel", function)?;
        let kernel = Kernel {
            name: name.into(),
            function,
            params_size,
        };
        self.modules
            .kernels
            .insert(kernel.name.clone(), kernel.clone());
        Ok(kernel)
    }

    fn compile(&mut self, name: &str, code: &CStr) -> Result<Module, GpuError> {
        let options = self.modules.options.jit_options();
        Module::from_ptx_cstr(code, options.as_slice()).or_else(|error| {
            // An earlier kernel's fault is no fault of this module.
            self.synchronize()?;
            let (cause, log) = diagnose(code).unwrap_or((error.into(), String::new()));
            if cause == Code::OUT_OF_MEMORY {
                let free = self.free_memory()?;
                return Err(GpuError::NoRoomForKernels { free });
            }
            Err(GpuError::Jit {
                module: name.to_owned(),
                cause: cause.name(),
                log,
            })
        })
    }
}

/// `cust` drops the compiler's log and some codes, so this repeats a failed load to get them.
fn diagnose(code: &CStr) -> Option<(Code, String)> {
    let mut log = vec![0_u8; 16 << 10];
    let mut keys = [
        CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
        CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
    ];
    let mut values = [
        log.as_mut_ptr().cast(),
        ptr::without_provenance_mut(log.len() - 1),
    ];
    let mut module = ptr::null_mut();
    // SAFETY: there is a value for each key, and the log has the size that is stated.
    let cause = unsafe {
        let (keys, values) = (keys.as_mut_ptr(), values.as_mut_ptr());
        let result = sys::cuModuleLoadDataEx(&mut module, code.as_ptr().cast(), 2, keys, values);
        if check(result).is_ok() {
            sys::cuModuleUnload(module);
        }
        check(result).err()?
    };
    let log = CStr::from_bytes_until_nul(&log).ok()?;
    Some((cause, log.to_string_lossy().into_owned()))
}

/// The size of a kernel's first parameter, if the only other has the size of a `u32`.
fn params_size(ptx: &str, kernel: &str) -> Option<usize> {
    let (_, rest) = ptx.split_once(&format!(".entry {kernel}("))?;
    let size = |parameter: &str| parameter.split(['[', ']']).nth(1)?.parse().ok();
    let sizes: Vec<_> = rest.split_once(')')?.0.split(',').map(size).collect();
    match sizes[..] {
        [first, Some(4)] => first,
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use gridray_kernels::entry::probe::Params;

    #[test]
    fn the_ptx_and_the_host_agree_on_a_parameters_size() {
        let ptx = KernelOptions::default().text("probe").unwrap();
        assert_eq!(params_size(&ptx, "probe_warp"), Some(size_of::<Params>()));
        assert_eq!(params_size(&ptx, "probe_war"), None);
    }
}
