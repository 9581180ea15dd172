//! Pictures of one kind of value, such as depths or masks, in the forms that OpenCV reads unchanged.

use std::io::{self, Cursor, Write};

use exr::prelude::{AnyChannel, AnyChannels, Encoding, FlatSamples, WritableImage, f16};
use png::{BitDepth, ColorType, Compression, Encoder};

/// Values row by row from the top left.
pub enum Plane {
    /// A grey PNG.
    Bytes(Vec<u8>),
    Shorts(Vec<u16>),
    /// An EXR file with the one channel Y.
    Floats(Vec<f32>),
    /// An EXR file of half floats, with x, y and z in R, G and B.
    Vectors(Vec<[f32; 3]>),
}

impl Plane {
    pub fn encode(&self, size: [u32; 2], writer: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Bytes(values) => grey_png(size, BitDepth::Eight, values, writer),
            Self::Shorts(values) => {
                let bytes = Vec::from_iter(values.iter().flat_map(|value| value.to_be_bytes()));
                grey_png(size, BitDepth::Sixteen, &bytes, writer)
            }
            Self::Floats(values) => exr(size, [("Y", FlatSamples::F32(values.clone()))], writer),
            Self::Vectors(values) => {
                let axis = |axis: usize| {
                    FlatSamples::F16(values.iter().map(|own| f16::from_f32(own[axis])).collect())
                };
                exr(
                    size,
                    [("R", axis(0)), ("G", axis(1)), ("B", axis(2))],
                    writer,
                )
            }
        }
    }
}

fn grey_png(
    [width, height]: [u32; 2],
    depth: BitDepth,
    bytes: &[u8],
    writer: &mut dyn Write,
) -> io::Result<()> {
    let mut encoder = Encoder::new(writer, width, height);
    encoder.set_color(ColorType::Grayscale);
    encoder.set_depth(depth);
    encoder.set_compression(Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(bytes)?;
    Ok(writer.finish()?)
}

/// It takes one thread, since many such files are written side by side.
fn exr<const N: usize>(
    size: [u32; 2],
    channels: [(&str, FlatSamples); N],
    writer: &mut dyn Write,
) -> io::Result<()> {
    let channels = AnyChannels::sort(
        channels
            .into_iter()
            .map(|(name, own)| AnyChannel::new(name, own))
            .collect(),
    );
    let (size, mut bytes) = (
        (size[0] as usize, size[1] as usize),
        Cursor::new(Vec::new()),
    );
    let file = exr::image::Image::from_encoded_channels(size, Encoding::SMALL_LOSSLESS, channels);
    file.write()
        .non_parallel()
        .to_buffered(&mut bytes)
        .map_err(io::Error::other)?;
    writer.write_all(bytes.get_ref())
}
