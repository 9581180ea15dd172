//! Passing host data through a kernel in pieces, so that copying in, computing and copying out all
//! happen at once.

use std::ops::Range;
use std::sync::Arc;

use super::{Buffer, Device, DeviceError, Location, Memory, Stream, Transfer};

/// The most bytes that a piece takes in or gives out. Larger pieces overlap less and take longer to
/// pin, and smaller ones spend their time in the driver.
const PIECE_BYTES: usize = 12 << 20;

/// Room for each of a piece's arrays to start at a multiple of 16 bytes.
const PADDING_BYTES: usize = 512;

/// One piece as a kernel sees it.
pub struct Piece<'a> {
    pub items: Range<usize>,
    /// The device addresses of its input and its output, each aligned to 16 bytes.
    pub input: u64,
    pub output: u64,
    pub stream: &'a dyn Stream,
}

/// The memory and streams for three pieces: one is being filled, one is on the device, and one is
/// being emptied. They are kept from call to call.
pub struct Staging {
    device: Arc<dyn Device>,
    lanes: Vec<Lane>,
}

struct Lane {
    stream: Box<dyn Stream>,
    input: Area,
    output: Area,
}

/// Pinned host memory, and on a GPU as much again on the device.
struct Area {
    pinned: Option<Box<dyn Memory>>,
    capacity: usize,
    on_gpu: Option<Buffer<u8>>,
}

impl Staging {
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            device: Arc::clone(device),
            lanes: Vec::new(),
        }
    }

    /// Takes `count` items, each with `item_bytes` of input and of output, through three steps.
    /// `fill` writes a piece's input, `launch` queues the kernel, and `drain` reads its output.
    /// Each step gets the pieces in order, and all but the last have a multiple of `granule` items.
    pub fn run<E: From<DeviceError> + Send>(
        &mut self,
        (count, granule): (usize, usize),
        item_bytes: [usize; 2],
        mut fill: impl FnMut(Range<usize>, &mut [u8]) -> Result<(), E> + Send,
        mut launch: impl FnMut(Piece) -> Result<(), E>,
        mut drain: impl FnMut(Range<usize>, &[u8]) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        const LANES: usize = 3;
        let widest = item_bytes[0].max(item_bytes[1]).max(1);
        let length = (PIECE_BYTES / widest / granule).max(1) * granule;
        let pieces = count.div_ceil(length);
        let items = |piece: usize| piece * length..count.min((piece + 1) * length);
        let bytes = |piece: usize| item_bytes.map(|each| items(piece).len() * each + PADDING_BYTES);
        self.reserve(pieces.min(LANES), bytes(0))?;

        let lanes = &self.lanes;
        let mut steps = || -> Result<(), E> {
            for next in 0..pieces + LANES - 1 {
                let mut fill_next = || match next < pieces {
                    // SAFETY: the lane's last piece has been drained, so nothing else uses it.
                    true => fill(items(next), unsafe {
                        lanes[next % LANES].input.host(bytes(next)[0])
                    }),
                    false => Ok(()),
                };
                let oldest = next
                    .checked_sub(LANES - 1)
                    .filter(|&oldest| oldest < pieces);
                let mut drain_oldest = |oldest: usize| {
                    let lane = &lanes[oldest % LANES];
                    lane.stream.synchronize()?;
                    // SAFETY: the lane's stream has finished, and another lane is being filled.
                    drain(items(oldest), unsafe { lane.output.host(bytes(oldest)[1]) })
                };
                match oldest {
                    Some(oldest) if next < pieces => {
                        let (filled, drained) = rayon::join(fill_next, || drain_oldest(oldest));
                        drained.and(filled)?;
                    }
                    Some(oldest) => drain_oldest(oldest)?,
                    None => fill_next()?,
                }
                if next < pieces {
                    lanes[next % LANES].submit(items(next), bytes(next), &mut launch)?;
                }
            }
            Ok(())
        };
        steps().inspect_err(|_| {
            // No copy may outlive the call. A second error would only repeat the first.
            lanes
                .iter()
                .for_each(|lane| drop(lane.stream.synchronize()));
        })
    }

    fn reserve(&mut self, lanes: usize, [input, output]: [usize; 2]) -> Result<(), DeviceError> {
        while self.lanes.len() < lanes {
            self.lanes.push(Lane {
                stream: self.device.new_stream()?,
                input: Area::new(&self.device),
                output: Area::new(&self.device),
            });
        }
        for lane in &mut self.lanes[..lanes] {
            lane.input.reserve(&*self.device, input)?;
            lane.output.reserve(&*self.device, output)?;
        }
        // The lanes' streams do not follow the device's own, on which their memory is allocated.
        self.device.stream().synchronize()
    }
}

impl Lane {
    fn submit<E: From<DeviceError>>(
        &self,
        items: Range<usize>,
        [input_bytes, output_bytes]: [usize; 2],
        launch: &mut impl FnMut(Piece) -> Result<(), E>,
    ) -> Result<(), E> {
        let ([host_input, input], [host_output, output]) =
            (self.input.addresses(), self.output.addresses());
        let stream = &*self.stream;
        let copy = |way, to, from, bytes| match self.input.on_gpu {
            // SAFETY: both areas have room for a piece, and are next touched when the stream is idle.
            Some(_) => unsafe { stream.copy(way, to, from, bytes) },
            None => Ok(()),
        };
        copy(Transfer::HostToDevice, input, host_input, input_bytes)?;
        launch(Piece {
            items,
            input,
            output,
            stream,
        })?;
        Ok(copy(
            Transfer::DeviceToHost,
            host_output,
            output,
            output_bytes,
        )?)
    }
}

impl Area {
    fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            pinned: None,
            capacity: 0,
            on_gpu: (device.location() != Location::Host).then(|| Buffer::empty(device)),
        }
    }

    fn reserve(&mut self, device: &dyn Device, bytes: usize) -> Result<(), DeviceError> {
        if bytes > self.capacity || self.pinned.is_none() {
            // Pinning is slow, so calls of growing size should not each do it.
            let capacity = bytes
                .next_power_of_two()
                .min(PIECE_BYTES + PADDING_BYTES)
                .max(bytes);
            let length =
                u32::try_from(capacity).map_err(|_| DeviceError::TooManyElements(capacity))?;
            (self.pinned, self.capacity) = (None, 0);
            self.on_gpu
                .as_mut()
                .map_or(Ok(()), |buffer| buffer.prepare(length))?;
            (self.pinned, self.capacity) = (Some(device.allocate_pinned(capacity)?), capacity);
        }
        Ok(())
    }

    /// Its address on the host, and the one that kernels use.
    fn addresses(&self) -> [u64; 2] {
        let host = self.pinned.as_ref().expect("it is reserved").address();
        [host, self.on_gpu.as_ref().map_or(host, Buffer::address)]
    }

    /// # Safety
    /// Nothing else uses the area while the result lives.
    #[expect(
        clippy::mut_from_ref,
        reason = "the lanes take turns, which the caller vouches for"
    )]
    unsafe fn host(&self, bytes: usize) -> &mut [u8] {
        assert!(bytes <= self.capacity);
        // SAFETY: the memory is ours, of that size, and any bytes are valid.
        unsafe { std::slice::from_raw_parts_mut(self.addresses()[0] as *mut u8, bytes) }
    }
}
