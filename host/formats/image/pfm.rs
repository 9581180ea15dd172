//! Portable float map: a text header, then rows of floats from the bottom up.

use std::io::{self, Write};

use gridray_scene::Image;

pub fn encode(
    image: &Image,
    stamp: Option<super::Stamp>,
    writer: &mut dyn Write,
) -> io::Result<()> {
    // A negative scale means little-endian.
    let scale = stamp.map_or("-1.0".into(), |stamp| {
        super::label::PFM_SCALE.to_owned() + &stamp.digits()
    });
    write!(writer, "PF\n{} {}\n{scale}\n", image.width, image.height)?;
    image
        .pixels
        .chunks_exact(image.width as usize)
        .rev()
        .try_for_each(|row| {
            let values: Vec<_> = row
                .as_flattened()
                .iter()
                .map(|value| value.to_le_bytes())
                .collect();
            writer.write_all(values.as_flattened())
        })
}
