//! Values that are worked out on first use.

use std::sync::OnceLock;

/// The value in `cell`, which `make` gives if there is none yet. Unlike `get_or_init`, no thread
/// ever waits here: `make` uses rayon, whose threads take up other tasks while they wait for it, and
/// one of those tasks could want the same cell.
pub fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = make();
        cell.get_or_init(|| value)
    })
}
