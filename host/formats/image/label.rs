//! What a picture's header says: its size, and which job made it.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use exr::meta::MetaData;
use exr::meta::attribute::{AttributeValue, Text};
use exr::prelude::Vec2;
use xattr::FileExt;

use super::{ImageError, ImageFormat};
use crate::write::Output;

/// The key of the stamp in a PNG's text and among an EXR's attributes.
pub(super) const STAMP_KEY: &str = "gridrayStamp";
/// A PFM file has no room for text, so its stamp is this extended attribute.
const STAMP_ATTRIBUTE: &str = "user.gridrayStamp";
/// On a file system without such attributes, the stamp follows this scale in the PFM's header, as digits
/// that are too fine to change it even as an f64.
pub(super) const PFM_SCALE: &str = "-1.0000000000000000";

/// Tells the picture of one job from that of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// The same for all frames of a movie.
    pub job: u32,
    pub picture: u32,
}

impl Stamp {
    pub(super) fn digits(self) -> String {
        format!(
            "{:020}",
            u64::from(self.job) << 32 | u64::from(self.picture)
        )
    }

    /// Tries to put it among the extended attributes of a file that is being written.
    pub(super) fn attach_to(self, output: &Output) -> bool {
        let attach = |file: &File| {
            file.set_xattr(STAMP_ATTRIBUTE, self.digits().as_bytes())
                .is_ok()
        };
        output.temporary().is_some_and(attach)
    }

    fn from_digits(digits: &str) -> Option<Self> {
        let number: u64 = digits.parse().ok()?;
        Some(Self {
            job: (number >> 32) as u32,
            picture: number as u32,
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Label {
    pub size: [u32; 2],
    pub stamp: Option<Stamp>,
}

/// Reads the header of a picture in the format that its extension names.
pub fn read_label(path: &Path) -> Result<Label, ImageError> {
    let format = ImageFormat::from_path(path)?;
    read(format, path).map_err(|cause| ImageError::Read {
        path: path.to_owned(),
        cause: cause.to_string(),
    })
}

fn read(format: ImageFormat, path: &Path) -> Result<Label, Box<dyn std::error::Error>> {
    // Opening a pipe would wait for its writer.
    if !path.is_file() {
        return Err("it is not a regular file".into());
    }
    let file = BufReader::new(File::open(path)?);
    let (size, digits) = match format {
        ImageFormat::Png => {
            let reader = png::Decoder::new(file).read_info()?;
            let mut texts = reader.info().uncompressed_latin1_text.iter();
            let stamp = texts.find(|text| text.keyword == STAMP_KEY);
            (
                reader.info().size().into(),
                stamp.map(|text| text.text.clone()),
            )
        }
        ImageFormat::Exr => {
            let headers = MetaData::read_from_buffered(file, false)?.headers;
            let header = headers.first().ok_or("it has no layer")?;
            let Vec2(width, height) = header.layer_size;
            let digits = match header.own_attributes.other.get(&Text::from(STAMP_KEY)) {
                Some(AttributeValue::Text(text)) => Some(text.to_string()),
                _ => None,
            };
            ([width.try_into()?, height.try_into()?], digits)
        }
        ImageFormat::Pfm => {
            let lines = file
                .take(100)
                .lines()
                .take(3)
                .collect::<Result<Vec<_>, _>>()?
                .join(" ");
            let ["PF" | "Pf", width, height, scale] = Vec::from_iter(lines.split_whitespace())[..]
            else {
                return Err("it is not a PFM image".into());
            };
            (
                [width.parse()?, height.parse()?],
                (scale.strip_prefix(PFM_SCALE).map(str::to_owned)).or_else(|| {
                    String::from_utf8(xattr::get_deref(path, STAMP_ATTRIBUTE).ok()??).ok()
                }),
            )
        }
    };
    Ok(Label {
        size,
        stamp: digits.and_then(|digits| Stamp::from_digits(&digits)),
    })
}
