//! Rendering the command's picture for the browser to save. Nothing is written on this machine.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::link::Link;
use super::painter::Painter;
use super::protocol::Reply;
use crate::batch::{Control, GUIDES, JobError, Monitor, Task, picture_of};
use crate::engine::Frame;
use crate::formats::image::ImageFormat;

const REPORT_INTERVAL: Duration = Duration::from_millis(200);

/// The contents of a file of this name.
pub fn render(
    painter: &mut Painter,
    frame: &Arc<Frame>,
    name: &Path,
    link: &Link,
    is_cancelled: &(dyn Fn() -> bool + Sync),
) -> Result<Vec<u8>, JobError> {
    let format = ImageFormat::from_path(name)?;
    let mut monitor = Reporter {
        link,
        is_cancelled,
        reported: Instant::now(),
    };
    let mut result = painter
        .scheduler
        .render(frame, Task::whole(frame), &mut monitor)?;
    if !result.is_finished {
        return Err(JobError::Interrupted("it was cancelled".into()));
    }
    if frame.settings.denoise {
        let guides = painter.scheduler.aovs(frame, &GUIDES, result.spp)?;
        result.image = painter
            .denoiser
            .denoise(&result.image, &guides, is_cancelled)?;
    }
    let overlay = painter.scheduler.channels(frame, &[], result.spp)?;
    let mut file = Vec::new();
    let encoded = picture_of(frame, &result, &overlay, None).encode(format, &mut file);
    encoded.map_err(|error| JobError::Io(error.to_string()))?;
    Ok(file)
}

struct Reporter<'a> {
    link: &'a Link,
    is_cancelled: &'a (dyn Fn() -> bool + Sync),
    reported: Instant,
}

impl Monitor for Reporter<'_> {
    fn control(&mut self, done: f64) -> Control {
        if self.reported.elapsed() >= REPORT_INTERVAL {
            self.reported = Instant::now();
            self.link.send(Reply::Saving { done });
        }
        match (self.is_cancelled)() {
            true => Control::Stop,
            false => Control::Continue,
        }
    }
}
