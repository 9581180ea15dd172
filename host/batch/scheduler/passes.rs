//! How many samples all tiles get before any gets more.
//!
//! A short render is one pass. A long one goes over the picture again and again, so that it is
//! worth looking at whenever it is stopped.

use std::time::{Duration, Instant};

const PASS_SECONDS: f64 = 10.0;
/// A pass over a huge picture is longer, so that copying its sums takes a small part of the time.
const PASS_SECONDS_PER_PIXEL: f64 = 1e-6;

pub struct Passes {
    /// The samples that each tile has when this pass ends.
    pub goal: u32,
    pub is_last: bool,
    spp: u32,
    pixels: f64,
    limit: Option<Duration>,
    /// When tracing began. A driver that is still compiling uses none of the limit.
    start: Option<Instant>,
    /// Whether the first pass is yet to be measured against the devices' speed.
    is_guessed: bool,
}

impl Passes {
    /// `most` is the most samples that a tile has already.
    pub fn new(spp: u32, limit: Option<Duration>, pixels: u64, most: u32) -> Self {
        let goal = if limit.is_some() {
            (most + 1).min(spp)
        } else {
            spp
        };
        Self {
            goal,
            is_last: goal == spp,
            spp,
            pixels: pixels as f64,
            limit,
            start: None,
            is_guessed: limit.is_none(),
        }
    }

    pub fn begin(&mut self, start: Instant) {
        self.start.get_or_insert(start);
    }

    /// The share of the time limit that is used up.
    pub fn time_used(&self, now: Instant) -> f64 {
        self.limit.map_or(0.0, |limit| {
            self.elapsed(now).div_duration_f64(limit).min(1.0)
        })
    }

    /// Ends the first pass early if it would be long. `speed` is in samples of pixels a second,
    /// and `least` is the fewest samples that a tile has.
    pub fn shorten_first(&mut self, speed: f64, least: u32) {
        let length = self.length(speed);
        if std::mem::take(&mut self.is_guessed) && (self.spp - least) / 2 >= length {
            (self.goal, self.is_last) = (least + length, false);
        }
    }

    /// Starts the next pass, or finds that the one that has ended was the last.
    pub fn advance(&mut self, speed: f64, now: Instant) {
        let mut more = self.length(speed);
        if let Some(limit) = self.limit {
            let fitting = (limit.saturating_sub(self.elapsed(now)).as_secs_f64() * speed
                / self.pixels) as u32;
            // Taking half of what seems to fit leaves room for a wrong guess.
            more = more.min(fitting.div_ceil(2)).min(self.goal * 4);
        }
        self.goal = self.goal.saturating_add(more).min(self.spp);
        self.is_last = more == 0 || self.goal == self.spp;
    }

    fn length(&self, speed: f64) -> u32 {
        let seconds = PASS_SECONDS.max(PASS_SECONDS_PER_PIXEL * self.pixels);
        ((seconds * speed / self.pixels) as u32).max(1)
    }

    fn elapsed(&self, now: Instant) -> Duration {
        self.start.map_or(Duration::ZERO, |start| now - start)
    }
}
