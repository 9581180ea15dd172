//! The published `cust_raw` links `libcuda.so.1`, so a program could not start without a driver.
pub use cudarc::driver::sys::*;
