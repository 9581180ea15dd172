//! Ordering the work of several streams on the same memory.

use super::{Device, DeviceError, Event, Stream};

/// Work that takes a turn starts on the device when the turn before has ended, whatever their streams.
/// The host waits for none of it.
#[derive(Default)]
pub struct Turns {
    last: Option<Box<dyn Event>>,
    /// Whether a graph holds some of the work. Its replays take no turns, and are the caller's to order.
    is_recorded: bool,
}

impl Turns {
    pub fn begin(&mut self, stream: &dyn Stream) -> Result<(), DeviceError> {
        match &self.last {
            Some(last) if !stream.is_capturing() => stream.wait_for(&**last),
            _ => Ok(()),
        }
    }

    pub fn end(&mut self, stream: &dyn Stream) -> Result<(), DeviceError> {
        match stream.is_capturing() {
            true => self.is_recorded = true,
            false => self.last = stream.mark()?,
        }
        Ok(())
    }

    /// Waits for replays, which a call that names no stream could not follow in any other way.
    pub fn wait_for_graphs(&self, device: &dyn Device) -> Result<(), DeviceError> {
        match self.is_recorded {
            true => device.wait_until_idle(),
            false => Ok(()),
        }
    }
}
