//! Which device traces which tiles. It keeps the books; it neither waits nor knows a device.
//!
//! A worker leases a run of tiles, reports after each launch, and hands the run in. Until then the
//! film keeps what the tiles had before, so a lease can be taken away at any time. Runs get shorter as
//! a pass runs out. A worker that finds none free traces one that another holds, and the first to hand
//! it in wins, so a slow or stalled device does not hold up the end.

use std::ops::{Range, RangeInclusive};
use std::time::{Duration, Instant};

use gridray_kernels::observer::Counters;

use super::Task;
use super::passes::Passes;
use crate::engine::{Film, RenderSettings, Tally, Tile};

/// The tracing after which speeds are trusted to set the length of a pass.
const SETTLING_TIME: Duration = Duration::from_secs(1);
/// Pixels that took longer than this are worth copying as sums, which a checkpoint can hold.
const DEAR_PIXEL: Duration = Duration::from_nanos(200);
/// None are until a worker has traced for this long, since most pictures are finished by then.
const CHEAP_START: Duration = Duration::from_secs(1);
/// A picture that took this long is worth its sums even when it is done, in case it cannot be saved.
const DEAR_PICTURE: Duration = Duration::from_secs(5);

pub struct Queue {
    pub film: Film,
    pub passes: Passes,
    pub workers: Vec<WorkerState>,
    pub tiles: Vec<TileState>,
    /// Of the tiles that are resolved.
    pub tally: Tally,
    /// Of the work that was handed in.
    pub counters: Counters,
    pub counts: bool,
    pub is_stopping: bool,
    /// The workers whose devices have not failed.
    working: usize,
    spp: u32,
    keeps_sums: bool,
}

pub struct TileState {
    /// Whether it belongs to the shard.
    is_own: bool,
    /// The samples that are handed in, as sums or as colours.
    pub samples: u32,
    /// Whether its colours are in the framebuffer.
    pub is_resolved: bool,
}

#[derive(Default)]
pub struct WorkerState {
    /// The samples of pixels that it has traced, and the time that they took.
    work: f64,
    pub busy: Duration,
    pub has_handed_in: bool,
    lease: Option<Lease>,
}

struct Lease {
    tiles: Range<usize>,
    /// The samples on the device.
    samples: u32,
    busy: Duration,
    must_save: bool,
}

/// What a worker does after a launch.
#[derive(Debug, PartialEq, Eq)]
pub enum Next {
    /// Go on towards so many samples.
    Trace(u32),
    /// Hand in the sums, and keep the lease.
    Save,
    /// Hand in the sums.
    Return,
    /// Hand in the colours.
    Resolve,
    /// The lease was taken away.
    Abandon,
}

pub enum Delivery {
    Sums { tiles: Vec<Tile>, keeps_lease: bool },
    Colors(Tally),
}

impl Queue {
    /// For so many workers, of which so many still work.
    pub fn new(settings: &RenderSettings, task: Task, [workers, working]: [usize; 2]) -> Self {
        let Task {
            film,
            shard,
            keeps_sums,
            counts,
        } = task;
        let state = |(index, tile): (usize, &Tile)| TileState {
            is_own: shard.has_tile(film.size, index),
            samples: tile.samples,
            is_resolved: false,
        };
        let tiles: Vec<_> = film.tiles.iter().enumerate().map(state).collect();
        let own = (0..tiles.len()).filter(|&tile| tiles[tile].is_own);
        let pixels = own.map(|tile| u64::from(film.pixels(tile))).sum();
        let limit = settings.time_limit.filter(|_| pixels > 0);
        Self {
            passes: Passes::new(settings.spp, limit, pixels, film.most_samples()),
            film,
            workers: (0..workers).map(|_| WorkerState::default()).collect(),
            tiles,
            tally: Tally::default(),
            counters: Counters::default(),
            counts,
            is_stopping: false,
            working,
            spp: settings.spp,
            keeps_sums,
        }
    }

    /// Leases a run of tiles with equally many samples, if there is one for this worker now.
    /// `lengths` go from the fewest tiles that keep its device busy to the most that it can hold.
    pub fn claim(&mut self, worker: usize, lengths: RangeInclusive<usize>) -> Option<Range<usize>> {
        let is_free = |&tile: &usize| {
            self.tiles[tile].samples < self.passes.goal && self.leases_of(tile).next().is_none()
        };
        let free: Vec<_> = self.own_tiles().filter(is_free).collect();
        let tiles = match free.first() {
            Some(&first) => {
                let share = if self.working > 1 {
                    free.len().div_ceil(2 * self.working)
                } else {
                    free.len()
                };
                let joins = |&(place, &tile): &(usize, &usize)| {
                    tile == first + place && self.tiles[tile].samples == self.tiles[first].samples
                };
                let most = share.clamp(*lengths.start(), *lengths.end());
                first..first + free.iter().enumerate().take(most).take_while(joins).count()
            }
            None => {
                let leases = self.workers.iter().filter_map(|other| other.lease.as_ref());
                let fitting = leases.filter(|lease| lease.tiles.len() <= *lengths.end());
                let least_helped = fitting.min_by_key(|lease| {
                    (self.leases_of(lease.tiles.start).count(), lease.samples)
                })?;
                least_helped.tiles.clone()
            }
        };
        self.workers[worker].lease = Some(Lease {
            samples: self.tiles[tiles.start].samples,
            tiles: tiles.clone(),
            busy: Duration::ZERO,
            must_save: false,
        });
        Some(tiles)
    }

    /// Notes that a worker's lease now has `samples`, after tracing for `elapsed`.
    pub fn report(&mut self, worker: usize, samples: u32, elapsed: Duration, now: Instant) -> Next {
        let WorkerState {
            lease: Some(lease),
            work,
            busy,
            ..
        } = &mut self.workers[worker]
        else {
            return Next::Abandon;
        };
        let (first, pixels) = (
            lease.tiles.start,
            self.film.region(lease.tiles.clone()).pixels(),
        );
        *work += f64::from(pixels) * f64::from(samples - lease.samples);
        *busy += elapsed;
        (lease.samples, lease.busy) = (samples, lease.busy + elapsed);
        if !elapsed.is_zero() {
            self.passes.begin(now.checked_sub(elapsed).unwrap_or(now));
        }
        let is_dear = self.film.tiles[first].samples > 0
            || (lease.busy > DEAR_PIXEL * pixels && *busy > CHEAP_START);
        let (must_save, busy) = (lease.must_save, *busy);
        let least = self
            .own_tiles()
            .map(|tile| self.samples(tile))
            .min()
            .unwrap_or(samples);
        let speed = self
            .workers
            .iter()
            .map(|worker| worker.work / worker.busy.as_secs_f64().max(1e-9))
            .sum();
        if busy >= SETTLING_TIME {
            self.passes.shorten_first(speed, least);
        }
        while least >= self.passes.goal && !self.passes.is_last {
            self.passes.advance(speed, now);
        }

        let Passes { goal, is_last, .. } = self.passes;
        if samples >= goal {
            let is_worth_saving = is_dear && (least < goal || busy > DEAR_PICTURE);
            if !is_last || self.keeps_sums || is_worth_saving {
                Next::Return
            } else {
                Next::Resolve
            }
        } else if !self.is_stopping && !must_save {
            Next::Trace(goal)
        } else if samples < self.samples(first) {
            // Another worker is further with the same tiles.
            self.workers[worker].lease = None;
            Next::Abandon
        } else if self.is_stopping {
            Next::Return
        } else {
            Next::Save
        }
    }

    /// Takes a worker's results, unless its lease was taken away meanwhile.
    pub fn hand_in(&mut self, worker: usize, delivery: Delivery, counters: Option<Counters>) {
        let Some(mut lease) = self.workers[worker].lease.take() else {
            return;
        };
        for other in &mut self.workers {
            other.lease.take_if(|other| other.tiles == lease.tiles);
        }
        self.workers[worker].has_handed_in = true;
        self.counters += counters.unwrap_or_default();
        for tile in &mut self.tiles[lease.tiles.clone()] {
            (tile.samples, tile.is_resolved) =
                (lease.samples, matches!(delivery, Delivery::Colors(_)));
        }
        match delivery {
            Delivery::Colors(tally) => self.tally = self.tally.and(tally),
            Delivery::Sums { tiles, keeps_lease } => {
                self.film.tiles[lease.tiles.clone()].clone_from_slice(&tiles);
                lease.must_save = false;
                self.workers[worker].lease = keeps_lease.then_some(lease);
            }
        }
    }

    /// Takes a failed worker off the frame. Whatever it has not handed in is traced again.
    pub fn dismiss(&mut self, worker: usize) {
        self.workers[worker].lease = None;
        self.working -= 1;
    }

    /// Ends the frame, and with it every lease.
    pub fn end(&mut self) {
        self.is_stopping = true;
        self.workers
            .iter_mut()
            .for_each(|worker| worker.lease = None);
    }

    /// Asks each worker for its sums after its next launch, and if it `stops`, for nothing more.
    pub fn ask_for_sums(&mut self, stops: bool) {
        self.is_stopping = stops;
        let leases = self
            .workers
            .iter_mut()
            .filter_map(|worker| worker.lease.as_mut());
        leases.for_each(|lease| lease.must_save = true);
    }

    pub fn awaits_sums(&self) -> bool {
        let mut leases = self
            .workers
            .iter()
            .filter_map(|worker| worker.lease.as_ref());
        leases.any(|lease| lease.must_save)
    }

    pub fn is_finished(&self) -> bool {
        self.passes.is_last
            && self
                .own_tiles()
                .all(|tile| self.tiles[tile].samples >= self.passes.goal)
    }

    /// The share of the samples that the tiles have, or of the time limit that is used up.
    pub fn share_done(&self, now: Instant) -> f64 {
        let samples: f64 = self
            .own_tiles()
            .map(|tile| f64::from(self.samples(tile)))
            .sum();
        let share = samples / f64::from(self.spp) / self.own_tiles().count().max(1) as f64;
        share.max(self.passes.time_used(now))
    }

    fn own_tiles(&self) -> impl Iterator<Item = usize> {
        (0..self.tiles.len()).filter(|&tile| self.tiles[tile].is_own)
    }

    fn leases_of(&self, tile: usize) -> impl Iterator<Item = &Lease> {
        let leases = self
            .workers
            .iter()
            .filter_map(|worker| worker.lease.as_ref());
        leases.filter(move |lease| lease.tiles.contains(&tile))
    }

    /// A tile's samples, with those that are still on a device.
    fn samples(&self, tile: usize) -> u32 {
        let on_devices = self.leases_of(tile).map(|lease| lease.samples);
        on_devices.fold(self.tiles[tile].samples, u32::max)
    }
}
