//! Tracing one frame after another on the same devices, and adding up what that took.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use gridray_kernels::observer::Counters;

use super::in_frame;
use crate::animation::{Flight, Footage};
use crate::checkpoint::Identity;
use crate::cli::console::counted;
use crate::cli::frame::{Frame, Traced};
use crate::cli::render::Args;
use crate::cli::stats::{Stats, Times};
use crate::cli::{Failure, check, console, signals, view};
use crate::device::Device;
use crate::render::{Crew, CrewOptions, DEFAULT_SIZE, Model, Rendered};
use crate::scene::Channel;
use crate::scene::{Camera, Scene};

/// The frames of one turn about a still scene.
const USUAL_TURN: usize = 120;

pub struct Studio<'a> {
    pub args: &'a Args,
    /// The frames of the whole movie.
    pub length: usize,
    /// It gives every frame its settings.
    pub first: Scene,
    flight: Flight,
    first_camera: Camera,
    /// The latest frame's shapes, and its scene with the camera as read if that is not the first.
    model: Arc<Model>,
    later: Option<(Scene, Camera)>,
    crew: Crew,
    warnings: HashSet<String>,
    totals: Totals,
}

/// A frame that is yet to be saved.
pub struct Exposed {
    pub traced: Traced,
    pub channels: Vec<Channel>,
    pub file: Option<PathBuf>,
}

#[derive(Default)]
struct Totals {
    frames: usize,
    grids: usize,
    rays: u64,
    build: Duration,
    trace: Duration,
    counters: Counters,
    has_seen_shapes: bool,
    /// Of the latest frame.
    size: [u32; 2],
    spp: u32,
    devices: String,
}

impl<'a> Studio<'a> {
    pub fn new(
        args: &'a Args,
        footage: &Footage,
        mut first: Scene,
        devices: Vec<Arc<dyn Device>>,
    ) -> Result<Self, Failure> {
        args.overrides.apply(&mut first)?;
        let length = footage.frames().max(first.camera_keys.frames());
        let usual_turn = if length > 1 { length } else { USUAL_TURN };
        let turn = (args.movie.turntable).map(|frames| frames.map_or(usual_turn, |n| n as usize));
        let flight = Flight::new(
            &first,
            footage.first.packed.subject.as_ref(),
            args.overrides.camera(),
            turn,
        );
        let options = CrewOptions {
            counts: args.stats.is_some(),
            keeps_build_memory: footage.frames() > 1,
        };
        let mut studio = Self {
            args,
            length: length.max(turn.unwrap_or(0)),
            flight: flight.map_err(|error| in_frame(args.scene(), 0, error))?,
            first_camera: first.camera.clone(),
            model: Arc::clone(&footage.first),
            later: None,
            crew: Crew::new(devices, options),
            warnings: HashSet::new(),
            totals: Totals::default(),
            first,
        };
        studio.warn(studio.first.warnings.clone());
        Ok(studio)
    }

    /// That of every frame.
    pub fn size(&self) -> [u32; 2] {
        self.first.settings.size.unwrap_or(DEFAULT_SIZE)
    }

    fn warn(&mut self, warnings: Vec<String>) {
        for warning in warnings {
            if self.warnings.insert(warning.clone()) {
                console::note(format_args!("warning: {warning}"));
            }
        }
    }

    /// Traces a frame. Without a `take`, its shapes are those of the frame before.
    pub fn expose(
        &mut self,
        number: usize,
        take: Option<(Arc<Model>, Option<Scene>)>,
        file: Option<PathBuf>,
    ) -> Result<Exposed, Failure> {
        let args = self.args;
        let advice = if file.is_some() {
            "; --resume carries on"
        } else {
            ""
        };
        let interrupted = || Failure::Interrupted(format!("stopped in frame {number}{advice}"));
        if signals::is_interrupted() {
            return Err(interrupted());
        }
        let is_new = take.is_some();
        if let Some((model, scene)) = take {
            self.later = scene.map(|scene| self.adopt(scene));
            self.model = model;
        }
        let (scene, own_camera) = match &mut self.later {
            Some((scene, camera)) => (scene, &*camera),
            None => (&mut self.first, &self.first_camera),
        };
        scene.camera = self.flight.camera(number, own_camera);
        let job = args.job(scene, &self.model.packed);
        let frame = Frame {
            scene,
            model: &self.model,
            job: &Arc::new(job.map_err(|error| in_frame(args.scene(), number, error))?),
            shard: None,
            label: None,
            checkpoint: file.as_deref().map(|file| args.long.checkpoint_for(file)),
        };
        let traced = frame.render(&mut self.crew)?;
        if traced.is_interrupted {
            return Err(interrupted());
        }
        let (layers, channels) =
            frame.layers(&mut self.crew, &args.layers(), traced.rendered.spp)?;
        if args.check {
            check::run(&frame, &traced, layers.as_ref())?;
        }
        self.totals.add(&traced.rendered, is_new);
        Ok(Exposed {
            traced,
            channels,
            file,
        })
    }

    fn adopt(&mut self, mut scene: Scene) -> (Scene, Camera) {
        self.warn(std::mem::take(&mut scene.warnings));
        scene.settings = self.first.settings.clone();
        if self.args.overrides.environment.is_some() {
            scene.environment = self.first.environment.clone();
        }
        let camera = scene.camera.clone();
        (scene, camera)
    }

    /// The camera of a frame whose file gives the same one as the first frame's.
    pub fn camera(&self, frame: usize) -> Camera {
        self.flight.camera(frame, &self.first_camera)
    }

    /// That of the movie's first frame.
    pub fn identity(&mut self, footage: &Footage) -> Result<Identity, Failure> {
        self.first.camera = self.camera(0);
        let job = self.args.job(&self.first, &footage.first.packed);
        Ok(Identity::new(
            &self.first,
            &job.map_err(|error| in_frame(self.args.scene(), 0, error))?,
        ))
    }

    /// Writes the statistics and the summary.
    pub fn report(mut self, output: &Path, load: Duration, start: Instant) -> Result<(), Failure> {
        let (totals, name) = (&self.totals, console::path(output));
        if totals.frames == 0 {
            return console::say(format_args!("{name}: there are no frames left to render"));
        }
        if !totals.has_seen_shapes {
            view::warn_of_empty_picture();
        }
        let times = Times {
            load,
            build: totals.build,
            trace: totals.trace,
            total: start.elapsed(),
        };
        if let Some(path) = &self.args.stats {
            Stats {
                device: &totals.devices,
                times,
                spp: Some(totals.spp),
                counters: totals.counters,
                grid: self
                    .crew
                    .with_world(&self.model, |world| world.grid().summary())?,
            }
            .write(path)?;
        }
        let Totals {
            size: [width, height],
            spp,
            devices,
            ..
        } = totals;
        console::say(format_args!(
            "{name}: {} of {width}x{height}, {spp} spp on {devices}, {}; {}; {:.1} frames/s",
            counted(totals.frames, "frame"),
            counted(totals.grids, "grid"),
            console::summary(&times, totals.rays),
            totals.frames as f64 / times.total.as_secs_f64(),
        ))
    }
}

impl Totals {
    fn add(&mut self, rendered: &Rendered, has_new_grid: bool) {
        self.frames += 1;
        if has_new_grid {
            self.grids += 1;
            self.build += rendered.build_time;
        }
        self.rays += rendered.rays;
        self.trace += rendered.trace_time;
        self.counters += rendered.counters.unwrap_or_default();
        self.has_seen_shapes |= !rendered.is_empty;
        (self.size, self.spp) = ([rendered.image.width, rendered.image.height], rendered.spp);
        self.devices.clone_from(&rendered.devices);
    }
}
