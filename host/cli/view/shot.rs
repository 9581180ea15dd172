//! What the page's wish comes to, with the scene that is at hand.

use std::sync::Arc;

use super::flags::{CommandLine, Grammar};
use super::protocol::{Caption, Settings, Wish};
use super::source::Loaded;
use super::takeaway;
use crate::batch::Job;
use crate::engine::{Frame, Overrides};
use crate::scene::ToneMapping;
use crate::scene::limits::check_image_size;

/// The most pixels of a view, which is an 8K screen's. A saved picture may have more.
const MOST_PIXELS: u64 = 1 << 25;
/// JPEG's limit.
const LONGEST_SIDE: u32 = 65535;

pub struct Shot {
    /// It has the size of the page's view.
    pub frame: Arc<Frame>,
    overrides: Overrides,
    /// The size of the command's picture.
    pub saved_size: [u32; 2],
    pub caption: Caption,
}

/// The job's overrides for a picture of `size`. Its samples are what the view converges to, whatever
/// the time limit.
pub fn overrides_of(job: &Job, loaded: &Loaded, size: [u32; 2]) -> Result<Overrides, String> {
    check_image_size(size)?;
    let [width, height] = size;
    if u64::from(width) * u64::from(height) > MOST_PIXELS || width.max(height) > LONGEST_SIDE {
        return Err(format!("a view of {width}x{height} pixels is too large"));
    }
    let mut overrides = Overrides {
        environment: loaded.environment.clone(),
        time_limit: None,
        ..job.overrides.clone()
    };
    overrides.settings.size = Some(size);
    Ok(overrides)
}

impl Shot {
    /// `job` is what `line` parses to.
    pub fn new(
        grammar: &Grammar,
        (line, job): (&CommandLine, &Job),
        wish: &Wish,
        loaded: &Loaded,
    ) -> Result<Self, String> {
        let overrides = overrides_of(job, loaded, wish.size)?;
        let frame = Frame::new(&loaded.scene, &overrides).map_err(|error| error.to_string())?;

        let mut command = line.clone();
        if !line.has("size") {
            command.push("size", format_args!("{}x{}", wish.size[0], wish.size[1]));
        }
        let mut keys = command.clone();
        if loaded.frames > 1 {
            keys.push("frame", loaded.frame);
            // As a movie's frame it has the colour range and the radii of the whole trajectory.
            let names_movie = job.output.is_some() && job.is_movie();
            if !names_movie && job.frames.is_none() && job.turntable.is_none() {
                command.push("frames", loaded.frame);
            }
        }
        Ok(Self {
            caption: Caption {
                id: wish.id,
                size: wish.size,
                frame: loaded.frame,
                samples: 0,
                spp: frame.settings.spp,
                effective: effective(&frame),
                command: takeaway::command(&command),
                scene_file: takeaway::scene_file(grammar, &keys, job),
            },
            saved_size: job.overrides.settings.size.unwrap_or(wish.size),
            frame: Arc::new(frame),
            overrides,
        })
    }

    /// The same view with other pixels.
    pub fn resized(&self, size: [u32; 2]) -> Arc<Frame> {
        if size == self.frame.settings.size {
            return Arc::clone(&self.frame);
        }
        let mut overrides = self.overrides.clone();
        overrides.settings.size = Some(size);
        Arc::new(Frame::new(&self.frame.scene, &overrides).expect("the size spoils no camera"))
    }

    /// Whether the two differ at most in the number of samples, and in what is done to their sums.
    pub fn has_samples_of(&self, other: &Self) -> bool {
        let decisive = |shot: &Self| {
            // Another environment comes only with another scene, and is slow to compare.
            let mut overrides = Overrides {
                environment: None,
                ..shot.overrides.clone()
            };
            let settings = &mut overrides.settings;
            (settings.spp, settings.denoise) = (None, None);
            (settings.exposure, settings.tone_mapping) = (None, None);
            overrides
        };
        Arc::ptr_eq(&self.frame.scene, &other.frame.scene) && decisive(self) == decisive(other)
    }
}

fn effective(frame: &Frame) -> Settings {
    let (settings, overlay) = (&frame.settings, &frame.overlay);
    let mut curves = ToneMapping::NAMES.into_iter();
    let curve = curves.find(|&(_, curve)| curve == settings.tone.mapping);
    let values = [
        ("integrator", settings.integrator.name().to_owned()),
        ("spp", settings.spp.to_string()),
        ("exposure", settings.tone.exposure.to_string()),
        (
            "tone-mapping",
            curve.expect("each curve has a name").0.to_owned(),
        ),
        ("transparent", settings.transparent.to_string()),
        ("outline", overlay.has_outlines().to_string()),
        ("fog", overlay.has_fog().to_string()),
        ("legend", overlay.has_legend().to_string()),
        (
            "cell",
            frame.scene.source().annotations.shows_cell.to_string(),
        ),
        ("denoise", settings.denoise.to_string()),
    ];
    values.map(|(flag, value)| (flag.to_owned(), value)).into()
}
