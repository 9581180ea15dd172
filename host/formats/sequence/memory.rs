//! What the first frame of a model settles for the later ones, so that nothing flickers.

use std::sync::{Mutex, OnceLock, PoisonError};

use crate::particles::Moving;

/// A new one changes nothing: each question gets the answer that the frame itself gives.
#[derive(Default)]
pub struct Memory {
    /// A simulation may start with no particles, or lose them all.
    pub allows_empty: bool,
    /// The size of particles that have none of their own.
    radius: OnceLock<f64>,
    /// The types of particle, in the order that they take their colours.
    pub kinds: OnceLock<Vec<String>>,
    /// A structure and the trajectory that moves it.
    pub moving: OnceLock<Moving>,
    color_range: Mutex<Option<[f64; 2]>>,
    is_sealed: bool,
}

impl Memory {
    pub fn for_frames() -> Self {
        Self {
            allows_empty: true,
            ..Self::default()
        }
    }

    /// The ends of the colour scale, given the least and greatest value of this frame.
    pub fn color_range(&self, seen: [f64; 2]) -> [f64; 2] {
        let mut range = (self.color_range.lock()).unwrap_or_else(PoisonError::into_inner);
        match *range {
            Some([low, high]) if low != high || self.is_sealed => [low, high],
            _ => *range.insert(seen),
        }
    }

    /// Whether all values so far were the same, as are the speeds in a run that starts at rest.
    pub(super) fn has_flat_range(&mut self) -> bool {
        matches!(self.color_range.get_mut(), Ok(Some([low, high])) if low == high)
    }

    /// From now on no frame may change what another looks like.
    pub(super) fn seal(&mut self) {
        self.is_sealed = true;
        self.kinds.get_or_init(Vec::new);
    }

    /// The radius for a frame that by itself would have `own`.
    pub fn radius(&self, own: impl FnOnce() -> f64) -> f64 {
        match self.radius.get() {
            Some(&radius) => radius,
            None if self.is_sealed => own(),
            None => *self.radius.get_or_init(own),
        }
    }
}
