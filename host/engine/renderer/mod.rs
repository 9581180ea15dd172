//! Adding samples to a film on one device.

mod path;
mod wavefront;
mod whitted;

use std::ops::Range;
use std::sync::Arc;

use gridray_kernels::film::{FilmSlice, Region};

use self::path::PathRenderer;
use self::whitted::WhittedRenderer;
use super::aov::Aovs;
use super::device_scene::DeviceScene;
use super::film::{DeviceFilm, TILE_ROWS};
use super::frame::Frame;
use crate::device::{Device, DeviceError, Launcher};
use crate::scene::Integrator;

/// It owns only scratch memory, which it reuses from one frame and scene to the next.
pub struct Renderer {
    device: Arc<dyn Device>,
    whitted: WhittedRenderer,
    path: PathRenderer,
}

impl Renderer {
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            device: Arc::clone(device),
            whitted: WhittedRenderer::new(device),
            path: PathRenderer::new(device),
        }
    }

    /// The tiles that one launch takes. This bounds the scratch memory.
    pub fn band_tiles(&self, frame: &Frame) -> usize {
        let mut threads = self.device.batch_size();
        if frame.settings.integrator != Integrator::Path {
            threads = threads.min(whitted::most_pixels(frame));
        }
        let tile_threads = frame.settings.size[0].next_multiple_of(TILE_ROWS) * TILE_ROWS;
        (threads / tile_threads).max(1) as usize
    }

    /// The number of samples of a region that are best added together.
    pub fn sample_batch(&self, frame: &Frame, region: Region) -> u32 {
        let band = self
            .bands(frame, region)
            .next()
            .expect("a region has pixels");
        match frame.settings.integrator {
            Integrator::Path => self.path.sample_batch(frame, band),
            _ => 1,
        }
    }

    /// Adds `samples` to the film's region. The scene must be set to the frame, and the launcher's
    /// stream be the device's own. Only a wavefront waits for the device, to read its queues' lengths.
    pub fn accumulate(
        &mut self,
        scene: &DeviceScene,
        frame: &Frame,
        samples: Range<u32>,
        film: &mut DeviceFilm,
        launcher: &mut Launcher,
    ) -> Result<(), DeviceError> {
        let mut first = 0;
        for band in self.bands(frame, film.region()) {
            let film = FilmSlice {
                sums: film.sums.slice_mut_of(first..first + band.pixels()),
                region: band,
                first_sample: samples.start,
                end_sample: samples.end,
            };
            match frame.settings.integrator {
                Integrator::Path => self.path.run(scene, frame, film, launcher),
                _ => self.whitted.run(scene, frame, film, launcher),
            }?;
            first += band.pixels();
        }
        Ok(())
    }

    /// What the primary rays of a picture of `spp` samples first meet.
    pub fn aovs(&self, scene: &DeviceScene, frame: &Frame, spp: u32) -> Result<Aovs, DeviceError> {
        let whole = Region {
            corner: [0, 0],
            size: frame.settings.size,
        };
        Aovs::trace(scene, frame, self.bands(frame, whole), spp)
    }

    /// A region, in the pieces that one launch takes.
    fn bands(&self, frame: &Frame, region: Region) -> impl Iterator<Item = Region> + use<> {
        let ([left, top], [width, height]) = (region.corner, region.size);
        let rows = self.band_tiles(frame) as u32 * TILE_ROWS;
        let band = move |row: u32| Region {
            corner: [left, top + row],
            size: [width, rows.min(height - row)],
        };
        (0..height).step_by(rows as usize).map(band)
    }
}
