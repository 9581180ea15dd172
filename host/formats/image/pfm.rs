//! Portable float map: a text header, then rows of floats from the bottom up.

use std::io::{self, Write};

use super::{Decoded, Image};
use gridray_scene::limits::check_image_size;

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

pub fn measure(mut header: &[u8]) -> Decoded<[u32; 2]> {
    word::<String>(&mut header)?;
    Ok([word(&mut header)?, word(&mut header)?])
}

/// Reads colour (`PF`) and grey (`Pf`) maps in either byte order.
pub fn decode(mut bytes: &[u8]) -> Decoded {
    let channels = if word::<String>(&mut bytes)? == "Pf" {
        1
    } else {
        3
    };
    let (width, height): (u32, u32) = (word(&mut bytes)?, word(&mut bytes)?);
    let from_bytes = if word::<f32>(&mut bytes)? < 0.0 {
        f32::from_le_bytes
    } else {
        f32::from_be_bytes
    };
    check_image_size([width, height])?;

    let row_length = width as usize * channels;
    let size = 4 * row_length * height as usize;
    let data = match bytes {
        [b'\r', b'\n', data @ ..] if data.len() == size => data,
        [_, data @ ..] if data.len() == size => data,
        _ => {
            return Err(format!(
                "{width}x{height} pixels take {size} bytes, but the file has {}",
                bytes.len().saturating_sub(1)
            )
            .into());
        }
    };
    let rows = data.as_chunks::<4>().0.chunks_exact(row_length).rev();
    let pixels = rows
        .flat_map(|row| row.chunks_exact(channels))
        .map(|pixel| [0, 1, 2].map(|k| from_bytes(pixel[k % channels])));
    Ok(Image {
        width,
        height,
        pixels: pixels.collect(),
    })
}

fn word<T: std::str::FromStr>(bytes: &mut &[u8]) -> Result<T, &'static str> {
    let start = bytes.trim_ascii_start();
    let (word, rest) = start.split_at(
        start
            .iter()
            .position(u8::is_ascii_whitespace)
            .unwrap_or(start.len()),
    );
    *bytes = rest;
    str::from_utf8(word)
        .ok()
        .and_then(|word| word.parse().ok())
        .ok_or("the PFM header is damaged")
}
