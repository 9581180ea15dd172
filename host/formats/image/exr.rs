//! OpenEXR.

use std::io::{self, Cursor, Read, Write};

use exr::meta::MetaData;
use exr::prelude::{
    AnyChannel, AnyChannels, Blocks, Compression, Encoding, FlatSamples, LineOrder, ReadChannels,
    ReadLayers, Vec2, WritableImage,
};

use super::{Decoded, Image, Picture};
use gridray_scene::limits::check_image_size;
use gridray_scene::{Channel, Values};

pub fn encode(picture: &Picture, writer: &mut dyn Write) -> io::Result<()> {
    let image = picture.image;
    let size = (image.width as usize, image.height as usize);
    let colors = ["R", "G", "B"]
        .into_iter()
        .enumerate()
        .map(|(index, name)| {
            AnyChannel::new(
                name,
                FlatSamples::F32(image.pixels.iter().map(|pixel| pixel[index]).collect()),
            )
        });
    let alpha = picture
        .alpha
        .map(|alpha| AnyChannel::new("A", FlatSamples::F32(alpha.to_vec())));
    let further = picture.channels.iter().map(|Channel { name, values }| {
        let samples = match values {
            Values::Floats(values) => FlatSamples::F32(values.clone()),
            Values::Indices(values) => FlatSamples::U32(values.clone()),
        };
        AnyChannel::new(*name, samples)
    });
    let channels = AnyChannels::sort(colors.chain(alpha).chain(further).collect());
    // A fixed line order keeps the bytes the same however the threads finish.
    let encoding = Encoding {
        compression: Compression::ZIP16,
        blocks: Blocks::ScanLines,
        line_order: LineOrder::Increasing,
    };
    // The encoder seeks, which a pipe cannot do.
    let mut bytes = Cursor::new(Vec::new());
    let mut file = exr::image::Image::from_encoded_channels(size, encoding, channels);
    if let Some(stamp) = picture.stamp {
        let digits = exr::meta::attribute::AttributeValue::Text(stamp.digits().as_str().into());
        file.layer_data
            .attributes
            .other
            .insert(super::label::STAMP_KEY.into(), digits);
    }
    file.write()
        .to_buffered(&mut bytes)
        .map_err(io::Error::other)?;
    writer.write_all(bytes.get_ref())
}

pub fn measure(file: impl Read) -> Decoded<[u32; 2]> {
    let headers = MetaData::read_from_buffered(file, false)?.headers;
    let Vec2(width, height) = headers.first().ok_or("it has no layer")?.layer_size;
    Ok([width.try_into()?, height.try_into()?])
}

/// Reads the first layer that has R, G and B channels.
pub fn decode(bytes: &[u8]) -> Decoded {
    for header in MetaData::read_from_buffered(bytes, false)?.headers {
        let Vec2(width, height) = header.layer_size;
        check_image_size([width.try_into()?, height.try_into()?])?;
    }
    let blank = |size: Vec2<usize>, _: &_| Image {
        width: size.0 as u32,
        height: size.1 as u32,
        pixels: vec![[0.0; 3]; size.area()],
    };
    let set = |image: &mut Image, Vec2(x, y): Vec2<usize>, pixel: (f32, f32, f32)| {
        image.pixels[y * image.width as usize + x] = pixel.into()
    };
    let reader = exr::prelude::read()
        .no_deep_data()
        .largest_resolution_level()
        .rgb_channels(blank, set);
    // Without `pedantic`, a file that is cut short would be read as partly black.
    let file = reader
        .first_valid_layer()
        .all_attributes()
        .pedantic()
        .from_buffered(Cursor::new(bytes))?;
    Ok(file.layer_data.channel_data.pixels)
}
