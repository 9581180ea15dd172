//! What a crew is given, what it gives back, and how its caller follows it.

use std::sync::Arc;

use crate::accel::GridPlan;
use crate::accel::PackedGeometry;
use crate::device::DeviceError;
use crate::render::{Film, Rendered, Shard};

/// The shapes of a frame. A device builds its grid again only when it is given another one.
pub struct Model {
    pub packed: Arc<PackedGeometry>,
    pub plan: GridPlan,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct CrewOptions {
    /// Whether rays, steps and tests are counted.
    pub counts: bool,
    /// Whether more grids will be built, so that the builder's buffers are worth their memory.
    pub keeps_build_memory: bool,
}

/// The part of a picture that is left to do.
pub struct Task {
    /// The samples so far. No tile may have more than the job asks for.
    pub film: Film,
    pub shard: Shard,
    /// Whether the finished film must hold all samples, which takes longer to copy than a picture.
    pub keeps_sums: bool,
}

pub struct Outcome {
    /// Its rays and counts are those of this run alone.
    pub rendered: Rendered,
    pub film: Film,
    pub is_finished: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wish {
    GoOn,
    /// Gather the sums for [`Watcher::save`], and go on.
    Save,
    Stop,
}

/// Follows and steers a render, on the caller's thread. The devices do not wait for it.
pub trait Watcher {
    /// `done` goes from 0 to 1.
    fn wish(&mut self, _done: f64) -> Wish {
        Wish::GoOn
    }

    /// Gets the film on request, and when the last device has failed.
    fn save(&mut self, _film: &Film) {}

    /// A device has failed, and the others go on.
    fn warn(&mut self, _device: &str, _error: &DeviceError) {}
}

impl Watcher for () {}
