//! OpenEXR: choosing the picture among a file's parts and layers, and reading only that.

use std::collections::BTreeMap;
use std::io::Cursor;

use exr::block::lines::LineRef;
use exr::block::reader::ChunksReader;
use exr::meta::MetaData;
use exr::meta::attribute::{EnvironmentMap, SampleType};
use exr::meta::header::Header as Part;
use exr::prelude::{Vec2, f16};

use super::{Decoded, primaries};
use crate::text::quote;
use gridray_scene::limits::check_image_size;

/// What renderers call the finished picture, beside its passes.
const BEAUTY_NAMES: [&str; 4] = ["combined", "beauty", "rgba", "image"];

pub struct Header {
    /// That of the display window.
    pub size: [u32; 2],
    pub is_cube_map: bool,
    layer: Layer,
}

/// Channels that make a picture.
struct Layer {
    part: usize,
    /// The part's name and the channels' prefix.
    name: String,
    /// Red, green and blue, as indices into the part's channels; all the same if it is grey.
    channels: [usize; 3],
    /// The lower, the likelier that this is the finished picture.
    rank: u8,
}

/// The rank of a layer that nothing marks as the finished picture.
const PASS: u8 = 3;

impl Header {
    pub fn read(bytes: &[u8]) -> Decoded<Self> {
        let parts = MetaData::read_from_buffered(bytes, false)?.headers;
        let sides = |Vec2(width, height): Vec2<usize>| {
            [width, height].map(|side| side.try_into().unwrap_or(u32::MAX))
        };
        for part in &parts {
            check_image_size(sides(part.layer_size))?;
            if part
                .channels
                .list
                .iter()
                .any(|channel| channel.sampling != Vec2(1, 1))
            {
                return Err(
                    "it has subsampled luminance and chroma channels; save it as RGB".into(),
                );
            }
        }
        let layer = choose(parts.iter().enumerate().flat_map(layers).collect())?;
        let part = &parts[layer.part];
        Ok(Self {
            size: sides(part.shared_attributes.display_window.size),
            is_cube_map: part.own_attributes.environment_map == Some(EnvironmentMap::Cube),
            layer,
        })
    }

    /// The display window, which is black where the data does not reach. Its size must have been
    /// checked.
    pub fn pixels(&self, bytes: &[u8]) -> Decoded<Vec<[f32; 3]>> {
        let reader = exr::block::read(Cursor::new(bytes), false)?;
        let part = reader.headers()[self.layer.part].clone();
        // Being pedantic refuses a file that is incomplete, which would be partly black.
        let blocks = reader.filter_chunks(true, |_, _, block| {
            block.layer == self.layer.part && block.level == Vec2(0, 0)
        })?;

        let [width, height] = self.size.map(|side| side as usize);
        let mut pixels = vec![[0.0; 3]; width * height];
        let (data, display) = (
            part.own_attributes.layer_position,
            part.shared_attributes.display_window.position,
        );
        let shift = [
            i64::from(data.0) - i64::from(display.0),
            i64::from(data.1) - i64::from(display.1),
        ];
        blocks.decompress_parallel(true, |meta, block| {
            let channels = &meta.headers[block.index.layer].channels;
            for line in block.lines(channels) {
                let Vec2(x, y) = line.location.position;
                let (x, y, channel) = (
                    x as i64 + shift[0],
                    y as i64 + shift[1],
                    line.location.channel,
                );
                if !(0..height as i64).contains(&y) || !self.layer.channels.contains(&channel) {
                    continue;
                }
                let samples = samples(&line, channels.list[channel].sample_type)?;
                let row = &mut pixels[y as usize * width..][..width];
                for k in (0..3).filter(|&k| self.layer.channels[k] == channel) {
                    let targets = row.iter_mut().skip(x.max(0) as usize);
                    for (pixel, &sample) in targets.zip(samples.iter().skip((-x).max(0) as usize)) {
                        pixel[k] = sample;
                    }
                }
            }
            Ok(())
        })?;

        let [red, green, _] = self.layer.channels;
        if let Some(own) = part
            .shared_attributes
            .chromaticities
            .filter(|_| red != green)
        {
            let chromaticities = [own.red, own.green, own.blue, own.white].map(|Vec2(x, y)| [x, y]);
            primaries::convert(&mut pixels, &chromaticities);
        }
        Ok(pixels)
    }
}

fn samples(line: &LineRef, kind: SampleType) -> exr::error::Result<Vec<f32>> {
    fn read<T: exr::io::Data>(line: &LineRef) -> exr::error::Result<Vec<T>> {
        let mut samples = vec![T::default(); line.location.sample_count];
        line.read_samples_into_slice(&mut samples)?;
        Ok(samples)
    }
    Ok(match kind {
        SampleType::F32 => read(line)?,
        SampleType::F16 => read(line)?.into_iter().map(f16::to_f32).collect(),
        SampleType::U32 => read(line)?
            .into_iter()
            .map(|value: u32| value as f32)
            .collect(),
    })
}

/// The colour and grey layers of a part. A channel's layer is its name up to the last full stop.
fn layers((index, part): (usize, &Part)) -> Vec<Layer> {
    let mut groups = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (index, channel) in part.channels.list.iter().enumerate().filter(|_| !part.deep) {
        let name = channel.name.to_string();
        let (prefix, last) = name.rsplit_once('.').unwrap_or(("", &name));
        groups
            .entry(prefix.to_owned())
            .or_default()
            .insert(last.to_ascii_lowercase(), index);
    }
    let is_only_group = groups.len() == 1;
    let part_name = part
        .own_attributes
        .layer_name
        .as_ref()
        .map(ToString::to_string)
        .unwrap_or_default();
    let layer = |(prefix, mut group): (String, BTreeMap<String, usize>)| {
        group.retain(|name, _| !matches!(name.as_str(), "a" | "alpha"));
        let find = |names: [&str; 3]| {
            Some([
                *group.get(names[0])?,
                *group.get(names[1])?,
                *group.get(names[2])?,
            ])
        };
        // Y is luminance, unless it is a coordinate or has chroma beside it.
        let has_luminance = !group.contains_key("x") && !group.contains_key("ry");
        let only = group
            .values()
            .next()
            .filter(|_| is_only_group && group.len() == 1);
        let channels = (find(["r", "g", "b"]).or(find(["red", "green", "blue"])))
            .or(find(["y"; 3]).filter(|_| has_luminance))
            .or(only.map(|&channel| [channel; 3]))?;
        let name = if prefix.starts_with(&part_name) {
            prefix.clone()
        } else {
            format!("{part_name}.{prefix}")
        };
        let is_beauty = |word: &str| {
            BEAUTY_NAMES
                .iter()
                .any(|known| word.eq_ignore_ascii_case(known))
        };
        let rank = match (name.as_str(), prefix.as_str()) {
            ("", _) => 0,
            _ if name.split('.').any(is_beauty) => 1,
            (_, "") => 2,
            _ => PASS,
        };
        Some(Layer {
            part: index,
            name,
            channels,
            rank,
        })
    };
    groups.into_iter().filter_map(layer).collect()
}

fn choose(mut layers: Vec<Layer>) -> Decoded<Layer> {
    // Blender's compositor has the last word over its view layers.
    layers.sort_by_key(|layer| {
        (
            layer.rank,
            layer.channels[0] == layer.channels[1],
            !layer.name.starts_with("Composite."),
        )
    });
    match &layers[..] {
        [] => Err("it has no layer with R, G and B channels, or with Y alone".into()),
        [first, second, ..] if first.rank == PASS => {
            let [first, second] = [first, second].map(|layer| quote(layer.name.as_bytes()));
            Err(format!("it has several layers, such as {first} and {second}, and none is named as the combined pass; save the one that you want by itself").into())
        }
        _ => Ok(layers.swap_remove(0)),
    }
}
