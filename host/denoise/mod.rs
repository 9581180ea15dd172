//! Removing the noise from a finished picture, with Intel's Open Image Denoise.

mod error;
mod oidn;

pub use error::DenoiseError;

use rayon::prelude::*;

use self::oidn::{Filter, Inputs};
use crate::scene::{Channel, Image, Values};

/// The channels of the AOVs that guide it.
pub const CHANNELS: [[&str; 3]; 2] = [
    ["albedo.R", "albedo.G", "albedo.B"],
    ["normal.X", "normal.Y", "normal.Z"],
];

/// It loads the library on first use, and keeps the network's weights from picture to picture.
#[derive(Default)]
pub struct Denoiser {
    filter: Option<Filter>,
}

impl Denoiser {
    /// Finds out, before a picture is rendered, whether it can be denoised.
    pub fn load(&mut self) -> Result<(), DenoiseError> {
        self.filter().map(drop)
    }

    fn filter(&mut self) -> Result<&mut Filter, DenoiseError> {
        match &mut self.filter {
            Some(filter) => Ok(filter),
            empty => Ok(empty.insert(Filter::new(rayon::current_num_threads())?)),
        }
    }

    /// The picture without its noise. `channels` must hold all of [`CHANNELS`]. Other threads
    /// call `is_cancelled` every few milliseconds.
    pub fn denoise(
        &mut self,
        image: &Image,
        channels: &[Channel],
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> Result<Image, DenoiseError> {
        let [albedo, normal] = CHANNELS.map(|names| vectors(channels, names));
        let inputs = Inputs {
            color: image,
            albedo: &albedo,
            normal: &normal,
        };
        let mut pixels = self.filter()?.run(inputs, is_cancelled)?;
        // Where no ray met a shape there is no noise, and the network would tint a plain backdrop.
        (pixels.par_iter_mut().zip(&image.pixels).zip(&normal))
            .filter(|(_, normal)| **normal == [0.0; 3])
            .for_each(|((pixel, raw), _)| *pixel = *raw);
        Ok(Image { pixels, ..*image })
    }
}

/// Three channels, interleaved.
fn vectors(channels: &[Channel], names: [&str; 3]) -> Vec<[f32; 3]> {
    let [x, y, z] = names.map(|name| {
        let channel = channels.iter().find(|channel| channel.name == name);
        match channel.map(|channel| &channel.values) {
            Some(Values::Floats(values)) => values,
            _ => panic!("the denoiser needs the channel {name}"),
        }
    });
    let triples = (x, y, z).into_par_iter();
    triples.map(|(&x, &y, &z)| [x, y, z]).collect()
}
