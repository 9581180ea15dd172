//! The way to the page, on which pictures are dropped rather than queued.
//!
//! At most two parcels are ever unacknowledged, and each is about as long as the link carries in
//! [`PARCEL_TIME`]. So whatever buffers lie between, a new picture waits for little.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use tokio::sync::mpsc::UnboundedSender;
use tokio_tungstenite::tungstenite::Message;

use super::protocol::{Caption, Parcel, Reply};
use super::strips::Strip;

const MOST_UNDER_WAY: usize = 2;
const PARCEL_TIME: Duration = Duration::from_millis(60);

pub struct Link {
    /// That of its connection.
    pub number: u64,
    sender: UnboundedSender<Message>,
    meter: Meter,
    /// What is left to send of the latest picture.
    waiting: VecDeque<Strip>,
    caption: Caption,
    is_final: bool,
}

impl Link {
    /// The greeting's acknowledgement tells the round trip's time.
    pub fn open(number: u64, sender: UnboundedSender<Message>, greeting: Reply) -> Self {
        let mut link = Self {
            number,
            sender,
            meter: Meter::default(),
            waiting: VecDeque::new(),
            caption: Caption::default(),
            is_final: false,
        };
        link.meter.sent(0, Instant::now());
        link.send(greeting);
        link
    }

    /// Sends at once.
    pub fn send(&self, message: impl Into<Message>) {
        // If the connection has ended, an event says so.
        let _ = self.sender.send(message.into());
    }

    /// Whether a picture would be sent at once.
    pub fn is_free(&self) -> bool {
        self.waiting.is_empty() && self.meter.under_way.len() < MOST_UNDER_WAY
    }

    /// The bytes that a parcel should have.
    pub fn parcel_bytes(&self) -> f64 {
        self.meter.bytes_per_second() * PARCEL_TIME.as_secs_f64()
    }

    /// Sends a picture in one parcel, so that it is never seen in part.
    pub fn send_whole(&mut self, caption: Caption, strips: &[Strip]) {
        self.caption = caption;
        self.send_parcel(strips, false);
    }

    /// Sends a picture parcel by parcel, until it is dropped.
    pub fn stream(&mut self, caption: Caption, strips: Vec<Strip>, is_final: bool) {
        (self.caption, self.waiting, self.is_final) = (caption, strips.into(), is_final);
        self.send_waiting();
    }

    pub fn drop_waiting(&mut self) {
        self.waiting.clear();
    }

    pub fn acknowledge(&mut self, arrival: Instant) {
        self.meter.acknowledged(arrival);
    }

    pub fn send_waiting(&mut self) {
        while !self.waiting.is_empty() && self.meter.under_way.len() < MOST_UNDER_WAY {
            let mut room = self.parcel_bytes();
            let fits = |strip: &&Strip| {
                room -= strip.file.len() as f64;
                room >= 0.0
            };
            let count = self.waiting.iter().take_while(fits).count().max(1);
            let strips: Vec<_> = self.waiting.drain(..count).collect();
            self.send_parcel(&strips, self.is_final && self.waiting.is_empty());
        }
    }

    fn send_parcel(&mut self, strips: &[Strip], is_final: bool) {
        let parcel = Parcel::Strips {
            caption: &self.caption,
            strips: strips.iter().map(|it| (it.top, it.file.len())).collect(),
            is_final,
        };
        let message = parcel.with(strips.iter().map(|strip| &strip.file[..]));
        self.meter.sent(message.len(), Instant::now());
        self.send(message);
    }
}

/// Estimates the speed of the link and of the page's decoding, from the times of acknowledgements.
struct Meter {
    under_way: VecDeque<(usize, Instant)>,
    /// The shortest time that any acknowledgement has taken.
    round_trip: Duration,
    latest_arrival: Option<Instant>,
    /// Of recent parcels, with the older ones counting less.
    bytes: f64,
    seconds: f64,
}

impl Default for Meter {
    /// It starts at a megabyte a second.
    fn default() -> Self {
        Self {
            under_way: VecDeque::new(),
            round_trip: Duration::MAX,
            latest_arrival: None,
            bytes: 1e3,
            seconds: 1e-3,
        }
    }
}

impl Meter {
    fn sent(&mut self, bytes: usize, now: Instant) {
        self.under_way.push_back((bytes, now));
    }

    fn acknowledged(&mut self, arrival: Instant) {
        const MEMORY: f64 = 0.6;
        let Some((bytes, sent)) = self.under_way.pop_front() else {
            return;
        };
        self.round_trip = self.round_trip.min(arrival - sent);
        // Neither the distance nor the wait behind another parcel says anything of the speed.
        let start = (sent + self.round_trip).max(self.latest_arrival.unwrap_or(sent));
        self.latest_arrival = Some(arrival);
        if bytes > 0 {
            self.bytes = MEMORY * self.bytes + bytes as f64;
            self.seconds = MEMORY * self.seconds + (arrival - start).as_secs_f64().max(1e-4);
        }
    }

    fn bytes_per_second(&self) -> f64 {
        self.bytes / self.seconds
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_meter_finds_the_speed_whatever_the_distance() {
        for (speed, round_trip) in [(1e5, 0.001), (1e5, 0.3), (1e8, 0.001), (1e8, 0.3)] {
            let (mut meter, start) = (Meter::default(), Instant::now());
            let at = |seconds: f64| start + Duration::from_secs_f64(seconds);
            meter.sent(0, at(0.0));
            meter.acknowledged(at(round_trip));
            let mut now = round_trip;
            for _ in 0..20 {
                // The second parcel waits behind the first.
                let bytes = meter.bytes_per_second() * PARCEL_TIME.as_secs_f64();
                (0..2).for_each(|_| meter.sent(bytes as usize, at(now)));
                now += round_trip;
                for _ in 0..2 {
                    now += bytes / speed;
                    meter.acknowledged(at(now));
                }
            }
            let ratio = meter.bytes_per_second() / speed;
            assert!((ratio - 1.0).abs() < 0.01, "{speed} {round_trip}: {ratio}");
        }
    }
}
