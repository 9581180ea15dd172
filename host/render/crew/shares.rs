//! How many tiles a device gets, so that a slow one never holds up the end.
//!
//! Shares follow the measured speeds and shrink as a pass runs out, as in guided self-scheduling.
//! A hand that has nothing left takes over tiles that it can trace afresh sooner than their holder
//! will finish them.

use std::ops::{Range, RangeInclusive};
use std::time::{Duration, Instant};

use super::queue::{Hand, Lease, Queue};

/// A hand with this part of all speed takes all that it can, since a GPU is slow on small runs.
const DOMINANT: f64 = 0.9;
/// A shorter lease costs more in copies than it gains in balance.
const SHORTEST_SECONDS: f64 = 0.01;
/// A silence shorter than this is just a launch or a copy.
const PATIENCE_SECONDS: f64 = 0.2;
/// With less than this left to trace, a CPU that builds its grid only slows the GPUs' start and end.
const HELP_SECONDS: f64 = 1.0;

impl Queue {
    /// Whether a hand should get ready for this frame of `spp` samples.
    pub fn is_wanted(&self, hand: usize, spp: u32) -> bool {
        if !self.is_helper(hand) {
            return true;
        }
        let speed: f64 = self.present().filter_map(Hand::speed).sum();
        let lacking =
            |tile| f64::from(self.film.pixels(tile)) * f64::from(spp - self.samples(tile));
        speed > 0.0 && self.own_tiles().map(lacking).sum::<f64>() > HELP_SECONDS * speed
    }

    /// Whether a hand is a CPU beside a GPU.
    pub fn is_helper(&self, hand: usize) -> bool {
        !self.hands[hand].is_gpu && self.present().any(|other| other.is_gpu)
    }

    /// Leases a run of tiles with equally many samples, if there is one for this hand now.
    /// `lengths` go from the fewest tiles that keep its device busy to the most that it can hold.
    pub fn claim(
        &mut self,
        hand: usize,
        lengths: RangeInclusive<usize>,
        now: Instant,
    ) -> Option<Range<usize>> {
        let is_helper = self.is_helper(hand);
        if is_helper
            && !self
                .present()
                .any(|other| other.is_gpu && other.speed().is_some())
        {
            return None;
        }
        let is_free = |queue: &Self, tile: usize| {
            queue.entries[tile].holder.is_none() && queue.entries[tile].samples < queue.passes.goal
        };
        let free_tiles = |queue: &Self| {
            queue
                .own_tiles()
                .filter(|&tile| is_free(queue, tile))
                .collect::<Vec<_>>()
        };
        let mut free = free_tiles(self);
        let length = if free.is_empty() {
            self.take_over(hand, now)?;
            free = free_tiles(self);
            free.len()
        } else {
            self.share(hand, &free, *lengths.start())?
        };
        // A helper works up from the bottom, which leaves the others' runs in one piece.
        if is_helper {
            free.reverse();
        }
        let first = *free.first()?;
        let samples = self.entries[first].samples;
        let joins = |&(step, &tile): &(usize, &usize)| {
            tile.abs_diff(first) == step && self.entries[tile].samples == samples
        };
        let (_, &last) = free
            .iter()
            .enumerate()
            .take(length.min(*lengths.end()))
            .take_while(joins)
            .last()?;
        let tiles = first.min(last)..first.max(last) + 1;

        self.entries[tiles.clone()]
            .iter_mut()
            .for_each(|entry| entry.holder = Some(hand));
        self.hands[hand].lease = Some(Lease {
            tiles: tiles.clone(),
            samples,
            busy: Duration::ZERO,
            last_heard: now,
            must_save: false,
        });
        Some(tiles)
    }

    /// How many of the free tiles a hand should take; `None` if it is too slow to be of use.
    fn share(&self, hand: usize, free: &[usize], fewest: usize) -> Option<usize> {
        let own = &self.hands[hand];
        if self.present().count() == 1 {
            return Some(free.len());
        }
        let is_like = |other: &&Hand| other.is_gpu == own.is_gpu;
        let Some(speed) = own.speed() else {
            return Some(
                free.len()
                    .div_ceil(2 * self.present().filter(is_like).count())
                    .max(fewest),
            );
        };
        // A device that is still starting counts as an equal if it is of the same kind.
        let guess = |other: &Hand| other.speed().or(is_like(&other).then_some(speed));
        let total: f64 = self.present().filter_map(guess).sum();
        if speed > DOMINANT * total {
            return Some(free.len());
        }
        let tile_seconds = self.work_left(free[0]) / speed;
        let share = ((free.len() as f64 * speed / total / 2.0) as usize).max(fewest);
        if self
            .present()
            .filter_map(Hand::speed)
            .all(|other| other < 2.0 * speed)
        {
            return Some(share.max((SHORTEST_SECONDS / tile_seconds) as usize));
        }
        let seconds_without = self
            .own_tiles()
            .map(|tile| self.work_left(tile))
            .sum::<f64>()
            / (total - speed);
        // Tiles differ, so it must seem to have twice the time that it needs.
        (2.0 * tile_seconds * (share as f64) < seconds_without).then_some(share)
    }

    /// Ends a lease whose tiles this hand would finish much sooner, if there is one.
    fn take_over(&mut self, hand: usize, now: Instant) -> Option<()> {
        let speed = self.hands[hand].speed()?;
        let is_late = |&other: &usize| {
            let holder = &self.hands[other];
            holder.lease.as_ref().is_some_and(|lease| {
                let entry = &self.entries[lease.tiles.start];
                let pixels = f64::from(self.film.region(lease.tiles.clone()).pixels());
                let work_from =
                    |samples: u32| pixels * f64::from(self.passes.goal.saturating_sub(samples));
                let silence = (now - lease.last_heard).as_secs_f64();
                let expected = holder
                    .speed()
                    .map_or(0.0, |speed| work_from(lease.samples) / speed);
                // One that is overdue is taken to need as long again.
                let overdue = silence
                    - if self.is_helper(other) {
                        0.0
                    } else {
                        PATIENCE_SECONDS
                    };
                // Each theft doubles the margin, so wrong guesses cannot pass tiles to and fro for ever.
                let afresh = work_from(entry.samples) / speed * 2f64.powi(entry.thefts + 1);
                afresh > 0.0 && (expected - silence).max(overdue) > afresh
            })
        };
        let late = (0..self.hands.len()).find(is_late)?;
        let tiles = self.hands[late].lease.as_ref()?.tiles.clone();
        self.entries[tiles]
            .iter_mut()
            .for_each(|entry| entry.thefts += 1);
        self.release(late);
        Some(())
    }

    /// The samples of pixels that a tile lacks in this pass.
    fn work_left(&self, tile: usize) -> f64 {
        f64::from(self.film.pixels(tile))
            * f64::from(self.passes.goal.saturating_sub(self.samples(tile)))
    }

    fn present(&self) -> impl Iterator<Item = &Hand> {
        self.hands.iter().filter(|hand| !hand.is_gone)
    }
}
