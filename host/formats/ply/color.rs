//! The colours of vertices and faces.

use super::header::{Element, Scalar};
use crate::formats::colors::make_linear;
use crate::formats::warnings::Warnings;
use crate::scene::Rgba;

const NAMES: [[&str; 3]; 4] = [
    ["red", "green", "blue"],
    ["r", "g", "b"],
    ["diffuse_red", "diffuse_green", "diffuse_blue"],
    HARMONICS,
];
/// Gaussian splats store the first coefficient of a colour's spherical harmonics.
const HARMONICS: [&str; 3] = ["f_dc_0", "f_dc_1", "f_dc_2"];
/// The first spherical harmonic, 1 / √(4π).
const FIRST_HARMONIC: f32 = 0.282_094_8;

pub struct ColorColumns {
    rgb: [usize; 3],
    alpha: Option<usize>,
    is_harmonic: bool,
    /// The value of full strength, where the type tells.
    white: Option<f32>,
}

impl ColorColumns {
    pub fn find(element: &Element) -> Option<Self> {
        let (names, rgb) = NAMES
            .iter()
            .find_map(|&names| Some((names, element.scalars(names)?)))?;
        let is_harmonic = names == HARMONICS;
        Some(Self {
            rgb,
            alpha: ["alpha", "a"]
                .into_iter()
                .find_map(|name| element.scalar(name)),
            is_harmonic,
            white: match element.properties[rgb[0]].scalar {
                _ if is_harmonic => Some(1.0),
                Scalar::U8 => Some(255.0),
                _ => None,
            },
        })
    }

    pub fn used(&self) -> impl Iterator<Item = usize> {
        self.rgb.into_iter().chain(self.alpha)
    }

    /// The colour of a record, as the file has it.
    #[inline(always)]
    pub fn raw(&self, value: impl Fn(usize) -> f64) -> Rgba {
        let [red, green, blue] = self.rgb;
        let alpha = self.alpha.map_or(1.0, &value);
        [
            value(red) as f32,
            value(green) as f32,
            value(blue) as f32,
            alpha as f32,
        ]
    }

    /// Turns all the [`Self::raw`] colours into opaque linear ones. Scanners write any constant for
    /// alpha, 0 included, so it cannot be trusted.
    pub fn finish(&self, colors: &mut [Rgba], warnings: &mut Warnings) {
        if self.alpha.is_some() {
            if colors.iter().any(|color| color[3] != colors[0][3]) {
                warnings.add("the alpha of colours is ignored");
            }
            colors.iter_mut().for_each(|color| color[3] = 1.0);
        }
        if self.is_harmonic {
            for channel in colors.iter_mut().flat_map(|color| &mut color[..3]) {
                *channel = 0.5 + FIRST_HARMONIC * *channel;
            }
        }
        make_linear(colors, self.white);
    }
}
