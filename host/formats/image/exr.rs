//! OpenEXR.

use std::io::{self, Cursor, Write};

use exr::prelude::{
    AnyChannel, AnyChannels, Blocks, Compression, Encoding, FlatSamples, LineOrder, WritableImage,
};

use super::Picture;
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
