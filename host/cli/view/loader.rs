//! Reading the scene on a thread of its own, so that the view still turns meanwhile.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use super::inbox::{Event, Inbox};
use super::source::Source;
use crate::batch::Job;
use crate::formats::LoadOptions;

/// The pause between two looks at the files.
const WATCH_INTERVAL: Duration = Duration::from_millis(300);
/// With very many files, the pause is this many times as long as a look.
const REST_FACTOR: u32 = 100;

struct Order {
    number: u64,
    job: Job,
    frame: usize,
}

pub struct Loader {
    orders: Sender<Order>,
    /// The latest order's number, options and frame.
    latest: (u64, LoadOptions, usize),
    answered: u64,
}

impl Loader {
    /// `source` has just read this frame of the job.
    pub fn start(source: Source, job: Job, frame: usize, inbox: Arc<Inbox>) -> Self {
        let (orders, queue) = channel();
        let latest = (0, job.load.clone(), frame);
        let first = Order {
            number: 0,
            job,
            frame,
        };
        std::thread::spawn(move || serve(source, first, &queue, &inbox));
        Self {
            orders,
            latest,
            answered: 0,
        }
    }

    /// Has a frame read, unless it is the one that was ordered last.
    pub fn order(&mut self, job: &Job, frame: usize) {
        let (number, options, latest_frame) = &self.latest;
        if (options, *latest_frame) != (&job.load, frame) {
            let (number, job) = (number + 1, job.clone());
            self.latest = (number, job.load.clone(), frame);
            (self.orders.send(Order { number, job, frame })).expect("reading does not panic");
        }
    }

    pub fn note_answer(&mut self, number: u64) {
        self.answered = number;
    }

    pub fn is_busy(&self) -> bool {
        self.answered != self.latest.0
    }
}

fn serve(mut source: Source, mut order: Order, queue: &Receiver<Order>, inbox: &Inbox) {
    let mut pause = WATCH_INTERVAL;
    loop {
        match queue.recv_timeout(pause) {
            // Scrubbing orders frames faster than they are read.
            Ok(next) => order = queue.try_iter().last().unwrap_or(next),
            Err(RecvTimeoutError::Disconnected) => return,
            Err(RecvTimeoutError::Timeout) => {
                let start = Instant::now();
                let has_changed = source.has_changed(&order.job);
                pause = WATCH_INTERVAL.max(start.elapsed() * REST_FACTOR);
                if !has_changed {
                    continue;
                }
            }
        }
        let loaded = source.read(&order.job, order.frame);
        inbox.post(Event::Loaded(
            order.number,
            loaded.map_err(|error| error.to_string()),
        ));
    }
}
