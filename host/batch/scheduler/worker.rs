//! Driving one device through its share of a frame.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::queue::{Delivery, Next, Queue};
use crate::accel::BuildOptions;
use crate::device::{Device, DeviceError, Launcher, Profiler};
use crate::engine::{DeviceFilm, DeviceScene, Frame, Framebuffer, Renderer};

/// Launches aim for this length, well below that of a display's watchdog.
const LAUNCH_TIME: Duration = Duration::from_millis(50);
/// How often a thread that waits looks at the queue again.
const IDLE_TIME: Duration = Duration::from_millis(2);
/// A run of less than this part of a device's band leaves it mostly idle.
const SMALLEST_PART: usize = 64;
/// Under a time limit a GPU holds so many bands, an 8K picture, since copying their sums to the host
/// and back can take longer than a pass.
const RESIDENT_BANDS: usize = 8;

/// What the workers share while they render one frame.
pub struct Shared {
    frame: Arc<Frame>,
    queue: Mutex<Queue>,
    changed: Condvar,
    /// Apart from the queue, so that a long copy delays no launch. `None` when the frame is over.
    framebuffer: Mutex<Option<Framebuffer>>,
}

/// A panic is passed on to the caller's thread, so a poisoned lock adds nothing.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    pub fn new(frame: &Arc<Frame>, queue: Queue, framebuffer: Framebuffer) -> Self {
        Self {
            frame: Arc::clone(frame),
            queue: Mutex::new(queue),
            changed: Condvar::new(),
            framebuffer: Mutex::new(Some(framebuffer)),
        }
    }

    pub fn queue(&self) -> MutexGuard<'_, Queue> {
        lock(&self.queue)
    }

    /// Waits until the queue changes, but not for long.
    pub fn wait<'a>(&self, queue: MutexGuard<'a, Queue>) -> MutexGuard<'a, Queue> {
        self.changed
            .wait_timeout(queue, IDLE_TIME)
            .unwrap_or_else(PoisonError::into_inner)
            .0
    }

    /// Tells the workers that the frame is over.
    pub fn end(&self) -> MutexGuard<'_, Queue> {
        let mut queue = self.queue();
        queue.end();
        self.changed.notify_all();
        queue
    }

    pub fn take_framebuffer(&self) -> Framebuffer {
        lock(&self.framebuffer).take().expect("it is taken once")
    }
}

/// One device, and what it keeps from frame to frame.
pub struct Worker {
    pub(super) number: usize,
    pub scene: DeviceScene,
    pub renderer: Renderer,
    film: DeviceFilm,
}

impl Worker {
    pub(super) fn new(number: usize, device: &Arc<dyn Device>, options: BuildOptions) -> Self {
        Self {
            number,
            scene: DeviceScene::new(device, options),
            renderer: Renderer::new(device),
            film: DeviceFilm::new(device),
        }
    }

    /// Traces runs of tiles until the frame is finished or stopped. `poll` is called between launches.
    pub(super) fn work(
        &mut self,
        shared: &Shared,
        poll: &mut dyn FnMut(),
    ) -> Result<(), DeviceError> {
        let frame = &shared.frame;
        self.scene.set_frame(frame)?;
        let band = self.renderer.band_tiles(frame);
        let has_short_passes = frame.settings.time_limit.is_some() && self.scene.device().is_gpu();
        let lengths =
            band.div_ceil(SMALLEST_PART)..=band * if has_short_passes { RESIDENT_BANDS } else { 1 };
        loop {
            poll();
            let mut queue = shared.queue();
            if queue.is_stopping || queue.is_finished() {
                return Ok(());
            }
            let Some(run) = queue.claim(self.number, lengths.clone()) else {
                drop(shared.wait(queue));
                continue;
            };
            let (region, tiles, counts) = (
                queue.film.region(run.clone()),
                queue.film.tiles[run.clone()].to_vec(),
                queue.counts,
            );
            drop(queue);
            self.film.load(region, &tiles)?;
            let samples = tiles[0].samples;
            drop(tiles);
            self.trace(
                shared,
                (samples, run.len().div_ceil(band) as u32),
                counts,
                poll,
            )?;
        }
    }

    /// Traces the leased run, which starts with so many samples and has so many bands.
    fn trace(
        &mut self,
        shared: &Shared,
        (mut samples, bands): (u32, u32),
        counts: bool,
        poll: &mut dyn FnMut(),
    ) -> Result<(), DeviceError> {
        let (frame, device) = (&shared.frame, Arc::clone(self.scene.device()));
        let new_profiler = || {
            if counts {
                Profiler::counting(&device)
            } else {
                Ok(Profiler::new(&device))
            }
        };
        let batch = self.renderer.sample_batch(frame, self.film.region());
        // Another run may be far slower than the last, so each starts with one batch.
        let (mut profiler, mut batches) = (new_profiler()?, 1_u32);
        loop {
            let elapsed = std::mem::take(&mut profiler.elapsed);
            let next = shared
                .queue()
                .report(self.number, samples, elapsed, Instant::now());
            let delivery = match next {
                Next::Trace(goal) => {
                    let count = batches.saturating_mul(batch).min(goal - samples);
                    let mut launcher = Launcher::profiled(device.stream(), &mut profiler);
                    self.renderer.accumulate(
                        &self.scene,
                        frame,
                        samples..samples + count,
                        &mut self.film,
                        &mut launcher,
                    )?;
                    let fitting =
                        (LAUNCH_TIME * bands).div_duration_f64(profiler.elapsed) * f64::from(count);
                    (samples, batches) = (samples + count, (fitting as u32 / batch).max(1));
                    poll();
                    continue;
                }
                Next::Abandon => return Ok(()),
                Next::Save | Next::Return => Delivery::Sums {
                    tiles: self.film.unload(samples)?,
                    keeps_lease: next == Next::Save,
                },
                Next::Resolve => {
                    let tally = self
                        .film
                        .resolve(samples, frame.settings.needs_coverage())?;
                    let mut framebuffer = lock(&shared.framebuffer);
                    framebuffer
                        .as_mut()
                        .map_or(Ok(()), |framebuffer| self.film.copy_to(framebuffer))?;
                    Delivery::Colors(tally)
                }
            };
            let counters = profiler.counters()?;
            shared.queue().hand_in(self.number, delivery, counters);
            shared.changed.notify_all();
            if next != Next::Save {
                return Ok(());
            }
            profiler = new_profiler()?;
            poll();
        }
    }
}
