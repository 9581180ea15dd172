//! KTX2 with Basis Universal compression: ETC1S, or UASTC with or without Zstandard.

use ::image::RgbaImage;
use basisu::{DecodeFlags, TargetFormat, Transcoder};

use super::Decoded;

pub const SIGNATURE: &[u8] = b"\xABKTX 20\xBB\r\n\x1A\n";

/// The width and height of the largest level.
pub fn size(bytes: &[u8]) -> Decoded<[u32; 2]> {
    let header = bytes
        .first_chunk::<104>()
        .ok_or("the KTX2 header is cut short")?;
    let word = |offset: usize| u32::from_le_bytes(header.as_chunks().0[offset / 4]);
    let [width, height, depth, layers, faces] = [20, 24, 28, 32, 36].map(word);
    if depth > 0 || layers > 1 || faces > 1 {
        return Err("it is a KTX2 cube map, array or volume, not a single image".into());
    }
    // The transcoder allocates what the first level claims to expand to. A block has 16 bytes.
    let claimed = u64::from(word(96)) | u64::from(word(100)) << 32;
    if claimed / 16 > u64::from(width.div_ceil(4)) * u64::from(height.div_ceil(4)) {
        return Err(format!("it claims {claimed} bytes for {width}x{height} pixels").into());
    }
    Ok([width, height])
}

/// The largest level. Its size must have been checked.
pub fn pixels(bytes: &[u8]) -> Decoded<RgbaImage> {
    let decode = || {
        let texture = Transcoder::new(bytes).ok()?;
        let (width, height) = texture.base_dimensions();
        let texels = texture.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE);
        RgbaImage::from_raw(width, height, texels.ok()?)
    };
    Ok(decode().ok_or("the KTX2 data is damaged, or is not Basis Universal's ETC1S or UASTC")?)
}
