//! Rendering a movie's frames one after another on the same devices.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::camera_path::CameraPath;
use super::destination::{Destination, close_video};
use super::geometry_sequence::{FrameGeometry, GeometrySequence};
use super::pipeline::Lanes;
use crate::batch::checkpoint::{
    self, Checkpoint, Fingerprinter, Header, Identity, Search, checksum_of_file, movie_fingerprint,
};
use crate::batch::error::{JobError, shown};
use crate::batch::job::Job;
use crate::batch::job_files::JobFiles;
use crate::batch::picture::{Pictures, Request, picture_of, save};
use crate::batch::progress::Progress;
use crate::batch::report::Report;
use crate::batch::scheduler::RenderResult;
use crate::batch::shard::Shard;
use crate::batch::warnings;
use crate::engine::{CameraError, Frame, Overrides};
use crate::formats::image::{ImageFormat, Stamp, read_label};
use crate::formats::video::Video;
use crate::scene::{Channel, Moment};

/// The frames of one turn about a still scene.
const USUAL_TURN: usize = 120;

/// What each frame of a movie is, whichever of them a run renders.
pub struct Movie<'a> {
    job: &'a Job,
    sequence: &'a GeometrySequence,
    overrides: Overrides,
    path: CameraPath,
    /// The frames of the whole movie.
    pub length: usize,
    /// The first shapes, as the camera of frame 0 sees them.
    pub first_frame: Frame,
    first_identity: OnceLock<Identity>,
}

impl<'a> Movie<'a> {
    pub fn new(
        job: &'a Job,
        sequence: &'a GeometrySequence,
        overrides: Overrides,
    ) -> Result<Self, JobError> {
        let first = &sequence.first.scene;
        let length = sequence.frames().max(first.source().camera_keys.frames());
        let usual_turn = if length > 1 { length } else { USUAL_TURN };
        let turn = job
            .turntable
            .map(|frames| frames.map_or(usual_turn, |frames| frames as usize));
        let path =
            CameraPath::new(sequence, &overrides, turn).map_err(|error| in_frame(job, 0, error))?;
        Ok(Self {
            first_frame: path
                .frame(0, first, &overrides)
                .map_err(|error| in_frame(job, 0, error))?,
            length: length.max(turn.unwrap_or(0)),
            first_identity: OnceLock::new(),
            job,
            sequence,
            overrides,
            path,
        })
    }

    /// That of every frame.
    pub fn size(&self) -> [u32; 2] {
        self.overrides.size(&self.sequence.first.scene)
    }

    fn first_identity(&self) -> &Identity {
        let shapes = || self.sequence.first.digest();
        self.first_identity
            .get_or_init(|| Fingerprinter::default().identity_with(&self.first_frame, shapes()))
    }

    /// What the stamps of all its frames have in common.
    pub fn stamp(&self) -> u32 {
        let last = self
            .path
            .camera(self.length - 1, &self.sequence.first.scene.source().camera);
        self.first_identity()
            .digest(&(&self.job.aovs, self.length, last))
    }

    /// What all parts of a movie of these frames have in common.
    pub fn identity(
        &self,
        frames: &[usize],
        changing_files: &[PathBuf],
    ) -> Result<Identity, JobError> {
        let first = self.first_identity();
        let last = frames[frames.len() - 1].min(self.sequence.frames() - 1);
        let last = (last > 0)
            .then(|| self.sequence.scenes.read(last))
            .transpose()?;
        let own_camera = &self.sequence.first.scene.source().camera;
        let cameras = frames.iter().map(|&frame| {
            self.path
                .camera(frame, &self.overrides.camera.or(own_camera))
        });
        // Two trajectories may differ only between their first and last frames.
        let existing = changing_files.iter().filter(|file| file.is_file());
        let checksums = existing
            .map(|file| checksum_of_file(file))
            .collect::<Result<Vec<_>, _>>()?;
        Ok(Identity {
            fingerprint: movie_fingerprint(&first.fingerprint, cameras, last.as_ref()),
            motion: (!checksums.is_empty())
                .then(|| Identity::digest_of_motion(checksums.concat().as_bytes())),
            movie: Some(checkpoint::Movie {
                frames: frames.iter().map(|&frame| frame as u32).collect(),
                fps: self.job.fps.unwrap_or(Job::DEFAULT_FPS),
            }),
            ..first.clone()
        })
    }
}

fn in_frame(job: &Job, frame: usize, error: CameraError) -> JobError {
    JobError::Failed(format!("{}, frame {frame}: {error}", shown(&job.scene)))
}

pub struct SequenceRenderer<'a> {
    movie: &'a Movie<'a>,
    pictures: Pictures<'a>,
    checkpoints: Search<'a>,
    fingerprinter: Fingerprinter,
    /// The latest frame's shapes.
    geometry: FrameGeometry,
    warnings: HashSet<String>,
    report: Report,
    has_seen_shapes: bool,
}

/// A frame that is yet to be saved.
struct Traced {
    frame: Arc<Frame>,
    result: RenderResult,
    channels: Vec<Channel>,
    /// `None` for a frame of a video.
    file: Option<FrameFile>,
}

struct FrameFile {
    path: PathBuf,
    stamp: Stamp,
    header: Header,
    checkpoint: Checkpoint,
}

impl<'a> SequenceRenderer<'a> {
    pub fn new(
        movie: &'a Movie,
        pictures: Pictures<'a>,
        files: &'a JobFiles,
        report: Report,
    ) -> Self {
        Self {
            checkpoints: Search::new(movie.job, files, &report.output),
            fingerprinter: Fingerprinter::default(),
            geometry: movie.sequence.first.clone(),
            warnings: HashSet::new(),
            has_seen_shapes: false,
            movie,
            pictures,
            report,
        }
    }

    /// Reads, traces and saves `frames`, each step beside the others.
    pub fn run(mut self, destination: &Destination, frames: &[usize]) -> Result<Report, JobError> {
        let (movie, progress) = (self.movie, self.pictures.progress);
        let (sequence, [width, height]) = (movie.sequence, movie.size());
        self.warn_of_scene();
        progress.advance("rendering", 0.0);
        let fps = movie.job.fps.unwrap_or(Job::DEFAULT_FPS);
        let mut video = match destination {
            Destination::Video(path) => {
                Some(Video::start(path, fps, |warning| progress.warn(warning))?)
            }
            _ => None,
        };
        let is_stamped = video.is_none();
        let time = |index: usize| frames[index].min(sequence.frames() - 1);
        let read = |index: usize| {
            let has_moved = index == 0 || time(index) != time(index - 1);
            let geometry = has_moved.then(|| sequence.read(time(index))).transpose()?;
            // Hashing here keeps it off the thread that drives the device.
            Ok(geometry.inspect(|geometry| {
                drop(is_stamped.then(|| (geometry.digest(), geometry.motion())))
            }))
        };
        let lanes = Lanes::new(
            sequence.first.scene.geometry().shape_count,
            width as usize * height as usize,
        );
        let outcome = lanes.run(
            frames.len(),
            read,
            |index, geometry| {
                let share = |done: f64| (index as f64 + done) / frames.len() as f64;
                self.trace(
                    frames[index],
                    geometry,
                    destination.file(frames[index]),
                    &share,
                )
            },
            |traced| traced.map_or(Ok(Vec::new()), |traced| encode(traced, progress)),
            |png| Ok(video.as_mut().map_or(Ok(()), |video| video.push(&png))?),
        );
        match video {
            Some(video) => close_video(video, outcome, progress),
            None => outcome,
        }?;
        if self.report.frames > 0 && !self.has_seen_shapes {
            progress.warn(warnings::EMPTY_PICTURE);
        }
        Ok(self.report)
    }

    /// Gives each of the readers' warnings once.
    fn warn_of_scene(&mut self) {
        for warning in &self.geometry.scene.source().warnings {
            if self.warnings.insert(warning.clone()) {
                self.pictures.progress.warn(warning);
            }
        }
    }

    /// Traces a frame, unless it is kept from before. Without new `geometry`, its shapes are those of
    /// the frame before.
    fn trace(
        &mut self,
        number: usize,
        geometry: Option<FrameGeometry>,
        path: Option<PathBuf>,
        share: &dyn Fn(f64) -> f64,
    ) -> Result<Option<Traced>, JobError> {
        let (movie, job, progress) = (self.movie, self.movie.job, self.pictures.progress);
        let advice = path
            .as_ref()
            .map(|_| format!("; {} carries on", job.option("resume")))
            .unwrap_or_default();
        let interrupted = || JobError::Interrupted(format!("stopped in frame {number}{advice}"));
        if progress.is_cancelled() {
            return Err(interrupted());
        }
        if let Some(geometry) = geometry {
            self.geometry = geometry;
            self.warn_of_scene();
        }
        let frame = movie
            .path
            .frame(number, &self.geometry.scene, &movie.overrides);
        let mut frame = frame.map_err(|error| in_frame(job, number, error))?;
        frame.overlay.moment = Moment {
            frame: number,
            time: self.geometry.time,
        };
        let frame = Arc::new(frame);

        let (mut file, mut earlier) = (None, None);
        if let Some(path) = path {
            let identity = Identity {
                motion: self.geometry.motion(),
                ..self
                    .fingerprinter
                    .identity_with(&frame, self.geometry.digest())
            };
            let stamp = Stamp {
                job: movie.stamp(),
                picture: identity.digest(&(&job.aovs, job.overrides.time_limit)),
            };
            if job.resume && read_label(&path).is_ok_and(|label| label.stamp == Some(stamp)) {
                return Ok(None);
            }
            let header = Header::new(identity, Shard::WHOLE, Vec::new());
            let checkpoint;
            (checkpoint, earlier) = self.checkpoints.open(&path, &|| header.clone(), progress)?;
            file = Some(FrameFile {
                path,
                stamp,
                header,
                checkpoint,
            });
        }
        let (header, checkpoint) = file
            .as_mut()
            .map(|file| (&file.header, &mut file.checkpoint))
            .unzip();
        let mut result = self.pictures.render(Request {
            frame: &frame,
            shard: None,
            checkpoint: checkpoint.map(|checkpoint| (checkpoint, earlier)),
            header: &|| {
                header
                    .expect("a frame with a checkpoint has a header")
                    .clone()
            },
            share,
        })?;
        let denoised = match result.is_finished {
            true => self.pictures.denoised(&frame, &result),
            false => Err(interrupted()),
        };
        if let (Err(_), Some(file)) = (&denoised, &mut file) {
            file.checkpoint
                .write(&|| file.header.clone(), &result.film)?;
        }
        let denoised = denoised.map_err(|error| match error {
            JobError::Interrupted(_) => interrupted(),
            error => error,
        })?;

        let channels = self.pictures.aovs(&frame, &result)?;
        if job.check {
            self.pictures.check(&frame, &result, &channels)?;
        }
        if self.report.frames == 0 && self.geometry.motion().is_none() {
            warnings::of_buried_camera(&frame, &result.image, progress);
        }
        result.image = denoised.unwrap_or(result.image);
        self.has_seen_shapes |= !result.is_empty;
        self.report.add(&result);
        Ok(Some(Traced {
            frame,
            result,
            channels,
            file,
        }))
    }
}

/// Saves a frame that has a file of its own, and gives any other as a PNG for the video.
fn encode(
    Traced {
        frame,
        result,
        channels,
        file,
    }: Traced,
    progress: &dyn Progress,
) -> Result<Vec<u8>, JobError> {
    let mut picture = picture_of(
        &frame,
        &result,
        &channels,
        file.as_ref().map(|file| file.stamp),
    );
    let mut png = Vec::new();
    if let Some(FrameFile {
        path,
        header,
        mut checkpoint,
        ..
    }) = file
    {
        let write = || Ok(picture.write(&path)?);
        save(
            write,
            &mut checkpoint,
            (&|| header.clone(), &result.film),
            progress,
        )?;
    } else {
        // A video has no alpha channel, but a figure's background needs the coverage.
        picture.alpha = picture.alpha.filter(|_| picture.background.is_some());
        let encoded = picture.encode(ImageFormat::Png, &mut png);
        encoded.map_err(|error| JobError::Io(error.to_string()))?;
    }
    Ok(png)
}
