//! A device's copy of a host array, which is uploaded again only when the array has changed.

use std::sync::Arc;

use bytemuck::Pod;
use gridray_kernels::slice::Slice;
use rayon::prelude::*;

use super::{Buffer, Device, DeviceError};

pub struct Mirror<T> {
    buffer: Buffer<T>,
    /// What the buffer holds; `None` at first, and after an upload has failed.
    source: Option<Arc<Vec<T>>>,
}

impl<T: Pod + Sync> Mirror<T> {
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            buffer: Buffer::empty(device),
            source: None,
        }
    }

    /// Makes it a copy of `values`, and returns whether that took an upload. The same `Arc` costs
    /// nothing, and another with the same contents costs a comparison.
    pub fn update(&mut self, values: &Arc<Vec<T>>) -> Result<bool, DeviceError> {
        let held = self.source.take();
        let is_same =
            held.is_some_and(|held| Arc::ptr_eq(&held, values) || same_bytes(&held, values));
        if !is_same {
            self.buffer.assign(values)?;
        }
        self.source = Some(Arc::clone(values));
        Ok(!is_same)
    }

    pub fn slice(&self) -> Slice<'_, T> {
        self.buffer.slice()
    }

    pub fn bytes(&self) -> u64 {
        self.buffer.bytes()
    }
}

fn same_bytes<T: Pod>(a: &[T], b: &[T]) -> bool {
    const RUN: usize = 1 << 20;
    let [a, b]: [&[u8]; 2] = [a, b].map(bytemuck::cast_slice);
    a.len() == b.len() && (a.par_chunks(RUN).zip(b.par_chunks(RUN))).all(|(a, b)| a == b)
}
