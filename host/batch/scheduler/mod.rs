//! Rendering frames on any number of devices, which pull tiles from one queue.

mod passes;
mod queue;
#[cfg(test)]
mod tests;
mod worker;

pub use self::worker::Worker;

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use gridray_kernels::observer::Counters;

pub(super) use self::worker::lock;

use self::queue::Queue;
use self::worker::Shared;
use super::shard::Shard;
use crate::accel::{BuildOptions, GridSummary};
use crate::device::{Device, DeviceError};
use crate::engine::{Aov, Film, Frame, Framebuffer};
use crate::scene::{Channel, Image};

/// How long a device has to hand in its sums. Slurm kills a job 30 s after it has warned it.
const HAND_IN_TIME: Duration = Duration::from_secs(5);

/// The part of a picture that is left to do.
pub struct Task {
    /// The samples so far. No tile may have more than the frame asks for.
    pub film: Film,
    pub shard: Shard,
    /// Whether the finished film must hold all samples, which takes longer to copy than a picture.
    pub keeps_sums: bool,
    /// Whether rays, steps and tests are counted.
    pub counts: bool,
}

impl Task {
    pub fn whole(frame: &Frame) -> Self {
        Self {
            film: Film::new(frame.settings.size),
            shard: Shard::WHOLE,
            keeps_sums: false,
            counts: false,
        }
    }
}

/// A picture, or after a stop the picture so far. Its counts and times are those of this run alone.
pub struct RenderResult {
    /// With an alpha channel, its colours are already multiplied by it.
    pub image: Image,
    /// The share of each pixel that shapes cover, if the background is transparent or a figure's own.
    pub alpha: Option<Vec<f32>>,
    /// All samples if the task keeps its sums, and else those that were worth copying.
    pub film: Film,
    pub is_finished: bool,
    pub is_resumed: bool,
    /// Whether no primary ray hit anything.
    pub is_empty: bool,
    /// The samples that each pixel got.
    pub spp: u32,
    pub rays: u64,
    pub counters: Option<Counters>,
    /// The names of the devices that traced some of it.
    pub devices: String,
    /// The first device's grid, and the time that it took if it was built for this frame.
    pub grid: Option<(GridSummary, Option<Duration>)>,
    /// The time that the busiest device spent tracing.
    pub trace_time: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    Continue,
    /// Gather the sums for [`Monitor::save`], and go on.
    Save,
    Stop,
}

/// Follows and steers a render, on the caller's thread, between the first device's launches.
pub trait Monitor {
    /// `done` goes from 0 to 1.
    fn control(&mut self, _done: f64) -> Control {
        Control::Continue
    }

    /// Gets the film on request, and when the last device has failed.
    fn save(&mut self, _film: &Film) {}

    /// A device has failed, and the others go on.
    fn warn(&mut self, _device: &str, _error: &DeviceError) {}
}

impl Monitor for () {}

/// A flag stops the render when it is set.
impl Monitor for &AtomicBool {
    fn control(&mut self, _done: f64) -> Control {
        if self.load(Relaxed) {
            Control::Stop
        } else {
            Control::Continue
        }
    }
}

/// A worker for each device, which keeps its scene and scratch memory from frame to frame.
///
/// The first works on the caller's thread. Each of the others works on a thread of its own, which
/// nothing waits for, so one that is slow to start or stalls never holds up a frame.
pub struct Scheduler {
    /// What its workers build their grids with.
    pub options: BuildOptions,
    first: Option<Worker>,
    helpers: Vec<Helper>,
    names: Vec<String>,
    /// The devices that have not been found to have failed.
    working: usize,
    /// The workers that have failed since that was last looked at, and why.
    failures: Arc<Mutex<Vec<(usize, DeviceError)>>>,
}

struct Helper {
    is_gpu: bool,
    /// It ends with the worker, unless its device has failed.
    thread: JoinHandle<Option<Worker>>,
}

impl Helper {
    fn join(self) -> Option<Worker> {
        self.thread
            .join()
            .unwrap_or_else(|panic| resume_unwind(panic))
    }
}

impl Scheduler {
    /// A device that is listed twice gets two workers.
    pub fn new(mut devices: Vec<Arc<dyn Device>>, options: BuildOptions) -> Self {
        devices.sort_by_key(|device| !device.is_gpu());
        let mut workers = (0..)
            .zip(&devices)
            .map(|(number, device)| Worker::new(number, device, options));
        let first = Some(workers.next().expect("a scheduler needs a device"));
        let helper = |worker: Worker| Helper {
            is_gpu: worker.scene.device().is_gpu(),
            thread: thread::spawn(|| Some(worker)),
        };

        Self {
            options,
            first,
            helpers: workers.map(helper).collect(),
            names: devices
                .iter()
                .map(|device| device.name().to_owned())
                .collect(),
            working: devices.len(),
            failures: Arc::default(),
        }
    }

    /// The first worker whose device has not failed. A scheduler's last device is never given up.
    pub fn first(&mut self) -> &mut Worker {
        while self.first.is_none() {
            self.first = self.helpers.remove(0).join();
        }
        self.first.as_mut().expect("it was just found")
    }

    /// Renders a whole picture, unwatched.
    pub fn render_whole(&mut self, frame: &Arc<Frame>) -> Result<RenderResult, DeviceError> {
        self.render(frame, Task::whole(frame), &mut ())
    }

    /// Renders until the task is done or the monitor stops it.
    ///
    /// # Errors
    /// Every device has failed; this is the last one's error. Only a scheduler of one device may be
    /// used again.
    pub fn render(
        &mut self,
        frame: &Arc<Frame>,
        task: Task,
        monitor: &mut dyn Monitor,
    ) -> Result<RenderResult, DeviceError> {
        let (settings, builds_before) = (&frame.settings, self.first().scene.builds);
        let (earlier_rays, is_resumed, counts) =
            (task.film.rays(), task.film.most_samples() > 0, task.counts);
        let queue = Queue::new(settings, task, [self.names.len(), self.working]);
        let shared = Arc::new(Shared::new(
            frame,
            queue,
            Framebuffer::new(settings.size, settings.needs_coverage())?,
        ));
        self.start_helpers(&shared);

        let outcome = self.work(&shared, monitor);
        let mut queue = shared.end();
        outcome.inspect_err(|_| monitor.save(&queue.film))?;
        let mut framebuffer = shared.take_framebuffer();
        let tally = framebuffer
            .resolve(&queue.film, |tile| !queue.tiles[tile].is_resolved)
            .and(queue.tally);
        let (image, alpha) = framebuffer.finish(settings.spd);
        let has_traced = |&worker: &usize| queue.workers[worker].has_handed_in;
        let mut tracers: Vec<_> = (0..self.names.len()).filter(has_traced).collect();
        tracers.extend(
            self.first
                .as_ref()
                .map(|first| first.number)
                .filter(|_| tracers.is_empty()),
        );
        let grid = self.first.as_ref().map(|first| {
            let (count, time) = first.scene.builds;
            (
                first.scene.grid_summary(),
                (count > builds_before.0).then(|| time - builds_before.1),
            )
        });
        Ok(RenderResult {
            image,
            alpha,
            is_finished: queue.is_finished(),
            film: queue.film.clone(),
            is_resumed,
            is_empty: !tally.is_covered,
            spp: queue.passes.goal,
            rays: tally.rays.saturating_sub(earlier_rays),
            counters: counts.then(|| std::mem::take(&mut queue.counters)),
            devices: Vec::from_iter(tracers.iter().map(|&worker| self.names[worker].as_str()))
                .join(", "),
            grid,
            trace_time: queue
                .workers
                .iter()
                .map(|worker| worker.busy)
                .max()
                .unwrap_or_default(),
        })
    }

    /// The channels of the `wanted` AOVs, for a picture of `spp` samples.
    pub fn aovs(
        &mut self,
        frame: &Frame,
        wanted: &[Aov],
        spp: u32,
    ) -> Result<Vec<Channel>, DeviceError> {
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        let Worker {
            scene, renderer, ..
        } = self.first();
        scene.set_frame(frame)?;
        Ok(renderer
            .aovs(scene, frame, spp)?
            .channels(wanted, &frame.scene))
    }

    /// The same, and after them those of the figure's overlay, if there is one.
    pub fn channels(
        &mut self,
        frame: &Frame,
        wanted: &[Aov],
        spp: u32,
    ) -> Result<Vec<Channel>, DeviceError> {
        let mut channels = self.aovs(frame, wanted, spp)?;
        channels.extend(self.first().scene.draw_overlay(frame)?);
        Ok(channels)
    }

    fn start_helpers(&mut self, shared: &Arc<Shared>) {
        let start = |helper: Helper| {
            // Weak, so that a slow device's backlog keeps no old frames in memory.
            let (shared, failures, is_gpu) = (
                Arc::downgrade(shared),
                Arc::clone(&self.failures),
                helper.is_gpu,
            );
            let thread = thread::spawn(move || {
                let mut worker = helper.join()?;
                let Some(Err(error)) = shared
                    .upgrade()
                    .map(|shared| worker.work(&shared, &mut || {}))
                else {
                    return Some(worker);
                };
                lock(&failures).push((worker.number, error));
                None
            });
            Helper { is_gpu, thread }
        };
        self.helpers = std::mem::take(&mut self.helpers)
            .into_iter()
            .map(start)
            .collect();
    }

    /// Does the first worker's share, and waits for the frame to end.
    fn work(&mut self, shared: &Shared, monitor: &mut dyn Monitor) -> Result<(), DeviceError> {
        let mut first = self.first.take().expect("`render` has found one");
        let mut watch = Watch {
            shared,
            monitor,
            asked: None,
            is_stopped: false,
        };
        let outcome = first.work(shared, &mut || {
            // The first device still works, so no failure is the last.
            drop(self.note_failures(&mut watch));
            watch.poll();
        });
        match outcome {
            Err(error) if self.working > 1 => lock(&self.failures).push((first.number, error)),
            outcome => {
                self.first = Some(first);
                outcome?;
            }
        }
        loop {
            self.note_failures(&mut watch)?;
            if watch.is_over() {
                return Ok(());
            }
            watch.poll();
            drop(shared.wait(shared.queue()));
        }
    }

    /// Fails if the last device has.
    fn note_failures(&mut self, watch: &mut Watch) -> Result<(), DeviceError> {
        let failures = std::mem::take(&mut *lock(&self.failures));
        for (worker, error) in failures {
            self.working -= 1;
            if self.working == 0 {
                return Err(error);
            }
            watch.shared.queue().dismiss(worker);
            watch.monitor.warn(&self.names[worker], &error);
        }
        Ok(())
    }
}

impl Drop for Scheduler {
    /// Waits for the GPUs, whose driver must not be in use when the process ends. A CPU may still be
    /// building a grid that nobody needs, and ends by itself.
    fn drop(&mut self) {
        if !thread::panicking() {
            self.helpers
                .drain(..)
                .filter(|helper| helper.is_gpu)
                .for_each(|helper| drop(helper.join()));
        }
    }
}

/// Carries out a monitor's wishes.
struct Watch<'a> {
    shared: &'a Shared,
    monitor: &'a mut dyn Monitor,
    /// When the workers were asked for their sums, until those are in.
    asked: Option<Instant>,
    is_stopped: bool,
}

impl Watch<'_> {
    fn poll(&mut self) {
        if self.asked.is_none() {
            let done = self.shared.queue().share_done(Instant::now());
            let control = self.monitor.control(done);
            if control != Control::Continue {
                (self.asked, self.is_stopped) = (Some(Instant::now()), control == Control::Stop);
                self.shared.queue().ask_for_sums(self.is_stopped);
            }
        }
        if !self.is_stopped && self.has_sums() {
            let film = self.shared.queue().film.clone();
            self.monitor.save(&film);
            self.asked = None;
        }
    }

    fn has_sums(&self) -> bool {
        self.asked.is_some_and(|asked| {
            !self.shared.queue().awaits_sums() || asked.elapsed() > HAND_IN_TIME
        })
    }

    fn is_over(&self) -> bool {
        let is_finished = self.shared.queue().is_finished();
        is_finished || (self.is_stopped && self.has_sums())
    }
}
