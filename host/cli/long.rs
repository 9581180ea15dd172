//! The flags for long jobs, and the checkpoint of one picture.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Failure, console, values};
use crate::checkpoint::{Header, Identity, RELEASE, Saved};
use crate::device::gpu::PTX_FINGERPRINT;
use crate::render::{Film, Shard};
use crate::scene::printable;

#[derive(clap::Args)]
#[command(next_help_heading = "Long jobs")]
pub struct LongArgs {
    /// Carry on from the checkpoint, if there is one, and keep the frames that are there
    #[arg(long)]
    pub resume: bool,
    /// Keep the checkpoint here, also when done, for a later --resume to a higher --spp [default: the output's name with .checkpoint, until done]
    #[arg(long, value_name = "FILE")]
    pub checkpoint: Option<PathBuf>,
    /// The time between checkpoints
    #[arg(long, value_name = "TIME", value_parser = values::duration, default_value = "1m")]
    checkpoint_interval: Duration,
    /// Render only part I of N, counted from 0, to a .part file for `gridray merge`
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
}

/// Where and when a picture's sums are saved.
pub struct Checkpoint {
    pub path: PathBuf,
    pub interval: Duration,
    /// Whether it stays when the picture is done.
    pub is_kept: bool,
    resumes: bool,
    /// A shard's output, which holds sums too.
    part: Option<PathBuf>,
}

/// Whether a name is that of a shard's output.
pub fn is_part(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("part"))
}

impl LongArgs {
    pub fn checkpoint_for(&self, output: &Path) -> Checkpoint {
        Checkpoint {
            path: self
                .checkpoint
                .clone()
                .unwrap_or_else(|| output.with_added_extension("checkpoint")),
            interval: self.checkpoint_interval,
            is_kept: self.checkpoint.is_some(),
            resumes: self.resume,
            part: is_part(output).then(|| output.to_owned()),
        }
    }
}

impl Checkpoint {
    /// The film to carry on with, if there is one and that is asked for.
    pub fn read(&self, job: &dyn Fn() -> Identity, shard: Shard) -> Result<Option<Film>, Failure> {
        if !self.resumes {
            if self.path.exists() {
                let path = console::path(&self.path);
                console::note(format_args!(
                    "warning: starting afresh, which may replace {path}; --resume would carry on from it"
                ));
            }
            return Ok(None);
        }
        self.remove_fragments();
        let mut paths = std::iter::once(&self.path).chain(&self.part);
        let Some(path) = paths.find(|path| path.try_exists().unwrap_or(true)) else {
            return Ok(None);
        };
        let refuse = |cause: String| {
            Failure::Job(format!(
                "{cause}. It is left as it is; to start afresh, leave out --resume"
            ))
        };
        let Saved { header, film, .. } =
            Saved::read(path).map_err(|error| refuse(error.to_string()))?;
        let (name, job) = (console::path(path), job());
        if let Some(mismatch) = mismatch(&header, &job, shard) {
            return Err(refuse(format!("{name} {mismatch}")));
        }
        if header.kernels != PTX_FINGERPRINT || header.release != RELEASE {
            console::note(format_args!(
                "warning: {name} was traced with other kernels or by another release (gridray {}), so the picture may differ from an uninterrupted one",
                printable(&header.release)
            ));
        }
        let own = film
            .tiles
            .iter()
            .enumerate()
            .filter(|(tile, _)| shard.has_tile(film.size, *tile));
        let (tiles, samples) = own.fold((0.0, 0.0), |sum, (_, tile)| {
            (sum.0 + 1.0, sum.1 + f64::from(tile.samples))
        });
        console::note(format_args!(
            "note: resuming from {name}, which has {:.1} samples per pixel",
            samples / f64::max(tiles, 1.0)
        ));
        Ok(Some(film))
    }

    /// Removes the temporary files, named `.NAME.XXXXXX`, of writes that SIGKILL cut short.
    fn remove_fragments(&self) {
        let (Some(folder), Some(name)) = (self.path.parent(), self.path.file_name()) else {
            return;
        };
        let prefix = [b".", name.as_encoded_bytes(), b"."].concat();
        for entry in folder.join(".").read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name();
            let suffix = name.as_encoded_bytes().strip_prefix(prefix.as_slice());
            if suffix.is_some_and(|suffix| {
                suffix.len() == 6 && suffix.iter().all(u8::is_ascii_alphanumeric)
            }) {
                // One that stays only takes room.
                let _ = std::fs::remove_file(entry.path());
            }
        }
    }
}

fn mismatch(header: &Header, job: &Identity, shard: Shard) -> Option<String> {
    let most = header.tiles.iter().copied().max().unwrap_or(0);
    if header.job.size != job.size {
        let [[width, height], [new_width, new_height]] = [header.job.size, job.size];
        Some(format!(
            "holds {width}x{height} pixels, not {new_width}x{new_height}"
        ))
    } else if header.job.fingerprint != job.fingerprint || header.job.movie.is_some() {
        Some(format!("belongs to {}", another_job(&header.release)))
    } else if header.shard != shard {
        Some(format!("holds shard {}, not {shard}", header.shard))
    } else if most > job.spp {
        Some(format!(
            "already has up to {most} samples per pixel, so it needs --spp {most} or more"
        ))
    } else {
        None
    }
}

/// What a file with another fingerprint belongs to, given the release that wrote it.
pub fn another_job(release: &str) -> String {
    let mut text = "another scene or other settings".to_owned();
    if release != RELEASE {
        text += &format!(
            ", or else gridray {}, which wrote it and can finish it, made other shapes, lights or another view of the scene",
            printable(release)
        );
    }
    text
}
