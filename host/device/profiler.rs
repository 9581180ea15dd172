//! Launching kernels on a stream, and measuring them if that is asked for.

use std::sync::Arc;
use std::time::Duration;

use gridray_kernels::entry::{COUNTER_COPIES, Counted, Kernel};
use gridray_kernels::observer::Counters;
use gridray_kernels::recorder::{Entry, Event, Log};

use super::{Buffer, Device, DeviceError, Stream};

/// Where kernels go. Without a profiler, a launch returns at once; with one, it waits.
pub struct Launcher<'a> {
    pub stream: &'a dyn Stream,
    pub profiler: Option<&'a mut Profiler>,
}

impl<'a> Launcher<'a> {
    pub fn new(stream: &'a dyn Stream) -> Self {
        Self {
            stream,
            profiler: None,
        }
    }

    pub fn profiled(stream: &'a dyn Stream, profiler: &'a mut Profiler) -> Self {
        Self {
            stream,
            profiler: Some(profiler),
        }
    }

    /// Whether tracing kernels are to count their work.
    pub fn counts(&self) -> bool {
        self.profiler
            .as_ref()
            .is_some_and(|profiler| profiler.totals.is_some())
    }

    /// Launches a kernel that traces rays, in its counting variant if the profiler counts.
    pub fn trace<K>(&mut self, kernel: K, threads: u32) -> Result<(), DeviceError>
    where
        K: Kernel,
        for<'b> Counted<'b, K>: Kernel,
    {
        let Some(Profiler {
            totals: Some(totals),
            entries,
            length,
            elapsed,
        }) = self.profiler
        else {
            return self.launch(&kernel, threads);
        };
        let log = Log {
            entries: entries.slice_mut(),
            length: length.slice_mut(),
        };
        let counted = Counted {
            kernel,
            totals: totals.slice_mut(),
            log,
        };
        *elapsed += timed(self.stream, &counted, threads)?;
        Ok(())
    }

    /// Launches a kernel that has no counting variant.
    pub fn launch(&mut self, kernel: &dyn Kernel, threads: u32) -> Result<(), DeviceError> {
        match &mut self.profiler {
            Some(profiler) => {
                timed(self.stream, kernel, threads).map(|time| profiler.elapsed += time)
            }
            None => self.stream.launch(kernel, threads),
        }
    }
}

/// Adds up the time of a series of launches, and on request their work.
pub struct Profiler {
    totals: Option<Buffer<u64>>,
    entries: Buffer<Entry>,
    length: Buffer<u32>,
    pub elapsed: Duration,
}

impl Profiler {
    /// A profiler that only times.
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            totals: None,
            entries: Buffer::empty(device),
            length: Buffer::empty(device),
            elapsed: Duration::ZERO,
        }
    }

    /// A profiler that also counts rays, cells and tests, which takes slower kernels.
    pub fn counting(device: &Arc<dyn Device>) -> Result<Self, DeviceError> {
        let zeros = vec![0; Counters::FIELDS * COUNTER_COPIES as usize];
        Ok(Self {
            totals: Some(Buffer::from_slice(device, &zeros)?),
            ..Self::new(device)
        })
    }

    /// A profiler that counts, and has room for some events, at least one.
    pub fn recording(device: &Arc<dyn Device>, room: u32) -> Result<Self, DeviceError> {
        let mut profiler = Self::counting(device)?;
        profiler.entries.prepare(room)?;
        profiler.length.prepare_zeroed(1)?;
        Ok(profiler)
    }

    /// Of the events since the last call, those that found room, and the number of all.
    pub fn take_events(&mut self) -> Result<(Vec<Event>, u32), DeviceError> {
        let [length] = self.length.read(0)?;
        self.length.prepare_zeroed(1)?;
        let mut entries = super::host_zeros(length.min(self.entries.len()) as usize)?;
        self.entries.read_into(0, &mut entries)?;
        Ok((entries.iter().map(Entry::event).collect(), length))
    }

    /// The work of all launches so far, if it was counted.
    pub fn counters(&self) -> Result<Option<Counters>, DeviceError> {
        let Some(totals) = &self.totals else {
            return Ok(None);
        };
        let copies = totals.to_vec()?;
        let sums: Vec<u64> = copies
            .chunks(COUNTER_COPIES as usize)
            .map(|copies| copies.iter().sum())
            .collect();
        Ok(Some(*bytemuck::from_bytes(bytemuck::cast_slice(&sums))))
    }
}

fn timed(stream: &dyn Stream, kernel: &dyn Kernel, threads: u32) -> Result<Duration, DeviceError> {
    // Loading the kernel is no part of its time.
    stream.launch(kernel, 0)?;
    stream.time(&mut || stream.launch(kernel, threads))
}
