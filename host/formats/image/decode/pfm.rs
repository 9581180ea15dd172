//! Portable float map: a text header, then rows of floats from the bottom up.

use super::Decoded;

/// The header of a colour (`PF`) or grey (`Pf`) map in either byte order.
pub struct Header<'a> {
    pub size: [u32; 2],
    channels: usize,
    is_little_endian: bool,
    /// What follows the header's last word.
    rest: &'a [u8],
}

impl<'a> Header<'a> {
    pub fn read(mut bytes: &'a [u8]) -> Decoded<Self> {
        Ok(Self {
            channels: if word::<String>(&mut bytes)? == "Pf" {
                1
            } else {
                3
            },
            size: [word(&mut bytes)?, word(&mut bytes)?],
            is_little_endian: word::<f32>(&mut bytes)? < 0.0,
            rest: bytes,
        })
    }

    /// The size must have been checked.
    pub fn pixels(&self) -> Decoded<Vec<[f32; 3]>> {
        let ([width, height], channels) = (self.size, self.channels);
        let row_length = width as usize * channels;
        let size = 4 * row_length * height as usize;
        let data = match self.rest {
            [b'\r', b'\n', data @ ..] | [_, data @ ..] if data.len() == size => data,
            rest => {
                let found = rest.len().saturating_sub(1);
                return Err(format!(
                    "{width}x{height} pixels take {size} bytes, but the file has {found}"
                )
                .into());
            }
        };
        let from_bytes = if self.is_little_endian {
            f32::from_le_bytes
        } else {
            f32::from_be_bytes
        };
        let rows = data.as_chunks::<4>().0.chunks_exact(row_length).rev();
        let pixels = rows.flat_map(|row| row.chunks_exact(channels));
        Ok(pixels
            .map(|pixel| [0, 1, 2].map(|k| from_bytes(pixel[k % channels])))
            .collect())
    }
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
