//! Finishing a figure: its background under the picture, and its overlay on top.

use rayon::prelude::*;

use super::{Channel, Color, Image, Tone, Values};

/// The channels of a figure's overlay, which holds its outlines, fog, legend and label. The colours
/// are a display's linear light, already multiplied by the alpha.
pub const OVERLAY: [&str; 4] = ["overlay.R", "overlay.G", "overlay.B", "overlay.A"];

/// The AOVs among a picture's channels, and the overlay, which comes last if there is one.
pub fn split_overlay(channels: &[Channel]) -> (&[Channel], Option<[&[f32]; 4]>) {
    let overlay = OVERLAY.map(|name| match channels.iter().find(|it| it.name == name) {
        Some(Channel {
            values: Values::Floats(values),
            ..
        }) => Some(values.as_slice()),
        _ => None,
    });
    match overlay {
        [Some(red), Some(green), Some(blue), Some(alpha)] => (
            &channels[..channels.len() - OVERLAY.len()],
            Some([red, green, blue, alpha]),
        ),
        _ => (channels, None),
    }
}

/// The picture in a display's linear light, and its alpha channel. `tone` applies to the shapes
/// alone, so that the background and the overlay keep their very colours.
///
/// With a `background`, `alpha` is the share of each pixel that shapes cover, the rest of the pixel
/// has that colour, and the result is opaque. Otherwise the colours are multiplied by any `alpha`.
pub fn composite(
    image: &Image,
    alpha: Option<&[f32]>,
    tone: Tone,
    background: Option<Color>,
    overlay: Option<[&[f32]; 4]>,
) -> (Image, Option<Vec<f32>>) {
    let (curve, behind) = (tone.curve(), background.unwrap_or_default());
    let pixel = |(index, &color): (usize, &[f32; 3])| -> [f32; 3] {
        let covered = alpha.map_or(1.0, |alpha| alpha[index]);
        let mut shown = behind * (1.0 - covered);
        if covered > 0.0 {
            let shapes = (Color::from(color) - shown) / covered;
            shown += Color::from(curve(shapes.into())) * covered;
        }
        if let Some([red, green, blue, alpha]) = overlay.map(|all| all.map(|it| it[index])) {
            shown = shown * (1.0 - alpha) + Color::new(red, green, blue);
        }
        shown.into()
    };
    let opacity = |(index, &covered): (usize, &f32)| {
        let over = overlay.map_or(0.0, |[.., alpha]| alpha[index]);
        covered * (1.0 - over) + over
    };
    let shown = Image {
        pixels: image.pixels.par_iter().enumerate().map(pixel).collect(),
        ..*image
    };
    let alpha = alpha.filter(|_| background.is_none());
    (
        shown,
        alpha.map(|alpha| alpha.iter().enumerate().map(opacity).collect()),
    )
}
