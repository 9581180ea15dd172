//! The viewer's main loop: it answers the page, follows the loader, and paints in between.
//!
//! One page is served at a time. A new one takes over, with the camera and settings of the last.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc::UnboundedSender;
use tokio_tungstenite::tungstenite::Message;

use super::flags::{CommandLine, Grammar};
use super::inbox::{Event, Inbox};
use super::link::Link;
use super::loader::Loader;
use super::painter::Painter;
use super::protocol::{Aim, Parcel, Pose, Reply, Request, Settings, Summary, Wish};
use super::shot::{Shot, overrides_of};
use super::source::Loaded;
use super::{aim, pick, save};
use crate::batch::{JobError, shown};
use crate::engine::RayCaster;
use crate::formats::stem;

pub struct Session {
    inbox: Arc<Inbox>,
    grammar: Grammar,
    /// What was typed, with the latest of the page's settings that could be parsed.
    line: CommandLine,
    loader: Loader,
    /// The latest scene that could be read.
    loaded: Loaded,
    painter: Painter,
    caster: RayCaster,
    link: Option<Link>,
    wish: Option<Wish>,
    /// Whether the wish or the scene has changed since the shot was made.
    is_stale: bool,
    shot: Option<Shot>,
    errors: Errors,
    /// What the page has been told.
    told: (Option<Summary>, Option<String>),
}

/// Each holds until its own cause has gone.
#[derive(Default)]
struct Errors {
    settings: Option<String>,
    loading: Option<String>,
    rendering: Option<String>,
}

impl Session {
    pub fn new(
        inbox: Arc<Inbox>,
        (grammar, line): (Grammar, CommandLine),
        (loader, loaded): (Loader, Loaded),
        mut painter: Painter,
    ) -> Self {
        Self {
            caster: RayCaster::new(painter.scheduler.first().scene.device()),
            inbox,
            grammar,
            line,
            loader,
            loaded,
            painter,
            link: None,
            wish: None,
            is_stale: false,
            shot: None,
            errors: Errors::default(),
            told: (None, None),
        }
    }

    /// Only a signal ends it.
    pub fn run(mut self) -> ! {
        loop {
            for event in self.inbox.take(self.next_step().unwrap_or(Duration::MAX)) {
                self.handle(event);
            }
            self.update_shot();
            self.tell_of_changes();
            self.paint();
            self.tell_of_changes();
        }
    }

    fn next_step(&self) -> Option<Duration> {
        let link = self.link.as_ref().filter(|_| self.shot.is_some())?;
        self.painter.next_step(link, self.loader.is_busy())
    }

    fn paint(&mut self) {
        self.link.iter_mut().for_each(Link::send_waiting);
        let is_due = self.next_step() == Some(Duration::ZERO);
        let (Some(shot), Some(link), true) = (&self.shot, &mut self.link, is_due) else {
            return;
        };
        let matters = |event: &Event| !matches!(event, Event::Request(_, Request::Ack, _));
        if let Err(error) = self.painter.step(shot, link, &|| self.inbox.any(matters)) {
            (self.shot, self.errors.rendering) = (None, Some(error.to_string()));
        }
    }

    fn handle(&mut self, event: Event) {
        let is_ours = |number| self.link.as_ref().is_some_and(|link| link.number == number);
        match event {
            Event::Connected(number, sender) => self.greet(number, sender),
            Event::Request(number, request, arrival) if is_ours(number) => match request {
                Request::View(wish) => (self.wish, self.is_stale) = (Some(wish), true),
                Request::Ack => self
                    .link
                    .iter_mut()
                    .for_each(|link| link.acknowledge(arrival)),
                Request::Aim { size, aim } => match self.aim(size, &aim) {
                    Ok(camera) => self.send(Reply::Camera { camera, aim }),
                    Err(message) => self.errors.rendering = Some(message),
                },
                Request::Pick { place, centers } => self.pick(place, centers),
                Request::Save { format } => self.save(&format),
                Request::Cancel => {}
            },
            Event::Disconnected(number) if is_ours(number) => self.link = None,
            Event::Request(..) | Event::Disconnected(_) => {}
            Event::Loaded(number, outcome) => {
                // A file that has been spoilt leaves the picture as it is.
                self.is_stale |= outcome.is_ok() || self.loader.is_busy();
                self.loader.note_answer(number);
                self.errors.loading = outcome.map(|loaded| self.loaded = loaded).err();
            }
        }
    }

    fn send(&self, message: impl Into<Message>) {
        if let Some(link) = &self.link {
            link.send(message);
        }
    }

    fn greet(&mut self, number: u64, sender: UnboundedSender<Message>) {
        self.send(Reply::Replaced);
        let name = self.line.scene.file_name().unwrap_or_default();
        let greeting = Reply::Hello {
            name: &shown(Path::new(name)),
            device: self.painter.scheduler.first().scene.device().name(),
            controls: self.grammar.controls(),
            sides: self.grammar.choices("view"),
            settings: self.line.settings(),
            frame: self.loaded.frame,
            camera: self.wish.as_ref().map(|wish| wish.camera),
        };
        self.link = Some(Link::open(number, sender, greeting));
        // Nothing is painted until this page has made a wish of its own.
        (self.shot, self.is_stale, self.told) = (None, false, (None, None));
    }

    fn tell_of_changes(&mut self) {
        let (summary, errors) = (summarize(&self.loaded), &self.errors);
        if self.told.0.as_ref() != Some(&summary) {
            self.send(Reply::Scene(&summary));
        }
        let all = [&errors.settings, &errors.loading, &errors.rendering];
        let message = all.into_iter().flatten().next().cloned();
        if self.told.1 != message {
            self.send(Reply::Error {
                message: message.clone(),
            });
        }
        self.told = (Some(summary), message);
    }

    /// Whatever is wrong with the wish, as much of it as possible is still done.
    fn update_shot(&mut self) {
        let Some(wish) = self
            .wish
            .clone()
            .filter(|_| std::mem::take(&mut self.is_stale))
        else {
            return;
        };
        self.errors.settings = self.adopt(&wish.settings).err();
        let shot = self.shoot(&wish);
        self.errors.rendering = shot.as_ref().err().cloned();
        let Ok(mut shot) = shot else { return };
        let before = self.shot.take();
        if self.loader.is_busy() {
            shot.caption.id = before.as_ref().map_or(0, |before| before.caption.id);
        }
        self.painter.begin(&shot, before.as_ref());
        self.link.iter_mut().for_each(Link::drop_waiting);
        self.shot = Some(shot);
    }

    fn adopt(&mut self, settings: &Settings) -> Result<(), String> {
        let line = self.grammar.with_settings(&self.line, settings)?;
        if line != self.line {
            if self.grammar.job(&line)?.overrides.settings.denoise == Some(true) {
                self.painter
                    .denoiser
                    .load()
                    .map_err(|error| error.to_string())?;
            }
            self.line = line;
        }
        Ok(())
    }

    fn shoot(&mut self, wish: &Wish) -> Result<Shot, String> {
        let mut line = self.line.with_camera(&wish.camera);
        // The page's camera has the scene's zoom in it already.
        if self.loaded.scene.source().camera.zoom.is_some() {
            line.push("zoom", 1);
        }
        let job = self.grammar.job(&line)?;
        self.loader.order(&job, wish.frame);
        Shot::new(&self.grammar, (&line, &job), wish, &self.loaded)
    }

    fn aim(&mut self, size: [u32; 2], aim: &Aim) -> Result<Pose, String> {
        self.update_shot();
        let pose = self.wish.as_ref().map(|wish| wish.camera);
        let mut line = self.line.clone();
        if let Aim::Side(side) = aim {
            line = line.without_camera();
            line.push("view", side);
        }
        let overrides = overrides_of(&self.grammar.job(&line)?, &self.loaded, size)?;
        let scene = &self.loaded.scene;
        match (aim, pose) {
            (Aim::Fit, Some(pose)) => aim::fit(scene, &overrides, pose),
            _ => overrides.view(scene).map(Pose::from),
        }
        .map_err(|error| error.to_string())
    }

    fn pick(&mut self, place: [f64; 2], centers: bool) {
        self.update_shot();
        let Some(shot) = &self.shot else { return };
        let on_device = &mut self.painter.scheduler.first().scene;
        match pick::pick(&mut self.caster, on_device, &shot.frame, place) {
            Ok(hit) => self.send(Reply::Picked { hit, centers }),
            Err(error) => self.errors.rendering = Some(error.to_string()),
        }
    }

    fn save(&mut self, format: &str) {
        self.update_shot();
        let (Some(shot), Some(link)) = (&self.shot, &self.link) else {
            let message = Some("there is no picture to save".to_owned());
            return self.send(Reply::NotSaved { message });
        };
        let cancels = |event: &Event| match *event {
            Event::Request(number, Request::Cancel, _) | Event::Disconnected(number) => {
                number == link.number
            }
            Event::Connected(..) => true,
            _ => false,
        };
        let name = format!("{}.{format}", shown(Path::new(stem(&self.line.scene))));
        let (frame, is_cancelled) = (shot.resized(shot.saved_size), || self.inbox.any(cancels));
        match save::render(
            &mut self.painter,
            &frame,
            Path::new(&name),
            link,
            &is_cancelled,
        ) {
            Ok(file) => link.send(Parcel::File { name: &name }.with([&file[..]])),
            Err(JobError::Interrupted(_)) => link.send(Reply::NotSaved { message: None }),
            Err(error) => link.send(Reply::NotSaved {
                message: Some(error.to_string()),
            }),
        }
    }
}

fn summarize(loaded: &Loaded) -> Summary {
    let (scene, subject) = (loaded.scene.source(), loaded.scene.survey().subject());
    let objects = scene.geometry.particle_objects.iter();
    let colorings = BTreeSet::from_iter(objects.flat_map(|it| it.roster.colorings()));
    Summary {
        frames: loaded.frames,
        has_particles: scene.particles.is_some(),
        colorings: colorings.into_iter().collect(),
        vertical: scene.conventions.up.into(),
        span: subject.map_or(1.0, |subject| subject.size().norm()),
        warnings: scene.warnings.clone(),
    }
}
