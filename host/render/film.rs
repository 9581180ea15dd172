//! Fetching finished pixels from a device.

use std::sync::Arc;

use gridray_kernels::film::{PixelSum, Resolve};

use crate::device::{Buffer, Device, DeviceError};
use crate::output::Image;

/// A picture that is filled in from the top, one band at a time.
pub struct Print {
    pub image: Image,
    pub alpha: Option<Vec<f32>>,
    pub rays: u64,
    /// Whether no eye ray hit anything.
    pub is_empty: bool,
    filled: usize,
    device: Arc<dyn Device>,
    colors: Buffer<[f32; 3]>,
    alphas: Buffer<f32>,
    ray_counts: Buffer<u64>,
    is_covered: Buffer<u32>,
}

impl Print {
    pub fn new(device: &Arc<dyn Device>, [width, height]: [u32; 2], has_alpha: bool) -> Self {
        let count = width as usize * height as usize;
        Self {
            image: Image {
                width,
                height,
                pixels: bytemuck::zeroed_vec(count),
            },
            alpha: has_alpha.then(|| vec![0.0; count]),
            rays: 0,
            is_empty: true,
            filled: 0,
            device: Arc::clone(device),
            colors: Buffer::empty(device),
            alphas: Buffer::empty(device),
            ray_counts: Buffer::empty(device),
            is_covered: Buffer::empty(device),
        }
    }

    /// Takes the next band, whose pixels have `samples` each.
    pub fn append(&mut self, sums: &Buffer<PixelSum>, samples: u32) -> Result<(), DeviceError> {
        let count = sums.len();
        self.colors.prepare(count)?;
        self.alphas
            .prepare(if self.alpha.is_some() { count } else { 0 })?;
        self.ray_counts
            .prepare_zeroed(count.div_ceil(Resolve::RUN))?;
        self.is_covered.prepare_zeroed(1)?;
        let resolve = Resolve {
            sums: sums.view(),
            samples,
            colors: self.colors.slots(),
            alphas: self.alphas.slots(),
            rays: self.ray_counts.slots(),
            is_covered: self.is_covered.slots(),
        };
        self.device.launch(&resolve, count)?;

        let band = self.filled..self.filled + count as usize;
        self.filled = band.end;
        self.rays += self.ray_counts.to_vec()?.iter().sum::<u64>();
        self.is_empty &= self.is_covered.read(0)? == [0];
        if let Some(alpha) = &mut self.alpha {
            self.alphas.read_into(0, &mut alpha[band.clone()])?;
        }
        self.colors.read_into(0, &mut self.image.pixels[band])
    }
}
