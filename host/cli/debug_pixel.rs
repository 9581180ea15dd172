//! `gridray render --debug-pixel`.

use std::sync::Arc;

use super::{Failure, console};
use crate::accel::BuildOptions;
use crate::batch::{Job, JobError, shown, while_opening};
use crate::device::{Device, cpu};
use crate::engine::{DeviceScene, Frame, describe_pixel};

pub fn parse(text: &str) -> Result<[u32; 2], String> {
    let pixel = text
        .split_once(',')
        .and_then(|(x, y)| Some([x.trim().parse().ok()?, y.trim().parse().ok()?]));
    pixel.ok_or_else(|| "expected X,Y, counted from 0,0 at the top left".to_owned())
}

/// Prints all that one pixel's samples do, on the first GPU if there is one. If the job is checked, the
/// CPU must give the same text.
pub fn run(
    job: &Job,
    open: impl FnOnce() -> Result<Vec<Arc<dyn Device>>, JobError> + Send,
    pixel: [u32; 2],
) -> Result<(), Failure> {
    let (scene, devices) = while_opening(open, || job.read_scene())?;
    console::warn_of_each(&scene.source().warnings);
    let frame = Frame::new(&scene, &job.read_overrides()?)
        .map_err(|error| Failure::Job(format!("{}: {error}", shown(&job.scene))))?;
    let ([x, y], [width, height], check) = (pixel, frame.settings.size, job.check);
    if x >= width || y >= height {
        return Err(Failure::Usage(format!(
            "--debug-pixel {x},{y} is outside the picture, whose last pixel is {},{}",
            width - 1,
            height - 1
        )));
    }
    let describe = |device: &Arc<dyn Device>, prints: bool| {
        let options = BuildOptions {
            sorts_references: true,
            expected_rays: frame.settings.expected_rays(),
            ..BuildOptions::default()
        };
        let (mut scene, mut kept) = (DeviceScene::new(device, options), String::new());
        describe_pixel(&mut scene, &frame, pixel, &mut |lines| {
            if check {
                kept += lines;
            }
            if prints {
                console::say(lines.trim_end())
            } else {
                Ok(())
            }
        })?;
        Ok::<_, Failure>(kept)
    };
    // A check must not compare the CPU with itself.
    let gpu = devices.iter().find(|device| device.is_gpu());
    let ours = describe(gpu.unwrap_or(&devices[0]), true)?;
    if check {
        let theirs = describe(&cpu::open(), false)?;
        let mut lines = (1..).zip(ours.lines().zip(theirs.lines()));
        // Each text ends in the pixel's value, so neither is a mere beginning of the other.
        if let Some((number, (_, line))) = lines.find(|(_, (ours, theirs))| ours != theirs) {
            return Err(Failure::Job(format!(
                "check failed: line {number} on the CPU reference is: {}",
                line.trim()
            )));
        }
        console::note("check: the CPU reference gives the same text");
    }
    Ok(())
}
