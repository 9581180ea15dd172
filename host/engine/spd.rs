//! The conditions under which Eric Haines' Standard Procedural Databases count rays: one ray
//! through each corner of each pixel, and five hits along a path.

use super::camera::Frustum;
use super::settings::RenderSettings;
use crate::scene::Image;

/// Sets those conditions. The picture is widened by half a pixel all round, so that its centres are
/// the old corners.
pub fn impose(settings: &mut RenderSettings, frustum: &mut Frustum) {
    let size = settings.size;
    frustum.half_height *= f64::from(size[1] + 1) / f64::from(size[1]);
    *settings = RenderSettings {
        size: size.map(|side| side + 1),
        spp: 1,
        depth: 5,
        spd: true,
        transparent: false,
        denoise: false,
        ..*settings
    };
}

/// Makes each pixel the mean of its four corners.
pub fn average_corners(corners: &Image) -> Image {
    let rows: Vec<_> = corners.pixels.chunks(corners.width as usize).collect();
    let squares = rows
        .windows(2)
        .flat_map(|rows| rows[0].windows(2).zip(rows[1].windows(2)));
    let mean = |(upper, lower): (&[[f32; 3]], &[[f32; 3]])| {
        std::array::from_fn(|channel| {
            upper
                .iter()
                .chain(lower)
                .map(|corner| corner[channel])
                .sum::<f32>()
                / 4.0
        })
    };
    Image {
        width: corners.width - 1,
        height: corners.height - 1,
        pixels: squares.map(mean).collect(),
    }
}
