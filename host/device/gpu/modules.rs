//! Loads modules when a kernel of theirs is first wanted.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ffi::{CStr, CString};
use std::ptr;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use cust::function::FunctionAttribute;
use cust::module::Module;
use cust::sys::{self, CUjit_option};

use super::error::{Code, check};
use super::options::KernelOptions;
use super::range_note::{self, RangeNote};

/// What the driver made of a kernel.
#[derive(Clone, Debug, serde::Serialize)]
pub struct LoadedKernel {
    pub name: String,
    pub registers: u32,
    /// The stack frame and spills of one thread.
    pub local_bytes: u32,
    /// The time that its whole module took to load, which may mean to compile.
    pub module_seconds: f64,
}

/// A kernel that is ready to launch, for as long as its context lasts.
#[derive(Clone, Copy)]
pub struct Function {
    handle: usize,
    /// The size of its first parameter.
    pub params_size: usize,
}

impl Function {
    pub fn handle(self) -> sys::CUfunction {
        self.handle as sys::CUfunction
    }
}

pub enum LoadError {
    /// The PTX is missing, or lacks the kernel.
    Unusable(String),
    Driver {
        code: Code,
        module: &'static str,
        /// What the driver's compiler printed.
        log: String,
    },
}

struct Loaded {
    module: Module,
    text: Cow<'static, str>,
    time: Duration,
}

/// The modules of one context, which must be current when any is loaded, described or dropped.
pub struct Modules {
    options: KernelOptions,
    capability: (u32, u32),
    loaded: BTreeMap<&'static str, Loaded>,
    functions: BTreeMap<&'static str, Function>,
}

impl Modules {
    pub fn new(options: KernelOptions, capability: (u32, u32)) -> Self {
        Self {
            options,
            capability,
            loaded: BTreeMap::new(),
            functions: BTreeMap::new(),
        }
    }

    /// The kernel, if it has been loaded.
    pub fn function(&self, name: &str) -> Option<Function> {
        self.functions.get(name).copied()
    }

    pub fn load(
        &mut self,
        name: &'static str,
        note: &OnceLock<RangeNote>,
    ) -> Result<Function, LoadError> {
        let module = module_of(name);
        let failed = |code, log| LoadError::Driver { code, module, log };
        let loaded = match self.loaded.entry(module) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let text = self.options.text(module).map_err(LoadError::Unusable)?;
                let code =
                    CString::new(&*text).map_err(|error| LoadError::Unusable(error.to_string()))?;
                let start = Instant::now();
                // The driver refuses machine code under `CUDA_FORCE_PTX_JIT`. The copy aligns it.
                let cubin = self
                    .options
                    .cubin(module, self.capability)
                    .map(<[u8]>::to_vec);
                let module = match cubin.map(|cubin| Module::from_cubin(cubin, &[])) {
                    Some(Ok(module)) => module,
                    _ => Module::from_ptx_cstr(&code, self.options.jit_options().as_slice())
                        .map_err(|error| failed(error.into(), compiler_log(&code)))?,
                };
                let time = start.elapsed();
                if range_note::is_used_by(&text) {
                    RangeNote::connect(note, &module)
                        .map_err(|code| failed(code, String::new()))?;
                }
                entry.insert(Loaded { module, text, time })
            }
        };
        let lacking =
            || LoadError::Unusable(format!("module `{module}` lacks {name}(params, u32)"));
        let params_size = params_size(&loaded.text, name).ok_or_else(lacking)?;
        let found = loaded.module.get_function(name);
        let handle = found
            .map_err(|error| failed(error.into(), String::new()))?
            .to_raw() as usize;
        Ok(*self.functions.entry(name).or_insert(Function {
            handle,
            params_size,
        }))
    }

    pub fn describe(&self) -> Result<Vec<LoadedKernel>, Code> {
        let describe = |&name: &&str| {
            let loaded = &self.loaded[module_of(name)];
            let function = loaded.module.get_function(name)?;
            let number = |attribute| function.get_attribute(attribute).map(i32::unsigned_abs);
            Ok(LoadedKernel {
                name: name.to_owned(),
                registers: number(FunctionAttribute::NumRegisters)?,
                local_bytes: number(FunctionAttribute::LocalSizeBytes)?,
                module_seconds: loaded.time.as_secs_f64(),
            })
        };
        self.functions.keys().map(describe).collect()
    }
}

fn module_of(kernel: &str) -> &str {
    kernel.rsplit_once('_').unwrap_or_default().0
}

/// `cust` drops the compiler's log, so this repeats a failed load to get it.
fn compiler_log(code: &CStr) -> String {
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
    unsafe {
        let (keys, values) = (keys.as_mut_ptr(), values.as_mut_ptr());
        let result = sys::cuModuleLoadDataEx(&mut module, code.as_ptr().cast(), 2, keys, values);
        if check(result).is_ok() {
            sys::cuModuleUnload(module);
        }
    }
    let log = CStr::from_bytes_until_nul(&log).unwrap_or_default();
    log.to_string_lossy().into_owned()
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
