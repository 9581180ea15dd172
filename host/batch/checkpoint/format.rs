//! The format of checkpoints and parts: a version line, a line of JSON, a body and a checksum.
//!
//! docs/cluster.md describes it, and every later release must read it. A key may be added only with a
//! default, and only if a reader that ignores it still gets the right picture.

use std::fmt::Debug;
use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::mem::offset_of;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gridray_kernels::film::PixelSum;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64, xxh3_128};

use crate::batch::error::JobError;
use crate::batch::shard::Shard;
use crate::engine::{Aov, Film, TILE_ROWS, Tile};
use crate::formats::image::{ImageFormat, Stamp};
use crate::formats::write::{WriteError, resolve, write_atomically};
use crate::scene::limits::{MAX_SAMPLES, check_image_size};
use crate::scene::{Channel, OVERLAY, Tone, ToneMapping, Values, printable};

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
    /// Those of them that are there only to guide the denoiser, and are no layers of the picture.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub guides: Vec<String>,
    /// The frames that a movie's shard has saved.
    pub files: Vec<FrameFile>,
    /// The files that the job names, which a merge must not replace. In the file they are relative to it.
    #[serde(default)]
    pub inputs: Vec<PathBuf>,
    /// The checksums of those that a picture could be written over.
    #[serde(default)]
    pub images: Vec<String>,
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
    /// Whether the finished picture is denoised. The sums never are.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub denoise: bool,
    pub movie: Option<Movie>,
    /// A hash of where things move to, as far as the fingerprint does not tell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub motion: Option<String>,
    /// The colour of an opaque figure where there is no shape.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub background: Option<[f32; 3]>,
    /// A hash of what is drawn over a figure. The first shard's part holds that among its channels.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overlay: Option<String>,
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
    /// Whether it has the same scene and settings as `other`. A file may not record its motion.
    pub fn is_same_job(&self, other: &Self) -> bool {
        let other_motion = self
            .motion
            .as_ref()
            .and(other.motion.as_ref())
            .or(self.motion.as_ref());
        *self
            == Self {
                motion: other_motion.cloned(),
                ..other.clone()
            }
    }

    /// Whether a picture of `other` has the same samples as this one, though perhaps more or fewer.
    pub fn has_samples_of(&self, other: &Self) -> bool {
        let (spp, exposure, tone_mapping) = (self.spp, self.exposure, self.tone_mapping.clone());
        self.is_same_job(&Self {
            spp,
            exposure,
            tone_mapping,
            denoise: self.denoise,
            background: self.background,
            overlay: self.overlay.clone(),
            ..other.clone()
        })
    }

    /// Whether `other` is of the same scene and settings, but by another revision of the renderer.
    pub fn differs_by_revision(&self, other: &Self) -> bool {
        self.fingerprint != other.fingerprint
            && self.fingerprint.split('-').next() == other.fingerprint.split('-').next()
    }

    pub fn digest_of_motion(bytes: &[u8]) -> String {
        format!("{:032x}", xxh3_128(bytes))
    }

    /// A short hash of all its values and of `more`, for a picture's stamp. Unlike the fingerprint it
    /// may change between releases, which at worst renders a frame again.
    pub fn digest(&self, more: &dyn Debug) -> u32 {
        xxh3_64(format!("{self:?}{more:?}").as_bytes()) as u32
    }

    /// The stamp of a picture so far, however many samples the job is to have.
    pub fn stamp_of_unfinished(&self) -> Stamp {
        Stamp {
            job: xxh3_64(self.fingerprint.as_bytes()) as u32,
            picture: 0,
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
    pub fn new(job: Identity, shard: Shard, inputs: Vec<PathBuf>) -> Self {
        let mut inputs: Vec<_> = inputs.iter().map(|input| resolve(input)).collect();
        inputs.sort();
        inputs.dedup();
        let images = inputs
            .iter()
            .filter(|input| ImageFormat::from_path(input).is_ok() && input.is_file());
        Self {
            release: RELEASE.to_owned(),
            kernels: crate::device::gpu::ptx::FINGERPRINT.to_owned(),
            shard,
            job,
            tiles: Vec::new(),
            channels: Vec::new(),
            guides: Vec::new(),
            files: Vec::new(),
            images: images.flat_map(|image| checksum_of_file(image)).collect(),
            inputs,
        }
    }

    /// Whether its sums are of a whole still picture, so that it makes one without any other file.
    pub fn is_whole_picture(&self) -> bool {
        self.shard.count == 1 && self.job.movie.is_none()
    }

    /// Reads the header alone, without testing the checksum.
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        let mut header = read_file_header(path)?;
        let place = resolve(path);
        header
            .inputs
            .iter_mut()
            .for_each(|input| *input = place.with_file_name(&input));
        Ok(header)
    }

    /// Writes a file with this header, atomically.
    pub fn write(
        mut self,
        path: &Path,
        tiles: &[Tile],
        channels: &[Channel],
    ) -> Result<(), WriteError> {
        let folder = resolve(path).with_file_name("");
        let relative = self
            .inputs
            .iter()
            .filter_map(|input| pathdiff::diff_paths(input, &folder));
        // JSON has no room for a name that is not UTF-8.
        self.inputs = relative.filter(|input| input.to_str().is_some()).collect();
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
        write_file(path, &self, sums.chain(values))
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
        read_file(path, |header, body| {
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
                let name = Aov::CHANNELS
                    .into_iter()
                    .chain(OVERLAY)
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

const MAGIC: &str = "gridray film ";
const VERSION: u32 = 1;
const MAX_HEADER_BYTES: u64 = 256 << 20;

/// Why a checkpoint or a part cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {cause}", printable(&path.to_string_lossy()))]
pub struct ReadError {
    path: PathBuf,
    cause: Cause,
}

impl From<ReadError> for JobError {
    fn from(error: ReadError) -> Self {
        Self::Io(error.to_string())
    }
}

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error(transparent)]
    Io(io::Error),
    #[error("it is not a checkpoint or a part")]
    Foreign,
    #[error("it has format version {0}, and this gridray reads version {VERSION}. Update gridray")]
    Version(u32),
    #[error("it is damaged: {0}")]
    Damaged(&'static str),
}

impl From<io::Error> for Cause {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::UnexpectedEof => Self::Damaged("it is cut short"),
            ErrorKind::InvalidData => Self::Damaged("its header makes no sense"),
            _ => Self::Io(error),
        }
    }
}

/// Hashes what is read through it.
struct Hashing {
    file: BufReader<File>,
    hasher: Xxh3Default,
}

impl Read for Hashing {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.file
            .read(bytes)
            .inspect(|&count| self.hasher.update(&bytes[..count]))
    }
}

impl Hashing {
    fn open(path: &Path) -> io::Result<Self> {
        Ok(Self {
            file: BufReader::new(File::open(path)?),
            hasher: Xxh3Default::new(),
        })
    }

    fn line(&mut self, longest: u64) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        (&mut self.file)
            .take(longest)
            .read_until(b'\n', &mut line)?;
        self.hasher.update(&line);
        Ok(line)
    }

    fn header(&mut self) -> Result<Header, Cause> {
        let first = self.line(32)?;
        let version = str::from_utf8(&first)
            .ok()
            .and_then(|line| line.strip_prefix(MAGIC)?.trim_end().parse().ok());
        match version.ok_or(Cause::Foreign)? {
            VERSION => {}
            0 => return Err(Cause::Foreign),
            later => return Err(Cause::Version(later)),
        }
        let header = serde_json::from_slice(&self.line(MAX_HEADER_BYTES)?)
            .ok()
            .filter(Header::is_sound);
        let header = header.ok_or(io::Error::from(ErrorKind::InvalidData))?;
        // Before anything is allocated for it.
        if header.body_bytes() > self.file.get_ref().metadata()?.len() {
            return Err(io::Error::from(ErrorKind::UnexpectedEof).into());
        }
        Ok(header)
    }
}

fn write_file<'a>(
    path: &Path,
    header: &Header,
    body: impl Iterator<Item = &'a [u8]>,
) -> Result<(), WriteError> {
    write_atomically(path, |sink| {
        let mut hasher = Xxh3Default::new();
        let mut put = |bytes: &[u8]| {
            hasher.update(bytes);
            sink.write_all(bytes)
        };
        put(format!("{MAGIC}{VERSION}\n{}\n", serde_json::to_string(header)?).as_bytes())?;
        body.into_iter().try_for_each(put)?;
        sink.write_all(&hasher.digest128().to_le_bytes())
    })
}

fn read_file_header(path: &Path) -> Result<Header, ReadError> {
    let read = || Hashing::open(path)?.header();
    read().map_err(|cause| ReadError {
        path: path.to_owned(),
        cause,
    })
}

fn read_file<T>(
    path: &Path,
    body: impl FnOnce(Header, &mut dyn Read) -> io::Result<T>,
) -> Result<T, ReadError> {
    let read = || {
        let mut file = Hashing::open(path)?;
        let contents = body(file.header()?, &mut file)?;
        let mut checksum = [0; 16];
        file.file.read_exact(&mut checksum)?;
        if checksum != file.hasher.digest128().to_le_bytes() || !file.line(1)?.is_empty() {
            return Err(Cause::Damaged("its checksum is wrong"));
        }
        Ok(contents)
    };
    read().map_err(|cause| ReadError {
        path: path.to_owned(),
        cause,
    })
}

/// The checksum of any file, in hexadecimal.
pub fn checksum_of_file(path: &Path) -> Result<String, ReadError> {
    let read = || {
        let mut file = Hashing::open(path)?;
        io::copy(&mut file, &mut io::sink())?;
        Ok(format!("{:032x}", file.hasher.digest128()))
    };
    read().map_err(|cause| ReadError {
        path: path.to_owned(),
        cause,
    })
}
