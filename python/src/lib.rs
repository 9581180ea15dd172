//! `gridray._native`, which passes Python's calls on to the library.
//!
//! The package's Python code finds out where each array lies, allocates the results, and keeps both alive.
//! This module trusts what it says, and so is no public interface.

mod arrays;
mod dataset;
mod device;
mod dlpack;
mod keys;
mod query;
mod tracer;
mod work;

use pyo3::pymodule;

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::dataset::dataset;
    #[pymodule_export]
    use crate::device::{Buffer, Device, Event};
    #[pymodule_export]
    use crate::dlpack::{Borrowed, lend};
    #[pymodule_export]
    use crate::query::{Query, Sensor, field_layout};
    #[pymodule_export]
    use crate::tracer::{Image, Mesh, Tracer};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `gridray` command, which `program` starts again.
    #[pyfunction]
    fn main(py: Python, arguments: Vec<OsString>, program: PathBuf) -> u8 {
        py.detach(|| gridray::cli::main_with(arguments, Some(program)))
    }
}
