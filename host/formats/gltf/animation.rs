//! Posing the nodes, and with them the skins and morph targets, at one time of an animation.

use nalgebra::DVector;
use serde::Deserialize;

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::document::{Animation, Curve, Document, Lookup, invalid};
use crate::text::{listing, quote};
use crate::warnings::Warnings;
use crate::{ErrorKind, LoadError, LoadOptions, Result};
use gridray_scene::limits::MAX_FRAMES;

/// What an animation comes to.
#[derive(Default)]
pub struct Playback {
    /// Those of a movie of it; none if it is held at one time.
    pub frames: usize,
    /// The seconds at which the nodes now stand, if they were posed.
    pub time: Option<f64>,
}

/// Poses the document's nodes at the time or the frame that the options ask for. Without either, they stay
/// as they are stored.
pub fn play(
    buffers: &mut Buffers,
    options: &LoadOptions,
    warnings: &mut Warnings,
) -> Result<Playback> {
    let fps = options.fps.unwrap_or(LoadOptions::DEFAULT_FPS);
    let time = (options.animation_time).or(options.frame.map(|frame| frame as f64 / fps));
    let Some(index) = choose(&buffers.document, options)? else {
        return Ok(Playback::default());
    };
    let animation = Animation::deserialize(&buffers.document.animations[index])
        .map_err(|error| invalid(format!("animations[{index}] is malformed: {error}")));
    let end = animation
        .as_ref()
        .map_or(0.0, |animation| end_of(buffers, animation));
    let frames = match options.animation_time {
        Some(_) => 0,
        // Times are stored as f32, so the last key may fall just short of its frame.
        None => ((end * fps + 1e-3) as usize).min(MAX_FRAMES - 1) + 1,
    };
    // A movie's first frame is also read to tell whether there are any others.
    let Some(time) = time.filter(|_| frames != 1) else {
        if frames > 1 {
            let option = options.name("animation_time");
            warnings.add_distinct(&format!(
                "the animation is not played; {option} poses the file at a time from 0 to {}",
                end as f32
            ));
        }
        return Ok(Playback { frames, time: None });
    };
    let Animation { channels, samplers } = animation?;
    for channel in channels {
        let path = channel.target.path.as_str();
        let Some(node) = channel
            .target
            .node
            .filter(|_| ["translation", "rotation", "scale", "weights"].contains(&path))
        else {
            warnings.add("animations of anything but nodes and morph targets are ignored");
            continue;
        };
        buffers.document.nodes.item("nodes", node)?;
        let value = sample(
            buffers,
            samplers.item("an animation's samplers", channel.sampler)?,
            path,
            time,
        )?;
        let (node, value) = (&mut buffers.document.nodes[node], value.as_slice());
        match (path, value) {
            ("translation", &[x, y, z]) => (node.translation, node.matrix) = ([x, y, z], None),
            ("rotation", &[x, y, z, w]) => {
                (node.rotation, node.matrix) = (Some([x, y, z, w]), None)
            }
            ("scale", &[x, y, z]) => (node.scale, node.matrix) = (Some([x, y, z]), None),
            _ => node.weights = Some(value.to_vec()),
        }
    }
    Ok(Playback {
        frames,
        time: Some(time),
    })
}

/// The index of the animation that the options name or number, or else of the first.
fn choose(document: &Document, options: &LoadOptions) -> Result<Option<usize>> {
    let names = Vec::from_iter(
        document
            .animations
            .iter()
            .map(|it| it["name"].as_str().unwrap_or_default()),
    );
    let Some(wanted) = options.animation.as_ref().filter(|_| !names.is_empty()) else {
        return Ok((!names.is_empty()).then_some(0));
    };
    let named = names.iter().position(|name| name == wanted);
    let found = named.or(wanted.parse().ok().filter(|&index| index < names.len()));
    found.map(Some).ok_or_else(|| {
        let known = names.iter().enumerate().map(|(index, &name)| {
            if name.is_empty() {
                index.to_string()
            } else {
                name.to_owned()
            }
        });
        LoadError::new(
            ErrorKind::Lacking,
            format!("the file has no animation {}", quote(wanted.as_bytes())),
        )
        .advise(format!("It has {}", listing(known)))
    })
}

/// The time of the last key.
fn end_of(buffers: &Buffers, animation: &Animation) -> f64 {
    let last = |curve: &Curve| {
        let times = Accessor::open(buffers, curve.input, &["SCALAR"]).ok()?;
        Some(times.get::<1>(times.count.checked_sub(1)?)[0])
    };
    animation
        .samplers
        .iter()
        .filter_map(last)
        .filter(|time| time.is_finite())
        .fold(0.0, f64::max)
}

/// The value of a curve at a time. Before the first key and after the last, it stands still.
fn sample(buffers: &Buffers, curve: &Curve, path: &str, time: f64) -> Result<DVector<f64>> {
    let shape = match path {
        "rotation" => "VEC4",
        "weights" => "SCALAR",
        _ => "VEC3",
    };
    let times = Accessor::open(buffers, curve.input, &["SCALAR"])?;
    let values = Accessor::open(buffers, curve.output, &[shape])?;
    let interpolation = curve.interpolation.as_deref().unwrap_or("LINEAR");
    // A spline's key has the slope before it, its value, and the slope after it.
    let (parts, own) = if interpolation == "CUBICSPLINE" {
        (3, 1)
    } else {
        (1, 0)
    };
    let elements = values.count.checked_div(times.count * parts).unwrap_or(0);
    if elements == 0
        || elements * times.count * parts != values.count
        || (elements > 1 && path != "weights")
    {
        return Err(invalid(format!(
            "accessors[{}] has {} values, which do not fit {} times",
            values.id, values.count, times.count
        )));
    }
    let at = |key: usize, part: usize| {
        let first = (key * parts + part) * elements;
        DVector::from_vec(match path {
            "rotation" => values.get::<4>(first).into(),
            "weights" => (first..first + elements)
                .map(|index| values.get::<1>(index)[0])
                .collect(),
            _ => values.get::<3>(first).into(),
        })
    };
    let time_of = |key: usize| times.get::<1>(key)[0];
    let next = (0..times.count)
        .position(|key| time_of(key) > time)
        .unwrap_or(times.count);
    if next == 0 || next == times.count || interpolation == "STEP" {
        return Ok(at(next.saturating_sub(1), own));
    }
    let span = time_of(next) - time_of(next - 1);
    let (t, from, to) = (
        (time - time_of(next - 1)) / span,
        at(next - 1, own),
        at(next, own),
    );
    Ok(match (interpolation, path) {
        ("CUBICSPLINE", _) => {
            let (rest, slopes) = (1.0 - t, at(next - 1, 2) * (1.0 - t) - at(next, 0) * t);
            from * (rest * rest * (1.0 + 2.0 * t))
                + to * (t * t * (3.0 - 2.0 * t))
                + slopes * (span * t * rest)
        }
        (_, "rotation") => slerp(from.normalize(), to.normalize(), t),
        _ => from * (1.0 - t) + to * t,
    })
}

/// A quaternion of any length on the shorter arc between two unit ones.
fn slerp(from: DVector<f64>, to: DVector<f64>, t: f64) -> DVector<f64> {
    let cosine = from.dot(&to);
    let angle = libm::acos(cosine.abs().min(1.0)).max(1e-9);
    from * libm::sin((1.0 - t) * angle) + to * libm::sin(t * angle).copysign(cosine)
}
