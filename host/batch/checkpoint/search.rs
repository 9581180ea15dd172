//! Finding a picture's checkpoint. One of the same job is carried on, and any other file is kept.

use std::path::{Path, PathBuf};

use super::format::{Header, RELEASE, Saved};
use crate::batch::error::{JobError, shown};
use crate::batch::job::{Job, is_part};
use crate::batch::job_files::JobFiles;
use crate::batch::progress::Progress;
use crate::device::gpu::ptx;
use crate::engine::Film;
use crate::formats::write::remove_fragments;
use crate::scene::printable;

/// Where one picture's sums are saved. The file there, if any, is this job's.
pub struct Checkpoint {
    path: PathBuf,
    /// Whether it stays when the picture is done.
    pub is_kept: bool,
    exists: bool,
}

impl Checkpoint {
    /// Saves the film, if it has any samples.
    pub fn write(&mut self, header: &dyn Fn() -> Header, film: &Film) -> Result<(), JobError> {
        if film.most_samples() > 0 {
            header().write(&self.path, &film.tiles, &[])?;
            self.exists = true;
        }
        Ok(())
    }

    /// Its path, once there is a file.
    pub fn saved_at(&self) -> Option<&Path> {
        self.exists.then_some(&self.path)
    }

    pub fn remove(&mut self, progress: &dyn Progress) {
        if std::mem::take(&mut self.exists)
            && let Err(error) = std::fs::remove_file(&self.path)
            && error.kind() != std::io::ErrorKind::NotFound
        {
            progress.warn(&format!("cannot remove {}: {error}", shown(&self.path)));
        }
    }
}

/// The checkpoints in the folder of a job's output. A picture's own is `OUTPUT.checkpoint`, or, while
/// other jobs hold that name, `OUTPUT.2.checkpoint` and so on.
pub struct Search<'a> {
    job: &'a Job,
    files: &'a JobFiles,
    names: Vec<PathBuf>,
}

impl<'a> Search<'a> {
    pub fn new(job: &'a Job, files: &'a JobFiles, output: &Path) -> Self {
        let entries = output
            .with_file_name(".")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        let names = entries.map(|entry| output.with_file_name(entry.file_name()));
        let mut names: Vec<_> = names
            .filter(|name| name.extension().is_some_and(|end| end == "checkpoint"))
            .collect();
        names.sort();
        Self { job, files, names }
    }

    /// The checkpoint of the picture that goes to `output`, and the samples to carry on from.
    pub fn open(
        &self,
        output: &Path,
        header: &dyn Fn() -> Header,
        progress: &dyn Progress,
    ) -> Result<(Checkpoint, Option<Film>), JobError> {
        let job = self.job;
        let named = job.checkpoint.as_ref();
        let candidates: Vec<_> = match named {
            // An empty file, as `mktemp` leaves it, holds nothing to lose.
            Some(path) => Vec::from_iter(
                path.metadata()
                    .is_ok_and(|file| file.len() > 0 || !file.is_file())
                    .then_some(path),
            ),
            None => self
                .names
                .iter()
                .filter(|name| belongs_to(name, output))
                .collect(),
        };
        let mut found = Vec::new();
        let mut refusal = None;
        for path in candidates {
            match usable(job, path, header) {
                Ok(saved) => found.push((path.as_path(), saved)),
                Err(cause) => refusal = refusal.or(Some(cause)),
            }
        }
        let samples = |saved: &Saved| {
            saved
                .header
                .tiles
                .iter()
                .map(|&samples| u64::from(samples))
                .sum::<u64>()
        };
        let mut best = found.into_iter().max_by_key(|(_, saved)| samples(saved));
        let path = match (named, &best) {
            (Some(path), _) => path.clone(),
            (None, Some((path, _))) => path.to_path_buf(),
            (None, None) => self.free_name(output),
        };
        let exists = best.is_some();
        if let Some(part) = self.finished_part(output, header)?
            && best
                .as_ref()
                .is_none_or(|(_, saved)| samples(saved) < samples(&part))
        {
            best = Some((output, part));
        }

        match refusal {
            Some(cause) if named.is_some() => {
                return Err(JobError::Failed(format!(
                    "{cause}. It is left as it is; give {} another name",
                    job.option("checkpoint")
                )));
            }
            Some(cause) if best.is_none() && job.resume && !job.is_movie() => {
                return Err(JobError::Failed(format!(
                    "{cause}. It is left as it is; to start afresh, leave out {}",
                    job.option("resume")
                )));
            }
            Some(cause) if best.is_none() => progress.note(&format!(
                "{cause}. It is kept, and this picture starts afresh"
            )),
            _ => {}
        }
        if job.resume && !job.is_movie() || exists {
            remove_fragments(&path);
        }
        let checkpoint = Checkpoint {
            path,
            is_kept: named.is_some(),
            exists,
        };
        Ok((
            checkpoint,
            best.map(|(path, saved)| announce(path, saved, progress)),
        ))
    }

    /// A shard's earlier output holds sums too. It is replaced by another job's, like any output, but
    /// not by fewer samples of its own.
    fn finished_part(
        &self,
        output: &Path,
        header: &dyn Fn() -> Header,
    ) -> Result<Option<Saved>, JobError> {
        if !is_part(output) || !output.is_file() {
            return Ok(None);
        }
        let is_this_job = Header::read(output).is_ok_and(|earlier| {
            let now = header();
            earlier.job.has_samples_of(&now.job) && earlier.shard == now.shard
        });
        match usable(self.job, output, header) {
            Ok(saved) => Ok(Some(saved)),
            Err(cause) if self.job.resume || (is_this_job && Saved::read(output).is_ok()) => {
                Err(JobError::Failed(format!(
                    "{cause}. It is left as it is; to start afresh, remove it"
                )))
            }
            Err(_) => Ok(None),
        }
    }

    fn free_name(&self, output: &Path) -> PathBuf {
        let name = |number: u32| match number {
            1 => output.with_added_extension("checkpoint"),
            _ => output.with_added_extension(format!("{number}.checkpoint")),
        };
        let is_free = |name: &PathBuf| !self.names.contains(name) && !self.files.has(name);
        (1..).map(name).find(is_free).expect("some name is free")
    }
}

fn belongs_to(checkpoint: &Path, output: &Path) -> bool {
    let stem = checkpoint.with_extension("");
    let is_numbered = stem
        .extension()
        .and_then(|end| end.to_str())
        .is_some_and(|end| end.parse::<u32>().is_ok());
    stem == output || (is_numbered && stem.with_extension("") == output)
}

/// The file, if this picture can carry on from it, and else why not.
fn usable(job: &Job, path: &Path, header: &dyn Fn() -> Header) -> Result<Saved, String> {
    let earlier = Header::read(path).map_err(|error| error.to_string())?;
    let now = header();
    let most = earlier.tiles.iter().copied().max().unwrap_or(0);
    let mismatch = if earlier.job.size != now.job.size {
        let [[width, height], [new_width, new_height]] = [earlier.job.size, now.job.size];
        format!("holds {width}x{height} pixels, not {new_width}x{new_height}")
    } else if !earlier.job.has_samples_of(&now.job) {
        let cause = match earlier.job.differs_by_revision(&now.job) {
            true => {
                "was traced by a release that draws this scene's materials or light differently"
                    .to_owned()
            }
            false => format!("belongs to {}", another_job(&earlier.release)),
        };
        match earlier.is_whole_picture() {
            true => format!(
                "{cause}. `gridray merge {} -o OLD.png` turns it into its picture",
                shown(path)
            ),
            false => cause,
        }
    } else if earlier.shard != now.shard {
        format!("holds shard {}, not {}", earlier.shard, now.shard)
    } else if most > now.job.spp {
        format!(
            "already has up to {most} samples per pixel, so it needs {} {most} or more",
            job.option("spp")
        )
    } else {
        return Saved::read(path).map_err(|error| error.to_string());
    };
    Err(format!("{} {mismatch}", shown(path)))
}

fn announce(path: &Path, Saved { header, film, .. }: Saved, progress: &dyn Progress) -> Film {
    let name = shown(path);
    if header.kernels != ptx::FINGERPRINT || header.release != RELEASE {
        progress.warn(&format!(
            "{name} was traced with other kernels or by another release (gridray {}), so the picture may differ from an uninterrupted one",
            printable(&header.release)
        ));
    }
    let own = (0..film.tiles.len()).filter(|&tile| header.shard.has_tile(film.size, tile));
    let samples: f64 = own
        .clone()
        .map(|tile| f64::from(film.tiles[tile].samples))
        .sum();
    let mean = samples / own.count().max(1) as f64;
    progress.note(&format!(
        "resuming from {name}, which has {mean:.1} samples per pixel"
    ));
    film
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
