//! The files that hold unfinished work: checkpoints, and the parts that shards write.
//!
//! docs/cluster.md describes the format, which every later release must read. A key may be added
//! only with a default, and only if a reader that ignores it still gets the right picture.

mod encoding;
mod envelope;
mod fingerprint;
mod movie;

pub use envelope::ReadError;
pub use fingerprint::{fingerprint, movie_fingerprint};
pub use movie::{frames_of_movie_part, write_movie_part};

use std::io::{self, Read};
use std::mem::offset_of;
use std::path::Path;
use std::sync::Arc;

use gridray_kernels::film::PixelSum;
use serde::{Deserialize, Serialize};

use crate::formats::write::WriteError;
use crate::render::{Film, Job, Layer, Shard, TILE_ROWS, Tile};
use crate::scene::limits::{MAX_SAMPLES, check_image_size};
use crate::scene::{Channel, Tone, Values};
use crate::scene::{Scene, ToneMapping};

/// The version of this program.
pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

// Tiles are stored as they lie in memory. If that changes, they must be converted here.
const _: () = assert!(
    cfg!(target_endian = "little")
        && TILE_ROWS == 8
        && size_of::<PixelSum>() == 32
        && offset_of!(PixelSum, radiance) == 0
        && offset_of!(PixelSum, rays) == 24
        && offset_of!(PixelSum, covered) == 28
);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    /// The version of the program that wrote it, which only explains a mismatch.
    pub release: String,
    /// Of the PTX that traced the latest samples.
    pub kernels: String,
    pub shard: Shard,
    pub job: Identity,
    /// The samples of each tile whose sums follow, and 0 for the others.
    pub tiles: Vec<u32>,
    /// The names of the layers' channels, which follow the sums.
    pub channels: Vec<String>,
    /// The frames that a movie's shard has saved.
    pub files: Vec<FrameFile>,
}

/// What all parts of one job have in common.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub fingerprint: String,
    pub size: [u32; 2],
    pub spp: u32,
    pub spd: bool,
    pub transparent: bool,
    pub exposure: f32,
    pub tone_mapping: String,
    pub movie: Option<Movie>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Movie {
    /// The frames of all shards.
    pub frames: Vec<u32>,
    pub fps: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FrameFile {
    pub frame: u32,
    /// The file's name is the part's, with this in place of its extension.
    pub extension: String,
    pub checksum: String,
}

/// A whole file.
pub struct Saved {
    pub header: Header,
    pub film: Film,
    pub channels: Vec<Channel>,
}

impl Identity {
    pub fn new(scene: &Scene, job: &Job) -> Self {
        let tone = Tone::of(&scene.settings);
        let curve = ToneMapping::NAMES
            .into_iter()
            .find(|&(_, curve)| curve == tone.mapping);
        Self {
            fingerprint: fingerprint(scene, job),
            size: job.size,
            spp: job.spp,
            spd: job.spd,
            transparent: job.transparent,
            exposure: tone.exposure,
            tone_mapping: curve.expect("each curve has a name").0.to_owned(),
            movie: None,
        }
    }

    pub fn tone(&self) -> Tone {
        let curve = ToneMapping::NAMES
            .into_iter()
            .find(|&(name, _)| name == self.tone_mapping);
        Tone {
            exposure: self.exposure,
            mapping: curve.map(|(_, curve)| curve).unwrap_or_default(),
        }
    }
}

impl Header {
    pub fn new(job: Identity, shard: Shard) -> Self {
        let kernels = crate::device::gpu::PTX_FINGERPRINT.to_owned();
        Self {
            release: RELEASE.to_owned(),
            kernels,
            shard,
            job,
            tiles: Vec::new(),
            channels: Vec::new(),
            files: Vec::new(),
        }
    }

    /// Reads the header alone, without testing the checksum.
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        envelope::read_header(path)
    }

    /// Writes a file with this header, atomically.
    pub fn write(
        mut self,
        path: &Path,
        tiles: &[Tile],
        channels: &[Channel],
    ) -> Result<(), WriteError> {
        self.tiles = tiles.iter().map(|tile| tile.samples).collect();
        self.channels = channels
            .iter()
            .map(|channel| channel.name.to_owned())
            .collect();
        let sums = tiles
            .iter()
            .map(|tile| bytemuck::cast_slice(tile.sums.as_slice()));
        let values = channels.iter().map(|channel| match &channel.values {
            Values::Floats(values) => bytemuck::cast_slice(values),
            Values::Indices(values) => bytemuck::cast_slice(values),
        });
        envelope::write(path, &self, sums.chain(values))
    }

    /// The bytes of the sums and layers that follow a sound header.
    fn body_bytes(&self) -> u64 {
        let film = Film::new(self.job.size);
        let stored = (0..self.tiles.len()).filter(|&tile| self.tiles[tile] > 0);
        let sums: u64 = stored.map(|tile| u64::from(film.pixels(tile))).sum();
        let [width, height] = self.job.size.map(u64::from);
        sums * size_of::<PixelSum>() as u64 + 4 * width * height * self.channels.len() as u64
    }

    fn is_sound(&self) -> bool {
        let Identity {
            size,
            spd,
            tone_mapping,
            movie,
            ..
        } = &self.job;
        // The SPD's conditions trace a row and a column more than the picture has.
        check_image_size(size.map(|side| side.saturating_sub(u32::from(*spd)))).is_ok()
            && self.shard.is_valid()
            && ToneMapping::NAMES
                .iter()
                .any(|(name, _)| name == tone_mapping)
            && !self
                .files
                .iter()
                .any(|file| file.extension.contains(std::path::is_separator))
            && self.tiles.len()
                == if movie.is_some() {
                    0
                } else {
                    Film::new(*size).tiles.len()
                }
            && self.tiles.iter().all(|&samples| samples <= MAX_SAMPLES)
    }
}

impl Saved {
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        envelope::read(path, |header, body| {
            let mut film = Film::new(header.job.size);
            for (index, &samples) in header
                .tiles
                .iter()
                .enumerate()
                .filter(|(_, samples)| **samples > 0)
            {
                film.tiles[index] = Tile {
                    samples,
                    sums: Arc::new(read_values(body, film.pixels(index))?),
                };
            }
            let pixels = film.size[0] * film.size[1];
            let channel = |name: &String| {
                let name = Layer::CHANNELS
                    .into_iter()
                    .find(|known| known == name)
                    .ok_or(io::ErrorKind::InvalidData)?;
                let values = if name.starts_with("id.") {
                    Values::Indices(read_values(body, pixels)?)
                } else {
                    Values::Floats(read_values(body, pixels)?)
                };
                Ok(Channel { name, values })
            };
            let channels = header
                .channels
                .iter()
                .map(channel)
                .collect::<io::Result<_>>()?;
            Ok(Self {
                header,
                film,
                channels,
            })
        })
    }
}

fn read_values<T: bytemuck::Pod>(body: &mut dyn Read, count: u32) -> io::Result<Vec<T>> {
    let values = bytemuck::try_zeroed_vec(count as usize);
    let mut values = values.map_err(|()| io::ErrorKind::OutOfMemory)?;
    body.read_exact(bytemuck::cast_slice_mut(&mut values))?;
    Ok(values)
}
