//! The colours of vertices and faces.

use super::header::{Element, Scalar};
use super::records::Records;
use crate::colors::{LINEAR_BYTES, fraction, linear, make_linear};
use crate::warnings::Warnings;
use gridray_scene::Rgba;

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
    /// Bytes are made linear as they are read. Other types wait until white is known.
    is_bytes: bool,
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
            is_bytes: !is_harmonic
                && rgb
                    .iter()
                    .all(|&column| element.properties[column].scalar == Scalar::U8),
        })
    }

    pub fn used(&self) -> impl Iterator<Item = usize> {
        self.rgb.into_iter().chain(self.alpha)
    }

    /// The colour of a record, for [`Self::finish`].
    #[inline(always)]
    pub fn read(&self, value: impl Fn(usize) -> f64) -> Rgba {
        let channel = |k: usize| match value(self.rgb[k]) as f32 {
            level if !self.is_bytes => level,
            level if f32::from(level as u8) == level => LINEAR_BYTES[level as usize],
            // Text can hold any number, whatever its type.
            level => linear(fraction(level / 255.0)),
        };
        [
            channel(0),
            channel(1),
            channel(2),
            self.alpha.map_or(1.0, &value) as f32,
        ]
    }

    /// Does [`Self::read`] for each record.
    pub fn decode(&self, records: Records, colors: &mut Vec<Rgba>) {
        let value =
            |record, column: usize| records.fields[column].read(record, records.is_big_endian);
        if self.is_bytes {
            let (linear, [red, green, blue]) = (
                &*LINEAR_BYTES,
                self.rgb.map(|column| records.fields[column].offset),
            );
            colors.extend(records.each().map(|record| {
                let channel = |offset: usize| linear[usize::from(record[offset])];
                let alpha = self
                    .alpha
                    .map_or(1.0, |column| value(record, column) as f32);
                [channel(red), channel(green), channel(blue), alpha]
            }));
        } else {
            colors.extend(
                records
                    .each()
                    .map(|record| self.read(|column| value(record, column))),
            );
        }
    }

    /// Turns all the colours that were read into opaque linear ones. Scanners write any constant for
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
        if !self.is_bytes {
            make_linear(colors, self.is_harmonic.then_some(1.0));
        }
    }
}
