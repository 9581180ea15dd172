//! The thread that drives one device.

use std::ops::Range;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use super::queue::{Delivery, Next};
use super::site::{IDLE_TIME, Site, lock};
use super::{CrewOptions, Model};
use crate::accel::DeviceWorld;
use crate::device::{Device, DeviceError, Meter};
use crate::render::Renderer;
use crate::render::film::{Tile, region};
use crate::render::print::Plate;

/// A run of less than this part of a device's batch leaves it mostly idle.
const SMALLEST_PART: usize = 64;

pub enum Order {
    /// Weak, so that a slow device's backlog keeps no old frames in memory.
    Render(Weak<Site>),
    Call(Arc<Model>, Box<dyn FnOnce(&DeviceWorld) + Send>),
}

pub struct Worker {
    hand: usize,
    device: Arc<dyn Device>,
    options: CrewOptions,
    world: Option<(Weak<Model>, DeviceWorld)>,
    plate: Plate,
}

impl Worker {
    pub fn new(hand: usize, device: Arc<dyn Device>, options: CrewOptions) -> Self {
        Self {
            hand,
            plate: Plate::new(&device),
            device,
            options,
            world: None,
        }
    }

    /// Carries out orders until there are no more, or the device fails.
    pub fn run(mut self, orders: Receiver<Order>) -> Result<(), DeviceError> {
        for order in orders {
            match order {
                Order::Render(site) => site.upgrade().map_or(Ok(()), |site| self.render(&site))?,
                Order::Call(model, call) => call(self.world(&model)?),
            }
        }
        Ok(())
    }

    /// The model on this device, which is built only if it is not the last one.
    fn world(&mut self, model: &Arc<Model>) -> Result<&DeviceWorld, DeviceError> {
        let wanted = Arc::downgrade(model);
        let mut world = match self.world.take() {
            Some((last, world)) if last.ptr_eq(&wanted) => {
                return Ok(&self.world.insert((last, world)).1);
            }
            Some((_, mut world)) => {
                world.replace(&model.packed, &model.plan)?;
                world
            }
            None => DeviceWorld::new(&self.device, &model.packed, &model.plan)?,
        };
        if !self.options.keeps_build_memory {
            world.release_build_memory();
        }
        if self.options.counts {
            world.sort_references()?;
        }
        Ok(&self.world.insert((wanted, world)).1)
    }

    fn render(&mut self, site: &Site) -> Result<(), DeviceError> {
        let (hand, counts) = (self.hand, self.options.counts);
        if !site.wait_until_wanted(hand) {
            return Ok(());
        }
        let plate = std::mem::replace(&mut self.plate, Plate::new(&self.device));
        let world = self.world(&site.model)?;
        let mut renderer = Renderer::new(world, &site.job)?;
        renderer.plate = plate;
        let mut shift = Shift {
            site,
            hand,
            counts,
            world,
            renderer,
        };
        shift.arrive()?;
        while let Some((run, tiles)) = shift.claim() {
            shift.trace(run, tiles)?;
        }
        let Shift { renderer, .. } = shift;
        self.plate = renderer.plate;
        Ok(())
    }
}

/// A worker's part in one frame.
struct Shift<'a> {
    site: &'a Site,
    hand: usize,
    counts: bool,
    world: &'a DeviceWorld,
    renderer: Renderer<'a>,
}

impl Shift<'_> {
    fn arrive(&mut self) -> Result<(), DeviceError> {
        let mut queue = lock(&self.site.queue);
        queue.hands[self.hand].build_time = self.world.build_time();
        if !queue.is_helper(self.hand) || queue.is_stopping {
            return Ok(());
        }
        // One tile may take a CPU longer than the picture takes a GPU, so it first shows its speed.
        let middle = queue.film.tiles.len() / 2;
        let trial = queue.film.region(middle..middle + 1);
        drop(queue);
        let mut meter = Meter::new(self.world.device(), false)?;
        self.renderer
            .add_some(self.world, trial, 0..1, &mut meter)?;
        let hand = &mut lock(&self.site.queue).hands[self.hand];
        (hand.work, hand.busy) = (trial.pixels().into(), meter.elapsed);
        Ok(())
    }

    /// Waits for a run of tiles, or for the end of the frame.
    fn claim(&self) -> Option<(Range<usize>, Vec<Tile>)> {
        let fewest = self.renderer.band_tiles.div_ceil(SMALLEST_PART);
        let most = self.renderer.most_tiles;
        let mut queue = lock(&self.site.queue);
        while !queue.is_stopping && !queue.is_finished() {
            if let Some(run) = queue.claim(self.hand, fewest..=most, Instant::now()) {
                return Some((run.clone(), queue.film.tiles[run].to_vec()));
            }
            queue = self.site.wait(queue, IDLE_TIME);
        }
        None
    }

    fn trace(&mut self, run: Range<usize>, tiles: Vec<Tile>) -> Result<(), DeviceError> {
        let site = self.site;
        let region = region(site.job.size, run);
        self.renderer.plate.load(region, &tiles)?;
        let (mut samples, mut elapsed) = (tiles[0].samples, Duration::ZERO);
        drop(tiles);
        let mut meter = Meter::new(self.world.device(), self.counts)?;
        loop {
            let next = lock(&site.queue).report(
                self.hand,
                samples,
                std::mem::take(&mut elapsed),
                Instant::now(),
            );
            let plate = &mut self.renderer.plate;
            let delivery = match next {
                Next::Trace(goal) => {
                    let (count, time) =
                        self.renderer
                            .add_some(self.world, region, samples..goal, &mut meter)?;
                    (samples, elapsed) = (samples + count, time);
                    continue;
                }
                Next::Abandon => return Ok(()),
                Next::Save | Next::Return => Delivery::Sums {
                    tiles: plate.unload(region, samples)?,
                    keeps_lease: next == Next::Save,
                },
                Next::Print => {
                    let tally = plate.resolve(samples, site.job.transparent)?;
                    lock(&site.print)
                        .as_mut()
                        .map_or(Ok(()), |print| plate.print(region, print))?;
                    Delivery::Printed(tally)
                }
            };
            let counters = meter.counters()?;
            lock(&site.queue).hand_in(self.hand, delivery, counters);
            site.changed.notify_all();
            if next != Next::Save {
                return Ok(());
            }
            meter = Meter::new(self.world.device(), self.counts)?;
        }
    }
}
