//! Choosing how much to render at a time, from what the latest previews took.

use std::time::Duration;

use crate::engine::TILE_ROWS;

/// The time for a preview, and for any other step, since input waits for the step to end.
pub const STEP_TIME: Duration = Duration::from_millis(30);
/// A device that traces a whole preview within this time fills it with further samples.
const SAMPLING_TIME: Duration = Duration::from_millis(6);
/// A preview's sides are this many times shorter than the picture's. Few sizes keep it from shimmering.
const REDUCTIONS: [f64; 12] = [
    1.0, 1.25, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0, 12.0, 16.0,
];

/// What a preview took for each pixel.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    /// The seconds to trace one sample.
    pub tracing: f64,
    /// The seconds to copy and encode it.
    pub encoding: f64,
    pub bytes: f64,
}

pub struct Pace {
    recent: [Cost; 3],
}

impl Default for Pace {
    /// It starts with a slow CPU's costs.
    fn default() -> Self {
        let cost = Cost {
            tracing: 1e-6,
            encoding: 3e-8,
            bytes: 0.5,
        };
        Self { recent: [cost; 3] }
    }
}

impl Pace {
    pub fn record(&mut self, cost: Cost) {
        self.recent.rotate_left(1);
        self.recent[2] = cost;
    }

    /// The least, since a busy machine only ever adds time.
    fn usual(&self, part: fn(&Cost) -> f64) -> f64 {
        self.recent.iter().map(part).fold(f64::INFINITY, f64::min)
    }

    /// The size and the samples of the best preview that is made in time and fits in so many bytes.
    pub fn preview(&self, size: [u32; 2], most_bytes: f64) -> ([u32; 2], u32) {
        let tracing = self.usual(|cost| cost.tracing);
        let in_time = STEP_TIME.as_secs_f64() / (tracing + self.usual(|cost| cost.encoding));
        let most_pixels = in_time.min(most_bytes / self.usual(|cost| cost.bytes));
        let sizes =
            REDUCTIONS.map(|by| size.map(|side| (f64::from(side) / by).round().max(1.0) as u32));
        let fitting = sizes.into_iter().find(|&size| pixels(size) <= most_pixels);
        let size = fitting.unwrap_or(sizes[sizes.len() - 1]);
        let samples = SAMPLING_TIME.as_secs_f64() / (tracing * pixels(size));
        (size, (samples as u32).max(1))
    }

    /// The rows of a picture of this width that get one sample in a step.
    pub fn rows_per_step(&self, width: u32) -> u32 {
        let rows = STEP_TIME.as_secs_f64() / self.usual(|cost| cost.tracing) / f64::from(width);
        (rows as u32 / TILE_ROWS).max(1) * TILE_ROWS
    }
}

pub fn pixels([width, height]: [u32; 2]) -> f64 {
    f64::from(width) * f64::from(height)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pace(tracing: f64) -> Pace {
        let cost = Cost {
            tracing,
            encoding: 5e-9,
            bytes: 0.5,
        };
        Pace { recent: [cost; 3] }
    }

    #[test]
    fn a_preview_suits_the_slower_of_the_device_and_the_link() {
        let (fast, slow, size) = (pace(5e-10), pace(5e-7), [1920, 1080]);
        assert_eq!(fast.preview(size, 1e7), (size, 5));
        assert_eq!(slow.preview(size, 1e7), ([320, 180], 1));
        assert_eq!(fast.preview(size, 7e4).0, [480, 270]);
        assert_eq!(slow.preview([5, 5], 0.0).0, [1, 1]);
        assert!(fast.rows_per_step(1920) >= 1080);
        assert_eq!(slow.rows_per_step(1920), 24);
    }

    #[test]
    fn one_slow_preview_changes_nothing() {
        let mut fast = pace(5e-10);
        fast.record(pace(1e-3).recent[0]);
        assert_eq!(fast.preview([1920, 1080], 1e7), ([1920, 1080], 5));
    }
}
