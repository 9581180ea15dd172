//! Getting a shot onto the page: a preview at once, then more samples while it rests, and at last the
//! very pixels that `render` would save.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::link::Link;
use super::pace::{Cost, Pace, pixels};
use super::progressive::Progressive;
use super::protocol::Caption;
use super::shot::Shot;
use super::strips::{self, Encoding};
use crate::accel::BuildOptions;
use crate::batch::{GUIDES, JobError, Scheduler};
use crate::denoise::{DenoiseError, Denoiser};
use crate::device::Device;
use crate::engine::{Aovs, Frame};
use crate::formats::image::Picture;
use crate::scene::{Channel, Image};

/// For this long after a change the device stays free, since the next change is likely on its way.
const REST_TIME: Duration = Duration::from_millis(120);
/// Showing the picture so far takes at most one part in so many of the time.
const SHOW_FACTOR: u32 = 5;
const PREVIEW: Encoding = Encoding::Jpeg(75);
const SO_FAR: Encoding = Encoding::Jpeg(88);

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Preview,
    Rest,
    Refine,
    Polish,
    Done,
}

pub struct Painter {
    pub scheduler: Scheduler,
    pub denoiser: Denoiser,
    pace: Pace,
    preview: Progressive,
    picture: Progressive,
    /// The picture without its noise, and the samples that it had then.
    denoised: Option<(Image, u32)>,
    /// A figure's overlay, with its description. Previews go without, since it takes many rays.
    overlay: Option<(String, Vec<Channel>)>,
    phase: Phase,
    /// When the phase may begin, and when the picture so far is next shown.
    start: Instant,
    show_time: Instant,
}

impl Painter {
    pub fn new(device: Arc<dyn Device>, options: BuildOptions) -> Self {
        Self {
            scheduler: Scheduler::new(vec![device], options),
            denoiser: Denoiser::default(),
            pace: Pace::default(),
            preview: Progressive::default(),
            picture: Progressive::default(),
            denoised: None,
            overlay: None,
            phase: Phase::Done,
            start: Instant::now(),
            show_time: Instant::now(),
        }
    }

    /// Turns to another shot, and keeps the samples so far if they suit it.
    pub fn begin(&mut self, shot: &Shot, before: Option<&Shot>) {
        let alike = before.filter(|before| before.has_samples_of(shot));
        let settings = &shot.frame.settings;
        self.phase = match (alike, self.phase) {
            (None, _) | (_, Phase::Preview) => Phase::Preview,
            // The preview still holds, as while a trajectory's next frame is read.
            (Some(before), Phase::Rest) if before.frame.settings.tone == settings.tone => return,
            (_, Phase::Rest) => Phase::Preview,
            _ if self.picture.most_samples() > settings.spp => Phase::Preview,
            _ => Phase::Refine,
        };
        (self.start, self.show_time) = (Instant::now(), Instant::now());
    }

    /// How long it is until there is a step to take, unless that waits for an event.
    pub fn next_step(&self, link: &Link, is_loading: bool) -> Option<Duration> {
        let is_ready = match self.phase {
            Phase::Preview => link.is_free(),
            Phase::Rest | Phase::Refine => !is_loading,
            Phase::Polish => link.is_free() && !is_loading,
            Phase::Done => false,
        };
        is_ready.then(|| self.start.saturating_duration_since(Instant::now()))
    }

    /// Does a little of the work. Only denoising takes long, and is put off if `is_interrupted`.
    pub fn step(
        &mut self,
        shot: &Shot,
        link: &mut Link,
        is_interrupted: &(dyn Fn() -> bool + Sync),
    ) -> Result<(), JobError> {
        let frame = &*shot.frame;
        match self.phase {
            Phase::Preview => {
                self.send_preview(shot, link)?;
                (self.phase, self.start) = (Phase::Rest, Instant::now() + REST_TIME);
            }
            Phase::Rest => {
                let rows = self.pace.rows_per_step(frame.settings.size[0]);
                let (_, batch) = self.pace.preview(frame.settings.size, f64::INFINITY);
                self.picture
                    .start(self.scheduler.first(), frame, rows, batch)?;
                (self.denoised, self.overlay, self.phase) = (None, None, Phase::Refine);
            }
            Phase::Refine if self.picture.samples < frame.settings.spp => {
                self.picture.step(self.scheduler.first(), frame)?;
                let is_last = self.picture.samples == frame.settings.spp;
                if !is_last && link.is_free() && Instant::now() >= self.show_time {
                    self.show(shot, link, is_interrupted)?;
                }
            }
            Phase::Refine => {
                link.drop_waiting();
                if self.show(shot, link, is_interrupted)? {
                    (self.phase, self.start) = (Phase::Polish, Instant::now() + REST_TIME);
                }
            }
            Phase::Polish => {
                self.send_picture(shot, link, frame.settings.size[1], Encoding::Png);
                self.phase = Phase::Done;
            }
            Phase::Done => {}
        }
        Ok(())
    }

    fn send_preview(&mut self, shot: &Shot, link: &mut Link) -> Result<(), JobError> {
        let (size, samples) = self
            .pace
            .preview(shot.frame.settings.size, link.parcel_bytes());
        let (frame, worker) = (shot.resized(size), self.scheduler.first());
        self.preview.start(worker, &frame, size[1], samples)?;
        let start = Instant::now();
        self.preview.step(worker, &frame)?;
        let traced = Instant::now();
        self.preview.resolve()?;
        let strips = strips::encode(&picture_of(&self.preview, &frame), size[1], PREVIEW);
        let bytes: usize = strips.iter().map(|strip| strip.file.len()).sum();
        self.pace.record(Cost {
            tracing: (traced - start).as_secs_f64()
                / f64::from(self.preview.samples)
                / pixels(size),
            encoding: traced.elapsed().as_secs_f64() / pixels(size),
            bytes: bytes as f64 / pixels(size),
        });
        link.send_whole(
            Caption {
                size,
                ..shot.caption.clone()
            },
            &strips,
        );
        Ok(())
    }

    /// Sends the picture so far, unless denoising it is interrupted.
    fn show(
        &mut self,
        shot: &Shot,
        link: &mut Link,
        is_interrupted: &(dyn Fn() -> bool + Sync),
    ) -> Result<bool, JobError> {
        let (start, samples) = (Instant::now(), self.picture.samples);
        let rows = self.picture.resolve()?;
        let description = shot.frame.overlay.description();
        if self.overlay.as_ref().is_none_or(|it| it.0 != description) {
            let channels = self.scheduler.first().scene.draw_overlay(&shot.frame)?;
            self.overlay = Some((description, channels));
        }
        let is_current = self
            .denoised
            .as_ref()
            .is_some_and(|&(_, then)| then == samples);
        if shot.frame.settings.denoise && samples > 0 && !is_current {
            if self.denoised.is_none() {
                self.send_picture(shot, link, rows, SO_FAR);
            }
            match self.denoise(&shot.frame, is_interrupted) {
                Err(JobError::Interrupted(_)) => return Ok(false),
                denoised => self.denoised = Some((denoised?, samples)),
            }
        }
        self.send_picture(shot, link, rows, SO_FAR);
        self.show_time = Instant::now() + REST_TIME.max(start.elapsed() * SHOW_FACTOR);
        Ok(true)
    }

    fn denoise(
        &mut self,
        frame: &Frame,
        is_interrupted: &(dyn Fn() -> bool + Sync),
    ) -> Result<Image, JobError> {
        let bands = self.picture.regions().take_while(|_| !is_interrupted());
        let guides = Aovs::trace(
            &self.scheduler.first().scene,
            frame,
            bands,
            self.picture.samples,
        )?;
        if is_interrupted() {
            return Err(DenoiseError::Cancelled.into());
        }
        let (image, _) = self.picture.framebuffer().so_far();
        let guides = guides.channels(&GUIDES, &frame.scene);
        Ok(self.denoiser.denoise(image, &guides, is_interrupted)?)
    }

    fn send_picture(&self, shot: &Shot, link: &mut Link, rows: u32, encoding: Encoding) {
        let mut picture = picture_of(&self.picture, &shot.frame);
        if let Some((denoised, _)) = self
            .denoised
            .as_ref()
            .filter(|_| shot.frame.settings.denoise)
        {
            picture.image = denoised;
        }
        picture.channels = self.overlay.as_ref().map_or(&[], |it| &it.1);
        let caption = Caption {
            samples: self.picture.samples,
            ..shot.caption.clone()
        };
        let is_final = matches!(encoding, Encoding::Png);
        link.stream(caption, strips::encode(&picture, rows, encoding), is_final);
    }
}

fn picture_of<'a>(progressive: &'a Progressive, frame: &Frame) -> Picture<'a> {
    let (image, alpha) = progressive.framebuffer().so_far();
    Picture {
        alpha,
        tone: frame.settings.tone,
        background: frame.settings.background,
        ..Picture::from(image)
    }
}
