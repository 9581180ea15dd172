//! Images and statistics, and writing them safely.

mod atomic;
mod compare;
mod image;
mod stats;

pub use atomic::{WriteError, check_writable, write_atomically};
pub use compare::{Difference, compare};
pub use image::{Image, ImageError, ImageFormat};
pub use stats::{GridReport, Stats, Times};
