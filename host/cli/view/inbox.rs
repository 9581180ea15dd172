//! All that happens outside the thread that renders, in the order that it happens.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use tokio::sync::mpsc::UnboundedSender;
use tokio_tungstenite::tungstenite::Message;

use super::protocol::Request;
use super::source::Loaded;

/// Connections are numbered.
pub enum Event {
    Connected(u64, UnboundedSender<Message>),
    Request(u64, Request, Instant),
    Disconnected(u64),
    /// The loader's answer to the order of this number. Another follows whenever the files change.
    Loaded(u64, Result<Loaded, String>),
}

/// A queue that long work can look into, to find out whether it is still wanted.
#[derive(Default)]
pub struct Inbox {
    events: Mutex<VecDeque<Event>>,
    arrived: Condvar,
}

impl Inbox {
    pub fn post(&self, event: Event) {
        self.events().push_back(event);
        self.arrived.notify_one();
    }

    /// Takes all events, after waiting at most so long for the first.
    pub fn take(&self, patience: Duration) -> VecDeque<Event> {
        let waited = (self.arrived).wait_timeout_while(self.events(), patience, |it| it.is_empty());
        std::mem::take(&mut waited.expect("nothing panics with it").0)
    }

    pub fn any(&self, is_sought: impl Fn(&Event) -> bool) -> bool {
        self.events().iter().any(is_sought)
    }

    fn events(&self) -> MutexGuard<'_, VecDeque<Event>> {
        self.events.lock().expect("nothing panics with it")
    }
}
