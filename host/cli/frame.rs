//! Rendering one picture with progress, warnings, checkpoints and signals.

use std::cell::LazyCell;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use super::console::{self, Progress};
use super::long::Checkpoint;
use super::{Failure, signals};
use crate::checkpoint::{Header, Identity};
use crate::device::DeviceError;
use crate::formats::write::WriteError;
use crate::render::{Crew, Film, Job, Layer, Layers, Model, Rendered, Shard, Task, Watcher, Wish};
use crate::scene::Channel;
use crate::scene::Scene;

const PROGRESS_STEPS: u64 = 10_000;
/// However short the interval, the pause after a checkpoint is this many times its writing.
const REST_FACTOR: u32 = 4;

pub struct Frame<'a> {
    /// It is only looked at when a checkpoint is read or written.
    pub scene: &'a Scene,
    pub model: &'a Arc<Model>,
    pub job: &'a Arc<Job>,
    /// The part of the picture's tiles to render.
    pub shard: Option<Shard>,
    /// For the progress bar.
    pub label: Option<&'static str>,
    pub checkpoint: Option<Checkpoint>,
}

pub struct Traced {
    /// After an interruption, the picture so far.
    pub rendered: Rendered,
    /// For a shard, it holds all samples.
    pub film: Film,
    pub is_interrupted: bool,
    pub is_resumed: bool,
    pub spent_checkpoint: SpentCheckpoint,
}

/// The checkpoint of a finished picture, which is needed until the picture is saved.
pub struct SpentCheckpoint(Option<PathBuf>);

impl SpentCheckpoint {
    pub fn remove(&self) {
        if let Some(path) = &self.0
            && let Err(error) = std::fs::remove_file(path)
            && error.kind() != std::io::ErrorKind::NotFound
        {
            console::note(format_args!(
                "warning: cannot remove {}: {error}",
                console::path(path)
            ));
        }
    }
}

impl Frame<'_> {
    /// Renders until done or interrupted. After an interruption the checkpoint is written.
    pub fn render(&self, crew: &mut Crew) -> Result<Traced, Failure> {
        let identity = LazyCell::new(|| Identity::new(self.scene, self.job));
        let identity = || (*identity).clone();
        let (shard, checkpoint) = (self.shard.unwrap_or(Shard::WHOLE), self.checkpoint.as_ref());
        let earlier = checkpoint
            .map(|checkpoint| checkpoint.read(&identity, shard))
            .transpose()?
            .flatten();
        let (is_resumed, is_kept) = (
            earlier.is_some(),
            checkpoint.is_some_and(|checkpoint| checkpoint.is_kept),
        );
        let task = Task {
            film: earlier.unwrap_or_else(|| Film::new(self.job.size)),
            shard,
            keeps_sums: is_kept || self.shard.is_some(),
        };
        let mut minder = Minder {
            checkpoint,
            identity: &identity,
            shard,
            due: checkpoint.and_then(|checkpoint| Instant::now().checked_add(checkpoint.interval)),
            has_written: false,
            progress: self.label.map(|label| Progress::new(label, PROGRESS_STEPS)),
            shown: 0,
        };
        signals::catch();
        let outcome = crew.render(self.model, self.job, task, &mut minder)?;
        if is_kept || !outcome.is_finished {
            minder.write(&outcome.film)?;
        }
        let is_spent = outcome.is_finished && !is_kept && (is_resumed || minder.has_written);
        Ok(Traced {
            rendered: outcome.rendered,
            film: outcome.film,
            is_interrupted: !outcome.is_finished,
            is_resumed,
            spent_checkpoint: SpentCheckpoint(
                checkpoint
                    .filter(|_| is_spent)
                    .map(|checkpoint| checkpoint.path.clone()),
            ),
        })
    }

    /// Traces the layers of a picture of `spp` samples if any are wanted, and gives those as channels.
    pub fn layers(
        &self,
        crew: &mut Crew,
        wanted: &[Layer],
        spp: u32,
    ) -> Result<(Option<Layers>, Vec<Channel>), DeviceError> {
        if wanted.is_empty() {
            return Ok((None, Vec::new()));
        }
        let layers = crew.layers(self.model, self.job, spp)?;
        let channels = |&layer| layers.channels(layer, &self.scene.geometry, &self.model.packed);
        let channels = wanted.iter().flat_map(channels).collect();
        Ok((Some(layers), channels))
    }
}

struct Minder<'a> {
    checkpoint: Option<&'a Checkpoint>,
    identity: &'a dyn Fn() -> Identity,
    shard: Shard,
    due: Option<Instant>,
    has_written: bool,
    progress: Option<Progress>,
    shown: u64,
}

impl Minder<'_> {
    fn write(&mut self, film: &Film) -> Result<(), WriteError> {
        if let Some(checkpoint) = self.checkpoint.filter(|_| film.most_samples() > 0) {
            Header::new((self.identity)(), self.shard).write(&checkpoint.path, &film.tiles, &[])?;
            self.has_written = true;
        }
        Ok(())
    }
}

impl Watcher for Minder<'_> {
    fn wish(&mut self, done: f64) -> Wish {
        if let Some(progress) = &mut self.progress {
            let reached = self.shown.max((done * PROGRESS_STEPS as f64) as u64);
            progress.advance(reached - std::mem::replace(&mut self.shown, reached));
        }
        if signals::is_interrupted() {
            Wish::Stop
        } else if self.due.is_some_and(|due| Instant::now() >= due) {
            Wish::Save
        } else {
            Wish::GoOn
        }
    }

    fn save(&mut self, film: &Film) {
        let start = Instant::now();
        if let Err(error) = self.write(film) {
            console::note(format_args!("warning: no new checkpoint: {error}"));
        }
        let pause = self
            .checkpoint
            .map(|checkpoint| checkpoint.interval.max(start.elapsed() * REST_FACTOR));
        self.due = pause.and_then(|pause| Instant::now().checked_add(pause));
    }

    fn warn(&mut self, device: &str, error: &DeviceError) {
        console::note(format_args!(
            "warning: {device} failed, and the other devices take its tiles: {error}"
        ));
    }
}
