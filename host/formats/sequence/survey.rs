//! Measuring something over a whole trajectory, at a bounded cost.

use rayon::prelude::*;

/// The shapes that a survey reads in all, unless that leaves it too few frames.
const MOST_SHAPES: usize = 1 << 23;
const FEWEST_FRAMES: usize = 9;
const MOST_FRAMES: usize = 2048;
/// Frames are read in parallel while they have this many shapes together.
const MOST_SHAPES_AT_ONCE: usize = 1 << 21;

/// Joins the measures of all `frames`, or of evenly spaced ones if the trajectory is large. The
/// first and the last always count, and their sizes alone decide which others do.
///
/// `measure` gives a frame's number of shapes and its measure, or `None` for a frame to leave out.
pub fn survey<T: Send>(
    frames: usize,
    measure: impl Fn(usize) -> Option<(usize, T)> + Sync,
    join: impl Fn(T, T) -> T + Sync,
) -> Option<T> {
    let last = frames - 1;
    let ends = (0..frames).step_by(last.max(1)).filter_map(&measure);
    let (sizes, mut measures): (Vec<_>, Vec<_>) = ends.unzip();
    let size = sizes.into_iter().fold(1, usize::max);
    let count = frames.min((MOST_SHAPES / size).clamp(FEWEST_FRAMES, MOST_FRAMES));
    let between: Vec<_> = (1..count - 1).map(|k| k * last / (count - 1)).collect();
    for group in between.chunks(MOST_SHAPES_AT_ONCE.div_ceil(size)) {
        let group = group.par_iter().filter_map(|&frame| measure(frame));
        measures.extend(group.map(|(_, measure)| measure).reduce_with(&join));
    }
    measures.into_iter().reduce(join)
}
