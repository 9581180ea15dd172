//! Textures, and the images that a scene file names.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::value::{Table, Value};
use crate::image::decode::ImageFile;
use crate::{Result, Source, files, load_panorama, uv};
use gridray_scene::{Bitmap, Color, Image, Texels, Texture, Wrap, sin_cos_degrees};

/// Finds images beside a scene file, and decodes each once.
pub struct Images<'a> {
    source: &'a Source<'a>,
    decoded: RefCell<HashMap<PathBuf, Arc<Bitmap>>>,
}

impl<'a> Images<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self {
            source,
            decoded: RefCell::default(),
        }
    }

    /// A file's name, or a table with `image` or `checker`.
    pub fn texture(&self, value: Value) -> Result<Texture> {
        if !value.is_table() {
            return Ok(Texture::image(self.bitmap(value)?));
        }
        let table = value.table()?.allow(&[
            "image", "checker", "wrap", "filter", "scale", "rotate", "offset",
        ])?;
        let texels = match (table.get("image"), table.get("checker")) {
            (Some(name), None) => {
                let wraps = [
                    ("repeat", Wrap::Repeat),
                    ("mirror", Wrap::Mirror),
                    ("clamp", Wrap::Clamp),
                ];
                let filters = [("bilinear", false), ("nearest", true)];
                Texels::Image {
                    bitmap: self.bitmap(name)?,
                    wrap: table.or("wrap", [Wrap::Repeat; 2], |value| {
                        one_or_two(value, |wrap| wrap.choice(&wraps))
                    })?,
                    nearest: table.or("filter", false, |value| value.choice(&filters))?,
                }
            }
            (None, Some(colors)) => {
                table.allow(&["checker", "scale", "rotate", "offset"])?;
                Texels::Checker(
                    colors.array(|color| color.one_or_three(Value::fraction).map(Color::from))?,
                )
            }
            _ => return Err(table.error("a texture has either an `image` or a `checker`")),
        };
        Ok(Texture {
            texels,
            transform: transform(&table)?,
            uv_set: 0,
        })
    }

    pub fn panorama(&self, name: Value) -> Result<Arc<Image>> {
        load_panorama(&self.file(name)?).map(Arc::new)
    }

    fn file(&self, name: Value) -> Result<PathBuf> {
        let path = name.file(self.source.folder())?;
        self.source.record(path.clone());
        Ok(path)
    }

    fn bitmap(&self, name: Value) -> Result<Arc<Bitmap>> {
        let path = self.file(name)?;
        if let Some(bitmap) = self.decoded.borrow().get(&path) {
            return Ok(Arc::clone(bitmap));
        }
        let bytes = files::read(&path)?;
        let bitmap = ImageFile::open(&path, &bytes)
            .and_then(|file| file.to_bitmap())
            .map_err(|cause| {
                name.error(format!("cannot read the image {}: {cause}", path.display()))
            })?;
        Ok(Arc::clone(
            self.decoded
                .borrow_mut()
                .entry(path)
                .or_insert(Arc::new(bitmap)),
        ))
    }
}

/// Scales the coordinates, then turns them, then adds the offset.
fn transform(table: &Table) -> Result<[[f32; 3]; 2]> {
    Ok(uv::transform(
        table.or("scale", [1.0; 2], |value| one_or_two(value, Value::number))?,
        sin_cos_degrees(table.or("rotate", 0.0, Value::number)?),
        table.or("offset", [0.0; 2], |value| value.array(Value::number))?,
    ))
}

fn one_or_two<'a, T: Copy>(
    value: Value<'a>,
    read: impl Fn(Value<'a>) -> Result<T>,
) -> Result<[T; 2]> {
    if value.is_array() {
        value.array(read)
    } else {
        read(value).map(|one| [one; 2])
    }
}
