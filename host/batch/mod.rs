//! Whole jobs, from files to files: several devices, checkpoints, shards, movies, datasets and ray files.

pub mod checkpoint;
pub mod dataset;
mod error;
mod job;
mod job_files;
mod merge;
mod movie;
mod picture;
mod progress;
mod range;
mod ray_file;
mod report;
mod scheduler;
mod shard;
mod still;
mod warnings;

pub use error::{JobError, counted, shown};
pub use job::{Job, while_opening};
pub use merge::{Merged, frame_format, merge};
pub use movie::GeometrySequence;
pub use picture::{GUIDES, picture_of};
pub use progress::Progress;
pub use range::FrameRange;
pub use ray_file::{Query, TraceJob};
pub use report::{GridReport, Report, Times};
pub use scheduler::{Control, Monitor, RenderResult, Scheduler, Task, Worker};
pub use shard::Shard;

use std::sync::Arc;

use crate::device::Device;

/// Renders a job's picture or movie, and saves it. `open` gives the devices; it runs while the scene
/// is read, since a GPU takes a while to start.
pub fn render(
    job: &Job,
    open: impl FnOnce() -> Result<Vec<Arc<dyn Device>>, JobError> + Send,
    progress: &dyn Progress,
) -> Result<Report, JobError> {
    job.check_options()?;
    match job.is_movie() {
        true => movie::render(job, open, progress),
        false => still::render(job, open, progress),
    }
}
