//! Colours for numbers.

use crate::colors::from_hex;
use gridray_scene::{Color, Legend};

/// The colours that numbers run through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Colormap {
    /// From violet through green to yellow.
    #[default]
    Viridis,
    /// From black through red to cream.
    Magma,
    /// From blue through grey to red, for values on both sides of a middle.
    Coolwarm,
    /// A smooth rainbow.
    Turbo,
    /// From black to white.
    Gray,
}

// Evenly spaced points of each map, in sRGB. Viridis and magma are by Stéfan van der Walt and
// Nathaniel Smith, coolwarm is by Kenneth Moreland, and turbo by Anton Mikhailov.
const VIRIDIS: [u32; 9] = [
    0x440154, 0x472D7B, 0x3B528B, 0x2C728E, 0x21918C, 0x28AE80, 0x5EC962, 0xADDC30, 0xFDE725,
];
const MAGMA: [u32; 17] = [
    0x000004, 0x0A0822, 0x1D1147, 0x36106B, 0x51127C, 0x6A1C81, 0x832681, 0x9C2E7F, 0xB73779,
    0xD0416F, 0xE75263, 0xF56B5C, 0xFC8961, 0xFEA772, 0xFEC488, 0xFDE2A3, 0xFCFDBF,
];
const COOLWARM: [u32; 17] = [
    0x3B4CC0, 0x4E68D8, 0x6282EA, 0x779AF7, 0x8DB0FE, 0xA3C2FE, 0xB9D0F9, 0xCCD9ED, 0xDDDCDC,
    0xECD3C5, 0xF5C4AC, 0xF7B093, 0xF4987A, 0xEB7D62, 0xDD5F4B, 0xCA3B37, 0xB40426,
];
const TURBO: [u32; 33] = [
    0x30123B, 0x392A73, 0x4040A1, 0x4456C7, 0x466BE3, 0x467FF6, 0x4293FF, 0x37A7FA, 0x29BBEC,
    0x1DCDD8, 0x18DCC3, 0x1EE8B0, 0x31F299, 0x4CF97E, 0x6BFD64, 0x8AFF4D, 0xA3FD3C, 0xB8F735,
    0xCCED34, 0xDEE037, 0xEDD03A, 0xF8C03A, 0xFDAE35, 0xFE982C, 0xFB8022, 0xF56817, 0xEC520F,
    0xE04009, 0xD23105, 0xC02302, 0xAC1701, 0x950D01, 0x7A0403,
];
const GRAY: [u32; 16] = {
    let (mut levels, mut step) = ([0; 16], 0);
    while step < 16 {
        levels[step] = 0x111111 * step as u32;
        step += 1;
    }
    levels
};

const STEPS: u32 = 256;
/// For a value that is missing or not finite.
const MISSING: u32 = 0x999999;

impl Colormap {
    /// What scene files and flags call each.
    #[doc(hidden)]
    pub const NAMES: [(&str, Self); 5] = [
        ("viridis", Self::Viridis),
        ("magma", Self::Magma),
        ("coolwarm", Self::Coolwarm),
        ("turbo", Self::Turbo),
        ("gray", Self::Gray),
    ];

    fn points(self) -> &'static [u32] {
        match self {
            Self::Viridis => &VIRIDIS,
            Self::Magma => &MAGMA,
            Self::Coolwarm => &COOLWARM,
            Self::Turbo => &TURBO,
            Self::Gray => &GRAY,
        }
    }
}

/// A colour map, spread over a range of values.
pub struct ColorScale {
    /// One for each step of the range, and a last one for missing values.
    pub colors: Vec<Color>,
    range: [f64; 2],
}

impl ColorScale {
    pub fn new(map: Colormap, range: [f64; 2]) -> Self {
        let points = map.points();
        let color = |step: u32| {
            let place = step as f32 / (STEPS - 1) as f32 * (points.len() - 1) as f32;
            let below = (place as usize).min(points.len() - 2);
            from_hex(points[below]).lerp(&from_hex(points[below + 1]), place - below as f32)
        };
        let colors = (0..STEPS).map(color).chain([from_hex(MISSING)]).collect();
        Self { colors, range }
    }

    /// The place of a value's colour in [`ColorScale::colors`].
    pub fn index(&self, value: f64) -> u32 {
        let [low, high] = self.range;
        match value.is_finite() {
            false => STEPS,
            true if low == high => STEPS / 2,
            true => (((value - low) / (high - low) * f64::from(STEPS)) as u32).min(STEPS - 1),
        }
    }

    pub fn legend(&self, title: &str) -> Legend {
        Legend::Scale {
            title: title.to_owned(),
            colors: self.colors[..STEPS as usize].to_vec(),
            range: self.range,
        }
    }
}

/// The least and the greatest of the finite values, if there are any.
pub fn range_of(values: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
    let finite = values.filter(|value| value.is_finite());
    finite.map(|value| [value; 2]).reduce(union)
}

/// The least range that holds both.
pub fn union(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0].min(b[0]), a[1].max(b[1])]
}
