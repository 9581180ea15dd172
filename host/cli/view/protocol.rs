//! The messages between the page and the program. `page/protocol.d.ts` declares the same for the script.
//!
//! Text messages are JSON. A binary one is a [`Parcel`] as one line of JSON, and then its files.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tokio_tungstenite::tungstenite::Message;

use crate::engine::View;
use crate::scene::Projection;

/// Flags of `render` by their long names. A switch has the value `true` or `false`.
pub type Settings = BTreeMap<String, String>;

#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Request {
    /// Takes the place of any earlier one.
    View(Wish),
    /// Asks for a [`Reply::Camera`] that suits a picture of this size.
    Aim { size: [u32; 2], aim: Aim },
    /// What lies at a place in the picture, from 0 to 1 rightwards and downwards? The answer
    /// repeats whether the page means to centre on it.
    Pick { place: [f64; 2], centers: bool },
    /// Renders the picture that the command would, as a file of this format.
    Save { format: String },
    /// Stops that.
    Cancel,
    /// The greeting, or the oldest parcel of strips that was under way, has been dealt with.
    Ack,
}

/// All that the page decides of the picture.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Wish {
    /// The page's own number for it.
    pub id: u64,
    /// The pixels that it is shown on.
    pub size: [u32; 2],
    pub camera: Pose,
    pub settings: Settings,
    pub frame: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct Pose {
    pub from: [f64; 3],
    pub at: [f64; 3],
    pub up: [f64; 3],
    /// Exactly one of these is given: degrees, or an orthographic view's height.
    pub fov: Option<f64>,
    pub height: Option<f64>,
}

impl From<View> for Pose {
    fn from(view: View) -> Self {
        let (fov, height) = match view.projection {
            Projection::Perspective { fov } => (Some(fov), None),
            Projection::Orthographic { height } => (None, height),
        };
        Self {
            from: view.from.into(),
            at: view.at.into(),
            up: view.up.into(),
            fov,
            height,
        }
    }
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Aim {
    /// The camera of the command line and the scene.
    Home,
    /// The whole scene, along the present line of sight.
    Fit,
    /// The whole scene, from one of the greeting's `sides`.
    Side(String),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Reply<'a> {
    /// The greeting.
    Hello {
        name: &'a str,
        device: &'a str,
        controls: Vec<Control>,
        sides: Vec<String>,
        settings: Settings,
        frame: usize,
        /// Where an earlier page left the camera.
        camera: Option<Pose>,
    },
    /// Whenever what it tells changes.
    Scene(&'a Summary),
    Camera {
        camera: Pose,
        aim: Aim,
    },
    Picked {
        hit: Option<Picked>,
        centers: bool,
    },
    /// What is wrong now, or that nothing is any more.
    Error {
        message: Option<String>,
    },
    Saving {
        done: f64,
    },
    /// The end of a save that gives no file. There is no message if it was cancelled.
    NotSaved {
        message: Option<String>,
    },
    /// Another page has taken over.
    Replaced,
}

impl From<Reply<'_>> for Message {
    fn from(reply: Reply) -> Self {
        Self::text(serde_json::to_string(&reply).expect("all keys are text"))
    }
}

/// A flag that the panel sets.
#[derive(Serialize)]
pub struct Control {
    pub flag: &'static str,
    pub label: &'static str,
    pub help: String,
    pub is_switch: bool,
    /// Empty if it takes any text.
    pub choices: Vec<String>,
    /// Whether it applies only to atoms and points.
    pub needs_particles: bool,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Summary {
    pub frames: usize,
    pub has_particles: bool,
    /// Suggestions for `--color-by`.
    pub colorings: Vec<String>,
    /// The axis that points up, and the scene's size.
    pub vertical: [f64; 3],
    pub span: f64,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct Picked {
    pub title: String,
    pub details: Vec<(&'static str, String)>,
    /// The point that was hit.
    pub position: [f64; 3],
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Parcel<'a> {
    /// Strips of a picture, as JPEG or PNG files. The page acknowledges each such parcel.
    Strips {
        #[serde(flatten)]
        caption: &'a Caption,
        /// The first row and the bytes of each.
        strips: Vec<(u32, usize)>,
        /// Whether the picture is whole and exact with these, so that nothing more will come.
        is_final: bool,
    },
    /// A saved picture.
    File { name: &'a str },
}

impl Parcel<'_> {
    pub fn with<'a>(&self, files: impl IntoIterator<Item = &'a [u8]>) -> Message {
        let header = serde_json::to_vec(self).expect("all keys are text");
        let mut parts = vec![&header[..], b"\n"];
        files.into_iter().for_each(|file| parts.push(file));
        Message::binary(parts.concat())
    }
}

/// What a picture shows.
#[derive(Clone, Default, Serialize)]
pub struct Caption {
    /// That of the latest wish that it fulfils. It lags while the scene is being read.
    pub id: u64,
    /// A preview is smaller than the wish.
    pub size: [u32; 2],
    pub frame: usize,
    /// Samples per pixel, so far and in the end.
    pub samples: u32,
    pub spp: u32,
    /// The values that the flags have in it, given or not.
    pub effective: Settings,
    pub command: String,
    pub scene_file: String,
}
