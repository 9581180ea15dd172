//! The flags that make a figure of a picture.

use super::values;
use crate::formats::parse_color;
use crate::scene::limits::MAX_ZOOM;
use crate::scene::{Aim, Camera, Color, Figure, Side};

#[derive(clap::Args)]
#[command(next_help_heading = "Figures")]
pub struct FigureArgs {
    /// The exact colour behind the scene: a name, #rrggbb or R,G,B. The light stays as it is
    #[arg(long, value_name = "COLOR", value_parser = parse_color)]
    background: Option<Color>,
    /// Draw silhouettes
    #[arg(
        long,
        value_name = "BOOL",
        require_equals = true,
        hide_possible_values = true
    )]
    outline: Option<Option<bool>>,
    /// Fade shapes into the background with their depth
    #[arg(
        long,
        value_name = "BOOL",
        require_equals = true,
        hide_possible_values = true
    )]
    fog: Option<Option<bool>>,
    /// Show what the colours mean, as a colour bar or a key
    #[arg(
        long,
        value_name = "BOOL",
        require_equals = true,
        hide_possible_values = true
    )]
    legend: Option<Option<bool>>,
    /// Text for the top left corner; {frame} and {time} are filled in
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    label: Option<String>,
    /// The side to look at
    #[arg(long, value_name = "SIDE", value_parser = values::named(Side::NAMES), conflicts_with = "from")]
    view: Option<Side>,
    /// Move the camera to its right around the scene
    #[arg(long, value_name = "DEGREES", value_parser = values::number, allow_hyphen_values = true, conflicts_with = "from")]
    azimuth: Option<f64>,
    /// Raise the camera around the scene
    #[arg(long, value_name = "DEGREES", value_parser = elevation, allow_hyphen_values = true, conflicts_with = "from")]
    elevation: Option<f64>,
    /// Magnify the picture by this factor
    #[arg(long, value_name = "F", value_parser = zoom)]
    zoom: Option<f64>,
}

impl FigureArgs {
    /// The preset comes with the scene, since it decides how that is read too.
    pub fn figure(&self) -> Figure {
        Figure {
            preset: None,
            background: self.background,
            outline: values::switch(self.outline),
            fog: values::switch(self.fog),
            legend: values::switch(self.legend),
            label: self.label.clone(),
        }
    }

    /// As much of a camera as these flags give.
    pub fn camera(&self) -> Camera {
        Camera {
            aim: Aim {
                side: self.view,
                azimuth: self.azimuth,
                elevation: self.elevation,
            },
            zoom: self.zoom,
            ..Camera::default()
        }
    }
}

fn elevation(text: &str) -> Result<f64, String> {
    let degrees = values::number(text).ok().filter(|it| it.abs() <= 90.0);
    degrees.ok_or_else(|| "expected degrees from -90 to 90".to_owned())
}

fn zoom(text: &str) -> Result<f64, String> {
    let factor = values::number(text)
        .ok()
        .filter(|it| (1.0 / MAX_ZOOM..=MAX_ZOOM).contains(it));
    factor.ok_or_else(|| {
        format!(
            "expected a factor from {:e} to {MAX_ZOOM:e}",
            1.0 / MAX_ZOOM
        )
    })
}
