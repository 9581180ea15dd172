//! A scene's files: reading a frame of them, and noticing when they change.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::batch::{GeometrySequence, Job, JobError};
use crate::engine::PackedScene;
use crate::scene::Environment;

/// One frame of the scene.
#[derive(Clone)]
pub struct Loaded {
    pub scene: Arc<PackedScene>,
    /// The one that a flag gives.
    pub environment: Option<Environment>,
    pub frame: usize,
    pub frames: usize,
}

/// The inode, length and time of change of a file, which between them tell of any way to save it.
type Stamp = Option<[i64; 4]>;

#[derive(Default)]
pub struct Source {
    opened: Option<Opened>,
    /// As they were before they were last read.
    stamps: BTreeMap<PathBuf, Stamp>,
}

struct Opened {
    job: Job,
    sequence: GeometrySequence,
    environment: Option<Environment>,
}

impl Source {
    /// Reads a frame, or the last if there are fewer. It is the frame that the job's movie would have.
    pub fn read(&mut self, job: &Job, frame: usize) -> Result<Loaded, JobError> {
        let loaded = self.try_read(job, frame);
        let named = match &loaded {
            Ok(loaded) => &loaded.scene.source().files[..],
            Err(JobError::Load(error)) => &[error.file().to_owned()],
            Err(_) => &[],
        };
        self.watch(named.iter().cloned());
        loaded
    }

    fn try_read(&mut self, job: &Job, frame: usize) -> Result<Loaded, JobError> {
        let opened = match self
            .opened
            .take()
            .filter(|opened| opened.job.load == job.load)
        {
            Some(opened) => opened,
            None => {
                self.watch(job.named_inputs());
                Opened {
                    sequence: GeometrySequence::open(&job.scene, &job.load, job.grid)?,
                    environment: job.read_overrides()?.environment,
                    job: job.clone(),
                }
            }
        };
        let opened = self.opened.insert(opened);
        let frames = opened.sequence.frames();
        let frame = frame.min(frames - 1);
        Ok(Loaded {
            scene: opened.sequence.read(frame)?.scene,
            environment: opened.environment.clone(),
            frame,
            frames,
        })
    }

    fn watch(&mut self, files: impl IntoIterator<Item = PathBuf>) {
        for file in files {
            self.stamps
                .entry(file)
                .or_insert_with_key(|file| stamp(file));
        }
    }

    /// Whether a file has changed, or a numbered one has come. If so, the next read starts afresh.
    ///
    /// It asks the file system, since a node is not notified of what other machines write to NFS or Lustre.
    pub fn has_changed(&mut self, job: &Job) -> bool {
        let mut has_changed = job
            .named_inputs()
            .iter()
            .any(|file| !self.stamps.contains_key(file));
        for (file, known) in &mut self.stamps {
            has_changed |= std::mem::replace(known, stamp(file)) != *known;
        }
        self.opened.take_if(|_| has_changed);
        has_changed
    }
}

fn stamp(file: &Path) -> Stamp {
    let found = file.metadata().ok().filter(|found| found.is_file())?;
    Some([
        found.ino() as i64,
        found.size() as i64,
        found.ctime(),
        found.ctime_nsec(),
    ])
}
